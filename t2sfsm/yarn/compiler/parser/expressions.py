"""A tokenizer and Pratt parser for the expressions in a source line."""

import re
from unicodedata import normalize

from t2sfsm.yarn.compiler.tree import Expression
from t2sfsm.yarn.compiler.values import round_to_float32
from t2sfsm.yarn.errors import SourceLine, YarnError

MAX_HEIGHT = 100

# A name may contain anything but punctuation and spaces, so that combining marks and emoji work.
_PUNCTUATION = (
    r"\s\x00-/:-@\[-^`{-\xa9\xab\xbb\xd7\xf7\u2010-\u206f\u3001-\u3003\uff01-\uff0f\uff1a-\uff20"
)
_NAME = rf"[^0-9{_PUNCTUATION}][^{_PUNCTUATION}]*"
_TOKEN = re.compile(
    rf"""\s*(?: (?P<variable>\${_NAME}) | (?P<number>[0-9]+(?:\.[0-9]+)?)
    | (?P<symbol>>>|[-+*/%<>=!]=|&&|\|\||[-+*/%<>=!^(),}}]) | (?P<string>"(?:[^"\\]|\\.)*+")
    | (?P<case>(?:{_NAME})?\.{_NAME}) | (?P<word>{_NAME}) | (?P<other>.|$) )""",
    re.VERBOSE,
)
# Each level maps a spelling to its operator. Later levels bind more tightly.
_PRECEDENCE_LEVELS = (
    {"and": "and", "&&": "and", "or": "or", "||": "or", "xor": "xor", "^": "xor"},
    {"==": "==", "is": "==", "eq": "==", "!=": "!=", "neq": "!="},
    {"<": "<", "lt": "<", "<=": "<=", "lte": "<=", ">": ">", "gt": ">", ">=": ">=", "gte": ">="},
    {"+": "+", "-": "-"},
    {"*": "*", "/": "/", "%": "%"},
)
_BINARY_OPERATORS = frozendict(
    (spelling, (precedence, name))
    for precedence, level in enumerate(_PRECEDENCE_LEVELS, 1)
    for spelling, name in level.items()
)
_UNARY_OPERATORS = frozendict({"-": "negate", "!": "not", "not": "not"})
_ASCII_EQUIVALENTS = frozendict(
    {"–": "-", "—": "-", "»": ">>", "×": "*", "÷": "/", "≥": ">=", "≤": "<=", "≠": "!="}
)


class Tokens:
    """The tokens of a source line from `start` on.

    The current token is `text`, of the kind `kind`, and spans from `offset` to `end`.
    """

    __slots__ = ("end", "kind", "offset", "source_line", "text")
    offset: int

    def __init__(self, source_line: SourceLine, start: int) -> None:
        self.source_line = source_line
        self.end = start
        self.advance()

    def advance(self) -> None:
        match = _TOKEN.match(self.source_line.text, self.end)
        assert match is not None and match.lastgroup is not None
        self.kind: str = match.lastgroup
        self.text: str = match[self.kind]
        self.offset, self.end = match.span(self.kind)

    def accept_token(self, text: str) -> bool:
        """Consume the current token if it is `text`, and return whether it was."""
        if self.text != text:
            return False
        self.advance()
        return True

    def expect_closing_token(self, text: str) -> int:
        """Require the current token to be `text`, and return the offset after it."""
        if self.text == text:
            return self.end
        if self.text == "=":
            raise self.make_unexpected_error(text, " To compare, write ==.")
        raise self.make_unexpected_error(text)

    def parse_name(self, kind: str, expected: str) -> Expression:
        """Consume a token of `kind`, which is "variable" or "word"."""
        if self.kind != kind:
            raise self.make_unexpected_error(expected)
        name = Expression(kind, self.text, self.source_line, self.offset)
        self.advance()
        return name

    def make_unexpected_error(self, expected: str, hint: str = "") -> YarnError:
        actual = repr(self.text)
        ascii_text = _ASCII_EQUIVALENTS.get(self.text) or normalize("NFKC", self.text)
        if not self.text:
            actual = "the end of the line"
        elif self.text == '"':
            actual = "a string that is never closed"
        elif self.text in ("“", "”", "„", "‘", "’", "'"):
            hint = ' Strings go in straight double quotes: "text".'
        elif ascii_text != self.text:
            hint = f" Write {ascii_text} in plain ASCII."
        message = f"Expected {expected}, but found {actual}.{hint}"
        return self.source_line.make_error(self.offset, message)

    def parse_expression(self, min_precedence: int = 0, depth: int = 0) -> Expression:
        if depth > MAX_HEIGHT:
            raise self._make_depth_error()
        left = self._parse_operand(depth + 1)
        while self.text in _BINARY_OPERATORS:
            precedence, name = _BINARY_OPERATORS[self.text]
            if precedence <= min_precedence:
                break
            offset = self.offset
            self.advance()
            right = self.parse_expression(precedence, depth + 1)
            left = self._make_compound("operator", name, offset, left, right)
        return left

    def _parse_operand(self, depth: int) -> Expression:
        kind, text, offset, source_line = self.kind, self.text, self.offset, self.source_line
        if kind in ("other", "symbol") and text not in ("(", "-", "!"):
            raise self.make_unexpected_error("a value")
        self.advance()
        if kind == "variable" or kind == "case":
            return Expression(kind, text, source_line, offset)
        if kind == "number":
            number = round_to_float32(float(text))
            return Expression("constant", "", source_line, offset, value=number)
        if kind == "string":
            string = unescape_string(text[1:-1])
            return Expression("constant", "", source_line, offset, value=string)
        if text in ("true", "false"):
            return Expression("constant", "", source_line, offset, value=text == "true")
        if text in _UNARY_OPERATORS:
            operand = self.parse_expression(len(_PRECEDENCE_LEVELS), depth)
            return self._make_compound("operator", _UNARY_OPERATORS[text], offset, operand)
        if text == "(":
            inner = self.parse_expression(0, depth)
            self.expect_closing_token(")")
            self.advance()
            return inner
        if not self.accept_token("("):
            raise source_line.make_error(offset, f"{text} is not a value. {_suggest_value(text)}")
        return self._make_compound("call", text, offset, *self._parse_arguments(depth))

    def _parse_arguments(self, depth: int) -> list[Expression]:
        arguments = []
        if self.text != ")":
            arguments.append(self.parse_expression(0, depth))
            while self.accept_token(","):
                arguments.append(self.parse_expression(0, depth))
        self.expect_closing_token(")")
        self.advance()
        return arguments

    def _make_compound(
        self, kind: str, name: str, offset: int, *operands: Expression
    ) -> Expression:
        height = 1
        for operand in operands:
            height = max(height, operand.height + 1)
        if height > MAX_HEIGHT:
            raise self._make_depth_error()
        return Expression(kind, name, self.source_line, offset, operands, False, height)

    def _make_depth_error(self) -> YarnError:
        problem = f"This expression is more than {MAX_HEIGHT} levels deep."
        return self.source_line.make_error(self.offset, f"{problem} Put parts of it in variables.")


def unescape_string(quoted: str) -> str:
    if "\\" not in quoted:
        return quoted
    return re.sub(r'\\(["\\])', r"\1", quoted)


def _suggest_value(word: str) -> str:
    if word.lower() in ("true", "false"):
        return f"Write {word.lower()}."
    return f'Write ${word} for a variable, "{word}" for a string, or .{word} for an enum case.'
