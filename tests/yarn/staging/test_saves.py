"""Saves, save ids and persistent variables, across loads, launches and updates."""

import shutil
from pathlib import Path

import pygame
import pytest

from t2sfsm.dialogue import TitleScene
from t2sfsm.testing import Harness
from t2sfsm.yarn.staging import load_novel
from tests.yarn.staging.helpers import (
    advance_to_title,
    run_in_window,
    start_from_title,
)


def test_persistent_variable_outlasts_load_new_game_and_process(write_novel, tmp_path):
    lines = "<<declare $ends = 0>>", "<<declare $n = 0>>", "first", "{$ends} {$n}"
    directory = write_novel(
        *lines, "<<set $ends += 1>>", "<<set $n += 1>>", toml='persistent = ["ends"]'
    )
    harness = start_from_title(directory, save_folder=tmp_path / "saves")
    game, observed = harness.game, []
    game.save("1")
    for restart in (lambda: game.load("1"), lambda: harness.choose("New game"), game.close):
        harness.run_until(lambda: harness.press("confirm") or isinstance(game.scene, TitleScene))
        observed.append(game.backlog[-1][1])
        harness.step(60)
        restart()
        harness.step(game.running and 2)
    harness = start_from_title(directory, save_folder=tmp_path / "saves")
    harness.press("confirm")
    assert [*observed, harness.transcript[-1]] == ["0 0", "1 0", "2 0", "3 0"]


def test_confirm_completes_picture_and_rewind_retains_persistent_variable(write_novel):
    lines = "<<enter adult calm>>", "a", "<<set $seen to true>>", "<<picture kiss 9>>", "b"
    harness = start_from_title(write_novel(*lines, toml='persistent = ["$seen"]'))
    harness.step(30)
    for _ in range(2):
        harness.press("confirm")
        harness.step(5)
    assert harness.transcript[-1] == "b"
    harness.press("rewind")
    harness.step(2)
    assert harness.game.scene.actors[1].visible_text == "a"
    assert harness.game.novel.story.variables["seen"] is True


def test_autosave_resumes_in_patched_and_renamed_novel(write_novel):
    first = write_novel("one", "two", "three", toml='id = "light"', name="light-1.0")
    assert run_in_window(first, "New game", "confirm") == ["one", "two"]
    shutil.rmtree(first)
    toml = 'id = "light"\ntitle = "New"\nsize = [1280, 720]'
    second = write_novel("zero", "one", "two", "THREE", toml=toml, name="light-1.1")
    (second / "story.yarn").rename(second / "part1.yarn")
    assert run_in_window(second, "Continue", "confirm") == ["one", "two", "THREE"]
    game = load_novel(second).make_game()
    game.load("auto")
    assert game.scene.actors[1].rect.width == 1120


def test_new_id_inherits_saves(write_novel):
    directory = write_novel("one", "two", "three", toml=None)
    assert run_in_window(directory / "story.yarn", "confirm") == ["one", "two"]
    assert run_in_window(directory / "story.yarn", "Continue") == ["one", "two"]
    (directory / "novel.toml").write_text('id = "mine"')
    assert run_in_window(directory, "Continue", "confirm") == ["one", "two", "three"]


@pytest.mark.parametrize("sample", ["play", "play-live"])
@pytest.mark.parametrize("slot", ["line", "command", "options", "end"])
def test_format_1_save_resumes_with_new_config(write_novel, tmp_path, sample, slot):
    samples, directory = Path(__file__).parents[2] / "saving" / "samples", tmp_path / "ferry"
    shutil.copytree(samples / "assets", directory / "assets")
    shutil.copy(samples / "ferry.yarn", directory)
    (directory / "novel.toml").write_text('id = "new"\nsize = [1920, 1080]')
    (old_directory := tmp_path / "data" / "ferry ferry").mkdir(parents=True)
    shutil.copy(samples / "format-1" / sample / f"slot-{slot}.json", old_directory)
    assert "The ferry is late again." in run_in_window(directory, "Continue")
    game = load_novel(directory).make_game()
    harness = Harness(game, save_folder=game.save_folder.path)
    game.load(slot)
    assert (game.scene.actors[1].rect.width, game.scene.actors[1].style.size) == (1680, 44)
    harness.run_until(lambda: harness.press("confirm") or isinstance(game.scene, TitleScene))
    assert (None, "You waited 1 hour.") in game.backlog


