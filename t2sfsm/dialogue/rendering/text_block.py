"""Draws a laid-out page. Each piece is rendered once, and is revealed by clipping."""

from collections.abc import Iterator
from math import sin
from typing import NamedTuple

import pygame
from pygame.typing import ColorLike

from t2sfsm.dialogue.fonts.chain import FontChain
from t2sfsm.dialogue.fonts.faces import AnyFace, FontFace, get_shaped_prefix
from t2sfsm.dialogue.rendering.images import create_null_surface
from t2sfsm.dialogue.style import Style, to_color
from t2sfsm.game import Assets, PrefetchJob
from t2sfsm.text import Line, Page, Piece, Styled, Text, as_text

UNBOUNDED = 10**9
"""A size or offset that no text reaches."""
_CULLING_LINE_COUNT = 8  # drawing this many lines is faster than finding the visible ones
_MEASURE_BATCH_SIZE = 12

type _Area = tuple[int, int, int, int]
type _Blit = tuple[list[pygame.Surface], tuple[int, int], _Area | None]  # layers, position, area


class RenderOptions(NamedTuple):
    """What rendered text depends on besides its style. It is part of every cache key."""

    assets: Assets
    generation: object
    """`assets.generation`, which changes when `pygame.quit` invalidates fonts."""
    scale: float
    language: str

    @classmethod
    def create(cls, assets: Assets, scale: float = 1.0, language: str = "") -> RenderOptions:
        """Return options for the current generation of `assets`."""
        return cls(assets, assets.generation, scale, language)

    def scale_by(self, factor: float) -> RenderOptions:
        """Return a copy with `scale` multiplied by `factor`."""
        return self._replace(scale=self.scale * factor)


class _RenderedPiece(NamedTuple):
    layers: list[pygame.Surface]  # the shadow and outline, if the style has either, then the glyphs
    x: int  # relative to the page
    y: int
    margin: int  # around the glyphs
    visible_widths: dict[int, int]  # by text offset; filled as typing reaches them


