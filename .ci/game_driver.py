"""Plays the build that `.ci/ship` creates, by sending key events to its real loop.

It does not import t2sfsm, which could add modules to the build that the build tool had missed.
"""

import logging
import sys

import pygame

TIMEOUT_FRAMES = 1200


def create_key_events(key):
    return [pygame.Event(pygame.KEYDOWN, key=key), pygame.Event(pygame.KEYUP, key=key)]


def wait_until(condition, key=None):
    for _ in range(TIMEOUT_FRAMES):
        if condition():
            return
        if key is None:
            yield []
        else:
            yield create_key_events(key)
    raise AssertionError(f"The condition was still false after {TIMEOUT_FRAMES} frames.")


def has_line(game, text):
    return bool(game.backlog) and game.backlog[-1][1] == text


def find_window(game):
    return next(actor for actor in game.scene.actors if hasattr(actor, "visible_text"))


def run_save(game, wallet):
    yield from wait_until(lambda: game.scene.find("lighthouse"), pygame.K_RETURN)
    window = find_window(game)
    yield from wait_until(lambda: getattr(window.machine.top, "menu", None), pygame.K_RETURN)
    yield create_key_events(pygame.K_DOWN)
    yield create_key_events(pygame.K_RETURN)
    lighthouse = game.scene.find("lighthouse")
    yield from wait_until(lambda: lighthouse.flashes == 2)
    game.data["laps"] = []
    game.scene.machine.push(sys.modules["quests.patrols"].patrol())
    yield from wait_until(lambda: game.data["laps"])
    wallet.coins = 12
    game.data["price"] = wallet.create_price_function("rope")
    yield create_key_events(pygame.K_F5)
    yield []
    assert "quick" in game.slots, game.notice.text
    assert lighthouse.flashes == 2
    print("saved in the middle of two scripts")


def run_load(game, wallet):
    yield create_key_events(pygame.K_F9)
    yield []
    lighthouse = game.scene.find("lighthouse")
    assert lighthouse.flashes == 2, game.notice.text
    assert wallet.coins == 12
    assert game.data["price"](3) == 21
    yield from wait_until(lambda: has_line(game, "That was 3 flashes."))
    assert lighthouse.flashes == 3
    assert game.data["laps"] == [0, 1, 2]
    package = sys.modules["t2sfsm"]
    logging.disable()  # The built-in fonts lack Hebrew, which is here to load python-bidi.
    window = find_window(game)
    window.machine.push(package.Say(package.markup("[i]Łódź[/i] 灯台 שלום")))
    yield from wait_until(lambda: window.visible_text.endswith("שלום"))
    for name in ("Noto Sans", "Noto Sans CJK"):
        assert game.assets.get_font_path(name).is_relative_to(sys.prefix)
    print("loaded, and both scripts resumed")


def generate_events():
    game = sys.modules["t2sfsm"].get_current_game()
    yield []  # Start-up ends with the first frame.
    run = {"save": run_save, "load": run_load}[sys.argv[1]]
    yield from run(game, sys.modules["quests.wallet"])
    yield [pygame.Event(pygame.QUIT)]


pygame.event.get = generate_events().__next__
