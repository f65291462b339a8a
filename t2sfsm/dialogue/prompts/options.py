"""The options of a question, and their layout."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache, partial

import pygame

from t2sfsm.dialogue.rendering.panels import clip_surface, draw_triangle, render_highlight
from t2sfsm.dialogue.rendering.text_block import RenderOptions, TextBlock
from t2sfsm.dialogue.style import Style, scale_spacing, to_color
from t2sfsm.registry import stored
from t2sfsm.text import Text, as_text

_MARGIN = 8  # around the rows
_ROW_PADDING_X = 16
_ROW_PADDING_Y = 5
_MEASURED_OPTION_COUNT = 30  # the options that determine a list's width
_MAX_CACHED_BLOCKS = 200


@stored("text enabled line_id hidden")
@dataclass(frozen=True)
class Option:
    """One answer to a question, or one row of a menu.

    Attributes:
        text: The displayed text.
        enabled: If false, the option is dimmed and cannot be chosen.
        line_id: The key that is marked as read when the option is chosen.
        hidden: If true, the option is omitted, and the others keep their indexes in the reply.
    """

    text: str | Text
    enabled: bool = True
    line_id: str | None = None
    hidden: bool = False

    def __post_init__(self) -> None:
        as_text(self.text)


def to_option(option: str | Text | Option) -> Option:
    """Wrap a text in an enabled `Option`."""
    if isinstance(option, Option):
        return option
    return Option(option)


def to_options(options: Iterable[str | Text | Option]) -> tuple[Option, ...]:
    """Convert and validate the `options` argument of a question."""
    if isinstance(options, str | Text):
        raise TypeError(f"options must be a list of texts; got {options!r}. Write [{options!r}].")
    converted = tuple(map(to_option, options))
    if not any(option.enabled and not option.hidden for option in converted):
        raise ValueError(
            "options must contain an enabled option that is not hidden, or the question could "
            f"never be answered; got {list(converted[:4])!r}."
        )
    return converted


def dim_color(color: pygame.Color) -> pygame.Color:
    """Return the translucent form of `color` that marks a disabled option."""
    return pygame.Color(color.r, color.g, color.b, color.a * 2 // 5)


class OptionLayout:
    """The positions of a list's rows. Only visible rows are laid out, however long the list is.

    Attributes:
        rect: The list's frame.
        rows: The index and rectangle of each visible option.
    """

    def __init__(
        self,
        options: tuple[Option, ...],
        area: pygame.Rect,
        style: Style,
        render_options: RenderOptions,
        *,
        fills_area: bool,
        aligns_top: bool,
    ) -> None:
        self.options = options
        self.rect = area.copy()
        self.rows: list[tuple[int, pygame.Rect]] = []
        self._area = area.copy()
        self._style = style
        self._render_options = render_options
        self._fills_area = fills_area
        self._aligns_top = aligns_top
        self._margin = scale_spacing(style, _MARGIN)
        self._padding_x = scale_spacing(style, _ROW_PADDING_X)
        self._padding_y = scale_spacing(style, _ROW_PADDING_Y)
        self._reset_blocks()
        self._get_highlight = cache(partial(render_highlight, style=style))
        if not fills_area:
            self._shrink_width()

    def _shrink_width(self) -> None:
        indexes = range(len(self.options))[:_MEASURED_OPTION_COUNT]
        text_width = max(self._get_block(index).page.extent[0] for index in indexes)
        content_width = text_width + 2 * (self._margin + self._padding_x)
        self.rect.width = min(self._area.width, max(content_width, self._area.width * 2 // 5))
        self.rect.centerx = self._area.centerx
        if self._style.align != "left" or len(indexes) < len(self.options):
            self._reset_blocks()  # the blocks are aligned to, or wrapped at, the previous width

    def _reset_blocks(self) -> None:
        # A bound method would be a cycle, and keep the rendered text until a full collection.
        size = self.rect.width - 2 * (self._margin + self._padding_x), self._area.height
        create_block = partial(_create_block, self.options, size, self._style, self._render_options)
        self._get_block = lru_cache(_MAX_CACHED_BLOCKS)(create_block)

    def _measure_row(self, index: int) -> int:
        em = round(self._style.size * self._render_options.scale)
        return (self._get_block(index).page.extent[1] or em) + 2 * self._padding_y

    def count_fitting_rows(self, indexes: range) -> int:
        """Return how many of the first options in `indexes` fit in the area: at least one."""
        remaining_height = self._area.height - 2 * self._margin
        for count, index in enumerate(indexes):
            remaining_height -= self._measure_row(index)
            if remaining_height < 0:
                return max(1, count)
        return len(indexes)

    def scroll_to(self, top_index: int) -> None:
        """Position the rows from the option `top_index`."""
        if self.rows and self.rows[0][0] == top_index:
            return
        indexes = range(top_index, len(self.options))
        indexes = indexes[: self.count_fitting_rows(indexes)]
        heights = [self._measure_row(index) for index in indexes]
        if not self._fills_area:
            self.rect.height = self._area.height
            if len(indexes) == len(self.options):
                self.rect.height = sum(heights) + 2 * self._margin
            if not self._aligns_top:
                self.rect.bottom = self._area.bottom
        self.rows = []
        inner = self.rect.inflate(-2 * self._margin, -2 * self._margin)
        y = inner.top
        for index, height in zip(indexes, heights, strict=True):
            self.rows.append((index, pygame.Rect(inner.x, y, inner.width, height)))
            y += height

    def draw(self, surface: pygame.Surface, focus: int, time: float) -> None:
        """Draw the visible rows and the scroll arrows, without the frame."""
        rect, accent = self.rect, self._style.accent
        with clip_surface(surface, rect):
            for index, row in self.rows:
                if index == focus:
                    surface.blit(self._get_highlight(row.size), row)
                position = row.x + self._padding_x, row.y + self._padding_y
                self._get_block(index).draw(surface, position, time=time)
            size = self._margin // 2
            if self.rows[0][0] > 0:
                draw_triangle(surface, accent, (rect.centerx, rect.top + size // 2), -size)
            if self.rows[-1][0] < len(self.options) - 1:
                draw_triangle(surface, accent, (rect.centerx, rect.bottom - 1 - size // 2), size)


def _create_block(
    options: tuple[Option, ...],
    size: tuple[int, int],
    style: Style,
    render_options: RenderOptions,
    index: int,
) -> TextBlock:
    color = to_color(style.color)
    if not options[index].enabled:
        color = dim_color(color)
    return TextBlock(options[index].text, size, style, render_options, color=color)
