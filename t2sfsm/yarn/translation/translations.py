"""A story's lines in other languages."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from difflib import get_close_matches
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from t2sfsm.languages import WORDS, match_language, normalize_tag, read_ui_strings
from t2sfsm.yarn.compiler.markup_checks import check_line_markup
from t2sfsm.yarn.compiler.tree import DialogueLine, Program
from t2sfsm.yarn.errors import Diagnostic, Report, SourceLine, YarnError
from t2sfsm.yarn.files.sources import is_engine_table
from t2sfsm.yarn.files.tables import MENU_ID_PREFIX, Record, Table, read_table
from t2sfsm.yarn.translation.records import (
    REMOVED,
    STALE,
    UPDATE_MARKER,
    describe_placeholder_error,
    describe_spreadsheet_error,
    find_missing_placeholders,
    is_outdated,
    is_translated,
)

_UPDATE_HINT = "Run `t2sfsm strings` to update the table."
_LETTER_OUTSIDE_MARKUP = re.compile(r"(?:\[[^\[\]]*\]|[\W\d_])*+\w")
_MIN_TYPO_SIMILARITY = 0.9
_ESCAPED_NEWLINE = re.compile(r"(\\\\)|\\n")  # as Godot writes a line break
_NAMED_PLACEHOLDER = re.compile(r"\{[^{}]*\}|[{}]")


class TranslatedRow(NamedTuple):
    """A row of a table that players can see."""

    language: str
    line_id: str
    text: str
    source_line: SourceLine


class Translations:
    """The tables of one program."""

    def __init__(self, program: Program, base_language: str) -> None:
        self.rows: list[TranslatedRow] = []
        self._program = program
        self._base_language = base_language
        # The keys of these three are normalized tags.
        self._spellings = {normalize_tag(base_language): base_language}
        self._texts: dict[str, dict[str, str]] = {}
        self._menu_texts: dict[str, dict[str, str]] = {}

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(self._spellings.values())

    def get_template(self, line: DialogueLine, language: str) -> tuple[str, str]:
        """Return the best text of `line` for `language`, and the language that it is in."""
        if self._texts:
            for tag in match_language(language, self._spellings):
                text = self._texts.get(tag, {}).get(line.shadowed_id or line.id)
                if text:
                    return text, tag
                if self._spellings[tag] == self._base_language:
                    break
        return line.template, self._base_language

    def count_untranslated_lines(self) -> dict[str, int]:
        """Return the number of lines with any letter that fall back to the script, by language."""
        lines = [
            line
            for line in self._program.lines_by_id.values()
            if not line.shadowed_id and _LETTER_OUTSIDE_MARKUP.match(line.template)
        ]
        return {
            language: sum(self.get_template(line, language)[0] is line.template for line in lines)
            for language in self.languages[1:]
        }

    def publish_menu_strings(self) -> None:
        """Add the tables' `menu:` rows to `WORDS`."""
        spellings = {normalize_tag(tag): tag for tag in WORDS}
        for tag, texts in self._menu_texts.items():
            WORDS.setdefault(spellings.get(tag, tag), {}).update(texts)

    def add_table(self, language: str, path: Path, report: Report) -> None:
        """Add a table. If `language` is empty, add each language that has a column in it.

        Raises:
            YarnError: The file is not a table of that language. Nothing is added.
            OSError: The file cannot be read.
        """
        table = read_table(path)
        records, row_errors = table.index_records()
        columns = self._select_columns(table, language)
        report.diagnostics += (
            _convert_to_warning(error, "The row is ignored.") for error in row_errors
        )
        if table.language_columns or is_engine_table(path):
            records = self._drop_foreign_records(records, path, report)
            if not records:
                return
        for tag, key in columns.items():
            column = list(self._extract_column(table, records, key))
            if not any(record.cells["text"].strip() for record in column):
                message = f"The column `{table.headers[key]}` is empty, so nothing is translated."
                report.add_warning(SourceLine(path), 0, message)
            self._add_records(tag, column, report)

    def add_table_or_warn(self, language: str, path: Path, report: Report) -> None:
        """Add a table. An unreadable one is a warning, so that other languages still play."""
        outcome = "Until then, this table is ignored."
        try:
            self.add_table(language, path, report)
        except YarnError as error:
            report.diagnostics += (
                _convert_to_warning(cause, outcome) for cause in error.diagnostics
            )
        except OSError as error:
            message = f"The file cannot be opened: {error.strerror}. Make it readable. {outcome}"
            report.add_warning(SourceLine(path), 0, message)

    def _select_columns(self, table: Table, language: str) -> dict[str, str]:
        """Return the key of the column to read for each language."""
        columns = table.language_columns
        if not language and columns:
            base_key = self._find_base_column(table)
            return {tag: key for tag, key in columns.items() if key != base_key}
        if not language:
            message = "The file name has no language. Name it SCRIPT.LANGUAGE.csv."
            raise SourceLine(table.path).make_error(0, message)
        if not columns:
            return {language: "text"}
        matches = match_language(language, columns)
        if not matches:
            message = f"No column is for {language}, only for {', '.join(columns)}. Add one."
            raise SourceLine(table.path).make_error(0, message)
        return {language: columns[matches[0]]}

    def _find_base_column(self, table: Table) -> str | None:
        matches = match_language(self._base_language, table.language_columns)
        return next(map(table.language_columns.get, matches), None)

    def _extract_column(
        self, table: Table, records: Mapping[str, Record], key: str
    ) -> Iterator[Record]:
        """Yield the records with the column `key` as their `text`."""
        if not table.language_columns:
            yield from records.values()
            return
        base_key = self._find_base_column(table) or ""
        for record in records.values():
            text = _ESCAPED_NEWLINE.sub(lambda match: match[1] or "\n", record.cells[key])
            cells = {"id": record.id, "text": text}
            if base_key:
                cells["original"] = record.cells[base_key]
            yield Record(record.source_line, cells)

    def _drop_foreign_records(
        self, records: dict[str, Record], path: Path, report: Report
    ) -> dict[str, Record]:
        """Filter a table that an engine shares with other scripts and with user-defined labels."""
        own_records = {
            line_id: record
            for line_id, record in records.items()
            if line_id in self._program.lines_by_id or line_id.startswith(MENU_ID_PREFIX)
        }
        if not own_records:
            message = "No row has the #line: id of a line in this story, so the table is ignored."
            report.add_warning(SourceLine(path), 0, message)
        return own_records

    def _add_records(self, language: str, records: list[Record], report: Report) -> None:
        tag = normalize_tag(language)
        line_records = []
        for record in records:
            if record.id.startswith(MENU_ID_PREFIX):
                english = record.id.removeprefix(MENU_ID_PREFIX)
                menu_text = _get_checked_menu_text(record, english, report)
                if menu_text:
                    self._menu_texts.setdefault(tag, {})[english] = menu_text
            else:
                line_records.append(record)
        if records and not line_records:  # a table of menus adds no language to the story
            return
        self._spellings.setdefault(tag, language)
        texts = self._texts.setdefault(tag, {})
        for record in line_records:
            text = _get_checked_text(record, self._program.lines_by_id.get(record.id), report)
            if text:
                texts[record.id] = text
                self.rows.append(TranslatedRow(language, record.id, text, record.source_line))


