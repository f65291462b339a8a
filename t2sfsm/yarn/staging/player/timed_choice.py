"""A question with a timeout."""

from dataclasses import dataclass, replace
from typing import Any

import pygame

from t2sfsm.dialogue import Choices
from t2sfsm.game import Context
from t2sfsm.machine import State, StateMachine
from t2sfsm.registry import stored
from t2sfsm.stage import Actor
from t2sfsm.states import TOLERANCE, Race
from t2sfsm.yarn.staging.player import windows


@stored("question seconds default")
@dataclass(eq=False)
class TimedChoice:
    """Replies with the answer to `question`, or with `default` after `seconds`."""

    question: State | None
    seconds: float
    default: int

    def update(self, context: Context, machine: StateMachine) -> None:
        if self.question is None:
            _, answer = machine.result
            machine.reply(answer)
        else:
            race = Race(self.question, _Countdown(self.seconds, self.default))
            machine.push_all([race, replace(self, question=None)])


@stored("left:remaining_fraction", was=["t2sfsm.Fuse"])
class TimeoutBar(Actor):
    """A shrinking bar on the top edge of the options."""

    layer = 2_000_000  # Above the windows.
    remaining_fraction = 1.0

    def draw(self, surface: pygame.Surface) -> None:
        window = self.scene and windows.find_active_window(self.scene)
        if not window or not window.passage or window.hidden:
            return
        choices, style = window.passage.prompt, window.style
        if isinstance(choices, Choices):
            menu_rect = choices.get_layout(window).rect
            length = (menu_rect.width - 2 * style.radius) * self.remaining_fraction
            bar = pygame.Rect(0, 0, length, max(2, style.size // 5))
            bar.midtop = menu_rect.midtop
            pygame.draw.rect(surface, style.accent, bar, border_radius=bar.height // 2)


@stored("seconds default fuse:bar")
@dataclass(eq=False)
class _Countdown:
    """Replies with `default` after the options have been visible for `seconds`."""

    seconds: float
    default: int
    bar: TimeoutBar | None = None

    def update(self, context: Context, machine: StateMachine) -> None:
        window = windows.find_active_window(context.scene)
        if window and window.passage and window.passage.prompt and not window.hidden:
            self.bar = self.bar or context.scene.add(TimeoutBar())
            self.bar.remaining_fraction -= context.dt / self.seconds
            if self.bar.remaining_fraction <= TOLERANCE:
                self.on_cancel(context, machine)
                return machine.reply(self.default)
        machine.reserve_suspend(self)

    def on_cancel(self, context: Any, machine: StateMachine) -> None:
        if self.bar and self.bar.scene:
            self.bar.scene.remove(self.bar)
