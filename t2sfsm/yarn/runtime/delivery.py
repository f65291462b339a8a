"""The construction of a `Line` for the presenter, and the dispatch of a command to Python."""

import inspect
import re
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

from t2sfsm.machine import State, validate_state
from t2sfsm.registry import stored
from t2sfsm.text import MarkupError, Text, line_markup
from t2sfsm.yarn.compiler.parser.statements import KEYWORDS
from t2sfsm.yarn.compiler.tree import DialogueLine, HostCommand
from t2sfsm.yarn.compiler.values import format_value
from t2sfsm.yarn.errors import suggest_name
from t2sfsm.yarn.runtime.bindings import BindingError, split_command
from t2sfsm.yarn.runtime.evaluator import Evaluator
from t2sfsm.yarn.runtime.presenter import Command, Line
from t2sfsm.yarn.runtime.story_base import StoryBase

_ESCAPE_OR_BRACKET = re.compile(r"(\\.)|\[")


@stored("story id values language speaker is_whole")
@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class StoryText(Text):
    """The text of a line in a story with translations, which can translate itself again.

    It equals a plain `Text` with the same content. A window or the backlog follows a change of
    language through `translated`, so a presenter only has to pass it on.
    """

    story: StoryBase
    id: str
    values: tuple[Any, ...]  # as evaluated when the line was delivered
    language: str
    speaker: str | None
    is_whole: bool

    def translated(self, speaker: str | None, language: str) -> tuple[str | None, Text]:
        """Return this line in `language`. A `speaker` that the presenter replaced is unchanged."""
        story = self.story
        source = story.program.lines_by_id.get(self.id)
        if source is None or len(source.values) != len(self.values):  # an update edited the line
            return speaker, self
        template, language = story.translations.get_template(source, language)
        # `story.language` overrides the player's setting, and applies only to later lines.
        if language == self.language or story.language:
            return speaker, self
        line = _render_line(story, source, self.values, template, language, True)
        if speaker is not None and speaker == self.speaker:
            speaker = line.speaker
        if self.is_whole:
            return speaker, line.whole
        return speaker, line.text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Text) and (self.plain, self.spans) == (other.plain, other.spans)

    def __hash__(self) -> int:
        return hash((self.plain, self.spans))


def build_line(source: DialogueLine, evaluator: Evaluator, is_available: bool = True) -> Line:
    template, language = evaluator.story.get_template(source, evaluator.context)
    values = tuple(map(evaluator.evaluate_expression, source.values))
    return _render_line(evaluator.story, source, values, template, language, is_available)


def _render_line(
    story: StoryBase,
    source: DialogueLine,
    values: tuple[Any, ...],
    template: str,
    language: str,
    is_available: bool,
) -> Line:
    substitutions = {str(index): value for index, value in enumerate(values)}
    try:
        whole = line_markup(template, substitutions, format_value, language)
    except MarkupError:
        escaped_template = _ESCAPE_OR_BRACKET.sub(lambda match: match[1] or "\\[", template)
        whole = line_markup(escaped_template, substitutions, format_value, language)
    speaker, text = story.presenter.split(whole)
    if len(story.languages) > 1:
        make_text = partial(
            StoryText, story=story, id=source.id, values=values, language=language, speaker=speaker
        )
        text = make_text(text.plain, text.spans, is_whole=False)
        whole = make_text(whole.plain, whole.spans, is_whole=True)
    return Line(text, speaker, source.id, source.tags, is_available, whole)


def dispatch_command(statement: HostCommand, evaluator: Evaluator) -> State | None:
    """Call the command's function or else the presenter, and return the state to wait for."""
    story, context = evaluator.story, evaluator.context
    parts = []
    for part in statement.parts:
        if isinstance(part, str):
            parts.append((part, False))
        else:
            parts.append((format_value(evaluator.evaluate_expression(part)), True))
    name, *words = split_command(parts)
    binding = story.commands.get(name)
    if binding is None:
        command = Command(name, tuple(words), "".join(text for text, _ in parts))
        state = story.presenter.command(command, context)
        if state is NotImplemented:
            hint = suggest_name(name, [*story.commands, *KEYWORDS, "stop"])
            hint = hint or " Add it with @story.command."
            raise statement.make_error(f"There is no command {name}.{hint}")
        return state
    try:
        arguments, keywords = binding.bind_arguments(words, context)
    except BindingError as error:
        raise statement.make_error(error.format_message(f"<<{name}>>")) from None
    try:
        return _convert_to_state(binding.function(*arguments, **keywords))
    except Exception as error:
        error.add_note(f"In <<{name}>> at {statement.source_line}.")
        raise


def _convert_to_state(result: Any) -> State | None:
    """Return a command's result if it is a state, or else None.

    Raises:
        TypeError: `result` was evidently meant as a state, as a class or a list of states is.
    """
    if result is None or isinstance(result, dict | set):
        return None
    try:
        validate_state(result)
    except TypeError:
        contains_state = isinstance(result, list | tuple) and any(map(_convert_to_state, result))
        if contains_state or callable(result) or inspect.isgenerator(result):
            raise
        return None
    return cast(State, result)
