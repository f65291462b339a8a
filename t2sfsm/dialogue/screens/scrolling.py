"""A screen of scrolling paragraphs, which is the base of the backlog and the credits."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import Any, NamedTuple

import pygame

from t2sfsm.dialogue.rendering.cache import get_shared_caches
from t2sfsm.dialogue.rendering.images import create_null_surface
from t2sfsm.dialogue.rendering.panels import clip_surface, draw_triangle
from t2sfsm.dialogue.rendering.text_block import UNBOUNDED, TextBlock
from t2sfsm.dialogue.screens.canvas import HEADING_EMS, ROW_EMS, Canvas, get_em_size
from t2sfsm.dialogue.screens.screen import Screen, get_centered_rect, get_drag_position
from t2sfsm.dialogue.style import Style
from t2sfsm.game import Context, Game, PrefetchJob
from t2sfsm.machine import StateMachine
from t2sfsm.registry import stored
from t2sfsm.text import Text

_PARAGRAPH_GAP_EMS = 0.7
_QUOTE_INDENT_EMS = 0.9
_SCROLL_STEP_EMS = 3
_MAX_CACHED_BLOCKS = 24  # paragraphs that stay rendered for the next screen that opens


class Paragraph(NamedTuple):
    """A text, which is indented beside a vertical rule if it has a `rule_color`."""

    text: Text
    rule_color: pygame.Color | None = None


class _LaidOutParagraph(NamedTuple):
    block: TextBlock
    rule_color: pygame.Color | None
    height: int
    end: int  # the distance of its far edge from where the screen opens


class _Regions(NamedTuple):
    heading: pygame.Rect
    viewport: pygame.Rect
    arrows: dict[int, pygame.Rect]  # by direction: -1 is up, and 1 is down
    track: pygame.Rect
    back_button: pygame.Rect


class _Column:
    """A screen's paragraphs, which are laid out only as far as they are needed."""

    def __init__(
        self,
        entries: Sequence[Any],
        format_entry: Callable[[Any], Paragraph],
        canvas: Canvas,
        width: int,
    ) -> None:
        self.entries = entries
        self.paragraphs: list[_LaidOutParagraph] = []
        self._format_entry = format_entry
        self._canvas = canvas
        self._style = canvas.style.but(size=round(canvas.em * 0.92), align="auto")
        self._width = width

    def lay_out_until(self, distance: float) -> int:
        """Lay out paragraphs until one ends past `distance`. Return the end of the last one."""
        end = self.paragraphs[-1].end if self.paragraphs else 0
        while end <= distance and len(self.paragraphs) < len(self.entries):
            text, rule_color = self._format_entry(self.entries[len(self.paragraphs)])
            block = self.create_block(text, is_indented=rule_color is not None)
            if self.paragraphs:
                end += round(_PARAGRAPH_GAP_EMS * self._canvas.em)
            height = block.page.extent[1]
            end += height
            self.paragraphs.append(_LaidOutParagraph(block, rule_color, height, end))
        return end

    def create_block(self, text: Text, is_indented: bool) -> TextBlock:
        """Return the block for `text`, which may be cached from an earlier screen."""
        options = self._canvas.options
        width = self._width - is_indented * round(_QUOTE_INDENT_EMS * self._canvas.em)
        create_block = get_shared_caches(options.assets).memoize(TextBlock, _MAX_CACHED_BLOCKS)
        return create_block(text, (width, UNBOUNDED), self._style, options)

    def find_visible_range(self, start: int, stop: int) -> range:
        """Return the indexes of the paragraphs between the distances `start` and `stop`."""
        self.lay_out_until(stop)
        first_index = bisect_right(self.paragraphs, start, key=lambda paragraph: paragraph.end)
        last_index = bisect_right(self.paragraphs, stop, key=lambda paragraph: paragraph.end)
        return range(first_index, min(last_index + 1, len(self.paragraphs)))


