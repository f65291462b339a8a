"""The commands that can lose progress, and the confirmation that precedes each.

Whether to ask depends on the disk, which a replay does not have. So it is decided between frames,
and a replay records the outcome.
"""

from collections.abc import Callable, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from typing import Protocol

import pygame
from wcwidth import wcswidth

from t2sfsm.dialogue.prompts.debounce import ConfirmDebounce
from t2sfsm.dialogue.scenes.menu import MenuScene, RowRects
from t2sfsm.dialogue.screens.canvas import ROW_EMS, Canvas, get_em_size
from t2sfsm.dialogue.screens.screen import get_centered_rect
from t2sfsm.dialogue.style import Style
from t2sfsm.game import Context, Game, LoadRequest
from t2sfsm.machine import describe
from t2sfsm.registry import stored
from t2sfsm.stage import Scene

_UNSAVED_WARNING = "Unsaved progress will be lost."
_AUTOSAVE_NOTICE = "The game will be auto-saved."
_SHORT_QUESTION_COLUMNS = 50


class Command(Protocol):
    """An operation that may need confirmation. Its methods are called between frames."""

    def get_question(self, game: Game) -> Sequence[str]:
        """Return the sentences to ask, or none if the command loses nothing."""

    def execute(self, game: Game, style: Style) -> None:
        """Perform the operation. `style` is for any further question."""


def confirm_and_execute(
    game: Game, command: Command, style: Style, *, back: Scene | None = None
) -> None:
    """Execute `command` after this frame, once the player has agreed to any question it has.

    `back` is a menu that closed before the command. It reopens if the player declines.
    """

    def run_command() -> None:
        question = command.get_question(game)
        if question:
            game.persistence.push_scene(ConfirmScene(style, question, command, back))
        else:
            command.execute(game, style)

    game.persistence.schedule_io(run_command)


@stored("question step:command")
class ConfirmScene(MenuScene):
    """A menu that asks `question`, and executes `command` if the player agrees."""

    can_save = False

    def __init__(
        self, style: Style, question: Sequence[str], command: Command, back: Scene | None = None
    ) -> None:
        super().__init__(style, back=back)
        self.question = tuple(question)
        self.command = command

    def labels(self, game: Game) -> Sequence[str]:
        return ["No", "Yes"]  # in this order, so that a double press declines

    def choose(self, context: Context, label: str) -> None:
        if label == "No":
            self.close()
            return
        self.finish()
        game = context.game
        game.persistence.schedule_io(partial(self.command.execute, game, self._menu_style))

    def _handle_horizontal_step(self, context: Context, step: int) -> None:
        self.focus = int(step > 0)

    def _get_content_rect(self, game: Game) -> pygame.Rect:
        if 0 <= wcswidth(self.question[0]) <= _SHORT_QUESTION_COLUMNS:  # -1 if it has a newline
            return get_centered_rect(game, 26, 8)
        return get_centered_rect(game, 30, 12)

    def _get_row_rects(self, game: Game) -> RowRects:
        rect, em = self._get_content_rect(game), get_em_size(game)
        button = pygame.Rect(0, 0, 7 * em, round(ROW_EMS * em))
        button.bottom = rect.bottom - em // 2
        return {
            0: button.move_to(right=rect.centerx - em // 2),
            1: button.move_to(left=rect.centerx + em // 2),
        }

    def _draw_content(self, surface: pygame.Surface, canvas: Canvas) -> None:
        buttons = self._get_row_rects(canvas.game)
        text_rect = self._get_content_rect(canvas.game)
        text_rect.height = buttons[0].top - text_rect.top - canvas.em // 2
        question = "\n".join(map(canvas.translate, self.question))
        canvas.draw_text(surface, question, text_rect, align="center", wrap=True)
        for index, option in enumerate(self._get_rows(canvas.game).options):
            if index == self.focus:
                canvas.draw_highlight(surface, buttons[index])
            else:
                canvas.draw_box(surface, buttons[index], canvas.text_color, 14, 60)
            canvas.draw_text(surface, option.text, buttons[index], align="center")


@stored("has_failed_to_save", name="_Leave")
class _ExitCommand:
    """Leaves the current playthrough, after any `AutoSave` has saved it."""

    question = ""
    has_failed_to_save = False

    def get_question(self, game: Game) -> Sequence[str]:
        if not game.persistence.has_unsaved_progress:
            return ()
        if game.persistence.saves_on_exit:
            return self.question, _AUTOSAVE_NOTICE
        return self.question, _UNSAVED_WARNING

    def execute(self, game: Game, style: Style) -> None:
        if self.has_failed_to_save or game.persistence.save_before_exit():
            self._exit_playthrough(game)
        else:
            self.has_failed_to_save = True
            game.persistence.push_scene(
                ConfirmScene(style, (self.question, _UNSAVED_WARNING), self)
            )

    def _exit_playthrough(self, game: Game) -> None:
        raise NotImplementedError


@stored()
class Quit(_ExitCommand):
    """Ends the game."""

    question = "Quit the game?"

    def _exit_playthrough(self, game: Game) -> None:
        game.quit()


@stored("title")
@dataclass(eq=False)
class ReturnToTitle(_ExitCommand):
    """Replaces every scene with `title`, or with the scene that `title` returns."""

    title: Scene | Callable[[], Scene]
    question = "Return to the title screen?"

    def _exit_playthrough(self, game: Game) -> None:
        title = self.title
        if not isinstance(title, Scene):
            title = title()
        if not isinstance(title, Scene):
            raise TypeError(f"PauseScene's title must return a Scene; got {describe(title)}.")
        if isinstance(title, MenuScene):  # the player chose to go there, and is not tapping
            title._debounce = ConfirmDebounce.create_disabled()
        game.persistence.replace_all_scenes(title)


@stored("slot")
@dataclass(eq=False)
class Save:
    """Writes `slot`."""

    slot: str

    def get_question(self, game: Game) -> Sequence[str]:
        if self.slot in game.slots:
            return ("Overwrite this save?",)
        return ()

    def execute(self, game: Game, style: Style) -> None:
        game.persistence.save_in_background(self.slot)


@stored("request")
class Load:
    """Loads a slot, and asks again before a rollback, a restart or a fallback to an older save."""

    def __init__(self, request: LoadRequest) -> None:
        self.request = astuple(request)

    def get_question(self, game: Game) -> Sequence[str]:
        slot = LoadRequest(*self.request).slot
        if slot in game.slots and game.persistence.has_unsaved_progress:
            return "Load this save?", _UNSAVED_WARNING
        return ()

    def execute(self, game: Game, style: Style) -> None:
        def ask_player(question: str, request: LoadRequest) -> None:
            game.persistence.push_scene(ConfirmScene(style, [question], Load(request)))

        game.persistence.load_and_notify(LoadRequest(*self.request), ask_player)
