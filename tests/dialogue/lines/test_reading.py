import math

import pygame
import pytest

from t2sfsm import (
    Ask,
    Game,
    Race,
    Repeat,
    Say,
    Scene,
    Sequence,
    Style,
    TextWindow,
    TypeText,
    Wait,
    WaitPress,
    markup,
)
from t2sfsm.dialogue import BacklogScene, KeyHints, PageWindow, PauseScene
from t2sfsm.testing import Harness
from tests.dialogue.helpers import capture_mask, capture_pixels


def test_auto_advances_and_stops_at_choice(create_dialogue):
    harness, window = create_dialogue(Say("one"), Ask("two", ["a"]))
    harness.press("auto")
    assert 60 < harness.run_until(lambda: window.lines == ["two"]) < 80
    harness.step(500)
    assert harness.options == ["a"]


def test_skip_stops_at_unread_lines_and_at_choices(create_dialogue):
    harness, window = create_dialogue(Say("old"), Say("old"), Say("new"), Ask("pick", ["a"]))
    harness.step(5)
    harness.press("confirm")
    harness.hold("skip")
    harness.step(100)
    assert window.lines == ["new"]
    harness.game.settings.skip_unread = True
    harness.step(100)
    assert harness.options == ["a"]


def test_hide_suspends_typing(create_dialogue):
    harness, window = create_dialogue(Say("hello"))
    harness.step(2)
    harness.press("hide")
    harness.step(20)
    assert capture_mask(harness).count() == 0
    harness.press("confirm")
    assert window.visible_text == "he"
    assert capture_mask(harness).count() > 0


def test_backlog_scroll_is_clamped(create_dialogue):
    harness, window = create_dialogue(*[Say(f"line {n}", "Ann") for n in range(12)])
    for _ in range(23):
        harness.press("confirm")
    harness.press("backlog")
    harness.step()
    assert isinstance(harness.game.scene, BacklogScene)
    observed = []
    for _ in range(20):
        observed.append(capture_pixels(harness))
        harness.press("up")
    assert observed[0] != observed[1]
    assert observed[-2] == observed[-1]
    for _ in range(20):
        harness.press("down")
    assert capture_pixels(harness) == observed[0]
    harness.press("confirm")
    harness.step()
    assert (len(harness.game.scenes), window.lines) == (1, ["line 11"])


def create_pausable_game():
    window = TextWindow((20, 320, 600, 140))
    window.machine.push_all([Say("The first line"), Say("The second")])
    scene = Scene(window)
    pause = PauseScene(languages={"en": "English", "ja": "日本語"})
    scene.machine.push(Repeat(Sequence(WaitPress("pause"), pause)))
    harness = Harness(Game(scene, rewind=True))
    harness.step(3)
    return harness, window


def choose_rows(harness, *labels):
    for label in labels:
        harness.run_until(lambda label=label: label in harness.options, limit=5)
        harness.screenshot()
        harness.choose(label)


def test_closing_settings_leaves_game_paused():
    harness, window = create_pausable_game()
    harness.press("pause")
    frozen = window.visible_text
    choose_rows(harness, "Settings", "Skip unread text")
    for action in ("down", "left", "left", *["down"] * 4, "right", "cancel"):
        harness.press(action)
    harness.step(30)
    settings = harness.game.settings
    assert (settings.skip_unread, settings.music_volume, settings.language) == (True, 0.6, "ja")
    assert (window.visible_text, harness.options[0]) == (frozen, "つづける")
    harness.press("pause")
    harness.step(30)
    assert window.visible_text == "The first line"


def test_save_scene_excludes_menu_from_save():
    harness, window = create_pausable_game()
    harness.press("pause")
    choose_rows(harness, "Save", "Back", "Save", "2")
    saved = window.visible_text
    assert harness.game.slots.read("2").label == "The first line"
    harness.read()
    harness.press("pause")
    choose_rows(harness, "Load", "1", "2", "Yes")
    assert (len(harness.game.scenes), window.visible_text) == (1, saved)


def test_rewind_returns_to_previous_line():
    harness, window = create_pausable_game()
    harness.step(20)
    harness.press("confirm")
    harness.step(20)
    harness.press("rewind")
    assert window.visible_text == "The first line"
    assert len(harness.game.backlog) == 1


def test_auto_advances_past_pause_tag(create_dialogue):
    harness, window = create_dialogue(Say(markup("a[pause/]b")))
    harness.press("auto")
    assert 55 < harness.run_until(lambda: window.visible_text == "ab") < 70
    assert 55 < harness.run_until(window.machine.is_idle) < 70


def test_page_window_auto_delay_counts_only_new_line():
    window = PageWindow((0, 0, 640, 480))
    window.machine.push_all([Say("long " * 60), Say("short")])
    harness = Harness(window)
    harness.press("auto")
    harness.run_until(lambda: window.visible_text.endswith("short"))
    assert harness.run_until(window.machine.is_idle) < 80


def test_page_window_uses_speaker_cps():
    window = PageWindow((0, 0, 640, 480), speakers={"Bo": Style(cps=120)})
    window.machine.push(Say("abcdefgh", "Bo"))
    harness = Harness(window)
    harness.step(2)
    assert window.visible_text == "Bo  abcd"


