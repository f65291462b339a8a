"""Translating pygame events to named actions."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import pygame
from pygame._sdl2 import controller

from t2sfsm.game.input.sources import (
    MOUSE_BUTTONS,
    PAD_AXES,
    PAD_BUTTONS,
    get_device,
    get_key_code,
    get_key_name,
    get_key_source,
    get_source_label,
    is_positional,
    normalize_source,
    read_keyboard_layout,
)
from t2sfsm.saving import Settings
from t2sfsm.stage import ActionEvent, Input

DEFAULT_BINDINGS = frozendict(
    confirm=("return", "kp_enter", "space", "z", "mouse_left", "pad_a"),
    cancel=("escape", "x", "mouse_right", "pad_b"),
    up=("up", "w", "pad_up", "stick_up"),
    down=("down", "s", "pad_down", "stick_down"),
    left=("left", "a", "pad_left", "stick_left"),
    right=("right", "d", "pad_right", "stick_right"),
    pause=("escape", "pad_start"),
    skip=("lctrl", "rctrl", "pad_rb"),
    auto=("tab", "pad_y"),
    backlog=("b", "pad_x"),
    hide=("h", "mouse_middle", "pad_back"),
    rewind=("pageup", "wheel_up", "pad_lb"),
    scroll_up=("pageup", "wheel_up", "pad_lb"),
    scroll_down=("pagedown", "wheel_down", "pad_rb", "pad_rt"),
    erase=("backspace",),
    quick_save=("f5",),
    quick_load=("f9",),
    fullscreen=("f11",),
)

_DEVICE_ORDER = ("keyboard", "mouse", "pad")
# These differ for hysteresis, so that a stick resting near a threshold does not chatter.
_AXIS_PRESS_THRESHOLD = 16_000
_AXIS_RELEASE_THRESHOLD = 11_000
# These keys switch windows or full screen, and SDL repeats their press when focus returns.
_FOCUS_KEYS = (pygame.K_TAB, pygame.K_RETURN, pygame.K_KP_ENTER, pygame.K_F11)
# The modifiers of the desktop's own shortcuts.
_SHORTCUT_MODIFIERS = frozendict(
    {
        pygame.KMOD_LALT: get_key_name(pygame.K_LALT),
        pygame.KMOD_RALT: get_key_name(pygame.K_RALT),
        pygame.KMOD_LGUI: get_key_name(pygame.K_LGUI),
        pygame.KMOD_RGUI: get_key_name(pygame.K_RGUI),
    }
)


class Controls:
    """Translates events to actions, as `game.controls`.

    It never polls a device, so posted and recorded events behave like real ones.

    Attributes:
        bindings: The game's sources for each action. `settings.bindings` overrides them.
        pads: The open controllers, by instance ID.
        last_device: The device of the latest input: `"keyboard"`, `"mouse"` or `"pad"`.
    """

    def __init__(
        self,
        input: Input,
        settings: Settings,
        find_action_at: Callable[[tuple[int, int]], str | None],
    ) -> None:
        self.bindings: dict[str, Sequence[str]] = dict(DEFAULT_BINDINGS)
        self.pads: dict[int, controller.Controller] = {}
        self.last_device = "keyboard"
        self._input = input
        self._settings = settings
        self._find_action_at = find_action_at
        self._layout: dict[str, str] = {}  # read from SDL when a label first needs it
        self._observed_layout: dict[str, str] = {}  # from key events
        self._logged_warnings: set[str] = set()

    # Bindings

    def sources(self, action: str) -> list[str]:
        """Return the keys and buttons for `action`: the player's bindings, or else the game's.

        An unknown source is logged and skipped. If all of the player's are unknown, the game's
        bindings apply.
        """
        player_sources = self._settings.bindings.get(action)
        if player_sources is not None:
            names = self._normalize_sources(action, player_sources)
            if names or not player_sources:
                return names
        return self._normalize_sources(action, self.bindings.get(action, ()))

    def _normalize_sources(self, action: str, sources: object) -> list[str]:
        if not isinstance(sources, list | tuple):
            sources = [sources]
        names = []
        for source in sources:
            try:
                names.append(normalize_source(source))
            except ValueError as error:
                warning = f"A binding of action {action!r} is ignored: {error}"
                if warning not in self._logged_warnings:
                    self._logged_warnings.add(warning)
                    logging.getLogger("t2sfsm").warning("%s", warning)
        return names

    def rebind(self, action: str, source: str | int) -> None:
        """Store the player's choice of source for an action, replacing its others on that device.

        Another action loses the source, unless the game binds it to both. If that leaves the other
        action with no source on the device, the two actions swap.

        Args:
            action: The action's name.
            source: A `pygame.K_` constant, or the name of a key or button.

        Raises:
            ValueError: If `source` is not a key or a button.
        """
        new_source = normalize_source(source)
        device = get_device(new_source)
        replaced = [name for name in self.sources(action) if get_device(name) == device]
        sharing_actions = {
            name
            for name, sources in self.bindings.items()
            if new_source in self._normalize_sources(name, sources)
        }
        for other_action in self._find_actions(new_source):
            if other_action != action and not {action, other_action} <= sharing_actions:
                remaining = [name for name in self.sources(other_action) if name != new_source]
                if device not in map(get_device, remaining):
                    remaining += [name for name in replaced if name != new_source][:1]
                self._store_binding(other_action, remaining)
        retained = [name for name in self.sources(action) if name not in replaced]
        self._store_binding(action, [new_source, *retained])

    def _store_binding(self, action: str, sources: list[str]) -> None:
        sources.sort(key=lambda source: _DEVICE_ORDER.index(get_device(source)))
        self._settings.bindings[action] = sources

    def label(self, action: str) -> str:
        """Return the label of the first key or button of `action`, or "" if it has none."""
        return next(map(self.source_label, self.sources(action)), "")

    def source_label(self, source: str) -> str:
        """Return the label of `source` in the player's layout, such as "Z" for `"w"` on AZERTY."""
        if is_positional(source):
            self._layout = self._layout or read_keyboard_layout()
            source = self._observed_layout.get(source) or self._layout.get(source, source)
        return get_source_label(source)

    def _find_actions(self, *sources: str) -> list[str]:
        actions = self.bindings | self._settings.bindings
        return [action for action in actions if not set(sources).isdisjoint(self.sources(action))]

    # Events

    def process_events(self, events: Sequence[Any]) -> None:
        """Apply one frame's `events` to `context.input`."""
        has_regained_focus = False
        for event in events:
            has_regained_focus |= event.type == pygame.WINDOWFOCUSGAINED
            is_focus_key = event.type == pygame.KEYDOWN and event.key in _FOCUS_KEYS
            if not (has_regained_focus and is_focus_key):
                self._process_event(event)

    def _process_event(self, event: Any) -> None:
        if isinstance(event, ActionEvent):
            key_codes = filter(None, map(get_key_code, self.sources(event.action)))
            self._input.press_scripted(event, next(key_codes, None))
            return
        match event.type:
            case pygame.KEYDOWN | pygame.KEYUP:
                self._process_key(event)
            case pygame.TEXTINPUT:
                self.last_device = "keyboard"
            case pygame.MOUSEMOTION:
                self._move_pointer(event)
            case pygame.MOUSEBUTTONDOWN | pygame.MOUSEBUTTONUP:
                self._move_pointer(event)
                is_down = event.type == pygame.MOUSEBUTTONDOWN
                self._set_button(event, MOUSE_BUTTONS.get(event.button), is_down)
            case pygame.MOUSEWHEEL if event.y:
                source = "wheel_up" if event.y > 0 else "wheel_down"
                self._set_button(event, source, is_down=True)
                self._set_button(event, source, is_down=False)
            case pygame.CONTROLLERBUTTONDOWN | pygame.CONTROLLERBUTTONUP:
                is_down = event.type == pygame.CONTROLLERBUTTONDOWN
                self._set_button(event, PAD_BUTTONS.get(event.button), is_down)
            case pygame.CONTROLLERAXISMOTION:
                self._process_axis(event)
            case pygame.JOYDEVICEADDED | pygame.CONTROLLERDEVICEADDED:
                self._open_pad(event.device_index)
            case pygame.CONTROLLERDEVICEREMOVED:
                self._close_pad(event)
            case pygame.WINDOWFOCUSLOST:
                for source in list(self._input.down):
                    self._input.release_source(source)
            case pygame.KEYMAPCHANGED:
                self._layout, self._observed_layout = {}, {}

    def _process_key(self, event: Any) -> None:
        scancode = _get_attribute(event, "scancode") or 0
        typed_name = get_key_name(event.key)
        source = get_key_source(event.key, scancode)
        if event.type == pygame.KEYUP:
            self._input.release_source(source)
        elif source:
            if typed_name and scancode:
                self._observed_layout[source] = typed_name
            actions = self._find_key_actions(source, typed_name, _get_attribute(event, "mod") or 0)
            self._press(event, source, actions, get_key_code(source))

    def _find_key_actions(self, source: str, typed_name: str, modifiers: int) -> list[str]:
        if modifiers & pygame.KMOD_ALT and source in ("return", "kp_enter"):
            return ["fullscreen"]
        for mask, modifier in _SHORTCUT_MODIFIERS.items():
            # A game that binds Alt, say to strafe, needs the other keys to work while it is held.
            is_held = modifiers & mask and source != modifier
            if is_held and (source == "tab" or not self._find_actions(modifier)):
                return []
        if is_positional(typed_name):
            return self._find_actions(source)
        # A character that no US key has, such as "é", also names the key that types it.
        return self._find_actions(source, typed_name)

    def _process_axis(self, event: Any) -> None:
        for source, sign in PAD_AXES.get(event.axis, {}).items():
            threshold = _AXIS_PRESS_THRESHOLD
            if source + _get_pad_suffix(event) in self._input.down:
                threshold = _AXIS_RELEASE_THRESHOLD
            self._set_button(event, source, event.value * sign > threshold)

    def _set_button(self, event: Any, source: str | None, is_down: bool) -> None:
        if source is None:
            return
        qualified_source = source + _get_pad_suffix(event)
        if not is_down:
            self._input.release_source(qualified_source)
        elif qualified_source not in self._input.down:
            actions = self._find_actions(source)
            clicked_action = source == "mouse_left" and self._find_action_at(self._input.pointer)
            if clicked_action:
                actions = [clicked_action]
            self._press(event, qualified_source, actions)

    def _press(self, event: Any, source: str, actions: list[str], key: int | None = None) -> None:
        self.last_device = get_device(source)
        self._input.press(source, actions, key=key, given_to_host="given_to_host" in event.dict)

    def _move_pointer(self, event: Any) -> None:
        x, y = getattr(event, "pos", self._input.pointer)
        if (x, y) != self._input.pointer:
            self._input.pointer = x, y
            self._input.pointer_moved = True
            self.last_device = "mouse"

    def _open_pad(self, index: int) -> None:
        with suppress(pygame.error):  # it may have been unplugged, or the event may be a recording
            controller.init()
            if controller.is_controller(index):
                pad = controller.Controller(index)
                self.pads[pad.as_joystick().get_instance_id()] = pad

    def _close_pad(self, event: Any) -> None:
        self.pads.pop(event.instance_id, None)
        for source in list(self._input.down):
            is_this_pad = "@" not in source or source.endswith(_get_pad_suffix(event))
            if get_device(source) == "pad" and is_this_pad:
                self._input.release_source(source)


def _get_pad_suffix(event: Any) -> str:
    """Distinguish each pad's sources, so that an idle pad does not release another's stick."""
    instance_id = _get_attribute(event, "instance_id")
    if instance_id is None:
        return ""
    return f"@{instance_id}"


def _get_attribute(event: Any, name: str) -> Any:
    """Return an optional attribute. Format 1 replays ignored scancodes, modifiers and pad IDs."""
    if "format_1" in event.dict:
        return None
    return event.dict.get(name)
