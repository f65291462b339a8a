"""The state that types a line and waits for the player to read it."""

from hashlib import blake2b
from math import inf
from typing import Any, Self

from t2sfsm.dialogue.backlog import add_to_backlog
from t2sfsm.dialogue.lines.races import is_ended_by_race
from t2sfsm.dialogue.lines.reading_actions import handle_reading_actions
from t2sfsm.dialogue.lines.type_text import TypeText, truncate_text
from t2sfsm.dialogue.skip_latch import is_skip_latched, release_skip_latch
from t2sfsm.dialogue.windows.passage import Passage
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import Context
from t2sfsm.machine import StateMachine, describe
from t2sfsm.registry import stored
from t2sfsm.states import TOLERANCE, Reusable, format_call
from t2sfsm.text import Page, Text

_AUTO_SECONDS_PER_CHARACTER = 0.03
_RACED_LINE_TIMEOUT = 60  # seconds after which fast-forwarding confirms a line that no race ended


@stored(
    "speaker modal line_id voice read_key=_read_key complete_since=_completion_frame "
    "waited=_waited_seconds auto?",
    clocks="_completion_frame",
)
class Say[ReplyT = None](TypeText[ReplyT], Reusable):
    """Type a line, wait for `confirm`, and clear the window.

    Args:
        text: A literal `str`, or the result of `markup`.
        speaker: The name to show, which also selects a style from the window's `speakers`.
        window: The default is the machine's owner if it is a window, or else the scene's first.
        cps: Characters per second. The default is the style's, or else one per frame.
        modal: Whether other machines receive no input while the line is open.
        line_id: The key that marks the line as read, for skipping. The default is a hash of the
            speaker and the text.
        voice: The name of a recording, which plays until the line ends.
        auto: True advances the line as the player's Auto mode does, after its voice. A number
            advances it that many seconds after each page is complete.

    Raises:
        TypeError: `text`, `speaker` or `window` has the wrong type.
        ValueError: `cps` is not positive, or `auto` is not a bool or a duration.
    """

    auto: bool | float = False
    _completion_frame: int | None = None  # the frame from which the page has been complete
    _waited_seconds = 0.0  # the progress of auto-advance
    _read_key = ""

    def __init__(
        self,
        text: str | Text,
        speaker: str | None = None,
        *,
        window: TextWindow | None = None,
        cps: float | None = None,
        modal: bool = True,
        line_id: str | None = None,
        voice: str | None = None,
        auto: bool | float = False,
    ) -> None:
        super().__init__(text, window=window, cps=cps)
        if speaker is not None and not isinstance(speaker, str):
            raise TypeError(f"speaker must be a str or None; got {describe(speaker)}.")
        self.speaker = speaker
        self.modal = modal
        self.line_id = line_id
        self.voice = voice
        if auto is not False:
            if not isinstance(auto, int | float) or not 0 <= auto < inf:
                raise ValueError(f"auto must be a bool or seconds from 0; got {auto!r}.")
            self.auto = auto

    def on_cancel(self, context: Any, machine: StateMachine) -> None:
        self._stop_voice()
        super().on_cancel(context, machine)

    def _start_run(self, context: Any, machine: StateMachine) -> Self:
        self._require_game(context)
        return super()._start_run(context, machine)

    def _begin_passage(self, context: Context, window: TextWindow) -> Passage:
        passage = super()._begin_passage(context, window)
        if self.voice is not None:
            context.audio.play_voice(self.voice)
        if str(self.text):
            add_to_backlog(context.game, self.speaker, self.text)
        encoded_line = f"{self.speaker}: {self.text}".encode(errors="replace")
        self._read_key = self.line_id or blake2b(encoded_line, digest_size=8).hexdigest()
        return passage

    def _release_window(self) -> None:
        window = self._window
        if window is not None and window.game is not None:
            window.game.context.input.release(self)
            if window._release_lease(self) and self._passage is not None:
                window.end(self._passage)

    def _stop_voice(self) -> None:
        """Stop this line's recording, unless another has replaced it."""
        has_started = self.voice is not None and self._passage is not None
        if has_started and self._window is not None and self._window.game is not None:
            self._window.game.audio.stop_voice(self.voice)

    def _capture_input(self, context: Context, machine: StateMachine, passage: Passage) -> None:
        if self.modal:
            context.input.capture(self, machine)

    def _fast_forward(
        self, context: Context, machine: StateMachine, window: TextWindow, passage: Passage
    ) -> None:
        self._stop_voice()
        self._capture_input(context, machine, passage)
        super()._fast_forward(context, machine, window, passage)

    def _should_auto_confirm(
        self, context: Context, machine: StateMachine, page: Page[Any], passage: Passage
    ) -> bool:
        is_first_frame = not self._waited_seconds
        self._waited_seconds += context.game.frame_duration
        if is_ended_by_race(machine, self.modal):
            delay = min(self._get_auto_delay(context, page, passage), _RACED_LINE_TIMEOUT)
            is_due = self._waited_seconds >= delay - TOLERANCE
        else:
            is_due = not is_first_frame  # even an empty line lasts a frame, as it may be repeated
        if is_due:
            self._waited_seconds = 0.0
        return is_due

    def _update_passage(
        self, context: Context, machine: StateMachine, window: TextWindow, passage: Passage
    ) -> None:
        self._capture_input(context, machine, passage)
        player_input = context.input
        should_advance = False
        if player_input.held_frames or player_input.has_new_press or window.hidden:
            if handle_reading_actions(context, window, allows_skip=self.modal):
                is_waiting = self._completion_frame is not None and passage.prompt is None
                passage.awaits_confirm = is_waiting
                machine.reserve_suspend(self)
                return
            is_skipping = self._update_skipping(context)
            should_advance = player_input.take("confirm") or is_skipping
        page = window.get_view().page
        is_complete = passage.is_page_complete(page)
        if not should_advance and (is_complete or passage.pause == inf):
            should_advance = self._update_auto_timer(context, window, page, passage)
        if not is_complete:
            if should_advance:
                self._waited_seconds = 0.0
                passage.handle_confirm()
        elif not should_advance:
            passage.awaits_confirm = True
            machine.reserve_suspend(self)
            return
        elif passage.is_last_page(page):
            self._finish_line(context)
            return
        else:
            self._record_page_ended(context)
            passage.turn_page(page)
            page = window.get_view().page
        self._type_characters(context, machine, window, passage, page)
        if passage.is_page_complete(page):
            passage.awaits_confirm = True
            self._record_page_completed(context)

    def _update_skipping(self, context: Context) -> bool:
        """Return whether the line is being skipped. Unread text or `confirm` ends a toggle."""
        player_input, settings = context.input, context.game.settings
        can_skip = settings.skip_unread or self._read_key in settings.read
        if (
            self.modal
            and is_skip_latched(player_input)
            and (not can_skip or player_input.take("confirm"))
        ):
            release_skip_latch(player_input)
        return can_skip and player_input.held("skip")

    def _update_auto_timer(
        self, context: Context, window: TextWindow, page: Page[Any], passage: Passage
    ) -> bool:
        """Count this frame towards auto-advance, and return whether the page should advance."""
        delay = self._get_auto_delay(context, page, passage)
        if delay == inf:
            self._waited_seconds = 0.0
            return False
        self._waited_seconds += window._get_frame_seconds(context)
        if self._waited_seconds < delay - TOLERANCE:
            return False
        is_line_end = passage.is_last_page(page) and passage.is_page_complete(page)
        waits_for_voice = is_line_end and isinstance(self.auto, bool)
        return not (waits_for_voice and context.audio.voice)

    def _get_auto_delay(self, context: Context, page: Page[Any], passage: Passage) -> float:
        """Return the seconds after which the page advances by itself, or infinity."""
        settings = context.game.settings
        if not isinstance(self.auto, bool):
            return self.auto
        if not (self.auto or settings.auto):
            return inf
        # The page of a `PageWindow` also has earlier lines, which the player has already read.
        page_length = page.clamp_offset(passage.visible_count) - page.start
        character_count = min(page_length, len(str(self.text)))
        return settings.auto_delay + _AUTO_SECONDS_PER_CHARACTER * character_count

    def _record_page_completed(self, context: Context) -> None:
        """Request a snapshot of the complete page, for rewind to return to."""
        self._completion_frame = context.frame + 1
        if self.auto is False:
            context.game.persistence.record_line_completed()

    def _record_page_ended(self, context: Context) -> None:
        # Rewind passes over a line with `auto`, which would only advance again.
        if self._completion_frame is not None and self.auto is False:
            context.game.persistence.record_line_ended(self._completion_frame)
        self._completion_frame = None
        self._waited_seconds = 0.0

    def _finish_line(self, context: Context) -> None:
        self._record_page_ended(context)
        if self._read_key:
            context.game.settings.read[self._read_key] = None
        self._stop_voice()
        self._release_window()

    def __repr__(self) -> str:
        progress = self._format_progress()
        return format_call(self, truncate_text(self.text), speaker=self.speaker, progress=progress)
