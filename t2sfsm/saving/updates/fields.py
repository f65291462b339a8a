"""Adapts the saved fields of an instance to the current version of its class."""

from collections.abc import Sequence
from typing import Any

from pygame.sprite import Sprite

from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.blocks import Block
from t2sfsm.saving.codec.decoder import Upgrade
from t2sfsm.saving.codec.plans import Fields, Plan
from t2sfsm.saving.updates.context import LoadContext, create_rename_error

_MIGRATE_HINT = "raise the class's save_version and {} in migrate(fields, version)"


def find_removed_fields(context: LoadContext, plan: Plan, block: Block) -> set[str]:
    """Return the fields that the class of `block` had when it was saved, and no longer has."""
    old_known, _, old_others = context.saved.shapes.get(block.type) or [[], [], []]
    known, _, others = context.description.get_shape(plan)
    # A property hides a saved field, unless it stores its value under that name.
    properties = {name for name in known if isinstance(getattr(plan.cls, name, None), property)}
    properties -= context.description.initial_fields.get(plan.cls, set())
    current = {*known, *others} - properties
    return {*old_known, *old_others} - current - plan.rebuilt


class FieldUpgrader:
    """Runs `migrate`, gives a new field its initial value, and refuses a likely rename."""

    def __init__(self, context: LoadContext) -> None:
        self._context = context

    def __call__(self, plan: Plan, block: Block) -> tuple[Sequence[str], Upgrade | None]:
        """Return the attribute names of `block`, and the function that upgrades its instances."""
        context, convert_fields = self._context, self._context.saved.convert_fields
        if block.version > plan.version:
            raise SaveError(
                f"The save has a newer {plan.name} than this program: version {block.version}, "
                f"not {plan.version}. Update the program."
            )
        names: Sequence[str] = block.fields or ()
        if convert_fields is None:
            names = plan.get_attribute_names(names)
        needs_migration = block.version < plan.version
        old_shape = context.saved.shapes.get(block.type) or [[], [], []]
        shape = context.description.get_shape(plan)
        # An update can give one more instance a field that is assigned outside the class.
        may_gain_fields = bool(shape[2]) and not context.edits.is_same_build
        is_current = plan.sets_state or (old_shape == shape and not may_gain_fields)
        became_sprite = issubclass(plan.cls, Sprite) and "_Sprite__g" not in names
        if is_current and not (needs_migration or became_sprite) and convert_fields is None:
            return names, None
        added = self._find_added_fields(plan, old_shape, shape)
        removed = find_removed_fields(context, plan, block).intersection(names)
        for name in sorted(set(old_shape[1]).intersection(names) - removed - set(shape[1])):
            if hasattr(plan.cls, name):
                context.report(
                    f"{plan.name}.{name} is now a class attribute; the save keeps its own."
                )
        # A name in capitals is a constant, by Python's convention.
        candidates = sorted(name for name in added.difference(names) if not name.isupper())
        if removed and candidates and not (needs_migration or plan.sets_state):
            raise create_rename_error(
                [f"{plan.name}.{name}" for name in sorted(removed)],
                [f"{plan.name}.{name}" for name in candidates],
                _MIGRATE_HINT.format("rename or drop the field"),
            )

        def upgrade(fields: Fields, instance: Any) -> Fields:
            if convert_fields is not None:
                fields = convert_fields(plan, fields)
            if needs_migration:
                fields = self._migrate(plan, fields, block.version)
            if plan.sets_state:
                return fields
            if became_sprite:
                fields = vars(Sprite()) | fields
            for name in sorted(removed.intersection(fields)):
                context.report(f"{plan.name} no longer has the field {name}.")
                if not plan.accepts_field(name) or plan.is_frozen:
                    del fields[name]
            return fields | self._create_fields(plan, instance, added, {*fields}, {*old_shape[0]})

        return names, upgrade

    def _find_added_fields(
        self, plan: Plan, old_shape: list[list[str]], shape: list[list[str]]
    ) -> set[str]:
        old_known, old_required, old_others = map(set, old_shape)
        known, required, others = map(set, shape)
        added = known - old_known - old_others | required - old_required
        if not self._context.edits.is_same_build:
            added |= others - old_known - old_others
        return added - plan.rebuilt

    def _migrate(self, plan: Plan, fields: Fields, version: int) -> Fields:
        call = f"{plan.name}.migrate(fields, {version})"
        try:
            migrated = plan.cls.migrate(fields, version)
        except Exception as error:
            raise SaveError(f"The save needs {call}, which raised {error!r}.") from error
        if not isinstance(migrated, dict):
            raise SaveError(f"{call} must return a dict of fields; got {type(migrated).__name__}.")
        self._context.report(f"{plan.name} was migrated from version {version} to {plan.version}.")
        return migrated

    def _create_fields(
        self, plan: Plan, instance: Any, added: set[str], present: set[str], old_known: set[str]
    ) -> Fields:
        """Return the initial values of the `added` fields that are not `present`."""
        context, index = self._context, self._context.index
        fields = {}
        row = context.description.rows.get(id(instance))
        if row is not None:
            # A field that start-up assigns to one named instance is new too.
            is_named = index.steps[index.entries_by_id.get(id(instance), 0)][:1] != "["
            for name, value in zip(row.names or (), row.values, strict=True):
                if name in present or name in plan.keys_by_attribute:
                    continue
                is_own_field = (
                    is_named and name not in old_known and not context.edits.is_same_build
                )
                if name in added or is_own_field:
                    fields[name] = value
        factories = context.description.get_class_fields(plan.cls).required
        for name in sorted(added.intersection(factories) - present - fields.keys()):
            factory = factories[name]
            if factory is not None:
                fields[name] = factory()
            elif name in plan.slots or not hasattr(plan.cls, name):
                raise SaveError(
                    f"The save has no {plan.name}.{name}. Give the field a default on the class, "
                    "assign it in after_load if it is missing, or "
                    f"{_MIGRATE_HINT.format('add it')}."
                )
        if not plan.is_library:
            for name in fields:
                context.report(f"{plan.name} has the new field {name}, with its initial value.")
        context.startup_values += fields.values()
        return fields
