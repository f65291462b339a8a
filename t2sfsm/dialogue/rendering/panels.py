"""The shapes behind and around text."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import pairwise, product

import pygame
from pygame.typing import ColorLike

from t2sfsm.dialogue.rendering.cache import get_shared_caches
from t2sfsm.dialogue.style import FrameStyle, Style, scale_spacing, to_color, to_surface
from t2sfsm.game import Assets
from t2sfsm.saving import compute_image_digest

_OVERSAMPLING = 4  # pygame draws rounded corners without anti-aliasing
_MAX_SHARED_PANELS = 10

type _Interval = tuple[int, int]  # a start and a length


class Panel:
    """A frame, rendered at one size."""

    def __init__(self, size: tuple[int, int], frame: FrameStyle, assets: Assets) -> None:
        self._size = size
        if frame.image is None:
            self._source = _render_rounded_source(
                size, frame.background, frame.border, frame.radius
            )
        else:
            image = to_surface(frame.image, assets)
            self._source = pygame.Surface(image.size, pygame.SRCALPHA)
            self._source.blit(image)

    @cached_property
    def _image(self) -> pygame.Surface:
        return _scale_nine_slice(self._source, self._size)

    @cached_property
    def _premultiplied_image(self) -> pygame.Surface:
        return _scale_nine_slice(self._source.premul_alpha(), self._size)

    def draw(self, surface: pygame.Surface, position: tuple[int, int], opacity: float = 1) -> None:
        """Draw the frame with its top left corner at `position`."""
        if opacity == 1 and not surface.get_masks()[3]:  # the same blend, a tenth faster
            surface.blit(self._premultiplied_image, position, None, pygame.BLEND_PREMULTIPLIED)
        else:
            self._image.set_alpha(round(255 * opacity))
            surface.blit(self._image, position)


def get_panel(size: tuple[int, int], frame: FrameStyle, assets: Assets) -> Panel:
    """Return a panel with the current pixels of the frame's image.

    Panels are shared, because a discarded scene is only freed by a full garbage collection. With
    a panel of their own, the windows that loads had discarded retained 90 MB in the novel.
    """
    image_digest = None
    if frame.image is not None:
        image_digest = compute_image_digest(to_surface(frame.image, assets))
    create_panel = get_shared_caches(assets).memoize(_create_panel, _MAX_SHARED_PANELS)
    return create_panel(size, frame, assets, image_digest)


def _create_panel(
    size: tuple[int, int], frame: FrameStyle, assets: Assets, image_digest: str | None
) -> Panel:
    """Create a `Panel`. `image_digest` is only part of the cache key."""
    return Panel(size, frame, assets)


def render_rounded_rect(
    size: tuple[int, int], fill: ColorLike | None, border: ColorLike | None, radius: int
) -> pygame.Surface:
    """Return an anti-aliased rounded rectangle. A colour of None omits that part."""
    return _scale_nine_slice(_render_rounded_source(size, fill, border, radius), size)


def render_highlight(size: tuple[int, int], style: Style) -> pygame.Surface:
    """Return the rectangle that marks the focused option or key."""
    red, green, blue, _ = to_color(style.accent)
    radius = min(style.radius, scale_spacing(style, 6))
    return render_rounded_rect(size, (red, green, blue, 46), (red, green, blue, 200), radius)


def _render_rounded_source(
    size: tuple[int, int], fill: ColorLike | None, border: ColorLike | None, radius: int
) -> pygame.Surface:
    """Return the smallest nine-slice source of a rounded rectangle."""
    radius = max(0, min(radius, min(size) // 2))
    side = 3 * (radius + 2)
    oversampled = pygame.Surface((side * _OVERSAMPLING, side * _OVERSAMPLING), pygame.SRCALPHA)
    rect = oversampled.get_rect()
    for color, line_width in ((fill, 0), (border, _OVERSAMPLING)):
        if color is not None:
            pygame.draw.rect(oversampled, to_color(color), rect, line_width, radius * _OVERSAMPLING)
    return pygame.transform.smoothscale(oversampled, (side, side))


def _scale_nine_slice(source: pygame.Surface, size: tuple[int, int]) -> pygame.Surface:
    """Scale the middle thirds of `source`, which has an alpha channel, but not its corners."""
    result = pygame.Surface((max(0, size[0]), max(0, size[1])), pygame.SRCALPHA)
    columns = _slice_axis(source.width, result.width)
    rows = _slice_axis(source.height, result.height)
    for (source_x, target_x), (source_y, target_y) in product(columns, rows):
        source_rect = pygame.Rect(source_x[0], source_y[0], source_x[1], source_y[1])
        target_rect = pygame.Rect(target_x[0], target_y[0], target_x[1], target_y[1])
        if source_rect and target_rect:
            target = result.subsurface(target_rect)
            pygame.transform.scale(source.subsurface(source_rect), target.size, target)
    return result


def _slice_axis(source_length: int, target_length: int) -> list[tuple[_Interval, _Interval]]:
    """Return the three pairs of source and target intervals along one axis."""
    corner = min(source_length // 3, target_length // 2)

    def split_length(length: int) -> list[_Interval]:
        bounds = pairwise((0, corner, length - corner, length))
        return [(start, end - start) for start, end in bounds]

    return list(zip(split_length(source_length), split_length(target_length), strict=True))


def draw_triangle(
    surface: pygame.Surface, color: ColorLike, tip: tuple[int, int], height: int
) -> None:
    """Draw a triangle that points down to `tip`, or up if `height` is negative."""
    x, y = tip
    corners = [(x, y), (x - abs(height), y - height), (x + abs(height), y - height)]
    pygame.draw.polygon(surface, to_color(color), corners)


@contextmanager
def clip_surface(surface: pygame.Surface, rect: pygame.Rect) -> Iterator[None]:
    """Restrict drawing on `surface` to `rect` within the `with` block."""
    previous_clip = surface.get_clip()
    surface.set_clip(rect.clip(previous_clip))
    try:
        yield
    finally:
        surface.set_clip(previous_clip)
