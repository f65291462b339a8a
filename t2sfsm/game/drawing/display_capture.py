"""Capturing what a `Guest` draws directly on `pygame.display.get_surface()`."""

from collections.abc import Callable
from weakref import WeakValueDictionary

import pygame

from t2sfsm.stage import Context, Guest

# Marks the pixels that a guest has not drawn. It is nearly black, so that alpha blends are too.
_UNDRAWN_COLOR = (1, 0, 2)
_PROBE_INTERVAL_FRAMES = 60  # a probe takes about 2 ms at 1280x720


class DisplayCapture:
    """Makes a guest that draws on the display surface behave like one that draws on its argument.

    What it draws in `update` is kept in `guest.framebuffer`, which is saved, and is drawn again
    while the guest is paused, after a load, and in screenshots.
    """

    def __init__(self, context: Context) -> None:
        self._context = context
        self._has_captured = False
        self._host_background: pygame.Surface | None = None
        # The key is the `id`, as an actor may be unhashable.
        self._probed_guests: WeakValueDictionary[int, Guest] = WeakValueDictionary()

    def record_host_background(self) -> None:
        """Copy the display as the user's loop has prepared it for a tick, typically cleared."""
        display = pygame.display.get_surface()
        if self._has_captured and display is not None:
            self._host_background = display.copy()

    def update_guest(self, guest: Guest, update: Callable[[], object]) -> None:
        """Call `update`, and store any drawing on the display surface in `guest.framebuffer`."""
        display = pygame.display.get_surface()
        if display is None:
            update()
        elif guest.framebuffer is not None and guest.framebuffer.size == display.size:
            # This erases what was drawn since, such as dialogue or another frame of this tick.
            display.blit(self._host_background or guest.framebuffer)
            update()
            guest.framebuffer.blit(display)
        elif self._is_probe_due(guest):
            self._probed_guests[id(guest)] = guest
            if _detect_drawing(display, update):
                guest.framebuffer = display.copy()
        else:
            update()
        self._has_captured |= guest.framebuffer is not None

    def clear_probes(self) -> None:
        """Probe each guest again, as a load may have gone back to before its first update."""
        self._probed_guests.clear()

    def _is_probe_due(self, guest: Guest) -> bool:
        is_resized = guest.framebuffer is not None
        is_new = id(guest) not in self._probed_guests
        return is_resized or is_new or not self._context.frame % _PROBE_INTERVAL_FRAMES

    def draw_guest(self, guest: Guest, surface: pygame.Surface) -> None:
        """Draw `guest` on `surface`, including what it draws on the display surface instead."""
        if guest.framebuffer is not None:
            surface.blit(guest.framebuffer)
        if not hasattr(guest.thing, "draw"):
            return
        display = pygame.display.get_surface()
        if display is None or not _can_draw_through(display, surface):
            guest.thing.draw(surface)
            return
        original = display.copy()
        try:
            display.blit(surface)
            guest.thing.draw(display.subsurface(surface.get_rect()))
            surface.blit(display)
        finally:
            display.blit(original)


def _can_draw_through(display: pygame.Surface, surface: pygame.Surface) -> bool:
    """Return whether `surface` is off-screen, and can be copied to `display` and back intact."""
    if surface.get_abs_parent() is display or surface.get_flags() & pygame.SRCALPHA:
        return False
    return surface.get_colorkey() is None and display.get_rect().contains(surface.get_rect())


def _detect_drawing(display: pygame.Surface, update: Callable[[], object]) -> bool:
    """Call `update`, and return whether it drew on `display`."""
    original = display.copy()
    display.fill(_UNDRAWN_COLOR)
    undrawn_pixels = display.get_buffer().raw
    try:
        update()
        return display.get_buffer().raw != undrawn_pixels
    finally:
        drawing = display.copy()
        drawing.set_colorkey(_UNDRAWN_COLOR)
        display.blit(original)
        display.blit(drawing)
