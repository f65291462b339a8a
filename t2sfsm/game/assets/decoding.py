"""Decodes asset files, and reports a file that cannot be decoded."""

from collections.abc import Callable
from pathlib import Path

import pygame

from t2sfsm.game.assets.locator import ASSET_SUFFIXES


def decode_file[T](kind: str, path: Path, decode: Callable[[Path], T]) -> T:
    """Return `decode(path)`, or raise an `OSError` that names `path`, the cause and the fix."""
    try:
        return decode(path)
    except (RuntimeError, OSError, ValueError) as error:  # `pygame.error` is a RuntimeError.
        cause = error if path.exists() else "the file does not exist"
        formats = " or ".join(ASSET_SUFFIXES[kind][:2])
        message = f"Cannot load the {kind} {path}: {cause}. Replace it with a valid {formats} file."
        raise OSError(message) from None


def decode_image(path: Path) -> pygame.Surface:
    """Return the image in `path` as a 32-bit surface. It needs no display."""
    source = decode_file("image", path, pygame.image.load)
    if source.get_bitsize() == 32 and source.get_masks()[3] and source.get_colorkey() is None:
        # The blit below has the same result, but holds the GIL for 25 ms at 1920x1080.
        return source.convert(pygame.Surface((1, 1), pygame.SRCALPHA, 32))
    flags = 0
    if source.get_flags() & (pygame.SRCALPHA | pygame.SRCCOLORKEY):
        flags = pygame.SRCALPHA
    image = pygame.Surface(source.size, flags, 32)
    image.blit(source)
    return image


def decode_font(path: Path, size: int) -> pygame.Font:
    """Return the font in `path`, `size` pixels high."""
    pygame.font.init()
    font = pygame.Font(path, size)
    font.size("a")  # A corrupt font raises here, whereas `get_height` would abort the process.
    return font


def count_bytes(image: pygame.Surface) -> int:
    """Return the size of the pixel buffer of `image`."""
    return image.get_pitch() * image.height