def load_menu_table(language: str, path: str | PathLike[str]) -> tuple[Diagnostic, ...]:
    """Translate the menus of a game that has no story, by adding a table's rows to `WORDS`.

    Args:
        language: The table's language, such as `it`.
        path: A table that `t2sfsm strings --menus` wrote.

    Returns:
        A warning for each row that is not used.

    Raises:
        YarnError: The file is not a table.
        OSError: The file cannot be read.
    """
    translations, report = Translations(Program(), "en"), Report()
    translations.add_table(language, Path(path), report)
    translations.publish_menu_strings()
    return report.get_warnings_or_raise()


def _convert_to_warning(error: Diagnostic, outcome: str) -> Diagnostic:
    """Return `error` as a warning, with a sentence on what happens instead."""
    return replace(error, message=f"{error.message} {outcome}", severity="warning")


def _get_checked_text(record: Record, line: DialogueLine | None, report: Report) -> str | None:
    """Return the text that `record` gives its line, or None if the script's text is to be used."""

    def add_warning(message: str) -> None:
        report.add_warning(record.source_line, 0, message)

    cell, marker_count = UPDATE_MARKER.subn("", record.cells["text"])
    cells = record.cells | {"text": cell}
    text, status = cell.strip(), cells.get("status", "").strip().lower()
    if not text or (line is None and status == REMOVED):
        return None
    if line is None:
        add_warning(f"This row is not used: the script has no #{record.id}. {_UPDATE_HINT}")
        return None
    if text == line.template.lstrip():
        return None
    change = f"#{record.id} has changed at {line.source_line}."
    if not is_translated(cells):
        if is_outdated(cells, line.template):
            add_warning(f"This row is outdated and not used: {change} {_UPDATE_HINT}")
        return None
    error = describe_spreadsheet_error(text) or describe_placeholder_error(text, line)
    if error:
        add_warning(f"This row is not used: {error}")
        return None
    missing_placeholders = ", ".join(find_missing_placeholders(text, line))
    if marker_count:
        add_warning(f"This translation is outdated: {change} Revise it, and remove (NEEDS UPDATE).")
    elif status == STALE:
        add_warning(f"This translation is outdated: {change} Revise it, and clear its `status`.")
    elif is_outdated(cells, line.template):
        add_warning(f"This translation is outdated: {change} {_UPDATE_HINT}")
    elif missing_placeholders:
        consequence = f"a value of {line.source_line} is not displayed"
        add_warning(f"This row lacks {missing_placeholders}, so {consequence}.")
    check_line_markup(text, record.source_line, report)
    # Full-width spaces begin a paragraph of Japanese, so they are preserved.
    paragraph_indent = "\u3000" * cell.count("\u3000", 0, cell.index(text))
    return paragraph_indent + text.replace("\r\n", "\n")


def _get_checked_menu_text(record: Record, english: str, report: Report) -> str | None:
    """Return the text that a `menu:` row gives `english`, or None if the row is not used."""

    def add_warning(message: str) -> None:
        report.add_warning(record.source_line, 0, message)

    text, marker_count = UPDATE_MARKER.subn("", record.cells["text"].strip())
    if not text:
        return None
    error = describe_spreadsheet_error(text)
    placeholders = set(_NAMED_PLACEHOLDER.findall(english))
    if set(_NAMED_PLACEHOLDER.findall(text)) != placeholders:
        expected = " ".join(sorted(placeholders)) or "none"
        error = f"its placeholders must be the English ones ({expected})."
    if error:
        add_warning(f"This row is not used: {error}")
        return None
    if marker_count:
        add_warning("This translation is marked as outdated. Revise it, and remove (NEEDS UPDATE).")
    if "<" in text:
        check_line_markup(text, record.source_line, report)
    built_in_strings = read_ui_strings()
    if english not in built_in_strings:
        # Any other id may be a user-defined label, so only a near miss is reported.
        for match in get_close_matches(english, built_in_strings, 1, _MIN_TYPO_SIMILARITY):
            add_warning(f"No built-in menu has {english!r}. Did you mean {match!r}?")
    return text
