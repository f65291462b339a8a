"""The parser of Yarn Spinner's markup. Substituted values are never parsed as markup."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from string.templatelib import Interpolation, Template, convert
from typing import NamedTuple

from t2sfsm.text.plurals import get_plural_category
from t2sfsm.text.rich import Property, Span, Text
from t2sfsm.text.styled import find_value_error
from t2sfsm.text.textmeshpro import get_unity_tag_warning

_SPEAKER_TAG = "character"
_REPLACEMENT_TAGS = ("select", "plural", "ordinal")
_IDEOGRAPHIC_SPACE = "\u3000"  # indents a Japanese paragraph, so it is never trimmed

_TOKEN = re.compile(
    r"\\(?P<escaped>[\\\[\]{}:%\"])|\{(?P<placeholder>\w+)\}|[^\\\[{%<]+|.", re.DOTALL
)
_CLOSING_TAG = re.compile(r"\[\s*+/\s*+([^\s\[\]]*)\s*\]")
_CLOSING_NOMARKUP = re.compile(r"\[\s*/\s*nomarkup\s*\]")
_TAG_START = re.compile(r"\[\s*(?=(\w[\w.-]*))")
_TAG_END = re.compile(r"(?P<slash>/\s*)?\]")
_PROPERTY = re.compile(
    r"""(?P<name>\w[\w.-]*)\s*
    (?: =\s* (?: "(?P<quoted>(?:[^"\\]|\\.)*+)" | (?P<bare>(?:[^\s"\[\]/]|/(?!\s*\]))+) ) \s* )?""",
    re.VERBOSE | re.DOTALL,
)
_NUMBER = re.compile(r"-?[0-9]{1,30}|(?P<float>-?[0-9]*\.?[0-9]+(?:[eE][-+][0-9]+)?)")
_SPEAKER_COLON = re.compile(r"(?<![0-9])[:：](?!//)|[:：](?![0-9/])")  # not in 12:30 or http://
# In a template's literal text: an escape sequence, or else a character that needs escaping.
_TEMPLATE_LITERAL = re.compile(r"(?P<escape>\\.)|[{\\]", re.DOTALL)


class MarkupError(ValueError):
    """Invalid markup.

    Attributes:
        problem: The cause and its fix.
        source: The markup.
        column: The position of the error in `source`, counted from 1.
    """

    def __init__(self, problem: str, source: str, column: int) -> None:
        super().__init__(problem, source, column)
        self.problem = problem
        self.source = source
        self.column = column

    def __str__(self) -> str:
        excerpt = self.source[max(0, self.column - 41) : self.column + 40]
        return f"Bad markup at column {self.column} of {excerpt!r}: {self.problem}"


def markup(source: str | Template, /, **values: object) -> Text:
    """Parse tags such as `[b]…[/b]` into a `Text`.

    Substituted values stay plain text, whatever they contain. A `Text` value keeps its spans.

    Args:
        source: A template string, as in `markup(t"Hi, [b]{name}[/b]")`, or a `str`.
        **values: The value of each `{name}` placeholder, if `source` is a `str`.

    Raises:
        MarkupError: `source` is not valid markup.
        TypeError: `source` has another type, or is a template string and `values` is not empty.
    """
    if isinstance(source, Template):
        if values:
            raise TypeError(f"A template string takes no keyword values; got {list(values)}.")
        source, values = _split_template(source)
    elif not isinstance(source, str):
        raise TypeError(
            f"source must be a str or a template string; got {source!r}. "
            'Write markup(t"{value}").'
        )
    return parse_markup(source, values, "en")


def parse_markup(source: str, values: Mapping[str, object], language: str) -> Text:
    """Return `markup(source, **values)`, with the plural rules of `language`."""
    return _Parser(source, values, str, language, is_story_line=False).parse()


def _split_template(template: Template) -> tuple[str, dict[str, object]]:
    """Return the equivalent source with numbered placeholders, and the placeholders' values."""
    source = ""
    values: dict[str, object] = {}
    for part in template:
        if isinstance(part, str):
            source += _TEMPLATE_LITERAL.sub(lambda match: match["escape"] or "\\" + match[0], part)
        else:
            name = str(len(values))
            source += f"{{{name}}}"
            values[name] = _evaluate_interpolation(part)
    return source, values


def _evaluate_interpolation(interpolation: Interpolation[object]) -> object:
    value = convert(interpolation.value, interpolation.conversion)
    if isinstance(value, Template):
        return markup(value)
    if interpolation.format_spec:
        return format(value, interpolation.format_spec)
    return value


def line_markup(
    source: str, values: Mapping[str, object], show: Callable[[object], str], language: str
) -> Text:
    """Parse a line of a story into a `Text`.

    Unlike in `markup`, a leading `Name: ` becomes a `character` span, and an unmatched `{` is text.

    Args:
        source: The line.
        values: The value of each placeholder, by name.
        show: The function that formats a value.
        language: The language tag that selects plural rules.

    Raises:
        MarkupError: `source` is not valid markup.
    """
    return _Parser(source, values, show, language, is_story_line=True).parse()


