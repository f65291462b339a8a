"""Encoding an object graph as blocks."""

import sys
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from io import IOBase
from itertools import chain, count, repeat
from math import isfinite
from operator import is_, methodcaller
from types import BuiltinMethodType, CellType, MethodType
from typing import Any

import pygame

from t2sfsm.machine import describe
from t2sfsm.registry import Document, SaveError, get_saved_name
from t2sfsm.saving.codec.blocks import Block, BlockTable
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.envelope import CHUNK_SIZE, release_gil, to_json, to_json_in_chunks
from t2sfsm.saving.codec.frontier import BULK_THRESHOLD, Frontier
from t2sfsm.saving.codec.kinds.base import CODE_TYPES, PRIMITIVE_TYPES, Kind
from t2sfsm.saving.codec.kinds.standard import flatten_items
from t2sfsm.saving.codec.limits import check_keys
from t2sfsm.saving.codec.plans import Plan, concatenate
from t2sfsm.stage import Actor, Scene

type Resource = Callable[[list[Any]], Iterable[tuple[str, Sequence[Any]] | None]]
"""Returns the block type and values of each image, path or handle among objects of one type."""

_NAMEABLE_TYPES = frozenset({*CODE_TYPES, MethodType, BuiltinMethodType, CellType})
_GEOMETRY_TYPES = frozenset({pygame.Rect, pygame.FRect, pygame.Vector2, pygame.Vector3})
_MAX_REPORTED_ERRORS = 30
_MAX_COLUMN_COUNT = 16


