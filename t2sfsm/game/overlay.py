"""The interface of the inspector, a plug-in from a package that `game` cannot import."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import pygame

from t2sfsm.stage import Actor

INSPECTOR_CLASS_NAME = "t2sfsm.inspector:Inspector"
"""`Game(inspector=True)` imports this class, and calls it with the game."""


class Overlay(Protocol):
    """The type of `game.inspector`, which `t2sfsm.inspector.Inspector` implements.

    The game calls `step`, `claims_event` and `draw`. The other members are controls for user code.
    """

    visible: bool
    paused: bool
    speed: float
    keys: dict[int, Callable[[], object]]

    def step(self, events: Sequence[Any]) -> None:
        """Handle one `game.step`, and call `game.advance` if a frame is due."""

    def claims_event(self, event: Any) -> bool:
        """Return whether `event` operates the inspector, so that a host must not receive it."""

    def draw(self, surface: pygame.Surface) -> None:
        """Draw over the rendered scenes."""

    @property
    def selected(self) -> Actor | None:
        """The actor whose whole stack the panel shows."""

    @selected.setter
    def selected(self, actor: Actor | None) -> None: ...
    def step_forward(self) -> None:
        """Pause, and run one frame."""

    def step_back(self) -> None:
        """Pause, and go back one frame if the game has a history."""

    def go_to(self, frame: int) -> None:
        """Pause at the frame in the history that is nearest to `frame`."""

    def tree(self) -> str:
        """Return the panel's rows as text."""