@stored("style scrolled:scroll_offset")
class ScrollingText(Screen):
    """A scene that shows paragraphs until it is dismissed."""

    title = ""
    _opens_at_bottom = False

    def __init__(self, style: Style | None = None) -> None:
        super().__init__()
        self.style = style or Style()
        self.scroll_offset = 0  # pixels from where it opened

    def _list_entries(self, game: Game) -> Sequence[Any]:
        """Return one entry per paragraph, starting with the one at which the screen opens.

        This is called again only when the language or the text size changes.
        """
        raise NotImplementedError

    def _format_entry(self, game: Game, entry: Any) -> Paragraph:
        raise NotImplementedError

    @property
    def _menu_style(self) -> Style:
        return self.style

    # Input

    def update(self, context: Context, machine: StateMachine) -> None:
        if machine is context.game.machine:
            context.scene = context.input.scene = self
            self._handle_input(context)
        super().update(context, machine)

    def _handle_input(self, context: Context) -> None:
        player_input, game = context.input, context.game
        confirm_source = player_input.take_source("confirm")
        is_wheel_down = player_input.repeat("scroll_down")
        is_down = is_wheel_down or player_input.repeat("down")
        is_up = player_input.repeat("up") or player_input.repeat("scroll_up")
        is_past_end = self._opens_at_bottom and is_wheel_down and not self.scroll_offset
        if is_down != is_up:
            self._scroll_down(game, is_down - is_up)
        is_confirmed = confirm_source is not None
        is_click = confirm_source == "mouse_left"
        if (is_click or player_input.pointer_moved) and self._handle_scroll_bar(context, is_click):
            is_confirmed = False
        if (
            is_past_end
            or is_confirmed
            or any(map(player_input.take, ("cancel", "pause", "backlog")))
        ):
            self.finish()

    def _handle_scroll_bar(self, context: Context, is_click: bool) -> bool:
        """Handle a press on the scroll bar or its arrows, and return whether there is one."""
        game = context.game
        for direction, arrow in self._get_regions(game).arrows.items():
            if is_click and arrow.collidepoint(context.input.pointer):
                self._scroll_down(game, 3 * direction)
                return True
        position = get_drag_position(
            context, self._get_regions(game).track, is_click, get_em_size(game)
        )
        if position is None:
            return False
        if self._opens_at_bottom:
            position = 1 - position
        total_height = self._get_column(self._get_canvas(game)).lay_out_until(inf)
        view_height = self._get_regions(game).viewport.height
        self._scroll_to(game, round(position * total_height - view_height / 2))
        return True

    def _scroll_down(self, game: Game, step_count: int) -> None:
        if self._opens_at_bottom:
            step_count = -step_count
        self._scroll_to(
            game, self.scroll_offset + step_count * _SCROLL_STEP_EMS * get_em_size(game)
        )

    def _scroll_to(self, game: Game, offset: int) -> None:
        view_height = self._get_regions(game).viewport.height
        content_end = self._get_column(self._get_canvas(game)).lay_out_until(offset + view_height)
        self.scroll_offset = max(0, min(offset, content_end - view_height))

    # Layout

    def _get_content_rect(self, game: Game) -> pygame.Rect:
        return get_centered_rect(game, 34, 40)

    def _get_regions(self, game: Game) -> _Regions:
        return self._caches.memoize(self._compute_regions)(game, tuple(game.size))

    def _compute_regions(self, game: Game, screen_size: tuple[int, ...]) -> _Regions:
        """Lay out the screen. `screen_size` is only part of the cache key."""
        rect, em = self._get_content_rect(game), get_em_size(game)
        height = rect.height - (HEADING_EMS + ROW_EMS + 0.4) * em
        viewport = pygame.Rect(
            rect.x + 0.6 * em, rect.y + HEADING_EMS * em, rect.w - 2.4 * em, height
        )
        up_arrow = pygame.Rect(viewport.right, viewport.y, 1.8 * em, 1.8 * em)
        down_arrow = up_arrow.move_to(bottom=viewport.bottom)
        track = pygame.Rect(0, 0, max(3, em // 4), max(1, down_arrow.top - up_arrow.bottom))
        track.midtop = up_arrow.midbottom
        return _Regions(
            heading=rect.move_to(height=HEADING_EMS * em),
            viewport=viewport,
            arrows={-1: up_arrow, 1: down_arrow},
            track=track,
            back_button=pygame.Rect(rect.x, rect.bottom - ROW_EMS * em, 7 * em, ROW_EMS * em),
        )

    def _get_column(self, canvas: Canvas) -> _Column:
        width = self._get_regions(canvas.game).viewport.width
        return self._caches.memoize(self._create_column)(canvas, width)

    def _create_column(self, canvas: Canvas, width: int) -> _Column:
        format_entry = partial(self._format_entry, canvas.game)
        return _Column(self._list_entries(canvas.game), format_entry, canvas, width)

    # Drawing

    def prerender(self, game: Game) -> PrefetchJob:
        yield from super().prerender(game)
        canvas = self._get_canvas(game)
        column = self._get_column(canvas)
        remaining_height = self._get_regions(game).viewport.height
        for entry in column.entries:
            text, rule_color = self._format_entry(game, entry)
            block = column.create_block(text, is_indented=rule_color is not None)
            yield from block.prerender()
            remaining_height -= block.page.extent[1]
            if remaining_height < 0:
                break
        self._draw_content(create_null_surface(), canvas)

    def _draw_content(self, surface: pygame.Surface, canvas: Canvas) -> None:
        em = canvas.em
        heading, viewport, _, _, back_button = self._get_regions(canvas.game)
        canvas.draw_heading(surface, self.title, heading)
        column = self._get_column(canvas)
        indexes = column.find_visible_range(
            self.scroll_offset, self.scroll_offset + viewport.height
        )
        with clip_surface(surface, viewport):
            for index in indexes:
                self._draw_paragraph(surface, column.paragraphs[index], viewport, em)
        if indexes:
            # Laying out every paragraph would take 40 ms, so the later ones count as average.
            estimated_height = (
                column.paragraphs[indexes[-1]].end * len(column.entries) / indexes.stop
            )
            self._draw_scroll_bar(surface, canvas, viewport.height, estimated_height)
        canvas.draw_highlight(surface, back_button)
        canvas.draw_text(surface, canvas.translate("Back"), back_button.inflate(-1.2 * em, 0))

    def _draw_paragraph(
        self, surface: pygame.Surface, paragraph: _LaidOutParagraph, viewport: pygame.Rect, em: int
    ) -> None:
        height = paragraph.height
        end = paragraph.end - self.scroll_offset
        x, y = viewport.x, viewport.y + end - height
        if self._opens_at_bottom:
            y = viewport.bottom - end
        if paragraph.rule_color is not None:
            rule = pygame.Rect(x, y + em // 5, max(2, em // 8), height - em // 4)
            surface.fill(paragraph.rule_color, rule.clip(viewport))
            x += round(_QUOTE_INDENT_EMS * em)
        paragraph.block.draw(surface, (x, y))

    def _draw_scroll_bar(
        self, surface: pygame.Surface, canvas: Canvas, view_height: int, total_height: float
    ) -> None:
        if total_height <= view_height:
            return
        em = canvas.em
        position = min(1, self.scroll_offset / (total_height - view_height))
        if self._opens_at_bottom:
            position = 1 - position
        regions = self._get_regions(canvas.game)
        canvas.draw_scroll_bar(surface, regions.track, position, view_height / total_height)
        is_enabled = {-1: position > 0, 1: position < 1}
        for direction, arrow in regions.arrows.items():
            if is_enabled[direction]:
                tip = arrow.centerx, arrow.centery + direction * (em // 5)
                draw_triangle(surface, canvas.accent_color, tip, direction * (em * 2 // 5))
