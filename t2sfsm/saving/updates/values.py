"""Applies and reports the changes that an update made to initial values and to dict keys."""

from collections.abc import Callable
from functools import cached_property, partial
from types import SimpleNamespace
from typing import Any

from t2sfsm.saving.baseline.changes import get_items_by_step, get_key_step, iter_pairs
from t2sfsm.saving.baseline.index import format_step
from t2sfsm.saving.baseline.record import read_row
from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES
from t2sfsm.saving.updates.context import KEEP_NAME_HINT, LoadContext, create_rename_error
from t2sfsm.saving.updates.edits import Cause, Classification


class InitialValues:
    """Compares the digests of the initial values in a save with those of this start-up."""

    def __init__(self, context: LoadContext) -> None:
        self._context = context
        self._get_live_row = partial(read_row, context.baseline.catalog)

    @cached_property
    def _startup_ids(self) -> set[int]:
        changed_entries = filter(None, map(self._context.matches.get, self._context.saved.changes))
        changed_objects = map(self._context.index.objects.__getitem__, changed_entries)
        return set(map(id, self._context.startup_values)).difference(map(id, changed_objects))

    def _digest_loaded(self, value: Any) -> str:
        return self._context.description.digest_value(value, self._get_live_row)

    def _has_own_report(self, value: object) -> bool:
        """Return whether the changes to `value` are reported by key or by field instead."""
        plan = self._context.baseline.catalog.get_plan(type(value))
        is_user_instance = plan is not None and not (plan.is_frozen or plan.is_library)
        return is_user_instance or isinstance(value, dict | SimpleNamespace)

    def _get_digests(self, old_entry: int, entry: int) -> tuple[dict[str, str], dict[str, str]]:
        old = self._context.saved.manifest.values.get(old_entry, {})
        return old, self._context.description.manifest.values.get(entry, {})

    def add_attributes(self, root: dict[str, Any]) -> None:
        """Add to `root` the attributes that the update added to the game."""
        context, baseline = self._context, self._context.baseline
        old, new = self._get_digests(0, 0)
        added = [
            step[1:] for step in new if step[0] == "." and step not in old and step[1:] not in root
        ]
        removed = [
            step[1:] for step in old if step[0] == "." and step not in new and step[1:] in root
        ]
        if added and removed:
            old_paths, paths = ([f"game.{key[1:]}" for key in keys] for keys in (removed, added))
            raise create_rename_error(old_paths, paths, KEEP_NAME_HINT)
        for key in added:
            root[key] = baseline.root[key]
            context.startup_values.append(root[key])
            context.report_update(f"added game.{key[1:]}")

    def report_variables(self, root: dict[str, Any], rename: Callable[[str], str]) -> None:
        """Report each variable and attribute of the game whose initial value the update changed."""
        context, variables = self._context, self._context.baseline.catalog.variables.all
        old, new = self._get_digests(0, 0)
        for step, old_digest in old.items():
            name = rename(step[1:])
            if step[0] == "$" and new.get(f"${name}", old_digest) != old_digest:
                is_imported = context.description.origins.is_imported(variables[name])
                classification = context.edits.classify_variable(name)
                value = variables[name].get_value()
                self._compare(
                    name, value, new[f"${name}"], classification, is_global=not is_imported
                )
            elif step[0] == "." and new.get(step, old_digest) != old_digest:
                classification = context.edits.classify_entry(0, step)
                self._compare(f"game.{step[2:]}", root.get(name), new[step], classification)

    def _compare(
        self,
        path: str,
        loaded: Any,
        digest: str,
        classification: Classification,
        *,
        is_global: bool = False,
    ) -> None:
        """Report whether a value whose initial `digest` changed has loaded as the new one."""
        if self._has_own_report(loaded):
            return
        # A table that the load takes from this start-up may still have rows that gameplay changed.
        is_new_table = isinstance(loaded, list | tuple) and id(loaded) in self._startup_ids
        if not is_new_table and self._digest_loaded(loaded) != digest:
            self._report_kept_value(path, classification)
        elif is_global and classification.is_edited:
            self._context.report_update(f"changed {path}")

    def update_keys(self, root: dict[str, Any]) -> None:
        """Add the keys that the update added to start-up dicts, and drop those that it removed."""
        context = self._context
        if context.saved.manifest.values == context.description.manifest.values:
            return
        for old_entry, entry in context.matches.items():
            old, new = self._get_digests(old_entry, entry)
            target = context.index.objects[entry]
            if old.keys() != new.keys() and isinstance(target, dict | SimpleNamespace):
                classification = self._classify_keys(entry)
                if context.saved.numbers[old_entry] is None:
                    target = self._find_replacement(entry, root)
                    if type(target) is not dict or id(target) in context.index.entries_by_id:
                        continue
                    if not old.keys() <= set(map(get_key_step, target)):
                        continue
                if classification.cause is not Cause.LAUNCH:
                    self._update_mapping(entry, target, old, classification)

    def _classify_keys(self, entry: int) -> Classification:
        """Classify a dict by its field if that shows an edit, as its global may be random."""
        edits, index = self._context.edits, self._context.index
        parent, step = index.parents[entry], index.steps[entry]
        if parent and step[0] == ".":
            classification = edits.classify_field(type(index.objects[parent]), step)
            if classification.cause is Cause.UPDATE:
                return classification
        return edits.classify_entry(entry)

    def _find_replacement(self, entry: int, root: dict[str, Any]) -> Any:
        """Return the loaded value at the path of `entry`, which gameplay may have reassigned."""
        index, catalog = self._context.index, self._context.baseline.catalog
        parent, step = index.parents[entry], index.steps[entry]
        if step[0] == "$":
            return catalog.variables.all[step[1:]].get_value()
        if not parent:
            return root.get(step[1:], index.objects[entry])
        row = self._get_live_row(self._find_replacement(parent, root))
        items = (row and get_items_by_step(catalog, row)) or {}
        return items.get(step, (step, index.objects[entry]))[1]

    def _update_mapping(
        self, entry: int, target: Any, old: dict[str, str], classification: Classification
    ) -> None:
        context, path = self._context, self._context.index.format_path(entry)
        parts = context.index.get_row(entry).values
        mapping = target if isinstance(target, dict) else vars(target)
        initial_items = {get_key_step(key): (key, value) for key, value in iter_pairs(parts)}
        loaded_keys = {get_key_step(key): key for key in mapping}
        removed = [step for step in old if step not in initial_items and old[step]]
        new = [step for step in initial_items if step and step not in old]
        added = [
            step
            for step in new
            if classification.is_addition(initial_items[step][0], has_removals=bool(removed))
        ]
        changed = [
            step
            for step in removed
            if step in loaded_keys and self._digest_loaded(mapping[loaded_keys[step]]) != old[step]
        ]
        is_table = entry in context.index.variables_by_entry and not classification.varies
        if changed and (added or (new and is_table)):
            old_paths, paths = ([path + format_step(s) for s in steps] for steps in (changed, new))
            raise create_rename_error(old_paths, paths, KEEP_NAME_HINT)
        for step in new:
            key, value = initial_items[step]
            if step in added and step not in loaded_keys:
                mapping[key] = value
                context.startup_values.append(value)
            if key not in mapping:
                context.report_omission(path + format_step(step))
            elif mapping[key] is value:
                context.report_update(f"added the key {key!r} to {path}")
        for step in removed:
            if step not in loaded_keys:
                if is_table:
                    context.report_update(f"removed {path}{format_step(step)}")
                continue
            is_droppable = classification.cause is Cause.UPDATE and step not in changed
            if is_droppable and type(mapping[loaded_keys[step]]) in PRIMITIVE_TYPES:
                del mapping[loaded_keys[step]]
                context.report_update(f"removed {path}{format_step(step)}")
            else:
                context.report(f"This start-up lacks {path}{format_step(step)}; the save keeps it.")

    def report_items(self) -> None:
        """Report each key and field whose initial value the update changed."""
        context, description = self._context, self._context.description
        manifest = context.saved.manifest
        for old_entry, entry in context.matches.items():
            old, new = self._get_digests(old_entry, entry)
            # An instance that was not sampled has one digest for all its fields.
            old_digest, digest = manifest.digests[old_entry], description.manifest.digests[entry]
            is_unsampled = not old and old_digest != digest and len(old_digest) == len(digest)
            is_saved = entry and context.saved.numbers[old_entry] is not None
            if not is_saved or not (is_unsampled or (old and old != new)):
                continue
            target, is_global = (
                context.index.objects[entry],
                entry in context.index.variables_by_entry,
            )
            loaded = self._get_loaded_items(target)
            for step, digest in description.digest_items(entry).items():
                if step not in loaded or (old and old.get(step) in (None, "", digest)):
                    continue
                path = context.index.format_path(entry)
                if step[0] == "." and not is_global:
                    path = type(target).__name__
                classification = context.edits.classify_entry(entry, step)
                if old or classification.cause is Cause.UPDATE:
                    path += format_step(step)
                    self._compare(
                        path,
                        loaded[step],
                        digest,
                        classification,
                        is_global=is_global and bool(old),
                    )

    def _get_loaded_items(self, target: Any) -> dict[str, Any]:
        row = self._get_live_row(target)
        if row is None:
            return {}
        return self._context.description.get_user_items(row)

    def report_links(self) -> None:
        """Report each field, list, scene or group that now starts with other objects."""
        context, index, matches = self._context, self._context.index, self._context.matches
        old_links, links = context.saved.manifest.links, context.description.manifest.links
        if not old_links or (old_links == links and context.edits.is_same_build):
            return
        matched_entries = set(matches.values())
        for old_entry, entry in matches.items():
            old = {matches[item] for item in old_links.get(old_entry, ()) if item in matches}
            new = set(links.get(entry, ()))
            # A global that takes its new value is not among the existing objects.
            is_loaded = context.saved.numbers[old_entry] not in context.targets.substitutes
            if old == new or not is_loaded:
                continue
            if index.get_row(entry).names is None:
                self._report_members(entry, old, new & matched_entries)
            else:
                self._report_fields(entry, new - old)

    def _report_members(self, entry: int, old: set[int], new: set[int]) -> None:
        edits, index = self._context.edits, self._context.index
        classification = edits.classify_entry(entry)
        if index.steps[entry] in (".@actors", ".spritedict"):
            classification = edits.classify_placement()
        if classification.cause is Cause.LAUNCH:
            return
        for moved in sorted(old ^ new):
            is_unnamed = index.steps[moved][0] == "["
            if is_unnamed and edits.classify_population(type(index.objects[moved])).varies:
                continue  # It was matched only by position.
            change = "now starts with" if moved in new else "no longer starts with"
            self._context.report(
                f"{index.format_path(entry)} keeps its saved contents, although it {change} "
                f"{index.format_entity(moved)}."
            )

    def _report_fields(self, entry: int, new_links: set[int]) -> None:
        context, index = self._context, self._context.index
        loaded = self._get_loaded_items(index.objects[entry])
        for step, value in context.description.get_user_items(index.get_row(entry)).items():
            is_new_link = index.entries_by_id.get(id(value)) in new_links
            if is_new_link and loaded.get(step, value) is not value:
                path = type(index.objects[entry]).__name__ + format_step(step)
                self._report_kept_value(path, context.edits.classify_entry(entry, step))

    def report_rows(self) -> None:
        """Report each row of a table that keeps its saved contents although it was edited."""
        context, index, matches = self._context, self._context.index, self._context.matches
        manifest, targets = context.saved.manifest, context.targets
        for old_entry in manifest.globals:
            parent, entry = manifest.parents[old_entry], matches.get(old_entry, 0)
            if not entry and context.saved.numbers[parent] in targets.substitutes:
                if context.saved.numbers[old_entry] in (targets.required or ()):
                    context.report_retention(old_entry)
            elif entry and context.saved.changes.get(old_entry) is True:
                is_item = manifest.steps[old_entry][0] == index.steps[entry][0] == "["
                if is_item and manifest.digests[old_entry] != context.description.digest_entry(
                    entry
                ):
                    self._report_kept_value(
                        index.format_path(entry), context.edits.classify_entry(entry)
                    )

    def report_runtime_fields(self, classes: list[type]) -> None:
        """Report the edited fields of `classes` that have no start-up instance to compare."""
        description, edits = self._context.description, self._context.edits
        for cls in classes:
            if cls in description.initial_fields:
                continue
            factories = description.get_class_fields(cls).required
            for name in filter(factories.get, factories):  # Only these have a definite value.
                key, _ = description.get_field_origin(cls, name)
                if key in edits.saved_digests and edits.classify_field(cls, name).is_edited:
                    self._report_kept_value(
                        f"{cls.__name__}.{name}", edits.classify_field(cls, name)
                    )

    def _report_kept_value(self, path: str, classification: Classification) -> None:
        if classification.cause is not Cause.LAUNCH:
            self._context.report_kept_value(path)
