"""Path patterns that match the same files on every operating system.

`Path.glob` is case-sensitive on some systems and rejects absolute patterns.
"""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from t2sfsm.files import fold_filename


def find_files(directory: Path, pattern: str) -> list[Path]:
    """Return the files that match `pattern`, which is relative to `directory` unless absolute.

    Either slash is a separator, and letter case is ignored. `**` matches any depth of directories.
    A wildcard skips hidden files, such as an editor's locks and the `._` files of macOS.
    """
    return [path for path in _match_pattern(directory, pattern) if path.is_file()]


def find_scripts(directory: Path, pattern: str) -> list[Path]:
    """Like `find_files`, but a directory expands to its scripts, and a final `*` to scripts."""
    scripts = []
    for path in _match_pattern(directory, pattern):
        if path.is_dir():
            scripts += find_files(path, "**/*.yarn")
        elif path.is_file() and (path.suffix.lower() == ".yarn" or not pattern.endswith("*")):
            scripts.append(path)
    return scripts


def _match_pattern(directory: Path, pattern: str) -> list[Path]:
    if not pattern:
        return []
    # The official compiler reads `**.yarn` as `**/*.yarn`.
    pattern_path = Path(re.sub(r"\*\*(?=\.)", "**/*", pattern.replace("\\", "/")))
    components = pattern_path.parts
    if pattern_path.anchor:
        directory, components = Path(pattern_path.anchor), components[1:]
    matches = [directory]
    for component in components:
        parents = filter(Path.is_dir, matches)
        matches = sorted({path for parent in parents for path in _match_name(parent, component)})
    return matches


def _match_name(directory: Path, component: str) -> Iterator[Path]:
    if component == "**":
        yield directory
        for path in directory.glob("[!.]*/"):
            if not path.is_symlink():
                yield from _match_name(path, component)
    elif "*" not in component and (directory / component).exists():
        yield directory / component
    else:
        expected = fold_filename(component)
        for path in directory.glob("*" if component[0] == "." else "[!.]*"):
            name = fold_filename(path.name)
            if name == expected or fnmatchcase(name, expected):
                yield path
