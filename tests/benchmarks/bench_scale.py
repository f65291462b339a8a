"""The cost per item of the machine's other operations, at three sizes."""

import pygame

from t2sfsm import (
    Actor,
    Call,
    Game,
    Parallel,
    Race,
    Repeat,
    Scene,
    Sequence,
    Signal,
    SpriteActor,
    StateMachine,
    Wait,
    WaitFor,
    script,
)
from tests.benchmarks import crowds
from tests.benchmarks.crowds import DT, Steps, Walk, Walker, measure_distance, run_in_game
from tests.benchmarks.timing import measure_best_times

SIZES = (10, 1_000, 100_000)


def rows():
    for workload, contenders in WORKLOADS.items():
        for size in SIZES:
            instances = {name: create(size) for name, create in contenders.items()}
            calls = max(1, 5_000 // size)
            for name, seconds in measure_best_times(instances, calls, rounds=4).items():
                assert instances[name][1]() >= size * calls, f"{workload}: {name} left work undone"
                labels = (
                    (f"{workload}, {size:,}", name)
                    if len(instances) > 1
                    else (workload, f"{name}, {size:,}")
                )
                yield *labels, seconds / size * 1e9, "ns each"


class Count:
    def update(self, context, machine):
        machine.owner.x += 1


def create_own_loop(size):
    def run_frame():
        for actor in actors:
            actor.update(DT)

    actors = [Walker(Walk()) for _ in range(size)]
    return run_frame, measure_distance(actors)


def create_peer(create):
    return lambda size: create([(0, 0, 0)] * size)


def create_add_remove(container, create):
    def create_contender(size):
        def add_and_remove():
            for member in members:
                collection.add(member)
            counts.append(len(getattr(collection, "actors", collection)))
            for member in members:
                collection.remove(member)

        collection, members, counts = container(), [create() for _ in range(size)], []
        return add_and_remove, lambda: sum(counts)

    return create_contender


def create_replacement(size):
    """Each frame the oldest of a waiting crowd leaves and joins again, `size` times a call."""

    def run_frames():
        for actor in actors:
            game.scene.remove(actor)
            game.scene.add(actor).machine.push(rest)
            game.step()

    rest = Wait(frames=10**9)
    actors = [Walker(rest) for _ in range(size)]
    game = Game(Scene(*actors))
    game.step()
    return run_frames, lambda: game.frame


def create_drawing(container):
    def create_contender(size):
        image, screen = pygame.Surface((4, 4)), pygame.Surface((640, 480))
        image.fill("gold")
        sprites = [SpriteActor() for _ in range(size)]
        for number, sprite in enumerate(sprites):
            sprite.image, sprite.rect = image, image.get_rect(x=number % 631, y=number % 467)
        collection = container(*sprites)
        return lambda: collection.draw(screen), lambda: abs(hash(screen.get_buffer().raw))

    return create_contender


def create_run_to_end(create):
    """A state of `size` parts, run from its start until the machine is idle."""

    def create_contender(size):
        def run():
            machine.push(state)
            while not machine.is_idle():
                machine.update(DT)

        state, machine = create(size), StateMachine(crowds.Body(), max_steps=10**6)
        return run, measure_distance([machine.owner])

    return create_contender


@script
def call_children(context, machine, size):
    child = Count()
    for _ in range(size):
        yield child


@script
def call_one_child(context, machine):
    return (yield Count())


def create_race(size):
    return Race(*[Steps(9)] * (size - 1), Count())


def create_parallel(size):
    actor = Walker(Parallel(*[Walk()] * size))
    return run_in_game([actor])


def create_signal_waiters(size):
    def emit():
        signal.emit()
        game.step()

    signal = Signal()
    actors = [Walker(Repeat(Sequence(WaitFor(signal), Count()))) for _ in range(size)]
    game = Game(Scene(*actors))
    game.step()
    return emit, measure_distance(actors)


def create_enqueue(size):
    def run():
        for _ in range(size):
            actor.machine.enqueue(Count())
        actor.update(DT)

    actor = Walker()
    return run, measure_distance([actor])


def create_cancel(size):
    def run():
        for _ in range(size):
            machine.defer(clean_up)
        machine.cancel(DT)

    machine, runs = StateMachine(), []
    clean_up = Call(runs.append, None)
    return run, runs.__len__


WORKLOADS = {
    "update() from your own loop": {
        "t2sfsm": create_own_loop,
        "the article, ported": create_peer(crowds.create_article_crowd),
    },
    "Add, then remove": {
        "t2sfsm Scene": create_add_remove(Scene, Actor),
        "sprite.Group": create_add_remove(pygame.sprite.Group, pygame.sprite.Sprite),
    },
    "Draw sprites": {
        "t2sfsm Scene": create_drawing(Scene),
        "sprite.Group": create_drawing(pygame.sprite.Group),
    },
    "A frame in which one of a waiting crowd is replaced": {"t2sfsm": create_replacement},
    "A child of a Sequence": {"t2sfsm": create_run_to_end(lambda n: Sequence(*[Count()] * n))},
    "A child yielded by a script": {"t2sfsm": create_run_to_end(call_children)},
    "A short script, start to end": {
        "t2sfsm": create_run_to_end(lambda n: Repeat(call_one_child(), n))
    },
    "A frame of a Parallel's branch": {"t2sfsm": create_parallel},
    "A Race's branch, started and cancelled": {"t2sfsm": create_run_to_end(create_race)},
    "A waiter woken by a signal, to wait again": {"t2sfsm": create_signal_waiters},
    "A state enqueued and run": {"t2sfsm": create_enqueue},
    "A clean-up deferred and cancelled": {"t2sfsm": create_cancel},
}
