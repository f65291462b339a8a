"""Input and screenshot helpers for the dialogue tests."""

import pygame
from pygame import Event


def tap_key(harness, key):
    """Press and release a key within one frame."""
    harness.send(*create_key_events(key))


def create_key_events(key):
    return [Event(pygame.KEYDOWN, key=key), Event(pygame.KEYUP, key=key)]


def tap_button(harness, button):
    """Press and release a controller button within one frame."""
    event_types = pygame.CONTROLLERBUTTONDOWN, pygame.CONTROLLERBUTTONUP
    harness.send(*(Event(event_type, button=button) for event_type in event_types))


def capture_pixels(harness):
    return pygame.image.tobytes(harness.screenshot(), "RGB")


def capture_mask(harness):
    """Return the mask of the pixels that are not black."""
    mask = pygame.mask.from_threshold(harness.screenshot(), "black", (1, 1, 1, 255))
    mask.invert()
    return mask


def capture_color_mask(harness, color):
    return pygame.mask.from_threshold(harness.screenshot(), color, (9, 9, 9, 255))


def get_bounds(mask):
    first_rect, *other_rects = mask.get_bounding_rects()
    return first_rect.unionall(other_rects)
