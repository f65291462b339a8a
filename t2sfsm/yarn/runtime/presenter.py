"""The conversion of a story's lines, options and unregistered commands into states."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from t2sfsm.machine import State
from t2sfsm.registry import saveable, stored
from t2sfsm.text import Text, split_speaker

# The compiler and `transcript` must work without pygame.
lazy from t2sfsm.dialogue import Ask, Option, Say


@stored("text speaker id tags available whole")
@dataclass(frozen=True, slots=True)
class Line:
    """A line or an option, translated and with its values substituted.

    Attributes:
        text: The text without the speaker.
        speaker: The speaker's name, or None for narration.
        id: The line id, such as `line:greeting`.
        tags: The hashtags, without `#`.
        available: False for an option whose condition fails.
        whole: The text with the speaker.
    """

    text: Text
    speaker: str | None
    id: str
    tags: tuple[str, ...]
    available: bool
    whole: Text

    def tag(self, name: str) -> str | None:
        """Return `"5"` for `#name:5`, an empty string for `#name`, and None for neither."""
        for tag in self.tags:
            key, _, value = tag.partition(":")
            if key == name:
                return value
        return None


@stored("name arguments text")
@dataclass(frozen=True, slots=True)
class Command:
    """A command that has no registered Python function.

    Attributes:
        name: Its first word.
        arguments: Its other words.
        text: The whole command, with its values substituted.
    """

    name: str
    arguments: tuple[str, ...]
    text: str


@stored()
class Presenter:
    """Converts a story's lines, options and unregistered commands into states.

    The default shows them in a `TextWindow`. A subclass overrides any of the methods, and is
    saveable automatically. The story waits for the state that a method returns, and continues at
    once if it returns None.
    """

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        saveable(cls)

    def split(self, whole: Text) -> tuple[str | None, Text]:
        """Separate the speaker from a line or an option.

        This is called again when the language changes, so it must have no side effect.

        Args:
            whole: The text, in which a `character` span marks what precedes the first colon.

        Returns:
            The speaker or None, and the text without the speaker.
        """
        return split_speaker(whole)

    def line(self, line: Line, context: Any) -> State | None:
        """Return the state that shows `line`, or None to show nothing."""
        return Say(line.text, line.speaker, line_id=line.id)

    def options(self, prompt: Line | None, options: Sequence[Line], context: Any) -> State | None:
        """Return the state that offers a group of options.

        Args:
            prompt: The line just before the options, which has not been shown, or None.
            options: Every option, including the unavailable ones.
            context: The context of the current frame.

        Returns:
            A state that replies with an option's index, or with None to take no option.
        """
        if not any(option.available for option in options):
            if prompt is None:
                return None
            return self.line(prompt, context)
        menu = [Option(option.text, option.available, line_id=option.id) for option in options]
        if prompt is None:
            return Ask("", menu)
        return Ask(prompt.text, menu, prompt.speaker, line_id=prompt.id)

    def command(self, command: Command, context: Any) -> State | None:
        """Return the state for a command that has no registered function.

        Returns:
            A state, None, or `NotImplemented` to raise a `YarnError` at the command's line.
        """
        return NotImplemented  # type: ignore[no-any-return]
