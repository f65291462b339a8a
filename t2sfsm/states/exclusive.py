"""Running a state in place of any earlier one that has the same key."""

from collections.abc import Iterable, Iterator
from functools import partial
from operator import call
from typing import Any, overload

from t2sfsm.machine import (
    HasBranches,
    HasIterator,
    ReplyingState,
    Sleeping,
    State,
    StateMachine,
    run_all,
)
from t2sfsm.registry import stored
from t2sfsm.states.branching import ScheduledBranching, get_owner_machine
from t2sfsm.states.direct import iter_holders
from t2sfsm.states.runs import Reusable, format_call


@stored("key states")
class Exclusive[ContextT = Any, OwnerT = Any, ReplyT = Any](
    ScheduledBranching[ContextT, OwnerT, ReplyT], Sleeping, Reusable, HasIterator
):
    """Cancel the owner's other `Exclusive` states with an equal `key`, then run `state`.

    It searches the owner's stack, branches and backgrounds, but does not cancel a state that
    encloses it. It replies with the reply of `state`; a cancelled one replies None.
    """

    @overload
    def __init__(self, key: object, state: ReplyingState[ContextT, OwnerT, ReplyT]) -> None: ...
    @overload
    def __init__(self, key: object, state: State[ContextT, OwnerT]) -> None: ...
    def __init__(self, key: object, state: State[ContextT, OwnerT]) -> None:
        super().__init__(state)
        self.key = key

    def update(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> None:
        if not self.branches:
            candidates = dict.fromkeys(_iter_with_branches(_iter_outermost_machines(machine)))
            cancels = (
                partial(candidate.cancel_state, state)
                for candidate in candidates
                if candidate.owner is machine.owner
                for state in candidate.stack
                if self._should_cancel(state)
            )
            run_all(call, cancels, context)
        super().update(context, machine)

    def _should_cancel(self, other: object) -> bool:
        if not isinstance(other, Exclusive) or other.key != self.key:
            return False
        return not any(branch.updating for branch in other.branches)

    def __repr__(self) -> str:
        return format_call(self, self.key, *self.states)


def _iter_outermost_machines(machine: StateMachine) -> Iterator[StateMachine]:
    """Yield the outermost machines of `machine.owner`, omitting a director's other branches."""
    ancestors = [
        ancestor for ancestor in machine.iter_ancestors() if ancestor.owner is machine.owner
    ]
    yield ancestors[-1]
    owner_machine = get_owner_machine(machine)
    yield owner_machine
    yield from owner_machine.backgrounds
    for holder in iter_holders(owner_machine):
        yield from holder.branches


def _iter_with_branches(machines: Iterable[StateMachine]) -> Iterator[StateMachine]:
    for machine in machines:
        yield machine
        for state in machine.stack:
            if isinstance(state, HasBranches):
                yield from _iter_with_branches(state.branches)
