"""Reads `novel.toml`, and reports the line of every value that does not match the schema."""

import re
import tomllib
from dataclasses import MISSING, fields, is_dataclass
from itertools import islice
from pathlib import Path
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from t2sfsm.yarn.errors import Report, SourceLine, suggest_name
from t2sfsm.yarn.files.text import read_source_lines
from t2sfsm.yarn.staging.project.config import Color, Config
from t2sfsm.yarn.staging.stage.colors import is_color

type KeyPath = tuple[str | int, ...]
"""The keys that lead to a value. An integer is an index in an array of tables."""


def read_config(path: Path) -> Config:
    """Read a `novel.toml`, or raise a `YarnError` with a diagnostic for each invalid value."""
    source_lines = read_source_lines(path)
    try:
        table = tomllib.loads("\n".join(source_line.text for source_line in source_lines))
    except tomllib.TOMLDecodeError as error:
        source_line = source_lines[min(error.lineno, len(source_lines)) - 1]
        hint = 'Text goes in straight quotes, as in title = "Harbour" and [characters."葵"].'
        if "\\" in source_line.text:
            hint = 'Write a path with /, as in "backgrounds/harbour", and a backslash as \\\\.'
        raise source_line.make_error(error.colno - 1, f"{error.msg}. {hint}") from None
    except RecursionError:
        raise source_lines[0].make_error(
            0, f"The values in {path.name} are nested too deeply."
        ) from None
    reader = _ConfigReader(source_lines)
    config: Config = reader.read(table, Config, ())
    reader.report.get_warnings_or_raise()
    return config


def find_key_line(source_lines: list[SourceLine], keys: KeyPath) -> SourceLine:
    """Return the line that sets a nested key. `tomllib` reports no locations, so it searches."""
    source_line = source_lines[0]
    matches: list[SourceLine] = []
    for key in keys:
        if isinstance(key, int):
            source_line = next(islice(matches, key, None), source_line)
            continue
        pattern = re.compile(rf"""(^|[\[.{{,])\s*["']?{re.escape(key)}["']?\s*[=.\]]""")
        matches = [
            candidate
            for candidate in source_lines[source_line.number - 1 :]
            if pattern.search(candidate.text) and not candidate.text.lstrip().startswith("#")
        ]
        source_line = next(iter(matches), source_line)
    return source_line


def format_keys(keys: KeyPath) -> str:
    """Return the dotted name of a nested key."""
    return ".".join(key for key in keys if isinstance(key, str))


class _ConfigReader:
    """Converts TOML values to the schema's types. An invalid value is reported, and gives None."""

    def __init__(self, source_lines: list[SourceLine]) -> None:
        self.report = Report()
        self._source_lines = source_lines

    def read(self, value: Any, annotation: Any, keys: KeyPath) -> Any:
        origin, arguments = get_origin(annotation), get_args(annotation)
        if origin is Union:
            return self.read(value, arguments[0], keys)
        if origin is list:
            if not isinstance(value, list):
                value = [value]
            return [self.read(item, arguments[0], (*keys, i)) for i, item in enumerate(value)]
        expected = _check_type(value, annotation, keys)
        if expected:
            self._report_error(keys, f"{format_keys(keys)} must be {expected}, not {value!r}.")
            return None
        if origin is tuple:
            return tuple(self.read(item, arguments[0], keys) for item in value)
        if origin is dict:
            return {key: self.read(item, arguments[1], (*keys, key)) for key, item in value.items()}
        if is_dataclass(annotation):
            return self._read_section(value, annotation, keys)
        return value

    def _read_section(self, table: dict[str, Any], schema: Any, keys: KeyPath) -> Any:
        annotations = get_type_hints(schema, include_extras=True)
        values = {}
        for key, value in table.items():
            if key in annotations:
                values[key] = self.read(value, annotations[key], (*keys, key))
                continue
            hint = suggest_name(key, annotations) or f" The keys here are {', '.join(annotations)}."
            if keys and key in Config.__annotations__:
                hint = " Move it above the first [section]."
            self._report_error((*keys, key), f"There is no key {format_keys((*keys, key))}.{hint}")
        for field in fields(schema):
            if field.name not in values and field.default is field.default_factory is MISSING:
                self._report_error(keys, f"{format_keys(keys)} requires the key {field.name}.")
                values[field.name] = None
        return schema(**values)

    def _report_error(self, keys: KeyPath, message: str) -> None:
        source_line = find_key_line(self._source_lines, keys)
        self.report.add_error(source_line, max(0, source_line.text.find(str(keys[-1]))), message)


def _check_type(value: Any, annotation: Any, keys: KeyPath) -> str | None:
    """Return a description of the expected value, or None if `value` matches `annotation`."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is dict or is_dataclass(annotation):
        is_valid, expected = isinstance(value, dict), f"a section, such as [{format_keys(keys)}]"
    elif origin is tuple:
        is_valid = isinstance(value, list) and len(value) == len(arguments)
        expected = f"{len(arguments)} numbers in square brackets"
    elif origin is Literal:
        is_valid, expected = value in arguments, " or ".join(f'"{item}"' for item in arguments)
    elif annotation is bool:
        is_valid, expected = isinstance(value, bool), "true or false, without quotes"
    elif annotation is str:
        is_valid, expected = isinstance(value, str) and bool(value.strip()), "text in quotes"
    elif annotation == Color:
        is_valid = isinstance(value, str) and is_color(value)
        expected = 'a colour, such as "#ff8800" or "orange"'
    else:
        number_type, (minimum, maximum) = arguments
        is_valid = type(value) in (number_type, int) and minimum <= value <= maximum
        expected = f"a number from {minimum} to {maximum}"
        if number_type is int:
            expected = f"a whole number from {minimum} to {maximum}"
    if is_valid:
        return None
    return expected
