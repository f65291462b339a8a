"""The base class of observers that follow a game's machine into its scenes and actors."""

from abc import ABC, abstractmethod
from typing import Any

from t2sfsm.game import Game
from t2sfsm.machine import StateMachine
from t2sfsm.stage import Scene


class GameObserver(ABC):
    keeps_awake = False

    def __init__(self) -> None:
        self._observed_machines: set[StateMachine] = set()

    def observe_machine(self, machine: StateMachine) -> None:
        if machine not in self._observed_machines:
            self._observed_machines.add(machine)
            machine.observe(self)

    def observe_if_scene(self, machine: StateMachine, state: object) -> bool:
        """If `state` is a scene on a game's machine, observe it and its actors, and return True."""
        if not (isinstance(state, Scene) and isinstance(machine.owner, Game)):
            return False
        self.observe_machine(state.machine)
        for actor in state.actors:
            self.observe_machine(actor.machine)
        return True

    def stop(self) -> None:
        """Stop observing every machine."""
        for machine in self._observed_machines:
            if machine.observer is self:
                machine.observe(None)
        self._observed_machines.clear()

    @abstractmethod
    def before(self, machine: StateMachine, state: object) -> None: ...

    @abstractmethod
    def after(
        self, machine: StateMachine, state: object, pushed: tuple[Any, ...], suspended: bool
    ) -> None: ...
