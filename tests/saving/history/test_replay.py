"""Replays, and saves of random programs."""

import os

import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import (
    Actor,
    Call,
    Direct,
    Game,
    Parallel,
    Race,
    Repeat,
    Scene,
    Sequence,
    Signal,
    Tween,
    Wait,
    WaitFor,
    WaitPress,
    script,
)
from t2sfsm.game import Fade
from t2sfsm.saving import Recorder, Replay, ReplayError, first_difference
from t2sfsm.testing import Harness
from tests.saving.samples import inn


class Puppet(Actor):
    def __init__(self):
        super().__init__()
        self.x, self.log, self.bell = 0.0, [], Signal()


@script
def guarded(context, machine, child):
    machine.defer(Call(machine.owner.log.append, "deferred"))
    try:
        for turn in range(2):
            machine.owner.log.append((turn, (yield child), context.rng.random()))
    finally:
        machine.owner.log.append(context.frame)


@script
def spawn(context, machine, child):
    puppet = context.scene.add(Puppet())
    puppet.machine.push(child)
    try:
        yield Wait(frames=3)
    finally:
        context.scene.remove(puppet)


@script
def visit(context, machine):
    scene = Scene(transition=Fade(0.03))
    scene.machine.push_all([Wait(frames=1), Call(scene.finish, "back")])
    return (yield scene)


LEAVES = ["frames", "seconds", "tween", "wait", "ring", "press", "direct", "visit"]
BRANCHES = ["sequence", "parallel", "race", "repeat", "guarded", "spawn"]
PROGRAMS = st.recursive(
    st.tuples(st.sampled_from(LEAVES), st.integers(1, 4)),
    lambda inner: st.tuples(st.sampled_from(BRANCHES), st.lists(inner, min_size=1, max_size=3)),
    max_leaves=8,
)


def build_state(program, extra):
    kind, part = program
    if kind in BRANCHES:
        children = [build_state(child, extra) for child in part]
        if kind in ("sequence", "parallel", "race"):
            return {"sequence": Sequence, "parallel": Parallel, "race": Race}[kind](*children)
        wrap = {"repeat": lambda state: Repeat(state, 2), "guarded": guarded, "spawn": spawn}
        return wrap[kind](Sequence(*children))
    return {
        "frames": Wait(frames=part),
        "seconds": Wait(part / 30),
        "tween": Tween("x", part, part / 60),
        "wait": WaitFor(extra.bell),
        "ring": Call(extra.bell.emit, part),
        "press": WaitPress("confirm"),
        "direct": Direct(extra, Tween("x", -part, part / 60)),
        "visit": visit(),
    }[kind]


@settings(max_examples=15)
@given(st.lists(PROGRAMS, min_size=1, max_size=3), st.sets(st.integers(0, 14)), st.integers(0, 15))
def test_random_program_reloads_replays_and_rewinds_exactly(programs, presses, target):
    def create_game():
        extra, puppets = Puppet(), [Puppet() for _ in programs]
        extra.machine.push(Repeat(Wait(frames=4)))
        for puppet, program in zip(puppets, programs, strict=True):
            puppet.machine.push(build_state(program, extra))
        game = Game(Scene(*puppets, extra), size=(4, 4), seed=1, rewind=True)
        game.history.interval = 4
        return game

    harness, reloaded = Harness(create_game()), Harness(create_game())
    recorder, snapshots = Recorder(harness.game), [harness.game.snapshot()]
    for frame in range(15):
        reloaded.game.restore(reloaded.game.snapshot())
        for player in (harness, reloaded):
            if frame in presses:
                player.press("confirm")
            else:
                player.step()
        snapshots.append(harness.game.snapshot())
        assert first_difference(snapshots[-1], reloaded.game.snapshot()) is None
    replay, other = recorder.stop(), create_game()
    replay.play(other)
    other.restore(snapshots[target])
    harness.game.history.go_to(target)
    for game in (other, harness.game):
        assert first_difference(snapshots[target], game.snapshot()) is None


def test_replay_reports_first_differing_frame_and_field(monkeypatch):
    class Walker(Actor):
        x = 0

        def update(self, context):
            self.x += 1 + (str(context.frame) == os.environ.get("EXTRA_STEP_FRAME"))

    harness = Harness(Walker())
    recorder = Recorder(harness.game)
    harness.step(9)
    monkeypatch.setenv("EXTRA_STEP_FRAME", "4")
    with pytest.raises(ReplayError, match=r"frame 5: .*Walker>\.x: expected 5, found 6"):
        recorder.stop().play(Game(Scene(Walker())))


def test_replay_includes_loads_and_rewinds_and_writes_no_slot(tmp_path):
    harness = Harness(inn.make_game(rewind=True))
    recorder = Recorder(harness.game, check_every=5)
    for step_name in inn.moves(harness):
        if step_name == "yarn-menu":
            for action in ("quick_save", "rewind", "confirm", "quick_load"):
                harness.press(action)
    recorder.stop().save(tmp_path / "replay.json")
    game = inn.make_game(rewind=True, save_folder=tmp_path / "saves")
    Replay.load(tmp_path / "replay.json").play(game)
    assert inn.outcome(game) == inn.outcome(harness.game)
    assert not game.slots.names() and not game.settings.read


class DrawCounter(Actor):
    draw_count = 0

    def draw(self, surface):
        self.draw_count += 1


@pytest.mark.parametrize("caller_draws", [False, True])
def test_replay_repeats_draws_that_modify_state(tmp_path, caller_draws):
    game, surface = Game(Scene(DrawCounter())), pygame.Surface((8, 8))
    recorder = Recorder(game)
    for frame in range(6):
        game.step()
        for _ in range(1 + frame % 2):
            game.draw(surface)
    recorder.stop().save(tmp_path / "replay.json")
    counter = DrawCounter()
    game = Game(Scene(counter))
    for _ in Replay.load(tmp_path / "replay.json").frames(game):
        if caller_draws:
            game.draw(surface)
    assert counter.draw_count == 9
