"""Dialogue driven by device events, and changes of language."""

import pygame
import pytest
from pygame.event import Event

from t2sfsm import (
    Actor,
    Ask,
    Option,
    Repeat,
    Say,
    Scene,
    Sequence,
    Skippable,
    TextWindow,
    Tween,
    Wait,
    markup,
    script,
)
from t2sfsm.dialogue import AskText, Bubble, Caption, PageWindow
from t2sfsm.testing import Harness
from t2sfsm.text import Text
from t2sfsm.yarn import Presenter, Story
from tests.dialogue.helpers import capture_mask


def create_key_event(code, down=True):
    return Event(pygame.KEYDOWN if down else pygame.KEYUP, key=code)


def hold_key(harness, code, frames=4):
    harness.send(create_key_event(code))
    harness.step(frames - 1)
    harness.send(create_key_event(code, False))


def press_buttons(harness, *buttons):
    for button in buttons:
        number = getattr(pygame, f"CONTROLLER_BUTTON_{button}")
        for event_type in (pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP):
            harness.send(Event(event_type, button=number, instance_id=0))


@script
def store_reply(context, machine, question):
    context.game.data["reply"] = yield question


def play_story(tmp_path, body, table="", window=None, presenter=None):
    (tmp_path / "s.yarn").write_text(f"title: Start\n---\n{body}\n===\n", "utf-8")
    if table:
        (tmp_path / "s.ja.csv").write_text(f"id,text\n{table}\n", "utf-8")
    story = Story.load(tmp_path / "s.yarn", presenter=presenter)
    window = window or TextWindow((20, 320, 600, 140))
    window.machine.push(story.play())
    return Harness(window), window, story


def test_hidden_option_preserves_reply_indexes(create_dialogue):
    harness, _ = create_dialogue(store_reply(Ask("?", [Option("Secret", hidden=True), "A", "B"])))
    harness.read()
    assert harness.options == ["A", "B"]
    harness.choose("B")
    assert harness.game.data["reply"] == 2
    with pytest.raises(ValueError, match="never be answered"):
        Ask("?", [Option("Secret", hidden=True)])


@pytest.mark.parametrize("question", [Ask("Well?", ["A", "B"]), AskText("Name?", "Ann")])
def test_question_debounces_confirm(create_dialogue, question):
    harness, _ = create_dialogue(Say("One"), store_reply(question))
    for _ in range(20):
        hold_key(harness, pygame.K_RETURN)
        harness.step(4)
    assert "reply" not in harness.game.data
    harness.step(20)
    hold_key(harness, pygame.K_RETURN)
    assert harness.game.data["reply"] in (0, "Ann")


def test_focus_change_disables_debounce(create_dialogue):
    harness, _ = create_dialogue(store_reply(Ask("", ["A", "B"])))
    harness.step()
    hold_key(harness, pygame.K_DOWN, 1)
    hold_key(harness, pygame.K_RETURN, 1)
    assert harness.game.data["reply"] == 1


def create_read_lines(create_dialogue, count):
    harness, window = create_dialogue(*(Say(f"Line {n}", line_id=str(n)) for n in range(40)))
    harness.game.settings.read.update(dict.fromkeys(map(str, range(count))))
    harness.step()
    return harness, window


def test_skip_tap_stops_at_unread_line(create_dialogue):
    harness, window = create_read_lines(create_dialogue, 30)
    hold_key(harness, pygame.K_LCTRL)
    harness.step(120)
    assert window.lines == ["Line 30"] and not harness.game.context.input.held("skip")


@pytest.mark.parametrize("taps", [[4, 4], [20]], ids=["a second tap", "the end of a hold"])
def test_skip_ends_on_second_tap_or_release(create_dialogue, taps):
    harness, window = create_read_lines(create_dialogue, 40)
    for frames in taps:
        hold_key(harness, pygame.K_LCTRL, frames)
    shown = window.lines
    harness.step(60)
    assert window.lines == shown != ["Line 0"]


def test_ctrl_shortcut_does_not_latch_skip(create_dialogue):
    harness, window = create_read_lines(create_dialogue, 40)
    harness.send(pygame.Event(pygame.KEYDOWN, key=pygame.K_LCTRL))
    hold_key(harness, pygame.K_LALT, 2)
    harness.send(pygame.Event(pygame.KEYUP, key=pygame.K_LCTRL))
    shown = window.lines
    harness.step(60)
    assert window.lines == shown


