"""The fast path: a suspended machine caches an iterator, and `next` on it is one frame's update.

The iterator yields None while the stack is unchanged. Any other result goes to `finish_update`,
which runs the next states, each through its own iterator if it has one, and caches the last.

While an iterator runs, its state stays on the stack and the mode stays SUSPENDED. If user code
changes the stack then, `invalidate` first pops the state and sets the mode, exactly as the
reference loop would have. So whoever resumes an iterator also calls `finish_update` if the machine
no longer has that iterator. tests/machine/test_fast_path.py compares the two paths.
"""

from collections.abc import Container, Generator, Iterator
from types import CellType
from typing import Any, Self

from t2sfsm.machine import errors
from t2sfsm.machine.cancellation import CancellableMachine
from t2sfsm.machine.entries import EntryWithReply
from t2sfsm.machine.protocols import StateOf, sleeping_types, state_types
from t2sfsm.machine.reference import RUNNING, SUSPENDED, SUSPENDING, TRACED_STEPS, ReferenceMachine
from t2sfsm.machine.scheduler import UNCACHED, UNCACHED_ITERATOR, Returned, Scheduler

COMPLETED = sentinel("COMPLETED")
"""An iterator's result when its state has ended, which costs less than raising `StopIteration`."""
RETURNED_NONE = Returned(None)
"""The same for a state that also replies None, as a script does after its last statement."""
OUTDATED = sentinel("OUTDATED")
"""An iterator's result when it cannot run this frame, so that the state needs a new iterator."""

# `_in_place` is the state whose `update` is running in place, or one of these:
_POPPED = sentinel("POPPED")  # there is no such state, or it has been popped
_REPUSHED = sentinel("REPUSHED")  # it has called `push(self)`
_RESERVED = sentinel("RESERVED")  # it has called `reserve_suspend(self)`

_iterator_types: set[type] = set()


