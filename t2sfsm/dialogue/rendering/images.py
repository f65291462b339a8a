"""Scaling and converting images."""

import pygame


def scale_to_cover(image: pygame.Surface, size: tuple[int, int]) -> pygame.Surface:
    """Return the centre of `image` scaled to fill `size`, or `image` if it has that size."""
    if image.size == size:
        return image
    crop_rect = pygame.Rect((0, 0), size).fit(image.get_rect())
    # pygame reads uninitialized memory when it scales an empty surface.
    crop_rect.size = max(1, crop_rect.width), max(1, crop_rect.height)
    return pygame.transform.smoothscale(image.subsurface(crop_rect), size)


def copy_opaque(image: pygame.Surface) -> pygame.Surface:
    """Return a copy of `image` over black, in the format that scales and blits fastest."""
    copy = pygame.Surface((max(1, image.width), max(1, image.height)), 0, 32)
    copy.blit(image)
    return copy


def create_null_surface() -> pygame.Surface:
    """Return a 1x1 target. Drawing to it fills the render caches, and blits almost nothing."""
    return pygame.Surface((1, 1), 0, 32)
