import pytest
from pygame.sprite import Group, Sprite

from t2sfsm import (
    Actor,
    Direct,
    Game,
    Guest,
    Say,
    Scene,
    SpriteActor,
    TextWindow,
    Tween,
    Wait,
    WaitPress,
    saveable,
    script,
)
from t2sfsm.testing import Harness


class Bat(SpriteActor):
    def __init__(self, *states):
        super().__init__()
        self.x = 0.0
        self.machine.push_all(states)


@saveable
class World:
    def __init__(self, *sprites, speed=1):
        self.group, self.speed = Group(sprites), speed

    def update(self, dt):
        self.group.update(dt * self.speed)


@saveable
class Chimp(Sprite):
    frames = 0

    def update(self):
        self.frames += 1


@script
def log_cleanup(context, machine, name):
    try:
        yield Wait(9)
    finally:
        context.game.data["closed"].append(name)


@pytest.mark.parametrize("container_class", [Group, World])
def test_modal_guest_updates_only_speaking_sprite(container_class):
    talker, flier = Bat(WaitPress("up"), Say("One"), Say("Two")), Bat(Tween("x", 600, 10))
    harness = Harness(Scene(Guest(container_class(talker, flier)), TextWindow((0, 0, 300, 100))))
    harness.press("up")
    x = flier.x
    for line in "One", "Two":
        harness.step(10)
        harness.game.restore(harness.game.snapshot())
        assert (harness.game.backlog[-1][1], harness.game.modal, flier.x) == (line, True, x)
        harness.press("confirm")
    harness.step(3)
    assert talker.machine.is_idle()
    assert flier.x > x


def test_sprite_uses_dt_from_world():
    bat = Bat(Tween("x", 60, 1))
    Harness(Guest(World(bat, speed=0.5))).step(20)
    assert bat.x == pytest.approx(10)


def test_guest_update_may_omit_dt():
    class Scripted(SpriteActor, Chimp):
        pass

    chimps = Chimp(), Scripted(), Chimp(), Scripted()
    Harness(Scene(Guest(Group(chimps[:2], Bat())), Guest(chimps[2]), chimps[3])).step(2)
    assert [chimp.frames for chimp in chimps] == [2] * 4


def test_covered_director_releases_guest_sprite():
    bat = Bat(Tween("x", 60, 1))
    group = Group(bat)
    scene = Scene(Guest(group))
    harness = Harness(scene)
    scene.machine.push(Direct(bat, Wait(10)))
    harness.step(3)
    top_scene = Scene(Guest(group))
    harness.game.machine.push(top_scene)
    harness.step(30)
    top_scene.finish()
    harness.step(30)
    assert bat.x == pytest.approx(30)


@pytest.mark.parametrize("is_loaded", [False, True])
def test_close_cleans_up_suspended_scenes_and_guest_sprites(is_loaded):
    first = Scene()
    game = Game(first)
    actor = Actor()
    town = Scene(actor, Guest(World(Bat(log_cleanup("suspended sprite")))))
    actor.machine.push(log_cleanup("suspended"))
    game.data.update(closed=[], town=town)
    first.replace(town)
    game.tick(0.1)
    town.replace(Scene(Guest(Group(Bat(log_cleanup("sprite"))))), keep=True)
    game.tick(0.1)
    if is_loaded:
        saved, game = game.snapshot(), Game(Scene())
        game.restore(saved)
    game.close()
    game.close()
    assert sorted(game.data["closed"]) == ["sprite", "suspended", "suspended sprite"]
