"""The parsers of the statements between `<<` and `>>`."""

import re

from t2sfsm.yarn.compiler.parser.expressions import Tokens
from t2sfsm.yarn.compiler.parser.lines import skip_whitespace
from t2sfsm.yarn.compiler.tree import (
    Assignment,
    CallStatement,
    Declaration,
    Enumeration,
    Expression,
    HostCommand,
    Jump,
    get_constant,
)
from t2sfsm.yarn.compiler.values import Value
from t2sfsm.yarn.errors import SourceLine

KEYWORDS = (
    "if", "elseif", "else", "endif", "once", "endonce", "enum", "case", "endenum",
    "set", "declare", "jump", "detour", "return",
)  # fmt: skip
# `stop` is a keyword only without arguments, and `call` only before a function call.
KEYWORD_PATTERN = re.compile(
    rf"""<<\s*({"|".join(KEYWORDS)}|stop(?=\s*>>)|call(?=\s+[^\s(){{}}>"]+\s*\())(?![\w.-])"""
)
TITLE_PATTERN = re.compile(r"[^\s\[\]<>{}|:#$\"]+")

_COMMAND_DELIMITER = re.compile(r"\{|>>")


def _close_statement(tokens: Tokens, start: int) -> str:
    """Require `>>`, and return the source from `start` to the end of it."""
    return tokens.source_line.text[start : tokens.expect_closing_token(">>")]


def parse_assignment(tokens: Tokens, start: int) -> Assignment:
    source_line = tokens.source_line
    variable = tokens.parse_name("variable", "a variable such as $gold")
    operator, operator_offset = tokens.text, tokens.offset
    if operator not in ("=", "to", "+=", "-=", "*=", "/=", "%="):
        raise tokens.make_unexpected_error("=, to, +=, -=, *=, /= or %=")
    tokens.advance()
    value = tokens.parse_expression()
    if operator not in ("=", "to"):
        value = Expression("operator", operator[0], source_line, operator_offset, (variable, value))
    return Assignment(source_line, start, _close_statement(tokens, start), variable, value)


def parse_declaration(tokens: Tokens) -> Declaration:
    variable = tokens.parse_name("variable", "a variable such as $gold")
    if not (tokens.accept_token("=") or tokens.accept_token("to")):
        expected = f"an initial value, as in <<declare {variable.name} = 0>>"
        raise tokens.make_unexpected_error(expected)
    value = tokens.parse_expression()
    type_name = None
    if tokens.accept_token("as"):
        type_name = tokens.parse_name("word", "a type").name
    tokens.expect_closing_token(">>")
    return Declaration(variable, value, type_name)


def parse_call(tokens: Tokens, start: int) -> CallStatement:
    call = tokens.parse_expression()
    if call.kind != "call":
        raise call.make_error("<<call>> needs a single function call, as in <<call ring()>>.")
    return CallStatement(tokens.source_line, start, _close_statement(tokens, start), call)


def parse_jump(tokens: Tokens, start: int, is_detour: bool) -> Jump:
    source_line = tokens.source_line
    if tokens.accept_token("{"):
        target = tokens.parse_expression()
        tokens.expect_closing_token("}")
    else:
        title = TITLE_PATTERN.match(source_line.text, tokens.offset)
        if title is None:
            raise tokens.make_unexpected_error("a node title, or an {expression} that returns one")
        target = Expression("constant", "", source_line, tokens.offset, value=title[0])
        tokens.end = title.end()
    tokens.advance()
    return Jump(source_line, start, _close_statement(tokens, start), target, is_detour)


def parse_host_command(source_line: SourceLine, start: int) -> HostCommand:
    parts: list[str | Expression] = []
    text = source_line.text
    offset = skip_whitespace(text, start + 2)
    delimiter = _COMMAND_DELIMITER.search(text, offset)
    while delimiter and delimiter[0] == "{":
        tokens = Tokens(source_line, delimiter.end())
        parts += text[offset : delimiter.start()], tokens.parse_expression()
        offset = tokens.expect_closing_token("}")
        delimiter = _COMMAND_DELIMITER.search(text, offset)
    if delimiter is None:
        message = "This command is never closed. End it with >> on the same line."
        raise source_line.make_error(start, message)
    parts.append(text[offset : delimiter.start()].rstrip())
    if parts == [""]:
        raise source_line.make_error(start, "This command is empty.")
    return HostCommand(source_line, start, text[start : delimiter.end()], tuple(parts))


class EnumParser:
    """The parser of one enum. Its constructor parses the rest of `<<enum NAME>>`."""

    def __init__(self, tokens: Tokens) -> None:
        name = tokens.parse_name("word", "a name for the enum")
        tokens.expect_closing_token(">>")
        self.enum = Enumeration(name.name, name.source_line, name.offset)
        self._raw_type: type | None = None
        self._raw_values: set[Value] = set()

    def parse_case(self, tokens: Tokens) -> None:
        case = tokens.parse_name("word", "a name for the case")
        cases = self.enum.cases
        if case.name in cases:
            raise case.make_error(f"{self.enum.name} already has a case {case.name}.")
        cases[case.name] = float(len(cases))
        raw_value = None
        if tokens.accept_token("="):
            expression = tokens.parse_expression()
            raw_value = get_constant(expression)
            if not isinstance(raw_value, str | float):
                raise expression.make_error("A raw value must be a constant number or string.")
        tokens.expect_closing_token(">>")
        self._raw_type = self._raw_type or type(raw_value)
        if type(raw_value) is not self._raw_type:
            problem = f"The raw values of {self.enum.name} have different types."
            raise case.make_error(f"{problem} Give every case a number, a string, or no value.")
        if raw_value in self._raw_values:
            raise case.make_error(f"Another case of {self.enum.name} has this raw value.")
        if raw_value is not None:
            cases[case.name] = raw_value
            self._raw_values.add(raw_value)
