"""The inspector in a game with sceneless sprites, time scales or a small framebuffer."""

from types import SimpleNamespace

import pygame
import pytest

from t2sfsm import Actor, Background, Game, Guest, Scene, SpriteActor, Wait, saveable
from t2sfsm.testing import Harness


class Rock(pygame.sprite.Sprite):
    def __init__(self):
        super().__init__()
        self.image, self.rect = pygame.Surface((4, 4)), pygame.Rect(10, 200, 4, 4)

    def update(self, dt):
        self.rect.x += 1


@saveable
class World:
    def __init__(self, group):
        self.layers, self.tiles = [group], [[0] * 50] * 50

    def update(self, dt):
        self.layers[0].update(dt)


def create_closure_world(group):
    return SimpleNamespace(update=lambda dt: group.update(dt))


def create_bat():
    bat = SpriteActor()
    bat.image, bat.rect = pygame.Surface((4, 4)), pygame.Rect(50, 200, 4, 4)
    bat.machine.push(Wait(frames=90))
    return bat


@pytest.mark.parametrize("wrap_group", [lambda group: group, World, create_closure_world])
def test_guest_sprites_are_listed_once_and_pause(wrap_group):
    flier = create_bat()
    group = pygame.sprite.Group(Rock(), flier)
    harness = Harness(Guest(wrap_group(group)), inspector=True)
    harness.game.track(group)
    harness.step(3)
    harness.press(pygame.K_F2)
    harness.step(3)
    assert harness.tree().splitlines()[3:] == [
        "    SpriteActor",
        "      > Wait(frames=90)  [87 frames left]",
        "    Rock  at 13, 200",
    ]
    harness.click((51, 201))
    assert harness.game.inspector.selected is flier


def test_tracked_actors_are_listed_with_hint():
    game = Game(Scene(), inspector=True)
    game.track(pygame.sprite.Group(create_bat()))
    tree = game.inspector.tree()
    assert "Scene(Guest(group))" in tree and "> Wait(frames=90)" in tree


def test_tree_shows_time_scales_and_backgrounds():
    actor = Actor()
    actor.machine.push(Background(Wait(5)))
    harness = Harness(actor)
    actor.time_scale, harness.game.scene.time_scale = 2, 0.25
    harness.step()
    _, scene, owner, background, state = harness.tree().splitlines()
    assert "time ×0.25" in scene and "time ×2" in owner
    assert background.strip() == "background" and "> Wait(5)" in state


@pytest.mark.parametrize("size", [(320, 240), (320, 180), (256, 224), (480, 270), (640, 480)])
def test_panel_covers_under_half_of_small_surface(size):
    harness = Harness(Scene(create_bat()), size=size, inspector=True, rewind=True)
    panel, rects = harness.game.inspector.panel, []
    for _ in range(2):
        harness.screenshot()
        assert panel.rect.w * panel.rect.h < size[0] * size[1] / 2 and len(panel.rows) >= 2
        rects.append(panel.rect)
        harness.press(pygame.K_F7)
    assert not rects[0].colliderect(rects[1])
    harness.screenshot()
    harness.click(panel.buttons["back"][0].center)
    assert harness.game.frame == 1
