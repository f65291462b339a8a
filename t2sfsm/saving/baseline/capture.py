"""Captures a game as a snapshot of the current format."""

import weakref
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import filterfalse
from typing import Any

from pygame.sprite import Sprite

from t2sfsm.registry import Document, SaveError, get_default_name, get_saved_name
from t2sfsm.saving.baseline.baseline import Baseline
from t2sfsm.saving.baseline.changes import Change, merge_changes
from t2sfsm.saving.baseline.index import Index
from t2sfsm.saving.codec.encoder import Encoder
from t2sfsm.saving.codec.envelope import encode_json_envelope, to_json, to_json_in_chunks
from t2sfsm.saving.program.variables import UNSET
from t2sfsm.saving.runtime_objects import RuntimeObjects, SnapshotRecord
from t2sfsm.saving.storage.pending import PendingSnapshot
from t2sfsm.saving.stories import Stories
from t2sfsm.stage import Actor


class Capture:
    """Reads the game when it is constructed. Encoding then reads nothing that changes."""

    def __init__(
        self,
        baseline: Baseline,
        root: dict[str, Any],
        stories: Stories,
        *,
        portable: bool,
        with_retained: bool = True,
    ) -> None:
        """With `portable`, raise `SaveError` unless a new process could load the snapshot."""
        self._baseline = baseline
        self._portable = portable
        self._variables: dict[str, Any] = {}
        self._changed_variables: list[str] = []
        self._read_variables()
        for entity in baseline.discovery.foreign_entities:
            if id(entity) in baseline.opaque.referenced and not baseline.discovery.is_foreign(
                entity
            ):
                baseline.opaque.remove_reference(entity)
        retained = baseline.retained_objects if with_retained else {}
        self.encoder = self._collect_objects(root, retained, stories)
        if baseline.opaque.resolve_errors(self.encoder):
            self.encoder = self._collect_objects(root, retained, stories)
        baseline.opaque.report_changes(self.encoder)
        if self.encoder.errors:
            raise self.encoder.create_error()
        self._write_images = baseline.images.capture(self.encoder.get_images(), portable=portable)
        self._global_objects = baseline.global_objects
        self._global_contents = baseline.global_objects.read(baseline.catalog)
        self._loaded_changes = baseline.loaded_changes
        self._modules = list(baseline.late_modules)
        self._cached_results = sorted(baseline.globals.late_results & self._variables.keys())
        self._stories = [(story.saved_name, story) for story in self.encoder.get_stories()]

    def _read_variables(self) -> None:
        baseline = self._baseline
        catalog, tracked_modules = baseline.catalog, baseline.globals.tracked_modules
        for name, initial, value in baseline.globals.iter_values(baseline.handles):
            if value is not UNSET:
                self._variables[name] = value
            elif name in baseline.globals.late_results:
                continue
            is_tracked = tracked_modules and catalog.variables.all[name].module in tracked_modules
            is_changed = baseline.global_objects.is_changed(catalog, initial, value)
            was_changed = name in baseline.inherited_variables or name in baseline.loaded_variables
            if is_changed or is_tracked or was_changed:
                self._changed_variables.append(name)

    def _collect_objects(
        self, root: dict[str, Any], retained: dict[int, Any], stories: Stories
    ) -> Encoder:
        catalog = self._baseline.catalog
        encoder = Encoder(catalog, self._baseline.encode_resource, self._portable)
        # Comparisons of snapshots ignore "offstage": its contents depend on a random start-up.
        unreachable: list[Any] = []
        load_arguments: list[Any] = []
        encoder.defer(unreachable)
        caches: dict[str, Any] = {}
        encoder.defer(load_arguments)
        encoder.defer(caches)
        encoder.collect(
            root
            | {"stories": stories.get_modified(), "variables": self._variables}
            | {"offstage": unreachable, "recipes": load_arguments, "caches": caches}
        )
        unreachable += map(
            retained.__getitem__, filterfalse(encoder.visited.__contains__, retained)
        )
        for module, generator in self._baseline.generators.items():
            if module.partition(".")[0] in catalog.modules.imported_names:
                unreachable.append(generator)
        encoder.collect(unreachable)
        for name, cache in self._baseline.get_caches().items():
            entries = cache.select_entries(encoder)
            if entries:
                caches[name] = entries
        encoder.collect(caches)
        for story in encoder.get_stories():
            try:
                load_arguments += stories.get_load_arguments(story, encoder.can_save)
            except SaveError:
                if self._portable:
                    raise
        encoder.collect(load_arguments)
        return encoder

    def create_snapshot(
        self, get_start_snapshot: Callable[[], bytes], runtime_objects: RuntimeObjects
    ) -> PendingSnapshot:
        """Return the snapshot. It embeds the one taken before `start` was called."""
        pending = PendingSnapshot(
            self.encoder, lambda: self._write(get_start_snapshot, runtime_objects)
        )
        # A pending snapshot keeps its objects alive, which a finalizer or a weak container shows.
        observable_ids = map(id, self.encoder.objects_with_finalizers)
        if any(key not in self._baseline.discovery.record.rows for key in observable_ids):
            with suppress(SaveError):  # `get_data` raises it again.
                pending.get_data()
        return pending

    def _write(
        self, get_start_snapshot: Callable[[], bytes], runtime_objects: RuntimeObjects
    ) -> bytes:
        encoder, description = self.encoder, self._baseline.get_description()
        index = description.index
        encoder.close()
        shapes = {plan.name: description.get_shape(plan) for plan, _ in encoder.get_instances()}
        plans = (plan for plan, _ in encoder.get_instances())
        user_entity_plans = [plan for plan in plans if plan.has_identity and not plan.is_library]
        changes = self._find_changes(index)
        changed_names = {*self._changed_variables, *map(index.variables_by_entry.get, changes)}
        body = {
            "modules": self._modules,
            "cached_results": self._cached_results,
            "changed": changes,
            "external": [name for name in description.external_names if name not in changed_names],
            "changed_variables": self._changed_variables,
            "classes": {name: shape for name, shape in shapes.items() if any(shape)},
            "bases": {plan.name: _get_base_names(plan.cls) for plan in user_entity_plans},
            "stories": [(name, encoder.get_index(story)) for name, story in self._stories],
            "pixels": self._write_images(),
        }
        numbers = to_json_in_chunks(list(map(encoder.visited.get, index.reusable_ids)))
        data = encode_json_envelope(
            "snapshot",
            f'{{"manifest":{description.manifest_text},"numbers":{numbers},'
            f'"playthrough":{_quote(get_start_snapshot())},'
            f'{to_json(body)[1:-1]},"blocks":{encoder.write()}}}',
        )
        references = dict(self._iter_runtime_references(index))
        runtime_objects.add(data, SnapshotRecord(weakref.ref(description), references))
        return data

    def _find_changes(self, index: Index) -> dict[int, Change]:
        """Return what gameplay changed in the objects of globals, by entry."""
        baseline = self._baseline
        changes = self._global_objects.find_changes(baseline.catalog, self._global_contents)
        for key, inherited in [*baseline.inherited_changes.items(), *self._loaded_changes.items()]:
            changes[key] = merge_changes(changes.get(key, False), inherited)
        entries = {index.entries_by_id.get(key, 0): change for key, change in changes.items()}
        return {
            entry: entries[entry] for entry in sorted(entries.keys() & index.variables_by_entry)
        }

    def _iter_runtime_references(self, index: Index) -> Iterator[tuple[int, weakref.ref[Any]]]:
        """Yield each story, and each entity that start-up did not create, with its number."""
        for plan, instances in self.encoder.get_instances():
            is_story = issubclass(plan.cls, Document)
            if is_story or (plan.has_identity and plan.cls.__weakrefoffset__):
                for instance in instances:
                    if is_story or id(instance) not in index.entries_by_id:
                        yield self.encoder.get_index(instance), weakref.ref(instance)


@lru_cache(maxsize=1)  # Every snapshot of a playthrough embeds the same one.
def _quote(snapshot: bytes) -> str:
    return to_json(snapshot.decode())


def _get_base_names(cls: type) -> list[str]:
    bases = (base for base in cls.__mro__[1:] if issubclass(base, Actor | Sprite))
    return [get_saved_name(base) or get_default_name(base) for base in bases]
