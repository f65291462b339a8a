"""String tables in CSV, as spreadsheets and game engines write them."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from t2sfsm.yarn.errors import Diagnostic, SourceLine
from t2sfsm.yarn.files.language_names import is_language_tag
from t2sfsm.yarn.files.text import read_limited_bytes

MENU_ID_PREFIX = "menu:"

_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_MAX_HEADER_LINE = 50
_MAX_HEADER_LENGTH = 10_000
_ENCODING_HINT = 'Save it again as UTF-8: in Excel, choose the file type "CSV UTF-8".'
_INVALID_CHARACTER = re.compile("[\0\udc80-\udcff]")  # NUL, or a byte that is not UTF-8
_DELIMITERS = ",;\t"
_LINE_ID_CELL = re.compile(rf'(?:^|[{_DELIMITERS}])"?\w*line:[^\s{_DELIMITERS}]+[{_DELIMITERS}]')
_KEY_COLUMNS = ("keys", "key", "id")
_UNITY_LANGUAGE_HEADER = re.compile(r".*\((.+)\)")  # such as `German(de)`


@dataclass
class Record:
    """One row of a table. The keys of `cells` are the headers in lower case."""

    source_line: SourceLine
    cells: dict[str, str]

    @property
    def id(self) -> str:
        """The id as `line:NAME` or `menu:TEXT`, or an empty string if the row has none."""
        cell = self.cells["id"].strip()
        if not cell or cell.startswith(MENU_ID_PREFIX):
            return cell
        # An id may have a prefix, such as `#` or Godot's `YARN_`.
        _, separator, name = cell.partition("line:")
        if separator:
            return f"line:{name}"
        return f"line:{cell.removeprefix('#')}"


@dataclass
class Table:
    """A table with the columns `id` and `text`, or with `id` and one column for each language."""

    path: Path
    headers: dict[str, str] = field(default_factory=dict)
    """The header of each column as the file spells it, by the key of its cells."""
    delimiter: str = ","
    preamble: str = ""
    """The lines above the header."""
    language_columns: dict[str, str] = field(default_factory=dict)
    """The key of each language's column by its tag. It is empty if there is a `text` column."""
    records: list[Record] = field(default_factory=list)
    row_errors: list[Diagnostic] = field(default_factory=list)
    """An error for each malformed row. Those rows are not in `records`."""

    def format_csv(self) -> str:
        output = io.StringIO()
        writer = csv.writer(output, delimiter=self.delimiter)
        writer.writerow(self.headers.values())
        for record in self.records:
            writer.writerow(_escape_formula(record.cells.get(key, "")) for key in self.headers)
        return self.preamble + output.getvalue()

    def index_records(self) -> tuple[dict[str, Record], list[Diagnostic]]:
        """Return the records by id, and an error for each row that could not be included."""
        records: dict[str, Record] = {}
        errors = list(self.row_errors)
        text_keys = list(self.language_columns.values()) or ["text"]
        for record in self.records:
            texts = [record.cells[key].strip() for key in text_keys]
            message = ""
            if record.id:
                first = records.setdefault(record.id, record)
                if texts != [first.cells[key].strip() for key in text_keys]:
                    message = f"{record.id} has another text at {first.source_line}. Remove one."
            elif any(texts):
                message = "This row has text but no id. Give it the line's id."
            if message:
                errors.append(record.source_line.make_diagnostic(0, message))
        return records, errors


def read_table(path: Path) -> Table:
    """Read a table. A malformed row is listed in `row_errors`, and affects no other row.

    Raises:
        YarnError: The file is not UTF-8, or has no header row.
    """
    lines = _read_lines(path)
    table, index = _find_header(path, lines)
    while index < len(lines):
        source_text = _INVALID_CHARACTER.sub("\ufffd", lines[index].rstrip("\r\n"))
        source_line = SourceLine(path, index + 1, source_text)
        try:
            cells, line_count = _parse_row(lines, index, table.delimiter)
        except csv.Error as error:
            problem = f"This row's quotes are not valid CSV ({error})."
            hint = "Put quotes around the whole cell, and double those inside it."
            table.row_errors.append(source_line.make_diagnostic(0, f"{problem} {hint}"))
            index += 1
        else:
            _add_row(table, source_line, cells)
            index += line_count
    return table


def _read_lines(path: Path) -> list[str]:
    """Return a file's lines. Invalid bytes in a few rows are left for `_get_row_error` to find."""
    text = read_limited_bytes(path).decode("utf-8-sig", "surrogateescape")
    lines = io.StringIO(text, newline="").readlines()
    numbers = [number for number, line in enumerate(lines, 1) if _INVALID_CHARACTER.search(line)]
    valid_count = sum(not (line.isascii() or _INVALID_CHARACTER.search(line)) for line in lines)
    if len(numbers) > max(1, valid_count):
        message = f"The file is not UTF-8 text. {_ENCODING_HINT}"
        raise SourceLine(path, numbers[0]).make_error(0, message)
    return lines


