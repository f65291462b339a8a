import runpy
import subprocess
import sys

import pytest

from t2sfsm import Actor, Game, Scene, Wait
from t2sfsm.saving import Replay

GAME_SOURCE = """
import pygame
from t2sfsm import Actor, Game, Scene, Wait, WaitPress, script

@script
def raise_random_error(context, machine):
    yield Wait(frames=3)
    yield WaitPress("left")
    raise ValueError(f"rolled {context.rng.random()} in frame {context.frame}")

def make_game():
    actor = Actor()
    actor.machine.push(raise_random_error())
    return Game(Scene(actor))

if __name__ == "__main__":
    pygame.init()
    pygame.time.set_timer(pygame.Event(pygame.KEYDOWN, key=pygame.K_LEFT), 40)
    pygame.time.set_timer(pygame.Event(pygame.KEYUP, key=pygame.K_LEFT), 15)
    make_game().run(crash_report="crash.replay")
"""


def test_crash_report_reproduces_exception_in_other_process(tmp_path):
    (tmp_path / "casino.py").write_text(GAME_SOURCE)
    command = [sys.executable, "casino.py"]
    crash = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert "Replay.load('crash.replay').play(game)" in crash.stderr
    game = runpy.run_path(str(tmp_path / "casino.py"), run_name="casino")["make_game"]()
    with pytest.raises(ValueError, match="rolled") as replayed:
        Replay.load(tmp_path / "crash.replay").play(game)
    assert f"ValueError: {replayed.value}\n" in crash.stderr


class FailingDrawActor(Actor):
    def draw(self, surface):
        if not self.machine.stack:
            raise KeyError("ink")


def test_crash_report_reproduces_draw_exception_in_screenshot(tmp_path):
    def make_game():
        actor = FailingDrawActor()
        actor.machine.push(Wait(frames=3))
        return Game(Scene(actor))

    with pytest.raises(KeyError):
        make_game().run(crash_report=tmp_path / "crash.replay")
    game = make_game()
    game.screenshot()
    Replay.load(tmp_path / "crash.replay").play(game)
    with pytest.raises(KeyError, match="ink"):
        game.screenshot()
