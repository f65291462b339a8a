"""Diagnostics: errors and warnings with their source locations."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import NamedTuple

lazy from wcwidth import wcswidth

_EXCERPT_WIDTH = 120
_MAX_COMPARISONS = 20_000  # per report; otherwise suggestions are quadratic in the number of names


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """An error or a warning. `line` and `column` count from 1; `source` is that line's text."""

    path: Path
    line: int
    column: int
    message: str
    source: str = ""
    severity: str = "error"

    def __str__(self) -> str:
        heading = f"{self.path}:{self.line}:{self.column}: {self.severity}: {self.message}"
        if not self.source.strip():
            return heading
        start = max(0, self.column - _EXCERPT_WIDTH + 20)
        excerpt = self.source[start : start + _EXCERPT_WIDTH]
        excerpt = "".join(map(_make_printable, excerpt))
        caret_indent = " " * _measure_width(excerpt[: self.column - 1 - start])
        return f"{heading}\n    {excerpt}\n    {caret_indent}^"


def _make_printable(character: str) -> str:
    if character.isprintable():
        return character
    return " "


def _measure_width(text: str) -> int:
    """Return the width of `text` in terminal cells."""
    if text.isascii():
        return len(text)
    return max(0, wcswidth(text))


class YarnError(ValueError):
    """A story failed to compile or to run. `diagnostics` lists every problem, errors first."""

    def __init__(self, diagnostics: Iterable[Diagnostic]) -> None:
        self.diagnostics = tuple(diagnostics)
        super().__init__(self.diagnostics)

    def __str__(self) -> str:
        return "\n".join(map(str, self.diagnostics))


class SourceLine(NamedTuple):
    """One line of a file. `number` counts from 1, and offsets into `text` from 0."""

    path: Path
    number: int = 1
    text: str = ""

    def make_diagnostic(self, offset: int, message: str, severity: str = "error") -> Diagnostic:
        return Diagnostic(self.path, self.number, offset + 1, message, self.text, severity)

    def make_warning(self, offset: int, message: str) -> Diagnostic:
        return self.make_diagnostic(offset, message, "warning")

    def make_error(self, offset: int, message: str) -> YarnError:
        return YarnError([self.make_diagnostic(offset, message)])

    def __str__(self) -> str:
        return f"{self.path.name}:{self.number}"


class Report:
    """The diagnostics of one compilation."""

    def __init__(self) -> None:
        self.diagnostics: list[Diagnostic] = []
        self._comparison_count = 0

    def add_error(self, source_line: SourceLine, offset: int, message: str) -> None:
        self.diagnostics.append(source_line.make_diagnostic(offset, message))

    def add_warning(self, source_line: SourceLine, offset: int, message: str) -> None:
        self.diagnostics.append(source_line.make_warning(offset, message))

    def add_exception(self, error: YarnError) -> None:
        self.diagnostics += error.diagnostics

    def find_closest_name(self, name: str, known_names: Collection[str]) -> str | None:
        """Like the function `find_closest_name`, within this report's budget of comparisons."""
        self._comparison_count += len(known_names)
        if self._comparison_count >= _MAX_COMPARISONS:
            return None
        return find_closest_name(name, known_names)

    def suggest_name(self, name: str, known_names: Collection[str]) -> str:
        """Like the function `suggest_name`, within this report's budget of comparisons."""
        return format_suggestion(self.find_closest_name(name, known_names))

    def get_warnings_or_raise(self) -> tuple[Diagnostic, ...]:
        """Return the warnings in source order, or raise `YarnError` if there is an error."""
        diagnostics = sorted(dict.fromkeys(self.diagnostics), key=_get_sort_key)
        if diagnostics and diagnostics[0].severity == "error":
            raise YarnError(diagnostics)
        return tuple(diagnostics)


def _get_sort_key(diagnostic: Diagnostic) -> tuple[bool, Path, int, int]:
    return diagnostic.severity != "error", diagnostic.path, diagnostic.line, diagnostic.column


def find_closest_name(name: str, known_names: Iterable[str]) -> str | None:
    """Return the known name that `name` is most likely a typo of, or None."""
    by_lowercase = {known.lower(): known for known in sorted(known_names) if known != name}
    matches = get_close_matches(name.lower(), by_lowercase, n=1, cutoff=0.75)
    if not matches:
        return None
    return by_lowercase[matches[0]]


def format_suggestion(closest_name: str | None) -> str:
    """Return ` Did you mean X?`, or an empty string if `closest_name` is None."""
    if closest_name is None:
        return ""
    return f" Did you mean {closest_name}?"


def suggest_name(name: str, known_names: Iterable[str]) -> str:
    """Return ` Did you mean X?` for the closest known name, or an empty string if none is close."""
    return format_suggestion(find_closest_name(name, known_names))
