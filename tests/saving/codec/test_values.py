"""Object graphs round-trip, and an unsaveable value is reported with its path."""

import io
import json
import math
import os
import threading
from collections import Counter, OrderedDict, defaultdict, deque
from dataclasses import dataclass, field
from enum import Enum, IntFlag
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pygame import Color, FRect, Rect, Vector2, Vector3

from t2sfsm import Actor, Call, Game, SaveError, Scene, script
from t2sfsm.saving import first_difference
from t2sfsm.testing.saves import check_saves


class Mood(Enum):
    HAPPY = 1
    ANGRY = 2


class Keys(IntFlag):
    RED = 1
    BLUE = 2


class Point(NamedTuple):
    x: object
    y: object


@dataclass(frozen=True, slots=True)
class Frozen:
    part: object


class Box:
    def put(self, value):
        self.content = value


class Slotted:
    __slots__ = ("a", "b", "c")


@dataclass(unsafe_hash=True)
class Tag:
    name: str


def double(number, extra=0):
    return 2 * number + extra


def round_trip(value):
    """Save `value`, and return it as loaded into another game."""
    source, target = Game(Scene()), Game(Scene())
    source.step()
    source.data = value
    saved = source.snapshot()
    json.loads(saved, parse_constant=pytest.fail)
    target.restore(saved)
    assert first_difference(saved, target.snapshot()) is None
    return target.data


VALUES = [
    *(
        None,
        True,
        -(2**200),
        0.1,
        -0.0,
        math.inf,
        "こんにちは\ud800\0",
        b"\xff",
        1j,
        range(2, 9, 3),
    ),
    *((1, (2.0, True)), [[], ()], {1: 2, "1": 3, (1, 2): 4, None: 5}, {1, "a"}, frozenset("ab")),
    *(deque([1, 2], 3), OrderedDict(b=1, a=2), Counter("aab"), defaultdict(list, a=[1])),
    *(bytearray(b"ab"), Mood.ANGRY, Keys.RED | Keys.BLUE, {Mood.HAPPY: 1}, Path("a/b")),
    *(Vector2(0.1, 2), Vector3(1, 2, 3), Rect(1, 2, 3, 4), FRect(0.1, 2, 3, 4), Color(1, 2, 3, 4)),
    *(
        Vector2(1e308, 0),
        Point(1, [2]),
        Frozen((1, Frozen(2))),
        {Tag("a"): {Tag("b")}},
        double,
        Box,
        frozendict({(1, 2): [3], "a": frozendict()}),
        KeyError,
        len,
    ),
]


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_value_keeps_type_and_contents(value):
    loaded = round_trip(value)
    assert loaded == value and type(loaded) is type(value)
    assert isinstance(value, set | frozenset) or repr(loaded) == repr(value)


def test_nan_infinity_and_generator_round_trip():
    nan, infinite_vector, generator = round_trip([math.nan, Vector2(math.inf, 1), Random(5)])
    assert math.isnan(nan) and infinite_vector.x == math.inf
    assert generator.random() == Random(5).random()


def test_methods_and_partials_bind_to_loaded_objects():
    box, log = Box(), []
    box, put, log, append, bound = round_trip(
        [box, box.put, log, log.append, partial(double, 3, extra=1)]
    )
    put(4)
    append(5)
    assert (box.content, log, bound()) == (4, [5], 7)


def create_node(kind):
    return [list, dict, deque, Box, Slotted, lambda: Vector2(1, 2)][kind]()


def add_edge(container, name, value):
    if isinstance(container, dict):
        container[name] = value
    elif isinstance(container, list | deque):
        container.append(value)
    elif not isinstance(container, Vector2):
        setattr(container, name, value)


def get_children(value):
    if isinstance(value, dict):
        return [*value.items()]
    if isinstance(value, list | deque | tuple | Vector2):
        return [*enumerate(value)]
    return [
        (name, getattr(value, name)) for name in ("a", "b", "c", "part") if hasattr(value, name)
    ]


def describe_graph(root):
    """Return the edges, with each object numbered in visiting order."""
    visited, lines = {id(root): 0}, []
    queue = [root]
    for value in queue:
        for key, child in get_children(value):
            if child is None or isinstance(child, int | float | str):
                lines.append((visited[id(value)], key, repr(child)))
                continue
            if id(child) not in visited:
                visited[id(child)] = len(visited)
                queue.append(child)
            lines.append((visited[id(value)], key, type(child), visited[id(child)]))
    return lines


