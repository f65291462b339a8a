"""A game with numpy values. Samples refer to this source, so do not edit it.

Reload the module for each game.
"""

import numpy as np

from t2sfsm import Actor, Game, Scene, Wait, script

HEIGHT_MAP = np.zeros((2, 3), dtype=np.int16)


@script
def update_arrays(context, machine):
    owner = machine.owner
    owner.grid = np.arange(6, dtype=np.float32).reshape(2, 3)
    owner.column = owner.grid[:, 1]
    owner.scalar = np.uint8(200)
    owner.rng = np.random.default_rng(4)
    while True:
        owner.column += 1
        HEIGHT_MAP[1, 2] += owner.rng.integers(100)
        yield Wait(frames=3)


def make_game():
    actor = Actor()
    actor.machine.push(update_arrays())
    return Game(Scene(actor), size=(64, 48), seed=1), actor
