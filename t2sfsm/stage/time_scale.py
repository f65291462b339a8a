"""The `time_scale` attribute of actors and scenes."""

from math import inf
from typing import Any


class TimeScale:
    """A descriptor that validates a scale, and stores it through `_get_scale` and `_set_scale`."""

    def __get__(self, instance: Any, owner: Any) -> float:
        if instance is None:
            return owner._time_scale  # type: ignore[no-any-return]
        return instance._get_scale()  # type: ignore[no-any-return]

    def __set__(self, instance: Any, scale: float) -> None:
        _validate_scale(scale, type(instance))
        instance._set_scale(scale)


def adopt_class_scale(cls: Any) -> None:
    """Make `time_scale = 2` in the body of `cls` a default, instead of hiding the descriptor."""
    scale = vars(cls).get("time_scale")
    if isinstance(scale, int | float):
        _validate_scale(scale, cls)
        cls._time_scale = scale
        cls.time_scale = TimeScale()


def _validate_scale(scale: float, cls: type) -> None:
    if not isinstance(scale, int | float):
        raise TypeError(f"{cls.__name__}.time_scale must be a number; got {scale!r}.")
    if not 0 <= scale < inf:
        raise ValueError(
            f"{cls.__name__}.time_scale must be finite and zero or more; got {scale!r}. "
            "0 freezes, 0.5 is half speed and 2 is double speed."
        )
