"""A short message to the player, drawn over the scenes."""

from collections.abc import Callable

import pygame

from t2sfsm.game.assets import Assets

_MAX_CHARACTERS = 2000


class Notice:
    """The message shown over the scenes, available as `game.notice`. It is not saved.

    Attributes:
        age: The seconds for which the message has been shown.
        wait_for_saves: Blocks until background saves have completed and shown their outcome.
    """

    def __init__(self, assets: Assets) -> None:
        self.wait_for_saves: Callable[[], object] = lambda: None
        self._assets = assets
        self.show("")

    @property
    def text(self) -> str:
        """The message, or "". Reading it waits for the outcome of a save in progress."""
        self.wait_for_saves()
        return self._text

    @text.setter
    def text(self, text: str) -> None:
        self._text = text
        self._image: pygame.Surface | None = None

    def show(self, text: str, seconds: float | None = None) -> None:
        """Replace the message.

        Args:
            text: The message. An empty string hides the notice.
            seconds: How long to show it. The default is its reading time.
        """
        if seconds is None:
            seconds = 1.2 + len(text) / 25
        self.text = text
        self.age = 0.0
        self._duration = seconds

    def step(self, dt: float) -> None:
        """Age the message by `dt` seconds, and hide it when it expires."""
        if self._text:
            self.age += dt
            if self.age >= self._duration:
                self.show("")

    def draw(self, surface: pygame.Surface) -> None:
        """Draw the message at the top right of `surface`, clear of the menus' headings."""
        if self._text:
            em = max(11, round(18 * min(surface.width / 800, surface.height / 540)))
            if self._image is None:
                self._image = self._render_image(em, max(40, surface.width - 3 * em))
            margin = em * 2 // 3
            surface.blit(self._image, (surface.width - margin - self._image.width, margin))

    def _render_image(self, em: int, max_width: int) -> pygame.Surface:
        text = self._text[:_MAX_CHARACTERS]
        # `Font.render` raises for some unprintable characters, and for text of zero width.
        text = "".join(c if c.isprintable() or c == "\n" else " " for c in text) + " "
        font = self._assets.font(size=em)
        text_image = font.render(text, True, (240, 236, 226), wraplength=max_width)
        size = text_image.width + em * 4 // 3, text_image.height + em * 2 // 3
        image = pygame.Surface(size, pygame.SRCALPHA)
        pygame.draw.rect(image, (14, 17, 30, 235), image.get_rect(), border_radius=em // 2)
        image.blit(text_image, (em * 4 // 5, em // 3))
        return image
