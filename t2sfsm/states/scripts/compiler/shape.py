"""The shape of a script: its statements as a flat list, which a save stores to detect edits.

A shape has no line numbers, and contains strings only as checksums. Its encoding is part of the
save format.
"""

import ast
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from typing import Any, NamedTuple
from zlib import crc32

from t2sfsm.states.scripts.compiler import syntax

type Shape = tuple[str, ...]
"""One JSON array for each statement."""

_BLOCK_FIELDS = ("body", "handlers", "cases", "orelse", "finalbody")
_COMPOUND_NODES = ast.If | ast.For | ast.While | ast.Try | ast.TryStar | ast.With | ast.Match
_CLAUSE_NODES = ast.ExceptHandler | ast.match_case
_TOKENLESS_NODES = ast.Expr | ast.Attribute | ast.keyword | ast.expr_context | ast.FormattedValue
_EFFECT_NODES = ast.Call | ast.NamedExpr | ast.Yield | ast.YieldFrom
_MAX_WORD_TOKENS = 12


class Suspension(NamedTuple):
    """One `yield` of a statement."""

    number: int
    callee_name: str
    """The name that it calls to create its state, or `""`."""
    operand_temporaries: list[str]
    """The temporaries that hold the parts of the statement that were evaluated before it."""


@dataclass(eq=False)
class Statement:
    """A parameter, a simple statement, or the header of a compound statement."""

    parent_index: int
    """The index of the enclosing statement, or -1."""
    block: str
    """The field of the enclosing statement that contains this one."""
    kind: str
    """The node type of a compound statement, `"arg"` for a parameter, and otherwise `""`."""
    has_effect: bool
    text: str
    """Its tokens. A local starts with `$`, a string with `'`, a word of a string with `~`, and any
    other constant with `#`."""
    block_temporary: str = ""
    """The temporary that holds the iterator of a `for`, or the context managers of a `with`."""
    suspensions: list[Suspension] = field(default_factory=list)

    # These are not saved, so only the statements of the current code have them.
    node: Any = None
    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()
    definite_writes: frozenset[str] = frozenset()
    """The locals that are assigned on every path through the statement."""

    @cached_property
    def local_names(self) -> list[str]:
        """The locals that it mentions, in order."""
        return [token[1:] for token in self.text.split() if token[0] == "$"]

    @cached_property
    def anonymous_tokens(self) -> tuple[str, ...]:
        """Its tokens, with each local as `$`."""
        return tuple("$" if token[0] == "$" else token for token in self.text.split())

    @cached_property
    def structure(self) -> tuple[str, ...]:
        """Its anonymous tokens, with each run of constants as one `#`."""
        tokens: list[str] = []
        for is_constant, run in groupby(self.anonymous_tokens, lambda token: token[0] in "#'~"):
            if is_constant:
                tokens.append("#")
            else:
                tokens += run
        return tuple(tokens)


def encode_shape(statements: list[Statement]) -> Shape:
    """Return the saved form of `statements`."""
    return tuple(map(_encode_statement, statements))


def _encode_statement(statement: Statement) -> str:
    position = [statement.parent_index, statement.block]
    content = [statement.kind, int(statement.has_effect), statement.text]
    temporaries = [statement.block_temporary, statement.suspensions]
    return json.dumps([*position, *content, *temporaries], separators=(",", ":"))


def decode_shape(shape: Shape) -> list[Statement]:
    """Return the statements that `encode_shape` was given."""
    statements: list[Statement] = []
    for *fields, suspensions in map(json.loads, shape):
        statement = Statement(*fields)
        if not -1 <= statement.parent_index < len(statements):
            raise ValueError(f"a script statement has parent_index={statement.parent_index}")
        statement.suspensions = [Suspension(*values) for values in suspensions]
        statements.append(statement)
    return statements


def find_suspension(statements: list[Statement], yield_number: int) -> tuple[int, int]:
    """Return the index of the statement that has a yield, and the yield's ordinal in it."""
    for index, statement in enumerate(statements):
        for ordinal, suspension in enumerate(statement.suspensions):
            if suspension.number == yield_number:
                return index, ordinal
    raise ValueError(f"a script has no yield number {yield_number!r}")


