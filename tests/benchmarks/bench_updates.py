"""Loads after an update, and images in saves, each at two sizes."""

import random
import runpy
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from pygame import Mask, Surface

from t2sfsm import Actor, Game, Scene
from tests.benchmarks.timing import measure_seconds

HEADER = """\
from pathlib import Path
from t2sfsm import *
from t2sfsm.stage import ActionEvent
def play(frames):
    for _ in range(frames):
        game.step([ActionEvent("confirm"), ActionEvent("confirm", False)])
"""
STORY = """\
window = TextWindow((0, 0, 300, 100))
story = Story.load(Path(__file__).with_name("story.yarn"))
window.machine.push(story.play("N0"))
game = Game(Scene(window))
play(20)
"""
_module_numbers = count()


# Each `create_*_files` function returns the files of a game, before or after its update.


def create_script_files(wait_count, actor_count, is_edited):
    body = [f"    machine.owner.step = {n}\n    yield Wait({n + 1})\n" for n in range(wait_count)]
    body[:0] = ["    machine.owner.is_new = True\n"] * is_edited
    return {
        "game": f"@script\ndef errand(context, machine):\n{''.join(body)}"
        f"actors = [Actor() for _ in range({actor_count})]\n"
        "for actor in actors:\n    actor.machine.push(errand())\n"
        "game = Game(Scene(*actors))\nplay(70)\n"
    }


def create_long_script_files(size, is_edited):
    return create_script_files(size, 1, is_edited)


def format_node(number, line_count, is_edited):
    lines = [f"Ann: Line {n} of node {number}.\n" for n in range(line_count)]
    lines[:0] = ["Bo: A new line.\n"] * is_edited
    return f"title: N{number}\n---\n{''.join(lines)}<<once>>\nBye.\n<<endonce>>\n===\n"


def create_long_node_files(size, is_edited):
    return {"game": STORY, "story.yarn": format_node(0, size, is_edited)}


def create_many_node_files(size, is_edited):
    nodes = (format_node(number, 30, is_edited) for number in range(size))
    return {"game": STORY, "story.yarn": "".join(nodes)}


def create_named_actor_files(size, is_edited):
    return {
        "game": "class Guard(Actor):\n"
        "    def __init__(self, name):\n"
        "        super().__init__()\n"
        "        self.name = name\n"
        "        self.machine.push(Wait(100))\n"
        f"names = map(str, range({size + size // 10 * is_edited}))\n"
        "game = Game(Scene(*map(Guard, names)))\nplay(2)\n"
    }


UPDATES = {
    "an edited script of {:,} waits": (create_long_script_files, (30, 300)),
    "an edited script that {:,} actors run": (partial(create_script_files, 5), (1000, 10_000)),
    "an edited Yarn node of {:,} lines": (create_long_node_files, (300, 3000)),
    "{:,} edited Yarn nodes": (create_many_node_files, (30, 300)),
    "a tenth more than {:,} named actors": (create_named_actor_files, (1000, 10_000)),
}


def launch_game(files, directory, module):
    for name, text in files.items():
        if name == "game":
            name, text = f"{module}.py", HEADER + text
        (directory / name).write_text(text)
    return runpy.run_path(str(directory / f"{module}.py"), run_name=module)["game"]


def measure_loads(create_files, size):
    """Yield the seconds of a launch's first load: in the build that saved, then in the next."""
    with TemporaryDirectory() as directory:
        location = Path(directory), f"updated{next(_module_numbers)}"
        snapshot = launch_game(create_files(size, False), *location).snapshot()
        for is_edited in (False, True):
            game = launch_game(create_files(size, is_edited), *location)
            yield measure_seconds(partial(game.restore, snapshot))
            assert bool(game.adaptations) == is_edited, game.adaptations


def measure_updates():
    for name, (create_files, sizes) in UPDATES.items():
        for size in sizes:
            samples = (measure_loads(create_files, size) for _ in range(2))
            unedited_seconds, edited_seconds = map(min, zip(*samples, strict=True))
            yield f"Load after {name.format(size)}", "with no update", unedited_seconds * 1e3, "ms"
            yield f"Load after {name.format(size)}", "after it", edited_seconds * 1e3, "ms"


def measure_best_ms(function, set_up=lambda: None):
    samples = []
    for _ in range(3):
        set_up()
        samples.append(measure_seconds(function))
    return min(samples) * 1e3


def measure_images(image_count, side):
    rng, actor = random.Random(1), Actor()
    workload = f"{image_count:,} images of {side}x{side}"
    actor.images = [Surface((side, side), 0, 32) for _ in range(image_count)]

    def modify_images():
        for image in actor.images:
            for _ in range(1 + side * side // 2000):
                rect = rng.randrange(side), rng.randrange(side), 12, 12
                image.fill([rng.randrange(256) for _ in "rgb"], rect)

    modify_images()
    with TemporaryDirectory() as directory:
        game = Game(Scene(actor), save_folder=directory)
        yield workload, "first frame", measure_seconds(game.step) * 1e3, "ms"
        yield workload, "first save", measure_seconds(partial(game.save, "1")) * 1e3, "ms"
        yield workload, "snapshot, unmodified", measure_best_ms(game.snapshot), "ms"
        operations = {
            "snapshot, all modified": game.snapshot,
            "of which in rewind's frame": game.capture_snapshot,
            "restore, all modified": partial(game.restore, game.snapshot()),
        }
        for name, operation in operations.items():
            yield workload, name, measure_best_ms(operation, modify_images), "ms"


def measure_mask(side):
    """A mask is saved in the same way as a numpy array."""
    game, workload = Game(Scene()), f"A mask of {side}x{side}"
    game.data = Mask((side, side), fill=True)
    yield workload, "snapshot", measure_best_ms(game.snapshot), "ms"
    yield workload, "of which in rewind's frame", measure_best_ms(game.capture_snapshot), "ms"


def rows():
    yield from measure_updates()
    for image_count, side in ((1, 256), (1, 2048), (100, 32), (5000, 32)):
        yield from measure_images(image_count, side)
    for side in (256, 2048):
        yield from measure_mask(side)
