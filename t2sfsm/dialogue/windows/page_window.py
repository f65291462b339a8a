"""A window that accumulates lines."""

from t2sfsm.dialogue.style import create_color_span
from t2sfsm.dialogue.windows.passage import Passage
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.text import Span, Styled, Text, join_texts


class PageWindow(TextWindow):
    """A window that appends each line, after its speaker's name, until the page is full."""

    def begin(self, text: Text, speaker: str | None) -> Passage:
        name = Text("")
        if speaker:
            color_span = create_color_span(self.name_color(speaker), len(speaker))
            name = Text(f"{speaker}  ", (Span("b", 0, len(speaker)), color_span))
        previous = self.passage
        if previous is not None and previous.page_start == 0 and previous.text.plain:
            separator = "\n" if text.plain else ""
            passage = _create_passage(join_texts(previous.text, separator, name), text)
            if passage.is_last_page(self.get_view(passage).page):
                return passage
        return _create_passage(name, text)

    def end(self, passage: Passage) -> None:
        passage.awaits_confirm = False
        passage.prompt = None


def _create_passage(visible_prefix: Text, text: Text) -> Passage:
    styled_prefix = Styled(visible_prefix)
    return Passage(
        join_texts(visible_prefix, text),
        visible_count=len(styled_prefix.chars),
        marks_passed=len(styled_prefix.marks),
    )
