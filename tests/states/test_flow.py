"""Sequences, branches, waiting states and `Direct`."""

from dataclasses import dataclass
from itertools import permutations

import pytest

from t2sfsm import (
    Actor,
    Call,
    Direct,
    Parallel,
    Race,
    Repeat,
    RunawayError,
    Sequence,
    Signal,
    Wait,
    WaitFor,
    WaitPress,
    WaitUntil,
    script,
)
from t2sfsm.testing import Harness


@dataclass
class Walk:
    """A user's mutable state: a step a frame, logged under the owner's name."""

    steps: int

    def update(self, log, machine):
        if self.steps:
            self.steps -= 1
            log.append(machine.owner.name)
            machine.reserve_suspend(self)


@dataclass
class Log:
    message: str

    def update(self, log, machine):
        log.append(self.message)


@dataclass
class Guarded:
    """Runs a state with a clean-up that logs `message`."""

    message: str
    state: object

    def update(self, log, machine):
        machine.defer(Log(self.message))
        machine.push(self.state)


class CancelActor:
    def update(self, log, machine):
        machine.owner.machine.cancel(log)


def create_actor(name, *states):
    actor = Actor()
    actor.name = name
    actor.machine.push_all(states)
    return actor


def run_frames(count, *actors):
    """What actor frame logs, with spaces inside a frame and bars between frames."""
    logs = [[] for _ in range(count)]
    for log in logs:
        for actor in actors:
            actor.update(log)
    return "|".join(map(" ".join, logs))


def reply_after(frames, value):
    return Sequence(Wait(frames=frames), Call(str, value))


@pytest.mark.parametrize(
    "state, waits, reply",
    [
        (Call(divmod, 7, 2), 0, (3, 1)),
        (Sequence(), 0, None),
        (Sequence(reply_after(1, "a"), reply_after(2, "b")), 3, "b"),
        (Sequence(reply_after(1, "a"), Wait(frames=1)), 2, None),
        (Repeat(reply_after(2, "a"), times=3), 6, None),
        (Repeat(reply_after(2, "a"), times=0), 0, None),
        (Parallel(), 0, ()),
        (Parallel(reply_after(3, "a"), Wait(frames=1), reply_after(0, "c")), 3, ("a", None, "c")),
        (Race(reply_after(3, "a"), reply_after(2, "b"), reply_after(2, "c")), 2, (1, "b")),
        (
            Race(Parallel(reply_after(1, "a"), Guarded("", reply_after(2, "b"))), Walk(9)),
            2,
            (0, ("a", "b")),
        ),
        (Direct(Actor(), Sequence(reply_after(1, "a"), reply_after(1, "b"))), 2, "b"),
    ],
    ids=repr,
)
def test_stock_state_has_same_duration_and_reply_on_every_run(state, waits, reply):
    runner = create_actor("a")
    for _ in range(2):
        runner.machine.push(state)
        run_frames(waits, runner)
        assert not runner.machine.is_idle()
        run_frames(1, runner)
        assert (runner.machine.is_idle(), runner.machine.result) == (True, reply)


@pytest.mark.parametrize("wrapper", [Sequence, Parallel, Race, lambda state: Repeat(state, 1)])
def test_mutable_child_is_copied_for_each_round(wrapper):
    assert run_frames(20, create_actor("a", Repeat(wrapper(Walk(3)), times=4))).count("a") == 12


def test_child_copy_supports_copy_method_and_slots():
    @dataclass
    class Route:
        stops: list

        def __copy__(self):
            return Route([*self.stops])

        def update(self, log, machine):
            log.append(self.stops.pop())

    @dataclass(slots=True)
    class Once:
        message: str

        def update(self, log, machine):
            log.append(self.message)
            self.message = "used"

    assert (
        run_frames(1, create_actor("a", Repeat(Sequence(Route(["x"]), Once("y")), 2))) == "x y x y"
    )


def test_child_is_copied_at_start_and_push_never_copies():
    walk = Walk(1)
    runner = create_actor("a", Sequence(Wait(frames=1), walk), walk)
    run_frames(1, runner)
    walk.steps = 2
    assert (run_frames(5, runner), walk.steps) == ("a|a|a|a|", 0)


def test_loop_without_suspend_raises_runaway_error():
    runner = create_actor("a", Repeat(Parallel(Call(int))))
    runner.machine.max_steps = 100
    with pytest.raises(RunawayError, match="Repeat"):
        run_frames(1, runner)


