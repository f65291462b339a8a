import wave

import pygame
import pytest

IMAGES = {
    "backgrounds/day": ("blue", 100),
    "pictures/kiss": ("yellow", 100),
    "adult/calm": ("red", 1080),
    "adult/glad": ("orange", 1080),
    "child/calm": ("green", 600),
}


@pytest.fixture
def write_novel(tmp_path, monkeypatch):
    monkeypatch.delenv("T2SFSM_SAVE_FOLDER", raising=False)
    monkeypatch.setattr("platformdirs.user_data_path", lambda name, **_: tmp_path / "data" / name)

    def write_novel(*lines, toml="", name="game"):
        directory = tmp_path / name
        for asset, (color, height) in IMAGES.items():
            (directory / asset).parent.mkdir(parents=True, exist_ok=True)
            image = pygame.Surface((100, height))
            image.fill(color)
            pygame.image.save(image, directory / f"{asset}.png")
        (directory / "voices").mkdir(exist_ok=True)
        with wave.open(str(directory / "voices" / "hi.wav"), "wb") as file:
            file.setparams((1, 2, 8000, 0, "NONE", ""))
            file.writeframes(bytes(1600))
        (directory / "story.yarn").write_text(
            "\n".join(["title: Start", "---", *lines, "==="]), "utf-8"
        )
        if toml is not None:
            (directory / "novel.toml").write_text(toml, "utf-8")
        return directory

    return write_novel
