"""Time scales, backgrounds, skipping, directors, guests and `tick`, each at two sizes."""

import pygame

from t2sfsm import (
    Background,
    Call,
    Direct,
    Exclusive,
    Game,
    Guest,
    Parallel,
    Race,
    Repeat,
    Scene,
    Sequence,
    Signal,
    Skippable,
    Tween,
    Wait,
    WaitFor,
)
from t2sfsm.stage import ActionEvent
from tests.benchmarks.crowds import (
    DT,
    Steps,
    Walk,
    Walker,
    WalkingSprite,
    measure_distance,
    run_in_game,
)
from tests.benchmarks.timing import measure_best_times

SIZES = (100, 10_000)


def rows():
    for workload, create in WORKLOADS.items():
        for size in SIZES:
            step, work_done = create(size)
            step()
            step()
            seconds = measure_best_times(
                {size: (step, work_done)}, max(7, 20_000 // size), rounds=5
            )[size]
            yield workload, f"t2sfsm, {size:,}", seconds / size * 1e9, "ns each"


def create_walkers(size):
    return [Walker(Walk()) for _ in range(size)]


def create_ticked_game(size):
    actors = create_walkers(size)
    game = Game(Scene(*(actors)))
    return lambda: game.tick(DT), measure_distance(actors)


def create_guest(size):
    group = pygame.sprite.Group([WalkingSprite(0, 0, 0) for _ in range(size)])
    return Game(Scene(Guest(group))).step, measure_distance(group)


def create_slow_scene(size):
    actors = create_walkers(size)
    scene = Scene(*(actors))
    scene.time_scale = 0.5
    return Game(scene).step, measure_distance(actors)


def create_uniform_crowd(state):
    return lambda size: run_in_game([Walker(state) for _ in range(size)])


def create_directed_crowd(state):
    def create_contender(size):
        actors = [Walker() for _ in range(size)]
        director = Walker(Parallel(*(Direct(actor, state) for actor in actors)))
        return Game(Scene(director, *actors)).step, measure_distance(actors)

    return create_contender


def create_director_queue(size):
    target = Walker()
    directors = [Walker(Repeat(Direct(target, Steps(1)))) for _ in range(size)]
    return Game(Scene(target, *directors)).step, measure_distance([target])


def create_waiting_branches(kind):
    return lambda size: run_in_game([Walker(kind(Walk(), *[Wait(3600)] * (size - 1)))])


def create_waiting_backgrounds(size):
    waits = [Background(Wait(3600))] * (size - 1)
    return run_in_game([Walker(Background(Walk()), *waits)])


def create_signal_waiters(size):
    signal, emitter = Signal(), Walker()
    emitter.machine.push(Repeat(Sequence(Call(signal.emit), Wait(frames=1))))
    waiters = [Walker(Repeat(WaitFor(signal))) for _ in range(size)]
    return run_in_game([emitter, *waiters, *create_walkers(size)])


def create_skip(size):
    def skip():
        actor.machine.push(Skippable(Steps(size)))
        game.step([ActionEvent("skip"), ActionEvent("skip", False)])
        while not actor.machine.is_idle():
            game.step()

    actor = Walker()
    game = Game(Scene(actor))
    return skip, measure_distance([actor])


def create_short_tweens(size):
    there_and_back = Repeat(Sequence(Tween("x", 9, 0.1), Tween("x", 1, 0.1)))
    return create_uniform_crowd(there_and_back)(size)


WORKLOADS = {
    "A busy actor, by step": create_uniform_crowd(Walk()),
    "A busy actor, by tick": create_ticked_game,
    "A sprite of a Guest's group": create_guest,
    "A busy actor in scaled time": create_slow_scene,
    "A busy Background": create_uniform_crowd(Background(Walk())),
    "A busy Skippable": create_uniform_crowd(Skippable(Walk())),
    "A frame that a Skippable skips": create_skip,
    "A frame of tweens that last 0.1 s": create_short_tweens,
    "A busy Direct in a Parallel": create_directed_crowd(Walk()),
    "The same, starting an Exclusive": create_directed_crowd(Repeat(Exclusive("step", Steps(1)))),
    "A waiter woken ahead of as many busy actors": create_signal_waiters,
    "A Direct in a queue that moves every frame": create_director_queue,
    "A waiting branch of a busy Parallel": create_waiting_branches(Parallel),
    "A waiting branch of a busy Race": create_waiting_branches(Race),
    "A waiting Background beside a busy one": create_waiting_backgrounds,
}
