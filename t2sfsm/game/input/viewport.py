"""Conversion between window coordinates and game coordinates."""

from math import floor
from typing import Any

import pygame
from pygame.event import Event
from pygame.typing import RectLike

_MOUSE_EVENT_TYPES = (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)


class Viewport:
    """The rectangle of a window that shows a framebuffer of `size`."""

    def __init__(self, size: tuple[int, int], rect: RectLike) -> None:
        self._size = size
        self._rect = pygame.FRect(rect)
        if min(self._rect.size) <= 0:
            raise ValueError(f"viewport must have a positive width and height; got {rect!r}")

    def convert_event(self, event: Any) -> Any:
        """Return a copy of a mouse event in game pixels, or any other event unchanged."""
        if event.type not in _MOUSE_EVENT_TYPES or "pos" not in event.dict:
            return event
        rect, (width, height) = self._rect, self._size
        attributes = dict(event.dict)
        x, y = event.pos
        attributes["pos"] = (
            floor((x - rect.x) * width / rect.width),
            floor((y - rect.y) * height / rect.height),
        )
        if "rel" in attributes:
            x, y = event.rel
            attributes["rel"] = round(x * width / rect.width), round(y * height / rect.height)
        return Event(event.type, attributes)

    def convert_rect(self, rect: tuple[int, int, int, int]) -> pygame.Rect:
        """Return the window rectangle that shows `rect`, which is in game pixels."""
        x, y, width, height = rect
        scale_x = self._rect.width / self._size[0]
        scale_y = self._rect.height / self._size[1]
        position = self._rect.x + x * scale_x, self._rect.y + y * scale_y
        return pygame.Rect(position, (width * scale_x, height * scale_y))
