"""Digesting, encoding and copying the pixels of a Surface."""

import json
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import pygame
from pygame import Surface

from t2sfsm.saving.codec.envelope import to_json
from t2sfsm.saving.codec.kinds.base import Blob, Kind, compute_digest, decode_bytes, intern_blob


def compute_image_digest(image: Surface) -> str:
    """Return a digest that is equal for images with equal pixels, format and blend settings."""
    return compute_digest(_format_settings(_get_settings(image))[0], _get_pixels(image))


def create_batch_digester() -> Callable[[Surface], str]:
    """Return a `compute_image_digest` for images that do not change while it is in use.

    It reads each area of a sprite sheet once, however many tiles have a subsurface of it.
    """
    digests: dict[object, str] = {}

    def get_digest(image: Surface) -> str:
        parent = image.get_parent()
        if parent is None:
            return compute_image_digest(image)
        key = id(parent), image.get_offset(), _get_settings(image)
        if key not in digests:
            digests[key] = compute_image_digest(image)
        return digests[key]

    return get_digest


def encode_image(image: Surface) -> Blob:
    """Return a copy of `image`, whose `text` any thread may read."""
    return intern_blob(_format_settings(_get_settings(image))[1], _get_pixels(image))


def decode_image(text: str) -> Surface:
    """Return a new image from the `text` of an encoded one."""
    header, _, content = text.partition(" ")
    return _initialize_image(Surface.__new__(Surface), header, content)


def _initialize_image(image: Surface, header: str, content: Any) -> Surface:
    (width, height), depth, masks, *blend_settings = json.loads(header)
    data = decode_bytes(content, _get_pitch(width, (depth + 7) // 8) * height)
    if depth > 8:
        flags = pygame.SRCALPHA if masks[3] else 0
        Surface.__init__(image, (width, height), flags, depth, masks)
    else:
        Surface.__init__(image, (width, height), 0, depth)
    if data:
        image.get_buffer().write(data)
    _set_blend_settings(image, *blend_settings)
    return image


def has_same_format(target: Surface, source: Surface) -> bool:
    """Return whether the images have the same size and pixel format, as `copy_pixels` requires."""
    return _get_settings(target)[:3] == _get_settings(source)[:3]


def copy_pixels(target: Surface, source: Surface) -> None:
    """Give `target` exactly the pixels and blend settings of `source`."""
    if target.width and target.height:
        row_size, pixels = target.width * target.get_bytesize(), bytes(_get_pixels(source))
        source_pitch, target_pitch = len(pixels) // target.height, target.get_pitch()
        buffer = target.get_buffer()
        if row_size == source_pitch == target_pitch:
            buffer.write(pixels)
        else:  # a subsurface shares the rest of each row with its parent
            for y in range(target.height):
                start = y * source_pitch
                buffer.write(pixels[start : start + row_size], y * target_pitch)
        del buffer  # unlocks the surface
    _set_blend_settings(target, *_get_settings(source)[3:])


def _get_settings(image: Surface) -> tuple[Any, ...]:
    """Return the size, depth and masks, followed by the arguments of `_set_blend_settings`."""
    depth, palette = image.get_bitsize(), None
    if depth == 8:
        palette = tuple(map(tuple, image.get_palette()))
    has_alpha = bool(image.get_flags() & pygame.SRCALPHA)
    alpha, colorkey = image.get_alpha(), image.get_colorkey()
    return image.get_size(), depth, image.get_masks(), has_alpha, alpha, colorkey, palette


@lru_cache(maxsize=1024)
def _format_settings(settings: tuple[Any, ...]) -> tuple[str, str]:
    """Return the settings as stored in digests, and as JSON."""
    size, depth, masks, *blend_settings = settings
    text = to_json([size, depth, [mask & 0xFFFFFFFF for mask in masks], *blend_settings])
    return repr(json.loads(text)), text


def _set_blend_settings(
    image: Surface, has_alpha: bool, alpha: int | None, colorkey: Any, palette: Any = None
) -> None:
    if palette is not None:
        image.set_palette(palette)
    image.set_colorkey(colorkey)
    image.set_alpha(None)
    if has_alpha or alpha not in (None, 255):
        image.set_alpha(alpha)


def _get_pitch(width: int, bytes_per_pixel: int) -> int:
    return (width * bytes_per_pixel + 3) & ~3  # SDL pads each row to a multiple of four bytes


def _get_pixels(image: Surface) -> Any:
    width, height = image.get_size()
    if not width or not height:
        return b""
    is_padded = image.get_pitch() != _get_pitch(width, image.get_bytesize())
    if is_padded or image.get_parent() is not None:
        image = Surface.copy(image)
    return image.get_buffer()


def _get_subsurface_parts(image: Surface) -> tuple[Any, ...]:
    area = *image.get_offset(), *image.get_size()
    return image.get_parent(), area, *_get_settings(image)[3:6]


def _build_subsurface(parts: list[Any]) -> Surface:
    parent, area, has_alpha, alpha, colorkey = parts
    image = Surface.subsurface(parent, area)
    _set_blend_settings(image, has_alpha, alpha, colorkey)
    return image


def _fill_surface(target: Surface, parts: list[Any]) -> None:
    (blob,) = parts
    source = _initialize_image(Surface.__new__(Surface), blob.header, blob.content)
    if has_same_format(target, source):
        copy_pixels(target, source)
    else:
        _initialize_image(target, blob.header, blob.content)


SUBSURFACE = Kind("subsurface", _get_subsurface_parts, _build_subsurface)
"""A subsurface that was created at runtime. It still shares its parent's pixels after a load."""
SURFACE_CONTENTS = Kind("Surface", lambda image: [encode_image(image)], fill=_fill_surface)
"""The pixels of an instance of a Surface subclass."""
