"""A game that holds every kind of value and reference. Its samples must load, so never edit it.

It keeps actors in globals, so reload the module for each game.
"""

from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass
from enum import Enum, Flag, IntEnum
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import pygame

from t2sfsm import Actor, Call, Game, Scene, Signal, SpriteActor, Wait, WaitFor, saveable, script

HERE = Path(__file__).parent


def swatch(color):
    surface = pygame.Surface((4, 4))
    surface.fill(color)
    return surface


pygame.font.init()
PICTURE, FONT, MAP = swatch("red"), pygame.Font(None, 11), HERE / "global.map"
GHOSTS = pygame.sprite.Group()


class Door(Flag):
    SHUT = 1
    LOCKED = 2
    BARRED = 4


class Metal(Enum):
    TIN = "tin"
    GOLD = "gold"


class Rank(IntEnum):
    LOW = 1
    HIGH = 2


@saveable
class Spot(NamedTuple):
    x: int
    y: int


@saveable
@dataclass(frozen=True, slots=True)
class Key:
    teeth: int


@saveable
@dataclass
class Purse:
    coins: int = 0
    save_version = 2

    def earn(self, coins, times=1):
        self.coins += coins * times


@saveable
class Diary:
    def __init__(self):
        self.pages = []

    def __getstate__(self):
        return {"text": "|".join(self.pages)}

    def __setstate__(self, state):
        self.pages = state["text"].split("|") if state["text"] else []


@saveable
def double(number):
    return number * 2


def breed(sound):
    class Pet(Actor):
        age = 0

        def speak(self):
            return f"{sound} {self.age}"

    @saveable
    def call():
        return sound

    @script
    def grow(context, machine):
        while True:
            yield Wait(frames=4)
            machine.owner.age += len(sound)

    pet = Pet()
    pet.call = call
    pet.machine.push(grow())
    return pet


class Moth(SpriteActor):
    wings, font, home = swatch("blue"), pygame.Font(None, 13), HERE / "class.map"

    def __init__(self, x, *groups):
        super().__init__(*groups)
        self.image, self.rect = self.wings, pygame.Rect(x, 0, 4, 4)


class Crumb(pygame.sprite.Sprite):
    rebuilt = ("image",)

    def __init__(self, color, *groups):
        super().__init__(*groups)
        self.color, self.rect = color, pygame.Rect(9, 9, 4, 4)
        self.after_load()

    def after_load(self):
        self.image = swatch(self.color)


class Lodger(Actor):
    anger = 0


GHOST = Lodger()


class Keeper(Actor):
    understudy = Lodger()

    def __init__(self):
        super().__init__()
        self.picture, self.font = swatch("green"), pygame.Font(None, 15)
        self.map, self.sound = HERE / "field.map", pygame.Sound(buffer=bytes(64))
        self.frames = [swatch("white"), swatch("gray")]
        self.group, self.layers = pygame.sprite.Group(), pygame.sprite.LayeredUpdates()
        self.single = pygame.sprite.GroupSingle()
        self.purse, self.diary, self.bell = Purse(), Diary(), Signal("bell")
        self.log, self.values, self.held, self.calls, self.fixtures = [], {}, {}, [], []


def make_values():
    rng = Random(3)
    rng.gauss()
    return {
        "plain": [None, True, -7, 2**80, 0.1, -0.0, 'é\n灯"'],
        "floats": (float("inf"), float("-inf"), float("nan")),
        "sets": [{3, 1, 2}, frozenset({Key(4)})],
        "bytes": [b"\x00\xff", bytearray(b"ab")],
        "keys": {(1, 2): "tuple", 3: "int", Metal.TIN: "enum", Key(2): "frozen"},
        "mappings": [OrderedDict(b=1, a=2), Counter("abb")],
        "defaults": [defaultdict(each, a=each()) for each in (int, float, str, list, dict, set)],
        "deques": [deque([1, 2], maxlen=3), deque("a")],
        "vectors": [pygame.Vector2(1.5, 2), pygame.Vector3(1, 2, 3.5)],
        "rects": [pygame.Rect(1, 2, 3, 4), pygame.FRect(0.5, 2, 3, 4)],
        "numbers": [pygame.Color(1, 2, 3, 4), 1 + 2j, range(1, 9, 3)],
        "enums": [Metal.GOLD, Rank.HIGH, Door.SHUT, Door.SHUT | Door.BARRED, Door(0)],
        "spot": Spot(3, 4),
        "path": Path("notes") / "late.txt",
        "rng": rng,
    }


