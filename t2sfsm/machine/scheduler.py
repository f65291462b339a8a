"""The scheduler, which resumes the iterators of many machines in order and skips sleeping ones."""

from bisect import bisect_left, bisect_right
from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from itertools import compress, repeat
from math import inf
from operator import is_not
from typing import Any

UNCACHED = sentinel("UNCACHED")
"""The result of resuming a machine that has no cached iterator: its update has not begun."""
UNCACHED_ITERATOR = repeat(UNCACHED)

_INACTIVE_ITERATOR = repeat(None)  # the iterator in the slot of a sleeping or removed member
_END_OF_PASS = sentinel("END_OF_PASS")
_END_ITERATOR = repeat(_END_OF_PASS)
_INTERRUPTED = sentinel("INTERRUPTED")
_INTERRUPTED_ITERATOR = repeat(_INTERRUPTED)
_UNPREPARED = sentinel("UNPREPARED")
_MIN_DROPPED_SLOTS = 8  # resuming this many inactive slots costs about as much as reinserting one
_MOVES_PER_RESTORED_SLOT = 200  # restoring a slot costs about as much as moving this many


@dataclass(slots=True)
class Returned:
    """The result of resuming a generator that returned `value`."""

    value: Any


class Scheduler:
    """Updates its members, which are `StateMachine`s, in the order added.

    A scene has one for its actors, a `Race` or `Parallel` for its branches, and a machine for its
    backgrounds. A member that would only wait is not resumed until it is due or woken. It then
    counts the frames that it missed, as it does whenever it is read, so sleep is unobservable.

    A pass is a loop in C over a list of slots, which has the iterator of each member that is awake.
    The slots of the other members are dropped when they are a third of the list.

    Args:
        members: The initial members.
        allows_sleep: Whether members that are not idle may sleep.
        stops_at_idle: Whether a pass ends at the first branch that is idle after its update.
    """

    __slots__ = (
        "_context", "_cursor", "_frame", "_inactive_count", "_interrupted", "_is_scene_scaled",
        "_iterators", "_members", "_move_count", "_next_order", "_pending", "_prepared_context",
        "_sleeper_count", "_slot_members", "_slot_orders", "_stops_at_idle", "_timer_dt", "_timers",
        "allows_sleep", "idle_member", "is_stale",
    )  # fmt: skip

    def __init__(
        self, members: Iterable[Any] = (), allows_sleep: bool = True, stops_at_idle: bool = False
    ) -> None:
        self.allows_sleep = allows_sleep
        self.is_stale = False
        """Whether a load has replaced a member's stack, so that the scheduler must be replaced."""
        self.idle_member: Any = None
        """With `stops_at_idle`, the member at which a pass ended."""
        self._stops_at_idle = stops_at_idle
        self._is_scene_scaled = False  # whether a `SceneScheduler` has a time scale to apply
        self._members: dict[Any, int] = {}  # each with its order, which is a serial number
        self._next_order = 0
        self._pending: dict[Any, None] = {}  # the members that get a slot in the next pass
        # The slots are three parallel lists, which are sorted by order and end with a terminator.
        self._slot_orders: list[Any] = [inf]
        self._slot_members: list[Any] = [None]
        self._iterators: list[Iterator[Any]] = [_END_ITERATOR]
        self._inactive_count = self._sleeper_count = 0
        self._move_count = 0  # how many slots insertions have moved since the lists were rebuilt
        self._cursor: Any = iter(self._iterators)  # its position identifies the running slot
        next(self._cursor)
        self._interrupted: tuple[Any, int] | None = None  # a member and its index; see `invalidate`
        self._context: Any = None  # the context that the members' iterators have
        self._prepared_context: Any = _UNPREPARED  # the same, if a pass needs no `_prepare_pass`
        self._frame = 0
        self._timers: dict[int, dict[Any, None]] = {}  # sleepers, by their last skipped frame
        self._timer_dt: Any = None  # the frame duration for which they computed that
        for member in members:
            self.add(member)

    # Members and slots

    def add(self, member: Any) -> None:
        """Update `member` from the next pass on."""
        self._members[member] = self._next_order
        self._next_order += 1
        self._pending[member] = None
        self._prepared_context = _UNPREPARED

    def remove(self, member: Any) -> None:
        """Stop updating `member`, in the current pass too."""
        if member.scheduler is self:
            member.invalidate()
            member.scheduler = None
        self._pending.pop(member, None)
        order = self._members.pop(member)
        index = bisect_left(self._slot_orders, order)
        if self._slot_orders[index] == order:
            self._inactive_count += self._iterators[index] is not _INACTIVE_ITERATOR
            self._iterators[index] = _INACTIVE_ITERATOR
            self._slot_members[index] = None
        self._prepared_context = _UNPREPARED

    def release_members(self) -> None:
        """Unlink the members of a scheduler that is no longer used."""
        for member in self._members:
            if member.sleep_start is not None and member.entries:
                self.catch_up(member)
            member.scheduler = member.sleep_start = None

    def set_allows_sleep(self, allows_sleep: bool) -> None:
        """Set `allows_sleep`, and make the members decide again whether to sleep."""
        if allows_sleep != self.allows_sleep:
            self.allows_sleep = allows_sleep
            for member in self._members:
                member.invalidate()

    def _detach(self, member: Any) -> None:
        """Release `member` to another scheduler. The next pass takes it back."""
        member.invalidate()
        self._pending[member] = None
        self._prepared_context = _UNPREPARED

    def _activate_slot(self, member: Any, iterator: Iterator[Any], running_order: int = -1) -> None:
        """Give `member` a slot that has `iterator`, and move no slot up to `running_order`."""
        order = member.order
        index = bisect_left(self._slot_orders, order)
        if self._slot_orders[index] != order:
            self._move_count += len(self._iterators) - index
            if self._move_count > len(self._members) * _MOVES_PER_RESTORED_SLOT:
                self._restore_slots(running_order)  # or waking a crowd would take quadratic time
                return self._activate_slot(member, iterator)
            self._slot_orders.insert(index, order)
            self._slot_members.insert(index, member)
            self._iterators.insert(index, iterator)
            return
        if self._iterators[index] is _INACTIVE_ITERATOR:
            self._inactive_count -= 1
        self._iterators[index] = iterator

    def _restore_slots(self, running_order: int) -> None:
        """Give an inactive slot to each member after `running_order` that has none."""
        later_slots = slice(bisect_right(self._slot_orders, running_order), -1)
        iterators = dict(zip(self._slot_members, self._iterators, strict=True))
        members = [member for member, order in self._members.items() if order > running_order]
        self._slot_members[later_slots] = members
        self._slot_orders[later_slots] = map(self._members.get, members)
        self._iterators[later_slots] = map(iterators.get, members, repeat(_INACTIVE_ITERATOR))
        self._inactive_count = self._iterators.count(_INACTIVE_ITERATOR)
        self._move_count = 0

    def invalidate(self, member: Any) -> None:
        """Stop resuming the cached iterator of `member`."""
        index = bisect_left(self._slot_orders, member.order)
        iterator = self._iterators[index]
        if self._slot_members[index] is not member or iterator is _INACTIVE_ITERATOR:
            return
        self._iterators[index] = UNCACHED_ITERATOR
        if getattr(iterator, "gi_running", False):
            # Its update must be finished even if it yields None, so the terminator comes next.
            self._interrupted = member, index
            self._iterators[-1] = _INTERRUPTED_ITERATOR
            self._cursor.__setstate__(len(self._iterators) - 1)

    # Passes

    def iterate_passes(self, machine: Any, has_changed: bool = False) -> Generator[float | None]:
        """At each step, update the members that are awake, with `machine.context`.

        Args:
            machine: The machine whose update includes the pass.
            has_changed: Whether to report sleep after the first pass, even if it changes nothing.

        Yields:
            The number of frames to sleep after a pass that puts the last member to sleep, and
            otherwise None.
        """
        iterators = self._iterators
        timers = self._timers
        cursor = self._cursor
        results = filter(None, map(next, cursor))
        while True:
            context = machine.context
            if timers and (
                self._frame in timers or getattr(context, "dt", context) != self._timer_dt
            ):
                self._wake_due_members(context)
            if context is not self._prepared_context:
                self._prepare_pass(context)
            self._frame += 1
            cursor.__setstate__(0)
            try:
                while True:
                    try:
                        result = next(results)
                    except BaseException as error:
                        result = self._handle_exception(error)
                    if result is _END_OF_PASS:
                        break
                    if self._interrupted is None:
                        index = len(iterators) - 1 - cursor.__length_hint__()
                        member = self._slot_members[index]
                        iterators[index] = UNCACHED_ITERATOR
                    else:
                        member, index = self._interrupted
                        self._end_interruption(index + 1)
                        if result is _INTERRUPTED:
                            result = None

                    has_changed = True
                    if self._is_scene_scaled:
                        frames = self._finish_scaled_member(member, result, context)
                    else:
                        frames = member.finish_update(result, context, self.allows_sleep)
                    if member.scheduler is not self:
                        pass
                    elif frames:
                        self._put_to_sleep(member, index, frames)
                    else:
                        iterators[index] = member.iterator
                    if self._is_scene_scaled:
                        self._apply_time_scale(context)
                    elif not member.entries and self._should_stop_pass(member):
                        self._stop_pass()
                        break
            except BaseException:
                self._stop_pass()
                raise
            if has_changed:
                has_changed = False
                yield self._finish_changed_pass(context)
            else:
                yield None

    def _prepare_pass(self, context: Any) -> None:
        """Apply the changes since the last pass."""
        if self._has_excess_slots():
            is_active = list(map(is_not, self._iterators, repeat(_INACTIVE_ITERATOR)))
            for column in (self._slot_orders, self._slot_members, self._iterators):
                column[:] = compress(column, is_active)
            self._inactive_count = self._move_count = 0
        if self._pending:
            for member in sorted(self._pending, key=self._members.__getitem__):
                if member.scheduler is not None and member.scheduler is not self:
                    member.scheduler._detach(member)
                member.scheduler = self
                member.order = self._members[member]
                self._activate_slot(member, UNCACHED_ITERATOR)
            self._pending.clear()
        if context is not self._context:
            self._context = context
            for member in self._members:
                member.set_context(context)
        self._prepared_context = context

    def _has_excess_slots(self) -> bool:
        count = self._inactive_count
        return count >= _MIN_DROPPED_SLOTS and count * 3 > len(self._iterators)

    def _finish_changed_pass(self, context: Any) -> float | None:
        self._timer_dt = getattr(context, "dt", context)
        if self._has_excess_slots():
            self._prepared_context = _UNPREPARED
        if self._sleeper_count == len(self._members):
            return float(self.get_sleep_frames())
        return None

    def _should_stop_pass(self, idle_member: Any) -> bool:
        if self._stops_at_idle:
            self.idle_member = idle_member
            return True
        return idle_member.parent is not None and idle_member.parent.cancelling

    def _stop_pass(self) -> None:
        """End the pass early. Waking the later members keeps them from counting this frame."""
        self._wake_all()
        self._end_interruption(len(self._iterators))

    def _handle_exception(self, error: BaseException) -> Any:
        """Pass `error` to the running member's `handle_exception`."""
        member = self._get_running_member()
        if member is None:
            raise error  # a KeyboardInterrupt between two members
        return member.handle_exception(error)

    def _end_interruption(self, next_index: int) -> None:
        self._interrupted = None
        self._iterators[-1] = _END_ITERATOR
        self._cursor.__setstate__(next_index)

    def is_in_pass(self) -> bool:
        """Return whether a pass has begun and not finished."""
        return self._get_running_order() < inf  # type: ignore[no-any-return]

    def _get_running_member(self) -> Any:
        if self._interrupted is not None:
            return self._interrupted[0]
        return self._slot_members[-1 - self._cursor.__length_hint__()]

    def _get_running_order(self) -> Any:
        """Return the order of the running member, or infinity between passes."""
        if self._interrupted is not None:
            return self._slot_orders[self._interrupted[1]]
        return self._slot_orders[-1 - self._cursor.__length_hint__()]

    # Sleep

    def _put_to_sleep(self, member: Any, index: int, frames: float) -> None:
        self._iterators[index] = _INACTIVE_ITERATOR
        self._inactive_count += 1
        self._sleeper_count += 1
        member.sleep_start = self._frame
        if frames == inf:
            member.sleep_end = None
            return
        member.sleep_end = end = self._frame + int(frames)
        if end in self._timers:
            self._timers[end][member] = None
        else:
            self._timers[end] = {member: None}

    def _wake_due_members(self, context: Any) -> None:
        if getattr(context, "dt", context) != self._timer_dt:
            return self._wake_all()
        frame = self._frame
        members = self._timers.pop(frame, ())
        self._sleeper_count -= len(members)
        for member in members:
            member.skip_frames(frame - member.sleep_start)
            member.sleep_start = None
            self._activate_slot(member, member.iterator)

    def wake(self, member: Any) -> None:
        """Resume the sleeping `member` at its next update, which may be in the current pass."""
        self.catch_up(member)
        if member.sleep_end is not None:
            sleepers = self._timers[member.sleep_end]
            del sleepers[member]
            if not sleepers:
                del self._timers[member.sleep_end]
        member.sleep_start = None
        self._sleeper_count -= 1
        running_order = self._get_running_order()
        if member.order <= running_order:
            self._pending[member] = None
            self._prepared_context = _UNPREPARED
            return
        self._activate_slot(member, UNCACHED_ITERATOR, running_order)
        if self._interrupted is not None:
            self._cursor.__setstate__(len(self._iterators) - 1)

    def _wake_all(self) -> None:
        if self._sleeper_count:
            for member in self._members:
                if member.sleep_start is not None and member.scheduler is self:
                    self.wake(member)

    def _iter_awake_members(self) -> Iterator[Any]:
        for member, iterator in zip(self._slot_members[:-1], self._iterators, strict=False):
            if iterator is not _INACTIVE_ITERATOR:
                yield member
        yield from self._pending

    def catch_up(self, member: Any) -> None:
        """Make the sleeping `member` count the updates that it has missed so far."""
        last_missed_frame = self._frame
        if member.order > self._get_running_order():
            last_missed_frame -= 1
        if last_missed_frame > member.sleep_start:
            member.skip_frames(last_missed_frame - member.sleep_start)
            member.sleep_start = last_missed_frame

    def get_sleep_frames(self) -> float:
        """Return how many of the next passes would only wait."""
        frames = inf
        if self._sleeper_count < len(self._members):
            for member in self._iter_awake_members():
                frames = min(frames, member.get_sleep_frames())
                if not frames or not member.entries:
                    return 0
        if not self._timers:
            return frames
        for delay in range(len(self._timers)):  # this is faster than `min` if there are many timers
            if self._frame + delay in self._timers:
                return min(frames, delay)
        return min(frames, min(self._timers) - self._frame)

    def skip_frames(self, frames: int) -> None:
        """Count `frames` passes without running them, up to the result of `get_sleep_frames`."""
        self._frame += frames
        if self._sleeper_count < len(self._members):
            for member in self._iter_awake_members():
                member.skip_frames(frames)

    # A pass calls these methods of `SceneScheduler` if `_is_scene_scaled` is true.

    def _finish_scaled_member(self, member: Any, result: Any, context: Any) -> float:
        raise NotImplementedError

    def _apply_time_scale(self, context: Any) -> None:
        raise NotImplementedError
