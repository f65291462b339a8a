"""The generator that runs a tween's frames, on the reference path and on the fast path."""

import sys
from collections.abc import Callable, Generator
from functools import lru_cache
from operator import attrgetter
from types import FunctionType
from typing import Any

from t2sfsm.machine import COMPLETED, OUTDATED
from t2sfsm.states.timed import TOLERANCE
from t2sfsm.states.tweens.easing import Curve
from t2sfsm.states.tweens.targets import is_tweenable_class
from t2sfsm.states.tweens.values import (
    create_like,
    get_copy_function,
    interpolate,
    is_pygame_class,
    is_vector_class,
)

type Frames = Generator[Any, Any]


class AttributePath:
    """A dotted attribute name, such as `rect.center`.

    Raises:
        ValueError: A part of `attribute` starts with two underscores.
    """

    __slots__ = ("get_target", "iterate_frames", "name", "parents")

    def __init__(self, attribute: str) -> None:
        *self.parents, self.name = names = str.split(attribute, ".")
        if any(name.startswith("__") for name in names):
            raise ValueError(f"attribute must not contain a special name; got {attribute!r}.")
        self.get_target = attrgetter(".".join(self.parents)) if self.parents else None
        self.iterate_frames = _specialize_function(_iterate_frames, self.name)


@lru_cache(maxsize=1024)
def _specialize_function(function: Callable[..., Frames], name: str) -> Callable[..., Frames]:
    """Copy `function` with `name` for `ATTRIBUTE`. `getattr` would make a frame 20% slower."""
    code = function.__code__
    names = [*code.co_names]
    names[names.index("ATTRIBUTE")] = sys.intern(name)
    return FunctionType(code.replace(co_names=tuple(names)), globals())


parse_attribute = lru_cache(maxsize=1024)(AttributePath)


@lru_cache(maxsize=1024)
def get_number_frames_function(cls: Any, attribute: str) -> Callable[..., Frames] | None:
    """Return `_iterate_number_frames` for `attribute` of a `cls`, if that is a plain attribute."""
    if parse_attribute(attribute).parents or not is_tweenable_class(cls):
        return None
    if not _has_no_setter(cls, attribute):
        return None
    return _specialize_function(_iterate_number_frames, attribute)


def _iterate_frames(
    tween: Any,
    machine: Any,
    path: AttributePath,
    root: object,
    target: Any,
    start: Any,
    end: Any,
    drift: tuple[float, ...] | None,
    curve: Curve | None,
    context: Any,
) -> Frames:
    """Advance `target.ATTRIBUTE` by one frame at each step. The arguments have been validated.

    The first step uses `context`, and the others `machine.context`. It yields `OUTDATED`
    without advancing if something else has changed the value or the target.
    """
    hurry = tween.hurry
    elapsed = tween._elapsed
    seconds = float(tween.seconds)  # arithmetic is faster if it does not mix floats and ints
    deadline = seconds - TOLERANCE
    get_target = path.get_target
    is_scalable, copy, may_convert = _get_traits(type(start), type(target), path.name)  # type: ignore[arg-type]
    # Arithmetic on the whole value is four times as fast as on its components.
    is_scalable = is_scalable and drift is None
    is_pair = type(start) is tuple and len(start) == 2 and drift is None
    if is_scalable:
        change = end - start
    elif is_pair:
        x, y = float(start[0]), float(start[1])
        change_x, change_y = end[0] - x, end[1] - y
    has_dt = hasattr(context, "dt")
    while True:
        try:
            elapsed += context.dt if has_dt else context
        except AttributeError, TypeError:  # the machine has another kind of context now
            yield OUTDATED
        if (hurry and _consume_skip_to_end_input(context)) or elapsed >= deadline:
            break
        fraction = elapsed / seconds if curve is None else curve(elapsed / seconds)
        if is_scalable:
            value = change * fraction
            value += start
        elif is_pair:
            value = x + change_x * fraction, y + change_y * fraction
        else:
            value = _compute_value(start, end, fraction, drift, seconds - elapsed)
        target.ATTRIBUTE = value
        if may_convert:  # rounding or clamping by a setter is not an outside change
            value = target.ATTRIBUTE
        if copy is not None:
            value = copy(value)
        tween._elapsed = elapsed
        tween._last_value = value
        yield None
        context = machine.context
        if (get_target is not None and get_target(root) is not target) or value != target.ATTRIBUTE:
            yield OUTDATED
    target.ATTRIBUTE = end
    if hurry:
        tween._elapsed = tween.seconds
        machine.overshoot = None
    else:
        tween._elapsed = elapsed if elapsed > seconds + TOLERANCE else tween.seconds
        yield None
        machine.overshoot = tween._elapsed - seconds
    yield COMPLETED


def _iterate_number_frames(
    tween: Any,
    machine: Any,
    target: Any,
    start: float,
    end: float,
    curve: Curve | None,
    context: Any,
) -> Frames:
    """Advance a number in a plain attribute by one frame at each step, like `_iterate_frames`.

    It requires no drift, no `hurry` and a context with a `dt`, and takes 60% of the time.
    """
    seconds = float(tween.seconds)
    deadline = seconds - TOLERANCE
    change = end - start
    elapsed = tween._elapsed + context.dt
    while elapsed < deadline:
        if curve is None:
            value = change * (elapsed / seconds) + start
        else:
            value = change * curve(elapsed / seconds) + start
        target.ATTRIBUTE = tween._last_value = value
        tween._elapsed = elapsed
        yield None
        if machine.context is not context or value != target.ATTRIBUTE:
            yield OUTDATED
        elapsed += context.dt
    target.ATTRIBUTE = end
    tween._elapsed = elapsed if elapsed > seconds + TOLERANCE else tween.seconds
    yield None
    machine.overshoot = tween._elapsed - seconds
    yield COMPLETED


def _compute_value(
    start: Any, end: Any, fraction: float, drift: tuple[float, ...] | None, seconds_left: float
) -> Any:
    components = interpolate(start, end, fraction)
    if drift is not None:
        pairs = zip(components, drift, strict=True)
        components = [component + offset * seconds_left for component, offset in pairs]
    if is_pygame_class(type(start), "Color"):  # which accepts only bytes
        components = [min(255, max(0, round(component))) for component in components]
    return create_like(start, components)


@lru_cache(maxsize=1024)
def _get_traits(
    value_class: Any, target_class: type, name: str
) -> tuple[bool, Callable[[Any], Any] | None, bool]:
    """Describe a `value_class` in the attribute `name` of a `target_class`.

    Returns:
        Whether the value supports `*` and `+`, the function that copies it if it is mutable, and
        whether the attribute has a setter that may convert it.
    """
    is_scalable = issubclass(value_class, int | float) or is_vector_class(value_class)
    return is_scalable, get_copy_function(value_class), not _has_no_setter(target_class, name)


def _has_no_setter(cls: Any, name: str) -> bool:
    """Return whether the attribute `name` of a `cls` has no setter, and so stores what it gets."""
    return not any(
        "__setattr__" in vars(base) or hasattr(vars(base).get(name), "__set__")
        for base in cls.__mro__[:-1]
    )


def _consume_skip_to_end_input(context: Any) -> bool:
    return bool(context.input.take("confirm") or context.input.held("skip"))
