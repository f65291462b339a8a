"""Text that is translated whenever the player's language changes."""

from dataclasses import dataclass
from typing import Any, Protocol, TypeGuard, runtime_checkable

from t2sfsm.languages import word
from t2sfsm.registry import stored
from t2sfsm.text import Text, parse_markup


@runtime_checkable
class Translatable(Protocol):
    """A `Text` that can translate itself, such as a line of a story with translations."""

    def translated(self, speaker: str | None, language: str) -> tuple[str | None, Text]:
        """Return `speaker` and this text in `language`. The text is `self` if neither changes."""


def translatable(source: str, /, **values: Any) -> Text:
    """Return `markup(source, **values)` as text that follows the player's language.

    Args:
        source: The English markup. `t2sfsm.game.WORDS` maps it, and the name of the line's
            speaker, to each language's.
        **values: The value of each `{name}` placeholder.

    Raises:
        MarkupError: `source` is not valid markup.
    """
    return _TranslatableText.create(source, tuple(values.items()), None, None)


@stored("source values language speaker", name="_WordsText")
@dataclass(frozen=True, slots=True, eq=False, kw_only=True)
class _TranslatableText(Text):
    source: str
    values: tuple[tuple[str, Any], ...]
    language: str | None  # None until the first translation
    speaker: str | None  # untranslated

    @classmethod
    def create(
        cls, source: str, values: tuple[Any, ...], language: str | None, speaker: str | None
    ) -> Text:
        translation = word(source, language or "")
        plural_language = "en"
        if language and translation != source:
            plural_language = language
        text = parse_markup(translation, dict(values), plural_language)
        return cls(
            text.plain, text.spans, source=source, values=values, language=language, speaker=speaker
        )

    def translated(self, speaker: str | None, language: str) -> tuple[str | None, Text]:
        source_speaker = self.speaker
        if self.language is None:
            source_speaker = speaker
        new_speaker = source_speaker and word(source_speaker, language)
        is_same_markup = word(self.source, language) == word(self.source, self.language or "")
        if is_same_markup and new_speaker == speaker:
            return speaker, self
        return new_speaker, self.create(self.source, self.values, language, source_speaker)


def is_translatable(text: str | Text) -> TypeGuard[Translatable]:
    """Return whether `text` can translate itself."""
    return type(text) not in (str, Text) and isinstance(text, Translatable)  # isinstance is slow


def translate_line(
    speaker: str | None, text: str | Text, language: str
) -> tuple[str | None, str | Text]:
    """Return `speaker` and `text` in `language`, or unchanged if `text` is not translatable."""
    if is_translatable(text):
        return text.translated(speaker, language)
    return speaker, text
