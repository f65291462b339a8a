"""Scripts in a scene whose pass is a loop in C behave as they do alone."""

import pytest

from t2sfsm import Actor, Call, RunawayError, Scene, Sequence, Tween, Wait, script
from t2sfsm.testing import Harness

DELAY_FRAMES = 10


@script
def count_frames(context, machine):
    while True:
        machine.owner.x += 1
        yield


@script
def run_after_delay(context, machine, child):
    for _ in range(DELAY_FRAMES):
        yield
    machine.owner.reply = yield child
    yield count_frames()


def create_crowd(state, size=60):
    """Return a harness, an actor that runs `state`, and the counting actors on both sides of it."""
    actors = [Actor() for _ in range(size)]
    for actor in actors:
        actor.x = 0
        actor.machine.push(state if actor is actors[size // 2] else count_frames())
    return Harness(Scene(*actors)), actors.pop(size // 2), actors


def test_script_end_replies_and_pass_continues():
    @script
    def answer(context, machine):
        for _ in range(DELAY_FRAMES):
            yield
        return 42

    harness, actor, others = create_crowd(run_after_delay(answer()))
    harness.step(25)
    assert (actor.reply, actor.x, {other.x for other in others}) == (42, 5, {25})


def test_falsy_state_is_run():
    class Empty:
        def __len__(self):
            return 0

        def update(self, context, machine):
            machine.reply("ran")

    harness, actor, _ = create_crowd(run_after_delay(Empty()))
    harness.step(DELAY_FRAMES + 1)
    assert actor.reply == "ran"


@pytest.mark.parametrize("value", [0, False, ""])
def test_falsy_non_state_is_rejected(value):
    harness, _, others = create_crowd(run_after_delay(value))
    with pytest.raises(TypeError, match="not a state"):
        harness.step(DELAY_FRAMES + 1)
    assert [other.x for other in others] == [DELAY_FRAMES + 1] * 30 + [DELAY_FRAMES] * 29


def test_script_that_modifies_its_stack_finishes_before_next_actor():
    @script
    def cancel_once(context, machine):
        for _ in range(DELAY_FRAMES):
            yield
        machine.defer(Call(lambda: seen.append([other.x for other in others])))
        machine.cancel(context)
        yield

    seen = []
    harness, _, others = create_crowd(cancel_once())
    harness.step(DELAY_FRAMES + 5)
    assert seen == [[DELAY_FRAMES + 1] * 30 + [DELAY_FRAMES] * 29]
    assert {other.x for other in others} == {DELAY_FRAMES + 5}


def test_script_can_remove_and_interrupt_other_actors():
    def modify_others():
        harness.game.scene.remove(others[30])
        others[31].machine.push(Wait(frames=3))
        harness.game.scene.remove(others[29])

    harness, _, others = create_crowd(run_after_delay(Call(modify_others)))
    harness.step(DELAY_FRAMES + 5)
    assert [other.x - DELAY_FRAMES for other in others[28:33]] == [5, 1, 0, 2, 5]


@pytest.mark.parametrize("size", [1, 60])
def test_script_waits_do_not_drift(size):
    @script
    def tick(context, machine):
        while True:
            yield Wait(0.07)
            machine.owner.x += 1
            yield Tween("y", 0, 0.03)
            yield Wait(0.06)
            yield Wait(0.04)

    harness, actor, _ = create_crowd(tick(), size)
    actor.y = 0
    harness.step(1200)
    assert actor.x == 100


def test_modifying_yielded_wait_does_not_affect_run():
    rest = Wait(frames=9)
    harness, actor, _ = create_crowd(run_after_delay(rest))
    harness.step(DELAY_FRAMES + 1)
    rest.frames = 1
    harness.step(2)
    assert repr(actor.machine.top) == "Wait(frames=9) [6 frames left]"


def test_yielded_wait_counts_towards_max_depth():
    harness, actor, _ = create_crowd(Sequence(run_after_delay(Wait(1)), Call(int)))
    actor.machine.max_depth = 2
    with pytest.raises(RunawayError):
        harness.step(DELAY_FRAMES + 1)


def test_wait_read_from_stack_reports_its_end():
    @script
    def two_waits(context, machine):
        yield Wait(frames=9)
        yield Wait(frames=9)

    harness, actor, _ = create_crowd(two_waits())
    harness.step(2)
    first = actor.machine.top
    harness.step(10)
    assert actor.machine.top is not first and repr(first) == "Wait(frames=9) [0 frames left]"


def test_wait_that_fails_to_start_stays_on_stack():
    wait = Wait(1e308)
    harness, actor, _ = create_crowd(run_after_delay(wait))
    with pytest.raises(OverflowError, match="In state Wait"):
        harness.step(DELAY_FRAMES + 1)
    assert actor.machine.top is wait
