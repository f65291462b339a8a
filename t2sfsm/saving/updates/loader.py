"""The steps of one load, in order."""

from typing import Any

from t2sfsm.machine import StateMachine
from t2sfsm.registry import Document, SaveError
from t2sfsm.saving.baseline.baseline import Baseline
from t2sfsm.saving.baseline.record import UndoLog
from t2sfsm.saving.codec.decoder import Decoder
from t2sfsm.saving.formats.saved_game import SavedGame
from t2sfsm.saving.runtime_objects import SnapshotRecord
from t2sfsm.saving.stories import Stories
from t2sfsm.saving.updates.caches import load_caches
from t2sfsm.saving.updates.checks import adapt_resume_points, validate_structure
from t2sfsm.saving.updates.context import LoadContext
from t2sfsm.saving.updates.edits import Edits
from t2sfsm.saving.updates.fields import FieldUpgrader
from t2sfsm.saving.updates.globals import GlobalsLoader
from t2sfsm.saving.updates.matching import Matching
from t2sfsm.saving.updates.population import Population
from t2sfsm.saving.updates.removals import Removals
from t2sfsm.saving.updates.resources import ResourceLoader
from t2sfsm.saving.updates.values import InitialValues
from t2sfsm.states import insert_extracted_helpers


class Loader:
    """Loads objects in place. Until `commit`, the functions in `undo` can reverse all of it."""

    def __init__(
        self,
        saved: SavedGame,
        baseline: Baseline,
        stories: Stories,
        undo: UndoLog,
        *,
        is_replayed: bool,
    ) -> None:
        self.context = LoadContext(
            saved, baseline, Edits(saved, baseline, is_replayed=is_replayed), undo
        )
        self.decoder = Decoder(saved.blocks, baseline.catalog, undo)
        self.reverted: list[Any] = []
        """The start-up objects that the save lacks and that the loaded game holds."""
        self._variables = GlobalsLoader(self.context)
        self._all_stories = stories
        self._stories: dict[int, Any] = {}
        self._reopened_stories: list[Any] = []

    def run(self, record: SnapshotRecord, machine: object, *, restart: bool) -> dict[str, Any]:
        """Load every object, and return the fields of the game.

        Args:
            record: What this process knows about the snapshot.
            machine: The game's machine, which is loaded in place.
            restart: Whether any script or node that lost its resume point may restart.
        """
        variables = self._variables
        runtime_objects = record.get_live_objects()
        population = self._match_objects(variables, runtime_objects, machine)
        # A snapshot of this very start-up is restored whole, which is faster for rewind.
        if record.description is None or record.description() is not self.context.description:
            removals = Removals(self.context, population.removed_numbers)
            variables.select_current_values(removals.is_unloadable)
            removals.run()
            self._select_required_objects(variables.get_restored_numbers())
        root = self._decode_objects(runtime_objects)
        load_caches(self.context, root.get("caches", {}))
        variables.assign_variables(self.decoder)
        self._apply_additions(root, population, variables)
        validate_structure(self.decoder)
        self._adapt_scripts(restart=restart)
        self._call_after_load()
        return root

    def _match_objects(
        self, variables: GlobalsLoader, runtime_objects: dict[int, Any], machine: object
    ) -> Population:
        """Select the live object for each saved one, and drop those that the update removed."""
        context = self.context
        matching = Matching(
            context.saved, context.baseline.catalog, context.edits, variables.get_current_name
        )
        context.matches = matching.matches
        variables.unmatch_retyped_objects()
        self._select_existing_objects(runtime_objects, machine)
        return Population(context, matching)

    def _decode_objects(self, runtime_objects: dict[int, Any]) -> dict[str, Any]:
        """Give every required object its saved contents, and return the root."""
        self._find_stories()
        resources, upgrader = ResourceLoader(self.context), FieldUpgrader(self.context)
        resources.load()
        self.decoder.decode(self.context.targets, upgrader)
        self.decoder.filled_ids |= resources.loaded_image_ids
        root: dict[str, Any] = self.decoder.objects[0]
        if not all(isinstance(story, Document | None) for story in root["stories"].values()):
            raise TypeError("its stories are not stories")
        self._reopen_stories(root.get("recipes", []), runtime_objects)
        self._fill_stories(upgrader)
        return root

    def _adapt_scripts(self, *, restart: bool) -> None:
        context, decoder = self.context, self.decoder
        if not context.edits.is_same_build:
            game_context = context.baseline.catalog.fixtures["context"]
            for machine in decoder.get_instances(StateMachine):
                context.adaptations += insert_extracted_helpers(machine, game_context)
        stories = list(self._stories.values())
        self.restarts = adapt_resume_points(decoder, stories, context.adaptations, restart=restart)

    def _call_after_load(self) -> None:
        for plan, instances in self.decoder.instances.items():
            if hasattr(plan.cls, "after_load"):
                for instance in instances:
                    plan.cls.after_load(instance)

    def commit(self) -> None:
        """Finish the load. Call it once nothing can fail."""
        self._variables.retain_changes()
        latest = filter(None, self.decoder.objects[0]["stories"].values())
        self._all_stories.reset_unloaded_stories(
            [*self._stories.values(), *latest], self._reopened_stories
        )

    def _select_existing_objects(self, runtime_objects: dict[int, Any], machine: object) -> None:
        context, index, targets = self.context, self.context.index, self.context.targets
        targets.reset_ids = runtime_ids = set(map(id, runtime_objects.values()))
        targets.existing = dict(runtime_objects)
        targets.substitutes = dict(context.saved.substitutes)
        cache_ids = set(
            map(id, context.baseline.globals.find_handle_caches(context.baseline.handles))
        )
        for old_entry, entry in context.matches.items():
            number, key = context.saved.numbers[old_entry], index.reusable_ids[entry]
            if number is not None and key in cache_ids:
                targets.substitutes[number] = index.objects[entry]
            elif number is not None and key and key not in runtime_ids:
                targets.existing[number] = index.objects[entry]
        if context.saved.root.get("is_initial_start") and not context.edits.is_same_build:
            # The update may have renamed or replaced the function that the title screen calls.
            for start in context.baseline.discovery.find_start_functions()[:1]:
                targets.substitutes[context.saved.root["start"][0]] = start
        if "machine" in context.saved.root:
            targets.existing[context.saved.root["machine"][0]] = machine

    def _select_required_objects(self, variable_numbers: list[int]) -> None:
        """Skip the saved objects that are now unreachable, whose classes may not exist."""
        saved, targets = self.context.saved, self.context.targets
        is_complete = len(self.context.matches) == len(saved.numbers)
        if is_complete and self.context.edits.is_same_build and not targets.substitutes:
            return
        for key in ("variables", "offstage"):
            if key in saved.root:
                targets.substitutes[saved.root[key][0]] = None
        roots = [0, *targets.existing, *variable_numbers]
        if self.context.edits.is_same_build:  # Validate any object that nothing ever referred to.
            roots += set(range(len(saved.table.rows))) - saved.table.find_reachable([0])
        targets.required = saved.table.find_reachable(roots, leaves=targets.substitutes.keys())

    def _apply_additions(
        self, root: dict[str, Any], population: Population, variables: GlobalsLoader
    ) -> None:
        context, decoder = self.context, self.decoder
        values = InitialValues(context)
        values.add_attributes(root)
        values.update_keys(root)
        population.add_to_lists(decoder)
        substitute_ids = set(map(id, context.targets.substitutes.values()))
        loaded_ids = decoder.filled_ids | substitute_ids.difference(map(id, context.startup_values))
        self.reverted = context.baseline.revert(context.startup_values, loaded_ids, context.undo)
        population.add_to_scenes(self.reverted, decoder)
        values.report_variables(root, variables.get_current_name)
        values.report_items()
        values.report_links()
        values.report_rows()
        if not context.edits.is_same_build:
            values.report_runtime_fields([plan.cls for plan in decoder.instances])

    def _find_stories(self) -> None:
        context, table, targets = self.context, self.context.saved.table, self.context.targets
        recipes = context.saved.get_root_row("recipes")
        reopenable_numbers = {table.get_row(recipe[0])[1][0][0] for recipe in recipes}
        live = {number: targets.existing.get(number) for _, number in context.saved.stories}
        live = {number: story for number, story in live.items() if isinstance(story, Document)}
        for name, number in context.saved.stories:
            used = [*live.values(), *self._stories.values()]
            story = live.get(number) or self._all_stories.find(name, used)
            cls = context.baseline.catalog.get_plan_by_name(table.get_row(number)[0].type).cls
            if story is None and number in reopenable_numbers and issubclass(cls, Document):
                story = object.__new__(cls)
            if story is not None:
                self._stories[number] = story
            elif number in table.find_reachable([0], leaves={context.saved.root["stories"][0]}):
                raise SaveError(
                    f"The save needs the {name}. Load it at start-up; if its files were renamed, "
                    f"keep its name with Story.load(..., name={name.partition(' ')[2]!r})."
                )
            else:
                context.report(f"The game no longer loads the {name}, which the save has.")
            targets.substitutes[number] = story

    def _reopen_stories(self, recipes: list[Any], runtime_objects: dict[int, Any]) -> None:
        names = {id(self._stories.get(number)): name for name, number in self.context.saved.stories}
        for story, sources, arguments in recipes:
            if id(story) not in map(id, runtime_objects.values()):
                plan = self.context.baseline.catalog.get_plan_by_name("t2sfsm.Story")
                self.context.undo.append(plan.create_undo([story]))
                self._all_stories.reopen(story, names[id(story)], sources, arguments)
                self._reopened_stories.append(story)

    def _fill_stories(self, upgrader: FieldUpgrader) -> None:
        for number, story in self._stories.items():
            block, row = self.context.saved.table.get_row(number)
            plan = self.context.baseline.catalog.get_plan_by_name(block.type)
            names, upgrade = upgrader(plan, block)
            fields = dict(zip(names, self.decoder.resolve_values(row), strict=True))
            if upgrade is not None:
                fields = upgrade(fields, story)
            self._all_stories.record_initial_state(story)
            self.context.undo.append(plan.create_undo([story]))
            story.__setstate__(fields)
