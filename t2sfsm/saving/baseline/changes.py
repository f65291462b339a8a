"""Detects what gameplay changed in the objects of globals, key by key and field by field."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from operator import is_
from typing import Any

from t2sfsm.saving.baseline.record import Batch, Row, iter_releasing_gil, read_batches
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.equality import are_all_equivalent, is_equivalent
from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES
from t2sfsm.saving.codec.plans import concatenate

type Change = bool | list[str]
"""The steps to the changed fields or keys of an object, or True if it changed as a whole."""


@dataclass(frozen=True)
class GlobalObjects:
    """The start-up contents of the objects that belong to globals."""

    objects: list[Any] = field(default_factory=list)
    batches: list[Batch] = field(default_factory=list)
    """The contents of the mutable objects. A later row replaces an earlier one."""
    stateful_ids: set[int] = field(default_factory=set)
    """The objects that may change undetectably, such as iterators. They count as changed."""

    def extend(self, catalog: Catalog, groups: list[list[Any]]) -> GlobalObjects:
        """Return a copy that also has the current contents of `groups`, each of one type."""
        result = GlobalObjects(list(self.objects), list(self.batches), set(self.stateful_ids))
        immutable_groups = []
        for objects in groups:
            result.objects.extend(objects)
            kind, plan = catalog.get_kind(type(objects[0])), catalog.get_plan(type(objects[0]))
            if kind and kind.has_state:
                result.stateful_ids.update(map(id, objects))
            elif (kind and kind.create_empty) or (plan and not plan.is_frozen):
                result.batches.extend(read_batches(catalog, objects))
            else:
                immutable_groups.append(objects)
        known_count = 0
        while len(result.stateful_ids) > known_count:  # A tuple of iterators is stateful too.
            known_count = len(result.stateful_ids)
            for batch in concatenate(read_batches(catalog, group) for group in immutable_groups):
                rows = filter(result._has_stateful_value, batch.iter_rows())
                result.stateful_ids.update([id(row.target) for row in rows])
        return result

    def _has_stateful_value(self, row: Row) -> bool:
        return bool(self.stateful_ids) and not self.stateful_ids.isdisjoint(map(id, row.values))

    def read(self, catalog: Catalog) -> list[list[Batch]]:
        """Return the current contents of the objects, for `find_changes`."""
        return [read_batches(catalog, batch.objects) for batch in self.batches]

    def find_changes(self, catalog: Catalog, contents: list[list[Batch]]) -> dict[int, Change]:
        """Compare what `read` returned with start-up, by object id. Any thread may call it."""
        changes: dict[int, Change] = {}
        for batch, current_batches in zip(self.batches, contents, strict=True):
            current = {id(row.target): row for new in current_batches for row in new.iter_rows()}
            for old in iter_releasing_gil(batch.iter_rows()):
                new = current.get(id(old.target))
                changes[id(old.target)] = new is None or self._compare_rows(catalog, old, new)
        return {key: change for key, change in changes.items() if change}

    def is_changed(self, catalog: Catalog, initial: Any, value: Any) -> bool:
        """Return whether a variable, field or key no longer has its `initial` value."""
        return id(value) in self.stateful_ids or not is_equivalent(initial, value, catalog)

    def _compare_rows(self, catalog: Catalog, old: Row, new: Row) -> Change:
        if not self._has_stateful_value(new) and old.names == new.names:
            if _are_identical(old.values, new.values):
                return False
            if type(old.target) is set:
                return set(map(_get_member_key, old.values)) != set(
                    map(_get_member_key, new.values)
                )
            if are_all_equivalent(old.values, new.values, catalog):
                return False
        old_items, new_items = get_items_by_step(catalog, old), get_items_by_step(catalog, new)
        if old_items is None or new_items is None:
            return True
        shared_steps = [step for step in old_items if step in new_items]
        if old.names is None and shared_steps != [step for step in new_items if step in old_items]:
            return True  # The keys were reordered.
        changed_steps = old_items.keys() ^ new_items.keys()
        for step in shared_steps:
            if self.is_changed(catalog, old_items[step][1], new_items[step][1]):
                changed_steps.add(step)
        return sorted(changed_steps)


def _are_identical(left: Sequence[Any], right: Sequence[Any]) -> bool:
    return len(left) == len(right) and all(map(is_, left, right, strict=False))


def _get_member_key(member: object) -> object:
    return get_key_step(member) or id(member)


def merge_changes(first: Change, second: Change) -> Change:
    """Return the union of two changes to one object."""
    if first is True or second is True:
        return True
    return sorted({*(first or ()), *(second or ())})


def get_items_by_step(catalog: Catalog, row: Row) -> dict[str, tuple[Any, Any]] | None:
    """Return each field or key of `row` with its value, or None if some value has no step."""
    if row.names is not None:
        plan = catalog.get_plan(type(row.target))
        keys = getattr(plan, "keys_by_attribute", {})
        items = zip(row.names, row.values, strict=True)
        return {f".{keys.get(name, name)}": (name, value) for name, value in items}
    kind = catalog.get_kind(type(row.target))
    if kind is None or not kind.is_mapping:
        return None
    items_by_step = {get_key_step(key): (key, value) for key, value in iter_pairs(row.values)}
    if "" in items_by_step:
        return None
    return items_by_step


def iter_pairs(parts: Sequence[Any]) -> Iterator[tuple[Any, Any]]:
    """Yield the keys and values of a mapping from its parts."""
    return zip(parts[::2], parts[1::2], strict=True)


def get_key_step(key: Any) -> str:
    """Return the step for a dict key, or an empty string if the key has no stable text form."""
    if issubclass(type(key), Enum):
        return f"={type(key).__name__}.{key.name}"
    if type(key) is int and key.bit_length() > 256:
        return ""
    is_short_tuple = type(key) is tuple and len(key) < 10
    if type(key) in PRIMITIVE_TYPES or (
        is_short_tuple and PRIMITIVE_TYPES.issuperset(map(type, key))
    ):
        return f"={key!r}"
    return ""