def test_pause_tag_without_game_raises_type_error():
    window = TextWindow((0, 0, 300, 100))
    window.machine.push(TypeText(markup("a[pause/]b")))
    window.update()
    with pytest.raises(TypeError, match="waits for the player"):
        window.update()


def test_unsaveable_scene_disables_saving():
    harness, _ = create_pausable_game()
    harness.game.scene.can_save = False
    harness.press("quick_save")
    harness.press("pause")
    harness.step()
    assert (harness.game.slots.names(), harness.options[:2]) == ([], ["Resume", "Load"])


def test_rewind_reaches_lines_pushed_between_frames():
    window = TextWindow((20, 320, 600, 140))
    harness = Harness(window, rewind=True)
    harness.step()
    for text in ("one", "two"):
        window.machine.enqueue(Say(text))
        harness.step(5)
    harness.press("confirm")
    harness.press("rewind")
    assert window.visible_text == "one"


def test_rewind_reaches_loaded_choice():
    window = TextWindow((20, 320, 600, 140))
    window.machine.push_all([Ask("Tea?", ["Yes", "No"]), Say("Here.")])
    harness = Harness(window, rewind=True)
    harness.step(30)
    harness.game.restore(harness.game.snapshot())
    harness.choose("Yes")
    harness.press("rewind")
    assert harness.options == ["Yes", "No"]


def test_rewind_reaches_timed_out_choice():
    window = TextWindow((20, 320, 600, 140))
    window.machine.push_all([Say("Look!"), Race(Ask("Go?", ["Left"]), Wait(1)), Say("Too late.")])
    harness = Harness(window, rewind=True)
    harness.read()
    harness.run_until(lambda: window.visible_text == "Too late.")
    harness.press("rewind")
    assert harness.options == ["Left"]
    harness.press("rewind")
    assert window.visible_text == "Look!"


def test_pause_menu_resets_focus_after_save_and_closes_on_quit():
    harness, _ = create_pausable_game()
    harness.press("pause")
    choose_rows(harness, "Save", "1")
    harness.press("pause")
    harness.step()
    assert harness.game.scene.choices.focus == 0
    harness.choose("Quit")
    assert (harness.game.running, len(harness.game.scenes)) == (False, 1)


def test_key_hint_click_presses_only_its_action():
    window = TextWindow((20, 300, 600, 140))
    window.machine.push(Say("A line that is still being typed"))
    harness = Harness(Scene(window, KeyHints(window, {"auto": "Auto"})))
    harness.step(2)
    row = pygame.Rect(0, 443, 640, 30)
    unlit = pygame.image.tobytes(harness.screenshot().subsurface(row), "RGB")
    harness.click((320, 452))
    assert (harness.game.settings.auto, window.visible_text) == (True, "A l")
    assert pygame.image.tobytes(harness.screenshot().subsurface(row), "RGB") != unlit
    harness.click((100, 452))
    assert window.visible_text == "A line that is still being typed"


def test_window_with_rows_grows_with_text_scale(create_dialogue):
    harness, window = create_dialogue(Say("one\ntwo\nthree\nfour"), rows=4)
    for scale in (1.5, 0.85, 1):
        harness.game.settings.text_scale = scale
        harness.step()
        assert (len(window.lines), window.rect.bottom) == (4, 460)
    assert window.rect.height == 140


@pytest.mark.parametrize(("auto", "expected_frames"), [(0, 1), (0.5, 30), (1, 60), (True, 64)])
def test_auto_line_advances_without_input(create_dialogue, auto, expected_frames):
    harness, window = create_dialogue(Say("Hi", auto=auto), Say("Wait"))
    harness.step(2)
    assert harness.run_until(lambda: window.lines == ["Wait"]) == expected_frames
    harness.step(200)
    assert window.lines == ["Wait"]


def test_auto_line_saves_on_every_frame(create_dialogue):
    harness, window = create_dialogue(Say("Hi", auto=0.1), Say("Next"))
    harness.check_saves(12)
    assert window.lines == ["Next"]


@pytest.mark.parametrize("auto", [-1, math.inf, math.nan, "2", None])
def test_say_rejects_invalid_auto(auto):
    with pytest.raises(ValueError, match="auto must be"):
        Say("Hi", auto=auto)


@pytest.mark.parametrize("auto", [0, 0.3, True])
def test_rewind_passes_over_auto_line(auto):
    window = TextWindow((20, 320, 600, 140))
    window.machine.push_all([Say("One"), Say("Two", auto=auto), Say("Three")])
    harness = Harness(window, rewind=True)
    harness.step(10)
    harness.press("confirm")
    harness.run_until(lambda: window.visible_text == "Three")
    harness.press("rewind")
    harness.step(100)
    assert window.visible_text == "One"


def test_rewind_ends_auto_mode():
    window = TextWindow((20, 320, 600, 140))
    window.machine.push_all([Say("One"), Say("Two")])
    harness = Harness(window, rewind=True)
    harness.press("auto")
    harness.run_until(lambda: window.visible_text == "Two")
    harness.press("rewind")
    harness.step(100)
    assert (window.visible_text, harness.game.settings.auto) == ("One", False)
