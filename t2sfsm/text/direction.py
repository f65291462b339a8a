"""Text direction, by the Unicode bidirectional algorithm (UAX #9)."""

import re
from functools import lru_cache
from itertools import accumulate, groupby
from unicodedata import bidirectional

lazy from bidi import get_display

_RIGHT_TO_LEFT = re.compile(
    "[\u0590-\u08ff\u200f\ufb1d-\ufdff\ufe70-\ufefc\U00010800-\U00010fff\U0001e800-\U0001efff]"
)
_CONTEXT_LENGTH = 1000  # characters before and after a line that can affect its order
_LEVEL = re.compile("[0-9]+")
_SUPPORTED_CLASSES = frozenset(("L", "R", "AL", "EN", "ES", "ET", "AN", "CS", "NSM", "WS", "ON"))


def find_level_runs(text: str, start: int, stop: int) -> tuple[bool, list[tuple[int, int]]]:
    """Split `text[start:stop]` into runs of equal embedding level.

    The rest of the paragraph is context, since a bracket pair may span two lines.

    Returns:
        Whether the paragraph is right-to-left, and each run's length and level. Odd levels are
        right-to-left.
    """
    context_start = max(0, start - _CONTEXT_LENGTH)
    context_stop = stop + _CONTEXT_LENGTH
    if not _RIGHT_TO_LEFT.search(text, context_start, context_stop):
        return False, [(stop - start, 0)]
    paragraph_start = text.rfind("\n", 0, start) + 1
    is_rtl = _is_paragraph_rtl(text, paragraph_start)
    context_start = max(context_start, paragraph_start)
    newline_index = text.find("\n", stop - 1, context_stop)
    if newline_index >= 0:
        context_stop = newline_index + 1
    levels = _resolve_levels(text[context_start:context_stop], is_rtl)
    runs = groupby(levels[start - context_start : stop - context_start])
    return is_rtl, [(len(list(run)), level) for level, run in runs]


def _is_paragraph_rtl(text: str, paragraph_start: int) -> bool:
    for index in range(paragraph_start, len(text)):
        bidi_class = bidirectional(text[index])
        if bidi_class in ("L", "R", "AL", "B"):
            return bidi_class in ("R", "AL")
    return False


@lru_cache(8)
def _resolve_levels(text: str, is_rtl: bool) -> list[int]:
    # Only python-bidi's compiled algorithm pairs brackets, and it exposes levels only in its
    # debug output, which has one level per UTF-8 byte.
    text = "".join(map(_replace_control, text))
    debug_output = get_display(text, base_dir="LR"[is_rtl], debug=True)
    byte_levels = _LEVEL.findall(debug_output.rpartition("levels: [")[2].partition("]")[0])
    byte_ends = accumulate(len(character.encode()) for character in text)
    return [int(byte_levels[end - 1]) for end in byte_ends]


def _replace_control(character: str) -> str:
    """Neutralize a bidi control, so that one in a player's name cannot reverse the line."""
    bidi_class = bidirectional(character)
    if bidi_class in _SUPPORTED_CLASSES:
        return character
    if bidi_class in ("S", "B"):
        return " "
    return "\u0300"  # a combining mark inherits the level of the previous character


def sort_visually[T](items: list[tuple[int, T]]) -> list[T]:
    """Convert (level, item) pairs in logical order to the items in left-to-right order."""
    max_level = max((level for level, _ in items), default=0)
    for min_level in range(max_level, 0, -1):
        reordered: list[tuple[int, T]] = []
        run: list[tuple[int, T]] = []
        for pair in items:
            if pair[0] >= min_level:
                run.append(pair)
            else:
                reordered += [*reversed(run), pair]
                run.clear()
        items = [*reordered, *reversed(run)]
    return [item for _, item in items]
