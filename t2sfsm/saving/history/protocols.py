"""The interfaces between a game and its replays and rewind history."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, Protocol

from t2sfsm.saving.storage.pending import PendingSnapshot


class Watcher(Protocol):
    """An observer in `game.watchers`, such as a recorder or the inspector."""

    def before_frame(self, events: Sequence[Any]) -> None:
        """Called before a frame runs with `events`."""

    def after_jump(self) -> None:
        """Called after a load or a rewind."""


class Playable(Protocol):
    """The members of `Game` that this package uses. `Game` documents them."""

    watchers: list[Watcher]

    @property
    def draw_count(self) -> int: ...
    @property
    def frame(self) -> int: ...
    def snapshot(self) -> bytes: ...
    def capture_snapshot(self) -> PendingSnapshot: ...
    def restore(self, data: bytes) -> None: ...
    def advance(self, events: Sequence[Any]) -> None: ...
    def draw_offscreen(self) -> None: ...
    def player_state(self, *, read_lines: bool = True) -> dict[str, Any]: ...
    def set_player_state(self, player_state: dict[str, Any]) -> None: ...
    def rerunning(self, *, audible: bool = False) -> AbstractContextManager[None]: ...
