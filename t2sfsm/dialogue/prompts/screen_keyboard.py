"""The on-screen keyboard of a text field, for a player who uses a mouse or a controller."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pygame

from t2sfsm.dialogue.rendering.cache import get_shared_caches
from t2sfsm.dialogue.rendering.panels import render_highlight
from t2sfsm.dialogue.rendering.text_block import RenderOptions, TextBlock
from t2sfsm.dialogue.style import Style, scale_spacing
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import PrefetchJob
from t2sfsm.languages import normalize_tag, word
from t2sfsm.registry import stored
from t2sfsm.text import LINE_HEIGHT

ERASE_KEY = "Erase"
SUBMIT_KEY = "OK"
_NEXT_PAGE_KEY = "Next page"
_COMMAND_KEYS = _NEXT_PAGE_KEY, " ", ERASE_KEY, SUBMIT_KEY

# A page is five rows of keys, separated by spaces. The command keys are the sixth row.
_LATIN = "ABCDEFGHIJKLM NOPQRSTUVWXYZ abcdefghijklm nopqrstuvwxyz 0123456789-'."
_ACCENTED = "ÀÁÂÄÅÇÈÉÊÍÑÓÖ ØÚÜŁŚŠŽČßæœãõ àáâäåçèéêíñóö øúüłśšžčëîïôû ùìòąćęńżźřğış"
_CYRILLIC = "АБВГДЕЁЖЗИЙКЛМН ОПРСТУФХЦЧШЩЪЫЬ ЭЮЯЄІЇҐ-єіїґэюя абвгдеёжзийклмн опрстуфхцчшщъыь"
_HIRAGANA = (
    "あかさたなはまやらわがざだばぱぁゃ いきしちにひみゆりをぎじぢびぴぃゅ "
    "うくすつぬふむよるんぐずづぶぷぅょ えけせてねへめーれっげぜでべぺぇゔ "
    "おこそとのほも・ろ〜ごぞどぼぽぉゎ"
)
_KATAKANA = _HIRAGANA.translate({code: code + 0x60 for code in range(ord("ぁ"), ord("ゖ"))})
_DEFAULT_PAGES = _LATIN, _ACCENTED
_PAGES_BY_LANGUAGE = frozendict[str, tuple[str, ...]](
    ja=(_HIRAGANA, _KATAKANA, _LATIN),
    ru=(_CYRILLIC, _LATIN),
    uk=(_CYRILLIC, _LATIN),
)
_ROW_COUNT = 6
_MAX_COLUMN_COUNT = 17
_MARGIN = 8
_MAX_CACHED_LABELS = 256


class Key(NamedTuple):
    """One key of the current page."""

    row: int
    column: int
    value: str
    rect: pygame.Rect


@stored("page row column")
@dataclass(eq=False)
class ScreenKeyboard:
    """A grid of keys with a focus, which starts on OK."""

    page: int = 0
    row: int = _ROW_COUNT - 1
    column: int = len(_COMMAND_KEYS) - 1

    def move_focus(self, window: TextWindow, row_step: int, column_step: int) -> None:
        """Move the focus, wrapping at the edges. A change of row keeps the horizontal position."""
        rows = _get_rows(self.page, window._get_render_options().language)
        x_fraction = (self.column + 0.5) / len(rows[self.row])
        self.row = (self.row + row_step) % _ROW_COUNT
        column_count = len(rows[self.row])
        column = min(int(x_fraction * column_count), column_count - 1)
        self.column = (column + column_step) % column_count

    def focus_point(self, window: TextWindow, rect: pygame.Rect, point: tuple[int, int]) -> bool:
        """Focus the key at `point` of a keyboard in `rect`. Return whether there is one."""
        for key in self.iter_keys(window, rect):
            if key.rect.collidepoint(point):
                self.row, self.column = key.row, key.column
                return True
        return False

    def press_focused_key(self, window: TextWindow) -> str | None:
        """Return the key's character, `ERASE_KEY` or `SUBMIT_KEY`, or turn the page."""
        self.move_focus(window, 0, 0)  # a change of page or language may have shortened the row
        value = _get_rows(self.page, window._get_render_options().language)[self.row][self.column]
        if value != _NEXT_PAGE_KEY:
            return value
        self.page += 1
        return None

    def iter_keys(self, window: TextWindow, rect: pygame.Rect) -> Iterator[Key]:
        """Yield the keys of the current page, for a keyboard in `rect`."""
        return _iter_keys(self.page, rect, window.style, window._get_render_options().language)

    def draw(self, surface: pygame.Surface, window: TextWindow, rect: pygame.Rect) -> None:
        """Draw the keyboard in `rect`."""
        image = window._caches.memoize(_render_keys)(
            self.page,
            (self.row, self.column),
            rect.size,
            window.style,
            window._get_render_options(),
        )
        window._get_panel(rect.size, window.style).draw(surface, rect.topleft)
        surface.blit(image, rect)

    def prerender(self, window: TextWindow, size: tuple[int, int]) -> PrefetchJob:
        """Render one key per step. A whole page of kana takes 20 ms."""
        for _, block in _iter_labels(self.page, size, window.style, window._get_render_options()):
            yield from block.prerender()


