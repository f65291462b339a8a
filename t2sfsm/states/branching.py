"""States that run other states concurrently, each on a machine of its own: a branch."""

from collections.abc import Generator
from math import inf
from typing import Any

from t2sfsm.machine import (
    HasBranches,
    HasIterator,
    Scheduler,
    Sleeping,
    State,
    StateMachine,
    Yieldable,
    run_all,
    validate_state,
)
from t2sfsm.registry import stored
from t2sfsm.states.runs import Reusable, copy_state, format_call


def get_owner_machine(machine: StateMachine) -> StateMachine:
    """Return the actor's own machine for `machine`, which may be a branch or a background."""
    root = machine.root
    if root.owner is machine.owner:
        return root.host or root
    owner_machine: StateMachine = machine.owner.machine
    return owner_machine


@stored("branches")
class Branching[ContextT = Any, OwnerT = Any, ReplyT = Any](
    HasBranches, Sleeping, Reusable, Yieldable[ReplyT]
):
    """Base class for a state that runs `states` concurrently. A subclass implements `step`.

    Each run creates a branch for each state. Branches are saved and shown in the inspector. Those
    that are unfinished when the run ends or is cancelled are cancelled.

    A subclass that also lists `Sleeping` among its bases sleeps while all its branches wait. Time
    then passes for every branch, so its `step` must update every branch in every frame, and do
    nothing else until one of them ends.
    """

    tracks_start = True
    waits_for_all = False
    """Whether `step` ignores the end of a branch until all have ended, as `Parallel` does.

    If it is false, a `Sleeping` subclass stays awake from the frame in which any branch ends.
    """

    states: tuple[State[ContextT, OwnerT], ...]
    branches: tuple[StateMachine, ...]

    def __init__(self, *states: State[ContextT, OwnerT]) -> None:
        for state in states:
            validate_state(state)
        self.states = states

    def step(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> bool:
        """Call `update_branch` on each of `branches` that should run in this frame.

        Returns:
            Whether the state has ended. To reply, call `machine.reply` first.
        """
        raise NotImplementedError

    def update_branch(self, branch: StateMachine, context: ContextT) -> bool:
        """Update `branch`, unless it has ended or a branch has cancelled this state.

        Returns:
            Whether `branch` has ended, in which case its reply is `branch.result`. After this state
            is cancelled, the result is always False.
        """
        machine: Any = branch.parent
        if branch.entries and not machine.cancelling:
            branch.update(context)
        return not branch.entries and not machine.cancelling

    def update(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> None:
        if not self.branches:
            if self._get_states():
                run = self.new_run()
                run.branches = tuple(
                    [
                        machine.create_branch(copy_state(state), machine.owner)
                        for state in self.states
                    ]
                )
                return machine.push(run)
        elif self.branches[0].observer is not machine.observer:
            for branch in self.branches:
                branch.observe(machine.observer)
        machine.push(self)  # first, so that a branch can interrupt or cancel its own actor
        self._end_or_suspend(self.step(context, machine), context, machine)

    def _get_states(self) -> tuple[State[ContextT, OwnerT], ...]:
        if not hasattr(self, "states"):
            raise TypeError(
                f"{type(self).__name__} has no `states`, as Branching.__init__ was not called. "
                "Call super().__init__(a, b) in its __init__ or, in a dataclass, in __post_init__."
            )
        return self.states

    def _end_or_suspend(self, has_ended: bool, context: ContextT, machine: StateMachine) -> None:
        if machine.cancelling:
            return
        if not has_ended:
            return machine.reserve_suspend()
        self._cancel_branches(context)
        machine.undo_push(self)

    def on_cancel(self, context: ContextT, machine: StateMachine) -> None:
        self._cancel_branches(context)

    def _cancel_branches(self, context: ContextT) -> None:
        busy_branches = [branch for branch in self.branches if branch.entries]
        if busy_branches:
            run_all(StateMachine.cancel, busy_branches, context)

    def on_background_start(self, background: StateMachine) -> None:
        """Handle the start of a `Background` by a state in one of the branches."""

    def frames_to_sleep(self) -> float:
        frames = inf
        has_busy_branch = False
        for branch in self.branches:
            if branch.entries:
                has_busy_branch = True
                frames = min(frames, branch.get_sleep_frames())
            elif not self.waits_for_all:
                return 0
            if frames <= 0:
                return 0
        if has_busy_branch:
            return frames
        return 0

    def skip_frames(self, frames: int) -> None:
        for branch in self.branches:
            branch.skip_frames(frames)

    def __repr__(self) -> str:
        progress = ""
        if self.branches:
            progress = f"{sum(not branch.is_idle() for branch in self.branches)} running"
        return format_call(self, *getattr(self, "states", ()), progress=progress)


class ScheduledBranching[ContextT = Any, OwnerT = Any, ReplyT = Any](
    Branching[ContextT, OwnerT, ReplyT], HasIterator
):
    """Base class of the stock branching states, which update every branch in every frame.

    Their iterator is a scheduler's passes, in which each branch can sleep separately.
    """

    rebuilt = ("_scheduler",)
    stays_on_stack = True
    _scheduler: Scheduler | None = None

    def update(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> None:
        self._release_scheduler()
        super().update(context, machine)

    def step(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> bool:
        for branch in self.branches:
            if self.update_branch(branch, context) and not self.waits_for_all:
                return self.finish_pass(branch, machine)
        return self.finish_pass(None, machine)

    def finish_pass(self, ended_branch: StateMachine | None, machine: StateMachine) -> bool:
        """Reply and return True if the state has ended. By default it ends with any branch.

        Args:
            ended_branch: The branch at whose end the pass stopped, unless `waits_for_all`.
            machine: This state's machine.
        """
        if ended_branch is None:
            return False
        machine.reply(ended_branch.result)
        return True

    def get_iterator(self, machine: StateMachine) -> Generator[Any] | None:
        if not self.branches or self.branches[0].observer is not None:
            return None
        if self._scheduler is None:
            stops_at_idle = not self.waits_for_all
            self._scheduler = Scheduler(self.branches, machine.is_in_scene(), stops_at_idle)
        else:
            self._scheduler.set_allows_sleep(machine.is_in_scene())
        return self._scheduler.iterate_passes(machine, True)

    def finish_step(self, result: Any, context: ContextT, machine: StateMachine) -> None:
        if not machine.cancelling:
            assert self._scheduler is not None
            has_ended = self.finish_pass(self._scheduler.idle_member, machine)
            self._end_or_suspend(has_ended, context, machine)

    def _cancel_branches(self, context: ContextT) -> None:
        self._release_scheduler()
        super()._cancel_branches(context)

    def _release_scheduler(self) -> None:
        if self._scheduler is not None:
            self._scheduler.release_members()
            self._scheduler = None

    def frames_to_sleep(self) -> float:
        if self._scheduler is None:
            return super().frames_to_sleep()
        return self._scheduler.get_sleep_frames()

    def skip_frames(self, frames: int) -> None:
        if self._scheduler is None:
            super().skip_frames(frames)
        else:
            self._scheduler.skip_frames(frames)


@stored("states")
class Parallel[ContextT = Any, OwnerT = Any](
    ScheduledBranching[ContextT, OwnerT, tuple[Any, ...]], Sleeping, Reusable, HasIterator
):
    """Run `states` concurrently until all have ended, and reply with a tuple of their replies."""

    rebuilt = ("_unfinished",)
    waits_for_all = True
    _unfinished: Any = ()  # branches that were unfinished at the last search, to amortize it

    def finish_pass(self, ended_branch: StateMachine | None, machine: StateMachine) -> bool:
        if self.branches:
            unfinished = self._unfinished
            while unfinished and not unfinished[-1].entries:
                unfinished.pop()
            if not unfinished:  # a branch may have received a state after it ended
                unfinished = [branch for branch in self.branches if branch.entries]
                self._unfinished = unfinished
            if unfinished or machine.cancelling:
                return False
        machine.reply(tuple([branch.result for branch in self.branches]))
        return True


@stored("states")
class Race[ContextT = Any, OwnerT = Any](
    ScheduledBranching[ContextT, OwnerT, tuple[int, Any]], Sleeping, Reusable, HasIterator
):
    """Run `states` concurrently until one ends, cancel the rest, and reply `(index, result)`.

    Raises:
        ValueError: `states` is empty.
    """

    def __init__(self, *states: State[ContextT, OwnerT]) -> None:
        if not states:
            raise ValueError("states is empty, so the Race would never end. Pass at least one.")
        super().__init__(*states)

    def finish_pass(self, ended_branch: StateMachine | None, machine: StateMachine) -> bool:
        if ended_branch is None:
            return False
        machine.reply((self.branches.index(ended_branch), ended_branch.result))
        return True
