"""The base of all menus: a heading and rows, for mouse, keyboard and controller."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import pygame

from t2sfsm.dialogue.lines.questions import Menu
from t2sfsm.dialogue.prompts.choices import Choices, find_enabled_index
from t2sfsm.dialogue.prompts.debounce import ConfirmDebounce, consume_confirm
from t2sfsm.dialogue.prompts.options import Option, dim_color
from t2sfsm.dialogue.rendering.images import create_null_surface
from t2sfsm.dialogue.scenes.rows import BACK_LABEL, Rows, create_rows
from t2sfsm.dialogue.screens.canvas import HEADING_EMS, ROW_EMS, Canvas, DeferredCanvas, get_em_size
from t2sfsm.dialogue.screens.screen import Screen, get_centered_rect, get_drag_position
from t2sfsm.dialogue.style import Style
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import Context, Game, PrefetchJob
from t2sfsm.machine import State, StateMachine
from t2sfsm.registry import stored
from t2sfsm.stage import Scene
from t2sfsm.text import Text

_WIDTH_UNITS_PER_EM = 18  # converts `MenuScene.width`

type RowRects = dict[int, pygame.Rect]
"""The rectangle of each visible row, by index."""


@stored("window back focus top=_top_row guard=_debounce?")
class MenuScene(Screen):
    """A scene that shows a titled list over the blurred game, until `cancel` or `pause`.

    A subclass supplies `title`, `labels` and `choose`. A long list scrolls, except for a last row
    called "Back". Its size follows `game.size`, and not the size of its style.

    Args:
        style: The fonts and colours.
        back: The scene that replaces this one when it closes.
    """

    title = ""
    width = 300
    """The approximate width of the list in pixels, in a game of 640 by 480."""
    can_save = True
    _is_cancellable = True
    _debounce: ConfirmDebounce | None = None
    _top_row = 0  # the first visible row

    def __init__(self, style: Style | None = None, *, back: Scene | None = None) -> None:
        super().__init__()
        self.window = self.add(TextWindow((0, 0, 0, 0), (style or Style()).but(scales=False)))
        self.back = back
        self.focus = 0
        self._top_row = 0

    def labels(self, game: Game) -> Sequence[str | Text | Option]:
        """Return the rows. This is called in every frame, so they may change while it is open.

        A `str` is translated by `t2sfsm.game.WORDS`. Rich text may have icons, and an `Option` may
        be disabled or hidden.
        """
        raise NotImplementedError

    def choose(self, context: Context, label: str) -> State | None:
        """Act on the chosen row.

        Args:
            context: The current frame's context.
            label: The row's untranslated text. For rich text, that is without tags and without
                leading or trailing spaces.

        Returns:
            None, or a state to run before the list opens again.
        """
        raise NotImplementedError

    def note(self, game: Game, label: str) -> str | Text:
        """Return the text at the right of the row `label`, such as a price."""
        return ""

    def close(self) -> None:
        """End this scene, and replace it with `back` if that is not None."""
        if self.back is None:
            self.finish()
        else:
            self.replace(self.back)

    @property
    def choices(self) -> Choices | None:
        """The list while it is open, and otherwise None."""
        match self.machine.stack[:2]:
            case (Menu() as menu, _RowLoop(is_menu_open=True)):
                return menu.menu
        return None

    def rect_of(self, game: Game, label: str) -> pygame.Rect | None:
        """Return the screen rectangle of the row `label`, or None if it is scrolled out of view.

        Raises:
            ValueError: There is no such row.
        """
        labels = self._refresh_rows(game).labels
        if label not in labels:
            raise ValueError(f"label must be one of {labels}; got {label!r}.")
        return self._get_row_rects(game).get(labels.index(label))

    # Rows. `labels` may parse markup, so it is called once per update or draw, not once per use.

    @cached_property
    def _current_rows(self) -> Rows | None:
        """The latest result of `_refresh_rows`. As a `cached_property`, it is not saved."""
        return None

    def _refresh_rows(self, game: Game) -> Rows:
        specs = tuple(self.labels(game))
        self._current_rows = self._caches.memoize(create_rows)(specs, game.settings.language)
        return self._current_rows

    def _get_rows(self, game: Game) -> Rows:
        return self._current_rows or self._refresh_rows(game)

    def _get_focused_label(self, game: Game) -> str:
        return self._get_rows(game).labels[self.focus]

    # Updating

    def update(self, context: Context, machine: StateMachine) -> None:
        game = context.game
        if machine is not game.machine:
            super().update(context, machine)
            return
        if self.machine.is_idle():
            self._on_open(context)
        self._sync_choices(game)
        super().update(context, machine)
        self._sync_choices(game)
        if self._is_cancellable and context.input.take("pause"):
            self.close()

    def _on_open(self, context: Context) -> None:
        options = self._refresh_rows(context.game).options
        self.focus = min(self.focus, len(options) - 1)
        if not options[self.focus].enabled:
            self.focus = find_enabled_index(options, self.focus, 1, wraps=True)
        self.machine.push(_RowLoop())

    def after_load(self) -> None:
        """Convert the open list of a format 1 save."""
        self._adopt_choices()

    def _adopt_choices(self) -> Choices | None:
        """Return the open list, converted so that this scene handles its input and draws it."""
        choices, passage = self.choices, self.window.passage
        if choices is not None and passage is not None and not isinstance(choices, _SceneChoices):
            choices = _SceneChoices(
                choices.options, choices.focus, cancellable=self._is_cancellable
            )
            passage.prompt = choices
        return choices

    def _sync_choices(self, game: Game) -> None:
        """Update the open list from `labels`, and scroll its focus into view."""
        choices, menu = self._adopt_choices(), self.machine.top
        if choices is not None and isinstance(menu, Menu):
            options = self._refresh_rows(game).options
            if options != choices.options:
                menu.options = choices.options = options
            choices.focus = min(choices.focus, len(options) - 1)
            self._set_focus(game, choices.focus)

    def _handle_input(self, context: Context) -> tuple[int | None] | None:
        """Consume this frame's input. The result is that of `Choices.handle_input`."""
        player_input, game = context.input, context.game
        options = self._get_rows(game).options
        confirm_source = consume_confirm(self._debounce, context, self.window)
        is_click = confirm_source == "mouse_left"
        scroll_step = player_input.repeat("scroll_down") - player_input.repeat("scroll_up")
        if scroll_step:
            self._scroll_rows(game, scroll_step)
        is_on_row = False
        if is_click or player_input.pointer_moved:
            is_on_row = self._handle_pointer(context, is_click)
        vertical_step = player_input.repeat("down") - player_input.repeat("up")
        if vertical_step:
            self._set_focus(
                game, find_enabled_index(options, self.focus, vertical_step, wraps=True)
            )
        horizontal_step = player_input.repeat("right") - player_input.repeat("left")
        if horizontal_step:
            self._handle_horizontal_step(context, horizontal_step)
        if confirm_source is None:
            if self._is_cancellable and player_input.take("cancel"):
                return (None,)
            return None
        if is_click and not (is_on_row and self._handle_row_click(context)):
            return None
        # The focus stays on a row that becomes disabled, so a repeated press buys nothing else.
        if not options[self.focus].enabled:
            return None
        return (self.focus,)

    def _handle_pointer(self, context: Context, is_click: bool) -> bool:
        """Focus the enabled row under the pointer, and return whether there is one."""
        options = self._get_rows(context.game).options
        for index, rect in self._get_row_rects(context.game).items():
            if rect.collidepoint(context.input.pointer) and options[index].enabled:
                self.focus = index
                return True
        self._handle_scroll_control(context, is_click)
        return False

    def _handle_horizontal_step(self, context: Context, step: int) -> None:
        """Handle `left`, for which `step` is -1, or `right`, for which it is 1."""

    def _handle_row_click(self, context: Context) -> bool:
        """Handle a click on the focused row, and return whether it chooses that row."""
        return True

    def _handle_scroll_control(self, context: Context, is_click: bool) -> None:
        game = context.game
        position = get_drag_position(context, self._get_track(game), is_click, get_em_size(game))
        if position is not None:
            visible_count, total_count = self._count_scrolling_rows(game)
            top_row = round(position * total_count - visible_count / 2)
            self._scroll_rows(game, top_row - self._top_row)

    def _scroll_rows(self, game: Game, step: int) -> None:
        visible_count, total_count = self._count_scrolling_rows(game)
        self._top_row = max(0, min(total_count - visible_count, self._top_row + step))
        if self.focus < total_count:
            self.focus = max(self._top_row, min(self._top_row + visible_count - 1, self.focus))

    def _set_focus(self, game: Game, index: int) -> None:
        """Focus a row, and scroll by the least amount that makes it visible."""
        self.focus = index
        visible_count, total_count = self._count_scrolling_rows(game)
        if index < total_count:
            self._top_row = max(index - visible_count + 1, min(self._top_row, index))
        self._top_row = max(0, min(self._top_row, total_count - visible_count))

    # Layout. It depends only on `game.size` and the row count, so that clicks replay exactly.

    @property
    def _menu_style(self) -> Style:
        return self.window.style

    @property
    def _heading_ems(self) -> float:
        return HEADING_EMS if self.title else 0

    def _get_content_rect(self, game: Game) -> pygame.Rect:
        list_ems = len(self._get_rows(game).labels) * _get_row_height(game) / get_em_size(game)
        width_ems = self.width / _WIDTH_UNITS_PER_EM
        return get_centered_rect(game, width_ems, self._heading_ems + list_ems + 0.1)

    def _count_scrolling_rows(self, game: Game) -> tuple[int, int]:
        """Return the visible and the total number of rows, without a pinned "Back"."""
        labels = self._get_rows(game).labels
        pinned_count = int(labels[-1] == BACK_LABEL)
        total_count = len(labels) - pinned_count
        height = self._get_content_rect(game).height - round(self._heading_ems * get_em_size(game))
        capacity = max(1, height // _get_row_height(game) - pinned_count)
        return min(total_count, capacity), total_count

    def _get_list_rect(self, game: Game) -> pygame.Rect:
        rect = self._get_content_rect(game)
        rect.y += round(self._heading_ems * get_em_size(game))
        rect.height = self._count_scrolling_rows(game)[0] * _get_row_height(game)
        return rect

    def _get_track(self, game: Game) -> pygame.Rect:
        """Return the scroll bar's track, at the right of the list."""
        rect, em = self._get_list_rect(game), get_em_size(game)
        return pygame.Rect(rect.right + em // 4, rect.y, max(3, em // 4), rect.height)

    def _get_row_rects(self, game: Game) -> RowRects:
        visible_count, total_count = self._count_scrolling_rows(game)
        top_row = max(0, min(self._top_row, total_count - visible_count))
        pinned_indexes = range(total_count, len(self._get_rows(game).labels))
        indexes = [*range(top_row, top_row + visible_count), *pinned_indexes]
        first_rect = self._get_list_rect(game).move_to(height=_get_row_height(game))
        return {
            index: first_rect.move(0, position * first_rect.height)
            for position, index in enumerate(indexes)
        }

    # Drawing

    def draw(self, surface: pygame.Surface) -> None:
        self._current_rows = None
        super().draw(surface)

    def prerender(self, game: Game) -> PrefetchJob:
        yield from super().prerender(game)
        canvas = DeferredCanvas(self._get_canvas(game))
        for _ in self._draw_in_steps(create_null_surface(), canvas):
            yield from canvas.run_deferred_calls()

    def _draw_content(self, surface: pygame.Surface, canvas: Canvas) -> None:
        if self.choices is None and (self.window.passage or self in canvas.game.scenes[:-1]):
            return  # a line or a scene that `choose` returned replaces the list
        for _ in self._draw_in_steps(surface, canvas):
            pass

    def _draw_in_steps(self, surface: pygame.Surface, canvas: Canvas) -> PrefetchJob:
        """Draw the list, yielding between rows so that prerendering can pause there."""
        game = canvas.game
        rows = self._get_rows(game)
        heading_rect = self._get_content_rect(game).move_to(height=self._heading_ems * canvas.em)
        self._draw_heading(surface, canvas, heading_rect)
        for index, rect in self._get_row_rects(game).items():
            yield None
            if index == self.focus:
                canvas.draw_highlight(surface, rect)
            self._draw_row(surface, canvas, rows.labels[index], rows.options[index], rect)
        yield None
        self._draw_scroll_control(surface, canvas)
        yield None

    def _draw_heading(self, surface: pygame.Surface, canvas: Canvas, rect: pygame.Rect) -> None:
        canvas.draw_heading(surface, self.title, rect)

    def _draw_row(
        self, surface: pygame.Surface, canvas: Canvas, label: str, option: Option, rect: pygame.Rect
    ) -> None:
        text_color, note_color = canvas.text_color, canvas.accent_color
        if not option.enabled:
            text_color, note_color = dim_color(text_color), dim_color(note_color)
        text_rect = rect.inflate(-1.2 * canvas.em, 0)
        note = label and self.note(canvas.game, label)
        if note:
            text_rect.width //= 2
            note_rect = text_rect.move(text_rect.width, 0)
            canvas.draw_text(surface, note, note_rect, note_color, size=0.9, align="right")
        canvas.draw_text(surface, option.text, text_rect, text_color)

    def _draw_scroll_control(self, surface: pygame.Surface, canvas: Canvas) -> None:
        visible_count, total_count = self._count_scrolling_rows(canvas.game)
        if visible_count < total_count:
            position = min(1, self._top_row / (total_count - visible_count))
            track = self._get_track(canvas.game)
            canvas.draw_scroll_bar(surface, track, position, visible_count / total_count)


def _get_row_height(game: Game) -> int:
    return round(ROW_EMS * get_em_size(game))


@stored(name="_Rows")
class _SceneChoices(Choices):
    """The choices of a `MenuScene`, which handles their input and draws them."""

    def handle_input(self, context: Context, window: TextWindow) -> tuple[int | None] | None:
        scene = window.scene
        assert isinstance(scene, MenuScene)
        scene.focus = self.focus
        answer = scene._handle_input(context)
        if self.focus != scene.focus:
            self.focus = scene.focus
            self.announce_focus(context)
        return answer

    def draw(self, surface: pygame.Surface, window: TextWindow) -> None:
        pass


@stored("asked:is_menu_open", name="_Choosing")
@dataclass(eq=False)
class _RowLoop:
    """Repeatedly opens a scene's rows as a `Menu`, so that tools see an ordinary question."""

    is_menu_open: bool = False

    def update(self, context: Context, machine: StateMachine[Context, MenuScene]) -> None:
        scene, game = machine.owner, context.game
        if not self.is_menu_open:
            options = list(scene._refresh_rows(game).options)
            focus = min(scene.focus, len(options) - 1)
            # A `Menu` focuses only an enabled option. `_sync_choices` restores the flag.
            options[focus] = replace(options[focus], enabled=True)
            scene.window.rect = scene._get_content_rect(game)
            menu = Menu(options, window=scene.window, focus=focus, cancellable=True)
            machine.push_all([menu, _RowLoop(is_menu_open=True)])
        elif machine.result is None:
            scene.close()
        else:
            scene.focus = machine.result
            state = scene.choose(context, scene._get_focused_label(game))
            if state is None:
                machine.push(_RowLoop())
            else:
                machine.push_all([state, _RowLoop()])
