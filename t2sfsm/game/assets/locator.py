"""Resolves asset names to files, with the same rules on every operating system."""

import os
import time
from functools import lru_cache
from itertools import islice
from pathlib import Path, PureWindowsPath

from t2sfsm.files import fold_filename

ASSET_SUFFIXES = frozendict(
    image=(".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".svg"),
    sound=(".ogg", ".wav", ".mp3", ".flac", ".opus"),
    font=(".ttf", ".otf", ".ttc"),
)
_MAX_DIRECTORY_COUNT = 200  # The asset directory may be a whole project.
_MTIME_RESOLUTION_SECONDS = 2  # That of FAT, the coarsest.

type _DirectoryIndex = dict[str, list[str]]
"""The file names in a directory, by case-folded name."""


def find_file(directory: Path, kind: str, name: str) -> Path | None:
    """Return the file of an asset, or None. An exact match wins over another letter case."""
    relative_path = PureWindowsPath(name)  # It parses both separators and drive letters.
    if relative_path.anchor or ".." in relative_path.parts:
        raise ValueError(f"The {kind} {name!r} is outside {directory}. Move it there.")
    parents = [directory]
    for part in relative_path.parent.parts:
        parents = _match_names(parents, [part])
    file_names = [relative_path.name + suffix for suffix in ("", *ASSET_SUFFIXES[kind])]
    files = [*filter(Path.is_file, _match_names(parents, file_names))]
    for path in files:
        if str(path).startswith(os.path.join(directory, *relative_path.parts)):
            return path
    return next(iter(files), None)


def list_stems(directory: Path, kind: str) -> list[str]:
    """Return the names, without suffixes, of the assets of `kind` that are in `directory`."""
    paths = directory.glob("*")
    return [path.stem for path in paths if path.suffix.lower() in ASSET_SUFFIXES[kind]]


def _match_names(parents: list[Path], names: list[str]) -> list[Path]:
    """Return the entries of `parents` that equal one of `names`, ignoring letter case."""
    paths: list[Path] = []
    for parent in filter(Path.is_dir, parents):
        version = parent.stat().st_mtime
        if abs(time.time() - version) < _MTIME_RESOLUTION_SECONDS:  # It may change unnoticed.
            version = time.perf_counter()
        index = _index_directory(parent, version)
        for name in names:
            paths += map(parent.joinpath, index.get(fold_filename(name), ()))
    return paths


@lru_cache(64)  # Without it, looking up many names takes quadratic time.
def _index_directory(directory: Path, version: float) -> _DirectoryIndex:
    index: _DirectoryIndex = {}
    for file_name in sorted(os.listdir(directory), reverse=True):
        index.setdefault(fold_filename(file_name), []).append(file_name)
    return index


def list_images_by_size(directory: Path) -> list[Path]:
    """Return the image files under `directory`, smallest file first."""
    file_sizes = {}
    for parent, subdirectories, file_names in islice(directory.walk(), _MAX_DIRECTORY_COUNT):
        subdirectories[:] = [name for name in subdirectories if not name.startswith(".")]
        for path in map(parent.joinpath, file_names):
            if path.suffix.lower() in ASSET_SUFFIXES["image"] and path.is_file():
                file_sizes[path] = path.stat().st_size
    return sorted(file_sizes, key=file_sizes.__getitem__)
