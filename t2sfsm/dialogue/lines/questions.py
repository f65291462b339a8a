"""The lines that end with the player's answer."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, Literal, overload

from t2sfsm.dialogue.backlog import ANSWER_PREFIX, add_to_backlog, get_rich_line
from t2sfsm.dialogue.lines.reading_actions import handle_reading_actions
from t2sfsm.dialogue.lines.say import Say
from t2sfsm.dialogue.lines.type_text import truncate_text
from t2sfsm.dialogue.prompts.choices import Choices
from t2sfsm.dialogue.prompts.debounce import ConfirmDebounce
from t2sfsm.dialogue.prompts.options import Option, to_options
from t2sfsm.dialogue.prompts.text_field import TextField, prerender_keyboard
from t2sfsm.dialogue.skip_latch import release_skip_latch
from t2sfsm.dialogue.translation import translate_line
from t2sfsm.dialogue.windows.passage import Passage, Prompt
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import Context
from t2sfsm.machine import StateMachine
from t2sfsm.registry import stored
from t2sfsm.states import Reusable, format_call
from t2sfsm.text import Text, as_text


class _Question[ReplyT](Say[ReplyT]):
    """A `Say` that opens a prompt when its last page is complete. Skip and auto stop there."""

    _is_dialogue = True  # whether it is in the backlog, and accepts the reading actions

    def _create_prompt(self, context: Context, window: TextWindow) -> Prompt:
        raise NotImplementedError

    def _accept_answer(self, context: Context, answer: Any) -> Any:
        """Record the prompt's `answer`, and return the reply for it."""
        raise NotImplementedError

    def update(self, context: Any, machine: StateMachine) -> None:
        if isinstance(context, Context):
            context.fast_forward = False
        super().update(context, machine)

    def on_cancel(self, context: Any, machine: StateMachine) -> None:
        # Rewind can return to a question that timed out, if there was time to answer it.
        game = self._window and self._window.game
        opened_frame = self._completion_frame
        if (
            self._is_dialogue
            and game
            and opened_frame is not None
            and game.frame > opened_frame + 1
        ):
            self._record_page_ended(game.context)
        super().on_cancel(context, machine)

    def _update_passage(
        self, context: Context, machine: StateMachine, window: TextWindow, passage: Passage
    ) -> None:
        is_fully_typed = _is_fully_typed(window, passage)
        if not is_fully_typed and passage.prompt is not None:
            _show_last_page(window, passage)  # a larger text size has added pages
            is_fully_typed = _is_fully_typed(window, passage)
        if is_fully_typed:
            self._update_prompt(context, machine, window, passage)
            return
        super()._update_passage(context, machine, window, passage)
        if _is_fully_typed(window, passage):
            self._open_prompt(context, machine, window, passage)

    def _open_prompt(
        self, context: Context, machine: StateMachine, window: TextWindow, passage: Passage
    ) -> None:
        """Open the prompt. It reads input from the next frame, so it needs a new press."""
        release_skip_latch(context.input)
        passage.prompt = self._create_prompt(context, window)
        passage.awaits_confirm = False
        self._record_page_completed(context)
        self._capture_input(context, machine, passage)

    def _update_prompt(
        self, context: Context, machine: StateMachine, window: TextWindow, passage: Passage
    ) -> None:
        self._capture_input(context, machine, passage)
        release_skip_latch(context.input)
        if passage.prompt is None:
            self._open_prompt(context, machine, window, passage)
            machine.reserve_suspend(self)
            return
        answer = None
        if not window.hidden:
            answer = passage.prompt.handle_input(context, window)
        if answer is None:
            if self._is_dialogue:
                handle_reading_actions(context, window)
            machine.reserve_suspend(self)
            return
        reply = self._accept_answer(context, answer[0])
        if str(self.text):  # an empty passage without a prompt would show an empty frame
            passage.prompt = None
        self._finish_line(context)
        machine.reply(reply)


def _is_fully_typed(window: TextWindow, passage: Passage) -> bool:
    page = window.get_view(passage).page
    return passage.is_page_complete(page) and passage.is_last_page(page)


