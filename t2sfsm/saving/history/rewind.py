"""The rewind history: periodic snapshots, and the input of the frames between them."""

import logging
from collections import Counter, deque
from collections.abc import Sequence
from compression.zstd import decompress
from dataclasses import dataclass, field, replace
from typing import Any

from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.compare import iter_differences
from t2sfsm.saving.history.digest import timeless_digest
from t2sfsm.saving.history.player_state import is_press
from t2sfsm.saving.history.protocols import Playable
from t2sfsm.saving.history.recent_lines import RecentLines
from t2sfsm.saving.storage.pending import PendingSnapshot, compress_in_memory
from t2sfsm.saving.storage.slots import SavedLine

_BYTES_PER_EVENT = 600  # a pygame event with its dict, rounded up
_BYTES_PER_SEGMENT = 6000  # its player state and draw counts
_MAX_PENDING_SNAPSHOTS = 3  # each has a copy of the game's values
_MAX_DRAWS_PER_FRAME = 100  # a paused game is drawn indefinitely
_MAX_FORWARD_LINES = 200


@dataclass(slots=True)
class _Segment:
    """A snapshot, and the input of each frame until the next snapshot."""

    frame: int
    player_state: dict[str, Any]
    snapshot: bytes = b""
    """Compressed. It is empty while the snapshot is pending."""
    events: dict[int, Sequence[Any]] = field(default_factory=dict)
    draw_counts: Counter[int] = field(default_factory=Counter)
    """The number of times that the game was drawn at each value of `game.frame`."""
    needs_draws: bool = False
    """Whether a replay must repeat those draws, because they modify saved state."""
    skips_verification: bool = False
    """Whether a replay has reproduced the segment, or a later change prevents a comparison."""

    @property
    def size(self) -> int:
        event_count = sum(map(len, self.events.values()))
        return len(self.snapshot) + _BYTES_PER_SEGMENT + event_count * _BYTES_PER_EVENT


@dataclass(frozen=True)
class Bookmark:
    """A state of the game together with its history, as `History.bookmark` returns it."""

    frame: int
    snapshot: bytes
    segments: tuple[_Segment, ...]
    line_frames: tuple[int, ...]
    saved_lines: tuple[SavedLine, ...]


