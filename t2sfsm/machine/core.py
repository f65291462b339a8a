"""`StateMachine`, the public class. The members that the manual does not list are internal."""

from collections.abc import Generator, Iterator
from typing import Any, Protocol

from t2sfsm.machine.cleanup import run_all
from t2sfsm.machine.compound import CompoundMachine
from t2sfsm.machine.entries import unwrap_entry
from t2sfsm.machine.protocols import HasBranches
from t2sfsm.machine.reference import DEFAULT_LIMIT, RUNNING, SUSPENDED, SUSPENDING, UNSTARTED
from t2sfsm.registry import stored


class State[ContextT = Any, OwnerT = Any](Protocol):
    """Any object with this method is a state.

    It may also have `on_cancel(context, machine)`, which is called if it is cancelled.
    """

    def update(self, context: ContextT, machine: StateMachine[ContextT, OwnerT], /) -> None:
        """Run once. The state is already off the stack, and pushes itself back to run again."""


class ReplyingState[ContextT = Any, OwnerT = Any, ReplyT = Any](State[ContextT, OwnerT], Protocol):
    """A state whose reply type is known, because it derives from `Yieldable[ReplyT]`."""

    def __iter__(self) -> Generator[Any, Any, ReplyT]: ...


@stored(
    "owner stack unstarted? last? parent? holder? max_steps? max_depth? "
    "scales? backgrounds? host? overshoot? removed?"
)
class StateMachine[ContextT = Any, OwnerT = Any](CompoundMachine[ContextT, OwnerT]):
    """A stack of states. A state is popped before it runs, and pushes itself back to continue.

    Args:
        owner: The object that the states act on, usually an actor.
        max_steps: An update raises `RunawayError` if it runs more states than this.
        max_depth: An update raises `RunawayError` if the stack grows deeper than this.
    """

    __slots__ = ()
    parent: StateMachine | None
    """The machine that this one is a branch of, or None."""
    host: StateMachine | None
    """The machine that this one is a background of, or None."""

    @property
    def backgrounds(self) -> tuple[StateMachine, ...]:
        """The machines that `Background` started beside this one, oldest first."""
        return (*self._backgrounds,)

    # Editing and stopping

    def stop(self, context: ContextT) -> None:
        """Cancel the stack and the backgrounds, as removing an actor does.

        If a state is running, it is the last of the frame, and what it pushes afterwards is
        cancelled too.
        """
        self.cancel_with_backgrounds(context)
        if self._mode >= RUNNING:
            self._begin_transaction().is_stopping = True
            self._mode = SUSPENDING

    def revoke_stop(self) -> None:
        """Keep the states that the running state pushes, although it has called `stop`."""
        self.is_removed = False
        if self._transaction is not None:
            self._transaction.is_stopping = False

    def cancel_with_backgrounds(self, context: ContextT) -> None:
        try:
            self.cancel(context)
        finally:
            if self._backgrounds:
                run_all(self.stop_background, self.backgrounds, context)

    def stop_background(self, background: StateMachine, context: ContextT) -> None:
        self._remove_background(background)
        background.stop(context)

    def cancel_state(self, state: object, context: ContextT) -> None:
        """Cancel only `state`, if it is on the stack."""
        if any(pending is state for pending in self.stack):
            self.replace_state(state)
            self._clean_up_entry(state, context)

    def replace_state(self, state: object, successor: object = None, reply: object = None) -> None:
        """Replace the topmost occurrence of `state` on the stack with `successor`.

        If `successor` is None, `state` is removed and the state under it receives `reply`.
        """
        self._prepare_change()
        entries = self.entries
        index = max(i for i, entry in enumerate(entries) if unwrap_entry(entry) is state)
        if successor is not None:
            entries[index] = successor
            return
        del entries[index]
        if index < self._base_depth:
            self._base_depth -= 1
        if index:
            entry = self._wrap_entry(index - 1)
            if not entry.sealed:
                entry.value = reply
                entry.sealed = True

    def undo_push(self, state: object) -> None:
        """Remove `state`, which the running state pushed, if it is still on the stack."""
        self._prepare_change()
        entries = self.entries
        for index in range(len(entries) - 1, self._base_depth - 1, -1):
            if unwrap_entry(entries[index]) is state:
                del entries[index]
                if index < len(entries):  # the entries above it are an interruption
                    self._wrap_entry(index - 1).sealed = True
                return

    # Branches

    def create_branch(self, state: Any, owner: object) -> StateMachine[ContextT, Any]:
        """Return a new branch that contains `state`, for the running state to update and cancel."""
        branch: StateMachine = StateMachine(owner)
        branch.max_steps = self.max_steps
        branch.max_depth = self.max_depth
        branch.entries.append(state)
        branch.parent = self
        branch.overshoot = self.overshoot
        branch._observer = self._observer
        return branch

    @property
    def root(self) -> StateMachine:
        """The outermost `parent`, or this machine if it has none."""
        machine: StateMachine = self
        while machine.parent is not None:
            machine = machine.parent
        return machine

    def iter_ancestors(self) -> Iterator[StateMachine]:
        """Yield this machine, its parent, and so on."""
        machine: StateMachine | None = self
        while machine is not None:
            yield machine
            machine = machine.parent

    def iter_active_machines(self) -> Iterator[StateMachine]:
        """Yield this machine, then recursively the branches of its top state."""
        yield self
        top = self.top
        if isinstance(top, HasBranches):
            for branch in top.branches:
                yield from branch.iter_active_machines()

    def is_active(self, state: object, caller: StateMachine | None = None) -> bool:
        """Return whether `state`, on this machine, runs in its actor's next update.

        It does not if another state is above it or above an enclosing state, or if its actor is
        held.

        Args:
            state: A state that may be on this machine.
            caller: The machine of the running state. That state is off the stack, but counts as
                being above all of it.
        """
        if self.top is not state:
            return False
        machine: StateMachine = self
        while machine is not caller and machine.parent is not None:
            top = machine.parent.top
            if not isinstance(top, HasBranches) or machine not in top.branches:
                return False
            machine = machine.parent
        return machine is not caller and machine.holder is None

    # Saving

    def __getstate__(self) -> dict[str, Any]:
        self._catch_up()
        fields: dict[str, Any] = {"owner": self.owner, "stack": tuple(self.entries)}
        if self._mode is UNSTARTED and self.entries:
            fields["unstarted"] = True
        if self._final_reply is not None:
            fields["last"] = self._final_reply
        if self.parent is not None or self.holder is not None:
            fields["parent"], fields["holder"] = self.parent, self.holder
        if not self.max_steps == self.max_depth == DEFAULT_LIMIT:
            fields["max_steps"], fields["max_depth"] = self.max_steps, self.max_depth
        if self.time_scale != 1 and self.parent is None:  # a `Direct` recomputes its branch's
            fields["scales"] = self.time_scale, 1.0  # the second, the scene's, is no longer read
        if self._backgrounds:
            fields["backgrounds"] = self.backgrounds
        if self.host is not None:
            fields["host"] = self.host
        if self.overshoot:
            fields["overshoot"] = self.overshoot
        if self.is_removed:
            fields["removed"] = True
        return fields

    def __setstate__(self, fields: dict[str, Any]) -> None:
        observer = getattr(self, "_observer", None)
        scheduler = getattr(self, "scheduler", None)
        if scheduler is not None:
            scheduler.is_stale = True
        StateMachine.__init__(self, fields["owner"])
        self._observer = observer
        self.entries = [*fields["stack"]]
        self._mode = SUSPENDED
        if len(fields) == 2:
            return
        if fields.get("unstarted"):
            self._mode = UNSTARTED
        self._final_reply = fields.get("last")
        self.parent = fields.get("parent")
        self.host = fields.get("host")
        self.holder = fields.get("holder")
        self.max_steps = fields.get("max_steps", DEFAULT_LIMIT)
        self.max_depth = fields.get("max_depth", DEFAULT_LIMIT)
        self.time_scale = self.applied_scale = fields.get("scales", (1.0,))[0]
        self._backgrounds = dict.fromkeys(fields.get("backgrounds", ())) or ()
        self.overshoot = fields.get("overshoot")
        self.is_removed = "removed" in fields
        self._refresh_compound_flag()
