"""Which results of cached functions with parameters are state.

A result is state if it is random, has changed since it was returned, or refers to an entity. Any
other can be recomputed, so a save has it only if the game shares a mutable part of it.
"""

import pickle
from enum import Enum
from functools import partial
from inspect import CO_GENERATOR
from types import CodeType, FunctionType, SimpleNamespace
from typing import Any, NamedTuple

from pygame import Surface
from xxhash import xxh3_64

from t2sfsm.registry import SaveError
from t2sfsm.saving.baseline.record import UndoLog, read_row
from t2sfsm.saving.baseline.resources import compute_fingerprint
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.encoder import Encoder
from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES
from t2sfsm.saving.codec.kinds.pixels import compute_image_digest
from t2sfsm.saving.program.caches import (
    CacheEntry,
    can_write_entries,
    get_target,
    read_entries,
    write_entries,
)
from t2sfsm.saving.program.late_initialization import monitor_results

type SavedEntry = tuple[Any, Any, Any, str, bool]
"""A `CacheEntry`, the digest of its result when it was returned, and whether it is state."""


class _Result(NamedTuple):
    value: Any
    mutable_parts: list[Any]
    initial_digest: str
    unchanged_digest: str | None
    """The digest that `value` has while it is not state. A loaded copy has its own."""


_IMMUTABLE_RESULT = _Result(None, [], "", "")

# The wrapper's attribute that has its mutable results by id, since a cache outlives a game.
_RESULTS_KEY = "__t2sfsm_results__"


class Cache:
    """One cached function, as one start-up found it."""

    def __init__(self, wrapper: Any, catalog: Catalog) -> None:
        self.wrapper = wrapper
        self.code: CodeType | None = getattr(get_target(wrapper), "__code__", None)
        """It is None for a class."""
        self.is_always_state = self.code is None or bool(self.code.co_flags & CO_GENERATOR)
        """Whether the results are random, or are generators or instances of a cached class."""
        if self.code is not None:
            monitor_results(self.code)
        self._catalog = catalog
        self._pickler = _ResultPickler(catalog)
        self._results: dict[int, _Result] = vars(wrapper).setdefault(_RESULTS_KEY, {})
        self._initial_entries = read_entries(wrapper)
        for entry in self._initial_entries:
            self.record_result(entry.result)
        self._initial_results = dict(self._results)

    def record_result(self, value: Any) -> None:
        """Record the contents of a value that the function returns."""
        if type(value) in PRIMITIVE_TYPES or id(value) in self._results:
            return
        if len(self._results) > 2 * self.wrapper.cache_info().currsize:
            cached_ids = {id(entry.result) for entry in read_entries(self.wrapper)}
            for key in self._results.keys() - cached_ids:
                del self._results[key]
        result = _read_result(self._catalog, value)
        if result.mutable_parts:
            self._results[id(value)] = result

    def get_initial_digest(self, value: Any) -> str:
        """Return the digest that a result had when it was returned, or "" if it is immutable."""
        return self._results.get(id(value), _IMMUTABLE_RESULT).initial_digest

    def _is_state(self, value: Any) -> bool:
        if self.is_always_state or id(value) not in self._results:
            return self.is_always_state
        expected = self._results[id(value)].unchanged_digest
        return expected is None or self._pickler.compute_digest(value) != expected

    def _has_state(self) -> bool:
        results = list(self._results.values())
        return self.is_always_state or any(self._is_state(result.value) for result in results)

    def select_entries(self, encoder: Encoder) -> list[SavedEntry]:
        """Return the entries that are state, and those that share what `encoder` has collected."""
        visited_ids = encoder.visited.keys()
        parts = (part for result in list(self._results.values()) for part in result.mutable_parts)
        if not self._has_state() and visited_ids.isdisjoint(map(id, parts)):
            return []
        selected = []
        for entry in read_entries(self.wrapper):
            result = self._results.get(id(entry.result), _IMMUTABLE_RESULT)
            is_state = self._is_state(entry.result)
            is_shared = not visited_ids.isdisjoint(map(id, result.mutable_parts))
            if is_state or (is_shared and encoder.can_save(tuple(entry))):
                selected.append((*entry, result.initial_digest, is_state))
        if selected and not can_write_entries(self.wrapper):
            name = get_target(self.wrapper).__qualname__
            raise SaveError(f"Cannot save an lru_cache of the class {name}. Use functools.cache.")
        return selected

    def restore(self, saved_entries: list[SavedEntry], undo: UndoLog) -> list[Any]:
        """Discard all state and add `saved_entries`. Return the start-up results to revert."""
        if not (saved_entries or self._has_state()) or not can_write_entries(self.wrapper):
            return []
        current = read_entries(self.wrapper)
        retained = [entry for entry in current if not self._is_state(entry.result)]
        undo.append(partial(self._results.update, dict(self._results)))
        undo.append(partial(write_entries, self.wrapper, current))
        self._results.update(self._initial_results)
        entries = {entry[:2]: entry for entry in [*self._initial_entries, *retained]}
        for arguments, keywords, value, initial_digest, is_state in saved_entries:
            entries.pop((arguments, keywords), None)  # The last entries are evicted last.
            entries[arguments, keywords] = CacheEntry(arguments, keywords, value)
            result = _read_result(self._catalog, value)._replace(initial_digest=initial_digest)
            if is_state:
                result = result._replace(unchanged_digest=None)
            if result.mutable_parts:
                self._results[id(value)] = result
        write_entries(self.wrapper, list(entries.values()))
        return [entry.result for entry in self._initial_entries]


