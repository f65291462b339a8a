"""Ready-made menus for saving and loading: pages of slots with thumbnails."""

import io
from collections.abc import Sequence
from functools import lru_cache, partial
from math import ceil

import pygame

from t2sfsm.dialogue.prompts.options import Option, dim_color
from t2sfsm.dialogue.rendering.cache import get_shared_caches
from t2sfsm.dialogue.rendering.images import copy_opaque, scale_to_cover
from t2sfsm.dialogue.scenes.confirm import Load, Save, confirm_and_execute
from t2sfsm.dialogue.scenes.menu import MenuScene, RowRects
from t2sfsm.dialogue.scenes.rows import BACK_LABEL
from t2sfsm.dialogue.screens.canvas import HEADING_EMS, ROW_EMS, Canvas, get_em_size
from t2sfsm.dialogue.screens.screen import get_centered_rect
from t2sfsm.game import Context, Game, LoadRequest
from t2sfsm.languages import word
from t2sfsm.saving import Slot, get_rotation_names

_ROWS_PER_COLUMN = 3
_TWO_COLUMN_MIN_EMS = 32
_MAX_TAB_COUNT = 7
_MAX_CACHED_SLOTS = 64
_AUTOSAVE_SLOTS = ("auto", *get_rotation_names("auto"))


