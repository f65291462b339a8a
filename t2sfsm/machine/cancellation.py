"""Changes to the entries under the running state: cancelling them, and adding at the bottom."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Self

from t2sfsm.machine import errors
from t2sfsm.machine.cleanup import run_all
from t2sfsm.machine.entries import Deferred, unwrap_entry
from t2sfsm.machine.protocols import HasBranches, StateOf, validate_state
from t2sfsm.machine.reference import RUNNING, ReferenceMachine


class _Transaction:
    """The changes that the running state of `machine` has made to the entries under it."""

    __slots__ = ("cancelled_entries", "is_stopping", "machine", "undo_actions")

    def __init__(self, machine: CancellableMachine) -> None:
        self.machine = machine
        self.undo_actions: list[Callable[[], object]] = []
        self.cancelled_entries: list[Any] = []
        self.is_stopping = False  # whether the entries that the state pushes are cancelled too

    def commit(self, context: Any) -> None:
        """Clean up the cancelled entries, because the state has returned."""
        machine = self.machine
        if self.cancelled_entries or (self.is_stopping and machine.entries):
            machine._clean_up_entries(machine._iter_cancelled_entries(), context)
        else:
            machine._transaction = None

    def roll_back(self) -> None:
        """Undo the changes, because the state has raised."""
        self.machine._transaction = None
        for undo in reversed(self.undo_actions):
            undo()


class CancellableMachine[ContextT = Any, OwnerT = Any](ReferenceMachine[ContextT, OwnerT]):
    """A machine whose pending states can be cancelled."""

    __slots__ = ()
    _transaction: _Transaction | None

    def enqueue(self, state: StateOf[ContextT, Self]) -> None:
        """Put `state` at the bottom of the stack, to run after everything pending."""
        validate_state(state)
        self._prepare_change()
        if not isinstance(self.entries, deque):  # an empty deque takes 600 bytes, so on demand
            self.entries = deque(self.entries)
        self.entries.appendleft(state)
        if self._mode >= RUNNING:
            self._base_depth += 1
            self._begin_transaction().undo_actions.append(self._undo_enqueue)

    def _undo_enqueue(self) -> None:
        del self.entries[0]
        self._base_depth -= 1

    def defer(self, state: StateOf[ContextT, Self]) -> None:
        """Run `state` once, when the states pushed after it have ended or are cancelled."""
        validate_state(state)
        self.push(Deferred(state))

    def cancel(self, context: ContextT) -> None:
        """Remove all pending states and run their clean-ups, innermost first.

        If a state of this machine is running, the clean-ups run when it returns.

        Args:
            context: The context for the clean-ups.
        """
        self._prepare_change()
        if self.entries:
            self._cancel_entries(len(self.entries), context)

    def unwind(self, marker: object, context: ContextT) -> None:
        """Cancel the states above `marker`, which stays on the stack.

        Raises:
            ValueError: `marker` is not on the stack.
        """
        self._prepare_change()
        for count, entry in enumerate(reversed(self.entries)):
            if unwrap_entry(entry) is marker:
                return self._cancel_entries(count, context)
        raise ValueError(f"Cannot unwind to {errors.describe(marker)}: it is not on the stack.")

    @property
    def cancelling(self) -> bool:
        """Whether the running state has cancelled states, whose clean-ups run when it returns."""
        return self._transaction is not None and bool(self._transaction.cancelled_entries)

    def _cancel_entries(self, count: int, context: ContextT) -> None:
        """Cancel the top `count` entries."""
        cancelled_entries = self._pop_entries(count)
        if self._mode < RUNNING:
            return self._clean_up_entries(cancelled_entries, context)
        base_depth = self._base_depth
        depth = len(self.entries)

        def undo() -> None:
            self._pop_entries(len(self.entries) - depth)
            self.entries += reversed(cancelled_entries)
            self._base_depth = base_depth

        for state in map(unwrap_entry, cancelled_entries):
            if isinstance(state, HasBranches):
                for branch in state.branches:
                    if branch.updating:  # the cancel was called from this branch
                        branch.stop(context)
        transaction = self._begin_transaction()
        transaction.undo_actions.append(undo)
        transaction.cancelled_entries += cancelled_entries
        self._base_depth = min(base_depth, depth)

    def _begin_transaction(self) -> _Transaction:
        if self._transaction is None:
            self._transaction = _Transaction(self)
        return self._transaction

    def _iter_cancelled_entries(self) -> Iterator[Any]:
        """Yield the entries that the last state cancelled, then those that clean-ups cancel."""
        while self._transaction is not None:
            transaction, self._transaction = self._transaction, None
            entries = transaction.cancelled_entries
            if transaction.is_stopping:
                entries = self._pop_entries(len(self.entries)) + entries
            self._base_depth = len(self.entries)
            yield from entries

    def _clean_up_entries(self, entries: Iterable[Any], context: ContextT) -> None:
        run_all(self._clean_up_entry, entries, context)

    def _clean_up_entry(self, entry: Any, context: ContextT) -> None:
        state = unwrap_entry(entry)
        if type(state) is Deferred:
            self._run_deferred(state.state, context)
        elif getattr(state, "on_cancel", None):
            state.on_cancel(context, self)

    def _run_deferred(self, state: Any, context: ContextT) -> None:
        """Run the cancelled clean-up `state` to its end, on a separate machine."""
        branch = self.create_branch(state, self.owner)
        try:
            branch.update(context)
            is_finished = branch.is_idle()
        finally:
            branch.cancel(context)
        if not is_finished:
            raise RuntimeError(
                f"The clean-up {errors.describe(state)} of {errors.describe_owner(self.owner)} "
                "suspended during a cancel, which has no next frame. A clean-up must end in one "
                "update; push states that take time after cancelling."
            )

    def create_branch(self, state: Any, owner: object) -> CancellableMachine[ContextT, Any]:
        """Return a new machine with the same limits, which has `state` on its stack."""
        raise NotImplementedError
