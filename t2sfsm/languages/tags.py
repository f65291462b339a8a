"""Matching of language tags such as `pt-BR`."""

from collections.abc import Iterable
from functools import lru_cache

lazy from babel.core import get_global


def normalize_tag(tag: str) -> str:
    """Return one spelling for `pt-BR` and `pt_br`."""
    return tag.lower().replace("_", "-")


def match_language(requested: str, available: Iterable[str]) -> tuple[str, ...]:
    """Return the tags of `available` that a reader of `requested` can use, best first.

    A tag matches if it is `requested` or a truncation of it, or if it has the same language and
    script. So `es-LA` matches `es`, `pt` matches `pt-BR`, and `zh-TW` matches `zh-Hant` but not
    `zh-Hans`. Letter case is ignored, and `_` stands for `-`.

    Args:
        requested: The player's language. An empty tag matches nothing.
        available: The tags to choose from, which are returned as they are spelled.
    """
    return _match_language(requested, tuple(available))


@lru_cache(256)
def _match_language(requested: str, available: tuple[str, ...]) -> tuple[str, ...]:
    subtags = normalize_tag(requested).split("-")
    candidates = {tag: normalize_tag(tag).split("-") for tag in available}
    candidates = {tag: other for tag, other in candidates.items() if other[0] == subtags[0]}
    ranks = {}
    for tag, other in candidates.items():
        is_truncation = other == subtags[: len(other)]
        has_same_script = other == subtags or _get_script(other) == _get_script(subtags)
        if requested and (is_truncation or has_same_script):
            shared_count = len({*other} & {*subtags})
            ranks[tag] = (not has_same_script, -shared_count, not is_truncation)
    return tuple(sorted(ranks, key=ranks.__getitem__))


def _get_script(subtags: list[str]) -> str:
    """Return a tag's script subtag, or else the one that CLDR lists as likely for it."""
    language, *other_subtags = subtags
    for subtag in other_subtags:
        if len(subtag) == 4 and subtag.isalpha():
            return subtag
    likely_tags = get_global("likely_subtags")
    for key in (*(f"{language}_{region.upper()}" for region in other_subtags), language):
        if key in likely_tags:
            return str(likely_tags[key]).split("_")[1].lower()
    return ""
