import math

import pygame
import pytest

from t2sfsm import Call, Game, Say, Scene, Style, TextWindow, TypeText, Wait, markup
from t2sfsm.testing import Harness


def record_visible_text(harness, window, frames):
    return [harness.step() or window.visible_text for _ in range(frames)]


def test_type_text_reveals_one_character_per_frame(create_dialogue):
    harness, window = create_dialogue(TypeText("あb。"))
    assert (window.lines, window.visible_text) == ([], "")
    assert record_visible_text(harness, window, 3) == ["あ", "あb", "あb。"]
    assert not window.machine.is_idle()
    harness.step()
    assert window.machine.is_idle()
    assert window.visible_text == "あb。"


def test_type_text_reveals_whole_graphemes(create_dialogue):
    graphemes = ["か\u3099", "🇯🇵", "👨\u200d👩\u200d👧"]
    harness, window = create_dialogue(TypeText("".join(graphemes)))
    assert record_visible_text(harness, window, 3) == [
        "".join(graphemes[: n + 1]) for n in range(3)
    ]


@pytest.mark.parametrize("context", [None, 1 / 60])
def test_type_text_runs_without_game(context):
    window = TextWindow((0, 0, 200, 80))
    window.machine.push(TypeText("abc"))
    for _ in range(2):
        window.update(context)
    window.draw(pygame.Surface((200, 80)))
    assert window.visible_text == "ab"


def test_say_without_game_raises_type_error():
    window = TextWindow((0, 0, 200, 80))
    window.machine.push(Say("abc"))
    with pytest.raises(TypeError, match=r"game\.step\(events\)"):
        window.update(1 / 60)


def test_type_text_waits_for_confirm_between_pages(create_dialogue):
    harness, window = create_dialogue(TypeText("one\ntwo"), rect=(0, 0, 200, 50))
    harness.step(30)
    assert window.lines == ["one"]
    harness.press("confirm")
    assert (window.lines, window.visible_text) == (["two"], "t")
    harness.press("confirm")
    assert window.visible_text == "two"
    harness.step()
    assert window.machine.is_idle()


def test_confirm_completes_then_advances_line(create_dialogue):
    harness, window = create_dialogue(Say("first line"), Say("second"))
    harness.step(2)
    harness.press("confirm")
    assert record_visible_text(harness, window, 20)[-1] == "first line"
    harness.press("confirm")
    assert [window.visible_text, *record_visible_text(harness, window, 2)] == ["s", "se", "sec"]


@pytest.mark.parametrize("fps", [20, 60, 144])
def test_cps_is_independent_of_frame_rate(fps):
    window = TextWindow((0, 0, 640, 480))
    window.machine.push(TypeText("word " * 60, cps=200))
    Harness(Game(Scene(window), fps=fps)).step(fps)
    assert len(window.visible_text) == 200


def test_pause_tag_stops_at_exact_offset(create_dialogue):
    text = markup("0123456789[pause=500/]" + "x" * 290)
    harness, window = create_dialogue(TypeText(text, cps=240), rect=(0, 0, 640, 480))
    assert [*map(len, record_visible_text(harness, window, 35))] == [4, 8, *[10] * 31, 14, 18]


def test_pause_tag_without_duration_waits_for_confirm(create_dialogue):
    harness, window = create_dialogue(Say(markup("abc[pause/]def")))
    harness.press("confirm")
    assert record_visible_text(harness, window, 99)[-1] == "abc"
    harness.press("confirm")
    assert window.visible_text == "abcd"


def test_typing_applies_speed_tag_cps_and_punctuation_pause(create_dialogue):
    harness, window = create_dialogue(TypeText(markup("[speed=0.5]ab[/speed]c")))
    assert record_visible_text(harness, window, 5) == ["", "a", "a", "ab", "abc"]
    harness, window = create_dialogue(TypeText("all at once", cps=math.inf))
    assert record_visible_text(harness, window, 1) == ["all at once"]
    harness, window = create_dialogue(TypeText("1.5. b"), style=Style(punctuation_pause=2 / 60))
    assert [*map(len, record_visible_text(harness, window, 8))] == [1, 2, 3, 4, 4, 4, 5, 6]


@pytest.mark.parametrize("is_confirmed", [False, True])
def test_tag_state_runs_once_at_its_offset(create_dialogue, is_confirmed):
    observed = []
    harness, window = create_dialogue(Say(markup("ab[note=7/]cd[other/]")))
    window.tags["note"] = lambda span: Call(
        lambda: observed.append((span.get(), window.visible_text))
    )
    harness.press("confirm") if is_confirmed else harness.step(4)
    assert (observed, window.visible_text) == ([(7, "ab")], "abcd")


def test_tag_state_suspends_typing(create_dialogue):
    harness, window = create_dialogue(TypeText(markup("a[hold/]b")), tags={"hold": Wait(frames=3)})
    assert record_visible_text(harness, window, 6) == ["a"] * 4 + ["ab"] * 2


def test_text_settings_apply_in_mid_line(create_dialogue):
    text = "word " * 30
    harness, window = create_dialogue(Say(text))
    harness.step(10)
    harness.game.settings.text_speed = 10
    harness.step(14)
    assert window.visible_text == text
    harness.game.settings.text_scale = 2
    read = ""
    while not window.machine.is_idle():
        harness.step(20)
        read += window.visible_text
        harness.press("confirm")
    assert read == text


def test_speaker_style_plays_typing_sound(tmp_path):
    (tmp_path / "low.ogg").touch()
    window = TextWindow((0, 0, 600, 140), speakers={"Bo": Style(voice="low")})
    window.machine.push_all([Say("narration"), Say("twelve chars", "Bo")])
    harness = Harness(Game(Scene(window), assets=tmp_path))
    harness.step(20)
    assert harness.game.audio.played == []
    harness.press("confirm")
    harness.step(60)
    assert harness.game.audio.played == ["low"] * 3
