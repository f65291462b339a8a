"""Snapshots compared with `copy.deepcopy` and pickle, and the frame times of saves and rewind.

A frame's time is the CPU time of the game's thread. Totals include the writer thread.
"""

import copy
import gc
import io
import pickle
import tempfile
import tracemalloc
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from statistics import median
from time import process_time, thread_time

from pygame import Surface, Vector2
from pygame.sprite import Group, Sprite

from t2sfsm import Actor, Game, Guest, Say, Scene, TextWindow, Tween, Wait, script
from t2sfsm.saving import wait_for_writes
from t2sfsm.stage import ActionEvent
from tests.benchmarks.timing import freeze_collector, measure_best_times

DEMO_FRAMES = 3600
TILE_COUNT = 8000
GRID = []


@dataclass
class Walk:
    dx: float
    frames: int

    def update(self, context, machine):
        machine.owner.position.x += self.dx
        self.frames -= 1
        if self.frames:
            machine.reserve_suspend(self)


class Unit(Actor):
    def __init__(self, index):
        super().__init__()
        self.position = Vector2(index, 0)
        self.health = 100
        self.machine.push_all(self.create_states())


class Walker(Unit):
    def create_states(self):
        return [Walk(1.5, 300), Wait(2), Walk(-1.5, 300), Wait(1), Walk(0.5, 600)]


class Tweener(Unit):
    def create_states(self):
        outward, back = (Tween("position", (self.position.x, y), 30) for y in (300, 0))
        return [outward, Wait(2), back, Wait(1)]


@script
def patrol(context, machine, dx):
    while True:
        for _ in range(300):
            machine.owner.position.x += dx
            yield
        yield Wait(2)
        dx = -dx


class Patroller(Unit):
    def create_states(self):
        return [patrol(1.5)]


