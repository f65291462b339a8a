"""The kinds of sounds, fonts and clocks that are neither assets nor start-up objects."""

import io
import json
import wave
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from operator import attrgetter
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pygame

from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.envelope import to_json
from t2sfsm.saving.codec.kinds.base import Blob, Kind, intern_blob

_FONT_SETTINGS = "point_size", "bold", "italic", "underline", "strikethrough", "align", "outline"
_FONT_SEARCH_DEPTH = 4

_samples_by_sound: WeakKeyDictionary[pygame.Sound, Blob] = WeakKeyDictionary()


def create_media_kinds(directories: dict[Path, None]) -> dict[type, Kind]:
    """Return the kinds by type. Font files are searched for near `directories`."""

    def get_font_path(name: str, style: str) -> str:
        path = _find_font_file(name, style, tuple(directories))
        if path is None:
            raise SaveError(
                f"The font {name} {style} was opened after start-up, and its file is not among the "
                "game's or the system's. Open it at start-up, or with game.assets.font()."
            )
        return path

    def get_font_parts(font: pygame.Font) -> Any:
        get_font_path(font.name, font.style_name)
        return attrgetter("name", "style_name", *_FONT_SETTINGS)(font)

    def build_font(parts: list[Any]) -> pygame.Font:
        pygame.font.init()
        font = pygame.Font(get_font_path(*parts[:2]) or None)
        for name, value in zip(_FONT_SETTINGS, parts[2:], strict=True):
            if getattr(font, name) != value:
                setattr(font, name, value)
        return font

    return {
        pygame.Font: Kind("Font", get_font_parts, build_font),
        pygame.Sound: Kind("Sound", _get_sound_parts, _build_sound),
        pygame.Channel: Kind("Channel", lambda value: [value.id], lambda x: pygame.Channel(*x)),
        pygame.Clock: Kind("Clock", lambda _: (), lambda _: pygame.Clock()),
    }


def _get_sound_parts(sound: pygame.Sound) -> tuple[Blob, float]:
    if sound not in _samples_by_sound:
        _samples_by_sound[sound] = intern_blob(to_json(pygame.mixer.get_init()), sound.get_raw())
    return _samples_by_sound[sound], sound.get_volume()


def _build_sound(parts: list[Any]) -> pygame.Sound:
    samples, volume = parts
    if not pygame.mixer.get_init():
        pygame.mixer.init()
    frequency, sample_format, channel_count = mixer_format = tuple(json.loads(samples.header))
    if mixer_format == pygame.mixer.get_init():
        sound = pygame.Sound(buffer=samples.content.data)
    else:  # SDL converts a WAV file to the mixer's format
        file = io.BytesIO()
        with wave.open(file, "wb") as writer:
            writer.setparams((channel_count, abs(sample_format) // 8, frequency, 0, "NONE", ""))
            if abs(sample_format) == 32:
                writer.setformat(wave.WAVE_FORMAT_IEEE_FLOAT)
            writer.writeframes(samples.content.data)
        sound = pygame.Sound(file=io.BytesIO(file.getvalue()))
    sound.set_volume(volume)
    return sound


@cache
def _find_font_file(name: str, style: str, directories: tuple[Path, ...]) -> str | None:
    """Return the path of a font face, which is empty for pygame's default, or None.

    pygame does not expose the path that a font was opened from.
    """
    for path in _iter_font_files(name, style, directories):
        with suppress(OSError, pygame.error):
            font = pygame.Font(path or None)
            if (font.name, font.style_name) == (name, style):
                return path
    return None


def _iter_font_files(name: str, style: str, directories: tuple[Path, ...]) -> Iterator[str]:
    yield ""
    for depth in range(_FONT_SEARCH_DEPTH):
        for directory in directories:
            for root in (directory, directory.parent):
                paths = root.glob(f"{'*/' * depth}*.[ot]t[fc]", case_sensitive=False)
                yield from map(str, paths)
    yield pygame.font.match_font(name, "Bold" in style, "Italic" in style) or ""
