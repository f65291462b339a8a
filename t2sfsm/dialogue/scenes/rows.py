"""Converts the result of `MenuScene.labels` to rows."""

from dataclasses import replace
from typing import NamedTuple

from t2sfsm.dialogue.prompts.options import Option, to_option
from t2sfsm.dialogue.translation import translate_line
from t2sfsm.languages import word
from t2sfsm.text import Text

type RowSpec = str | Text | Option

BACK_LABEL = "Back"


class Rows(NamedTuple):
    """The visible rows of a menu. There is at least one."""

    labels: tuple[str, ...]
    """Each row's untranslated plain text, which identifies it to `choose` and `note`."""
    options: tuple[Option, ...]
    """Each row's text in the player's language, and whether it is enabled."""


def create_rows(specs: tuple[RowSpec, ...], language: str) -> Rows:
    """Drop the hidden rows, and translate the others. An empty menu gets one disabled row."""
    labels = []
    options = []
    for option in map(to_option, specs):
        if option.hidden:
            continue
        text = option.text
        if isinstance(text, str):
            labels.append(text)
            text = word(text, language)
        else:
            labels.append(text.plain.strip())  # an icon leaves a space at one end
            _, text = translate_line(None, text, language)
        if text is not option.text:
            option = replace(option, text=text)
        options.append(option)
    if not options:
        return Rows(("",), (Option(word("Empty", language), enabled=False),))
    return Rows(tuple(labels), tuple(options))
