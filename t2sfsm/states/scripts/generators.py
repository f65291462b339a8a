"""Makes the plain generators that a script uses saveable.

A generator that has not started is only a function and its arguments. It is replaced by a run of
the rewritten function, which saves and adapts to edits as a script does.
"""

import gc
import inspect
import sys
import weakref
from collections.abc import Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from types import FunctionType, GeneratorType
from typing import Any, ClassVar, Self

from t2sfsm.introspection import is_standard_library
from t2sfsm.machine import HasIterator, Yieldable, is_state
from t2sfsm.registry import SaveError, stored
from t2sfsm.states.runs import Reusable
from t2sfsm.states.scripts.iterator_run import IteratorRun
from t2sfsm.states.scripts.run import SAVED_KEYS, GeneratorFunction, GeneratorRun
from t2sfsm.states.scripts.runtime import (
    Cancelled,
    FunctionKind,
    register_helper,
    warn_unsaveable,
)
from t2sfsm.states.scripts.script import Script


def _create_generator_function(
    function: FunctionType, kind: FunctionKind
) -> GeneratorFunction | None:
    """Return the rewritten form of `function`, or None if it is Python's own or has no source."""
    if function.__code__.co_name[0] == "<" or is_standard_library(
        function.__globals__.get("__name__")
    ):
        return None
    generator_function = GeneratorFunction(function, kind)
    if generator_function.body.compiled is None:
        return None
    return generator_function


_get_cached_function = lru_cache(maxsize=1024)(_create_generator_function)


def get_generator_function(function: FunctionType, kind: FunctionKind) -> GeneratorFunction | None:
    """Return the rewritten form of `function`, from a cache if possible."""
    if function.__closure__:  # The cache would keep the captured objects alive.
        return _create_generator_function(function, kind)
    return _get_cached_function(function, kind)


class _AdoptedRun(GeneratorRun):
    """A run of an undecorated function, which a save refers to directly."""

    _kind: ClassVar[FunctionKind]

    @classmethod
    def from_generator(cls, generator: Any) -> Self | None:
        """Return an equivalent of `generator`, or None if it has started or has no source."""
        if generator.gi_state != "GEN_CREATED":
            return None
        code = generator.gi_code
        # A generator references its function, but has no attribute for it.
        for original in gc.get_referents(generator):
            if type(original) is FunctionType and original.__code__ is code:
                break
        function = get_generator_function(original, cls._kind)
        if function is None:
            return None
        args, kwargs = _read_arguments(generator.gi_frame)
        return cls(function, args, kwargs)

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"function": self.function.__wrapped__}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        original, function = fields["function"], None
        if type(original) is FunctionType and inspect.isgeneratorfunction(original):
            function = get_generator_function(original, self._kind)
        if function is None:
            raise SaveError(
                f"The save is suspended in {getattr(original, '__name__', None)}, which is no "
                "longer an undecorated generator function. Keep it, and add a new function."
            )
        super().__setstate__(fields | {"function": function})


def _read_arguments(frame: Any) -> tuple[tuple[Any, ...], dict[str, Any] | None]:
    """Return the positional and keyword arguments of a frame that has not started."""
    code, values = frame.f_code, frame.f_locals.values()  # The parameters come first, in order.
    positional_count = code.co_argcount
    args = tuple(values[:positional_count])
    if len(values) == positional_count:
        return args, None
    named_count = positional_count + code.co_kwonlyargcount
    keyword_only = slice(positional_count, named_count)
    kwargs = dict(zip(code.co_varnames[keyword_only], values[keyword_only], strict=True))
    collections = iter(values[named_count:])
    if code.co_flags & inspect.CO_VARARGS:
        args += next(collections)
    if code.co_flags & inspect.CO_VARKEYWORDS:
        kwargs |= next(collections)
    return args, kwargs or None


@stored()
class Delegation(_AdoptedRun, Script, Reusable, HasIterator):
    """The state that runs the generator function in a script's `yield from helper()`."""

    _kind = FunctionKind.HELPER

    def can_restart(self, states_below: Sequence[object]) -> bool:
        """Return whether the script that delegated to this helper is restartable."""
        script = next((state for state in states_below if type(state) is Script), None)
        return script is not None and script.function.restartable and self._accepts_arguments()


@stored(SAVED_KEYS)
class ResumableGenerator(_AdoptedRun):
    """Replaces a generator that is a script's context manager, or the iterator of its loop."""

    _kind = FunctionKind.ITERATOR

    def _get_generator(self) -> Any:
        body = self.function.body
        if self._loaded is not None:
            self._generator, self._cells = body.resume(self._loaded, None)
            self._loaded = None
        elif self._generator is None:
            self._generator, self._cells = body.start(*self.args, **self.kwargs or {})
        return self._generator

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        return next(self._get_generator())

    def throw(self, error: BaseException) -> Any:
        """Raise `error` at the current yield, as `generator.throw` does."""
        return self._get_generator().throw(error)

    def close(self) -> None:
        """Run the generator's `finally` blocks."""
        with suppress(Cancelled, StopIteration):
            self.throw(Cancelled())

    def __enter__(self) -> Any:
        return contextmanager(self.__iter__)().__enter__()

    def __exit__(self, *exception: Any) -> bool | None:
        return contextmanager(self.__iter__)().__exit__(*exception)


@register_helper("_t2_adopt")
def adopt_generator(value: Any, is_delegated: bool = False) -> Any:
    """Return a saveable equivalent of a new generator, or else `value` itself.

    Args:
        value: The iterable of a `for`, or with `is_delegated` the operand of a `yield from`.
        is_delegated: Whether to return a state instead of an iterator.
    """
    if type(value) is not GeneratorType:
        return value
    run: _AdoptedRun | None
    if is_delegated:
        run = Delegation.from_generator(value)
    else:
        run = ResumableGenerator.from_generator(value)
    if run is None or not (is_delegated or _can_exit_without_close(run)):
        return value
    # If other code references the generator, it must see the generator advance.
    reference = weakref.ref(value)
    del value
    return reference() or run


def _can_exit_without_close(run: GeneratorRun) -> bool:
    """Return whether a loop can exit early without having to close the generator."""
    compiled = run.function.body.compiled
    return compiled is not None and not compiled.findings.has_cleanup


@register_helper("_t2_delegate")
def create_delegate(operand: Any) -> Any:
    """Return the state that a script runs for `yield from operand`."""
    if isinstance(operand, Yieldable) or is_state(operand):
        return operand
    iterator = iter(operand)
    warn_if_generator(iterator, "Call a generator function of the game directly after `yield from`")
    return IteratorRun(iterator)


def warn_if_generator(iterator: object, hint: str) -> None:
    """Warn about the line of the script that called the caller, if `iterator` is a generator."""
    if isinstance(iterator, GeneratorType) and iterator.__name__ != "<genexpr>":
        frame = sys._getframe(2)
        problem = f"the generator `{iterator.__name__}`. {hint}"
        warn_unsaveable(problem, frame.f_globals, frame.f_code.co_filename, frame.f_lineno)
