"""The `@script` decorator."""

import inspect
from collections.abc import Callable, Generator
from functools import partial
from typing import Any, Concatenate, Protocol, overload

from t2sfsm.machine import StateMachine
from t2sfsm.registry import saveable
from t2sfsm.states.scripts.script import Script, ScriptFunction

# The yield type is `Any` because mypy rejects a bare `yield` for any other type but `None`.
type Steps[ReplyT = Any] = Generator[Any, Any, ReplyT]
"""The return annotation of a `@script` function that replies with a `ReplyT`."""


class ScriptDecorator(Protocol):
    """The type of `script(restartable=...)`."""

    @overload
    def __call__[ContextT, OwnerT, ReplyT, **P](
        self,
        function: Callable[Concatenate[ContextT, StateMachine[ContextT, OwnerT], P], Steps[ReplyT]],
        /,
    ) -> Callable[P, Script[ContextT, OwnerT, ReplyT]]: ...
    @overload
    def __call__[ContextT, OwnerT, ReplyT, **P](
        self,
        function: Callable[
            Concatenate[Any, ContextT, StateMachine[ContextT, OwnerT], P], Steps[ReplyT]
        ],
        /,
    ) -> Callable[Concatenate[Any, P], Script[ContextT, OwnerT, ReplyT]]: ...


@overload
def script[ContextT, OwnerT, ReplyT, **P](
    function: Callable[Concatenate[ContextT, StateMachine[ContextT, OwnerT], P], Steps[ReplyT]], /
) -> Callable[P, Script[ContextT, OwnerT, ReplyT]]: ...
@overload
def script[ContextT, OwnerT, ReplyT, **P](
    function: Callable[
        Concatenate[Any, ContextT, StateMachine[ContextT, OwnerT], P], Steps[ReplyT]
    ],
    /,
) -> Callable[Concatenate[Any, P], Script[ContextT, OwnerT, ReplyT]]: ...
@overload
def script(*, restartable: bool = False) -> ScriptDecorator: ...
def script(function: Callable[..., Any] | None = None, /, *, restartable: bool = False) -> Any:
    """Turn a generator function or method `f(context, machine, *args)` into a state `f(*args)`.

    `reply = yield state` runs a child, a bare `yield` waits a frame, and `return` replies.

    Args:
        function: The generator function. Omit it to pass `restartable`.
        restartable: Whether a load starts the script again if an update has removed the `yield`
            at which it was saved. Otherwise such a load raises `ContentChanged`.

    Returns:
        A function that takes the remaining arguments and returns a `Script`.

    Raises:
        TypeError: If `function` is not a generator function.
    """
    if function is None:
        return partial(script, restartable=restartable)
    if not inspect.isgeneratorfunction(function):
        name = getattr(function, "__name__", function)
        raise TypeError(f"@script needs a generator, and {name} has no yield. Use Call({name}).")
    return saveable(ScriptFunction(function, restartable))
