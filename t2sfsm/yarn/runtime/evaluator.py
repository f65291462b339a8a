"""The evaluation of expressions and guards, and the selection of a group's candidate."""

from collections.abc import Sequence
from enum import Enum
from numbers import Real
from random import Random
from typing import Any

from t2sfsm.yarn.compiler.functions import (
    NODE_QUERY_SIGNATURES,
    OPERATORS,
    PURE_FUNCTIONS,
    RANDOM_FUNCTIONS,
    SIGNATURES,
)
from t2sfsm.yarn.compiler.tree import Branch, Expression, Guard, Node, Program
from t2sfsm.yarn.compiler.values import TYPE_NAMES, Value, round_to_float32
from t2sfsm.yarn.errors import suggest_name
from t2sfsm.yarn.runtime.bindings import BindingError
from t2sfsm.yarn.runtime.story_base import StoryBase


class Evaluator:
    """Evaluates a story's expressions and guards, in the context of one frame."""

    def __init__(self, story: StoryBase, context: Any) -> None:
        self.story = story
        self.context = context

    @property
    def rng(self) -> Random:
        """The context's generator. Without one there is no game to save or replay."""
        return getattr(self.context, "rng", None) or Random()

    def evaluate_expression(self, expression: Expression) -> Value:
        try:
            return self._evaluate_recursively(expression)
        except RecursionError:
            message = "This expression depends on itself, through has_any_content or a function."
            raise expression.make_error(message) from None

    def read_variable(self, name: str) -> Value:
        program = self.story.program
        if name in program.smart_variables:
            return self.evaluate_expression(program.smart_variables[name])
        return self.story.memory.values.get(name, program.initial_values[name])

    def evaluate_guard(self, guard: Guard | None, view_key: str) -> bool:
        """Return whether `guard` passes. Yarn evaluates every condition, with no short circuit."""
        if guard is None:
            return True
        results = [self.evaluate_expression(condition) for condition in guard.conditions]
        return all(results) and not (guard.once and view_key in self.story.memory.views)

    def select_candidate[Candidate: (Branch, Node)](
        self, candidates: Sequence[Candidate]
    ) -> Candidate | None:
        """Return the most salient candidate whose guard passes, and count a view of it."""
        eligible = [item for item in candidates if self.evaluate_guard(item.guard, item.key)]
        if not eligible:
            return None
        ranks = [self._rank_candidate(item) for item in eligible]
        best_rank = min(ranks)
        best = [item for item, rank in zip(eligible, ranks, strict=True) if rank == best_rank]
        selected = best[0]
        if len(best) > 1 and self.story.saliency == "random_best_least_recently_seen":
            selected = self.rng.choice(best)
        self.story.memory.count_view(selected.key)
        return selected

    def _rank_candidate(self, candidate: Branch | Node) -> tuple[int, int]:
        """Return the sort key of the story's saliency strategy. The lowest is selected."""
        strategy = self.story.saliency
        view_count = complexity = 0
        if strategy.endswith("least_recently_seen"):
            view_count = self.story.memory.views.get(candidate.key, 0)
        if strategy != "first" and candidate.guard:
            complexity = candidate.guard.complexity
        return view_count, -complexity

    def execute_call(self, call: Expression) -> None:
        """Call a function for its side effects, and ignore its result."""
        if call.name in SIGNATURES:
            self.evaluate_expression(call)
        else:
            self._call_host_function(call, list(map(self.evaluate_expression, call.operands)))

    def _evaluate_recursively(self, expression: Expression) -> Value:
        kind, name = expression.kind, expression.name
        if kind == "constant" or kind == "case":
            return expression.value
        if kind == "variable":
            return self.read_variable(name)
        arguments = [self._evaluate_recursively(operand) for operand in expression.operands]
        if kind == "call" and name not in SIGNATURES:
            return self._evaluate_host_call(expression, arguments)
        if name in NODE_QUERY_SIGNATURES:
            return self._query_node(name, str(arguments[0]))
        try:
            if kind == "operator":
                result = OPERATORS[name](*arguments)
            elif name in PURE_FUNCTIONS:
                result = PURE_FUNCTIONS[name].function(*arguments)
            else:
                result = RANDOM_FUNCTIONS[name].function(self.rng, *arguments)
        except (ValueError, OverflowError) as error:
            raise expression.make_error(f"{name} failed: {error}.") from None
        if isinstance(result, str | bool):
            return result
        return round_to_float32(result)

    def _query_node(self, function_name: str, node_name: str) -> Value:
        if function_name == "has_any_content":
            nodes = self.story.program.entry_points.get(node_name, ())
            return any(self.evaluate_guard(node.guard, node.key) for node in nodes)
        visit_count = self.story.memory.visits.get(node_name, 0)
        if function_name == "visited":
            return visit_count > 0
        return float(visit_count)

    def _evaluate_host_call(self, call: Expression, arguments: list[Value]) -> Value:
        result = self._call_host_function(call, arguments)
        try:
            return convert_from_python(result, call.type, self.story.program)
        except TypeError as error:
            raise call.make_error(f"The result of {call.name}() {error}.") from None

    def _call_host_function(self, call: Expression, values: list[Value]) -> object:
        functions = self.story.functions
        binding = functions.get(call.name)
        if binding is None:
            hint = suggest_name(call.name, [*functions, *SIGNATURES])
            hint = hint or " Add it with @story.function."
            raise call.make_error(f"There is no function {call.name}.{hint}")
        try:
            arguments, keywords = binding.bind_arguments(values, self.context)
        except BindingError as error:
            raise call.make_error(error.format_message(f"{call.name}()")) from None
        return binding.function(*arguments, **keywords)


def convert_from_python(value: object, expected_type: str | None, program: Program) -> Value:
    """Return `value` as a Yarn value of `expected_type`, or of any type if that is None.

    Raises:
        TypeError: With a message that the caller completes by putting a subject before it.
    """
    cases = {}
    if expected_type in program.enums:
        cases = program.enums[expected_type].cases
    converted = value
    if isinstance(converted, Enum):
        converted = cases.get(converted.name, converted.value)
    if isinstance(converted, Real) and not isinstance(converted, bool):
        converted = round_to_float32(converted)  # type: ignore[arg-type]
    if cases:
        if isinstance(converted, str | float) and converted in cases.values():
            return converted
        if isinstance(converted, str) and converted in cases:
            return cases[converted]
        raise TypeError(f"must be a {expected_type} ({', '.join(cases)}), not {value!r}")
    actual_type = TYPE_NAMES.get(type(converted))
    if isinstance(converted, str | float | bool) and expected_type in (None, actual_type):
        return converted
    raise TypeError(f"must be a {expected_type or 'number, string or bool'}, not {value!r}")
