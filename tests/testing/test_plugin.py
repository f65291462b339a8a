import re
import subprocess
import sys

import pygame

TEST_SOURCE = """
import sys

def test_plugin_imports_no_pygame(request):
    assert request.config.pluginmanager.hasplugin("t2sfsm") and "pygame" not in sys.modules

def test_harness_shares_saves_within_test(harness):
    from t2sfsm import Scene
    harness(Scene()).game.save("one")
    assert "one" in harness(Scene(), size=(64, 48)).game.slots

def test_harness_isolates_saves_between_tests(harness):
    from t2sfsm import Scene
    assert "one" not in harness(Scene()).game.slots

def test_update_flag_stores_screenshot(harness):
    from t2sfsm import Scene
    from t2sfsm.testing import assert_screenshot
    assert_screenshot(harness(Scene(background="red")).screenshot(), "red.png")

def test_failure_is_reported(harness):
    from t2sfsm import Actor, Scene, Wait
    class Broken(Actor):
        def draw(self, surface):
            raise KeyError("paint")
    harness(Broken())
    guard = Actor()
    play = harness(Scene(guard, background="blue"))
    guard.machine.push(Wait(1))
    play.step(7)
    play.press("left")
    assert guard.machine.is_idle()
"""


def test_plugin_works_in_separate_project(tmp_path):
    (tmp_path / "test_it.py").write_text(TEST_SOURCE)
    command = [sys.executable, "-m", "pytest", "--t2sfsm-update", "--basetemp=temp", "-W=error"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert "1 failed, 4 passed" in report
    for part in ("Frame 8", "Wait(1)  [52 frames left]", "frame 7: press('left')"):
        assert part in report
    assert "No screenshot: drawing raised KeyError('paint')" in report
    screenshot = pygame.image.load(re.search(r"Screenshot: (.*)", report)[1])
    assert screenshot.get_at((0, 0)) == pygame.Color("blue")
    assert pygame.image.load(tmp_path / "red.png").get_at((0, 0)) == pygame.Color("red")
