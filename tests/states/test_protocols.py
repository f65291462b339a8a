"""User-defined states can be reusable, sleep, and have branches."""

from dataclasses import dataclass

import pytest

from t2sfsm import Actor, Call, Race, Repeat, Sequence, StateMachine, Wait, saveable
from t2sfsm.states import Branching, DroppedOnError, Reusable, Sleeping
from t2sfsm.testing import Harness


@saveable
@dataclass
class Fuse(Sleeping):
    left: int
    updates: int = 0

    def update(self, context, machine):
        self.updates += 1
        if self.left:
            self.left -= 1
            machine.reserve_suspend(self)

    def frames_to_sleep(self):
        return self.left

    def skip_frames(self, frames):
        self.left -= frames


class Sparkler(Fuse):
    pass


class All(Branching):
    def step(self, context, machine):
        ended = [self.update_branch(branch, context) for branch in self.branches]
        return all(ended)


@saveable
class SleepingAll(All, Sleeping):
    pass


def start_actor(*states):
    actor = Actor()
    actor.machine.push_all(states)
    return actor.machine, Harness(actor)


@pytest.mark.parametrize("state_class, updates", [(Fuse, 2), (Sparkler, 21)])
def test_sleeping_is_not_inherited(state_class, updates):
    fuse = state_class(20)
    machine, harness = start_actor(fuse)
    harness.step(20)
    assert machine.top.left == 0
    harness.step()
    assert (machine.is_idle(), fuse.updates) == (True, updates)


def test_wake_after_change_gives_no_extra_update():
    after = Sparkler(100)
    fuse = Fuse(5)
    machine, harness = start_actor(fuse, after)
    harness.step()
    fuse.left = 0
    machine.wake()
    harness.step(20)
    assert after.updates == 20


@pytest.mark.parametrize("state_class, updates", [(SleepingAll, 1), (All, 10)])
def test_branching_sleeps_only_if_it_lists_sleeping(state_class, updates):
    machine, harness = start_actor(state_class(Fuse(20), Wait(1)))
    harness.step(10)
    assert machine.top.branches[0].top == Fuse(10, updates)


def test_no_branch_runs_after_actor_is_cancelled():
    machine, log = StateMachine(), []
    machine.push(All(Call(machine.cancel, None), Call(log.append, "late")))
    machine.update(None)
    assert (log, machine.is_idle()) == ([], True)


@pytest.mark.parametrize("slots", [False, True])
def test_reusable_runs_have_separate_progress(slots):
    @dataclass(slots=slots)
    class Count(Reusable):
        done: int = 0

        def update(self, log, machine):
            run = self if self.done else self.new_run()
            run.done += 1
            log.append(run.done)
            if run.done < 2:
                machine.push(run)

    machine, log, count = StateMachine(), [], Count()
    machine.push_all([count, count, Repeat(Sequence(count), 2)])
    machine.update(log)
    assert log == [1, 2] * 4


def test_dropped_on_error_state_is_not_restored():
    class Fragile(DroppedOnError):
        def update(self, context, machine):
            raise KeyError

    machine = StateMachine()
    rest = Wait(1)
    machine.push_all([Fragile(), rest])
    with pytest.raises(KeyError):
        machine.update(0.1)
    assert machine.stack == (rest,)


def test_fractional_sleep_frames_are_rounded_down():
    class FractionalFuse(Fuse, Sleeping):
        def frames_to_sleep(self):
            return self.left - 0.5

    machine, harness = start_actor(FractionalFuse(10))
    harness.step(11)
    assert machine.is_idle()


def test_sleeping_branches_are_saved():
    machine, harness = start_actor(SleepingAll(Fuse(20), Wait(frames=5)))
    harness.step(3)
    saved = harness.game.snapshot()
    harness.step(30)
    harness.game.restore(saved)
    harness.step(17)
    assert not machine.is_idle()
    harness.step()
    assert machine.is_idle()


def test_branching_can_be_a_dataclass():
    @dataclass
    class Both(Branching):
        first: object
        second: object

        def __post_init__(self):
            super().__init__(self.first, self.second)

        def step(self, context, machine):
            ended = [self.update_branch(branch, context) for branch in self.branches]
            return all(ended)

    log, machine = [], StateMachine()
    machine.push(Both(Call(log.append, 1), Call(log.append, 2)))
    machine.update(0.1)
    assert log == [1, 2] and machine.is_idle()


def test_branching_dataclass_without_states_raises_with_hint():
    @dataclass
    class MissingStates(Branching):
        child: object

    machine = StateMachine()
    machine.push(MissingStates(Wait(1)))
    with pytest.raises(TypeError, match="in a dataclass, in __post_init__"):
        machine.update(0.1)


def test_race_calls_overriding_update_branch():
    class CountingRace(Race):
        def update_branch(self, branch, context):
            updated_branches.append(branch)
            return super().update_branch(branch, context)

    updated_branches = []
    machine, harness = start_actor(CountingRace(Wait(frames=9), Wait(frames=3)))
    harness.step(4)
    assert (len(updated_branches), machine.result) == (8, (1, None))


def test_race_does_not_compare_a_context_without_time():
    class Incomparable:
        __eq__ = __ne__ = None

    machine = StateMachine()
    machine.push(Race(Wait(frames=2)))
    for _ in range(3):
        machine.update(Incomparable())
    assert machine.is_idle()