@settings(max_examples=50)
@given(
    st.lists(st.integers(0, 5), min_size=1, max_size=12),
    st.lists(
        st.tuples(
            st.integers(0, 99),
            st.sampled_from("abc"),
            st.integers(0, 99),
            st.integers(0, 4),
            st.none() | st.floats() | st.integers() | st.text(max_size=3),
        ),
        max_size=40,
    ),
)
def test_random_graph_keeps_shape_and_sharing(kinds, links):
    nodes = [*map(create_node, kinds)]
    targets = nodes.copy()
    for container, name, target, form, primitive in links:
        target = targets[target % len(targets)]
        value = [target, primitive, (target, primitive), Frozen(target), Point(primitive, target)][
            form
        ]
        targets.append(value)
        add_edge(nodes[container % len(nodes)], name, value)
    assert describe_graph(round_trip(nodes)) == describe_graph(nodes)


def test_long_chain_needs_no_recursion():
    chain = None
    for number in range(5000):
        chain = (chain,) if number % 4 else [chain]
    loaded, depth = round_trip(chain), 0
    while loaded is not None:
        loaded, depth = loaded[0], depth + 1
    assert depth == 5000


LOOPS = {
    "list": lambda: [1, 2, 3],
    "dict": lambda: {1: 2, 3: 4, 5: 6}.items(),
    "ordered": lambda: OrderedDict(a=1, b=2),
    "set": lambda: {1, 2, 3},
    "text": lambda: "aあb",
    "reversed": lambda: reversed([1, 2, 3]),
    "zip": lambda: enumerate(zip("abc", range(10**12), strict=False)),
    "deque": lambda: deque([1, 2, 3]),
    "frozendict": lambda: frozendict(a=1, b=2, c=3).items(),
}


@pytest.mark.parametrize("name", LOOPS)
def test_script_saves_inside_loop(name):
    @script
    def loop(context, machine):
        for item in LOOPS[name]():
            machine.owner.item = item
            yield

    def create_game():
        actor = Actor()
        actor.machine.push(loop())
        return Game(Scene(actor))

    check_saves(create_game(), 5, create_game)


def test_unsaveable_local_is_reported_with_script_line():
    @script
    def loop(context, machine):
        letters = create_generator()
        yield
        next(letters)

    game = Game(Scene())
    game.scene.machine.push(loop())
    game.step()
    with pytest.raises(
        SaveError, match=r"in loop\(\) .*test_values.py:\d+.*: this generator cannot"
    ):
        game.snapshot()


def create_generator():
    return (letter for letter in "ab")


class Worker(threading.Thread):
    pass


class Wall(Actor, Rect):
    pass


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        (os.path.join, "join is a function of .*, not of the game"),
        (eval("lambda: 1"), "source of <lambda> cannot be found"),
        (Worker(), "class Worker extends another package's class"),
        (eval, "eval is neither user code nor allowed"),
        (io.StringIO(), "file object"),
        (pygame.Cursor(), "Cursor was made after start-up"),
        ((x for x in "a"), "generator cannot be resumed"),
        (Wall(), "extends a built-in type"),
        (Path("a").unlink, "nor allowed in saves"),
        (frozenset({Tag("a")}), "Use a set"),
        (frozendict({Tag("a"): 1}), "Use a set or a dict"),
        ({tuple(range(2000))}, "over 1,000 parts"),
        (Game(Scene()), "another game"),
    ],
)
def test_unsaveable_value_is_reported_with_path(value, cause):
    actor = Actor()
    game = Game(Scene(actor))
    game.step()
    actor.pockets = {"left": [[], (), value, {1}]}
    with pytest.raises(SaveError, match=rf"<Actor>\.pockets\['left'\]\[2\]: .*{cause}"):
        game.snapshot()


def test_snapshot_rejects_integer_too_long_for_json():
    with pytest.raises(SaveError, match="number this long"):
        round_trip(10**5000)


@dataclass
class Route:
    stops: list
    index: dict = field(default=None)
    rebuilt = ("index",)

    def after_load(self):
        self.index = {stop: number for number, stop in enumerate(self.stops)}

    @cached_property
    def image(self):
        return pygame.Surface((len(self.stops), 1))


def test_rebuilt_and_cached_fields_are_recreated():
    route = Route(["a", "b"], Worker())
    assert route.image.width == 2
    loaded = round_trip(route)
    assert loaded.index == {"a": 0, "b": 1} and loaded.image.width == 2


def test_restore_bypasses_setattr():
    class Guarded:
        def __setattr__(self, name, value):
            raise AssertionError

    guarded = Guarded()
    vars(guarded)["x"] = 1
    assert round_trip(guarded).x == 1


def test_snapshot_is_rejected_during_frame():
    game = Game(Scene())
    game.scene.machine.push(Call(game.snapshot))
    with pytest.raises(SaveError, match=r"game.save\(slot\)"):
        game.step()
