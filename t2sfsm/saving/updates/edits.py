"""Decides whether a difference between two start-ups is an edit or just another launch."""

from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from t2sfsm.saving.baseline.baseline import Baseline
from t2sfsm.saving.formats.saved_game import SavedGame
from t2sfsm.saving.program.origins import Input, Origin


class Cause(Enum):
    """Why a value differs between the start-up of a save and the current one."""

    LAUNCH = auto()
    """Its code is unedited, so the save is loaded as it is, with no report."""
    UPDATE = auto()
    """An update changed it, so the load applies the change."""
    UNKNOWN = auto()
    """It may be either, so the saved value wins and the load reports that."""


class Classification(NamedTuple):
    """The comparison of one origin with its digest in a save."""

    cause: Cause
    is_edited: bool
    varies: bool
    """Whether the value can differ between two launches of one build."""
    origin: Origin
    has_progress: bool
    """Whether it comes from a file that the game has written."""

    def is_addition(self, name: object, *, has_removals: bool) -> bool:
        """Return whether a name that only this start-up has was added, rather than generated.

        In doubt it was added if the code writes it literally, or if no saved name is missing and
        it is not from a file that the game writes.
        """
        if self.cause is Cause.UNKNOWN:
            is_superset = not has_removals and not self.has_progress
            return is_superset or self.origin.has_literal_name(name)
        return self.cause is Cause.UPDATE


class Edits:
    """Compares the origins of the current start-up with those in a save."""

    def __init__(self, saved: SavedGame, baseline: Baseline, *, is_replayed: bool) -> None:
        """`is_replayed` means that the start-up is a call of `start` with its saved inputs."""
        self.description = baseline.get_description()
        self.saved_digests = dict(saved.manifest.origins)
        self._saved = saved
        self._progress_flags: dict[str, bool | None] = {}
        self._baseline = baseline
        self._is_replayed = is_replayed
        index = self.description.index
        entries = map(index.entries_by_id.get, baseline.inherited_changes)
        self._inherited_names = {
            *baseline.inherited_variables,
            *map(index.variables_by_entry.get, filter(None, entries)),
        }

    @cached_property
    def is_same_build(self) -> bool:
        """Whether the code, and the set of modules that have run, are those of the save."""
        has_new_imports = not set(self._baseline.late_modules) <= set(self._saved.modules)
        return self._saved.manifest.build == self.description.manifest.build and not has_new_imports

    @cached_property
    def _may_have_untraced_edits(self) -> bool:
        """Whether the code or its data has changed, or the start-up is exactly repeatable."""
        old, new = (
            item.values.get(0, {}) for item in (self._saved.manifest, self.description.manifest)
        )
        steps = (f"${name}" for name in self.description.external_names)
        has_new_data = any((old.get(step) or new[step]) != new[step] for step in steps)
        return has_new_data or self._is_replayed or not self.is_same_build

    def mark_edited(self, name: str) -> None:
        """Treat the initialization of a variable as edited."""
        self.saved_digests.pop(f"${name}", None)

    def classify_variable(self, name: str) -> Classification:
        """Classify the initial value of a variable."""
        return self._classify(*self.description.get_variable_origin(name))

    def classify_field(self, cls: type, name: str) -> Classification:
        """Classify the initial values of a field."""
        return self._classify(*self.description.get_field_origin(cls, name))

    def classify_entry(self, entry: int, step: str = "") -> Classification:
        """Classify the variable or field that contains `entry`, or its `step`."""
        return self._classify(*self.description.get_entry_origin(entry, step))

    def classify_population(self, cls: type) -> Classification:
        """Classify which instances of `cls` start-up creates."""
        return self._classify(*self.description.get_population_origin(cls))

    def classify_placement(self) -> Classification:
        """Classify which scenes and groups the entities of start-up are in."""
        return self._classify(*self.description.get_placement_origin())

    def uses_current_value(self, name: str) -> bool:
        """Return whether the unchanged parts of a global take their value from this start-up."""
        classification = self.classify_variable(name)
        is_random = Input.RANDOM in classification.origin.inputs
        return classification.origin.is_external or (classification.is_edited and not is_random)

    def _classify(self, key: str, origin: Origin) -> Classification:
        inputs = origin.inputs
        saved_digest = self.saved_digests.get(key, "")
        is_edited = not self.is_same_build and not saved_digest.startswith(origin.digest)
        if not saved_digest and key[0] not in "$[" and not origin.statements:
            is_edited = False  # No user code initializes this field, as with a library's own.
        has_changed_file = bool(saved_digest) and not saved_digest.endswith(origin.file_digest)
        is_edited |= has_changed_file and Input.RANDOM in inputs
        # A file that the game may have written is progress, and not an update.
        has_updated_file = Input.FILE in inputs and (has_changed_file or self._is_replayed)
        has_progress: bool | None = False
        if has_updated_file:
            if key not in self._progress_flags:
                self._progress_flags[key] = self.description.reads_written_file(origin)
            has_progress = self._progress_flags[key]
            has_updated_file = has_progress is False
        varies = bool(inputs & (Input.RANDOM | Input.ENVIRONMENT))
        # Unrepeated randomness explains any difference, even if a file is an input too.
        is_explained = Input.ENTROPY in inputs or (Input.RANDOM in inputs and not self._is_replayed)
        if key[0] != "$" and not self._saved.manifest.is_first_game:
            varies = is_explained = True  # With one `Game` per level, each has another world.
        if key[1:] in self._inherited_names:
            varies = is_explained = True
        cause = Cause.LAUNCH
        if varies and (is_edited or (Input.FILE in inputs and not is_explained)):
            cause = Cause.UNKNOWN
        elif varies:
            cause = Cause.LAUNCH
        elif is_edited or has_updated_file:
            cause = Cause.UPDATE
        elif inputs & (Input.FILE | Input.UNKNOWN):
            cause = Cause.UNKNOWN
        elif self._may_have_untraced_edits and Input.SET_ORDER not in inputs:
            cause = Cause.UNKNOWN  # The slice may have missed an edit.
        return Classification(cause, is_edited, varies, origin, bool(has_progress))
