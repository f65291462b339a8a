"""Random nestings of states give the same results on the fast path as in the reference loop.

The expected results come from the same world with a scheduler that updates every member, and with
no cached iterators. States push, cancel, remove actors, change time scales, raise and read stacks
at random, and the game is saved and restored at random.
"""

from dataclasses import dataclass
from itertools import count
from math import inf
from random import Random

import pytest

from t2sfsm import (
    Actor,
    Background,
    Direct,
    Exclusive,
    Game,
    Parallel,
    Race,
    Repeat,
    Scene,
    Sequence,
    Signal,
    Skippable,
    StateMachine,
    Tween,
    Wait,
    WaitFor,
    WaitPress,
    WaitUntil,
    saveable,
    script,
)
from t2sfsm.machine import OUTDATED
from t2sfsm.machine.scheduler import UNCACHED
from t2sfsm.saving import first_difference
from t2sfsm.stage import ActionEvent
from t2sfsm.states import Branching, Reusable, Sleeping

FRAME_COUNT = 50


class PlainScheduler:
    """Runs a reference update for every member in every pass."""

    is_running = False

    def __init__(self, members, allows_sleep=True):
        self.tokens = {member: object() for member in members}

    def add(self, member):
        self.tokens[member] = object()

    def remove(self, member):
        del self.tokens[member]

    def set_allows_sleep(self, allows_sleep):
        pass

    def is_in_pass(self):
        return self.is_running

    def iter_members(self):
        for member, token in [*self.tokens.items()]:
            if self.tokens.get(member) is token:
                yield member

    def iterate_passes(self, machine):
        for member in self.iter_members():
            member.finish_update(UNCACHED, machine.context, False)
        yield None

    def get_sleep_frames(self):
        return 0


class PlainSceneScheduler(PlainScheduler):
    is_stale = False
    added_members = ()
    applied_scale = 1.0

    def __init__(self, members, time_scale):
        super().__init__(members)
        self.time_scale = time_scale

    def set_time_scale(self, scale):
        self.time_scale = scale

    def invalidate(self, member):
        pass

    def run_pass(self, machine):
        context = machine.context
        dt = context.dt
        context.scene.machine.scheduler = self  # which tells the scene that it has been activated
        self.is_running = True
        try:
            for member in self.iter_members():
                self.applied_scale = self.time_scale
                context.dt = dt if member.scene_scheduler is None else dt * self.time_scale
                if context.dt:
                    member.finish_update(UNCACHED, context, False)
        finally:
            self.is_running = False
            self.applied_scale = self.time_scale
            context.dt = dt


class InjectedError(Exception):
    pass


class OverridingActor(Actor):
    def update(self, context):
        log(context, f"{self.name} called with {context.dt}")
        super().update(context)


class RealTimeActor(Actor):
    follows_scene_time = False


def log(context, message):
    context.game.data["log"].append(f"{context.frame}: {message}")


@saveable
@dataclass
class Disturb:
    """Logs its update, then applies a random operation to an actor."""

    def update(self, context, machine):
        log(context, f"{machine.owner} received {machine.result} with {context.dt}")
        apply_random_operation(context, context.rng)


@saveable
@dataclass
class RepushSelf:
    """A state class that runs for `frames_left` frames."""

    frames_left: int

    def update(self, context, machine):
        log(context, f"{self} with {context.dt}")
        self.frames_left -= 1
        if context.rng.random() < 0.1:
            inspect_or_modify(context, machine)
        if self.frames_left > 0 and self.frames_left % 3:
            machine.reserve_suspend(self)
        elif self.frames_left > 0:
            machine.push(self)
            if context.rng.random() < 0.1:
                inspect_or_modify(context, machine)
            machine.reserve_suspend()
        if context.rng.random() < 0.1:
            inspect_or_modify(context, machine)


@saveable
@dataclass
class SleepingCounter(Sleeping, Reusable):
    """Counts to `total`, and can sleep from its third frame."""

    total: int
    count: int = 0

    def update(self, context, machine):
        if self.count < self.total:
            run = self if self.count else self.new_run()
            run.count += 1
            machine.reserve_suspend(run)

    def frames_to_sleep(self):
        return self.total - self.count if self.count > 2 else 0

    def skip_frames(self, frames):
        self.count += frames


@saveable
@dataclass
class NextFrame:
    state: object

    def update(self, context, machine):
        machine.reserve_suspend(self.state)


@saveable
class UntilFirstEnds(Branching, Sleeping):
    def step(self, context, machine):
        results = [self.update_branch(branch, context) for branch in self.branches]
        return results[0]


@saveable
class FinishScene:
    def update(self, context, machine):
        machine.owner.finish()


@saveable
def is_randomly_true(context):
    if context.rng.random() < 0.05:
        apply_random_operation(context, context.rng)
    return context.rng.random() < 0.1