def test_repr_shows_call_and_progress():
    runner = create_actor(
        "a", Repeat(Sequence(Race(Walk(2), WaitPress("x")), Call(print, "b")), times=2)
    )
    expected = "Repeat(Sequence(Race(Walk(steps=2), WaitPress('x')), Call(print, 'b')), times=2)"
    assert repr(runner.machine.top) == expected
    runner = create_actor("a", Repeat(Sequence(Parallel(Walk(2), Log("x")), Log("y"))))
    run_frames(1, runner)
    progress = [repr(state).rpartition(" [")[2] for state in runner.machine.stack]
    assert progress == ["1 running]", "1 of 2]", "round 1]"]


@pytest.mark.parametrize(
    "create, hint",
    [
        (lambda: Call(0), r"Call\(f, x\)"),
        (lambda: Sequence([Walk(1)]), r"Sequence\(\*states\)"),
        (lambda: Parallel(Walk), r"Walk\(\)"),
        (lambda: Repeat(Walk(1), Walk(2)), r"Repeat\(Sequence"),
        (lambda: Race(), "at least one"),
        (lambda: Direct(Walk(1), Actor()), "must be an Actor"),
        (lambda: WaitPress(32), r"game\.bind"),
        (lambda: create_actor("a", WaitPress("confirm")).update(0.1), "in a Game"),
        (lambda: WaitFor(bool), "WaitUntil"),
        (lambda: WaitUntil(False), "a function of the context"),
    ],
)
def test_invalid_arguments_raise_with_hint(create, hint):
    with pytest.raises((TypeError, ValueError), match=hint):
        create()


class TestCancelling:
    def test_race_losers_clean_up_before_next_state(self):
        race = Race(Guarded("lost", Walk(9)), Guarded("won", Wait(frames=1)), Guarded("x", Walk(9)))
        assert run_frames(3, create_actor("a", race, Log("next"))) == "a a|a won lost x next|"

    def test_cancel_reaches_nested_branches_innermost_first(self):
        other = create_actor("b", Walk(1))
        inner = Race(Direct(other, Guarded("1", Walk(9))))
        runner, log = (
            create_actor("a", Guarded("4", Parallel(Guarded("2", inner), Guarded("3", Walk(9))))),
            [],
        )
        assert run_frames(1, runner, other) == "b a"
        runner.machine.cancel(log)
        assert log == ["1", "2", "3", "4"]
        assert run_frames(2, runner, other) == "b|"

    def test_branch_that_cancels_its_actor_stops(self):
        inner = Parallel(Guarded("inner", Sequence(CancelActor(), Log("never"))), Log("never"))
        runner = create_actor(
            "a", Guarded("outer", Parallel(Sequence(inner, Log("never")), Walk(9)))
        )
        assert run_frames(2, runner) == "inner outer|"

    def test_branch_can_interrupt_its_actor(self):
        runner = create_actor("a")
        interrupt = Call(runner.machine.push, Sequence(Log("interruption"), Call(int)))
        runner.machine.push(Parallel(interrupt, reply_after(0, "b")))
        assert (run_frames(1, runner), runner.machine.result) == ("interruption", (None, "b"))

    def test_exception_in_branch_preserves_stack(self):
        queue = []
        runner = create_actor(
            "a", Parallel(Sequence(Call(queue.pop), Walk(1)), reply_after(1, "b"))
        )
        with pytest.raises(IndexError):
            run_frames(1, runner)
        queue.append(1)
        assert (run_frames(2, runner), runner.machine.result) == ("a|", (None, "b"))


class TestWaiting:
    def test_wait_until_polls_with_context(self):
        waiter = create_actor("a", WaitUntil(lambda log: "go" in log), Log("done"))
        assert run_frames(3, create_actor("b", Wait(frames=1), Log("go")), waiter) == "|go done|"

    def test_wait_press_consumes_one_press(self):
        runner = create_actor("a", WaitPress("confirm"), WaitPress("confirm"))
        harness = Harness(runner)
        harness.press("cancel")
        harness.press("confirm")
        harness.step(3)
        assert len(runner.machine.stack) == 1

    def test_started_wait_for_retains_first_value(self):
        signal = Signal()
        wait = WaitFor(signal)
        plain, interrupted, late = (
            create_actor("a", wait),
            create_actor("b", wait),
            create_actor("c", wait),
        )
        run_frames(1, plain, interrupted)
        interrupted.machine.push(reply_after(1, "interruption"))
        signal.emit(1)
        signal.emit(2)
        run_frames(2, plain, interrupted, late)
        assert (plain.machine.result, interrupted.machine.result) == (1, 1)
        assert repr(late.machine.stack) == "(WaitFor(Signal()) [waiting],)"

    def test_cancelled_wait_for_unsubscribes(self):
        signal = Signal()
        run_frames(10, create_actor("a", Repeat(Race(WaitFor(signal), Wait(frames=1)), times=5)))
        assert not signal._waiting


