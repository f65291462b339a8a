"""The states that put text in a window without waiting for the player at its end."""

from functools import cached_property
from math import inf
from typing import Any, Self

from t2sfsm.dialogue.style import validate_cps
from t2sfsm.dialogue.translation import translate_line
from t2sfsm.dialogue.windows.passage import Passage
from t2sfsm.dialogue.windows.text_window import TagHandler, TextWindow
from t2sfsm.game import Context
from t2sfsm.machine import StateMachine, describe
from t2sfsm.registry import stored
from t2sfsm.states import Reusable, Yieldable, copy_state, format_call, get_delta_time
from t2sfsm.text import Page, Span, Styled, Text, as_text

INSTANT_SPEED = 100
"""The lowest `text_speed` at which each page appears at once."""
_TYPING_SOUND_INTERVAL = 0.07
_MAX_REPR_LENGTH = 40


@stored(
    "text window cps window=_window passage=_passage silence=_sound_cooldown",
    clocks="_sound_cooldown",
)
class TypeText[ReplyT = None](Reusable, Yieldable[ReplyT]):
    """Clear the window and type `text`, which stays until the window is cleared.

    `confirm` completes the page, and every page but the last waits for it.

    Args:
        text: A literal `str`, or the result of `markup`.
        window: The default is the machine's owner if it is a window, or else the scene's first.
        cps: Characters per second. The default is the style's, or else one per frame.

    Raises:
        TypeError: `text` or `window` has the wrong type.
        ValueError: `cps` is not positive.
    """

    _announcement_kind = "line"
    _joins_queue = True  # whether it gets a busy window before lines that request it later
    speaker: str | None = None
    voice: str | None = None
    _window: TextWindow | None = None  # None on the user's instance; set on each run of it
    _passage: Passage | None = None  # set once the run has acquired its window
    _sound_cooldown = 0.0  # seconds until the typing sound may play again

    def __init__(
        self, text: str | Text, *, window: TextWindow | None = None, cps: float | None = None
    ) -> None:
        as_text(text)
        validate_cps(cps)
        if window is not None and not isinstance(window, TextWindow):
            raise TypeError(f"window must be a TextWindow; got {describe(window)}.")
        self.text = text
        self.window = window
        self.cps = cps

    def update(self, context: Any, machine: StateMachine) -> None:
        run = self
        if self._window is None:
            run = self._start_run(context, machine)
        window = run._window
        assert window is not None
        if not window._acquire_lease(run, machine, context, run._joins_queue):
            run._release_window()
            machine.reserve_suspend(run)
            return
        is_in_game = isinstance(context, Context)
        if is_in_game and context.game.settings.language != run._applied_language:
            run._applied_language = context.game.settings.language
            run._apply_language(window, context.game.settings.language)
        passage = run._passage or run._begin_passage(context, window)
        window.passage = passage
        passage.awaits_confirm = False
        if is_in_game and context.fast_forward:
            run._fast_forward(context, machine, window, passage)
        else:
            run._update_passage(context, machine, window, passage)

    def on_cancel(self, context: Any, machine: StateMachine) -> None:
        self._release_window()

    @cached_property
    def _applied_language(self) -> str | None:
        """The language of this run's text. As a `cached_property`, it is not saved."""
        return None

    def _start_run(self, context: Any, machine: StateMachine) -> Self:
        run = self.new_run()
        run._window = self.window or self._find_default_window(context, machine.owner)
        return run

    def _find_default_window(self, context: object, owner: object) -> TextWindow:
        if isinstance(owner, TextWindow):
            return owner
        if isinstance(context, Context):
            for actor in context.scene.actors:
                if isinstance(actor, TextWindow) and actor.takes_any_line:
                    return actor
        raise RuntimeError(
            f"{self!r} has no window. Add a TextWindow to the scene, or pass window=."
        )

    def _require_game(self, context: object) -> Context:
        if not isinstance(context, Context):
            raise TypeError(
                f"{self!r} waits for the player, and the context {describe(context)} has no input. "
                "Put the window in Game(Scene(window)), and call game.step(events) from your loop."
            )
        return context

    def _apply_language(self, window: TextWindow, language: str) -> None:
        """Translate the line, and retain the progress of its typing."""
        previous_text = self.text
        speaker, text = translate_line(self.speaker, previous_text, language)
        if text is previous_text:
            return
        self.speaker = speaker
        self.text = text
        if self._passage is not None:
            window.clear()
            passage = window.begin(as_text(text), speaker)
            passage.copy_progress(self._passage, len(Styled(as_text(previous_text)).chars))
            self._passage = passage

    def _begin_passage(self, context: Any, window: TextWindow) -> Passage:
        passage = window.begin(as_text(self.text), self.speaker)
        window.get_view(passage)  # an invalid tag or font raises here, before any state changes
        self._passage = passage
        if isinstance(context, Context) and str(self.text):
            context.game.announce(self._announcement_kind, self.speaker, str(self.text))
        return passage

    def _release_window(self) -> None:
        if self._window is not None:
            self._window._release_lease(self)

    def _update_passage(
        self, context: Any, machine: StateMachine, window: TextWindow, passage: Passage
    ) -> None:
        page = window.get_view().page
        if passage.is_page_complete(page):
            if passage.is_last_page(page):
                self._release_window()
                return
            if not self._require_game(context).input.take("confirm"):
                passage.awaits_confirm = True
                machine.reserve_suspend(self)
                return
            passage.turn_page(page)
            page = window.get_view().page
        elif isinstance(context, Context) and context.input.take("confirm"):
            passage.handle_confirm()
        elif passage.pause == inf:
            self._require_game(context)
        self._type_characters(context, machine, window, passage, page)

    def _fast_forward(
        self, context: Context, machine: StateMachine, window: TextWindow, passage: Passage
    ) -> None:
        """Type at the usual speed, and supply each `confirm` that the text waits for."""
        page = window.get_view().page
        is_complete = passage.is_page_complete(page)
        if is_complete or passage.pause == inf:
            if not self._should_auto_confirm(context, machine, page, passage):
                passage.awaits_confirm = True
                machine.reserve_suspend(self)
                return
            if not is_complete:
                passage.pause = 0.0
            elif passage.is_last_page(page):
                self._release_window()
                return
            else:
                passage.turn_page(page)
                page = window.get_view().page
        self._type_characters(context, machine, window, passage, page)

    def _should_auto_confirm(
        self, context: Context, machine: StateMachine, page: Page[Any], passage: Passage
    ) -> bool:
        """Return whether fast-forwarding confirms the page in this frame."""
        return True

    def _type_characters(
        self,
        context: Any,
        machine: StateMachine,
        window: TextWindow,
        passage: Passage,
        page: Page[Any],
    ) -> None:
        style = window.get_style(self.speaker)
        dt = window._get_frame_seconds(context)
        cps = self.cps or style.cps
        speed = window.game.settings.text_speed if window.game else 1
        if cps == inf or speed >= INSTANT_SPEED:
            character_count = inf
        elif cps is None:
            character_count = speed
        else:
            if not isinstance(context, Context):
                dt = get_delta_time(context)  # raises for a context that has no duration
            character_count = cps * dt * speed
        start = passage.visible_count
        tag = passage.reveal_characters(
            page, character_count, dt * speed, style.punctuation_pause, window.tags
        )
        if style.voice is not None and self.voice is None and window.game is not None:
            self._sound_cooldown -= dt
            typed_text = page.styled.chars[start : passage.visible_count]
            if self._sound_cooldown <= 0 and typed_text.strip():
                self._sound_cooldown = _TYPING_SOUND_INTERVAL
                window.game.audio.play(style.voice)
        passage.awaits_confirm = passage.pause == inf
        if tag is None:
            machine.reserve_suspend(self)
        else:
            machine.push_all([*_create_tag_states(window.tags[tag.name], tag), self])

    def __repr__(self) -> str:
        progress = self._format_progress()
        return format_call(self, truncate_text(self.text), cps=self.cps, progress=progress)

    def _format_progress(self) -> str:
        if self._passage is not None:
            return f"{self._passage.visible_count} of {len(self._passage.styled.chars)} shown"
        if self._window is not None:
            return "waiting for its window"
        return ""


@stored()
class Caption(TypeText[None], Reusable):
    """Show one page of text at once, until this state is cancelled, as by a `Race`.

    It consumes no input, and does not appear in the backlog. It has the arguments of `TypeText`.
    """

    _announcement_kind = "caption"
    _joins_queue = False  # it never ends, so it would block a conversation between two lines

    def _update_passage(
        self, context: Any, machine: StateMachine, window: TextWindow, passage: Passage
    ) -> None:
        passage.visible_count = len(passage.styled.chars)
        machine.reserve_suspend(self)

    _fast_forward = _update_passage

    def _release_window(self) -> None:
        if self._window is not None and self._window._release_lease(self):
            self._window.clear()


def _create_tag_states(handler: TagHandler, span: Span) -> list[Any]:
    """Return the state that `handler` runs for `span` in a list, which is empty for None."""
    if hasattr(handler, "update") and not isinstance(handler, type):
        return [copy_state(handler)]
    state = handler(span)
    if state is None:
        return []
    return [state]


def truncate_text(text: str | Text) -> str:
    """Return the start of `text`, for a `repr`."""
    plain = str(text)
    if len(plain) <= _MAX_REPR_LENGTH:
        return plain
    return plain[: _MAX_REPR_LENGTH - 1] + "…"
