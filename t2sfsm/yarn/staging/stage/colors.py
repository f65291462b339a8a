"""Colours as a script or `novel.toml` writes them."""

import re

import pygame

_HEX_PATTERN = re.compile(r"#([0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})")


def is_color(text: str) -> bool:
    """Return whether `text` is a colour name, or `#` and 3, 4, 6 or 8 hexadecimal digits."""
    is_name = text.replace(" ", "").lower() in pygame.colordict.THECOLORS
    return is_name or bool(_HEX_PATTERN.fullmatch(text))


def parse_color(text: str) -> pygame.Color:
    """Return the colour that `text` names, or raise `ValueError`."""
    if not is_color(text):
        raise ValueError(f"color must be a name such as white, or #rrggbb; got {text!r}")
    if text.startswith("#") and len(text) <= 5:
        text = "#" + "".join(digit * 2 for digit in text[1:])
    return pygame.Color(text)
