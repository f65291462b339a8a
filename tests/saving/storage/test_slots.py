"""Slots on disk."""

import errno
import io
import json
import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta

import pygame
import pytest

from t2sfsm import Actor, Call, Game, SaveError, Scene
from t2sfsm.game import AutoSave
from t2sfsm.testing import Harness


@pytest.fixture
def game(tmp_path):
    return Game(Scene(background="navy"), save_folder=tmp_path / "saves")


def save_value(game, value, slot="one"):
    game.data["value"] = value
    game.save(slot)


def load_value(game, slot="one", **options):
    game.load(slot, **options)
    return game.data["value"]


def test_slot_has_time_label_and_thumbnail(game):
    game.save("セーブ 1", "Chapter 2")
    slot = game.slots.read("セーブ 1")
    image = pygame.image.load(io.BytesIO(slot.thumbnail))
    assert slot.label == "Chapter 2" and game.slots.names() == ["セーブ 1"]
    assert abs(datetime.now(UTC) - slot.time) < timedelta(minutes=5)
    assert image.size == (160, 120) and image.get_at((9, 9)).b > 100


def test_damaged_save_does_not_replace_previous_save(game):
    save_value(game, 1)
    save_value(game, 2)
    (game.slots.directory / "slot-one.json").write_bytes(b"{")
    with pytest.raises(SaveError) as failure:
        game.load("one")
    assert "previous=True" in failure.value.__notes__[0]
    save_value(game, 3)
    assert (load_value(game), load_value(game, previous=True)) == (3, 1)


@pytest.mark.parametrize(
    "name", ["../up", "/abs", "a/b", "a\\b", "", ".", "a\0", "a\n", "x" * 99, 1]
)
def test_slot_name_cannot_escape_directory(game, tmp_path, name):
    for operation in (game.save, game.load):
        with pytest.raises(SaveError, match="cannot name a slot"):
            operation(name)
    assert not [*tmp_path.iterdir()]


def test_save_directory_derives_from_game_name(monkeypatch, tmp_path):
    monkeypatch.delenv("T2SFSM_SAVE_FOLDER", raising=False)
    monkeypatch.setattr("platformdirs.user_data_path", lambda name, **_: tmp_path / name)
    assert Game(Scene(), name="../My Game").slots.directory == tmp_path / "___My Game"
    with pytest.raises(SaveError, match="needs a name"):
        Game(Scene()).save("one")


def test_unsaveable_game_leaves_slot_unchanged(game):
    save_value(game, 1)
    with pytest.raises(SaveError, match="generator"):
        save_value(game, (n for n in ()))
    assert load_value(game) == 1


@pytest.mark.parametrize("failing", [1, 2])
def test_full_disk_leaves_slot_unchanged(game, monkeypatch, failing):
    save_value(game, 1)
    writes = iter(range(1, 9))

    def fsync(descriptor):
        if next(writes) == failing:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(SaveError, match="No space left"):
        save_value(game, 2)
    assert load_value(game) == 1 and not [*game.slots.directory.glob("*.tmp")]


