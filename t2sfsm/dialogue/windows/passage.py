"""The typewriter state of one text in a window."""

from collections.abc import Container
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Any, Protocol

import pygame

from t2sfsm.game import Context
from t2sfsm.registry import stored
from t2sfsm.states import TOLERANCE
from t2sfsm.text import Page, Span, Styled, Text, find_punctuation_pauses


class Prompt(Protocol):
    """A list of options or a text field. `window` is the `TextWindow` that shows it."""

    def handle_input(self, context: Context, window: Any) -> tuple[Any] | None:
        """Consume this frame's input. Return the answer in a tuple, or None if there is none."""

    def draw(self, surface: pygame.Surface, window: Any) -> None:
        """Draw the prompt beside or inside `window`."""


@stored(
    "text speaker page_start shown:visible_count marks_passed credit:character_budget pause "
    "hurrying:is_completing at_tag:is_at_tag awaits_confirm prompt"
)
@dataclass(eq=False)
class Passage:
    """A text that is being typed in a window, with its progress.

    Positions are offsets in the text, so they stay valid when the text size changes.
    """

    text: Text
    speaker: str | None = None
    page_start: int = 0
    visible_count: int = 0
    marks_passed: int = 0
    character_budget: float = 0.0  # characters that are due but not yet visible
    pause: float = 0.0  # remaining seconds; infinite until `confirm`
    is_completing: bool = False  # the rest of the page is revealed without delay
    is_at_tag: bool = False  # typing stopped in mid-frame to run a tag's state
    awaits_confirm: bool = False
    prompt: Prompt | None = None

    @cached_property
    def styled(self) -> Styled:
        """The text with the attributes of each character."""
        return Styled(self.text)

    @cached_property
    def _punctuation_pauses(self) -> dict[int, float]:
        return find_punctuation_pauses(self.styled.chars)

    def is_page_complete(self, page: Page[Any]) -> bool:
        """Return whether all of `page` is visible, with no pause or tag pending."""
        if page.clamp_offset(self.visible_count + 1) > self.visible_count:
            return False
        return not (self.is_at_tag or self.pause > TOLERANCE or self._has_pending_mark())

    def is_last_page(self, page: Page[Any]) -> bool:
        """Return whether the text ends on `page`."""
        return page.end == len(self.styled.chars)

    def turn_page(self, page: Page[Any]) -> None:
        """Begin the page that follows `page`."""
        self.page_start = self.visible_count = page.end

    def reveal_all(self) -> None:
        """Make the whole text visible, without running its pauses and tags."""
        self.visible_count = len(self.styled.chars)
        self.marks_passed = len(self.styled.marks)

    def copy_progress(self, previous: Passage, previous_line_length: int) -> None:
        """Continue from `previous`, which ends with this line in another language.

        The same fraction of the line remains to be typed, and the same number of tags to be run.
        """
        remaining_characters = len(previous.styled.chars) - previous.visible_count
        remaining_marks = len(previous.styled.marks) - previous.marks_passed
        self.marks_passed = max(self.marks_passed, len(self.styled.marks) - remaining_marks)
        length = len(self.styled.chars)
        line_length = length - self.visible_count
        offset = length - line_length * remaining_characters // max(1, previous_line_length)
        self.visible_count = max(self.visible_count, min(offset, self._get_next_mark_offset()))
        self.prompt = previous.prompt

    def handle_confirm(self) -> None:
        """End a pause that waits for `confirm`, or else complete the page."""
        self.is_completing = self.pause != inf
        self.pause = 0.0

    def reveal_characters(
        self,
        page: Page[Any],
        count: float,
        dt: float,
        punctuation_pause: float,
        tag_names: Container[str],
    ) -> Span | None:
        """Type one frame's `count` characters. Stop at a tag in `tag_names`, and return it."""
        if self.pause > TOLERANCE:
            self.pause -= dt
            return None
        if count == inf:
            self.is_completing = True
        if not (self.is_at_tag or self.is_completing):
            self.character_budget += count
        self.is_at_tag = False
        self.pause = 0.0
        while not self.pause:
            if self._has_pending_mark():
                mark = self.styled.marks[self.marks_passed]
                self.marks_passed += 1
                if mark.name == "pause":
                    self._start_pause(mark.get())
                elif mark.name in tag_names:
                    self.is_at_tag = True
                    return mark
            elif page.clamp_offset(self.visible_count + 1) <= self.visible_count:
                break
            elif self.is_completing:
                self.visible_count = page.clamp_offset(self._get_next_mark_offset())
            elif not self._reveal_grapheme(page, punctuation_pause):
                return None
        self.character_budget = 0.0
        self.is_completing = False
        return None

    def _reveal_grapheme(self, page: Page[Any], punctuation_pause: float) -> bool:
        """Reveal the next grapheme if the budget covers it, and return whether it did."""
        cost = 1 / self.styled.get_look(self.visible_count).speed
        if self.character_budget < cost - TOLERANCE:
            return False
        self.character_budget -= cost
        self.visible_count = page.get_grapheme_end(self.visible_count)
        if punctuation_pause and self.visible_count in self._punctuation_pauses:
            self.pause = punctuation_pause * self._punctuation_pauses[self.visible_count]
        return True

    def _start_pause(self, milliseconds: Any) -> None:
        if milliseconds is None:
            self.pause = inf
        elif not self.is_completing:
            self.pause = milliseconds / 1000

    def _has_pending_mark(self) -> bool:
        marks = self.styled.marks
        if self.marks_passed >= len(marks):
            return False
        return marks[self.marks_passed].start <= self.visible_count

    def _get_next_mark_offset(self) -> int:
        """Return the offset of the next pause or tag, or the text's length if none remains."""
        if self.marks_passed < len(self.styled.marks):
            return self.styled.marks[self.marks_passed].start
        return len(self.styled.chars)
