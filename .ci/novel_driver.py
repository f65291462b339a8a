"""The `commands` file of the novel that `.ci/ship_novel` builds. It plays that by key events."""

import colorsys  # noqa: F401 - No dependency imports it, so the build must find it here.
import os
import sys

import pygame


def advance_to_line(game, text):
    for _ in range(100):
        if game.backlog and text in game.backlog[-1][1]:
            return
        yield [pygame.Event(pygame.TEXTINPUT, text="Sam")]  # Only a text field reads this.
        yield [pygame.Event(kind, key=pygame.K_RETURN) for kind in (pygame.KEYDOWN, pygame.KEYUP)]
        yield from [[]] * 30
    raise AssertionError(f"No line contains {text!r}: {game.backlog} {game.notice.text}")


def run_first_launch(game):
    yield from advance_to_line(game, "Well, Sam")
    print("quit at the choice")


def run_second_launch(game):
    yield from advance_to_line(game, "came at dawn")
    backlog = str(game.backlog)
    assert "Well, Sam" in backlog, backlog
    assert "gull" not in backlog, backlog
    print("continued in the patched script")


def generate_events():
    game = sys.modules["t2sfsm"].get_current_game()
    yield from [[]] * 60
    run = {"first": run_first_launch, "second": run_second_launch}[os.environ["LAUNCH"]]
    yield from run(game)
    game.quit()
    while True:
        yield []


def setup(novel):
    if "LAUNCH" in os.environ:
        pygame.event.get = generate_events().__next__
