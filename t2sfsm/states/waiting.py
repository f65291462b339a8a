"""States that wait for a condition, a press or a signal."""

from collections.abc import Callable, Generator
from dataclasses import dataclass
from math import inf
from typing import Any

from t2sfsm.machine import COMPLETED, HasIterator, Sleeping, StateMachine, Yieldable
from t2sfsm.registry import stored
from t2sfsm.states.runs import Reusable, format_call


def create_missing_input_error(state: object, context: object) -> TypeError:
    """Return the error for `state`, which reads input, when `context` is not a game's."""
    return TypeError(
        f"{state!r} requires a context with an `input` attribute; got {context!r}. "
        "Add its actor to a Scene, and run that in a Game."
    )


@stored("predicate")
@dataclass(eq=False, repr=False)
class WaitUntil[ContextT = Any](Reusable, HasIterator, Yieldable[None]):
    """End in the first update in which `predicate(context)` is true.

    Raises:
        TypeError: `predicate` is not callable.
    """

    predicate: Callable[[ContextT], object]

    def __post_init__(self) -> None:
        if not callable(self.predicate):
            raise TypeError(
                f"predicate must be a function of the context; got {self.predicate!r}. "
                "Write WaitUntil(door.is_open), not WaitUntil(door.is_open(context))."
            )

    def update(self, context: ContextT, machine: StateMachine[ContextT]) -> None:
        if not self.predicate(context):
            machine.reserve_suspend(self)

    def get_iterator(self, machine: StateMachine[ContextT]) -> Generator[Any]:
        while not self.predicate(machine.context):
            yield None
        yield COMPLETED

    def __repr__(self) -> str:
        return format_call(self, self.predicate)


@stored("action")
@dataclass(eq=False, repr=False)
class WaitPress(Reusable, HasIterator, Yieldable[None]):
    """End on a press of `action`, and consume that press.

    Raises:
        TypeError: `action` is not a string.
    """

    action: str

    def __post_init__(self) -> None:
        if not isinstance(self.action, str):
            raise TypeError(
                f"action must be the name of an action; got {self.action!r}. "
                'For a key, write game.bind("jump", pygame.K_j), then WaitPress("jump").'
            )

    def update(self, context: Any, machine: StateMachine) -> None:
        if not self._get_input(context).take(self.action):
            machine.reserve_suspend(self)

    def get_iterator(self, machine: StateMachine) -> Generator[Any]:
        while True:
            context = machine.context
            take = self._get_input(context).take
            while machine.context is context:
                yield COMPLETED if take(self.action) else None

    def _get_input(self, context: Any) -> Any:
        try:
            return context.input
        except AttributeError:
            raise create_missing_input_error(self, context) from None

    def __repr__(self) -> str:
        return format_call(self, self.action)


@stored("name waiting=_waiting")
class Signal[ValueT = Any]:
    """An event that `WaitFor` waits for, at no cost per frame.

    Args:
        name: A label for the inspector and error messages.
    """

    def __init__(self, name: str = "") -> None:
        self.name = name
        self._waiting: dict[WaitFor[ValueT], StateMachine] = {}

    def emit(self, value: ValueT = None) -> None:  # type: ignore[assignment]
        """End every started `WaitFor` of this signal at its next update, with `value` as reply."""
        waiting, self._waiting = self._waiting, {}
        for run, machine in waiting.items():
            machine.wake()
            run._emitted = (value,)

    def __repr__(self) -> str:
        if self.name:
            return f"Signal({self.name!r})"
        return "Signal()"


@stored("signal emitted=_emitted")
class WaitFor[ValueT = Any](Sleeping, Reusable, Yieldable[ValueT]):
    """End after the next `signal.emit(value)`, and reply with `value`.

    Raises:
        TypeError: `signal` is not a `Signal`.
    """

    tracks_start = True
    _emitted: tuple[object, ...] | None = None  # None until it starts, then empty while it waits

    def __init__(self, signal: Signal[ValueT]) -> None:
        if not isinstance(signal, Signal):
            raise TypeError(f"signal must be a Signal; got {signal!r}. To poll, use WaitUntil.")
        self.signal = signal

    def update(self, context: object, machine: StateMachine) -> None:
        if self._emitted is None:
            run = self.new_run()
            run._emitted = ()
            self.signal._waiting[run] = machine
            machine.reserve_suspend(run)
        elif self._emitted:
            machine.reply(self._emitted[0])
        else:
            machine.reserve_suspend(self)

    def on_cancel(self, context: object, machine: StateMachine) -> None:
        self.signal._waiting.pop(self, None)

    def frames_to_sleep(self) -> float:
        if self._emitted == ():
            return inf
        return 0

    def __repr__(self) -> str:
        progress = ""
        if self._emitted:
            progress = "emitted"
        elif self._emitted is not None:
            progress = "waiting"
        return format_call(self, self.signal, progress=progress)
