"""Every frame of a play-through of each game demo: step and draw, with the collector on.

What start-up made is hidden from the collector, as `game.run()` hides it. The times are the whole
process's, so they include what the threads that read assets and write saves do meanwhile. The last
two rows count the game's own thread alone.
"""

import gc
from statistics import median
from time import process_time, thread_time

import pygame

from demos import novel
from t2sfsm.testing import Harness
from tests.demos.test_village import Player


def rows():
    for name, play in {"novel": play_novel, "village": play_village}.items():
        for language in ("en", "ja"):
            gc.collect()  # the game before, which a player would not have in memory
            times, thread_times = zip(*play(language), strict=True)
            gc.unfreeze()
            workload = f"Step and draw: {name}, {language}"
            yield workload, "median", median(times) * 1e3, "ms/frame"
            yield workload, "first", times[0] * 1e3, "ms/frame"
            yield workload, f"worst other of {len(times):,}", max(times[1:]) * 1e3, "ms/frame"
            yield workload, "over 8 ms", sum(time > 0.008 for time in times), "frames"
            yield (
                workload,
                "worst other on the game's thread",
                max(thread_times[1:]) * 1e3,
                "ms/frame",
            )
            over = sum(time > 0.008 for time in thread_times)
            yield workload, "over 8 ms on the game's thread", over, "frames"


def record_frame_times(game):
    """A list that gains the process's and the thread's time of each frame from now on."""
    times, step, screen = [], game.step, pygame.Surface(game.size, 0, 32)

    def step_and_draw(events=()):
        start, thread_start = process_time(), thread_time()
        step(events)
        screen.fill("black")
        game.draw(screen)
        times.append((process_time() - start, thread_time() - thread_start))

    game.step = step_and_draw
    gc.freeze()
    return times


def play_novel(language):
    harness = Harness(novel.make_game())
    game, title = harness.game, harness.game.scene
    game.settings.language, times = language, record_frame_times(game)
    while len(harness.transcript) < 10 or type(game.scene) is not type(title):
        harness.step(24)
        harness.press("confirm")
    return times


def play_village(language):
    player = Player(language)
    times = record_frame_times(player.game)
    player.play_through()
    return times
