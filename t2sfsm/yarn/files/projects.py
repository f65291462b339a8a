"""Reading a `.yarnproject`, as the editors of any engine and system write it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

lazy import json5

from t2sfsm.yarn.errors import Diagnostic, SourceLine
from t2sfsm.yarn.files.patterns import find_files, find_scripts
from t2sfsm.yarn.files.text import read_source_lines

# In "Dialogue\new.yarn" the backslash is a path separator, although JSON would read a line break.
_BACKSLASH = re.compile(r'(\\(?:[\\"/]|u[0-9A-Fa-f]{4}))|\\')
_SYNTAX_ERROR = re.compile(r"<string>:(\d+) (.*) at column (\d+)", re.DOTALL)
_JSON_TYPE_NAMES: frozendict[type, str] = frozendict(
    {str: "a string", list: "a list", dict: "an object"}
)
_URI_SCHEME = re.compile(r"[A-Za-z]{2,}:")  # `unity:` or `uid:`, but not the drive `C:`
_GODOT_PREFIX, _UNITY_PREFIX = "res://", "unity:"


@dataclass
class Project:
    """The files that a project lists. `tables` includes those that do not exist yet."""

    base_language: str
    scripts: list[Path] = field(default_factory=list)
    tables: dict[str, Path] = field(default_factory=dict)
    warnings: list[Diagnostic] = field(default_factory=list)


def read_project(path: Path) -> Project:
    """Read a project. An entry that names no file is a warning.

    Raises:
        YarnError: The file is not a project.
    """
    source_lines = read_source_lines(path)
    text = "\n".join(source_line.text for source_line in source_lines)
    escaped_text = _BACKSLASH.sub(lambda match: match[1] or "\\\\", text)
    try:
        fields = _normalize_fields(json5.loads(escaped_text, allow_duplicate_keys=False))
        return _ProjectReader(source_lines, fields).read_fields()
    except (TypeError, ValueError, RecursionError) as error:
        syntax_error = _SYNTAX_ERROR.fullmatch(str(error))
        if syntax_error is None:
            message = f'A project looks like {{"sourceFiles": ["**/*.yarn"]}} ({error}).'
            raise source_lines[0].make_error(0, message) from None
        number, problem, column = syntax_error.groups()
        source_line = source_lines[min(int(number), len(source_lines)) - 1]
        message = f"A project must be JSON: {problem}."
        raise source_line.make_error(max(0, int(column) - 1), message) from None


class _ProjectReader:
    def __init__(self, source_lines: list[SourceLine], fields: dict[str, Any]) -> None:
        self.source_lines = source_lines
        self.fields = fields
        self.directory = source_lines[0].path.parent
        self.project = Project(self.get_field("baselanguage", "en"))

    def get_field(self, key: str, default: Any) -> Any:
        return _require_type(self.fields.get(key, default), type(default))

    def add_warning(self, value: str, message: str) -> None:
        """Add a warning at the first line that contains `value`."""
        matches = (line for line in self.source_lines if value in line.text.replace("\\\\", "\\"))
        source_line = next(matches, self.source_lines[0])
        offset = max(0, source_line.text.find(value))
        self.project.warnings.append(source_line.make_warning(offset, message))

    def read_fields(self) -> Project:
        scripts: set[Path] = set()
        for pattern in self.get_field("sourcefiles", ["**/*.yarn"]):
            matches = find_scripts(*self.split_reference(pattern))
            if not matches:
                hint = "Give a path relative to the project's directory."
                self.add_warning(pattern, f"No script matches {pattern}. {hint}")
            scripts.update(matches)
        excluded = {
            script.resolve()
            for pattern in self.get_field("excludefiles", [])
            for script in find_scripts(*self.split_reference(pattern))
        }
        self.project.scripts = sorted(path for path in scripts if path.resolve() not in excluded)
        for language, entry in self.get_field("localisation", {}).items():
            reference = _normalize_fields(entry or {}).get("strings", "")
            if reference:
                self.add_table(language, reference)
        return self.project

    def add_table(self, language: str, reference: str) -> None:
        directory, name = self.split_reference(reference)
        problem = f"The {language} table, {reference}, is not a file, so it is ignored."
        if _URI_SCHEME.match(name):
            hint = "Export it as CSV, and give its path relative to the project's directory."
            self.add_warning(reference, f"{problem} {hint}")
            return
        matches = find_files(directory, name)
        if matches:
            self.project.tables[language] = matches[0]
            return
        self.project.tables[language] = directory / name.replace("\\", "/")
        hint = f"Correct the path, or run `t2sfsm strings --lang {language}`."
        self.add_warning(reference, f"{problem} {hint}")

    def split_reference(self, value: object) -> tuple[Path, str]:
        """Return a base directory and a pattern for a path, a `res://` path or a `unity:` GUID."""
        reference: str = _require_type(value, str)
        ancestors = (self.directory, *self.directory.resolve().parents)
        if reference.startswith(_GODOT_PREFIX):
            roots = (path for path in ancestors if (path / "project.godot").is_file())
            return next(roots, self.directory), reference.removeprefix(_GODOT_PREFIX)
        if reference.startswith(_UNITY_PREFIX):
            root = next((path for path in ancestors if path.name == "Assets"), self.directory)
            guid_line = f"guid: {reference.removeprefix(_UNITY_PREFIX)}".encode()
            for metadata_path in find_files(root, "**/*.csv.meta"):
                if guid_line in metadata_path.read_bytes().splitlines():
                    return metadata_path.parent, metadata_path.stem
        return self.directory, reference


def _normalize_fields(value: object) -> dict[str, Any]:
    """Return a JSON object with its keys in lower case, and without its null values."""
    fields = _require_type(value, dict)
    return {key.lower(): item for key, item in fields.items() if item is not None}


def _require_type(value: object, expected_type: type) -> Any:
    if not isinstance(value, expected_type):
        raise TypeError(f"{value!r:.60} is not {_JSON_TYPE_NAMES[expected_type]}")
    return value