def test_auto_mode_draws_badge(create_dialogue):
    harness, _ = create_dialogue(Say("Hello"))
    harness.step(10)
    assert capture_mask(harness).get_bounding_rects()[0].top == 320
    harness.game.settings.auto = True
    assert capture_mask(harness).get_bounding_rects()[0].top < 315


def test_scroll_down_rolls_forward_after_rewind():
    window = TextWindow((20, 320, 600, 140))
    window.machine.push_all([Say("One"), Say("Two")])
    harness = Harness(window, rewind=True)
    for action, expected in [("confirm", "Two"), ("rewind", "One"), ("scroll_down", "Two")]:
        harness.step(5)
        harness.press(action)
        assert window.lines == [expected]


def test_right_trigger_rolls_forward_one_line():
    window = TextWindow((20, 320, 600, 140))
    window.machine.push_all([Say("One"), Say("Two"), Say("Three")])
    harness = Harness(window, rewind=True)
    for action in ("confirm", "confirm", "rewind", "rewind"):
        harness.step(20)
        harness.press(action)
    axis = pygame.CONTROLLER_AXIS_TRIGGERRIGHT
    harness.send(pygame.Event(pygame.CONTROLLERAXISMOTION, axis=axis, value=32767))
    harness.step(10)
    assert window.lines == ["Two"]


def test_screen_keyboard_works_with_controller(create_dialogue):
    harness, _ = create_dialogue(store_reply(AskText("", "Ann")))
    harness.step()
    press_buttons(harness, "DPAD_DOWN", "A", "DPAD_LEFT", "A", "A", "DPAD_UP", "A")
    assert harness.game.data["reply"] == "LKK"


def test_screen_keyboard_enters_kana_with_mouse(create_dialogue):
    harness, window = create_dialogue(store_reply(AskText("", "Ann")))
    harness.game.settings.language = "ja"
    harness.step()
    field = window.passage.prompt
    for expected_key in ("あ", "Next page", "オ", "ン", "Erase", "イ", "OK"):
        keys = field.keyboard.iter_keys(window, field._get_rects(window)[1])
        harness.click(next(key.rect.center for key in keys if key.value == expected_key))
    assert harness.game.data["reply"] == "あオイ"


STORY = """<<set $n to 1>>
Ann: {$n} cat #line:a
<<set $n to 2>>
Ann: Well? #line:b
-> Yes #line:c
-> No #line:d
Bye #line:e"""
TABLE = "line:a,アン: 猫{0}匹\nline:b,アン: どう？\nline:c,はい\nline:d,いいえ"


@pytest.mark.parametrize("window_class", [TextWindow, PageWindow])
def test_language_change_updates_line_options_and_backlog(tmp_path, window_class):
    harness, window, _ = play_story(tmp_path, STORY, TABLE, window_class((20, 320, 600, 140)))
    game = harness.game
    harness.read()
    harness.press("down")
    game.restore(game.snapshot(portable=True))
    game.settings.language = "ja"
    harness.step()
    assert window.visible_text.endswith("どう？") and harness.options == ["はい", "いいえ"]
    harness.press("confirm")
    assert [*game.backlog][:3] == [("アン", "猫1匹"), ("アン", "どう？"), (None, "→ いいえ")]
    game.settings.language = "en"
    assert [text for _, text in game.backlog] == ["1 cat", "Well?", "→ No", "Bye"]


def test_tag_runs_once_across_language_change(tmp_path):
    tag_calls = []
    window = TextWindow(
        (20, 320, 600, 140), tags={"bell": lambda span: tag_calls.append(span.get())}
    )
    body, table = "A[bell=1/] long long line[bell=2/] #line:a", "line:a,あい[bell=1/]う[bell=2/]"
    harness, _, _ = play_story(tmp_path, body, table, window)
    harness.step(4)
    harness.game.settings.language = "ja"
    harness.step(20)
    assert (tag_calls, window.visible_text) == ([1, 2], "あいう")


class QuotePresenter(Presenter):
    def split(self, whole):
        name, quote, rest = whole.plain.partition("「")
        return (name, Text(quote + rest)) if quote else (None, whole)


