"""Prefetching moves rendering out of the frame that needs it, and does not change the result."""

import logging
import threading
from collections import Counter
from itertools import count

import pygame
import pytest

from t2sfsm import Game, Repeat, Say, Scene, Sequence, Style, TextWindow, WaitPress, markup
from t2sfsm.dialogue import AskText, KeyHints, MenuScene, PauseScene, TitleScene
from t2sfsm.dialogue.fonts import faces
from t2sfsm.dialogue.rendering import panels
from t2sfsm.game import WORDS, Fade, word
from t2sfsm.game.assets import prefetch
from t2sfsm.saving import Settings, wait_for_writes
from t2sfsm.testing import Harness
from tests.dialogue.helpers import capture_pixels, tap_button


@pytest.fixture(autouse=True)
def fake_clock(monkeypatch, caplog):
    """Every frame takes as long as the last, and has time for a few steps. No step may fail."""
    monkeypatch.setattr(prefetch, "perf_counter", count(step=0.0002).__next__)
    caplog.set_level(logging.DEBUG, "t2sfsm")
    yield
    assert not caplog.get_records("call")


@pytest.fixture
def call_counts(monkeypatch):
    """Count the fonts opened, the texts rendered and the panels created."""
    counts = Counter()

    def count_calls(owner, name, kind):
        real = getattr(owner, name)
        monkeypatch.setattr(
            owner, name, lambda *arguments: counts.update([kind]) or real(*arguments)
        )

    count_calls(faces, "_open_font", "fonts")
    count_calls(faces.FontFace, "render_text", "texts")
    count_calls(panels.Panel, "__init__", "frames")
    return counts


def step_and_draw(harness, frames, waits_for_writes=True):
    for _ in range(frames):
        harness.step()
        if waits_for_writes:  # prefetching pauses during a write, whose duration varies
            wait_for_writes()
        harness.game.draw(pygame.Surface((1, 1)))


@pytest.mark.parametrize("line", ["Good [b]evening[/b]", "[b]こん[/b]ばんは"])
def test_prefetch_opens_fonts_before_first_line(create_dialogue, call_counts, line):
    harness, window = create_dialogue(speakers={"Ann": Style(size=31)})
    step_and_draw(harness, 20)
    call_counts.clear()
    window.machine.push(Say(markup(line), "Ann"))
    step_and_draw(harness, 20)
    assert call_counts["texts"]
    assert not call_counts["fonts"]


def test_prefetch_is_idle_in_headless_game(create_dialogue, call_counts):
    harness, _ = create_dialogue()
    for _ in range(10):
        harness.step()
        harness.screenshot()
    assert not call_counts


def test_equal_frame_styles_share_panel(create_dialogue, call_counts):
    speakers = {"Ann": Style(name_color="red"), "Bo": Style(border="red")}
    harness, _ = create_dialogue(Say("a"), Say("b", "Ann"), Say("c", "Bo"), speakers=speakers)
    panel_counts = []
    for _ in range(3):
        step_and_draw(harness, 3)
        panel_counts.append(call_counts["frames"])
        harness.press("confirm")
    assert panel_counts == [1, 1, 2]


def test_keyboard_prerenders_during_typing(create_dialogue, call_counts):
    question = AskText("And what shall we call you, traveller? " * 2)
    plain, _ = create_dialogue(question)
    plain.step(80)
    tap_button(plain, pygame.CONTROLLER_BUTTON_DPAD_UP)
    expected = capture_pixels(plain)
    harness, _ = create_dialogue(question)
    step_and_draw(harness, 76)
    call_counts.clear()
    step_and_draw(harness, 4)
    tap_button(harness, pygame.CONTROLLER_BUTTON_DPAD_UP)
    assert capture_pixels(harness) == expected
    assert not call_counts["texts"]


def create_story_scene():
    window = TextWindow((20, 320, 600, 120))
    window.machine.push(Say("連絡船はまた遅れていた。", "Ann"))
    scene = Scene(window, KeyHints(window), background="navy")
    frame = pygame.Surface((9, 9))
    frame.fill("brown")
    scene.machine.push(Repeat(Sequence(WaitPress("pause"), PauseScene(Style(frame=frame)))))
    return scene


@pytest.mark.parametrize("row", ["Save", "Load", "Backlog", "Settings"])
def test_pause_menu_prerenders_submenus(call_counts, row):
    images, texts = [], []
    for advance in (Harness.step, step_and_draw):
        harness = Harness(create_story_scene())
        harness.game.settings.language = "ja"
        advance(harness, 20)
        harness.press("pause")
        advance(harness, 80)
        call_counts.clear()
        harness.choose(word(row, "ja"))
        harness.step(2)
        images.append(capture_pixels(harness))
        texts.append(call_counts["texts"])
    assert images[0] == images[1]
    assert texts[0] > texts[1] == 0


def test_reopened_menu_recaptures_backdrop():
    harness, images = Harness(create_story_scene()), []
    for color in ("navy", "yellow", "navy"):
        harness.game.scene.background = color
        harness.step(20)
        harness.press("pause")
        step_and_draw(harness, 2)
        images.append(harness.screenshot().get_at((2, 2)))
        harness.press("cancel")
    assert images[0] == images[2] != images[1]


