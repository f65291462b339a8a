"""Window leases and input capture."""

import pygame
import pytest

from t2sfsm import (
    Actor,
    Direct,
    Parallel,
    Race,
    Say,
    Scene,
    Sequence,
    Style,
    TextWindow,
    TypeText,
    Wait,
    WaitPress,
)
from t2sfsm.dialogue import Caption
from t2sfsm.testing import Harness
from tests.dialogue.helpers import capture_mask


def create_actor(*states):
    actor = Actor()
    actor.machine.push_all(states)
    return actor


class Player(Actor):
    x = pauses = 0

    def update(self, context):
        self.x += context.input.held("right")
        self.pauses += context.input.take("pause")


class Sign(Actor):
    def update(self, context):
        if context.input.take("confirm"):
            context.scene.find("window").machine.push(Say("Keep out"))


@pytest.mark.parametrize("order", [1, -1])
def test_closing_press_is_consumed(order):
    window = TextWindow((0, 0, 300, 100))
    window.name = "window"
    harness = Harness(Scene(*[Sign(), window][::order]))
    harness.press("confirm")
    harness.step(20)
    assert window.visible_text == "Keep out"
    harness.press("confirm")
    harness.step(2)
    assert window.machine.is_idle()


def test_key_release_during_modal_line_is_recorded(create_dialogue):
    player = Player()
    harness, window = create_dialogue(other_actors=[player])
    harness.hold("right")
    harness.step(3)
    window.machine.push(Say("Hi"))
    harness.step(5)
    harness.release("right")
    harness.press("pause")
    harness.press("confirm")
    harness.step(5)
    assert (player.x, player.pauses, window.machine.is_idle()) == (3, 1, True)


@pytest.mark.parametrize("line", [Say("Hello", modal=False), TypeText("Hello")])
def test_non_modal_line_does_not_capture_input(create_dialogue, line):
    player = Player()
    harness, _ = create_dialogue(line, other_actors=[player])
    harness.hold("right")
    harness.step(3)
    assert player.x == 3


@pytest.mark.parametrize("outer", [Sequence, Parallel])
@pytest.mark.parametrize("inner", [Sequence, Parallel])
def test_interrupted_line_reacquires_window(create_dialogue, outer, inner):
    harness, window = create_dialogue(outer(Say("A long first line", "Ann")))
    harness.step(6)
    window.machine.push(inner(Say("Hey", "Bo")))
    harness.step(3)
    assert (window.speaker, window.visible_text) == ("Bo", "Hey")
    harness.press("confirm")
    assert (window.speaker, window.visible_text) == ("Ann", "A long ")
    assert [*harness.game.backlog] == [("Ann", "A long first line"), ("Bo", "Hey")]


@pytest.mark.parametrize(
    "speakers",
    [
        lambda: [create_actor(Say("one")), create_actor(Say("two"))],
        lambda: [create_actor(Parallel(Say("one"), Say("two")))],
    ],
)
def test_concurrent_lines_are_serialized(create_dialogue, speakers):
    harness, window = create_dialogue(other_actors=speakers())
    for expected in ("one", "two", ""):
        harness.step(9)
        assert window.visible_text == expected
        harness.press("confirm")


def test_directed_line_preempts_actor_line(create_dialogue):
    speaker = create_actor(Say("own line"))
    director = Actor()
    harness, window = create_dialogue(other_actors=[speaker, director])
    harness.step(3)
    director.machine.push(Direct(speaker, Say("cue")))
    harness.step()
    assert window.visible_text == "c"
    for expected in ("cue", "own line"):
        harness.step(9)
        assert window.visible_text == expected
        harness.press("confirm")
    assert speaker.machine.is_idle()


def test_suspended_line_releases_window(create_dialogue):
    first, second = create_actor(Say("one")), create_actor(Say("two"))
    harness, window = create_dialogue(other_actors=[first, second])
    harness.step(5)
    first.machine.push(Wait(frames=5))
    for expected in ("two", "one"):
        harness.step(9)
        assert window.visible_text == expected
        harness.press("confirm")


def test_covered_scene_line_releases_window(create_dialogue):
    harness, window = create_dialogue(Say("under"))
    harness.step(9)
    above = Scene(create_actor(Say("over", window=window)))
    harness.game.machine.push(above)
    harness.step(9)
    assert window.visible_text == "over"
    above.finish()
    harness.step()
    assert window.visible_text == "under"


def test_cancelled_line_releases_window_and_input(create_dialogue):
    player = Player()
    harness, window = create_dialogue(Race(Say("Hello"), Wait(frames=3)), other_actors=[player])
    harness.hold("right")
    harness.step(20)
    assert (window.lines, player.x, capture_mask(harness).count()) == ([], 17, 0)


def test_line_without_window_raises_runtime_error():
    with pytest.raises(RuntimeError, match="Add a TextWindow to the scene"):
        Harness(create_actor(Say("Hello"))).step()


def test_window_draws_over_existing_framebuffer(create_dialogue):
    harness, _ = create_dialogue(Say("Hello"))
    harness.step(20)
    screen = pygame.Surface((640, 480))
    screen.fill("red")
    harness.game.draw(screen)
    assert screen.get_at((5, 5)) == pygame.Color("red") != screen.get_at((300, 440))


def test_caption_ignores_input_until_cancelled(create_dialogue):
    style = Style(scales=False)
    harness, window = create_dialogue(
        Race(Caption("Press it now"), WaitPress("confirm")), style=style
    )
    harness.game.settings.text_scale = 4
    for frames in (1, 99):
        harness.step(frames)
        assert window.visible_text == "Press it now"
    harness.press("confirm")
    assert (window.machine.result, window.lines, harness.transcript) == ((1, None), [], [])
