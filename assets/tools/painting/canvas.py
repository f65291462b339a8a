"""A floating-point image that is drawn by blending colors through masks."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pygame
from numpy.typing import NDArray
from PIL import Image

from .outlines import Points, create_ellipse, create_rect, create_stroke, parse_path

type FloatImage = NDArray[np.floating]
"""An array with a value for each pixel: a mask from 0 to 1, or an RGB color."""

PIXELS_PER_UNIT = 2


def to_rgb(paint: str | FloatImage) -> FloatImage:
    if isinstance(paint, str):
        return np.array(pygame.Color(paint).normalize()[:3], np.float32)
    return paint


def sample_gradient(position: FloatImage, *colors: str) -> FloatImage:
    """Interpolate between evenly spaced `colors` as `position` runs from 0 to 1."""
    stops = np.linspace(0, 1, len(colors))
    channels = np.array([to_rgb(color) for color in colors]).T
    interpolated = [np.interp(position, stops, channel) for channel in channels]
    return np.stack(interpolated, -1).astype(np.float32)


def blur_mask(mask: FloatImage, radius: float) -> FloatImage:
    """Return `mask` with a Gaussian blur of standard deviation `radius` units."""
    margin = int(radius * PIXELS_PER_UNIT * 3) + 1
    padded = np.pad(mask, margin, "edge")
    x_frequencies = np.fft.fftfreq(padded.shape[0])
    y_frequencies = np.fft.rfftfreq(padded.shape[1])
    squared_frequencies = np.add.outer(x_frequencies**2, y_frequencies**2)
    gaussian = np.exp(-2 * (np.pi * radius * PIXELS_PER_UNIT) ** 2 * squared_frequencies)
    blurred = np.fft.irfft2(np.fft.rfft2(padded) * gaussian, padded.shape)
    return blurred[margin:-margin, margin:-margin].clip(0, 1).astype(np.float32)


def extract_edge(mask: FloatImage, offset_x: float, offset_y: float) -> FloatImage:
    """Return the part of `mask` outside a copy that is shifted by `offset_x` and `offset_y`."""
    width, height = mask.shape
    columns = (np.arange(width) - int(offset_x * PIXELS_PER_UNIT)).clip(0, width - 1)
    rows = (np.arange(height) - int(offset_y * PIXELS_PER_UNIT)).clip(0, height - 1)
    uncovered: FloatImage = mask * (1 - mask[np.ix_(columns, rows)])
    return uncovered


class Canvas:
    """An RGBA image of `width` by `height` units, with arrays indexed by `[x, y]`."""

    def __init__(self, width: int, height: int, seed: int = 0) -> None:
        self.size = width, height
        self.rng = np.random.default_rng(seed)
        pixel_width = width * PIXELS_PER_UNIT
        pixel_height = height * PIXELS_PER_UNIT
        self.x: FloatImage = np.arange(pixel_width, dtype=np.float32)[:, None] / PIXELS_PER_UNIT
        self.y: FloatImage = np.arange(pixel_height, dtype=np.float32)[None, :] / PIXELS_PER_UNIT
        self.alpha: FloatImage = np.zeros((pixel_width, pixel_height), np.float32)
        self.color: FloatImage = np.zeros((*self.alpha.shape, 3), np.float32)  # premultiplied
        self.set_transform()

    def set_transform(
        self, x: float = 0, y: float = 0, scale: float = 1, degrees: float = 0
    ) -> None:
        """Set the translation, scale and rotation of subsequent masks. The default is identity."""
        cos = np.cos(np.radians(degrees))
        sin = np.sin(np.radians(degrees))
        self._matrix = scale * np.array([[cos, sin], [-sin, cos]])
        self._origin = np.array([x, y])

    def mask_polygons(self, outlines: Iterable[Points]) -> FloatImage:
        """Return the union of `outlines`, rasterized at double resolution for antialiasing."""
        surface = pygame.Surface(np.multiply(self.alpha.shape, 2).tolist(), depth=32)
        for outline in outlines:
            points = (outline @ self._matrix + self._origin) * PIXELS_PER_UNIT * 2
            pygame.draw.polygon(surface, "white", points.tolist())
        downsampled = pygame.transform.smoothscale(surface, self.alpha.shape)
        return pygame.surfarray.array_red(downsampled).astype(np.float32) / 255

    def mask_path(self, path: str) -> FloatImage:
        return self.mask_polygons(parse_path(path))

    def mask_stroke(self, path: str, width: float, taper: bool = False) -> FloatImage:
        return self.mask_polygons(create_stroke(line, width, taper) for line in parse_path(path))

    def mask_ellipse(
        self, x: float, y: float, radius_x: float, radius_y: float | None = None
    ) -> FloatImage:
        return self.mask_polygons([create_ellipse(x, y, radius_x, radius_y)])

    def mask_rect(
        self, x: float, y: float, width: float, height: float, radius: float = 0
    ) -> FloatImage:
        return self.mask_polygons([create_rect(x, y, width, height, radius)])

    def generate_noise(self, feature_width: float, feature_height: float) -> FloatImage:
        """Return noise of mean 0 and standard deviation 1, with the given feature size in units."""
        shape = self.alpha.shape
        u = np.fft.fftfreq(shape[0]) * feature_width
        v = np.fft.rfftfreq(shape[1]) * feature_height
        spectrum = (1 + np.add.outer(u**2, v**2) * PIXELS_PER_UNIT**2) ** -1.35
        noise = np.fft.irfft2(np.fft.rfft2(self.rng.normal(size=shape)) * spectrum, shape)
        return np.asarray((noise - noise.mean()) / noise.std(), np.float32)

    def create_gradient(self, top: float, bottom: float, *colors: str) -> FloatImage:
        """Return a vertical gradient through `colors`, from y = `top` to y = `bottom`."""
        return sample_gradient((self.y - top) / (bottom - top), *colors)

    def mask_glow(
        self, x: float, y: float, radius_x: float, radius_y: float | None = None
    ) -> FloatImage:
        """Return an elliptical mask that is 1 at (`x`, `y`) and decays with distance."""
        x, y = np.array([x, y]) @ self._matrix + self._origin
        distance = np.hypot((self.x - x) / radius_x, (self.y - y) / (radius_y or radius_x))
        return np.asarray(np.exp(-(distance**1.5)), np.float32)

    def fill_mask(self, mask: FloatImage | float, paint: str | FloatImage) -> None:
        coverage = np.clip(mask + np.zeros_like(self.alpha), 0, 1)
        self.color += (to_rgb(paint) - self.color) * coverage[..., None]
        self.alpha += (1 - self.alpha) * coverage

    def add_light(self, mask: FloatImage, color: str) -> None:
        """Blend `color` through `mask` in screen mode."""
        self.color += (self.alpha[..., None] - self.color) * to_rgb(color) * mask[..., None]

    def add_shade(self, mask: FloatImage, color: str) -> None:
        """Blend `color` through `mask` in multiply mode."""
        self.color *= 1 - (1 - to_rgb(color)) * mask[..., None]

    def save(self, path: Path) -> None:
        """Write a PNG, or a JPEG without alpha if `path` ends in `.jpg`."""
        pixels = np.dstack([self.color / np.maximum(self.alpha[..., None], 1e-6), self.alpha])
        data = (pixels.clip(0, 1) * 255).round().astype(np.uint8).swapaxes(0, 1)
        image = Image.fromarray(np.ascontiguousarray(data))
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.suffix == ".jpg":
            image.convert("RGB").save(path, quality=92, subsampling=0)
        else:
            image.save(path, optimize=True)
