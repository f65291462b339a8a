"""The reference machine, which defines the semantics. In Tsuchiya's article, a frame is this loop:

    while stack:
        state = stack.pop()
        state.update(context, machine)
        if a suspend was reserved:
            break

`ReferenceMachine._run_states` is that loop. The rest of the class adds limits, replies and rollback
after an exception. A subclass that caches anything overrides `invalidate` and `synchronize`.
"""

from collections import deque
from collections.abc import Iterable
from itertools import islice
from typing import Any, Final, Self

from t2sfsm.machine import errors
from t2sfsm.machine.entries import EntryWithReply, unwrap_entry
from t2sfsm.machine.protocols import DroppedOnError, Observer, StateOf, state_types, validate_state

# A machine's mode is less than RUNNING between updates.
UNSTARTED = 0  # Nothing on the stack has run yet, so a push interrupts nothing.
SUSPENDED = 1  # A state has suspended.
RUNNING = 2  # A state has been popped and is running.
SUSPENDING = 3  # The running state has reserved a suspend.

DEFAULT_LIMIT = 100_000
TRACED_STEPS = 32  # The number of final steps that a `RunawayError` reports on.


class ReferenceMachine[ContextT = Any, OwnerT = Any]:
    """A stack of states. A state is popped before it runs, and pushes itself back to continue."""

    __slots__ = (
        "_base_depth", "_final_reply", "_mode", "_observer", "_state", "_transaction",
        "entries", "max_depth", "max_steps", "overshoot", "owner", "received_reply",
    )  # fmt: skip

    def __init__(self, owner: OwnerT, max_steps: int, max_depth: int) -> None:
        self.owner: Final = owner
        self.max_steps = max_steps
        self.max_depth = max_depth
        self.entries: list[Any] | deque[Any] = []
        """The raw stack, top last. Games read `stack` instead."""
        self.received_reply: Any = None
        """The reply to the running state. Games read `result` instead."""
        self.overshoot: float | None = None
        """The seconds by which a timed state ended late in this update. The next subtracts them."""
        self._mode = UNSTARTED
        self._state: Any = None  # the entry that the reference loop is running, or ran last
        self._base_depth = 0  # the number of entries under the running state
        self._final_reply: EntryWithReply | None = None  # a reply that had no state under it
        self._transaction: Any = None  # the running state's changes to those entries
        self._observer: Observer | None = None

    def update(self, context: ContextT) -> None:
        """Run one frame: pop and run states until the stack is empty or one reserves a suspend."""
        if self.updating:
            raise errors.create_reentry_error(self.owner)
        self._mode = RUNNING
        try:
            self._run_states(context, self.max_steps)
        finally:
            self._mode = SUSPENDED
            self.overshoot = None

    def _run_states(self, context: ContextT, steps_left: int) -> None:
        recent_states = deque[Any](maxlen=TRACED_STEPS)
        while self.entries and self._mode is not SUSPENDING:
            if steps_left <= 0:
                states = recent_states or self.stack
                raise errors.create_step_error(self.owner, self.max_steps, states)
            steps_left -= 1
            recent_states.append(unwrap_entry(self.entries[-1]))
            self._run_top_state(context)

    def _run_top_state(self, context: ContextT) -> None:
        self._state = state = self.entries.pop()
        self._base_depth = len(self.entries)
        try:
            if self._observer is None:
                state.update(context, self)
            else:
                self._run_observed(state, context, self._observer)
        except BaseException as error:
            self._roll_back(error)
            raise
        if self._transaction is not None or len(self.entries) > self.max_depth:
            self._end_step(context)

    def _end_step(self, context: ContextT) -> None:
        if self._transaction is not None:
            self._transaction.commit(context)
        if len(self.entries) > self.max_depth:
            raise errors.create_depth_error(self.owner, self.max_depth, self.stack)

    def _run_observed(self, entry: Any, context: ContextT, observer: Observer) -> None:
        state = unwrap_entry(entry)
        observer.before(self, state)
        entry.update(context, self)
        pushed = islice(reversed(self.entries), len(self.entries) - self._base_depth)
        observer.after(self, state, tuple(map(unwrap_entry, pushed)), self._mode is SUSPENDING)

    def _roll_back(self, error: BaseException) -> None:
        """Restore the stack to what it was before the running state, which raised `error`."""
        if self._transaction is not None:
            self._transaction.roll_back()
        self._pop_entries(len(self.entries) - self._base_depth)
        self._mode = SUSPENDED
        self.overshoot = None
        state = unwrap_entry(self._state)
        if not isinstance(state, DroppedOnError):
            self.entries.append(self._state)
        self.annotate_error(error, state)

    def _pop_entries(self, count: int) -> list[Any]:
        return [self.entries.pop() for _ in range(count)]

    def annotate_error(self, error: BaseException, state: object) -> None:
        """Add a note to `error` that names `state`, which raised it, and the stack."""
        error.add_note(errors.format_location(state, self.owner, self.stack))

    # Pushing

    def push(self, state: StateOf[ContextT, Self]) -> None:
        """Put `state` on top of the stack, to run next."""
        if type(state) not in state_types:
            validate_state(state)
        if self._mode is not RUNNING:
            self._prepare_change(is_interruption=True)
        self.entries.append(state)

    def push_all(self, states: Iterable[StateOf[ContextT, Self]]) -> None:
        """Push `states` so that they run in the order given. `[child, self]` calls a child.

        Raises:
            TypeError: An item is not a state. Nothing is pushed then.
        """
        states = [*states]
        for state in states:
            if type(state) not in state_types:
                validate_state(state)
        if self._mode is not RUNNING:
            self._prepare_change(is_interruption=bool(states))
        states.reverse()
        self.entries.extend(states)

    def reserve_suspend(self, state: StateOf[ContextT, Self] | None = None) -> None:
        """Push `state` if given, and end the frame when the running state returns."""
        if state is not None:
            self.push(state)
        if self.updating:
            self.invalidate()
            self._mode = SUSPENDING

    def invalidate(self) -> None:
        """Discard whatever is derived from the stack. This is called before the stack changes."""

    def _prepare_change(self, is_interruption: bool = False) -> None:
        self.invalidate()
        if self._mode >= RUNNING:
            return
        if not self.entries:
            self._mode = UNSTARTED
            self._final_reply = None
        elif is_interruption and self._mode is SUSPENDED:
            self._wrap_entry(len(self.entries) - 1).sealed = True

    # Replies

    def reply(self, value: object) -> None:
        """Send `value` to the state under the running one, which reads it as `result`."""
        if self._mode is not RUNNING:
            self._prepare_change()
        if self._mode < RUNNING:
            self._store_reply(len(self.entries) - 1, value)
        else:
            self._store_reply(self._base_depth - 1, value)

    def _store_reply(self, index: int, value: object) -> None:
        if value is None and index >= 0 and type(self.entries[index]) is not EntryWithReply:
            return
        entry = self._wrap_entry(index)
        if not entry.sealed:
            entry.value = value

    @property
    def result(self) -> Any:
        """The reply to the running state or, on an idle machine, the last state's reply."""
        if self.updating:
            return self.received_reply
        entry = self._final_reply
        if self.entries:
            entry = self.entries[-1]
        if type(entry) is EntryWithReply:
            return entry.value
        return None

    def _wrap_entry(self, index: int) -> EntryWithReply:
        """Return the entry at `index`, wrapped to store a reply. Index -1 is under the bottom."""
        if index < 0:
            if self._final_reply is None:
                self._final_reply = EntryWithReply(None, None, False)
            return self._final_reply
        entry = self.entries[index]
        if type(entry) is not EntryWithReply:
            self.entries[index] = entry = EntryWithReply(entry, None, False)
        return entry

    # Inspection

    def synchronize(self) -> int:
        """Bring the states up to date for reading, and return how many entries count as popped."""
        return 0

    def is_idle(self) -> bool:
        """Return whether the stack is empty. A running state is not on the stack."""
        return len(self.entries) == self.synchronize()

    @property
    def stack(self) -> tuple[Any, ...]:
        """The pending states, top first."""
        return tuple(map(unwrap_entry, islice(reversed(self.entries), self.synchronize(), None)))

    @property
    def top(self) -> Any:
        """The state that runs next, or None if the machine is idle."""
        depth = len(self.entries) - self.synchronize()
        if not depth:
            return None
        return unwrap_entry(self.entries[depth - 1])

    @property
    def updating(self) -> bool:
        """Whether one of this machine's states is running."""
        return self._mode >= RUNNING

    @property
    def observer(self) -> Observer | None:
        """The observer that was last passed to `observe`."""
        return self._observer

    def observe(self, observer: Observer | None) -> None:
        """Report each state that runs to `observer`, or stop reporting if it is None."""
        self.invalidate()
        self._observer = observer
