"""Replays: a snapshot, and the input of every later frame."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from operator import index
from pathlib import Path
from typing import Any

import pygame
from pygame.event import Event

from t2sfsm.saving.codec import envelope
from t2sfsm.saving.codec.compare import iter_differences
from t2sfsm.saving.history.player_state import validate_player_state
from t2sfsm.saving.history.protocols import Playable
from t2sfsm.saving.storage import files
from t2sfsm.saving.storage.executor import wait_for_writes
from t2sfsm.stage import ActionEvent

MAX_FRAMES = 100_000_000

_NUMBER = int, float
# The attributes that the library reads, with their types and the events that must have them.
_EVENT_ATTRIBUTES: frozendict[str, Any] = frozendict(
    key=(int, pygame.KEYDOWN, pygame.KEYUP),
    button=(
        int,
        *(pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP),
        *(pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP),
    ),
    text=(str, pygame.TEXTINPUT, pygame.TEXTEDITING),
    device_index=(int, pygame.JOYDEVICEADDED, pygame.CONTROLLERDEVICEADDED),
    instance_id=(int, pygame.CONTROLLERDEVICEREMOVED),
    axis=(int, pygame.CONTROLLERAXISMOTION),
    value=(_NUMBER, pygame.CONTROLLERAXISMOTION),
    y=(_NUMBER, pygame.MOUSEWHEEL),
)


class ReplayError(AssertionError):
    """A replayed game differs from its recording."""


@dataclass
class Replay:
    """The result of a `Recorder`. Its dicts are keyed by frames since the recording began."""

    length: int = 0
    events: dict[int, list[Any]] = field(default_factory=dict)
    starts: dict[int, tuple[str, Any]] = field(default_factory=dict)
    """A snapshot and the player state, at frame 0 and after each load or rewind."""
    checks: dict[int, str] = field(default_factory=dict)
    """The snapshots that the replayed game is compared with."""
    draws: dict[int, int] = field(default_factory=dict)
    """The number of times that the game was drawn before each frame."""

    def play(self, game: Playable) -> None:
        """Run all frames without sound.

        Args:
            game: A game from the same start-up code as the recorded one.

        Raises:
            ReplayError: The game differs from a recorded snapshot.
        """
        for _ in self.frames(game, audible=False):
            pass

    def frames(self, game: Playable, *, audible: bool = True) -> Iterator[None]:
        """Run one frame per iteration, as `play` does. No slot or setting is written."""
        try:
            with game.rerunning(audible=audible):
                draw_count = game.draw_count
                for frame in range(self.length + 1):
                    if frame in self.starts:
                        game.restore(envelope.unpack_text(self.starts[frame][0]))
                        game.set_player_state(self.starts[frame][1])
                        draw_count = game.draw_count
                    # `draw` may modify saved fields, so repeat the draws that the caller did not.
                    for _ in range(self.draws.get(frame, 0) - (game.draw_count - draw_count)):
                        game.draw_offscreen()
                    if frame in self.checks:
                        _compare_with_game(envelope.unpack_text(self.checks[frame]), game)
                    if frame < self.length:
                        draw_count = game.draw_count
                        game.advance([*map(_decode_event, self.events.get(frame, ()))])
                        yield
        finally:
            for watcher in game.watchers:
                watcher.after_jump()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the replay to `path`, or raise `SaveError` and leave that file unchanged."""
        wait_for_writes()  # a slot write deletes the temporary files in its directory
        files.write_atomically(Path(path), envelope.encode_envelope("replay", vars(self)))

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Replay:
        """Read the replay in `path`, or raise `SaveError` if the file is missing or damaged."""
        data = files.read_file("replay", Path(path))
        body = envelope.decode_envelope("replay", data)
        try:
            tables = body["events"], body["starts"], body["checks"], body.get("draws", {})
            by_frame: list[Any] = [{int(key): x for key, x in table.items()} for table in tables]
            replay = cls(index(body["length"]), *by_frame)
            counts = map(index, [replay.length, *replay.draws.values()])
            if not all(0 <= count < MAX_FRAMES for count in counts) or 0 not in replay.starts:
                raise ValueError(replay.length)
            for _, player_state in replay.starts.values():
                validate_player_state(player_state)
            is_format_1 = envelope.get_format_version(data) == 1
            for events in replay.events.values():
                for event in events:
                    _validate_event(_decode_event(event))
                    if is_format_1 and isinstance(event[1], dict):
                        event[1]["format_1"] = True  # `Controls` applies format 1's key mapping
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            cause = f"{path} has a missing or invalid key"
            raise envelope.create_corruption_error("replay", cause) from error
        return replay


