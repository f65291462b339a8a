"""Running a state as another actor, while that actor's own stack is held."""

from collections.abc import Generator, Iterable, Iterator
from math import inf
from typing import Any, Protocol, overload

from t2sfsm.machine import (
    OUTDATED,
    HasIterator,
    ReplyingState,
    Sleeping,
    State,
    StateMachine,
    describe,
    iterate_with_dt,
    run_all,
    validate_state,
)
from t2sfsm.registry import stored
from t2sfsm.states.branching import Branching, ScheduledBranching
from t2sfsm.states.runs import Reusable, copy_state, format_call


class _HasMachine(Protocol):
    @property
    def machine(self) -> StateMachine: ...


@stored("actor state director=_director displaced=_displaced queue=_queue")
class Direct[ContextT = Any, ReplyT = Any](
    ScheduledBranching[ContextT, Any, ReplyT], Sleeping, Reusable, HasIterator
):
    """Hold the stack of `actor`, run `state` as that actor, then let the stack resume.

    It replies with the reply of `state`, which runs in the actor's time. A second director waits in
    a queue. If the actor is or gets removed, it ends and replies None.

    Raises:
        TypeError: `actor` has no `machine`.
        RuntimeError: In an update, directors hold each other in a cycle.
    """

    _director: Any = None  # the machine that a started run is on
    _displaced: Direct | None = None  # an interrupted run under this one that held the actor first
    # The runs that wait for this one, oldest first. True marks a run that is known not to be in a
    # cycle, and so can sleep until it receives the actor or is woken.
    _queue: dict[Direct, bool | None] | None = None

    @overload
    def __init__(self, actor: _HasMachine, state: ReplyingState[ContextT, Any, ReplyT]) -> None: ...
    @overload
    def __init__(self, actor: _HasMachine, state: State[ContextT, Any]) -> None: ...
    def __init__(self, actor: _HasMachine, state: State[ContextT, Any]) -> None:
        if not isinstance(getattr(actor, "machine", None), StateMachine):
            raise TypeError(
                f"actor must be an Actor; got {describe(actor)}. Write Direct(actor, state)."
            )
        validate_state(state)
        self.actor = actor
        self.state = state

    def update(self, context: ContextT, machine: StateMachine[ContextT]) -> None:
        if self._director is None:
            if machine.owner is self.actor:
                return machine.push(copy_state(self.state))
            run = self.new_run()
            run._director = machine
            return machine.push(run)
        target = self.actor.machine
        if target.is_removed:
            self.on_cancel(context, machine)
            return machine.reply(None)
        if self.branches:
            if target.holder is not self and not self.resume_hold():
                return machine.reserve_suspend(self)
        elif self._is_queued():
            return machine.reserve_suspend(self)
        elif not self._acquire_or_enqueue(machine):
            machine.reserve_suspend(self)  # before the search for a cycle, which must find it
            if self._can_block_others() and self._is_in_cycle():
                raise self._create_cycle_error()
            target.holder._queue[self] = True
            return None
        super().update(context, machine)

    def get_iterator(self, machine: StateMachine) -> Generator[Any] | None:
        # `_invalidate_director` discards the iterator when the actor is removed or released.
        target = self.actor.machine
        context = machine.context
        dt = getattr(context, "dt", None)
        if target.is_removed or target.holder is not self or dt is None:
            return None
        passes = super().get_iterator(machine)
        if passes is None:
            return None
        self._apply_actor_time(machine)
        return iterate_with_dt(passes, machine, context, dt, dt, OUTDATED)  # a scale changes `dt`

    def step(self, context: ContextT, machine: StateMachine[ContextT]) -> bool:
        self._apply_actor_time(machine)
        return super().step(context, machine)

    def _apply_actor_time(self, machine: StateMachine) -> None:
        self.branches[0].set_time_scale(machine.get_relative_scale(self.actor.machine))

    def finish_pass(self, ended_branch: StateMachine | None, machine: StateMachine) -> bool:
        if ended_branch is not None:
            self._release_actor()
        return super().finish_pass(ended_branch, machine)

    def frames_to_sleep(self) -> float:
        if not self.branches:
            return inf if self._is_queued() else 0
        target = self.actor.machine
        branch = self.branches[0]
        if target.holder is not self or not branch.entries:
            return 0
        if self._director.get_relative_scale(target) != branch.time_scale:
            return 0
        return super().frames_to_sleep()

    def on_cancel(self, context: ContextT, machine: StateMachine) -> None:
        try:
            super().on_cancel(context, machine)
        finally:
            for holder in iter_holders(self.actor.machine):
                if holder._queue:
                    holder._queue.pop(self, None)
            self._release_actor()

    # Holding the actor

    @property
    def director(self) -> Any:
        """The actor or scene whose stack a started run is on."""
        return self._director.root.owner

    def suspend_hold(self) -> None:
        """Release the actor until `resume_hold`, because the director's scene is paused."""
        self._invalidate_director()
        self._wake_queue()
        self.actor.machine.set_holder(None)

    def resume_hold(self) -> bool:
        """Hold the actor again if it is free, and return whether this run can continue."""
        target = self.actor.machine
        if self.branches[0].is_idle():
            return True
        if target.holder is None:
            target.set_holder(self)
        return target.holder is self

    def _acquire_or_enqueue(self, machine: StateMachine) -> bool:
        """Hold the actor and return True, or join its holder's queue and return False."""
        target = self.actor.machine
        if target is machine.root:
            raise self._create_cycle_error()
        holder = target.holder
        if holder is not None:
            if not holder._is_interrupted_by(machine):
                holder._extend_queue({self: None})
                return False
            holder._invalidate_director()
            holder._wake_queue()
        self._displaced = holder
        self._start_branch()
        return True

    def _start_branch(self) -> None:
        self.branches = (self._director.create_branch(copy_state(self.state), self.actor),)
        self.actor.machine.set_holder(self)

    def _release_actor(self) -> None:
        """Pass the actor directly to the next waiting run, so that no director is starved."""
        if self.actor.machine.holder is not self:
            return
        if self._displaced is not None:
            self._wake_queue()
        queue, self._queue = self._queue or {}, None
        self.actor.machine.set_holder(self._displaced)
        if self._displaced is not None:
            self._displaced._extend_queue(queue)
            return
        while queue:
            run = next(iter(queue))
            del queue[run]
            run._invalidate_director()
            # It may have been interrupted or held since it joined the queue.
            if not run.branches and run._director and run._director.is_active(run):
                run._queue = queue
                run._start_branch()
                return

    # The queue

    def _extend_queue(self, runs: dict[Direct, bool | None]) -> None:
        if self._queue is None:
            self._queue = {}
        self._queue |= runs

    def _is_queued(self) -> bool:
        """Return whether this run is in the holder's queue, and known not to be in a cycle."""
        target = self.actor.machine
        if target.is_removed or target.holder is None or not target.holder._queue:
            return False
        return bool(target.holder._queue.get(self))

    def _wake_queue(self) -> None:
        """Make the runs that wait for this one check again which run holds the actor."""
        if self._queue:
            for run in self._queue:
                run._invalidate_director()
            self._queue = dict.fromkeys(self._queue)

    def _invalidate_director(self) -> None:
        if self._director is not None:
            self._director.invalidate()

    # Deadlock detection

    def _is_interrupted_by(self, machine: StateMachine) -> bool:
        """Return whether this run cannot continue until the running state of `machine` ends."""
        for ancestor in machine.iter_ancestors():
            states = ancestor.stack
            if ancestor is not machine:
                states = states[1:]  # its top state encloses `machine`
            if self in _iter_direct_runs(states):
                return True
        return False

    def _can_block_others(self) -> bool:
        """Return whether this run is inside or above another `Direct` run."""
        branch = None
        for machine in self._director.iter_ancestors():
            for state in machine.stack:
                if state is self:
                    continue
                if _encloses(state, branch):
                    if isinstance(state, Direct):
                        return True
                elif any(_iter_direct_runs([state])):
                    return True
            branch = machine
        return False

    def _is_in_cycle(self) -> bool:
        """Search for a cycle, which can only form when a run joins a queue or is woken in one."""
        visited: set[Direct] = set()
        blockers = [*self._iter_blockers()]
        while blockers and self not in visited:
            blocker = blockers.pop()
            if blocker not in visited:
                visited.add(blocker)
                blockers += blocker._iter_blockers()
        return self in visited

    def _iter_blockers(self) -> Iterator[Direct]:
        """Yield the runs that must end before this one can."""
        yield from _iter_direct_runs(self._iter_interruptions())
        if self._director.root.holder is not None:
            yield self._director.root.holder
        holder = self.actor.machine.holder
        if self.branches:
            yield from _iter_direct_runs(self.branches[0].stack)
        elif holder is not None and not holder._is_interrupted_by(self._director):
            yield holder

    def _iter_interruptions(self) -> Iterator[object]:
        """Yield the states that are above this run, or above a state that encloses it."""
        branch = None
        for machine in self._director.iter_ancestors():
            for state in machine.stack:
                if state is self or _encloses(state, branch):
                    break
                yield state
            branch = machine

    def _create_cycle_error(self) -> RuntimeError:
        return RuntimeError(
            f"{self!r} would wait for itself: its directors hold each other in a cycle. "
            "Direct them all from one director, with Parallel(Direct(a, ...), Direct(b, ...))."
        )

    def __repr__(self) -> str:
        progress = ""
        if self._director is not None and not self.branches:
            progress = "queued"
        return format_call(self, self.actor, self.state, progress=progress)


