"""The ready-made menus, driven by player input."""

import pygame
import pytest
from pygame import Event

from t2sfsm import Actor, Game, Repeat, Say, Scene, Sequence, Style, TextWindow, WaitPress, saveable
from t2sfsm.dialogue import (
    BacklogScene,
    ControlsScene,
    LoadScene,
    MenuScene,
    PauseScene,
    SaveScene,
    SettingsScene,
    TitleScene,
    translatable,
)
from t2sfsm.game import WORDS, AutoSave
from t2sfsm.saving import Recorder
from t2sfsm.testing import Harness
from tests.dialogue.helpers import tap_button, tap_key

SIZES = [(320, 240), (960, 540), (1920, 1080)]


@saveable
def create_first_scene():
    window = TextWindow((10, 150, 300, 80), speakers={"Ann": Style(name_color="#00ff00")})
    window.machine.push_all([Say(f"line {n}", "Ann") for n in range(9)])
    scene = Scene(window, background="navy")
    scene.machine.push(Repeat(Sequence(WaitPress("pause"), PauseScene(title=create_title))))
    return scene


@saveable
def create_title():
    return TitleScene(create_first_scene, title="Test", credits="Us")


def start_game(directory, **options):
    harness = Harness(create_title(), save_folder=directory, **options)
    harness.choose("New game")
    harness.step(20)
    return harness


def choose_from_pause_menu(harness, *labels):
    harness.press("pause")
    for label in labels:
        harness.choose(label)
    harness.step()


def get_last_line(harness):
    return harness.game.backlog[-1][1]


def click_row(harness, label):
    harness.step(2)
    game = harness.game
    for _ in range(40):
        rect = game.scene.rect_of(game, label)
        if rect:
            assert pygame.Rect((0, 0), game.size).contains(rect)
            harness.screenshot()
            return harness.click(rect.center)
        harness.send(Event(pygame.MOUSEWHEEL, y=-1))
    pytest.fail(f"{label} never came into sight")


def create_chooser(press, down, confirm):
    def choose_row(harness, label):
        harness.step(2)
        while harness.options[harness.game.scene.focus] != label:
            press(harness, down)
        press(harness, confirm)

    return choose_row


def get_choosers():
    return {
        "mouse": click_row,
        "keyboard": create_chooser(tap_key, pygame.K_DOWN, pygame.K_RETURN),
        "pad": create_chooser(
            tap_button, pygame.CONTROLLER_BUTTON_DPAD_DOWN, pygame.CONTROLLER_BUTTON_A
        ),
        "harness": Harness.choose,
    }


@pytest.mark.parametrize("size", SIZES[:2])
@pytest.mark.parametrize("device", get_choosers())
def test_menus_work_with_single_device(tmp_path, device, size):
    harness, choose_row = start_game(tmp_path, size=size), get_choosers()[device]
    harness.press("pause")
    for label in ("Save", "14"):
        choose_row(harness, label)
    assert harness.game.slots.names() == ["14"]
    harness.press("confirm")
    harness.press("pause")
    for label in ("Settings", "Full screen", "Controls", "Reset to defaults", "Back", "Back"):
        choose_row(harness, label)
    assert harness.game.settings.fullscreen
    for label in ("Title screen", "No", "Title screen", "Yes"):
        choose_row(harness, label)
    assert ([*map(type, harness.game.scenes)], get_last_line(harness)) == ([TitleScene], "line 1")
    choose_row(harness, "Continue")
    assert get_last_line(harness) == "line 0"


def test_title_ignores_cancel_and_offers_continue_with_save(tmp_path):
    harness = Harness(create_title(), save_folder=tmp_path)
    for action in ("cancel", "cancel", "pause"):
        harness.press(action)
    assert harness.options == ["New game", "Load", "Settings", "Credits", "Quit"]
    start_game(tmp_path).game.save("3")
    harness = Harness(create_title(), save_folder=tmp_path)
    harness.step()
    assert harness.options[:2] == ["Continue", "New game"]


def test_continue_skips_unreadable_save(tmp_path):
    start_game(tmp_path).game.save("3")
    (tmp_path / "slot-4.json").write_text("")
    harness = Harness(create_title(), save_folder=tmp_path)
    harness.choose("Continue")
    assert get_last_line(harness) == "line 0"


def test_title_scene_instance_is_reusable(tmp_path):
    first = create_title()
    harness = Harness(first, save_folder=tmp_path)
    for _ in range(2):
        harness.choose("New game")
        harness.step(5)
        harness.game.machine.push(PauseScene(title=first))
        harness.choose("Title screen")
        harness.choose("Yes")
        assert harness.game.scenes == (first,)


def test_save_overwrite_requires_confirmation(tmp_path):
    harness = start_game(tmp_path)
    harness.game.save("1")
    harness.press("confirm")
    choose_from_pause_menu(harness, "Save", "1", "No")
    assert harness.game.slots.read("1").label == "line 0"
    harness.choose("1")
    harness.choose("Yes")
    assert harness.game.slots.read("1").label == "line 1"
    harness.game.load("1")
    assert len(harness.game.scenes) == 1


