"""Rewrites expressions that contain a `yield`, and records what a run holds at each one.

While `_t2_resume` holds the number of a yield, the rewritten code evaluates nothing until it
reaches that yield, which clears it. A value that Python would hold on its own stack across a yield,
such as the left side of a sum, is assigned to a named temporary. Each yield stores its number in
`_t2_at`, where a save reads it.

Saves refer to temporaries by name, so the order in which they are numbered is part of the format.
"""

import ast
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from t2sfsm.states.scripts.compiler.operands import list_operands
from t2sfsm.states.scripts.compiler.syntax import (
    YieldNode,
    expand_expression,
    find_yields,
    number_yields,
)


@dataclass(frozen=True)
class ResumePoint:
    """What a run that is suspended at one yield holds, in addition to its locals."""

    line: int
    temporaries: tuple[str, ...]
    normal_exit_flags: tuple[str, ...]
    """Each of these temporaries is true if its `finally` was reached by the end of its `try`."""
    implied_values: dict[str, int]
    """The temporaries whose values follow from being at this yield."""
    unsupported_reason: str | None
    """The construct around the yield that cannot be re-entered, if there is one."""


@dataclass(frozen=True)
class Callee:
    """The function in `receiver.attribute((yield))`, which Python looks up before it suspends."""

    receiver: str
    """The temporary that holds the receiver."""
    attribute: str
    is_receiver_fixed: bool
    """Whether the receiver is a name that cannot be assigned while the run is suspended."""


