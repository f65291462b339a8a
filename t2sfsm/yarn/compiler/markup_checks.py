"""Warnings about the markup of a line, in a script or in a translation."""

import re
from functools import lru_cache

from t2sfsm.text import BUILT_IN_TAGS, MarkupError, check_markup, find_markup_warnings
from t2sfsm.yarn.errors import Report, SourceLine, find_closest_name

_TAGS_BY_SYNONYM = frozendict(bold="b", italic="i", underline="u")
_OPENING_TAG = re.compile(r"\\.|\[\s*nomarkup\s*\].*?(?=\[\s*/\s*nomarkup)|\[\s*(\w[\w.-]*)")


def check_line_markup(template: str, source_line: SourceLine, report: Report) -> None:
    """Warn of invalid markup, a misspelled tag and an unsupported TextMeshPro tag."""
    if "[" not in template and "<" not in template:
        return
    try:
        check_markup(template)
    except MarkupError as error:
        message = f"Invalid markup, so the line is displayed literally: {error.problem}"
        warnings = [(error.column - 1, message)]
    else:
        warnings = find_markup_warnings(template) + _find_misspelled_tags(template)
    for template_offset, message in warnings:
        offset = _map_offset(template, template_offset, source_line.text)
        report.add_warning(source_line, offset, message)


def _map_offset(template: str, template_offset: int, source: str) -> int:
    """Return the offset in `source` of the same occurrence of the template's character."""
    character = template[template_offset : template_offset + 1]
    offset = -1
    for _ in range(template.count(character, 0, template_offset + 1)):
        offset = source.find(character, offset + 1)
    return max(0, offset)


def _find_misspelled_tags(template: str) -> list[tuple[int, str]]:
    warnings = []
    for match in _OPENING_TAG.finditer(template):
        name = match[1]
        if name is None or name in BUILT_IN_TAGS:
            continue
        intended_name = _find_intended_tag(name)
        if intended_name:
            message = f"[{name}] is not a built-in markup tag. Did you mean [{intended_name}]?"
            warnings.append((match.start(), message))
    return warnings


@lru_cache(1024)
def _find_intended_tag(name: str) -> str | None:
    """Return the built-in tag that `name` misspells. Any other name may be a user-defined tag."""
    # Requiring the same initial keeps a word such as `save` from matching `wave`.
    known_names = (*BUILT_IN_TAGS, *_TAGS_BY_SYNONYM)
    candidates = [known for known in known_names if known[0] == name[0].lower()]
    closest_name = find_closest_name(name, candidates) or name
    if closest_name in BUILT_IN_TAGS:
        return closest_name
    return _TAGS_BY_SYNONYM.get(closest_name)
