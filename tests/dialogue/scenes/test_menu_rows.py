"""The rows of a user's menu, and of the slot menus."""

import pygame
import pytest

from t2sfsm import Game, Option, Say, Scene, Style, TextWindow, markup, saveable
from t2sfsm.dialogue import (
    ControlsScene,
    LoadScene,
    MenuScene,
    PauseScene,
    SaveScene,
    SettingsScene,
    TitleScene,
)
from t2sfsm.dialogue.scenes.confirm import ConfirmScene, Quit
from t2sfsm.dialogue.screens import canvas
from t2sfsm.languages import WORDS, read_ui_strings
from t2sfsm.saving import Recorder
from t2sfsm.testing import Harness
from tests.dialogue.helpers import capture_color_mask

PRICES = {"Crown": 99, "Potion": 3, "Shield": 4}


@saveable
class Shop(MenuScene):
    def labels(self, game):
        rows = [Option(name, enabled=price <= game.data["gold"]) for name, price in PRICES.items()]
        return [Option("Secret", hidden=True), *rows, "Back"]

    def choose(self, context, label):
        if label == "Back":
            self.close()
        else:
            context.game.data["gold"] -= PRICES[label]


class FixedMenu(MenuScene):
    def __init__(self, *rows):
        super().__init__()
        self.rows = rows

    def labels(self, game):
        return self.rows

    def choose(self, context, label):
        context.game.data["chosen"] = label


def open_menu(menu, **game_options):
    harness = Harness(Game(Scene(background="black"), **game_options))
    harness.game.data["gold"] = 5
    harness.step()
    harness.game.machine.push(menu)
    harness.step(2)
    return harness


def get_focused_row(harness):
    return harness.options[harness.game.scene.focus]


def test_focus_skips_disabled_and_hidden_rows():
    harness = open_menu(Shop())
    assert harness.options == ["Crown", "Potion", "Shield", "Back"]
    assert get_focused_row(harness) == "Potion"
    harness.press("up")
    assert get_focused_row(harness) == "Back"


def test_disabled_row_cannot_be_chosen():
    shop = Shop()
    harness = open_menu(shop)
    harness.click(shop.rect_of(harness.game, "Crown").center)
    assert harness.game.data["gold"] == 5
    for _ in range(3):  # the first purchase disables the row
        harness.press("confirm")
        harness.step()
    assert (harness.game.data["gold"], get_focused_row(harness)) == (2, "Potion")


def test_disabled_row_is_dimmed():
    shop = Shop()
    harness = open_menu(shop)
    screenshot = harness.screenshot()
    rows = [screenshot.subsurface(shop.rect_of(harness.game, name)) for name in ("Crown", "Shield")]
    disabled, enabled = (max(pygame.image.tobytes(row, "RGB")) for row in rows)
    assert disabled < 0.6 * enabled


@pytest.mark.parametrize("rows", [[], [Option("Locked", enabled=False)]], ids=["none", "disabled"])
def test_menu_without_enabled_rows_can_only_be_cancelled(rows):
    harness = open_menu(FixedMenu(*rows))
    for action in ("down", "confirm"):
        harness.press(action)
        harness.screenshot()
    harness.press("cancel")
    harness.step()
    assert (len(harness.game.scenes), "chosen" in harness.game.data) == (1, False)


@pytest.mark.parametrize("name", ["Sword", "Sword of the very long name " * 4 + "end"])
def test_rich_row_draws_icon_and_is_chosen_by_plain_text(tmp_path, name):
    icon = pygame.Surface((8, 8))
    icon.fill("red")
    pygame.image.save(icon, tmp_path / "sword.png")
    harness = open_menu(FixedMenu(markup(t"[icon=sword/] [b]{name}[/b]")), assets=tmp_path)
    assert capture_color_mask(harness, "red").count() > 100
    harness.choose("Sword")
    assert harness.game.data["chosen"] == name


def test_quick_save_stores_open_user_menu(tmp_path):
    harness = open_menu(Shop(), save_folder=tmp_path)
    harness.press("down")
    harness.press("quick_save")
    harness.choose("Potion")
    harness.choose("Back")
    harness.game.load("quick")
    harness.step()
    assert (harness.game.data["gold"], get_focused_row(harness)) == (5, "Shield")


def test_quick_save_is_refused_in_pause_menu(tmp_path):
    harness = open_menu(PauseScene(), save_folder=tmp_path)
    harness.press("quick_save")
    assert (harness.game.slots.names(), harness.game.notice.text) == ([], "Cannot save now")


@pytest.mark.parametrize("size", [(320, 240), (960, 540)])
def test_save_and_load_have_same_pages(tmp_path, size):
    layouts = []
    for scene in (SaveScene(), LoadScene()):
        harness = open_menu(scene, save_folder=tmp_path, size=size)
        harness.press("scroll_down")
        layouts.append({label: scene.rect_of(harness.game, label) for label in harness.options})
    assert layouts[0] == layouts[1]
    assert layouts[0]["1"] is None


def test_save_scene_disables_autosave_slots(tmp_path):
    harness = open_menu(SaveScene(), save_folder=tmp_path)
    disabled = [option.text for option in harness.game.scene.choices.options if not option.enabled]
    assert disabled == ["Auto", "Auto-2", "Auto-3"]


@saveable
def create_scene():
    window = TextWindow((20, 320, 600, 140))
    window.machine.push(Say("Hello"))
    return Scene(window)


@pytest.mark.parametrize("latest", ["1", "14", "quick"])
def test_load_scene_opens_on_latest_save_and_replays(tmp_path, latest):
    harness = Harness(create_scene(), save_folder=tmp_path / "played")
    harness.step()
    for slot in ("9", latest, "not-listed"):
        harness.game.save(slot)
    scene = LoadScene()
    harness.game.machine.push(scene)
    recorder = Recorder(harness.game)
    harness.step(2)
    assert get_focused_row(harness) == latest.capitalize()
    assert scene.rect_of(harness.game, latest.capitalize()) is not None
    replay_game = Game(create_scene(), seed=0, save_folder=tmp_path / "empty")
    recorder.stop().play(replay_game)
    assert replay_game.scene.focus == scene.focus


@pytest.mark.parametrize("language", sorted(WORDS))
def test_built_in_screens_truncate_no_text(tmp_path, monkeypatch, language):
    truncated = []
    monkeypatch.setattr(canvas, "_add_ellipsis", lambda text, _: truncated.append(text) or text)
    harness = open_menu(PauseScene(title=create_scene), save_folder=tmp_path)
    harness.game.settings.language = language
    harness.game.settings.text_scale = 1.5
    question = max(read_ui_strings(), key=len), "Unsaved progress will be lost."
    for scene in (
        SettingsScene(),
        ControlsScene(),
        LoadScene(),
        ConfirmScene(Style(), question, Quit()),
        TitleScene(create_scene, title="Title", credits="Credits"),
    ):
        harness.screenshot()
        harness.game.machine.push(scene)
        harness.step(2)
        harness.screenshot()
        for _ in range(3):  # wraps to the last rows
            harness.press("up")
    assert truncated == []
