"""A pymunk body that is saved in mid-fall."""

import pygame
import pytest

from t2sfsm import Game, Guest, Scene, saveable

pymunk = pytest.importorskip("pymunk")
saveable(pymunk)


@saveable
class World:
    """A load recreates pymunk objects, so they are stored in fields."""

    def __init__(self):
        self.space = pymunk.Space()
        self.space.gravity = 0, 900
        self.ball = pymunk.Body(mass=1, moment=10)
        self.ball.position = 160, 20
        floor = pymunk.Segment(self.space.static_body, (0, 220), (320, 220), 10)
        self.space.add(self.ball, pymunk.Circle(self.ball, 10), floor)

    def update(self, dt):
        self.space.step(dt)

    def draw(self, surface):
        pygame.draw.circle(surface, "orange", self.ball.position, 10)


def make_game(world):
    return Game(Scene(Guest(world)), size=(320, 240), rewind=True)


def record_heights(play, world, frames):
    samples = []
    for _ in range(frames):
        play.step()
        samples.append(world.ball.position.y)
    return samples


def test_loaded_ball_follows_same_trajectory(harness):
    world = World()
    play = harness(make_game(world))
    play.step(20)
    assert 20 < world.ball.position.y < 200
    play.game.save("1")
    expected = record_heights(play, world, 90)
    assert expected[-1] == pytest.approx(200, abs=1)

    world = World()
    loaded = harness(make_game(world))
    loaded.game.load("1")
    assert record_heights(loaded, world, 90) == expected


def test_rewind_restores_ball_position(harness):
    world = World()
    play = harness(make_game(world))
    # pymunk does not repeat a contact to the last digit, so rewind must keep every frame.
    play.game.history.interval = 1
    fall = record_heights(play, world, 100)
    for frame in (80, 20):
        play.game.history.go_to(frame)
        assert world.ball.position.y == fall[frame - 1]
