"""Tweens of values that other code changes, and the limits on what a tween can modify."""

import math
from collections import namedtuple
from pathlib import Path
from types import SimpleNamespace

import pytest
from pygame import Color, FRect, Rect, Vector2

from t2sfsm import Actor, Call, Direct, Game, Parallel, Scene, Story, Tween, Wait
from t2sfsm.testing import Harness


class Subject(Actor):
    def __init__(self, *states, **fields):
        super().__init__()
        vars(self).update(fields)
        self.machine.push_all(states)


def run_frames(actor, frames, dt=0.1):
    for _ in range(frames):
        actor.update(dt)


def test_interrupted_tween_continues_from_current_value():
    guard = Subject(Tween("x", 100, 1), x=0)
    run_frames(guard, 3)
    guard.machine.push_all([Call(setattr, guard, "x", 380), Wait(0.2)])
    run_frames(guard, 3)
    assert guard.x == pytest.approx(340)
    run_frames(guard, 5)
    assert guard.x == pytest.approx(140)
    run_frames(guard, 1)
    assert guard.x == 100


def test_tween_continues_from_value_set_by_director():
    guard = Subject(Tween("x", 60, 1), x=0)
    scene = Scene(guard)
    harness = Harness(scene)
    harness.step(30)
    scene.machine.push(Direct(guard, Tween("x", 330, 0.1)))
    harness.run_until(scene.machine.is_idle)
    assert guard.x == pytest.approx(321)


@pytest.mark.parametrize("ease", ["linear", "in_quad", "out_back", "out_elastic"])
@pytest.mark.parametrize(
    "create, to",
    [(Vector2, (50, 0)), (lambda: [0, 0], (50, 0)), (Rect, (50, 0, 0, 0)), (FRect, (50, 0, 0, 0))],
)
def test_in_place_change_decays_linearly_in_that_component(create, to, ease):
    undisturbed, disturbed = (Subject(Tween("at", to, 1, ease), at=create()) for _ in range(2))
    run_frames(undisturbed, 5), run_frames(disturbed, 5)
    disturbed.at[1] += 100
    for left in (80, 60, 40, 20, 0):
        run_frames(undisturbed, 1), run_frames(disturbed, 1)
        assert disturbed.at[0] == pytest.approx(undisturbed.at[0])
        assert disturbed.at[1] == pytest.approx(left, abs=1)


def test_setter_rounding_is_not_an_outside_change():
    slow = Subject(Tween("rect.x", 4, 1), rect=Rect())
    run_frames(slow, 33, 1 / 64)
    assert slow.rect.x == 2


def test_tween_follows_replaced_target():
    actor = Subject(Tween("rect.x", 100, 1), rect=FRect())
    run_frames(actor, 5)
    actor.rect = FRect(200, 0, 0, 0)
    run_frames(actor, 1)
    assert actor.rect.x == pytest.approx(180)


def test_two_tweens_of_one_value_both_complete():
    both = Parallel(Tween("rect.center", (50, 50), 1), Tween("rect.size", (20, 20), 0.5))
    actor = Subject(both, rect=Rect())
    run_frames(actor, 10)
    assert (actor.rect.center, actor.rect.size) == ((50, 50), (20, 20))


@pytest.mark.parametrize("frames_after_change", [0, 3])
def test_disturbed_tween_saves_exactly(frames_after_change):
    actor = Subject(Tween("at", (60, 0), 1, "in_out_sine"), at=Vector2())
    harness = Harness(actor)
    harness.step(20)
    actor.at.y += 70
    harness.step(frames_after_change)
    saved = harness.game.snapshot()
    harness.step(10)
    expected = tuple(actor.at)
    harness.game.restore(saved)
    harness.step(10)
    assert tuple(actor.at) == expected


