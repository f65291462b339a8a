"""A record, by frame, of each state that ran, what it pushed and whether it suspended."""

from dataclasses import dataclass
from typing import Any, Self

from t2sfsm.game import Game
from t2sfsm.inspector import state_name
from t2sfsm.machine import StateMachine, describe
from t2sfsm.stage import Actor
from t2sfsm.testing.observer import GameObserver


@dataclass(slots=True)
class Step:
    """One update of one state. A state's name is that of its class or its script."""

    frame: int
    owner: Any
    state: Any
    name: str
    pushed: tuple[str, ...] = ()
    """The names of the states that it left on the stack, top first."""
    suspended: bool = False

    def __str__(self) -> str:
        text = self.name
        if self.owner is not None:
            text = f"{describe(self.owner)}: {text}"
        if self.pushed:
            text += f", pushed {' '.join(self.pushed)}"
        if self.suspended:
            text += ", suspended"
        return f"{self.frame:>4} {text}"


class Trace(GameObserver):
    """Records the states that run, until `stop()` or the end of a `with` block.

    Args:
        subject: A game, whose steps are numbered by `game.frame`. Or an actor or a machine, whose
            steps are numbered by the updates in which a state ran.
        actors: The only actors of a game to record. The default is those of every scene.

    Raises:
        TypeError: An argument is not a game, an actor or a machine.
    """

    keeps_awake = True

    def __init__(self, subject: Game | Actor | StateMachine, *actors: Actor) -> None:
        super().__init__()
        self.steps: list[Step] = []
        self._subject = subject
        self._update_count = 0
        self._running_steps: list[tuple[StateMachine, Step]] = []
        targets: list[Any] = list(actors)
        if not (actors and isinstance(subject, Game)):
            targets.append(subject)
        for target in targets:
            machine = getattr(target, "machine", target)
            if not isinstance(machine, StateMachine):
                expected = "a game, an actor or a machine"
                raise TypeError(f"Trace requires {expected}; got {describe(target)}.")
            self.observe_machine(machine)

    @property
    def names(self) -> list[str]:
        """The name of every state that ran, in order."""
        return [step.name for step in self.steps]

    @property
    def frames(self) -> dict[int, list[str]]:
        """Those names by frame. A frame in which no state ran is omitted."""
        frames: dict[int, list[str]] = {}
        for step in self.steps:
            frames.setdefault(step.frame, []).append(step.name)
        return frames

    def before(self, machine: StateMachine, state: object) -> None:
        if self.observe_if_scene(machine, state):
            return
        frame = self._update_count
        if isinstance(self._subject, Game):
            frame = self._subject.frame
        step = Step(frame, machine.owner, state, state_name(state))
        self.steps.append(step)
        self._running_steps.append((machine, step))

    def after(
        self, machine: StateMachine, state: object, pushed: tuple[Any, ...], suspended: bool
    ) -> None:
        while self._running_steps and not self.observe_if_scene(machine, state):
            step_machine, step = self._running_steps.pop()
            if step_machine is not machine:  # left by a state that raised an exception
                continue
            step.pushed, step.suspended = tuple(map(state_name, pushed)), suspended
            if machine.parent is None and (suspended or machine.is_idle()):
                self._update_count += 1
            return

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def __str__(self) -> str:
        return "\n".join(map(str, self.steps))
