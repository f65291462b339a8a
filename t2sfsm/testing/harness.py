"""Stepping a game frame by frame, with simulated input."""

import os
import re
import shutil
import tempfile
import weakref
from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pygame
from pygame.event import Event

from t2sfsm.dialogue import Choices
from t2sfsm.game import Game, default_folder
from t2sfsm.inspector import tree
from t2sfsm.machine import describe
from t2sfsm.stage import ActionEvent, Actor, Scene
from t2sfsm.testing.open_lines import (
    CANCEL,
    NO_ANSWER,
    find_open_line,
    generate_selection_presses,
    get_enabled_options,
    is_between_lines,
    is_menu_open,
)
lazy from t2sfsm.testing.saves import check_saves

_INPUT_LOG_LENGTH = 12
_COMMAND_TIMEOUT_SECONDS = 30  # a story with no line for longer is assumed to be waiting for input


class Harness:
    """Step a game and simulate its input, with no display or audio device.

    Args:
        subject: The game, or the actor or scene to create one for.
        save_folder: The directory for saves and settings, unless the game was given one. The
            default is a temporary directory.
        **options: Passed to the `Game` created for an actor or a scene. `seed` defaults to 0.

    Attributes:
        game: The game under test.
        transcript: Each line so far, as `"Speaker: text"` or `"text"`, and each answer, as
            `"-> text"`.
        inputs: The latest input calls, each with the frame that received it.

    Raises:
        TypeError: If `subject` has another type, or `options` are passed with an existing game.
    """

    def __init__(
        self,
        subject: Actor | Scene | Game,
        *,
        save_folder: str | os.PathLike[str] | None = None,
        **options: Any,
    ) -> None:
        if not isinstance(subject, Actor | Scene | Game):
            raise TypeError(
                f"subject must be an actor, a scene or a game; got {describe(subject)}. "
                "Call a class or function to create one, and push a state on an actor's machine."
            )
        if isinstance(subject, Actor):
            subject = Scene(subject)
        if isinstance(subject, Scene):
            subject = Game(subject, **{"seed": 0, **options})
        elif options:
            raise TypeError(f"subject is an existing game. Pass {', '.join(options)} to Game(...).")
        self.game = game = subject
        if game.save_folder.path == default_folder(game.name):
            directory = save_folder or default_folder(None) or _create_temporary_directory(game)
            game.save_folder.move_to(Path(directory))
        self.transcript: list[str] = []
        self.inputs: deque[tuple[int, str]] = deque(maxlen=_INPUT_LOG_LENGTH)
        self._pending_events: list[Any] = []
        game.listeners.append(self._record_text)

    # Frames

    def step(self, frames: int = 1) -> None:
        """Run `frames` frames. The first receives any pending `hold` and `release` input."""
        for _ in range(frames):
            events, self._pending_events = self._pending_events, []
            self.game.step(events)

    def run_until(self, predicate: Callable[[], object], limit: int = 10_000) -> int:
        """Step until a condition is true.

        Args:
            predicate: The condition, which is called before each frame.
            limit: The maximum number of frames.

        Returns:
            The number of frames that were run.

        Raises:
            AssertionError: If `predicate()` is still false after `limit` frames.
        """
        __tracebackhide__ = True
        if not callable(predicate):
            raise TypeError(f"predicate must be callable; got {predicate!r}. Use lambda: condition")
        frames = 0
        while not predicate():
            if frames >= limit:
                raise self._create_failure(f"predicate is still false after {limit:,} frames.")
            self.step()
            frames += 1
        return frames

    # Input

    def press(self, action: str | int) -> None:
        """Tap an action or a `pygame.K_` key, and run the frame that receives it."""
        self._queue_events(
            f"press({action!r})",
            _create_event(action, down=True),
            _create_event(action, down=False),
        )
        self.step()

    def hold(self, action: str | int) -> None:
        """Hold an action or a `pygame.K_` key down, starting with the next frame."""
        self._queue_events(f"hold({action!r})", _create_event(action, down=True))

    def release(self, action: str | int) -> None:
        """Release an action or a `pygame.K_` key, starting with the next frame."""
        self._queue_events(f"release({action!r})", _create_event(action, down=False))

    def click(self, pos: tuple[int, int], button: int = pygame.BUTTON_LEFT) -> None:
        """Move the mouse to `pos`, in game pixels, and click `button`, in one frame."""
        x, y = pos
        self._queue_events(
            f"click({(x, y)})",
            Event(pygame.MOUSEMOTION, pos=(x, y), rel=(0, 0), buttons=(0, 0, 0)),
            Event(pygame.MOUSEBUTTONDOWN, pos=(x, y), button=button),
            Event(pygame.MOUSEBUTTONUP, pos=(x, y), button=button),
        )
        self.step()

    def type(self, text: str) -> None:
        """Type `text` into the open field, in one frame. `press("confirm")` then enters it."""
        self._queue_events(f"type({text!r})", Event(pygame.TEXTINPUT, text=text))
        self.step()

    def send(self, *events: Event) -> None:
        """Run one frame that receives the pygame `events`."""
        self._queue_events(
            f"send({', '.join(pygame.event.event_name(e.type) for e in events)})", *events
        )
        self.step()

    def _queue_events(self, call: str, *events: Any) -> None:
        self.inputs.append((self.game.frame, call))
        self._pending_events += events

    # Dialogue

    @property
    def options(self) -> list[str]:
        """The texts of the open menu's options, including disabled ones, or an empty list."""
        line = find_open_line(self.game)
        if line is None or line.menu is None:
            return []
        return [str(option.text).strip() for option in line.menu.options]

    def read(self, limit: int = 100_000) -> None:
        """Confirm each line of dialogue until a question is open or no line is.

        Transitions, and the commands between a story's lines, are stepped through.

        Args:
            limit: The maximum number of frames.

        Raises:
            AssertionError: If the dialogue is still running after `limit` frames.
        """
        __tracebackhide__ = True
        game = self.game
        idle_seconds = 0.0
        has_seen_modal_line = False  # after one, non-modal lines in the background are ignored
        for frames in range(limit):
            line = find_open_line(game)
            if line is not None and line.is_question:
                return
            if line is not None and (line.is_modal or not has_seen_modal_line):
                idle_seconds = 0
                has_seen_modal_line = line.is_modal
                self.press("confirm")
            elif frames and not (
                is_between_lines(game) and idle_seconds < _COMMAND_TIMEOUT_SECONDS
            ):
                return
            else:
                idle_seconds += game.context.dt
                self.step()
        raise self._create_failure(f"The dialogue is still running after {limit:,} frames.")

    def choose(self, text: str) -> None:
        """Read to the next menu, focus an option, and confirm it.

        Args:
            text: The option's text, a substring that only it has, or a choice listed by `explore`.

        Raises:
            AssertionError: If no menu opens, or `text` does not identify one enabled option.
        """
        __tracebackhide__ = True
        seed_match = re.fullmatch(r"\(seed (\d+)\)", text)
        if seed_match:
            self.game.context.rng.seed(int(seed_match[1]))
            return
        self.read()
        line = find_open_line(self.game)
        if line is None or line.menu is None:
            raise self._create_failure(f"Cannot choose {text!r}: no menu is open.")
        menu = line.menu
        if text == NO_ANSWER and text not in self.options:
            self.run_until(lambda: not is_menu_open(self.game, menu))
        elif text == CANCEL and menu.cancellable:
            self.press("cancel")
        elif not self._confirm_option(menu, _find_option(menu, text)):
            raise self._create_failure(
                f"Cannot choose {text!r}: the menu closed or lost the input."
            )

    def _confirm_option(self, menu: Choices, index: int) -> bool:
        for action in generate_selection_presses(menu, index):
            if not is_menu_open(self.game, menu):
                break
            self.press(action)
            if action == "confirm":
                return True
        return False

    def _record_text(self, kind: str, speaker: str | None, text: str) -> None:
        if kind == "line":
            self.transcript.append(f"{speaker}: {text}" if speaker else text)
        elif kind == "choice":
            self.transcript.append(f"-> {text}")

    # Inspection

    def screenshot(self) -> pygame.Surface:
        """Return an image of what the player would see."""
        return self.game.screenshot()

    def tree(self) -> str:
        """Return every scene, actor and stack, as text."""
        if self.game.inspector is None:
            return tree(self.game)
        return self.game.inspector.tree()

    def check_saves(
        self,
        run: int | Callable[[], object],
        fresh: Callable[[], Game] | None = None,
        *,
        new_process: bool = False,
    ) -> None:
        """Play, and check that a save made on each frame loads and continues identically.

        Args:
            run: A number of frames to step, or a function that plays the game.
            fresh: Creates another instance of the game, into which each save is also loaded.
            new_process: Whether to load the saves in a new Python process too.

        Raises:
            AssertionError: If a loaded game differs from the original.
        """
        __tracebackhide__ = True
        play = run if callable(run) else partial(self.step, run)
        check_saves(self.game, play, fresh, new_process=new_process)

    def _create_failure(self, problem: str) -> AssertionError:
        return AssertionError(f"{problem}\n{self.tree()}")


