"""The first article's form: states are plain values, and one method interprets them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from t2sfsm.machine.core import StateMachine


@dataclass(slots=True)
class _Dispatch:
    value: Any

    def update(self, context: None, machine: StateMachine) -> None:
        if machine.owner.dispatch_state(self.value):
            machine.reserve_suspend()

    def __repr__(self) -> str:
        return repr(self.value)


class PushDownStateMachine[ValueT](ABC):
    """A stack of plain values, which a subclass interprets in `dispatch_state`."""

    @abstractmethod
    def dispatch_state(self, state: ValueT) -> bool:
        """Run one state, and return True to end the frame."""

    def push_state(self, value: ValueT) -> None:
        """Put `value` on top of the stack."""
        self._machine.push(_Dispatch(value))

    def push_state_list(self, values: Iterable[ValueT]) -> None:
        """Push `values` so that they run in the order given."""
        self._machine.push_all(map(_Dispatch, values))

    def eval_state(self) -> None:
        """Dispatch values until none is left or one ends the frame."""
        self._machine.update(None)

    @cached_property
    def _machine(self) -> StateMachine:
        return StateMachine(self)
