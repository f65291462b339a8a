import pytest

from t2sfsm import Actor, Call, Game, Parallel, Scene, StateMachine, Wait, script
from t2sfsm.testing import Harness, Trace


@script
def wait_then_call(context, machine):
    yield Wait(frames=2)
    yield Call(int)


def make_actor(name, *states):
    actor = Actor()
    actor.name = name
    actor.machine.push_all(states)
    return actor


def test_trace_numbers_machine_updates():
    machine = StateMachine()
    machine.push(wait_then_call())
    with Trace(machine) as trace:
        while not machine.is_idle():
            machine.update(None)
    assert trace.frames == {
        0: ["wait_then_call", "Wait"],
        1: ["Wait"],
        2: ["Wait", "wait_then_call", "Call", "wait_then_call"],
    }
    assert str(trace).splitlines()[:2] == [
        "   0 wait_then_call, pushed Wait wait_then_call",
        "   0 Wait, pushed Wait, suspended",
    ]


@pytest.mark.parametrize("inspector", [False, True])
def test_trace_records_sleeping_added_and_branch_machines(inspector):
    harness = Harness(make_actor("a", Wait(frames=9)), inspector=inspector)
    harness.step(3)
    trace = Trace(harness.game)
    harness.step()
    harness.game.scene.add(make_actor("b", Parallel(Call(int))))
    harness.step()
    trace.stop()
    harness.step()
    assert trace.frames == {3: ["Wait"], 4: ["Wait", "Parallel", "Parallel", "Call"]}
    assert [step.owner.name for step in trace.steps] == [*"aabbb"]


def test_trace_filters_actors_beside_inspector():
    first, second = make_actor("a", Call(int)), make_actor("b", Wait(1))
    game = Game(Scene(first, second), inspector=True)
    trace = Trace(game, second)
    game.step()
    game.step()
    assert trace.names == ["Wait", "Wait"]
    with pytest.raises(TypeError, match="a game, an actor or a machine"):
        Trace(Wait(1))


def test_trace_ends_with_state_that_raised():
    failing_actor = make_actor("a", Parallel(Call(int, "x")))
    trace = Trace(failing_actor)
    with pytest.raises(ValueError):
        failing_actor.update(None)
    assert trace.names[-1] == "Call"
    failing_actor.machine.push(Wait(frames=1))
    failing_actor.update(None)
    assert trace.steps[-1].suspended