class ExpressionRewriter:
    """Rewrites the expressions of one function.

    Args:
        definition: The function.
        rebound_names: The names that a `global` or `nonlocal` statement in its file declares.
        yields_states: Whether the function yields to a state machine, and not to other code.
    """

    def __init__(
        self, definition: ast.FunctionDef, rebound_names: frozenset[str], yields_states: bool
    ) -> None:
        self.resume_points: dict[int, ResumePoint] = {}
        self.temporaries: list[str] = []
        self.optional_temporaries: list[str] = []
        """These are None when a save omits them."""
        self.callees: dict[str, Callee] = {}
        self._rebound_names = rebound_names
        self._yields_states = yields_states
        self._yield_numbers = number_yields(definition)
        self._live_temporaries: list[str] = []
        self._normal_exit_flags: list[str] = []
        self._implied_values: dict[str, int] = {}
        self._unsupported_reason: str | None = None
        self._name_prefix = "_t2_"
        self._name_counts = Counter[str]()

    def _rewrite_expression(self, node: ast.expr) -> ast.expr:
        if not find_yields(node):
            return node
        if self._unsupported_reason is not None:
            number = self._get_first_number(node)
            converted = self._convert_yields(node)
            return expand_expression(f"(_t2_at := {number}, X)[1]", node, X=converted)
        if isinstance(node, ast.Yield | ast.YieldFrom):
            return self._rewrite_yield(node)
        if isinstance(node, ast.IfExp | ast.BoolOp):
            return self._rewrite_branches(node)
        return self._rewrite_operands(node)

    def _rewrite_operands(self, node: ast.expr) -> ast.expr:
        operands = list_operands(node)
        if operands is None:
            with self._mark_unsupported("an expression that cannot be split at a `yield`"):
                return self._rewrite_expression(node)
        last = max(index for index, operand in enumerate(operands) if find_yields(operand.node))
        for index, operand in enumerate(operands[: last + 1]):
            resumes_later = self._format_resume_test([rest.node for rest in operands[index + 1 :]])
            with self._open_scope():
                value = self._rewrite_expression(operand.node)
            if index < last and operand.needs_temporary:
                name = self._create_temporary()
                template = f"{name} if {resumes_later} else ({name} := X)"
                value = expand_expression(template, value, X=value)
            elif index < last and operand.is_callee:
                value = self._rewrite_callee(value, resumes_later)
            operand.node = value
        return node

    def _rewrite_callee(self, node: ast.expr, resumes_later: str) -> ast.expr:
        """Store a named function and its receiver. What a save omits is looked up again."""

        def store_value(value: ast.expr) -> tuple[str, ast.expr]:
            name = self._create_name("callee_")
            self.optional_temporaries.append(name)
            template = f"{name} if {resumes_later} and {name} is not None else ({name} := X)"
            return name, expand_expression(template, value, X=value)

        if isinstance(node, ast.Name) and node.id in self._rebound_names:
            return store_value(node)[1]
        if not isinstance(node, ast.Attribute):
            return node
        is_fixed = isinstance(node.value, ast.Name) and node.value.id not in self._rebound_names
        receiver, node.value = store_value(node.value)
        name, expression = store_value(node)
        self.callees[name] = Callee(receiver, node.attr, is_fixed)
        return expression

    def _rewrite_branches(self, node: ast.IfExp | ast.BoolOp) -> ast.expr:
        if isinstance(node, ast.IfExp):
            resumes_in_body = self._format_resume_test(node.body)
            node.test = self._rewrite_test(node.test, resumes_in_body, [node.body, node.orelse])
            node.body = self._rewrite_expression(node.body)
            node.orelse = self._rewrite_expression(node.orelse)
            return node
        continuing_value = str(isinstance(node.op, ast.And))
        node.values = [
            self._rewrite_test(value, continuing_value, node.values[index + 1 :])
            for index, value in enumerate(node.values)
        ]
        return node

    def _rewrite_test(self, test: ast.expr, resume_value: str, later_nodes: list[Any]) -> ast.expr:
        """Rewrite `test` to give `resume_value` in a run that resumes in `later_nodes`."""
        template = f"({resume_value}) if {self._format_resume_test(later_nodes)} else TEST"
        with self._open_scope():
            return expand_expression(template, test, TEST=self._rewrite_expression(test))

    def _rewrite_yield(self, node: YieldNode, *, stores_number: bool = True) -> ast.expr:
        number = self._yield_numbers[node]
        if isinstance(node, ast.YieldFrom) and not self._yields_states:
            with self._mark_unsupported("a `yield from` in a context manager or an iterator"):
                return self._rewrite_expression(node)
        yielded = self._format_yielded(node)
        has_inner_yield = len(find_yields(node)) > 1
        with self._open_scope():
            value = self._rewrite_expression(node.value or expand_expression("None", node))
        template = f"(_t2_resume := False) if _t2_resume and _t2_resume == {number} else {yielded}"
        if has_inner_yield:  # The inner yield stores its own number first.
            template = f"({template}, _t2_at := {number})[0]"
        elif stores_number:
            template = f"({template}) if (_t2_at := {number}) is not None else None"
        return self._replace_yield(node, template, value)

    def _convert_yields(self, node: ast.AST) -> Any:
        """Make the yields in `node` follow the run protocol, without making them resumable."""
        return _YieldReplacer(find_yields(node), self._convert_yield).visit(node)

    def _convert_yield(self, node: YieldNode) -> ast.expr:
        value = node.value or expand_expression("None", node)
        return self._replace_yield(node, self._format_yielded(node), value)

    def _format_yielded(self, node: YieldNode) -> str:
        """Return the source of what a run yields for `node`, in terms of its operand `X`."""
        match node:
            case _ if not self._yields_states:
                return "X"
            case ast.YieldFrom():
                return "(_t2_delegate(_t2_adopt(X, True)),)"
            case ast.Yield(None | ast.Constant(None)):
                return "X"
        return "(X,)"

    def _replace_yield(self, node: YieldNode, template: str, value: ast.expr) -> ast.expr:
        live = tuple(self._live_temporaries)
        self.resume_points[self._yield_numbers[node]] = ResumePoint(
            node.lineno,
            live,
            tuple(self._normal_exit_flags),
            {name: value for name, value in self._implied_values.items() if name in live},
            self._unsupported_reason,
        )
        if isinstance(node, ast.YieldFrom) and self._yields_states:
            return expand_expression(f"_t2_unwrap((yield ({template})))", node, X=value)
        node.value = expand_expression(template, node, X=value)
        return node

    def _get_first_number(self, node: ast.AST) -> int:
        return self._yield_numbers[find_yields(node)[0]]

    def _format_resume_test(self, nodes: Any) -> str:
        """Return the source of a test for whether the run is resuming at a yield in `nodes`."""
        numbers = [self._yield_numbers[node] for node in find_yields(nodes)]
        if not numbers:
            return "False"
        # After a run has resumed, it evaluates only the first operand.
        return f"(_t2_resume and {min(numbers)} <= _t2_resume <= {max(numbers)})"

    def _create_temporary(self) -> str:
        name = self._create_name("")
        self.temporaries.append(name)
        return name

    def _create_name(self, kind: str) -> str:
        prefix = self._name_prefix + kind
        name = f"{prefix}{self._name_counts[prefix]}"
        self._name_counts[prefix] += 1
        self._live_temporaries.append(name)
        return name

    @contextmanager
    def _open_scope(self) -> Iterator[None]:
        """End the lifetime of the temporaries that are created inside the block."""
        count = len(self._live_temporaries)
        yield
        del self._live_temporaries[count:]

    @contextmanager
    def _mark_unsupported(self, reason: str) -> Iterator[None]:
        outer_reason = self._unsupported_reason
        self._unsupported_reason = outer_reason or reason
        yield
        self._unsupported_reason = outer_reason

    @contextmanager
    def _use_separate_names(self) -> Iterator[None]:
        """Number temporaries in a second sequence, which leaves those in older saves unchanged."""
        outer_prefix = self._name_prefix
        self._name_prefix = "_t2_inner_"
        yield
        self._name_prefix = outer_prefix


class _YieldReplacer(ast.NodeTransformer):
    """Replaces each of `yields` with the result of `replace`, innermost first."""

    def __init__(self, yields: list[YieldNode], replace: Callable[[Any], ast.expr]) -> None:
        self._yields = yields
        self._replace = replace

    def visit(self, node: ast.AST) -> Any:
        self.generic_visit(node)
        if node in self._yields:
            return self._replace(node)
        return node
