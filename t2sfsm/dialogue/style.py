"""The appearance and sound of a window, as one immutable value."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

import pygame
from pygame.typing import ColorLike

from t2sfsm.game import Assets, FontName
from t2sfsm.languages import match_language
from t2sfsm.registry import stored
from t2sfsm.text import MAX_SIZE, Span

type Image = str | pygame.Surface
"""An asset name or a surface."""
type FontList = FontName | Iterable[FontName]
type Rgba = tuple[int, ...]

_ALIGNMENTS = ("auto", "left", "center", "right")
_COLOR_FIELDS = (
    "color",
    "accent",
    "outline_color",
    "shadow_color",
    "background",
    "border",
    "name_color",
    "name_plate",
)


class FrameStyle(NamedTuple):
    """The fields of a `Style` that determine a frame. Speakers' styles usually share them."""

    image: Image | None
    background: Rgba | None
    border: Rgba | None
    radius: int


@stored(
    "fonts size scales color accent align line_spacing padding outline outline_color shadow "
    "shadow_color background border radius frame name_color name_plate portrait marker "
    "open_seconds cps punctuation_pause voice language_fonts?"
)
@dataclass(frozen=True, kw_only=True)
class Style:
    """The appearance and sound of a window. Derive a variation with `style.but(size=24)`.

    Raises:
        ValueError: A field's value is out of range, or is not a colour where one is required.
    """

    fonts: FontList = ()
    """The fonts to try in order for each character, before the built-in fonts."""
    language_fonts: Mapping[str, FontList] | tuple[tuple[str, FontList], ...] = ()
    """By language tag, the fonts to try before `fonts` while that is the player's language."""
    size: int = 20
    scales: bool = True
    """Whether the player's text size applies. Disable it where the text only just fits."""
    color: ColorLike = (240, 236, 226)
    accent: ColorLike = (242, 196, 109)
    """The colour of the continue marker and of a menu's focus."""
    align: Literal["auto", "left", "center", "right"] = "auto"
    line_spacing: int = 2
    padding: int = 16
    outline: int = 0
    outline_color: ColorLike = (10, 12, 22)
    shadow: tuple[int, int] | None = None
    """The offset of the text's shadow."""
    shadow_color: ColorLike = (0, 0, 0)
    background: ColorLike | None = (16, 20, 36, 228)
    border: ColorLike | None = (132, 146, 190, 170)
    radius: int = 10
    frame: Image | None = None
    """A nine-slice image, sliced in thirds, that replaces the background and border."""
    name_color: ColorLike = (242, 196, 109)
    name_plate: ColorLike | None = None
    """The colour behind the speaker's name."""
    portrait: Image | None = None
    marker: Image | bool = True
    open_seconds: float = 0.12
    """The duration of the frame's fade. Typing does not wait for it."""
    cps: float | None = None
    """Characters per second, for lines that specify none. None is one character per frame."""
    punctuation_pause: float = 0.0
    """Seconds to pause after a sentence. The pause after a clause is half as long."""
    voice: str | None = None
    """The name of a sound to play while typing."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "fonts", _normalize_fonts(self.fonts))
        object.__setattr__(self, "language_fonts", _normalize_language_fonts(self.language_fonts))
        if not self.language_fonts:
            # The class default then applies, as it does to a style from a save without this key.
            object.__delattr__(self, "language_fonts")
        if not 1 <= self.size <= MAX_SIZE:
            raise ValueError(f"size must be 1 to {MAX_SIZE} pixels; got {self.size!r}.")
        if self.align not in _ALIGNMENTS:
            raise ValueError(f"align must be one of {_ALIGNMENTS}; got {self.align!r}.")
        validate_cps(self.cps)
        self._validate_shapes()
        for name in _COLOR_FIELDS:
            try:
                to_rgba(getattr(self, name))
            except ValueError as error:
                raise ValueError(f"{name}={error}") from None

    def _validate_shapes(self) -> None:
        for name in ("outline", "radius"):
            value = getattr(self, name)
            if not isinstance(value, int) or value < 0:
                raise ValueError(f"{name} must be a non-negative integer; got {value!r}.")
        match self.shadow:
            case None | (int(), int()):
                pass
            case _:
                raise ValueError(f"shadow must be an offset such as (2, 2); got {self.shadow!r}.")
        if not isinstance(self.marker, bool | str | pygame.Surface):
            raise ValueError(f"marker must be an image, True or False; got {self.marker!r}.")

    def __hash__(self) -> int:
        # Styles are cache keys in every frame, and a colour may be unhashable.
        return self.size

    def but(self, **changes: Any) -> Style:
        """Return a copy with the fields in `changes` replaced."""
        return replace(self, **changes)

    def get_fonts(self, language: str) -> tuple[FontName, ...]:
        """Return the fonts to try before the built-in ones when the player reads `language`."""
        fonts_by_tag = dict(self.language_fonts)
        fonts: tuple[FontName, ...] = ()
        if fonts_by_tag:
            for tag in match_language(language, fonts_by_tag):
                fonts += _to_font_tuple(fonts_by_tag[tag])
        return fonts + _to_font_tuple(self.fonts)

    @cached_property
    def frame_style(self) -> FrameStyle:
        """The fields that determine the frame, as a hashable value."""
        return FrameStyle(self.frame, to_rgba(self.background), to_rgba(self.border), self.radius)


def _to_font_tuple(fonts: FontList) -> tuple[FontName, ...]:
    if isinstance(fonts, str | os.PathLike):
        return (fonts,)
    return tuple(fonts)


def _normalize_fonts(fonts: FontList) -> tuple[FontName, ...]:
    names: list[FontName] = []
    for font in _to_font_tuple(fonts):
        if os.path.isabs(font):
            names.append(Path(font))  # a save relocates a start-up `Path` if the game has moved
        else:
            names.append(os.fspath(font))
    return tuple(names)


def _normalize_language_fonts(language_fonts: Any) -> tuple[tuple[str, FontList], ...]:
    try:
        return tuple((tag, _normalize_fonts(fonts)) for tag, fonts in dict(language_fonts).items())
    except TypeError, ValueError:
        raise ValueError(
            "language_fonts must map language tags to fonts, as in {'zh-Hans': 'NotoSansSC'}; "
            f"got {language_fonts!r}."
        ) from None


def scale_spacing(style: Style, pixels: int) -> int:
    """Return a spacing that is `pixels` at size 20, and grows by half for each further 10."""
    return pixels * max(2, style.size // 10) // 2


def validate_cps(cps: float | None) -> None:
    """Raise `ValueError` unless `cps` is None or positive."""
    if cps is not None and not cps > 0:
        raise ValueError(f"cps must be above zero; got {cps!r}. Use math.inf for instant text.")


def to_color(value: Any) -> pygame.Color:
    """Convert `value` as `pygame.Color` does, and also accept `#rgb` and `#rgba`."""
    if isinstance(value, str) and value.startswith("#") and len(value) in (4, 5):
        value = "#" + "".join(digit * 2 for digit in value[1:])
    try:
        return pygame.Color(value)
    except ValueError, TypeError:
        raise ValueError(f"{value!r} is not a colour. Write '#ff8800' or 'orange'.") from None


def to_rgba(color: ColorLike | None) -> Rgba | None:
    """Convert `color` to a hashable tuple. None stays None."""
    if color is None:
        return None
    return tuple(to_color(color))


def to_surface(image: Image, assets: Assets) -> pygame.Surface:
    """Return the surface `image`, or load the asset with that name."""
    if isinstance(image, str):
        return assets.image(image)
    return image


def create_color_span(color: ColorLike, length: int) -> Span:
    """Return a `color` tag over the first `length` characters."""
    return Span("color", 0, length, (("color", to_color(color).hex),))
