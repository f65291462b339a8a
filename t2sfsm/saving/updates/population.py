"""Adds the actors, sprites and named items that an update added, and drops those it removed."""

from collections import defaultdict
from contextlib import suppress
from functools import cache
from typing import Any, cast

from pygame.sprite import AbstractGroup, Sprite

from t2sfsm.registry import SaveError, is_ours
from t2sfsm.saving.baseline.changes import iter_pairs
from t2sfsm.saving.baseline.index import get_own_name
from t2sfsm.saving.codec.blocks import Block
from t2sfsm.saving.codec.decoder import Decoder
from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES
from t2sfsm.saving.codec.plans import Plan
from t2sfsm.saving.updates.context import LoadContext
from t2sfsm.saving.updates.edits import Cause
from t2sfsm.saving.updates.matching import Matching
from t2sfsm.stage import Actor, Scene


class Population:
    """Compares the unmatched entities of the two start-ups, class by class."""

    def __init__(self, context: LoadContext, matching: Matching) -> None:
        self._context = context
        self._get_current_name = cache(context.baseline.catalog.get_current_name)
        self.removed_numbers: set[int] = set()
        """The saved entities that the update removed."""
        removed, added = matching.find_removed_entities(), matching.find_unmatched_entities()
        self._merge_related_classes(removed, added)
        is_deferred = self._is_world_deferred(removed)
        if is_deferred:
            context.report("Start-up no longer builds the saved scene, which keeps its actors.")
        for cls in dict.fromkeys([*removed, *added]):
            if isinstance(cls, str):
                self._remove_class(cls, removed[cls], added)
            elif is_deferred:
                continue
            elif issubclass(cls, Actor | Sprite):
                self._compare_class(cls, removed.get(cls, []), added.get(cls, []))
            elif (
                cls not in removed
                and context.edits.classify_population(cls).cause is not Cause.LAUNCH
            ):
                context.added_ids.update(id(context.index.objects[entry]) for entry in added[cls])
        self._add_named_items(matching.find_unmatched_entries())
        if not context.edits.is_same_build:
            self._report_changed_classes()

    def _merge_related_classes(
        self, removed: dict[type | str, list[int]], added: dict[type | str, list[int]]
    ) -> None:
        """Compare the missing instances of a user class with the new ones of its subclasses."""
        for base in removed:
            if not isinstance(base, type) or is_ours(base.__module__) or base is Sprite:
                continue
            if not self._context.edits.classify_population(base).varies:
                for cls in [cls for cls in added if base in cast(type, cls).__mro__[1:]]:
                    added.setdefault(base, []).extend(added.pop(cls))

    def _is_world_deferred(self, removed: dict[type | str, list[int]]) -> bool:
        """Return whether the update may build the world later, as behind a new title screen.

        Then a class of missing entities is constructed after start-up, and the first scene has
        another class or no actor is matched.
        """
        context, saved, index = self._context, self._context.saved, self._context.index
        classes = (cls for cls in removed if isinstance(cls, type))
        if context.edits.is_same_build or saved.precedes_start:
            return False
        if not any(map(context.description.origins.is_constructed_at_runtime, classes)):
            return False
        scene_entry = index.entries_by_id.get(id(context.baseline.root["scene"]))
        matched_ids = {id(index.objects[entry]) for entry in context.matches.values()}
        for old_entry, entry in context.matches.items():
            if entry == scene_entry and self._get_replaced_class(old_entry):
                return True
        actors = (item for item in index.objects if isinstance(item, Actor))
        matched_ids -= set(map(id, context.baseline.root["global_scene"].actors))
        return matched_ids.isdisjoint(map(id, actors))

    def _get_replaced_class(self, old_entry: int) -> str | None:
        """Return the saved name of an instance's class, if its match has another class."""
        context = self._context
        number = context.saved.numbers[old_entry]
        name = context.index.get_item_step(context.matches[old_entry])[1:]
        if number is None:
            return None
        block = context.saved.table.blocks[number]
        if block.fields is None or self._get_current_name(block.type) == name:
            return None
        return block.type

    def _compare_class(self, cls: type, old_entries: list[int], entries: list[int]) -> None:
        context = self._context
        classification, index = context.edits.classify_population(cls), context.index
        if classification.cause is Cause.LAUNCH:
            return
        manifest = context.saved.manifest
        old_unnamed = {old for old in old_entries if manifest.steps[old][0] == "["}
        unnamed = {entry for entry in entries if index.steps[entry][0] == "["}
        # The update may only have given them names or taken those away.
        may_be_same = len(old_entries) == len(entries) and bool(old_unnamed or unnamed)
        may_be_same |= (
            0 < len(old_unnamed) <= len(entries) - len(unnamed) and not classification.varies
        )
        has_removals = len(old_entries) > len(old_unnamed)
        omitted_count = kept_count = 0
        for entry in entries:
            is_added = not old_unnamed and not classification.varies
            if entry not in unnamed:
                name = get_own_name(index.get_row(entry))
                is_added = classification.is_addition(name, has_removals=has_removals)
            if is_added and not may_be_same:
                context.added_ids.add(id(index.objects[entry]))
            elif entry in unnamed:
                omitted_count += 1
            else:
                context.report_omission(index.format_path(entry))
        for old_entry in old_entries:
            is_ambiguous = may_be_same or (old_entry in old_unnamed and unnamed)
            if classification.cause is Cause.UPDATE and not is_ambiguous:
                self._remove(old_entry, cls.__name__)
            elif old_entry in old_unnamed:
                kept_count += 1
            else:
                context.report_retention(old_entry)
        if omitted_count or kept_count:
            context.report(
                f"{omitted_count} unnamed {cls.__name__} of this start-up could not be matched "
                f"with {kept_count} of the save, which were loaded instead. Give each a `name` or "
                "`id` so that an update can add or remove it."
            )

    def _report_changed_classes(self) -> None:
        context, index = self._context, self._context.index
        for old_entry, entry in context.matches.items():
            saved_name = entry and index.is_entity(entry) and self._get_replaced_class(old_entry)
            if not saved_name:
                continue
            cls = type(index.objects[entry])
            # The library may have replaced a class that it constructs itself.
            is_named = any(
                cls.__name__ in text for text in context.baseline.catalog.modules.sources.values()
            )
            if is_named and context.edits.classify_population(cls).is_edited:
                path = index.format_path(entry)
                context.report(f"{path} keeps its saved class {saved_name}, not {cls.__name__}.")

    def _remove_class(
        self, name: str, old_entries: list[int], added: dict[type | str, list[int]]
    ) -> None:
        """Drop the start-up instances of a deleted class, unless it was probably renamed."""
        context, saved = self._context, self._context.saved
        fields = set(saved.table.blocks[saved.numbers[old_entries[0]] or 0].fields or ())
        if "scene" not in fields and "_Sprite__g" not in fields:
            return  # A scene or group is refused if the game still holds it.
        old_fields = set(saved.shapes.get(name, [[], []])[1])
        has_unnamed = any(saved.manifest.steps[old][0] != "a" for old in old_entries)
        for cls in added:
            assert isinstance(cls, type)
            key, _ = context.description.get_population_origin(cls)
            new_fields = context.description.get_class_fields(cls).required.keys()
            has_same_fields = old_fields == new_fields
            has_same_fields |= old_fields <= new_fields and len(old_entries) == len(added[cls]) == 1
            if has_unnamed and has_same_fields and key not in context.edits.saved_digests:
                raise SaveError(
                    f"The save has a {name}, which this version lacks, and lacks {cls.__name__}. "
                    f"If that is a rename, mark the class @saveable(was=[{name!r}]). Otherwise "
                    "keep the old class for one release."
                )
        for old_entry in old_entries:
            self._remove(old_entry, name.rpartition(".")[2])
        for block, numbers in saved.table.spans:
            # An instance that gameplay created still needs its class, and refuses the load.
            if block.type == name and self.removed_numbers.issuperset(numbers):
                self._convert_to_base_class(block)

    def _convert_to_base_class(self, block: Block) -> None:
        """Give a block its nearest remaining class, since a field or local may refer to it."""
        catalog, keys = self._context.baseline.catalog, block.fields or []
        for name in self._context.saved.bases.get(block.type, []):
            with suppress(SaveError):
                plan = catalog.get_plan_by_name(name)
                break
        else:
            plan = cast(Plan, catalog.get_plan(Sprite))
            if "machine" in keys:
                plan = cast(Plan, catalog.get_plan(Actor))
        block.type, block.version = plan.name, plan.version
        if plan.is_library:
            declared_keys = plan.keys_by_attribute.values()
            block.fields = [key if key in declared_keys else f"+{key}" for key in keys]

    def _remove(self, old_entry: int, class_name: str) -> None:
        manifest = self._context.saved.manifest
        self.removed_numbers.add(self._context.saved.numbers[old_entry] or 0)
        path = manifest.format_path(old_entry)
        if manifest.steps[old_entry][0] == "[":
            path = f"an unnamed {class_name}"
        self._context.report_update(f"removed {path}")

    def _add_named_items(self, entries: list[int]) -> None:
        """Add the rows with a `name` or `id` that the update added to a global list."""
        context, index = self._context, self._context.index
        manifest, matches = context.saved.manifest, context.matches
        old_entries = [old for old in manifest.globals if old not in matches]
        removed_steps = set(map(manifest.steps.__getitem__, old_entries))
        reduced_entries = {matches.get(manifest.parents[old]) for old in old_entries}
        for entry in entries:
            parent, step = index.parents[entry], index.steps[entry]
            is_row = entry in index.variables_by_entry and type(index.objects[parent]) is list
            # A row that another list has lost was moved, and the save has it already.
            if is_row and step[0] == "=" and step not in removed_steps:
                classification = context.edits.classify_entry(parent)
                name = get_own_name(index.get_row(entry))
                if classification.is_addition(name, has_removals=parent in reduced_entries):
                    context.added_ids.add(id(index.objects[entry]))

    def add_to_lists(self, decoder: Decoder) -> None:
        """Put the added objects in the loaded lists and dicts that contain them at start-up."""
        context, index = self._context, self._context.index
        if not context.added_ids:
            return
        for entry in context.matches.values():
            target = index.objects[entry]
            if type(target) is list and id(target) in decoder.filled_ids:
                self._add_to_list(target, entry)
            elif type(target) is dict and id(target) in decoder.filled_ids:
                for key, value in iter_pairs(index.get_row(entry).values):
                    if (
                        id(value) in context.added_ids
                        and type(target.get(key, ())) in PRIMITIVE_TYPES
                    ):
                        target[key] = value
        context.startup_values += (
            index.objects[index.entries_by_id[key]] for key in context.added_ids
        )

    def _add_to_list(self, target: list[Any], entry: int) -> None:
        """Put each added item in its vacant slot, or else after its predecessor at start-up."""
        context, index = self._context, self._context.index
        initial, loaded_ids = index.get_row(entry).values, set(map(id, target))
        successors, predecessor_id = defaultdict(list), 0
        for position, item in enumerate(initial):
            if id(item) in loaded_ids:
                predecessor_id = id(item)
            elif id(item) in context.added_ids:
                item_entry = index.entries_by_id[id(item)]
                if not index.is_entity(item_entry) and index.parents[item_entry] != entry:
                    continue  # A new row belongs only in its table.
                if len(target) == len(initial) and type(target[position]) in PRIMITIVE_TYPES:
                    target[position] = item
                else:
                    successors[predecessor_id].append(item)
                self._report_addition(item)
        items = successors.pop(0, [])
        for item in target:
            items += item, *successors.pop(id(item), ())
        target[:] = items

    def add_to_scenes(self, reverted: list[Any], decoder: Decoder) -> None:
        """Put the added entities, which are now in their start-up state, in scenes and groups."""
        context = self._context
        loaded_names = {
            actor.name for actor in decoder.get_instances(Actor) if type(actor.name) is str
        }
        loaded_scenes = {}  # A scene whose class the update changed is not loaded in place.
        for old_entry, entry in context.matches.items():
            number = context.saved.numbers[old_entry]
            if number is not None and isinstance(decoder.objects[number], Scene):
                loaded_scenes[id(context.index.objects[entry])] = decoder.objects[number]
        matched_objects = map(context.index.objects.__getitem__, context.matches.values())
        new_ids = set(map(id, reverted)).difference(map(id, matched_objects))
        entities = [target for target in reverted if isinstance(target, Actor | Sprite)]
        entities.sort(key=lambda target: context.index.entries_by_id.get(id(target), 0))
        for entity in entities:
            is_added = id(entity) in context.added_ids
            if isinstance(entity, Actor) and id(entity.scene) in loaded_scenes:
                scene, entity.scene = loaded_scenes[id(entity.scene)], None
                # Gameplay may have spawned the actor that the update now creates at start-up.
                step = context.index.steps[context.index.entries_by_id.get(id(entity), 0)]
                if is_added and step.startswith("actor ") and entity.name in loaded_names:
                    is_added = False
                    context.report_update(f"added the {step}; the save has its own")
                if is_added:
                    scene.add(entity)
            elif is_added and isinstance(entity, Actor) and entity.scene is not None:
                is_added = id(entity.scene) in new_ids  # Otherwise its scene was not loaded.
                if not is_added and not context.saved.precedes_start:
                    entry = context.index.entries_by_id[id(entity)]
                    context.report_omission(context.index.format_path(entry))
            if isinstance(entity, Sprite):
                for group in entity.groups():
                    if is_added and not group.has_internal(entity):
                        group.add_internal(entity)
                    elif not group.has_internal(entity):
                        entity.remove_internal(group)
            if is_added:
                self._report_addition(entity)
        self._join_new_groups([group for group in reverted if isinstance(group, AbstractGroup)])

    def _join_new_groups(self, groups: list[Any]) -> None:
        """Add the loaded sprites to `groups`, which have their start-up members, unless killed."""
        context, manifest = self._context, self._context.saved.manifest
        grouped_ids: set[int] = set()
        for holder, old_entries in manifest.links.items():
            if groups and manifest.steps[holder] == ".spritedict":
                entries = filter(None, map(context.matches.get, old_entries))
                grouped_ids.update(id(context.index.objects[entry]) for entry in entries)
        for group in groups:
            for sprite in group.sprites():
                if sprite.groups() or id(sprite) not in grouped_ids:
                    sprite.add_internal(group)
                else:
                    group.remove_internal(sprite)

    def _report_addition(self, target: Any) -> None:
        """Report an added object, unless it is a part of another."""
        context, index = self._context, self._context.index
        entry = ancestor = index.entries_by_id[id(target)]
        while ancestor:
            ancestor = index.parents[ancestor]
            if id(index.objects[ancestor]) in context.added_ids:
                return
        context.report_update(f"added {index.format_entity(entry)}")