def test_novels_with_same_name_have_separate_saves(write_novel):
    stories = [
        write_novel(f"{n}1", f"{n}2", toml=None, name=f"{n}/game") / "story.yarn" for n in "ab"
    ]
    assert [run_in_window(story, "confirm") for story in stories] == [["a1", "a2"], ["b1", "b2"]]
    assert [run_in_window(story, "Continue") for story in stories] == [["a1", "a2"], ["b1", "b2"]]


def test_load_retains_runtime_change_to_text_box(write_novel):
    harness = start_from_title(write_novel("a"))
    harness.game.scene.actors[1].rect.top = 7
    harness.game.restore(harness.game.snapshot())
    assert harness.game.scene.actors[1].rect.top == 7


@pytest.mark.parametrize("live", [False, True])
def test_load_omits_removed_assets(write_novel, tmp_path, live):
    lines = "<<background day 0>>", "<<enter adult calm>>", "<<music hi>>", "<<ambient hi>>"
    directory = write_novel(
        *lines, "[icon=child/calm/]one #voice:hi #line:1", "<<leave adult>>", "two"
    )
    shutil.copytree(directory / "voices", directory / "music")
    shutil.copytree(directory / "voices", directory / "sounds")
    harness = start_from_title(directory, save_folder=tmp_path / "saves")
    harness.step(30)
    harness.game.save("1")
    write_novel("<<enter adult new>>", "one #line:1", "<<leave adult>>", "two")
    (directory / "adult/calm.png").rename(directory / "adult/new.png")
    for name in ("backgrounds", "child", "music", "sounds", "voices"):
        shutil.rmtree(directory / name)
    harness = Harness(load_novel(directory).make_game(live=live), save_folder=tmp_path / "saves")
    game = harness.game
    game.load("1")
    removed_names = ["music/hi", "sounds/hi", "voices/hi", "backgrounds/day", "adult/calm"]
    assert all(name in " ".join(game.adaptations) for name in removed_names)
    assert (game.audio.music, game.audio.ambient, game.audio.voice) == (None, None, None)
    harness.step(5)
    assert harness.screenshot().get_at((5, 5)) != pygame.Color("blue")
    game.save("2")
    game.load("2")
    harness.press("confirm")
    harness.step(60)
    assert harness.transcript[-1] == "two"
    harness.press("rewind")
    harness.step(5)
    assert game.scene.actors[1].visible_text == "one"


def test_new_id_inherits_persistent_variables_without_slot(write_novel, tmp_path):
    lines = "<<declare $n = 0>>", "{$n}", "<<set $n += 1>>"
    backlog = []
    for id_line in ("", "", 'id = "a"', 'id = "a"'):
        directory = write_novel(*lines, toml=f'title = "Fin"\npersistent = ["$n"]\n{id_line}')
        backlog += run_in_window(directory, "New game", "confirm")
    assert backlog == ["0", "1", "2", "3"]
    assert not [*tmp_path.glob("data/*/slot-*")]


def test_old_id_merges_persistent_variables(write_novel):
    lines = "<<declare $a = 0>>", "<<declare $b = 0>>", "{$a} {$b}"
    toml = 'persistent = ["a", "b"]\nid = '
    run_in_window(
        write_novel(*lines, "<<set $a to 1>>", toml=f'{toml}"old"'), "New game", "confirm"
    )
    run_in_window(
        write_novel(*lines, "<<set $b to 2>>", toml=f'{toml}"new"'), "New game", "confirm"
    )
    assert run_in_window(
        write_novel(*lines, toml=f'{toml}"new"\nold_ids = ["old"]'), "New game"
    ) == ["1 2"]


