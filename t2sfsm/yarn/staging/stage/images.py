"""Scaled and dimmed images. A scaled one is cached for the lifetime of its source."""

from collections.abc import Callable
from weakref import WeakKeyDictionary

import pygame

from t2sfsm.dialogue import scale_to_cover

_DIM_COLOR = 150, 150, 162

type _Size = tuple[int, int]
type _Transform = Callable[[pygame.Surface, _Size], pygame.Surface]

# Scaling takes longer than a frame, so the cache outlives the stage, which every load replaces.
_variants: WeakKeyDictionary[pygame.Surface, dict[object, pygame.Surface]] = WeakKeyDictionary()


def get_scaled_background(image: pygame.Surface, screen_size: _Size) -> pygame.Surface:
    """Return `image` scaled and cropped to cover a screen of `screen_size`."""
    if image.size == screen_size:
        return image
    return _get_variant(image, scale_to_cover, screen_size)


def get_scaled_image(image: pygame.Surface, scale: float) -> pygame.Surface:
    """Return `image` scaled by the factor `scale`."""
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    if image.size == size:
        return image
    return _get_variant(image, pygame.transform.smoothscale, size)


def dim_image(image: pygame.Surface) -> pygame.Surface:
    """Return a darker copy of `image`, with the same alpha channel."""
    # A blit is vectorized, unlike a blended fill.
    dimmed = pygame.Surface(image.size, pygame.SRCALPHA, 32)
    dimmed.fill(_DIM_COLOR)
    dimmed.blit(image, special_flags=pygame.BLEND_RGBA_MULT)
    return dimmed


def _get_variant(image: pygame.Surface, transform: _Transform, size: _Size) -> pygame.Surface:
    variants = _variants.setdefault(image, {})
    if (transform, size) not in variants:
        variants[transform, size] = transform(image, size)
    return variants[transform, size]
