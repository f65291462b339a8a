"""Keeps references to actors created at runtime valid across a load in the same process."""

import weakref
from threading import Lock
from typing import Any, NamedTuple

from cachetools import FIFOCache
from xxhash import xxh3_64_intdigest

_MAX_REFERENCE_COUNT = 50_000  # over all snapshots; about 5 MB
_RECORD_OVERHEAD = 5  # in references


class SnapshotRecord(NamedTuple):
    """What this process knows about a snapshot that it wrote."""

    description: weakref.ref[Any] | None
    """The `Description` of the baseline that it was made from."""
    references: dict[int, weakref.ref[Any]]
    """Its stories, and its entities that start-up did not create, by object number."""

    def get_live_objects(self) -> dict[int, Any]:
        """Return the objects that are still alive, by number."""
        objects = {number: reference() for number, reference in self.references.items()}
        return {number: target for number, target in objects.items() if target is not None}


class RuntimeObjects:
    """The record of each recent snapshot.

    A load reuses the objects that user code still refers to. The records are not part of the
    snapshots, so equal games give equal bytes.
    """

    def __init__(self) -> None:
        self.latest = SnapshotRecord(None, {})
        self._records = FIFOCache[int, SnapshotRecord](_MAX_REFERENCE_COUNT, _get_size)
        self._lock = Lock()

    def add(self, data: bytes, record: SnapshotRecord) -> None:
        """Store the record of the snapshot `data`. Any thread may call it."""
        with self._lock:
            self.latest = self._records[xxh3_64_intdigest(data)] = record

    def find(self, data: bytes) -> SnapshotRecord:
        """Return the record of the snapshot `data`, which is empty if it is not known."""
        with self._lock:
            return self._records.get(xxh3_64_intdigest(data), SnapshotRecord(None, {}))


def _get_size(record: SnapshotRecord) -> int:
    return min(len(record.references) + _RECORD_OVERHEAD, _MAX_REFERENCE_COUNT)