class Encoder:
    """Encodes the objects that are reachable from some roots. The first root gets index 0.

    Only `collect` reads the game: it copies each object's values. `close` and `write` can run
    later and on any thread.
    """

    def __init__(self, catalog: Catalog, resource: Resource, portable: bool) -> None:
        """With `portable`, an object that only this process could load is an error."""
        self.visited: dict[int, Any] = {}
        """The collected objects by id. `close` replaces each object with its index."""
        self.errors: list[tuple[Any, str]] = []
        """The objects that cannot be saved, each with a message."""
        self.objects_with_finalizers: list[Any] = []
        """The objects whose lifetime is observable: by `__del__`, a weak reference or a lock."""
        self._catalog = catalog
        self._resource = resource
        self._portable = portable
        self._frontier = Frontier(self.visited)
        self._blocks: dict[tuple[Any, ...], tuple[Block, list[Any]]] = {}
        self._instances: list[tuple[Plan, list[Any]]] = []
        self._copied_columns: list[tuple[list[Any], list[Any]]] = []
        self._trial_ids: set[int] = set()

    def defer(self, root: object) -> None:
        """Encode references to `root`, but leave its contents to a later `collect(root)`."""
        self.visited[id(root)] = root

    def collect(self, root: object) -> None:
        """Copy the values of `root` and of every unvisited object that it refers to."""
        self.visited[id(root)] = root
        self._frontier.pending[type(root)].append(root)
        while self._frontier.pending and not (self._trial_ids and self.errors):
            self._collect_type(*self._frontier.pop())

    def can_save(self, value: object) -> bool:
        """Return whether `collect(value)` would add no error. This encoder is not modified."""
        if type(value) in PRIMITIVE_TYPES:
            return True
        visited_count = len(self.visited)
        trial = Encoder(self._catalog, self._resource, self._portable)
        trial.visited, trial._frontier = self.visited, Frontier(self.visited)
        trial._trial_ids = self._trial_ids | {id(value)}
        trial.collect(value)
        while len(self.visited) > visited_count:
            self.visited.popitem()
        return not trial.errors

    def count_values(self) -> int:
        """Return the number of collected values, which estimates the cost of writing them."""
        return sum(len(block.values) for block, _ in self._blocks.values())

    def get_instances(self) -> list[tuple[Plan, list[Any]]]:
        """Return the plan and the instances of each block that has fields."""
        return self._instances

    def get_stories(self) -> list[Any]:
        """Return the collected stories."""
        return concatenate(x for plan, x in self._instances if issubclass(plan.cls, Document))

    def get_images(self) -> dict[str, Any]:
        """Return the collected images by digest, except unmodified assets."""
        block, images = self._blocks.get(("picture", None, 0)) or (Block(""), [])
        return dict(zip(block.values[::2], images, strict=True))

    # Writing

    def close(self) -> None:
        """Assign an index to each object. Nothing can be collected afterwards."""
        while self._copied_columns:
            self._add_copied_column(*self._copied_columns.pop())
        objects, indices = self._get_objects(), count()
        for start in range(0, len(objects), 2 * CHUNK_SIZE):
            ids = map(id, objects[start : start + 2 * CHUNK_SIZE])
            self.visited.update(zip(ids, indices, strict=False))
            release_gil()

    def get_index(self, value: object) -> int:
        """Return the index of a collected object, after `close`."""
        return self.visited[id(value)]  # type: ignore[no-any-return]

    def write(self) -> str:
        """Return the blocks as JSON, after `close`."""
        indices = self.visited
        object_count = sum(block.count for block, _ in self._blocks.values())
        non_finite_floats: list[str] = []  # JSON has no infinity or NaN, so each is an object

        def convert_values(values: list[Any]) -> str:
            # JSON writes a tuple as a list, and the collector soon untracks a tuple of numbers.
            values = [x if type(x) in PRIMITIVE_TYPES else (indices[id(x)],) for x in values]
            try:
                return to_json(values)
            except ValueError:
                for position, value in enumerate(values):
                    if type(value) is float and not isfinite(value):
                        values[position] = [object_count + len(non_finite_floats)]
                        non_finite_floats.append(repr(value))
            try:
                return to_json(values)
            except ValueError as error:
                raise SaveError(f"Cannot save a number this long: {error}") from None

        entries = []
        for shape, (block, _) in self._blocks.items():
            if block.fields is None:
                size = f'"sizes":{to_json_in_chunks(block.sizes)}'
            else:
                size = f'"count":{block.count}'
            values_json = to_json_in_chunks(block.values, convert_values)
            entries.append(f'{{{_format_shape(*shape)},{size},"values":{values_json}}}')
        if non_finite_floats:
            sizes = [1] * len(non_finite_floats)
            entries.append(to_json({"type": "float", "sizes": sizes, "values": non_finite_floats}))
        return f"[{','.join(entries)}]"

    def create_error(self) -> SaveError:
        """Return one error that lists `errors`, with one line for each field and cause."""
        self.close()
        blocks = []
        for block, _ in self._blocks.values():
            values = [
                x if type(x) in PRIMITIVE_TYPES else [self.get_index(x)] for x in block.values
            ]
            blocks.append(replace(block, values=values))
        table, objects = BlockTable(blocks), self._get_objects()
        groups: dict[tuple[str, str], list[int]] = defaultdict(list)
        for value, message in self.errors:
            index = self.get_index(value)
            owners = (x for x in table.iter_ancestors(index) if table.blocks[x[0]].fields)
            field_name = next((table.format_step(*owner) for owner in owners), None)
            groups[field_name or table.get_path(index), message].append(index)
        lines = []
        for (_, message), (index, *others) in [*groups.items()][:_MAX_REPORTED_ERRORS]:
            location = table.get_path(index)
            for ancestor, position in table.iter_ancestors(index):
                fields = table.blocks[ancestor].fields
                if fields and fields[position].startswith("$"):  # a script's local variable
                    location += f", in {describe(objects[ancestor])}"
                    break
            if others:
                location += f" (and {len(others):,} more like it)"
            lines.append(f"Cannot save {location}: {message}")
        if len(groups) > _MAX_REPORTED_ERRORS:
            lines.append(f"And {len(groups) - _MAX_REPORTED_ERRORS:,} more fields.")
        return SaveError("\n".join(lines))

    def _get_objects(self) -> list[Any]:
        return concatenate(objects for _, objects in self._blocks.values())

    # Collecting

    def _collect_type(self, cls: type, objects: list[Any]) -> None:
        if cls in self._catalog.fixed_types or cls in _NAMEABLE_TYPES:
            objects = [value for value in objects if not self._collect_reference(value)]
        if not objects:
            return
        try:
            self._collect_batch(cls, objects)
        except SaveError:  # nothing was added, so each object can be retried alone
            for value in objects:
                try:
                    self._collect_batch(cls, [value])
                except SaveError as error:
                    self.errors.append((value, str(error)))
                    self._add_rows("unsaved", [value], [()])

    def _collect_reference(self, value: Any) -> bool:
        """Collect `value` as a reference if it has one. Return whether it does."""
        catalog = self._catalog
        if type(value) not in _NAMEABLE_TYPES and id(value) not in catalog.fixed_references:
            return False
        is_registered = type(value) in CODE_TYPES and get_saved_name(value)
        is_runtime_code = is_registered and catalog.is_defined_at_runtime(value)
        if is_runtime_code and (id(value) in self._trial_ids or self.can_save(value)):
            return False
        try:
            parts = catalog.get_reference(value)
        except SaveError:  # its name is ambiguous, so it is saved by value or reported there
            return False
        if parts:
            self._add_rows("reference", [value], [parts])
        return bool(parts)

    def _collect_batch(self, cls: type, objects: list[Any]) -> None:
        kind, plan = self._catalog.get_kind(cls), self._catalog.get_plan(cls)
        if self._portable:
            self._check_portable(cls, objects)
        if hasattr(cls, "__del__"):
            self.objects_with_finalizers += objects
        if kind is not None:
            self._collect_parts(kind, objects)
        elif plan is not None:
            self._collect_fields(plan, objects)
        else:
            self._collect_resources(objects)

    def _check_portable(self, cls: type, objects: list[Any]) -> None:
        classes = objects if issubclass(cls, type) else [cls]
        for runtime_class in filter(self._catalog.is_defined_at_runtime, classes):
            raise SaveError(
                f"the class {runtime_class.__qualname__} was defined at runtime, so the next "
                "launch will not have it. Define it at the top level of its file."
            )

    def _collect_parts(self, kind: Kind, objects: list[Any]) -> None:
        # Reading dicts and sequences in bulk takes half the time of calling `get_parts`.
        if kind.get_parts is flatten_items:
            items = chain.from_iterable(map(methodcaller("items"), objects))
            values, sizes = concatenate(items), [2 * len(mapping) for mapping in objects]
        else:
            rows = objects if kind.get_parts is tuple else [*map(kind.get_parts, objects)]
            values, sizes = concatenate(rows), [*map(len, rows)]
        check_keys(kind, values)
        self._extend_block((kind.name, None, 0), objects, values).sizes += sizes
        if kind.has_references:
            column_count = kind.key_step
            if sizes[0] <= _MAX_COLUMN_COUNT and sizes.count(sizes[0]) == len(sizes):
                column_count = sizes[0]  # such as each sprite's dict of the same groups
            self._visit_values(values, column_count)
        if kind.is_lifetime_observable is not None:
            self.objects_with_finalizers += filter(kind.is_lifetime_observable, objects)

    def _collect_fields(self, plan: Plan, instances: list[Any]) -> None:
        batches = plan.read_batches(instances)
        all_keys = [plan.get_keys(names) for names, _, _ in batches]
        for keys, (_, group, values) in zip(all_keys, batches, strict=True):
            self._extend_block((plan.name, keys, plan.version), group, values, plan)
            self._visit_values(values, len(keys))
        # Actors and scenes are in reference cycles, so they are never freed at a definite time.
        if not plan.is_library and not issubclass(plan.cls, Actor | Scene):
            self.objects_with_finalizers += _find_weakly_contained(instances)

    def _collect_resources(self, objects: list[Any]) -> None:
        groups: dict[str, tuple[list[Any], list[Any]]] = defaultdict(lambda: ([], []))
        for value, row in zip(objects, self._resource(objects), strict=True):
            type_name, parts = row or self._get_fallback_row(value)
            groups[type_name][0].append(value)
            groups[type_name][1].append(parts)
        for type_name, (group, rows) in groups.items():  # nothing is added if a row raises
            self._add_rows(type_name, group, rows)

    def _get_fallback_row(self, value: Any) -> tuple[str, Sequence[Any]]:
        reference = self._catalog.get_reference(value)
        if reference is not None:
            return "reference", reference
        kind = self._catalog.media_kinds.get(type(value))
        if kind is None:
            raise SaveError(_explain_unsaveable(value, self._catalog))
        try:
            return kind.name, [*kind.get_parts(value)]
        except pygame.error as error:  # it was created before `pygame.quit()`
            raise SaveError(f"this {kind.name} is no longer usable: {error}.") from None

    def _add_rows(self, type_name: str, objects: list[Any], rows: list[Any]) -> None:
        values = concatenate(rows)
        self._extend_block((type_name, None, 0), objects, values).sizes += map(len, rows)
        self._frontier.add_values(values)

    def _extend_block(
        self, shape: tuple[Any, ...], objects: list[Any], values: Sequence[Any], plan: Any = None
    ) -> Block:
        if shape not in self._blocks:
            self._blocks[shape] = Block(*shape), []
            if plan is not None:
                self._instances.append((plan, self._blocks[shape][1]))
        block, block_objects = self._blocks[shape]
        block_objects += objects
        block.count = len(block_objects)
        block.values += values
        return block

    def _visit_values(self, values: list[Any], column_count: int) -> None:
        if column_count < 2 or len(values) < BULK_THRESHOLD * column_count:
            self._frontier.add_values(values)
            return
        for column in range(column_count):  # the values of a column nearly always have one type
            self._visit_column(values[column::column_count])

    def _visit_column(self, column: list[Any]) -> None:
        cls = type(column[0])
        is_geometry = cls in _GEOMETRY_TYPES and cls not in self._catalog.fixed_types
        if is_geometry and {*map(type, column)} == {cls}:
            # Copying takes a quarter of the time of collecting, which `close` does on the writer.
            self._copied_columns.append((column, [*map(cls.copy, column)]))
        elif all(map(is_, column, repeat(column[0]))):
            self._frontier.add_values(column[:1])
        else:
            self._frontier.add_values(column)

    def _add_copied_column(self, originals: list[Any], copies: list[Any]) -> None:
        copies_by_id = dict(zip(map(id, originals), copies, strict=True))
        self._frontier.add_values(originals)
        release_gil()
        if self._frontier.pending:
            cls, objects = self._frontier.pop()
            rows = [*map(copies_by_id.__getitem__, map(id, objects))]
            self._add_rows(cls.__name__, objects, rows)
            release_gil()


