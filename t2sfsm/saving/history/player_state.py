"""The inputs to a frame that snapshots exclude: pressed keys, the pointer and the settings."""

from copy import deepcopy
from itertools import islice
from typing import Any

import pygame

from t2sfsm.saving.storage.settings import Settings
from t2sfsm.stage import ActionEvent, Input

_PRESS_EVENT_TYPES = pygame.KEYDOWN, pygame.MOUSEBUTTONDOWN, pygame.CONTROLLERBUTTONDOWN


def is_press(event: Any) -> bool:
    """Return whether `event` presses a key, a button or an action."""
    if isinstance(event, ActionEvent):
        return event.down
    return event.type in _PRESS_EVENT_TYPES


def capture_player_state(input: Input, settings: Settings, read_lines: bool) -> dict[str, Any]:
    """Return a copy of the player state as JSON values.

    Args:
        read_lines: Whether to copy the ids of the lines read. Otherwise only their count is
            stored, which is sufficient within one process.
    """
    return {
        "down": dict(input.down),
        "held": dict(input.held_frames),
        "pointer": input.pointer,
        "settings": deepcopy({name: x for name, x in vars(settings).items() if name != "read"}),
        "read": [*settings.read] if read_lines else len(settings.read),
    }


def apply_player_state(player_state: dict[str, Any], input: Input, settings: Settings) -> None:
    """Restore the result of `capture_player_state`."""
    input.down = {source: tuple(actions) for source, actions in player_state["down"].items()}
    input.held_frames = dict(player_state["held"])
    input.pointer = tuple(player_state["pointer"])
    line_ids = player_state["read"]
    if isinstance(line_ids, int):
        line_ids = islice(settings.read, line_ids)
    settings.read = dict.fromkeys(line_ids)
    for name in player_state["settings"].keys() & vars(settings).keys() - {"read"}:
        setattr(settings, name, deepcopy(player_state["settings"][name]))


def validate_player_state(player_state: Any) -> None:
    """Raise an exception unless `apply_player_state` can apply a value read from a file."""
    down, held, (x, y) = player_state["down"], player_state["held"], player_state["pointer"]
    invalid_names = Settings().update(player_state["settings"] | {"read": player_state["read"]})
    invalid_names += [source for source, actions in down.items() if not isinstance(actions, list)]
    are_numbers = all(type(number) in (int, float) for number in (x, y, *held.values()))
    pressed_actions = {action for actions in down.values() for action in actions}
    if invalid_names or not are_numbers or pressed_actions != held.keys():
        raise ValueError(f"invalid player state: {invalid_names}")
