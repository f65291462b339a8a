"""Substitutes for missing assets: in an old save, and while a novel is being written."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any
from zlib import crc32

import pygame

from t2sfsm.dialogue import TextWindow
from t2sfsm.game import Assets, Game


def is_full_screen(image_name: str) -> bool:
    """Return whether an image is scaled to cover the screen, unlike a portrait."""
    return image_name.startswith(("backgrounds/", "pictures/"))


class NovelAssets(Assets):
    """Assets that substitute a transparent image for one that is missing during a load."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._substitutes: dict[str, pygame.Surface] = {}
        self._removed_names: list[str] | None = None  # A list only during a load.

    @contextmanager
    def substitute_removed_assets(self, game: Game) -> Iterator[None]:
        """Restore `game` in this context. Its `adaptations` then list the missing assets."""
        removed_names = self._removed_names = []
        try:
            yield
            for name in _list_visible_icons(game):
                self.image(name)
        finally:
            self._removed_names = None
        removed_names += game.audio.stop_missing_tracks()
        for name in dict.fromkeys(removed_names):
            game.adaptations.append(f"The update removed {name}, so the save resumes without it.")

    def image(self, name: str) -> pygame.Surface:
        try:
            return super().image(name)
        except FileNotFoundError as error:
            if name not in self._substitutes:
                self._substitutes[name] = self._create_substitute(name, error)
        if self._removed_names is not None:
            self._removed_names.append(name)
        return self._substitutes[name]

    def get_key(self, asset: object) -> tuple[Any, ...] | None:
        for name, substitute in self._substitutes.items():
            if substitute is asset:
                return "image", name
        return super().get_key(asset)

    def _create_substitute(self, name: str, error: FileNotFoundError) -> pygame.Surface:
        if self._removed_names is None:
            raise error
        return pygame.Surface((128, 128), pygame.SRCALPHA)


class PlaceholderAssets(NovelAssets):
    """Assets that substitute a labelled rectangle for any missing image, and collect the errors."""

    def __init__(self, folder: Path, screen_size: tuple[int, int]) -> None:
        super().__init__(folder)
        self.errors: list[FileNotFoundError] = []
        self._screen_size = screen_size

    def check_sound(self, name: str) -> bool:
        """Return whether a sound exists. If it does not, append the error to `errors`."""
        try:
            self.get_path("sound", name)
        except FileNotFoundError as error:
            self.errors.append(error)
            return False
        return True

    def ignore_missing_files(self, command: Callable[..., None]) -> Callable[..., None]:
        """Wrap `command` so that a `FileNotFoundError` is appended to `errors`."""

        @wraps(command)
        def wrapper(*arguments: object) -> None:
            try:
                command(*arguments)
            except FileNotFoundError as error:
                self.errors.append(error)

        return wrapper

    def _create_substitute(self, name: str, error: FileNotFoundError) -> pygame.Surface:
        self.errors.append(error)
        scale = self._screen_size[1] / 540
        if is_full_screen(name):
            image = pygame.Surface(self._screen_size)
            hue_source, brightness, label_top = name, 28, 66
        else:  # All the expressions of a character have one colour.
            image = pygame.Surface((240 * scale, 440 * scale))
            hue_source, brightness, label_top = name.partition("/")[0], 50, 24
        image.fill(pygame.Color.from_hsva(crc32(hue_source.encode()) % 360, 35, brightness, 100))
        font = self.font(size=round(18 * scale))
        label = font.render(name, True, "white", wraplength=image.width - 24)
        image.blit(label, label.get_rect(midtop=(image.width // 2, label_top * scale)))
        return image


def _list_visible_icons(game: Game) -> Iterator[str]:
    for scene in game.scenes:
        for actor in scene.actors:
            if isinstance(actor, TextWindow) and actor.passage:
                spans = actor.passage.text.spans
                yield from (str(span.get()) for span in spans if span.name == "icon")
