"""Collects file changes from a set of directories that can grow while it is watched."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread

import watchfiles

_DEBOUNCE_MILLISECONDS = 300  # The longest delay while a game writes files continuously.


class DirectoryWatcher:
    """Runs watchfiles on background threads, so that no change is missed during a reload."""

    def __init__(self) -> None:
        self._trees: set[Path] = set()
        self._directories: set[Path] = set()
        self._changes: SimpleQueue[list[Path]] = SimpleQueue()
        self._stop_event = Event()
        self._threads: list[Thread] = []

    def add_paths(self, paths: Iterable[Path]) -> None:
        """Watch each directory in `paths` recursively, and each file through its parent."""
        new_paths = [path for path in paths if not any(map(path.is_relative_to, self._trees))]
        trees = set(filter(Path.is_dir, new_paths))
        # An editor may replace a file, which would end a watch on the file itself.
        directories = {path.parent for path in new_paths if path.is_file()} - self._directories
        self._trees |= trees
        self._directories |= directories
        for group, recursive in ((trees, True), (directories, False)):
            if group:
                thread = Thread(target=self._forward_changes, args=(group, recursive))
                thread.start()
                self._threads.append(thread)

    def _forward_changes(self, directories: set[Path], recursive: bool) -> None:
        for changes in watchfiles.watch(
            *directories,
            debounce=_DEBOUNCE_MILLISECONDS,
            stop_event=self._stop_event,
            recursive=recursive,
            ignore_permission_denied=True,
        ):
            self._changes.put([Path(filename).resolve() for _, filename in changes])

    def wait_for_changes(self, timeout_seconds: float) -> list[Path]:
        """Return the paths that changed since the last call, or an empty list after the timeout."""
        paths = []
        with suppress(Empty):
            paths += self._changes.get(timeout=timeout_seconds)
            while True:
                paths += self._changes.get_nowait()
        return paths

    def close(self) -> None:
        """Stop the threads."""
        self._stop_event.set()
        for thread in self._threads:
            thread.join()
