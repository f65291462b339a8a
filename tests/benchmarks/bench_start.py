"""How long a program waits before its first frame, and how fast a test can step."""

import os
import subprocess
import sys
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

from demos import swarm
from t2sfsm import Game, Repeat, Scene, Sequence, Wait
from t2sfsm.testing import Harness
from tests.benchmarks.crowds import Steps, Walker
from tests.benchmarks.timing import freeze_collector, measure_best_times

FIRST_FRAME = """
from t2sfsm import Game, Say, Scene, TextWindow
window = TextWindow((20, 320, 600, 140))
window.machine.push(Say("Hello"))
game = Game(Scene(window))
game.step()
game.screenshot()
"""
PROGRAMS = {
    "Python alone": "pass",
    "import the machine and stock states": "from t2sfsm import Actor, Wait",
    "import pygame": "import pygame",
    "import Game": "from t2sfsm import Game",
    "draw a first frame of dialogue": FIRST_FRAME,
}


def rows():
    for workload in (
        measure_process_starts,
        measure_first_steps,
        measure_harness_steps,
        measure_swarm_frames,
    ):
        yield from workload()


def measure_process_starts():
    times = {name: [] for name in PROGRAMS}
    with TemporaryDirectory() as cache:  # the first round compiles into it, as installing would
        for _ in range(4):
            for name, program in PROGRAMS.items():
                times[name].append(measure_program_seconds(program, cache))
    for name, durations in times.items():
        yield "Start a process", name, min(durations) * 1e3, "ms"


def measure_first_steps():
    for size in (10, 1_000, 100_000):
        seconds = min(measure_first_step(size) for _ in range(3 if size < 100_000 else 1))
        yield (
            "Make a game of waiting actors and step it",
            f"t2sfsm, {size:,}",
            seconds / size * 1e6,
            "µs each",
        )


def measure_harness_steps():
    harness = Harness(Walker(Repeat(Sequence(Steps(10), Wait(0.1)))))
    stepping = {"t2sfsm": (lambda: harness.step(1000), lambda: harness.game.frame)}
    yield (
        "Harness.step, one patrolling actor",
        "t2sfsm",
        1000 / measure_best_times(stepping, 5)["t2sfsm"],
        "frames/s",
    )


def measure_swarm_frames():
    game = swarm.make_game()
    with freeze_collector():
        game.step()
        screen, times = game.screenshot(), []
        for _ in range(480):
            start = process_time()
            game.step()
            game.draw(screen)
            times.append((process_time() - start) * 1e3)
    yield "Swarm demo, step and draw", "median", median(times), "ms/frame"
    yield "Swarm demo, step and draw", "worst of 480", max(times), "ms/frame"


def measure_program_seconds(program, cache):
    timed = f"{program}\nimport time; print(time.process_time())"
    variables = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
    return float(subprocess.check_output([sys.executable, "-c", timed], env=variables).split()[-1])


def measure_first_step(size):
    start = process_time()
    Game(Scene(*(Walker(Wait(5)) for _ in range(size)))).step()
    return process_time() - start
