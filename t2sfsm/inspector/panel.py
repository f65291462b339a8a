"""Drawing the inspector's panel, and hit-testing clicks on it."""

from collections.abc import Callable
from functools import partial
from statistics import fmean
from typing import Any

import pygame
from pygame import Rect, Surface

from t2sfsm.inspector import theme
from t2sfsm.inspector.playback import TIMED_FRAME_COUNT, Playback
from t2sfsm.inspector.profiler import Profiler
from t2sfsm.inspector.theme import ROW_HEIGHT, TextRenderer
from t2sfsm.inspector.tree_rows import Row
from t2sfsm.inspector.tree_view import TreeView, get_bounds

type DragHandler = Callable[[tuple[int, int]], object]

_MARGIN = 8
_INDENT = 10
_COST_ROW_COUNT = 4
_MIN_HEIGHT_FOR_TIMES = 320
_MIN_WIDTH_FOR_COLUMN = 540  # on a narrower surface, a column would cover nearly half
_ROW_COLORS = frozendict(
    scene=theme.BLUE,
    actor=theme.BRIGHT,
    sprite=theme.NORMAL,
    variable=theme.NORMAL,
    running=theme.GREEN,
    pending=theme.NORMAL,
    branch=theme.DIM,
    ended=theme.AMBER,
    warning=theme.RED,
)


