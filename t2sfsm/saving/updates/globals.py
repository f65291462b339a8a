"""Decides which globals a load restores, and which take their value from this start-up."""

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

from t2sfsm.registry import SaveError
from t2sfsm.saving.baseline.changes import Change, get_items_by_step, iter_pairs, merge_changes
from t2sfsm.saving.baseline.index import format_step
from t2sfsm.saving.baseline.record import Row, read_row, write_row
from t2sfsm.saving.codec.decoder import Decoder
from t2sfsm.saving.codec.plans import concatenate
from t2sfsm.saving.program.origins import Input
from t2sfsm.saving.program.variables import UNSET
from t2sfsm.saving.updates.context import LoadContext
from t2sfsm.saving.updates.edits import Cause


class GlobalsLoader:
    """Applies the table for globals in docs/saving.md, key by key and field by field."""

    def __init__(self, context: LoadContext) -> None:
        self._context = context
        self._uses_current_value = cache(context.edits.uses_current_value)
        self._retyped_entries: set[int] = set()
        self._partial_changes: dict[int, list[str]] = {}
        saved, variables = context.saved, context.baseline.catalog.variables
        values = dict(iter_pairs(saved.get_root_row("variables")))
        old_names = {*values, *saved.changed_variables, *saved.ignored_variables}
        self._renames = self._find_changed_prefixes(old_names - variables.all.keys())
        self._new_names = set(context.baseline.saved_names) - old_names - {*self._renames.values()}
        removed_names = old_names - variables.all.keys() - self._renames.keys()
        moves = self._find_moved_variables(removed_names)
        self._renames |= moves
        self._new_names -= set(moves.values())
        for name in saved.changed_variables:
            if name in moves:
                context.report(f"{moves[name]} has the saved value of {name}, which was removed.")
            elif f"${name}" not in saved.manifest.values.get(0, {}):
                variables.declare(self.get_current_name(name))  # Gameplay assigned it first.
        self._values = {self.get_current_name(name): value for name, value in values.items()}
        self._changed_names = set(map(self.get_current_name, saved.changed_variables))
        self._restored_names = {*self._values, *self._changed_names} & variables.all.keys()

    def _find_changed_prefixes(self, names: set[str]) -> dict[str, str]:
        """Return the current `names` in modules whose file name is now shared, or no longer is."""
        context = self._context
        prefixes = {
            full: prefix for prefix, full in context.description.manifest.module_names.items()
        }
        renames = {}
        for old_prefix, full_name in context.saved.manifest.module_names.items():
            prefix = prefixes.get(full_name, old_prefix)
            for name in names:
                if prefix != old_prefix and name.startswith(f"{old_prefix}."):
                    renames[name] = prefix + name.removeprefix(old_prefix)
                    digest = context.saved.manifest.origins.get(f"${name}", "")
                    context.edits.saved_digests[f"${renames[name]}"] = digest
        return renames

    def _find_moved_variables(self, removed_names: set[str]) -> dict[str, str]:
        """Return the new name of each variable that moved with its class, or to another scope."""
        context, moves = self._context, {}
        for name in removed_names:
            scope, _, key = name.rpartition(".")
            current_name = f"{context.baseline.catalog.get_current_name(scope)}.{key}"
            if current_name in self._new_names:
                moves[name] = current_name
        manifests = context.saved.manifest, context.description.manifest
        prefixes = {prefix for manifest in manifests for prefix in manifest.module_names}
        old_names, names = removed_names - moves.keys(), self._new_names - {*moves.values()}
        for old_name, name in match_by_last_component(old_names, names).items():
            scopes = {old_name.rpartition(".")[0], name.rpartition(".")[0]}
            # Two classes can have unrelated attributes of one name.
            if len(set(map(_get_last_component, scopes))) == 1 or not scopes.isdisjoint(prefixes):
                moves[old_name] = name
        return moves

    def get_current_name(self, name: str) -> str:
        """Return the name of a saved variable, which may have moved to another module or class."""
        return self._renames.get(name, name)

    def get_restored_numbers(self) -> list[int]:
        """Return the objects that the restored variables refer to."""
        values = map(self._values.get, self._restored_names)
        return [value[0] for value in values if type(value) is list]

    def unmatch_retyped_objects(self) -> None:
        """Unmatch each changed object that now has another type, and each reshaped array."""
        context, catalog = self._context, self._context.baseline.catalog
        saved, index, matches = context.saved, context.index, context.matches
        for old_entry in saved.changes.keys() & matches.keys():
            cls, number = type(index.objects[matches[old_entry]]), saved.numbers[old_entry]
            codec = catalog.get_kind(cls) or catalog.get_plan(cls)
            if number is None or codec is None or context.edits.is_same_build:
                continue
            if catalog.get_current_name(saved.table.blocks[number].type) != codec.name:
                del matches[old_entry]
                self._retyped_entries.add(old_entry)
        for old_entry in saved.manifest.globals:
            old_array = saved.manifest.parents[old_entry]
            memory_number, array_number = saved.numbers[old_entry], saved.numbers[old_array]
            if old_entry not in matches or not self._is_array(matches[old_array]):
                continue
            if memory_number is None or array_number is None:
                continue
            rows = saved.table.rows
            layout = [rows[memory_number][0]]
            for part in rows[array_number][1:]:
                layout.append(tuple(rows[part[0]]) if type(part) is list else part)
            size = index.get_row(matches[old_entry]).values[0]
            if layout != [size, *index.get_row(matches[old_array]).values[1:]]:
                del matches[old_entry]

    def _is_array(self, entry: int) -> bool:
        kind = self._context.baseline.catalog.get_kind(type(self._context.index.objects[entry]))
        return kind is not None and kind.is_view

    def select_current_values(self, is_unloadable: Callable[[Any], bool]) -> None:
        """Substitute this start-up's objects for the unchanged globals that take the new value."""
        context = self._context
        saved, index, targets = context.saved, context.index, context.targets
        changes = saved.changes | self._find_changed_images()
        progress = self._find_progress(changes)
        progress_by_number = {saved.numbers[old]: index.objects[progress[old]] for old in progress}
        for name in sorted(self._restored_names - self._changed_names):
            value = self._values[name]
            if is_unloadable(value):  # This shows an edit that the slice has missed.
                context.edits.mark_edited(name)
            if self._is_restored(name):
                continue
            initial = context.baseline.globals.get_initial_value(name)
            if type(value) is list and progress_by_number.get(value[0], initial) is not initial:
                context.report_kept_value(name)
            else:
                self._restored_names.remove(name)
        images = context.description.manifest.images
        for old_entry in sorted(changes):
            old_digest = saved.manifest.images.get(old_entry)
            is_redrawn = images.get(context.matches.get(old_entry, 0), old_digest) != old_digest
            if is_redrawn or old_entry in self._retyped_entries:
                self._keep_saved_value(old_entry, changes)
        for old_entry in saved.manifest.globals:
            entry, number = context.matches.get(old_entry, 0), saved.numbers[old_entry]
            name = index.variables_by_entry.get(entry, "")
            if not name or number not in targets.existing or not self._uses_current_value(name):
                continue
            if id(index.objects[entry]) in context.baseline.inherited_changes:
                continue
            change = changes.get(old_entry, False)
            old_links = filter(None, map(progress.get, saved.manifest.links.get(old_entry, ())))
            current_ids = map(id, index.get_row(entry).values)
            if {id(index.objects[link]) for link in old_links}.difference(current_ids):
                change = True  # The new contents would drop an object that has progress.
            if change is False:
                targets.substitutes[number] = targets.existing.pop(number)
                context.startup_values.append(index.objects[entry])
            elif change is not True:
                self._partial_changes[old_entry] = change
        self._check_removed_variables()
        self._check_removed_objects(changes)

    def _keep_saved_value(self, old_entry: int, changes: dict[int, Change]) -> None:
        """Restore the variable, key or field of a changed object that may not load in place."""
        context, manifest = self._context, self._context.saved.manifest
        parent, step = manifest.parents[old_entry], manifest.steps[old_entry]
        if step[0] == "$":
            name = self.get_current_name(step[1:])
            if not context.baseline.globals.is_restorable(name, context.baseline.handles):
                return
            self._restored_names |= {name} & self._values.keys()
        else:
            changes[parent] = merge_changes(changes.get(parent, False), step[0] == "[" or [step])
        entry = context.matches.get(old_entry)
        if entry is None or context.edits.classify_entry(entry).cause is not Cause.LAUNCH:
            context.report_kept_value(manifest.format_path(old_entry))

    def _find_progress(self, changes: dict[int, Change]) -> dict[int, int]:
        """Return the matches of the objects that are state, or contain a change."""
        context, manifest = self._context, self._context.saved.manifest
        unchanged = set(manifest.globals)
        for old_entry in changes:
            while old_entry in unchanged:
                unchanged.remove(old_entry)
                old_entry = manifest.parents[old_entry]
        return {
            old_entry: entry
            for old_entry, entry in context.matches.items()
            if old_entry not in unchanged
            and context.saved.numbers[old_entry] in context.targets.existing
        }

    def _is_restored(self, name: str) -> bool:
        """Return whether a variable that gameplay did not assign takes its saved value."""
        baseline = self._context.baseline
        initial = baseline.globals.get_initial_value(name)
        if initial is UNSET or name in baseline.inherited_variables:
            return True
        if callable(initial) and baseline.catalog.get_plan(type(initial)) is None:
            return Input.RANDOM in self._context.edits.classify_variable(name).origin.inputs
        return not self._uses_current_value(name)

    def _find_changed_images(self) -> dict[int, Change]:
        """Return the entries of the images that gameplay drew on."""
        saved = self._context.saved
        digests = {number: row[0] for number, row in saved.table.iter_rows_of_type("picture")}
        return {
            entry: True
            for entry in saved.manifest.globals
            if saved.numbers[entry] in digests
            and digests[saved.numbers[entry] or 0] != saved.manifest.images.get(entry)
        }

    def _check_removed_variables(self) -> None:
        for name in sorted(
            self._changed_names - self._context.baseline.catalog.variables.all.keys()
        ):
            self._context.report_removal(name, self._find_new_names(name))

    def _find_new_names(self, sibling: str) -> list[str]:
        """Return the new variables, keys and fields that may have replaced `sibling`."""
        scope, _, key = sibling.rpartition(".")
        is_module = scope in self._context.saved.manifest.module_names
        parts = (name.rpartition(".") for name in sorted(self._new_names))
        names = [
            "".join(part) for part in parts if part[0] == scope or (part[2] == key and is_module)
        ]
        context = self._context
        old_values, new_values = context.saved.manifest.values, context.description.manifest.values
        for old_entry, entry in context.matches.items():
            steps = {f"={key!r}", f".{key}"} & new_values.get(entry, {}).keys()
            for step in steps - old_values.get(old_entry, {}).keys():
                names.append(context.index.format_path(entry) + format_step(step))
        return names

    def _check_removed_objects(self, changes: dict[int, Change]) -> None:
        """Refuse the load if a changed object is gone and another has appeared beside it."""
        context = self._context
        manifest, index, matches = context.saved.manifest, context.index, context.matches
        added_children = defaultdict(list)
        for entry in index.variables_by_entry.keys() - matches.values():
            added_children[index.parents[entry]].append(entry)
        for old_entry in sorted(changes.keys() - matches.keys()):
            if context.saved.numbers[old_entry] is None:
                continue  # Gameplay has discarded it.
            while manifest.parents[old_entry] not in matches:
                old_entry = manifest.parents[old_entry]
            if old_entry in self._retyped_entries:
                continue
            parent, step = matches[manifest.parents[old_entry]], manifest.steps[old_entry]
            path = manifest.format_path(old_entry)
            if step[0] == "$":
                if self.get_current_name(step[1:]) not in context.baseline.catalog.variables.all:
                    context.report_removal(path, self._find_new_names(step[1:]))
                else:
                    self._keep_saved_value(old_entry, changes)
                continue
            name = index.variables_by_entry.get(parent, "")
            if not name or not self._uses_current_value(name):
                continue  # The saved contents are restored whole.
            if context.edits.classify_variable(name).cause is Cause.LAUNCH:
                continue
            added_paths = sorted(map(index.format_path, added_children[parent]))
            if added_paths and self._is_array(parent):
                raise SaveError(
                    f"Gameplay changed the array {index.format_path(parent)}, which now has "
                    "another shape or type. Keep both, and convert it in the game's after_load."
                )
            if added_paths and step[0] == "[":
                raise SaveError(
                    f"Gameplay changed an item of {index.format_path(parent)} that cannot be "
                    "identified in this version. Restore that item's initial values, and give "
                    "each item a `name` or `id` in a release before editing them."
                )
            context.report_removal(path, added_paths)

    def assign_variables(self, decoder: Decoder) -> None:
        """Assign every variable, and complete the objects that gameplay changed in part."""
        context = self._context
        baseline, undo = context.baseline, context.undo
        live_names = [name for name, _, _ in baseline.globals.iter_values(baseline.handles)]
        for name in sorted(self._restored_names):
            if baseline.globals.is_restorable(name, baseline.handles):
                (value,) = decoder.resolve_values([self._values.get(name)])
                baseline.globals.assign(name, value if name in self._values else UNSET, undo)
        for name in live_names:
            if name not in self._restored_names and name not in context.saved.ignored_variables:
                value = baseline.globals.reset(
                    name, undo, clear_late_result=name not in self._values
                )
                context.startup_values.append(value)
        for old_entry, changed_steps in self._partial_changes.items():
            row = context.index.get_row(context.matches[old_entry])
            plan = baseline.catalog.get_plan(type(row.target))
            block = context.saved.table.blocks[context.saved.numbers[old_entry] or 0]
            is_migrated = plan is not None and plan.version != block.version
            if id(row.target) in decoder.filled_ids and not is_migrated:
                self._merge_unchanged_items(row, set(changed_steps))

    def retain_changes(self) -> None:
        """Keep the loaded changes as changes, although they may equal this start-up's values."""
        context = self._context
        context.baseline.loaded_variables = self._changed_names
        context.baseline.loaded_changes = {
            id(context.index.objects[context.matches[old_entry]]): change
            for old_entry, change in context.saved.changes.items()
            if old_entry in context.matches
        }

    def _merge_unchanged_items(self, initial: Row, changed_steps: set[str]) -> None:
        """Give a loaded object its start-up contents, except at `changed_steps`."""
        context, catalog = self._context, self._context.baseline.catalog
        loaded = read_row(catalog, initial.target)
        initial_items = get_items_by_step(catalog, initial)
        loaded_items = loaded and get_items_by_step(catalog, loaded)
        if initial_items is None or loaded_items is None:
            return
        items = dict(initial_items)
        for step in changed_steps - loaded_items.keys():
            items.pop(step, None)
        items |= {step: item for step, item in loaded_items.items() if step in changed_steps}
        row = Row(initial.target, None, concatenate(items.values()))
        if initial.names is not None:
            row = Row(initial.target, tuple(row.values[::2]), row.values[1::2])
        write_row(catalog, row, context.undo)
        context.startup_values += (
            item[1] for step, item in items.items() if step not in changed_steps
        )


def _get_last_component(name: str) -> str:
    return name.rpartition(".")[2]


def match_by_last_component(old_names: set[str], names: set[str]) -> dict[str, str]:
    """Return the pairs of names whose last component is unique on both sides."""
    names_by_key: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, side_names in enumerate([old_names, names]):
        for name in side_names:
            names_by_key[_get_last_component(name)][side].append(name)
    return {old[0]: new[0] for old, new in names_by_key.values() if len(old) == len(new) == 1}
