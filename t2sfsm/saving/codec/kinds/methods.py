"""The kind of bound methods, and the allow-list of those that are not user code.

Whoever edits a save also chooses the arguments of the methods that it names. No allowed method
therefore takes a path, sets an attribute by name, or has an effect outside the game.
"""

from collections import Counter, OrderedDict, defaultdict, deque
from collections.abc import Callable
from random import Random
from typing import Any

import pygame
from pygame import geometry

from t2sfsm.registry import SaveError, get_saved_name, is_ours
from t2sfsm.saving.codec.kinds.base import Kind

# Every public method of these types is allowed.
_VALUE_TYPES = {
    *(list, tuple, dict, frozendict, set, frozenset, bytearray),
    *(deque, defaultdict, OrderedDict, Counter, Random, Random.__base__),
    *(pygame.Vector2, pygame.Vector3, pygame.Rect, pygame.FRect, geometry.Circle, geometry.Line),
    *(pygame.Color, pygame.Mask, pygame.Surface, pygame.Sound),
}
_LIBRARY_METHODS = frozendict(
    Actor="draw update",
    Assets="image sound",
    Audio="play play_ambient play_music play_voice stop_ambient stop_effects stop_music stop_voice",
    BackgroundHandle="cancel",
    Game="add_global_actor announce between_frames bind close load quit save",
    Input="held repeat take",
    MenuScene="close",
    PageWindow="clear",
    PauseScene="close",
    Presenter="command line options",
    Scene="add find finish remove replace",
    Signal="emit",
    SpriteActor="draw kill update",
    StateMachine="cancel defer enqueue is_idle push push_all reply reserve_suspend unwind",
    Story="play reset",
    TextWindow="clear",
)


def create_method_kind(is_user_module: Callable[[str], bool]) -> Kind:
    """Return the kind whose parts are a method's object and name."""

    def find_allowed_method(target: object, name: str) -> Any:
        cls = target if isinstance(target, type) else type(target)
        owner = next((base for base in cls.__mro__ if name in vars(base)), None)
        if owner is None or name.startswith("__") or not callable(getattr(cls, name)):
            return None
        if is_ours(owner.__module__):
            # A method that moves to a base class stays allowed.
            names = (_LIBRARY_METHODS.get(base.__name__, "") for base in cls.__mro__)
            is_allowed = name in " ".join(names).split()
        elif owner in _VALUE_TYPES or owner.__module__ == "pygame.sprite":
            is_allowed = not name.startswith("_")
        else:
            is_allowed = is_user_module(owner.__module__) or get_saved_name(owner) is not None
        if is_allowed and getattr(getattr(target, name), "__self__", None) is target:
            return getattr(target, name)
        return None

    def get_parts(method: Any) -> tuple[Any, str]:
        target, name = method.__self__, method.__name__
        if name.startswith("__") and not name.endswith("__"):  # apply Python's name mangling
            name = f"_{method.__qualname__.split('.')[-2].lstrip('_')}{name}"
        if find_allowed_method(target, name) != method:
            raise SaveError(
                f"{name} is neither user code nor allowed in saves. Call it from a lambda or "
                "function of your own."
            )
        return target, name

    def build(parts: list[Any]) -> Any:
        method = find_allowed_method(*parts)
        if method is None:
            raise SaveError(
                f"The save needs a method {type(parts[0]).__name__}.{parts[1]}, which is missing "
                "or not allowed in saves. If it was renamed, keep the old name as an alias."
            )
        return method

    return Kind("method", get_parts, build)
