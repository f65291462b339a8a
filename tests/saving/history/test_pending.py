"""A snapshot is captured in one frame and encoded later, without including later changes."""

import weakref
import zlib
from dataclasses import dataclass

import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import Actor, Game, Say, Scene, TextWindow, Wait, script
from t2sfsm.collector import pause_collector
from t2sfsm.saving import Slots, first_difference
from t2sfsm.testing import Harness


@dataclass
class Tile:
    height: float = 0
    content: object = None


@script
def mutate_data(context, machine):
    rng, data = context.rng, context.game.data
    while True:
        tile = rng.choice(data["tiles"])
        tile.height, tile.content = rng.choice([1, 0.5, float("inf")]), [rng.choice(data["tiles"])]
        data["tiles"].append(data["tiles"].pop(0))
        data["canvas"].fill((rng.randrange(256), 0, 0), (rng.randrange(400), 0, 5, 400))
        data["mask"].set_at((rng.randrange(400), 0))
        context.scene.add(Actor()).machine.push(Wait(0.1))
        yield


def create_changing_game(*actors, **options):
    """Return a game that changes in every frame, and whose snapshots take a while to encode."""
    actor = Actor()
    game = Game(Scene(actor, *actors), seed=1, **options)
    game.data = {"tiles": [Tile() for _ in range(2500)], "canvas": pygame.Surface((400, 400))}
    game.data["mask"] = pygame.Mask((400, 400))
    actor.machine.push(mutate_data())
    return game


@pytest.mark.parametrize("frames_later", [1, 5, 59])
def test_rewind_snapshot_excludes_later_changes(frames_later):
    game = create_changing_game(rewind=True)
    Harness(game).step(3)
    game.history.checkpoint()
    expected = game.snapshot()
    Harness(game).step(frames_later)
    game.history.go_to(3)
    assert not first_difference(expected, game.snapshot())


def test_crowd_rects_keep_captured_values_and_sharing():
    game = Game(Scene(), rewind=True)
    game.step()
    rects = [pygame.Rect(index, 0, 1, 1) for index in range(100)]
    game.data = [Tile(rect, rects[index // 2]) for index, rect in enumerate(rects)], rects[7]
    game.history.checkpoint()
    game.step()
    for rect in rects:
        rect.y = 5
    game.history.go_to(1)
    tiles, shared_rect = game.data
    assert [tile.height.topleft for tile in tiles] == [(index, 0) for index in range(100)]
    assert tiles[14].content is tiles[15].content is tiles[7].height is shared_rect


def test_interval_1_retains_every_frame():
    game, snapshots = create_changing_game(rewind=True), []
    game.history.interval = 1
    for _ in range(7):
        snapshots.append(game.snapshot())
        game.step()
    for frame in reversed(range(7)):
        assert game.history.snapshot_before(frame) == frame
        game.history.go_to(frame)
        assert not first_difference(snapshots[frame], game.snapshot())


def test_background_save_has_bytes_of_own_frame(tmp_path):
    harness = Harness(create_changing_game(), save_folder=tmp_path)
    harness.step(2)
    harness.game.step([pygame.Event(pygame.KEYDOWN, key=pygame.K_F5)])
    expected = harness.game.snapshot()
    harness.step(20)
    assert harness.game.slots.read("quick").snapshot == expected


def test_slot_includes_pending_line(tmp_path):
    window = TextWindow((0, 0, 300, 200))
    window.machine.push_all([Say("A"), Say("B")])
    harness, snapshots = Harness(create_changing_game(window), save_folder=tmp_path), {}
    while window.visible_text != "B":
        harness.press("confirm")
        snapshots[harness.game.frame] = harness.game.snapshot()
    harness.game.save("1")
    line = Slots(tmp_path).read("1").lines[0]
    assert line.end_frame is not None and line.get_snapshot() == snapshots[line.frame]


def test_unencodable_snapshot_discards_only_earlier_history(caplog):
    game = Game(Scene(), rewind=True)
    for value in (1, 10**5000, 2):
        game.data["value"] = value
        game.history.checkpoint()
        game.step()
    game.history.go_to(2)
    assert game.data["value"] == 2 and game.history.frames == range(2, 3)
    assert "a number this long" in caplog.text


class Slotted:
    __slots__ = ("a", "b", "c", "cache")
    rebuilt = ("cache",)


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.sets(st.sampled_from(Slotted.__slots__)), min_size=1, max_size=5))
def test_instances_keep_only_filled_slots(filled):
    game = Game(Scene())
    game.step()
    game.data = [Slotted() for _ in filled]
    for instance, names in zip(game.data, filled, strict=True):
        for name in names:
            setattr(instance, name, name)
    game.restore(game.snapshot())
    loaded = [{getattr(x, n) for n in Slotted.__slots__ if hasattr(x, n)} for x in game.data]
    assert loaded == [names - {"cache"} for names in filled]


LIFETIME_PROGRAM = """
    import weakref
    finalized, bullets, GLOBAL_VALUES = [], weakref.WeakSet(), {}
    canvas = pygame.Surface((8, 8), 0, 32)
    class Bullet: ...
    class Lease:
        def __del__(self): finalized.append(True)
    def create_bullet():
        instance = Bullet()
        bullets.add(instance)
        return instance
    def get_values(): return GLOBAL_VALUES
    game = Game(Scene(), rewind=True, name="Test")
    game.step()
    """


@pytest.mark.parametrize("container", ["game.data", "GLOBAL_VALUES"])
@pytest.mark.parametrize(
    ("value", "is_freed"),
    [
        ("pygame.surfarray.pixels2d(canvas)", "not canvas.get_locked()"),
        ("Lease()", "finalized"),
        ("create_bullet()", "not bullets"),
    ],
)
def test_observable_objects_are_freed_immediately(launch, container, value, is_freed):
    pytest.importorskip("numpy")
    program = launch(LIFETIME_PROGRAM)
    exec(f"{container}['it'] = {value}", vars(program))
    program.game.history.checkpoint()
    program.game.step([pygame.Event(pygame.KEYDOWN, key=pygame.K_F5)])
    assert not eval(is_freed, vars(program))
    exec(f"del {container}['it']", vars(program))
    assert eval(is_freed, vars(program))
    assert program.game.notice.text == "Saved"


def test_weak_reference_dies_with_its_target():
    game = Game(Scene(), rewind=True)
    game.step()
    game.data = {"tile": Tile(), "slow_to_encode": [*range(50_000)]}
    game.data["target"] = weakref.ref(game.data["tile"])
    game.history.checkpoint()
    game.step()
    del game.data["tile"]
    assert game.data["target"]() is None


def test_discarded_snapshot_is_freed_without_collector():
    game = Game(Scene(), rewind=True)
    start = game.snapshot()
    with pause_collector():
        game.data["tile"] = Tile()
        tile = weakref.ref(game.data["tile"])
        game.step()
        game.restore(start)
        game.step()
        assert tile() is None


def test_unchanged_image_is_compressed_once(monkeypatch):
    game, inputs, compress = Game(Scene(), rewind=True), [], zlib.compress
    game.history.interval = 1
    game.step()
    game.data = pygame.Surface((64, 64))
    game.data.fill((1, 2, 3))
    monkeypatch.setattr(zlib, "compress", lambda data, level: inputs.append(data) or compress(data))
    for _ in range(9):
        game.step()
    game.history.go_to(game.frame)
    assert inputs.count(game.data.get_buffer().raw) == 1
