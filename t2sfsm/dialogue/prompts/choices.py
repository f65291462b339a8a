"""An open list of options: its focus, its scrolling and its input."""

from dataclasses import dataclass
from itertools import chain

import pygame

from t2sfsm.dialogue.prompts.debounce import ConfirmDebounce, consume_confirm
from t2sfsm.dialogue.prompts.options import Option, OptionLayout
from t2sfsm.dialogue.rendering.text_block import RenderOptions
from t2sfsm.dialogue.style import Style
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import Context
from t2sfsm.registry import stored

_MIN_FITTED_SCALE = 0.85  # options shrink to this text size to fit `choices_rect`, then scroll


@stored("options focus fills_window cancellable top:top_index guard:debounce")
@dataclass(eq=False)
class Choices:
    """An open list of options.

    Attributes:
        options: The options that are not hidden.
        focus: The index in `options` of the focused one.
    """

    options: tuple[Option, ...]
    focus: int
    fills_window: bool = False
    cancellable: bool = False
    top_index: int = 0  # the first visible option
    debounce: ConfirmDebounce | None = None

    def handle_input(self, context: Context, window: TextWindow) -> tuple[int | None] | None:
        """Consume this frame's input.

        Returns:
            `(index,)` for a choice, `(None,)` for `cancel`, and otherwise None.
        """
        player_input = context.input
        previous_focus = self.focus
        confirm_source = consume_confirm(self.debounce, context, window)
        is_click = confirm_source == "mouse_left"
        hovered_index = None
        if player_input.pointer_moved or is_click:
            hovered_index = self._find_option(player_input.pointer, window)
        if hovered_index is not None:
            self.focus = hovered_index
        step = player_input.repeat("down") - player_input.repeat("up")
        if step and self.debounce is not None:
            self.debounce.disable()
        self.focus = find_enabled_index(self.options, self.focus, step, wraps=True)
        layout = self.get_layout(window)
        if len(layout.rows) < len(self.options):
            step = player_input.take("scroll_down") - (
                self.top_index > 0 and player_input.take("scroll_up")
            )
            self.focus = find_enabled_index(self.options, self.focus, step, wraps=False)
        self.scroll_to_focus(layout)
        if self.focus != previous_focus:
            self.announce_focus(context)
        if confirm_source is None:
            if self.cancellable and player_input.take("cancel"):
                return (None,)
            return None
        if is_click and hovered_index != self.focus:
            return None
        return (self.focus,)

    def announce_focus(self, context: Context) -> None:
        """Send the text of the focused option to `game.listeners`."""
        context.game.announce("focus", None, str(self.options[self.focus].text))

    def _find_option(self, point: tuple[int, int], window: TextWindow) -> int | None:
        for index, rect in self.get_layout(window).rows:
            if rect.collidepoint(point) and self.options[index].enabled:
                return index
        return None

    def scroll_to_focus(self, layout: OptionLayout) -> None:
        """Scroll by the least amount that makes the focused option visible in `layout`."""
        if self.focus > layout.rows[-1][0]:
            self.top_index = self.focus + 1 - layout.count_fitting_rows(range(self.focus, -1, -1))
        self.top_index = min(self.top_index, self.focus)

    def get_layout(self, window: TextWindow) -> OptionLayout:
        """Return the positions of the visible rows for `window`."""
        if self.fills_window:
            area, aligns_top = window.rect, True
        else:
            area, aligns_top = window._get_choices_area()
        shrinks_to_fit = window.choices_rect is not None and not self.fills_window
        # The key has the id of `options`, since hashing 100,000 of them would take 20 ms a frame.
        layout = window._caches.memoize(Choices._create_layout)(
            self,
            id(self.options),
            tuple(area),
            aligns_top,
            shrinks_to_fit,
            window.style,
            window._get_render_options(),
        )
        layout.scroll_to(self.top_index)
        return layout

    def _create_layout(
        self,
        options_id: int,
        area: tuple[int, ...],
        aligns_top: bool,
        shrinks_to_fit: bool,
        style: Style,
        render_options: RenderOptions,
    ) -> OptionLayout:
        """Lay out `options`. The layout references them, so `options_id` cannot be reused."""
        while True:
            layout = OptionLayout(
                self.options,
                pygame.Rect(area),
                style,
                render_options,
                fills_area=self.fills_window,
                aligns_top=aligns_top,
            )
            if not shrinks_to_fit or render_options.scale <= _MIN_FITTED_SCALE:
                return layout
            if layout.count_fitting_rows(range(len(self.options))) == len(self.options):
                return layout
            scale = max(_MIN_FITTED_SCALE, render_options.scale * 0.88)
            render_options = render_options._replace(scale=scale)

    def draw(self, surface: pygame.Surface, window: TextWindow) -> None:
        """Draw the visible options beside or inside `window`."""
        layout = self.get_layout(window)
        window._get_panel(layout.rect.size, window.style).draw(surface, layout.rect.topleft)
        layout.draw(surface, self.focus, window.time)


def find_enabled_index(options: tuple[Option, ...], start: int, step: int, *, wraps: bool) -> int:
    """Return the next enabled option's index in the direction `step`, or else `start`."""
    if not step:
        return start
    indexes = range(len(options))[::step]
    position = indexes.index(start)
    candidates = chain(indexes[position + 1 :], indexes[:position] if wraps else ())
    return next((index for index in candidates if options[index].enabled), start)
