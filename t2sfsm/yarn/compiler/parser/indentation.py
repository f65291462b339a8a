"""The nesting of lines under `->` and `=>`, by the rules of the official compiler."""

from dataclasses import dataclass
from math import inf

from t2sfsm.yarn.compiler.parser.statements import KEYWORD_PATTERN
from t2sfsm.yarn.errors import Report, SourceLine

_ARROWS = ("->", "=>")
_FULL_WIDTH_SPACE = "\u3000"
_TAB_WIDTH = 8
_BLOCK_DEPTH_CHANGES = frozendict({"if": 1, "once": 1, "endif": -1, "endonce": -1})


@dataclass(slots=True)
class Item:
    """The unparsed source of one statement."""

    source_line: SourceLine
    offset: int
    kind: str
    """A keyword, `<<`, `->` or `=>`. It is empty for dialogue."""
    content_offset: int
    """The offset after `kind`."""
    level: int
    """The number of arrow bodies that contain it."""
    group_break_level: float = inf
    """A blank line above it ends the groups of this level and deeper."""
    is_detached: bool = False
    """Whether it has a warning that a blank line or a comment separates it from its option."""
    paragraph_indent: str = ""
    """The full-width spaces that begin its text, as they begin a paragraph of Japanese."""


def make_item(source_line: SourceLine, offset: int, level: int = 0) -> Item:
    """Classify the statement that starts at `offset`."""
    kind = source_line.text[offset : offset + 2]
    if kind == "<<":
        keyword = KEYWORD_PATTERN.match(source_line.text, offset)
        if keyword:
            return Item(source_line, offset, keyword[1], keyword.end(), level)
    elif kind not in _ARROWS:
        kind = ""
    return Item(source_line, offset, kind, offset + 2, level)


@dataclass(slots=True)
class _Body:
    """The indented lines under an arrow."""

    indent: int
    margin: int
    """The least indentation of its lines. Full-width spaces beyond this belong to the text."""
    has_full_width_indent: bool = False
    """Whether only full-width spaces indent its first line past the arrow."""
    open_block_count: int = 0


def scan_items(source_lines: list[SourceLine], report: Report) -> list[Item]:
    """Return the items of a node's body. Blank lines and comments only affect their levels."""
    scanner = _Scanner(report)
    for source_line in source_lines:
        scanner.add_line(source_line)
    for item, indent, body in scanner.paragraphs:
        item.paragraph_indent = item.paragraph_indent[: indent - body.margin]
    return scanner.items


class _Scanner:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.items: list[Item] = []
        self.open_bodies: list[_Body] = []
        self.arrow_indent: int | None = None  # of the previous line, if it has an arrow
        self.group_break_level = inf
        self.last_dedent: tuple[SourceLine, _Body] | None = None
        """The blank line or comment since the last item that ended a body, and that body."""
        self.paragraphs: list[tuple[Item, int, _Body]] = []
        """Each item in a body that has a `paragraph_indent`, with its indentation."""

    def add_line(self, source_line: SourceLine) -> None:
        text = source_line.text
        offset = len(text) - len(text.lstrip())
        indent = offset + (_TAB_WIDTH - 1) * text.count("\t", 0, offset)
        arrow_indent, self.arrow_indent = self.arrow_indent, None
        is_blank = offset == len(text) or text.startswith("//", offset)
        item = make_item(source_line, offset)
        if offset and text[offset - 1] == _FULL_WIDTH_SPACE and not (is_blank or item.kind):
            item.paragraph_indent = text[len(text[:offset].rstrip(_FULL_WIDTH_SPACE)) : offset]
        if arrow_indent is not None and indent > arrow_indent:
            self.open_body(item, indent, arrow_indent)
        if is_blank:
            self.add_blank_or_comment(source_line, indent, arrow_indent)
        else:
            self.add_item(item, indent)

    def open_body(self, item: Item, indent: int, arrow_indent: int) -> None:
        narrow_indent = indent - len(item.paragraph_indent)
        body = _Body(max(narrow_indent, arrow_indent + 1), narrow_indent)
        if indent - item.source_line.text.count(_FULL_WIDTH_SPACE, 0, item.offset) <= arrow_indent:
            body.margin, body.has_full_width_indent = indent, True
        self.open_bodies.append(body)

    def add_blank_or_comment(
        self, source_line: SourceLine, indent: int, arrow_indent: int | None
    ) -> None:
        bodies = self.open_bodies
        was_in_body = bool(bodies)
        if arrow_indent is not None and indent <= arrow_indent:
            self.last_dedent = source_line, _Body(arrow_indent + 1, arrow_indent + 1)
        # Inside an <<if>> the body continues, where the official compiler would fail.
        while bodies and indent < bodies[-1].indent and bodies[-1].open_block_count <= 0:
            self.last_dedent = source_line, bodies.pop()
        if source_line.text.strip():
            return
        if arrow_indent is not None and indent > arrow_indent:
            hint = "Remove its spaces, or write the option's body there."
            self.report.add_error(source_line, 0, f"This line is indented but empty. {hint}")
        elif arrow_indent is not None or (was_in_body and not bodies):
            self.group_break_level = min(self.group_break_level, len(bodies))

    def add_item(self, item: Item, indent: int) -> None:
        bodies = self.open_bodies
        while bodies and indent < bodies[-1].indent:
            bodies.pop()
        if self.last_dedent:
            self.check_detachment(item, indent, *self.last_dedent)
        if bodies:
            body = bodies[-1]
            body.open_block_count += _BLOCK_DEPTH_CHANGES.get(item.kind, 0)
            body.margin = min(body.margin, indent)
            if item.paragraph_indent:
                self.paragraphs.append((item, indent, body))
        if item.kind in _ARROWS:
            self.arrow_indent = indent
        item.level, item.group_break_level = len(bodies), self.group_break_level
        self.group_break_level, self.last_dedent = inf, None
        self.items.append(item)

    def check_detachment(
        self, item: Item, indent: int, dedent_line: SourceLine, ended_body: _Body
    ) -> None:
        """Warn if `item` is still indented like the body that `dedent_line` ended."""
        if not ended_body.has_full_width_indent:
            indent -= len(item.paragraph_indent)
        if indent >= ended_body.indent:
            problem = f"This is not part of the option above: line {dedent_line.number} ends that."
            message = f"{problem} Remove that line, or indent it too."
            self.report.add_warning(item.source_line, item.offset, message)
            item.is_detached = True
