"""Any program of pushes and suspends gives the trace of the second article's machine."""

from functools import partial
from types import SimpleNamespace

from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import StateMachine
from t2sfsm.machine import Scheduler
from t2sfsm.machine.reference import DEFAULT_LIMIT, ReferenceMachine
from tests.benchmarks.article import ArticleMachine

MACHINES, KINDS = 3, 4


class Model(ArticleMachine):
    def is_idle(self):
        return not self.states

    # The library's additions, in terms of the article's stack.

    def push_all(self, states):
        self.states += reversed(states)

    def enqueue(self, state):
        self.states.insert(0, state)

    def cancel(self, context):
        self.states.clear()

    def reply(self, value):
        pass

    @property
    def stack(self):
        return tuple(reversed(self.states))


class Rollback(Model):
    """The same, except that a state that raises leaves the stack as it found it."""

    def update(self, context):
        while self.states:
            before = self.states.copy()
            state = self.states.pop()
            self.suspend = False
            try:
                state.update(context, self)
            except ZeroDivisionError:
                self.states = before
                raise
            if self.suspend:
                break


class Scripted:
    """Does the next of its lists of operations entry time it runs."""

    def __init__(self, number, updates):
        self.number, self.updates = number, [*updates]

    def update(self, world, machine):
        world.trace.append(("ran", self.number, world.machines.index(machine)))
        for operation in self.updates.pop() if self.updates else ():
            world.apply_operation(operation, machine, self)


class World:
    def __init__(self, machine_type, programs):
        self.machines = [machine_type() for _ in range(MACHINES)]
        self.states = [Scripted(number, updates) for number, updates in enumerate(programs)]
        self.trace = []
        self.scheduler = Scheduler(self.machines)

    def apply_operation(self, operation, running_machine, running):
        name, machine_index, state_index = operation
        machine = running_machine if machine_index is None else self.machines[machine_index]
        state = running if state_index is None else self.states[state_index]
        match name:
            case "suspend":
                machine.reserve_suspend()
            case "push_all":
                machine.push_all([state, running])
            case "inspect":
                self.trace.append((machine.is_idle(), [entry.number for entry in machine.stack]))
            case "raise":
                raise ZeroDivisionError
            case _:
                getattr(machine, name)(state)

    def play(self, frames, step):
        for machine, state in zip(self.machines, self.states, strict=False):
            machine.push(state)
        for outside_operations in frames:
            for operation in outside_operations:
                self.apply_operation(operation, self.machines[0], self.states[0])
            try:
                step(self)
            except ZeroDivisionError:
                self.trace.append("raised")
            for machine in self.machines:
                self.apply_operation(("inspect", None, None), machine, None)
        return self.trace


def update_individually(world):
    for machine in world.machines:
        machine.update(world)


def update_with_scheduler(world):
    next(world.scheduler.iterate_passes(SimpleNamespace(context=world)))


def generate_operations(*names):
    machine_index = st.none() | st.integers(0, MACHINES - 1)
    state_index = st.none() | st.integers(0, KINDS - 1)
    return st.lists(st.tuples(st.sampled_from(names), machine_index, state_index), max_size=3)


def generate_programs(*names):
    suspend_only = st.just([("reserve_suspend", None, None)])
    suspend_and_more = generate_operations(*names).map(
        lambda more: [("reserve_suspend", None, None), *more]
    )
    updates = st.lists(
        suspend_only | suspend_and_more | generate_operations(*names), min_size=3, max_size=8
    )
    return st.lists(updates, min_size=KINDS, max_size=KINDS)


def generate_frames(*names):
    return st.lists(st.just([]) | generate_operations(*names), min_size=6, max_size=12)


ARTICLE_OPERATIONS = ("push", "reserve_suspend", "suspend", "inspect")
ALL_OPERATIONS = (*ARTICLE_OPERATIONS, "push_all", "enqueue", "cancel", "reply")


@settings(max_examples=80)
@given(
    generate_programs(*ARTICLE_OPERATIONS),
    generate_frames(*ARTICLE_OPERATIONS),
    st.sampled_from([update_individually, update_with_scheduler]),
)
def test_machine_trace_matches_article_machine(program, outside, step):
    expected = World(Model, program).play(outside, update_individually)
    assert World(StateMachine, program).play(outside, step) == expected
    create_reference = partial(ReferenceMachine, None, DEFAULT_LIMIT, DEFAULT_LIMIT)
    assert World(create_reference, program).play(outside, update_individually) == expected


@settings(max_examples=80)
@given(generate_programs(*ALL_OPERATIONS, "raise"), generate_frames(*ALL_OPERATIONS))
def test_additions_and_rollback_match_plain_stack(program, outside):
    expected = World(Rollback, program).play(outside, update_individually)
    assert World(StateMachine, program).play(outside, update_with_scheduler) == expected
