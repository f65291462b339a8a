"""The parser of a file into nodes, which also indexes and links their statements."""

import re

from t2sfsm.yarn.compiler.parser.blocks import parse_body
from t2sfsm.yarn.compiler.parser.expressions import Tokens
from t2sfsm.yarn.compiler.parser.lines import is_line_end, parse_guard, skip_whitespace
from t2sfsm.yarn.compiler.parser.statements import TITLE_PATTERN
from t2sfsm.yarn.compiler.tree import Guard, Node, Program, Statement, get_branches, get_lines
from t2sfsm.yarn.errors import Report, SourceLine, YarnError

_HEADER = re.compile(r"\s*([^\s:]+)\s*:\s*")
_DELIMITER = re.compile(r"\s*(---|===)\s*(//.*)?$")
_TEXT_BEFORE_COMMENT = re.compile(r'(?:"(?:[^"\\]|\\.)*+"?|[^/]|/(?!/))*+')


def parse_nodes(source_lines: list[SourceLine], program: Program, report: Report) -> None:
    """Add the nodes of one file to `program`, recovering from each error."""
    headers: list[SourceLine] = []  # including the `---` line
    body: list[SourceLine] | None = None
    for source_line in source_lines:
        delimiter = _DELIMITER.match(source_line.text)
        if body is None:
            if _is_header_line(source_line.text, is_first=not headers):
                headers.append(source_line)
            if delimiter and delimiter[1] == "---":
                body = []
        elif delimiter is None:
            body.append(source_line)
        elif delimiter[1] == "===":
            _add_node(headers, body, program, report)
            headers, body = [], None
        else:
            title_index = _find_trailing_title(body)
            if title_index is None:
                body.append(source_line)
                continue
            message = "The node above never ends. Put === before this line."
            report.add_error(body[title_index], 0, message)
            _add_node(headers, body[:title_index], program, report)
            headers, body = [*body[title_index:], source_line], []
    if body is not None:
        report.add_error(headers[0], 0, "This node never ends. Put === on a line after its body.")
        _add_node(headers, body, program, report)
    elif headers:
        message = "A node is `title: Name`, a line of ---, its body, then ===."
        report.add_error(headers[0], 0, message)


def _is_header_line(text: str, is_first: bool) -> bool:
    """Return whether a line outside a body is not blank, a comment or a file's hashtag."""
    offset = skip_whitespace(text, 0)
    return not is_line_end(text, offset) and not (is_first and text[offset] == "#")


def _find_trailing_title(body: list[SourceLine]) -> int | None:
    """Return the index of a `title:` line, if `body` ends with the headers of another node."""
    for index in reversed(range(len(body))):
        header = _HEADER.match(body[index].text)
        if header is None:
            break
        if header[1] == "title":
            return index
    return None


def _add_node(
    headers: list[SourceLine], body: list[SourceLine], program: Program, report: Report
) -> None:
    node = Node("", headers[0], {}, None)
    for source_line in headers[:-1]:
        try:
            _parse_header(source_line, node)
        except YarnError as error:
            report.add_exception(error)
    if "title" not in node.headers:
        message = "This node has no title. Add `title: Name`, in lower case."
        report.add_error(node.source_line, 0, message)
    _index_block(parse_body(body, program, report), node)
    _link_branch_ends(node)
    program.nodes.append(node)


def _parse_header(source_line: SourceLine, node: Node) -> None:
    header = _HEADER.match(source_line.text)
    if header is None:
        message = "Expected a header such as `title: Name`, or --- to begin the body."
        raise source_line.make_error(0, message)
    key, offset = header[1], header.end()
    value = _strip_comment(source_line.text[offset:]).strip()
    if key == "when":
        node.guard = node.guard or Guard()
        node.headers[key] = f"{node.headers.get(key, '')} {value}".strip()
        uncommented_line = source_line._replace(text=_strip_comment(source_line.text))
        _parse_when_header(Tokens(uncommented_line, offset), node.guard)
        return
    if key == "title" and key in node.headers:
        message = "This node has a title already. Is its --- or === missing?"
        raise source_line.make_error(0, message)
    node.headers[key] = value
    if key == "title":
        node.title, node.source_line = value, source_line
        if not TITLE_PATTERN.fullmatch(value):
            message = 'A title is one word, without any of [ ] < > { } | : # $ ".'
            raise source_line.make_error(offset, message)
    elif key == "tracking" and value not in ("always", "never"):
        raise source_line.make_error(offset, f"tracking must be always or never; got {value!r}.")


def _strip_comment(text: str) -> str:
    return _TEXT_BEFORE_COMMENT.match(text)[0]  # type: ignore[index]


def _parse_when_header(tokens: Tokens, guard: Guard) -> None:
    if tokens.text == "once":
        guard.conditions += parse_guard(tokens).conditions
        guard.once = True
    elif not tokens.accept_token("always"):
        guard.conditions += (tokens.parse_expression(),)
    if tokens.text:
        raise tokens.make_unexpected_error("the end of the condition")


def _index_block(block: list[Statement], node: Node) -> None:
    """Append the statements of `block` to `node` depth first, and link each to its successor."""
    previous = None
    for statement in block:
        if previous is not None:
            previous.next_index = len(node.statements)
        previous = statement
        node.statements.append(statement)
        node.lines += get_lines(statement)
        for branch in get_branches(statement):
            if branch.body:
                branch.first_index = len(node.statements)
                _index_block(branch.body, node)


def _link_branch_ends(node: Node) -> None:
    """Link the end of each branch to the statement after its parent. Parents are linked first."""
    for statement in node.statements:
        for branch in get_branches(statement):
            if branch.body:
                branch.body[-1].next_index = statement.next_index
            else:
                branch.first_index = statement.next_index