@script
def run_with_cleanup(context, machine, child):
    try:
        yield child
        yield Disturb()
        yield Wait(frames=3)
    finally:
        log(context, "clean-up")


@script
def act_every_frame(context, machine, frames, child):
    try:
        for _ in range(frames):
            for _ in range(context.rng.choice([0, 0, 4])):  # long enough for steady passes
                yield
            if context.rng.random() < 0.3:
                inspect_or_modify(context, machine)
            if context.rng.random() < 0.06:
                log(context, f"child replied {(yield child)}")
            log(context, f"script with {context.dt} received {(yield)}")
        return frames
    finally:
        log(context, "script ended")


@script
def patrol(context, machine, lap_count):
    rng = context.rng
    for _ in range(lap_count):
        for _ in range(rng.randrange(3)):
            log(context, "step")
            yield
        yield Wait(rng.random() / 10) if rng.random() < 0.7 else Wait(frames=rng.randrange(5))
        if rng.random() < 0.2:
            inspect_or_modify(context, machine)
        if rng.random() < 0.1:
            yield Tween("x", 0, 0.04)
        if rng.random() < 0.2:
            yield call_child(rng.choice([Wait(0.03), Tween("x", 9, 0.01), RepushSelf(3)]))


@script
def call_child(context, machine, child):
    yield child
    if context.rng.random() < 0.3:
        inspect_or_modify(context, machine)


def inspect_or_modify(context, machine):
    match context.rng.randrange(9):
        case 0:
            log(context, f"{machine.updating} {machine.is_idle()} {machine.stack}")
        case 1:
            log(context, f"{machine.top} {machine.result} {machine.root.stack}")
        case 2:
            machine.push(Disturb())
        case 3:
            machine.reserve_suspend()
        case 4:
            machine.reply("early")
        case 5:
            machine.owner.time_scale = context.rng.choice([0.5, 1, 1, 2])
        case _:
            apply_random_operation(context, context.rng)


def create_random_state(data, rng, depth=3):
    def child():
        return create_random_state(data, rng, depth - rng.choice([1, 2]))

    leaves = [
        lambda: Wait(frames=rng.randrange(7)),
        lambda: Wait(rng.random() / 8),
        lambda: Tween("x", rng.randrange(99), rng.random() / 8, hurry=rng.random() < 0.2),
        lambda: WaitFor(rng.choice(data["signals"])),
        lambda: WaitUntil(is_randomly_true),
        lambda: WaitPress("confirm"),
        lambda: RepushSelf(rng.randrange(8)),
        lambda: Repeat(NextFrame(SleepingCounter(rng.randrange(9))), times=2),
        *[lambda: patrol(rng.randrange(1, 9))] * 2,
    ]
    composites = [
        lambda: Sequence(child(), Disturb()),
        lambda: Sequence(Disturb(), child()),
        lambda: Repeat(Sequence(Wait(frames=rng.randrange(1, 5)), Disturb()), times=4),
        lambda: Parallel(child(), child()),
        lambda: Parallel(*(Sequence(child(), Disturb()) for _ in range(3))),
        lambda: Parallel(*(Wait(rng.random() / 4) for _ in range(6)), child()),
        *[lambda: Race(child(), child())] * 2,
        lambda: UntilFirstEnds(child(), child()),
        *[lambda: Direct(rng.choice(data["actors"]), child())] * 2,
        lambda: run_with_cleanup(child()),
        *[lambda: act_every_frame(rng.randrange(12), child())] * 2,
        lambda: Background(Sequence(child(), Disturb())),
        lambda: Sequence(*(Background(child()) for _ in range(3))),
        lambda: Exclusive(rng.randrange(2), child()),
        lambda: Skippable(child()),
    ]
    if depth > 0:
        return rng.choice(leaves + composites)()
    return rng.choice(leaves)()


def is_updating(actor):
    return any(machine.updating for machine in (actor.machine, *actor.machine.backgrounds))


def apply_random_operation(context, rng):
    game, scene = context.game, context.scene
    data = game.data
    actor = rng.choice(data["actors"])
    match rng.randrange(20):
        case 0 | 1 | 2:
            actor.machine.push_all([create_random_state(data, rng), Disturb()])
        case 3:
            actor.machine.enqueue(Disturb())
        case 4 | 5:
            rng.choice(data["signals"]).emit(context.frame)
        case 6:
            scene.remove(actor)
        case 7 | 8:
            if rng.random() < 0.5:
                scene.remove(actor)
            scene.add(actor).machine.push(create_random_state(data, rng))
        case 9:
            actor.machine.cancel(context)
        case 10 | 11:
            log(context, f"{actor.machine.is_idle()} {actor.machine.stack} {actor.x}")
        case 12 if not is_updating(actor) and rng.random() < 0.3:
            actor.update(context)
        case 13 if rng.random() < 0.3:
            raise InjectedError
        case 14 if len(game.scenes) == 1 and rng.random() < 0.5:
            overlay = Scene(actor)
            overlay.machine.push_all([Disturb(), Wait(frames=4), Disturb(), FinishScene()])
            game.machine.push(overlay)
        case 15 | 16:
            actor.time_scale = rng.choice([0, 0.3, 0.5, 1, 1, 2])
        case 17 | 18:
            if rng.random() < 0.2 and not any(map(is_updating, data["actors"])):
                actor.follows_scene_time = not actor.follows_scene_time
                scene.time_scale = 7  # a change of scale applies that
            scene.time_scale = rng.choice([0, 0.25, 1, 1, 1, 3])
        case 19:
            actor.x += 5


