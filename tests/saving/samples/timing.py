"""A game with timers, time scales and interruptions in progress.

Samples refer to this source, so do not edit it.
"""

import pygame

from t2sfsm import (
    Actor,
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
    SpriteActor,
    Tween,
    Wait,
    WaitFor,
    saveable,
    script,
)
from t2sfsm.game import Popup
from t2sfsm.yarn import Presenter


class Unit(Actor):
    def __init__(self, name, state=None, time_scale=1):
        super().__init__()
        self.name = name
        self.x = 0.0
        self.time_scale = time_scale
        if state is not None:
            self.machine.push(state)


class Rock(SpriteActor):
    def __init__(self, *groups):
        super().__init__(*groups)
        self.image = pygame.Surface((4, 4))
        self.rect = pygame.FRect(0, 0, 4, 4)
        self.machine.push(Sequence(Wait(0.3), Tween("rect.x", 50, 1), log_event("rock")))


@saveable
class World:
    def __init__(self):
        self.elapsed = 0.0
        self.keys = None

    def update(self, dt):
        self.elapsed += dt
        self.keys = self.keys or self.game.context.input.keys

    def draw(self, surface):
        surface.fill("skyblue")


@script
def log_event(context, machine, event):
    context.game.data["log"].append(f"{context.game.frame} {event}")
    yield Wait(frames=0)


@script
def log_after(context, machine, event, seconds):
    try:
        yield Wait(seconds)
        context.game.data["log"].append(f"{context.game.frame} {event}")
    finally:
        context.game.data["log"].append(f"{context.game.frame} {event} exited")


@script
def patrol(context, machine):
    for target in (30, 0, 45):
        yield Tween("x", target, 0.55, ease="in_quad")
        yield Wait(0.21)
        yield Wait(frames=7)


@script
def run_backgrounds(context, machine):
    machine.defer(Call(context.game.data["log"].append, "deferred"))
    yield Background(log_after("cooldown", 2))
    handle = yield Background(Repeat(log_after("poison", 0.37)))
    yield Wait(1.5)
    handle.cancel()


@script
def stun_twice(context, machine, target):
    for delay in (0.1, 0.6):
        yield Wait(delay)
        target.machine.push(Exclusive("stun", log_after("stun", 1)))


@script
def run_cutscene(context, machine, target):
    yield Wait(frames=3)
    yield Background(log_after("music", 9))
    yield Direct(target, Sequence(Tween("x", 100, 8), log_after("directed", 6)))
    yield log_event("cutscene")


@script
def direct_after(context, machine, target, seconds, x):
    yield Wait(seconds)
    yield Direct(target, Tween("x", x, 0.8))
    yield log_event(f"directed to {x}")


@script
def run_town(context, machine, signal):
    town = context.scene
    yield Wait(frames=20)
    town.time_scale = 0
    yield Wait(frames=6)
    town.time_scale = 0.75
    yield Wait(frames=30)
    town.replace(create_cave(town), keep=True)
    yield Wait(frames=10)
    signal.emit("alarm")
    town.find("frozen").time_scale = 1
    popup = Popup()
    popup.machine.push(close_scene(popup))
    yield popup


@script
def close_scene(context, machine, scene):
    yield Wait(frames=8)
    scene.finish()


@script
def return_to(context, machine, town):
    yield Wait(frames=20)
    context.scene.replace(town, keep=True)


def create_cave(town):
    cave = Scene(Unit("bat", patrol()), town.find("companion"), background="gray")
    cave.machine.push(return_to(town))
    return cave


def make_game():
    signal, world = Signal("alarm"), World()
    stunned, extra, contested = (Unit(name, patrol()) for name in ("stunned", "extra", "contested"))
    rocks = pygame.sprite.Group(Rock())
    units = [
        Unit("seconds", log_after("seconds", 1.234)),
        Unit("frames", Sequence(Wait(frames=95), log_event("frames"))),
        Unit("listener", Sequence(Race(WaitFor(signal), Wait(30)), log_event("signal"))),
        Unit("parallel", Parallel(log_after("left", 0.9), log_after("right", 1.7), patrol())),
        Unit("slow", Sequence(patrol(), log_event("slow")), time_scale=0.6),
        Unit("fast", Repeat(log_after("fast", 1.01), times=4), time_scale=2.5),
        Unit("frozen", log_after("frozen", 0.2), time_scale=0),
        Unit("accelerating", Parallel(Tween("time_scale", 3, 1), log_after("accelerating", 3))),
        Unit("caster", run_backgrounds()),
        Unit("delayed", Sequence(Wait(1), Background(log_after("delayed", 0.5)))),
        Unit("attacker", stun_twice(stunned)),
        Unit("director", Skippable(run_cutscene(extra))),
        Unit("first", direct_after(contested, 0.05, 70)),
        Unit("second", direct_after(contested, 0.1, -70)),
        Unit("companion", patrol()),
        stunned,
        extra,
        contested,
    ]
    town = Scene(Guest(world), Guest(rocks, pauses=False), *units)
    town.machine.push(run_town(signal))
    game = Game(town, size=(64, 48), seed=4)
    game.data = {"log": [], "presenter": Presenter()}
    world.game = game
    return game, units, world, rocks