def test_changed_subtitle_retains_saves(write_novel):
    run_in_window(
        write_novel("one", "two", toml='title = "Sub\\nversion 1.0"'), "New game", "confirm"
    )
    assert run_in_window(
        write_novel("one", "two", toml='title = "Sub\\nversion 1.1"'), "Continue"
    ) == [
        "one",
        "two",
    ]


def test_run_tolerates_renamed_character(write_novel):
    run_in_window(write_novel("<<enter adult calm>>", "one", "two", toml='id = "a"'), "New game")
    lines = "<<move child left>>", "<<face child calm>>", "<<leave child>>", "<<leave child>>"
    directory = write_novel("<<enter child calm>>", "one", *lines, "two", toml='id = "a"')
    shutil.rmtree(directory / "adult")
    assert run_in_window(directory, "Continue", "confirm", "confirm")[:2] == ["one", "two"]


EXTRAS_TOML = """
persistent = ["$finished"]
[[title_screen.rows]]
label = "Warning"
node = "Extras"
[[title_screen.rows]]
label = "Extras"
node = "Extras"
when = "finished"
[translations.de]
Extras = "Zugaben"
"""
EXTRAS_SCRIPT = (
    *("<<declare $finished = false>>", "one", "two", "<<set $finished to true>>", "==="),
    *("title: Extras", "---", "finished {$finished}", "more"),
)


def test_title_row_appears_once_variable_is_true_and_plays_node(write_novel, tmp_path):
    directory = write_novel(*EXTRAS_SCRIPT, toml=EXTRAS_TOML)
    harness = start_from_title(directory, "Warning", save_folder=tmp_path / "saves")
    assert harness.transcript[-1] == "finished False"
    advance_to_title(harness)
    assert harness.options == ["New game", "Load", "Warning", "Settings", "Quit"]
    harness.choose("New game")
    harness.step(60)
    advance_to_title(harness)
    assert harness.options[-4:] == ["Warning", "Extras", "Settings", "Quit"]
    harness.game.settings.language = "de"
    harness.game.close()
    harness = start_from_title(directory, "Zugaben", save_folder=tmp_path / "saves")
    harness.game.restore(harness.game.snapshot())
    assert harness.game.backlog[-1] == (None, "finished True")


def test_title_row_overwrites_no_save(write_novel):
    directory = write_novel(*EXTRAS_SCRIPT, toml=f'id = "a"{EXTRAS_TOML}')
    run_in_window(directory, "New game", "confirm", "quick_save")
    assert run_in_window(directory, "Warning", "quick_save") == ["finished False"]
    assert run_in_window(directory, "Continue") == ["one", "two"]
    assert run_in_window(directory, "Warning", "quick_load") == ["one", "two"]


def test_title_row_rewinds_and_returns_from_pause_menu(write_novel):
    harness = start_from_title(write_novel(*EXTRAS_SCRIPT, toml=EXTRAS_TOML), "Warning")
    for action in ("confirm", "rewind", "quick_save"):
        harness.step(30)
        harness.press(action)
    assert harness.game.scene.actors[1].visible_text == "finished False"
    assert not harness.game.slots.names()
    harness.press("pause")
    harness.choose("Title screen")
    harness.step(90)
    assert isinstance(harness.game.scene, TitleScene)


def test_load_resumes_shake_tween_that_names_tremor(write_novel):
    """Format 1 and 2 saves store the name of the attribute that a shake animates."""
    harness = start_from_title(write_novel("<<shake 9>>", "a"))
    harness.game.restore(harness.game.snapshot())
    assert harness.game.scene.actors[1].machine.top.attribute == "tremor"
