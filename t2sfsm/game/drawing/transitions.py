"""Drawing the scenes on the game's stack, and the transitions between them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pygame
from pygame.typing import ColorLike

from t2sfsm.machine import StateMachine
from t2sfsm.registry import stored
from t2sfsm.stage import Context, Scene
from t2sfsm.states import TOLERANCE


def draw_stack(states: Sequence[Any], surface: pygame.Surface) -> None:
    """Draw the scenes and transitions in `states`, which is top first, except occluded ones."""
    visible_scenes = []
    for index, state in enumerate(states):
        if isinstance(state, _Transition):
            state.draw(surface, states[index + 1 :])
            break
        if isinstance(state, Scene) and (state.was_entered or state.transition is None):
            visible_scenes.append(state)
            if _is_opaque(state.background, surface):
                break
    for scene in reversed(visible_scenes):
        scene.draw(surface)


def _is_opaque(background: object, surface: pygame.Surface) -> bool:
    if not isinstance(background, pygame.Surface):
        return background is not None
    has_transparency = background.get_flags() & (pygame.SRCALPHA | pygame.SRCCOLORKEY)
    return not has_transparency and background.get_rect().contains(surface.get_rect())


def veil(surface: pygame.Surface, color: ColorLike, opacity: float) -> None:
    """Blend a colour over a whole surface.

    Args:
        surface: The surface to modify.
        color: The colour to blend in.
        opacity: From 0, which changes nothing, to 1, which fills the surface.
    """
    if opacity > 0:
        # These two fills take a tenth of the time of a translucent blit.
        opacity = min(1, opacity)
        white, black = pygame.Color("white"), pygame.Color("black")
        surface.fill(white.lerp(black, opacity), special_flags=pygame.BLEND_RGB_MULT)
        surface.fill(black.lerp(color, opacity), special_flags=pygame.BLEND_RGB_ADD)


@stored("seconds before=_previous_scenes elapsed=_elapsed")
@dataclass(eq=False)
class _Transition:
    """A state on top of the game's machine, so no scene is updated while it runs."""

    seconds: float = 0.5
    _previous_scenes: tuple[Scene, ...] = field(default=(), repr=False, kw_only=True)
    _elapsed: float = field(default=0.0, repr=False, kw_only=True)

    def after(self, scenes: tuple[Scene, ...]) -> Self:
        return replace(self, _previous_scenes=scenes, _elapsed=0.0)

    def update(self, context: Context, machine: StateMachine) -> None:
        if self._elapsed < self.seconds - TOLERANCE:
            self._elapsed += context.dt
            machine.reserve_suspend(self)

    @property
    def _progress(self) -> float:
        if self._elapsed >= self.seconds:
            return 1.0
        return self._elapsed / self.seconds

    def _draw_previous_scenes(self, surface: pygame.Surface) -> None:
        for scene in self._previous_scenes:
            scene.draw(surface)

    def draw(self, surface: pygame.Surface, lower_states: Sequence[Any]) -> None:
        raise NotImplementedError


@stored("color")
@dataclass(eq=False)
class Fade(_Transition):
    """Fade out to a colour and in again. Pass it as a scene's `transition`.

    Args:
        seconds: The duration of both halves together.
        color: The colour at the midpoint.
    """

    color: ColorLike = "black"

    def draw(self, surface: pygame.Surface, lower_states: Sequence[Any]) -> None:
        progress = self._progress
        if not self._previous_scenes:  # the game's first scene only fades in
            progress = 0.5 + progress / 2
        if progress < 0.5:
            self._draw_previous_scenes(surface)
        else:
            draw_stack(lower_states, surface)
        veil(surface, self.color, 1 - abs(2 * progress - 1))


@stored()
@dataclass(eq=False)
class CrossFade(_Transition):
    """Dissolve one scene into the next. Pass it as a scene's `transition`.

    Args:
        seconds: The duration.
    """

    def draw(self, surface: pygame.Surface, lower_states: Sequence[Any]) -> None:
        previous_image = surface.copy()
        self._draw_previous_scenes(previous_image)
        draw_stack(lower_states, surface)
        alpha = round(255 * (1 - self._progress))
        previous_image.set_alpha(min(254, alpha))  # a blit at 255 is ten times as slow
        surface.blit(previous_image)
