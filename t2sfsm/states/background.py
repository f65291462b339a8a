"""Running a state beside an actor's stack, where interruptions of the actor do not affect it."""

from typing import Any

from t2sfsm.machine import State, StateMachine, Yieldable, unwrap_entry, validate_state
from t2sfsm.registry import stored
from t2sfsm.states.branching import Branching, get_owner_machine
from t2sfsm.states.runs import Reusable, copy_state, format_call


@stored("machine context=_context")
class BackgroundHandle:
    """The reply of `Background`. Its `machine` contains the state that was started."""

    def __init__(self, machine: StateMachine, context: Any) -> None:
        self.machine = machine
        self._context = context

    @property
    def running(self) -> bool:
        """Whether the state has neither ended nor been cancelled."""
        return self.machine.updating or not self.machine.is_idle()

    def cancel(self, context: Any = None) -> None:
        """Cancel the state if it is running.

        Args:
            context: The context for the clean-ups. The default is the one that it started with.
        """
        if context is None:
            context = self._context
        if self.machine.host is not None:
            self.machine.host.stop_background(self.machine, context)

    def __repr__(self) -> str:
        return format_call(self, progress="running" if self.running else "ended")


@stored("state")
class Background[ContextT = Any, OwnerT = Any](Reusable, Yieldable[BackgroundHandle]):
    """Start `state` beside the owner's stack, and reply immediately with a `BackgroundHandle`.

    It runs before that stack in each of the owner's updates, in the owner's time. Pushes, cancels
    and directors do not affect it. It is cancelled when its owner is removed or its scene finishes.
    """

    def __init__(self, state: State[ContextT, OwnerT]) -> None:
        validate_state(state)
        self.state = state

    def update(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> None:
        host = get_owner_machine(machine)
        background = machine.create_branch(copy_state(self.state), machine.owner)
        host.add_background(background)
        for branch in machine.iter_ancestors():
            _notify_enclosing_state(branch, background)
        machine.reply(BackgroundHandle(background, context))
        # A directed owner's own update may still come in this frame, and starts the state then.
        root = machine.root
        if host is root or host is root.host:
            background.update(context)

    def __repr__(self) -> str:
        return format_call(self, self.state)


def _notify_enclosing_state(branch: StateMachine, background: StateMachine) -> None:
    if branch.parent is None:
        return
    for state in map(unwrap_entry, reversed(branch.parent.entries)):
        if isinstance(state, Branching) and branch in state.branches:
            return state.on_background_start(background)