class TestDirect:
    def test_direct_holds_then_resumes_target_stack(self):
        guard = create_actor("g", Log("1"), Wait(frames=1), Log("2"), Wait(frames=1), Log("3"))
        director = create_actor("d", Wait(frames=1), Direct(guard, Walk(2)), Log("cut"))
        assert run_frames(5, director, guard) == "1|g|g|cut 2|3"

    def test_second_director_waits_in_queue(self):
        guard = create_actor("g")
        first = create_actor("1", Direct(guard, Sequence(Walk(2), Log("first"))))
        second = create_actor("2", Direct(guard, Sequence(Log("second"), Walk(1))))
        assert run_frames(4, first, second, guard) == "g|g|first second g|"

    @pytest.mark.parametrize("order", [*permutations(range(3))])
    def test_target_does_not_run_between_queued_directors(self, order):
        guard = create_actor("g", Wait(frames=1), Log("own"))
        actors = [guard, *(create_actor("d", Direct(guard, Walk(1))) for _ in range(2))]
        log = run_frames(6, *(actors[index] for index in order))
        assert log.replace("|", " ").split() == ["g", "g", "own"]

    def test_looping_directors_alternate_in_arrival_order(self):
        guard = create_actor("g")
        turns = [Repeat(Direct(guard, Sequence(Log(message), Wait(frames=2)))) for message in "123"]
        log = run_frames(14, *(create_actor("d", turn) for turn in turns))
        assert log.replace("|", "").startswith("123123")

    @pytest.mark.parametrize("wrapper", [Sequence, Parallel])
    @pytest.mark.parametrize("reason", ["cancelled", "interrupted", "held"])
    def test_inactive_director_is_skipped_in_queue(self, reason, wrapper):
        guard = create_actor("g", Log("free"))
        first, second = (create_actor("d", wrapper(Direct(guard, Walk(1)))) for _ in range(2))
        run_frames(1, first, second, guard)
        if reason == "cancelled":
            second.machine.cancel([])
        elif reason == "interrupted":
            second.machine.push(Wait(frames=9))
        else:
            run_frames(1, create_actor("boss", Direct(second, Wait(frames=9))))
        assert run_frames(1, first, second, guard) == "free"

    def test_parallel_directs_of_one_actor_run_in_sequence(self):
        guard = create_actor("g")
        both = Parallel(Direct(guard, Walk(1)), Direct(guard, Walk(1)))
        assert run_frames(3, create_actor("d", both)) == "g|g|"

    def test_directing_self_runs_state_directly(self):
        runner = create_actor("a")
        runner.machine.push(Direct(runner, Direct(runner, Walk(1))))
        assert run_frames(2, runner) == "a|"

    def test_interruption_can_direct_already_held_actor(self):
        guard = create_actor("g", Log("free"))
        director = create_actor("d", Direct(guard, Sequence(Walk(1), Log("first"), Walk(1))))
        run_frames(1, director, guard)
        director.machine.push(Direct(guard, Sequence(Log("second"), Walk(1))))
        assert run_frames(3, director, guard) == "second g|first g|free"

    def test_director_cycle_raises(self):
        x, y = create_actor("x"), create_actor("y")
        first = create_actor("1", Direct(x, Sequence(Wait(frames=1), Direct(y, Walk(1)))))
        second = create_actor("2", Direct(y, Sequence(Wait(frames=1), Direct(x, Walk(1)))))
        with pytest.raises(RuntimeError, match="cycle"):
            run_frames(3, first, second)

    @pytest.mark.parametrize("wrapper", [Sequence, Parallel])
    def test_cycle_through_interrupted_director_raises(self, wrapper):
        x, y = create_actor("x"), create_actor("y")
        first = create_actor("1", wrapper(Direct(x, Walk(9))))
        second = create_actor("2", Direct(y, Direct(x, Walk(1))))
        run_frames(1, first, second)
        first.machine.push(wrapper(Direct(y, Walk(1))))
        with pytest.raises(RuntimeError, match="cycle"):
            run_frames(1, first, second)

    def test_directing_own_director_raises(self):
        director = create_actor("d")
        director.machine.push(Direct(create_actor("g"), Direct(director, Walk(1))))
        with pytest.raises(RuntimeError, match="cycle"):
            run_frames(1, director)

    def test_failing_directed_script_releases_actor(self):
        @script
        def broken(log, machine):
            yield 1 / 0

        guard = create_actor("g", Walk(1))
        director = create_actor("d", Direct(guard, broken()))
        with pytest.raises(ZeroDivisionError):
            run_frames(1, director)
        assert run_frames(1, director, guard) == "g"
