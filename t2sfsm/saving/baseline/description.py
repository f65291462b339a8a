"""The analysis of a baseline: its index, origins and manifest. It can run on any thread."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from enum import Enum
from functools import cache, cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from types import FunctionType, SimpleNamespace
from typing import Any

from pygame.sprite import Sprite

from t2sfsm.machine import StateMachine
from t2sfsm.registry import Adaptable
from t2sfsm.saving.baseline.changes import get_key_step, iter_pairs
from t2sfsm.saving.baseline.discovery import Discovery
from t2sfsm.saving.baseline.index import Edge, Index, compute_digest, iter_primitives
from t2sfsm.saving.baseline.manifest import Manifest
from t2sfsm.saving.baseline.record import Row, iter_releasing_gil
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.envelope import release_gil
from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES
from t2sfsm.saving.codec.plans import Plan
from t2sfsm.saving.program.class_fields import find_class_fields
from t2sfsm.saving.program.files import DataFiles
from t2sfsm.saving.program.origins import Input, Origin, Origins
from t2sfsm.saving.program.variables import UNSET, CellVariable
from t2sfsm.stage import Actor, Scene

_MAX_TRACED_KEY_COUNT = 1000
_MAX_STATE_PART_COUNT = 1000
_SAMPLED_INSTANCE_COUNT = 100  # per class; the others have one digest for all their fields


class Description:
    """Identifies the objects of one start-up, and finds what initialized each."""

    def __init__(
        self,
        catalog: Catalog,
        discovery: Discovery,
        origins: Origins,
        root: dict[str, Any],
        initial_values: dict[str, Any],
        image_digests: dict[int, str],
    ) -> None:
        self.index: Index
        self.manifest: Manifest
        self.external_names: list[str]
        """The variables that start-up reads from a file or the environment."""
        self.initial_fields: dict[type, set[str]] = defaultdict(set)
        """The attributes that the start-up instances of each class had."""
        for batch in discovery.record.batches:
            self.initial_fields[type(batch.objects[0])].update(batch.names or ())
        self.rows = discovery.record.rows
        self._catalog = catalog
        self._discovery = discovery
        self.origins = origins
        self._root = root
        self._initial_values = initial_values
        self._image_digests = image_digests
        self._origins_by_key: dict[str, Origin] = {}
        paths_by_name = {
            name.rpartition(".")[2]: str(value)
            for name, value in initial_values.items()
            if issubclass(type(value), str | Path)
        }
        self._files = DataFiles([*catalog.modules.directories, Path.cwd()], paths_by_name)
        self.get_shape = cache(self._find_shape)
        self.get_class_fields = cache(lambda cls: find_class_fields(cls, catalog.modules.sources))

    def build_index(self, global_ids: set[int], is_opaque: Callable[[object], bool]) -> None:
        """Set `index`."""
        variables: list[Edge] = []
        fallbacks: list[Edge] = []
        by_level = sorted(self._initial_values, key=lambda name: bool(self._get_qualname(name)))
        for name in by_level:
            variable, value = self._catalog.variables.all[name], self._initial_values[name]
            if id(value) not in self.rows:
                continue
            if isinstance(variable, CellVariable) or self.origins.is_alias(variable):
                fallbacks.append((f"${name}", value))
            else:
                variables.append((f"${name}", value))
        fields = [(f".{name}", value) for name, value in self._root.items()]
        held_ids = {id(item) for batch in self._discovery.held_batches for item in batch.objects}
        self.index = Index(self._catalog, self.rows, global_ids, is_opaque)
        self.index.build(variables, fields, fallbacks, held_ids)

    def _get_qualname(self, name: str) -> str:
        return self._catalog.variables.all[name].qualname

    def build_manifest(self, saved_names: list[str], *, is_first_game: bool) -> None:
        """Set `manifest`. `saved_names` are the variables that have a start-up value to save."""
        index = self.index
        root_values = {f"${name}": self._initial_values[name] for name in saved_names}
        root_values |= {f".{name}": value for name, value in self._root.items() if name[0] == "+"}
        values = {0: {step: self.digest_value(value) for step, value in root_values.items()}}
        digests, images = [""], {}
        instance_counts: Counter[type] = Counter()
        for entry, target in iter_releasing_gil(enumerate(index.objects[1:], 1)):
            instance_counts[type(target)] += 1
            is_mapping = issubclass(type(target), dict | SimpleNamespace)
            is_sampled = is_mapping or instance_counts[type(target)] <= _SAMPLED_INSTANCE_COUNT
            plan = self._catalog.get_plan(type(target))
            needs_digests = index.steps[entry][0] == "[" or index.is_entity(entry)
            needs_digests |= not is_sampled and plan is not None and not plan.is_library
            digests.append((needs_digests and self.digest_entry(entry)) or "")
            if is_sampled:
                values[entry] = self.digest_items(entry)
                values[entry] = self.digest_items(entry)
            if id(target) in self._image_digests:
                images[entry] = self._image_digests[id(target)]
        self._traced_names = {
            *saved_names,
            *index.variables_by_entry.values(),
            *self._catalog.variables.caches,
        }
        self.external_names = [
            name for name in sorted(saved_names) if self.get_variable_origin(name)[1].is_external
        ]
        self.manifest = Manifest(
            self.origins.build_digest,
            is_first_game,
            index.parents,
            index.steps,
            digests,
            list(index.variables_by_entry),
            {entry: items for entry, items in values.items() if items},
            images,
            {},
            dict(self._catalog.variables.module_names),
            self._find_links(),
        )

    def _find_links(self) -> dict[int, list[int]]:
        """Return the entities, images and globals that each container or instance refers to."""
        index, links = self.index, {}
        entities = set(filter(index.is_entity, range(1, len(index.objects))))
        images = map(index.entries_by_id.get, self._image_digests)
        shared = filter(None, [*entities, *images, *index.variables_by_entry])
        shared_by_id = {id(index.objects[entry]): entry for entry in shared}
        for entry in iter_releasing_gil(range(1, len(index.objects))):
            row = index.get_row(entry)
            values: Iterable[Any] = row.values
            if index.steps[entry] in ("._Sprite__g", ".machine"):
                continue
            if row.names is not None:
                values = self.get_user_items(row).values()
            targets = set(filter(None, map(shared_by_id.get, map(id, values))))
            linked = [item for item in targets if index.parents[item] != entry or item in entities]
            if linked:
                links[entry] = sorted(linked)
        return links

    @cached_property
    def manifest_text(self) -> str:
        """The manifest as JSON. A load traces only the origins that it needs, and this has all."""
        origins = {key: origin.digest + origin.file_digest for key, origin in self._iter_origins()}
        return replace(self.manifest, origins=dict(sorted(origins.items()))).format_json()

    def _iter_origins(self) -> Iterator[tuple[str, Origin]]:
        yield from map(self.get_variable_origin, self._traced_names)
        yield self.get_placement_origin()
        for name in self._root:
            if name == "data" or name[0] == "+":
                yield self.get_field_origin(type(self._catalog.fixtures["game"]), name)
        data_entry = self.index.entries_by_id.get(id(self._root.get("data")))
        if data_entry is not None:
            for step in list(self.digest_items(data_entry))[:_MAX_TRACED_KEY_COUNT]:
                yield self.get_entry_origin(data_entry, step)
        for cls in list(self._catalog.variables.classes.values()):
            for name in self.get_class_fields(cls).required:
                yield self.get_field_origin(cls, name)
            yield self.get_population_origin(cls)
        for cls, names in list(self.initial_fields.items()):
            plan = self._catalog.get_plan(cls)
            if plan is not None and not plan.has_library_state:
                for name in names - _get_internal_fields(plan):
                    yield self.get_field_origin(cls, name)
            if plan is not None and plan.has_identity:
                yield self.get_population_origin(cls)

    def get_variable_origin(self, name: str) -> tuple[str, Origin]:
        """Return the key in the manifest and the origin of a variable."""
        variable = self._catalog.variables.caches.get(name) or self._catalog.variables.all[name]
        is_mutable = type(self._initial_values.get(name, UNSET)) not in PRIMITIVE_TYPES
        return self._get_origin(
            f"${name}", lambda: self.origins.trace_variable(variable, is_mutable=is_mutable)
        )

    def get_field_origin(self, cls: type, name: str) -> tuple[str, Origin]:
        """Return the key and origin of a field, given its attribute name, key or step."""
        name = name.lstrip(".@+").removeprefix("_Sprite__")
        key = f"{cls.__qualname__}.{name}"
        return self._get_origin(key, lambda: self.origins.trace_field(cls, name))

    def get_population_origin(self, cls: type) -> tuple[str, Origin]:
        """Return the key and origin of the set of start-up instances of `cls`."""
        return self._get_origin(f"[{cls.__qualname__}", lambda: self.origins.trace_instances(cls))

    def get_placement_origin(self) -> tuple[str, Origin]:
        """Return the key and origin of the members of all start-up scenes and groups."""
        plans = filter(None, map(self._catalog.get_plan, list(self.initial_fields)))
        classes = (plan.cls for plan in plans if plan.has_identity)
        return self._get_origin("[", partial(self.origins.trace_placement, classes))

    def get_entry_origin(self, entry: int, step: str = "") -> tuple[str, Origin]:
        """Return the key and origin of the variable or field that has `entry`, or its `step`."""
        index, key_step = self.index, ""
        while entry and (entry in index.variables_by_entry or step[:1] != "."):
            entry, step, key_step = index.parents[entry], index.steps[entry], step
        if step[0] == "$":
            return self.get_variable_origin(step[1:])
        if entry:
            return self.get_field_origin(type(index.objects[entry]), step)
        game_class = type(self._catalog.fixtures["game"])
        if step == ".data" and key_step.startswith("='"):  # Its keys are unrelated to each other.
            trace = partial(self.origins.trace_key, game_class, "data", key_step[2:-1])
            return self._get_origin(f"data{key_step}", trace)
        return self.get_field_origin(game_class, step)

    def reads_written_file(self, origin: Origin) -> bool | None:
        """Return whether `origin` reads a file that the game writes, or None if that is unknown."""
        if not self._written_names:
            return False
        names = self._files.find_file_names(origin.statements)
        if any(written & names for written in self._written_names):
            return True
        if names and all(self._written_names):
            return False
        return None

    @cached_property
    def _written_names(self) -> list[set[str]]:
        return list(map(self._files.find_file_names, self.origins.iter_file_writes()))

    def _get_origin(self, key: str, trace: Callable[[], Origin]) -> tuple[str, Origin]:
        if key not in self._origins_by_key:
            release_gil()
            origin = trace()
            if Input.FILE in origin.inputs:
                origin = origin._replace(file_digest=self._files.compute_digest(origin.statements))
            self._origins_by_key[key] = origin
        return key, self._origins_by_key[key]

    def digest_entry(self, entry: int) -> str:
        """Return a digest of the strings of `entry`, followed by one of all its primitives."""
        target, names, values = self.index.get_row(entry)
        labels = values
        if names is None and isinstance(target, dict | SimpleNamespace):
            labels = values[1::2]
        labels = [label for label in labels if issubclass(type(label), str | Enum)]
        if callable(target) and not values:
            labels = values = [str(getattr(target, "__qualname__", ""))]
        content = [self._image_digests.get(id(target)), *iter_primitives(values, self._get_row)]
        return compute_digest(iter_primitives(labels, None)) + compute_digest(content)

    def digest_items(self, entry: int) -> dict[str, str]:
        """Return a digest of the initial value of each key, or each user field, of `entry`."""
        items = self.get_user_items(self.index.get_row(entry))
        return {step: self.digest_value(value) for step, value in items.items()}

    def get_user_items(self, row: Row) -> dict[str, Any]:
        """Return the items of a dict, or the user's fields of an instance, by step."""
        plan = self._catalog.get_plan(type(row.target))
        if row.names is None and isinstance(row.target, dict | SimpleNamespace):
            items = {get_key_step(key): value for key, value in iter_pairs(row.values)}
            return {step: value for step, value in items.items() if step}
        if row.names is None or plan is None or plan.has_library_state:
            return {}
        excluded = _get_internal_fields(plan)
        fields = zip(row.names, row.values, strict=True)
        return {f".{name}": value for name, value in fields if name not in excluded}

    def digest_value(self, value: Any, get_row: Callable[[Any], Row | None] | None = None) -> str:
        """Return a shallow digest of `value` at start-up, or as `get_row` reads it."""
        get_row = get_row or self._get_row
        row = get_row(value)
        if row is not None and type(value) is StateMachine:
            states = dict(zip(row.names or (), row.values, strict=True))["stack"]
            return compute_digest(self._iter_state_parts(list(states), get_row))
        plan = row and self._catalog.get_plan(type(value))
        if isinstance(value, type | FunctionType):
            return compute_digest([value.__name__])
        if row is None or callable(value) or (plan and plan.has_identity):
            return compute_digest(iter_primitives([value], None))
        primitives = list(iter_primitives(row.values, get_row))
        if isinstance(value, set | frozenset):
            primitives = sorted(map(get_key_step, primitives))
        for item in filter(None, map(get_row, row.values)):
            if (
                item.names
                and row.names is None
                and type(value) is not set
                and not isinstance(item.target, Actor | Scene | Sprite)
            ):
                primitives += iter_primitives(item.values, None)
        return compute_digest([type(value).__name__, len(row.values), *primitives])

    def _iter_state_parts(
        self, pending: list[Any], get_row: Callable[[Any], Row | None]
    ) -> Iterator[Any]:
        """Yield the classes and primitive arguments of the states `pending` and their children."""
        for value in islice(pending, _MAX_STATE_PART_COUNT):
            yield from iter_primitives([value], None)
            plan = self._catalog.get_plan(type(value))
            is_state = plan and not plan.has_identity and hasattr(type(value), "update")
            if is_state and type(value) is not StateMachine:
                yield type(value).__name__
            elif type(value) is not tuple:
                continue
            if not isinstance(value, Adaptable):  # A script adapts itself to an edit.
                pending += getattr(get_row(value), "values", ())

    def _get_row(self, value: Any) -> Row | None:
        return self.rows.get(id(value))

    def _find_shape(self, plan: Plan) -> list[list[str]]:
        """Return the fields of a class: those in its source, the required ones, and the others."""
        known, required = self.get_class_fields(plan.cls)
        others = self.initial_fields.get(plan.cls, set()) - known - plan.keys_by_attribute.keys()
        if plan.has_library_state:
            others = set()
        return [sorted(known), sorted(required), sorted(others)]


@lru_cache(maxsize=256)
def _get_internal_fields(plan: Plan) -> set[str]:
    """Return the fields of a library base class whose initial values user code does not choose."""
    return {*plan.keys_by_attribute, "_Sprite__g", "spritedict"} - {"machine", "background"}