def play_random_world(seed, reloads_every_frame=False):
    """Return the log, and the snapshots of a few frames. A snapshot makes sleepers catch up."""
    rng = Random(seed)
    actors = [Actor(), Actor(), OverridingActor(), Actor(), RealTimeActor(), Actor()]
    # With enough idle actors, the scene drops the slots of sleepers.
    idle_actors = [Actor() for _ in range(seed % 2 * 12)]
    game = Game(Scene(*actors, *idle_actors), seed=seed, rewind=False)
    game.data = {"actors": actors, "signals": [Signal("a"), Signal("b")], "log": []}
    for actor, name in zip(actors, "ABCDEF", strict=True):
        actor.name, actor.x = name, 0
        lap = Sequence(create_random_state(game.data, rng), Disturb(), Wait(frames=2))
        actor.machine.push(Repeat(lap))
    snapshots = [game.snapshot()]
    for _ in range(FRAME_COUNT):
        has_raised = False
        action = rng.choice(["skip", "confirm", *["unbound"] * 8])
        try:
            game.step([ActionEvent(action), ActionEvent(action, False)])
            if rng.random() < 0.3:
                apply_random_operation(game.context, rng)
        except InjectedError:
            log(game.context, "raised")
            has_raised = True
        except RuntimeError as error:
            if "cycle" not in str(error) and "already updating" not in str(error):
                raise
            break
        if reloads_every_frame and not has_raised:  # a failed frame is not over
            game.restore(game.snapshot())
        if rng.random() < 0.03:
            snapshots.append(game.snapshot())
        if rng.random() < 0.02:
            game.restore(rng.choice(snapshots))
    return game.data["log"], [*snapshots, game.snapshot()]


def assert_paths_agree(seed, monkeypatch):
    with monkeypatch.context() as patch:
        if seed % 3:  # so that small schedulers drop and restore slots too
            patch.setattr("t2sfsm.machine.scheduler._MIN_DROPPED_SLOTS", 1)
            patch.setattr("t2sfsm.machine.scheduler._MOVES_PER_RESTORED_SLOT", seed % 3 - 1)
        actual_log, actual_snapshots = play_random_world(seed)
    with monkeypatch.context() as patch:
        patch.setattr("t2sfsm.stage.scene.SceneScheduler", PlainSceneScheduler)
        patch.setattr("t2sfsm.machine.compound.Scheduler", PlainScheduler)
        patch.setattr("t2sfsm.machine.fast_path.TRACED_STEPS", inf)  # only the reference loop runs
        patch.setattr(StateMachine, "_create_compound_iterator", lambda machine: None)
        patch.setattr(StateMachine, "_iterate_in_place", lambda *_: (OUTDATED for _ in count()))
        expected_log, expected_snapshots = play_random_world(seed)
    assert actual_log == expected_log, seed
    for expected, actual in zip(expected_snapshots, actual_snapshots, strict=True):
        assert first_difference(expected, actual) is None, seed


@pytest.mark.parametrize("first_seed", [0, 20, 40])
def test_fast_path_matches_reference_in_random_worlds(first_seed, monkeypatch):
    for seed in range(first_seed, first_seed + 20):
        assert_paths_agree(seed, monkeypatch)


def assert_reloads_are_unobservable(seed):
    expected_log, expected_snapshots = play_random_world(seed)
    actual_log, actual_snapshots = play_random_world(seed, reloads_every_frame=True)
    assert actual_log == expected_log, seed
    assert first_difference(expected_snapshots[-1], actual_snapshots[-1]) is None, seed


def test_reloading_every_frame_changes_nothing_in_random_worlds():
    for seed in range(6):
        assert_reloads_are_unobservable(seed)


@pytest.mark.slow
def test_reloading_every_frame_changes_nothing_in_many_random_worlds():
    for seed in range(6, 80):
        assert_reloads_are_unobservable(seed)


@pytest.mark.slow
def test_fast_path_matches_reference_in_many_random_worlds(monkeypatch):
    for seed in range(60, 600):
        assert_paths_agree(seed, monkeypatch)
