"""Two Tiled rooms that persist, with a pyscroll camera, a sprite sheet and a speech bubble."""

from pathlib import Path

import pygame
import pytest

from t2sfsm import Game, Race, Say, Scene, SpriteActor, Tween, Wait, script
from t2sfsm.dialogue import Bubble
from t2sfsm.game import allow_convert

pytmx = pytest.importorskip("pytmx")
pyscroll = pytest.importorskip("pyscroll")

ROOM_DIRECTORY = Path(__file__).parent / "rooms"
SIZE = 320, 240


class Person(SpriteActor):
    def __init__(self, name, sheet, row):
        super().__init__()
        self.name = name
        self.frames = [sheet.subsurface((x, row * 16, 16, 16)) for x in (0, 16)]
        self.image, self.rect = self.frames[0], pygame.FRect(0, 0, 16, 16)


class CameraBubble(Bubble):
    def anchor(self):
        return self.scene.camera.translate_point(self.actor.rect.midtop)


class Room(Scene):
    def __init__(self, tiled, camera, hero):
        super().__init__(hero)
        self.camera, self.hero = camera, hero
        self.markers = {
            obj.name: pygame.FRect(obj.x, obj.y, obj.width, obj.height) for obj in tiled.objects
        }

    def draw(self, surface):
        people = [actor for actor in self.actors if isinstance(actor, Person)]
        self.camera.center(self.hero.rect.center)
        self.camera.draw(surface, surface.get_rect())
        for person in people:
            surface.blit(person.image, self.camera.translate_point(person.rect.topleft))
        for actor in self.actors:
            if actor not in people:
                actor.draw(surface)


@script
def walk(context, machine):
    hero = machine.owner
    while True:
        room, (x, y) = context.scene, context.input.direction
        hero.rect.move_ip(4 * x, 4 * y)
        hero.image = hero.frames[context.game.ticks // 150 % 2 if x or y else 0]
        if hero.rect.colliderect(room.markers["door"]):
            hero.rect.topleft = room.other.markers["entrance"].topleft
            room.replace(room.other, keep=True)
        yield


@script
def prowl(context, machine, bubble):
    yield Race(Say("Mrrow.", window=bubble, modal=False), Wait(1))
    yield Tween("rect.x", machine.owner.rect.x + 60, 10)


def make_game():
    allow_convert()  # the images below are converted before the game exists
    sheet = pygame.image.load(ROOM_DIRECTORY / "people.png").convert_alpha()
    hero, cat, rooms = Person("hero", sheet, 0), Person("cat", sheet, 1), {}
    for name in ("yard", "cellar"):
        tiled = pytmx.load_pygame(ROOM_DIRECTORY / f"{name}.tmx")
        camera = pyscroll.BufferedRenderer(pyscroll.TiledMapData(tiled), SIZE)
        rooms[name] = Room(tiled, camera, hero)
    yard, cellar = rooms.values()
    yard.other, cellar.other = cellar, yard
    hero.rect.topleft, cat.rect.topleft = (
        yard.markers["entrance"].topleft,
        yard.markers["cat"].topleft,
    )
    hero.machine.push(walk())
    yard.add(cat).machine.push(prowl(yard.add(CameraBubble(cat))))
    game = Game(yard, size=SIZE)
    for name, room in rooms.items():
        game.constant(f"{name} camera", room.camera)
    return game


def walk_through_door(play, key):
    room = play.game.scene
    play.hold(key)
    play.run_until(lambda: play.game.scene is not room, limit=60)
    play.release(key)


def test_bubble_follows_actor_through_camera(harness):
    play = harness(make_game())
    play.step(30)
    _, cat, bubble = play.game.scene.actors
    image, (x, y) = play.screenshot(), bubble.anchor()
    assert bubble.visible_text == "Mrrow." and x < cat.rect.centerx
    assert image.get_at((x, y + 10)) == cat.image.get_at((8, 10))


def test_suspended_room_resumes_after_load(harness):
    play = harness(make_game())
    play.step(120)
    cat = play.game.scene.find("cat")
    walk_through_door(play, "right")
    saved_x = cat.rect.x
    play.step(60)
    play.game.save("1")

    loaded = harness(make_game())
    cat = loaded.game.scene.find("cat")
    loaded.game.load("1")
    assert loaded.game.scene.find("cat") is None
    walk_through_door(loaded, "left")
    assert cat.rect.x == saved_x
    loaded.step(10)
    assert cat.rect.x == pytest.approx(saved_x + 1, abs=0.01)


def test_game_saves_on_every_frame(harness):
    play = harness(make_game())
    play.check_saves(lambda: walk_through_door(play, "right"), fresh=make_game)
