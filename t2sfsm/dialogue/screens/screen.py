"""The base of the menus and the backlog, which cover the game with a blurred image of it."""

from dataclasses import dataclass
from functools import cached_property, partial
from operator import attrgetter
from typing import Any

import pygame

from t2sfsm.dialogue.rendering.cache import FunctionCaches
from t2sfsm.dialogue.rendering.images import create_null_surface
from t2sfsm.dialogue.rendering.panels import Panel, get_panel
from t2sfsm.dialogue.screens.backdrop import get_backdrop_renderer
from t2sfsm.dialogue.screens.canvas import Canvas, get_canvas, get_em_size
from t2sfsm.dialogue.style import Style
from t2sfsm.game import Context, Game, Popup, PrefetchJob
from t2sfsm.machine import StateMachine
from t2sfsm.registry import stored

# The game does not draw the scenes under one that has a background. This value stands for the
# blurred image, which is drawn instead of it and is never saved.
_BLURRED_BACKGROUND = (6, 8, 16, 255)


@dataclass
class _Backdrop:
    """The images behind a screen of one size, canvas and area, which the first draw captures."""

    key: object
    sample: pygame.Surface | None = None
    frame: Panel | None = None


@stored()
class Screen(Popup):
    """A scene that covers the suspended game. A subclass supplies its style, area and content."""

    @property
    def _menu_style(self) -> Style:
        raise NotImplementedError

    def _get_content_rect(self, game: Game) -> pygame.Rect:
        """Return the rectangle that contains the heading and everything under it."""
        raise NotImplementedError

    def _draw_content(self, surface: pygame.Surface, canvas: Canvas) -> None:
        raise NotImplementedError

    def _draw_background(self, surface: pygame.Surface) -> None:
        """Draw the part of this screen that shows, blurred, behind another screen."""

    @cached_property
    def _caches(self) -> FunctionCaches:
        """What has been read or laid out since the screen opened."""
        return FunctionCaches()

    def _get_canvas(self, game: Game) -> Canvas:
        return get_canvas(game, self._menu_style)

    def update(self, context: Context, machine: StateMachine) -> None:
        if self.background is None:
            self.background = _BLURRED_BACKGROUND
        super().update(context, machine)
        if machine is context.game.machine and self not in context.game.scenes:
            self._caches.clear()

    def on_cancel(self, context: Any, machine: StateMachine) -> None:
        self._caches.clear()
        super().on_cancel(context, machine)

    def draw(self, surface: pygame.Surface) -> None:
        if self.owner_game is None:
            return
        canvas = self._get_canvas(self.owner_game)
        if self.background is None or self.background == _BLURRED_BACKGROUND:
            self._draw_backdrop(surface, canvas)
            self._draw_actors(surface)
        else:
            super().draw(surface)
        self._draw_content(surface, canvas)

    def prerender(self, game: Game) -> PrefetchJob:
        """Render what this screen would show if it opened now in `game`, in small steps."""
        get_backdrop_renderer(game.assets, game.size)
        yield None
        frame = self._get_frame(self._get_canvas(game))
        if frame is not None:
            frame.draw(create_null_surface(), (0, 0))
        yield None

    def _draw_actors(self, surface: pygame.Surface) -> None:
        for actor in sorted(self.actors, key=attrgetter("layer")):
            actor.draw(surface)

    def _draw_backdrop(self, surface: pygame.Surface, canvas: Canvas) -> None:
        game = canvas.game
        renderer = get_backdrop_renderer(game.assets, surface.size)
        frame_rect = self._get_frame_rect(canvas)
        backdrop = self._caches.memoize(_Backdrop)((surface.size, canvas, frame_rect.size))
        if backdrop.sample is None:
            draw = partial(self._draw_covered_scenes, game, surface)
            backdrop.sample = renderer.capture_sample(draw, max(2, canvas.em // 4))
            backdrop.frame = self._get_frame(canvas)
        surface.blit(renderer.blur_sample(backdrop.sample, canvas.background_color))
        if backdrop.frame is not None:
            backdrop.frame.draw(surface, frame_rect.topleft)

    def _draw_covered_scenes(
        self, game: Game, framebuffer: pygame.Surface, target: pygame.Surface
    ) -> None:
        target.blit(framebuffer)  # a program with its own loop has drawn its world there
        for scene in game.scenes:
            if scene is self:
                return
            if isinstance(scene, Screen):
                scene._draw_background(target)
            else:
                scene.draw(target)

    def _get_frame_rect(self, canvas: Canvas) -> pygame.Rect:
        return self._get_content_rect(canvas.game).inflate(2.2 * canvas.em, 1.6 * canvas.em)

    def _get_frame(self, canvas: Canvas) -> Panel | None:
        """Return the style's frame with the current pixels of its image, or None."""
        style, assets = canvas.style, canvas.game.assets
        if style.frame is None:
            return None
        return get_panel(self._get_frame_rect(canvas).size, style.frame_style, assets)


def get_centered_rect(game: Game, width_ems: float, height_ems: float) -> pygame.Rect:
    """Return a rectangle of that size in the centre of the screen, clipped to its margins."""
    em = get_em_size(game)
    screen = pygame.Rect((0, 0), game.size)
    rect = pygame.Rect(0, 0, round(width_ems * em), round(height_ems * em))
    rect.center = screen.center
    return rect.clip(screen.inflate(-2.4 * em, -1.8 * em))


def get_drag_position(
    context: Context, track: pygame.Rect, is_click: bool, em: int
) -> float | None:
    """Return the pointer's position along `track`, from 0 to 1, while it presses on it, or None."""
    player_input = context.input
    is_pressed = is_click or (player_input.pointer_moved and "mouse_left" in player_input.down)
    if not is_pressed or not track.inflate(em, 0).collidepoint(player_input.pointer):
        return None
    return (player_input.pointer[1] - track.y) / track.height
