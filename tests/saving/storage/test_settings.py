"""Settings are written in the background, and survive damage to their file."""

import json
import subprocess
import sys
import threading

import pytest

from t2sfsm import Game, SaveError, Say, Scene, Sequence, TextWindow
from t2sfsm.saving import Settings
from t2sfsm.testing import Harness


def read_settings_file(directory):
    return json.loads((directory / "settings.json").read_bytes())


def change_volume(game, *volumes):
    for volume in volumes:
        game.settings.music_volume = volume
        for _ in range(20):
            game.step()


@pytest.fixture
def slow_disk(monkeypatch):
    """Each write waits until the event is set."""
    ready, save = threading.Event(), Settings.save

    def wait_and_save(*args, **options):
        assert ready.wait(10)
        save(*args, **options)

    monkeypatch.setattr(Settings, "save", wait_and_save)
    yield ready
    ready.set()


def test_frames_continue_during_settings_write(tmp_path, slow_disk):
    change_volume(Game(Scene(), save_folder=tmp_path), 0.1, 0.2, 0.3)
    assert not (tmp_path / "settings.json").exists()
    threading.Timer(0.05, slow_disk.set).start()
    assert Game(Scene(), save_folder=tmp_path).settings.music_volume == 0.3


def test_close_stores_change_made_during_write(tmp_path, slow_disk):
    game = Game(Scene(), save_folder=tmp_path)
    change_volume(game, 0.1)
    game.settings.music_volume = 0.8  # the default, which differs from the pending write
    threading.Timer(0.05, slow_disk.set).start()
    game.close()
    assert read_settings_file(tmp_path)["music_volume"] == 0.8


def test_fast_game_uses_one_writer_thread(tmp_path, slow_disk):
    game, before = Game(Scene(), save_folder=tmp_path), threading.active_count()
    threading.Timer(0.2, slow_disk.set).start()
    change_volume(game, *(step / 50 for step in range(30)))
    assert threading.active_count() - before <= 1
    game.close()


def test_failed_write_is_logged_and_retried_on_close(tmp_path, caplog):
    game = Game(Scene(), save_folder=tmp_path)
    (tmp_path / "settings.json").mkdir()
    change_volume(game, 0.1)
    with pytest.raises(SaveError):
        game.close()
    assert "settings.json" in caplog.text
    (tmp_path / "settings.json").rmdir()
    game.close()
    assert read_settings_file(tmp_path)["music_volume"] == 0.1


EXITS_AT_ONCE = """
import sys, threading
from t2sfsm import Game, Scene
from t2sfsm.saving import Settings

def delayed_save(*args, save=Settings.save, **options):
    threading.Event().wait(0.2)
    save(*args, **options)

Settings.save = delayed_save
game = Game(Scene(), save_folder=sys.argv[1])
game.settings.music_volume = 0.1
game.step()
"""


def test_exit_without_close_completes_write(tmp_path):
    subprocess.run([sys.executable, "-c", EXITS_AT_ONCE, tmp_path], check=True, timeout=60)
    assert read_settings_file(tmp_path)["music_volume"] == 0.1


def test_settings_and_read_lines_survive_loads_and_launches(tmp_path):
    def create_game():
        window = TextWindow((0, 0, 300, 100))
        window.machine.push(Sequence(Say("One", line_id="one"), Say("Two")))
        return Game(Scene(window), save_folder=tmp_path)

    game = create_game()
    harness = Harness(game)
    game.save("start")
    harness.read()
    game.settings.music_volume, game.settings.extra["hard"] = 0.25, True
    game.load("start")
    game.close()
    settings = create_game().settings
    assert (settings.music_volume, settings.extra) == (0.25, {"hard": True})
    assert "one" in settings.read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_file_accepts_editor_encodings(tmp_path, encoding):
    text = json.dumps({"language": "ja", "text_speed": 2, "unknown": 1}, indent="\t")
    (tmp_path / "settings.json").write_text(text, encoding, newline="\r\n")
    settings = Game(Scene(), save_folder=tmp_path).settings
    assert (settings.language, settings.text_speed) == ("ja", 2)


@pytest.mark.parametrize(
    "text", ["", "[]", "[" * 10**5, '{"text_speed": 0}', '{"auto": "no"}'], ids=len
)
def test_invalid_settings_are_copied_with_warning(tmp_path, text):
    (tmp_path / "settings.json").write_text(text)
    with pytest.warns(UserWarning, match="Ignored invalid settings"):
        game = Game(Scene(), save_folder=tmp_path)
    assert game.settings == Game(Scene()).settings
    assert (tmp_path / "settings.damaged").read_text() == text


@pytest.mark.parametrize("damage", ['{"extra": {"ending": tru', "", '{"extra": 5, "read": 1}'])
def test_damaged_settings_are_recovered_from_backup(tmp_path, damage):
    game = Game(Scene(), save_folder=tmp_path)
    game.settings.extra["ending"], game.settings.read["line"] = True, None
    game.close()
    (tmp_path / "settings.json").write_text(damage)
    with pytest.warns(UserWarning, match=r"settings\.damaged"):
        game = Game(Scene(), save_folder=tmp_path)
    change_volume(game, 0.1)
    game.close()
    stored = read_settings_file(tmp_path)
    assert (stored["extra"], stored["read"]) == ({"ending": True}, ["line"])


def test_trailing_commas_are_accepted(tmp_path):
    (tmp_path / "settings.json").write_text('{"extra": {"text": "a,]", "list": [1,],},\n}')
    assert Game(Scene(), save_folder=tmp_path).settings.extra == {"text": "a,]", "list": [1]}


def test_damaged_copy_is_never_overwritten(tmp_path):
    for text in ("{first", "{second", "{second"):
        (tmp_path / "settings.json").write_text(text)
        with pytest.warns(UserWarning):
            Game(Scene(), save_folder=tmp_path)
    copies = sorted(tmp_path.glob("settings.damaged*"))
    assert [path.read_text() for path in copies] == ["{first", "{second"]


@pytest.mark.parametrize("value", [{1: "a"}, [(1, 2)], {"a": {2}}, float("nan")], ids=repr)
def test_value_that_json_would_alter_is_rejected_and_others_are_stored(tmp_path, value):
    game = Game(Scene(), save_folder=tmp_path)
    game.settings.extra.update(scores=value, ending=True)
    with pytest.raises(SaveError, match=r"settings\.extra\['scores'\]"):
        game.close()
    assert read_settings_file(tmp_path)["extra"] == {"ending": True}


def test_window_size_is_replaced_not_merged(tmp_path):
    games = [Game(Scene(), save_folder=tmp_path) for _ in range(2)]
    for game, size in zip(games, ([800, 600], [900, 700]), strict=True):
        game.settings.window_size = size
        game.close()
    assert Game(Scene(), save_folder=tmp_path).settings.window_size == [900, 700]
