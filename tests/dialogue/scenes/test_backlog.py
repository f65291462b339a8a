"""The backlog's entries, markup and scroll bar."""

import pygame
import pytest

from t2sfsm import Game, Say, Scene, Style, TextWindow, markup
from t2sfsm.dialogue import BacklogScene
from t2sfsm.testing import Harness
from tests.dialogue.helpers import capture_color_mask, capture_pixels, get_bounds


def open_backlog(entries, **game_options):
    harness = Harness(Game(Scene(), **game_options))
    harness.game.backlog.extend(entries)
    harness.game.machine.push(BacklogScene(Style(accent="#00ff00", name_color="#ff0000")))
    harness.step()
    return harness


def record_entries(line, **game_options):
    window = TextWindow((20, 320, 600, 140))
    window.machine.push(line)
    harness = Harness(Game(Scene(window), **game_options))
    harness.step()
    harness.game.restore(harness.game.snapshot(portable=True))
    return list(harness.game.backlog)


@pytest.mark.parametrize(
    ("tag", "is_shown"),
    [("b", True), ("color=red", True), ("ruby=ほし", True), ("wave", False), ("size=90", False)],
)
def test_backlog_shows_style_tags(tag, is_shown):
    entries = record_entries(Say(markup(f"[{tag}]地球[/]へ"), "Ann"))
    assert entries == [("Ann", "地球へ")]
    plain_pixels = capture_pixels(open_backlog([("Ann", "地球へ")]))
    assert (capture_pixels(open_backlog(entries)) != plain_pixels) == is_shown


def test_rich_entry_acts_as_tuple():
    [entry] = record_entries(Say(markup("[b]Hi[/b]"), "Ann"))
    speaker, text = entry
    assert (speaker, text, type(text), entry[1], len(entry)) == ("Ann", "Hi", str, "Hi", 2)


def test_backlog_omits_icon_that_update_removed(tmp_path):
    icon = pygame.Surface((8, 8))
    icon.fill("blue")
    pygame.image.save(icon, tmp_path / "coin.png")
    entries = record_entries(Say(markup("5 [icon=coin/]")), assets=tmp_path)
    assert capture_color_mask(open_backlog(entries, assets=tmp_path), "blue").count()
    (tmp_path / "coin.png").unlink()
    assert not capture_color_mask(open_backlog(entries, assets=tmp_path), "blue").count()


def test_narration_is_outside_speaker_rule():
    harness = open_backlog([("Ann", "Speech"), (None, "Narration")])
    speech_bounds = get_bounds(capture_color_mask(harness, "#ff0000"))
    above_button = harness.screenshot().subsurface(0, 0, 640, 430)
    text_mask = pygame.mask.from_threshold(above_button, Style().color, (40, 40, 40, 255))
    rects = text_mask.get_bounding_rects()
    speech_left = min(rect.x for rect in rects if rect.y < speech_bounds.bottom)
    narration_left = min(rect.x for rect in rects if rect.y >= speech_bounds.bottom)
    assert speech_left > narration_left + 10


def get_thumb(harness):
    rects = capture_color_mask(harness, "#00ff00").get_bounding_rects()
    return next((rect for rect in rects if rect.x > 500 and rect.height > 2 * rect.width), None)


def test_scroll_bar_shows_position_and_follows_click():
    assert get_thumb(open_backlog([(None, "Short")])) is None
    harness = open_backlog([(None, f"Line {number}") for number in range(60)])
    bottom_thumb = get_thumb(harness)
    harness.press("up")
    assert get_thumb(harness).y < bottom_thumb.y
    harness.click((bottom_thumb.centerx, 200))
    assert abs(get_thumb(harness).centery - 200) < 5
    assert isinstance(harness.game.scene, BacklogScene)
