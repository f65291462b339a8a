"""Text with attributes over ranges of its characters."""

from dataclasses import dataclass, replace

from t2sfsm.registry import stored

type Property = str | int | float | bool


@stored("name start end properties")
@dataclass(frozen=True, slots=True)
class Span:
    """One markup tag, which applies to the characters `plain[start:end]` of a `Text`.

    A tag's own value is a property with its name: `[size=30]` has the property `size`.
    """

    name: str
    start: int
    end: int
    properties: tuple[tuple[str, Property], ...] = ()

    def get(self, key: str | None = None) -> Property | None:
        """Return a property's value, or None if the tag lacks it.

        Args:
            key: The property's name. It defaults to the tag's name.
        """
        return dict(self.properties).get(key or self.name)

    def shift_by(self, offset: int) -> Span:
        """Return a copy with `offset` added to `start` and `end`."""
        return replace(self, start=self.start + offset, end=self.end + offset)


@stored("plain spans")
@dataclass(frozen=True, slots=True)
class Text:
    """Immutable rich text, as `markup` returns it.

    Attributes:
        plain: The displayed characters.
        spans: The tags, in opening order.
    """

    plain: str
    spans: tuple[Span, ...] = ()

    def __str__(self) -> str:
        return self.plain


def as_text(text: str | Text) -> Text:
    """Convert `text` to a `Text`. A `str` is literal, and is never parsed as markup.

    Raises:
        TypeError: `text` is neither a `str` nor a `Text`.
    """
    if isinstance(text, Text):
        return text
    if not isinstance(text, str):
        raise TypeError(
            f"text must be a str or a Text; got {text!r}. "
            "Use str(value), or markup(template) for a template string."
        )
    return Text(text)


def join_texts(*texts: str | Text) -> Text:
    """Concatenate `texts`, with their spans."""
    plain = ""
    spans: list[Span] = []
    for text in map(as_text, texts):
        spans += [span.shift_by(len(plain)) for span in text.spans]
        plain += text.plain
    return Text(plain, tuple(spans))
