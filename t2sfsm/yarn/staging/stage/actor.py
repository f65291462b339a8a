"""The actor that draws the scenery behind a story's text."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from math import sin

import pygame

from t2sfsm.game import get_current_game, veil
from t2sfsm.registry import stored
from t2sfsm.stage import Actor
from t2sfsm.yarn.staging.stage.images import (
    dim_image,
    get_scaled_background,
    get_scaled_image,
)

# The commands store names, because a snapshot hashes the pixels of every surface: 0.6 ms at 1080p.
type Background = str | pygame.Surface | pygame.Color | None


@stored("image:_image x opacity")
@dataclass(eq=False)
class Portrait:
    """A character's image, aligned with the bottom edge of the screen."""

    _image: str | pygame.Surface
    x: float
    """The position of its centre, as a fraction of the screen's width."""
    opacity: float = 0.0

    @property
    def image(self) -> pygame.Surface:
        """The current image. Assign an image, or the name of one."""
        if isinstance(self._image, str):
            return get_current_game().assets.image(self._image)
        return self._image

    @image.setter
    def image(self, image: str | pygame.Surface) -> None:
        self._image = image
        key = get_current_game().assets.get_key(image)
        if key is not None:
            self._image = key[1]

    @cached_property
    def get_dimmed_image(self) -> Callable[[pygame.Surface], pygame.Surface]:
        """`dim_image`, whose latest result is cached for as long as the portrait exists."""
        return lru_cache(1)(dim_image)

    def after_load(self) -> None:
        # A missing image fails the load, and not a later draw. An older save has no name.
        self.image = self.image


@stored(
    "background:_background old_background old_opacity portraits tremor "
    "darkness portrait_scale tallest:max_portrait_height speaker? flash_color? flash_opacity?"
)
class Stage(Actor):
    """Draws the background, portraits and fades. Add one to the scene that plays the story."""

    name = "stage"
    layer = -1
    portrait_scale: float | None = None
    """The scale factor of every portrait. With None, they shrink until the tallest fits."""
    max_portrait_height = 0
    """The height in pixels of the tallest portrait that has entered or is known to enter."""
    speaker: str | None = None
    """If set, the portrait with this name is drawn in front, and all others are dimmed."""
    flash_color = "white"
    flash_opacity = 0.0

    def __init__(self) -> None:
        super().__init__()
        self._background: Background = None
        self.old_background: Background = None
        self.old_opacity = 0.0
        self.portraits: dict[str, Portrait] = {}
        self.tremor = 0.0  # The amplitude of a shake. Saved tweens refer to this name.
        self.darkness = 0.0

    @property
    def background(self) -> pygame.Surface | pygame.Color | None:
        """The current background. Assign an image, the name of one, a `Color` or None."""
        return self._resolve(self._background)

    @background.setter
    def background(self, background: Background) -> None:
        self._background = background

    def replace_background(self, background: Background) -> None:
        """Set the background, and retain the previous one as `old_background`."""
        self.old_background, self._background = self._background, background

    def after_load(self) -> None:
        for background in (self._background, self.old_background):
            self._resolve(background)  # A missing image fails the load, and not a later draw.

    def _resolve(self, background: Background) -> pygame.Surface | pygame.Color | None:
        if not isinstance(background, str):
            return background
        game = (self.scene and self.scene.owner_game) or get_current_game()
        return game.assets.image(background)

    def draw(self, surface: pygame.Surface) -> None:
        shake_offset = round(surface.height / 40 * self.tremor * sin(self.tremor * 45))
        _draw_background(surface, self.background, 1)
        if shake_offset:  # The unshifted background fills the exposed edge.
            _draw_background(surface, self.background, 1, shake_offset)
        if self.old_opacity:
            old_background = self._resolve(self.old_background) or pygame.Color("black")
            _draw_background(surface, old_background, self.old_opacity)
        for name in sorted(self.portraits, key=lambda name: name == self.speaker):
            portrait = self.portraits[name]
            image, rect = self.lay_out_portrait(portrait, surface.size)
            if self.speaker not in (None, name):
                image = portrait.get_dimmed_image(image)
            _blit(surface, image, rect.move(shake_offset, 0).topleft, portrait.opacity)
        self.draw_effects(surface)
        veil(surface, "black", self.darkness)
        veil(surface, self.flash_color, self.flash_opacity)

    def draw_effects(self, surface: pygame.Surface) -> None:
        """Override this to draw over the portraits and under a fade."""

    def get_portrait_scale(self, screen_height: int) -> float:
        """Return the scale factor of all portraits on a screen `screen_height` pixels high."""
        heights = [portrait.image.height for portrait in self.portraits.values()]
        return self.portrait_scale or screen_height / max(
            screen_height, self.max_portrait_height, *heights
        )

    def lay_out_portrait(
        self, portrait: Portrait, screen_size: tuple[int, int]
    ) -> tuple[pygame.Surface, pygame.Rect]:
        """Return the scaled image of `portrait`, and its rectangle on the screen."""
        width, height = screen_size
        image = get_scaled_image(portrait.image, self.get_portrait_scale(height))
        return image, image.get_rect(midbottom=(round(portrait.x * width), height))


def _draw_background(
    surface: pygame.Surface, background: Background, opacity: float, x: int = 0
) -> None:
    if isinstance(background, pygame.Surface):
        _blit(surface, get_scaled_background(background, surface.size), (x, 0), opacity)
    elif background is not None:
        veil(surface, background, opacity)


def _blit(
    surface: pygame.Surface, image: pygame.Surface, position: tuple[int, int], opacity: float
) -> None:
    alpha = round(255 * opacity)
    if alpha < 255:  # SDL blends ten times as slowly at alpha 255 as at 254.
        image = image.subsurface(image.get_rect())  # Assets are shared, so set alpha on a view.
        image.set_alpha(alpha)
    surface.blit(image, position)
