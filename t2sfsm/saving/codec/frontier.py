"""Traversal of an object graph, one type at a time."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice
from typing import Any

from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES

BULK_THRESHOLD = 64
"""The number of values from which it is faster to process a list as a whole."""


class Frontier:
    """The objects that a traversal has reached but not yet expanded."""

    def __init__(self, visited: dict[int, Any]) -> None:
        """`visited` has the objects to skip, by id. Each newly reached object is added to it."""
        self.pending: dict[type, list[Any]] = defaultdict(list)
        self._visited = visited

    def pop(self) -> tuple[type, list[Any]]:
        """Remove and return the type that has been pending longest, with its objects."""
        cls = next(iter(self.pending))
        return cls, self.pending.pop(cls)

    def add_values(self, values: Sequence[Any]) -> None:
        """Add the unvisited objects among `values`, in order."""
        visited, pending = self._visited, self.pending
        if len(values) >= BULK_THRESHOLD:
            types = {*map(type, values)}
            if types <= PRIMITIVE_TYPES:
                return
            if len(types) == 1:
                # With no bytecode per value, this takes half the time of the loop below.
                previous_count = len(visited)
                visited.update(zip(map(id, values), values, strict=True))
                added_count = len(visited) - previous_count
                if added_count < len(values):
                    values = [*islice(reversed(visited.values()), added_count)][::-1]
                if values:
                    pending[types.pop()] += values
                return
        for value in values:
            if type(value) not in PRIMITIVE_TYPES and id(value) not in visited:
                visited[id(value)] = value
                pending[type(value)].append(value)