def _show_last_page(window: TextWindow, passage: Passage) -> None:
    while not passage.is_last_page(window.get_view(passage).page):
        passage.page_start = window.get_view(passage).page.end


@stored("options")
class Ask[ReplyT = int](_Question[ReplyT], Reusable):
    """Type `text`, list `options` beside the window, and reply with the chosen option's index.

    Args:
        text: The question. If it is empty, the options appear alone.
        options: The answers.
        speaker: As for `Say`, like the keyword arguments.

    Raises:
        TypeError: `options` is a single text.
        ValueError: Every option is disabled or hidden.
    """

    def __init__(
        self,
        text: str | Text,
        options: Iterable[str | Text | Option],
        speaker: str | None = None,
        *,
        window: TextWindow | None = None,
        cps: float | None = None,
        modal: bool = True,
        line_id: str | None = None,
        voice: str | None = None,
    ) -> None:
        super().__init__(
            text, speaker, window=window, cps=cps, modal=modal, line_id=line_id, voice=voice
        )
        self.options = to_options(options)

    @property
    def menu(self) -> Choices | None:
        """The open list of a running question, or None."""
        if self._passage is not None and isinstance(self._passage.prompt, Choices):
            return self._passage.prompt
        return None

    def _create_choices(self) -> Choices:
        options = self.options  # shared if none is hidden, so that a save holds it once
        if any(option.hidden for option in options):
            options = tuple(option for option in options if not option.hidden)
        focus = next(index for index, option in enumerate(options) if option.enabled)
        return Choices(options, focus)

    def _apply_language(self, window: TextWindow, language: str) -> None:
        super()._apply_language(window, language)
        texts = [translate_line(None, option.text, language)[1] for option in self.options]
        pairs = list(zip(self.options, texts, strict=True))
        if any(option.text is not text for option, text in pairs):
            self.options = tuple(replace(option, text=text) for option, text in pairs)
            if self.menu is not None:
                self.menu.options = self._create_choices().options

    def _create_prompt(self, context: Context, window: TextWindow) -> Prompt:
        choices = self._create_choices()
        if self._is_dialogue:
            choices.debounce = ConfirmDebounce(context.input.pointer)
        # Scrolling lays out the options, which is wasted on a `MenuScene`: it draws its own rows.
        if self._is_dialogue or choices.focus:
            choices.scroll_to_focus(choices.get_layout(window))
        choices.announce_focus(context)
        return choices

    def _accept_answer(self, context: Context, answer: int | None) -> int | None:
        if answer is None:
            return None
        visible_indexes = [index for index, option in enumerate(self.options) if not option.hidden]
        option = self.options[visible_indexes[answer]]
        context.game.announce("choice", None, str(option.text))
        if self._is_dialogue:
            if option.line_id:
                context.game.settings.read[option.line_id] = None
            add_to_backlog(context.game, None, option.text, ANSWER_PREFIX)
        return visible_indexes[answer]

    def __repr__(self) -> str:
        options = [truncate_text(option.text) for option in self.options[:8]]
        progress = self._format_progress()
        if self.menu is not None:
            progress = f"focus on {self.menu.focus}"
        if self._is_dialogue:
            return format_call(self, truncate_text(self.text), options, progress=progress)
        return format_call(self, options, progress=progress)