def _create_event(action: str | int, *, down: bool) -> ActionEvent | Event:
    if isinstance(action, str):
        return ActionEvent(action, down)
    event_type = pygame.KEYDOWN if down else pygame.KEYUP
    return Event(event_type, key=action, mod=pygame.KMOD_NONE, unicode="", scancode=0)


def _find_option(menu: Choices, text: str) -> int:
    __tracebackhide__ = True
    enabled_indexes = get_enabled_options(menu)
    if text in enabled_indexes:
        return enabled_indexes[text]
    texts = [str(option.text) for option in menu.options]
    matches = [index for index, option_text in enumerate(texts) if text in option_text]
    enabled_matches = [index for index in matches if menu.options[index].enabled]
    if not matches:
        cause = "no option has that text"
    elif text in texts or not enabled_matches:
        cause = "it is disabled"
    elif len(enabled_matches) > 1:
        cause = "several options have that text"
    else:
        return enabled_matches[0]
    lines = [f"Cannot choose {text!r}: {cause}. The options are:"]
    for option in menu.options:
        lines.append(f"  {str(option.text)!r}{' (disabled)' * (not option.enabled)}")
    raise AssertionError("\n".join(lines))


def _create_temporary_directory(game: Game) -> str:
    directory = tempfile.mkdtemp(prefix="t2sfsm-")
    # A background write references `save_folder`, so the directory outlives the write.
    weakref.finalize(game.save_folder, shutil.rmtree, directory, ignore_errors=True)
    return directory
