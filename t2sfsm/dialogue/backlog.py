"""The items of `game.backlog`. Each is a `(speaker, plain text)` tuple, or acts as one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from t2sfsm.dialogue.translation import is_translatable, translate_line
from t2sfsm.game import Game
from t2sfsm.registry import stored
from t2sfsm.saving import Settings
from t2sfsm.text import Text, as_text, join_texts

ANSWER_PREFIX = "→ "
DISPLAYED_TAGS = frozenset(("b", "i", "u", "color", "ruby", "icon"))
"""The tags that the backlog shows. The others control typing, motion or size."""


@stored("speaker text prefix settings")
@dataclass(frozen=True, slots=True, eq=False)
class BacklogEntry:
    """A rich or translatable line. It acts as `(speaker, plain text)` in the current language."""

    speaker: str | None
    text: str | Text
    prefix: str
    settings: Settings

    def __iter__(self) -> Iterator[Any]:
        speaker, text = get_rich_line(self)
        return iter((speaker, str(text)))

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index]

    def __len__(self) -> int:
        return 2

    def __eq__(self, other: object) -> bool:
        return isinstance(other, tuple | BacklogEntry) and tuple(self) == tuple(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def __repr__(self) -> str:
        return repr(tuple(self))


def add_to_backlog(game: Game, speaker: str | None, text: str | Text, prefix: str = "") -> None:
    """Append a line to `game.backlog`, as a tuple unless it is rich or translatable."""
    entry: Any = speaker, f"{prefix}{text}"
    if is_translatable(text) or any(span.name in DISPLAYED_TAGS for span in as_text(text).spans):
        entry = BacklogEntry(speaker, text, prefix, game.settings)
    game.backlog.append(entry)


def get_rich_line(entry: BacklogEntry | tuple[str | None, str]) -> tuple[str | None, str | Text]:
    """Return the speaker and text of `entry`, with its tags, in the current language."""
    if not isinstance(entry, BacklogEntry):
        return entry
    speaker, text = translate_line(entry.speaker, entry.text, entry.settings.language)
    if entry.prefix:
        text = join_texts(entry.prefix, text)
    return speaker, text
