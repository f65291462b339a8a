"""The state that the steps of one load share."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from t2sfsm.registry import SaveError
from t2sfsm.saving.baseline.baseline import Baseline
from t2sfsm.saving.baseline.description import Description
from t2sfsm.saving.baseline.index import Index
from t2sfsm.saving.baseline.record import UndoLog
from t2sfsm.saving.codec.decoder import Targets
from t2sfsm.saving.formats.saved_game import SavedGame
from t2sfsm.saving.updates.edits import Edits

KEEP_NAME_HINT = "keep the old name, and move its value in the game's after_load"


@dataclass
class LoadContext:
    """An "old" entry is one of the save's manifest. Any other entry is one of `index`."""

    saved: SavedGame
    baseline: Baseline
    edits: Edits
    undo: UndoLog
    matches: dict[int, int] = field(default_factory=dict)
    """The current entry for each old entry that has one."""
    targets: Targets = field(default_factory=Targets)
    adaptations: list[str] = field(default_factory=list)
    startup_values: list[Any] = field(default_factory=list)
    """What the loaded game takes from this start-up. Gameplay may have modified these objects."""
    added_ids: set[int] = field(default_factory=set)
    """The entities and named items that an update added, and that the loaded game receives."""

    @property
    def description(self) -> Description:
        return self.edits.description

    @property
    def index(self) -> Index:
        return self.edits.description.index

    def report(self, sentence: str) -> None:
        """Add `sentence` to `game.adaptations`."""
        self.adaptations.append(sentence)

    def report_update(self, change: str) -> None:
        """Report a change that the load applies, unless a playthrough's own load will follow."""
        if not self.saved.precedes_start:
            self.report(f"The update {change}.")

    def report_removal(self, path: str, added_paths: list[str]) -> None:
        """Report that the changed `path` was removed, or raise if it may have been renamed."""
        if added_paths:
            raise create_rename_error([path], added_paths, KEEP_NAME_HINT)
        self.report_update(f"removed {path}, which gameplay had changed")

    def report_kept_value(self, path: str) -> None:
        """Report an edit that the load does not apply."""
        self.report(f"{path} keeps its saved value, although its initial value changed.")

    def report_retention(self, old_entry: int) -> None:
        """Report an object of the saved start-up that the load does not remove."""
        path = self.saved.manifest.format_path(old_entry)
        self.report(f"This start-up lacks {path}; the save keeps it.")

    def report_omission(self, path: str) -> None:
        """Report an object of this start-up that the load does not add."""
        self.report(f"This start-up has {path}, which the save lacks.")


def create_rename_error(removed: Collection[str], added: Collection[str], hint: str) -> SaveError:
    """Return the error for an update that both removed and added names in one place."""
    return SaveError(
        f"The save has {', '.join(removed)}, which this version lacks, and lacks "
        f"{', '.join(added)}. If that is a rename, loading would lose progress. To load it, {hint}."
    )
