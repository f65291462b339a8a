"""Identifiers that survive edits: line ids, node keys and the keys of `once` blocks."""

from collections import Counter

from t2sfsm.yarn.compiler.tree import (
    DialogueLine,
    If,
    Node,
    Program,
    Statement,
    compute_digest,
    get_branches,
    get_lines,
)
from t2sfsm.yarn.errors import Report


def assign_line_ids(program: Program, report: Report) -> None:
    """Give each line the id of its tag, or else a hash of its file name, node title and text."""
    lines_by_id: dict[str, DialogueLine] = {}
    for node in program.nodes:
        for line in node.lines:
            if line.tags:
                _apply_id_tag(line, lines_by_id, report)
    seed_counts: Counter[str] = Counter()
    for node in program.nodes:
        scope = f"{node.source_line.path.stem}\n{node.title}"
        for line in node.lines:
            seed = f"{scope}\n{line.template.lstrip()}"
            while not line.is_tagged and lines_by_id.get(line.id) is not line:
                seed_counts[seed] += 1
                line.id = "line:" + compute_digest(f"{seed}\n{seed_counts[seed]}")
                lines_by_id.setdefault(line.id, line)
            program.lines_by_id[line.id] = line


def _apply_id_tag(line: DialogueLine, lines_by_id: dict[str, DialogueLine], report: Report) -> None:
    tags = [tag for tag in line.tags if tag.startswith(("line:", "shadow:"))]
    if not tags:
        return
    tag = tags[-1]
    kind, _, name = tag.partition(":")
    offset = max(0, line.source_line.text.rfind(tag) - 1)
    if len(tags) > 1 or not name:
        message = "A line has at most one #line:ID or #shadow:ID, with no space in it."
        report.add_error(line.source_line, offset, message)
    elif kind == "shadow":
        line.shadowed_id = f"line:{name}"
    elif tag in lines_by_id:
        message = f"#{tag} is also used at {lines_by_id[tag].source_line}. Remove one of the two."
        report.add_error(line.source_line, offset, message)
    else:
        line.id, line.is_tagged = tag, True
        lines_by_id[tag] = line


def assign_node_keys(program: Program, report: Report) -> None:
    """Give each node and counted branch its key, and fill in the program's indexes of nodes."""
    key_counts: Counter[str] = Counter()
    for node in program.nodes:
        if not node.title:
            continue
        node.key = node.title
        if node.subtitle:
            node.key += f".{node.subtitle}"
            program.entry_points[node.key] = [node]
        elif node.guard:
            content = node.headers["when"] + _identify_block(node.statements)
            node.key = _make_unique_key(node.title, content, key_counts)
        _index_node(node, program, report)
        _assign_branch_keys(node, key_counts)
    program.entry_points |= program.nodes_by_title


def _index_node(node: Node, program: Program, report: Report) -> None:
    group = program.nodes_by_title.setdefault(node.title, [])
    group.append(node)
    first_with_key = program.nodes_by_key.setdefault(node.key, node)
    if group[0] is not node and not (node.guard and group[0].guard):
        hint = "Rename one, or give each a `when:` header to make a group."
        message = f"{node.title} is also defined at {group[0].source_line}. {hint}"
        report.add_error(node.source_line, 0, message)
    elif first_with_key is not node:
        message = f"{node.key} is also defined at {first_with_key.source_line}. Rename one."
        report.add_error(node.source_line, 0, message)


def _assign_branch_keys(node: Node, key_counts: Counter[str]) -> None:
    for statement in node.statements:
        for branch in get_branches(statement):
            if branch.line:
                branch.key = branch.line.id
            elif isinstance(statement, If) and branch.guard and branch.guard.once:
                branch.key = _make_unique_key(node.key, _identify_block(branch.body), key_counts)


def _identify_block(block: list[Statement]) -> str:
    """Return the id of the block's first line, or else the source of its first statement."""
    if not block:
        return ""
    line_ids = (line.id for statement in block for line in get_lines(statement))
    return next(line_ids, block[0].normalized_source)


def _make_unique_key(scope: str, content: str, key_counts: Counter[str]) -> str:
    key = f"{scope}#{compute_digest(content)}"
    key_counts[key] += 1
    if key_counts[key] == 1:
        return key
    return f"{key}-{key_counts[key]}"
