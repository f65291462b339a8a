"""A digest of the data files that an initialization reads.

A value that differs from its saved start-up may be random, so only the file shows an edit.
"""

import ast
import glob
import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from itertools import chain, product, starmap
from pathlib import Path

from xxhash import xxh32, xxh32_hexdigest

from t2sfsm.saving.program.scopes import Statement

_MAX_PATH_PART_COUNT = 4


class DataFiles:
    """Finds files by joining the strings that code uses to the game's directories."""

    def __init__(self, directories: Iterable[Path], paths_by_name: Mapping[str, str]) -> None:
        """`paths_by_name` has the value of each variable that is a string or a path."""
        self._directories = {str(path) for item in directories for path in (item, item.parent)}
        self._paths_by_name = paths_by_name
        self._find_matches = cache(_find_matches)
        self._digest_file = cache(_digest_file)
        self._get_patterns = cache(
            lambda item: set(filter(_is_specific, self._iter_patterns(item)))
        )

    def compute_digest(self, statements: list[Statement]) -> str:
        """Return a digest of the files that `statements` name, or else of their directories."""
        paths = self._find_paths(statements)
        files = set(filter(os.path.isfile, paths)) or self._join_paths(paths, {"*.*"})
        return xxh32_hexdigest("".join(sorted(map(self._digest_file, files))).encode())

    def find_file_names(self, statements: list[Statement]) -> set[str]:
        """Return the file names that `statements` may refer to, whether or not they exist."""
        paths = self._find_paths(statements).union(*map(self._get_patterns, statements))
        return {os.path.basename(path) for path in paths if os.path.splitext(path)[1][1:].isalnum()}

    def _find_paths(self, statements: list[Statement]) -> set[str]:
        patterns = set[str]().union(*map(self._get_patterns, statements))
        paths: set[str] = set()
        directories = self._directories
        for _ in range(_MAX_PATH_PART_COUNT):
            matches = self._join_paths(directories, patterns) - paths
            paths |= matches
            directories = set(filter(os.path.isdir, matches))
        return paths

    def _join_paths(self, directories: set[str], patterns: set[str]) -> set[str]:
        return set(chain.from_iterable(starmap(self._find_matches, product(directories, patterns))))

    def _iter_patterns(self, statement: Statement) -> Iterator[str]:
        for node in ast.walk(statement.node):
            match node:
                case ast.Constant(str(text)):
                    yield text
                case ast.JoinedStr(parts):
                    yield "".join(map(self._get_pattern_part, parts))
                case ast.Name(name) | ast.Attribute(attr=name) if name in self._paths_by_name:
                    yield glob.escape(self._paths_by_name[name])

    def _get_pattern_part(self, node: ast.expr) -> str:
        match node:
            case ast.Constant(text):
                return str(text)
            case ast.FormattedValue(ast.Name(name)):
                return self._paths_by_name.get(name, "*")
        return "*"


def _is_specific(pattern: str) -> bool:
    """Return False for a pattern such as "/" or "*s", which would match unrelated paths."""
    has_separator = "." in pattern or "/" in pattern
    return any(map(str.isalnum, pattern)) and (has_separator or "*" not in pattern)


def _find_matches(directory: str, pattern: str) -> list[str]:
    names = glob.glob(pattern, root_dir=directory)
    return [os.path.normpath(os.path.join(directory, name)) for name in names]


def _digest_file(path: str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return hashlib.file_digest(file, xxh32).hexdigest()
    return ""
