"""Finds an area for a question's options in which they cover no portrait."""

from typing import Any

import pygame

from t2sfsm.dialogue import TextWindow
from t2sfsm.yarn.staging.stage.actor import Stage
from t2sfsm.yarn.staging.stage.commands import get_stage

_MIN_OPAQUE_ALPHA = 32
_MIN_COLUMN_FRACTION = 0.22  # Of the screen's width. A narrower column cannot show options.
_FALLBACK_TOP_FRACTION = 0.6  # Of the screen's height. Options that need more rows extend to it.


def find_choices_rect(window: TextWindow, context: Any) -> tuple[pygame.Rect | None, bool]:
    """Return the area for the options of `window`, and whether they must replace its text.

    An area of None selects the window's default.
    """
    config = context.game.novel.config
    if window.name == "page":
        return None, False
    if config.choices.rect:
        return pygame.Rect(config.choices.rect), False
    column = _find_free_column(get_stage(context), window.rect, config.size)
    if column is None or column.width >= _MIN_COLUMN_FRACTION * config.size[0]:
        return column, False
    rect = window.rect.copy()
    rect.top = min(rect.top, round(_FALLBACK_TOP_FRACTION * config.size[1]))
    rect.height = window.rect.bottom - rect.top
    return rect, True


def _find_free_column(
    stage: Stage, text_box: pygame.Rect, screen_size: tuple[int, int]
) -> pygame.Rect | None:
    """Return the widest area beside `text_box` that contains no opaque part of a portrait.

    It is above `text_box`, or below it if there is more space there. If no portrait is in that
    part of the screen, the result is None. The width may be 0.
    """
    width, height = screen_size
    gap = height // 68
    region = pygame.Rect(gap, gap, width - 2 * gap, text_box.top - 2 * gap)
    if height - text_box.bottom > text_box.top:
        region.top, region.height = text_box.bottom + gap, height - text_box.bottom - 2 * gap
    occupied_spans = []
    for portrait in stage.portraits.values():
        image, rect = stage.lay_out_portrait(portrait, screen_size)
        visible_rect = rect.clip(region)
        if not visible_rect:
            continue
        visible_part = image.subsurface(visible_rect.move(-rect.x, -rect.y))
        bounds = visible_part.get_bounding_rect(_MIN_OPAQUE_ALPHA).move(visible_rect.topleft)
        if bounds:
            occupied_spans.append((bounds.left - gap, bounds.right + gap))
    if not occupied_spans:
        return None
    column = pygame.Rect(region.topleft, (0, region.height))
    free_left = region.left
    for left, right in [*sorted(occupied_spans), (region.right, region.right)]:
        if left - free_left >= 0.95 * column.width:  # The rightmost of similar columns wins.
            column.left, column.width = free_left, left - free_left
        free_left = max(free_left, right)
    return column
