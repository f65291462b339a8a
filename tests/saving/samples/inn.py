"""A small game with some of everything that a save holds. The samples beside it came from it.

Editing a script here, or inn.yarn, makes those samples stale.
"""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

import pygame

from t2sfsm import (
    Ask,
    Call,
    Direct,
    Game,
    Parallel,
    Race,
    Repeat,
    Say,
    Scene,
    Sequence,
    Signal,
    SpriteActor,
    Story,
    TextWindow,
    Tween,
    Wait,
    WaitFor,
    markup,
    saveable,
    script,
)
from t2sfsm.dialogue import AskText

HERE = Path(__file__).parent


class Mood(Enum):
    TIRED = 1
    RESTED = 2


@saveable
@dataclass
class Drift:
    frames: int

    def update(self, context, machine):
        machine.owner.rect.y = context.rng.randrange(20)
        self.frames -= 1
        if self.frames:
            machine.reserve_suspend(self)


class Guest(SpriteActor):
    def __init__(self, *groups):
        super().__init__(*groups)
        self.image, self.rect = pygame.Surface((8, 8)), pygame.FRect(0, 0, 8, 8)
        self.image.fill("orange")
        self.coins, self.mood, self.bell = 10, Mood.TIRED, Signal("bell")
        self.seen = {"door", "lamp", "cat", "stairs"}
        self.machine.push(Repeat(Sequence(Drift(3), Wait(0.1))))

    def rest(self):
        self.mood = Mood.RESTED


@script
def evening(context, machine, guest, story):
    try:
        for step in (40, 80):
            yield Direct(guest, Tween("rect.x", step, 0.05))
        yield Parallel(
            Race(WaitFor(guest.bell), Wait(9)), Sequence(Wait(frames=2), Call(guest.bell.emit))
        )
        guest.name = yield AskText("Name?")
        yield Say(markup("[b]ようこそ[/b], {name}.", name=guest.name), "Keeper")
        yield story.play()
        context.game.data["breakfast"] = yield Ask("Eggs?", ["No", "Yes"])
    finally:
        guest.rest()


def make_game(**options):
    guest, story = Guest(pygame.sprite.Group()), Story.load(HERE / "inn.yarn")
    window = TextWindow((4, 150, 312, 86))

    @story.command
    def spend(coins: int):
        guest.coins -= coins

    window.machine.push(evening(guest, story))
    return Game(Scene(guest, window), size=(320, 240), seed=7, **options)


def moves(harness):
    """Plays it through, and yields a name at each place where a sample is saved."""
    harness.step(2)
    yield "directed"
    harness.step(5)
    yield "parallel"
    harness.step(4)
    harness.read()
    harness.type("Mio")
    yield "field"
    harness.press("confirm")
    harness.step(3)
    yield "mid-line"
    harness.press("backlog")
    harness.step()
    yield "backlog"
    harness.press("cancel")
    harness.read()
    yield "yarn-menu"
    harness.choose("Pay")
    harness.choose("Yes")
    harness.step(10)


def play(harness):
    for _ in moves(harness):
        pass


def outcome(game):
    guest = game.scenes[0].actors[0]
    facts = guest.name, guest.coins, guest.mood.name, sorted(guest.seen), [*guest.rect]
    return [game.frame, *facts, game.data, [text for _, text in game.backlog]]
