"""The screen that lists the lines already read."""

from collections.abc import Sequence
from typing import Any

from pygame.typing import ColorLike

from t2sfsm.dialogue.backlog import DISPLAYED_TAGS, get_rich_line
from t2sfsm.dialogue.screens.scrolling import Paragraph, ScrollingText
from t2sfsm.dialogue.style import create_color_span, to_color
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import Assets, Game
from t2sfsm.registry import stored
from t2sfsm.text import Span, Text, as_text, join_texts


@stored()
class BacklogScene(ScrollingText):
    """A scene that shows `game.backlog`, latest last. The `backlog` action opens it on any line.

    Args:
        style: The fonts and colours.
    """

    title = "Backlog"
    _opens_at_bottom = True

    def _list_entries(self, game: Game) -> Sequence[Any]:
        return list(reversed(game.backlog))

    def _format_entry(self, game: Game, entry: Any) -> Paragraph:
        speaker, line = get_rich_line(entry)
        spans = tuple(span for span in as_text(line).spans if _is_displayed(span, game.assets))
        text = Text(str(line), spans)
        if not speaker:
            return Paragraph(text)
        color = to_color(self._find_name_color(game, speaker))
        name = Text(speaker, (Span("b", 0, len(speaker)), create_color_span(color, len(speaker))))
        return Paragraph(join_texts(name, "\n", text), rule_color=color)

    def _find_name_color(self, game: Game, speaker: str) -> ColorLike:
        """Return the colour from the topmost window with a style for `speaker`, or the default."""
        for scene in reversed(game.scenes):
            for actor in scene.actors:
                if isinstance(actor, TextWindow) and actor.get_style(speaker) is not actor.style:
                    return actor.name_color(speaker)
        return self.style.name_color


def _is_displayed(span: Span, assets: Assets) -> bool:
    if span.name == "icon":  # an update may have removed the image since the line was saved
        return assets.find_path("image", str(span.get())) is not None
    return span.name in DISPLAYED_TAGS
