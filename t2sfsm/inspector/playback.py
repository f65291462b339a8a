"""Pausing, slowing and single-stepping a game."""

from collections import deque
from time import perf_counter
from typing import Any

import pygame

from t2sfsm.game import Game
from t2sfsm.inspector.timeline import Timeline

SPEEDS = (1, 1 / 2, 1 / 4, 1 / 8)
TIMED_FRAME_COUNT = 120


class Playback:
    """The controls that decide when the game's next frame runs.

    Attributes:
        paused: Whether `game.step` runs no frame.
        speed: The number of frames that each `game.step` runs, which is at most 1.
        timeline: The frames that can be reached, or None if the game has no history.
        step_times: The seconds that each recent frame took to update.
        draw_times: The seconds that each recent frame took to draw.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.paused = False
        self.speed: float = 1
        self.timeline = None if game.history is None else Timeline(game, game.history)
        self.step_times: deque[float] = deque(maxlen=TIMED_FRAME_COUNT)
        self.draw_times: deque[float] = deque(maxlen=TIMED_FRAME_COUNT)
        self._pending_events: list[Any] = []
        self._frames_due = 0.0

    def toggle_pause(self) -> None:
        """Pause or resume the game."""
        self.paused = not self.paused

    def slow_down(self) -> None:
        """Halve the speed or, from the slowest, return to full speed."""
        self.speed = next((speed for speed in SPEEDS if speed < self.speed), 1)

    def step_forward(self) -> None:
        """Pause, and run one frame, which is the recorded one if the game has been rewound."""
        self.paused = True
        if self.timeline is not None and self.game.frame + 1 in self.timeline.frames:
            self.go_to(self.game.frame + 1)
        else:
            self._run_frame()

    def step_back(self) -> None:
        """Pause, and go back one frame if the game has a history."""
        self.go_to(self.game.frame - 1)

    def go_to(self, frame: int) -> None:
        """Pause at the frame on the timeline that is nearest to `frame`."""
        self.paused = True
        if self.timeline is not None:
            self.timeline.go_to(frame)

    def _queue_event(self, event: Any) -> None:
        pending = self._pending_events
        if self.paused and pending and event.type == pending[-1].type == pygame.MOUSEMOTION:
            pending.pop()
        pending.append(event)

    def _run_frame_if_due(self) -> None:
        if not self.paused:
            self._frames_due += self.speed
            if self._frames_due >= 1:
                self._frames_due %= 1
                self._run_frame()

    def _run_frame(self) -> None:
        events, self._pending_events = self._pending_events, []
        start_time = perf_counter()
        self.game.advance(events)
        self.step_times.append(perf_counter() - start_time)
