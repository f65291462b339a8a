"""Routes certain calls in a script through the runtime helpers."""

import ast
from typing import Any

from t2sfsm.states.scripts.compiler.lint import ITERATOR_WRAPPERS
from t2sfsm.states.scripts.compiler.syntax import (
    expand_expression,
    find_yields,
    get_callee_name,
    walk_scope,
)

_ITERATOR_FACTORIES = frozenset({"iter", "reversed", "enumerate", "zip"})


def check_discarded_calls(definition: ast.FunctionDef) -> None:
    """Make a statement such as `walk()` raise if it creates a state and does not yield it."""
    for node in [*walk_scope(definition.body)]:
        match node:
            case ast.Expr(ast.Call() as call) if not find_yields(call):
                name = get_callee_name(call)
                template = f"(_t2_item := X) is None or _t2_check_discarded(_t2_item, {name!r})"
                node.value = expand_expression(template, node, X=call)


def find_call_wrappers(definition: ast.FunctionDef) -> dict[ast.AST, str]:
    """Return the runtime helper for each call whose iterator may have to be saved."""
    wrappers: dict[ast.AST, str] = {}
    retained_values: list[Any] = []
    for node in walk_scope(definition.body):
        if isinstance(node, ast.For) and find_yields(node):
            retained_values.append(node.iter)
            wrappers |= dict.fromkeys(_find_iterable_calls(node.iter), "_t2_adopt")
        elif isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr) and node.value:
            retained_values.append(node.value)
    for node in walk_scope(retained_values):
        match node:
            case ast.Call(ast.Name(name)) if name in _ITERATOR_FACTORIES:
                wrappers[node] = "_t2_call_factory"
    return wrappers


def _find_iterable_calls(node: ast.expr) -> list[ast.AST]:
    """Return the calls in the header of a loop that may return a generator."""
    match node:
        case ast.Call(ast.Name("range" | "reversed")):
            return []
        case ast.Call(_, arguments) if get_callee_name(node) in ITERATOR_WRAPPERS:
            return [call for argument in arguments for call in _find_iterable_calls(argument)]
        case ast.Call():
            return [node]
    return []


class Finalizer(ast.NodeTransformer):
    """Makes the changes that would alter the numbering of temporaries if they came earlier."""

    def __init__(self, call_wrappers: dict[ast.AST, str]) -> None:
        self._call_wrappers = call_wrappers

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        wrapper = self._call_wrappers.pop(node, None)
        if wrapper == "_t2_call_factory":
            node.args = [node.func, *node.args]
            node.func = expand_expression(wrapper, node)
        elif wrapper is not None:
            return expand_expression(f"{wrapper}(X)", node, X=node)
        return node

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST:
        node.simple = 0  # As in `(x): int`, which Python allows for a `nonlocal` name.
        node.annotation = expand_expression("None", node)
        return self.generic_visit(node)

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return node  # Its annotations may be the fields of a dataclass.


class ResumeRemover(ast.NodeTransformer):
    """Makes `_t2_resume` a false constant, so that Python's compiler removes every test of it."""

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id == "_t2_resume" and isinstance(node.ctx, ast.Load):
            return ast.copy_location(ast.Constant(False), node)
        return node
