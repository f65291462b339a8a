"""Placeholder images for a new novel."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

import pygame


def _draw_harbour(sky: str, horizon: str, sun: str, size: tuple[int, int]) -> pygame.Surface:
    width, height = size
    column = pygame.Surface((1, 2), 0, 32)
    column.set_at((0, 0), sky)
    column.set_at((0, 1), horizon)
    image = pygame.transform.smoothscale(column, size)
    pygame.draw.aacircle(image, sun, (width * 0.7, height * 0.55), height * 0.13)
    image.fill(pygame.Color(sky).lerp("black", 0.3), (0, height * 0.62, width, height))
    return image


def _draw_portrait(mouth_radius: int) -> pygame.Surface:
    image, hair, skin = pygame.Surface((520, 880), pygame.SRCALPHA), "#3b2c3f", "#f1cfb3"
    pygame.draw.rect(image, "#3f7f86", (60, 370, 400, 800), border_radius=170)
    pygame.draw.aacircle(image, hair, (260, 190), 165)
    pygame.draw.aacircle(image, skin, (260, 245), 130)
    pygame.draw.ellipse(image, hair, (135, 75, 250, 115))
    pygame.draw.aacircle(image, hair, (260, 295), mouth_radius)
    image.fill(skin, (220, 255, 80, 40))
    for x in (208, 312):
        pygame.draw.aacircle(image, hair, (x, 240), 12)
    return image


_DUSK_COLORS = "#39406e", "#f0a07a", "#ffe3b0"
IMAGE_FACTORIES: Mapping[str, Callable[[], pygame.Surface]] = frozendict(
    {
        "icon.png": partial(_draw_harbour, *_DUSK_COLORS, (256, 256)),
        "backgrounds/harbour.png": partial(_draw_harbour, *_DUSK_COLORS, (1920, 1080)),
        "pictures/night.png": partial(_draw_harbour, "#0e1430", "#39477c", "#e9ecff", (1920, 1080)),
        "mira/calm.png": partial(_draw_portrait, 9),
        "mira/smile.png": partial(_draw_portrait, 34),
    }
)


def write_images(directory: Path) -> None:
    """Write each image of `IMAGE_FACTORIES` under `directory`."""
    for name, factory in IMAGE_FACTORIES.items():
        (directory / name).parent.mkdir(exist_ok=True)
        pygame.image.save(factory(), directory / name)
