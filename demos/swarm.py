"""Thousands of fireflies, each with its own script. Move the mouse to chase them.

A firefly races its patrol against a condition, as a game's enemies do. When the lantern is near, it
flees, spawns a spark, and starts over.
"""

from collections.abc import Iterable
from itertools import cycle
from time import perf_counter

import pygame
from pygame import Surface, Vector2

from t2sfsm import (
    Actor,
    Context,
    Game,
    Race,
    Scene,
    SpriteActor,
    StateMachine,
    Tween,
    Wait,
    WaitUntil,
    script,
)
from t2sfsm.states import Steps

SIZE = (720, 720)
CENTER = (360, 360)
FIREFLY_COUNT = 4_000
GOLDEN_ANGLE = 137.507764
FLIGHT_SECONDS = 0.5
REST_SECONDS = 3.5
LANTERN_RADIUS = 28


class Lantern(Actor[Context]):
    """Circles the swarm, or follows the mouse for a while after it has moved."""

    layer = 1

    def __init__(self) -> None:
        super().__init__()
        self.position = Vector2()
        self.machine.push(self.move())

    @script
    def move(self, context: Context, machine: StateMachine) -> Steps[None]:
        pointer_seconds = 0.0
        while True:
            pointer_seconds -= context.dt
            if context.input.pointer_moved:
                pointer_seconds = 2.0
            if pointer_seconds > 0:
                self.position = Vector2(context.input.pointer)
            else:
                self.position = CENTER + Vector2(220, 0).rotate(context.frame / 2)
            yield

    def draw(self, surface: Surface) -> None:
        pygame.draw.aacircle(surface, "#fff3c4", self.position, 6)


class Spark(SpriteActor[Context]):
    """Flies away from a firefly, then removes itself."""

    def __init__(self, image: Surface, start: Vector2, end: Vector2) -> None:
        super().__init__()
        self.image = image
        self.rect = image.get_frect(center=start)
        self.machine.push(self.fly(end))

    @script
    def fly(self, context: Context, machine: StateMachine, end: Vector2) -> Steps[None]:
        yield Tween("rect.center", end, 0.6, "out_cubic")
        self.kill()


class Firefly(SpriteActor[Context]):
    rect: pygame.FRect

    def __init__(self, index: int, lantern: Lantern, images: list[tuple[Surface, Surface]]) -> None:
        super().__init__()
        distance = (index / FIREFLY_COUNT) ** 0.5
        angle = index * GOLDEN_ANGLE
        offset = Vector2(distance * 345, 0).rotate(angle)
        self.lantern = lantern
        self.home = CENTER + offset
        self.post = self.home + offset.rotate(90) / 8
        self.dim_image, self.lit_image = images[int(distance * len(images))]
        self.image = self.dim_image
        self.rect = self.image.get_frect(center=self.home)
        phase = (distance * 2 - angle / 120) % 1  # a spiral with three arms
        self.machine.push(self.live(phase * (FLIGHT_SECONDS + REST_SECONDS)))

    def is_near_lantern(self, context: Context) -> bool:
        return self.lantern.position.distance_to(self.home) < LANTERN_RADIUS

    @script
    def live(self, context: Context, machine: StateMachine, delay: float) -> Steps[None]:
        while True:
            yield Race(self.patrol(delay), WaitUntil(self.is_near_lantern))
            escape = Vector2(50, 0).rotate(context.rng.uniform(0, 360))
            context.scene.add(Spark(self.lit_image, self.home, self.home - escape * 2))
            yield self.fly_to(self.home + escape)
            yield self.fly_to(self.home)

    @script
    def patrol(self, context: Context, machine: StateMachine, delay: float) -> Steps[None]:
        yield Wait(delay)
        for destination in cycle([self.post, self.home]):
            yield self.fly_to(destination)
            yield Wait(REST_SECONDS)

    @script
    def fly_to(self, context: Context, machine: StateMachine, destination: Vector2) -> Steps[None]:
        self.image = self.lit_image
        yield Tween("rect.center", destination, FLIGHT_SECONDS, "in_out_sine")
        self.image = self.dim_image


def create_dot(hue: float, lightness: float, radius: float) -> Surface:
    large = Surface((56, 56), pygame.SRCALPHA)
    color = pygame.Color.from_hsla(hue % 360, 90, lightness, 100)
    large.fill((*color[:3], 0))
    pygame.draw.circle(large, color, (28, 28), radius * 8)
    return pygame.transform.smoothscale(large, (7, 7))


class TimedGame(Game):
    """Displays the frame time. Wall-clock time stays out of the states, so replays are exact."""

    step_ms = draw_ms = 0.0

    def step(self, events: Iterable[object] = ()) -> None:
        start = perf_counter()
        super().step(events)
        if self.frame > 2:  # the first frames include start-up
            self.step_ms = update_average(self.step_ms, start)

    def draw(self, surface: Surface) -> None:
        start = perf_counter()
        super().draw(surface)
        self.draw_ms = update_average(self.draw_ms, start)
        actor_count = len(self.scene.actors)
        text = f"{actor_count:,} actors\nupdate {self.step_ms:.1f} ms\ndraw {self.draw_ms:.1f} ms"
        surface.blit(self.assets.font(size=14).render(text, True, "white"), (8, 4))


def update_average(average_ms: float, start: float) -> float:
    """Return the moving average after a measurement that began at `start` and ends now."""
    elapsed_ms = (perf_counter() - start) * 1000
    if not average_ms:
        return elapsed_ms
    return average_ms + (elapsed_ms - average_ms) / 20


def make_game() -> Game:
    images = [(create_dot(hue, 34, 2), create_dot(hue, 72, 3.2)) for hue in range(410, 170, -6)]
    lantern = Lantern()
    fireflies = [Firefly(index, lantern, images) for index in range(FIREFLY_COUNT)]
    scene = Scene(lantern, *fireflies, background="#07081a")
    return TimedGame(scene, size=SIZE, name="t2sfsm swarm")


if __name__ == "__main__":
    make_game().run()
