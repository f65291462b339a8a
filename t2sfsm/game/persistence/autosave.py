"""Saving at intervals, and when the player quits."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from t2sfsm.game.scene_stack import Popup
from t2sfsm.machine import HasBranches, StateMachine
from t2sfsm.registry import stored
from t2sfsm.stage import Context, Scene
from t2sfsm.states import Wait


@stored("seconds slot due=_is_due")
@dataclass(eq=False)
class AutoSave:
    """Save at intervals and when the game closes. This state never ends.

    It waits while the top scene's `can_save` is false. A save from another playthrough, or from
    later in this one, is moved to `<slot>-2` or `<slot>-3` instead of being overwritten.

    Args:
        seconds: The interval between saves.
        slot: The name of the slot to write.
    """

    seconds: float = 120
    slot: str = "auto"
    _is_due: bool = False

    def update(self, context: Context, machine: StateMachine) -> None:
        if self._is_due:
            if not context.game.can_save:
                machine.reserve_suspend(self)
                return
            context.game.persistence.autosave(self.slot)
        machine.push_all([Wait(self.seconds), AutoSave(self.seconds, self.slot, True)])


def find_autosave_slots(scenes: Sequence[Scene]) -> list[str]:
    """Return the slot of each pending `AutoSave`, if the top scene below any popups can save."""
    scenes = [scene for scene in scenes if not isinstance(scene, Popup)]
    if not scenes or not scenes[-1].can_save:
        return []
    machines: list[StateMachine] = [scene.machine for scene in scenes]
    machines += (actor.machine for scene in scenes for actor in scene.actors)
    return sorted({slot for machine in machines for slot in _iterate_slots(machine)})


def _iterate_slots(machine: StateMachine) -> Iterator[str]:
    children = list(machine.backgrounds)
    for state in machine.stack:
        if isinstance(state, AutoSave):
            yield state.slot
        elif isinstance(state, HasBranches):
            children += state.branches
    for child in children:
        yield from _iterate_slots(child)
