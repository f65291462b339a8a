"""A novel's windows: the text box, the full-screen page and the card."""

import logging
from math import inf
from typing import Any

import pygame

from t2sfsm.dialogue import KeyHints, PageWindow, Style, TextWindow, View
from t2sfsm.game import Context, Game
from t2sfsm.machine import RunawayError, explain
from t2sfsm.registry import stored
from t2sfsm.stage import Scene
from t2sfsm.yarn.errors import YarnError
from t2sfsm.yarn.runtime.cursor import Cursor
from t2sfsm.yarn.staging.project.config import Config
from t2sfsm.yarn.staging.project.source import NovelSource

_REFERENCE_HEIGHT = 540  # The lengths here are in pixels at this screen height, and scale with it.


@stored()
class CardWindow(TextWindow):
    """A window whose frame is only as tall as its text."""

    def frame_rect(self, view: View) -> pygame.Rect:
        return self.rect.inflate(0, view.used_size[1] - self.rect.height)


@stored("is_stuck:has_infinite_loop", was=["t2sfsm.ForgivingWindow"])
class ErrorReportingWindow(TextWindow):
    """A text box that shows a story's exception as a notice, for use while writing.

    An exception leaves the stack unchanged, so the story resumes once the script is corrected.
    """

    has_infinite_loop = False
    """True from an infinite loop, which is too slow to retry every frame, until a reload."""

    def update(self, context: Context) -> None:  # type: ignore[override]
        if self.has_infinite_loop:
            return
        try:
            super().update(context)
        except RunawayError as error:
            self.has_infinite_loop = True
            show_error(context.game, f"The story loops without reaching a line.\n{error}", inf)
        except YarnError as error:
            show_error(context.game, str(error), 0.5)
        except (ValueError, OSError, RuntimeError) as error:
            show_error(context.game, explain(error), 0.5)


def show_error(game: Game, message: str, seconds: float | None = None) -> None:
    """Show `message` in the window for `seconds`, and log it unless it is already shown."""
    if game.notice.text != message:
        logging.getLogger("t2sfsm").error("%s", message)
    game.notice.show(message, seconds)


# Styles and geometry


def create_box_style(config: Config) -> Style:
    """Return the text box's style, from which the other windows and the menus derive theirs."""
    text_box = config.text_box
    style = Style(
        fonts=tuple(filter(None, [config.font])),
        language_fonts=config.fonts,
        size=_scale_length(config, 22),
        padding=_scale_length(config, 16),
        radius=_scale_length(config, 10),
        line_spacing=_scale_length(config, 2),
        cps=text_box.speed,
        voice=text_box.sound,
    )
    # The remaining keys of `[text_box]` are fields of `Style`.
    overrides = vars(text_box) | dict.fromkeys(["rect", "speed", "sound"])
    return _override_style(style, **overrides)


def configure_window(window: TextWindow, scene: Scene, novel: NovelSource) -> None:
    """Apply `novel.toml` to `window`, if it is the text box, page or card of `scene`."""
    config = novel.config
    style = create_box_style(config)
    screen = pygame.Rect((0, 0), config.size)
    page_rect = screen.inflate(-2 * (screen.width // 16), -2 * _scale_length(config, 28))
    if window is find_text_box(scene):
        height = _scale_length(config, 146)
        default_rect = page_rect.left, page_rect.bottom - height, page_rect.width, height
        window.set_rect(config.text_box.rect or default_rect)
        window.style = style
    elif window.name == "page":
        window.rect = page_rect
        window.style = style.but(padding=2 * style.padding, portrait=None)
    elif window.name == "card":
        window.rect = screen.scale_by(0.75)
        window.style = style.but(align="center", voice=None, scales=False, portrait=None)
    else:
        return
    window.tags = dict(novel.tags)
    window.speakers = {}
    for name, key in config.character_keys.items():
        character = config.characters[key]
        window.speakers[name] = _override_style(
            style,
            padding=window.style.padding,
            name_color=character.color,
            voice=character.sound,
            portrait=character.portrait,
            name_plate=character.name_plate,
            outline=character.outline,
        )


def _override_style(style: Style, **fields: Any) -> Style:
    return style.but(**{name: value for name, value in fields.items() if value is not None})


def _scale_length(config: Config, length: int) -> int:
    return round(length * min(config.size) / _REFERENCE_HEIGHT)


# Lookup


def find_text_box(scene: Scene) -> TextWindow | None:
    """Return the window whose machine plays the story, or None if `scene` has no stage."""
    if not scene.find("stage"):
        return None
    return next((actor for actor in scene.actors if isinstance(actor, TextWindow)), None)


def find_story_window(game: Game) -> TextWindow | None:
    """Return the text box of the story scene, even under a menu."""
    return next(filter(None, map(find_text_box, game.scenes)), None)


def find_cursor(window: TextWindow) -> Cursor | None:
    """Return the cursor of the innermost node that `window` is playing."""
    return next((state for state in window.machine.stack if isinstance(state, Cursor)), None)


def find_active_window(scene: Scene) -> TextWindow | None:
    """Return the page if it is open, and otherwise the text box."""
    window = scene.find("page")
    if isinstance(window, TextWindow):
        return window
    return find_text_box(scene)


def get_or_create_card(context: Context) -> TextWindow:
    """Return the window in the middle of the screen."""
    window = context.scene.find("card")
    if isinstance(window, TextWindow):
        return window
    return _add_window(context, CardWindow, "card")


# Commands


def page(context: Context) -> None:
    """Open an empty full-screen page, which accumulates lines until `<<box>>`."""
    window = context.scene.find("page")
    if isinstance(window, TextWindow):
        window.clear()
    else:
        _attach_key_hints(context.scene, _add_window(context, PageWindow, "page"))


def box(context: Context) -> None:
    """Close the page, and return to the text box."""
    page_window, text_box = context.scene.find("page"), find_text_box(context.scene)
    if page_window and text_box:
        context.scene.remove(page_window)
        _attach_key_hints(context.scene, text_box)


def _add_window(context: Any, window_class: type[TextWindow], name: str) -> TextWindow:
    window = window_class((0, 0, 0, 0))
    window.name = name
    context.scene.add(window)
    configure_window(window, context.scene, context.game.novel)
    return window


def _attach_key_hints(scene: Scene, window: TextWindow) -> None:
    for actor in scene.actors:
        if isinstance(actor, KeyHints):
            actor.window = window
