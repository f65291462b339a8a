"""Workloads shaped like real games, each beside the peer that a pygame user would otherwise use.

Every function returns the contenders of one workload, the peer last. asyncgui's clock counts
frames instead of seconds, so that rounding cannot make the two sides do different work.
"""

from random import Random

import asyncgui
import pygame
from asyncgui_ext.clock import Clock

from t2sfsm import (
    Actor,
    Background,
    Direct,
    Game,
    Parallel,
    Race,
    Scene,
    Skippable,
    SpriteActor,
    Tween,
    Wait,
    WaitUntil,
    script,
)
from tests.benchmarks.timing import measure_best_times

DT = 1 / 60
CROWD_SIZE = 3_000
BULLETS_PER_FRAME = 50
BULLET_FRAMES = 60


def rows():
    for workload, create_contenders in WORKLOADS.items():
        contenders = create_contenders()
        for step, _ in contenders.values():
            for _ in range(BULLET_FRAMES + 10):
                step()
        seconds = measure_best_times(contenders, 36, rounds=9)
        *variants, peer = contenders
        for variant in variants:  # paired with the peer, so that the ratio is the speed-up
            label = workload + variant.removeprefix("t2sfsm")
            yield label, "t2sfsm", seconds[variant] * 1e3, "ms/frame"
            yield label, peer, seconds[peer] * 1e3, "ms/frame"


class Unit(Actor):
    def __init__(self, state=None):
        super().__init__()
        self.x = self.y = 0.0
        self.sees_player = False
        if state is not None:
            self.machine.push(state)

    def is_alerted(self, context):
        return self.sees_player


class Body:
    def __init__(self):
        self.x = self.y = 0.0
        self.sees_player = False
        self.task = None


def measure_distance(bodies):
    """Return a function that sums the positions, offset so that no rounding is a tie."""
    return lambda: round(sum(round(body.x + body.y + 0.001, 1) for body in bodies))


def run_in_scene(actors, time_scale=1):
    scene = Scene(*actors)
    scene.time_scale = time_scale
    return Game(scene).step, measure_distance(actors)


def run_in_group(sprites, dt=DT):
    group = pygame.sprite.Group(sprites)
    return lambda: group.update(dt), measure_distance(sprites)


def run_in_asyncgui(create_coroutine, arguments):
    clock = Clock()
    bodies = [Body() for _ in arguments]
    for body, argument in zip(bodies, arguments, strict=True):
        body.task = asyncgui.start(create_coroutine(clock, body, argument))
    return lambda: clock.tick(1), measure_distance(bodies)


# Guards: the manual's enemy recipe


@script
def patrol(context, machine, rest_frames):
    while True:
        for post in (100.0, 10.0):
            yield Tween("x", post, 1.0)
            yield Wait(rest_frames * DT)


@script
def guard(context, machine, rest_frames):
    yield Race(patrol(rest_frames), WaitUntil(machine.owner.is_alerted))


async def patrol_async(clock, body, rest_frames):
    while True:
        for post in (100.0, 10.0):
            await clock.anim_attrs(body, x=post, duration=60)
            await clock.sleep(rest_frames)


async def wait_until_alerted(clock, body):
    async for _ in clock.anim_with_dt():
        if body.sees_player:
            return


async def guard_async(clock, body, rest_frames):
    await asyncgui.wait_any(patrol_async(clock, body, rest_frames), wait_until_alerted(clock, body))


def create_guards():
    rests = Random(1).choices(range(15, 60), k=500)
    return {
        "t2sfsm": run_in_scene([Unit(guard(rest)) for rest in rests]),
        "asyncgui wait_any": run_in_asyncgui(guard_async, rests),
    }


# Chained tweens


@script
def chain_tweens(context, machine, attribute="x"):
    while True:
        yield Tween(attribute, 90.0, 0.15)
        yield Tween(attribute, 9.0, 0.15)


async def chain_tweens_async(clock, body, attribute):
    while True:
        await clock.anim_attrs(body, duration=9, **{attribute: 90.0})
        await clock.anim_attrs(body, duration=9, **{attribute: 9.0})


def create_tween_chains():
    return {
        "t2sfsm": run_in_scene([Unit(chain_tweens()) for _ in range(1_000)]),
        "asyncgui anim_attrs": run_in_asyncgui(chain_tweens_async, ["x"] * 1_000),
    }


def create_parallel_tweens():
    async def run_both(clock, body, _):
        await asyncgui.wait_all(
            chain_tweens_async(clock, body, "x"), chain_tweens_async(clock, body, "y")
        )

    state = Parallel(chain_tweens("x"), chain_tweens("y"))
    return {
        "t2sfsm": run_in_scene([Unit(state) for _ in range(500)]),
        "asyncgui wait_all": run_in_asyncgui(run_both, [None] * 500),
    }


