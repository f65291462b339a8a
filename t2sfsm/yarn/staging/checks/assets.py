"""Checks that an image, sound or font can be used, without a window or an audio device."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

import pygame

from t2sfsm.game import ASSET_SUFFIXES, Assets

type AssetChecker = Callable[[str, str], str | None]
"""Takes an asset's kind and name, and returns an error message or None."""


def check_loadable(assets: Assets, kind: str, name: str) -> str | None:
    """Return the error that loading an asset gives, or None. A sound is located, not decoded."""
    if kind == "font":
        return capture_error(assets.open_font, name, 20)
    if kind == "image":
        return capture_error(assets.read_image, name)
    return capture_error(assets.get_path, kind, name)


def check_shippable(assets: Assets, kind: str, name: str) -> str | None:
    """Return why a build could not use an asset, or None. An open mixer also decodes sounds."""
    message = check_loadable(assets, kind, name)
    if message:
        return message
    path = assets.get_font_path(name) if kind == "font" else assets.get_path(kind, name)
    if path.suffix.lower() not in ASSET_SUFFIXES[kind]:
        suffixes = " ".join(ASSET_SUFFIXES[kind])
        return f"A build excludes {path.name}. Convert it to one of {suffixes}."
    if kind == "sound" and pygame.mixer.get_init():
        return capture_error(assets.read_sound, name)
    return None


def capture_error(function: Callable[..., object], *arguments: object) -> str | None:
    """Call `function`, and return the message of its `ValueError` or `OSError`, or None."""
    try:
        function(*arguments)
    except (ValueError, OSError) as error:
        return str(error)
    return None


@contextmanager
def open_silent_mixer() -> Iterator[None]:
    """Open the mixer with the dummy driver for the duration, unless it is already open."""
    with ExitStack() as cleanup:
        if not pygame.mixer.get_init():
            driver = os.environ.get("SDL_AUDIODRIVER")
            os.environ["SDL_AUDIODRIVER"] = "dummy"
            with suppress(pygame.error):  # Sounds are then located, but not decoded.
                pygame.mixer.init()
                cleanup.callback(pygame.mixer.quit)
            del os.environ["SDL_AUDIODRIVER"]
            if driver:
                os.environ["SDL_AUDIODRIVER"] = driver
        yield
