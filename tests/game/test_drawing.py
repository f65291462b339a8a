from dataclasses import dataclass

import pygame
import pytest

from t2sfsm import Call, Game, Scene, SpriteActor, Tween, Wait
from t2sfsm.game import CrossFade, Fade
from t2sfsm.testing import Harness


class Dot(SpriteActor):
    def __init__(self, color, *groups, layer=0):
        self.layer = layer
        super().__init__(*groups)
        self.image = pygame.Surface((4, 4))
        self.image.fill(color)
        self.rect = self.image.get_frect()


def get_pixel(harness, position=(0, 0)):
    return tuple(harness.screenshot().get_at(position))[:3]


def test_scene_draws_by_layer_then_insertion_order():
    harness = Harness(Scene(Dot("red", layer=1), Dot("blue", layer=1), Dot("green")))
    assert get_pixel(harness) == (0, 0, 255)


def test_transparent_scene_draws_over_covered_scene():
    harness = Harness(Scene(background="red"))
    harness.step()
    harness.game.machine.push(Scene(Dot("blue")))
    harness.step()
    assert (get_pixel(harness), get_pixel(harness, (9, 9))) == ((0, 0, 255), (255, 0, 0))


@pytest.mark.parametrize(
    ("transition", "expected"),
    [
        (Fade(4 / 60), [(127, 0, 0), (0, 0, 0), (0, 0, 127), (0, 0, 255)]),
        (CrossFade(4 / 60), [(191, 0, 64), (127, 0, 127), (64, 0, 191), (0, 0, 255)]),
    ],
)
def test_transition_blends_scenes(transition, expected):
    harness = Harness(Game(Scene(background="red"), size=(8, 8)))
    harness.step()
    harness.game.scene.replace(Scene(background="blue", transition=transition))
    for expected_color in expected:
        harness.step()
        assert get_pixel(harness) == pytest.approx(expected_color, abs=2)


def test_sprite_actor_runs_in_user_group():
    group, cleanup_log = pygame.sprite.LayeredUpdates(), []
    top, dot = Dot("red", group, layer=2), Dot("blue", group)
    dot.machine.defer(Call(cleanup_log.append, "once"))
    dot.machine.push_all([Tween("rect.x", 10, 1), Wait(9)])
    group.update(0.5)
    assert (dot.rect.x, group.sprites()) == (5, [dot, top])
    dot.kill()
    dot.kill()
    assert (cleanup_log, dot.machine.is_idle(), group.sprites()) == (["once"], True, [top])


def test_dataclass_sprite_actor_is_hashable():
    @dataclass
    class Coin(SpriteActor):
        worth: int

        def __post_init__(self):
            super().__init__()

    assert len(pygame.sprite.Group(Coin(1), Coin(1))) == 2
