"""A font file: its glyph coverage, its weights, and the bold and italic files of its family."""

from functools import cache, cached_property, partial
from io import BytesIO
from pathlib import Path

import pygame
import uharfbuzz as harfbuzz
lazy from pygame import freetype

from t2sfsm.dialogue.fonts.regional_forms import read_localized_font
from t2sfsm.game import Assets, decode_file

REGULAR_WEIGHT = 400
BOLD_WEIGHT = 700
type Subset = frozenset[int] | None
"""The numbers of some blocks of 256 code points, or None for the whole font."""

_BASIC_BLOCKS = frozenset((0x00, 0x20))  # Latin-1 and general punctuation
_FIRST_CJK_BLOCK = 0x2E
_DOTTED_CIRCLE = 0x25CC  # the shaper inserts it under a mark that has no base
_MAC_STYLE_OFFSET = 45  # the low byte of `macStyle` in the `head` table
_BOLD_BIT = 1
_ITALIC_BIT = 2
_COLOR_TABLES = frozenset(("COLR", "SVG ", "sbix", "CBDT"))


class FontFile:
    """One font file. `get_font_file` caches instances on the assets."""

    def __init__(self, assets: Assets, path: Path) -> None:
        self.path = path
        self._assets = assets
        self._get_instance = cache(self._create_instance)
        self._get_localized_data = cache(partial(read_localized_font, path))

    @cached_property
    def _face(self) -> harfbuzz.Face:
        if not self.path.is_file():
            self._assets.open_font(self.path, 8)  # raises the `OSError` that names the file
        return harfbuzz.Face(harfbuzz.Blob.from_file_path(self.path))

    @cached_property
    def _shaping_font(self) -> harfbuzz.Font:
        return harfbuzz.Font(self._face)

    @cached_property
    def _freetype_font(self) -> freetype.Font:
        freetype.init()
        return freetype.Font(self.path, 8)

    @cached_property
    def _probe_font(self) -> pygame.Font:
        return self._assets.open_font(self.path, 16)

    @cached_property
    def _weight_axis(self) -> harfbuzz.OTVarAxisInfo | None:
        return next((axis for axis in self._face.axis_infos if axis.tag == "wght"), None)

    @cached_property
    def _style_bits(self) -> int:
        head_table: bytes = self._face.reference_table("head").data
        if len(head_table) <= _MAC_STYLE_OFFSET:
            return 0
        return head_table[_MAC_STYLE_OFFSET] & (_BOLD_BIT | _ITALIC_BIT)

    @cached_property
    def _family_name(self) -> str | None:
        name: str | None = self._face.get_name(harfbuzz.OTNameIdPredefined.FONT_FAMILY)
        return name

    @cached_property
    def _family_files(self) -> list[FontFile]:
        """The files in the same directory that have this family name, whatever their file names."""
        files = []
        for path in sorted(self.path.parent.iterdir()):
            is_candidate = path.suffix.lower() == self.path.suffix.lower() and path.is_file()
            if is_candidate and FontFile(self._assets, path)._family_name == self._family_name:
                files.append(get_font_file(self._assets, path))
        return files

    @cached_property
    def is_bitmap_emoji(self) -> bool:
        """Whether it ignores the requested size. This raises `OSError` for an invalid file."""
        return self.open_font(8, REGULAR_WEIGHT, _BASIC_BLOCKS).get_height() > 40

    @property
    def has_bold(self) -> bool:
        """Whether it is bold, or has a weight axis that reaches bold."""
        if self._style_bits & _BOLD_BIT:
            return True
        return self._weight_axis is not None and self._weight_axis.max_value >= BOLD_WEIGHT

    @property
    def is_italic(self) -> bool:
        """Whether it is italic."""
        return bool(self._style_bits & _ITALIC_BIT)

    def has_glyphs(self, characters: str) -> bool:
        """Return whether it maps each of `characters` to a glyph."""
        if self._face.glyph_count:
            return all(map(self._shaping_font.get_nominal_glyph, map(ord, characters)))
        # HarfBuzz reads only OpenType files, whereas SDL also opens WOFF and bitmap fonts.
        return not characters or None not in self._freetype_font.get_metrics(characters)

    def can_render(self, characters: str) -> bool:
        """Return whether SDL can rasterize the glyphs of `characters`.

        It raises for an SVG or corrupt glyph, and renders a COLRv1 glyph blank.
        """
        try:
            if not characters.strip() or not self._probe_font.size(characters)[0]:
                return True
            image = self._probe_font.render(characters, True, "white")
        except pygame.error:
            return False
        return bool(image.get_bounding_rect()) or _COLOR_TABLES.isdisjoint(self._face.table_tags)

    def get_advances(self, text: str) -> list[float]:
        """Return the advance of each glyph of `text` in ems, with kerning and without hinting."""
        buffer = _create_buffer(text)
        harfbuzz.shape(self._shaping_font, buffer)
        units_per_em = self._face.upem
        return [position.x_advance / units_per_em for position in buffer.glyph_positions]

    def find_variant(self, characters: str, bold: bool, italic: bool) -> FontFile:
        """Return the file of its family that best matches the style and has `characters`."""
        if self._family_name is None:
            return self
        allowed_bits = self._style_bits | _BOLD_BIT * bold | _ITALIC_BIT * italic
        candidates = [self]
        for file in self._family_files:
            adds_other_style = file._style_bits & ~allowed_bits
            removes_style = self._style_bits & ~file._style_bits
            if not adds_other_style and not removes_style and file.has_glyphs(characters):
                candidates.append(file)
        return max(candidates, key=lambda file: (bold and file.has_bold, italic and file.is_italic))

    def get_subset(self, text: str) -> Subset:
        """Return the subset of a variable font to open for `text`.

        One alphabet of Noto Sans opens in 2 ms, and the whole font in 6 ms, or 30 ms in bold. Each
        line of CJK text would need another subset, so for that the whole font is opened once.
        """
        if self._weight_axis is None:
            return None
        blocks = _BASIC_BLOCKS.union([ord(character) >> 8 for character in set(text)])
        if max(blocks) >= _FIRST_CJK_BLOCK:
            return None
        return blocks

    def open_font(self, size: int, weight: float, subset: Subset) -> pygame.Font:
        """Return a new, unshared font. A variable font clamps `weight` to its axis."""
        axis = self._weight_axis
        if axis is not None:
            weight = max(axis.min_value, min(weight, axis.max_value))
            if subset is not None or weight != axis.default_value:
                data = decode_file("font", self.path, lambda _: self._get_instance(weight, subset))
                pygame.font.init()
                return pygame.Font(BytesIO(data), size)
        return self._assets.open_font(self.path, size)

    def open_localized_font(self, size: int, language_system: str) -> pygame.Font:
        """Return a new, unshared font that has the Han glyph forms of `language_system`."""
        pygame.font.init()
        return pygame.Font(BytesIO(self._get_localized_data(language_system)), size)

    def _create_instance(self, weight: float, subset: Subset) -> bytes:
        """Return a static font file, since pygame opens only a variable font's default weight."""
        subset_input = harfbuzz.SubsetInput()
        if subset is None:
            subset_input.keep_everything()
        else:
            subset_input.flags = harfbuzz.SubsetFlags.NOTDEF_OUTLINE
            subset_input.unicode_set.add(_DOTTED_CIRCLE)
            for block in subset:
                subset_input.unicode_set.add_range(block << 8, block << 8 | 0xFF)
        subset_input.pin_all_axes_to_default(self._face)
        subset_input.pin_axis_location(self._face, "wght", weight)
        return bytes(harfbuzz.subset(self._face, subset_input).blob.data)


def get_font_file(assets: Assets, path: Path) -> FontFile:
    """Return the cached `FontFile` for `path`."""
    return assets.get_or_create(("font file", path), partial(FontFile, assets, path))


def detect_script(grapheme: str) -> str | None:
    """Return an ISO 15924 code such as `"Deva"`, or None for a common character such as a comma."""
    script: str | None = _create_buffer(grapheme).script
    return script


def _create_buffer(text: str) -> harfbuzz.Buffer:
    buffer = harfbuzz.Buffer()
    buffer.add_str(text)
    buffer.guess_segment_properties()
    return buffer