class TextBlock:
    """One page of text in a style."""

    def __init__(
        self,
        text: str | Text | Styled,
        size: tuple[int, int],
        style: Style,
        options: RenderOptions,
        *,
        start: int = 0,
        color: ColorLike | None = None,
    ) -> None:
        if not isinstance(text, Styled):
            text = Styled(as_text(text))
        if color is None:
            color = style.color
        self.style = style
        self._fonts = FontChain(options.assets, style, options.scale, options.language)
        self.page: Page[AnyFace] = Page(
            text, start, self._fonts, size, spacing=style.line_spacing, align=style.align
        )
        self._color = to_color(color)
        self._layer_count = 2 if style.outline or style.shadow else 1
        self._rendered_pieces: dict[Piece[AnyFace], _RenderedPiece] = {}

    def draw(
        self,
        surface: pygame.Surface,
        position: tuple[int, int],
        visible_count: int = UNBOUNDED,
        time: float = 0,
    ) -> None:
        """Draw the text before the offset `visible_count`, by default the whole page."""
        visible_count = self.page.clamp_offset(visible_count)
        lines = self.page.completed_lines
        if len(lines) > _CULLING_LINE_COUNT:
            clip = surface.get_clip()
            lines = self.page.get_visible_lines(clip.top - position[1], clip.bottom - position[1])
        blits = self._collect_blits(lines, position, visible_count, time)
        for layer_index in range(self._layer_count):  # so that no outline covers an adjacent glyph
            for layers, destination, area in blits:
                surface.blit(layers[layer_index], destination, area)

    def prerender(self) -> PrefetchJob:
        """Lay out and render the page, one piece per step."""
        offset = self.page.start
        while self.page.clamp_offset(offset + 1) > offset:
            line = self.page.get_line(offset)
            offset = line.end
            for piece in line.pieces:
                yield None
                if piece.width and piece not in self._rendered_pieces:
                    self._render_piece(piece)
        yield None

    def _collect_blits(
        self, lines: list[Line[AnyFace]], position: tuple[int, int], visible_count: int, time: float
    ) -> list[_Blit]:
        blits: list[_Blit] = []
        for line in lines:
            for piece in line.pieces:
                if not piece.width or visible_count <= piece.start:
                    continue
                if piece.is_ruby and visible_count < piece.end:
                    continue
                layers, x, y, _, _ = self._rendered_pieces.get(piece) or self._render_piece(piece)
                x += position[0]
                y += position[1]
                if piece.look.wave or piece.look.shake:
                    for area, dx, dy in self._animate_graphemes(line, piece, visible_count, time):
                        blits.append((layers, (x + area[0] + dx, y + dy), area))
                elif piece.end <= visible_count:
                    blits.append((layers, (x, y), None))
                else:
                    visible_width = self._get_visible_width(piece, visible_count)
                    area = _get_area(piece, layers[0], 0, visible_width)
                    blits.append((layers, (x + area[0], y), area))
        return blits

    def _get_visible_width(self, piece: Piece[AnyFace], offset: int) -> int:
        """Return the width of the part of a rendered piece that precedes `offset`."""
        _, _, _, margin, visible_widths = self._rendered_pieces[piece]
        if offset not in visible_widths:
            # Measuring in batches, while the font is in the CPU cache, halves the cost. Measuring
            # from the current word, instead of from the start of the line, halves it again.
            length = offset - piece.start
            word_start = piece.text.rfind(" ", 0, length - 1) + 1
            word_x = _measure_range(piece, 0, length) - _measure_range(piece, word_start, length)
            for end in range(length, min(length + _MEASURE_BATCH_SIZE, len(piece.text))):
                width = word_x + _measure_range(piece, word_start, end)
                visible_widths[piece.start + end] = margin + width
        return visible_widths[offset]

    def _animate_graphemes(
        self, line: Line[AnyFace], piece: Piece[AnyFace], visible_count: int, time: float
    ) -> Iterator[tuple[_Area, int, int]]:
        """Yield each visible grapheme's area of the image, and its displacement at `time`."""
        look = piece.look
        image = self._rendered_pieces[piece].layers[0]
        amplitude = 0.12 * self._fonts.get_size(look) if look.wave else 0
        left = 0
        for offset in line.get_grapheme_ends(piece.start, min(visible_count, piece.end)):
            right = max(left, self._get_visible_width(piece, offset))
            dx = 0
            dy = round(amplitude * sin(time * 7 - offset * 0.7))
            if look.shake:
                noise = hash((offset, int(time * 24))) >> 8  # drawing must not advance the RNG
                dx = noise % 3 - 1
                dy += noise // 3 % 3 - 1
            yield _get_area(piece, image, left, right), dx, dy
            left = right

    def _render_piece(self, piece: Piece[AnyFace]) -> _RenderedPiece:
        style, look = self.style, piece.look
        color = self._color
        if look.color:
            color = to_color(look.color)
            color.a = color.a * self._color.a // 255
        glyphs, ascent = piece.face.render_text(piece.text, piece.is_rtl, color)
        if look.underline:
            em = self._fonts.get_size(look)
            glyphs.fill(color[:3], (0, ascent + em // 8, glyphs.width, max(1, em // 16)))
        layers = [glyphs]
        margin = 0
        if self._layer_count > 1:
            margin = style.outline + max(map(abs, style.shadow or (0,)))
            size = glyphs.width + 2 * margin, glyphs.height + 2 * margin
            layers = [pygame.Surface(size, pygame.SRCALPHA), pygame.Surface(size, pygame.SRCALPHA)]
            self._draw_shadow_and_outline(layers[0], piece, margin - style.outline)
            layers[1].blit(glyphs, (margin, margin))
        layers[-1].set_alpha(color.a)  # `Font.render` ignores a colour's alpha
        visible_widths = {piece.end: layers[0].width}
        if isinstance(piece.face, FontFace):
            prefix_widths = piece.face.compute_prefix_widths(piece.text, piece.width)
            for offset, width in enumerate(prefix_widths, piece.start + 1):
                visible_widths[offset] = margin + width
        x = piece.x - margin
        y = piece.y - ascent - margin
        self._rendered_pieces[piece] = _RenderedPiece(layers, x, y, margin, visible_widths)
        return self._rendered_pieces[piece]

    def _draw_shadow_and_outline(
        self, layer: pygame.Surface, piece: Piece[AnyFace], inset: int
    ) -> None:
        if not isinstance(piece.face, FontFace):
            return
        style = self.style
        passes = []
        if style.shadow:
            passes.append((to_color(style.shadow_color), style.shadow))
        if style.outline:
            passes.append((to_color(style.outline_color), (0, 0)))
        for color, (dx, dy) in passes:
            image, _ = piece.face.render_text(piece.text, piece.is_rtl, color, style.outline)
            image.set_alpha(color.a)
            layer.blit(image, (inset + dx, inset + dy))


def _measure_range(piece: Piece[AnyFace], start: int, end: int) -> int:
    """Return the width of `piece.text[start:end]`, shaped as it is before the rest of the text."""
    prefix = get_shaped_prefix(piece.text[start:], end - start)
    return piece.face.measure_width(prefix, piece.is_rtl)


def _get_area(piece: Piece[AnyFace], image: pygame.Surface, start: int, end: int) -> _Area:
    """Return the columns of `image` from `start` to `end`, counted in reading direction."""
    if piece.is_rtl:
        return image.width - end, 0, end - start, image.height
    return start, 0, end - start, image.height


def preload(assets: Assets, style: Style, sample: str | Text, language: str = "") -> None:
    """Open the fonts that `sample` needs now, as each takes a few milliseconds on first use.

    Args:
        assets: The game's assets, which cache the open fonts.
        style: The style in which the text will be shown.
        sample: Text with the scripts and tags to prepare.
        language: The language tag that selects among `style.language_fonts`.
    """
    options = RenderOptions.create(assets, language=language)
    TextBlock(sample, (10_000, 10_000), style, options).draw(create_null_surface(), (0, 0))
