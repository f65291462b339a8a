"""Selects the files of a user's project that belong in a build."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

# A player can read every file in a build, so a file ships only if its type is listed here.
_MEDIA_FILE = re.compile(
    r".*\.(yarn|yarnproject|csv|toml|pyw?|png|jpe?g|webp|gif|bmp|svg|ogg|wav|mp3|flac|opus"
    r"|[ot]tf|ttc)|(licen[cs]e|copying|ofl).*",
    re.IGNORECASE,
)
_DATA_FILE = re.compile(
    r".*\.(json5?|ya?ml|xml|ini|tsv|tm[xj]|ts[xj]|tx|ldtk|np[yz]|mo|glsl|frag|vert|mid|mod|xm)",
    re.IGNORECASE,
)
_DEVELOPMENT_FILE = re.compile(r"\..*|pyproject\.toml")
_TOP_LEVEL_TEST_FILE = re.compile(r"test_[^/]*\.py|conftest\.py")
_DEVELOPMENT_DIRECTORY = re.compile(r"\..*|__pycache__|node_modules|.*\.egg-info")
_TOP_LEVEL_DEVELOPMENT_DIRECTORIES = frozenset({"build", "dist", "tests"})
BUILD_MARKER = "frozen_application_license.txt"
"""cx_Freeze writes this file in every build directory."""
# These exist in a virtual environment, a conda environment and an earlier build.
_GENERATED_DIRECTORY_MARKERS = ("pyvenv.cfg", "conda-meta", BUILD_MARKER)
_SLOT_FILE_PREFIX = b'{"t2sfsm":"slot"'


def is_source_or_media(path: Path, *, include_data: bool = False) -> bool:
    """Return whether `path` is code, a story, a table, an image, a sound or a font.

    With `include_data`, the data formats that only a game's own code would read count too.
    """
    if _DEVELOPMENT_FILE.fullmatch(path.name):
        return False
    if include_data and _DATA_FILE.fullmatch(path.name):
        return True
    return bool(_MEDIA_FILE.fullmatch(path.name))


@dataclass(frozen=True)
class Project:
    """The directory of a game or novel, and the rules that select its files.

    Attributes:
        root: The project's directory, as an absolute path.
        has_python: Whether the project has code that could read data files. If so, they ship
            too, as does every file in a directory named `assets`.
        include_patterns: Glob patterns, relative to `root`, of further files to ship.
        exclude_patterns: Glob patterns of files to omit.
    """

    root: Path
    has_python: bool = True
    include_patterns: tuple[str, ...] = ()
    exclude_patterns: tuple[str, ...] = ()

    def list_shipped_files(self) -> list[Path]:
        """Return the files that belong in a build, relative to `root` and sorted.

        Raises:
            ValueError: If a pattern matches no file.
        """
        paths = set(filter(self._has_shipped_type, self._candidate_files))
        for pattern in self.include_patterns:
            paths.update(self._expand_pattern(pattern))
        for pattern in self.exclude_patterns:
            paths.difference_update(self._expand_pattern(pattern))
        return sorted(paths)

    def list_omitted_files(self) -> list[Path]:
        """Return the files that a build omits by type or pattern, relative to `root`."""
        return sorted(set(self._candidate_files).difference(self.list_shipped_files()))

    def _has_shipped_type(self, path: Path) -> bool:
        if _TOP_LEVEL_TEST_FILE.fullmatch(path.as_posix()):
            return False
        if self.has_python and "assets" in path.parent.parts:
            return True
        return is_source_or_media(path, include_data=self.has_python)

    def _expand_pattern(self, pattern: str) -> list[Path]:
        if Path(pattern).anchor or ".." in Path(pattern).parts:
            raise ValueError(f"PATTERN must be inside {self.root}; got {pattern!r}.")
        matches = [*self.root.glob(pattern), *self.root.glob(f"{pattern}/**/*")]
        files = [path.relative_to(self.root) for path in matches if path.is_file()]
        if not files:
            raise ValueError(f"The pattern {pattern!r} matches no file in {self.root}.")
        return files

    @cached_property
    def _candidate_files(self) -> list[Path]:
        """The files outside the excluded directories. The project is traversed once."""
        paths = []
        for directory, directory_names, file_names in self.root.walk(follow_symlinks=True):
            directory_names[:] = [
                name for name in directory_names if not self._is_excluded(directory / name)
            ]
            for name in file_names:
                if not _DEVELOPMENT_FILE.fullmatch(name):
                    paths.append((directory / name).relative_to(self.root))
        return paths

    def _is_excluded(self, directory: Path) -> bool:
        if _DEVELOPMENT_DIRECTORY.fullmatch(directory.name):
            return True
        if directory.parent == self.root and directory.name in _TOP_LEVEL_DEVELOPMENT_DIRECTORIES:
            return True
        if any((directory / marker).exists() for marker in _GENERATED_DIRECTORY_MARKERS):
            return True
        return any(map(_is_slot_file, directory.glob("slot-*.json")))


def _is_slot_file(path: Path) -> bool:
    with path.open("rb") as stream:
        return stream.read(len(_SLOT_FILE_PREFIX)) == _SLOT_FILE_PREFIX