class _SlotScene(MenuScene):
    """Slots run down each column and then to the next page, so `down` reaches them all.

    The scene draws what is on the disk but does not store it, so a replay needs no save files.
    """

    can_save = False
    slots: Sequence[str] = (*map(str, range(1, 19)), "quick", *_AUTOSAVE_SLOTS)

    def _get_slot_names(self) -> dict[str, str]:
        """Return each slot's name by its label."""
        return _label_slots(tuple(self.slots))

    def labels(self, game: Game) -> Sequence[str | Option]:
        return [*self._get_slot_names(), BACK_LABEL]

    def note(self, game: Game, label: str) -> str:
        if label == BACK_LABEL:
            return ""
        slot, has_file = self._get_slot(game, label)
        if slot is not None:
            return f"{slot.time:%Y-%m-%d %H:%M}"
        return word("Damaged" if has_file else "Empty", game.settings.language)

    def _get_slot(self, game: Game, label: str) -> tuple[Slot | None, bool]:
        """Return a slot's save if it is readable, and whether the slot has a file."""
        read_slot = self._caches.memoize(_read_slot, _MAX_CACHED_SLOTS)
        return read_slot(game, self._get_slot_names()[label])

    # Input

    def _handle_horizontal_step(self, context: Context, step: int) -> None:
        slot_count = self._count_slots(context.game)
        if self.focus >= slot_count:
            self._scroll_rows(context.game, step)
            return
        column, row = divmod(self.focus, _ROWS_PER_COLUMN)
        column = (column + step) % ceil(slot_count / _ROWS_PER_COLUMN)
        self._set_focus(context.game, min(column * _ROWS_PER_COLUMN + row, slot_count - 1))

    def _scroll_rows(self, game: Game, step: int) -> None:
        """Turn `step` pages."""
        page_size, slot_count = self._get_page_size(game), self._count_slots(game)
        page = max(0, min(ceil(slot_count / page_size) - 1, self._get_page(game) + step))
        self._top_row = page * page_size
        if self.focus < slot_count:
            self.focus = min(self._top_row + self.focus % page_size, slot_count - 1)

    def _set_focus(self, game: Game, index: int) -> None:
        self.focus = index
        if index < self._count_slots(game):
            self._top_row = index - index % self._get_page_size(game)

    def _handle_scroll_control(self, context: Context, is_click: bool) -> None:
        game = context.game
        for page, tab in self._get_tab_rects(game).items():
            if is_click and tab.collidepoint(context.input.pointer):
                self._scroll_rows(game, page - self._get_page(game))

    # Layout

    def _count_slots(self, game: Game) -> int:
        return len(self._get_rows(game).labels) - 1

    def _get_content_rect(self, game: Game) -> pygame.Rect:
        return get_centered_rect(game, 40, 22.6)

    def _get_page_size(self, game: Game) -> int:
        if self._get_content_rect(game).width >= _TWO_COLUMN_MIN_EMS * get_em_size(game):
            return 2 * _ROWS_PER_COLUMN
        return _ROWS_PER_COLUMN

    def _get_page(self, game: Game) -> int:
        return self._top_row // self._get_page_size(game)

    def _get_row_rects(self, game: Game) -> RowRects:
        rect, em = self._get_content_rect(game), get_em_size(game)
        page_size, slot_count = self._get_page_size(game), self._count_slots(game)
        gap = round(0.4 * em)
        top = rect.y + round(HEADING_EMS * em)
        back_button = pygame.Rect(rect.x, rect.bottom - ROW_EMS * em, 6 * em, ROW_EMS * em)
        column_width = (rect.width + gap) // (page_size // _ROWS_PER_COLUMN)
        row_height = (back_button.top - top) // _ROWS_PER_COLUMN
        first_card = pygame.Rect(rect.x, top, column_width - gap, row_height - gap)
        rects = {}
        for index in range(self._top_row, min(self._top_row + page_size, slot_count)):
            column, row = divmod(index - self._top_row, _ROWS_PER_COLUMN)
            rects[index] = first_card.move(column * column_width, row * row_height)
        rects[slot_count] = back_button
        return rects

    def _get_tab_rects(self, game: Game) -> dict[int, pygame.Rect]:
        """Return the buttons of the pages around the current one, by page index."""
        page_count = ceil(self._count_slots(game) / self._get_page_size(game))
        if page_count < 2:
            return {}
        first_page = min(self._get_page(game) - _MAX_TAB_COUNT // 2, page_count - _MAX_TAB_COUNT)
        pages = range(max(0, first_page), page_count)[:_MAX_TAB_COUNT]
        side = round(ROW_EMS * get_em_size(game))
        last_tab = pygame.Rect(0, 0, side, side)
        last_tab.bottomright = self._get_content_rect(game).bottomright
        return {page: last_tab.move((page - pages[-1]) * side, 0) for page in pages}

    # Drawing

    def _draw_row(
        self, surface: pygame.Surface, canvas: Canvas, label: str, option: Option, rect: pygame.Rect
    ) -> None:
        if label == BACK_LABEL:
            super()._draw_row(surface, canvas, label, option, rect)
            return
        game, em = canvas.game, canvas.em
        slot, _ = self._get_slot(game, label)
        canvas.draw_box(surface, rect, canvas.text_color, 12, 36)
        inner = rect.inflate(-0.7 * em, -0.7 * em)
        image_rect = pygame.Rect((0, 0), game.size).fit(inner.move_to(width=inner.width * 0.44))
        image_rect.left = inner.left
        _draw_thumbnail(surface, canvas, slot, image_rect)
        colors = [canvas.accent_color, canvas.muted_color, canvas.text_color]
        if slot is None:
            colors[0] = canvas.muted_color
        if not option.enabled:
            colors = list(map(dim_color, colors))
            canvas.draw_box(surface, image_rect, canvas.background_color, 150)
        name_color, note_color, label_color = colors
        text_left = image_rect.right + em // 2
        name_rect = pygame.Rect(text_left, inner.y, inner.right - text_left, round(1.2 * em))
        note_rect = name_rect.move_to(y=name_rect.bottom, height=round(0.9 * em))
        size_factor = max(1, canvas.scale) ** -0.5  # a card has less spare space than a row
        canvas.draw_text(surface, option.text, name_rect, name_color, size=0.9 * size_factor)
        note = self.note(game, label)
        canvas.draw_text(surface, note, note_rect, note_color, size=0.66 * size_factor)
        if slot is not None:
            label_rect = name_rect.move_to(
                y=note_rect.bottom, height=rect.bottom - note_rect.bottom
            )
            text = " ".join(slot.label.split())
            canvas.draw_text(
                surface, text, label_rect.inflate(0, -em // 4), label_color, size=0.72, wrap=True
            )

    def _draw_scroll_control(self, surface: pygame.Surface, canvas: Canvas) -> None:
        for page, tab in self._get_tab_rects(canvas.game).items():
            color = canvas.muted_color
            if page == self._get_page(canvas.game):
                color = canvas.background_color
                box = tab.inflate(-canvas.em // 4, -canvas.em // 4)
                canvas.draw_box(surface, box, canvas.accent_color)
            canvas.draw_text(surface, str(page + 1), tab, color, size=0.8, align="center")


@lru_cache(4)
def _label_slots(names: tuple[str, ...]) -> dict[str, str]:
    return {name.capitalize(): name for name in names}


@lru_cache(4)
def _create_save_rows(names: tuple[str, ...]) -> tuple[str | Option, ...]:
    slots = _label_slots(names).items()
    rows = [Option(label, enabled=name not in _AUTOSAVE_SLOTS) for label, name in slots]
    return *rows, BACK_LABEL


def _read_slot(game: Game, name: str) -> tuple[Slot | None, bool]:
    if game.save_folder.path is None:
        return None, False
    return game.slots.get(name), name in game.slots


def _draw_thumbnail(
    surface: pygame.Surface, canvas: Canvas, slot: Slot | None, rect: pygame.Rect
) -> None:
    decode = get_shared_caches(canvas.game.assets).memoize(_decode_thumbnail, _MAX_CACHED_SLOTS)
    image = slot and decode(slot.thumbnail, rect.size)
    if image:
        surface.blit(image, rect)
    else:
        canvas.draw_box(surface, rect, pygame.Color("black"), 70)


def _decode_thumbnail(png_data: bytes, size: tuple[int, int]) -> pygame.Surface | None:
    try:
        return scale_to_cover(copy_opaque(pygame.image.load(io.BytesIO(png_data), "png")), size)
    except pygame.error:  # a slot that user code wrote need not have one
        return None


class SaveScene(_SlotScene):
    """A menu that closes when one of its `slots` is chosen, and saves the game under it there.

    It asks before it overwrites a save. The autosave slots are listed, but disabled.

    Args:
        style: The fonts and colours.
        back: The scene that replaces this one when it is cancelled.
    """

    title = "Save"

    def labels(self, game: Game) -> Sequence[str | Option]:
        return _create_save_rows(tuple(self.slots))

    def choose(self, context: Context, label: str) -> None:
        if label == BACK_LABEL:
            self.close()
            return
        if isinstance(self.back, MenuScene):
            self.back.focus = 0  # the menu that opened this one has closed too
        self.finish()
        command = Save(self._get_slot_names()[label])
        confirm_and_execute(context.game, command, self._menu_style, back=self)


class LoadScene(_SlotScene):
    """A menu that opens on the latest save among its `slots`, and loads the chosen one.

    It asks before it discards unsaved progress, loads the older copy of a damaged save, or rolls
    back or restarts what an update has changed.

    Args:
        style: The fonts and colours.
        back: The scene that replaces this one when it is cancelled.
    """

    title = "Load"

    def choose(self, context: Context, label: str) -> None:
        if label == BACK_LABEL:
            self.close()
        else:
            command = Load(LoadRequest(self._get_slot_names()[label]))
            confirm_and_execute(context.game, command, self._menu_style)

    def _on_open(self, context: Context) -> None:
        super()._on_open(context)
        if context.game.save_folder.path is not None:
            context.game.persistence.schedule_io(partial(self._focus_latest_save, context.game))

    def _focus_latest_save(self, game: Game) -> None:
        """Run between frames, so that a replay records the result and needs no save files."""
        names = list(self._get_slot_names().values())
        indexes = (names.index(name) for name in game.slots.names() if name in names)
        index = next(indexes, self.focus)
        if self.choices is not None and index != self.focus:
            self.choices.focus = index
            self._sync_choices(game)
            self.choices.announce_focus(game.context)
            game.persistence.record_external_change()

    def _draw_content(self, surface: pygame.Surface, canvas: Canvas) -> None:
        if not self.machine.is_idle():  # before its first update, the page is not yet known
            super()._draw_content(surface, canvas)
