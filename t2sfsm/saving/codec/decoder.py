"""Decoding blocks into new or existing objects, with an undo log."""

from collections import deque
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import repeat
from operator import is_
from typing import Any

from t2sfsm.saving.codec.blocks import Block, BlockTable
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.equality import is_equivalent
from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES, Kind
from t2sfsm.saving.codec.limits import check_copied_fields, check_keys
from t2sfsm.saving.codec.plans import Fields, Plan

type Builder = Callable[[list[Any]], Any]
type Upgrade = Callable[[Fields, Any], Fields]
"""Converts saved fields to current ones. It also receives the instance, or None if it is frozen."""
type Upgrader = Callable[[Plan, Block], tuple[Sequence[str], Upgrade | None]]
"""Returns the attribute names of a block's fields, and an upgrade if they need one."""

_UNBUILT = sentinel("_UNBUILT")


@dataclass
class Targets:
    """The objects that saved objects are loaded as, by index. All others are newly created."""

    existing: dict[int, Any] = field(default_factory=dict)
    """Objects to load in place. An immutable one is reused if the saved one is equivalent."""
    substitutes: dict[int, Any] = field(default_factory=dict)
    """Objects that replace the saved ones without being modified."""
    required: Container[int] | None = None
    """The only indices to load, or None for all."""
    reset_ids: Container[int] = ()
    """The ids of the existing objects that also lose their `rebuilt` fields."""


