"""Queries and templates over Python's syntax tree."""

import ast
from collections.abc import Iterator
from typing import Any

type YieldNode = ast.Yield | ast.YieldFrom

_FUNCTION_NODES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)


def _get_children(node: Any) -> list[Any]:
    """Return the children of a node or list in source order, without nested function bodies."""
    children = node or ()
    if isinstance(node, ast.Dict):
        children = [part for pair in zip(node.keys, node.values, strict=True) for part in pair]
    elif isinstance(node, _FUNCTION_NODES):
        children = [value for name, value in ast.iter_fields(node) if name != "body"]
    elif isinstance(node, ast.AST):
        children = [value for _, value in ast.iter_fields(node)]
    return [child for child in children if child and isinstance(child, (ast.AST, list))]


def walk_scope(nodes: list[Any]) -> Iterator[ast.AST]:
    """Yield `nodes` and their descendants, without the bodies of nested functions."""
    pending = [*nodes]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.AST):
            yield node
        pending += _get_children(node)


def find_yields(node: Any) -> list[YieldNode]:
    """Return the yields of a node or list in source order. The result is cached on a node."""
    yields: list[YieldNode] | None = getattr(node, "yields", None)
    if yields is not None:
        return yields
    yields = []
    if isinstance(node, (ast.Yield, ast.YieldFrom)):
        yields.append(node)
    for child in _get_children(node):
        yields += find_yields(child)
    if isinstance(node, ast.AST):
        vars(node)["yields"] = yields
    return yields


def number_yields(definition: ast.FunctionDef) -> dict[YieldNode, int]:
    """Return the number of each yield of a function, counting from 1."""
    return {node: number for number, node in enumerate(find_yields(definition.body), 1)}


def list_parameters(arguments: ast.arguments) -> list[ast.arg]:
    """Return the parameters of a function in the order of its signature."""
    positional = (*arguments.posonlyargs, *arguments.args)
    parameters = (*positional, arguments.vararg, *arguments.kwonlyargs, arguments.kwarg)
    return [parameter for parameter in parameters if parameter is not None]


def find_local_names(definition: ast.FunctionDef, class_name: str) -> tuple[str, ...]:
    """Return the parameters and assigned variables of a function in `class_name`, sorted."""
    names: set[str | None] = {parameter.arg for parameter in list_parameters(definition.args)}
    outer_names: set[str] = set()
    comprehension_targets: set[ast.AST] = set()
    for node in walk_scope(definition.body):
        match node:
            case ast.Nonlocal() | ast.Global():
                outer_names.update(node.names)
            case ast.comprehension(target=target):
                comprehension_targets.update(ast.walk(target))
            case ast.Name(id=name, ctx=ast.Store()) if node not in comprehension_targets:
                names.add(name)
            case ast.alias(name=module, asname=alias):
                names.add(alias or module.partition(".")[0])
            case ast.MatchMapping(rest=rest):
                names.add(rest)
            case ast.FunctionDef() | ast.ClassDef() | ast.MatchAs() | ast.MatchStar():
                names.add(node.name)
    return tuple(sorted(mangle_name(name, class_name) for name in names - outer_names if name))


def find_captured_names(definition: ast.FunctionDef, class_name: str) -> set[str]:
    """Return the names used by the lambdas, functions and classes inside a function."""
    names = set()
    for scope in walk_scope(definition.body):
        if isinstance(scope, (*_FUNCTION_NODES, ast.ClassDef)):
            names |= {node.id for node in ast.walk(scope) if isinstance(node, ast.Name)}
    return {mangle_name(name, class_name) for name in names}


def mangle_name(name: str, class_name: str) -> str:
    """Return `name` after Python's private name mangling inside `class_name`."""
    if name.startswith("__") and not name.endswith("__") and class_name.strip("_"):
        return f"_{class_name.lstrip('_')}{name}"
    return name


def get_callee_name(node: ast.AST | None) -> str:
    """Return `name` for a call of `name(...)` or `value.name(...)`, and otherwise `""`."""
    match node:
        case ast.Call(ast.Name(id=name) | ast.Attribute(attr=name)):
            return name
    return ""


def dump_normalized(node: Any) -> str:
    """Serialize code without its layout and comments. Saved fingerprints depend on this format."""
    if isinstance(node, list):
        return f"[{','.join(map(dump_normalized, node))}]"
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if not isinstance(node, ast.AST):
        return ascii(node)
    if isinstance(node, ast.JoinedStr):
        return dump_normalized(node.values)
    fields = [f"{name}={dump_normalized(value)}" for name, value in ast.iter_fields(node) if value]
    return f"{type(node).__name__}({','.join(fields)})"


def expand_statements(template: str, location: Any, **substitutions: Any) -> list[ast.stmt]:
    """Parse `template`, and replace the names in `substitutions` by nodes or lists of statements.

    The new nodes take the line and column of the node `location`.
    """
    line, column = location.lineno, location.col_offset

    def expand_list(nodes: list[Any]) -> list[Any]:
        expanded = []
        for node in map(expand_node, nodes):
            if type(node) is list:
                expanded += node
            else:
                expanded.append(node)
        return expanded

    def expand_node(node: Any) -> Any:
        match node:
            case list():
                return expand_list(node)
            case ast.Name(id=name) | ast.Expr(ast.Name(id=name)) if name in substitutions:
                return substitutions[name] or ast.Pass(lineno=line, col_offset=column)
            case ast.AST():
                fields = vars(node)
                for field in node._fields:
                    fields[field] = expand_node(fields[field])
                if "lineno" in fields:
                    fields.update(lineno=line, col_offset=column)
                    fields.update(end_lineno=line, end_col_offset=column)
        return node

    return expand_list(ast.parse(template).body)


def expand_expression(template: str, location: ast.AST, **substitutions: Any) -> ast.expr:
    """Do as `expand_statements` does, for a template that is an expression."""
    (assignment,) = expand_statements(f"_ = ({template})", location, **substitutions)
    assert isinstance(assignment, ast.Assign)
    return assignment.value