def check_markup(source: str) -> None:
    """Validate a line of a story, independently of its placeholders' values.

    Raises:
        MarkupError: `source` is not valid markup.
    """
    _Parser(source, {}, str, None, is_story_line=True).parse()


def find_markup_warnings(source: str) -> list[tuple[int, str]]:
    """Return the warnings for a story's line, with offsets: one for its first TextMeshPro tag.

    Raises:
        MarkupError: `source` is not valid markup.
    """
    if "<" not in source:
        return []
    parser = _Parser(source, {}, str, None, is_story_line=True)
    parser.parse()
    return parser.warnings


def split_speaker(line: Text) -> tuple[str | None, Text]:
    """Return the speaker of `line`, or None, and its text without the speaker's name."""
    speaker_span = next((span for span in line.spans if span.name == _SPEAKER_TAG), None)
    if speaker_span is None:
        return None, line

    def map_offset(offset: int) -> int:
        return offset - max(0, min(offset, speaker_span.end) - speaker_span.start)

    spans = []
    for span in line.spans:
        start, end = map_offset(span.start), map_offset(span.end)
        if span is not speaker_span and (span.start == span.end or start < end):
            spans.append(replace(span, start=start, end=end))
    text = Text(line.plain[: speaker_span.start] + line.plain[speaker_span.end :], tuple(spans))
    name = speaker_span.get("name")
    if name in (None, ""):
        return None, text
    return str(name), text


class _ParsedProperty(NamedTuple):
    value: Property
    segments: list[str]  # its text, split at each unescaped `%`


class _OpenTag(NamedTuple):
    span_index: int
    source_offset: int


