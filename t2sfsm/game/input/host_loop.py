"""Sharing the clock and the events with a host: the user's own main loop."""

from collections.abc import Iterator
from math import floor, inf
from typing import Any

import pygame
from pygame.event import Event

from t2sfsm.game.input.viewport import Viewport
from t2sfsm.stage import ActionEvent

MAX_TICK_SECONDS = 1  # after a longer stall, the excess time is dropped

_PRESS_TYPE_BY_RELEASE_TYPE = frozendict(
    {
        pygame.KEYUP: pygame.KEYDOWN,
        pygame.MOUSEBUTTONUP: pygame.MOUSEBUTTONDOWN,
        pygame.CONTROLLERBUTTONUP: pygame.CONTROLLERBUTTONDOWN,
        pygame.JOYBUTTONUP: pygame.JOYBUTTONDOWN,
    }
)
_PRESS_TYPES = frozenset(_PRESS_TYPE_BY_RELEASE_TYPE.values())
_OTHER_INPUT_TYPES = (pygame.MOUSEWHEEL, pygame.TEXTINPUT, pygame.TEXTEDITING)


class HostLoop:
    """Converts the host's ticks to fixed frames, and divides events between host and game."""

    def __init__(self, frame_duration: float) -> None:
        self._frame_duration = frame_duration
        self._frames_due = 0.0
        self._pending_events: list[Any] = []
        self._host_has_press: dict[object, bool] = {}  # for each button that is down
        self._text_rect: pygame.Rect | None = None

    def add_time(self, dt: float) -> None:
        """Add `dt` real seconds to the time that is due."""
        if not 0 <= dt < inf or (isinstance(dt, int) and dt > MAX_TICK_SECONDS):
            raise ValueError(
                f"dt must be the seconds since the last tick; got {dt!r}. pygame's clock returns "
                "milliseconds: game.tick(clock.tick(60) / 1000, events)"
            )
        self._frames_due += min(dt, MAX_TICK_SECONDS) / self._frame_duration

    def route_event(self, event: Any, *, is_claimed: bool) -> bool:
        """Queue `event` for the game, and return whether the host should also handle it.

        Args:
            event: An event in game pixels.
            is_claimed: Whether a dialogue, a menu or the inspector has exclusive input.
        """
        is_for_host = self._is_for_host(event, is_claimed)
        if is_for_host and event.type in _PRESS_TYPES:  # a dialogue that it opens must ignore it
            event = Event(event.type, event.dict | {"given_to_host": True})
        self._pending_events.append(event)
        return is_for_host

    def _is_for_host(self, event: Any, is_claimed: bool) -> bool:
        """A release, and a held key's repeat, have the same recipient as the press."""
        if event.type in _PRESS_TYPE_BY_RELEASE_TYPE:
            return self._host_has_press.pop(_get_button_id(event), True)
        if event.type in _PRESS_TYPES:
            button = _get_button_id(event)
            is_repeat = event.type == pygame.KEYDOWN and button in self._host_has_press
            if not is_repeat:
                self._host_has_press[button] = not is_claimed
            return self._host_has_press[button] and not is_claimed
        if event.type == pygame.WINDOWFOCUSLOST:
            self._host_has_press.clear()
        if is_claimed and event.type in _OTHER_INPUT_TYPES:
            return False
        return not isinstance(event, ActionEvent)

    def discard_quit_events(self) -> None:
        """Remove any queued QUIT event."""
        self._pending_events = [
            event for event in self._pending_events if event.type != pygame.QUIT
        ]

    def consume_due_frames(self) -> Iterator[list[Any]]:
        """Yield the events of each frame that is due. Stopping early drops the remaining time."""
        frame_count = floor(self._frames_due + 1e-9)
        self._frames_due -= frame_count
        for _ in range(frame_count):
            yield self._pop_frame_events()

    def _pop_frame_events(self) -> list[Any]:
        """Pop events up to the second tap of any button, as a frame registers only one."""
        pressed, tapped, events = set(), set(), []
        for event in self._pending_events:
            if event.type in _PRESS_TYPES:
                if _get_button_id(event) in tapped:
                    break
                pressed.add(_get_button_id(event))
            elif event.type in _PRESS_TYPE_BY_RELEASE_TYPE and _get_button_id(event) in pressed:
                tapped.add(_get_button_id(event))
            events.append(event)
        del self._pending_events[: len(events)]
        return events

    def update_text_input(
        self, field_rect: tuple[int, int, int, int] | None, viewport: Viewport
    ) -> None:
        """Position the IME at an open text field. Text input stays on, as the host may use it."""
        rect = field_rect and viewport.convert_rect(field_rect)
        if rect is not None and rect != self._text_rect and pygame.display.get_init():
            pygame.key.start_text_input()
            pygame.key.set_text_input_rect(rect)
        self._text_rect = rect


def _get_button_id(event: Any) -> object:
    press_type = _PRESS_TYPE_BY_RELEASE_TYPE.get(event.type, event.type)
    return press_type, *map(event.dict.get, ("key", "button", "instance_id"))