def create_first_scene():
    return Scene(transition=Fade(0.5))


def test_title_does_not_rerender_during_fade(call_counts):
    harness = Harness(Game(TitleScene(create_first_scene, title="Ferry")))
    step_and_draw(harness, 2)
    harness.screenshot()
    call_counts.clear()
    harness.choose("New game")
    harness.step(3)
    assert harness.screenshot().get_at((600, 5)) != pygame.Color("black")
    assert not call_counts["texts"]


def test_new_title_shows_modified_image():
    image = pygame.Surface((1, 1))
    harness, observed = Harness(Scene()), []
    for color in ("red", "blue"):
        image.fill(color)
        harness.game.machine.push(TitleScene(create_first_scene, title="Ferry", background=image))
        harness.step()
        observed.append(harness.screenshot().get_at((630, 5)))
    assert observed[0].r > 200 > observed[0].b and observed[1].b > 200 > observed[1].r


@pytest.mark.parametrize("seconds", [None, 0.1])
def test_reopened_title_shows_modified_image(seconds):
    image, observed = pygame.Surface((1, 1)), []
    title = TitleScene(
        lambda: Scene(transition=seconds and Fade(seconds)), title="Ferry", background=image
    )
    harness = Harness(Game(title))
    for color in ("red", "blue"):
        image.fill(color)
        step_and_draw(harness, 40)
        observed.append(harness.screenshot().get_at((630, 5)))
        harness.choose("New game")
        for _ in range(10):
            harness.step()
            harness.screenshot()
        harness.game.scene.replace(title)
    assert observed[0].r > 200 > observed[0].b and observed[1].b > 200 > observed[1].r


def test_reopened_menu_shows_modified_frame():
    frame, harness = pygame.Surface((9, 9)), Harness(Scene())
    for color in ("red", "blue"):
        frame.fill(color)
        menu = PauseScene(Style(frame=frame))
        harness.game.machine.push(menu)
        step_and_draw(harness, 2)
        x, y = menu.rect_of(harness.game, "Quit").midleft
        assert harness.screenshot().get_at((x - 5, y)) == pygame.Color(color)
        harness.press("cancel")


class Lamps(MenuScene):
    def labels(self, game):
        return ["Light", "Back"]

    def choose(self, context, label):
        context.game.scenes[0].background = "yellow"
        return PauseScene()


def test_nested_menu_recaptures_backdrop():
    harness = Harness(Scene(background="navy"))
    harness.game.machine.push(Lamps())
    harness.step(2)
    dark = harness.screenshot().get_at((2, 2))
    harness.choose("Light")
    harness.step(2)
    assert harness.screenshot().get_at((2, 2)).r > dark.r + 20


def test_text_scale_change_during_prefetch_leaves_cache_valid(monkeypatch):
    images, render = [], faces.FontFace.render_text

    def render_and_enlarge(face, text, *rest):
        if text == "Latest":
            harness.game.settings.text_scale = 1.5
        return render(face, text, *rest)

    for advance in (Harness.step, step_and_draw):
        harness = Harness(create_story_scene())
        harness.press("pause")
        harness.game.backlog.extend([(None, "Earlier"), (None, "Latest")])
        with monkeypatch.context() as patch:
            patch.setattr(faces.FontFace, "render_text", render_and_enlarge)
            advance(harness, 80)
        assert harness.game.settings.text_scale == (1.5 if advance is step_and_draw else 1)
        harness.game.settings.text_scale = 1.0
        harness.choose("Backlog")
        harness.step(2)
        images.append(capture_pixels(harness))
    assert images[0] == images[1]


def test_open_credits_follow_language(monkeypatch):
    monkeypatch.setitem(WORDS["ja"], "By us", "私たち")
    images = []
    for language in ("ja", "en"):
        harness = Harness(Game(TitleScene(create_first_scene, title="Ferry", credits="By us")))
        harness.game.settings.language = language
        harness.choose(word("Credits", language))
        step_and_draw(harness, 2)
        harness.game.settings.language = "ja"
        images.append(capture_pixels(harness))
    assert images[0] == images[1]


def test_prefetch_calls_no_window_subclass_method():
    calls = []

    class UserWindow(TextWindow):
        def _prepare(self, *arguments):
            calls.append("_prepare")

        def prompt_room(self):
            calls.append("prompt_room")
            return super().prompt_room()

    window = UserWindow((20, 320, 600, 140))
    window.machine.push(AskText("And what shall we call you, traveller? " * 2))
    step_and_draw(Harness(window), 60)
    assert calls == []


def test_slot_menu_prefetch_does_not_block_on_writes(monkeypatch):
    ready, waits = threading.Event(), []
    monkeypatch.setattr(Settings, "save", lambda *_, **__: waits.append(ready.wait(5)))
    harness = Harness(create_story_scene())
    harness.game.settings.music_volume = 0.5
    harness.press("pause")
    step_and_draw(harness, 30, waits_for_writes=False)
    ready.set()
    harness.game.close()
    assert waits == [True]
