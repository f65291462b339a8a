"""The layout of text into lines and pages. It uses fonts only through a measuring protocol."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, groupby
from math import ceil
from operator import attrgetter
from typing import Protocol

from wcwidth import iter_graphemes

from t2sfsm.text.direction import find_level_runs, sort_visually
from t2sfsm.text.line_breaking import (
    find_break_opportunities,
    has_hangul,
    is_inside_korean_word,
    is_inside_syllable,
)
from t2sfsm.text.rich import Span
from t2sfsm.text.styled import DEFAULT_LOOK, Look, Styled

# Metrics in ems. They are the same for every font, so that font fallback never moves a line.
ASCENT = 1.05
DESCENT = 0.3
LINE_HEIGHT = ASCENT + DESCENT
RUBY_SIZE = 0.5
_RUBY_BASELINE = 1.0  # height above the baseline of the base text

_NEWLINE = re.compile("\r\n|[\n\r\v\f\x85\u2028\u2029]")
_HANGING_WHITESPACE = " \t\u3000\n\r\v\f\x85\u2028\u2029"  # has no width at the end of a line
_SOFT_HYPHEN = "\xad"
_ALIGNMENT_FRACTIONS = frozendict(left=0.0, center=0.5, right=1.0)


class Face(Protocol):
    """A font at one size."""

    def measure_width(self, text: str, is_rtl: bool) -> int:
        """Return the width of `text` in pixels."""


class Fonts[FaceT: Face](Protocol):
    """The fonts that a layout measures with."""

    def get_size(self, look: Look) -> int:
        """Return the em size of `look` in pixels."""

    def split_by_face(self, text: str, look: Look) -> Iterable[tuple[str, FaceT]]:
        """Split `text` into runs, each with a face that has its glyphs."""


@dataclass(slots=True, eq=False)
class Piece[FaceT: Face]:
    """A run of text in one face, look and direction, which is shaped as a unit."""

    start: int
    end: int
    text: str
    look: Look
    face: FaceT
    level: int = 0  # the bidi embedding level
    is_ruby: bool = False  # a ruby appears all at once, when typing reaches `end`
    width: int = -1  # negative until measured
    x: int = 0
    y: int = 0  # of the baseline

    @property
    def is_rtl(self) -> bool:
        """Whether the text runs right to left."""
        return self.level % 2 == 1

    def measure_width(self) -> int:
        """Return `width`, which is measured on the first call."""
        if self.width < 0:
            self.width = self.face.measure_width(self.text, self.is_rtl)
        return self.width


@dataclass(slots=True, eq=False)
class Line[FaceT: Face]:
    """One laid-out line of a page."""

    start: int
    end: int  # includes hanging whitespace and the newline
    grapheme_ends: list[int]
    pieces: list[Piece[FaceT]]
    text: str
    width: int
    alignment: float  # the fraction of the unused width that is on the left
    bottom: int = 0

    def get_grapheme_ends(self, start: int, end: int) -> list[int]:
        """Return the grapheme boundaries strictly between `start` and `end`, and then `end`."""
        ends = self.grapheme_ends
        return [*ends[bisect_right(ends, start) : bisect_left(ends, end)], end]

    def realign(self, extra_width: int) -> None:
        """Move the pieces to keep their alignment in a box that is wider by `extra_width`."""
        offset = int(extra_width * self.alignment // 1)
        for piece in self.pieces:
            piece.x += offset


class Page[FaceT: Face]:
    """The part of a text from `start` that fits in `size`: at least one line of one grapheme.

    Lines are laid out on demand, so the first frame of a long page costs no more than any other.

    Attributes:
        completed_lines: The lines that have been laid out so far.
    """

    def __init__(
        self,
        styled: Styled,
        start: int,
        fonts: Fonts[FaceT],
        size: tuple[int, int],
        *,
        spacing: int = 0,
        align: str = "auto",
    ) -> None:
        self.styled = styled
        self.start = start
        self.completed_lines: list[Line[FaceT]] = []
        self._fonts = fonts
        self._width, self._height = size
        self._spacing = spacing
        self._align = align
        self._layout_end = start
        self._is_full = False

    def clamp_offset(self, offset: int) -> int:
        """Lay out lines up to `offset`, and return the lesser of `offset` and the page's end."""
        while self._layout_end < offset and not self._is_full:
            self._add_line()
        if offset < self._layout_end:
            return offset
        return self._layout_end

    @property
    def end(self) -> int:
        """The offset at which the page ends."""
        return self.clamp_offset(len(self.styled.chars))

    @property
    def lines(self) -> list[Line[FaceT]]:
        """All lines of the page."""
        self.clamp_offset(len(self.styled.chars))
        return self.completed_lines

    @property
    def extent(self) -> tuple[int, int]:
        """The width and height of the page's text."""
        lines = self.lines
        if not lines:
            return 0, 0
        return max(line.width for line in lines), lines[-1].bottom

    def get_grapheme_end(self, offset: int) -> int:
        """Return the end of the grapheme at `offset`, or `offset` if the page ends there."""
        if self.clamp_offset(offset + 1) <= offset:
            return offset
        ends = self.get_line(offset).grapheme_ends
        return ends[bisect_right(ends, offset)]

    def get_line(self, offset: int) -> Line[FaceT]:
        """Return the line that contains `offset`, which must have been laid out."""
        lines = self.completed_lines
        if offset >= lines[-1].start:  # the usual case while typing
            return lines[-1]
        return lines[bisect_right(lines, offset, key=attrgetter("end"))]

    def get_visible_lines(self, top: int, bottom: int) -> list[Line[FaceT]]:
        """Return the completed lines between `top` and `bottom`, and one more on each side."""
        lines = self.completed_lines
        first_index = bisect_left(lines, top, key=attrgetter("bottom"))
        last_index = bisect_left(lines, bottom, key=attrgetter("bottom"))
        return lines[max(0, first_index - 1) : last_index + 2]

    def shrink_width(self, width: int) -> None:
        """Align the lines in a box of `width`, which must be at least as wide as they are."""
        for line in self.lines:
            line.realign(min(0, width - self._width))

    def _add_line(self) -> None:
        if self._layout_end == len(self.styled.chars):
            self._is_full = True
            return
        line = self._create_line(self._layout_end)
        base_sizes = [
            self._fonts.get_size(piece.look) for piece in line.pieces if not piece.is_ruby
        ]
        em = max(base_sizes, default=self._fonts.get_size(DEFAULT_LOOK))
        top = 0
        ascent = round(em * ASCENT)
        if self.completed_lines:
            top = self.completed_lines[-1].bottom
            ascent += self._spacing
        has_ruby = len(base_sizes) < len(line.pieces)
        if has_ruby:
            ascent = max(ascent, ceil(em * (_RUBY_BASELINE + RUBY_SIZE * 0.9)))
        line.bottom = top + ascent + round(em * DESCENT)
        if self.completed_lines and line.bottom > self._height:
            self._is_full = True
            return
        for piece in line.pieces:
            piece.y += top + ascent
        self.completed_lines.append(line)
        self._layout_end = line.end

    def _create_line(self, start: int) -> Line[FaceT]:
        chars = self.styled.chars
        # Shape a candidate that usually overflows the width, and double it until it does.
        candidate_length = 8 + 5 * self._width // (2 * self._fonts.get_size(DEFAULT_LOOK))
        while True:
            stop = min(len(chars), start + candidate_length)
            newline = _NEWLINE.search(chars, start, stop + 1)
            if newline:
                stop = newline.start() + 1 + chars.startswith("\r\n", newline.start())
            is_rtl, level_runs = find_level_runs(chars, start, stop)
            pieces = list(self._iter_pieces(start, level_runs))
            grapheme_lengths = map(len, iter_graphemes(chars[start:stop]))
            grapheme_ends = list(accumulate(grapheme_lengths, initial=start))[1:]
            is_paragraph_end = newline is not None or stop == len(chars)
            fits = self._arrange_pieces(pieces, start, stop)[1] <= self._width
            if is_paragraph_end or (not fits and len(grapheme_ends) > 8):
                break
            candidate_length = max(8, candidate_length) * 2
        end = stop
        if not fits:
            if not is_paragraph_end:
                grapheme_ends.pop()  # the candidate may end inside its last grapheme
            end = self._find_break(pieces, start, grapheme_ends)
        pieces, width = self._arrange_pieces(pieces, start, end)
        grapheme_ends = grapheme_ends[: bisect_left(grapheme_ends, end) + 1]
        text = self.styled.get_plain_text(start, self._trim_whitespace(start, end))
        alignment = _ALIGNMENT_FRACTIONS.get(self._align, float(is_rtl))
        line = Line(start, end, grapheme_ends, pieces, text, width, alignment)
        line.realign(max(0, self._width - width))
        return line

    def _find_break(self, pieces: list[Piece[FaceT]], start: int, grapheme_ends: list[int]) -> int:
        """Return the last offset that fits, from the most preferred candidates that have one."""
        stop = grapheme_ends[-1]
        total_width = max(1, sum(max(0, piece.width) for piece in pieces))
        estimate = start + (stop - start) * self._width / total_width

        def fits_width(offset: int) -> bool:
            return self._arrange_pieces(pieces, start, offset)[1] <= self._width

        end = grapheme_ends[0]
        for offsets in self._iter_break_candidates(pieces, start, grapheme_ends):
            fitting_count = _count_leading_matches(fits_width, offsets, estimate)
            if fitting_count:
                end = offsets[fitting_count - 1]
                break
        # Whitespace after the break hangs on this line.
        whitespace_end = stop - len(self.styled.chars[end:stop].lstrip(_HANGING_WHITESPACE))
        return grapheme_ends[bisect_right(grapheme_ends, whitespace_end) - 1]

    def _iter_break_candidates(
        self, pieces: list[Piece[FaceT]], start: int, grapheme_ends: list[int]
    ) -> Iterator[list[int]]:
        """Yield the breaks between words, then by UAX #14, between syllables, and anywhere."""
        chars = self.styled.chars
        outside_rubies = grapheme_ends
        for ruby in {piece.look.ruby for piece in pieces if piece.look.ruby}:
            outside_rubies = [end for end in outside_rubies if not ruby.start < end < ruby.end]
        opportunities = find_break_opportunities(chars, start, grapheme_ends[-1])
        allowed_breaks = [end for end in outside_rubies[:-1] if end in opportunities]
        if has_hangul(chars, start, grapheme_ends[-1]):
            yield [end for end in allowed_breaks if not is_inside_korean_word(chars, end)]
        yield allowed_breaks
        yield [end for end in outside_rubies if not is_inside_syllable(chars, end)]
        yield outside_rubies
        yield grapheme_ends

    def _trim_whitespace(self, start: int, end: int) -> int:
        return start + len(self.styled.chars[start:end].rstrip(_HANGING_WHITESPACE))

    def _iter_pieces(self, start: int, level_runs: list[tuple[int, int]]) -> Iterator[Piece[FaceT]]:
        chars = self.styled.chars
        for length, level in level_runs:
            for offset, end, look in self.styled.iter_runs(start, start + length):
                for text, face in self._fonts.split_by_face(chars[offset:end], look):
                    yield Piece(offset, offset + len(text), text, look, face, level)
                    offset += len(text)
            start += length

    def _arrange_pieces(
        self, pieces: list[Piece[FaceT]], start: int, end: int
    ) -> tuple[list[Piece[FaceT]], int]:
        """Position a line that breaks at `end`. Return its pieces, with rubies, and its width."""
        chars = self.styled.chars
        is_hyphenated = chars[end - 1] == _SOFT_HYPHEN and end < len(chars)
        end = self._trim_whitespace(start, end)
        leveled_pieces = [
            (piece.level, _truncate_piece(piece, end, is_hyphenated))
            for piece in pieces
            if piece.start < end
        ]
        arranged: list[Piece[FaceT]] = []
        line_width = 0
        for ruby, group in groupby(sort_visually(leveled_pieces), lambda piece: piece.look.ruby):
            rows = [list(group)]
            if ruby:
                rows.append(self._create_ruby_pieces(ruby, rows[0]))
            row_widths = [sum(map(Piece.measure_width, row)) for row in rows]
            group_width = max(row_widths)
            for row, row_width in zip(rows, row_widths, strict=True):
                x = line_width + (group_width - row_width) // 2
                for piece in row:
                    piece.x = x
                    x += piece.width
                arranged += row
            line_width += group_width
        return arranged, line_width

    def _create_ruby_pieces(self, ruby: Span, base: list[Piece[FaceT]]) -> list[Piece[FaceT]]:
        start = min(piece.start for piece in base)
        end = max(piece.end for piece in base)
        if start != ruby.start:  # the continuation of a base that is longer than one line
            return []
        em = max(self._fonts.get_size(piece.look) for piece in base)
        base_look = base[0].look
        look = Look(
            color=base_look.color,
            size=base_look.size,
            size_factor=base_look.size_factor,
            is_ruby_text=True,
        )
        return [
            Piece(start, end, text, look, face, is_ruby=True, y=-round(em * _RUBY_BASELINE))
            for text, face in self._fonts.split_by_face(str(ruby.get()), look)
        ]


def _count_leading_matches(
    predicate: Callable[[int], bool], offsets: list[int], estimate: float
) -> int:
    """Return the length of the prefix of `offsets` that satisfies `predicate`.

    `predicate` is slow, so the binary search first probes the offsets near `estimate`.
    """
    low, high = 0, len(offsets)
    probe = bisect_right(offsets, estimate)
    for _ in range(3):
        if low <= probe < high and predicate(offsets[probe]):
            probe += 1
            low = probe
        else:
            high = max(low, min(high, probe))
            probe -= 1
    return bisect_left(offsets, True, low, high, key=lambda offset: not predicate(offset))


def _truncate_piece[FaceT: Face](
    piece: Piece[FaceT], end: int, is_hyphenated: bool
) -> Piece[FaceT]:
    """Return the part of `piece` before `end`, with a visible hyphen there if `is_hyphenated`."""
    if piece.end < end or (piece.end == end and not is_hyphenated):
        return piece
    text = piece.text[: end - piece.start]
    if is_hyphenated:
        text = text[:-1] + "-"
    return Piece(piece.start, end, text, piece.look, piece.face, piece.level)
