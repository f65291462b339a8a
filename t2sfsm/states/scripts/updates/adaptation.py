"""Converts the saved locals of a run to those that its edited script needs."""

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from copy import deepcopy
from functools import partial
from typing import Any

from t2sfsm.registry import get_former_names
from t2sfsm.states.scripts.compiler import shape
from t2sfsm.states.scripts.compiler.compilation import CompiledFunction
from t2sfsm.states.scripts.updates.correspondence import Correspondence, UnsafeResumeError
from t2sfsm.states.scripts.updates.liveness import find_live_locals
from t2sfsm.states.scripts.updates.matching import rename_callees

type ValueFactory = Callable[[], Any]


class Adaptation:
    """How the runs that were saved at one yield of an older script resume in the current one.

    Args:
        old_shape: The shape of the script that was saved.
        old_yield_number: The yield at which the runs are suspended.
        compiled: The current script.
        default_factories: For each current parameter that has a default, a function that gives it.

    Raises:
        UnsafeResumeError: If they cannot resume.
    """

    def __init__(
        self,
        old_shape: shape.Shape,
        old_yield_number: int,
        compiled: CompiledFunction,
        default_factories: Mapping[str, ValueFactory],
    ) -> None:
        old_statements = shape.decode_shape(old_shape)
        rename_callees(old_statements, compiled.statements, get_former_names())
        correspondence = Correspondence(old_statements, old_yield_number, compiled)
        self.yield_number = correspondence.yield_number
        self._correspondence = correspondence
        self._compiled = compiled
        self._default_factories = default_factories
        self._statement_pairs = [
            (correspondence.old_statements[old_index], compiled.statements[new_index])
            for old_index, new_index in correspondence.pairs.items()
        ]
        # For each current local, the saved locals that were read where it is now read.
        self._replaced_names: dict[str, set[str]] = defaultdict(set)
        self._renames = self._find_renames()
        self._live_locals = find_live_locals(compiled, self.yield_number)

    def convert_variables(self, saved: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """Return the locals of one run under their current names, and a phrase for each change.

        Raises:
            UnsafeResumeError: If the run may read a local for which there is no value.
        """
        correspondence, renames = self._correspondence, self._renames
        names = {name: name for name in self._compiled.variables if name not in renames.values()}
        names |= renames | correspondence.temporary_names
        variables = {names[name]: value for name, value in saved.items() if name in names}
        notes = [f"`{old}` is now `{new}`" for old, new in renames.items() if old in saved]
        dropped_names = saved.keys() - names.keys()
        for name in sorted(self._live_locals - {self._compiled.context_variable}):
            if name in variables and self._has_paired_assignment(name):
                continue
            factory = self._find_initial_value(name)
            if factory and dropped_names.isdisjoint(self._replaced_names[name]):
                variables[name] = factory()
                notes.append(f"the new local `{name}` has its initial value")
            elif name in variables or not self._was_unassigned(name):
                line = correspondence.resume_point.line
                raise UnsafeResumeError(
                    f"after line {line} it may read `{name}`, which the save lacks",
                    f"Assign `{name}` after that yield, or once before it to a literal",
                )
        # A new `with` around the yield was never entered, so it has no context manager to exit.
        for index in shape.get_enclosing(
            self._compiled.statements, correspondence.new_index, "With"
        ):
            variables.setdefault(self._compiled.statements[index].block_temporary, [])
        return variables | correspondence.resume_point.implied_values, notes

    def _find_renames(self) -> dict[str, str]:
        """Return the locals that have exactly one other name in all the paired statements."""
        old_statements = self._correspondence.old_statements
        used_names = {
            name for old in old_statements if old.kind != "arg" for name in old.local_names
        }
        weights, parameter_pairs = self._weigh_name_pairs()
        for position, (old, new) in enumerate(parameter_pairs):
            # Position alone identifies only a parameter that has no default to use instead.
            is_identified = old == new or position < 2 or new not in self._default_factories
            if old not in used_names and is_identified:
                weights[old, new] += 2
        old_counts = Counter(old for old, _ in weights)
        new_counts = Counter(new for _, new in weights)
        unchanged_parameters = {old for old, new in parameter_pairs if old == new}
        renames = {}
        for (old, new), weight in weights.items():
            is_unique = old_counts[old] == new_counts[new] == 1
            if old == new or weight <= 1 or not is_unique:
                continue
            is_new_name_free = new not in used_names or new in old_counts
            is_old_name_free = old not in self._compiled.variables or old in new_counts
            if is_new_name_free and is_old_name_free and not unchanged_parameters & {old, new}:
                renames[old] = new
        return renames

    def _weigh_name_pairs(self) -> tuple[Counter[tuple[str, str]], list[tuple[str, str]]]:
        """Return the evidence for each pair of saved and current locals, and paired parameters."""
        weights = Counter[tuple[str, str]]()
        parameter_pairs: list[tuple[str, str]] = []
        for old, new in self._statement_pairs:
            if old.structure != new.structure:
                continue
            name_pairs = zip(old.local_names, new.local_names, strict=True)
            if old.kind == "arg":
                parameter_pairs += name_pairs
                continue
            for old_name, new_name in name_pairs:
                weights[old_name, new_name] += 1
                if old.anonymous_tokens == new.anonymous_tokens:
                    weights[old_name, new_name] += 1
                if new_name in new.reads:
                    self._replaced_names[new_name].add(old_name)
        return weights, parameter_pairs

    def _has_paired_assignment(self, name: str) -> bool:
        """Return whether the saved value of `name` still has a meaning in the current code."""
        paired = {new for _, new in self._statement_pairs}
        writers = [new for new in self._compiled.statements if name in new.writes]
        return any(writer in paired or writer.kind == "arg" for writer in writers)

    def _find_initial_value(self, name: str) -> ValueFactory | None:
        """Return a factory of the value of `name`, if one default or literal determines it."""
        statements, resume_index = self._compiled.statements, self._correspondence.new_index
        loops = shape.get_enclosing_loops(statements, resume_index)
        earlier_uses = [
            index
            for index, statement in enumerate(statements)
            if name in statement.reads | statement.writes
            if index < resume_index or loops & shape.get_enclosing_loops(statements, index)
        ]
        writer_indexes = [index for index in earlier_uses if name in statements[index].writes]
        if len(writer_indexes) != 1:
            return None
        writer = statements[writer_indexes[0]]
        if writer.kind == "arg":
            return self._default_factories.get(name)
        literal = shape.get_assigned_literal(writer.node)
        if literal is shape.NOT_LITERAL or writer_indexes[0] > resume_index:
            return None
        blocks = shape.get_enclosing_blocks(statements, resume_index)
        if blocks.get(writer.parent_index) != writer.block:
            return None
        if isinstance(literal, list | dict | set) and len(earlier_uses) > 1:
            return None  # Another use may have mutated it.
        return partial(deepcopy, literal)

    def _was_unassigned(self, name: str) -> bool:
        """Return whether the saved code used `name` as the current code does, yet had no value."""
        correspondence = self._correspondence
        old_name = next((old for old, new in self._renames.items() if new == name), name)
        old_uses = [
            index
            for index, statement in enumerate(correspondence.old_statements)
            if old_name in statement.local_names
        ]
        new_uses = {
            index
            for index, statement in enumerate(correspondence.new_statements)
            if name in statement.reads | statement.writes
        }
        pairs = correspondence.pairs
        if {pairs.get(index) for index in old_uses} != new_uses:
            return False
        return not any(correspondence.is_crossing(index, pairs[index]) for index in old_uses)
