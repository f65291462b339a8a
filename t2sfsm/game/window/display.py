"""Initializing SDL's video system, which `Surface.convert` needs even without a window."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
lazy import ctypes

import pygame


def allow_convert() -> None:
    """Make `Surface.convert` and `convert_alpha` work without showing a window.

    Creating a `Game` calls this. Call it yourself to convert images earlier, unless your program
    has called `pygame.display.set_mode`.
    """
    with suppress(pygame.error):  # opening a window reports it, and nothing else needs a display
        if pygame.display.get_init():
            _set_convert_format()
            return
        # SDL would turn SIGTERM into an event, which a program without a window never reads.
        with _override_environment("SDL_NO_SIGNAL_HANDLERS", "1"):
            with _override_environment("SDL_VIDEODRIVER", "dummy"):  # a real window is slow to open
                pygame.display.init()
                _set_convert_format()
                pygame.display.quit()
            pygame.display.init()


def _set_convert_format() -> None:
    """pygame takes the format from the first window surface, and retains it through `quit`."""
    try:
        pygame.Surface((1, 1)).convert()
    except pygame.error:
        window = pygame.Window(size=(1, 1), hidden=True)
        window.get_surface()
        window.destroy()


def initialize_video() -> None:
    """Prepare the video system for the game's own window, or raise `pygame.error`."""
    # A restart would reset the program's timers and cursor, so only a change of driver causes one.
    requested_driver = os.environ.get("SDL_VIDEODRIVER", "").lower()
    is_replaceable = requested_driver and pygame.display.get_init()
    if is_replaceable and pygame.display.get_driver() not in requested_driver:
        pygame.display.quit()
    os.environ.setdefault("SDL_IME_SHOW_UI", "1")  # or Windows hides the IME's candidate list
    if sys.platform == "win32":
        # Windows blurs a DPI-unaware window on a scaled desktop. SDL reads its hint for this only
        # when video starts, where it would also shrink the window of the user's own loop.
        ctypes.windll.shcore.SetProcessDpiAwareness(2)  # per monitor
    pygame.display.init()
    # With no screen, SDL silently falls back to a driver that shows nothing.
    driver = pygame.display.get_driver()
    if driver in ("offscreen", "dummy") and driver != requested_driver:
        raise pygame.error("no display was found")
    display = pygame.display.get_surface()
    if display is not None:  # a `Guest` may draw on it, but its window would only be in the way
        pygame.display.set_mode(display.size, pygame.HIDDEN)


@contextmanager
def _override_environment(name: str, value: str) -> Iterator[None]:
    previous_value = os.environ.get(name)
    os.environ[name] = value
    try:
        yield
    finally:
        del os.environ[name]
        if previous_value is not None:
            os.environ[name] = previous_value
