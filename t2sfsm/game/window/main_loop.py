"""The parts of `Game.run` that concern the process: the wall clock, signals and crash reports."""

import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from time import perf_counter

import pygame

from t2sfsm.registry import SaveError
from t2sfsm.saving import Recorder, Watcher

MAX_CATCH_UP_FRAMES = 4  # stepped for one drawn frame; after a longer stall the excess is dropped
_CRASH_REPORT_FRAMES = 3600  # the recording restarts at this interval, to stay short
_DEFAULT_CHANNEL_COUNT = 8  # SDL_mixer's
_CHANNEL_COUNT = 32


class FrameClock:
    """Paces frames by a deadline. `pygame.Clock.tick(60)` would run at 61.8 frames a second."""

    def __init__(self, frame_duration: float) -> None:
        self._frame_duration = frame_duration
        self._deadline = perf_counter()

    def consume_due_frames(self) -> int:
        """Return the number of frames to step now, which is at least 1."""
        late_frames = max(0, int((perf_counter() - self._deadline) / self._frame_duration))
        self._deadline += (1 + late_frames) * self._frame_duration
        return min(1 + late_frames, MAX_CATCH_UP_FRAMES)

    def get_idle_seconds(self) -> float:
        """Return the time until the next frame is due."""
        return max(0.0, self._deadline - perf_counter())


def configure_process(exit_stack: ExitStack) -> None:
    """Start the mixer and joysticks, and set up what `exit_stack` must undo after the game."""
    pygame.joystick.init()
    with suppress(pygame.error, NotImplementedError):  # there is no audio device
        pygame.mixer.init()
        if pygame.mixer.get_num_channels() == _DEFAULT_CHANNEL_COUNT:
            pygame.mixer.set_num_channels(_CHANNEL_COUNT)
    if _has_default_handler(signal.SIGTERM, signal.SIG_DFL):
        signal.signal(signal.SIGTERM, lambda *_: pygame.event.post(pygame.Event(pygame.QUIT)))
        exit_stack.callback(signal.signal, signal.SIGTERM, signal.SIG_DFL)
    gc.freeze()  # a full collection of the start-up objects would take longer than a frame
    exit_stack.callback(gc.unfreeze)


@contextmanager
def defer_keyboard_interrupt(stop_game: Callable[[], None]) -> Iterator[None]:
    """On Ctrl-C, call `stop_game` and raise `KeyboardInterrupt` only on leaving the context.

    A machine that is interrupted in mid-frame would lose its clean-ups. A second Ctrl-C raises
    immediately, for a state that never returns.
    """
    is_interrupted = False

    def handle_interrupt(*_: object) -> None:
        nonlocal is_interrupted
        is_interrupted = True
        signal.signal(signal.SIGINT, signal.default_int_handler)
        stop_game()

    if _has_default_handler(signal.SIGINT, signal.default_int_handler):
        signal.signal(signal.SIGINT, handle_interrupt)
    try:
        yield
    finally:
        if signal.getsignal(signal.SIGINT) is handle_interrupt:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    if is_interrupted:
        raise KeyboardInterrupt


def _has_default_handler(signal_number: int, default_handler: object) -> bool:
    is_main_thread = threading.current_thread() is threading.main_thread()
    return is_main_thread and signal.getsignal(signal_number) is default_handler


class CrashReport:
    """Records the last minute of play, and writes it to `path` if an exception ends the context."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        start_recorder: Callable[[], Recorder],
        watchers: list[Watcher],
    ) -> None:
        self._path = path
        self._start_recorder = start_recorder
        self._watchers = watchers
        self._recorder = start_recorder()
        self._max_length = _CRASH_REPORT_FRAMES

    def restart_if_full(self) -> None:
        """Replace a recording that has reached its maximum length with a new one."""
        if self._recorder.replay.length >= self._max_length:
            self._max_length += _CRASH_REPORT_FRAMES
            with suppress(SaveError):  # the longer recording is still valid
                new_recorder = self._start_recorder()
                self._watchers.remove(self._recorder)
                self._recorder = new_recorder
                self._max_length = _CRASH_REPORT_FRAMES

    def __enter__(self) -> CrashReport:
        return self

    def __exit__(self, error_type: object, error: BaseException | None, traceback: object) -> None:
        self._watchers.remove(self._recorder)
        if isinstance(error, Exception):
            try:
                self._recorder.replay.save(self._path)
                replay = f"Replay.load({os.fspath(self._path)!r})"
                error.add_note(f"Reproduce it: {replay}.play(game); game.screenshot()")
            except SaveError as save_error:
                error.add_note(f"No crash report was written: {save_error}")
