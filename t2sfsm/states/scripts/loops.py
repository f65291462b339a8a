"""Saveable iterators for a script's loops.

Python's iterators over dicts and sets do not expose their container, and a copy of their
remaining items would miss later changes.
"""

import gc
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Callable, Iterator
from itertools import chain, repeat
from typing import Any

from t2sfsm.states.scripts.generators import adopt_generator, warn_if_generator
from t2sfsm.states.scripts.runtime import register_helper

_CONTAINERS = frozenset({dict, OrderedDict, defaultdict, Counter, set})
VIEWS = frozendict(
    {
        type(getattr(mapping(), part)()): part
        for mapping in (dict, OrderedDict)
        for part in ("keys", "values", "items")
    }
)
"""For each type of dict view, the name of the method that makes it."""


class LoopIterator:
    """Iterates over the keys, values or items of `container`, in the order that `keys` gives."""

    __slots__ = ("container", "keys", "part", "size")

    def __init__(self, container: Any, part: str, keys: Iterator[Any]) -> None:
        self.container = container
        self.part = part
        self.keys = keys
        self.size = len(container)

    def __iter__(self) -> LoopIterator:
        return self

    def __next__(self) -> Any:
        container = self.container
        if len(container) != self.size:
            self.size = -1
            if type(container) is set:
                raise RuntimeError("Set changed size during iteration")
            raise RuntimeError("dictionary changed size during iteration")
        try:
            key = next(self.keys)
        except StopIteration:
            self.container, self.size = (), 0
            raise
        if self.part == "keys":
            return key
        if self.part == "values":
            return container[key]
        return key, container[key]


_SAMPLES: tuple[Any, ...] = (range(0), [], (), "", reversed([]), reversed(()), enumerate(()), zip())
_BUILTIN_ITERATORS = frozenset({LoopIterator, *(type(iter(sample)) for sample in _SAMPLES)})
"""A `for` can use these directly, because their `__iter__` has no effect."""
register_helper("_t2_builtin_iterators")(_BUILTIN_ITERATORS)


def get_view_mapping(view: Any) -> Any:
    """Return the dict behind a view, which is the only object that the view references."""
    return gc.get_referents(view)[0]


@register_helper("_t2_iterate")
def create_iterator(iterable: Any, factory: Callable[[Any], Iterator[Any]] = iter) -> Any:
    """Return `factory(iterable)`, in a saveable form if there is one."""
    part = VIEWS.get(type(iterable))
    container = iterable
    if part is not None:
        container = get_view_mapping(iterable)
    if type(container) in _CONTAINERS:
        return LoopIterator(container, part or "keys", factory(container))
    return adopt_generator(factory(iterable))


@register_helper("_t2_chain")
def chain_remaining(iterator: Iterator[Any], *first_items: object) -> Iterator[Any]:
    """Return `first_items` and then the rest of `iterator`, whose `__iter__` may reset it."""
    warn_if_generator(iterator, "Loop over a list of its items")
    return chain(first_items, map(next, repeat(iterator)))


@register_helper("_t2_call_factory")
def call_iterator_factory(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call `function`. `iter`, `reversed`, `enumerate` and `zip` use `create_iterator`."""
    if (function is iter or function is reversed) and len(args) == 1 and not kwargs:
        return create_iterator(args[0], function)
    if function is enumerate:
        args = (*map(create_iterator, args[:1]), *args[1:])
    elif function is zip:
        args = tuple(map(create_iterator, args))
    return function(*args, **kwargs)
