"""The arrangement of one page inside a window: portrait, name, text and marker."""

from functools import cached_property
from math import sin

import pygame

from t2sfsm.dialogue.rendering.panels import draw_triangle, render_rounded_rect
from t2sfsm.dialogue.rendering.text_block import RenderOptions, TextBlock
from t2sfsm.dialogue.style import Style, to_color, to_surface
from t2sfsm.dialogue.windows.passage import Passage
from t2sfsm.game import Assets
from t2sfsm.text import ASCENT, LINE_HEIGHT, Span, Text

_NAME_SCALE = 0.8


class View:
    """One page of a passage, laid out relative to a window's frame. It is never saved."""

    def __init__(
        self,
        passage: Passage,
        page_start: int,
        size: tuple[int, int],
        style: Style,
        options: RenderOptions,
        shrinks_to_text: bool,
    ) -> None:
        self.style = style
        self._passage = passage
        self._options = options
        line_height = round(style.size * options.scale * LINE_HEIGHT)
        self._padding_x = min(style.padding, size[0] // 4)
        self._padding_y = max(0, min(style.padding * 3 // 4, (size[1] - line_height) // 2))
        frame = pygame.Rect((0, 0), size)
        self._text_rect = frame.inflate(-2 * self._padding_x, -2 * self._padding_y)
        self._images: list[tuple[pygame.Surface, tuple[int, int]]] = []
        self._name: TextBlock | None = None
        self._name_position = 0, 0
        if style.portrait is not None:
            self._add_portrait(to_surface(style.portrait, options.assets))
        if passage.speaker:
            self._add_name(passage.speaker, line_height)
        if page_start == 0:
            _validate_tags(passage.text, options.assets)
            _validate_language_fonts(style, options.assets)
        self.block = TextBlock(
            passage.styled, self._text_rect.size, style, options, start=page_start
        )
        self.page = self.block.page
        if shrinks_to_text:
            self._align_to_used_size()
        if self._name is not None and style.name_plate is not None:
            self._add_name_plate(self._name)

    def _add_portrait(self, portrait: pygame.Surface) -> None:
        text_rect = self._text_rect
        available_rect = text_rect.move_to(width=text_rect.width // 3)
        if portrait.width > available_rect.width or portrait.height > available_rect.height:
            size = portrait.get_rect().fit(available_rect).size
            portrait = pygame.transform.smoothscale(portrait, size)
        self._images.append((portrait, (text_rect.x, text_rect.centery - portrait.height // 2)))
        self._indent_text(portrait.width + self._padding_x)

    def _add_name(self, speaker: str, line_height: int) -> None:
        text_rect = self._text_rect
        if text_rect.height - round(line_height * _NAME_SCALE) >= line_height:
            self._name = create_name_block(speaker, text_rect.width, self.style, self._options)
            self._name_position = text_rect.x, text_rect.y - self._padding_y // 4
            name_height = self._name.page.extent[1]
            text_rect.y += name_height
            text_rect.height -= name_height
        else:  # a one-line window has the name before the text, on the same baseline
            style = self.style.but(align="left")
            self._name = create_name_block(speaker, text_rect.width // 3, style, self._options)
            baseline_offset = round(line_height * (1 - _NAME_SCALE) * ASCENT / LINE_HEIGHT)
            self._name_position = text_rect.x, text_rect.y + baseline_offset
            self._indent_text(self._name.page.extent[0] + line_height // 2)

    def _indent_text(self, width: int) -> None:
        self._text_rect.x += width
        self._text_rect.width -= width

    def _add_name_plate(self, name: TextBlock) -> None:
        width, height = name.page.extent
        name_left = min((piece.x for piece in name.page.lines[0].pieces), default=0)
        radius = min(self.style.radius, 6)
        plate = render_rounded_rect((width + 16, height), self.style.name_plate, None, radius)
        x, y = self._name_position
        self._images.append((plate, (x + name_left - 8, y)))

    def _align_to_used_size(self) -> None:
        right = self.used_size[0] - self._padding_x
        self.page.shrink_width(right - self._text_rect.x)
        if self._name is not None:
            self._name.page.shrink_width(right - self._name_position[0])

    @cached_property
    def used_size(self) -> tuple[int, int]:
        """The size of the smallest frame that contains the page."""
        width, height = self.page.extent
        right = self._text_rect.x + width
        bottom = self._text_rect.y + height
        if self._name is not None:
            right = max(right, self._name_position[0] + self._name.page.extent[0])
        for image, (_, y) in self._images:
            bottom = max(bottom, y + image.height)
        return right + self._padding_x, bottom + self._padding_y

    def draw(self, surface: pygame.Surface, rect: pygame.Rect, time: float) -> None:
        """Draw the visible part of the page.

        Args:
            surface: The target.
            rect: The frame's rectangle on `surface`.
            time: The animation time in seconds.
        """
        left, top = rect.topleft
        previous_clip = surface.get_clip()
        surface.set_clip(
            rect.clip(previous_clip)
        )  # `clip_surface` would cost a generator per frame
        try:
            for image, (x, y) in self._images:
                surface.blit(image, (left + x, top + y))
            if self._name is not None:
                x, y = self._name_position
                self._name.draw(surface, (left + x, top + y))
            text_position = left + self._text_rect.x, top + self._text_rect.y
            self.block.draw(surface, text_position, self._passage.visible_count, time)
            if self._passage.awaits_confirm:
                bounce = round(2 * sin(time * 6))
                self._draw_marker(surface, rect.right - 8, rect.bottom - 8 + bounce)
        finally:
            surface.set_clip(previous_clip)

    def _draw_marker(self, surface: pygame.Surface, right: int, bottom: int) -> None:
        marker = self.style.marker
        if marker is True:
            draw_triangle(surface, self.style.accent, (right - 7, bottom), 5)
        elif marker is not False:
            image = to_surface(marker, self._options.assets)
            surface.blit(image, image.get_rect(bottomright=(right, bottom)))


def create_name_block(speaker: str, width: int, style: Style, options: RenderOptions) -> TextBlock:
    """Lay out a speaker's name for text in `style`."""
    text = Text(speaker, (Span("b", 0, len(speaker)),))
    return TextBlock(text, (width, 0), style, options.scale_by(_NAME_SCALE), color=style.name_color)


def _validate_language_fonts(style: Style, assets: Assets) -> None:
    """Raise for a missing font in any language, rather than when a player selects that one."""
    for language in dict(style.language_fonts):
        for name in style.get_fonts(language):
            assets.get_font_path(name)


def _validate_tags(text: Text, assets: Assets) -> None:
    """Raise for an invalid colour or icon when the line starts, rather than in a later draw."""
    for span in text.spans:
        if span.name == "icon" and span.get() is not None:
            assets.image(str(span.get()))
        elif span.name == "color":
            try:
                to_color(str(span.get()))
            except ValueError as error:
                raise ValueError(f"[color] at character {span.start + 1}: {error}") from None
