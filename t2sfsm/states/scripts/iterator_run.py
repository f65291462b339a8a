"""The state that runs the items of an iterator whose code was not rewritten."""

from collections.abc import Generator, Iterator
from opcode import opmap
from pathlib import Path
from types import GeneratorType
from typing import Any

from t2sfsm.machine import DroppedOnError, StateMachine
from t2sfsm.registry import SaveError, stored
from t2sfsm.states.scripts.runtime import Failure

# These occur in code that has an exception handler or a `yield from`.
_CLEANUP_OPCODES = frozenset({opmap["PUSH_EXC_INFO"], opmap["SEND"]})


@stored("iterator")
class IteratorRun(DroppedOnError):
    """Does `yield from iterator` for a script: runs each item, or waits a frame for None.

    It can be saved if `iterator` can, which a generator cannot.
    """

    def __init__(self, iterator: Iterator[Any]) -> None:
        self.iterator = iterator

    def update(self, context: Any, machine: StateMachine) -> None:
        iterator = self.iterator
        retained_generators: set[Any] = getattr(context, "kept_alive", set())
        retained_generators.discard(iterator)
        try:
            item = self._advance(machine.result)
        except StopIteration as end:
            return machine.reply(end.value)
        except BaseException as error:
            return machine.reply(Failure(error))
        if _has_cleanup(iterator):
            # Otherwise the collector would run its `finally` after a load had discarded it.
            retained_generators.add(iterator)
        if item is None:
            machine.reserve_suspend(self)
        else:
            machine.push_all([item, self])

    def _advance(self, reply: object) -> Any:
        if isinstance(self.iterator, Generator):
            return self.iterator.send(reply)
        return next(self.iterator)

    def on_cancel(self, context: Any, machine: StateMachine) -> None:
        getattr(context, "kept_alive", set()).discard(self.iterator)
        if isinstance(self.iterator, Generator):
            self.iterator.close()

    def __getstate__(self) -> dict[str, Any]:
        if isinstance(self.iterator, GeneratorType):
            raise SaveError(
                f"A script is suspended in {self!r}, a generator that cannot be saved. Call its "
                "function directly after `yield from`, and define that in a .py file of the game."
            )
        return {"iterator": self.iterator}

    def __repr__(self) -> str:
        frame = getattr(self.iterator, "gi_frame", None)
        if frame is None:
            return f"yield from {type(self.iterator).__name__}"
        code = frame.f_code
        return f"{code.co_name} [{Path(code.co_filename).name}:{frame.f_lineno}]"


def _has_cleanup(iterator: Iterator[Any]) -> bool:
    if not isinstance(iterator, GeneratorType):
        return False
    return not _CLEANUP_OPCODES.isdisjoint(iterator.gi_code.co_code[::2])
