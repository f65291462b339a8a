"""The parser of one line of dialogue: its text, condition and hashtags."""

import re

from t2sfsm.yarn.compiler.parser.expressions import Tokens
from t2sfsm.yarn.compiler.tree import DialogueLine, Expression, Guard
from t2sfsm.yarn.errors import SourceLine

_SPECIAL_CHARACTER = re.compile(r"[\\{#</]")  # a character class scans 8 times faster than `<<|//`
_COLOR_VALUE = re.compile(r'=\s*"?#[0-9A-Fa-f]{3,8}\b"?[^\[\]#]*\]')
_HASHTAG = re.compile(r"#\s*([^\s#<]+)")
_HASHTAGS = re.compile(rf"(?:\s*{_HASHTAG.pattern})*+\s*")
_WHITESPACE = re.compile(r"\s*")
# The replacement of each escaped character. The markup parser resolves those that keep the `\`.
_ESCAPES = frozendict(
    {character: character for character in "<>#/"}
    | {character: f"\\{character}" for character in '\\{}[]:%"'}
)


def skip_whitespace(text: str, offset: int) -> int:
    return _WHITESPACE.match(text, offset).end()  # type: ignore[union-attr]


def skip_hashtags(text: str, offset: int) -> int:
    return _HASHTAGS.match(text, offset).end()  # type: ignore[union-attr]


def is_line_end(text: str, offset: int) -> bool:
    """Return whether `text` ends, or a comment starts, at `offset`."""
    return offset == len(text) or text.startswith("//", offset)


def parse_dialogue_line(source_line: SourceLine, start: int) -> DialogueLine:
    text = source_line.text
    template, values, end = _parse_template(source_line, start)
    if not template:
        message = "A line needs text. To begin one with # or <<, put \\ before it."
        raise source_line.make_error(start, message)
    source = text[start:end].strip()
    end = text_end = len(text[:end].rstrip())
    guard = None
    tags = []
    offset = skip_whitespace(text, end)
    while not is_line_end(text, offset):
        hashtag = _HASHTAG.match(text, offset)
        if hashtag:
            tags.append(hashtag[1])
            end = hashtag.end()
        elif text.startswith("<<", offset) and guard is None:
            guard, end = _parse_line_condition(source_line, offset)
            source += text[offset:end]
        else:
            hint = "To display # or <<, write \\# or \\<\\<."
            message = f"Only a condition and hashtags can follow a line's text. {hint}"
            raise source_line.make_error(offset, message)
        offset = skip_whitespace(text, end)
    return DialogueLine(
        source_line, start, source, template, values, guard, tuple(tags), end, text_end
    )


def _parse_template(
    source_line: SourceLine, offset: int
) -> tuple[str, tuple[Expression, ...], int]:
    """Return a line's template, its expressions, and the offset at which its text ends."""
    text = source_line.text
    pieces: list[str] = []
    values: list[Expression] = []
    while True:
        special = _SPECIAL_CHARACTER.search(text, offset)
        if special is None:
            pieces.append(text[offset:])
            offset = len(text)
            break
        pieces.append(text[offset : special.start()])
        offset = special.start()
        character, next_character = special[0], text[offset + 1 : offset + 2]
        if character == "\\":
            if next_character not in _ESCAPES:
                message = f"\\{next_character} is not an escape. For a backslash, write \\\\."
                raise source_line.make_error(offset, message)
            pieces.append(_ESCAPES[next_character])
            offset += 2
        elif character == "{":
            tokens = Tokens(source_line, offset + 1)
            pieces.append(f"{{{len(values)}}}")
            values.append(tokens.parse_expression())
            offset = tokens.expect_closing_token("}")
        elif _ends_text(text, offset):
            break
        else:
            pieces.append(character)
            offset += 1
    return "".join(pieces).strip(), tuple(values), offset


def _ends_text(text: str, offset: int) -> bool:
    """Return whether a hashtag, a command or a comment starts at `offset`."""
    if text[offset] == "#":
        return not _is_color_value(text, offset)
    return text.startswith(("<<", "//"), offset)


def _is_color_value(text: str, offset: int) -> bool:
    """Return whether the `#` at `offset` belongs to markup such as `[color=#f80]`."""
    equals_offset = text.rfind("=", max(0, offset - 3), offset)
    if equals_offset < 0 or "[" not in text[:equals_offset]:
        return False
    return bool(_COLOR_VALUE.match(text, equals_offset))


def _parse_line_condition(source_line: SourceLine, offset: int) -> tuple[Guard, int]:
    tokens = Tokens(source_line, offset + 2)
    if tokens.text not in ("if", "once"):
        hint = "Give a command a line of its own; to display <<, write \\<\\<."
        raise source_line.make_error(offset, f"Only <<if …>> or <<once>> can follow text. {hint}")
    return parse_guard(tokens), tokens.expect_closing_token(">>")


def parse_guard(tokens: Tokens) -> Guard:
    """Parse `if EXPRESSION`, `once` or `once if EXPRESSION`."""
    guard = Guard(once=tokens.accept_token("once"))
    if tokens.accept_token("if"):
        guard.conditions = (tokens.parse_expression(),)
    return guard
