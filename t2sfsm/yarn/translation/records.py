"""The status of a table's row relative to its line: translated, outdated or invalid."""

import re

from t2sfsm.yarn.compiler.tree import DialogueLine, compute_digest

STALE, REMOVED = "stale", "removed"
"""The values of the `status` column."""

UPDATE_MARKER = re.compile(r"^(?:\s*\(NEEDS UPDATE\) ?)+", re.IGNORECASE)
"""The prefix with which Yarn Spinner for Unity and Bevy mark an outdated translation."""

_PLACEHOLDER = re.compile(r"\\.|\{(0|[1-9][0-9]{0,8})\}")
_BROKEN_PLACEHOLDER = re.compile(
    r"[{｛]\s*(?:[$＄]\w+|\d+)\s*[}｝]?|\{\s*\w*\s*\}|(?<!\d)\d+\s*[}｝]"
)
_SPREADSHEET_ERROR = re.compile(r"#[¿¡]?[^\W\da-z][^\sa-z]*[!?]|#N/A|Err:\d{3}")
_LOCK = re.compile(r"[0-9a-f]{8}")


def compute_lock(source: str) -> str:
    """Return the value of the `lock` column for a line, as the official tools compute it."""
    return compute_digest(source.strip())


def is_translated(cells: dict[str, str]) -> bool:
    """Return whether the text differs from the source line that the row was made from."""
    text = cells.get("text", "").strip()
    if text in ("", cells.get("original", "").strip()):
        return False
    return compute_lock(text) != _get_lock(cells)


def is_outdated(cells: dict[str, str], source: str) -> bool:
    """Return whether the row's `original` or `lock` shows that it was made from another text."""
    original, lock = cells.get("original", "").strip(), _get_lock(cells)
    if original == source.strip():
        return False
    if lock:
        return lock != compute_lock(source)
    return bool(original)


def _get_lock(cells: dict[str, str]) -> str:
    """Return the lock, unless a spreadsheet has converted it to a number, as with 0012e345."""
    lock = cells.get("lock", "").strip().lower()
    if _LOCK.fullmatch(lock):
        return lock
    return ""


def describe_spreadsheet_error(text: str) -> str | None:
    if _SPREADSHEET_ERROR.fullmatch(text):
        return f"a spreadsheet evaluated its text as a formula, giving {text}. Retype it after a '."
    return None


def describe_placeholder_error(text: str, line: DialogueLine) -> str | None:
    """Return why the placeholders of `text` cannot take the values of `line`, or None."""
    unknown_indices = _get_placeholder_indices(text).difference(range(len(line.values)))
    if unknown_indices:
        return f"{line.source_line} has no value for {{{min(unknown_indices)}}}."
    for broken in _BROKEN_PLACEHOLDER.findall(_PLACEHOLDER.sub(" _ ", text)):
        if broken not in _PLACEHOLDER.sub(" _ ", line.template):
            hint = "Write {0} for the line's first value, in plain ASCII, or \\{ for a brace."
            return f"{broken.strip()} would be displayed literally. {hint}"
    return None


def find_missing_placeholders(text: str, line: DialogueLine) -> list[str]:
    """Return the placeholders of `line` whose expression `text` does not use under any index."""
    expressions = [
        [(part.kind, part.name, part.value) for part in value.list_subexpressions()]
        for value in line.values
    ]
    used = [expressions[index] for index in _get_placeholder_indices(text)]
    return [f"{{{index}}}" for index, item in enumerate(expressions) if item not in used]


def _get_placeholder_indices(text: str) -> set[int]:
    return {int(digits) for digits in _PLACEHOLDER.findall(text) if digits}
