"""Edits the saved objects before they are decoded, to drop what an update removed."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from t2sfsm.registry import SaveError
from t2sfsm.saving.baseline.changes import get_key_step, iter_pairs
from t2sfsm.saving.baseline.index import compute_digest, format_step
from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES
from t2sfsm.saving.codec.plans import concatenate
from t2sfsm.saving.formats.saved_game import MAPPING_TYPES
from t2sfsm.saving.updates.context import LoadContext
from t2sfsm.saving.updates.edits import Cause
from t2sfsm.saving.updates.fields import find_removed_fields

_CALLBACK_TYPES = "method", "function"


class Removals:
    """Removes entities, and removed keys, items and fields whose values cannot be loaded."""

    def __init__(self, context: LoadContext, entity_numbers: set[int]) -> None:
        """`entity_numbers` are the entities that the update removed."""
        self._context = context
        self._table = context.saved.table
        self._entity_numbers = entity_numbers
        self._leaves = entity_numbers.union(context.targets.existing)

    @cached_property
    def _missing_numbers(self) -> set[int]:
        """The instances of, and references to, the code that this version lacks."""
        catalog, missing = self._context.baseline.catalog, set[int]()
        if self._context.edits.is_same_build:
            return missing
        for block, numbers in self._table.spans:
            try:
                if block.fields is not None:
                    catalog.get_plan_by_name(block.type)
            except SaveError:
                missing.update(numbers)
        for number, row in self._table.iter_rows_of_type("reference"):
            try:
                if row[0] in ("named", "enum"):
                    catalog.resolve_reference(row)
            except SaveError:
                missing.add(number)
        return missing

    def is_unloadable(self, value: Any) -> bool:
        """Return whether a saved value needs missing code, other than through a matched object."""
        if type(value) is not list or not self._missing_numbers:
            return False
        reachable = self._table.find_reachable(value, self._leaves - {value[0]})
        return not self._missing_numbers.isdisjoint(reachable)

    def _is_droppable(self, value: Any) -> bool:
        """Return whether the value of a removed key or field is a callback, or is unloadable."""
        is_callback = type(value) is list and self._table.blocks[value[0]].type in _CALLBACK_TYPES
        return is_callback or self.is_unloadable(value)

    def run(self) -> None:
        """Edit the save."""
        has_callbacks = any(block.type in _CALLBACK_TYPES for block, _ in self._table.spans)
        has_callbacks &= not self._context.edits.is_same_build
        if not (self._entity_numbers or self._missing_numbers or has_callbacks):
            return
        self._remove_entities()
        self._clear_removed_fields()
        self._remove_startup_items()
        for block, numbers in self._table.spans:
            rows = self._table.rows[numbers.start : numbers.stop]
            block.values = concatenate(rows)
            if block.fields is None:
                block.sizes = list(map(len, rows))

    def _remove_entities(self) -> None:
        table, entity_numbers = self._table, self._entity_numbers

        def is_removed(value: Any) -> bool:
            return type(value) is list and value[0] in entity_numbers

        group_contents: set[int] = set()
        iterated: set[int] = set()
        for number, (block, row) in enumerate(zip(table.blocks, table.rows, strict=True)):
            fields = dict(zip(block.fields or (), row, strict=False))
            if "spritedict" in fields:
                group_contents.add(fields["spritedict"][0])
            if block.type == "iterator":  # Removing an item would shift its position.
                iterated.update(value[0] for value in row if type(value) is list)
            if number in entity_numbers:
                self._detach_entity(fields)
                row[:] = fields.values()
            if is_removed(fields.get("owner")) and block.type == "t2sfsm.StateMachine":
                for key in fields.keys() & {"stack", "backgrounds"}:
                    table.rows[fields[key][0]].clear()
        for number, (block, row) in enumerate(zip(table.blocks, table.rows, strict=True)):
            if number in self._context.targets.existing and any(map(is_removed, row)):
                self._vacate_slots(number, is_removed)
            is_sequence = block.type in ("list", "set", "deque") and number not in iterated
            if is_sequence or number in group_contents:
                row[:] = [value for value in row if not is_removed(value)]
            elif block.type in MAPPING_TYPES:
                row[:] = concatenate(
                    pair for pair in iter_pairs(row) if not any(map(is_removed, pair))
                )

    def _vacate_slots(self, number: int, is_removed: Callable[[Any], bool]) -> None:
        """Keep the index or key of a removed entity if start-up now has another value there."""
        context, row = self._context, self._table.rows[number]
        target = context.targets.existing[number]
        initial = getattr(context.description.rows.get(id(target)), "values", ())
        slots = {}
        if type(target) is list and len(initial) == len(row):
            slots = dict(enumerate(initial))
        elif type(target) is dict:
            positions = {
                context.saved.get_key_step(key): 2 * index + 1 for index, key in enumerate(row[::2])
            }
            items = ((get_key_step(key), value) for key, value in iter_pairs(initial))
            slots = {positions[step]: value for step, value in items if step and step in positions}
        for position, value in slots.items():
            if is_removed(row[position]) and type(value) in PRIMITIVE_TYPES:
                row[position] = value
            elif is_removed(row[position]) and id(value) in context.added_ids:
                row[position] = None  # `Population` fills it.

    def _detach_entity(self, fields: dict[str, Any]) -> None:
        """Take an entity out of its scene and groups, since a field or local may refer to it."""
        for key, value in fields.items():
            if key == "_Sprite__g":
                self._table.rows[value[0]].clear()
            elif key == "scene" or (key != "machine" and self._is_droppable(value)):
                fields[key] = None

    def _clear_removed_fields(self) -> None:
        for block, numbers in self._table.spans:
            if block.fields is None or numbers[0] in self._missing_numbers:
                continue
            plan = self._context.baseline.catalog.get_plan_by_name(block.type)
            removed = find_removed_fields(self._context, plan, block)
            for row in self._table.rows[numbers.start : numbers.stop]:
                for position, key in enumerate(block.fields):
                    if key.removeprefix("+") in removed and self._is_droppable(row[position]):
                        row[position] = None

    def _remove_startup_items(self) -> None:
        context, saved, index = self._context, self._context.saved, self._context.index
        unmatched_numbers = {
            number for entry, number in enumerate(saved.numbers) if entry not in context.matches
        }
        added_entries = set(range(len(index.parents))).difference(context.matches.values())
        extended_entries = set(map(index.parents.__getitem__, added_entries))
        for old_entry, entry in context.matches.items():
            number = saved.numbers[old_entry]
            if number not in context.targets.existing:
                continue
            block, row = self._table.blocks[number], self._table.rows[number]
            if block.type in MAPPING_TYPES:
                row[:] = concatenate(
                    pair for pair in iter_pairs(row) if not self._remove_key(old_entry, *pair)
                )
            elif block.type == "list" and entry not in extended_entries:  # Else it may be a rename.
                for item in list(row):
                    if self.is_unloadable(item) and item[0] in unmatched_numbers:
                        row.remove(item)
                        context.report_update(f"removed an item of {index.format_path(entry)}")

    def _remove_key(self, old_entry: int, key: Any, value: Any) -> bool:
        """Report and return whether a key is removed and unloadable, and loses no progress."""
        context, entry = self._context, self._context.matches[old_entry]
        step = context.saved.get_key_step(key)
        old = context.saved.manifest.values.get(old_entry, {})
        new = context.description.manifest.values.get(entry, {})
        if not old.get(step) or step in new:
            return False
        if context.edits.classify_entry(entry).cause is Cause.LAUNCH:
            return False
        if type(value) is list:  # With a new key beside it, an object may have been renamed.
            is_changed = (
                self._table.blocks[value[0]].type not in ("reference", *_CALLBACK_TYPES)
                and not new.keys() <= old.keys()
            )
        else:
            is_changed = compute_digest([value]) != old[step]
        if is_changed or not any(map(self._is_droppable, (key, value))):
            return False
        context.report_update(f"removed {context.index.format_path(entry)}{format_step(step)}")
        return True
