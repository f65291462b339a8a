"""The text and shapes of menus, scaled to the screen and cached."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any, Literal

import pygame

from t2sfsm.dialogue.rendering.cache import get_shared_caches
from t2sfsm.dialogue.rendering.panels import render_rounded_rect
from t2sfsm.dialogue.rendering.text_block import RenderOptions, TextBlock
from t2sfsm.dialogue.style import Rgba, Style, to_color
from t2sfsm.game import Game, PrefetchJob
from t2sfsm.languages import word
from t2sfsm.text import Text, as_text

type Alignment = Literal["left", "center", "right"]

ROW_EMS = 1.78
HEADING_EMS = 2.9
_MIN_TEXT_SIZE = 9  # pixels
_MAX_TEXT_SCALE = 1.5  # the most that text can grow inside a row
_MAX_CACHED_ITEMS = 400


def get_em_size(game: Game) -> int:
    """Return the size of a menu's text in pixels, which is the unit of its layout."""
    width, height = game.size
    return max(12, round(22 * min(width / 800, height / 540)))


class Canvas:
    """Draws in a style's fonts and colours, and caches what it renders.

    The player's text size enlarges text but not rectangles, so a row never moves from under the
    pointer. `get_canvas` shares one instance among screens, so a reopened menu renders nothing.
    """

    def __init__(self, game: Game, style: Style, em: int, options: RenderOptions) -> None:
        self.game = game
        self.style = style
        self.em = em
        self.options = options
        self.scale = min(options.scale, _MAX_TEXT_SCALE)
        self.text_color = to_color(style.color)
        self.accent_color = to_color(style.accent)
        is_light_text = self.text_color.grayscale().r > 110
        contrasting_color = (12, 14, 26) if is_light_text else (240, 236, 226)
        self.background_color = pygame.Color(to_color(style.background or contrasting_color)[:3])
        self.muted_color = self.text_color.lerp(self.background_color, 0.35)
        self._rule_color = self.accent_color.lerp(self.background_color, 0.55)
        self._get_block = lru_cache(_MAX_CACHED_ITEMS)(self._fit_text)
        self._get_box = lru_cache(_MAX_CACHED_ITEMS)(render_rounded_rect)
        self._get_pill = lru_cache(_MAX_CACHED_ITEMS)(_render_pill)

    def translate(self, english: str) -> str:
        """Return a UI string in the player's language."""
        return word(english, self.options.language)

    def draw_text(
        self,
        surface: pygame.Surface,
        text: str | Text,
        rect: pygame.Rect,
        color: pygame.Color | None = None,
        *,
        size: float = 1,
        align: Alignment = "left",
        wrap: bool = False,
    ) -> None:
        """Draw `text`, `size` ems high, centred vertically. It shrinks to fit, then truncates."""
        if text and rect.width > 0:
            rgba = tuple(color or self.text_color)
            block = self._get_block(text, rect.size, rgba, size, align, wrap)
            block.draw(surface, (rect.x, rect.centery - block.page.extent[1] // 2))

    def _fit_text(
        self,
        text: str | Text,
        max_size: tuple[int, int],
        color: Rgba,
        size: float,
        align: Alignment,
        wrap: bool,
    ) -> TextBlock:
        options = self.options._replace(scale=1.0)
        pixels = max(_MIN_TEXT_SIZE, round(self.em * size * self.scale))
        min_pixels = min(pixels, max(_MIN_TEXT_SIZE, round(self.em * size * 0.7)))
        if not wrap:
            max_size = max_size[0], 0  # a page has at least one line
        while True:
            style = self.style.but(size=pixels, align=align, line_spacing=0)
            block = TextBlock(text, max_size, style, options, color=color)
            page = block.page
            if page.end == len(page.styled.chars):
                return block
            if pixels == min_pixels:
                length = len(page.styled.get_plain_text(0, page.end).rstrip())
                text = _add_ellipsis(as_text(text), max(0, length - 2))
                return TextBlock(text, max_size, style, options, color=color)
            pixels = max(min_pixels, pixels * 9 // 10)

    def draw_box(
        self,
        surface: pygame.Surface,
        rect: pygame.Rect,
        color: pygame.Color,
        fill_alpha: int = 255,
        border_alpha: int = 0,
    ) -> None:
        """Draw a rounded rectangle. The alphas are from 0 to 255."""
        if min(rect.size) <= 0:
            return
        radius = min(self.style.radius, 6) * self.em // 22
        rgb = color.r, color.g, color.b
        border = (*rgb, border_alpha) if border_alpha else None
        surface.blit(self._get_box(rect.size, (*rgb, fill_alpha), border, radius), rect)

    def draw_pill(
        self, surface: pygame.Surface, rect: pygame.Rect, color: pygame.Color, alpha: int = 255
    ) -> None:
        """Draw a rectangle with semicircular ends."""
        if min(rect.size) > 0:
            surface.blit(self._get_pill(rect.size, (color.r, color.g, color.b), alpha), rect)

    def draw_highlight(self, surface: pygame.Surface, rect: pygame.Rect) -> None:
        """Mark `rect` as focused."""
        self.draw_box(surface, rect, self.accent_color, 44, 210)

    def draw_heading(self, surface: pygame.Surface, english: str, rect: pygame.Rect) -> None:
        """Draw a screen's heading in `rect`, with a rule under it."""
        if not english:
            return
        em = self.em
        text_rect = rect.inflate(-1.2 * em, -em // 2).move(0, -em // 4)
        size = 1.45 / max(1, self.scale) ** 0.7
        self.draw_text(surface, self.translate(english), text_rect, self.accent_color, size=size)
        rule = pygame.Rect(rect.x, rect.bottom - em // 2, rect.width, max(1, em // 16))
        surface.fill(self._rule_color, rule)

    def draw_scroll_bar(
        self, surface: pygame.Surface, track: pygame.Rect, position: float, visible_fraction: float
    ) -> None:
        """Draw a scroll bar. `position` is 0 at the top of the content and 1 at its bottom."""
        height = max(self.em, round(track.height * visible_fraction))
        y = track.y + round((track.height - height) * position)
        self.draw_pill(surface, track, self.text_color, 40)
        self.draw_pill(surface, track.move_to(y=y, height=height), self.accent_color)


class DeferredCanvas(Canvas):
    """Fills the caches of another canvas. It defers each text, since one may open a font."""

    def __init__(self, canvas: Canvas) -> None:
        vars(self).update(vars(canvas))
        self._deferred_calls: deque[Callable[[], None]] = deque()

    def draw_text(self, *arguments: Any, **options: Any) -> None:
        self._deferred_calls.append(partial(super().draw_text, *arguments, **options))

    def run_deferred_calls(self) -> PrefetchJob:
        """Draw the deferred texts, one per step."""
        yield None
        while self._deferred_calls:
            self._deferred_calls.popleft()()
            yield None


def get_canvas(game: Game, style: Style) -> Canvas:
    """Return the canvas for `style`, the game's size and the player's settings."""
    options = RenderOptions.create(game.assets, game.settings.text_scale, game.settings.language)
    return get_shared_caches(game.assets).memoize(Canvas, 3)(
        game, style, get_em_size(game), options
    )


def _render_pill(size: tuple[int, int], rgb: tuple[int, int, int], alpha: int) -> pygame.Surface:
    oversampled = pygame.Surface((size[0] * 3, size[1] * 3), pygame.SRCALPHA)
    oversampled.fill((*rgb, 0))
    radius = min(size) // 2 * 3
    pygame.draw.rect(oversampled, (*rgb, alpha), oversampled.get_rect(), border_radius=radius)
    return pygame.transform.smoothscale(oversampled, size)


def _add_ellipsis(text: Text, length: int) -> Text:
    """Return the first `length` characters of `text` with their tags, and an ellipsis."""
    spans = [replace(span, end=min(span.end, length)) for span in text.spans if span.start < length]
    return Text(text.plain[:length] + "…", tuple(spans))
