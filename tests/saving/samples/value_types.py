"""A game with the value types, globals and images that format 2 added.

Samples refer to this source, so do not edit it. Reload the module for each game.
"""

import itertools
import random
from collections import deque
from datetime import UTC, date, datetime, time, timedelta, timezone
from functools import cached_property
from pathlib import Path
from types import SimpleNamespace
from zoneinfo import ZoneInfo

import pygame
from pygame.geometry import Circle, Line

from t2sfsm import Actor, Game, Scene, Story, TextWindow, Wait, saveable, script

DIRECTORY = Path(__file__).parent


def create_random_image(size):
    image = pygame.Surface((size, size))
    for x in range(0, size, 8):
        image.fill([random.randrange(256) for _ in range(3)], (x, 0, 8, size))
    return image


WORLD_SEED = random.randrange(10**9)
TILES = [[random.randrange(100) for _ in range(4)] for _ in range(3)]
SMALL_IMAGE = create_random_image(16)
LARGE_IMAGE = create_random_image(160)  # over 128x128, so it is stored in pictures/
MINIMAP = pygame.Surface((8, 8))
SWORD = {"damage": 5, "kills": 0, "curse": "rust"}
VISITED_ROOMS = ["gate"]
HIGH_SCORES = {"best": 99}
kill_count = 0


class Inventory(list):
    pass


def dump_inventory(inventory):
    return {"items": list(inventory), "tags": {"heavy"}}


def load_inventory(fields):
    assert fields["tags"] == {"heavy"}
    return Inventory(fields["items"])


saveable(Inventory, dump=dump_inventory, load=load_inventory)


class Slime(Actor):
    spawn_count = 0
    spawn_log = []  # noqa: RUF012

    def __init__(self, size):
        super().__init__()
        self.size = size
        Slime.spawn_count += 1
        Slime.spawn_log.append(size)

    @cached_property
    def area(self):
        return self.size**2


class Hero(Actor):
    name = "hero"

    def __init__(self):
        super().__init__()
        self.clock = pygame.Clock()
        self.bag = {"rope": 1, "torch": 2}
        self.starting_gold = random.randrange(10**6)
        self.log = []

    def draw(self, surface):
        for image in (LARGE_IMAGE, SMALL_IMAGE, MINIMAP):
            surface.blit(image, (WORLD_SEED % 10, 0))


def record_kill():
    global kill_count
    kill_count += 1
    SWORD["kills"] += 1


def create_counter(total):
    def increment(step=1, *, factor=2):
        nonlocal total
        total += step * factor
        return total

    return increment


def create_values():
    return {
        "namespace": SimpleNamespace(x=1, tags=["a"]),
        "date": date(2024, 2, 29),
        "naive": datetime(2024, 2, 29, 23, 59, 1, 500, fold=1),
        "utc": datetime(2024, 1, 1, tzinfo=UTC),
        "zoned": datetime(2024, 1, 1, 9, tzinfo=ZoneInfo("Asia/Tokyo")),
        "time": time(6, 30, tzinfo=timezone(timedelta(hours=-3), "BRT")),
        "timedelta": timedelta(days=-1, seconds=5, microseconds=7),
        "geometry": [Circle(1, 2, 3.5), Line(0, 1, 2, 3.5)],
        "slice": slice(1, None, 2),
        "inventory": Inventory(["key", ("gem", 2)]),
    }


def create_key_iterator():
    return iter({"x": 1, "y": 2})  # inside a script, iter() returns a library type instead


def modify_globals():
    record_kill()
    del SWORD["curse"]
    SWORD["owner"] = "hero"
    VISITED_ROOMS.append("cellar")
    TILES[1][2] = -1
    MINIMAP.set_at((1, 2), "red")


def create_images(assets):
    painted_asset = assets.image("backgrounds/harbour")
    painted_asset.fill("yellow", (0, 0, 4, 4))
    sheet = pygame.Surface((8, 4), pygame.SRCALPHA)
    sheet.fill((10, 20, 30, 40))
    keyed = pygame.Surface((4, 4))
    keyed.fill("magenta", (0, 0, 2, 2))
    keyed.set_colorkey("magenta")
    keyed.set_alpha(77)
    indexed = pygame.Surface((4, 4), depth=8)
    indexed.set_palette([(1, 2, 3), (200, 100, 50)])
    indexed.fill(1, (0, 0, 2, 4))
    return {
        "asset": assets.image("mira/calm"),
        "painted_asset": painted_asset,
        "sheet": sheet,
        "subsurface": sheet.subsurface((4, 0, 4, 4)),
        "keyed": keyed,
        "indexed": indexed,
    }


@script
def log_items(context, machine, log, items):
    for item in items:
        yield Wait(frames=3)
        log.append(item)


def make_game():
    hero, window = Hero(), TextWindow((0, 0, 320, 100))
    hero.increment_startup_counter = create_counter(100)
    score = 0

    @script
    def run_main(context, machine):
        nonlocal score
        score += 7
        hero.get_score = lambda: score
        hero.values = create_values()
        hero.images = create_images(context.game.assets)
        hero.screen = pygame.display.get_surface()
        hero.mask = pygame.Mask((5, 3))
        hero.mask.set_at((4, 1))
        hero.identifiers = itertools.count(10, 5)
        hero.bag_keys = hero.bag.keys()
        hero.key_iterator = create_key_iterator()
        hero.log.append(next(hero.key_iterator))
        hero.marker = object()
        hero.markers = {hero.marker: "present"}
        hero.high_scores = HIGH_SCORES
        hero.increment_runtime_counter = create_counter(next(hero.identifiers))
        hero.increment_startup_counter()
        offset = hero.increment_runtime_counter()
        hero.add_offset = lambda number: number + offset
        del hero.bag["torch"]
        hero.slime = context.scene.add(Slime(3))
        hero.log.append(hero.slime.area)
        hero.story = Story.load(DIRECTORY / "value_types.yarn")
        window.machine.push(hero.story.play())
        modify_globals()
        for items in (deque("abc"), reversed(deque("def")), hero.bag.items(), {"g": 1, "h": 2}):
            context.scene.add(Actor()).machine.push(log_items(hero.log, items))
        yield Wait(frames=12)
        score *= 2
        record_kill()
        context.scene.add(Slime(4))
        hero.images["sheet"].fill((50, 60, 70, 80))
        hero.log += [next(hero.identifiers), hero.add_offset(1), hero.markers[hero.marker]]
        hero.log += [hero.increment_startup_counter(), hero.increment_runtime_counter(3)]
        hero.bag["map"] = 1
        hero.log += [*hero.bag_keys, *hero.key_iterator]
        hero.log += [random.random(), context.rng.random()]

    hero.machine.push(run_main())
    game = Game(Scene(hero, window), size=(320, 100), seed=3, assets=DIRECTORY / "assets")
    game.constant("HIGH_SCORES", HIGH_SCORES)
    game.track(random)
    return game, hero