@lru_cache(1024)
def _format_shape(type_name: str, fields: tuple[str, ...] | None, version: int) -> str:
    """Return the JSON members that begin a block."""
    members: dict[str, Any] = {"type": type_name}
    if fields is not None:
        members |= {"version": version, "fields": fields}
    return to_json(members)[1:-1]


def _find_weakly_contained(objects: list[Any]) -> list[Any]:
    """Return the objects that have a weak reference with a callback, as weak containers use."""
    referenced = [*filter(weakref.getweakrefcount, objects)]
    # Python shares one reference without a callback, so after this each count includes exactly one.
    shared_references = [*map(weakref.ref, referenced)]
    counts = [*map(weakref.getweakrefcount, referenced)]
    if sum(counts) == len(shared_references):
        return []
    return [value for value, total in zip(referenced, counts, strict=True) if total > 1]


def _explain_unsaveable(value: Any, catalog: Catalog) -> str:
    cls = type(value)
    name, package = cls.__name__, str(cls.__module__).partition(".")[0]
    alternatives = (
        "If it never changes, declare it with game.constant(name, value) at start-up; or list the "
        "field in its class's `rebuilt`."
    )
    if isinstance(value, type):
        return f"the class {value.__qualname__} is not user code. Register it with saveable(cls)."
    if any(base.__name__ == "Game" for base in cls.__mro__):
        return "it is another game. Give each game its own actors, scenes and signals."
    if catalog.modules.owns(cls.__module__):
        return (
            f"the class {name} extends another package's class. Mark it @saveable if all its state "
            f"is in attributes, or use saveable({name}, dump=..., load=...). {alternatives}"
        )
    if isinstance(value, IOBase):
        return "it is a file object. Read or write the file within one frame, and close it."
    if hasattr(cls, "__next__"):
        return f"this {name} cannot be resumed. Loop over a list or a range instead."
    if package == "pygame":
        return (
            f"this {name} was made after start-up, and has no name. Create it at start-up or in a "
            "cached_property, or list the field in its class's `rebuilt`."
        )
    call = f"saveable({cls.__module__}.{name}, dump=..., load=...)"
    if hasattr(cls, "__setstate__") and package not in sys.stdlib_module_names:
        call = f"saveable({package})"
    return f"{package}'s {name} is not a saveable type. Register it with {call}. {alternatives}"
