"""`check_saves` finds what a snapshot cannot see, and passes what it can."""

import os
import random
import re
from contextlib import suppress
from random import choice

import pygame
import pytest
from pygame.time import get_ticks

from t2sfsm import Actor, Game, Scene, Tween, script
from t2sfsm.saving import first_difference
from t2sfsm.testing import Harness, check_old_saves
from t2sfsm.testing.saves import check_saves

HIDDEN = {}  # a constant, which saves never restore


class Dot(Actor):
    x = 0

    def draw(self, surface):
        surface.set_at((int(self.x) % 16, 0), "white")


class Counts(Dot):
    def update(self, context):
        if context.frame >= 3:
            self.x = HIDDEN["count"] = HIDDEN.get("count", 0) + 1


class Toggles(Dot):
    def update(self, context):
        self.x = HIDDEN["on"] = not HIDDEN.get("on")


class Gambles(Dot):
    def update(self, context):
        self.x = random.SystemRandom().random()


class Forgets(Dot):
    rebuilt = ("speed",)
    speed = 1

    def update(self, context):
        self.x += self.speed
        self.speed = 2 if context.frame >= 4 else 1


class Remembers(Forgets):
    def update(self, context):
        super().update(context)
        self.fast = self.speed == 2

    def after_load(self):
        self.speed = 2 if getattr(self, "fast", False) else 1


class DrawsAGlobal(Dot):
    def update(self, context):
        HIDDEN["x"] = context.frame

    def draw(self, surface):
        surface.set_at((HIDDEN.get("x", 0), 0), "white")


def create_game(actor_class):
    game = Game(Scene(actor_class()), size=(16, 2), seed=0)
    game.constant("hidden", HIDDEN)
    return game


@pytest.mark.parametrize("uses_fresh_game", [False, True])
@pytest.mark.parametrize(
    ("actor_class", "message"),
    [
        (Counts, r"frame 3, the next frame differs in game.*<Counts>\.x: expected 1, found"),
        (Toggles, r"frame 0, .*<Toggles>\.x"),
        (Gambles, r"frame 0, .*<Gambles>\.x"),
        (Forgets, r"frame [345], .*<Forgets>\.x"),
        (DrawsAGlobal, r"frame 0, the state is the same but the image differs"),
    ],
)
def test_check_saves_names_frame_and_field_of_unsaved_state(actor_class, message, uses_fresh_game):
    HIDDEN.clear()
    with pytest.raises(AssertionError) as failure:
        check_saves(
            create_game(actor_class),
            10,
            (lambda: create_game(actor_class)) if uses_fresh_game else None,
        )
    assert re.search(message, str(failure.value))


def test_check_saves_accepts_rebuilt_field():
    check_saves(create_game(Remembers), 10, lambda: create_game(Remembers))


def test_check_saves_allows_input_and_loads_in_run():
    class Steered(Dot):
        def update(self, context):
            self.x += context.input.held("right")
            super().update(context)

    harness = Harness(create_game(Steered))
    game, dot = harness.game, harness.game.scene.actors[0]

    def play():
        harness.hold("right")
        harness.step(3)
        harness.release("right")
        harness.press("quick_save")
        dot.machine.push(Tween("x", 9, 0.05))
        harness.step(2)
        harness.press("quick_load")
        harness.step()

    check_saves(game, play)
    assert (dot.x, game.frame) == (3, 5)


def test_check_saves_names_unsaveable_frame():
    game = create_game(Dot)

    def play():
        game.step()
        game.data["then"] = (x for x in "ab")
        game.step()

    with pytest.raises(AssertionError, match=r"frame 1: Cannot save game.data\['then'\]"):
        check_saves(game, play)


def test_check_saves_rejects_run_without_frames():
    with pytest.raises(ValueError, match="stepped no frame"):
        check_saves(create_game(Dot), lambda: None)


class Walks(Dot):
    def update(self, context):
        self.x += context.input.held("right")


def test_check_saves_plays_pending_hold():
    harness = Harness(create_game(Walks))
    (walker,) = harness.game.scene.actors
    harness.hold("right")
    harness.check_saves(3)
    assert walker.x == 3


class KnowsItsProcess(Dot):
    def update(self, context):
        self.x = os.getpid() if context.frame == 2 else 0


def create_walking_game():
    return create_game(Walks)