class HasIterator:
    """Base class for a state that has a faster equivalent of its `update`, as a generator.

    It is a guarantee about `update`, so only a class that lists it as a direct base has it.
    """

    __slots__ = ()
    stays_on_stack = False
    """Whether `update` pushes the state back before it does anything else."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if HasIterator in cls.__bases__:
            _iterator_types.add(cls)

    def get_iterator(self, machine: Any) -> Generator[Any, Any, Any] | None:
        """Return a generator for this update and the next ones, or None if this one needs `update`.

        The state is `machine.entries[-1]`, which an unstarted state replaces with its run. The
        generator reads `machine.context`, and yields one result for each update:

        - None if the state only suspends again, or a float to add that it can sleep for that many
          frames;
        - `(child,)` to call a child;
        - `COMPLETED` to end, or `Returned(reply)`, which is the same as returning `reply`;
        - `OUTDATED`.
        """
        raise NotImplementedError

    def finish_step(self, result: Any, context: Any, machine: Any) -> None:
        """Finish an update in the reference loop, after the generator has yielded `result`."""
        machine.reserve_suspend(self)


class FastMachine[ContextT = Any, OwnerT = Any](CancellableMachine[ContextT, OwnerT]):
    """A machine that caches an iterator, and that a `Scheduler` can put to sleep."""

    __slots__ = (
        "_generator", "_in_place", "context", "context_cell", "is_compound", "iterator",
        "order", "scheduler", "sleep_end", "sleep_start",
    )  # fmt: skip
    order: int
    sleep_end: int | None

    def __init__(self, owner: OwnerT, max_steps: int, max_depth: int) -> None:
        ReferenceMachine.__init__(self, owner, max_steps, max_depth)
        self.iterator: Iterator[Any] = UNCACHED_ITERATOR
        self.context: Any = None
        """The context of the latest update."""
        self.context_cell: CellType | None = None
        """The cell from which a script's generator reads the context."""
        self.scheduler: Scheduler | None = None
        self.sleep_start: int | None = None
        """While the machine sleeps, the last frame of its scheduler that it has counted."""
        self.is_compound = False
        """Whether an update has to do more than run the stack, and is not doing that already."""
        self._generator: Any = None  # the top state's, which `iterator` may wrap
        self._in_place: Any = _POPPED

    def update(self, context: ContextT) -> None:
        """Run one frame: pop and run states until the stack is empty or one reserves a suspend.

        If a state raises, the stack is restored to what it was before that state ran.

        Args:
            context: The value that each state's `update` receives.

        Raises:
            RunawayError: The update exceeded `max_steps` or `max_depth`.
            RuntimeError: The machine is already updating.
        """
        if self.scheduler is not None:
            self.invalidate()
        if context is not self.context:
            self.set_context(context)
        iterator = self.iterator
        try:
            result = next(iterator)
        except BaseException as error:
            result = self.handle_exception(error)
        if result is not None or iterator is not self.iterator:
            self.finish_update(result, context, False)

    def set_context(self, context: ContextT) -> None:
        """Pass `context` to the cached iterator."""
        self.context = context
        if self.context_cell is not None:
            self.context_cell.cell_contents = context

    def finish_update(self, result: Any, context: ContextT, may_sleep: bool) -> float:
        """Finish an update in which the iterator produced `result`, and cache the next iterator.

        Returns:
            The number of frames to sleep, which is 0 for a busy machine unless `may_sleep` is true.
        """
        if self.is_compound:
            return self._finish_compound_update(result, context, may_sleep)
        self.iterator = UNCACHED_ITERATOR
        steps_left = self.max_steps - 1
        if result is UNCACHED:
            if self._mode >= RUNNING or (self._generator and self._generator.gi_running):
                raise errors.create_reentry_error(self.owner)
            self.context = context
            if not self.entries:
                return self._plan_next_update(may_sleep)
            self._generator = None
            self._in_place = _POPPED
            result = OUTDATED
            steps_left += 1
        entries = self.entries
        iterator_types: Container[type] = _iterator_types
        try:
            while True:
                # Apply the result to the stack.
                if self._generator is None:  # the stack is as the reference loop would have it
                    if result is not OUTDATED:
                        self._finish_step(result, context)
                    if self._mode is SUSPENDING:
                        break
                    if self._observer is not None:
                        iterator_types = ()
                    self._mode = SUSPENDED
                    self._state = None
                    entries = self.entries
                elif result is COMPLETED:
                    entries.pop()
                elif type(result) is Returned:
                    entries.pop()
                    if (
                        result is not RETURNED_NONE
                        or not entries
                        or type(entries[-1]) is EntryWithReply
                    ):
                        self._store_reply(len(entries) - 1, result.value)
                elif result is None or type(result) is float:
                    if self.is_compound:
                        break
                    self.iterator = self._generator
                    return (may_sleep and result) or 0
                elif (
                    type(result) is tuple
                    and type(result[0]) in state_types
                    and len(entries) < self.max_depth
                ):
                    entries.append(result[0])
                elif result is not OUTDATED:
                    self._enter_reference_mode()
                    continue

                # Run the top state, through its generator if it has one.
                self.context_cell = None
                if not entries:
                    self._generator = None
                    self._handle_empty_stack()
                    break
                state = entries[-1]
                steps_left -= 1
                if type(state) in iterator_types and steps_left >= TRACED_STEPS:
                    try:
                        self._generator = generator = state.get_iterator(self)
                    except BaseException as error:
                        self._enter_reference_mode()
                        self._roll_back(error)
                        raise
                    if generator is not None:
                        try:
                            result = next(generator)
                        except BaseException as error:
                            result = self.handle_exception(error)
                        continue
                self._generator = None
                self._mode = RUNNING
                if steps_left >= TRACED_STEPS:
                    self._run_top_state(context)
                else:
                    self._run_states(context, steps_left + 1)
                result = OUTDATED
        finally:
            self._mode = SUSPENDED
            self.overshoot = None

        if self.is_compound or not self.entries:
            return self._plan_next_update(may_sleep)
        top = self.entries[-1]
        if may_sleep and type(top) in sleeping_types:
            sleep_frames = self.get_sleep_frames()
            if sleep_frames:
                return sleep_frames
        if top is self._state and type(top) not in _iterator_types and self._observer is None:
            self.iterator = self._generator = self._iterate_in_place(top)
            self._in_place = _RESERVED
        return 0

    def _finish_step(self, result: Any, context: ContextT) -> None:
        """Finish the reference loop's step for the state whose generator yielded `result`."""
        if result is not COMPLETED:
            try:
                self._state.finish_step(result, context, self)
            except BaseException as error:
                self._roll_back(error)
                raise
        self._end_step(context)

    def handle_exception(self, error: BaseException) -> Returned:
        """Convert a `StopIteration` from the iterator to a result, or roll back and raise."""
        if isinstance(error, StopIteration):
            return Returned(error.value)
        if getattr(self.iterator, "gi_running", False):
            raise errors.create_reentry_error(self.owner) from None
        if self._generator is not None and self._generator.gi_frame is None:  # it raised `error`
            self._enter_reference_mode()
        self.invalidate()
        if self._mode >= RUNNING:
            self._roll_back(error)
        raise error

    def _enter_reference_mode(self) -> None:
        """Set the stack and the mode as if the reference loop were running the top state."""
        self._state = self.entries[-1]
        self._base_depth = len(self.entries) - 1
        self._mode = SUSPENDING if self._in_place is _RESERVED else RUNNING
        if self._is_top_popped():
            self.entries.pop()
        self._generator = self.context_cell = None
        self._in_place = _POPPED

    def _is_top_popped(self) -> bool:
        """Return whether the reference loop would not have the running top state on the stack."""
        top = self.entries[-1]
        if self._in_place is _POPPED:
            return not top.stays_on_stack
        return self._in_place is top

    # States that have no iterator of their own

    def _iterate_in_place(self, state: Any) -> Generator[Any]:
        """Call `update` on a state that re-pushes itself, without the pop and the push."""
        may_sleep_later = type(state) in sleeping_types and state.frames_to_sleep() < 1
        steady_value = None if may_sleep_later else _RESERVED  # so that a frame needs one test
        while True:
            self._in_place = state
            state.update(self.context, self)
            if self._in_place is steady_value:
                yield None
            elif self._in_place is _RESERVED:
                frames = state.frames_to_sleep()
                yield float(frames) if frames >= 1 else None
            else:
                break
        if self._in_place is _REPUSHED:
            self._enter_reference_mode()
        self._in_place = _POPPED
        yield COMPLETED

    def push(self, state: StateOf[ContextT, Self]) -> None:
        """Put `state` on top of the stack, to run next.

        Outside an update this is an interruption, after which the suspended state resumes exactly.

        Raises:
            TypeError: `state` has no `update(context, machine)` method.
        """
        if self._mode is RUNNING and type(state) in state_types:
            self.entries.append(state)
        elif state is self._in_place:
            self._in_place = _REPUSHED
        else:
            ReferenceMachine.push(self, state)

    def reserve_suspend(self, state: StateOf[ContextT, Self] | None = None) -> None:
        """Push `state` if given, and end the frame when the running state returns."""
        if state is self._in_place:
            self._in_place = _RESERVED
        elif self._mode is RUNNING and type(state) in state_types:
            self.entries.append(state)
            self._mode = SUSPENDING
        elif self._mode is RUNNING and state is None:
            self._mode = SUSPENDING
        elif self._in_place is _REPUSHED and state is None:
            self._in_place = _RESERVED
        else:
            super().reserve_suspend(state)

    # Keeping the iterator unobservable

    def invalidate(self) -> None:
        """Discard the cached iterator and wake the machine."""
        if self._generator is not None:
            if self._generator.gi_running:
                self._enter_reference_mode()
            self._generator = self.context_cell = None
            self._in_place = _POPPED
        if self.iterator is not UNCACHED_ITERATOR:
            self.iterator = UNCACHED_ITERATOR
            if self.scheduler is not None:
                self.scheduler.invalidate(self)
        if self._mode < RUNNING:
            self.wake()

    def synchronize(self) -> int:
        return self._generator is not None and self._generator.gi_running and self._is_top_popped()

    def is_idle(self) -> bool:
        """Return whether the stack is empty. A running state is not on the stack."""
        return len(self.entries) == FastMachine.synchronize(self)  # a sleeper need not catch up

    @property
    def updating(self) -> bool:
        """Whether one of this machine's states is running."""
        return self._mode >= RUNNING or (self._generator is not None and self._generator.gi_running)

    # `CompoundMachine` implements these, because they involve other machines.

    def wake(self) -> None:
        raise NotImplementedError

    def get_sleep_frames(self) -> float:
        raise NotImplementedError

    def _handle_empty_stack(self) -> None:
        raise NotImplementedError

    def _plan_next_update(self, may_sleep: bool) -> float:
        raise NotImplementedError

    def _finish_compound_update(self, result: Any, context: ContextT, may_sleep: bool) -> float:
        raise NotImplementedError