def test_tween_preserves_named_tuple_and_color_types():
    point = namedtuple("Point", "x y")
    both = Parallel(Tween("at", (4, 4), 1), Tween("tint", "white", 1))
    actor = Subject(both, at=point(0, 0), tint=Color("black"))
    run_frames(actor, 1, 0.5)
    assert (actor.at.x, actor.tint) == (2, Color(128, 128, 128))


def test_tween_supports_subject_and_hurry():
    lamp = Subject(glow=0)
    actor = Subject(Tween("glow", 1, 9, subject=lamp, hurry=True))
    harness = Harness(Scene(actor, lamp))
    harness.step(2)
    assert 0 < lamp.glow < 0.01
    harness.press("confirm")
    assert (lamp.glow, actor.machine.is_idle()) == (1, True)


class Rules:
    gravity = 1


def do_nothing():
    pass


do_nothing.calls = 0


@pytest.mark.parametrize(
    "get_target, name",
    [
        (lambda game: game, "_dt"),
        (lambda game: game.context, "dt"),
        (lambda game: game.context.input, "pointer"),
        (lambda game: game.settings, "text_speed"),
        (lambda game: game.assets, "x"),
        (lambda game: game.audio, "x"),
        (lambda game: game.machine, "max_steps"),
        (lambda game: object.__new__(Story), "x"),
        (lambda game: math, "pi"),
        (lambda game: Rules, "gravity"),
        (lambda game: do_nothing, "calls"),
        (lambda game: Path(), "x"),
    ],
)
def test_tween_rejects_protected_objects(get_target, name):
    target = get_target(Game(Scene()))
    for tween in (Tween(f"box.it.{name}", 2, 0), Tween(name, 2, 0, subject=target)):
        with pytest.raises(TypeError, match="cannot access attributes of"):
            run_frames(Subject(tween, box=SimpleNamespace(it=target)), 1)


def test_tween_path_cannot_pass_through_game():
    actor = Subject(Tween("game.data.x", 2, 0), game=Game(Scene()), x=0)
    actor.game.data = actor
    with pytest.raises(TypeError, match="cannot access attributes of a Game"):
        run_frames(actor, 1)


@pytest.mark.parametrize(
    "fields",
    [
        {"attribute": "can_save", "_seen": True},
        {"attribute": "file", "_seen": "a.png"},
        {"attribute": "absent"},
        {"attribute": "__class__.x"},
        {"attribute": "machine.max_steps"},
        {"attribute": ["x"]},
        {"to": Path("elsewhere")},
        {"to": False},
        {"to": "text", "_start": "text"},
        {"to": [Path()], "_start": [0]},
        {"to": (1, 2), "_start": (0, 0)},
        {"_drift": "a"},
        {"_frames": iter([None]), "to": "text"},
    ],
    ids=lambda fields: "-".join(fields),
)
def test_tween_with_edited_fields_modifies_nothing(fields):
    tween = Tween("x", 1, 0.1)
    for name, value in ({"_elapsed": 0.05, "_start": 0, "_seen": 0} | fields).items():
        setattr(tween, name, value)
    actor = Subject(tween, x=0, can_save=True, file="a.png")
    before = vars(actor).copy()
    with pytest.raises((TypeError, ValueError, AttributeError)):
        run_frames(actor, 1)
    assert vars(actor) == before
    assert actor.machine.max_steps == 100_000


def test_hurry_requires_game_context():
    actor = Actor()
    actor.x = 0
    actor.machine.push(Tween("x", 1, 1, hurry=True))
    with pytest.raises(TypeError, match="`input` attribute"):
        actor.update(0.1)


def test_tween_saves_user_attributes():
    actor, tween = Actor(), Tween("x", 1, 1)
    actor.x, actor.tweens, tween.label = 0, [tween, Tween("x", 2, 1)], "fade"
    game = Game(Scene(actor))
    game.step()
    tween.label = "slide"
    saved = game.snapshot()
    tween.label = "spin"
    game.restore(saved)
    assert actor.tweens[0].label == "slide" and not hasattr(actor.tweens[1], "label")
