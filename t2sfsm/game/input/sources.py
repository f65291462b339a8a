"""The names of input sources, which are keys and buttons, and their labels for players.

A key that types a character is named by its position, after the character that a US keyboard has
there. So `"w"` is the key above `"s"` in every layout, and bindings cannot collide in any layout.
"""

from contextlib import suppress
from string import ascii_lowercase
lazy from difflib import get_close_matches

import pygame

# Buttons 4 and 5 duplicate the wheel.
MOUSE_BUTTONS = frozendict({1: "mouse_left", 2: "mouse_middle", 3: "mouse_right"})
_PAD_BUTTON_NAMES = "a b x y back guide start lstick rstick lb rb up down left right"
PAD_BUTTONS = frozendict(enumerate(f"pad_{name}" for name in _PAD_BUTTON_NAMES.split()))
PAD_AXES = frozendict(
    {
        pygame.CONTROLLER_AXIS_LEFTX: {"stick_left": -1, "stick_right": 1},
        pygame.CONTROLLER_AXIS_LEFTY: {"stick_up": -1, "stick_down": 1},
        pygame.CONTROLLER_AXIS_TRIGGERLEFT: {"pad_lt": 1},
        pygame.CONTROLLER_AXIS_TRIGGERRIGHT: {"pad_rt": 1},
    }
)
_BUTTON_NAMES = (
    *MOUSE_BUTTONS.values(),
    "wheel_up",
    "wheel_down",
    *PAD_BUTTONS.values(),
    *(name for directions in PAD_AXES.values() for name in directions),
)

_KEY_CONSTANTS = frozendict(
    (name[2:].lower(), code)
    for name, code in vars(pygame).items()
    if name.startswith("K_") and code != pygame.K_UNKNOWN
)
_CONSTANT_NAMES = frozendict((code, name) for name, code in _KEY_CONSTANTS.items())
_US_LAYOUT = frozendict(
    [
        *enumerate(f"{ascii_lowercase}1234567890", pygame.KSCAN_A),
        *enumerate("-=[]\\\\;'`,./", pygame.KSCAN_MINUS),
    ]
)
_LAYOUT_CODE_POINTS = range(33, 0x1100)  # the alphabets from Latin to Georgian
_LABELS = frozendict(
    escape="Esc",
    kp_enter="Num Enter",
    pageup="PgUp",
    pagedown="PgDn",
    lctrl="Ctrl",
    lshift="Shift",
    lalt="Alt",
    mouse_left="Left click",
    mouse_middle="Middle click",
    mouse_right="Right click",
    pad_lb="Pad LB",
    pad_rb="Pad RB",
    pad_lt="Pad LT",
    pad_rt="Pad RT",
) | {"return": "Enter"}


def get_key_name(key: int) -> str:
    """Return the character that `key` types, or else its `K_` name in lower case, or else ""."""
    if 32 < key < 0x110000 and key != 127:
        return chr(key)
    return _CONSTANT_NAMES.get(key, "")


_KEY_CODES = frozendict((get_key_name(code), code) for code in _CONSTANT_NAMES)
_NAMES_BY_SPELLING = frozendict(
    [
        *((pygame.key.name(code) or name, name) for name, code in _KEY_CODES.items()),
        *((constant, get_key_name(code)) for constant, code in _KEY_CONSTANTS.items()),
        *((label.lower(), name) for name, label in _LABELS.items()),
        *((name, name) for name in _BUTTON_NAMES),
        (" ", "space"),
    ]
)


def get_key_code(source: str) -> int | None:
    """Return the `K_` constant for `source`, or None if it is a button."""
    if len(source) == 1:
        return ord(source)
    return _KEY_CODES.get(source)


def get_key_source(key: int, scancode: int) -> str:
    """Return the source for a key event. A `scancode` of 0 means that the event has none."""
    name = get_key_name(key)
    if len(name) > 1:
        return name
    return _US_LAYOUT.get(scancode, name)


def is_positional(source: str) -> bool:
    """Return whether `source` names a position on the keyboard."""
    return source in _US_LAYOUT.values()


def normalize_source(source: object) -> str:
    """Return the canonical name for `source`, which is a name, a label or a `K_` constant."""
    name = get_key_name(source) if isinstance(source, int) else str(source).lower()
    if name in _NAMES_BY_SPELLING:
        return _NAMES_BY_SPELLING[name]
    if len(name) == 1:
        return name
    matches = get_close_matches(name, _NAMES_BY_SPELLING, 1)
    hint = "".join(f" Did you mean {match!r}?" for match in matches)
    raise ValueError(
        f"source {source!r} is not a key or button.{hint} "
        "Use a pygame.K_ constant or a name such as 'space', 'mouse_left' or 'pad_a'."
    )


def get_device(source: str) -> str:
    """Return the device that has `source`: `"keyboard"`, `"mouse"` or `"pad"`."""
    if source.startswith(("mouse_", "wheel_")):
        return "mouse"
    if source.startswith(("pad_", "stick_")):
        return "pad"
    return "keyboard"


def read_keyboard_layout() -> dict[str, str]:
    """Return the character at each positional source in the player's layout, where SDL has it."""
    # pygame has no function for this, but this tuple maps a key code to its scancode's element.
    scancodes = pygame.key.ScancodeWrapper(range(512))  # type: ignore[arg-type]
    layout = {}
    with suppress(pygame.error):  # there is no display
        for code_point in _LAYOUT_CODE_POINTS:
            if scancodes[code_point] in _US_LAYOUT:
                layout[_US_LAYOUT[scancodes[code_point]]] = chr(code_point)
    return layout


def get_source_label(source: str) -> str:
    """Return the name of `source` as it is shown to players."""
    if len(source) == 1:
        return source.upper() if len(source.upper()) == 1 else source  # "ß" would become "SS"
    if source in _LABELS:
        return _LABELS[source]
    pygame_name = pygame.key.name(_KEY_CODES.get(source, pygame.K_UNKNOWN))
    return (pygame_name or source.replace("_", " ")).title()
