"""Records which files a watched game reads and writes, to decide whether an edit concerns it."""

import os
import sys
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pygame

import t2sfsm
from t2sfsm.shipping import is_source_or_media

_MAX_WRITE_SECONDS = 1.0  # A later change to a file that the game wrote is an edit.
_LIBRARY_DIRECTORIES = tuple(
    os.path.join(directory, "")
    for directory in (os.path.dirname(t2sfsm.__file__), sys.prefix, sys.base_prefix)
)


def is_user_file(filename: str) -> bool:
    """Return whether `filename` is outside Python, the installed packages and this library."""
    return not filename.startswith(("<", *_LIBRARY_DIRECTORIES))


class FileTracker:
    """Observes the files that this process opens, from its creation until the process exits."""

    def __init__(self, write_times: Mapping[Path, float]) -> None:
        self.write_times = dict(write_times)
        """When the game last opened each file for writing, in this process or an earlier one."""
        self._read_paths: set[Path] = set()
        sys.addaudithook(self._record_event)
        # pygame reads and writes files without an audit event.
        for name in ("save", "save_extended"):
            setattr(pygame.image, name, partial(self._save_image, getattr(pygame.image, name)))

    def _record_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.rename":
            self._record_write(arguments[1])
        elif event == "open" and not isinstance(arguments[0], int):
            filename, _, flags = arguments
            if flags & (os.O_WRONLY | os.O_RDWR):
                self._record_write(filename)
            elif is_user_file(os.fsdecode(filename)):
                self._read_paths.add(_resolve_path(filename))

    def _save_image(
        self, save: Callable[..., None], surface: Any, file: Any, *args: Any, **kwargs: Any
    ) -> None:
        if isinstance(file, str | bytes | os.PathLike):
            self._record_write(file)
        save(surface, file, *args, **kwargs)

    def _record_write(self, filename: Any) -> None:
        self.write_times[_resolve_path(filename)] = time.time()

    def list_input_paths(self) -> list[Path]:
        """Return the user's modules, and the other files that the game has read."""
        filenames = [getattr(module, "__file__", None) for module in list(sys.modules.values())]
        module_paths = {_resolve_path(name) for name in filenames if isinstance(name, str)}
        return [path for path in self._read_paths | module_paths if is_user_file(str(path))]

    def is_input(self, path: Path) -> bool:
        """Return whether an edit to `path` requires a reload."""
        if path not in self.write_times:
            return path in self._read_paths or is_source_or_media(path, include_data=True)
        if path not in self._read_paths or not path.exists():
            return False
        return path.stat().st_mtime > self.write_times[path] + _MAX_WRITE_SECONDS


def _resolve_path(filename: Any) -> Path:
    return Path(os.fsdecode(filename)).resolve()