@stored("focus cancellable")
class Menu[ReplyT = int | None](Ask[ReplyT], Reusable):
    """List `options` inside the window, outside the backlog, and reply with the chosen index.

    Args:
        options: The rows.
        window: As for `Say`.
        focus: The index of the initially focused option.
        cancellable: Whether `cancel` closes the menu, with the reply None.
        modal: As for `Say`.

    Raises:
        TypeError: `options` is a single text.
        ValueError: Every option is disabled or hidden.
    """

    _is_dialogue = False

    @overload
    def __init__(
        self: Menu[int],
        options: Iterable[str | Text | Option],
        *,
        window: TextWindow | None = None,
        focus: int = 0,
        cancellable: Literal[False] = False,
        modal: bool = True,
    ) -> None: ...
    @overload
    def __init__(
        self: Menu[int | None],
        options: Iterable[str | Text | Option],
        *,
        window: TextWindow | None = None,
        focus: int = 0,
        cancellable: bool,
        modal: bool = True,
    ) -> None: ...
    def __init__(
        self,
        options: Iterable[str | Text | Option],
        *,
        window: TextWindow | None = None,
        focus: int = 0,
        cancellable: bool = False,
        modal: bool = True,
    ) -> None:
        super().__init__("", options, window=window, modal=modal)
        self.focus = focus
        self.cancellable = cancellable

    def _create_choices(self) -> Choices:
        choices = super()._create_choices()
        choices.fills_window = True
        choices.cancellable = self.cancellable
        if 0 <= self.focus < len(self.options):
            focused_option = self.options[self.focus]
            if focused_option.enabled and not focused_option.hidden:
                choices.focus = sum(not option.hidden for option in self.options[: self.focus])
        return choices

    def _finish_line(self, context: Context) -> None:
        self._release_window()


@stored("default max_length repeats_line=_repeats_line?")
class AskText(_Question[str], Reusable):
    """Type `text`, open a text field, and reply with the entered text, which is never empty.

    Args:
        text: The question. None shows the previous line again, complete, without adding it to the
            backlog a second time.
        default: The field's initial text, which typing replaces.
        speaker: As for `Say`, like `window` and `cps`.
        max_length: The maximum number of graphemes.

    Raises:
        ValueError: `max_length` is less than 1.
    """

    _repeats_line = False

    def __init__(
        self,
        text: str | Text | None,
        default: str = "",
        speaker: str | None = None,
        *,
        max_length: int = 16,
        window: TextWindow | None = None,
        cps: float | None = None,
    ) -> None:
        if text is None:
            self._repeats_line = True
            text = ""
        super().__init__(text, speaker, window=window, cps=cps)
        if max_length < 1:
            raise ValueError(f"max_length must be at least 1; got {max_length!r}.")
        self.default = default
        self.max_length = max_length

    def _begin_passage(self, context: Context, window: TextWindow) -> Passage:
        context.game.assets.prefetch_queue.add(prerender_keyboard(window, context.game))
        if not self._repeats_line:
            return super()._begin_passage(context, window)
        backlog = context.game.backlog
        if window.passage is not None:  # the window has retained it, as a `PageWindow` does
            passage = replace(window.passage, prompt=None)
        else:
            if backlog and not backlog[-1][1].startswith(ANSWER_PREFIX):
                self.speaker, self.text = get_rich_line(backlog[-1])
            passage = window.begin(as_text(self.text), self.speaker)
        passage.reveal_all()
        _show_last_page(window, passage)
        self._passage = passage
        return passage

    def _update_passage(
        self, context: Context, machine: StateMachine, window: TextWindow, passage: Passage
    ) -> None:
        if not self._repeats_line:
            super()._update_passage(context, machine, window, passage)
            return
        # The field opens a frame later, as after a typed question that `confirm` completes. Stored
        # replays have that press, and it must not submit the default.
        self._repeats_line = False
        self._capture_input(context, machine, passage)
        machine.reserve_suspend(self)

    def _create_prompt(self, context: Context, window: TextWindow) -> Prompt:
        debounce = ConfirmDebounce(context.input.pointer)
        return TextField(self.default, self.max_length, debounce=debounce)

    def _capture_input(self, context: Context, machine: StateMachine, passage: Passage) -> None:
        text_rect = None
        if isinstance(passage.prompt, TextField) and self._window is not None:
            x, y, width, height = passage.prompt.get_rect(self._window)
            text_rect = x, y, width, height
        context.input.capture(self, machine, text_rect)

    def _accept_answer(self, context: Context, answer: str) -> str:
        context.game.announce("choice", None, answer)
        add_to_backlog(context.game, None, answer, ANSWER_PREFIX)
        return answer
