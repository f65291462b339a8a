"""Finding the files of a story."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from t2sfsm.files import fold_filename
from t2sfsm.yarn.errors import Diagnostic
from t2sfsm.yarn.files.language_names import MENU_TABLE_NAME, is_language_tag, split_table_name
from t2sfsm.yarn.files.patterns import find_files
from t2sfsm.yarn.files.projects import read_project

_ENGINE_TABLE_SUFFIX = ".strings.csv"


@dataclass
class Sources:
    """The files of a story."""

    scripts: list[Path] = field(default_factory=list)
    translations: list[tuple[str, Path]] = field(default_factory=list)
    """The language and path of each table. The language is empty if its columns name several."""
    projects: list[Path] = field(default_factory=list)
    base_language: str | None = None
    listed_tables: list[tuple[str, Path, set[Path]]] = field(default_factory=list)
    """The language and path of each table that a project lists, and its resolved scripts."""
    warnings: list[Diagnostic] = field(default_factory=list)


def find_sources(paths: Iterable[Path]) -> Sources:
    """Expand directories and projects into scripts, and find the tables beside those scripts.

    Args:
        paths: `.yarn` files, directories of them, or `.yarnproject` files.

    Raises:
        FileNotFoundError: A path does not exist, or has no script.
        YarnError: A project is invalid.
    """
    sources = Sources()
    for path in paths:
        if path.is_dir():
            scripts = find_files(path, "**/*.yarn")
        elif not path.exists():
            raise FileNotFoundError(f"There is no file or directory {path}.")
        elif path.suffix.lower() == ".yarnproject":
            scripts = _add_project(path, sources)
        else:
            scripts = [path]
        if not scripts:
            raise FileNotFoundError(f"There is no .yarn file in {path}.")
        sources.scripts += scripts
    sources.scripts = list({path.resolve(): path for path in sources.scripts}.values())
    _add_adjacent_tables(sources)
    return sources


def find_novel_source(directory: Path) -> Path:
    """Return the directory's `.yarnproject` if it has exactly one, or else the directory."""
    projects = find_files(directory, "*.yarnproject")
    if len(projects) == 1:
        return projects[0]
    return directory


def is_engine_table(path: Path) -> bool:
    """Return whether a table is named as Bevy and Godot name one that several scripts share."""
    return path.name.lower().endswith(_ENGINE_TABLE_SUFFIX)


def _add_project(path: Path, sources: Sources) -> list[Path]:
    """Add a project's tables and settings to `sources`, and return its scripts."""
    project = read_project(path)
    sources.projects.append(path)
    sources.base_language = project.base_language
    sources.warnings += project.warnings
    resolved_scripts = {script.resolve() for script in project.scripts}
    for language, table_path in project.tables.items():
        sources.listed_tables.append((language, table_path, resolved_scripts))
        if table_path.is_file():
            sources.translations.append((language, table_path))
    return project.scripts


def _add_adjacent_tables(sources: Sources) -> None:
    listed_paths = {path.resolve() for _, path in sources.translations}
    names_by_directory: dict[Path, set[str]] = {}
    for script in sources.scripts:
        names_by_directory.setdefault(script.parent, {MENU_TABLE_NAME}).add(
            fold_filename(script.stem)
        )
    for directory, names in names_by_directory.items():
        for path in find_files(directory, "*.csv"):
            if path.resolve() in listed_paths:
                continue
            name, language = split_table_name(path)
            if name in names and language:
                sources.translations.append((language, path))
            elif is_engine_table(path):
                prefix = path.name[: -len(_ENGINE_TABLE_SUFFIX)]
                has_language = name not in names and is_language_tag(prefix)
                sources.translations.append((prefix if has_language else "", path))
