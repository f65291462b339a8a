"""A waiting actor is not updated, and this is unobservable."""

import gc
import sys
import weakref
from random import Random

import pytest

from t2sfsm import (
    Actor,
    Background,
    Call,
    Direct,
    Game,
    Parallel,
    Race,
    SaveError,
    Scene,
    Sequence,
    Signal,
    Wait,
    WaitFor,
    script,
)
from t2sfsm.testing import Harness
from tests.machine.test_fast_path import FinishScene, NextFrame, SleepingCounter


@script
def record_contexts(context, machine, contexts):
    while True:
        contexts.append(context)
        yield


def test_cached_script_receives_context_of_each_update():
    actor, contexts = Actor(), []
    actor.machine.push(record_contexts(contexts))
    scene = Scene(actor)
    first, second = Game(scene), Game(scene)
    for step in (first.step, first.step, lambda: actor.update(0.5), first.step, second.step):
        step()
    assert contexts == [first.context, first.context, 0.5, first.context, second.context]


def test_sleep_does_not_modify_reusable_original():
    actor, counter = Actor(), SleepingCounter(5)
    actor.machine.push(NextFrame(counter))
    Harness(actor).step(4)
    assert (counter.count, actor.machine.top.count) == (0, 3)


def record_wait_updates(game, frame_count):
    """Step `game`, and return the numbers of the frames in which a `Wait` ran."""
    frames = set()

    def record_call(frame, event, _):
        if event == "call" and frame.f_code is Wait._iterate_frames.__code__:
            frames.add(game.frame)

    sys.setprofile(record_call)
    try:
        for _ in range(frame_count):
            game.step()
    finally:
        sys.setprofile(None)
    return frames


@script
def wait_forever(context, machine):
    yield WaitFor(Signal())


@script
def wait_one_second(context, machine):
    yield Wait(1)


@pytest.mark.parametrize(
    "state",
    [
        Wait(1),
        wait_one_second(),
        Race(WaitFor(Signal()), Parallel(Wait(0), Wait(1))),
        Direct(Actor(), wait_one_second()),
    ],
    ids=repr,
)
def test_waiting_actor_is_not_updated(state):
    actor = Actor()
    actor.machine.push(state)
    assert record_wait_updates(Game(Scene(actor)), 70) == {0, 60}
    assert actor.machine.is_idle()


@pytest.mark.parametrize("state_class", [Parallel, Race])
def test_waiting_branches_are_not_updated(state_class):
    actor = Actor()
    actor.machine.push(state_class(record_contexts([]), *[Wait(1)] * 50))
    harness = Harness(actor)
    harness.step(2)
    assert not record_wait_updates(harness.game, 10)
    assert repr(actor.machine.top.branches[-1].top) == "Wait(1) [48 frames left]"


def test_waiting_backgrounds_are_not_updated():
    actor = Actor()
    actor.machine.push_all([Background(record_contexts([])), *[Background(Wait(1))] * 50])
    harness = Harness(actor)
    harness.step(2)
    assert not record_wait_updates(harness.game, 10)
    assert repr(actor.machine.backgrounds[-1].top) == "Wait(1) [48 frames left]"


def test_queued_director_is_not_updated(monkeypatch):
    target, directors, steps, update = Actor(), [Actor() for _ in range(5)], [], Direct.update
    for director in directors:
        director.machine.push(Direct(target, Wait(frames=20)))
    harness = Harness(Scene(target, *directors))
    harness.step(2)
    monkeypatch.setattr(Direct, "update", lambda *args: (steps.append(1), update(*args)))
    harness.step(10)
    assert not steps
    harness.step(100)
    assert all(director.machine.is_idle() for director in directors)


@pytest.mark.parametrize("visited", [True, False])
def test_actor_sleeps_again_after_changing_scene(visited):
    actor = Actor()
    actor.machine.push(Wait(frames=100))
    harness = Harness(Scene(actor))
    harness.step(2)
    cave = Scene(actor)
    if visited:
        cave.machine.push_all([Wait(frames=3), FinishScene()])
        harness.game.machine.push(cave)
    harness.step(8)
    assert not record_wait_updates(harness.game, 10)
    assert repr(actor.machine.top) == "Wait(frames=100) [80 frames left]"


def test_paused_scene_releases_removed_actor():
    scene = Scene()
    reference = weakref.ref(scene.add(Actor()))
    scene.remove(reference())
    gc.collect()
    assert reference() is None


def test_actor_can_replace_its_update_method():
    class SwitchingActor(Actor):
        def __init__(self):
            super().__init__()
            self.log, self.update = [], self.walk

        def walk(self, context):
            self.log.append("walk")
            self.update = self.rest

        def rest(self, context):
            self.log.append("rest")

    actor = SwitchingActor()
    Harness(actor).step(3)
    assert actor.log == ["walk", "rest", "rest"]


