"""The window that `Game.run` opens, and the scaling of the framebuffer to fit it."""

import os
import re
from io import BytesIO
from math import floor
from typing import Any

import pygame
from pygame._sdl2 import video

from t2sfsm.game.input.viewport import Viewport
from t2sfsm.game.window.display import initialize_video
from t2sfsm.saving import Settings

_DESKTOP_FRACTION = 0.9  # the rest is for the title bar and a task bar
_MIN_INTEGER_SCALE_RATIO = 0.7  # of the largest scale that fits, for an integer to be preferred
# A speech bubble that contains a stack of three bars.
_DEFAULT_ICON_SVG = b"""<svg width="64" height="64" viewBox="0 0 256 256">
<rect x="8" y="16" width="240" height="184" rx="48" fill="#3454aa"/>
<path d="M56 190H132L48 248Z" fill="#3454aa"/>
<rect x="52" y="52" width="152" height="28" rx="14" fill="#ffd060"/>
<rect x="52" y="94" width="152" height="28" rx="14" fill="white"/>
<rect x="52" y="136" width="152" height="28" rx="14" fill="white"/>
</svg>"""


class GameWindow:
    """Shows `framebuffer`, which has the game's size, as large as fits between black bars.

    It follows `settings.fullscreen`, and stores the player's resizing in `settings.window_size`.
    """

    def __init__(
        self,
        title: str,
        size: tuple[int, int],
        settings: Settings,
        *,
        pixel_art: bool,
        icon: pygame.Surface | None,
    ) -> None:
        self._settings = settings
        self._pixel_art = pixel_art
        try:
            initialize_video()
            self.window = pygame.Window(
                title,
                self._choose_size(size),
                _get_initial_position(),
                hidden=True,
                resizable=True,
                allow_high_dpi=True,
            )
            self.window.set_icon(icon or pygame.image.load(BytesIO(_DEFAULT_ICON_SVG)))
            self._renderer = video.Renderer(self.window, vsync=True)
            self._nearest_texture, self._linear_texture = (
                video.Texture(self._renderer, size, streaming=True, scale_quality=quality)
                for quality in (video.SCALEQUALITY_NEAREST, video.SCALEQUALITY_LINEAR)
            )
        except (pygame.error, video.error) as error:  # type: ignore[attr-defined]
            raise RuntimeError(
                f"Cannot open a window: {error}. Run the game on a desktop, or set DISPLAY. "
                "Without a display, use t2sfsm.testing.Harness or `t2sfsm demo --headless`."
            ) from None
        self.framebuffer = pygame.Surface(size, 0, 32)
        self._windowed_size = self.window.size
        self._is_fullscreen = False
        self._text_rect: pygame.Rect | None = None
        pygame.key.stop_text_input()
        self._apply_fullscreen_setting()
        self.window.show()

    def _choose_size(self, size: tuple[int, int]) -> tuple[int, int]:
        desktop_size = pygame.display.get_desktop_sizes()[0]
        match self._settings.window_size:
            case [width, height] if width <= desktop_size[0] and height <= desktop_size[1]:
                return width, height
        return compute_default_size(size, desktop_size, pixel_art=self._pixel_art)

    def poll_events(self) -> list[Any]:
        """Return the events since the last call, with mouse positions in game pixels."""
        events = pygame.event.get()
        if not self._is_fullscreen and self.window.size != self._windowed_size:
            self._windowed_size = self.window.size
            self._settings.window_size = list(self.window.size)
        for index, event in enumerate(events):
            # SDL sends no QUIT while the program has another window, even a hidden one.
            is_close = event.type == pygame.WINDOWCLOSE and event.window is self.window
            if is_close and all(other.type != pygame.QUIT for other in events):
                events.append(pygame.Event(pygame.QUIT))
            if "window" in event.dict:  # one that the program posted is in game pixels already
                events[index] = self._get_viewport().convert_event(event)
        return events

    def update_text_input(self, field_rect: tuple[int, int, int, int] | None) -> None:
        """Enable text input only while a text field is open, as an IME consumes the letter keys."""
        rect = field_rect and self._get_viewport().convert_rect(field_rect)
        if rect != self._text_rect:
            self._text_rect = rect
            if rect is None:
                pygame.key.stop_text_input()
            else:
                pygame.key.set_text_input_rect(rect)
                pygame.key.start_text_input()

    def present(self) -> None:
        """Show the framebuffer. This waits for vsync where the display has it."""
        self._apply_fullscreen_setting()
        rect = self._get_output_rect()
        texture = self._linear_texture
        is_integer_scale = rect.width % self.framebuffer.width == 0
        if rect.size == self.framebuffer.size or (self._pixel_art and is_integer_scale):
            texture = self._nearest_texture
        texture.update(self.framebuffer)
        self._renderer.draw_color = "black"
        self._renderer.clear()
        texture.draw(dstrect=rect)
        self._renderer.present()

    def close(self) -> None:
        """Destroy the window. SDL requires the textures to go first, and then their renderer."""
        del self._nearest_texture, self._linear_texture, self._renderer
        self.window.destroy()

    def _apply_fullscreen_setting(self) -> None:
        if self._settings.fullscreen != self._is_fullscreen:
            self._is_fullscreen = self._settings.fullscreen
            if self._is_fullscreen:
                self.window.set_fullscreen(desktop=True)
            else:
                self.window.set_windowed()

    def _get_output_rect(self) -> pygame.Rect:
        """Return the framebuffer's rectangle in physical pixels."""
        available_rect = self._renderer.get_viewport()
        width, height = self.framebuffer.size
        scale = min(available_rect.width / width, available_rect.height / height)
        if self._pixel_art and scale > 1:
            scale = floor(scale)
        rect = pygame.Rect((0, 0), _scale_size(self.framebuffer.size, scale))
        return rect.move_to(center=(available_rect.width // 2, available_rect.height // 2))

    def _get_viewport(self) -> Viewport:
        """Return the viewport in mouse coordinates, which are coarser on a high-DPI display."""
        ratio = max(1, self.window.size[0]) / max(1, self._renderer.get_viewport().width)
        return Viewport(self.framebuffer.size, [value * ratio for value in self._get_output_rect()])


def compute_default_size(
    size: tuple[int, int], desktop_size: tuple[int, int], *, pixel_art: bool
) -> tuple[int, int]:
    """Return the largest window size that fits, or an integer multiple of `size` close to it."""
    scale = _DESKTOP_FRACTION * min(desktop_size[0] / size[0], desktop_size[1] / size[1])
    if scale >= 1 and (pixel_art or floor(scale) >= _MIN_INTEGER_SCALE_RATIO * scale):
        scale = floor(scale)
    return _scale_size(size, scale)


def _scale_size(size: tuple[int, int], scale: float) -> tuple[int, int]:
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def _get_initial_position() -> tuple[int, int] | int:
    """Read `SDL_VIDEO_WINDOW_POS`, which `set_mode` honours and `pygame.Window` does not."""
    match = re.fullmatch(r"\s*(-?\d+)\s*,\s*(-?\d+)\s*", os.environ.get("SDL_VIDEO_WINDOW_POS", ""))
    if match is None:
        return pygame.WINDOWPOS_CENTERED
    return int(match[1]), int(match[2])