def get_enclosing_blocks(statements: list[Statement], index: int) -> dict[int, str]:
    """Map each statement around `index`, innermost first and ending in -1, to the block's name."""
    blocks = {}
    while index >= 0:
        statement = statements[index]
        blocks[statement.parent_index] = statement.block
        index = statement.parent_index
    return blocks


def get_enclosing(statements: list[Statement], index: int, *kinds: str) -> set[int]:
    """Return the statements of one of `kinds` whose body contains the statement at `index`."""
    return {
        outer_index
        for outer_index, block in get_enclosing_blocks(statements, index).items()
        if outer_index >= 0 and block == "body" and statements[outer_index].kind in kinds
    }


def get_enclosing_loops(statements: list[Statement], index: int) -> set[int]:
    """Return the loops that may run the statement at `index` again."""
    return get_enclosing(statements, index, "For", "While")


NOT_LITERAL = sentinel("NOT_LITERAL")


def get_assigned_literal(node: ast.AST) -> Any:
    """Return the value in a statement `name = literal`, or `NOT_LITERAL` for any other."""
    match node:
        case ast.Assign([ast.Name()], value) | ast.AnnAssign(ast.Name(), _, ast.expr() as value):
            try:
                return ast.literal_eval(value)
            except ValueError, TypeError:
                return NOT_LITERAL
    return NOT_LITERAL


