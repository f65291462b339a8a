"""The messages between the supervisor and the worker processes that run the game."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple


class FilesChanged(NamedTuple):
    """To a running game, which responds with `Checkpoint`, `Failure` or `Unaffected`."""

    paths: list[Path]


class Unaffected(NamedTuple):
    """From a game that uses none of the changed files."""


class Checkpoint(NamedTuple):
    """From a game that has paused, and then to the new process that resumes it."""

    snapshot: bytes | None = None
    write_times: Mapping[Path, float] = frozendict()
    """When the game itself last wrote each file."""
    window_position: tuple[int, int] | None = None
    window_size: tuple[int, int] | None = None


class Started(NamedTuple):
    """From a process whose game has loaded."""

    watch_paths: list[Path]
    """The game's assets directory, and the files that it has read."""


class Failure(NamedTuple):
    """From a process that cannot load or save, and to a paused one, which shows it and resumes."""

    message: str
