"""Finds the source of a function, and verifies that it matches the running code."""

import __future__

import ast
import dis
import inspect
import linecache
import warnings
from functools import lru_cache
from tokenize import TokenError
from types import CodeType
from typing import Any, NamedTuple

from t2sfsm.introspection import iter_nested_code

# The instructions whose operands come from the source, and so reveal an edit to it.
_OPERAND_OPCODES = frozenset(
    (
        *dis.hasconst,
        *dis.hasname,
        *dis.haslocal,
        *dis.hasfree,
        *dis.hascompare,
        dis.opmap["BINARY_OP"],
        dis.opmap["LOAD_SMALL_INT"],
        dis.opmap["LOAD_COMMON_CONSTANT"],
    )
)


class Source(NamedTuple):
    """A function's syntax tree, which the caller may modify, and facts about its file."""

    definition: ast.FunctionDef
    rebound_names: frozenset[str]
    """The names that a `global` or `nonlocal` statement anywhere in the file declares."""


def find_source(code: CodeType) -> Source | None:
    """Return the source of `code`, or None if it has no file or was edited after its import."""
    source = _read_cached_source(code)
    if source is not None:
        return source
    linecache.checkcache(code.co_filename)
    return _read_cached_source(code)


def get_future_flags(code: CodeType) -> int:
    """Return the `compile` flags of the `__future__` imports in the module of `code`."""
    return code.co_flags & __future__.annotations.compiler_flag


def _read_cached_source(code: CodeType) -> Source | None:
    lines = linecache.getlines(code.co_filename)
    try:
        codes, rebound_names = _compile_file("".join(lines), get_future_flags(code))
        definition = _parse_definition(lines, code.co_firstlineno)
    except IndexError, SyntaxError, TokenError, ValueError:
        return None
    file_code = codes.get((code.co_name, code.co_firstlineno))
    if file_code is None or not isinstance(definition, ast.FunctionDef):
        return None
    if not _is_equivalent(code, file_code, definition):
        return None
    return Source(definition, rebound_names)


@lru_cache(maxsize=8)
def _compile_file(text: str, flags: int) -> tuple[dict[tuple[str, int], CodeType], frozenset[str]]:
    with warnings.catch_warnings(action="ignore"):  # The import has already reported them.
        module_code = compile(text, "", "exec", flags, True)
    codes = {(code.co_name, code.co_firstlineno): code for code in iter_nested_code(module_code)}
    rebound_names: set[str] = set()
    for line in text.replace(",", " ").replace(";", " ").splitlines():
        match line.split():
            case ["global" | "nonlocal", *names]:
                rebound_names.update(names)
    return codes, frozenset(rebound_names)


def _parse_definition(lines: list[str], first_line: int) -> ast.stmt:
    block = "".join(inspect.getblock(lines[first_line - 1 :]))
    if not block[0].isspace():
        return ast.parse("\n" * (first_line - 1) + block).body[0]
    # An `if` lets an indented definition parse with its original lines and columns.
    wrapper: Any = ast.parse("\n" * (first_line - 2) + "if 1:\n" + block).body[0]
    definition: ast.stmt = wrapper.body[0]
    return definition


def _is_equivalent(running_code: CodeType, file_code: CodeType, definition: ast.AST) -> bool:
    """Compare two code objects outside `assert` statements, which pytest and `-O` alter."""
    if running_code == file_code:
        return True
    ignored_lines: set[int | None] = {None}
    for node in ast.walk(definition):
        if isinstance(node, ast.Assert):
            ignored_lines.update(range(node.lineno, (node.end_lineno or 0) + 1))
    running_operands = _collect_operands(running_code, ignored_lines)
    return running_operands == _collect_operands(file_code, ignored_lines)


def _collect_operands(code: CodeType, ignored_lines: set[int | None]) -> set[tuple[Any, str]]:
    operands = set()
    for inner_code in iter_nested_code(code):
        for instruction in dis.get_instructions(inner_code):
            value, positions = instruction.argval, instruction.positions
            if instruction.opcode not in _OPERAND_OPCODES or isinstance(value, CodeType | None):
                continue
            if positions is None or positions.lineno in ignored_lines:
                continue
            if type(value) is frozenset:
                value = sorted(map(repr, value))
            operands.add((positions, repr(value)))
    return operands
