"""The kind of iterators and dict views, so that a loop resumes at the same item after a load.

The parts are a constructor name, a position or None, and the constructor's arguments.
"""

import gc
from collections import OrderedDict, deque
from collections.abc import Callable
from copy import copy
from itertools import cycle, islice, repeat
from operator import length_hint
from typing import Any

from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.kinds.base import Kind
from t2sfsm.states import VIEWS, LoopIterator, get_view_mapping

MAX_OVERSHOOT = 1_000_000
"""The limit on how far an iterator's position may be past the end of a list that has shrunk."""

_DEQUE_CONSTRUCTORS: frozendict[type, str] = frozendict(
    {type(iter(deque())): "deque", type(reversed(deque())): "reversed deque"}
)
_RESIZED = "resized"


class _DequeIterator:
    """Wraps a deque's iterator, which cannot be created until the deque has been filled."""

    __slots__ = ("iterator",)
    iterator: Any

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        return next(self.iterator)


def _get_parts(iterator: Any) -> tuple[Any, ...]:
    """Return the parts of an iterator or a view, without changing what it yields next."""
    if type(iterator) is _DequeIterator:
        iterator = iterator.iterator
    cls = type(iterator)
    if cls in VIEWS:
        return "view", None, get_view_mapping(iterator), VIEWS[cls]
    if cls in _DEQUE_CONSTRUCTORS:
        items = iterator.__reduce__()[1][0]
        return _DEQUE_CONSTRUCTORS[cls], max(0, len(items) - length_hint(iterator)), items
    # itertools has no pickle support, so its objects' contents are read through the collector.
    if cls is cycle:
        _, *source, yielded_items = gc.get_referents(iterator)
        if source:
            return "cycle", None, *source, *yielded_items
        return "cycle", None, None, *islice(iterator, len(yielded_items))  # one full period
    if cls is repeat:
        item = gc.get_referents(iterator)[-1]
        try:
            return "repeat", None, item, iterator.__length_hint__()
        except TypeError:  # it is endless
            return "repeat", None, item
    try:
        if cls is not LoopIterator:
            return _get_reduced_parts(iterator)
        if len(iterator.container) == iterator.size:
            return "loop", None, iterator.container, iterator.part, *copy(iterator.keys)
    except RuntimeError:  # the container changed size during iteration
        pass
    return "loop", _RESIZED, getattr(iterator, "container", ()), "keys"


def _get_reduced_parts(iterator: Any) -> tuple[Any, ...]:
    constructor, arguments, *state = iterator.__reduce__()
    if not state and constructor in (iter, reversed):  # over a dict or set, or exhausted
        return "remaining", None, *arguments[0]
    (position,) = state or [None]
    if position is not None and type(arguments[0]) is list:
        _get_overshoot(arguments[0], position)
    return constructor.__name__, position, *arguments


def _build_view(mapping: Any, method_name: str) -> Any:
    if not isinstance(mapping, dict | frozendict) or method_name not in VIEWS.values():
        raise TypeError("a dict view has no dict")
    return getattr(mapping, method_name)()


def _build_cycle(source: Any, *yielded_items: Any) -> Any:
    if source is None:
        iterator = cycle(yielded_items)
        deque(islice(iterator, 2 * len(yielded_items) or 1), 0)  # exhausts its source
    else:
        iterator = cycle(source)
        gc.get_referents(iterator)[-1].extend(yielded_items)
    return iterator


_CONSTRUCTORS: frozendict[str, Callable[..., Any]] = frozendict(
    {
        "iter": lambda iterable: iter(iterable),  # with two arguments, `iter` calls the first
        "remaining": lambda *items: iter(dict(enumerate(items)).values()),  # has the same parts
        "loop": lambda container, part, *keys: LoopIterator(container, part, iter(keys)),
        "view": _build_view,
        "cycle": _build_cycle,
        **dict.fromkeys(_DEQUE_CONSTRUCTORS.values(), lambda items: _DequeIterator()),
        **{cls.__name__: cls for cls in (reversed, enumerate, zip, map, filter, repeat)},
    }
)


def _set_position(iterator: Any, parts: list[Any]) -> None:
    """Move a built iterator to its position. All containers must have been filled."""
    constructor_name, position, *arguments = parts
    if type(iterator) is LoopIterator and constructor_name == "loop":
        iterator.size = -1 if position == _RESIZED else len(iterator.container)
        return
    if position is None:
        return
    items = arguments[0]
    if constructor_name in _DEQUE_CONSTRUCTORS.values():
        create_iterator = deque.__iter__ if constructor_name == "deque" else deque.__reversed__
        iterator.iterator = create_iterator(items)
        deque(islice(iterator.iterator, position), 0)
    elif type(items) is list:
        # Python clamps the position to the list's length, but the list may later grow past it.
        length = len(items)
        items += [None] * _get_overshoot(items, position)
        try:
            iterator.__setstate__(position)
        finally:
            del items[length:]
    else:
        iterator.__setstate__(position)


def _get_overshoot(items: list[Any], position: int) -> int:
    overshoot = position + 1 - len(items)
    if overshoot > MAX_OVERSHOOT:
        raise SaveError(
            f"a loop is over {MAX_OVERSHOOT:,} items past the end of its list. "
            "Loop over a copy of the list."
        )
    return overshoot


ITERATOR = Kind(
    "iterator",
    _get_parts,
    lambda parts: _CONSTRUCTORS[parts[0]](*parts[2:]),
    fill=_set_position,
    has_state=True,
)

_REVERSIBLE_SAMPLES: list[Any] = [[], ()]
for _mapping in ({0: 0}, OrderedDict[int, int]()):
    _REVERSIBLE_SAMPLES += _mapping, _mapping.values(), _mapping.items()
_ITERABLE_SAMPLES: list[Any] = ["a", "あ", b"", range(0), range(2**64), set(), *_REVERSIBLE_SAMPLES]
ITERATOR_TYPES: list[type] = [
    *(type(iter(sample)) for sample in _ITERABLE_SAMPLES),
    *(type(reversed(sample)) for sample in _REVERSIBLE_SAMPLES),
    *_DEQUE_CONSTRUCTORS,
    *VIEWS,
    *(enumerate, zip, map, filter, cycle, repeat, LoopIterator, _DequeIterator),
]
