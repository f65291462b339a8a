"""Tracking the current playthrough, and whether it has progress that is in no slot."""

import os
from collections.abc import Sequence
from typing import Any

from t2sfsm.game.scene_stack import Popup, SceneStack
from t2sfsm.saving import is_press

_GRACE_SECONDS = 3  # enough time to open a menu after saving


class Progress:
    """Progress is unsaved in a new game, and after a press or a few seconds of play.

    Frames in a popup that cannot be saved do not count, nor do the presses that open and close it.

    Attributes:
        playthrough_id: An identifier shared by all saves that descend from one new game.
        has_started: Whether a scene that can be saved has run in this playthrough.
        unsaved_seconds: The play time since the last save or load.
    """

    def __init__(self, stack: SceneStack) -> None:
        self._stack = stack
        self.reset()

    def reset(self) -> None:
        """Start tracking a new game, which is in no slot."""
        self.mark_saved()
        self.playthrough_id = os.urandom(8).hex()
        self.has_started = False
        self._grace_seconds = 0

    def record_scene_change(self) -> None:
        """Detect the start or the end of a playthrough."""
        if self._stack.is_in_playthrough:
            self.has_started = True
        elif all(isinstance(scene, Popup) for scene in self._stack.scenes):
            self.reset()
        else:  # a user's title screen, or a cutscene that still has progress to lose
            self.playthrough_id = os.urandom(8).hex()

    def mark_saved(self) -> None:
        """Record that a slot contains the current state."""
        self.unsaved_seconds = 0.0
        self._grace_seconds = _GRACE_SECONDS
        self._has_changed = self._was_pressed = False

    def mark_unsaved(self) -> None:
        """Undo `mark_saved` after a write has failed."""
        self._has_changed = True

    @property
    def is_unsaved(self) -> bool:
        """Whether leaving the game now would lose progress."""
        has_played = self._has_changed or self.unsaved_seconds > self._grace_seconds
        return has_played and (self.has_started or self._stack.is_in_playthrough)

    def record_frame(self, events: Sequence[Any]) -> None:
        """Count the frame that is about to run with `events`."""
        context = self._stack.context
        if not _is_unsaved_popup(context.scene):
            self.unsaved_seconds += context.dt
        if events or self._was_pressed:
            is_playing = not _is_unsaved_popup(self._stack.machine.top)
            # A press counts one frame late, as it may have opened a popup.
            self._has_changed |= is_playing and self._was_pressed
            self._was_pressed = is_playing and any(map(is_press, events))


def _is_unsaved_popup(state: object) -> bool:
    return isinstance(state, Popup) and not state.can_save
