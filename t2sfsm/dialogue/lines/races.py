"""Detects the lines that a skipped cutscene must not confirm, because a race ends them."""

from t2sfsm.machine import StateMachine
from t2sfsm.stage import Skippable
from t2sfsm.states import Race, Tween, Wait


def is_ended_by_race(machine: StateMachine, is_modal: bool) -> bool:
    """Return whether the line that is running on `machine` is meant to end without the player.

    That holds for a non-modal line in a `Race` or a `Background`, and for a modal line whose end
    would win a `Race` against a `Wait` or a `Tween`. Only races inside the `Skippable` count.
    """
    is_last_state = not machine.stack
    while machine.parent is not None:
        parent = machine.parent
        state = parent.top
        if isinstance(state, Skippable) and state.is_skipping:
            return False
        if isinstance(state, Race):
            other_branches = (branch for branch in state.branches if branch is not machine)
            if not is_modal or (is_last_state and any(map(_has_timer, other_branches))):
                return True
        is_last_state = is_last_state and len(parent.stack) == 1
        machine = parent
    return not is_modal


def _has_timer(branch: StateMachine) -> bool:
    return any(isinstance(machine.top, Wait | Tween) for machine in branch.iter_active_machines())