class _Parser:
    """A single-use parser. With `language` None it only validates, and skips replacement tags."""

    def __init__(
        self,
        source: str,
        values: Mapping[str, object],
        format_value: Callable[[object], str],
        language: str | None,
        is_story_line: bool,
    ) -> None:
        self.source = source
        self.values = values
        self.format_value = format_value
        self.language = language
        self.is_story_line = is_story_line
        self.position = 0
        self.output: list[str] = []
        self.output_length = 0
        self.spans: list[Span] = []
        self.open_tags: dict[str, list[_OpenTag]] = {}
        self.colon_offset: int | None = None
        self.warnings: list[tuple[int, str]] = []

    def parse(self) -> Text:
        while self.position < len(self.source):
            if self.source[self.position] == "[":
                self.parse_tag()
                continue
            if self.source[self.position] == "<" and not self.warnings:
                message = get_unity_tag_warning(self.source, self.position)
                if message:
                    self.warnings.append((self.position, message))
            self.parse_token()
        for name, stack in self.open_tags.items():
            if stack:
                message = f"[{name}] is never closed. Add [/{name}], or write \\[ for a bracket."
                raise self.create_error(message, stack[0].source_offset)
        plain = "".join(self.output)
        if self.colon_offset and not any(span.name == _SPEAKER_TAG for span in self.spans):
            name = plain[: self.colon_offset].strip()
            end = len(plain) - len(plain[self.colon_offset + 1 :].lstrip())
            self.spans.insert(0, Span(_SPEAKER_TAG, 0, end, (("name", name),)))
        return Text(plain, tuple(self.spans))

    def create_error(self, message: str, offset: int) -> MarkupError:
        return MarkupError(message, self.source, offset + 1)

    def write_text(self, text: str) -> None:
        if text:
            self.output.append(text)
            self.output_length += len(text)

    def parse_token(self) -> None:
        token = _TOKEN.match(self.source, self.position)
        assert token is not None
        self.position = token.end()
        if self.is_story_line and self.colon_offset is None and token.lastgroup is None:
            colon = _SPEAKER_COLON.search(token[0])
            if colon:
                self.colon_offset = self.output_length + colon.start()
        value = self.evaluate_token(token)
        if isinstance(value, Text):
            self.spans += [span.shift_by(self.output_length) for span in value.spans]
        self.write_text(self.format_value(value))

    def evaluate_token(self, token: re.Match[str]) -> object:
        """Return a placeholder's value, or else the unescaped text of `token`."""
        name = token["placeholder"]
        if name in self.values:
            return self.values[name]
        if self.is_story_line or token[0][0] != "{":
            return token["escaped"] or token[0]
        if name:
            raise self.create_error(f"{{{name}}} has no value. Pass {name}=…", token.start())
        raise self.create_error("a placeholder is {name}. Write \\{ for a brace.", token.start())

    def parse_tag(self) -> None:
        closing_tag = _CLOSING_TAG.match(self.source, self.position)
        if closing_tag is None:
            self.parse_opening_tag()
        else:
            self.close_tag(closing_tag[1])
            self.position = closing_tag.end()

    def close_tag(self, name: str) -> None:
        """Close the innermost open tag called `name`, or every open tag if `name` is empty."""
        if not name:
            closed_tags = [tag for stack in self.open_tags.values() for tag in stack]
            self.open_tags.clear()
        elif self.open_tags.get(name):
            closed_tags = [self.open_tags[name].pop()]
        else:
            message = f"[/{name}] closes nothing. Open it first with [{name}]."
            raise self.create_error(message, self.position)
        for tag in closed_tags:
            self.spans[tag.span_index] = replace(self.spans[tag.span_index], end=self.output_length)

    def parse_opening_tag(self) -> None:
        start = self.position
        name, properties, is_self_closing = self.parse_tag_syntax()
        if name == "br":  # it has no content, so its slash is optional
            self.write_text("\n")
            if self.source.startswith(" ", self.position):
                self.position += 1
            return
        trim_property = properties.pop("trimwhitespace", None)
        if name in _REPLACEMENT_TAGS and is_self_closing:
            self.write_text(self.evaluate_replacement(name, properties, start))
        else:
            self.add_span(name, properties, start)
        if not is_self_closing:
            self.open_tags.setdefault(name, []).append(_OpenTag(len(self.spans) - 1, start))
            if name == "nomarkup":
                self.parse_verbatim_text()
        elif self.should_trim_space(name, trim_property):
            next_character = self.source[self.position : self.position + 1]
            if next_character.isspace() and next_character != _IDEOGRAPHIC_SPACE:
                self.position += 1

    def parse_tag_syntax(self) -> tuple[str, dict[str, _ParsedProperty], bool]:
        """Consume an opening tag. Return its name, its properties and whether it self-closes."""
        start = self.position
        tag_start = _TAG_START.match(self.source, start)
        if tag_start is None:
            raise self.create_error(
                "a tag needs a name, as in [b]. Write \\[ for a bracket.", start
            )
        name = tag_start[1]
        self.position = tag_start.end()
        properties = self.parse_properties()
        tag_end = _TAG_END.match(self.source, self.position)
        if tag_end is None:
            hint = f"Write [{name}], [{name}=value] or [{name} key=value], or \\[ for a bracket."
            raise self.create_error(f"this tag is not complete. {hint}", start)
        self.position = tag_end.end()
        return name, properties, tag_end["slash"] is not None

    def add_span(self, name: str, properties: dict[str, _ParsedProperty], start: int) -> None:
        values = tuple((key, parsed.value) for key, parsed in properties.items())
        span = Span(name, self.output_length, self.output_length, values)
        self.spans.append(span)
        if not self.is_story_line:  # a story's presenter may redefine the built-in tags
            message = find_value_error(span)
            if message:
                raise self.create_error(message, start)

    def should_trim_space(self, name: str, trim_property: _ParsedProperty | None) -> bool:
        """Return whether to drop a space after a self-closing tag: by default, a doubled one."""
        if trim_property is not None:
            return trim_property.value is True
        if name in _REPLACEMENT_TAGS or name == "icon":
            return False
        return not self.output or self.output[-1][-1].isspace()

    def parse_verbatim_text(self) -> None:
        while self.position < len(self.source):
            if _CLOSING_NOMARKUP.match(self.source, self.position):
                return
            self.parse_token()

    def parse_properties(self) -> dict[str, _ParsedProperty]:
        properties: dict[str, _ParsedProperty] = {}
        name_offset = self.position
        while True:
            match = _PROPERTY.match(self.source, self.position)
            if match is None:
                return properties
            if match["quoted"] is not None:
                properties[match["name"]] = self.parse_value(*match.span("quoted"), is_string=True)
            elif match["bare"] is not None:
                properties[match["name"]] = self.parse_value(*match.span("bare"), is_string=False)
            elif self.position != name_offset:  # only the tag's own name may lack a value
                return properties
            self.position = match.end()

    def parse_value(self, start: int, end: int, is_string: bool) -> _ParsedProperty:
        segments = [""]
        for token in _TOKEN.finditer(self.source, start, end):
            if token[0] == "%":
                segments.append("")
                continue
            value = self.evaluate_token(token)
            if token["placeholder"] is not None and not isinstance(value, int | float):
                is_string = True
            segments[-1] += self.format_value(value)
        text = "%".join(segments)
        if is_string:
            return _ParsedProperty(text, segments)
        return _ParsedProperty(_parse_literal(text), segments)

    def evaluate_replacement(
        self, name: str, properties: dict[str, _ParsedProperty], start: int
    ) -> str:
        """Return the text of a `select`, `plural` or `ordinal` tag."""
        if "value" not in properties:
            raise self.create_error(f"[{name}] needs a value: [{name} value=… other=…/].", start)
        if self.language is None:
            return ""
        value_text = "%".join(properties.pop("value").segments)
        case = value_text
        if name != "select":
            try:
                case = get_plural_category(value_text, self.language, ordinal=name == "ordinal")
            except ValueError as error:
                raise self.create_error(str(error), start) from None
        selected = properties.get(case) or properties.get(case.lower()) or properties.get("other")
        if selected is None:
            raise self.create_error(f'[{name}] has no text for {case!r}. Add other="…".', start)
        return value_text.join(selected.segments)


def _parse_literal(text: str) -> Property:
    number = len(text) < 64 and _NUMBER.fullmatch(text)
    if not number:
        return {"true": True, "false": False}.get(text.lower(), text)
    if number["float"]:
        return float(text)
    return int(text)
