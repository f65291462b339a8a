"""The panel's colours, and its text rendering."""

from bisect import bisect
from functools import lru_cache

import pygame

from t2sfsm.game import Assets

type Color = tuple[int, int, int]

BACKGROUND = (15, 18, 28)
RAISED = (38, 44, 64)
SELECTION = (36, 56, 92)
BRIGHT = (236, 238, 245)
NORMAL = (176, 184, 204)
DIM = (124, 134, 160)
BLUE = (126, 178, 255)
GREEN = (132, 220, 160)
AMBER = (242, 196, 109)
RED = (255, 128, 120)

ROW_HEIGHT = 16
_MAX_CHARACTERS = 120
_FIRST_CJK_FONT_CHARACTER = "\u2190"  # Noto Sans lacks the arrows and most of what follows them


class TextRenderer:
    """Draws cached lines of text. Store it in `Assets`, as its fonts expire when pygame quits."""

    def __init__(self, assets: Assets) -> None:
        self._latin_font = assets.font("Noto Sans", 12)
        self._cjk_font = assets.font("Noto Sans CJK", 12)
        self._render_text = lru_cache(maxsize=512)(self._render_uncached)

    def _render_uncached(
        self, text: str, color: Color, max_width: int
    ) -> tuple[pygame.Surface, int]:
        text = "".join(c if c.isprintable() else " " for c in text[:_MAX_CHARACTERS]) + " "
        font = self._latin_font
        if max(text) >= _FIRST_CJK_FONT_CHARACTER:
            font = self._cjk_font
        if font.size(text)[0] > max_width:
            lengths = range(1, len(text))
            length = bisect(lengths, max_width, key=lambda end: font.size(f"{text[:end]}…")[0])
            text = f"{text[:length]}…"
        return font.render(text, True, color), font.get_ascent()

    def measure_width(self, text: str, color: Color, max_width: int = 10_000) -> int:
        """Return the width of `text` in pixels, after truncation to `max_width`."""
        return self._render_text(text, color, max_width)[0].width

    def draw_left(
        self,
        surface: pygame.Surface,
        text: str,
        color: Color,
        top_left: tuple[int, int],
        max_width: int,
    ) -> int:
        """Draw `text` left-aligned and truncated to `max_width`, and return its right edge."""
        image, ascent = self._render_text(text, color, max_width)
        x, y = top_left
        return surface.blit(image, (x, y + ROW_HEIGHT - 4 - ascent)).right

    def draw_right(
        self,
        surface: pygame.Surface,
        text: str,
        color: Color,
        top_right: tuple[int, int],
        max_width: int,
    ) -> int:
        """Draw `text` right-aligned and truncated to `max_width`, and return its left edge."""
        left = top_right[0] - self.measure_width(text, color, max_width)
        self.draw_left(surface, text, color, (left, top_right[1]), max_width)
        return left
