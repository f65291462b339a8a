"""A face is one font at one size, or one icon. It measures text and renders it on a baseline."""

import re
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

import pygame
from pygame.typing import ColorLike
from wcwidth import iter_graphemes

from t2sfsm.dialogue.fonts.files import BOLD_WEIGHT, REGULAR_WEIGHT, FontFile, Subset
from t2sfsm.game import Assets

_MAX_GRAPHEME_LENGTH = 16  # code points rendered; 300 stacked accents would be 1,500 pixels tall
_MAX_OPEN_FONTS = 64  # each has a file descriptor, and some systems allow a process only 256
_INVISIBLE_CHARACTER = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\xad\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u206f\ufeff"
    "\ud800-\udfff]"
)
_JOINER_OR_SELECTOR = re.compile("[\u200c\u200d\ufe00-\ufe0f\U000e0000-\U000e01ef]")
_NON_COMBINING_TEXT = re.compile(
    "[ -\u02ff\u0370-\u0482\u2010-\u2027\u3001-\u3029\u3041-\u3096\u30a0-\u9fff\uac00-\ud7a3"
    "\uff01-\uff5e]*"
)
_FULL_WIDTH_TEXT = re.compile("[\u2026\u3000-\u3029\u3041-\u3096\u30a0-\u9fff\uff01-\uff5e]*")
_CURSIVE_CHARACTER = re.compile(
    "[\u0600-\u08ff\u1800-\u18af\ufb50-\ufdff\ufe70-\ufefc\U0001e900-\U0001e95f]"
)

type Rendering = tuple[pygame.Surface, int]
"""An image, and the distance from its top to the baseline."""


def sanitize_text(text: str) -> str:
    """Remove from `text` the characters that SDL would reject or render as a box."""
    if text.isprintable() and (text.isascii() or _NON_COMBINING_TEXT.fullmatch(text)):
        return text  # the common case, which avoids grapheme segmentation
    text = _INVISIBLE_CHARACTER.sub("", text).replace("\t", "    ")
    return "".join(grapheme[:_MAX_GRAPHEME_LENGTH] for grapheme in iter_graphemes(text))


def get_shaped_prefix(text: str, length: int) -> str:
    """Return text that is as wide as the first `length` characters are within `text`."""
    prefix = text[:length].rstrip()  # a trailing space would reveal the overhang of a following j
    if _CURSIVE_CHARACTER.match(text, length) and text[length - 1 : length + 1].isalpha():
        return prefix + "\u200d"  # the joiner prevents the last letter's word-final form
    return prefix


def get_required_characters(text: str) -> str:
    """Return the characters of `text` for which a font needs glyphs."""
    return _JOINER_OR_SELECTOR.sub("", sanitize_text(text))


class FaceSpec(NamedTuple):
    """A font file at one size and style, for one script."""

    file: FontFile
    size: int
    bold: bool
    italic: bool
    script: str
    subset: Subset
    language_system: str = ""


class FontFace:
    """A scalable font."""

    def __init__(self, assets: Assets, spec: FaceSpec) -> None:
        self._spec = spec
        self._overstrike = 0
        if spec.bold and not spec.file.has_bold and spec.size >= 20:
            # From 20 pixels, SDL's synthetic bold fills in kanji. Shifted copies do not.
            self._overstrike = round(spec.size / 20)
            self._spec = spec._replace(bold=False)
        self._open_font = assets.get_or_create(
            ("open fonts",), lambda: lru_cache(_MAX_OPEN_FONTS)(_open_font)
        )

    def measure_width(self, text: str, is_rtl: bool) -> int:
        """Return the width of `text` in pixels."""
        width = self._open_font(self._spec, is_rtl, 0).size(sanitize_text(text))[0]
        return width and width + self._overstrike

    def compute_prefix_widths(self, text: str, total_width: int) -> list[int]:
        """Return the width of each proper prefix of full-width `text`, or else an empty list.

        Measuring each prefix would be a quarter of the cost of typing Japanese. Hinting does not
        move full-width glyphs, so one shaping pass gives them all; `total_width` confirms that.
        """
        if not _FULL_WIDTH_TEXT.fullmatch(text):
            return []
        ends = accumulate(self._spec.file.get_advances(text))
        widths = [round(end * self._spec.size) + self._overstrike for end in ends]
        if len(widths) != len(text) or abs(widths[-1] - total_width) > 1:
            return []
        return widths[:-1]

    def render_text(self, text: str, is_rtl: bool, color: ColorLike, outline: int = 0) -> Rendering:
        """Render `text`, which must have a nonzero width, with `outline` pixels on every side."""
        text = sanitize_text(text)
        font = self._open_font(self._spec, is_rtl, 0)
        image = self._open_font(self._spec, is_rtl, outline).render(text, True, color)
        if self._overstrike:
            regular_image = image
            image = pygame.Surface((image.width + self._overstrike, image.height), pygame.SRCALPHA)
            image.blits([(regular_image, (x, 0)) for x in range(self._overstrike + 1)])
        ascent = font.get_ascent() + outline
        # SDL enlarges the image for a glyph that is taller than its font, which moves the baseline.
        extra_height = image.height - 2 * outline - font.get_height()
        if extra_height > 0:
            max_y = max((metrics[3] for metrics in font.metrics(text) if metrics), default=0)
            ascent += max(0, min(extra_height, max_y - font.get_ascent()))
        return image, ascent


def _open_font(spec: FaceSpec, is_rtl: bool, outline: int) -> pygame.Font:
    """Open one font per direction and outline, since changing those empties SDL's glyph cache."""
    if spec.language_system:
        font = spec.file.open_localized_font(spec.size, spec.language_system)
    else:
        weight = BOLD_WEIGHT if spec.bold else REGULAR_WEIGHT
        font = spec.file.open_font(spec.size, weight, spec.subset)
    font.bold = spec.bold and not spec.file.has_bold  # SDL synthesizes the style that is missing
    font.italic = spec.italic and not spec.file.is_italic
    font.outline = outline
    if spec.script:
        font.set_script(spec.script)
    if is_rtl:
        font.set_direction(pygame.DIRECTION_RTL)
    return font


class ImageFace:
    """A bitmap emoji font or an icon, scaled to the line."""

    def __init__(self, source: pygame.Font | pygame.Surface, size: int) -> None:
        self._source = source
        self._height = round(size * 1.15)
        self._ascent = round(size * 0.95)

    def measure_width(self, text: str, is_rtl: bool) -> int:
        """Return the width of `text` in pixels. An icon is repeated for each character."""
        source = self._source
        if isinstance(source, pygame.Surface):
            return len(text) * max(1, source.width * self._height // max(1, source.height))
        return source.size(sanitize_text(text))[0] * self._height // source.get_height()

    def render_text(self, text: str, is_rtl: bool, color: ColorLike, outline: int = 0) -> Rendering:
        """Render `text` in the source's own colours."""
        source = self._source
        if isinstance(source, pygame.Font):
            image = source.render(sanitize_text(text), True, "white")
        else:
            image = pygame.Surface((source.width * len(text), source.height), pygame.SRCALPHA)
            image.blits([(source, (index * source.width, 0)) for index in range(len(text))])
        size = self.measure_width(text, is_rtl), self._height
        return pygame.transform.smoothscale(image, size), self._ascent


type AnyFace = FontFace | ImageFace
