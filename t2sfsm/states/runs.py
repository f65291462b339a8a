"""What the stock states share: per-run progress, copying, and the format of their `repr`."""

from copy import copy
from functools import lru_cache
from typing import Any, Self

from t2sfsm.machine import describe

_COPY_HOOKS = frozenset({
    "__copy__", "__new__", "__getstate__", "__setstate__",
    "__reduce__", "__reduce_ex__", "__getnewargs__", "__getnewargs_ex__",
})  # fmt: skip


class Reusable:
    """Base class for a state that can be pushed any number of times, even on several actors.

    The original instance never changes. In its first update it calls `new_run`, stores its progress
    on that copy, and pushes the copy instead of itself.

    `Sequence` and similar states do not copy a reusable child. That depends on a guarantee about
    `update`, so they do copy a subclass unless it also lists `Reusable` among its direct bases.
    """

    __slots__ = ()
    _has_slots = False

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls._has_slots = _has_slots(cls)

    def new_run(self) -> Self:
        """Return a shallow copy of this state, to store the progress of one run."""
        if self._has_slots:
            return copy(self)
        run: Any = object.__new__(type(self))
        run.__dict__ = self.__dict__.copy()
        return run  # type: ignore[no-any-return]


def copy_state[StateT](state: StateT) -> StateT:
    """Return a state that can run without modifying `state`: itself if reusable, or a copy."""
    cls: type = type(state)
    if Reusable in cls.__bases__:
        return state
    if not _has_default_copy(cls):
        return copy(state)
    duplicate: StateT = object.__new__(cls)  # equivalent to `copy`, which takes 2 µs
    duplicate.__dict__ = state.__dict__.copy()
    return duplicate


def _has_slots(cls: type) -> bool:
    return any(vars(base).get("__slots__") for base in cls.__mro__)


@lru_cache(maxsize=1024)
def _has_default_copy(cls: type) -> bool:
    """Return whether copying an instance of `cls` only copies its `__dict__`."""
    if _has_slots(cls) or not cls.__dictoffset__:
        return False
    return all(_COPY_HOOKS.isdisjoint(vars(base)) for base in cls.__mro__[:-1])


def format_call(state: object, /, *args: object, progress: str = "", **keywords: object) -> str:
    """Return a stock state's `repr`: the call that created it, then `progress` in brackets.

    Args:
        state: The state, or the name to display for it.
        args: The positional arguments.
        progress: A description of the run's progress, if it has started.
        keywords: The keyword arguments. Those that are None are omitted.
    """
    arguments = [*map(_format_argument, args)]
    for name, value in keywords.items():
        if value is not None:
            arguments.append(f"{name}={_format_argument(value)}")
    if not isinstance(state, str):
        state = type(state).__name__
    call = f"{state}({', '.join(arguments)})"
    if progress:
        return f"{call} [{progress}]"
    return call


def _format_argument(value: object) -> str:
    return getattr(value, "__name__", None) or describe(value)
