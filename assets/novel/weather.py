"""Rain, snow and motes. Particle positions are a function of time, so a save stores one number."""

from math import sin
from random import Random
from typing import Literal

import pygame

from t2sfsm import Context, StateMachine, Wait, saveable, script
from t2sfsm.states import Steps
from t2sfsm.yarn.staging import Novel, Stage

Weather = Literal["rain", "snow", "motes", "clear"]
# Each particle's initial x and y as fractions of the screen, and its scale: 0.4 for the farthest.
PARTICLES = [(rng.random(), rng.random(), rng.uniform(0.4, 1)) for rng in [Random(7)] * 140]


def setup(novel: Novel) -> None:
    novel.stage = Outdoors
    novel.story.command(weather)
    novel.tags["blink"] = blink()
    novel.prefetched_images.append("backgrounds/halt_dark")


class Outdoors(Stage):
    weather: Weather = "clear"
    time = 0.0

    def update(self, context: Context) -> None:
        self.time += context.dt

    def draw_effects(self, surface: pygame.Surface) -> None:
        time, (width, height) = self.time, surface.size
        for index, (start_x, start_y, scale) in enumerate(PARTICLES):
            distance = time * scale
            sway = sin(distance + index) * 0.015
            if self.weather == "rain":
                x = (start_x - distance * 0.2) % 1 * width
                y = (start_y + distance * 2) % 1 * height
                color = pygame.Color("#27394a").lerp("#8fa9bd", scale**2)
                pygame.draw.aaline(surface, color, (x, y), (x - 6 * scale, y + 36 * scale), 2)
            elif self.weather == "snow":
                x = (start_x + sway) % 1 * width
                y = (start_y + distance * 0.12) % 1 * height
                pygame.draw.aacircle(surface, "#e9ecff", (x, y), 5.2 * scale)
            elif self.weather == "motes" and index % 4 == 0:
                x = (start_x + distance * 0.02) % 1 * width
                y = (start_y + sway * 3) % 1 * height
                radius = 2.4 + 2 * scale * sin(time + index) ** 2
                pygame.draw.aacircle(surface, "#ffe9b8", (x, y), radius)


def weather(context: Context, kind: Weather) -> None:
    outdoors(context).weather = kind


@saveable(name="story.blink")
@script
def blink(context: Context, machine: StateMachine) -> Steps:
    """Darken the window in the background for a second, when typing reaches `[blink/]`."""
    stage = outdoors(context)
    lit, stage.background = stage.background, context.game.assets.image("backgrounds/halt_dark")
    yield Wait(0 if context.input.held("skip") else 1)
    stage.background = lit


def outdoors(context: Context) -> Outdoors:
    stage = context.scene.find("stage")
    assert isinstance(stage, Outdoors)
    return stage
