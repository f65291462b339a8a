"""The flattening of nodes into the list of elements that an outline describes."""

from typing import NamedTuple

from t2sfsm.yarn.compiler import tree
from t2sfsm.yarn.compiler.tree import END, DialogueLine, Node

ROOT = -1
"""The parent index of a node's own element."""
NO_BRANCH = -1


class Element(NamedTuple):
    """A node, a statement or a branch of the compiled program."""

    node: Node
    statement_index: int
    kind: str
    parent: int
    source: str
    text: str = ""
    subject: str = ""
    """The variable that it sets, or the command or function that it calls."""
    tag: str = ""
    """Its `#line:` id or subtitle, if the script has one."""
    key: str = ""
    """The key under which its views are counted, if they are."""
    branch_index: int = NO_BRANCH


def flatten_nodes(nodes: list[Node]) -> list[Element]:
    """Return the elements of `nodes` in source order, so that each follows its parent."""
    elements: list[Element] = []
    for node in nodes:
        condition = source = node.headers.get("when", "")
        if node.statements:
            source += node.statements[0].normalized_source
        element = Element(node, END, "node", ROOT, source, condition)
        if node.guard:
            element = element._replace(tag=node.subtitle, key=node.key)
        elements.append(element)
        pending_indices = {statement: index for index, statement in enumerate(node.statements)}
        _append_block(node, node.statements, pending_indices, elements)
    return elements


def _append_block(
    node: Node,
    block: list[tree.Statement],
    pending_indices: dict[tree.Statement, int],
    elements: list[Element],
) -> None:
    """Append `block` as children of the last element, and remove it from `pending_indices`."""
    parent = len(elements) - 1
    for statement in block:
        index = pending_indices.pop(statement, None)
        if index is None:  # `node.statements` includes nested statements, already appended
            continue
        if isinstance(statement, DialogueLine):
            elements.append(_make_line_element(node, index, parent, statement))
            continue
        if isinstance(statement, tree.Options) and statement.prompt:
            elements.append(_make_line_element(node, index, parent, statement.prompt))
        kind, subject = _classify_statement(statement)
        if not isinstance(statement, tree.Branching):
            source = statement.normalized_source
            elements.append(Element(node, index, kind, parent, source, source, subject))
            continue
        source = "\n".join([branch.normalized_source for branch in statement.branches])
        statement_element_index = len(elements)
        elements.append(Element(node, index, kind, parent, source))
        for branch_index, branch in enumerate(statement.branches):
            element = _make_branch_element(node, index, statement_element_index, branch, kind)
            elements.append(element._replace(branch_index=branch_index))
            _append_block(node, branch.body, pending_indices, elements)


def _make_line_element(node: Node, index: int, parent: int, line: DialogueLine) -> Element:
    key = ""
    if line.guard and line.guard.once:
        key = line.id
    source = line.normalized_source
    return Element(node, index, "line", parent, source, line.template, "", _get_tag(line), key)


def _make_branch_element(
    node: Node, index: int, parent: int, branch: tree.Branch, parent_kind: str
) -> Element:
    source, key = branch.normalized_source, ""
    if parent_kind == "group" or (branch.guard and branch.guard.once):
        key = branch.key
    if parent_kind == "options" and branch.line:
        text, tag = branch.line.template, _get_tag(branch.line)
        return Element(node, index, "option", parent, source, text, tag=tag, key=key)
    if parent_kind == "group":
        return Element(node, index, "item", parent, source, key=key)
    if branch.body:
        source += branch.body[0].normalized_source
    return Element(node, index, "clause", parent, source, key=key)


def _get_tag(line: DialogueLine) -> str:
    if line.is_tagged:
        return line.id
    return ""


def _classify_statement(statement: tree.Statement) -> tuple[str, str]:
    """Return the kind and the subject of `statement`. Both are stored data."""
    match statement:
        case tree.Assignment():
            return "set", statement.variable.name
        case tree.CallStatement():
            return "call", statement.call.name
        case tree.HostCommand():
            name = "".join(statement.normalized_source[2:-2].split()[:1])
            if name == "wait":  # which has no lasting effect, so an edit may move it
                return "wait", name
            return "command", name
        case tree.Jump(is_detour=True):
            return "detour", ""
        case tree.Jump():
            return "jump", ""
        case tree.Return():
            return "leave", ""
        case tree.Options():
            return "options", ""
        case tree.LineGroup():
            return "group", ""
    return "if", ""
