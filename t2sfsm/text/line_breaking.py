"""Line break opportunities: UAX #14, tailored for Korean and for scripts without spaces."""

import re

from wcwidth import iter_line_breaks

_HANGUL = "\u1100-\u11ff\u3131-\u318e\ua960-\ua97f\uac00-\ud7ff"
_HANGUL_CHARACTER = re.compile(f"[{_HANGUL}]")
# Korean breaks between words, so next to Hangul only a space or a hyphen allows a break.
_INSIDE_KOREAN_WORD = re.compile(f"(?<=[{_HANGUL}])|(?<![\\s\u200b\xad\u2010-\u2014-])[{_HANGUL}]")

# Thai, Lao, New Tai Lue and Tai Viet write these vowels before their consonant.
_LEADING_VOWELS = "\u0e40-\u0e44\u0ec0-\u0ec4\u19b5-\u19b7\u19ba\uaab5\uaab6\uaab9\uaabb\uaabc"
# Thai and Lao vowels that require a final consonant; Myanmar and Khmer consonant stackers.
_OPEN_MARKS = "\u0e31\u0e37\u0e47\u0eb1\u0ebb\u1039\u17d2"
# Spacing vowels, tone marks and repetition marks that are graphemes of their own.
_TRAILING_SIGNS = (
    "\u0e2f\u0e30\u0e32\u0e33\u0e45\u0e46\u0eaf\u0eb0\u0eb2\u0eb3\u0ebd\u0ec6"
    "\u102b\u102c\u1038\u104a\u104b\u17d4-\u17d7"
)
_TONE_MARKS = "\u0e48-\u0e4b\u0ec8-\u0ecb"
_INSIDE_SYLLABLE = re.compile(
    f"(?<=[{_LEADING_VOWELS}{_OPEN_MARKS}])"
    f"|(?<=[{_OPEN_MARKS}][{_TONE_MARKS}])"
    f"|[{_TRAILING_SIGNS}]"
    # A leading vowel precedes a whole Thai consonant cluster.
    "|(?<=[\u0e40-\u0e44][กขคตปผพ])[รลว]|(?<=[\u0e40-\u0e44]ห)[งญนมยรลว]"
    f"|(?:(?<=\u0e35)|(?<=\u0e35[{_TONE_MARKS}]))\u0e22"  # the Thai diphthong ia
    "|.[\u0e34\u0e38\u1037]?[\u0e4c\u0ecc\u103a\u17cb\u17cd]"  # a silent or final consonant
)


def find_break_opportunities(text: str, start: int, stop: int) -> set[int]:
    """Return the offsets in `text[start:stop]` at which UAX #14 allows a break."""
    return {start + opportunity.index for opportunity in iter_line_breaks(text[start:stop])}


def has_hangul(text: str, start: int, stop: int) -> bool:
    """Return whether `text[start:stop]` contains Hangul."""
    return _HANGUL_CHARACTER.search(text, start, stop) is not None


def is_inside_korean_word(text: str, offset: int) -> bool:
    """Return whether the break opportunity at `offset` would split a Korean word."""
    return _INSIDE_KOREAN_WORD.match(text, offset) is not None


def is_inside_syllable(text: str, offset: int) -> bool:
    """Return whether a break at the grapheme boundary `offset` would split a written syllable."""
    return _INSIDE_SYLLABLE.match(text, offset) is not None