class _ResultPickler(pickle.Pickler):
    """Writes the contents of a value without running user code, ten times as fast as a loop."""

    def __init__(self, catalog: Catalog) -> None:
        self._digest = xxh3_64()
        super().__init__(SimpleNamespace(write=self._digest.update))
        self._catalog = catalog

    def compute_digest(self, value: Any) -> str | None:
        """Return a digest of `value`, or None if it has state that no digest shows."""
        self._digest.reset()
        self.clear_memo()
        try:
            self.dump(value)
        except RecursionError, SaveError:
            return None
        return self._digest.hexdigest()

    def reducer_override(self, target: Any) -> Any:
        if target is list or type(target) in PRIMITIVE_TYPES:
            return NotImplemented
        return list, (), None, iter(self._get_parts(target))

    def _get_parts(self, target: Any) -> Any:
        catalog, cls = self._catalog, type(target)
        if id(target) in catalog.fixed_references or issubclass(cls, type | FunctionType):
            return ()
        if issubclass(cls, Enum):
            return [target.name]
        if issubclass(cls, Surface):
            return [compute_image_digest(target)]
        kind, plan = catalog.get_kind(cls), catalog.get_plan(cls)
        if (kind and kind.has_state) or (plan and plan.has_identity):
            raise SaveError(f"a {cls.__name__} is state")
        row = read_row(catalog, target)
        if row is None:
            return [compute_fingerprint(target)]
        return [row.names, *row.values]


def _read_result(catalog: Catalog, value: Any) -> _Result:
    pickler = _ResultPickler(catalog)  # A cached function may run on any thread.
    digest = pickler.compute_digest(value)
    if digest is None:
        return _Result(value, [value], "", None)
    parts = [part for _, part in pickler.memo.copy().values() if _is_mutable(catalog, part)]
    return _Result(value, parts, digest, digest)


def _is_mutable(catalog: Catalog, value: object) -> bool:
    cls = type(value)
    if cls in (str, tuple) or issubclass(cls, type | FunctionType | Enum):
        return False
    kind, plan = catalog.get_kind(cls), catalog.get_plan(cls)
    if kind is not None:
        return kind.create_empty is not None
    return plan is None or not plan.is_frozen
