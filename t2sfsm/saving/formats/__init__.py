"""The one place that knows old snapshot formats. Each is converted to a `SavedGame`."""

from t2sfsm.saving.formats.reader import SnapshotReader

__all__ = ["SnapshotReader"]
