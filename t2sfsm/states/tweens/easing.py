"""Robert Penner's easing curves, which map a fraction of the time to a fraction of the distance."""

from collections.abc import Callable
from functools import cache
from math import cos, pi, sin, sqrt
from typing import Literal

type Curve = Callable[[float], float]
type Ease = Literal[
    "linear",
    "in_quad", "out_quad", "in_out_quad",
    "in_cubic", "out_cubic", "in_out_cubic",
    "in_quart", "out_quart", "in_out_quart",
    "in_quint", "out_quint", "in_out_quint",
    "in_sine", "out_sine", "in_out_sine",
    "in_expo", "out_expo", "in_out_expo",
    "in_circ", "out_circ", "in_out_circ",
    "in_elastic", "out_elastic", "in_out_elastic",
    "in_back", "out_back", "in_out_back",
    "in_bounce", "out_bounce", "in_out_bounce",
]  # fmt: skip
"""The name of an easing curve."""


def _create_power_curve(exponent: int) -> Curve:
    return lambda t: t**exponent


def _create_elastic_curve(period: float) -> Curve:
    return lambda t: -(2 ** (10 * (t - 1))) * sin((1 - t - period / 4) * 2 * pi / period)


def _create_back_curve(overshoot: float) -> Curve:
    return lambda t: t * t * ((overshoot + 1) * t - overshoot)


def _ease_in_expo(t: float) -> float:
    if not t:
        return 0
    return 2 ** (10 * (t - 1))


def _ease_in_bounce(t: float) -> float:
    """Evaluate four parabolic arcs of decreasing height, in reverse."""
    x = 2.75 * (1 - t)
    if x < 1:
        return 1 - x * x
    if x < 2:
        return 1 / 4 - (x - 1.5) ** 2
    if x < 2.5:
        return 1 / 16 - (x - 2.25) ** 2
    return 1 / 64 - (x - 2.65) ** 2


# The `in_` form of each curve, from which the other two forms are derived.
_IN_CURVES: frozendict[str, Curve] = frozendict(
    quad=_create_power_curve(2),
    cubic=_create_power_curve(3),
    quart=_create_power_curve(4),
    quint=_create_power_curve(5),
    sine=lambda t: 1 - cos(t * pi / 2),
    expo=_ease_in_expo,
    circ=lambda t: 1 - sqrt(1 - t * t),
    elastic=_create_elastic_curve(0.3),
    back=_create_back_curve(1.70158),
    bounce=_ease_in_bounce,
)
# Two curves have other parameters in the `in_out_` form, where each half has half the time.
_HALF_CURVES = _IN_CURVES | {
    "elastic": _create_elastic_curve(0.5),
    "back": _create_back_curve(1.70158 * 1.525),
}


@cache
def get_curve(ease: str) -> Curve:
    """Return the curve named `ease`. "out_quad", "ease_out_quad" and "easeOutQuad" are equivalent.

    Raises:
        ValueError: There is no such curve.
    """
    key = str(ease).lower().replace("_", "").replace("-", "").removeprefix("ease")
    if key == "linear":
        return lambda t: t
    if key.startswith("inout") and key[5:] in _HALF_CURVES:
        half = _HALF_CURVES[key[5:]]
        return lambda t: half(2 * t) / 2 if t < 0.5 else 1 - half(2 - 2 * t) / 2
    if key.startswith("out") and key[3:] in _IN_CURVES:
        curve = _IN_CURVES[key[3:]]
        return lambda t: 1 - curve(1 - t)
    if key.startswith("in") and key[2:] in _IN_CURVES:
        return _IN_CURVES[key[2:]]
    raise ValueError(
        "ease must be 'linear', or in_, out_ or in_out_ followed by quad, cubic, quart, quint, "
        f"sine, expo, circ, elastic, back or bounce, as in 'out_quad'; got {ease!r}."
    )
