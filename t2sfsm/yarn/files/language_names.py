"""Recognizing language tags in file names and column headers."""

import re
from functools import cache
from pathlib import Path

lazy from babel import Locale, localedata

from t2sfsm.files import fold_filename
from t2sfsm.languages import normalize_tag

MENU_TABLE_NAME = "menus"
"""The `NAME` of `NAME.LANGUAGE.csv` for the table of the menus' strings."""

_TAG_SYNTAX = re.compile(r"[A-Za-z]{2,3}([-_][A-Za-z0-9]{2,8})*")


def split_table_name(path: Path) -> tuple[str, str]:
    """Return `("story", "ja")` for `Story.ja.csv`. The second is empty unless it is a tag."""
    name, _, language = path.stem.rpartition(".")
    if not name or not _TAG_SYNTAX.fullmatch(language):
        language = ""
    return fold_filename(name), language


def get_primary_subtag(tag: str) -> str:
    return normalize_tag(tag).partition("-")[0]


def is_language_tag(text: str) -> bool:
    """Return whether `text` is a well-formed tag of a language that CLDR lists."""
    if not _TAG_SYNTAX.fullmatch(text):
        return False
    code = get_primary_subtag(text)
    # The first test spares most stories from loading the list of languages.
    return localedata.exists(code) or code in Locale("en").languages


def describe_unknown_language(tag: str) -> str | None:
    """Return a warning's message if `tag` names no language."""
    if is_language_tag(get_primary_subtag(tag)):
        return None
    problem = f"{tag} is not the code of a language, so no player's setting selects it."
    return f"{problem} Use a code such as ja, ko or zh-Hans."


@cache
def get_codes_by_name() -> frozendict[str, str]:
    """Return the code of each common language by that code, its English name or a usual error."""
    codes = {"jp": "ja", "cn": "zh"}
    for code, name in Locale("en").languages.items():
        if len(code) == 2:  # many codes of three letters are also words, such as `new` and `map`
            codes[code] = codes[name.lower()] = code
    return frozendict(codes)
