"""Saves on file systems that ignore letter case, reserve names and lock open files."""

import os
import time
from pathlib import Path

import platformdirs
import pytest

from t2sfsm import Game, SaveError, Scene
from t2sfsm.game import default_folder
from t2sfsm.saving import Slots
from t2sfsm.saving.storage import files


def test_write_times_out_while_directory_is_locked(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_LOCK_TIMEOUT_SECONDS", 0.05)
    with files.lock_directory(tmp_path), pytest.raises(SaveError, match="another instance"):
        Slots(tmp_path).write("one", b"{}")
    Slots(tmp_path).write("one", b"{}")
    assert Slots(tmp_path).names() == ["one"]


def test_slot_names_differing_in_case_get_distinct_files(tmp_path):
    slots, names = Slots(tmp_path), ["Anna", "anna", "ANNA", "É", "é"]
    for version in "12":
        for name in names:
            assert (name in slots) == (version == "2")
            slots.write(name, b"{}", label=name + version)
    assert sorted(slots.names()) == sorted(names)
    for name in names:
        assert slots.read(name).label == name + "2"
        assert slots.read(name, previous=True).label == name + "1"
    assert len({path.name.lower() for path in tmp_path.glob("slot-*")}) == 2 * len(names)
    for path in tmp_path.glob("slot-Anna.*"):
        if path.name.startswith("slot-Anna"):
            path.unlink()
    assert "Anna" not in slots and slots.read("anna").label == "anna2"


@pytest.mark.parametrize("name", ["Aux", "con", "NUL ", "Com1", "lpt²"])
def test_game_named_like_windows_device_can_save(name, tmp_path, monkeypatch):
    monkeypatch.delenv("T2SFSM_SAVE_FOLDER", raising=False)
    monkeypatch.setattr(platformdirs, "user_data_path", lambda name, appauthor: tmp_path / name)
    Slots(default_folder(name)).write("one", b"{}")
    assert os.listdir(tmp_path) == [f"{name.strip()}_"]
    if os.name != "nt":
        (tmp_path / name.strip()).mkdir()
        assert default_folder(name) == tmp_path / name.strip()


@pytest.mark.parametrize(("owner", "operation"), [(os, "replace"), (Path, "read_bytes")])
def test_locked_slot_is_retried_and_never_lost(owner, operation, tmp_path, monkeypatch):
    game = Game(Scene(), save_folder=tmp_path)
    game.save("one", "first")
    original, locked_seconds = getattr(owner, operation), [0.1]

    def raise_while_locked(*paths):
        if locked_seconds[0] > 0 and "slot-" in str(paths[-1]):
            raise PermissionError(13, "Access is denied")
        return original(*paths)

    monkeypatch.setattr(owner, operation, raise_while_locked)
    monkeypatch.setattr(
        time, "sleep", lambda seconds: locked_seconds.append(locked_seconds.pop() - seconds)
    )
    game.save("one", "second")
    locked_seconds[0] = 60
    with pytest.raises(SaveError, match="open in another program") as failure:
        game.save("one", "third")
    assert "space" not in str(failure.value)
    locked_seconds[0] = 0
    assert game.slots.read("one").label == "second"
    assert game.slots.read("one", previous=True).label == "first"
