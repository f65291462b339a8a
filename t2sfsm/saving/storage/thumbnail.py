"""The preview image of a slot."""

import struct
import zlib

import pygame

_MIN_WIDTH = 160


def create_thumbnail(screen: pygame.Surface) -> bytes:
    """Return a small PNG of `screen`. Any thread may call this."""
    width = max(_MIN_WIDTH, screen.width // 5)  # about the width that the slot menus display
    height = max(1, screen.height * width // screen.width)
    return _encode_png(pygame.transform.smoothscale(screen, (width, height)))


def _encode_png(image: pygame.Surface) -> bytes:
    """Encode with zlib, because `pygame.image.save` holds the GIL for up to 20 ms."""
    pixels, pitch = pygame.image.tobytes(image, "RGB"), image.width * 3
    rows = b"".join(b"\0" + pixels[start : start + pitch] for start in range(0, len(pixels), pitch))
    header = struct.pack(">2I5B", *image.size, 8, 2, 0, 0, 0)  # 8 bits for each of R, G and B
    chunks = b"IHDR" + header, b"IDAT" + zlib.compress(rows), b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk))
        for chunk in chunks
    )
