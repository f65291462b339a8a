"""The blurred image of the game that is shown behind a menu."""

from collections.abc import Callable
from functools import lru_cache

import pygame

from t2sfsm.dialogue.rendering.cache import get_shared_caches
from t2sfsm.game import Assets, veil
from t2sfsm.saving import compute_image_digest


class BackdropRenderer:
    """Renders all backdrops of one size in two surfaces, as allocating one takes 5 ms at 1080p."""

    def __init__(self, size: tuple[int, int]) -> None:
        self._capture_surface = pygame.Surface(size, 0, 32)
        self._blurred_surface = pygame.Surface(size, 0, 32)
        self._blurred_source: object = None  # identifies the contents of `_blurred_surface`
        self._get_digest = lru_cache(1)(compute_image_digest)  # a sample is never modified

    def capture_sample(
        self, draw: Callable[[pygame.Surface], object], downscale_factor: int
    ) -> pygame.Surface:
        """Return what `draw` draws on black, reduced by `downscale_factor`."""
        self._capture_surface.fill("black")
        draw(self._capture_surface)
        size = [max(1, length // downscale_factor) for length in self._capture_surface.size]
        return pygame.transform.scale(self._capture_surface, size)

    def blur_sample(self, sample: pygame.Surface, overlay_color: pygame.Color) -> pygame.Surface:
        """Return `sample` at full size, blurred and faded until its text is illegible.

        The next call may overwrite the result. Nested menus usually cover the same image, which
        is then blurred once.
        """
        source = self._get_digest(sample), overlay_color
        if source != self._blurred_source:
            blurred_sample = pygame.transform.gaussian_blur(sample, 4)
            veil(blurred_sample, overlay_color, 0.84)
            # Smoothing only up to half size takes a third of the time, and looks the same.
            half_size = [max(1, length // 2) for length in self._blurred_surface.size]
            half_image = pygame.transform.smoothscale(blurred_sample, half_size)
            pygame.transform.scale(half_image, self._blurred_surface.size, self._blurred_surface)
            self._blurred_source = source
        return self._blurred_surface


def get_backdrop_renderer(assets: Assets, size: tuple[int, int]) -> BackdropRenderer:
    """Return the renderer for `size`. The window and a save's thumbnail may need one each."""
    return get_shared_caches(assets).memoize(BackdropRenderer, 2)((size[0], size[1]))
