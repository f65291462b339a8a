"""The machine against the other ways to run many behaviours."""

import gc
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from random import Random

import asyncgui
import simpy
from asyncgui_ext.clock import Clock
from pygame import FRect, Vector2

from t2sfsm import Game, Scene, Signal, Tween, Wait, WaitFor
from tests.benchmarks import crowds
from tests.benchmarks.article import ArticleMachine
from tests.benchmarks.crowds import DT, PEERS, Body, Walker, measure_distance, run_in_game
from tests.benchmarks.timing import measure_best_times, measure_frame_rows

CROWD_SIZE = 10_000
T2SFSM_CROWDS = {"t2sfsm": crowds.create_state_crowd, "t2sfsm, @script": crowds.create_script_crowd}


def rows():
    # A process each: after the patrol, the article's port ran the busy crowd 50% slower.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for result in pool.map(
            collect_rows,
            (
                measure_patrol,
                measure_waiting,
                measure_busy,
                measure_churn,
                measure_tweens,
                measure_memory,
            ),
        ):
            yield from result


def collect_rows(workload):
    return [*workload()]


def measure_patrol():
    rng = Random(1)
    rests = [rng.randint(120, 360) for _ in range(CROWD_SIZE)]
    # Each starts at a random time within a lap, so that after the first walk every frame is alike.
    plans = [(rng.randrange(10 + rest), 10, rest) for rest in rests]
    factories = (
        T2SFSM_CROWDS | {"t2sfsm, Repeat(Sequence)": crowds.create_stock_state_crowd} | PEERS
    )
    contenders = warm_up({name: create(plans) for name, create in factories.items()}, frames=20)
    return measure_frame_rows(
        "Patrol: 10,000 move 10 frames, rest 2 to 6 s", contenders, 20, rounds=20
    )


def warm_up(contenders, frames=1):
    for frame, _ in contenders.values():
        for _ in range(frames):
            frame()
    return contenders


def measure_waiting():
    def create_crowd(size):
        states = [(), (Wait(3600),), (WaitFor(Signal()),)]
        game = Game(Scene(*(Walker(*states[number % 3]) for number in range(size))))
        return game.step, lambda: game.frame

    contenders = warm_up(
        {f"t2sfsm, {size:,} actors": create_crowd(size) for size in (100, 100_000)}
    )
    for name, seconds in measure_best_times(contenders, 2000).items():
        yield "All idle, waiting or on a signal", name, seconds * 1e6, "µs/frame"


def measure_busy():
    contenders = {
        name: create([(0, 0, 0)] * CROWD_SIZE) for name, create in (T2SFSM_CROWDS | PEERS).items()
    }
    return measure_frame_rows(
        "Busy: 10,000 take a step every frame", warm_up(contenders), 3, rounds=20
    )


class Split:
    """A binary tree of states, `size` in all."""

    def __init__(self, size):
        self.size = size

    def update(self, context, machine):
        machine.owner.x += 1
        left = self.size // 2
        if (left) > 0:
            machine.push(Split(left))
        right = self.size - 1 - left
        if (right) > 0:
            machine.push(Split(right))


def measure_churn(size=50_000):
    def run_t2sfsm():
        actor.machine.push(Split(size))
        game.step()

    def run_article():
        machine.push(Split(size))
        machine.update(DT)

    def split(size):
        body.x += 1
        left = size // 2
        for part in (size - 1 - left, left):
            if part > 0:
                yield environment.process(split(part))

    actor = Walker()
    game = Game(Scene(actor))
    machine, environment, body = ArticleMachine(Body()), simpy.Environment(), Body()
    contenders = {
        "t2sfsm": (run_t2sfsm, measure_distance([actor])),
        "the article, ported": (run_article, measure_distance([machine.owner])),
        "simpy": (
            lambda: environment.run(environment.process(split(size))),
            measure_distance([body]),
        ),
    }
    return measure_frame_rows("Churn: 50,000 nested states in one frame", contenders, 1, rounds=15)


def measure_tweens():
    def measure_position(bodies):
        return lambda: round(sum(body.position[0] for body in bodies) / CROWD_SIZE, 3)

    def create_t2sfsm(start):
        actors = [Walker(Tween("position", (600, 300), 10)) for _ in range(CROWD_SIZE)]
        for actor in actors:
            actor.position = start(0, 0)
        return run_in_game(actors)[0], measure_position(actors)

    def create_dotted():
        actors = [Walker(Tween("rect.center", (600, 300), 10)) for _ in range(CROWD_SIZE)]
        for actor in actors:
            actor.rect = FRect()
        return run_in_game(actors)[0], lambda: round(sum(a.rect.x for a in actors) / CROWD_SIZE, 3)

    clock, bodies = Clock(), [Body() for _ in range(CROWD_SIZE)]
    for body in bodies:
        body.task = asyncgui.start(clock.anim_attrs(body, position=(600, 300), duration=10))
    contenders = {
        "t2sfsm, Vector2": create_t2sfsm(Vector2),
        "t2sfsm, tuple": create_t2sfsm(lambda x, y: (x, y)),
        't2sfsm, "rect.center"': create_dotted(),
        "asyncgui anim_attrs": (lambda: clock.tick(DT), measure_position(bodies)),
    }
    return measure_frame_rows("10,000 tweens of a position", warm_up(contenders), 2, rounds=15)


def measure_memory():
    def create_t2sfsm():
        game = Game(Scene(*(Walker(Wait(2 + n / CROWD_SIZE)) for n in range(CROWD_SIZE))))
        game.step()
        game.step()
        return game

    def create_asyncgui():
        async def rest(body, seconds):
            await clock.sleep(seconds)

        clock, bodies = Clock(), [Body() for _ in range(CROWD_SIZE)]
        for n, body in enumerate(bodies):
            body.task = asyncgui.start(rest(body, 2 + n / CROWD_SIZE))
        clock.tick(DT)
        return clock, bodies

    for name, create in {"t2sfsm": create_t2sfsm, "asyncgui": create_asyncgui}.items():
        tracemalloc.start()
        crowd = create()
        gc.collect()
        size = tracemalloc.get_traced_memory()[0]
        tracemalloc.stop()
        del crowd
        yield "Memory of a waiting actor, scene included", name, size / CROWD_SIZE, "bytes"
