"""Starting and ending a playthrough at a `TitleScene`."""

from functools import partial

import pygame
import pytest

from t2sfsm import Actor, Game, Repeat, Scene, Sequence, WaitPress, get_current_game
from t2sfsm.dialogue import MenuScene, PauseScene, TitleScene
from t2sfsm.testing import Harness

INVENTORY = ["sword"]


class Hud(Actor):
    def __init__(self, name):
        super().__init__()
        self.name = name
        self.score = 0


def create_world(gold=10):
    game = get_current_game()
    game.data["gold"] = game.data.get("gold", 0) + gold
    game.add_global_actor(Hud("playthrough hud"))
    INVENTORY.append("map")
    return Scene(background="navy")


def create_title():
    return TitleScene(create_world, title="Test")


@pytest.fixture(autouse=True)
def reset_inventory():
    yield
    INVENTORY[:] = ["sword"]


def create_harness(title=None, **options):
    game = Game(title or create_title(), **options)
    game.data["day"] = 1
    pause_menu = PauseScene(title=create_title)
    game.add_global_actor(Hud("hud")).machine.push(Repeat(Sequence(WaitPress("pause"), pause_menu)))
    return Harness(game)


def return_to_title(harness):
    harness.press("pause")
    harness.choose("Title screen")
    harness.step()
    if harness.options == ["No", "Yes"]:
        harness.choose("Yes")
    harness.step()


def test_new_game_resets_previous_playthrough():
    harness = create_harness()
    game = harness.game
    for _ in range(3):
        harness.choose("New game")
        harness.step(2)
        assert (game.data, INVENTORY) == ({"day": 1, "gold": 10}, ["sword", "map"])
        assert [actor.name for actor in game.scene.actors] == ["hud", "playthrough hud"]
        assert game.scene.find("hud").score == 0
        game.data["day"] = game.scene.find("hud").score = 9
        game.settings.extra["has_won"] = True
        return_to_title(harness)
        assert (game.data, INVENTORY) == ({"day": 1}, ["sword"])
        assert game.settings.extra == {"has_won": True}


def test_continue_restores_playthrough_after_reset(tmp_path):
    harness = create_harness(save_folder=tmp_path)
    harness.choose("New game")
    harness.step(2)
    harness.game.data["gold"] = harness.game.scene.find("playthrough hud").score = 99
    harness.game.save("1")
    return_to_title(harness)
    for loaded in (harness, create_harness(save_folder=tmp_path)):
        loaded.choose("Continue")
        loaded.step(2)
        scores = [(actor.name, actor.score) for actor in loaded.game.scene.actors]
        assert scores == [("hud", 0), ("playthrough hud", 99)]
        assert (loaded.game.data["gold"], INVENTORY) == (99, ["sword", "map"])


class BonusTitle(TitleScene):
    def labels(self, game):
        return ["Bonus", *super().labels(game)]

    def choose(self, context, label):
        if label == "Bonus":
            return self.begin_playthrough(context, partial(create_world, 500))
        return super().choose(context, label)


def test_title_subclass_begins_playthrough_from_extra_row():
    harness = create_harness(BonusTitle(create_world, title="Test"))
    harness.choose("Bonus")
    assert harness.game.data["gold"] == 500


@pytest.mark.parametrize("logo_size", [(60, 30), (3000, 1500)])
def test_title_draws_logo_within_screen(logo_size):
    logo = pygame.Surface(logo_size)
    logo.fill("red")
    harness = Harness(TitleScene(create_world, title="Test\nSubtitle", logo=logo))
    harness.step()
    mask = pygame.mask.from_threshold(harness.screenshot(), "red", (9, 9, 9))
    (rect,) = mask.get_bounding_rects()
    assert rect.width == pytest.approx(2 * rect.height, abs=2)
    assert 0 < rect.top < rect.bottom < 240 and rect.width >= 60


class Shop(MenuScene):
    can_save = True

    def labels(self, game):
        return ["Buy"]

    def choose(self, context, label):
        context.game.data["bought"] = True


def test_quick_save_works_in_user_menu_only_above_saveable_scene():
    harness = Harness(Scene())
    harness.game.machine.push(Shop())
    harness.choose("Buy")
    harness.press("quick_save")
    harness.press("cancel")
    harness.press("quick_load")
    assert (harness.options, harness.game.data) == (["Buy"], {"bought": True})

    title_harness = Harness(Shop())
    title_harness.step()
    title_harness.press("quick_save")
    assert title_harness.game.slots.names() == []
