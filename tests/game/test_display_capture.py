"""Guests that draw on `pygame.display.get_surface()`."""

import pygame
import pytest

from t2sfsm import Game, Guest, Say, Scene, TextWindow, saveable
from t2sfsm.testing import Harness

SIZE = 160, 120


@pytest.fixture(autouse=True)
def display():
    pygame.display.init()
    yield pygame.display.set_mode(SIZE)
    pygame.display.quit()


@saveable
class DrawsInUpdate:
    def __init__(self):
        self.level = 0

    def update(self):
        self.level += 1
        pygame.display.get_surface().fill((self.level, 0, 0))


@saveable
class IgnoresSurface(DrawsInUpdate):
    def update(self):
        self.level += 1

    def draw(self, surface):
        pygame.display.get_surface().fill((self.level, 0, 0))


@saveable
class DrawsNothing(DrawsInUpdate):
    def update(self):
        self.level += 1


def create_harness(world, *actors, **options):
    return Harness(Scene(Guest(world), *actors), size=SIZE, **options)


def get_red(surface):
    return surface.get_at((80, 60)).r


@pytest.mark.parametrize("world_class", [DrawsInUpdate, IgnoresSurface])
def test_display_drawing_appears_in_screenshot_and_after_load(world_class, display, tmp_path):
    harness = create_harness(world_class(), save_folder=tmp_path)
    harness.check_saves(5)
    assert get_red(harness.screenshot()) == 5
    harness.game.save("1")
    harness.step(20)

    loaded = create_harness(world_class(), save_folder=tmp_path)
    loaded.game.load("1")
    loaded.game.draw(display)
    assert get_red(display) == get_red(loaded.screenshot()) == 5


def test_rewind_restores_display_drawing(display):
    harness = create_harness(DrawsInUpdate(), rewind=True)
    for _ in range(70):
        harness.step()
        harness.game.draw(display)
    for frame in (60, 30):
        harness.game.history.go_to(frame)
        assert get_red(harness.screenshot()) == frame


def test_paused_guest_is_redrawn_under_dialogue(display):
    window = TextWindow((0, 0, *SIZE))
    harness = create_harness(DrawsInUpdate(), window)
    harness.step(3)
    window.machine.push(Say("Hello"))
    for _ in range(20):
        harness.step()
        harness.game.draw(display)
    assert pygame.image.tobytes(display, "RGB") == pygame.image.tobytes(harness.screenshot(), "RGB")


def test_guest_that_draws_nothing_leaves_host_drawing(display):
    harness = create_harness(DrawsNothing())
    for level in (200, 100):
        display.fill((level, 0, 0))
        harness.step(61)
        harness.game.draw(display)
        assert get_red(display) == level
        assert get_red(harness.screenshot()) == 0


def test_screenshot_leaves_display_unchanged(display):
    harness = create_harness(IgnoresSurface())
    harness.step(5)
    display.fill("white")
    harness.screenshot()
    assert get_red(display) == 255


def test_run_shows_display_drawing():
    class Recorder(DrawsInUpdate):
        def draw(self, surface):
            levels.append(get_red(surface))
            game.quit()

    levels = []
    game = Game(Scene(Guest(Recorder())), size=SIZE, fps=10)
    game.run()
    assert levels == [1]


class MovingSquare:
    x = 0

    def update(self):
        self.x += 10
        pygame.display.get_surface().fill("red", (self.x, 0, 4, 4))


def get_square_positions(surface):
    return [x for x in range(0, SIZE[0], 10) if surface.get_at((x, 0)) == pygame.Color("red")]


@pytest.mark.parametrize("frames_per_tick", [1, 2])
def test_host_clear_erases_previous_frame(display, frames_per_tick):
    game = Game(Scene(Guest(MovingSquare())), size=SIZE, rewind=True)
    for color in ["green", "blue", "blue", "blue"]:
        display.fill(color)
        game.tick(frames_per_tick / 60)
        game.draw(display)
    assert get_square_positions(display) == [40 * frames_per_tick]
    assert display.get_at((80, 60)) == pygame.Color("blue")
    game.history.go_to(3)
    assert get_square_positions(game.screenshot()) == [30]


def test_translucent_display_drawing_blends_with_scene_before_first_frame():
    class Tint:
        def draw(self, surface):
            overlay = pygame.Surface(SIZE, pygame.SRCALPHA)
            overlay.fill((255, 0, 0, 50))
            pygame.display.get_surface().blit(overlay)

    harness = Harness(Scene(Guest(Tint()), background="white"), size=SIZE)
    assert tuple(harness.screenshot().get_at((0, 0)))[:3] == pytest.approx((255, 205, 205), abs=1)


def test_drawing_that_starts_late_is_captured():
    class StartsLate(DrawsInUpdate):
        def update(self):
            self.level += 1
            if self.level > 10:
                pygame.display.get_surface().fill("red")

        def draw(self, surface):
            pass

    harness = create_harness(StartsLate())
    harness.step(61)
    assert get_red(harness.screenshot()) == 255
