"""The meaning of a line's speaker and hashtags. The player and the checks share it."""

import re
from collections.abc import Iterable
from math import inf

from t2sfsm.files import fold_filename
from t2sfsm.text import MarkupError, Text, line_markup
from t2sfsm.yarn.compiler.tree import DialogueLine
from t2sfsm.yarn.staging.project.source import NovelSource

LINE_TAGS = "voice", "card", "face", "auto"
OPTION_TAGS = "timeout", "hide"


def find_tag(line: DialogueLine, name: str) -> str | None:
    """Return `"5"` for `#name:5`, an empty string for `#name`, and None if there is neither."""
    for tag in line.tags:
        key, _, value = tag.partition(":")
        if key == name:
            return value
    return None


def get_voice_name(tag_value: str, line_id: str) -> str:
    """Return the sound for `#voice:tag_value`. A bare `#voice` uses `line_id`."""
    return f"voices/{tag_value or line_id.removeprefix('line:')}"


def parse_seconds(tag_name: str, tag_value: str) -> float:
    """Return the duration in `#timeout` or `#auto`, or raise `ValueError`. `#auto` may be 0."""
    if not re.fullmatch(r"\d*\.?\d+", tag_value) or float(tag_value) == inf:
        raise ValueError(f"#{tag_name} requires seconds, as in #{tag_name}:8; got {tag_value!r}.")
    if tag_name == "timeout" and not float(tag_value):
        raise ValueError(f"#timeout requires seconds above zero; got {tag_value!r}.")
    return float(tag_value)


def render_template(line: DialogueLine, template: str, placeholder: object) -> Text | None:
    """Return `template` with `placeholder` for each `{value}`, or None for invalid markup."""
    values = {str(index): placeholder for index in range(len(line.values))}
    try:
        return line_markup(template, values, str, "en")
    except MarkupError:
        return None


def get_source_speaker(novel: NovelSource, line: DialogueLine) -> str | None:
    """Return the speaker in the script's own language, or None if a `{value}` determines it."""
    text = render_template(line, line.template, "\ufffc")
    speaker = text and novel.story.presenter.split(text)[0]
    if not speaker or "\ufffc" in speaker:
        return None
    return speaker


def match_portrait_name(novel: NovelSource, speaker: str, portrait_names: Iterable[str]) -> str:
    """Return the name under which `speaker` is on the stage.

    That is the first of `portrait_names` that is one of the character's names, ignoring letter
    case. If there is none, it is the character's key in `novel.toml`, or else `speaker`.
    """
    key = novel.config.character_keys.get(speaker, speaker)
    aliases = {
        fold_filename(name) for name, owner in novel.config.character_keys.items() if owner == key
    }
    aliases.add(fold_filename(speaker))
    for name in portrait_names:
        if fold_filename(name) in aliases:
            return name
    return key.lower()
