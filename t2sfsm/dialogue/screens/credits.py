"""The credits that a title screen shows."""

from collections.abc import Sequence

from t2sfsm.dialogue.screens.scrolling import Paragraph, ScrollingText
from t2sfsm.dialogue.style import Style
from t2sfsm.game import Game
from t2sfsm.languages import word
from t2sfsm.registry import stored
from t2sfsm.text import Text


@stored("text")
class CreditsScene(ScrollingText):
    """A scene that shows plain `text`, in which a blank line separates paragraphs."""

    title = "Credits"

    def __init__(self, style: Style, text: str) -> None:
        super().__init__(style)
        self.text = text

    def _list_entries(self, game: Game) -> Sequence[str]:
        return word(self.text, game.settings.language).split("\n\n")

    def _format_entry(self, game: Game, entry: str) -> Paragraph:
        return Paragraph(Text(entry))