class Decoder:
    """Creates the mutable objects empty, builds the immutable ones, then fills the mutable ones."""

    def __init__(self, blocks: list[Block], catalog: Catalog, undo: list[Callable[[], object]]):
        """Calling the functions added to `undo` in reverse order restores the existing objects."""
        self.objects: list[Any] = [_UNBUILT] * sum(block.count for block in blocks)
        self.instances: dict[Plan, list[Any]] = {}
        self.filled_ids: set[int] = set()
        """The ids of the existing objects that were loaded in place."""
        self._undo = undo
        self._blocks = blocks
        self._catalog = catalog

    def decode(self, targets: Targets, upgrader: Upgrader) -> None:
        """Load the blocks into `objects`."""
        immutables: list[tuple[Block, Sequence[int], Builder]] = []
        containers, classes, kinds = [], [], []
        for index, substitute in targets.substitutes.items():
            self.objects[index] = substitute
        for block, indices in self._select_blocks(targets):
            if block.fields is not None:
                plan = self._catalog.get_plan_by_name(block.type)
                names, upgrade = upgrader(plan, block)
                classes.append((block, indices, plan, names, upgrade))
                if plan.is_frozen:
                    immutables.append(
                        (block, indices, partial(_build_frozen, plan, names, upgrade))
                    )
                continue
            if block.type == "float":  # infinities, which a vector may contain
                self._set_objects(indices, [float(*row) for row in block.split(block.values)])
                continue
            if block.type == "reference":
                immutables.append((block, indices, self._catalog.resolve_reference))
                continue
            kind = self._catalog.get_kind_by_name(block.type)
            kinds.append((block, indices, kind))
            if kind.build is not None:
                immutables.append((block, indices, _get_builder(kind)))
                continue
            self._create_containers(indices, kind, targets.existing)
            if kind.has_references:
                containers.append((block, indices, kind))

        for block, indices, kind in kinds:
            if not kind.has_references:  # filled first, so that an adapter's `load` can read them
                self._fill_containers(block, indices, kind)
        for _, indices, plan, _, _ in classes:  # after the containers, whose undo reads members
            if not plan.is_frozen:
                self._create_instances(indices, plan, targets)
        self._build_immutables(immutables, targets.existing)

        # `migrate` reads containers, so they are filled first, unless their keys hash their fields.
        has_field_hashes = any(_hashes_fields(plan) for _, _, plan, _, _ in classes)
        deferred: list[tuple[Kind, Any, list[Any]]] = []
        for block, indices, kind in containers:
            if has_field_hashes and kind.key_step:
                deferred += self._fill_primitive_keyed(block, indices, kind)
            else:
                self._fill_containers(block, indices, kind)
        for class_block in classes:
            self._fill_instances(*class_block)
        for kind, container, parts in deferred:
            check_keys(kind, parts)
            kind.fill(container, parts)  # type: ignore[misc]
        for block, indices, kind in kinds:
            if kind.build and kind.fill:  # iterators
                self._fill_containers(block, indices, kind)
            if kind.instance_class is not None:
                self.instances[Plan(kind.instance_class, kind.name)] = self._get_objects(indices)
        for plan, instances in self.instances.items():
            plan.finish(instances)

    def get_instances(self, base: type) -> list[Any]:
        """Return the loaded instances of `base` and its subclasses."""
        plans = (plan for plan in self.instances if issubclass(plan.cls, base))
        return [instance for plan in plans for instance in self.instances[plan]]

    def resolve_values(self, values: list[Any]) -> list[Any]:
        """Return saved values with each `[n]` replaced by its object."""
        if PRIMITIVE_TYPES.issuperset(map(type, values)):
            return values
        objects = self.objects
        return [x if type(x) in PRIMITIVE_TYPES else objects[x[0]] for x in values]

    def _select_blocks(self, targets: Targets) -> Iterator[tuple[Block, Sequence[int]]]:
        """Yield the blocks to load, each with the indices of its objects."""
        substitutes, required = targets.substitutes, targets.required
        for block, indices in BlockTable(self._blocks).spans:
            if required is None and substitutes.keys().isdisjoint(indices):
                yield block, indices
                continue
            selected = [index for index in indices if index not in substitutes]
            if required is not None:
                selected = [*filter(required.__contains__, selected)]
            if selected:
                yield block.select_rows([index - indices.start for index in selected]), selected

    def _get_objects(self, indices: Sequence[int]) -> list[Any]:
        return [*map(self.objects.__getitem__, indices)]

    def _set_objects(self, indices: Sequence[int], objects: list[Any]) -> None:
        if isinstance(indices, range):
            self.objects[indices.start : indices.stop] = objects
        else:
            deque(map(self.objects.__setitem__, indices, objects, strict=True), 0)

    # Creating

    def _reuse_or_create(
        self, indices: Sequence[int], cls: type, create: Callable[[], Any], existing: dict[int, Any]
    ) -> list[Any]:
        """Assign an object of type `cls` to each index. Return the existing ones among them."""
        candidates = [*map(existing.get, indices)]
        self._set_objects(indices, [x if type(x) is cls else create() for x in candidates])
        reused = [candidate for candidate in candidates if type(candidate) is cls]
        self.filled_ids.update(map(id, reused))
        return reused

    def _create_instances(self, indices: Sequence[int], plan: Plan, targets: Targets) -> None:
        create = partial(object.__new__, plan.cls)
        reused = self._reuse_or_create(indices, plan.cls, create, targets.existing)
        self._undo.append(plan.create_undo(reused))
        if not plan.sets_state:
            plan.clear(reused, plan.rebuilt)
            plan.clear([instance for instance in reused if id(instance) in targets.reset_ids], ())

    def _create_containers(
        self, indices: Sequence[int], kind: Kind, existing: dict[int, Any]
    ) -> None:
        assert kind.create_empty is not None and kind.fill is not None
        cls = kind.instance_class or type(kind.create_empty())
        reused = self._reuse_or_create(indices, cls, kind.create_empty, existing)
        backups = [*map(list, map(kind.get_parts, reused))]
        self._undo.append(partial(list, map(kind.fill, reused, backups, strict=True)))

    def _build_immutables(
        self, immutables: list[tuple[Block, Sequence[int], Builder]], existing: dict[int, Any]
    ) -> None:
        """Build whole blocks whose parts exist, and the remaining objects in dependency order."""
        objects = self.objects
        unbuilt: dict[int, tuple[Builder, list[Any]]] = {}
        for block, indices, build in reversed(immutables):
            values = self.resolve_values(block.values)
            if existing.keys().isdisjoint(indices) and not any(map(is_, values, repeat(_UNBUILT))):
                self._set_objects(indices, [*map(build, block.split(values))])
            else:
                rows = zip(repeat(build), block.split(block.values))
                unbuilt.update(zip(indices, rows, strict=True))
        stack, expanded = sorted(unbuilt), set()
        while stack:
            index = stack.pop()
            if objects[index] is not _UNBUILT:
                continue
            build, row = unbuilt[index]
            dependencies = [x[0] for x in row if type(x) is list and objects[x[0]] is _UNBUILT]
            if not dependencies:
                objects[index] = build(self.resolve_values(row))
                if is_equivalent(existing.get(index, _UNBUILT), objects[index], self._catalog):
                    objects[index] = existing[index]
            elif index in expanded:
                raise ValueError("an immutable value contains itself")
            else:
                expanded.add(index)
                stack += [index, *dependencies]

    # Filling

    def _fill_containers(self, block: Block, indices: Sequence[int], kind: Kind) -> None:
        assert kind.fill is not None
        values = self.resolve_values(block.values)
        if not (kind.has_references or PRIMITIVE_TYPES.issuperset(map(type, values))):
            raise TypeError(f"a {kind.name} contains an object")
        check_keys(kind, values)
        deque(map(kind.fill, self._get_objects(indices), block.split(values), strict=True), 0)

    def _fill_primitive_keyed(
        self, block: Block, indices: Sequence[int], kind: Kind
    ) -> Iterator[tuple[Kind, Any, list[Any]]]:
        """Fill the containers whose keys are primitives, and yield the others with their parts."""
        assert kind.fill is not None
        rows = block.split(self.resolve_values(block.values))
        for container, parts in zip(self._get_objects(indices), rows, strict=True):
            if PRIMITIVE_TYPES.issuperset(map(type, parts[:: kind.key_step])):
                kind.fill(container, parts)
            else:
                yield kind, container, parts

    def _fill_instances(
        self,
        block: Block,
        indices: Sequence[int],
        plan: Plan,
        names: Sequence[str],
        upgrade: Upgrade | None,
    ) -> None:
        instances = self._get_objects(indices)
        self.instances.setdefault(plan, []).extend(instances)
        if plan.is_frozen:
            return
        values = self.resolve_values(block.values)
        if upgrade is None and not plan.sets_state:
            plan.fill_all(instances, names, values)
            return
        if plan.sets_state and plan.is_library:
            check_copied_fields(names, values)
        fields: Iterator[Fields] = map(dict, map(zip, repeat(names), block.split(values)))
        if upgrade is not None:
            fields = map(upgrade, fields, instances, strict=True)
        deque(map(plan.fill, instances, fields, strict=True), 0)


def _get_builder(kind: Kind) -> Builder:
    build = kind.build
    assert build is not None
    if not kind.key_step:
        return build

    def check_and_build(parts: list[Any]) -> Any:
        check_keys(kind, parts)
        return build(parts)

    return check_and_build


def _build_frozen(
    plan: Plan, names: Sequence[str], upgrade: Upgrade | None, values: list[Any]
) -> Any:
    fields = dict(zip(names, values, strict=True))
    if upgrade is not None:
        fields = upgrade(fields, None)
    return plan.build(fields)


def _hashes_fields(plan: Plan) -> bool:
    return not plan.is_frozen and plan.cls.__hash__ not in (None, object.__hash__)
