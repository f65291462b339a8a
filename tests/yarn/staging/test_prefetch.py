"""What a novel loads before the frame that needs it."""

from time import perf_counter

import pygame
import pytest

from t2sfsm.dialogue.fonts.faces import FontFace
from tests.yarn.staging.helpers import (
    start_from_title,
)


def finish_prefetch(game):
    game.assets.prefetch_queue.run_until(perf_counter() + 20)


def test_prefetch_decodes_images_of_next_node(write_novel, monkeypatch):
    lines = (
        "a",
        "<<jump Next>>",
        "===",
        "title: Next",
        "---",
        "<<picture kiss 0>>",
        "<<enter adult calm>>",
        "Adult: b #face:glad",
    )
    harness = start_from_title(write_novel(*lines))
    finish_prefetch(harness.game)
    monkeypatch.delattr(pygame.image, "load")
    harness.press("confirm")
    harness.step(30)
    assert harness.transcript[-1] == "Adult: b"
    assert harness.screenshot().get_at((5, 5)) == pygame.Color("yellow")


def test_prefetch_of_missing_image_preserves_suggestion(write_novel, monkeypatch):
    monkeypatch.setattr("t2sfsm.game.assets.loader._MAX_COMPARISON_COUNT", 1)
    assets = start_from_title(write_novel("a", "<<background dya>>")).game.assets
    assets.prefetch_queue.run_until(perf_counter() + 20)
    with pytest.raises(FileNotFoundError, match="Did you mean 'backgrounds/day'"):
        assets.image("backgrounds/dya")


def test_prefetch_renders_keyboard_before_name_entry(write_novel, monkeypatch):
    harness = start_from_title(write_novel('<<declare $name = "Al">>', "Hello.", "<<ask_name>>"))
    finish_prefetch(harness.game)
    rendered, render = [], FontFace.render_text
    monkeypatch.setattr(FontFace, "render_text", lambda *a: rendered.append(a[1]) or render(*a))
    harness.read()
    harness.press("up")
    harness.screenshot()
    assert "Al" in "".join(rendered)
    assert "Q" not in rendered
