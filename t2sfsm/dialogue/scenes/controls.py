"""A ready-made menu for rebinding keys and buttons."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from math import ceil

import pygame

from t2sfsm.dialogue.prompts.options import Option
from t2sfsm.dialogue.scenes.menu import MenuScene
from t2sfsm.dialogue.scenes.rows import BACK_LABEL
from t2sfsm.dialogue.screens.canvas import Canvas
from t2sfsm.dialogue.style import Style
from t2sfsm.game import Context, Game, get_device
from t2sfsm.languages import word
from t2sfsm.registry import stored

_LISTEN_TIMEOUT = 5
_RESET_LABEL = "Reset to defaults"
_DEVICE_COLUMNS = "keyboard", "mouse", "pad"
_MENU_ACTIONS = "confirm", "cancel", "pause", "up", "down", "left", "right"
_SHORTCUT_MODIFIERS = "lalt", "ralt", "lsuper", "rsuper"  # they begin shortcuts such as Alt+Tab


@stored("actions listening=_listen_seconds_left")
class ControlsScene(MenuScene):
    """A menu that lists actions, and binds the chosen one to the next key or button pressed.

    Five seconds, a left click or Escape leave the binding unchanged. The left button always stays
    with `confirm`, and no action that operates the menus loses its last key or button.

    Args:
        style: The fonts and colours.
        actions: The label of each action to list. The default is every action that the game binds.
    """

    title = "Controls"
    width = 660
    can_save = False

    def __init__(
        self, style: Style | None = None, actions: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(style)
        self.actions = None if actions is None else dict(actions)
        self._listen_seconds_left = 0.0

    def _get_actions_by_label(self, game: Game) -> dict[str, str]:
        if self.actions is None:
            return _create_default_labels(tuple(game.controls.bindings))
        return {label: action for action, label in self.actions.items()}

    def labels(self, game: Game) -> Sequence[str]:
        return [*self._get_actions_by_label(game), _RESET_LABEL, BACK_LABEL]

    def choose(self, context: Context, label: str) -> None:
        if label == BACK_LABEL:
            self.close()
        elif label == _RESET_LABEL:
            context.game.settings.bindings.clear()
        else:
            self._listen_seconds_left = _LISTEN_TIMEOUT

    def _handle_input(self, context: Context) -> tuple[int | None] | None:
        player_input, game = context.input, context.game
        player_input.take("quick_load")  # its new key may be the one that was just used to choose
        if not self._listen_seconds_left:
            return super()._handle_input(context)
        source = player_input.take_any()
        if source is not None:
            self._listen_seconds_left = 0.0
            action = self._get_actions_by_label(game)[self._get_focused_label(game)]
            if _can_bind(action, source):
                _rebind_action(game, action, source)
        elif player_input.take("cancel") or player_input.take("pause"):
            self._listen_seconds_left = 0.0
        else:
            self._listen_seconds_left = max(0.0, self._listen_seconds_left - context.dt)
        return None

    def _draw_row(
        self, surface: pygame.Surface, canvas: Canvas, label: str, option: Option, rect: pygame.Rect
    ) -> None:
        game = canvas.game
        action = self._get_actions_by_label(game).get(label)
        if action is None:
            super()._draw_row(surface, canvas, label, option, rect)
            return
        inner = rect.inflate(-1.2 * canvas.em, 0)
        name_rect = inner.move_to(width=inner.width * 0.36)
        canvas.draw_text(surface, option.text, name_rect)
        keys_rect = inner.move_to(x=name_rect.right, width=inner.right - name_rect.right)
        if self._listen_seconds_left and label == self._get_focused_label(game):
            prompt = (
                f"{canvas.translate('Press a key or button')}  {ceil(self._listen_seconds_left)}"
            )
            canvas.draw_text(
                surface, prompt, keys_rect, canvas.accent_color, size=0.9, align="center"
            )
        else:
            _draw_key_caps(surface, canvas, game.controls.sources(action), keys_rect)


def _draw_key_caps(
    surface: pygame.Surface, canvas: Canvas, sources: list[str], rect: pygame.Rect
) -> None:
    """Draw the first source of each device in that device's column of `rect`."""
    em = canvas.em
    for column, device in enumerate(_DEVICE_COLUMNS):
        source = next((source for source in sources if get_device(source) == device), None)
        if source is None:
            continue
        key_cap = rect.move_to(x=rect.x + column * rect.width // 3, width=rect.width // 3)
        key_cap.inflate_ip(-0.3 * em, -0.4 * em)
        canvas.draw_box(surface, key_cap, canvas.text_color, 20, 50)
        text = canvas.translate(canvas.game.controls.source_label(source))
        size = 0.75 / max(1, canvas.scale) ** 0.5
        canvas.draw_text(surface, text, key_cap.inflate(-em // 3, 0), size=size, align="center")


def _can_bind(action: str, source: str) -> bool:
    if source == "mouse_left" or source in _SHORTCUT_MODIFIERS:
        return False
    if source == "escape":
        return action in ("cancel", "pause")
    return not (action == "confirm" and get_device(source) == "mouse")


def _rebind_action(game: Game, action: str, source: str) -> None:
    """Bind `source` to `action`, unless that leaves a device unable to operate the menus."""
    previous_bindings = dict(game.settings.bindings)
    required_pairs = _get_menu_action_devices(game)
    game.controls.rebind(action, source)
    if not required_pairs <= _get_menu_action_devices(game):
        game.settings.bindings.clear()
        game.settings.bindings.update(previous_bindings)
        game.notice.show(word("The menus need that one", game.settings.language))


def _get_menu_action_devices(game: Game) -> set[tuple[str, str]]:
    """Return each pair of a menu action and a device that has it, except for the mouse."""
    return {
        (action, get_device(source))
        for action in _MENU_ACTIONS
        for source in game.controls.sources(action)
        if get_device(source) != "mouse"
    }


@lru_cache(1)  # called for every row in every frame
def _create_default_labels(actions: tuple[str, ...]) -> dict[str, str]:
    actions_by_label = {}
    for action in actions:
        label = action.replace("_", " ").capitalize()
        if label in (_RESET_LABEL, BACK_LABEL):
            label += " "  # distinguishes it from the menu's own row
        actions_by_label[label] = action
    return actions_by_label