@pytest.mark.parametrize("rows", [["Quit"], ["Title screen"], ["Load", "1"]])
@pytest.mark.parametrize("activity", ["nothing", "a press", "time"])
def test_confirmation_requires_unsaved_progress(tmp_path, rows, activity):
    harness = start_game(tmp_path)
    choose_from_pause_menu(harness, "Save", "1")
    if activity == "a press":
        harness.press("confirm")
    harness.step(300 if activity == "time" else 5)
    choose_from_pause_menu(harness, *rows)
    assert (harness.options == ["No", "Yes"]) == (activity != "nothing")
    assert harness.game.running == (rows != ["Quit"] or activity != "nothing")


def test_quick_load_confirms_after_unsaved_minute(tmp_path):
    harness = start_game(tmp_path, fps=5)
    harness.press("quick_save")
    harness.press("confirm")
    harness.step(310)
    for line in ("line 1", "line 0"):
        harness.press("quick_load")
        assert get_last_line(harness) == line
        harness.step(5)


def test_return_to_title_writes_autosave(tmp_path):
    harness = start_game(tmp_path)
    harness.game.scene.add(Actor()).machine.push(AutoSave())
    harness.press("confirm")
    choose_from_pause_menu(harness, "Title screen", "Yes", "Continue")
    assert (get_last_line(harness), len(harness.game.scenes)) == ("line 1", 1)


@pytest.mark.parametrize("row", ["Title screen", "Quit"])
def test_failed_exit_autosave_requires_confirmation(tmp_path, row):
    harness = start_game(tmp_path)
    harness.game.scene.add(Actor()).machine.push(AutoSave())
    harness.game.data["unsaveable"] = (n for n in "ab")
    choose_from_pause_menu(harness, row, "Yes")
    assert harness.game.notice.text == "Could not save"
    assert harness.game.scene.question[1] == "Unsaved progress will be lost."
    assert harness.game.running
    harness.choose("Yes")
    assert not harness.game.running or isinstance(harness.game.scene, TitleScene)


def test_unsaveable_scene_counts_as_unsaved_progress(tmp_path):
    harness, battle = start_game(tmp_path), create_first_scene()
    harness.game.save("1")
    battle.can_save = False
    harness.game.scene.replace(battle)
    harness.step(300)
    choose_from_pause_menu(harness, "Quit")
    assert harness.game.scene.question == ("Quit the game?", "Unsaved progress will be lost.")


def test_autosave_rotation_retains_later_progress(tmp_path):
    harness = start_game(tmp_path)
    harness.game.scene.add(Actor()).machine.push(AutoSave())
    harness.game.save("1")
    autosave_frames = []
    for frames in (600, 300, 250):
        harness.game.load("1")
        harness.step(frames)
        choose_from_pause_menu(harness, "Title screen", "Yes")
        autosave_frames.append(harness.game.slots.read("auto").frame)
    assert {*harness.game.slots.names()} == {"1", "auto", "auto-2"}
    assert harness.game.slots.read("auto-2").frame == autosave_frames[0] > autosave_frames[2]


def test_title_debounces_confirm(tmp_path):
    harness = start_game(tmp_path)
    harness.game.scene.replace(create_title())
    for _ in range(5):
        harness.step(8)
        tap_key(harness, pygame.K_RETURN)
    assert isinstance(harness.game.scene, TitleScene)
    harness.step(60)
    tap_key(harness, pygame.K_RETURN)
    assert not isinstance(harness.game.scene, TitleScene)


@pytest.mark.parametrize("button", [pygame.CONTROLLER_BUTTON_A, pygame.CONTROLLER_BUTTON_START])
def test_rebinding_retains_pad_menu_actions(button):
    harness = Harness(ControlsScene())
    harness.choose("Quick save")
    tap_button(harness, button)
    assert harness.game.settings.bindings == {}
    assert harness.game.notice.text == "The menus need that one"


def test_translatable_line_and_backlog_follow_language(monkeypatch):
    monkeypatch.setitem(WORDS, "fr", {"Hi, {who}.": "Salut, [b]{who}[/b].", "Ann": "Anne"})
    window = TextWindow((10, 150, 300, 80))
    window.machine.push_all([Say(translatable("Hi, {who}.", who=x), "Ann") for x in ("[", "Bo")])
    harness = Harness(window)
    harness.step(60)
    harness.press("confirm")
    harness.game.settings.language = "fr"
    harness.step(60)
    harness.game.restore(harness.game.snapshot(portable=True))
    assert [*harness.game.backlog] == [("Anne", "Salut, [."), ("Anne", "Salut, Bo.")]
    assert str(window.passage.text) == "Salut, Bo."
    harness.game.settings.language = "en"
    assert [*harness.game.backlog] == [("Ann", "Hi, [."), ("Ann", "Hi, Bo.")]