def _parse_row(lines: list[str], start: int, delimiter: str) -> tuple[list[str], int]:
    """Return the cells of the row that begins at `lines[start]`, and its number of lines."""

    def parse_lines(row_lines: Iterator[str]) -> tuple[list[str], int]:
        reader = csv.reader(row_lines, delimiter=delimiter, skipinitialspace=True, strict=True)
        cells = next(reader)
        if any(map(_LINE_ID_CELL.search, lines[start + 1 : start + reader.line_num])):
            raise csv.Error("a quote is not closed before the next row")
        return cells, reader.line_num

    indices = range(start, len(lines))
    try:
        return parse_lines(lines[index] for index in indices)
    except csv.Error:
        space_after_quote = re.compile(rf'" +(?=[{delimiter}\r\n]|$)')
        return parse_lines(space_after_quote.sub('"', lines[index]) for index in indices)


def _add_row(table: Table, source_line: SourceLine, cells: list[str]) -> None:
    if not "".join(cells).strip():
        return
    row = dict.fromkeys(table.headers, "")
    row.update(zip(table.headers, map(_unescape_formula, cells), strict=False))
    record = Record(source_line, row)
    message = _get_row_error(table, record, cells)
    if message:
        table.row_errors.append(source_line.make_diagnostic(0, message))
    else:
        table.records.append(record)


def _get_row_error(table: Table, record: Record, cells: list[str]) -> str | None:
    if _INVALID_CHARACTER.search("".join(cells)):
        return f"This row is not UTF-8 text, or has a NUL character. {_ENCODING_HINT}"
    row, extra_cells = record.cells, cells[len(table.headers) :]
    # If the last column is empty, an unquoted delimiter shows only as shifted columns.
    line_number = row.get("linenumber", row.get("line_number", "")).strip()
    is_shifted = bool(extra_cells and line_number) and not line_number.isdecimal()
    if is_shifted or "".join(extra_cells).strip():
        hint = f"Put quotes around text that contains {table.delimiter!r}."
        return f"This row has more cells than the header. {hint}"
    if record.id.startswith(MENU_ID_PREFIX) and len(cells) > 1:
        return None
    if _LINE_ID_CELL.search(cells[0]):
        return f"This row's cells are not separated by {table.delimiter!r}, as the header's are."
    # A table with language columns may contain the game's other text, under any key.
    if len(record.id.split()) > 1 and not table.language_columns:
        hint = "If it continues the row above, put quotes around that row's text."
        return f"{row['id'].strip()!r} is not a line id. {hint}"
    return None


def _find_header(path: Path, lines: list[str]) -> tuple[Table, int]:
    """Return a table with no records, and the index of the line after its header."""
    for index, line in enumerate(lines[:_MAX_HEADER_LINE]):
        for delimiter in _DELIMITERS:
            reader = csv.reader([line[:_MAX_HEADER_LENGTH]], delimiter=delimiter)
            table = _parse_header(next(reader, []), SourceLine(path, index + 1))
            if table is not None:
                table.delimiter, table.preamble = delimiter, "".join(lines[:index])
                return table, index + 1
    problem = "A translation needs a header row with the columns `id` and `text`"
    message = (
        f"{problem}, or `keys` and a code for each language, between commas, semicolons or tabs."
    )
    raise SourceLine(path).make_error(0, message)


def _parse_header(headers: list[str], source_line: SourceLine) -> Table | None:
    """Return an empty table if `headers` is the header row of either layout."""
    keys = [header.strip().lower() for header in headers]
    id_index = next((keys.index(key) for key in _KEY_COLUMNS if key in keys), None)
    if id_index is None:
        return None
    if "text" in keys and "id" in keys:
        id_index = keys.index("id")
    if keys.count("text") > 1 or keys.count(keys[id_index]) > 1:
        raise source_line.make_error(0, "Only one column may be `id`, and only one `text`.")
    table = Table(source_line.path)
    for index, (key, header) in enumerate(zip(keys, headers, strict=True)):
        if index == id_index:
            key = "id"
        elif key == "id" or key in table.headers:
            key = f"{key} {index}"
        table.headers[key] = header
    if "text" not in keys:
        table.language_columns = _find_language_columns(table.headers)
        if not table.language_columns:
            return None
    return table


def _find_language_columns(headers: dict[str, str]) -> dict[str, str]:
    """Return the columns headed `German(de)` as in Unity, or else those headed `de` as in Godot."""
    stripped_headers = {key: header.strip() for key, header in headers.items() if key != "id"}
    unity_columns = {}
    for key, header in stripped_headers.items():
        match = _UNITY_LANGUAGE_HEADER.fullmatch(header)
        if match and is_language_tag(match[1]):
            unity_columns[match[1]] = key
    godot_columns = {tag: key for key, tag in stripped_headers.items() if is_language_tag(tag)}
    return unity_columns or godot_columns


def _escape_formula(cell: str) -> str:
    """Prefix a cell with `'` if a spreadsheet would evaluate it."""
    if _FORMULA.match(cell):
        return f"'{cell}"
    return cell


def _unescape_formula(cell: str) -> str:
    if _FORMULA.match(cell):
        return cell.removeprefix("'")
    return cell
