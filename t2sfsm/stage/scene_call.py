"""The state with which an actor waits for the result of a scene."""

from typing import Any

from t2sfsm.machine import StateMachine, describe
from t2sfsm.registry import stored


@stored("scene answer", was=["t2sfsm._Visit"])
class SceneCall:
    """Push `scene` on the game's machine, and reply with its result.

    One instance is on two stacks: the calling actor's, and the game's, where it is under `scene`
    and receives its reply.
    """

    def __init__(self, scene: Any) -> None:
        self.scene = scene
        self.answer: tuple[object, ...] = ()  # empty until the scene has ended

    def update(self, context: Any, machine: StateMachine) -> None:
        if machine is context.game.machine:
            self.answer = (machine.result,)
        elif self.answer:
            machine.reply(self.answer[0])
        else:
            context.fast_forward = False  # a scene is never skipped
            if self not in context.game.machine.stack:  # at first, or after a rollback
                context.game.machine.push_all([self.scene, self])
            machine.reserve_suspend(self)

    def on_cancel(self, context: Any, machine: StateMachine) -> None:
        if machine is context.game.machine:
            self.answer = (None,)

    def __repr__(self) -> str:
        return f"result of {describe(self.scene)}"
