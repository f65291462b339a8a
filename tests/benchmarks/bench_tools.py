"""How fast the harness and `explore` get through the novel, and each tool at two sizes."""

from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import pygame

from demos.novel import make_game
from t2sfsm import Game, Repeat, Scene, Story
from t2sfsm.saving import Recorder, Replay, first_difference
from t2sfsm.testing import Harness, check_saves, explore
from tests.benchmarks.bench_saving import create_crowd_game
from tests.benchmarks.crowds import Steps, Walker
from tests.benchmarks.timing import measure_frame_rows, measure_seconds


def rows():
    modes = {
        "reading, with its rewind history": (90, True),
        "reading, without": (90, False),
        "pressing every frame, with": (1, True),
    }
    for name, mode in modes.items():
        best = max(measure_novel_frame_rate(*mode) for _ in range(3))
        yield "Harness.step through the novel", name, best, "frames/s"
    game = make_game()
    start = process_time()
    result = explore(game)
    seconds = process_time() - start
    # `explore` stores no persistent variable, so it never unlocks the endings list.
    assert all(line_id.startswith("line:endings_") for line_id in result.unreached), result
    yield "explore the novel", f"{result.choices} choices", seconds, "s"
    for size in (1000, 10_000):
        yield from measure_inspector(size)
    for tool, sizes in SIZES.items():
        for size in sizes:
            yield from tool(size)


def measure_novel_frame_rate(frames_between_presses, rewind):
    with TemporaryDirectory() as directory:
        harness = Harness(make_game(), save_folder=directory)
        game, title = harness.game, harness.game.scene
        if not rewind:
            game.watchers.remove(game.history)
            game.history = None
        start = process_time()
        while len(harness.transcript) < 10 or type(game.scene) is not type(title):
            harness.step(frames_between_presses - 1)
            harness.press("confirm")
        frame_rate = game.frame / (process_time() - start)
        game.close()
        return frame_rate


def measure_inspector(size):
    surface = pygame.Surface((640, 480))

    def create_contender(inspector):
        walkers = [Walker(Repeat(Steps(50))) for _ in range(size)]
        game = Game(Scene(*walkers), inspector=inspector)
        return (lambda: (game.step(), game.draw(surface))), (lambda: game.frame)

    contenders = {
        "inspector off": create_contender(False),
        "inspector open": create_contender(True),
    }
    yield from measure_frame_rows(f"Step and draw {size:,} busy actors", contenders, 50, rounds=3)


def measure_slots(size):
    with TemporaryDirectory() as directory:
        game, workload = (
            create_crowd_game(10, save_folder=directory),
            f"A directory of {size:,} slots",
        )
        snapshot = game.snapshot()
        for number in range(size):
            game.slots.write(str(number), snapshot)
        operations = {
            "list the names": game.slots.names,
            "read one": lambda: game.slots.read("0"),
            "read all": lambda: [*map(game.slots.read, game.slots.names())],
            "save one": lambda: game.save("0"),
        }
        for name, operation in operations.items():
            yield workload, name, min(measure_seconds(operation) for _ in range(3)) * 1e3, "ms"


def measure_replay(frames):
    harness, workload = (
        Harness(create_crowd_game(10)),
        f"A replay of {frames:,} frames, all checked",
    )
    recorder = Recorder(harness.game)
    with TemporaryDirectory() as directory:
        path = Path(directory, "replay.json")
        operations = {
            "record": lambda: [harness.press("confirm") for _ in range(frames)],
            "write": lambda: recorder.stop().save(path),
            "read": lambda: Replay.load(path),
            "play": lambda: recorder.replay.play(create_crowd_game(10)),
        }
        for name, operation in operations.items():
            yield workload, name, measure_seconds(operation) / frames * 1e6, "µs/frame"


def measure_check_frames(size):
    seconds = measure_seconds(lambda: check_saves(create_crowd_game(10), size))
    yield "check_saves, 10 actors", f"{size:,} frames", seconds / size * 1e3, "ms/frame"


def measure_check_actors(size):
    seconds = measure_seconds(lambda: check_saves(create_crowd_game(size), 5))
    yield "check_saves, 5 frames", f"{size:,} actors", seconds / size * 1e3, "ms/actor"


def measure_first_difference(size):
    game = create_crowd_game(size)
    before = game.snapshot()
    game.scene.actors[-1].position.y = 1
    after = game.snapshot()
    seconds = measure_seconds(lambda: first_difference(before, after))
    yield "first_difference, in the last", f"of {size:,} actors", seconds / size * 1e6, "µs/actor"


def measure_explorer(size):
    node = "title: N{0}\n---\nWhich?\n-> On\n    <<jump N{1}>>\n-> Stop\n    Bye {0}.\n===\n"
    nodes = "".join(node.format(number, number + 1) for number in range(size))
    with TemporaryDirectory() as directory:
        path = Path(directory, "chain.yarn")
        (path).write_text(f"{nodes}title: N{size}\n---\nEnd.\n===\n")
        story = Story.load(path)
        start = process_time()
        result = explore(story, "N0")
        seconds = process_time() - start
    result.check()
    yield "explore a chain", f"{size:,} questions", seconds / result.choices * 1e3, "ms/choice"


SIZES = {
    measure_slots: (20, 1000),
    measure_replay: (100, 2000),
    measure_check_frames: (20, 400),
    measure_check_actors: (100, 2000),
    measure_first_difference: (300, 10_000),
    measure_explorer: (20, 400),
}
