"""`Wait`, and reading the frame's duration from a context."""

from collections.abc import Generator
from copy import copy
from math import ceil, inf
from typing import Any, Self

from t2sfsm.machine import COMPLETED, HasIterator, Sleeping, StateMachine, Yieldable
from t2sfsm.registry import stored
from t2sfsm.states.runs import Reusable, format_call

TOLERANCE = 1e-9
"""Times that differ by less than this are equal.

Without it, rounding ends 437 of the 600 durations n / 60 up to ten seconds one frame late.
"""


def get_delta_time(context: Any) -> float:
    """Return the frame's duration in seconds: `context.dt`, or `context` if it is a number.

    Raises:
        TypeError: `context` is neither.
    """
    dt = getattr(context, "dt", context)
    if not isinstance(dt, (float, int)):
        raise TypeError(
            f"context must be a number of seconds or have a `dt` attribute; got {context!r}. "
            "Pass the frame's duration to update(), or count frames with Wait(frames=n)."
        )
    return dt


def validate_duration(parameter: str, duration: object) -> None:
    """Raise unless `duration`, the value of `parameter`, is a non-negative number."""
    if not isinstance(duration, (int, float)):
        raise TypeError(f"{parameter} must be a number; got {duration!r}.")
    if not duration >= 0:
        raise ValueError(f"{parameter} must be zero or more; got {duration!r}.")


def _validate_wait_arguments(seconds: float | None, frames: int | None) -> None:
    if (seconds is None) == (frames is None):
        raise TypeError(
            f"Wait requires exactly one of seconds and frames; got {seconds=}, {frames=}. "
            "Write Wait(0.5) or Wait(frames=30)."
        )
    if frames is None:
        return validate_duration("seconds", seconds)
    validate_duration("frames", frames)
    if frames % 1:
        raise ValueError(f"frames must be an integer; got {frames!r}. For seconds: Wait({frames}).")


@stored(
    "seconds frames total=_total_frames done=_elapsed_frames? dt=_dt? earlier=_earlier_seconds?"
)
class Wait(Sleeping, Reusable, HasIterator, Yieldable[None]):
    """Suspend for a duration, and end in the update after it.

    A duration in seconds rarely ends on a frame boundary. The overshoot is subtracted from the next
    `Wait` or `Tween` that starts in the same update, so a series of them does not drift.

    Args:
        seconds: The duration in seconds.
        frames: The duration in updates, instead of `seconds`.

    Raises:
        TypeError: Both durations or neither are given, or the duration is not a number.
        ValueError: The duration is negative, or `frames` has a fractional part.
    """

    __slots__ = ("_dt", "_earlier_seconds", "_elapsed_frames", "_total_frames", "frames", "seconds")
    tracks_start = True
    # A run counts whole frames, so that skipping frames and running them give identical results.
    _total_frames: (
        float  # the frames to suspend at a frame duration of `_dt`; negative until it starts
    )
    _elapsed_frames: float  # how many of those have passed
    _dt: float
    _earlier_seconds: float  # the seconds that passed before those frames

    def __init__(self, seconds: float | None = None, *, frames: int | None = None) -> None:
        if frames is not None or type(seconds) is not float or not seconds >= 0.0:
            _validate_wait_arguments(seconds, frames)
        self.seconds = seconds
        self.frames = frames
        self._total_frames = -1

    def new_run(self) -> Self:
        run = object.__new__(type(self)) if type(self) is Wait else copy(self)  # `copy` takes 2 µs
        run.seconds = self.seconds
        run.frames = self.frames
        run._total_frames = self.frames or 0
        run._elapsed_frames = 0
        run._dt = run._earlier_seconds = 0.0
        return run

    def update(self, context: Any, machine: StateMachine) -> None:
        run = self if self._total_frames >= 0 else self._start_run(context, machine)
        if next(run._iterate_frames(context, machine)) is not COMPLETED:
            machine.reserve_suspend(run)

    def get_iterator(self, machine: StateMachine) -> Generator[Any]:
        run = self
        if self._total_frames < 0:
            machine.entries[-1] = run = self._start_run(machine.context, machine)
        return run._iterate_frames(machine.context, machine)

    def _start_run(self, context: Any, machine: StateMachine) -> Self:
        run = self.new_run()
        if run.seconds is not None:
            run._compute_frames(context, run.seconds, machine.overshoot)
        return run

    def _iterate_frames(self, context: Any, machine: StateMachine) -> Generator[Any]:
        seconds = self.seconds
        is_first_step = True
        while True:
            if seconds is not None and getattr(context, "dt", context) != self._dt:
                elapsed = self._earlier_seconds + self._elapsed_frames * self._dt
                self._compute_frames(context, seconds, elapsed)
            if self._elapsed_frames >= self._total_frames:
                break
            self._elapsed_frames += 1
            if is_first_step:
                is_first_step = False
                yield float(self._total_frames - self._elapsed_frames)
            else:
                yield None
            context = machine.context
        if seconds is not None:
            overshoot = self._earlier_seconds + self._total_frames * self._dt - seconds
            machine.overshoot = overshoot if overshoot > TOLERANCE else 0.0
        yield COMPLETED

    def _compute_frames(self, context: Any, seconds: float, elapsed: float | None) -> None:
        """Convert the `seconds` that remain after `elapsed` into frames of the current duration."""
        dt = getattr(context, "dt", context)
        if type(dt) is not float:
            dt = get_delta_time(context)
        self._dt = dt
        self._elapsed_frames = 0
        if elapsed:
            self._earlier_seconds = elapsed
            seconds -= elapsed
        seconds -= TOLERANCE
        if seconds <= 0.0:
            self._total_frames = 0
        elif dt > 0.0 and seconds < inf:
            self._total_frames = ceil(seconds / dt)
        else:
            self._total_frames = inf

    def frames_to_sleep(self) -> float:
        if self._total_frames <= 0:
            return 0
        return self._total_frames - self._elapsed_frames

    def skip_frames(self, frames: int) -> None:
        self._elapsed_frames += frames

    def __repr__(self) -> str:
        progress = ""
        if self._total_frames >= 0:
            progress = f"{self._total_frames - self._elapsed_frames} frames left"
        if self.seconds is None:
            return format_call(self, frames=self.frames, progress=progress)
        return format_call(self, self.seconds, progress=progress)
