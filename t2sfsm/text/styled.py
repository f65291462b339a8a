"""The meaning of the built-in tags: each character's attributes, and the events between them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

from t2sfsm.text.rich import Span, Text

MAX_SIZE = 500
_ICON_PLACEHOLDER = "\ufffc"  # lets an icon be typed and wrapped like a character
_SURROGATE = re.compile("[\ud800-\udfff]")
_PERCENTAGE = re.compile(r"[1-9][0-9]{0,2}(\.[0-9]+)?%")
_FLAG_TAGS = frozendict(b="bold", i="italic", u="underline", wave="wave", shake="shake")
_VALUE_TAGS = frozenset(("color", "size", "speed", "ruby", "icon"))
_LOOK_TAGS = _VALUE_TAGS.union(_FLAG_TAGS)
_NUMERIC_RANGES = frozendict(
    size=(1, MAX_SIZE, f"1 to {MAX_SIZE} pixels or 1% to 999%, as in [size=30]"),
    speed=(1e-3, 1e6, "a factor above zero, as in [speed=0.5]"),
    pause=(0, 3_600_000, "milliseconds, as in [pause=500/]"),
)
BUILT_IN_TAGS = _LOOK_TAGS | {"pause", "br", "character", "nomarkup", "select", "plural", "ordinal"}
"""The names of the tags that the parser or a window interprets."""


@dataclass(frozen=True, slots=True)
class Look:
    """The attributes of a character. A field that is None defaults to the window's style."""

    bold: bool = False
    italic: bool = False
    underline: bool = False
    wave: bool = False
    shake: bool = False
    is_ruby_text: bool = False
    color: str | None = None
    size: float | None = None
    size_factor: float = 1.0
    icon: str | None = None
    ruby: Span | None = None
    speed: float = field(default=1.0, compare=False)  # a speed change must not split a kerned run


DEFAULT_LOOK = Look()


class Styled:
    """A `Text` prepared for layout. Its offsets count an icon as one character.

    Attributes:
        chars: The text, with a placeholder for each icon.
        marks: The pauses and user-defined tags, sorted by offset.

    Raises:
        ValueError: A built-in tag has an invalid value.
    """

    def __init__(self, text: Text) -> None:
        for span in text.spans:
            message = find_value_error(span)
            if message:
                raise ValueError(f"At character {span.start + 1}, {message}")
        self._source, spans = _insert_icon_placeholders(text)
        self.chars = _SURROGATE.sub("\ufffd", self._source)
        self._icon_offsets = {span.start for span in spans if span.name == "icon"}
        marks = [span for span in spans if span.name not in _LOOK_TAGS]
        self.marks = sorted(marks, key=lambda span: span.start)
        look_spans = [span for span in spans if span.name in _LOOK_TAGS]
        self._boundaries, self._looks = _resolve_looks(look_spans)

    def get_plain_text(self, start: int, end: int) -> str:
        """Return the source characters from `start` to `end`, without icon placeholders."""
        if not self._icon_offsets:
            return self._source[start:end]
        offsets = [offset for offset in range(start, end) if offset not in self._icon_offsets]
        return "".join(self._source[offset] for offset in offsets)

    def get_look(self, offset: int) -> Look:
        """Return the attributes of the character at `offset`."""
        return self._looks[bisect_right(self._boundaries, offset) - 1]

    def iter_runs(self, start: int, end: int) -> Iterator[tuple[int, int, Look]]:
        """Yield the start, end and look of each run of equal look from `start` to `end`."""
        first_index = bisect_right(self._boundaries, start) - 1
        look = self._looks[first_index]
        for index in range(first_index + 1, bisect_left(self._boundaries, end)):
            if self._looks[index] != look:
                yield start, self._boundaries[index], look
                start = self._boundaries[index]
                look = self._looks[index]
        yield start, end, look


def _insert_icon_placeholders(text: Text) -> tuple[str, list[Span]]:
    icon_offsets = sorted(span.start for span in text.spans if span.name == "icon")
    if not icon_offsets:
        return text.plain, list(text.spans)
    spans = []
    icon_count = 0  # icons before the current span; spans are in opening order
    for span in text.spans:
        start = span.start + icon_count
        if span.name == "icon":
            end = start + 1
            icon_count += 1
        else:
            end = max(start, span.end + bisect_left(icon_offsets, span.end))
        spans.append(replace(span, start=start, end=end))
    segment_bounds = pairwise([0, *icon_offsets, len(text.plain)])
    return _ICON_PLACEHOLDER.join(text.plain[start:end] for start, end in segment_bounds), spans


def _resolve_looks(spans: list[Span]) -> tuple[list[int], list[Look]]:
    """Return the offsets where the look changes, and the look from each.

    Of nested tags with the same name, the innermost applies.
    """
    spans_by_start: dict[int, list[Span]] = {0: []}
    for span in spans:
        spans_by_start.setdefault(span.start, []).append(span)
        spans_by_start.setdefault(span.end, [])
    boundaries = sorted(spans_by_start)
    looks = []
    stacks_by_name: dict[str, list[Span]] = {}
    for boundary in boundaries:
        for span in spans_by_start[boundary]:
            stacks_by_name.setdefault(span.name, []).append(span)
        for stack in stacks_by_name.values():
            while stack and stack[-1].end <= boundary:
                stack.pop()
        fields = dict(_get_look_field(stack[-1]) for stack in stacks_by_name.values() if stack)
        looks.append(Look(**fields) if fields else DEFAULT_LOOK)
    return boundaries, looks


def _get_look_field(span: Span) -> tuple[str, Any]:
    """Return the name and value of the `Look` field that `span` sets."""
    if span.name in _FLAG_TAGS:
        return _FLAG_TAGS[span.name], True
    if span.name == "ruby":
        return "ruby", span
    value = span.get()
    if span.name == "size" and isinstance(value, str):
        return "size_factor", float(value.removesuffix("%")) / 100
    if span.name in _NUMERIC_RANGES:
        return span.name, value
    return span.name, str(value)


def find_value_error(span: Span) -> str | None:
    """Return an error message if `span` is a built-in tag with an invalid value."""
    name, value = span.name, span.get()
    if value is None and name in _VALUE_TAGS:
        return f"[{name}] needs a value: [{name}=...]."
    if value is None or name not in _NUMERIC_RANGES:
        return None
    if name == "size" and _PERCENTAGE.fullmatch(str(value)):
        return None
    minimum, maximum, expected = _NUMERIC_RANGES[name]
    if isinstance(value, str | bool) or not minimum <= value <= maximum:
        return f"[{name}={value}] needs {expected}."
    return None
