"""A crowd in each library, written as its own users would write it.

Every walker waits `delay` frames, then for ever takes `steps` steps, one a frame, and rests for
`rest` frames. With no steps given, it walks and never rests. Each function takes the walkers'
(delay, steps, rest) and returns a function to run a frame and one to sum the distance walked.
"""

from dataclasses import dataclass
from functools import partial

import asyncgui
import py_trees
import pygame
import pyglet.clock
import simpy
import transitions
from asyncgui_ext.clock import Clock

from t2sfsm import Actor, Game, Repeat, Scene, Sequence, Wait, script
from tests.benchmarks.article import ArticleMachine, ArticleWait

DT = 1 / 60


class Body:
    def __init__(self):
        self.x, self.position, self.task = 0, (0, 0), None


class Walker(Actor):
    def __init__(self, *states):
        super().__init__()
        self.x, self.position = 0, (0, 0)
        self.machine.push_all(states)


def measure_distance(bodies):
    return lambda: sum(body.x for body in bodies)


def run_in_game(actors):
    return Game(Scene(*actors)).step, measure_distance(actors)


class Walk:
    def update(self, context, machine):
        machine.owner.x += 1
        machine.reserve_suspend(self)


@dataclass
class Steps:
    left: int

    def update(self, context, machine):
        if self.left:
            self.left -= 1
            machine.owner.x += 1
            machine.reserve_suspend(self)


@dataclass
class Patrol:
    steps: int
    rest: Wait

    def update(self, context, machine):
        machine.push_all([Steps(self.steps), self.rest, self])


def create_state_crowd(plans):
    return run_in_game(
        [
            Walker(Wait(delay * DT), Patrol(steps, Wait(rest * DT)) if steps else Walk())
            for delay, steps, rest in plans
        ]
    )


def create_stock_state_crowd(plans):
    return run_in_game(
        [
            Walker(Wait(delay * DT), Repeat(Sequence(Steps(steps), Wait(rest * DT))))
            for delay, steps, rest in plans
        ]
    )


@script
def patrol(context, machine, delay, steps, rest):
    walker = machine.owner
    yield Wait(delay * DT)
    while not steps:
        walker.x += 1
        yield
    while True:
        for _ in range(steps):
            walker.x += 1
            yield
        yield Wait(rest * DT)


def create_script_crowd(plans):
    return run_in_game([Walker(patrol(*plan)) for plan in plans])


@dataclass
class ArticlePatrol:
    steps: int
    rest: int

    def update(self, context, machine):
        machine.push(self)
        machine.push(ArticleWait(self.rest))
        machine.push(Steps(self.steps))


def create_article_crowd(plans):
    machines = [ArticleMachine(Body()) for _ in plans]
    for machine, (delay, steps, rest) in zip(machines, plans, strict=True):
        machine.push(ArticlePatrol(steps, rest) if steps else Walk())
        machine.push(ArticleWait(delay))

    def run_frame():
        for machine in machines:
            machine.update(DT)

    return run_frame, measure_distance([machine.owner for machine in machines])


def create_generator_crowd(plans):
    def walk(body, delay, steps, rest):
        for _ in range(delay):
            yield
        while not steps:
            body.x += 1
            yield
        while True:
            for _ in range(steps):
                body.x += 1
                yield
            for _ in range(rest):
                yield

    def run_frame():
        for generator in generators:
            next(generator)

    bodies = [Body() for _ in plans]
    generators = [walk(body, *plan) for body, plan in zip(bodies, plans, strict=True)]
    return run_frame, measure_distance(bodies)


class WalkingSprite(pygame.sprite.Sprite):
    def __init__(self, delay, steps, rest):
        super().__init__()
        self.x, self.steps, self.rest = 0, steps, rest
        self.state, self.left = "rest" if steps else "walk", delay

    def update(self, dt):
        if self.state == "walk":
            self.x += 1
        elif self.state == "rest":
            if self.left:
                self.left -= 1
            else:
                self.x += 1
                self.state, self.left = "patrol", self.steps - 1
        else:
            self.x += 1
            self.left -= 1
            if not self.left:
                self.state, self.left = "rest", self.rest


class SpriteWithStates(pygame.sprite.Sprite):
    def __init__(self, delay, steps, rest):
        super().__init__()
        self.x, self.steps, self.rest = 0, steps, rest
        self.state, self.left = self.resting if steps else self.walking, delay

    def update(self, dt):
        self.state(dt)

    def walking(self, dt):
        self.x += 1

    def resting(self, dt):
        if self.left:
            self.left -= 1
        else:
            self.state, self.left = self.patrolling, self.steps
            self.state(dt)

    def patrolling(self, dt):
        self.x += 1
        self.left -= 1
        if not self.left:
            self.state, self.left = self.resting, self.rest


