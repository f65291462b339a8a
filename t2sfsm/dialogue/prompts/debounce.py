"""Prevents a player who is tapping through text from answering a question unread."""

from dataclasses import dataclass
from math import dist

import pygame

from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import Context
from t2sfsm.registry import stored

_DEBOUNCE_SECONDS = 0.35
_POINTER_THRESHOLD = 12  # pixels; repeated clicking moves the mouse less than this


@stored("pointer quiet:idle_seconds", name="TapGuard", clocks="pointer idle_seconds")
@dataclass(eq=False)
class ConfirmDebounce:
    """Ignores a person's `confirm` until they pause or move the mouse.

    Each ignored press restarts the interval. A prompt calls `disable` on other deliberate input.
    """

    pointer: tuple[int, int]  # its position when the question opened
    idle_seconds: float = 0.0  # since the question opened, or since the last ignored press

    @classmethod
    def create_disabled(cls) -> ConfirmDebounce:
        """Return a debounce that accepts every press."""
        return cls((0, 0), _DEBOUNCE_SECONDS)

    def filter_press(self, source: str | None, context: Context, dt: float) -> str | None:
        """Return `source`, which is this frame's `confirm` or None, unless it is to be ignored."""
        has_moved = dist(self.pointer, context.input.pointer) > _POINTER_THRESHOLD
        if has_moved or self.idle_seconds >= _DEBOUNCE_SECONDS:
            self.disable()
        elif source is None:
            self.idle_seconds += dt
        elif not (context.input.is_scripted(source) or _is_scripted_click(context)):
            self.idle_seconds = 0.0
            return None
        return source

    def disable(self) -> None:
        """Accept every later press."""
        self.idle_seconds = _DEBOUNCE_SECONDS


def _is_scripted_click(context: Context) -> bool:
    """Detect a test's click, which has a zero motion, a press and a release in one frame."""
    events = {event.type: event for event in context.input.events}
    motion = events.get(pygame.MOUSEMOTION)
    return pygame.MOUSEBUTTONUP in events and getattr(motion, "rel", None) == (0, 0)


def consume_confirm(
    debounce: ConfirmDebounce | None, context: Context, window: TextWindow
) -> str | None:
    """Consume this frame's `confirm`, and return its source unless `debounce` ignores it."""
    source = context.input.take_source("confirm")
    if debounce is None:
        return source
    return debounce.filter_press(source, context, window._get_frame_seconds(context))