def test_game_rejects_modified_dt():
    game = Game(Scene())
    game.context.dt /= 4
    with pytest.raises(RuntimeError, match="slow motion"):
        game.step()


def test_directors_acquire_actor_in_arrival_order():
    target, served = Actor(), []
    customers = [Actor() for _ in range(6)]
    for number, customer in enumerate(customers):
        visit = Direct(target, Sequence(Call(served.append, number), Wait(frames=3)))
        customer.machine.push_all([Wait(frames=5 - number), visit])
    harness = Harness(Scene(target, *customers))
    harness.step(6)
    customers[2].machine.cancel(harness.game.context)
    harness.step(20)
    assert served == [5, 4, 3, 1, 0]


def test_readded_actor_wakes_later_actor_in_same_frame():
    def move_and_emit():
        scene.remove(mover)
        scene.add(mover)
        signal.emit()

    mover, sleeper, signal = Actor(), Actor(), Signal()
    mover.machine.push_all([Wait(frames=2), Call(move_and_emit)])
    sleeper.machine.push(WaitFor(signal))
    scene = Scene(mover, sleeper)
    Harness(scene).step(3)
    assert sleeper.machine.is_idle()


def test_actor_added_to_two_scenes_starts_next_frame():
    newcomer, scene = Actor(), Scene()
    newcomer.machine.push(Wait(frames=5))
    scene.machine.push_all([Call(scene.add, newcomer), Call(Scene, newcomer)])
    Harness(scene).step(2)
    assert repr(newcomer.machine.top) == "Wait(frames=5) [4 frames left]"


def test_failed_load_preserves_sleep_timers():
    actor = Actor()
    actor.machine.push(Wait(frames=10))
    game = Game(Scene(actor))
    game.step()
    saved = game.snapshot()
    for _ in range(4):
        game.step()
    game.step()
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SaveError):
        patch.setattr(Game, "after_load", lambda *args: 1 / 0)
        game.restore(saved)
    for _ in range(4):
        game.step()
    assert repr(actor.machine.stack) == "(Wait(frames=10) [0 frames left],)"


def test_scene_missing_from_save_updates_shared_actor():
    actor = Actor()
    game, cave = Game(Scene(actor)), Scene(actor)
    actor.machine.push(Wait(frames=3))
    actor.scene = game.scene
    saved = game.snapshot()
    game.machine.push(cave)
    for _ in range(9):
        game.step()
    game.restore(saved)
    game.machine.push(cave)
    game.step()
    assert repr(actor.machine.stack) == "(Wait(frames=3) [2 frames left],)"


def test_scaled_wait_sleeps():
    actor = Actor()
    actor.machine.push_all([Wait(1), Background(Wait(1))])
    actor.time_scale = 0.5
    assert record_wait_updates(Game(Scene(actor)), 250) == {0, 120, 240}


@pytest.mark.parametrize(
    "state",
    [
        WaitFor(Signal()),
        Race(WaitFor(Signal()), WaitFor(Signal())),
        Parallel(Wait(0), Race(Wait(90), wait_forever())),
        Background(Race(Wait(90), wait_forever())),
        Direct(Actor(), wait_forever()),
    ],
    ids=repr,
)
@pytest.mark.parametrize("disturbance", ["wake", "interruption", "actor scale", "scene scale"])
def test_disturbed_sleeper_sleeps_again(state, disturbance):
    actor = Actor()
    actor.machine.push(state)
    harness = Harness(actor)
    harness.step(3)
    match disturbance:
        case "wake":
            actor.machine.wake()
        case "interruption":
            actor.machine.push(Wait(frames=2))
        case "actor scale":
            actor.time_scale = 0.5
        case "scene scale":
            actor.scene.time_scale = 0.5
    harness.step(5)
    assert actor.machine.sleep_start is not None


@pytest.mark.parametrize("state", [Race(Wait(9), Wait(8)), Background(Wait(9))], ids=repr)
def test_state_from_host_loop_sleeps_after_joining_scene(state):
    actor = Actor()
    actor.machine.push(state)
    for _ in range(3):
        actor.update(1 / 60)
    harness = Harness(actor)
    harness.step(2)
    assert not record_wait_updates(harness.game, 10)


@pytest.mark.parametrize("in_pass", [False, True])
def test_crowd_woken_in_random_order_runs_in_scene_order(in_pass):
    actors = [Actor() for _ in range(3000)]
    order = []

    def wake_crowd():
        for index in Random(1).sample(range(len(actors)), len(actors)):
            actors[index].machine.push(Call(order.append, index))

    waker = Actor()
    harness = Harness(Scene(*actors[:10], waker, *actors[10:]))
    harness.step(3)
    if in_pass:
        waker.machine.push(Call(wake_crowd))
    else:
        wake_crowd()
    harness.step(2)
    first_index = 10 if in_pass else 0
    assert order == [*range(first_index, len(actors)), *range(first_index)]
