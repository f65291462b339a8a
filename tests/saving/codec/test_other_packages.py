"""Values of Python's, pygame's and other packages' types."""

from datetime import UTC, date, datetime, time, timedelta, timezone
from decimal import Decimal
from types import SimpleNamespace

import pygame
import pytest
from pygame.geometry import Circle, Line

from t2sfsm import Game, SaveError, Scene, saveable


def round_trip(value):
    game, other = Game(Scene()), Game(Scene())
    game.step()
    game.data = value
    other.restore(game.snapshot())
    return other.data


@pytest.mark.parametrize(
    "value",
    [
        date(2020, 2, 29),
        datetime(2020, 1, 2, 3, 4, 5, 6),
        datetime(2020, 1, 2, tzinfo=UTC, fold=1),
        time(1, 2, tzinfo=timezone(timedelta(hours=9), "JST")),
        timedelta(days=-1, microseconds=3),
        SimpleNamespace(a=[1]),
        Circle(1.5, 2, 3),
        Line(1, 2, 3, 4.5),
        pygame.Vector2(float("inf"), 1),
    ],
    ids=repr,
)
def test_library_value_round_trips(value):
    assert repr(round_trip(value)) == repr(value)


@pytest.mark.parametrize("size", [(70, 3), (0, 0)])
def test_mask_round_trips_every_bit(size):
    mask = pygame.Mask(size, fill=True)
    mask.erase(pygame.Mask((2, 2), fill=True), (63, 1))
    loaded = round_trip(mask)
    assert loaded.get_size() == size
    assert loaded.count() == loaded.overlap_area(mask, (0, 0)) == mask.count()


def test_error_lists_every_field_and_its_hint_works():
    game = Game(Scene())
    game.step()
    game.data = {"price": Decimal("1.10"), "rest": (x for x in "ab")}
    with pytest.raises(
        SaveError, match=r"(?s)\['price'\].*saveable\(decimal\.Decimal, dump.*\['rest'\]"
    ):
        game.snapshot()
    saveable(Decimal, dump=lambda d: {"text": [str(d)]}, load=lambda d: Decimal(d["text"][0]))
    del game.data["rest"]
    game.restore(game.snapshot())
    assert str(game.data["price"]) == "1.10"


def test_arrays_keep_dtypes_and_shared_memory():
    np = pytest.importorskip("numpy")
    grid = np.arange(12, dtype=np.int16).reshape(3, 4)
    edge_cases = [
        np.zeros(0),
        np.array(2.5),
        np.zeros(2, [("a", "u1"), ("b", "f4", 2)]),
        grid.T.copy("F"),
    ]
    scalars = [np.float32(0.1), np.float64(2), np.int64(-3), np.bool_(True)]
    rng = np.random.default_rng()
    loaded, column, *rest, loaded_rng = round_trip(
        [grid, grid[::-1, 1], *edge_cases, *scalars, rng]
    )
    assert (
        repr([loaded, *rest]) == repr([grid, *edge_cases, *scalars])
        and loaded_rng.random() == rng.random()
    )
    column[0] = 99
    assert loaded[2, 1] == 99


def test_startup_array_loads_in_place():
    np = pytest.importorskip("numpy")
    game = Game(Scene())
    game.data = fog = np.zeros((2, 2)).reshape(4)
    saved = game.snapshot()
    fog[1] = 5
    game.restore(saved)
    game.data[0] = 7
    assert fog.tolist() == [7, 0, 0, 0]


def test_pymunk_body_continues_same_trajectory():
    pymunk = pytest.importorskip("pymunk")
    space, body = pymunk.Space(), pymunk.Body(1, 1)
    space.gravity = 0, 100
    space.add(body, pymunk.Circle(body, 1), pymunk.Segment(space.static_body, (-9, 20), (9, 20), 1))
    for _ in range(10):
        space.step(0.02)
    saveable(pymunk)
    other_space, other_body = round_trip([space, body])
    for _ in range(60):
        space.step(0.02)
        other_space.step(0.02)
    assert other_body.position == body.position and 17 < body.position.y < 19


def test_resized_array_saves_current_contents():
    np = pytest.importorskip("numpy")
    game = Game(Scene())
    game.data = np.ones(3)
    game.step()
    game.data.resize(5000, refcheck=False)
    game.restore(game.snapshot())
    assert game.data.tolist() == [1] * 3 + [0] * 4997
