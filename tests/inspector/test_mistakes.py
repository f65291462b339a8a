"""Common first mistakes, each of which raises an error with a hint or shows in the inspector."""

import pytest

from t2sfsm import Actor, Game, RunawayError, Scene, Wait, script
from t2sfsm.testing import Harness


class NeverSuspends:
    def update(self, context, machine):
        machine.push(self)


class NeverRepushes:
    def update(self, context, machine):
        machine.reserve_suspend()


class StarvesChild:
    def update(self, context, machine):
        machine.push(Wait(1))
        machine.reserve_suspend(self)


def run_states(*states, frames=5):
    actor = Actor()
    actor.machine.push_all(states)
    harness = Harness(actor, inspector=True)
    harness.step(frames)
    return harness


def get_panel_text(harness):
    harness.screenshot()
    return "\n".join(str(row) for _, row, _ in harness.game.inspector.panel.rows)


def test_missing_suspend_raises_runaway_error():
    actor = Actor()
    actor.machine.push(NeverSuspends())
    with pytest.raises(RunawayError, match=r"repeating NeverSuspends.*reserve_suspend\(self\)"):
        Harness(actor).step()


def test_missing_push_shows_ended_state():
    harness = run_states(NeverRepushes())
    for text in (get_panel_text(harness), harness.tree()):
        assert "Actor  idle" in text and "NeverRepushes  ended in frame 0" in text
        assert "reserve_suspend(self)" in text


def test_missing_push_above_other_state_shows_when_selected():
    harness = run_states(NeverRepushes(), Wait(1))
    (harness.game.inspector.selected,) = harness.game.scene.actors
    assert "NeverRepushes  ended in frame 0" in get_panel_text(harness)


def test_missing_push_is_recorded_in_first_scene_frame():
    @script
    def chapters(context, machine, scene):
        yield scene

    actor = Actor()
    actor.machine.push(NeverRepushes())
    game = Game(Scene(), inspector=True)
    game.machine.push(chapters(Scene(actor)))
    Harness(game).step(2)
    assert "NeverRepushes  ended in frame 0" in game.inspector.tree()


def test_repeated_starvation_shows_warning():
    text = get_panel_text(run_states(StarvesChild(), frames=20))
    assert (
        "StarvesChild starves a new child every frame" in text and "push_all([child, self])" in text
    )
    assert "21 deep" in text and "Wait(1)  ×20" in text


def test_single_starvation_shows_warning():
    class Opens:
        started = False

        def update(self, context, machine):
            if not self.started:
                self.started = True
                machine.push(Wait(1))
            machine.reserve_suspend(self)

    harness = run_states(Opens())
    assert "Opens starves the Wait that it pushed" in get_panel_text(harness)
    assert "push_all([child, self])" in get_panel_text(harness)
    harness.game.scene.actors[0].machine.cancel(harness.game.context)
    assert "starves" not in get_panel_text(harness)


def test_starvation_is_detected_for_new_instance_and_script():
    class Renews:
        def update(self, context, machine):
            machine.push(Wait(1))
            machine.reserve_suspend(Renews())

    @script
    def pushes(context, machine):
        machine.push(Wait(1))
        while True:
            yield

    assert "Renews starves a new child every frame" in get_panel_text(run_states(Renews()))
    assert "To run one: yield child" in get_panel_text(run_states(pushes()))


def test_deferred_cleanup_is_not_starvation():
    @script
    def defer_cleanup(context, machine):
        machine.defer(Wait(0))
        while True:
            yield

    assert "To run one" not in get_panel_text(run_states(defer_cleanup()))


def test_correct_states_show_no_hint():
    class Calls:
        def update(self, context, machine):
            machine.push_all([Wait(frames=1), self])

    assert "self" not in get_panel_text(run_states(Calls(), frames=20)) + get_panel_text(
        run_states(Wait(frames=1))
    )


def test_missing_super_init_raises_with_hint():
    class Hero(Actor):
        def __init__(self):
            self.health = 3

    with pytest.raises(RuntimeError, match=r"super\(\).__init__\(\) at the start of Hero"):
        Scene(Hero())


def test_script_call_without_yield_raises_with_hint():
    @script
    def bow(context, machine):
        yield Wait(1)

    @script
    def greet(context, machine):
        bow()
        yield Wait(1)

    with pytest.raises(TypeError, match=r"Write `yield bow\(\)`"):
        run_states(greet())
