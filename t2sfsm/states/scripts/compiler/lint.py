"""Finds, before a function runs, the constructs in which a suspended run could not be saved."""

import ast
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from t2sfsm.states.scripts.compiler.syntax import find_yields, get_callee_name, walk_scope

ITERATOR_WRAPPERS = frozenset({"cycle", "enumerate", "filter", "iter", "map", "zip"})
"""The names of the saveable iterators that hold their arguments' iterators."""


class Reference(NamedTuple):
    """A dotted name whose value, or the result of calling it, a suspended run holds."""

    line: int
    statement: str
    """`with`, `for` or `yield from`."""
    name_parts: tuple[str, ...]
    is_called: bool


@dataclass
class Findings:
    """What the source alone shows. The rewriter reports the unsupported yields separately."""

    problems: list[tuple[int, str]] = field(default_factory=list)
    """Line numbers, each with a description and a hint."""
    references: list[Reference] = field(default_factory=list)
    has_cleanup: bool = False
    """Whether a yield is inside `try` or `with`, so that closing the generator runs code."""
    is_reported: bool = False


def inspect_definition(definition: ast.FunctionDef) -> Findings:
    """Return the findings for a function that has not been rewritten."""
    findings = Findings()
    for node in walk_scope(definition.body):
        if not find_yields(node):
            continue
        match node:
            case ast.For():
                _inspect_operand(node.iter, "for", findings)
            case ast.YieldFrom():
                _inspect_operand(node.value, "yield from", findings)
            case ast.With():
                findings.has_cleanup = True
                for item in node.items:
                    _inspect_operand(item.context_expr, "with", findings)
            case ast.Try() | ast.TryStar():
                findings.has_cleanup = True
                _inspect_finally(node, findings)
    return findings


def _inspect_operand(node: ast.expr, statement: str, findings: Findings) -> None:
    match node:
        case ast.GeneratorExp():
            problem = f"a `{statement}` over a generator expression. Use a list comprehension"
            findings.problems.append((node.lineno, problem))
        case ast.Call(function, arguments):
            _add_reference(function, statement, findings, is_called=True)
            if get_callee_name(node) in ITERATOR_WRAPPERS:
                for argument in arguments:
                    _inspect_operand(argument, statement, findings)
        case _ if statement == "with":
            _add_reference(node, statement, findings, is_called=False)


def _add_reference(node: ast.expr, statement: str, findings: Findings, *, is_called: bool) -> None:
    name_parts = tuple(ast.unparse(node).split("."))
    if all(map(str.isidentifier, name_parts)):
        findings.references.append(Reference(node.lineno, statement, name_parts, is_called))


def _inspect_finally(node: ast.Try | ast.TryStar, findings: Findings) -> None:
    yields = find_yields(node.finalbody)
    if yields and _has_early_exit([*node.body, *node.handlers, *node.orelse]):
        problem = (
            "a `finally` that is entered by `return`, `raise`, `break` or `continue`. "
            "Yield after the block"
        )
        findings.problems.append((yields[0].lineno, problem))


def _has_early_exit(statements: list[Any]) -> bool:
    nodes = list(walk_scope(statements))
    loops = [node.body for node in nodes if isinstance(node, ast.For | ast.While)]
    nodes_in_loops = set(walk_scope(loops))
    for node in nodes:
        if isinstance(node, ast.Return | ast.Raise):
            return True
        if isinstance(node, ast.Break | ast.Continue) and node not in nodes_in_loops:
            return True
    return False