def create_wrapped_patrols():
    rests = Random(1).choices(range(15, 60), k=1_000)
    directed = [Unit() for _ in rests]
    scene = Scene(*directed)
    scene.machine.push(Parallel(*map(Direct, directed, map(patrol, rests), strict=True)))
    return {
        "t2sfsm, plain": run_in_scene([Unit(patrol(rest)) for rest in rests]),
        "t2sfsm, Background": run_in_scene([Unit(Background(patrol(rest))) for rest in rests]),
        "t2sfsm, Skippable": run_in_scene([Unit(Skippable(patrol(rest))) for rest in rests]),
        "t2sfsm, Direct": (Game(scene).step, measure_distance(directed)),
        "asyncgui": run_in_asyncgui(patrol_async, rests),
    }


# Busy scripts in scaled time


@script
def walk(context, machine):
    unit = machine.owner
    while True:
        unit.x += 60 * context.dt
        yield


class BranchingSprite(pygame.sprite.Sprite):
    def __init__(self):
        super().__init__()
        self.x = self.y = 0.0
        self.state = "walk"

    def update(self, dt):
        if self.state == "walk":
            self.x += 60 * dt
        elif self.state == "rest":
            self.state = "walk"


def create_slow_motion():
    slowed = [Unit(walk()) for _ in range(CROWD_SIZE)]
    for unit in slowed:
        unit.time_scale = 0.5
    return {
        "t2sfsm, scene.time_scale": run_in_scene([Unit(walk()) for _ in slowed], 0.5),
        "t2sfsm, actor.time_scale": run_in_scene(slowed),
        "sprite.Group, if/elif": run_in_group([BranchingSprite() for _ in slowed], DT * 0.5),
    }


# Scripts that call scripts


@script
def take_steps(context, machine, count):
    unit = machine.owner
    for _ in range(count):
        unit.x += 1
        yield


@script
def repeat_script(context, machine):
    while True:
        yield take_steps(12)


def generate_steps(body, count):
    for _ in range(count):
        body.x += 1
        yield


@script
def repeat_helper(context, machine):
    while True:
        yield from generate_steps(machine.owner, 12)


def generate_laps(body):
    while True:
        yield from generate_steps(body, 12)


def generate_walk(body):
    while True:
        body.x += 1
        yield


class GeneratorSprite(pygame.sprite.Sprite):
    def __init__(self, create_generator):
        super().__init__()
        self.x = self.y = 0.0
        self.generator = create_generator(self)

    def update(self, dt):
        next(self.generator)


def create_script_calls():
    sprites = [GeneratorSprite(generate_laps) for _ in range(CROWD_SIZE)]
    return {
        "t2sfsm": run_in_scene([Unit(repeat_script()) for _ in sprites]),
        "t2sfsm, yield from a helper": run_in_scene([Unit(repeat_helper()) for _ in sprites]),
        "sprites with generators": run_in_group(sprites),
    }


# Bullets


@script
def fly(context, machine):
    bullet = machine.owner
    for _ in range(BULLET_FRAMES):
        bullet.x += 1
        yield
    context.scene.remove(bullet)


class BulletSprite(pygame.sprite.Sprite):
    def __init__(self):
        super().__init__()
        self.x = self.y = 0.0
        self.state = "fly"
        self.frames_left = BULLET_FRAMES

    def update(self, dt):
        if self.state == "fly":
            self.x += 1
            self.frames_left -= 1
            if not self.frames_left:
                self.state = "expire"
        elif self.state == "expire":
            self.kill()


def create_bullets():
    def step_scene():
        for _ in range(BULLETS_PER_FRAME):
            scene.add(Unit(fly()))
        game.step()

    def step_group():
        for _ in range(BULLETS_PER_FRAME):
            group.add(BulletSprite())
        group.update(DT)

    scene, group = Scene(), pygame.sprite.Group()
    game = Game(scene)
    game.step()
    return {
        "t2sfsm": (step_scene, lambda: measure_distance(scene.actors)()),
        "sprite.Group, if/elif": (step_group, measure_distance(group)),
    }


# Actors that the scene does not schedule


@script
def count_steps(context, machine):
    unit = machine.owner
    while True:
        unit.x += 1
        yield


class OverridingUnit(Unit):
    def update(self, context):
        super().update(context)


class ScriptedSprite(SpriteActor):
    def __init__(self):
        super().__init__()
        self.x = self.y = 0.0
        self.machine.push(count_steps())


def create_unscheduled_actors():
    sprites = [GeneratorSprite(generate_walk) for _ in range(CROWD_SIZE)]
    return {
        "t2sfsm, overriding update": run_in_scene([OverridingUnit(count_steps()) for _ in sprites]),
        "t2sfsm, SpriteActor in a group": run_in_group([ScriptedSprite() for _ in sprites]),
        "sprites with generators": run_in_group(sprites),
    }


WORKLOADS = {
    "500 guards race a patrol against a condition": create_guards,
    "1,000 actors chain tweens of 0.15 s": create_tween_chains,
    "500 actors chain two such tweens in parallel": create_parallel_tweens,
    "1,000 patrols of tweens and waits": create_wrapped_patrols,
    "3,000 busy scripts at half speed": create_slow_motion,
    "3,000 scripts repeat a 12-frame script": create_script_calls,
    "50 bullets are added and removed in each frame": create_bullets,
    "3,000 busy scripts behind an update method": create_unscheduled_actors,
}
