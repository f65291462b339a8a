"""The machine's pushes, replies, clean-ups and errors."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

from t2sfsm import Call, RunawayError, StateMachine, Wait, script


@dataclass
class Log:
    """Notes its name, and its reply if it has one, in the context."""

    name: str

    def update(self, log, machine):
        log.append(self.name if machine.result is None else (self.name, machine.result))


@dataclass
class Do:
    action: object

    def update(self, log, machine):
        self.action(machine)


def create_reply_state(value):
    return Do(lambda machine: machine.reply(value))


def create_machine(*states, **keywords):
    machine = StateMachine("the knight", **keywords)
    machine.push_all(states)
    return machine


def run_frames(machine, count):
    logs = [[] for _ in range(count)]
    for log in logs:
        machine.update(log)
    return logs


def raise_key_error(machine=None):
    raise KeyError("lost")


def test_update_runs_states_until_one_suspends():
    machine = create_machine(Log("a"), Log("b"), Do(StateMachine.reserve_suspend), Log("c"))
    assert run_frames(machine, 3) == [["a", "b"], ["c"], []]
    assert machine.is_idle()


def test_push_adds_on_top_and_enqueue_at_bottom():
    machine = create_machine(Log("a"))
    machine.enqueue(Log("last"))
    machine.push(Log("first"))
    assert machine.stack == (Log("first"), Log("a"), Log("last"))
    assert machine.top == Log("first")
    assert machine.owner == "the knight"


def test_running_state_is_off_the_stack():
    class Peek:
        def update(self, log, machine):
            log.append((machine.stack, machine.top, machine.is_idle(), machine.updating))
            machine.reserve_suspend(self)

    assert run_frames(create_machine(Peek()), 3) == [[((), None, True, True)]] * 3


class TestReplies:
    def test_reply_reaches_only_the_state_below(self):
        assert run_frames(create_machine(create_reply_state(1), Log("a"), Log("b")), 1) == [
            [("a", 1), "b"]
        ]

    def test_reply_survives_suspend(self):
        machine = create_machine(Do(lambda m: (m.reply(0), m.reserve_suspend())), Log("a"))
        assert run_frames(machine, 2) == [[], [("a", 0)]]

    @pytest.mark.parametrize("value, expected", [(1, ("a", 1)), (None, "a")])
    def test_reply_survives_interruption(self, value, expected):
        machine = create_machine(Do(lambda m: (m.reply(value), m.reserve_suspend())), Log("a"))
        run_frames(machine, 1)
        machine.push_all([create_reply_state(2), Log("interruption"), create_reply_state(3)])
        assert run_frames(machine, 1) == [[("interruption", 2), expected]]

    @pytest.mark.parametrize("value, expected", [(1, ("a", 1)), (None, "a")])
    def test_reply_survives_cleanups(self, value, expected):
        machine = create_machine(Log("a"))
        machine.defer(create_reply_state(2))
        machine.defer(create_reply_state(3))
        machine.push(create_reply_state(value))
        assert run_frames(machine, 1) == [[expected]]

    def test_idle_machine_retains_last_reply_until_push(self):
        machine = create_machine(create_reply_state(1))
        run_frames(machine, 2)
        assert machine.result == 1
        machine.push(Log("a"))
        assert run_frames(machine, 1) == [["a"]]
        assert machine.result is None


class TestCleanups:
    def create_guarded_machine(self, *states):
        machine = create_machine(Log("after"))
        machine.defer(Log("outer"))
        machine.defer(Log("inner"))
        machine.push_all(states)
        return machine

    def test_deferred_states_run_when_states_above_end(self):
        machine = self.create_guarded_machine(Wait(frames=1))
        assert run_frames(machine, 2) == [[], ["inner", "outer", "after"]]

    def test_cancel_runs_cleanups_once_innermost_first(self):
        machine, log = self.create_guarded_machine(Wait(frames=9)), []
        machine.update(log)
        machine.cancel(log)
        machine.cancel(log)
        assert log == ["inner", "outer"]
        assert machine.is_idle()

    @pytest.mark.parametrize(
        "failing_state, error, message",
        [(Wait(frames=1), RuntimeError, "suspended"), (Do(raise_key_error), KeyError, "lost")],
    )
    def test_failing_cleanup_raises_after_others_run(self, failing_state, error, message):
        machine, log = self.create_guarded_machine(), []
        machine.defer(failing_state)
        with pytest.raises(error, match=message):
            machine.cancel(log)
        assert log == ["inner", "outer"]
        assert machine.is_idle()

    def test_running_state_can_cancel_its_machine(self):
        class Quit:
            def update(self, log, machine):
                machine.push(Log("too early"))
                machine.cancel(log)
                log.append("returning")
                machine.push(Log("stays"))

        assert run_frames(self.create_guarded_machine(Quit()), 1) == [
            ["returning", "inner", "outer", "stays"]
        ]

    def test_stop_cancels_later_pushes(self):
        def stop(machine):
            machine.stop(None)
            machine.defer(Log("late"))
            machine.push(Log("never"))

        machine = self.create_guarded_machine(Do(stop))
        assert run_frames(machine, 2) == [["late", "inner", "outer"], []]

    def test_unwind_stops_at_marker(self):
        marker = Log("marker")
        machine = self.create_guarded_machine(marker)
        machine.defer(Log("above"))
        machine.push_all([Do(lambda m: m.unwind(marker, None)), Log("skipped")])
        assert run_frames(machine, 1) == [["above", "marker", "inner", "outer", "after"]]

    def test_unwind_to_missing_marker_preserves_stack(self):
        machine = create_machine(Log("a"))
        with pytest.raises(ValueError, match="not on the stack"):
            machine.unwind(Log("b"), None)
        assert machine.stack == (Log("a"),)


class PushSelf:
    def update(self, log, machine):
        log.append("spin")
        machine.push(self)


class TestErrors:
    def test_max_steps_error_names_states_and_preserves_stack(self):
        spin, log = PushSelf(), []
        machine = create_machine(spin, Log("a"))
        with pytest.raises(RunawayError, match=r"the knight.*100,000.*PushSelf.*reserve_suspend"):
            machine.update(log)
        assert len(log) == 100_000
        assert machine.stack == (spin, Log("a"))

    def test_limits_are_inclusive(self):
        assert run_frames(create_machine(*[Log("a")] * 5, max_steps=5, max_depth=5), 1) == [
            ["a"] * 5
        ]

    def test_max_depth_error_reports_child_pushed_every_frame(self):
        class PushChildEveryFrame:
            def update(self, log, machine):
                machine.push(Log("child"))
                machine.reserve_suspend(self)

        machine = create_machine(PushChildEveryFrame(), max_depth=10)
        run_frames(machine, 9)
        with pytest.raises(RunawayError, match=r"the knight.*child.*push_all\(\[child, self\]\)"):
            run_frames(machine, 1)
        assert len(machine.stack) == 11

    def test_exception_rolls_back_and_gets_note(self):
        def modify_and_raise(machine):
            machine.enqueue(Log("x"))
            machine.cancel(None)
            machine.push(Log("y"))
            raise_key_error()

        machine, log = create_machine(Log("a")), []
        machine.defer(Log("clean-up"))
        machine.push(Do(modify_and_raise))
        before = machine.stack
        with pytest.raises(KeyError) as caught:
            machine.update(log)
        assert machine.stack == before
        assert log == []
        (note,) = caught.value.__notes__
        assert all(
            part in note
            for part in ("the knight", "modify_and_raise", "defer(Log(name='clean-up'))")
        )

    def test_broken_repr_does_not_mask_exception(self):
        class Broken(Do):
            __repr__ = None

        with pytest.raises(KeyError, match="In state Broken"):
            run_frames(create_machine(Broken(raise_key_error)), 1)

    @pytest.mark.parametrize("earlier", [0, 2])
    def test_reentrant_update_raises(self, earlier):
        machine = create_machine(Wait(frames=earlier), Do(lambda m: m.update(None)))
        with pytest.raises(RuntimeError, match="already updating"):
            run_frames(machine, 3)


class Yields:
    def update(self, context, machine):
        yield


class OneArgument:
    def update(self, context):
        pass


@script
def patrol(context, machine):
    yield


@pytest.mark.parametrize("method", ["push", "enqueue", "defer", "push_all"])
@pytest.mark.parametrize(
    "invalid_state, hint",
    [
        (PushSelf, "push(PushSelf())"),
        (None, "push(Wait(1))"),
        (Yields(), "@script"),
        (Yields().update(None, None), "@script"),
        (patrol, "push(patrol())"),
        (raise_key_error, "Call(raise_key_error)"),
        ([Call(print)], "push_all"),
        (OneArgument(), "def update(self, context, machine)"),
        ({}, "def update(self, context, machine)"),
        ("attack", "def update(self, context, machine)"),
    ],
)
def test_push_rejects_non_state_with_corrected_call(method, invalid_state, hint):
    machine = StateMachine()
    with pytest.raises(TypeError) as caught:
        getattr(machine, method)(
            [PushSelf(), invalid_state] if method == "push_all" else invalid_state
        )
    assert hint in str(caught.value)
    assert machine.is_idle()


def test_observer_receives_each_state_and_its_pushes():
    class RecordingObserver(list):
        keeps_awake = True

        def before(self, machine, state):
            self.append(type(state))

        def after(self, machine, state, pushed, suspended):
            self.append((len(pushed), suspended))

    machine, observer = create_machine(Wait(frames=2), Log("a")), RecordingObserver()
    run_frames(machine, 1)
    machine.observe(observer)
    run_frames(machine, 2)
    assert observer == [Wait, (1, True), Wait, (0, False), Log, (0, False)]


def test_machine_and_states_import_without_pygame():
    code = "import sys; from t2sfsm import Actor, Scene, Wait; sys.exit('pygame' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
