"""The strings that the library shows to players, and their translations."""

import json
from functools import cache
from pathlib import Path

from t2sfsm.languages.tags import match_language

_DIRECTORY = Path(__file__).parent
_BUILT_IN_TABLES: frozendict[str, dict[str, str]] = frozendict(
    (path.stem, json.loads(path.read_bytes())["strings"])
    for path in sorted(_DIRECTORY.glob("tables/[!.]*.json"))
)

WORDS: dict[str, dict[str, str]] = {tag: dict(table) for tag, table in _BUILT_IN_TABLES.items()}
"""Translations by language tag, then by English text. Add to it at start-up."""


def word(english: str, language: str) -> str:
    """Return the translation of `english`, or `english` itself if it has none.

    Args:
        english: A key of the tables in `WORDS`.
        language: A tag such as `pt-BR`. Every table that matches it is tried, best first.
    """
    for tag in match_language(language, WORDS):
        # A program that assigns `WORDS[tag]` keeps the built-in menus of that language.
        for table in (WORDS[tag], _BUILT_IN_TABLES.get(tag, {})):
            if english in table:
                return table[english]
    return english


@cache
def read_ui_strings() -> frozendict[str, str]:
    """Return every English string that the library shows, each with a note for its translator."""
    return frozendict(json.loads((_DIRECTORY / "ui_strings.json").read_bytes()))
