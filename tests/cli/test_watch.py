"""`t2sfsm watch`, with games that log what they do."""

import subprocess
import sys
import time

import pytest

GAME = """
from pathlib import Path
from t2sfsm import Game, Scene, script
import rules

@script
def count(context, machine):
    total = 0
    while not Path("stop").exists():
        total += 1
        word = rules.word()
        with open("log", "a") as log:
            print(context.frame, total, word, file=log)
        del log
        yield
    context.game.quit()

scene = Scene()
scene.machine.push(count())
game = Game(scene, size=(64, 48))
LOOP
"""
HOST_LOOP = """
import pygame
pygame.display.set_mode((64, 48))
while game.running:
    game.step()
    pygame.time.wait(rules.pause())
"""


PAUSE = "def pause(): return 10\n"


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.mark.parametrize(
    "loop",
    ["game.run()", pytest.param(HOST_LOOP, marks=pytest.mark.slow)],
    ids=["run", "host loop"],
)
def test_watch_applies_edits_and_survives_faulty_ones(tmp_path, loop):
    game, rules, log, errors = (
        tmp_path / name for name in ("game.py", "rules.py", "log", "errors")
    )
    source = GAME.replace("LOOP", loop)
    game.write_text(source)
    rules.write_text(PAUSE + "def word(): return 'one'")
    log.touch()
    with errors.open("w") as stream:
        command = [sys.executable, "-m", "t2sfsm", "watch", "game.py"]
        watch = subprocess.Popen(command, cwd=tmp_path, stderr=stream)
    try:
        wait_until(lambda: "one" in log.read_text())
        for file, text, expected in [
            (rules, "def word(: pass", "SyntaxError"),
            (rules, PAUSE + "def word(): return two", "NameError"),
            (rules, PAUSE + "def word(): return 'two'", "two"),
            (rules, "def pause(): 1 / 0\ndef word(): return 'too'", "too"),
            (rules, PAUSE + "def word(): return 'tOo'", "tOo"),
            (game, source.replace("count", "tally"), "cannot be applied"),
            (game, source.replace("rules.word()", "rules.word().upper()"), "TOO"),
        ]:
            file.write_text(text)
            wait_until(
                lambda expected=expected: (
                    expected in (log if expected.lower() in ("two", "too") else errors).read_text()
                )
            )
        (tmp_path / "stop").touch()
        assert watch.wait(60) == 0
    finally:
        watch.terminate()
        watch.wait()
    # After a crash the game returns to the start of a frame, so it may write a row again.
    rows = [*{line.split()[0]: line.split() for line in log.read_text().splitlines()}.values()]
    assert [(int(frame), int(total)) for frame, total, _ in rows] == [
        (n, n + 1) for n in range(len(rows))
    ]


TITLE_GAME = """
import os, pygame
from pathlib import Path
from t2sfsm import Actor, Game, Scene
from t2sfsm.dialogue import TitleScene

NAMES = Path("names.txt").read_text().split()

class World(Scene):
    def update(self, context, machine):
        names = " ".join(actor.name for actor in self.actors)
        Path("status.csv").write_text(f"{os.getpid()} {names}")
        if Path("stop").exists():
            context.game.quit()
        super().update(context, machine)

def start():
    pygame.image.save(pygame.Surface((1, 1)), "map.png")
    world = World()
    for name in NAMES:
        world.add(Actor()).name = name
    return world

class AutomaticTitle(TitleScene):
    def update(self, context, machine):
        if context.frame == 1:
            self.choose(context, "New game")
        super().update(context, machine)

Game(AutomaticTitle(start, title="Game"), size=(320, 240)).run()
"""


def test_watch_adds_actor_from_data_file_to_title_screen_world(tmp_path):
    (tmp_path / "game.py").write_text(TITLE_GAME)
    (tmp_path / "names.txt").write_text("ann")
    status_path = tmp_path / "status.csv"
    status_path.touch()
    process_ids = set()

    def has_status(names):
        process_id, _, current_names = status_path.read_text().partition(" ")
        process_ids.add(process_id)
        return current_names == names

    watch = subprocess.Popen([sys.executable, "-m", "t2sfsm", "watch", "game.py"], cwd=tmp_path)
    try:
        wait_until(lambda: has_status("ann"))
        (tmp_path / "names.txt").write_text("ann bob")
        wait_until(lambda: has_status("ann bob"))
        (tmp_path / "stop").touch()
        assert watch.wait(60) == 0
    finally:
        watch.terminate()
        watch.wait()
    assert len(process_ids - {""}) == 2  # The files that the game writes caused no reload.