def get_keyboard_size(window: TextWindow) -> tuple[int, int]:
    """Return the keyboard's size when space does not limit it."""
    key_size = window.style.size * window.scale * 1.5
    margins = 2 * scale_spacing(window.style, _MARGIN)
    return round(_MAX_COLUMN_COUNT * key_size) + margins, round(_ROW_COUNT * key_size) + margins


def _get_rows(page: int, language: str) -> list[tuple[str, ...]]:
    primary_subtag = normalize_tag(language).partition("-")[0]
    pages = _PAGES_BY_LANGUAGE.get(primary_subtag, _DEFAULT_PAGES)
    return [*map(tuple, pages[page % len(pages)].split()), _COMMAND_KEYS]


def _iter_keys(page: int, rect: pygame.Rect, style: Style, language: str) -> Iterator[Key]:
    margin = scale_spacing(style, _MARGIN)
    inner = rect.inflate(-2 * margin, -2 * margin)
    height = inner.height / _ROW_COUNT
    for row, values in enumerate(_get_rows(page, language)):
        width = inner.width / len(values)
        for column, value in enumerate(values):
            key_rect = pygame.Rect(inner.x + column * width, inner.y + row * height, width, height)
            yield Key(row, column, value, key_rect)


def _render_keys(
    page: int, focus: tuple[int, int], size: tuple[int, int], style: Style, options: RenderOptions
) -> pygame.Surface:
    image = pygame.Surface(size, pygame.SRCALPHA)
    for key, block in _iter_labels(page, size, style, options):
        if (key.row, key.column) == focus:
            image.blit(render_highlight(key.rect.size, style), key.rect)
        width, height = block.page.extent
        block.draw(image, (key.rect.centerx - width // 2, key.rect.centery - height // 2))
    return image


def _iter_labels(
    page: int, size: tuple[int, int], style: Style, options: RenderOptions
) -> Iterator[tuple[Key, TextBlock]]:
    language = options.language
    style = style.but(align="left")
    command_labels = {
        _NEXT_PAGE_KEY: "".join(_get_rows(page + 1, language)[0][:3]),
        " ": word("Space", language),
        ERASE_KEY: word(ERASE_KEY, language),
        SUBMIT_KEY: word(SUBMIT_KEY, language),
    }
    create_label = get_shared_caches(options.assets).memoize(_create_label, _MAX_CACHED_LABELS)
    for key in _iter_keys(page, pygame.Rect((0, 0), size), style, language):
        em = min(key.rect.height / LINE_HEIGHT, size[0] / _MAX_COLUMN_COUNT)
        label = command_labels.get(key.value, key.value)
        yield key, create_label(label, key.value in command_labels, em, size[0], style, options)


def _create_label(
    label: str, is_command: bool, em: float, width: int, style: Style, options: RenderOptions
) -> TextBlock:
    text_size, color = em * 0.9, style.color
    if is_command:
        text_size, color = em * 0.8, style.accent
    options = options._replace(scale=max(1, round(text_size)) / style.size)
    return TextBlock(label, (width, 0), style, options, color=color)
