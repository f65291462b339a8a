"""A save that is requested during a frame is written in the background."""

import io
import subprocess
import sys
import threading

import pygame
import pytest

from t2sfsm import Actor, Game, SaveError, Scene
from t2sfsm.dialogue import PauseScene, SaveScene
from t2sfsm.game import AutoSave
from t2sfsm.saving import Slots
from t2sfsm.stage import ActionEvent
from t2sfsm.testing import Harness


@pytest.fixture
def slow_disk(monkeypatch):
    """Each write waits until the event is set."""
    ready, write = threading.Event(), Slots.write

    def wait_and_write(*args, **keywords):
        assert ready.wait(10)
        write(*args, **keywords)

    monkeypatch.setattr(Slots, "write", wait_and_write)
    yield ready
    ready.set()


def request_save(harness, slot):
    if slot == "quick":
        harness.press("quick_save")
    elif slot == "auto":
        harness.game.scene.add(Actor()).machine.push(AutoSave(0.1))
        harness.step(8)
    else:
        harness.game.machine.push(SaveScene())
        harness.choose(slot)


@pytest.mark.parametrize("slot", ["quick", "auto", "1"])
def test_frames_continue_during_write_and_load_waits(tmp_path, slow_disk, slot):
    harness = Harness(Scene(), save_folder=tmp_path)
    harness.game.data["gold"] = 1
    request_save(harness, slot)
    harness.game.data["gold"] = 2
    harness.step(2)
    harness.game.draw(pygame.Surface(harness.game.size))
    assert Slots(tmp_path).names() == []
    threading.Timer(0.05, slow_disk.set).start()
    harness.game.load(slot)
    assert (harness.game.data, harness.game.notice.text) == ({"gold": 1}, "Saved")


def test_writes_keep_order_and_close_waits(tmp_path, slow_disk):
    harness = Harness(Scene(), save_folder=tmp_path)
    for text in "abc":
        harness.game.backlog.append((None, text))
        harness.press("quick_save")
    threading.Timer(0.05, slow_disk.set).start()
    harness.game.close()
    assert [Slots(tmp_path).read("quick", previous=x).label for x in (True, False)] == ["b", "c"]


def test_failed_write_is_reported_and_progress_stays_unsaved(tmp_path, caplog):
    harness = Harness(Scene(), save_folder=tmp_path)
    (tmp_path / "slot-quick.json").mkdir()
    harness.press("quick_save")
    assert harness.game.notice.text == "Could not save" and "slot-quick.json" in caplog.text
    harness.game.machine.push(PauseScene())
    harness.choose("Quit")
    assert harness.game.running
    with pytest.raises(SaveError, match=r"Cannot .*slot-quick\.json"):
        harness.game.save("quick")


def test_quit_succeeds_when_autosave_is_current(tmp_path):
    for _ in range(2):
        actor = Actor()
        harness = Harness(Game(Scene(actor), seed=1), save_folder=tmp_path)
        actor.machine.push(AutoSave())
        harness.step(5)
        harness.game.machine.push(PauseScene())
        harness.choose("Quit")
        harness.choose("Yes")
        assert not harness.game.running
        harness.game.close()


@pytest.mark.parametrize("notify", [False, True])
def test_save_between_frames_returns_after_write(tmp_path, slow_disk, notify):
    threading.Timer(0.05, slow_disk.set).start()
    Game(Scene(), save_folder=tmp_path).save("1", notify=notify)
    assert Slots(tmp_path).names() == ["1"]


EXITS_AT_ONCE = """
import sys
import pygame
from t2sfsm import Game, Scene
from t2sfsm.stage import ActionEvent
game = Game(Scene(background="red"), save_folder=sys.argv[1])
{statement}
game.step([ActionEvent("quick_save")])
pygame.quit()
"""


@pytest.mark.parametrize("statement", ["", "game.draw(pygame.Surface(game.size))"])
def test_exit_without_close_completes_write(tmp_path, statement):
    (tmp_path / "game.py").write_text(EXITS_AT_ONCE.format(statement=statement))
    subprocess.run([sys.executable, tmp_path / "game.py", tmp_path / "saves"], check=True)
    assert Slots(tmp_path / "saves").read("quick").thumbnail.startswith(b"\x89PNG")


def test_thumbnail_matches_own_save(tmp_path, slow_disk):
    class Lamp(Actor):
        side = 0

        def draw(self, surface):
            surface.fill("red", (self.side * 320, 0, 320, 480))

    lamp = Lamp()
    harness = Harness(Scene(lamp), save_folder=tmp_path)
    for lamp.side, slot in enumerate("ab"):
        harness.game.persistence.save_in_background(slot)
    slow_disk.set()
    assert harness.game.notice.text == "Saved"
    lamp.side = 0
    harness.game.save("c")
    files = (io.BytesIO(harness.game.slots.read(slot).thumbnail) for slot in "abc")
    images = [*map(pygame.image.load, files)]
    lit = [[image.get_at((x, 60)).r > 200 for x in (10, 150)] for image in images]
    assert lit == [[True, False], [False, True], [True, False]]


class Flasher(Actor):
    color = "blue"

    def update(self, context):
        self.color = {1: "red"}.get(context.frame, "blue")

    def draw(self, surface):
        surface.fill(self.color)


@pytest.mark.parametrize("operation", ["draw", "step", "restore", "close", "read"])
def test_thumbnail_of_drawn_game_shows_saved_frame_with_one_draw(tmp_path, operation):
    game, surface = Game(Scene(Flasher()), save_folder=tmp_path), pygame.Surface((640, 480))
    start = game.snapshot()
    game.step()
    game.notice.show("A notice is not part of a thumbnail.")
    game.draw(surface)
    game.step([ActionEvent("quick_save")])
    operations = {
        "draw": lambda: game.draw(surface),
        "step": game.step,
        "restore": lambda: game.restore(start),
        "close": game.close,
        "read": lambda: Game(Scene(), save_folder=tmp_path).slots.read("quick"),
    }
    operations[operation]()
    image = pygame.image.load(io.BytesIO(game.slots.read("quick").thumbnail))
    assert pygame.mask.from_threshold(image, "red", (9, 9, 9)).count() == 160 * 120
    assert game.draw_count == 2


SAVES_AT_EXIT = """
import atexit, sys
from t2sfsm import Game, Scene
game = Game(Scene(), save_folder=sys.argv[1], rewind=True)
atexit.register(lambda: (game.step(), game.save("1", notify=True)))
"""


def test_save_works_in_atexit_handler(tmp_path):
    (tmp_path / "game.py").write_text(SAVES_AT_EXIT)
    subprocess.run([sys.executable, tmp_path / "game.py", tmp_path / "saves"], check=True)
    assert Slots(tmp_path / "saves").names() == ["1"]