class History:
    """The type of `game.history`, for a game that was created with `rewind=True`."""

    def __init__(self, game: Playable, recent_lines: RecentLines) -> None:
        self.max_bytes = 32 * 2**20
        """The limit on `size`, above which the oldest frames are discarded."""
        self.interval = 120
        """The frames between snapshots, or half as many if one of them was drawn."""
        self.size = 0
        """The approximate size in bytes, excluding the last three snapshots."""
        self._game = game
        self._recent_lines = recent_lines
        self._segments: deque[_Segment] = deque()
        self._pending: deque[tuple[_Segment, PendingSnapshot]] = deque()
        self._line_frames: deque[int] = deque()
        self._next_snapshot_frame = 0
        self._needs_snapshot = True  # whether replaying the last segment cannot reach this frame
        self._running_frame = -1
        self._draw_count = 0
        self._last_warning = ""
        # The states that `back_one_line` left, nearest last, followed by the one that it reached.
        self._forward_stack: list[Bookmark] = []
        self._divergence_frame: int | None = None  # the first press or change since then
        game.watchers.append(self)

    @property
    def frames(self) -> range:
        """The frames that `go_to` can reach."""
        if not self._segments:
            return range(self._game.frame, self._game.frame + 1)
        return range(self._segments[0].frame, self._game.frame + 1)

    def go_to(self, frame: int) -> None:
        """Rewind without sound, and discard the history after `frame`.

        Frames between two snapshots are replayed from their input. If any exception is raised,
        the game is left unchanged.

        Args:
            frame: A value of `game.frame` in `frames`.

        Raises:
            ValueError: `frame` is not in `frames`.
            SaveError: The replayed frames do not reproduce the next snapshot, as after a change
                that was made between frames.
        """
        self._finish_pending()
        if frame not in self.frames:
            raise ValueError(f"Frame {frame} is not in the history, which has {self.frames}.")
        if frame == self._game.frame:
            return
        segment = self._find_segment(frame)
        with self._game.rerunning():
            if frame == segment.frame:
                self._replay(segment, frame)
            else:
                self._replay_or_roll_back(segment, frame)
        self._discard_from(frame)
        self._notify_watchers(self._recent_lines.lines)

    def snapshot_before(self, frame: int) -> int:
        """Return the latest frame up to `frame` that has a snapshot. `go_to` never rejects it."""
        return self._find_segment(frame).frame

    def bookmark(self) -> Bookmark | None:
        """Return the current state for `return_to`, or None if it cannot be saved."""
        self._finish_pending()
        snapshot = self._try_snapshot()
        if snapshot is None:
            return None
        history = tuple(self._segments), tuple(self._line_frames), self._recent_lines.lines
        return Bookmark(self._game.frame, compress_in_memory(snapshot), *history)

    def return_to(self, bookmark: Bookmark) -> None:
        """Restore the state and the history in `bookmark`, without sound."""
        self._finish_pending()
        with self._game.rerunning():
            self._game.restore(decompress(bookmark.snapshot))
        self._segments, self._line_frames = deque(bookmark.segments), deque(bookmark.line_frames)
        self._discard_from(bookmark.frame)
        self._notify_watchers(bookmark.saved_lines)

    def back_one_line(self) -> bool:
        """Rewind to the last line of dialogue that ended. Return False if there is none."""
        if not self._is_recording():
            return False
        forward_lines, origin = self._get_forward_lines(), self.bookmark()
        if self._line_frames:
            line_frame = self._line_frames[-1]
            self.go_to(line_frame)
            if self._line_frames and self._line_frames[-1] == line_frame:  # it is this frame
                self._line_frames.pop()
        elif not self._restore_saved_line():
            return False
        destination = origin and self.bookmark()
        if origin and destination:
            self._forward_stack = [*forward_lines, origin, destination][-_MAX_FORWARD_LINES:]
            self._divergence_frame = None
        return True

    def forward_one_line(self) -> bool:
        """Undo one `back_one_line`.

        Returns:
            False if there is nothing to undo, or the game has diverged. Reading further and
            repeating the same answer are not divergence.
        """
        forward_lines = self._is_recording() and self._get_forward_lines()
        if not forward_lines:
            return False
        self.return_to(forward_lines[-1])
        self._forward_stack, self._divergence_frame = forward_lines, None
        return True

    def checkpoint(self) -> None:
        """Snapshot the next frame. Call this after modifying the game between frames."""
        if self._running_frame != self._game.frame and self._is_recording():
            self._divergence_frame = -1
            if self._segments:  # the next snapshot includes the change, so it cannot verify this
                self._segments[-1].skips_verification = self._segments[-1].needs_draws = True
        self._next_snapshot_frame, self._needs_snapshot = 0, True

    def mark_line(self, frame: int) -> None:
        """Record that the player has advanced past the line that was complete at `frame`."""
        if self._segments and self._is_recording():
            # The line may have begun before a load, where the history starts.
            self._line_frames.append(max(frame, self.frames.start))
            self._divergence_frame = -1

    # Rewinding

    def _find_segment(self, frame: int) -> _Segment:
        return next(segment for segment in reversed(self._segments) if segment.frame <= frame)

    def _replay(
        self, segment: _Segment, end_frame: int, *, with_draws: bool = False, resume: bool = False
    ) -> None:
        """Run `segment` up to `end_frame`, from its snapshot or with `resume` from this frame."""
        game = self._game
        if not resume:
            game.restore(decompress(segment.snapshot))
            game.set_player_state(segment.player_state)
        while game.frame < end_frame:
            game.advance(segment.events.get(game.frame, ()))
            if with_draws or segment.needs_draws:
                for _ in range(min(segment.draw_counts[game.frame], _MAX_DRAWS_PER_FRAME)):
                    game.draw_offscreen()

    def _replay_or_roll_back(self, segment: _Segment, frame: int) -> None:
        game = self._game
        origin_frame, origin = game.frame, self._try_snapshot()
        if origin is None:  # there is nothing to compare with or to roll back to
            self._replay(segment, frame, with_draws=True)
            return
        later_segments = (other for other in self._segments if other.frame > segment.frame)
        next_segment = next(later_segments, None)
        try:
            if segment.skips_verification:
                self._replay(segment, frame)
            elif next_segment is None:
                self._replay_and_verify(segment, frame, origin_frame, origin)
            else:
                expected = decompress(next_segment.snapshot)
                self._replay_and_verify(segment, frame, next_segment.frame, expected)
        except BaseException:
            game.restore(origin)
            self._draw_count = game.draw_count
            raise

    def _replay_and_verify(
        self, segment: _Segment, frame: int, end_frame: int, expected: bytes
    ) -> None:
        """Go to `frame`, if replaying `segment` to `end_frame` gives the snapshot `expected`."""
        final_snapshots = []
        try:
            # Drawing is slow, so it is repeated only if the frames cannot be reproduced without it.
            for with_draws in (False, True):
                self._replay(segment, frame, with_draws=with_draws)
                destination = self._try_snapshot()
                self._replay(segment, end_frame, with_draws=with_draws, resume=True)
                final_snapshots.append(self._game.snapshot())
                differences = dict(iter_differences(expected, final_snapshots[-1]))
                if not differences or not segment.draw_counts:
                    break
            # A field that `draw` assigns may depend on the wall clock, so it need not match.
            for path, _ in iter_differences(final_snapshots[0], final_snapshots[-1]):
                differences.pop(path, None)
        except Exception as error:
            differences = {"replaying": f"it raised {error!r}"}
        if differences:
            difference = ": ".join(next(iter(differences.items())))
            raise SaveError(
                f"Cannot rewind to frame {frame}: the input of frames {segment.frame} to "
                f"{end_frame} does not reproduce them ({difference}). If your own loop updates "
                "that value, let the game do it: Scene(Guest(group)). After one change between "
                "frames, call game.history.checkpoint(). Whatever the cause, "
                "game.history.interval = 1 snapshots every frame, and check_saves may name it."
            )
        segment.skips_verification, segment.needs_draws = True, with_draws
        if destination is None:
            self._replay(segment, frame)
        else:
            self._game.restore(destination)

    def _notify_watchers(self, saved_lines: Sequence[SavedLine]) -> None:
        self._forward_stack = []
        for watcher in self._game.watchers:
            if watcher is not self:
                watcher.after_jump()
        self._recent_lines.resume(saved_lines)

    def _get_forward_lines(self) -> list[Bookmark]:
        """Return the entries of the forward stack that follow the current state, nearest last."""
        if self._divergence_frame is None or self._divergence_frame >= self._game.frame:
            return self._forward_stack[:-1]
        snapshot = self._forward_stack and self._try_snapshot()
        if snapshot:
            digest = timeless_digest(snapshot)
            for index in reversed(range(len(self._forward_stack))):
                if timeless_digest(decompress(self._forward_stack[index].snapshot)) == digest:
                    return self._forward_stack[:index]
        return []

    def _restore_saved_line(self) -> bool:
        """Restore the last ended line from before the history began, such as a loaded slot's."""
        lines = self._recent_lines.lines
        for line in reversed(lines):
            if line.end_frame is not None:
                try:
                    self._game.restore(line.get_snapshot())
                except SaveError:  # an update has removed that line
                    continue
                self._recent_lines.resume(lines)
                return True
        return False

    # Recording

    def _is_recording(self) -> bool:
        """Return False while a rewind or a replay is running frames."""
        return self in self._game.watchers

    def before_frame(self, events: Sequence[Any]) -> None:
        frame = self._running_frame = self._game.frame
        if self._forward_stack and self._divergence_frame is None and any(map(is_press, events)):
            self._divergence_frame = frame + 1  # this press may be the one that rolls forward
        self._record_draws()
        if frame >= self._next_snapshot_frame:
            self._begin_segment()
        if events and self._segments:
            self._segments[-1].events[frame] = events
            self.size += len(events) * _BYTES_PER_EVENT
        while self.size > self.max_bytes and self._segments:
            self._discard_oldest()

    def after_jump(self) -> None:
        """Discard the history, which does not lead to the loaded state."""
        self._forward_stack = []
        self._recent_lines.after_jump()
        self._discard_from(-1)

    def _record_draws(self) -> None:
        new_draw_count = self._game.draw_count - self._draw_count
        if new_draw_count:
            self._draw_count += new_draw_count
            if self._segments:
                segment = self._segments[-1]
                if not segment.draw_counts:  # a rewind may now replay it twice
                    self._next_snapshot_frame -= self.interval // 2
                segment.draw_counts[self._game.frame] += new_draw_count

    def _begin_segment(self) -> None:
        game = self._game
        self._finish_pending(_MAX_PENDING_SNAPSHOTS - 1)
        try:
            snapshot = self._recent_lines.current_snapshot or game.capture_snapshot()
        except SaveError as error:  # the game continues, and the last segment grows longer
            self._log_failure(error)
            if self._needs_snapshot:
                self._discard_from(-1)
        else:
            snapshot.compress_in_background()
            segment = _Segment(game.frame, game.player_state(read_lines=False))
            self._segments.append(segment)
            self._pending.append((segment, snapshot))
            self.size += segment.size
            self._needs_snapshot = False
        self._next_snapshot_frame = game.frame + self.interval

    def _finish_pending(self, remaining_count: int = 0) -> None:
        """Store the oldest pending snapshots in their segments, until `remaining_count` remain."""
        self._record_draws()
        while len(self._pending) > remaining_count:
            segment, snapshot = self._pending[0]
            try:
                segment.snapshot = snapshot.get_compressed()
            except SaveError as error:  # the history now begins after this segment
                self._log_failure(error)
                while self._segments and self._segments[0].frame <= segment.frame:
                    self._discard_oldest()
            else:
                self._pending.popleft()
                self.size += len(segment.snapshot)

    def _discard_oldest(self) -> None:
        segment = self._segments.popleft()
        self.size -= segment.size
        if self._pending and self._pending[0][0] is segment:
            self._pending.popleft()
        while self._line_frames and self._line_frames[0] < self.frames.start:
            self._line_frames.popleft()

    def _discard_from(self, frame: int) -> None:
        self._draw_count = self._game.draw_count
        self._finish_pending()
        segments = self._segments
        while segments and segments[-1].frame >= frame:
            segments.pop()
        while self._line_frames and self._line_frames[-1] >= frame:
            self._line_frames.pop()
        if segments:  # a bookmark may share the segment, so it is replaced and not modified
            last = segments[-1]
            events = {key: value for key, value in last.events.items() if key < frame}
            draw_counts = {key: value for key, value in last.draw_counts.items() if key <= frame}
            segments[-1] = replace(last, events=events, draw_counts=Counter(draw_counts))
        self.size = sum(segment.size for segment in segments)
        # The keys that are pressed now differ from those that the last segment would replay.
        self._running_frame, self._next_snapshot_frame, self._needs_snapshot = -1, 0, True

    def _try_snapshot(self) -> bytes | None:
        try:
            return self._game.snapshot()
        except SaveError as error:
            self._log_failure(error)
            return None

    def _log_failure(self, error: SaveError) -> None:
        if str(error) != self._last_warning:
            self._last_warning = str(error)
            logging.getLogger("t2sfsm").warning(
                "Rewind could not take a snapshot at frame %d. %s", self._game.frame, error
            )