class Panel:
    """A column at one side of the surface, or a band across a narrow one.

    `buttons`, `sliders` and `rows` record the last drawn layout, against which clicks are tested.
    """

    def __init__(self, playback: Playback, tree_view: TreeView, profiler: Profiler) -> None:
        self.rect = Rect()
        self.buttons: dict[str, tuple[Rect, Callable[[], object]]] = {}
        self.sliders: dict[str, tuple[Rect, DragHandler]] = {}
        self.rows: list[tuple[Rect, Row, Any]] = []
        self._playback = playback
        self._tree_view = tree_view
        self._profiler = profiler
        self._game = playback.game
        self._is_on_other_side = False

    def handle_click(self, point: tuple[int, int]) -> DragHandler | None:
        """Handle a click at `point`, and return the handler of a drag that starts there."""
        for rect, drag_handler in self.sliders.values():
            if rect.collidepoint(point):
                drag_handler(point)
                return drag_handler
        for rect, callback in self.buttons.values():
            if rect.collidepoint(point):
                callback()
        for rect, _, subject in self.rows:
            if rect.collidepoint(point):
                self._tree_view.toggle_subject(subject)
        return None

    def switch_side(self) -> None:
        """Move the panel to the opposite edge."""
        self._is_on_other_side = not self._is_on_other_side

    @property
    def _text(self) -> TextRenderer:
        assets = self._game.assets
        return assets.get_or_create(("inspector text",), partial(TextRenderer, assets))

    def draw(self, surface: Surface, *, is_visible: bool) -> None:
        """Draw the panel or, if it is hidden, only a label for a paused or slowed game."""
        self.buttons, self.sliders, self.rows = {}, {}, []
        if not is_visible:
            self._draw_status_label(surface)
            return
        bounds = get_bounds(self._tree_view.selected)
        if bounds and self._tree_view.is_selection_in_game():
            pygame.draw.rect(surface, theme.BLUE, bounds.inflate(6, 6), 2, border_radius=4)
        if surface.width < _MIN_WIDTH_FOR_COLUMN:
            self._draw_band(surface)
        else:
            self._draw_column(surface)

    def _draw_background(self, surface: Surface) -> None:
        background = Surface(self.rect.size)
        background.fill(theme.BACKGROUND)
        background.set_alpha(240)
        surface.blit(background, self.rect)
        pygame.draw.rect(surface, theme.RAISED, self.rect, 1)

    def _draw_band(self, surface: Surface) -> None:
        """The frame number shares a row with the buttons, which leaves more rows for the tree."""
        self.rect = Rect(0, 0, surface.width, surface.height * 2 // 5)
        if self._is_on_other_side:
            self.rect.bottom = surface.height
        self._draw_background(surface)
        area = self.rect.inflate(-2 * _MARGIN, -4)
        header = _split_top(area, ROW_HEIGHT + 2)
        color = theme.AMBER if self._playback.paused else theme.BRIGHT
        number_width = header.width // 5
        number = f"{self._game.frame:,}"
        self._text.draw_left(surface, number, color, (header.x, header.y + 2), number_width)
        self._draw_buttons(surface, header.move(number_width, 0).clip(header))
        if self._playback.timeline is not None:
            self._draw_timeline(surface, _split_top(area, 10))
        self._draw_tree(surface, area)

    def _draw_column(self, surface: Surface) -> None:
        self.rect = Rect(0, 0, min(420, surface.width * 15 // 32), surface.height)
        if not self._is_on_other_side:
            self.rect.right = surface.width
        self._draw_background(surface)
        area = self.rect.inflate(-2 * _MARGIN, -_MARGIN)
        self._draw_heading(surface, _split_top(area, ROW_HEIGHT + 4))
        self._draw_buttons(surface, _split_top(area, ROW_HEIGHT + 4))
        self._draw_timeline(surface, _split_top(area, ROW_HEIGHT + 8))
        if surface.height >= _MIN_HEIGHT_FOR_TIMES:
            self._draw_costs(surface, _split_bottom(area, _COST_ROW_COUNT * ROW_HEIGHT))
            self._draw_times(surface, _split_bottom(area, 2 * ROW_HEIGHT + 20))
        self._draw_tree(surface, area)

    def _draw_status_label(self, surface: Surface) -> None:
        if self._playback.paused:
            label = "Paused (F2)"
        elif self._playback.speed < 1:
            label = "Slow motion (F6)"
        else:
            return
        rect = Rect(0, 4, self._text.measure_width(label, theme.AMBER) + 10, ROW_HEIGHT + 4)
        rect.right = surface.width - 4
        pygame.draw.rect(surface, theme.BACKGROUND, rect, border_radius=5)
        self._text.draw_left(surface, label, theme.AMBER, (rect.x + 6, rect.y + 2), rect.width)

    def _draw_heading(self, surface: Surface, area: Rect) -> None:
        text, label = self._text, f"Frame {self._game.frame:,}"
        right = text.draw_left(surface, label, theme.BRIGHT, area.topleft, area.width)
        if self._playback.paused:
            right = text.draw_left(surface, "paused", theme.AMBER, (right + 4, area.y), area.width)
        text.draw_right(surface, "F1 Hide   F7 Move", theme.DIM, area.topright, area.right - right)

    def _draw_buttons(self, surface: Surface, area: Rect) -> None:
        playback, text = self._playback, self._text
        is_slow = playback.speed < 1
        pause_label, slow_label = "F2 Pause", "F6 Slow"
        if playback.paused:
            pause_label = "F2 Play"
        if is_slow:
            slow_label = f"F6 ×{playback.speed:.2g}"
        buttons = [
            ("pause", pause_label, playback.toggle_pause, playback.paused),
            ("back", "F3 Back", playback.step_back, False),
            ("step", "F4 Step", playback.step_forward, False),
            ("slow", slow_label, playback.slow_down, is_slow),
        ]
        pitch = (area.width + 4) // len(buttons)
        for index, (name, label, callback, is_active) in enumerate(buttons):
            rect = Rect(area.x + index * pitch, area.y, pitch - 4, area.height)
            fill_color, color = theme.RAISED, theme.BRIGHT
            if is_active:
                fill_color, color = theme.AMBER, theme.BACKGROUND
            elif name == "back" and playback.timeline is None:
                color = theme.DIM
            pygame.draw.rect(surface, fill_color, rect, border_radius=5)
            if text.measure_width(label, color) > rect.width + 4:
                label = label.partition(" ")[0]  # only the key
            left = rect.centerx + 2 - text.measure_width(label, color) // 2
            text.draw_left(surface, label, color, (left, rect.y + 2), area.width)
            self.buttons[name] = rect, callback

    def _draw_timeline(self, surface: Surface, area: Rect) -> None:
        if self._playback.timeline is None:
            hint = "Game(rewind=True) adds a timeline"
            self._text.draw_left(surface, hint, theme.DIM, (area.x, area.y + 4), area.width)
            return
        frames = self._playback.timeline.frames
        track = Rect(area.x + 5, area.centery - 1, area.width - 10, 4)
        frame_span = max(1, len(frames) - 1)
        offset = track.width * (self._game.frame - frames[0]) // frame_span
        pygame.draw.rect(surface, theme.RAISED, track, border_radius=2)
        pygame.draw.rect(surface, theme.BLUE, (track.topleft, (offset, 4)), border_radius=2)
        pygame.draw.aacircle(surface, theme.BRIGHT, (track.x + offset, track.centery), 5)

        def seek_to_point(point: tuple[int, int]) -> None:
            self._playback.go_to(frames[0] + round((point[0] - track.x) * frame_span / track.width))

        self.sliders["timeline"] = area, seek_to_point

    def _draw_tree(self, surface: Surface, area: Rect) -> None:
        timeline = self._playback.timeline
        if timeline is not None and timeline.has_skipped:
            hint = Row(0, "warning", "For every frame: history.interval = 1")
            self._draw_row(surface, _split_top(area, ROW_HEIGHT), hint)
        rows, extent = self._tree_view.get_visible_rows(max(1, area.height // ROW_HEIGHT))
        for index, (row, subject) in enumerate(rows):
            rect = Rect(area.x, area.y + index * ROW_HEIGHT, area.width - 4, ROW_HEIGHT)
            if subject is self._tree_view.selected:
                surface.fill(theme.SELECTION, rect.inflate(8, 0))
            self._draw_row(surface, rect, row)
            self.rows.append((rect, row, subject))
        if extent != (0, 1):
            self._draw_scroll_bar(surface, area, *extent)

    def _draw_scroll_bar(self, surface: Surface, area: Rect, start: float, end: float) -> None:
        track = Rect(area.right - 4, area.y, _MARGIN + 4, area.height)
        thumb = Rect(area.right + 1, 0, 4, max(16, area.height * (end - start)))
        thumb.y = area.y + round(area.height * start)
        pygame.draw.rect(surface, theme.DIM, thumb.clamp(track), border_radius=2)

        def scroll_to_point(point: tuple[int, int]) -> None:
            fraction = (point[1] - track.y) / (track.height - 1)
            self._tree_view.scroll_to_fraction(pygame.math.clamp(fraction, 0, 1))

        self.sliders["scroll"] = track, scroll_to_point

    def _draw_row(self, surface: Surface, rect: Rect, row: Row) -> None:
        text, color = self._text, _ROW_COLORS[row.kind]
        left = rect.x + min(row.depth * _INDENT, rect.width // 2)
        for x in range(rect.x + _INDENT + 2, left - 2, _INDENT):
            surface.fill(theme.RAISED, (x, rect.y, 1, ROW_HEIGHT))
        if row.kind == "running":
            y = rect.centery
            pygame.draw.polygon(surface, color, [(left, y - 3), (left + 3, y), (left, y + 3)])
        if row.kind in ("running", "pending"):
            left += 8
        right = rect.right
        note = row.note.replace("[", "").replace("]", "")
        if note:
            unused_width = right - left - text.measure_width(row.label, color) - 4
            note_width = max((right - left) * 3 // 5, unused_width)
            right = text.draw_right(surface, note, theme.DIM, rect.topright, note_width) - 4
        text.draw_left(surface, row.label, color, (left, rect.y), right - left)

    def _draw_times(self, surface: Surface, area: Rect) -> None:
        playback, text, budget = self._playback, self._text, self._game.frame_duration
        surface.fill(theme.RAISED, (area.x, area.y + 3, area.width, 1))
        step_time, draw_time = fmean(playback.step_times or [0]), fmean(playback.draw_times or [0])
        label = f"step {step_time * 1e3:.2f} ms    draw {draw_time * 1e3:.2f} ms"
        color = theme.RED if step_time + draw_time > budget else theme.NORMAL
        top = area.y + 7
        text.draw_left(surface, label, color, (area.x, top), area.width)
        text.draw_right(surface, f"of {budget * 1e3:.1f}", theme.DIM, (area.right, top), area.width)
        graph = Rect(area.x, area.y + ROW_HEIGHT + 9, area.width, ROW_HEIGHT + 6)
        pygame.draw.rect(surface, theme.RAISED, graph, 1)
        bar_count = min(graph.width // 2, TIMED_FRAME_COUNT)
        for index, seconds in enumerate(list(playback.step_times)[-bar_count:]):
            load = (seconds + draw_time) / budget
            height = max(1, round(graph.height * min(1, load)))
            bar = graph.x + index * graph.width // bar_count, graph.bottom - height, 2, height
            surface.fill(theme.RED if load > 1 else theme.GREEN, bar)

    def _draw_costs(self, surface: Surface, area: Rect) -> None:
        costs, text = self._profiler.costs, self._text
        prefix = "≈ " * (self._profiler.stride > 1)
        for name, seconds in costs[:_COST_ROW_COUNT]:
            rect = _split_top(area, ROW_HEIGHT)
            bar_width = round(rect.width * seconds / costs[0][1])
            surface.fill(theme.RAISED, (rect.x, rect.y + 1, bar_width, ROW_HEIGHT - 2))
            cost = f"{prefix}{seconds * 1e3:.3f} ms"
            right = text.draw_right(surface, cost, theme.NORMAL, rect.topright, rect.width)
            text.draw_left(surface, name, theme.NORMAL, (rect.x + 4, rect.y), right - rect.x - 8)


def _split_top(area: Rect, height: int) -> Rect:
    """Remove a strip of `height` from the top of `area`, and return it."""
    strip = Rect(area.topleft, (area.width, height))
    area.y += height
    area.height -= height
    return strip


def _split_bottom(area: Rect, height: int) -> Rect:
    """Remove a strip of `height` from the bottom of `area`, and return it."""
    area.height -= height
    return Rect(area.bottomleft, (area.width, height))
