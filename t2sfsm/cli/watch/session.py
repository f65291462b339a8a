"""Steps a watched game in its worker process, and recovers from the game's exceptions."""

import os
import traceback
from collections.abc import Callable, Iterable
from contextlib import suppress
from math import inf
from pathlib import Path
from time import perf_counter
from typing import Any

import pygame

from t2sfsm.cli.watch.file_tracker import FileTracker, is_user_file
from t2sfsm.cli.watch.messages import Checkpoint, Failure, FilesChanged, Started, Unaffected
from t2sfsm.game import Game
from t2sfsm.registry import SaveError

_SNAPSHOT_TIME_FRACTION = 0.25  # The most time that is spent on recovery snapshots.
_PAUSE_TIMEOUT_FRAMES = 120  # How long a reload waits for a frame that can be saved.
_MAX_DISPLAYED_ADAPTATIONS = 4


class Session:
    """Wraps `run`, `step` and `draw` of every `Game`, so the program needs no change."""

    def __init__(self, connection: Any, checkpoint: Checkpoint) -> None:
        self.has_started = False
        self._connection = connection
        self._checkpoint = checkpoint
        self._files = FileTracker(checkpoint.write_times)
        self._game: Game | None = None
        self._recovery_snapshot: bytes | None = None
        self._next_snapshot_time = 0.0
        self._remaining_pause_attempts = 0
        self._is_paused = False
        self._has_crashed = False
        _wrap_method("run", self._run_game)
        _wrap_method("step", self._step_game)
        _wrap_method("draw", self._draw_game)

    def _run_game(self, run: Callable[..., None], game: Game, **keywords: Any) -> None:
        self._load_checkpoint(game)  # First, so that a rejected load opens no window.
        run(game, **keywords)

    def _load_checkpoint(self, game: Game) -> None:
        snapshot = self._checkpoint.snapshot
        if snapshot is None:
            return
        self._checkpoint = self._checkpoint._replace(snapshot=None)
        try:
            game.restore(snapshot)
        except SaveError as error:
            message = f"This edit cannot be applied to the running game.\n{error}"
            self._connection.send(Failure(message))
            self._connection.poll(None)  # Wait to be killed, so that no clean-up runs.
            os._exit(1)
        game.notice.show("\n".join(["Reloaded", *game.adaptations[:_MAX_DISPLAYED_ADAPTATIONS]]))

    def _step_game(self, step: Callable[..., None], game: Game, events: Iterable[Any] = ()) -> None:
        events = tuple(events)
        self._game = game
        if not self.has_started:
            self._start_game(game)
        self._handle_message(game)
        if self._remaining_pause_attempts:
            self._attempt_pause(game)
        if self._is_paused or self._has_crashed:
            if any(event.type == pygame.QUIT for event in events):
                game.quit()
            return
        self._capture_recovery_snapshot(game)
        try:
            step(game, events)
        except Exception as error:
            self._report_crash(game, error)
            self._restore_after_crash(game)

    def _draw_game(self, draw: Callable[..., None], game: Game, surface: pygame.Surface) -> None:
        try:
            draw(game, surface)
        except Exception as error:
            if not self._has_crashed:
                self._recovery_snapshot = None  # Drawing modifies nothing, so no restore is needed.
                self._report_crash(game, error)
            game.notice.draw(surface)

    def _start_game(self, game: Game) -> None:
        self._load_checkpoint(game)
        size, position = self._checkpoint.window_size, self._checkpoint.window_position
        if game.window is not None and size and position:
            game.window.size = size
            game.window.position = position
        self.has_started = True
        assets_directory = game.assets.folder.resolve()
        self._connection.send(Started([assets_directory, *self._files.list_input_paths()]))

    def _handle_message(self, game: Game) -> None:
        try:
            if not self._connection.poll():
                return
            message = self._connection.recv()
        except EOFError, OSError:  # The supervisor has exited.
            return game.quit()
        match message:
            case FilesChanged(paths) if any(map(self._files.is_input, paths)):
                self._remaining_pause_attempts = _PAUSE_TIMEOUT_FRAMES
            case FilesChanged():
                self._connection.send(Unaffected())
            case Failure(text):
                self._is_paused = False
                game.notice.show(text, inf)

    def _attempt_pause(self, game: Game) -> None:
        self._remaining_pause_attempts -= 1
        try:
            self._restore_after_crash(game)  # A host loop may have modified the world since.
            snapshot = game.snapshot(portable=True)
            game.save_folder.store_settings()
        except SaveError as error:
            if not self._remaining_pause_attempts:
                message = f"The game cannot be saved in this state, so it is unchanged.\n{error}"
                self._connection.send(Failure(message))
            return
        self._remaining_pause_attempts = 0
        self._is_paused = True
        position = size = None
        if game.window is not None:
            position, size = game.window.position, game.window.size
        elif pygame.display.get_surface() is not None:
            position = pygame.display.get_window_position()
        self._connection.send(Checkpoint(snapshot, dict(self._files.write_times), position, size))

    def _capture_recovery_snapshot(self, game: Game) -> None:
        """Take a snapshot if its time budget allows. A small game has one for every frame."""
        start_time = perf_counter()
        if start_time < self._next_snapshot_time:
            return
        with suppress(SaveError):  # The previous snapshot remains valid.
            self._recovery_snapshot = game.snapshot()
        duration = perf_counter() - start_time
        self._next_snapshot_time = start_time + duration / _SNAPSHOT_TIME_FRACTION

    def _report_crash(self, game: Game, error: Exception) -> None:
        traceback.print_exception(error)
        self._has_crashed = True
        game.notice.show(f"{format_error(error)}\nThe game resumes when you save a fix.", inf)

    def _restore_after_crash(self, game: Game) -> None:
        """Restore the recovery snapshot, because a script that raises is removed from its stack."""
        if self._has_crashed and self._recovery_snapshot is not None:
            game.restore(self._recovery_snapshot)

    def run_error_loop(self, error: Exception) -> None:
        """Replace a host loop that `error` has ended, and display it until the window closes."""
        game = self._game
        if game is None or not game.running or pygame.display.get_surface() is None:
            raise error
        self._report_crash(game, error)
        clock = pygame.Clock()
        while game.running:
            game.step(pygame.event.get())
            screen = pygame.display.get_surface()
            assert screen is not None
            game.notice.draw(screen)
            pygame.display.flip()
            clock.tick(30)


def _wrap_method(name: str, wrapper: Callable[..., Any]) -> None:
    original = getattr(Game, name)

    def call_wrapper(game: Game, *args: Any, **keywords: Any) -> Any:
        return wrapper(original, game, *args, **keywords)

    setattr(Game, name, call_wrapper)


def format_error(error: BaseException) -> str:
    """Return the message of `error`, after the location of its innermost frame in user code."""
    message = "".join(traceback.format_exception_only(error)).rstrip()
    frames = traceback.extract_tb(error.__traceback__)
    user_frames = [frame for frame in frames if is_user_file(frame.filename)]
    if isinstance(error, SyntaxError) or not user_frames:
        return message
    return f"{Path(user_frames[-1].filename).name}:{user_frames[-1].lineno}\n{message}"