def test_presenter_determines_speaker(tmp_path):
    harness, _, _ = play_story(tmp_path, "葵「やあ」\nOne rule: never.", presenter=QuotePresenter())
    harness.read()
    assert [*harness.game.backlog] == [("葵", "「やあ」"), (None, "One rule: never.")]


def test_window_queue_is_round_robin(create_dialogue):
    actors = [Actor() for _ in "ABC"]
    for actor, name in zip(actors, "ABC", strict=True):
        actor.machine.push(Repeat(Say(name, modal=False)))
    harness, _ = create_dialogue(other_actors=actors)
    harness.game.settings.auto, harness.game.settings.auto_delay = True, 0
    harness.run_until(lambda: len(harness.transcript) == 7)
    assert "".join(harness.transcript) == "ABCABCA"


def test_queued_caption_does_not_interrupt_conversation(create_dialogue):
    other = Actor()
    other.machine.push(Caption("Hint"))
    harness, _ = create_dialogue(Say("One"), Say("Two"), other_actors=[other])
    harness.read()
    assert harness.transcript == ["One", "Two"]


@pytest.mark.parametrize(
    ("x", "is_shown"), [(300, True), (-30, True), (-900, False), (5000, False)]
)
def test_bubble_draws_only_near_screen(x, is_shown):
    actor = Actor()
    actor.rect = pygame.Rect(x, 200, 20, 20)
    bubble = Bubble(actor)
    actor.machine.push(Say("Hello", window=bubble))
    harness = Harness(Scene(actor, bubble))
    harness.step(20)
    assert bool(capture_mask(harness).count()) == is_shown


@pytest.mark.parametrize("how", ["held", "tapped", "held late"])
@pytest.mark.parametrize(("read", "expected"), [("abc", ["New"]), ("a", [])])
def test_skip_fast_forwards_commands_in_read_text(tmp_path, how, read, expected):
    body = "A #line:a\n<<wait 30>>\nB #line:b\n<<move>>\nC #line:c\nNew"
    harness, window, story = play_story(tmp_path, body)
    window.x = 0
    story.command(lambda: Tween("x", 100, 5), name="move")
    harness.game.settings.read.update({f"line:{name}": None for name in read})
    harness.step(3)
    if how == "held late":
        harness.press("confirm")
        harness.step(30)
    (harness.press if how == "tapped" else harness.hold)("skip")
    harness.step(30)
    assert (window.lines, window.x) == (expected, 100 if expected else 0)


def test_skipped_cutscene_runs_tags_and_stops_at_question(create_dialogue):
    tag_calls = []
    long = markup("Many pages. " * 80 + "[pause/][bell=1/]End")
    cutscene = Sequence(Say("One"), Wait(20), Say(long), Ask("Well?", ["A"]), Say("After"))
    harness, window = create_dialogue(
        Skippable(cutscene), tags={"bell": lambda span: tag_calls.append(1)}
    )
    harness.step(2)
    harness.press("skip")
    harness.step(15)
    assert (tag_calls, harness.options, len(harness.game.backlog)) == ([1], ["A"], 3)
    harness.choose("A")
    harness.step(30)
    assert window.lines == ["After"]


@pytest.mark.parametrize(("scale", "on_window"), [(0, True), (0.25, True), (0.25, False)])
def test_typing_ignores_scene_time_scale(create_dialogue, scale, on_window):
    other = Actor()
    harness, window = create_dialogue(other_actors=[other])
    (window if on_window else other).machine.push(Say("x" * 40, cps=30))
    harness.game.scene.time_scale = scale
    harness.step(20)
    assert len(window.visible_text) == 10


def test_skip_latch_and_language_change_save_on_every_frame(tmp_path):
    harness, _, _ = play_story(tmp_path, f"Hi #line:hi\n<<wait 9>>\n{STORY}", TABLE)
    harness.game.settings.read.update({"line:hi": None, "line:a": None})

    def run_scenario():
        harness.step()
        harness.press("skip")
        harness.step(12)
        harness.game.settings.language = "ja"
        harness.step()
        harness.choose("はい")

    harness.check_saves(run_scenario)
    assert harness.game.backlog[1] == ("アン", "猫1匹")
