"""Splits an expression into its operands, in the order in which Python evaluates them."""

import ast
from copy import copy
from dataclasses import dataclass
from typing import Any

from t2sfsm.states.scripts.compiler.syntax import find_yields


@dataclass
class Operand:
    """A reference to a subexpression: a field of a node, or an item of a list of nodes."""

    container: Any
    key: str | int
    is_callee: bool = False

    @property
    def node(self) -> Any:
        """The subexpression. Assigning replaces it in the container."""
        if isinstance(self.key, int):
            return self.container[self.key]
        return getattr(self.container, self.key)

    @node.setter
    def node(self, node: ast.expr) -> None:
        if isinstance(self.key, int):
            self.container[self.key] = node
        else:
            setattr(self.container, self.key, node)

    @property
    def needs_temporary(self) -> bool:
        """False for a constant, and for a callee that is a name or a dotted name."""
        node = self.node
        if not self.is_callee:
            return not isinstance(node, ast.Constant)
        while isinstance(node, ast.Attribute):
            node = node.value
        return not isinstance(node, ast.Constant | ast.Name)


def list_operands(node: ast.expr) -> list[Operand] | None:
    """Return the operands of `node`, or None if Python does other work between them."""
    operands = _list_children(node)
    if operands is None or any(isinstance(operand.node, ast.Starred) for operand in operands):
        return None
    return operands


def _list_children(node: ast.expr) -> list[Operand] | None:
    match node:
        case ast.BinOp():
            return [Operand(node, "left"), Operand(node, "right")]
        case ast.UnaryOp():
            return [Operand(node, "operand")]
        case ast.Attribute() | ast.NamedExpr():
            return [Operand(node, "value")]
        case ast.Subscript(slice=ast.Slice()) if find_yields(node.slice):
            return None
        case ast.Subscript():
            return [Operand(node, "value"), Operand(node, "slice")]
        case ast.Compare() if not find_yields(node.comparators[1:]):
            return [Operand(node, "left"), *_list_items(node.comparators)]
        case ast.Tuple() | ast.List() | ast.Set():
            return _list_items(node.elts)
        case ast.Dict() if all(node.keys):
            pairs = zip(_list_items(node.keys), _list_items(node.values), strict=True)
            return [operand for pair in pairs for operand in pair]
        case ast.JoinedStr():
            return _list_format_fields(node)
        case ast.Call():
            keywords = [Operand(keyword, "value") for keyword in node.keywords]
            return [Operand(node, "func", is_callee=True), *_list_items(node.args), *keywords]
    return None


def _list_items(nodes: list[Any]) -> list[Operand]:
    return [Operand(nodes, index) for index in range(len(nodes))]


def _list_format_fields(node: ast.JoinedStr) -> list[Operand] | None:
    fields = [part for part in node.values if isinstance(part, ast.FormattedValue)]
    if find_yields([field.format_spec for field in fields]):
        return None
    for field in fields:
        if not find_yields(field):
            # Python formats a field immediately, so the temporary must hold the resulting string.
            field.value = ast.copy_location(ast.JoinedStr([copy(field)]), field)
            field.conversion = -1
            field.format_spec = None
    return [Operand(field, "value") for field in fields]