class StatementReader:
    """Lists the statements of a function. The rewriter adds their temporaries afterwards."""

    def __init__(
        self, definition: ast.FunctionDef, variables: tuple[str, ...], class_name: str
    ) -> None:
        self.statements: list[Statement] = []
        self.reads_after_yield: dict[int, frozenset[str]] = {}
        """For each yield's number, the locals that the rest of its statement reads."""
        self._variables = frozenset(variables)
        self._class_name = class_name
        self._yield_numbers = syntax.number_yields(definition)
        for node in syntax.list_parameters(definition.args):
            name = syntax.mangle_name(node.arg, class_name)
            parameter = Statement(-1, "body", "arg", False, f"${name}", node=node)
            parameter.writes = parameter.definite_writes = frozenset({name})
            self.statements.append(parameter)
        self._read_block(definition.body, -1, "body")
        for statement in self.statements:
            if self._defines_constant(statement):
                statement.has_effect = False

    def _read_block(self, nodes: list[Any], parent_index: int, block: str) -> frozenset[str]:
        """Append the statements of a block, and return the locals that it definitely assigns."""
        assigned: frozenset[str] = frozenset()
        for node in nodes:
            index = len(self.statements)
            statement = self._read_statement(node, parent_index, block)
            self.statements.append(statement)
            if statement.kind:
                writes_by_block = {
                    name: self._read_block(getattr(node, name, []), index, name)
                    for name in _BLOCK_FIELDS
                }
                if isinstance(node, ast.If):
                    statement.definite_writes = writes_by_block["body"] & writes_by_block["orelse"]
                elif isinstance(node, ast.With):
                    statement.definite_writes = statement.writes | writes_by_block["body"]
            assigned |= statement.definite_writes
        return assigned

    def _read_statement(self, node: Any, parent_index: int, block: str) -> Statement:
        if isinstance(node, _COMPOUND_NODES | _CLAUSE_NODES):
            kind = type(node).__name__
            parts = [value for name, value in ast.iter_fields(node) if name not in _BLOCK_FIELDS]
            has_effect = any(isinstance(part, _EFFECT_NODES) for part in _walk_nodes(parts))
        else:
            kind = ""
            parts = [node]
            has_effect = not _is_idle_statement(node)
        text = " ".join([kind, *self._tokenize(parts)]).removeprefix(" ")
        statement = Statement(parent_index, block, kind, has_effect, text, node=node)
        nodes = list(_walk_nodes(parts))
        statement.reads = self._find_reads(nodes)
        statement.writes = self._find_writes(nodes)
        match node:
            case ast.Assign(targets) | ast.AnnAssign(targets, _, ast.expr()):
                statement.definite_writes = self._find_writes(list(_walk_nodes(targets)))
            case ast.FunctionDef() | ast.ClassDef():
                statement.definite_writes = self._find_locals([node])
            case ast.Import() | ast.ImportFrom():
                statement.definite_writes = statement.writes
        for yield_node in syntax.find_yields(parts):
            number = self._yield_numbers[yield_node]
            other_nodes = set(nodes).difference(ast.walk(yield_node))
            self.reads_after_yield[number] = self._find_reads(list(other_nodes))
            callee_name = syntax.get_callee_name(yield_node.value)
            statement.suspensions.append(Suspension(number, callee_name, []))
        return statement

    def _find_locals(self, nodes: list[ast.AST]) -> frozenset[str]:
        names = set()
        for node in nodes:
            if isinstance(node, ast.Attribute | ast.keyword | ast.arg):
                continue
            for field_name in ("id", "name", "asname", "rest"):
                name = getattr(node, field_name, None)
                if isinstance(name, str):
                    names.add(syntax.mangle_name(name.partition(".")[0], self._class_name))
        return self._variables & names

    def _find_reads(self, nodes: list[ast.AST]) -> frozenset[str]:
        loads = [node for node in nodes if _has_context(node, ast.Load, ast.Del)]
        loads += [node.target for node in nodes if isinstance(node, ast.AugAssign)]
        return self._find_locals(loads)

    def _find_writes(self, nodes: list[ast.AST]) -> frozenset[str]:
        return self._find_locals([node for node in nodes if not _has_context(node, ast.Load)])

    def _defines_constant(self, statement: Statement) -> bool:
        """Return whether it assigns an immutable literal to a local that nothing else assigns."""
        literal = get_assigned_literal(statement.node)
        if literal is NOT_LITERAL or isinstance(literal, list | dict | set):
            return False
        return sum(bool(statement.writes & other.writes) for other in self.statements) == 1

    def _tokenize(self, node: Any) -> Iterator[str]:
        match node:
            case list():
                for item in node:
                    yield from self._tokenize(item)
            case ast.Constant(value=str(text)):
                yield from _tokenize_string(text)
            case ast.Constant(value=value):
                yield f"#{value!a}".replace(" ", "_")
            case ast.UnaryOp(ast.USub(), ast.Constant(value=value)):
                yield f"#-{value!a}".replace(" ", "_")
            case ast.Name(id=name):
                name = syntax.mangle_name(name, self._class_name)
                if name in self._variables:
                    name = f"${name}"
                yield name
            case ast.YieldFrom(value):  # `yield state` and `yield from state` are interchangeable.
                yield "Yield"
                yield from self._tokenize(value)
            case ast.AST():
                if not isinstance(node, _TOKENLESS_NODES):
                    yield type(node).__name__
                for _, value in ast.iter_fields(node):
                    yield from self._tokenize(value)
            case str():
                yield f".{node}"


def _tokenize_string(text: str) -> Iterator[str]:
    if not text:
        return
    yield f"'{_compute_checksum(text):x}"
    runs = groupby(text.lower(), str.isalnum)
    words = ["".join(run) for is_word, run in runs if is_word]
    for word in words[:_MAX_WORD_TOKENS]:
        yield f"~{_compute_checksum(word) % 4096:x}"


def _compute_checksum(text: str) -> int:
    return crc32(text.encode(errors="surrogatepass"))


def _has_context(node: ast.AST, *context_types: type) -> bool:
    return isinstance(getattr(node, "ctx", None), context_types)


def _walk_nodes(value: Any) -> Iterator[ast.AST]:
    if isinstance(value, ast.AST):
        yield from ast.walk(value)
    elif isinstance(value, list):
        for item in value:
            yield from _walk_nodes(item)


def _is_idle_statement(node: ast.AST) -> bool:
    """Return whether a statement is `pass`, a constant, a bare `yield` or `yield Wait(...)`."""
    match node:
        case ast.Pass() | ast.Global() | ast.Nonlocal() | ast.Expr(ast.Constant()):
            return True
        case ast.Expr(ast.Yield(value) | ast.YieldFrom(value)):
            return value is None or syntax.get_callee_name(value) == "Wait"
    return False
