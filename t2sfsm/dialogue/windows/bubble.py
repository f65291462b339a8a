"""A speech bubble that follows an actor."""

from typing import Any

import pygame

from t2sfsm.dialogue.style import Style, scale_spacing, to_color
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.dialogue.windows.view import View
from t2sfsm.registry import stored

_TAIL_SIZE = 8


@stored("actor")
class Bubble(TextWindow):
    """A window that follows `actor.rect` and shrinks to its text. Pass it to a line as `window`.

    Args:
        actor: The speaker.
        style: The bubble's style.
        size: The maximum size of the frame.
    """

    takes_any_line = False
    shrinks_to_text = True

    def __init__(
        self, actor: Any, style: Style | None = None, size: tuple[int, int] = (260, 120)
    ) -> None:
        super().__init__(((0, 0), size), style or Style(size=16, padding=10, marker=False))
        self.actor = actor

    def anchor(self) -> tuple[float, float]:
        """Return the screen position of the tail's tip. Override this to apply a camera."""
        x, y = self.actor.rect.midtop
        return x, y

    def _get_speaker_rect(self) -> pygame.Rect:
        """Return the speaker's screen rectangle, which is empty if the actor has no `rect`."""
        x, y = self.anchor()
        size = self.actor.rect.size if hasattr(self.actor, "rect") else (0, 0)
        return pygame.Rect((0, 0), size).move_to(midtop=(round(x), round(y)))

    def draw(self, surface: pygame.Surface) -> None:
        has_prompt = self.passage is not None and self.passage.prompt is not None
        if has_prompt or self._is_speaker_near_screen():  # a prompt must always be visible
            super().draw(surface)

    def _is_speaker_near_screen(self) -> bool:
        """Return whether the speaker is on the screen, or within half a bubble of it."""
        if self.game is None or (self.passage is None and self._framed_passage is None):
            return True
        return self._get_speaker_rect().inflate(self.rect.size).colliderect((0, 0), self.game.size)

    def frame_rect(self, view: View) -> pygame.Rect:
        speaker_rect = self._get_speaker_rect()
        tail_size = scale_spacing(self.style, _TAIL_SIZE)
        rect = pygame.Rect((0, 0), view.used_size)
        rect.midbottom = speaker_rect.centerx, speaker_rect.top - tail_size
        if self.game is None:
            return rect
        fits_below = speaker_rect.bottom + tail_size + rect.height <= self.game.size[1]
        if rect.top < 0 and fits_below:  # clamping it to the screen would cover the speaker
            rect.top = speaker_rect.bottom + tail_size
        return rect.clamp((0, 0), self.game.size)

    def draw_frame(
        self, surface: pygame.Surface, rect: pygame.Rect, style: Style, opacity: float
    ) -> None:
        super().draw_frame(surface, rect, style, opacity)
        x, y = map(round, self.anchor())
        is_above_or_below = rect.left < x < rect.right and not rect.top <= y <= rect.bottom
        if style.background is None or not is_above_or_below:
            return
        size = scale_spacing(self.style, _TAIL_SIZE)
        tail = pygame.Surface((2 * size, size), pygame.SRCALPHA)
        corners = [(0, 0), (2 * size - 2, 0), (size - 1, size - 1)]
        pygame.draw.polygon(tail, to_color(style.background), corners)
        top = rect.bottom - 1
        if y < rect.top:
            tail = pygame.transform.flip(tail, False, True)
            top = rect.top - size + 1
        tail.set_alpha(round(255 * opacity))
        surface.blit(tail, (x - size, top))
