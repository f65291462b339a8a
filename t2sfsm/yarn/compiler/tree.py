"""The syntax tree of a compiled program: nodes of indexed statements, and their expressions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256

from t2sfsm.yarn.compiler.values import Value
from t2sfsm.yarn.errors import SourceLine, YarnError

END = -1
"""The statement index that stands for the end of a node."""


def compute_digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:8]


@dataclass(slots=True, eq=False)
class Expression:
    """`kind` is constant, variable, case, call or operator, and `name` identifies which one."""

    kind: str
    name: str
    source_line: SourceLine
    offset: int
    operands: tuple[Expression, ...] = ()
    value: Value = False
    """The value of a constant or an enum case."""
    height: int = 1
    type: str | None = None
    """The return type of a call, if inference determined it."""

    def list_subexpressions(self) -> list[Expression]:
        """Return this expression and all of its descendants, breadth first."""
        expressions = [self]
        for expression in expressions:
            expressions += expression.operands
        return expressions

    def make_error(self, message: str) -> YarnError:
        return self.source_line.make_error(self.offset, message)


def get_constant(expression: Expression) -> Value | None:
    """Return the value of a literal, which may be a negative number, or else None."""
    if expression.kind == "constant":
        return expression.value
    if expression.kind == "operator" and expression.name == "negate":
        operand = expression.operands[0]
        if operand.kind == "constant" and type(operand.value) is float:
            return -operand.value
    return None


@dataclass(slots=True, eq=False)
class Guard:
    """The conditions on a line, an option, a block or a member of a node group."""

    conditions: tuple[Expression, ...] = ()
    once: bool = False

    @property
    def complexity(self) -> int:
        """The score by which saliency strategies rank the candidates of a group."""
        score = self.once + len(self.conditions)
        for condition in self.conditions:
            for part in condition.list_subexpressions():
                score += part.kind == "operator" and part.name in ("and", "or", "xor")
        return score


@dataclass(slots=True, eq=False)
class Statement:
    source_line: SourceLine
    offset: int
    normalized_source: str
    """The source without hashtags and comments. Only an edit to this affects a save."""
    next_index: int = field(default=END, kw_only=True)
    """The index of the statement that runs next, in this block or an enclosing one."""

    def make_error(self, message: str) -> YarnError:
        return self.source_line.make_error(self.offset, message)


@dataclass(slots=True, eq=False)
class DialogueLine(Statement):
    """A line, or the text of an option. `template` has `{0}`, `{1}`… for its `values`."""

    template: str
    values: tuple[Expression, ...]
    guard: Guard | None
    tags: tuple[str, ...]
    tag_offset: int
    """The offset at which a hashtag can be inserted."""
    text_end: int
    """The offset after the text, before any space, condition, hashtag or comment."""
    id: str = ""
    is_tagged: bool = False
    shadowed_id: str = ""


@dataclass(slots=True, eq=False)
class Branch:
    """One alternative of an `if`, a `once`, an option group or a line group."""

    guard: Guard | None
    normalized_source: str
    body: list[Statement]
    line: DialogueLine | None = None
    first_index: int = END
    key: str = ""
    """The key under which its views are counted."""


@dataclass(slots=True, eq=False)
class Branching(Statement):
    branches: list[Branch]


class If(Branching):
    """An `if` or `once` block, which runs the first branch whose guard passes."""

    __slots__ = ()


class LineGroup(Branching):
    """A group of `=>` items. Each branch's body starts with its line."""

    __slots__ = ()


@dataclass(slots=True, eq=False)
class Options(Branching):
    prompt: DialogueLine | None = None


@dataclass(slots=True, eq=False)
class Assignment(Statement):
    variable: Expression
    value: Expression


@dataclass(slots=True, eq=False)
class CallStatement(Statement):
    call: Expression


@dataclass(slots=True, eq=False)
class Jump(Statement):
    target: Expression
    is_detour: bool


@dataclass(slots=True, eq=False)
class Return(Statement):
    """`<<return>>` or `<<stop>>`."""

    is_stop: bool


@dataclass(slots=True, eq=False)
class HostCommand(Statement):
    parts: tuple[str | Expression, ...]


@dataclass(slots=True, eq=False)
class Declaration:
    variable: Expression
    value: Expression
    type: str | None


@dataclass(slots=True, eq=False)
class Enumeration:
    name: str
    source_line: SourceLine
    offset: int
    cases: dict[str, Value] = field(default_factory=dict)


@dataclass(eq=False)
class Node:
    title: str
    source_line: SourceLine
    headers: dict[str, str]
    guard: Guard | None
    """The `when:` conditions of a member of a node group."""
    statements: list[Statement] = field(default_factory=list)
    """The statements of every block, in source order."""
    lines: list[DialogueLine] = field(default_factory=list)
    key: str = ""
    """The title, followed in a node group by the member's subtitle or digest."""

    @property
    def first_index(self) -> int:
        if self.statements:
            return 0
        return END

    @property
    def subtitle(self) -> str:
        """The subtitle of a member of a node group. On another node the header has no meaning."""
        if self.guard is None:
            return ""
        return self.headers.get("subtitle", "")

    @cached_property
    def fingerprint(self) -> str:
        """A hash that ignores headers, layout, comments and hashtags. Saves store it."""
        structure = []
        for statement in self.statements:
            first_indices = [branch.first_index for branch in get_branches(statement)]
            structure.append((statement.normalized_source, statement.next_index, first_indices))
        return sha256(repr(structure).encode()).hexdigest()[:16]


def get_branches(statement: Statement) -> Sequence[Branch]:
    if isinstance(statement, Branching):
        return statement.branches
    return ()


def get_lines(statement: Statement) -> Sequence[DialogueLine]:
    """Return the lines that `statement` itself displays, excluding those of nested statements."""
    if isinstance(statement, DialogueLine):
        return (statement,)
    if isinstance(statement, Options):
        lines = (statement.prompt, *(branch.line for branch in statement.branches))
        return [line for line in lines if line]
    return ()


@dataclass(eq=False)
class Program:
    nodes: list[Node] = field(default_factory=list)
    declarations: list[Declaration] = field(default_factory=list)
    enums: dict[str, Enumeration] = field(default_factory=dict)
    nodes_by_title: dict[str, list[Node]] = field(default_factory=dict)
    nodes_by_key: dict[str, Node] = field(default_factory=dict)
    entry_points: dict[str, list[Node]] = field(default_factory=dict)
    """The nodes for each name that can be played: a title, or `Group.Subtitle`."""
    lines_by_id: dict[str, DialogueLine] = field(default_factory=dict)
    variable_types: dict[str, str] = field(default_factory=dict)
    initial_values: dict[str, Value] = field(default_factory=dict)
    """The initial value of every variable except smart variables."""
    smart_variables: dict[str, Expression] = field(default_factory=dict)
    calls: list[Expression] = field(default_factory=list)
    arity_conflicts: list[tuple[Expression, Expression]] = field(default_factory=list)
    """Each call of an undeclared function whose argument count differs from its first call's."""

    def iterate_statements(self) -> Iterator[Statement]:
        return (statement for node in self.nodes for statement in node.statements)

    @cached_property
    def stored_variable_names(self) -> str:
        """The keys of `initial_values`, separated by spaces."""
        return " ".join(self.initial_values)

    @cached_property
    def line_locations(self) -> dict[str, tuple[Node, int]]:
        """The node and statement index of each line id."""
        return {
            line.id: (node, index)
            for node in self.nodes
            for index, statement in enumerate(node.statements)
            for line in get_lines(statement)
        }
