"""T2SFSM_THOROUGH=1 makes the save and random-input tests cover a whole game."""

import csv
import gzip
import os
import shutil
import subprocess
import sys
import zlib
from pathlib import Path
from random import Random

import pygame
import pytest

from demos.novel import NOVEL_DIRECTORY, make_game
from t2sfsm import Say, markup
from t2sfsm.cli import main
from t2sfsm.dialogue import TitleScene
from t2sfsm.testing import Harness, explore

THOROUGH = bool(os.environ.get("T2SFSM_THOROUGH"))
CHOICES_TO_VIADUCT = ["Twelve", "needs a ticket", "Count", "Sit with Odile", "never your job"]


def advance_to_name_field(language="en"):
    harness = Harness(make_game())
    harness.game.settings.language = language
    harness.run_until(lambda: harness.options)
    harness.press("confirm")
    harness.read()
    return harness


def start_story(language="en"):
    harness = advance_to_name_field(language)
    harness.type("Sam")
    harness.press("confirm")
    return harness


def advance_to_title(harness):
    while not isinstance(harness.game.scene, TitleScene):
        harness.step(6)
        harness.press("confirm")


def advance_to_line(harness, fragment):
    while fragment not in harness.transcript[-1]:
        harness.press("confirm")


def get_background_name(game):
    return game.assets.get_key(game.scene.find("stage").background)[1].removeprefix("backgrounds/")


def get_screen_checksum(game):
    return zlib.crc32(game.screenshot().get_buffer())


def test_playthrough_reaches_second_ending_and_unlocks_endings_list():
    harness = start_story()
    for choice in [*CHOICES_TO_VIADUCT, "Catch the hive", "bylaw nine"]:
        harness.choose(choice)
    advance_to_line(harness, "One of three endings")
    scene = harness.game.scene
    card = scene.find("card")
    harness.run_until(lambda: card.passage.awaits_confirm)
    assert card.style.marker
    assert not scene.find("stage").portraits
    advance_to_title(harness)
    assert any(line.startswith("Bram: Sam. Lovely.") for line in harness.transcript)
    assert harness.transcript[-1].startswith("Thirty Thousand and Six")
    assert "sounds/voice_odile" in harness.game.audio.played
    harness.run_until(lambda: harness.options)
    harness.choose("Endings")
    harness.run_until(lambda: harness.transcript[-1].startswith("3. "))
    endings = [line.splitlines()[0] for line in harness.transcript[-3:]]
    assert endings == ["1. Not found yet", "2. Thirty Thousand and Six", "3. Not found yet"]
    advance_to_title(harness)
    harness.run_until(lambda: harness.options)
    harness.choose("New game")
    harness.read()
    harness.press("confirm")
    harness.choose("Twelve")
    harness.choose("luggage")
    harness.choose("Count")
    harness.read()
    assert any("The counter said 3." in line for line in harness.transcript[-12:])


def test_quit_from_any_menu_saves_story_without_menu():
    harness = start_story()
    game = harness.game
    harness.step(2)
    snapshot = game.snapshot()
    for row in ("Quit", None, "Settings", "Backlog", "Save", "Load"):
        game.restore(snapshot)
        game.running = True
        harness.press("pause")
        if row:
            harness.choose(row)
        if game.running:
            harness.send(pygame.Event(pygame.QUIT))
        game.close()
        closing_frame = game.frame
        game.load("auto")
        assert game.frame == closing_frame
        assert [scene.can_save for scene in game.scenes] == [True], row


def test_title_continues_autosave_without_overwriting_it():
    first = start_story()
    first.press("pause")
    first.choose("Quit")
    first.game.close()
    for quits_at_title in (True, False):
        harness = Harness(make_game(), save_folder=first.game.save_folder.path)
        harness.run_until(lambda harness=harness: harness.options)
        if quits_at_title:
            harness.choose("Quit")
            harness.game.close()
    harness.choose("Continue")
    harness.choose("Twelve")
    harness.press("pause")
    harness.choose("Resume")


@pytest.mark.parametrize("text_scale", [0.85, 1.5])
def test_name_field_is_above_text_box_and_beside_portrait(text_scale):
    harness = advance_to_name_field()
    harness.game.settings.text_scale = text_scale
    harness.step()
    window = harness.game.scene.actors[1]
    field = window.passage.prompt.get_rect(window)
    assert field.bottom == pytest.approx(window.rect.top, abs=20)
    assert field.left > 1200


def test_text_box_grows_to_fit_largest_text():
    harness = start_story("ja")
    window = harness.game.scene.actors[1]
    assert window.rect == (120, 724, 1680, 304)
    harness.game.settings.text_scale = 1.5
    for text, row_count in [("あ\nい\nう", 3), ("[ruby=あ]亜[/ruby]\n[ruby=い]以[/ruby]", 2)]:
        window.machine.push(Say(markup(text), "ブラム"))
        harness.step()
        assert (len(window.lines), window.rect.bottom) == (row_count, 1028)


def test_backgrounds_change_with_lines():
    harness = start_story()
    game = harness.game
    for choice in ["Twelve", "luggage", "Count", "see Bram"]:
        harness.choose(choice)
    for fragment, name in [("No public", "cab"), ("mile eight", "carriage"), ("swung", "halt")]:
        advance_to_line(harness, fragment)
        assert get_background_name(game) == name
    assert game.audio.ambient == "sounds/rain"
    harness.run_until(lambda: get_background_name(game) == "halt_dark", limit=300)
    assert game.scene.actors[1].visible_text.endswith("went dark, ")
    assert harness.run_until(lambda: get_background_name(game) == "halt") == pytest.approx(
        60, abs=1
    )
    for fragment, name in [("ruling a line", "viaduct"), ("Sheep!", "viaduct_sheep")]:
        advance_to_line(harness, fragment)
        assert get_background_name(game) == name