KILL_PROGRAM = """
import os, random, signal, sys
from t2sfsm import Game, Scene
from t2sfsm.saving.storage import files

def save(value, kill_step):
    '''Kill the process at profiler event number `kill_step`, or return the event count.'''
    steps = 0
    def count_step(frame, event, argument):
        nonlocal steps
        steps += 1
        if steps == kill_step:
            os.kill(os.getpid(), signal.SIGKILL)
    def write_with_profile(*args, **keywords):
        sys.setprofile(count_step)
        write(*args, **keywords)
        sys.setprofile(None)
    files.write_atomically, game.data = write_with_profile, [value] * 3000
    game.save("one")
    return steps

game, write = Game(Scene(), size=(16, 16), save_folder=sys.argv[1]), files.write_atomically
os.fsync = lambda descriptor: None  # it matters for power cuts, not for kills
steps, rng, last = [save(0, 0), save(0, 0)][1], random.Random(0), 0
for value in range(1, int(sys.argv[2]) + 1):
    kill_step = rng.randrange(1, steps) if value % 20 else steps - 2
    child = os.fork()
    if not child:
        save(value, kill_step)
        os._exit(0)
    status = os.waitpid(child, 0)[1]
    game.load("one", previous=True)
    game.load("one")
    print(os.waitstatus_to_exitcode(status), {last: "old", value: "new"}[game.data[-1]])
    last = game.data[-1]
game.save("one")
assert not [name for name in os.listdir(sys.argv[1]) if name.endswith(".tmp")]
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="it forks")
@pytest.mark.parametrize("kill_count", [20, pytest.param(200, marks=pytest.mark.slow)])
def test_slot_survives_kills_during_write(tmp_path, kill_count):
    (tmp_path / "killer.py").write_text(KILL_PROGRAM)
    command = [sys.executable, tmp_path / "killer.py", tmp_path / "saves", str(kill_count)]
    environment = os.environ | {"PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    outcomes = run.stdout.splitlines()
    assert (run.returncode, len(outcomes)) == (0, kill_count), run.stderr
    assert {*outcomes} == {f"{-signal.SIGKILL} old", f"{-signal.SIGKILL} new"}


def test_save_from_state_runs_after_frame(game):
    game.scene.machine.push(Call(game.save, "one"))
    game.scene.add(Actor()).machine.push(Call(game.data.setdefault, "value", "later"))
    game.step()
    game.step()
    assert load_value(game) == "later" and game.frame == 1


def test_quick_keys_save_load_and_report_failure(caplog):
    harness = Harness(Scene())
    harness.press("quick_load")
    assert harness.game.notice.text == "Nothing is saved yet"
    harness.press("quick_save")
    harness.step(5)
    harness.press("quick_load")
    assert (harness.game.frame, harness.game.notice.text) == (2, "Loaded")
    harness.game.data, harness.game.settings.language = (n for n in ()), "ja"
    harness.press("quick_save")
    assert harness.game.notice.text == "セーブできませんでした"
    assert "Cannot save game.data" in caplog.text


def test_unsaveable_state_is_reported_with_actor():
    class Baker(Actor):
        pass

    baker = Baker()
    game = Game(Scene(baker))
    game.step()
    baker.machine.push(Call(print, (n for n in ())))
    with pytest.raises(SaveError, match=r"Baker>\.machine<StateMachine>\.stack\[0\]<Call>"):
        game.snapshot()


def test_snapshot_excludes_internal_game_attributes():
    game = Game(Scene(), rewind=True, inspector=True)
    game.track(Actor())
    for _ in range(3):
        game.step()
    game.history.go_to(1)
    game.quit()
    assert b'"+' not in game.snapshot()
    game.score = 0
    assert b'"+score"' in game.snapshot()


def test_autosave_repeats_after_load(game):
    game.scene.machine.push(AutoSave(0.1))
    for _ in range(16):
        game.step()
    game.load("auto", previous=True)
    assert game.frame == 7
    for _ in range(14):
        game.step()
    game.load("auto")
    assert game.frame == 19


def test_names_are_ordered_by_saved_time_not_mtime(game):
    for name in ("b", "c", "a"):
        game.save(name)
    for mtime, name in enumerate("acb"):
        os.utime(game.slots.directory / f"slot-{name}.json", (mtime, mtime))
    path = game.slots.directory / "slot-c.json"
    path.write_text(json.dumps(json.loads(path.read_bytes()), indent=2))
    assert game.slots.names() == ["a", "c", "b"]
    path.write_bytes(b"damaged")
    assert game.slots.names() == ["a", "b", "c"]


def test_save_deletes_only_orphaned_temporary_files(game):
    directory = game.slots.directory
    (directory / "pictures").mkdir(parents=True)
    orphans = [parent / f".{'0a' * 8}.tmp" for parent in (directory, directory / "pictures")]
    for path in [*orphans, directory / ".notes.tmp"]:
        path.touch()
    game.save("one")
    assert [*directory.rglob("*.tmp")] == [directory / ".notes.tmp"]
