import pygame
import pytest

from t2sfsm import Actor, Game, Repeat, Scene, Sequence, Wait, WaitPress, get_current_game, script
from t2sfsm.dialogue import PauseScene
from t2sfsm.game import AutoSave, Fade
from t2sfsm.testing import Harness


@script
def count_frames(context, machine):
    try:
        while True:
            machine.owner.frame_count += 1
            yield
    finally:
        context.game.data["cleanup_count"] = context.game.data.get("cleanup_count", 0) + 1


class Hud(Actor):
    name = "hud"

    def __init__(self):
        super().__init__()
        self.frame_count = 0
        self.machine.push(count_frames())

    def draw(self, surface):
        surface.fill((0, 100, 0), (0, 0, 2, 2), special_flags=pygame.BLEND_RGB_ADD)


def create_game():
    game = Game(Scene(background="black"), size=(320, 240), seed=0)
    game.add_global_actor(Hud())
    return game


def get_hud_green(harness):
    return harness.screenshot().get_at((0, 0)).g


@pytest.mark.parametrize("background", [None, "black"])
@pytest.mark.parametrize("change", ["push", "replace", "suspend"])
def test_global_actor_runs_and_draws_once_in_top_scene(change, background):
    harness = Harness(create_game())
    game = harness.game
    hud, next_scene = game.scene.find("hud"), Scene(background=background)
    harness.step(2)
    if change == "push":
        game.machine.push(next_scene)
    else:
        game.scene.replace(next_scene, keep=change == "suspend")
        harness.step()  # the scene ends in this frame, without updating its actors
    for frame in range(3, 6):
        harness.step()
        assert (hud.frame_count, hud.scene, get_hud_green(harness)) == (frame, next_scene, 100)
    assert game.data == {}
    game.close()
    assert game.data == {"cleanup_count": 1}


def test_global_actor_returns_to_covered_scene():
    harness = Harness(create_game())
    world, battle = harness.game.scene, Scene(background="black")
    harness.game.machine.push(battle)
    harness.step()
    battle.finish()
    harness.step(3)
    assert (battle.find("hud"), world.find("hud").frame_count) == (None, 3)


def test_global_actor_is_drawn_in_both_halves_of_transition():
    harness = Harness(create_game())
    harness.game.scene.replace(Scene(background="black", transition=Fade(8 / 60)))
    levels = []
    for _ in range(8):
        harness.step()
        levels.append(get_hud_green(harness))
    assert levels == pytest.approx([75, 50, 25, 0, 25, 50, 75, 100], abs=2)


def test_global_actor_does_not_run_in_menu_or_custom_title():
    harness = Harness(create_game())
    world = harness.game.scene
    hud = world.find("hud")
    harness.game.machine.push(PauseScene())
    harness.step(5)
    assert hud.frame_count == 0
    title = Scene(background="black")
    title.can_save = False
    harness.choose("Resume")
    world.replace(title)
    harness.step(2)
    frame_count = hud.frame_count
    harness.step(5)
    assert (hud.frame_count, get_hud_green(harness)) == (frame_count, 0)
    title.replace(Scene())
    harness.step(2)
    assert hud.frame_count == frame_count + 1


def test_pause_key_and_autosave_work_in_stopped_battle_scene():
    harness = Harness(Scene())
    game = harness.game
    game.add_global_actor(Actor()).machine.push(AutoSave(1))
    game.add_global_actor(Actor()).machine.push(Repeat(Sequence(WaitPress("pause"), PauseScene())))
    harness.step()
    battle = Scene()
    battle.time_scale = 0
    game.scene.replace(battle)
    harness.step(65)
    assert "auto" in game.slots
    for _ in range(2):
        harness.press("pause")
        harness.choose("Resume")
        harness.step(3)
        assert game.scene is battle


def test_removed_global_actor_does_not_return():
    harness = Harness(create_game())
    harness.step()
    hud = harness.game.scene.find("hud")
    hud.scene.remove(hud)
    harness.game.scene.replace(Scene())
    harness.step(3)
    assert (harness.game.scene.actors, harness.game.data) == ((), {"cleanup_count": 1})


@script
def visit_battle(context, machine):
    yield Wait(frames=2)
    battle = Scene(background="black", transition=Fade(2 / 60))
    battle.machine.push(finish_soon())
    context.game.add_global_actor(Hud())
    yield battle


@script
def finish_soon(context, machine):
    yield Wait(frames=2)
    context.scene.finish()


def test_global_actors_save_on_every_frame():
    def create_battle_game():
        game = create_game()
        game.scene.machine.push(visit_battle())
        return game

    harness = Harness(create_battle_game())
    harness.check_saves(12, fresh=create_battle_game)
    assert len(harness.game.scene.actors) == 2


def test_get_current_game_prefers_active_game_over_latest():
    class Probe(Actor):
        def update(self, context):
            games.append(get_current_game())

        def draw(self, surface):
            games.append(get_current_game())

        def after_load(self):
            games.append(get_current_game())

    games = []
    first = Game(Scene(Probe()))
    snapshot = first.snapshot()
    latest = Game(Scene())
    first.restore(snapshot)
    first.step()
    first.screenshot()
    assert games == [first] * 3
    assert get_current_game() is latest


def test_global_actor_added_to_menu_runs_there_and_survives_it():
    harness = Harness(create_game())
    world, menu = harness.game.scene, PauseScene()
    hud = menu.add(world.find("hud"))
    harness.game.machine.push(menu)
    harness.step(5)
    assert hud.frame_count == 5
    assert get_hud_green(harness) >= 100
    harness.choose("Resume")
    harness.step(2)
    assert (hud.scene, hud.frame_count, harness.game.data) == (world, harness.game.frame, {})
