"""Skipping gives the same results as watching, and starts when a player expects it to."""

import pytest

from t2sfsm import (
    Actor,
    Background,
    Direct,
    Game,
    Parallel,
    Race,
    Repeat,
    Say,
    Scene,
    Sequence,
    Skippable,
    TextWindow,
    Tween,
    TypeText,
    Wait,
    WaitPress,
)
from t2sfsm.dialogue import Caption
from t2sfsm.game import Fade
from t2sfsm.testing import Harness


class Mover(Actor):
    def __init__(self, *states):
        super().__init__()
        self.x = self.y = 0.0
        self.machine.push_all(states)


def create_window():
    return TextWindow((0, 0, 300, 100))


@pytest.mark.parametrize("auto", [False, True])
@pytest.mark.parametrize(
    "dialogue",
    [
        Caption("Later..."),
        TypeText("Slowly does it.", cps=5),
        Say("Hup!", modal=False),
        Repeat(Say("Left, right!", modal=False)),
        Sequence(*[Race(Say("Hup!", modal=False), Wait(2))] * 2),
        Sequence(*[Race(Say("Hup!"), Wait(2))] * 2),
    ],
    ids=repr,
)
def test_raced_line_ends_as_without_skipping(dialogue, auto):
    def play(is_skipped):
        hero = Mover(Skippable(Race(Tween("x", 100, 6), dialogue)))
        harness = Harness(Scene(hero, create_window()))
        harness.game.settings.auto = auto
        harness.step(3)
        if is_skipped:
            harness.press("skip")
        assert harness.run_until(hero.machine.is_idle) < (10 if is_skipped else 400)
        return hero.x, [*harness.game.backlog]

    assert play(True) == play(False)


@pytest.mark.parametrize(
    "dialogue",
    [
        Race(Sequence(Say("One"), Say("Two"), Wait(0)), Wait(20)),
        Sequence(Race(Say("One"), WaitPress("cancel")), Say("Two", modal=False)),
        Race(Sequence(Say("One", modal=False), Say("Two")), WaitPress("cancel")),
        Race(Sequence(Say("One"), Say("Two"), Repeat(Say(""))), Wait(2)),
    ],
    ids=repr,
)
def test_skipping_confirms_lines_that_need_input(dialogue):
    hero = Mover(Skippable(dialogue))
    harness = Harness(Scene(hero, create_window()))
    harness.press("skip")
    assert harness.run_until(hero.machine.is_idle) < 30
    assert [text for _, text in harness.game.backlog] == ["One", "Two"]


@pytest.mark.parametrize("directed", [False, True])
def test_existing_background_is_fast_forwarded_once(directed):
    hero = Mover(Background(Tween("y", 600, 10)))
    waits = (Direct(hero, Wait(5)) if directed else Wait(5)), Wait(3)
    director = Mover() if directed else hero
    harness = Harness(Scene(hero, director))
    harness.step()
    director.machine.push(Parallel(*map(Skippable, waits)))
    harness.press("skip")
    assert harness.run_until(director.machine.is_idle) < 10
    assert hero.y == pytest.approx(302, abs=1)


@pytest.mark.parametrize("frames", [0, 3])
def test_press_skips_running_states_and_no_later_ones(frames):
    walker = Mover(Skippable(Tween("x", 1, 2)), Skippable(Tween("y", 1, 9)))
    talker, other = Mover(Skippable(Say("Hi"))), Mover(Skippable(Wait(9), "cancel"))
    harness = Harness(Scene(walker, talker, other, create_window()))
    harness.step(frames)
    harness.hold("skip")
    harness.step(6)
    harness.release("skip")
    harness.step(30)
    assert (walker.x, talker.machine.is_idle(), other.machine.is_idle()) == (1, True, False)
    assert walker.y < 0.1


def test_held_key_skips_later_state():
    hero = Mover(Wait(0.5), Skippable(Tween("x", 1, 9)))
    harness = Harness(hero)
    harness.hold("skip")
    harness.step(40)
    assert hero.x == 1


def test_press_during_transition_is_saved_and_applied():
    hero = Mover(Skippable(Tween("x", 1, 9)))
    game = Game(Scene(hero, transition=Fade(2)))
    harness = Harness(game)
    harness.press("skip")
    harness.step(20)
    game.restore(game.snapshot())
    harness.step(110)
    assert hero.x == 1
