import os
import random
import subprocess
import sys

import pygame
import pytest
from pygame.event import Event

from t2sfsm import Actor, Call, Game, Guest, Say, Scene, Sequence, TextWindow, Wait, WaitPress
from t2sfsm.dialogue import PauseScene
from t2sfsm.testing import Harness

SPACE_DOWN, SPACE_UP = (
    Event(event_type, key=pygame.K_SPACE) for event_type in (pygame.KEYDOWN, pygame.KEYUP)
)


class Counter(Actor):
    presses = 0

    def update(self, context):
        self.presses += context.input.take("confirm")


def create_dialogue_game(**options):
    window = TextWindow((20, 320, 600, 140))
    return Game(Scene(window), **options), window


@pytest.mark.parametrize("rate", [24, 30, 60, 144, 1000])
def test_tick_runs_same_game_time_at_any_rate(rate):
    actor = Actor()
    game = Game(Scene(actor))
    actor.machine.push(Wait(2))
    for _ in range(rate * 19 // 10):
        game.tick(1 / rate)
    assert not actor.machine.is_idle()
    for _ in range(3 * rate - rate * 19 // 10):
        game.tick(1 / rate)
    assert actor.machine.is_idle()
    assert (game.frame, game.ticks) == (180, 3000)


def test_tick_queues_taps_between_frames():
    counter = Counter()
    game = Game(Scene(counter))
    for _ in range(3):
        assert game.tick(0.001, [SPACE_DOWN, SPACE_UP]) == [SPACE_DOWN, SPACE_UP]
    assert game.frame == 0
    game.tick(0.1)
    assert counter.presses == 3


def test_tick_caps_dt_and_quits_without_frame():
    game = Game(Scene())
    game.tick(600.0)
    assert game.tick(0, [Event(pygame.QUIT)]) == [Event(pygame.QUIT)]
    assert (game.frame, game.running) == (60, False)


@pytest.mark.parametrize("dt", [16, -0.1, float("nan")])
def test_tick_rejects_dt_that_is_not_seconds(dt):
    with pytest.raises(ValueError, match="/ 1000"):
        Game(Scene()).tick(dt)


def test_tick_converts_click_for_game_only():
    game = Game(Scene(), size=(320, 240))
    click = Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(503, 410))
    assert game.tick(1 / 60, [click], viewport=(100, 10, 1280, 960))[0].pos == (503, 410)
    assert game.context.input.pointer == (100, 100)


@pytest.mark.parametrize("rate", [30, 60, 144, 500])
def test_tick_withholds_press_that_closes_line(rate):
    game, window = create_dialogue_game()
    window.machine.push(Say("Hi"))
    game.tick(1.0)
    assert game.modal
    for _ in range(20):  # held, with key repeat on
        assert game.tick(1 / rate, [SPACE_DOWN]) == []
        assert not game.context.input.keys[pygame.K_SPACE]
    assert not game.modal
    assert game.tick(0.1, [SPACE_UP]) == []
    assert game.tick(0.1, [SPACE_DOWN]) == [SPACE_DOWN]
    assert game.context.input.keys[pygame.K_SPACE]


def test_line_ignores_press_given_to_host():
    game, window = create_dialogue_game()
    assert game.tick(0.001, [SPACE_DOWN]) == [SPACE_DOWN]
    window.machine.push(Say("A line that takes a while to type out."))
    game.tick(0.1)
    assert len(window.visible_text) < 20
    assert game.tick(0.1, [SPACE_UP]) == [SPACE_UP]


def test_modal_is_true_in_menu():
    game = Game(Scene())
    game.machine.push(PauseScene())
    assert game.modal


@pytest.mark.parametrize(("tracked", "is_supported"), [(random, False), ({"gold": 1}, True)])
def test_quick_save_and_load_require_tracked_world(tmp_path, tracked, is_supported):
    game, _ = create_dialogue_game(save_folder=tmp_path)
    game.track(tracked)
    for key, success in (pygame.K_F5, "Saved"), (pygame.K_F9, "Loaded"):
        game.tick(1 / 60, [Event(pygame.KEYDOWN, key=key)])
        assert (success if is_supported else "game.track(world)") in game.notice.text
    assert ("quick" in game.slots) == is_supported


def test_import_leaves_display_uninitialized_and_game_enables_convert():
    code = """
import pygame
from t2sfsm import *
from t2sfsm.game import allow_convert
from t2sfsm.testing import Harness
assert not (pygame.display.get_init() or pygame.font.get_init() or pygame.mixer.get_init())
allow_convert()
pygame.Surface((1, 1)).convert_alpha()
pygame.quit()
Game(Scene())
pygame.Font(None, 12).render("a", True, "white")
pygame.Surface((1, 1)).convert()
assert pygame.display.get_surface() is None
"""
    environment = {
        k: v for k, v in os.environ.items() if "DISPLAY" not in k and k != "SDL_VIDEODRIVER"
    }
    subprocess.run([sys.executable, "-c", code], env=environment, check=True)


@pytest.mark.parametrize("name", ["window", "ticks", "modal", "tracked"])
def test_game_property_is_read_only(name):
    with pytest.raises(AttributeError, match=name):
        setattr(Game(Scene()), name, 7)


class Portrait(Actor):
    def draw(self, surface):
        surface.fill("red", (0, 0, 9, 9))


@pytest.mark.parametrize("world", [None, "guest", "background", "tracked scene"])
@pytest.mark.parametrize("trigger", ["key", "notify", "menu"])
def test_save_requires_host_world(tmp_path, trigger, world):
    game, _ = create_dialogue_game(save_folder=tmp_path)
    game.scene.add(Guest(pygame.sprite.Group()) if world == "guest" else Portrait())
    game.scene.background = "navy" if world == "background" else None
    if world == "tracked scene":
        game.track(game.scene)
    game.tick(0.1, [Event(pygame.KEYDOWN, key=pygame.K_F5)] if trigger == "key" else [])
    if trigger == "notify":
        game.save("1", notify=True)
    elif trigger == "menu":
        game.scene.machine.push(PauseScene())
        harness = Harness(game)
        harness.choose("Save")
        harness.step(30)
        harness.press("confirm")
        harness.step(5)
    assert ("Saved" if world else "game.track(world)") in game.notice.text
    assert any(slot in game.slots for slot in ("quick", "1")) == bool(world)


@pytest.mark.parametrize("rate", [30, 60, 144])
@pytest.mark.parametrize("phase", range(3))
def test_tick_returns_press_that_opens_line(rate, phase):
    game, window = create_dialogue_game()
    window.machine.push(Sequence(WaitPress("confirm"), Say("Hello")))
    for _ in range(10 + phase):
        game.tick(1 / rate)
    assert game.tick(1 / rate, [SPACE_DOWN]) == [SPACE_DOWN]
    assert game.tick(0.1, [SPACE_UP]) == [SPACE_UP]
    assert game.modal


def test_tick_stops_after_frame_that_quits():
    game = Game(Scene())
    game.scene.machine.push(Call(game.quit))
    game.tick(0.5)
    assert game.frame == 1


def test_cancelled_quit_does_not_repeat():
    game = Game(Scene())
    game.tick(0, [Event(pygame.QUIT)])
    game.running = True
    game.tick(0.1)
    assert (game.running, game.frame) == (True, 6)


def test_inspector_claims_clicks_and_pause_is_modal():
    class Clock:
        seconds = 0

        def update(self, dt):
            self.seconds += dt

    clock = Clock()
    game = Game(Scene(Guest(clock)), inspector=True, fps=4)
    game.screenshot()
    for point, count in ((630, 470), 0), ((5, 5), 2):
        event_types = pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP
        assert (
            len(
                game.tick(0, [Event(event_type, button=1, pos=point) for event_type in event_types])
            )
            == count
        )
    game.tick(0.5)
    assert game.tick(0.5, [Event(pygame.KEYDOWN, key=pygame.K_F2)]) == []
    assert (game.modal, clock.seconds) == (True, 0.5)
    game.inspector.step_forward()
    assert clock.seconds == 0.75
