"""A game whose world is created by `TitleScene`. Samples refer to this source: do not edit it."""

import pygame

from t2sfsm import (
    Actor,
    Ask,
    Game,
    Repeat,
    Say,
    Scene,
    Sequence,
    TextWindow,
    Tween,
    WaitPress,
    script,
)
from t2sfsm.dialogue import PauseScene, TitleScene, translatable


class Villager(Actor):
    def __init__(self, name, x):
        super().__init__()
        self.name = name
        self.position = pygame.Vector2(x, 20)
        self.gifts = []


@script
def run_dialogue(context, machine, ann, bob):
    data = context.game.data
    data["luck"] = context.rng.randrange(1000)
    for day in range(1, 5):
        yield Say(translatable("Day {day} begins.", day=day), "Ann")
        ann.gifts.append(day)
    bob.machine.push(Tween("position.x", 200, 0.5))
    yield Say("Bob is leaving.")
    data["answer"] = yield Ask("Follow him?", ["Stay", "Follow"])
    yield Say(f"Your luck was {data['luck']}.")
    data["is_over"] = True


def create_world():
    ann, bob = Villager("ann", 10), Villager("bob", 50)
    window = TextWindow((4, 250, 472, 100))
    window.machine.push(run_dialogue(ann, bob))
    scene = Scene(ann, bob, window, background="navy")
    scene.machine.push(Repeat(Sequence(WaitPress("pause"), PauseScene(title=create_title))))
    return scene


def create_title():
    return TitleScene(create_world, title="Sample\nA subtitle", credits="Sample credits")


def make_game():
    game = Game(create_title(), size=(480, 360), name="Title world", seed=6, rewind=True)
    game.data = {"is_over": False}
    return game
