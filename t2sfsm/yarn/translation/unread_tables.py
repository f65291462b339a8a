"""Warnings about files that are meant as translations of a story, but are not read."""

import re
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path

from t2sfsm.files import fold_filename
from t2sfsm.yarn.compiler.tree import Program
from t2sfsm.yarn.errors import Diagnostic, SourceLine, YarnError
from t2sfsm.yarn.files.language_names import (
    describe_unknown_language,
    get_codes_by_name,
    get_primary_subtag,
    is_language_tag,
    split_table_name,
)
from t2sfsm.yarn.files.patterns import find_files
from t2sfsm.yarn.files.sources import is_engine_table
from t2sfsm.yarn.files.tables import read_table
from t2sfsm.yarn.translation.records import is_translated

_SPREADSHEET_SUFFIXES = frozenset({".csv", ".tsv", ".txt", ".xlsx", ".xls", ".ods", ".numbers"})
_TEXT_TABLE_SUFFIXES = frozenset({".csv", ".tsv", ".po", ".xlf", ".xliff"})
_MAX_SEARCH_DEPTH = 2  # a project may be at the root of an engine's large tree of assets
_SNIFFED_BYTE_COUNT = 2**16
_LINE_ID = re.compile(r"line:[^\s,;\"<]+")
_WORD = re.compile(r"[^\W\d_]+")
_REGIONAL_TAG = re.compile(r"[a-z]{2}-(?:[a-z]{2}|han[st]|latn|cyrl)")
_NOT_READ = "This file is not read as a translation."


def find_unread_tables(
    paths: Iterable[Path], program: Program, tables: list[tuple[str, Path]]
) -> Iterator[Diagnostic]:
    """Yield a warning for each unread file that has a table's name, or the story's line ids.

    Args:
        paths: The arguments of `Story.load`. A directory's subdirectories are searched too.
        program: The story's program.
        tables: The language and path of each table that is read.
    """
    for language, path in tables:
        if language and language == split_table_name(path)[1]:
            message = describe_unknown_language(language)
            if message:
                yield SourceLine(path).make_warning(0, message)
    read_paths = {path for _, path in tables}
    handled_paths = {path.resolve() for path in read_paths}
    languages = {get_primary_subtag(language) for language, _ in tables}
    scripts = list(dict.fromkeys(node.source_line.path for node in program.nodes))
    candidates = []
    for directory in dict.fromkeys(script.parent for script in scripts):
        files = find_files(directory, "*")
        candidates += files + find_files(directory, "*/*.strings.csv")
        names = {
            fold_filename(script.stem): script.stem
            for script in scripts
            if script.parent == directory
        }
        unread_files = [path for path in files if path not in read_paths]
        for path, hint in _find_misnamed_tables(unread_files, names, languages):
            if path.resolve() not in handled_paths:
                handled_paths.add(path.resolve())
                yield SourceLine(path).make_warning(0, f"{_NOT_READ} {hint}")
    for path in paths:
        if path.suffix.lower() == ".yarnproject":
            path = path.parent
        for depth in range(_MAX_SEARCH_DEPTH + 1):
            candidates += sorted(path.glob("[!.]*/" * depth + "[!.]*"))
    for path in candidates:
        if path.suffix.lower() in _TEXT_TABLE_SUFFIXES and path.resolve() not in handled_paths:
            handled_paths.add(path.resolve())
            content_hint = _inspect_contents(path, program)
            if content_hint:
                yield SourceLine(path).make_warning(0, f"{_NOT_READ} {content_hint}")


def _find_misnamed_tables(
    files: list[Path], script_names: dict[str, str], read_languages: set[str]
) -> Iterator[tuple[Path, str]]:
    """Yield each of one directory's files that is nearly `SCRIPT.LANGUAGE.csv`, with a hint."""
    all_names = {fold_filename(path.stem) for path in files if path.suffix.lower() == ".yarn"}
    other_names = all_names - script_names.keys()
    for path in files:
        suffix = path.suffix.lower()
        if suffix not in _SPREADSHEET_SUFFIXES or split_table_name(path)[0] in other_names:
            continue
        guess = _guess_table_name(path, script_names)
        if guess is None:
            continue
        script_name, language = guess
        name = f"{script_name}.{language or 'LANGUAGE'}.csv"
        if suffix == ".csv" and language:
            yield path, f"Name it {name}."
        elif suffix == ".csv":
            hint = f"or {script_name}.strings.csv if it has a column for each language"
            yield path, f"Name it {name}, {hint}."
        elif language and get_primary_subtag(language) not in read_languages:
            # With its language present, a workbook is only the translator's working copy.
            yield path, f'Save {name} as "CSV UTF-8".'


def _guess_table_name(path: Path, script_names: dict[str, str]) -> tuple[str, str] | None:
    """Return the script that a file's name suggests, and the language, which may be empty."""
    stem = fold_filename(path.stem)
    if stem in script_names:
        return script_names[stem], ""
    name, language = split_table_name(path)
    if is_language_tag(language):
        for match in get_close_matches(name, script_names, 1):
            return script_names[match], language
    for script_name in sorted(script_names, key=len, reverse=True):
        if stem.startswith(script_name):
            remainder = stem.removeprefix(script_name)
        elif stem.endswith(script_name):
            remainder = stem.removesuffix(script_name)
        else:
            continue
        words = [word for word in _WORD.findall(remainder) if word != "yarn"]
        if not words or words[0] not in get_codes_by_name():
            continue
        language = get_codes_by_name()[words[0]]
        regional_tag = "-".join(words)
        if language == words[0] and _REGIONAL_TAG.fullmatch(regional_tag):
            language = regional_tag
        return script_names[script_name], language
    if len(stem) == 2 and is_language_tag(stem):
        return next(iter(script_names.values())), stem
    return None


def _inspect_contents(path: Path, program: Program) -> str | None:
    """Return a hint if the file translates lines of `program`."""
    if path.stem.lower().endswith("metadata"):  # the official compiler's table of hashtags
        return None
    try:
        with path.open("rb") as file:
            start = file.read(_SNIFFED_BYTE_COUNT).decode(errors="replace")
    except OSError:
        return None
    if program.lines_by_id.keys().isdisjoint(_LINE_ID.findall(start)):
        return None
    try:
        table = read_table(path)
    except YarnError:
        return "If it is one, convert it to SCRIPT.LANGUAGE.csv with the columns `id` and `text`."
    if is_engine_table(path):
        return "Move it beside a script, or pass it to story.add_translation."
    if table.language_columns:
        return "Name it NAME.strings.csv, beside a script."
    for record in table.records:
        line = program.lines_by_id.get(record.id)
        is_source_text = line is None or record.cells["text"].strip() == line.template.strip()
        if not is_source_text and is_translated(record.cells):
            return "Name it SCRIPT.LANGUAGE.csv beside a script, or load a project that lists it."
    return None