def test_confirmations_replay_without_save_files(tmp_path):
    start_game(tmp_path / "a").game.save("1")
    harness = Harness(create_title(), save_folder=tmp_path / "a")
    recorder = Recorder(harness.game)
    harness.choose("New game")
    harness.step(9)
    choose_from_pause_menu(harness, "Save", "1", "Yes")
    harness.press("confirm")
    choose_from_pause_menu(harness, "Title screen", "Yes")
    replay_game = Game(create_title(), seed=0, save_folder=tmp_path / "b")
    recorder.stop().play(replay_game)
    assert (type(replay_game.scene), replay_game.slots.names()) == (TitleScene, [])


def test_menus_save_on_every_frame():
    harness = Harness(create_title())

    def run_scenario():
        for label in ("Settings", "Text size", "Controls", "Confirm"):
            harness.choose(label)

    harness.check_saves(run_scenario, lambda: Game(create_title()))


@pytest.mark.parametrize("size", SIZES)
def test_slider_follows_mouse_until_release(size):
    scene = SettingsScene()
    harness = Harness(scene, size=size)
    harness.step(2)
    row, volumes = scene.rect_of(harness.game, "Voice"), []
    harness.send(Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(row.x + row.w * 0.645, row.centery)))
    for event in (
        Event(pygame.MOUSEMOTION, pos=(0, 0)),
        Event(pygame.MOUSEBUTTONUP, button=1, pos=(0, 0)),
        Event(pygame.MOUSEMOTION, pos=row.midright),
    ):
        volumes.append(harness.game.settings.voice_volume)
        harness.send(event)
    assert [*volumes, harness.game.settings.voice_volume] == [0.5, 0, 0, 0]


def test_rebinding_uses_next_press_and_resets():
    harness = Harness(ControlsScene())
    sources = harness.game.controls.sources
    before = sources("hide")
    for answer in (
        lambda: tap_key(harness, pygame.K_ESCAPE),
        lambda: harness.click((5, 5)),
        lambda: harness.step(310),
    ):
        harness.choose("Hide")
        answer()
        tap_key(harness, pygame.K_k)
        assert sources("hide") == before
    harness.choose("Hide")
    tap_key(harness, pygame.K_k)
    harness.choose("Hide")
    tap_button(harness, pygame.CONTROLLER_BUTTON_LEFTSTICK)
    assert sources("hide") == ["k", "mouse_middle", "pad_lstick"]
    harness.choose("Reset")
    assert sources("hide") == before


def test_built_in_rows_have_japanese_translations():
    game = Game(Scene())
    for scene in (
        create_title(),
        PauseScene(title=create_title),
        SettingsScene(),
        ControlsScene(),
        LoadScene(),
    ):
        assert {x for x in scene.labels(game) if not x.isdigit()} <= WORDS["ja"].keys()


def test_backlog_uses_speaker_name_color(tmp_path):
    harness = start_game(tmp_path, size=(960, 540))
    harness.press("backlog")
    harness.step()
    assert isinstance(harness.game.scene, BacklogScene)
    assert pygame.mask.from_threshold(harness.screenshot(), "#00ff00", (9, 9, 9)).count() > 20


class DrawCounter(Actor):
    draws = 0

    def draw(self, surface):
        self.draws += 1


def test_covered_scene_draws_once_per_menu_opening(tmp_path):
    harness = start_game(tmp_path)
    actor = harness.game.scene.add(DrawCounter())
    for times in (1, 2):
        choose_from_pause_menu(harness)
        for _ in range(5):
            harness.screenshot()
            harness.press("down")
        assert actor.draws == times
        harness.press("cancel")
        harness.step()


class Shop(MenuScene):
    def labels(self, game):
        return [f"Item {n}" for n in range(30)]

    def choose(self, context, label):
        return Say(f"Bought {label}")


def test_user_menu_scrolls_and_runs_returned_line():
    shop = Shop()
    harness = Harness(shop)
    click_row(harness, "Item 29")
    harness.step(30)
    assert shop.window.visible_text == "Bought Item 29"
    harness.read()
    assert (len(harness.options), shop.focus) == (30, 29)


def test_page_tab_shows_its_slots(tmp_path):
    scene = SaveScene()
    harness = Harness(scene, size=(960, 540), save_folder=tmp_path)
    harness.step(2)
    right, back = scene.rect_of(harness.game, "6").right, scene.rect_of(harness.game, "Back")
    harness.click((right - 10 - back.height, back.centery))
    assert scene.rect_of(harness.game, "18") and not scene.rect_of(harness.game, "1")


def test_notice_scales_with_game_size():
    heights = []
    for size in SIZES:
        game, surface = Game(Scene(), size=size), pygame.Surface(size, pygame.SRCALPHA)
        game.notice.show("Saved")
        game.draw(surface)
        heights.append(surface.get_bounding_rect().height)
    assert heights[0] < heights[1] < heights[2] * 0.55


def test_translatable_uses_plural_rules_of_translation(create_dialogue, monkeypatch):
    source = '[plural value={n} one="% coin" other="% coins"/]'
    monkeypatch.setitem(WORDS, "pl", {source: '[plural value={n} few="% monety" other="% monet"/]'})
    harness, _ = create_dialogue(Say(translatable(source, n=22)), Say(translatable(source, n=21)))
    harness.game.settings.language = "pl-XX"
    harness.read()
    assert harness.transcript == ["22 monety", "21 monet"]
