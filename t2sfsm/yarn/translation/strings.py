"""The export of a story's lines, and of the menus' strings, to tables for translators."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from t2sfsm.files import fold_filename, write_atomically
from t2sfsm.languages import normalize_tag, read_ui_strings, word
from t2sfsm.yarn.compiler.program import parse_files
from t2sfsm.yarn.compiler.tree import DialogueLine, Node
from t2sfsm.yarn.errors import Report, SourceLine, YarnError
from t2sfsm.yarn.files.language_names import MENU_TABLE_NAME, split_table_name
from t2sfsm.yarn.files.sources import find_sources, is_engine_table
from t2sfsm.yarn.files.tables import MENU_ID_PREFIX, Record, Table, read_table
from t2sfsm.yarn.translation.records import (
    REMOVED,
    STALE,
    compute_lock,
    is_outdated,
    is_translated,
)

_COLUMNS = (
    "language", "id", "text", "original", "file", "node", "lineNumber", "lock", "comment", "status",
)  # fmt: skip

type _Rows = dict[str, dict[str, str]]
"""The cells of newly exported rows, by id."""


class Strings:
    """The translatable text of a story.

    Args:
        paths: Scripts, directories or projects. With none, only the menus can be exported.
        include_menus: Whether to export the strings of the library's menus too.

    Attributes:
        untagged_count: The number of lines that have no `#line:` id.

    Raises:
        YarnError: A script has a syntax error.
    """

    def __init__(self, paths: Iterable[Path], *, include_menus: bool = False) -> None:
        report = Report()
        self._sources = find_sources(paths)
        self._program = parse_files(self._sources.scripts, report)
        report.get_warnings_or_raise()
        self._include_menus = include_menus
        lines = self._program.lines_by_id.values()
        self.untagged_count = sum(not (line.is_tagged or line.shadowed_id) for line in lines)

    def format_csv(self) -> str:
        """Return a table of every string in the scripts' own language."""
        language = self._sources.base_language or "en"
        table = Table(Path())
        rows = _make_line_rows(self._program.nodes) | self._make_menu_rows(language)
        self._merge_rows(table, rows, language)
        return table.format_csv().replace("\r\n", "\n")

    def update_tables(
        self, language: str, output: Path | None = None
    ) -> Iterator[tuple[Path, int, int]]:
        """Write or update the tables of `language`, preserving existing translations.

        A script's table is the one that its project lists, or `SCRIPT.LANGUAGE.csv` beside it.
        That of the menus is `menus.LANGUAGE.csv`.

        Args:
            language: A tag such as `pt-BR`. It may be empty if `output` is given.
            output: A single table to write instead.

        Yields:
            The path of each table once it is written, its row count, and its stale row count.

        Raises:
            YarnError: An existing table has a row or a layout that rewriting would lose.
        """
        if output is None:
            rows_by_path = self._distribute_rows(language)
        else:
            language = language or split_table_name(output)[1]
            rows = _make_line_rows(self._program.nodes) | self._make_menu_rows(language)
            rows_by_path = {output: rows}
        for path, rows in rows_by_path.items():
            table = Table(path)
            if path.exists() and path.stat().st_size:
                table = read_table(path)
            self._merge_rows(table, rows, language)
            # Without the byte order mark, Excel misreads UTF-8.
            write_atomically(path, table.format_csv().encode("utf-8-sig"))
            stale_count = sum(record.cells.get("status") == STALE for record in table.records)
            yield path, len(table.records), stale_count

    def _make_menu_rows(self, language: str) -> _Rows:
        """Return the menus' rows, filled in with the built-in translation if there is one."""
        if not self._include_menus:
            return {}
        return {
            MENU_ID_PREFIX + english: {
                "text": word(english, language),
                "original": english,
                "comment": note,
            }
            for english, note in read_ui_strings().items()
        }

    def _distribute_rows(self, language: str) -> dict[Path, _Rows]:
        scripts = self._sources.scripts
        table_paths = {script: self._find_table(script, language) for script in scripts}
        rows_by_path: dict[Path, _Rows] = {}
        for node in self._program.nodes:
            table_path = table_paths[node.source_line.path]
            rows_by_path.setdefault(table_path, {}).update(_make_line_rows([node]))
        if self._include_menus:
            top_script = min(scripts, key=lambda script: len(script.parts), default=Path())
            table_path = self._find_named_table(top_script.parent, MENU_TABLE_NAME, language)
            rows_by_path.setdefault(table_path, {}).update(self._make_menu_rows(language))
        return rows_by_path

    def _find_table(self, script: Path, language: str) -> Path:
        tag = normalize_tag(language)
        for table_language, path, scripts in self._sources.listed_tables:
            if normalize_tag(table_language) == tag and script.resolve() in scripts:
                return path
        for table_language, path in self._sources.translations:
            is_shared = path.parent == script.parent and is_engine_table(path)
            if is_shared and normalize_tag(table_language) == tag:
                return path
        return self._find_named_table(script.parent, script.stem, language)

    def _find_named_table(self, directory: Path, name: str, language: str) -> Path:
        """Return the path of `NAME.LANGUAGE.csv`, as an existing file spells it if there is one."""
        for table_language, path in self._sources.translations:
            has_name = path.parent == directory and split_table_name(path)[0] == fold_filename(name)
            if has_name and normalize_tag(table_language) == normalize_tag(language):
                return path
        path = directory / f"{name}.{language}.csv"
        if split_table_name(path)[1] != language:
            raise ValueError(f"language must be a code such as ja or pt-BR; got {language!r}.")
        return path

    def _merge_rows(self, table: Table, rows: _Rows, language: str) -> None:
        """Give `table` a record for each of `rows`, in order, without losing a translation."""
        if table.language_columns:
            problem = "This table has a column for each language, and cannot be updated."
            hint = "Export it again from its engine, or write another table with --output."
            raise SourceLine(table.path).make_error(0, f"{problem} {hint}")
        old_records, row_errors = table.index_records()
        if row_errors:
            raise YarnError(row_errors)
        notes = [record for record in table.records if not record.id]
        for column in _COLUMNS:
            table.headers.setdefault(column.lower(), column)
        # A line that has moved to another script stays in this table, with its translation.
        for line_id in old_records:
            if line_id not in rows and line_id in self._program.line_locations:
                node, _ = self._program.line_locations[line_id]
                rows[line_id] = _make_line_cells(self._program.lines_by_id[line_id], node)
        table.records = []
        for row_id, new_cells in rows.items():
            record = old_records.pop(row_id, Record(SourceLine(table.path), {"id": row_id}))
            record.cells = _merge_cells(record.cells, new_cells | {"id": row_id}, language)
            table.records.append(record)
        for record in old_records.values():
            if record.id.startswith(MENU_ID_PREFIX):
                table.records.append(record)
            elif is_translated(record.cells):
                record.cells["status"] = REMOVED
                table.records.append(record)
        table.records += notes