@script
def count(context, machine, log, name, items):
    for item in items:
        yield Wait(frames=3)
        log.append(f"{name} {item}")


@script
def take_stock(context, machine, log):
    stock = {"rope": 1, "lamp": 2, "oil": 3}
    for name, number in stock.items():
        for index in range(2):
            yield Wait(frames=2)
            log.append(f"stock {name} {number} {index}")


def make_game():
    pygame.mixer.init()
    keeper, stranger, lurker = Keeper(), Lodger(), Lodger()
    picture, font, map_ = swatch("yellow"), pygame.Font(None, 17), HERE / "closure.map"

    @script
    def rummage(context, machine):
        game, log = context.game, keeper.log
        keeper.values = make_values()
        keeper.ring = [keeper.values]
        keeper.ring.append(keeper.ring)
        keeper.held = {
            "global": [PICTURE, FONT, MAP],
            "closure": [picture, font, map_],
            "class": [Moth.wings, Moth.font, Moth.home],
            "field": [keeper.picture, keeper.font, keeper.map],
            "asset": [
                game.assets.image("mira/calm"),
                game.assets.font("Noto Sans", 12),
                Path("late.map"),
            ],
        }
        keeper.horn = game.assets.sound("sounds/horn")
        keeper.frames.reverse()
        keeper.fixtures = [game, context, context.input, context.audio, game.assets, game.settings]
        keeper.calls = [keeper.purse.earn, partial(keeper.purse.earn, times=10), log.append, double]
        keeper.maker, keeper.script = Purse, take_stock
        keeper.diary.pages += ["one", "two"]
        moth = context.scene.add(Moth(20, keeper.group, keeper.single, GHOSTS))
        keeper.layers.add(moth, layer=5)
        keeper.layers.add(Crumb("orange", keeper.group), layer=2)
        GHOST.anger, lurker.anger, Keeper.understudy.anger = 1, 2, 3
        game.score += 5
        game.data["visits"] = [1]
        stock = {"a": 1, "b": 2, "c": 3}
        loops = {
            "list": [1, 2, 3],
            "tuple": (1, 2, 3),
            "str": "abc",
            "kana": "あいう",
            "bytes": b"abc",
            "range": range(9, 0, -3),
            "set": {1, 2, 3},
            "dict": stock,
            "values": iter(stock.values()),
            "items": iter(stock.items()),
            "ordered": OrderedDict(stock),
            "deque": deque("xyz"),
            "reversed": reversed([1, 2, 3]),
            "reversed dict": reversed(stock),
            "enumerate": enumerate("abc", 1),
            "zip": zip("abc", [1, 2, 3], strict=False),
        }
        for name in loops:
            context.scene.add(Actor()).machine.push(count(log, name, loops[name]))
        del loops
        yield take_stock(log)
        for call in keeper.calls:
            log.append((yield Call(call, 2)))
        log.append([keeper.values["rng"].gauss(), context.rng.random(), keeper.maker(1).coins])
        keeper.bell.emit("dong")
        for lodger in (GHOST, lurker, Keeper.understudy):
            context.scene.add(lodger).anger *= 10
        moth.kill()
        game.score += 1

    @script
    def listen(context, machine):
        keeper.log.append((yield WaitFor(keeper.bell)))

    keeper.machine.push(rummage())
    pets = breed("mew"), breed("woof")
    scene = Scene(keeper, Moth(0, keeper.group), *pets)
    scene.machine.push(listen())
    game = Game(scene, size=(64, 48), seed=5, assets=HERE / "assets")
    game.score, game.data = 0, {}
    game.track(stranger)
    return game, keeper, pets, stranger, lurker
