"""Play the novel headless and write the README's animation."""

from pathlib import Path

import pygame
from PIL import Image

from demos.novel import make_game
from t2sfsm.testing import Harness

OUTPUT_PATH = Path(__file__).parents[2] / "docs" / "demo.webp"
SIZE = 720, 405
FRAMES_PER_IMAGE = 4


def record_frames() -> list[Image.Image]:
    harness = Harness(make_game())
    images = []

    def record_seconds(seconds: float) -> None:
        for _ in range(round(seconds * 60 / FRAMES_PER_IMAGE)):
            harness.step(FRAMES_PER_IMAGE)
            image = pygame.transform.smoothscale(harness.screenshot(), SIZE)
            images.append(Image.frombytes("RGB", SIZE, pygame.image.tobytes(image, "RGB")))

    def skip_to_line(substring: str) -> None:
        while substring not in str(harness.transcript[-1:]):
            harness.press("confirm")

    harness.step(100)
    record_seconds(1.5)
    skip_to_line("You look like someone")
    record_seconds(2.8)
    harness.press("down")
    record_seconds(0.6)
    harness.press("confirm")
    record_seconds(2.2)
    harness.game.settings.language = "ja"
    skip_to_line("三分")
    record_seconds(2.2)
    harness.press("confirm")
    record_seconds(3)
    return images


if __name__ == "__main__":
    first, *rest = record_frames()
    duration = round(1000 * FRAMES_PER_IMAGE / 60)
    first.save(
        OUTPUT_PATH, save_all=True, append_images=rest, duration=duration, loop=0, quality=70
    )
