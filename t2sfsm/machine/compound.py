"""The updates of a machine that is linked to other machines, or has a time scale.

A machine can have branches, which a state on its stack updates, and backgrounds, which run before
its stack. One that has backgrounds or a time scale, or that a `Direct` holds, is compound: its
iterator wraps the generator of its top state, and passes on every result.
"""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from math import inf
from typing import Any

from t2sfsm.machine import errors
from t2sfsm.machine.fast_path import OUTDATED, FastMachine
from t2sfsm.machine.protocols import Observer, sleeping_types
from t2sfsm.machine.reference import DEFAULT_LIMIT, RUNNING
from t2sfsm.machine.scheduler import UNCACHED, UNCACHED_ITERATOR, Returned, Scheduler
from t2sfsm.machine.time_scale import call_with_time_scale, iterate_with_dt


class CompoundMachine[ContextT = Any, OwnerT = Any](FastMachine[ContextT, OwnerT]):
    """A machine in a tree of branches and backgrounds, which sleep and wake together."""

    __slots__ = (
        "_background_scheduler", "_backgrounds", "_is_in_compound_update", "_is_time_scaled",
        "applied_scale", "holder", "host", "is_removed", "is_scene_updating", "parent",
        "scene_scheduler", "time_scale",
    )  # fmt: skip

    def __init__(
        self,
        owner: OwnerT = None,  # type: ignore[assignment]
        *,
        max_steps: int = DEFAULT_LIMIT,
        max_depth: int = DEFAULT_LIMIT,
    ) -> None:
        FastMachine.__init__(self, owner, max_steps, max_depth)
        self.parent: Any = None
        self.host: Any = None
        self.holder: Any = None
        """The `Direct` that prevents this machine's stack from running, or None."""
        self.scene_scheduler: Any = None
        """The scheduler of the scene whose time scale applies to this machine, or None."""
        self.time_scale = 1.0
        self.applied_scale = 1.0
        """The `time_scale` with which the latest update began."""
        self.is_removed = False
        """Whether the owner was removed from the game."""
        self.is_scene_updating = False
        """Whether a scene is calling the owner's overriding `update` method."""
        self._backgrounds: dict[CompoundMachine, None] | tuple[()] = ()
        self._background_scheduler: Any = None
        self._is_in_compound_update = False
        self._is_time_scaled = False  # whether `call_in_scaled_time` is running

    # Updates

    def _handle_empty_stack(self) -> None:
        parent = self.parent
        if parent is not None and parent.updating:
            # Of the branches that end in one update, the last to be due has the least overshoot.
            overshoot = self.overshoot or 0.0
            if parent.overshoot is None or overshoot < parent.overshoot:
                parent.overshoot = overshoot

    def _plan_next_update(self, may_sleep: bool) -> float:
        """Return the sleep frames of an idle or compound machine, or else cache its iterator."""
        if not self.entries:
            self._state = None
            if self.host is not None:
                self.host._remove_background(self)
            elif self.parent is not None:
                may_sleep = True
                if self.parent.updating:
                    self.parent.invalidate()  # so that its state checks whether it has ended
        if may_sleep:
            sleep_frames = self.get_sleep_frames()
            if sleep_frames:
                return sleep_frames
        if self.is_compound and self._observer is None:
            self.iterator = self._create_compound_iterator() or UNCACHED_ITERATOR
        return 0

    def _create_compound_iterator(self) -> Iterator[Any] | None:
        iterator = None
        if self.holder is None and self.entries:
            iterator = self._generator
            if iterator is None:
                return None
        if self._backgrounds:
            iterator = self._iterate_backgrounds_and_stack(iterator)
        scale = self.time_scale
        if iterator is None or scale == self.applied_scale == 1:
            return iterator
        dt = getattr(self.context, "dt", None)
        if dt is None or not scale or scale != self.applied_scale:
            return None
        if self._is_time_scaled:
            scale = 1
        return iterate_with_dt(iterator, self, self.context, dt, dt * scale)

    def _iterate_backgrounds_and_stack(self, generator: Iterator[Any] | None) -> Generator[Any]:
        for sleep_frames in self._get_background_scheduler().iterate_passes(self):
            result: Any = None
            if self.iterator is UNCACHED_ITERATOR:  # a background has changed this machine
                result = OUTDATED
            elif generator is not None:
                try:
                    result = next(generator)
                except StopIteration as stop:
                    result = Returned(stop.value)
            if result is None and self.iterator is not UNCACHED_ITERATOR:
                result = sleep_frames
            yield result

    def _finish_compound_update(self, result: Any, context: ContextT, may_sleep: bool) -> float:
        if type(result) is float and self.iterator is not UNCACHED_ITERATOR:
            return may_sleep and self.get_sleep_frames()
        scheduler = self._background_scheduler
        if result is UNCACHED and (self.updating or (scheduler and scheduler.is_in_pass())):
            raise errors.create_reentry_error(self.owner)
        self.iterator = UNCACHED_ITERATOR
        finish = partial(self._update_backgrounds_and_stack, result)
        try:
            if self._is_time_scaled:
                finish(context)
            else:
                if result is UNCACHED:
                    self.applied_scale = self.time_scale
                call_with_time_scale(finish, context, self.applied_scale)
        finally:
            self.iterator = UNCACHED_ITERATOR
            self.set_context(context)
        return self._plan_next_update(may_sleep)

    def _update_backgrounds_and_stack(self, result: Any, context: ContextT) -> None:
        """Run the part of a compound update that follows `result`."""
        self.set_context(context)
        if result is UNCACHED and self._backgrounds:
            scheduler = self._get_background_scheduler()
            scheduler.set_allows_sleep(self.is_in_scene())
            next(scheduler.iterate_passes(self))
        self._is_in_compound_update = True
        self.is_compound = False
        try:
            if result is not UNCACHED and result is not OUTDATED:
                self.finish_update(result, context, False)
            elif self.holder is None:
                if result is UNCACHED and self._generator is not None and self.scheduler is None:
                    self.iterator = self._generator
                    self.update(context)
                else:
                    self.finish_update(UNCACHED, context, False)
        finally:
            self._is_in_compound_update = False
            self._refresh_compound_flag()

    def _refresh_compound_flag(self) -> None:
        is_scaled = self.time_scale != 1 or self.applied_scale != 1
        is_compound = is_scaled or self.holder is not None or bool(self._backgrounds)
        self.is_compound = is_compound and not self._is_in_compound_update

    def observe(self, observer: Observer | None) -> None:
        """Report each state that runs to `observer`, or stop reporting if it is None."""
        super().observe(observer)
        for background in self._backgrounds:
            background.observe(observer)

    # Holders and backgrounds

    def set_holder(self, holder: object) -> None:
        """Skip this machine's stack in updates until `set_holder(None)`."""
        self._prepare_change()
        self.holder = holder
        self._refresh_compound_flag()

    def add_background(self, background: CompoundMachine) -> None:
        """Update `background` before the stack in each update, until it is idle."""
        self.invalidate()
        background.parent = None
        background.host = self
        background._observer = self._observer
        self._backgrounds = self._backgrounds or {}
        self._backgrounds[background] = None
        if self._background_scheduler is not None:
            self._background_scheduler.add(background)
        self._refresh_compound_flag()

    def _remove_background(self, background: CompoundMachine) -> None:
        if background.host is not self:  # it or a clean-up has already stopped it
            return
        self.invalidate()
        if self._background_scheduler is not None:
            self._background_scheduler.remove(background)
        background.host = None
        del self._backgrounds[background]
        self._refresh_compound_flag()

    def _get_background_scheduler(self) -> Scheduler:
        if self._background_scheduler is None:
            self._background_scheduler = Scheduler(self._backgrounds, self.is_in_scene())
            for background in self._backgrounds:
                if background._observer is not self._observer:  # as after a load
                    background.observe(self._observer)
        return self._background_scheduler  # type: ignore[no-any-return]

    # Time scales

    def set_time_scale(self, scale: float) -> None:
        """Multiply the time of this machine's updates by `scale`, from the next update on."""
        if scale == self.time_scale:
            return
        self.invalidate()
        self.time_scale = scale
        self._refresh_compound_flag()
        self.invalidate_holder()

    def invalidate_holder(self) -> None:
        """Make the `Direct` that holds this machine, if any, recompute its time scale."""
        if self.holder is not None:
            for branch in self.holder.branches:
                branch.wake()
                branch.parent.invalidate()

    def call_in_scaled_time(self, function: Callable[[Any], object], context: ContextT) -> None:
        """Call `function(context)` with `time_scale` applied. Nested updates do not reapply it."""
        if self.applied_scale != self.time_scale:
            self.applied_scale = self.time_scale
            self._refresh_compound_flag()
        self._is_time_scaled = True
        try:
            call_with_time_scale(function, context, self.time_scale)
        finally:
            self._is_time_scaled = False

    def get_relative_scale(self, target: CompoundMachine) -> float:
        """Return the factor that converts the running state's time to the time of `target`."""
        machine: CompoundMachine = self
        applied_scale = self.applied_scale
        while machine.parent is not None or machine.host is not None:
            machine = machine.parent or machine.host
            applied_scale *= machine.applied_scale
        # The scale of a paused scene does not apply to a director in the scene above it.
        if machine.scene_scheduler is not None and machine.scene_scheduler.is_in_pass():
            applied_scale *= machine.scene_scheduler.applied_scale
        scale = target.time_scale
        if target.scene_scheduler is not None and target.scene_scheduler.is_in_pass():
            scale *= target.scene_scheduler.time_scale
        return scale / (applied_scale or 1.0)

    def has_pending_time_scale(self) -> bool:
        """Return whether its own or its scene's time scale has changed since its update began."""
        if (
            self.scene_scheduler is not None
            and self.scene_scheduler.time_scale != self.scene_scheduler.applied_scale
        ):
            return True
        return self.time_scale != self.applied_scale

    # Sleep

    def is_in_scene(self) -> bool:
        """Return whether a scene's scheduler updates this machine, directly or through others."""
        outer = self.parent or self.host
        if outer is not None:
            return outer.is_in_scene()  # type: ignore[no-any-return]
        return self.scheduler is not None

    def wake(self) -> None:
        """Make the machine run its next update, even if it is sleeping in a scene.

        Call this before changing what a `Sleeping` state waits for. Pushes and cancels call it.
        """
        outer = self.parent or self.host
        if outer is not None:
            outer.wake()
        if self.sleep_start is not None and self.scheduler is not None:
            self.scheduler.wake(self)

    def synchronize(self) -> int:
        if self.scheduler is not None or self.parent is not None or self.host is not None:
            self._catch_up()
        return FastMachine.synchronize(self)

    def _catch_up(self) -> None:
        outer = self.parent or self.host
        if outer is not None and outer._mode < RUNNING:  # a running machine is up to date
            outer._catch_up()
        if self.sleep_start is not None and self.scheduler is not None:
            self.scheduler.catch_up(self)

    def get_sleep_frames(self) -> float:
        """Return how many of the next updates would only wait."""
        if self._observer is not None and self._observer.keeps_awake:
            return 0
        frames = inf
        if self.is_compound:
            if self.time_scale != self.applied_scale:
                return 0
            if not self.time_scale:
                return inf
            if self._backgrounds:
                frames = self._get_background_scheduler().get_sleep_frames()
        if self.holder is not None or not self.entries:
            return frames
        top = self.entries[-1]
        # A state that has not run may be a reusable original, on which nothing must be counted.
        if type(top) not in sleeping_types or not (top is self._state or top.tracks_start):
            return 0
        top_frames: float = top.frames_to_sleep()
        if top_frames < 1:
            return 0
        return min(top_frames, frames)

    def skip_frames(self, frames: int) -> None:
        """Count `frames` updates without running them, up to the result of `get_sleep_frames`."""
        if self.is_compound:
            if not self.applied_scale:
                return
            if self._backgrounds:
                self._get_background_scheduler().skip_frames(frames)
        if self.entries and self.holder is None:
            self.entries[-1].skip_frames(frames)
