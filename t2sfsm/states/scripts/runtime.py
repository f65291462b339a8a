"""The protocol between rewritten code and the states that run it.

The run of a script or helper yields None to suspend, `(state,)` to run a child, and
`RETURNED_NONE` to end.
"""

import contextlib
import warnings
from collections.abc import Callable, Generator
from enum import IntEnum, auto
from types import CellType
from typing import Any, NamedTuple

from t2sfsm.machine import RETURNED_NONE, DroppedOnError, describe, is_state

type Run = Generator[Any, Any, Any]

SAVEABLE_MANAGERS = (contextlib.closing, contextlib.nullcontext, contextlib.suppress)
"""The context managers of the standard library that a save can hold."""


class FunctionKind(IntEnum):
    """How a rewritten generator function is called, and what it yields."""

    SCRIPT = auto()
    """Takes the context and the machine first, and yields states."""
    SCRIPT_METHOD = auto()
    """Takes them after `self`."""
    HELPER = auto()
    """Is the operand of a script's `yield from`, and yields states."""
    ITERATOR = auto()
    """Is a script's context manager or the iterator of its loop, and yields any values."""


class Cancelled(GeneratorExit):
    """Thrown into a cancelled run. A plain `GeneratorExit` means that a load discarded it."""


class UnsaveableScriptWarning(UserWarning):
    """A script has a `yield` at which the game cannot be saved."""


class Failure(NamedTuple):
    """The reply of a helper that raised. The `yield from` that receives it raises it again."""

    error: BaseException


HELPER_CELLS = {
    "_t2_base_exception": CellType(BaseException),
    "_t2_end": CellType(RETURNED_NONE),
    "_t2_exit": CellType(GeneratorExit),
    "_t2_failure": CellType(Failure),
    "_t2_iter": CellType(iter),
    "_t2_type": CellType(type),
}
"""The values that rewritten code uses. They are free variables, so user code cannot shadow them."""


def register_helper[T](name: str) -> Callable[[T], T]:
    """Return a decorator that makes a value available to rewritten code as `name`."""

    def register(helper: T) -> T:
        HELPER_CELLS[name] = CellType(helper)
        return helper

    return register


@register_helper("_t2_unwrap")
def unwrap_reply(reply: Any) -> Any:
    """Return `reply`, or raise its exception if it is a `Failure`."""
    if type(reply) is Failure:
        raise reply.error
    return reply


@register_helper("_t2_check_discarded")
def check_discarded_result(value: Any, callee_name: str) -> None:
    """Raise `TypeError` if `value`, the unused result of calling `callee_name`, is a new state."""
    is_new = type(value).__name__ == callee_name or isinstance(value, DroppedOnError)
    if is_new and is_state(value):
        label = describe(value)
        raise TypeError(
            f"{label} is a state, and creating one does not run it. Write `yield {label}`."
        )


def warn_unsaveable(problem: str, namespace: dict[str, Any], filename: str, line: int) -> None:
    """Issue an `UnsaveableScriptWarning` for a line of the module that has `namespace`."""
    warnings.warn_explicit(
        f"The game cannot be saved while a script is suspended in {problem}.",
        UnsaveableScriptWarning,
        filename,
        line,
        namespace.get("__name__", ""),
        namespace.setdefault("__warningregistry__", {}),
    )
