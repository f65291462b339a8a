"""States that call a function, or run other states in sequence or repeatedly."""

from collections.abc import Callable
from typing import Any

from t2sfsm.machine import State, StateMachine, Yieldable, validate_state
from t2sfsm.registry import stored
from t2sfsm.states.runs import Reusable, copy_state, format_call


@stored("function args")
class Call[ReplyT = Any](Reusable, Yieldable[ReplyT]):
    """Call `function(*args)`, and reply with its return value.

    Raises:
        TypeError: `function` is not callable.
    """

    def __init__(self, function: Callable[..., ReplyT], *args: object) -> None:
        if not callable(function):
            raise TypeError(
                f"function must be callable; got {function!r}. Write Call(f, x), not Call(f(x))."
            )
        self.function = function
        self.args = args

    def update(self, context: object, machine: StateMachine) -> None:
        machine.reply(self.function(*self.args))

    def __repr__(self) -> str:
        return format_call(self, self.function, *self.args)


@stored("states started=_started_count")
class Sequence[ContextT = Any, OwnerT = Any](Reusable, Yieldable[Any]):
    """Run `states` in order, and reply with the last one's reply."""

    def __init__(self, *states: State[ContextT, OwnerT]) -> None:
        for state in states:
            validate_state(state)
        self.states = states
        self._started_count = 0

    def update(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> None:
        if not self.states:
            return
        index = self._started_count
        child = copy_state(self.states[index])
        if index + 1 < len(self.states):
            run = self if index else self.new_run()
            run._started_count = index + 1
            machine.push(run)
        machine.push(child)

    def __repr__(self) -> str:
        progress = ""
        if self._started_count:
            progress = f"{self._started_count} of {len(self.states)}"
        return format_call(self, *self.states, progress=progress)


@stored("state times round=_iteration_count")
class Repeat[ContextT = Any, OwnerT = Any](Reusable, Yieldable[None]):
    """Run a new copy of `state` repeatedly.

    Args:
        state: The state to repeat.
        times: The number of runs, or None to repeat forever.

    Raises:
        ValueError: `times` is not None or a non-negative integer.
    """

    def __init__(self, state: State[ContextT, OwnerT], times: int | None = None) -> None:
        validate_state(state)
        if times is not None and not (isinstance(times, int) and times >= 0):
            raise ValueError(
                f"times must be a non-negative integer; got {times!r}. "
                "To repeat several states, write Repeat(Sequence(a, b))."
            )
        self.state = state
        self.times = times
        self._iteration_count = 0

    def update(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> None:
        if self._iteration_count == self.times:
            return
        child = copy_state(self.state)
        run = self if self._iteration_count else self.new_run()
        run._iteration_count += 1
        machine.push(run)
        machine.push(child)

    def __repr__(self) -> str:
        progress = ""
        if self._iteration_count:
            progress = f"round {self._iteration_count}"
        return format_call(self, self.state, times=self.times, progress=progress)
