"""Snapshots at the latest lines of dialogue, which a slot stores in addition to its own.

A load can roll back to one when an update has removed the saved resume point, and rewind steps
back through them after a load.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from t2sfsm.registry import SaveError
from t2sfsm.saving.history.protocols import Playable
from t2sfsm.saving.storage.pending import PendingSnapshot
from t2sfsm.saving.storage.slots import MAX_SAVED_LINES, SavedLine

_VALUES_PER_FRAME = 800  # limits the average cost to about 0.1 ms per frame
_BURST_FRAMES = 120  # the budget that can accumulate, so that a small game never skips a line


class RecentLines:
    """A watcher that captures a snapshot at each completed line of dialogue."""

    def __init__(self, game: Playable) -> None:
        self.current_snapshot: PendingSnapshot | None = None
        """The snapshot that was captured for the running frame, if any. Rewind shares it."""
        self.lines: tuple[SavedLine, ...] = ()
        """The retained lines, oldest first."""
        self._game = game
        self._capture_frame = -1
        self._budget_frame = -_BURST_FRAMES  # the first frame in which the budget allows a capture

    def schedule_capture(self, *, regardless_of_cost: bool) -> None:
        """Capture the game after the running frame. A large game skips some lines."""
        if regardless_of_cost or self._game.frame >= self._budget_frame:
            self._capture_frame = self._game.frame + 1

    def end(self, frame: int) -> None:
        """Record that the player has advanced past the line that was complete at `frame`."""
        lines = list(self.lines)
        for index, line in enumerate(lines):
            if line.frame == frame:
                lines[index] = line._replace(end_frame=self._game.frame)
        self.lines = tuple(lines)

    def resume(self, lines: Iterable[SavedLine]) -> None:
        """Replace the lines with those of `lines` that precede the current frame."""
        self.lines = ()
        for line in lines:
            if line.end_frame is not None and line.end_frame >= self._game.frame:
                line = line._replace(end_frame=None)
            if line.frame <= self._game.frame:
                self.lines += (line,)

    def before_frame(self, events: Sequence[Any]) -> None:
        frame, self.current_snapshot = self._game.frame, None
        if frame != self._capture_frame:
            return
        try:
            snapshot = self.current_snapshot = self._game.capture_snapshot()
        except SaveError:  # the game continues, and a save would report the cause
            self._budget_frame = frame + _BURST_FRAMES
            return
        snapshot.compress_in_background()
        self.lines = (*self.lines, SavedLine(frame, snapshot.get_data))[-MAX_SAVED_LINES:]
        cost_frames = snapshot.value_count // _VALUES_PER_FRAME
        self._budget_frame = max(self._budget_frame, frame - _BURST_FRAMES) + cost_frames

    def after_jump(self) -> None:
        self.lines = ()
        self.current_snapshot, self._capture_frame, self._budget_frame = None, -1, -_BURST_FRAMES