def create_process_dependent_game():
    game = Game(Scene(KnowsItsProcess()), size=(16, 16))
    game.constant("hidden", HIDDEN)
    return game


def test_check_saves_finds_process_dependence():
    harness = Harness(create_walking_game())
    key = pygame.Event(pygame.KEYDOWN, key=pygame.K_RIGHT)
    harness.check_saves(
        lambda: (harness.send(key), harness.step()), create_walking_game, new_process=True
    )
    Harness(create_process_dependent_game()).check_saves(4, create_process_dependent_game)
    with pytest.raises(AssertionError, match=r"new process: Loaded at frame 2, .* differs in .*x"):
        check_saves(
            create_process_dependent_game(), 4, create_process_dependent_game, new_process=True
        )


def play_music():
    with suppress(pygame.error):  # No file is loaded.
        pygame.mixer.music.play()


READS = {
    "clock": lambda: pygame.time.get_ticks(),
    "clock by name": lambda: get_ticks(),
    "keys": lambda: pygame.key.get_pressed(),
    "music": lambda: play_music(),
    "random": lambda: random.randint(1, 6),
    "random by name": lambda: choice("ab"),
}


class Reads(Dot):
    def update(self, context):
        READS[context.game.data["read"]]()  # no field changes, so no comparison could find it


def create_calling_game(read):
    pygame.display.init()
    game = create_game(Reads)
    game.data["read"] = read
    return game


@pytest.mark.parametrize(
    ("read", "message"),
    [
        ("clock", r"pygame\.time\.get_ticks.*game\.ticks"),
        ("clock by name", r"pygame\.time\.get_ticks.*game\.ticks"),
        ("keys", r"pygame\.key\.get_pressed.*context\.input\.keys"),
        ("music", r"pygame\.mixer\.music\.play.*play_music"),
    ],
)
def test_check_saves_names_unsaved_call_and_replacement(read, message):
    with pytest.raises(AssertionError, match=rf"test_check_saves\.py:\d+\) calls {message}"):
        check_saves(create_calling_game(read), 2)


@pytest.mark.parametrize("read", ["random", "random by name"])
def test_check_saves_accepts_random_module(read):
    game = create_calling_game(read)
    check_saves(game, 2)


def test_check_saves_allows_random_input():
    harness = Harness(create_game(Walks))
    harness.check_saves(lambda: [harness.press(choice(["left", "right"])) for _ in range(3)])


def test_first_difference_distinguishes_nested_loops():
    @script
    def sweep(context, machine):
        for _ in range(context.game.data.pop()):
            for _ in range(context.game.data.pop()):
                yield

    def snapshot(*lengths):
        game = Game(Scene(actor := Actor()), seed=1)
        game.data = [*lengths]
        actor.machine.push(sweep())
        game.step()
        return game.snapshot()

    assert first_difference(snapshot(2, 2), snapshot(2, 2)) is None
    assert "expected 2, found 3" in first_difference(snapshot(2, 2), snapshot(3, 2))
    assert "expected 2, found 3" in first_difference(snapshot(2, 2), snapshot(2, 3))


def test_check_saves_names_globals_that_differ_between_launches(launch, monkeypatch):
    source = """
        import os
        LEVEL, PATHS = os.environ["LEVEL"], {"level": os.environ["LEVEL"] + ".txt"}
        def get_level(): return LEVEL, PATHS
        def create_game(): return Game(Scene(), size=(8, 8))
    """
    monkeypatch.setenv("LEVEL", "cave")
    program = launch(source)
    monkeypatch.setenv("LEVEL", "town")
    with pytest.raises(AssertionError, match=r"not restored: \w+\.LEVEL, \w+\.PATHS\['level'\]"):
        check_saves(program.create_game(), 1, program.create_game, new_process=True)


def test_check_old_saves_reports_nothing_if_make_game_accumulates_globals(launch, tmp_path):
    source = """
        class Mob(Actor):
            count = 0
            def __init__(self):
                super().__init__()
                Mob.count += 1
                self.id = Mob.count
        def make_game(): return Game(Scene(Mob(), Mob()), name="Mobs")
    """
    game = launch(source).make_game()
    game.save("1")
    game.save("2")
    adaptations = check_old_saves(tmp_path / "saves", launch(source + "    X = 1").make_game, 1)
    assert adaptations == {"slot-1.json": [], "slot-2.json": []}
