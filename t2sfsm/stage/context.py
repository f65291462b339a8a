"""The context that every state in a game receives, and the game as this package sees it."""

from dataclasses import dataclass, field
from random import Random
from typing import Any, Protocol

from t2sfsm.machine import StateMachine
from t2sfsm.stage.input import Input
from t2sfsm.stage.scene import Scene


class Host(Protocol):
    """The part of a game that scenes depend on. `t2sfsm.Game` implements it."""

    @property
    def machine(self) -> StateMachine:
        """The machine on which the scenes are states."""

    @property
    def context(self) -> Context:
        """The context that the game passes to its states."""

    @property
    def scenes(self) -> tuple[Scene, ...]:
        """The scenes on `machine`, bottom first."""


@dataclass(slots=True, eq=False, repr=False)
class Context[GameT: Host = Any, AudioT = Any]:
    """The value that a game passes to every state that it runs.

    A game has one for its lifetime, so a script may retain it across yields. The types of `game`
    and `audio` are parameters because `t2sfsm.game`, which supplies them, is a higher layer.
    """

    dt: float
    """The frame's duration in seconds: 1 / fps, multiplied by any time scales."""
    frame: int
    """The number of frames that have ended."""
    input: Input
    rng: Random
    """A random number generator that is saved with the game."""
    audio: AudioT
    scene: Scene
    """The scene that is being updated."""
    game: GameT
    kept_alive: set[Any] = field(default_factory=set)
    """Generators that must not be collected, which would run their `finally` after a load."""
    fast_forward_steps: dict[StateMachine, int] = field(default_factory=dict)
    """The extra updates that each background has had in this frame from a `Skippable`."""
    fast_forward: bool = False
    """Whether a `Skippable` is fast-forwarding, during which sounds and delays are omitted.

    A state that needs the player's answer sets it to False, which stops the skipping there.
    """
