"""The wrappers that a machine puts around states on its stack."""

from dataclasses import dataclass
from typing import Any

from t2sfsm.machine.errors import describe
from t2sfsm.registry import stored


@stored("state value sealed", name="Answered")
@dataclass(slots=True, eq=False)
class EntryWithReply:
    """A pending state together with the reply that it receives when it runs."""

    state: Any
    value: Any
    sealed: bool
    """Whether later replies are ignored, because the states above are an interruption."""

    def update(self, context: Any, machine: Any) -> None:
        machine.received_reply = self.value
        try:
            self.state.update(context, machine)
        finally:
            machine.received_reply = None


@stored("state")
@dataclass(slots=True, eq=False)
class Deferred:
    """A clean-up that has not started. It forwards its reply to the state under it."""

    state: Any

    def update(self, context: Any, machine: Any) -> None:
        if machine.result is not None:
            machine.reply(machine.result)
        machine._wrap_entry(machine._base_depth - 1).sealed = True
        machine.push(self.state)

    def __repr__(self) -> str:
        return f"defer({describe(self.state)})"


def unwrap_entry(entry: Any) -> Any:
    """Return the state in a stack entry."""
    if type(entry) is EntryWithReply:
        return entry.state
    return entry
