"""The values that a tween may assign: numbers, and fixed-size collections of numbers."""

import sys
from collections.abc import Callable
from enum import Enum
from functools import cache, lru_cache
from typing import Any


def is_tweenable_value(value: object) -> bool:
    if isinstance(value, (tuple, list)):
        return all(map(is_number, value))
    pygame_names = "Vector2", "Vector3", "Color", "Rect", "FRect"
    return is_pygame_class(type(value), *pygame_names) or is_number(value)


def is_number(value: object) -> bool:
    """Return whether `value` is an int or a float, other than a bool or an enum member."""
    if type(value) is float or type(value) is int:
        return True
    return isinstance(value, (int, float)) and not isinstance(value, (bool, Enum))


def is_pygame_class(cls: Any, *names: str) -> bool:
    """Return whether `cls` derives from one of the named pygame classes, without importing it."""
    return "pygame" in sys.modules and issubclass(cls, _get_pygame_classes(names))


@cache
def _get_pygame_classes(names: tuple[str, ...]) -> tuple[type, ...]:
    return tuple(getattr(sys.modules["pygame"], name) for name in names)


def is_vector_class(cls: Any) -> bool:
    return is_pygame_class(cls, "Vector2", "Vector3")


def get_components(value: Any) -> tuple[float, ...]:
    if is_number(value):
        return (value,)
    return tuple(value)


def copy_value(value: Any) -> Any:
    copy = get_copy_function(type(value))  # type: ignore[arg-type]
    if copy is None:
        return value
    return copy(value)


@lru_cache(maxsize=1024)
def get_copy_function(cls: Any) -> Callable[[Any], Any] | None:
    """Return the fastest function that copies a `cls`, or None if `cls` is immutable."""
    if issubclass(cls, (int, float, tuple)):
        return None
    if is_vector_class(cls):
        return cls.copy  # type: ignore[no-any-return]
    return cls  # type: ignore[no-any-return]


def create_like(model: Any, components: Any) -> Any:
    """Return a value that has the type of `model` and the given `components`."""
    if isinstance(model, tuple):
        return getattr(model, "_make", type(model))(components)  # a named tuple needs `_make`
    if is_number(model):
        return components[0]
    return type(model)(components)


def interpolate(start: Any, end: Any, fraction: float) -> list[float]:
    """Return the components of the value that is `fraction` of the way from `start` to `end`."""
    pairs = zip(get_components(start), get_components(end), strict=True)
    return [first + (last - first) * fraction for first, last in pairs]
