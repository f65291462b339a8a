"""Scaling the time in a context, for a call, for an iterator, or for a scheduler's passes."""

from collections.abc import Callable, Generator, Iterable, Iterator
from math import inf
from typing import Any

from t2sfsm.machine.scheduler import UNCACHED, UNCACHED_ITERATOR, Returned, Scheduler


def call_with_time_scale(function: Callable[[Any], object], context: Any, scale: float) -> None:
    """Call `function(context)` with the time multiplied by `scale`, or not at all if that is 0.

    The time is `context.dt`, which is restored afterwards, or the context itself if it is a number.
    """
    if not scale:
        return
    dt = getattr(context, "dt", None)
    if dt is None:
        if scale != 1 and isinstance(context, (int, float)):
            context *= scale
        function(context)
    elif scale == 1:
        function(context)
    else:
        context.dt = dt * scale
        try:
            function(context)
        finally:
            context.dt = dt


def iterate_with_dt(
    iterator: Iterator[Any],
    machine: Any,
    context: Any,
    outer_dt: float,
    dt: float,
    last_result: Any = UNCACHED,
) -> Generator[Any]:
    """Resume `iterator` at each step, with `context.dt` changed from `outer_dt` to `dt`.

    At a step in which `machine` has another context or frame duration, yield `last_result` instead.
    """
    while machine.context is context and context.dt == outer_dt:
        context.dt = dt
        try:
            result = next(iterator)
        except StopIteration as stop:
            result = Returned(stop.value)
        finally:
            context.dt = outer_dt
        yield result
    yield last_result


class SceneScheduler(Scheduler):
    """The scheduler of a scene, which multiplies `context.dt` by `time_scale` once for each pass.

    A member whose `scene_scheduler` is None runs in real time, so its iterator undoes that.
    """

    __slots__ = ("_unscaled_dt", "applied_scale", "time_scale")

    def __init__(self, members: Iterable[Any], time_scale: float) -> None:
        super().__init__(members)
        self.time_scale = time_scale
        self.applied_scale = 1.0
        """The `time_scale` of the running member, or of the latest pass."""
        self._unscaled_dt = 0.0
        self._is_scene_scaled = time_scale != 1

    @property
    def added_members(self) -> Iterable[Any]:
        """The members that start in the next pass."""
        return [member for member in self._pending if member.scheduler is not self]

    def set_time_scale(self, scale: float) -> None:
        """Change `time_scale`, from the next member's update on."""
        self.time_scale = scale
        self._is_scene_scaled = True
        member = self._get_running_member()
        if member is not None:
            member.invalidate()  # so that the pass applies the scale after it

    def run_pass(self, machine: Any) -> None:
        """Update the members that are awake, as part of the update of the game's `machine`."""
        context = machine.context
        self._unscaled_dt = context.dt
        try:
            if self.time_scale != 1:
                context.dt *= self.time_scale
            if self._is_scene_scaled:
                self._apply_time_scale(context)
            next(self.iterate_passes(machine))
        finally:
            if self.applied_scale != 1:
                context.dt = self._unscaled_dt

    def _apply_time_scale(self, context: Any) -> None:
        self._is_scene_scaled = self.time_scale != 1
        if self.time_scale == self.applied_scale:
            return
        self._wake_all()
        if self.applied_scale == 1 or not self.time_scale:
            for member in self._iter_awake_members():
                if member.scene_scheduler is None or not self.time_scale:
                    member.invalidate()
        self.applied_scale = self.time_scale
        context.dt = self._unscaled_dt * self.time_scale

    def _finish_scaled_member(self, member: Any, result: Any, context: Any) -> float:
        scene_scheduler = member.scene_scheduler
        is_real_time = scene_scheduler is None and self.applied_scale != 1
        is_frozen = not is_real_time and not self.applied_scale
        if is_frozen and result is UNCACHED:
            return inf
        scaled_dt = context.dt
        previous_iterator = member.iterator
        if is_real_time:
            context.dt = self._unscaled_dt
        try:
            frames: float = member.finish_update(result, context, True)
        finally:
            context.dt = scaled_dt
        has_moved = member.scene_scheduler is not scene_scheduler or member.scheduler is not self
        if is_frozen or has_moved:  # this update has changed which time applies to it
            member.invalidate()
            return 0
        if is_real_time and member.iterator not in (UNCACHED_ITERATOR, previous_iterator):
            member.iterator = iterate_with_dt(
                member.iterator, member, context, scaled_dt, self._unscaled_dt
            )
        return frames

    def catch_up(self, member: Any) -> None:
        if self.applied_scale or member.scene_scheduler is None:  # a frozen member counts no frames
            super().catch_up(member)

    def get_sleep_frames(self) -> float:
        """Return 0 without searching the timers, because a scene does not sleep."""
        return 0
