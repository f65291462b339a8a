"""Reading and writing the attributes of many instances without giving each one a real dict."""

import gc
import random
from functools import cached_property

import pygame
import pytest

from t2sfsm import Actor, Game, Guest, Scene

COUNT = 100


class Unit(Actor):
    def __init__(self, x):
        super().__init__()
        self.x = x


class Tile(pygame.sprite.Sprite):
    rebuilt = ("image",)

    def __init__(self, x, group):
        super().__init__(group)
        self.image = pygame.Surface((1, 1))
        self.rect = pygame.Rect(x, 0, 1, 1)


def has_real_dict(instance):
    return len(gc.get_referents(instance)) == 2


def test_snapshots_and_loads_leave_attributes_inline():
    units, group = [*map(Unit, range(COUNT))], pygame.sprite.Group()
    tiles = [Tile(x, group) for x in range(COUNT)]
    game = Game(Scene(*units, Guest(group)), rewind=True)
    for _ in range(130):
        game.step()
    snapshot = game.snapshot()
    units[-1].x = units[-2].added = -1
    game.restore(snapshot)
    game.step()
    assert units[-1].x == COUNT - 1 and not hasattr(units[-2], "added")
    assert sum(map(has_real_dict, units)) <= 3
    assert sum(map(has_real_dict, tiles)) <= 3


class Plain:
    pass


class WithDefaults:
    a = b = 0


class WithSlots:
    __slots__ = "a", "b", "c", "d"


class WithSlotsAndDict:
    __slots__ = "__dict__", "a", "b"


class WithFallback:
    def __getattr__(self, name):
        return 0


class WithCache:
    @cached_property
    def cache(self):
        raise AssertionError("A snapshot must not compute it.")


def get_attributes(instance):
    attributes, slots = object.__getstate__(instance), None
    if isinstance(attributes, tuple):
        attributes, slots = attributes
    return (attributes or {}) | (slots or {})


@pytest.mark.parametrize(
    "cls", [Plain, WithDefaults, WithSlots, WithSlotsAndDict, WithFallback, WithCache]
)
@pytest.mark.parametrize("seed", range(20))
def test_instances_with_different_attributes_load_exactly(cls, seed):
    rng, game = random.Random(seed), Game(Scene())
    game.step()
    names = ["a", "b", "c", "d", *["cache"] * (cls is WithCache)]
    usual_names = rng.sample(names, rng.randrange(5))
    game.data, expected = [], []
    for index in range(30):
        instance, own_names = cls(), usual_names
        if index and rng.random() < 0.05:
            own_names = rng.sample(names, rng.choice([len(usual_names), rng.randrange(5)]))
        for name in own_names:
            setattr(instance, name, 0)
        if rng.random() < 0.1:
            getattr(instance, "__dict__", None)
        game.data.append(instance)
        expected.append(dict.fromkeys({*own_names} - {"cache"}, 0))
    game.restore(game.snapshot())
    assert [*map(get_attributes, game.data)] == expected


class Shadowed:
    @property
    def health(self):
        raise AssertionError("A snapshot must not call it.")


class Heading(pygame.Vector2):
    pass


@pytest.mark.parametrize(
    ("cls", "name"), [(Shadowed, "health"), (Plain, "hit.points"), (Heading, "speed")]
)
def test_attribute_that_getattr_cannot_reach_loads_in_place(cls, name):
    instances = [cls() for _ in range(30)]
    for index, instance in enumerate(instances):
        vars(instance).update({name: index, "other": 0})
    game = Game(Scene())
    game.data = instances
    snapshot = game.snapshot()
    vars(instances[7]).update({name: -1, "added": 1})
    game.restore(snapshot)
    assert vars(instances[7]) == {name: 7, "other": 0}


class Room:
    def __init__(self, name):
        self.name = name

    def __eq__(self, other):
        return self.name == other.name

    def __hash__(self):
        return hash(self.name)


def test_key_that_hashes_its_fields_is_found_after_load():
    game = Game(Scene())
    game.step()
    game.data = {"doors": {Room("hall"): 2}, "visited": {Room("cellar")}}
    game.restore(game.snapshot())
    assert game.data["doors"][Room("hall")] == 2 and Room("cellar") in game.data["visited"]