class Recorder:
    """Records a game's input until `stop()` is called.

    Args:
        game: The game to record.
        check_every: The frames between the snapshots that playback is compared with. 1 finds the
            exact frame that differs, and 0 stores only the final snapshot.
    """

    def __init__(self, game: Playable, *, check_every: int = 1) -> None:
        self.replay = Replay()
        self._game = game
        self._check_every = check_every
        self.after_jump()
        game.watchers.append(self)

    def stop(self) -> Replay:
        """Stop recording, and return the replay."""
        self._game.watchers.remove(self)
        self._record_draws()
        self.replay.checks[self.replay.length] = envelope.pack_text(self._game.snapshot())
        return self.replay

    def before_frame(self, events: Sequence[Any]) -> None:
        replay = self.replay
        self._record_draws()
        if self._check_every and replay.length % self._check_every == 0:
            replay.checks[replay.length] = envelope.pack_text(self._game.snapshot())
        if events:
            replay.events[replay.length] = [*map(_encode_event, events)]
        replay.length += 1

    def after_jump(self) -> None:
        start = envelope.pack_text(self._game.snapshot()), self._game.player_state()
        self.replay.starts[self.replay.length] = start
        self._draw_count = self._game.draw_count

    def _record_draws(self) -> None:
        if self._game.draw_count != self._draw_count:
            self.replay.draws[self.replay.length] = self._game.draw_count - self._draw_count
            self._draw_count = self._game.draw_count


def _compare_with_game(expected: bytes, game: Playable) -> None:
    actual = game.snapshot()
    is_older_format = envelope.get_format_version(expected) != envelope.FORMAT
    if is_older_format:
        try:  # a load followed by a save converts a snapshot to the current format
            game.restore(expected)
            expected = game.snapshot()
        finally:
            game.restore(actual)
        actual = game.snapshot()
    for path, description in iter_differences(expected, actual):
        # The backlog of an older format has no markup, so a load cannot convert it.
        if not (is_older_format and path.startswith("game.backlog")):
            raise ReplayError(f"The replay differs at frame {game.frame}: {path}: {description}")


def _encode_event(event: Any) -> list[Any]:
    if isinstance(event, ActionEvent):
        return [event.action, event.down]
    return [event.type, {key: value for key, value in event.dict.items() if _is_recordable(value)}]


def _is_recordable(value: object) -> bool:
    if isinstance(value, tuple):
        return all(isinstance(item, _NUMBER) for item in value)
    return value is None or isinstance(value, str | int | float)


def _decode_event(entry: list[Any]) -> Any:
    event_type, attributes = entry
    if isinstance(event_type, str):
        return ActionEvent(event_type, attributes)
    tuples = {key: tuple(value) for key, value in attributes.items() if isinstance(value, list)}
    return Event(event_type, attributes | tuples)


def _validate_event(event: Any) -> None:
    x, y = getattr(event, "pos", (0, 0))
    checks: list[Any] = [(x, _NUMBER), (y, _NUMBER)]
    checks += [(getattr(event, name, 0), int) for name in ("scancode", "mod")]
    for name, (expected_type, *event_types) in _EVENT_ATTRIBUTES.items():
        if event.type in event_types:
            checks.append((getattr(event, name), expected_type))
    if not all(isinstance(*check) for check in checks):
        raise TypeError(event)