def _make_line_rows(nodes: Iterable[Node]) -> _Rows:
    return {
        line.id: _make_line_cells(line, node)
        for node in nodes
        for line in node.lines
        if not line.shadowed_id
    }


def _make_line_cells(line: DialogueLine, node: Node) -> dict[str, str]:
    return {
        "text": line.template,
        "original": line.template,
        "file": line.source_line.path.name,
        "node": node.title,
        "linenumber": str(line.source_line.number),
        "lock": compute_lock(line.template),
        "comment": " ".join(f"#{tag}" for tag in line.tags if tag != line.id),
    }


def _merge_cells(old: dict[str, str], new: dict[str, str], language: str) -> dict[str, str]:
    """Return the cells of `new`, with the translation, comment and extra columns of `old`."""
    cells = old | new
    cells["language"] = language or old.get("language", "")
    cells["comment"] = old.get("comment") or new["comment"]
    if old.get("status") == REMOVED:
        cells["status"] = ""
    # A menu string that equals the English one may be a deliberate correction.
    has_menu_text = new["id"].startswith(MENU_ID_PREFIX) and old.get("text", "").strip()
    if has_menu_text or is_translated(old):
        cells["text"] = old["text"]
        if is_outdated(old, new["original"]):
            cells["status"] = STALE
    return cells