def iter_holders(machine: StateMachine) -> Iterator[Direct]:
    """Yield the run that holds `machine`, then the runs that it displaced."""
    holder = machine.holder
    while holder is not None:
        yield holder
        holder = holder._displaced


def stop_actor(machine: StateMachine, context: object) -> None:
    """Stop the states that directors are running as an actor, then the actor's own `machine`."""
    machine.is_removed = True
    if machine.holder is None:
        return machine.stop(context)
    machine.holder._wake_queue()
    machines = [machine]
    for holder in iter_holders(machine):
        holder._invalidate_director()
        machines[:0] = holder.branches
    run_all(StateMachine.stop, machines, context)


def find_held_actors(machine: StateMachine) -> list[Any]:
    """Return the actors that are held by the states of `machine` and of its backgrounds."""
    states = [state for source in (machine, *machine.backgrounds) for state in source.stack]
    return [run.actor for run in _iter_direct_runs(states) if run.actor.machine.holder is run]


def _encloses(state: object, branch: StateMachine | None) -> bool:
    return isinstance(state, Branching) and branch in state.branches


def _iter_direct_runs(states: Iterable[object]) -> Iterator[Direct]:
    """Yield the started runs among `states` and inside their branches."""
    for state in states:
        if isinstance(state, Direct) and state._director is not None:
            yield state
        if isinstance(state, Branching):
            for branch in state.branches:
                yield from _iter_direct_runs(branch.stack)
