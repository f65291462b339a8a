"""Running, cancelling and reporting errors in scripts."""

import gc
import traceback
from contextlib import nullcontext

import pytest

from t2sfsm import Actor, Call, Race, SaveError, Sequence, StateMachine, Wait, script
from t2sfsm.states import UnsaveableScriptWarning
from t2sfsm.testing import Harness


def run_frames(state, count):
    """The machine, and what the context has collected after each update."""
    machine, log, sizes = StateMachine(), [], []
    machine.push(state)
    for _ in range(count):
        machine.update(log)
        sizes.append(len(log))
    return machine, log, sizes


@script
def double(log, machine, number, *, plus=0):
    """Twice the number."""
    yield
    return number * 2 + plus


@script
def hold_lock(log, machine):
    log.append("lock")
    try:
        yield Wait(frames=3)
    finally:
        log.append("unlock")


def test_script_yields_children_waits_and_replies():
    @script
    def outer(log, machine):
        log.append((yield Call(int, "3")))
        log.append((yield double(log[0], plus=1)))
        log.append((yield))
        return "done"

    machine, log, sizes = run_frames(outer(), 3)
    assert (log, sizes, machine.result) == ([3, 7, None], [1, 2, 3], "done")


def test_yield_from_state_is_equivalent_to_yield():
    @script
    def outer(log, machine):
        log.append((yield from Call(int, "3")))
        log.append((yield from double(4)))
        log.append((yield from Race(Wait(frames=9), Wait(frames=1))))

    assert run_frames(outer(), 3)[1:] == ([3, 8, (1, None)], [1, 2, 3])


def test_context_parameter_is_reset_after_each_yield():
    @script
    def double_dt(dt, machine):
        while True:
            dt *= 2
            values.append(dt)
            yield

    values, actor = [], Actor()
    actor.machine.push(double_dt())
    for _ in range(4):
        actor.update(0.5)
    assert values == [1.0] * 4


def test_script_is_reusable():
    state = hold_lock()
    assert run_frames(Sequence(state, state), 7)[1] == ["lock", "unlock"] * 2


def test_finally_runs_once_on_cancel_and_lost_race():
    machine, log, _ = run_frames(hold_lock(), 2)
    machine.cancel(log)
    assert log == run_frames(Race(hold_lock(), Wait(frames=1)), 9)[1] == ["lock", "unlock"]


def test_unstarted_script_has_no_cleanup():
    machine, log, _ = run_frames(hold_lock(), 0)
    machine.cancel(log)
    assert log == []


def test_yield_during_cancel_raises():
    @script
    def lingering(log, machine):
        try:
            yield
        finally:
            yield Wait(1)

    machine, log, _ = run_frames(lingering(), 1)
    with pytest.raises(RuntimeError, match="must not yield"):
        machine.cancel(log)


def test_script_supports_methods_closures_and_private_names():
    total = 0

    class Base:
        def bonus(self):
            return 10

    class Knight(Base):
        __secret = 1

        @script
        def train(self, log, machine, days):
            nonlocal total
            for __day in range(days):
                total += super().bonus() + self.__secret + (yield double(__day))

    run_frames(Knight().train(2), 3)
    assert total == 24


def test_script_repr_shows_arguments_and_line():
    line = double.__wrapped__.__code__.co_firstlineno + 3
    assert (
        repr(run_frames(double(1, plus=2), 1)[0].top)
        == f"double(1, plus=2) [test_scripts.py:{line}]"
    )
    assert double.__doc__ == "Twice the number."


def test_failing_script_reports_its_line_and_is_dropped():
    @script
    def broken(log, machine):
        yield
        log.append(1 / 0)

    machine, log, _ = run_frames(Sequence(broken(), Call(int)), 1)
    with pytest.raises(ZeroDivisionError, match="In state broken") as caught:
        machine.update(log)
    last = traceback.extract_tb(caught.tb)[-1]
    assert (last.name, last.line) == ("broken", "log.append(1 / 0)")
    assert len(machine.stack) == 1


@script
def discard_script(log, machine):
    double(1)
    yield


@script
def discard_state(log, machine):
    Wait(1)
    yield


@script
def yield_uncalled_script(log, machine):
    yield hold_lock


@pytest.mark.parametrize(
    "state, hint",
    [
        (discard_script(), "Write `yield double(1)`"),
        (discard_state(), "Write `yield Wait(1)`"),
        (yield_uncalled_script(), "hold_lock()"),
    ],
)
def test_invalid_yield_raises_with_line_and_hint(state, hint):
    with pytest.raises(TypeError) as caught:
        run_frames(state, 1)
    assert hint in str(caught.value)
    assert state.function.__name__ in [frame.name for frame in traceback.extract_tb(caught.tb)]


def test_script_rejects_function_without_yield():
    with pytest.raises(TypeError, match=r"Call\(run_frames\)"):
        script(run_frames)


def in_comprehension(context, machine):
    return [letter for letter in str(1 + (yield double(5)))]  # noqa: C416


def in_chain(context, machine):
    return 1 < 2 < (yield double(2))


def in_except(context, machine):
    try:
        raise KeyError
    except KeyError:
        return (yield double(1))


@pytest.mark.parametrize(
    "function, result, reason",
    [
        (in_comprehension, ["1", "1"], r"test_scripts.py:\d+, inside an expression"),
        (in_chain, True, r"test_scripts.py:\d+, inside an expression"),
        (in_except, 2, r"test_scripts.py:\d+, inside an `except`"),
    ],
)
def test_unsupported_yield_warns_runs_and_fails_to_save(function, result, reason):
    with pytest.warns(UnsaveableScriptWarning, match=reason.partition("inside ")[2]):
        state = script(function)()
    assert_runs_but_fails_to_save(state, result, reason)


def test_script_without_source_runs_and_fails_to_save():
    names = {"double": double, "__name__": __name__}
    exec("def unseen(context, machine): return (yield double(1))", names)
    state = script(names["unseen"])()
    assert_runs_but_fails_to_save(state, 2, "<string>:1, whose source Python cannot find")


def assert_runs_but_fails_to_save(state, result, reason):
    actor = Actor()
    actor.machine.push(state)
    harness = Harness(actor)
    harness.step()
    with pytest.raises(SaveError, match=reason):
        harness.game.snapshot()
    harness.step()
    assert actor.machine.result == result


@script
def plain_finally(context, machine):
    try:
        yield Wait(frames=2)
    finally:
        machine.owner.layer += 1


@script
def finally_in_with(context, machine):
    yield
    with nullcontext():
        try:
            yield Wait(frames=1)
        finally:
            machine.owner.layer += 1


@pytest.mark.parametrize("function", [plain_finally, finally_in_with])
def test_run_discarded_by_load_skips_finally(function):
    actor = Actor()
    actor.machine.push(function())
    harness = Harness(actor)
    harness.step()
    saved = harness.game.snapshot()
    harness.step()
    harness.game.restore(saved)
    gc.collect()
    assert actor.layer == 0
    harness.step(2)
    assert actor.layer == 1