def create_group_crowd(sprite, plans):
    group = pygame.sprite.Group([sprite(*plan) for plan in plans])
    return lambda: group.update(DT), measure_distance(group)


def create_asyncgui_crowd(plans):
    async def walk(body, delay, steps, rest):
        await clock.sleep(delay + 1)
        while True:
            body.x += 1
            async for _ in clock.anim_with_dt():  # its way to run every frame
                body.x += 1
                if steps and not body.x % steps:
                    break
            await clock.sleep(rest + 1)

    clock, bodies = Clock(), [Body() for _ in plans]
    for body, plan in zip(bodies, plans, strict=True):
        body.task = asyncgui.start(walk(body, *plan))
    return lambda: clock.tick(1), measure_distance(bodies)


def create_simpy_crowd(plans):
    def walk(body, delay, steps, rest):
        yield world.timeout(delay)
        while not steps:
            body.x += 1
            yield world.timeout(1)
        while True:
            for _ in range(steps):
                body.x += 1
                yield world.timeout(1)
            yield world.timeout(rest)

    world, bodies = simpy.Environment(), [Body() for _ in plans]
    for body, plan in zip(bodies, plans, strict=True):
        world.process(walk(body, *plan))
    return lambda: world.run(until=world.now + 1), measure_distance(bodies)


def create_pyglet_crowd(plans):
    def walk(dt, body):
        body.x += 1

    def step(dt, body, steps, rest):
        body.x += 1
        clock.schedule_once(step, 1 if body.x % steps else 1 + rest, body, steps, rest)

    def run_frame():
        nonlocal now
        now += 1
        clock.tick()

    now = 0
    clock, bodies = pyglet.clock.Clock(time_function=lambda: now), [Body() for _ in plans]
    for body, (delay, steps, rest) in zip(bodies, plans, strict=True):
        if steps:
            clock.schedule_once(step, delay + 1, body, steps, rest)
        else:
            clock.schedule(walk, body)
    return run_frame, measure_distance(bodies)


class Model(Body):
    def __init__(self, delay, steps, rest):
        super().__init__()
        self.left, self.steps, self.rest = delay, steps, rest

    def count_down(self):
        self.left -= 1
        return self.left < 0

    def step(self):
        self.x += 1

    def is_done(self):
        self.left = self.rest
        return self.steps and (self.x + 1) % self.steps == 0


def create_transitions_crowd(plans):
    models = [Model(*plan) for plan in plans]
    table = [
        {"source": "resting", "dest": "walking", "conditions": "count_down"},
        {"source": "walking", "dest": "resting", "conditions": "is_done"},
        {"source": "walking", "dest": None},
    ]
    table = [{"trigger": "tick", "after": "step", **row} for row in table]
    transitions.Machine(models, ["resting", "walking"], "resting", table, auto_transitions=False)

    def run_frame():
        for model in models:
            model.tick()

    return run_frame, measure_distance(models)


class Act(py_trees.behaviour.Behaviour):
    """Moves `speed` a frame, for `frames` frames or for ever."""

    def __init__(self, body, speed, frames):
        super().__init__("act")
        self.body, self.speed, self.frames = body, speed, frames

    def initialise(self):
        self.left = self.frames

    def update(self):
        self.body.x += self.speed
        self.left -= 1
        return py_trees.common.Status.RUNNING if self.left else py_trees.common.Status.SUCCESS


def create_py_trees_crowd(plans):
    def create_tree(body, delay, steps, rest):
        if not steps:
            return Act(body, 1, -1)
        # A sequence starts its next child in the tick in which one succeeds.
        lap = py_trees.composites.Sequence(
            "lap", True, [Act(body, 1, steps), Act(body, 0, rest + 1)]
        )
        laps = py_trees.decorators.SuccessIsRunning("laps", lap)
        return py_trees.composites.Sequence("all", True, [Act(body, 0, delay + 1), laps])

    def run_frame():
        for root in roots:
            root.tick_once()

    bodies = [Body() for _ in plans]
    roots = [create_tree(body, *plan) for body, plan in zip(bodies, plans, strict=True)]
    return run_frame, measure_distance(bodies)


PEERS = {
    "the article, ported": create_article_crowd,
    "bare generators": create_generator_crowd,
    "sprite.Group, if/elif": partial(create_group_crowd, WalkingSprite),
    "sprite.Group, a method a state": partial(create_group_crowd, SpriteWithStates),
    "asyncgui": create_asyncgui_crowd,
    "simpy": create_simpy_crowd,
    "pyglet.clock": create_pyglet_crowd,
    "transitions": create_transitions_crowd,
    "py_trees": create_py_trees_crowd,
}
