"""Images are decoded on a worker thread before they are requested, with no other effect."""

import os
import subprocess
import sys
import threading
import time

import pygame
import pytest

from t2sfsm import Game, Scene
from t2sfsm.game import Assets
from t2sfsm.game.assets import image_prefetch


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "maps").mkdir()
    for index, name in enumerate(["title", "maps/cave", "maps/town", "maps/world"], 1):
        image = pygame.Surface((16 * index, 16), 0, 32)
        image.fill((index, 0, 0))
        pygame.image.save(image, tmp_path / f"{name}.bmp")
    return tmp_path


@pytest.fixture
def decoded(monkeypatch):
    """The name of each decoded image, and whether the main thread decoded it."""
    records, load = [], pygame.image.load

    def record_load(path):
        records.append((path.stem, threading.current_thread() is threading.main_thread()))
        return load(path)

    monkeypatch.setattr(pygame.image, "load", record_load)
    return records


def draw_and_prefetch(game):
    game.step()
    game.draw(pygame.Surface((1, 1)))
    finish_prefetch(game)


def finish_prefetch(game):
    game.assets.prefetch_queue.run_until(time.perf_counter() + 20)


def start_game(directory):
    game = Game(Scene(), assets=directory)
    game.assets.image("title")
    draw_and_prefetch(game)
    return game


def test_prefetch_decodes_directory_once_smallest_first(directory, decoded):
    game = start_game(directory)
    assert game.assets.image("Maps/Town.bmp").get_at((0, 0)) == (3, 0, 0)
    assert decoded == [("title", True), ("cave", False), ("town", False), ("world", False)]


def test_prefetch_skips_game_without_assets_or_drawing(directory, decoded):
    draw_and_prefetch(Game(Scene(), assets=directory))
    undrawn_game = Game(Scene(), assets=directory)
    undrawn_game.assets.image("title")
    undrawn_game.step()
    undrawn_game.screenshot()
    time.sleep(0.05)
    assert decoded == [("title", True)]


def test_prefetch_stops_at_budget(directory, decoded, monkeypatch):
    monkeypatch.setattr(image_prefetch, "_DIRECTORY_BUDGET_BYTES", 100)
    game = start_game(directory)
    assert decoded[1:] == [("cave", False)]
    game.assets.image("maps/town")
    game.assets.image("maps/cave")
    assert decoded[2:] == [("town", True)]


def test_corrupt_file_raises_only_on_request(directory):
    (directory / "maps/cave.bmp").write_bytes(b"no picture")
    game = start_game(directory)
    assert game.assets.image("maps/world").width == 64
    with pytest.raises(OSError, match=r"Cannot load the image .*cave\.bmp"):
        game.assets.image("maps/cave")


def test_rewritten_file_is_decoded_again(directory):
    game = start_game(directory)
    pygame.image.save(pygame.Surface((5, 5)), directory / "maps/cave.bmp")
    assert game.assets.image("maps/cave").size == (5, 5)


def test_replaced_file_with_same_size_and_mtime_is_decoded_again(directory):
    game, path, new_path = start_game(directory), directory / "maps/cave.bmp", directory / "new"
    new_path.write_bytes(path.read_bytes()[:-4] + b"\x09" * 4)
    os.utime(new_path, ns=(0, path.stat().st_mtime_ns))
    new_path.replace(path)
    assert game.assets.image("maps/cave").get_at((31, 0)) == (9, 9, 9)


def test_prefetch_skips_small_file_of_large_image(directory, decoded):
    pygame.image.save(pygame.Surface((2049, 2048), 0, 8), directory / "atlas.png")
    assert start_game(directory).assets.image("atlas").width == 2049
    assert [is_main_thread for name, is_main_thread in decoded if name == "atlas"] == [True]


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
def test_prefetch_ignores_symlink_cycles(directory, decoded):
    (directory / "maps/up").symlink_to(directory)
    (directory / "knot.png").symlink_to(directory / "knot.png")
    start_game(directory)
    assert [name for name, _ in decoded] == ["title", "cave", "town", "world"]


def test_prefetch_allows_subclass_with_generated_images(directory):
    class Generated(Assets):
        def read_image(self, name):
            return pygame.Surface((7, 7)) if name == "noise" else super().read_image(name)

    assets = Generated(directory)
    assets.image("noise")
    assert start_game(assets).assets.image("noise").size == (7, 7)


def test_prefetch_leaves_no_thread(directory):
    threads = {*threading.enumerate()}
    game = start_game(directory)
    for thread in {*threading.enumerate()} - threads:
        thread.join(10)
    assert {*threading.enumerate()} <= threads
    assert game.assets.image("maps/cave").width == 32


@pytest.mark.parametrize("shut_down", [Game.close, lambda _: pygame.quit()], ids=["close", "quit"])
def test_shutdown_waits_for_current_file_only(directory, monkeypatch, shut_down):
    game, started, finished_names, load = (
        Game(Scene(), assets=directory),
        threading.Event(),
        [],
        pygame.image.load,
    )
    game.assets.image("title")

    def load_slowly(path):
        started.set()
        time.sleep(0.1)
        finished_names.append(path.stem)
        return load(path)

    monkeypatch.setattr(pygame.image, "load", load_slowly)
    while not started.is_set():
        game.step()
        game.draw(pygame.Surface((1, 1)))
    shut_down(game)
    assert finished_names == ["cave"]
    time.sleep(0.05)
    assert finished_names == ["cave"]


PROGRAM = """
import os, signal, sys, threading, time, pygame
from t2sfsm import Game, Scene

game, started, load = Game(Scene(), assets=sys.argv[1]), threading.Event(), pygame.image.load
game.assets.image("title")

def load_slowly(path):
    started.set()
    print(path.stem, flush=True)
    time.sleep(0.1)
    return load(path)

def draw_frame():
    game.step()
    game.draw(pygame.Surface((1, 1)))

def draw_until_started():
    while not started.is_set():
        draw_frame()

pygame.image.load = load_slowly
"""


SCENARIOS = {
    "exit": "draw_until_started()",
    "outlive the main thread": """
def play():
    threading.main_thread().join()
    draw_frame()
    game.assets.image("maps/cave")
threading.Thread(target=play).start()
""",
    "fork": """
draw_until_started()
if hasattr(os, "fork"):
    if not os.fork():
        signal.alarm(5)
        pygame.image.load = load
        os._exit(game.assets.image("maps/cave").width)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == 32
""",
}


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_prefetch_does_not_block_exit_or_fork(directory, scenario):
    command = sys.executable, "-c", PROGRAM + SCENARIOS[scenario], directory
    environment = os.environ | {"PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    process = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=60)
    assert (process.returncode, process.stdout.split()) == (0, ["cave"]), process.stderr


def test_queue_runs_latest_job_first_and_survives_exception():
    queue, steps = Assets().prefetch_queue, []

    def record_steps(name):
        for index in range(2):
            steps.append(f"{name}{index}")
            yield
        raise OSError(name)

    queue.add(record_steps("a"))
    queue.add(record_steps("b"))
    queue.run_until(time.perf_counter() + 20)
    assert steps == ["b0", "b1", "a0", "a1"]


def test_prefetch_images_replaces_directory_request(directory, decoded):
    game, names = Game(Scene(), assets=directory), []
    job = game.assets.prefetch_images(["maps/town", "missing"], lambda name, _: names.append(name))
    game.assets.prefetch_queue.add(job)
    finish_prefetch(game)
    assert game.assets.image("maps/town").width == 48
    assert (names, decoded) == (["maps/town"], [("town", False)])
