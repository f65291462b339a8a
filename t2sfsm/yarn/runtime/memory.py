"""The state that playing a story changes, and its saved form."""

from dataclasses import dataclass, field
from typing import Any

from t2sfsm.registry import SaveError
from t2sfsm.yarn.compiler.tree import Program
from t2sfsm.yarn.compiler.values import TYPE_NAMES, Value, convert_to_python, round_to_float32
from t2sfsm.yarn.runtime.edits.counts import migrate_counts, pack_counted_outlines
from t2sfsm.yarn.runtime.edits.outline import Outlines


@dataclass
class Memory:
    """A story's variables and counts."""

    values: dict[str, Value] = field(default_factory=dict)
    """The values of the variables that have been assigned."""
    visits: dict[str, int] = field(default_factory=dict)
    views: dict[str, int] = field(default_factory=dict)
    """How often each `once` statement and each candidate of a group has run, by its key."""
    conflicts: tuple[str, ...] = ()
    """A message for each loaded value that the current program cannot store."""
    adaptations: tuple[str, ...] = ()
    """A message for each change that the load made to fit the current program."""

    def count_view(self, key: str) -> None:
        self.views[key] = self.views.get(key, 0) + 1

    def export_fields(self, outlines: Outlines) -> dict[str, Any]:
        """Return the saved form. It has an enum's case by name, which survives a reordering."""
        program = outlines.program
        variables, cases = {}, {}
        for name, value in self.values.items():
            enum = program.enums.get(program.variable_types.get(name, ""))
            if enum is None:
                variables[name] = value
            else:
                cases[name] = next(case for case, raw in enum.cases.items() if raw == value)
        return {
            "variables": variables,
            "cases": cases,
            "visits": dict(self.visits),
            "views": dict(self.views),
            "outlines": pack_counted_outlines(self.visits, self.views, outlines),
            "declared": program.stored_variable_names,
        }

    @classmethod
    def import_fields(cls, fields: dict[str, Any], outlines: Outlines) -> Memory:
        """Read the result of `export_fields`, which may come from an older program."""
        program, visits, views = outlines.program, fields["visits"], fields["views"]
        for count in (*visits.values(), *views.values()):
            if type(count) is not int:
                raise SaveError(f"The save is damaged: a story's count is {count!r:.40}.")
        counts = migrate_counts(visits, views, fields.get("outlines", {}), outlines)
        memory = cls({}, counts.visits, counts.views, adaptations=tuple(counts.adaptations))
        saved_names = fields.get("declared", program.stored_variable_names)
        for name, value in (fields["variables"] | fields["cases"]).items():
            if name in program.initial_values:
                memory._import_variable(name, value, name in fields["cases"], program)
            else:
                memory._report_removed_variable(name, value, saved_names, program)
        return memory

    def _import_variable(self, name: str, value: Any, is_case: bool, program: Program) -> None:
        expected_type = program.variable_types[name]
        if is_case:
            enum = program.enums.get(expected_type)
            if enum and value in enum.cases:
                self.values[name] = enum.cases[value]
                return
            saved_text = f".{value}"
        elif TYPE_NAMES.get(type(value)) == expected_type:
            if type(value) is int:
                value = round_to_float32(value)
            self.values[name] = value
            return
        else:
            saved_text = repr(convert_to_python(value))
        self.conflicts += (
            f"The save has {name} = {saved_text}, which is not a {expected_type}. "
            "Keep its old type, and give the new variable another name.",
        )

    def _report_removed_variable(
        self, name: str, value: Value, saved_names: str, program: Program
    ) -> None:
        """Record an adaptation, or a conflict if a new variable of that type suggests a rename."""
        old_names = set(saved_names.split())
        compatible_types = {TYPE_NAMES.get(type(value))}
        if type(value) is str:  # which may be the name of an enum case
            compatible_types.update(program.enums)
        replacements = [
            new_name
            for new_name in program.initial_values
            if new_name not in old_names and program.variable_types[new_name] in compatible_types
        ]
        prefix = f"The save has {name} = {convert_to_python(value)!r}"
        if replacements:
            self.conflicts += (
                f"{prefix}, but the story now has {' and '.join(replacements)} instead. "
                f"Keep {name} declared, and copy its value with <<set>> if it was renamed.",
            )
        else:
            self.adaptations += (f"{prefix}, which the story no longer stores.",)
