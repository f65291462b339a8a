"""Seeking in both directions through the rewind history, which itself discards the future."""

import logging
from collections.abc import Sequence
from typing import Any

from t2sfsm.game import Game
from t2sfsm.registry import SaveError
from t2sfsm.saving import Bookmark, History


class Timeline:
    """A watcher that retains a bookmark of the latest frame while the game is at an earlier one.

    Attributes:
        has_skipped: Whether the last seek went to a snapshot, because the history rejected its
            target frame.
    """

    def __init__(self, game: Game, history: History) -> None:
        self.has_skipped = False
        self._game = game
        self._history = history
        self._latest: Bookmark | None = None
        self._is_seeking = False
        game.watchers.append(self)

    @property
    def frames(self) -> range:
        """The frames that `go_to` can reach."""
        return range(self._history.frames.start, (self._latest or self._game).frame + 1)

    def go_to(self, frame: int) -> None:
        """Seek silently to the reachable frame that is nearest to `frame`."""
        history, frames = self._history, self.frames
        frame = max(frames[0], min(frame, frames[-1]))
        self._latest = self._latest or history.bookmark()
        self._is_seeking = True
        self.has_skipped = False
        try:
            if self._latest and frame > self._game.frame:
                history.return_to(self._latest)
            history.go_to(frame)
        except SaveError as error:
            logging.getLogger("t2sfsm").warning("%s", error)
            self.has_skipped = True
            history.go_to(history.snapshot_before(frame))
        finally:
            self._is_seeking = False

    def before_frame(self, events: Sequence[Any]) -> None:
        self.after_jump()  # resuming from an earlier frame replaces the later ones

    def after_jump(self) -> None:
        if not self._is_seeking:
            self._latest = None
            self.has_skipped = False
