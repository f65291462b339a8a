import asyncio
import os
import signal
import subprocess
import sys

import pygame
import pytest
from pygame.event import Event

from t2sfsm import Actor, Call, Game, Scene, Wait
from t2sfsm.game import core
from t2sfsm.game.window import main_loop


class FakeClock:
    """A clock that advances only when the loop sleeps or a test sets `now`."""

    now = 0.0

    def sleep(self, seconds):
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = FakeClock()
    monkeypatch.setattr(main_loop, "perf_counter", lambda: clock.now)
    monkeypatch.setattr(core, "time", clock)
    return clock


class LoggingActor(Actor):
    def __init__(self, on_frame):
        super().__init__()
        self.on_frame, self.log = on_frame, []
        self.machine.defer(Call(self.log.append, "clean-up"))
        self.machine.push(Wait(1000))

    def update(self, context):
        self.log.append("P" if context.input.take("confirm") else "u")
        self.on_frame(context)

    def draw(self, surface):
        self.log.append("|")


def test_run_steps_once_per_frame_at_fps(clock):
    actor = LoggingActor(lambda context: context.frame == 119 and context.game.quit())
    Game(Scene(actor)).run()
    assert "".join(actor.log) == "u|" * 120 + "clean-up"
    assert clock.now == pytest.approx(2)


def test_run_limits_catch_up_and_delivers_press_once(clock):
    def on_frame(context):
        if context.frame == 1:
            clock.now += 5
            pygame.event.post(Event(pygame.KEYDOWN, key=pygame.K_RETURN))
        if context.frame == 6:
            pygame.event.post(Event(pygame.QUIT))

    actor = LoggingActor(on_frame)
    Game(Scene(actor)).run()
    assert "".join(actor.log) == "u|u|Puuu|u|u|clean-up"


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_run_cleans_up_after_exception(error):
    def on_frame(context):
        raise error

    actor = LoggingActor(on_frame)
    with pytest.raises(error):
        Game(Scene(actor)).run()
    assert actor.log == ["u", "clean-up"]
    assert not pygame.display.get_init()


@pytest.mark.parametrize("presses, log", [(1, "u.|clean-up"), (2, "uclean-up")])
def test_run_defers_only_first_keyboard_interrupt(presses, log, request):
    def on_frame(context):
        for _ in range(presses):
            signal.raise_signal(signal.SIGINT)
        actor.log.append(".")

    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous_handler))
    actor = LoggingActor(on_frame)
    with pytest.raises(KeyboardInterrupt):
        Game(Scene(actor)).run()
    assert "".join(actor.log) == log
    assert not pygame.display.get_init()
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_run_treats_sigterm_as_quit(clock):
    actor = LoggingActor(lambda context: context.frame == 0 and signal.raise_signal(signal.SIGTERM))
    Game(Scene(actor)).run()
    assert "".join(actor.log) == "u|u|clean-up"
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL


@pytest.mark.parametrize("size", [(0, 480), (0, 0, 640, 480)])
def test_game_rejects_invalid_size(size):
    with pytest.raises(ValueError, match="a width and a height"):
        Game(Scene(), size=size)


def test_run_async_yields_every_frame(clock):
    actor = LoggingActor(lambda context: context.frame == 2 and context.scene.finish())

    async def main():
        task = asyncio.create_task(Game(Scene(actor), fps=1e9).run_async())
        while not task.done():
            await asyncio.sleep(0)
            actor.log.append(".")
        await task

    asyncio.run(main())
    assert [part for part in "".join(actor.log).split(".") if part] == ["u|", "u|", "uclean-up"]


def run_demo(*arguments, preamble="", **environment):
    code = (
        f"{preamble}\nfrom t2sfsm.cli import main\nraise SystemExit(main({['demo', *arguments]}))"
    )
    base_environment = {
        k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "SDL_VIDEODRIVER"
    }
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=base_environment | environment, capture_output=True, text=True
    )


def test_run_works_without_audio_device(tmp_path):
    drivers = {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "none"}
    result = run_demo("--frames", "45", T2SFSM_SAVE_FOLDER=str(tmp_path), **drivers)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can lack a display")
def test_run_reports_missing_display(tmp_path):
    result = run_demo(T2SFSM_SAVE_FOLDER=str(tmp_path), XDG_RUNTIME_DIR=str(tmp_path))
    assert result.returncode == 1
    assert result.stderr.startswith("Cannot open a window")
    assert "--headless" in result.stderr


def test_import_reports_plain_pygame():
    result = run_demo("--headless", preamble="import pygame; del pygame.IS_CE")
    assert result.returncode == 1
    assert result.stderr.startswith("t2sfsm needs pygame-ce")
    assert "--force-reinstall pygame-ce" in result.stderr
