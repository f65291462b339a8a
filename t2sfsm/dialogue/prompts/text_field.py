"""A one-line text field, with a caret, IME composition and an on-screen keyboard."""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import pygame
from wcwidth import iter_graphemes

from t2sfsm.dialogue.prompts.debounce import ConfirmDebounce, consume_confirm
from t2sfsm.dialogue.prompts.screen_keyboard import (
    ERASE_KEY,
    SUBMIT_KEY,
    ScreenKeyboard,
    get_keyboard_size,
)
from t2sfsm.dialogue.rendering.panels import clip_surface
from t2sfsm.dialogue.rendering.text_block import UNBOUNDED, RenderOptions, TextBlock
from t2sfsm.dialogue.style import Style, scale_spacing, to_color
from t2sfsm.dialogue.windows.passage import Passage
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import Context, Game, PrefetchJob, get_device
from t2sfsm.registry import stored
from t2sfsm.stage import Input
from t2sfsm.text import LINE_HEIGHT, Span, Text

_PADDING_X = 16
_PADDING_Y = 12
_KEYBOARD_GAP = 6
_CONTROL_CHARACTER = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")
_EDITING_KEYS_BY_ACTION = frozendict(
    left=pygame.K_LEFT, right=pygame.K_RIGHT, erase=pygame.K_BACKSPACE
)
_PAD_EVENTS = pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERAXISMOTION


@stored(
    "value max_length composing:composition selected:is_selected keyboard guard:debounce caret?",
    name="Field",
)
@dataclass(eq=False)
class TextField:
    """The prompt of `AskText`. `max_length` counts graphemes."""

    value: str
    max_length: int
    composition: str = ""  # the IME's uncommitted text
    is_selected: bool = True  # the default value starts selected, so the first edit replaces it
    keyboard: ScreenKeyboard = field(default_factory=ScreenKeyboard)
    debounce: ConfirmDebounce | None = None
    caret: int | None = None  # an offset in `value`; None is its end

    @staticmethod
    def convert_format_1_fields(fields: dict[str, Any]) -> dict[str, Any]:
        return {"keyboard": ScreenKeyboard()} | fields

    # Input

    def handle_input(self, context: Context, window: TextWindow) -> tuple[str] | None:
        """Consume this frame's input. Return `(text,)` when non-blank text is submitted."""
        player_input = context.input
        # Keys that edit or commit a composition belong to the IME, whichever event comes first.
        is_composing = bool(self.composition) or any(
            event.type == pygame.TEXTEDITING and event.text for event in player_input.events
        )
        for (
            event
        ) in player_input.events:  # in order: some input methods send Backspace and then text
            if event.type == pygame.TEXTEDITING:
                self._update_composition(event)
            elif event.type == pygame.TEXTINPUT:
                self.composition = ""
                self._insert_text(_CONTROL_CHARACTER.sub("", event.text))
                self.keyboard = ScreenKeyboard(self.keyboard.page)  # moves its focus to OK
            elif event.type == pygame.KEYDOWN and not is_composing:
                self._handle_editing_key(event.key)
        confirm_source = consume_confirm(self.debounce, context, window)
        if is_composing:
            _discard_presses(player_input)
            return None
        self._handle_editing_actions(player_input, window)
        if player_input.pointer_moved:
            self.keyboard.focus_point(window, self._get_rects(window)[1], player_input.pointer)
        key = confirm_source and self._handle_confirm(confirm_source, player_input.pointer, window)
        if key == ERASE_KEY:
            self._delete_grapheme(-1)
        elif key and key != SUBMIT_KEY:
            self._insert_text(key)
        if key != SUBMIT_KEY or _is_blank(self.value):
            return None
        _discard_presses(
            player_input
        )  # a letter typed in this frame must not act once the field closes
        return (self.value.strip(),)

    def _update_composition(self, event: pygame.Event) -> None:
        # IBus and Fcitx split a composition of over 31 bytes into chunks, each with its own offset
        # and length. Elsewhere these describe a selection, which lies within the text.
        start = getattr(event, "start", 0)
        if event.text and start > 0 and event.length == len(event.text):
            self.composition = self.composition[:start] + event.text
        else:
            self.composition = event.text
        if event.text:
            self._insert_text("")  # deletes the selection

    def _handle_editing_key(self, key: int) -> None:
        if key == pygame.K_HOME:
            self._set_caret(0)
        elif key == pygame.K_END:
            self._set_caret(len(self.value))
        elif key == pygame.K_LEFT:
            self._set_caret(0 if self.is_selected else self._find_adjacent_boundary(-1))
        elif key == pygame.K_RIGHT:
            self._set_caret(self._find_adjacent_boundary(1))
        elif key == pygame.K_BACKSPACE:
            self._delete_grapheme(-1)
        elif key == pygame.K_DELETE:
            self._delete_grapheme(1)

    def _handle_editing_actions(self, player_input: Input, window: TextWindow) -> None:
        """Handle the input that has no key event: repeats, a controller, and other bindings."""
        has_pad_event = any(event.type in _PAD_EVENTS for event in player_input.events)
        if has_pad_event or "pad" in map(get_device, player_input.down):
            row_step = player_input.repeat("down") - player_input.repeat("up")
            column_step = player_input.repeat("right") - player_input.repeat("left")
            if row_step or column_step:
                self.keyboard.move_focus(window, row_step, column_step)
                self._disable_debounce()
        handled_keys = {event.key for event in player_input.events if event.type == pygame.KEYDOWN}
        for action, key in _EDITING_KEYS_BY_ACTION.items():
            if player_input.repeat(action) and key not in handled_keys:
                self._handle_editing_key(key)
        if player_input.is_key_repeating(pygame.K_DELETE):
            self._handle_editing_key(pygame.K_DELETE)

    def _handle_confirm(
        self, source: str, pointer: tuple[int, int], window: TextWindow
    ) -> str | None:
        """Return the on-screen key that `confirm` from `source` presses, or None."""
        field_rect, keyboard_rect = self._get_rects(window)
        if source != "mouse_left":
            if get_device(source) == "pad":
                return self.keyboard.press_focused_key(window)
            return SUBMIT_KEY
        if self.keyboard.focus_point(window, keyboard_rect, pointer):
            return self.keyboard.press_focused_key(window)
        if field_rect.collidepoint(pointer):
            block, text_rect = self._lay_out_text(window, field_rect)
            x = pointer[0] - text_rect.x
            offsets = self._get_boundaries()
            self._set_caret(min(offsets, key=lambda offset: abs(_get_caret_x(block, offset) - x)))
        return None

    # Editing

    def _split_at_caret(self) -> tuple[str, str]:
        if self.caret is None:
            return self.value, ""
        return self.value[: self.caret], self.value[self.caret :]

    def _get_boundaries(self) -> list[int]:
        """Return the offsets of the grapheme boundaries of `value`, including both ends."""
        return list(accumulate(map(len, iter_graphemes(self.value)), initial=0))

    def _find_adjacent_boundary(self, step: int) -> int:
        """Return the grapheme boundary after the caret, or before it if `step` is negative."""
        caret = len(self._split_at_caret()[0])
        if step < 0:
            return max((offset for offset in self._get_boundaries() if offset < caret), default=0)
        return min((offset for offset in self._get_boundaries() if offset > caret), default=caret)

    def _set_caret(self, offset: int) -> None:
        self.caret = offset
        self.is_selected = False
        self._disable_debounce()

    def _insert_text(self, text: str) -> None:
        """Replace the selection with `text`, or insert as much of it as fits at the caret."""
        before, after = self._split_at_caret()
        if self.is_selected:
            before = after = ""
        # A default value may exceed `max_length`; an insertion never removes any of it.
        before_length = len(list(iter_graphemes(before)))
        capacity = max(before_length, self.max_length - len(list(iter_graphemes(after))))
        before = "".join(list(iter_graphemes(before + text))[:capacity])
        self.value = before + after
        self._set_caret(len(before))

    def _delete_grapheme(self, step: int) -> None:
        """Delete the selection, or else the grapheme beside the caret in the direction `step`."""
        if self.is_selected:
            self._insert_text("")
            return
        caret = len(self._split_at_caret()[0])
        start, end = sorted((caret, self._find_adjacent_boundary(step)))
        self.value = self.value[:start] + self.value[end:]
        self._set_caret(start)

    def _disable_debounce(self) -> None:
        if self.debounce is not None:
            self.debounce.disable()

    # Layout and drawing

    def get_rect(self, window: TextWindow) -> pygame.Rect:
        """Return the field's rectangle on the screen."""
        return self._get_rects(window)[0]

    def _get_rects(self, window: TextWindow) -> tuple[pygame.Rect, pygame.Rect]:
        """Return the field, next to its question, and beyond it the keyboard, shrunk to fit."""
        area, aligns_top = window._get_choices_area()
        keyboard_area, _ = window.prompt_room()  # `choices_rect` may be too narrow for the keys
        style = window.style
        em = round(style.size * window.scale)
        gap = scale_spacing(style, _KEYBOARD_GAP)
        width = em * max(self.max_length, 8) + 2 * scale_spacing(style, _PADDING_X)
        height = round(em * LINE_HEIGHT) + 2 * scale_spacing(style, _PADDING_Y)
        field_rect = pygame.Rect(0, 0, min(width, area.width), height)
        width, height = get_keyboard_size(window)
        height = min(height, max(height // 2, area.height - field_rect.height - gap))
        screen = pygame.Rect((0, 0), window.game.size if window.game else area.bottomright)
        height = max(0, min(height, screen.height - field_rect.height - gap))
        keyboard_rect = pygame.Rect(0, 0, min(width, keyboard_area.width), height)
        if aligns_top:
            field_rect.top = area.top
            keyboard_rect.top = field_rect.bottom + gap
        else:
            field_rect.bottom = area.bottom
            keyboard_rect.bottom = field_rect.top - gap
        field_rect.centerx = area.centerx
        keyboard_rect.centerx = keyboard_area.centerx
        # On a small screen, the pair covers the question rather than leave the screen.
        bounds = field_rect.union(keyboard_rect)
        offset = bounds.clamp(screen).y - bounds.y
        field_rect.y += offset
        keyboard_rect.y += offset
        return field_rect, keyboard_rect

    def _get_displayed_caret(self) -> int:
        return len(self._split_at_caret()[0]) + len(self.composition)

    def _lay_out_text(
        self, window: TextWindow, field_rect: pygame.Rect
    ) -> tuple[TextBlock, pygame.Rect]:
        """Return the text, and its rectangle when scrolled so that the caret is visible."""
        style = window.style
        before, after = self._split_at_caret()
        create_block = window._caches.memoize(_create_block)
        block = create_block(before, self.composition, after, style, window._get_render_options())
        padding = scale_spacing(style, _PADDING_X), scale_spacing(style, _PADDING_Y)
        inner = field_rect.inflate(-2 * padding[0], -2 * padding[1])
        scroll = max(0, _get_caret_x(block, self._get_displayed_caret()) - inner.width)
        return block, pygame.Rect(inner.x - scroll, inner.y, block.page.extent[0], inner.height)

    def draw(self, surface: pygame.Surface, window: TextWindow) -> None:
        """Draw the field, and the keyboard if the player last used a mouse or a controller."""
        style = window.style
        field_rect, keyboard_rect = self._get_rects(window)
        block, text_rect = self._lay_out_text(window, field_rect)
        accent = to_color(style.accent)
        window._get_panel(field_rect.size, style).draw(surface, field_rect.topleft)
        with clip_surface(surface, field_rect.inflate(-scale_spacing(style, _PADDING_X), 0)):
            if self.is_selected and self.value:
                surface.fill(accent.lerp("black", 0.65), text_rect)
            block.draw(surface, text_rect.topleft)
            if window.time % 1 < 0.6:
                x = text_rect.x + _get_caret_x(block, self._get_displayed_caret())
                surface.fill(accent, (x, text_rect.y, scale_spacing(style, 2), text_rect.height))
        if window.game is not None and window.game.controls.last_device != "keyboard":
            self.keyboard.draw(surface, window, keyboard_rect)


def _is_blank(text: str) -> bool:
    """Return whether `text` has only spaces and invisible format characters."""
    return all(char.isspace() or unicodedata.category(char) == "Cf" for char in text)


def _discard_presses(player_input: Input) -> None:
    while player_input.take_any():
        pass


def _create_block(
    before: str, composition: str, after: str, style: Style, options: RenderOptions
) -> TextBlock:
    underline = Span("u", len(before), len(before) + len(composition))
    # The zero-width space prevents the layout from trimming trailing spaces.
    text = Text(f"{before}{composition}{after}\u200b", (underline,))
    return TextBlock(text, (UNBOUNDED, 0), style.but(align="left"), options)


def _get_caret_x(block: TextBlock, offset: int) -> int:
    """Return the x position that follows the first `offset` characters of a one-line block."""
    for piece in block.page.lines[0].pieces:
        if piece.start < max(1, offset) <= piece.end:
            width = piece.face.measure_width(piece.text[: offset - piece.start], piece.is_rtl)
            if piece.is_rtl:
                return piece.x + piece.width - width
            return piece.x + width
    return block.page.extent[0]


def prerender_keyboard(window: TextWindow, game: Game) -> PrefetchJob:
    """Render the on-screen keyboard for a later question in `window`.

    It measures a plain window with the same rectangle and style, so that no method of a subclass
    is called for a question that was never asked.
    """
    plain_window = TextWindow(window.rect, window.style)
    plain_window.game = game
    plain_window.passage = window.passage or Passage(Text(""))
    text_field = TextField("", 1)
    _, keyboard_rect = text_field._get_rects(plain_window)
    yield from text_field.keyboard.prerender(plain_window, keyboard_rect.size)
