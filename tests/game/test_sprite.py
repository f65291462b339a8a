"""`SpriteActor` and `Guest` with a game's existing sprites."""

import pygame
import pytest
from pygame.sprite import DirtySprite, Group, LayeredDirty, Sprite

from t2sfsm import Actor, Game, Guest, Say, Scene, SpriteActor, TextWindow, Tween, saveable


@saveable
class Entity(Sprite):
    _layer = 3

    def __init__(self, x, *groups):
        super().__init__(*groups)
        self.x, self.age = x, 0
        self.image, self.rect = pygame.Surface((2, 2)), pygame.Rect(0, 0, 2, 2)

    def update(self, dt, events=()):
        self.age += dt


class Bat(SpriteActor, Entity):
    def __init__(self, *groups):
        super().__init__(0, *groups)
        self.machine.push(Tween("x", 8, 1))


def test_sprite_actor_initializes_and_updates_both_bases():
    group = Group()
    bat = Bat(group)
    group.update(0.25)
    group.update(0.25, [])
    group.update(dt=0.25)
    assert (bat.x, bat.age, bat.layer) == (6, 0.75, 3)


@pytest.mark.parametrize("bases", [(Entity, SpriteActor), (Actor, Entity), (Entity, Actor)])
def test_invalid_base_order_raises_with_hint(bases):
    with pytest.raises(TypeError, match=r"class Rat\(SpriteActor, Entity\)"):
        type("Rat", bases, {})


def test_sprite_actor_works_as_dirty_sprite():
    class Spark(SpriteActor, DirtySprite):
        pass

    group = LayeredDirty()
    spark = Spark(group)
    spark.image, spark.rect = pygame.Surface((2, 2)), pygame.Rect(0, 0, 2, 2)
    spark.machine.push(Tween("rect.x", 8, 1))
    group.update(0.5)
    assert (spark.rect.x, spark.dirty) == (4, 1)
    assert group.draw(pygame.Surface((9, 9)))


def test_sprite_in_scene_and_group_is_updated_once():
    group = Group()
    bat = Bat(group)
    game = Game(Scene(bat), fps=4)
    group.update(0.25)
    game.step()
    group.update(0.25)
    assert (bat.x, bat.age) == (2, 0.25)


def test_overriding_update_called_twice_raises():
    class Vampire(Bat):
        def update(self, context):
            super().update(context)

    group = Group()
    Game(Scene(Vampire(group))).step()
    with pytest.raises(RuntimeError, match="twice"):
        group.update(0.25)


def test_guest_is_updated_drawn_and_saved():
    group = Group()
    entity = Entity(0, group)
    entity.image.fill("red")
    guest = Guest(group)
    game = Game(Scene(guest), fps=4)
    game.step()
    saved = game.snapshot()
    game.step()
    entity.kill()
    game.restore(saved)
    assert [sprite.age for sprite in guest.sprites] == [0.25]
    assert game.screenshot().get_at((0, 0)) == pygame.Color("red")


def test_guest_pauses_during_dialogue_by_default():
    paused, unpaused, window = Entity(0), Entity(0), TextWindow((0, 0, 300, 100))
    window.machine.push(Say("Halt."))
    Game(Scene(window, Guest(paused), Guest(unpaused, pauses=False)), fps=4).step()
    assert (paused.age, unpaused.age) == (0, 0.25)
