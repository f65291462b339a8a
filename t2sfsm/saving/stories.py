"""Which stories a game's saves contain, and which live story each saved one is loaded into."""

import weakref
from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path, PureWindowsPath
from typing import Any, ClassVar

from t2sfsm import registry
from t2sfsm.registry import Document, SaveError


class Stories:
    """A story belongs to every game that holds or plays it, and to the game nearest its loading.

    That is the next game to be constructed or, for a story loaded later, the newest game.
    """

    _get_newest: ClassVar[Callable[[], object]] = lambda: None

    def __init__(self) -> None:
        self.tracked: dict[str, Any] = {}
        """The latest story of each name."""
        self._directories: list[Path] = []  # where a story loaded at runtime may be reopened
        self._initial_states: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._initially_empty: weakref.WeakSet[Any] = weakref.WeakSet()
        self._from_startup: weakref.WeakSet[Any] = weakref.WeakSet()
        Stories._get_newest = weakref.ref(self)
        self.claim(replace=True)

    def claim(self, *, replace: bool = False) -> list[Any]:
        """Track and return the stories that were loaded since the last call.

        Without `replace`, a story whose name is already tracked stays unclaimed.
        """
        if Stories._get_newest() is not self:
            return []
        stories = registry.claim_documents(self.tracked.keys() if not replace else ())
        for story in stories:
            self.tracked[story.saved_name] = story
            if self._directories:
                self.record_initial_state(story)
        return stories

    def add_startup_stories(self, stories: list[Any], directories: list[Path]) -> None:
        """Track the stories of a start-up. Among equal names, the first in `stories` is kept."""
        self._directories = directories
        self._from_startup.update(stories)
        for story in reversed(stories):
            self.track(story)

    def track(self, story: Any) -> None:
        """Include `story` in every later snapshot. An earlier snapshot resets it to this state."""
        self.tracked[story.saved_name] = story
        self.record_initial_state(story)

    def record_initial_state(self, story: Any) -> None:
        """Retain the current state of `story`, unless an earlier one was retained."""
        if story not in self._initial_states:
            self._initial_states[story] = deepcopy(story.__getstate__())
            if story.has_initial_state():
                self._initially_empty.add(story)

    def get_modified(self) -> dict[str, Any]:
        """Return the stories by name, without those that never had any state."""
        self.claim()
        return {
            name: story
            for name, story in sorted(self.tracked.items())
            if not story.has_initial_state() or story not in self._initially_empty
        }

    def get_load_arguments(self, story: Document, can_save: Callable[[Any], bool]) -> list[Any]:
        """Return a list of the tuple that reopens `story`, which is empty if start-up opens it.

        Raises:
            SaveError: A new process could not open it.
        """
        if story in self._from_startup:
            return []
        sources = tuple(map(self._get_relative_path, story.get_source_paths()))
        arguments = story.get_load_arguments()
        if None not in sources and can_save(arguments):
            return [(story, sources, arguments)]
        if any(other.saved_name == story.saved_name for other in self._from_startup):
            return []
        cause = "one of its commands, its functions or its presenter cannot be saved"
        if None in sources:
            cause = "its files are outside the game's source and assets directories"
        raise SaveError(
            f"Cannot save the {story.saved_name}: it was loaded after start-up, and {cause}, so "
            "the next launch could not open it. Load it at start-up."
        )

    def _get_relative_path(self, source: Path) -> str | None:
        source = source.resolve()
        for directory in map(Path.resolve, self._directories):
            if source.is_relative_to(directory):
                name = source.relative_to(directory).as_posix()
                path = self._find_file(name)
                if path is not None and path.resolve() == source:
                    return name
        return None

    def _find_file(self, name: str) -> Path | None:
        relative_path = PureWindowsPath(name)  # It recognizes both separators, and drives.
        if relative_path.anchor or ".." in relative_path.parts:
            return None
        paths = (directory.joinpath(*relative_path.parts) for directory in self._directories)
        return next(filter(Path.exists, paths), None)

    def find(self, name: str, excluded: Iterable[Any]) -> Any:
        """Return the live story that a save calls `name`, or None."""
        excluded_ids = set(map(id, excluded))
        known = [*self.tracked.values(), *self._from_startup, *registry.get_open_documents()]
        candidates = [story for story in known if id(story) not in excluded_ids]
        matches = [story for story in candidates if story.saved_name == name]
        matches += (story for story in candidates if story.has_former_name(name))
        return next(iter(matches), None)

    def reopen(self, story: Document, name: str, sources: tuple[str, ...], arguments: Any) -> None:
        """Open a story as it was opened at runtime. Only the game's directories are read."""
        paths = list(map(self._find_file, sources))
        if None in paths:
            if story.saved_name:
                return  # An update moved its files, and user code has opened it.
            raise SaveError(
                f"The save needs {sources[paths.index(None)]}, which is not in the game's "
                "directories. Restore the file, or load the story at start-up."
            )
        try:
            story.reopen_from_save(name, list(filter(None, paths)), arguments, self._directories)
        except (OSError, ValueError) as error:
            message = f"The save needs the {name}, which cannot be opened: {error}"
            raise SaveError(message) from error

    def reset_unloaded_stories(self, loaded: list[Any], reopened: Iterable[Any] = ()) -> None:
        """Track the stories that a load filled, and reset every other one to its initial state."""
        self._from_startup -= set(reopened)
        self.tracked |= {story.saved_name: story for story in loaded}
        for story in set(self.tracked.values()).difference(loaded):
            story.__setstate__(deepcopy(self._initial_states[story]))