def test_japanese_table_is_current(tmp_path):
    table = shutil.copy(NOVEL_DIRECTORY / "story.ja.csv", tmp_path)
    main(["strings", str(NOVEL_DIRECTORY / "story.yarn"), "--output", table])
    with open(table, encoding="utf-8-sig", newline="") as file:
        assert [row["id"] for row in csv.DictReader(file) if row["status"]] == []


def test_timed_choice_selects_default():
    harness = start_story()
    for choice in CHOICES_TO_VIADUCT:
        harness.choose(choice)
    harness.read()
    assert 400 < harness.run_until(lambda: not harness.options) <= 8 * 60
    assert harness.transcript[-1].startswith("Nine years of training")


def test_japanese_playthrough_is_translated_and_has_glyphs(caplog):
    harness = start_story("ja")
    advance_to_title(harness)
    assert len(harness.transcript) > 100
    assert [line for line in harness.transcript if line.isascii()] == ["-> Sam"]
    assert not caplog.records
    assert main(["check", "--strict", str(NOVEL_DIRECTORY)]) == 0


@pytest.mark.slow
def test_explore_reaches_every_ending_and_line():
    result = explore(make_game())
    assert not result.errors and not result.stuck
    # The title row that plays this node is hidden until a playthrough has ended.
    assert all(line_id.startswith("line:endings_") for line_id in result.unreached)
    assert {"EndingTwo", "EndingOther", "EndingRemarks"} <= {*result.endings}


@pytest.mark.slow
def test_demo_saves_on_every_frame():
    harness = Harness(make_game())

    def play():
        harness.run_until(lambda: harness.options)
        harness.press("confirm")
        harness.step(100)
        if THOROUGH:
            advance_to_title(harness)
        else:
            harness.read()

    harness.check_saves(play)


def test_snapshot_loads_in_process_with_other_hash_seed(tmp_path):
    harness = start_story()
    for choice in CHOICES_TO_VIADUCT:
        harness.choose(choice)
    harness.read()
    (tmp_path / "save").write_bytes(harness.game.snapshot())
    harness.step(600)
    code = f"""
import pathlib, zlib, demos.novel
game = demos.novel.make_game()
game.restore(pathlib.Path({str(tmp_path / "save")!r}).read_bytes())
for _ in range(600):
    game.step()
print(zlib.crc32(game.screenshot().get_buffer()))"""
    environment = os.environ | {"PYTHONHASHSEED": "123", "T2SFSM_SAVE_FOLDER": str(tmp_path)}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert int(output.split()[-1]) == get_screen_checksum(harness.game)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6 if THOROUGH else 1))
def test_random_input_raises_nothing(seed, caplog):
    harness, rng = Harness(make_game()), Random(seed)
    game = harness.game
    actions = [*game.controls.bindings, *["confirm"] * 20, "down", "down"]
    for frame in range(36_000 if THOROUGH else 4000):
        roll, action = rng.random(), rng.choice(actions)
        if roll < 0.2:
            harness.press(action)
        elif roll < 0.22:
            harness.click((rng.randrange(1920), rng.randrange(1080)))
        elif roll < 0.23:
            harness.send(pygame.Event(pygame.TEXTINPUT, text=rng.choice("aあ[{ ")))
        elif roll < 0.24:
            rng.choice([harness.hold, harness.release])("skip")
        elif roll < 0.241:
            game.history.go_to(rng.choice(game.history.frames[-300:]))
        else:
            harness.step()
        if frame % 20 == 0:
            harness.screenshot()
    assert len(game.settings.read) > 10
    assert [r.message for r in caplog.records if "Cannot read the slot" not in r.message] == []


def test_format_1_save_gets_new_layout_and_autosave(tmp_path):
    shutil.copy(
        Path(__file__).parents[1] / "saving/samples/format-1/novel/slot-mid-line.json", tmp_path
    )
    harness = Harness(make_game(), save_folder=tmp_path)
    harness.game.load("mid-line")
    harness.step(5)
    window = harness.game.scene.actors[1]
    assert (window.rect, window.style.size) == ((120, 724, 1680, 304), 44)
    harness.game.close()
    assert harness.game.slots.read("auto").frame == harness.game.frame
    harness = Harness(make_game(), save_folder=tmp_path)
    harness.step(60)
    harness.choose("Continue")
    harness.step(2)
    harness.press("pause")
    harness.step(2)
    assert "Title screen" in harness.options


@pytest.mark.parametrize(
    ("sample_name", "card_count"), [("fade", 1), ("detour", 1), ("blink", 1), ("card", 0)]
)
def test_format_1_snapshot_plays_to_end(sample_name, card_count):
    harness = Harness(make_game())
    data = (Path(__file__).with_name("first_release") / f"{sample_name}.json.gz").read_bytes()
    harness.game.restore(gzip.decompress(data))
    harness.game.watchers.clear()  # rewind's snapshots would take most of the time
    harness.game.history = None
    harness.run_until(
        lambda: harness.press("confirm") or isinstance(harness.game.scene, TitleScene)
    )
    assert sum(line.startswith("A Good Two") for line in harness.transcript) == card_count