class Tile(Sprite):
    def __init__(self, index, image, group):
        super().__init__(group)
        self.image = image
        self.rect = image.get_frect(topleft=(index % 100 * 32, index // 100 * 32))
        self.hitbox = self.rect.copy()
        self.z = 1
        self.y_sort = self.rect.centery


@dataclass
class Cell:
    terrain: str = "grass"
    height: int = 0


class Painter(Actor):
    def __init__(self):
        super().__init__()
        self.canvas = Surface((4096, 4096), 0, 32)

    def update(self, context):
        self.canvas.set_at((context.frame, 0), "white")


class ScriptPickler(pickle.Pickler):
    """Omits each `@script`'s function, which pickle cannot name."""

    def __init__(self):
        self.dispatch_table = {type(patrol): lambda _: (tuple, ())}
        super().__init__(io.BytesIO())


def measure_ms(function, *args):
    start = thread_time()
    function(*args)
    return (thread_time() - start) * 1e3


def create_press(action):
    return [ActionEvent(action), ActionEvent(action, False)]


def create_crowd_game(actor_count, actor_class=Walker, **options):
    return Game(Scene(*map(actor_class, range(actor_count))), seed=0, **options)


def compute_checksum(actors):
    return len(actors), sum(actor.position.x + len(actor.machine.stack) for actor in actors)


def create_copy_contender(actor_count, duplicate):
    """Copy the actors alone, because the game and the scene cannot be pickled."""
    actors = [*map(Walker, range(actor_count))]
    for actor in actors:
        actor.update(None)

    def replace_actors():
        actors[:] = duplicate(actors)

    return replace_actors, lambda: compute_checksum(actors)


def measure_round_trips(actor_count):
    game = create_crowd_game(actor_count)
    game.step()
    contenders = {
        "t2sfsm": (
            lambda: game.restore(game.snapshot()),
            lambda: compute_checksum(game.scene.actors),
        ),
        "copy.deepcopy": create_copy_contender(actor_count, copy.deepcopy),
        "pickle": create_copy_contender(actor_count, lambda x: pickle.loads(pickle.dumps(x))),
    }
    for name, seconds in measure_best_times(contenders, 1, rounds=15).items():
        yield f"Save and restore {actor_count:,} actors of 5 states", name, seconds * 1e3, "ms"


def measure_first_frames(actor_count):
    workload = f"First frame of {actor_count:,} actors"
    games = [create_crowd_game(actor_count) for _ in range(3)]
    gc.collect()
    for name in ("first frame", "second frame"):
        yield workload, name, min(measure_ms(game.step) for game in games), "ms"
    game = create_crowd_game(actor_count)
    tracemalloc.start()
    game.step()
    retained_bytes, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    yield workload, "memory retained", retained_bytes / actor_count, "bytes/actor"
    yield workload, "peak memory", peak_bytes / actor_count, "bytes/actor"


def measure_tile_frames():
    """Time the steps of a game that is drawn after each, and F5 where only it draws."""
    images = [Surface((32, 32)) for _ in range(100)]
    for index, image in enumerate(images):
        image.fill(index)
    screen = Surface((640, 480), 0, 32)

    def create_game(save_directory, rewind):
        group = Group()
        for index in range(TILE_COUNT):
            Tile(index, images[index % len(images)], group)
        window = TextWindow((0, 0, 300, 100))
        game = Game(Scene(Guest(group), window), rewind=rewind, save_folder=save_directory)
        return game, group, window

    def measure_after_writes(events):
        wait_for_writes()
        step_ms = measure_ms(game.step, events)
        return step_ms, measure_ms(game.draw, screen)

    with tempfile.TemporaryDirectory() as save_directory:
        game, group, _ = create_game(save_directory, rewind=True)
        names = "rect", "hitbox", "z", "y_sort"
        fields = [{name: getattr(tile, name) for name in names} for tile in group]
        times = {"pickle.dumps of their fields": [], "first frame": [measure_ms(game.step)]}
        times = defaultdict(list, times)
        for _ in range(7):
            times["pickle.dumps of their fields"].append(measure_ms(pickle.dumps, fields))
            step_ms, draw_ms = measure_after_writes([])
            times["ordinary frame"].append(step_ms)
            game.history.checkpoint()
            times["frame with a rewind snapshot"].append(measure_after_writes([])[0])
            step_ms, thumbnail_draw_ms = measure_after_writes(create_press("quick_save"))
            times["frame with F5"].append(step_ms)
            times["ordinary draw"].append(draw_ms)
            times["draw after F5"].append(thumbnail_draw_ms)
            wait_for_writes()
            game.step()
            undrawn_ms = measure_ms(game.step, create_press("quick_save"))
            times["frame with F5, in a game that is not drawn"].append(undrawn_ms)
        game.close()
        game, _, window = create_game(save_directory, rewind=False)
        game.step()
        window.machine.push(Say("Hello."))
        times["worst frame of a line, no rewind"] = [max(measure_ms(game.step) for _ in range(60))]
        game.close()
    for name, samples in times.items():
        yield f"{TILE_COUNT:,} tile sprites", name, min(samples), "ms"


def measure_rewinds(actor_count):
    reference, game = create_crowd_game(actor_count), create_crowd_game(actor_count, rewind=True)
    contenders = {
        "without history": (reference.step, lambda: reference.frame),
        "with history": (game.step, lambda: game.frame),
    }
    interval = game.history.interval
    for name, seconds in measure_best_times(contenders, interval).items():
        yield f"A frame of {actor_count:,} actors", name, seconds * 1e3, "ms/frame"
    times = [
        measure_ms(game.history.go_to, game.frame // interval * interval - 1) for _ in range(5)
    ]
    yield f"Rewind {actor_count:,} actors", "to just before a snapshot", min(times), "ms"


def measure_snapshot_frame(actor_class, description):
    """Compare the time that a rewind snapshot adds to its frame with pickling the actors."""
    game = create_crowd_game(1000, actor_class, rewind=True)
    actors = [*map(actor_class, range(1000))]
    for actor in actors:
        actor.update(game.context)
    rounds = []
    for _ in range(7):
        wait_for_writes()
        game.history.checkpoint()
        frames = measure_ms(game.step), measure_ms(game.step)
        rounds.append((*frames, measure_ms(ScriptPickler().dump, actors)))
    snapshot_frame, ordinary_frame, pickle_time = map(min, zip(*rounds, strict=True))
    workload = f"The frame of a rewind snapshot, 1,000 {description}"
    yield workload, "t2sfsm", snapshot_frame - ordinary_frame, "ms"
    yield workload, "pickle.dumps", pickle_time, "ms"


def measure_rewind_overhead(description, create_game):
    """Compare ten seconds of frames with and without rewind."""
    results = []
    for game in (create_game(rewind=False), create_game(rewind=True)):
        first_frame = measure_ms(game.step)
        wait_for_writes()
        with freeze_collector():
            start, frames = process_time(), []
            for _ in range(600):
                frames.append(measure_ms(game.step))
                wait_for_writes()  # in a real-time loop, the writer runs between frames
            results.append((sum(frames) / 1e3, process_time() - start))
    workload = f"Rewind with {description}"
    for name, without, with_rewind in zip(("game thread", "all threads"), *results, strict=True):
        yield workload, f"share of the time, {name}", 100 * (with_rewind - without) / 10, "%"
    yield workload, "worst frame", max(frames), "ms"
    yield workload, "first frame", first_frame, "ms"


def create_grid():
    return [[Cell() for _ in range(200)] for _ in range(200)]


def create_grid_game(**options):
    game = Game(Scene(), **options)
    game.data = create_grid()
    return game


def measure_demo(name):
    """Play a demo for a minute, pressing confirm and the directions."""
    game, times, sizes = import_module(f"demos.{name}").make_game(), [], []
    game.save_folder.move_to(None)
    for frame in range(DEMO_FRAMES):
        events = []
        if frame % 90 == 0:
            events = create_press(("left", "up", "right", "down")[frame // 90 % 4])
        elif frame % 10 == 0:
            events = create_press("confirm")
        game.step(events)
        if frame % 30 == 15:
            times.append(min(measure_ms(game.snapshot) for _ in range(5)))
            sizes.append(len(game.snapshot()))
    yield f"A snapshot of {name}", "median", median(times), "ms"
    yield f"A snapshot of {name}", "worst", max(times), "ms"
    yield f"A snapshot of {name}", "largest", max(sizes) / 1e3, "kB"
    if game.history is not None:
        yield f"A snapshot of {name}", "a minute of history", game.history.size / 1e3, "kB"


def rows():
    yield from measure_tile_frames()
    for actor_count in (1000, 10_000):
        yield from measure_round_trips(actor_count)
    for actor_count in (10_000, 100_000):
        yield from measure_first_frames(actor_count)
    for actor_count in (10, 1000):
        yield from measure_rewinds(actor_count)
    yield from measure_snapshot_frame(Walker, "actors of 5 states")
    yield from measure_snapshot_frame(Tweener, "with tweens and waits")
    yield from measure_snapshot_frame(Patroller, "running scripts")
    yield from measure_rewind_overhead("a 200x200 grid of objects", create_grid_game)
    GRID[:] = create_grid()
    yield from measure_rewind_overhead("that grid in a global", lambda **x: Game(Scene(), **x))
    GRID.clear()
    yield from measure_rewind_overhead("10,000 actors", partial(create_crowd_game, 10_000))
    yield from measure_rewind_overhead("10,000 tweens", partial(create_crowd_game, 10_000, Tweener))
    yield from measure_rewind_overhead(
        "a 4096x4096 canvas", lambda **x: Game(Scene(Painter()), **x)
    )
    for name in ("novel", "village"):
        yield from measure_demo(name)
