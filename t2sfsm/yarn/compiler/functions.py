"""The built-in functions and operators."""

import math
import operator
from collections.abc import Callable
from random import Random
from typing import Any, NamedTuple

from t2sfsm.yarn.compiler.values import BOOL, NUMBER, STRING, Value, format_template, format_value

MAX_STRING_LENGTH = 1_000_000


class Signature(NamedTuple):
    """The Yarn types of a function's parameters and result. None stands for any type."""

    parameter_types: tuple[str | None, ...]
    return_type: str | None
    optional_count: int = 0
    is_variadic: bool = False


class BuiltIn(NamedTuple):
    signature: Signature
    function: Callable[..., Value]


def _divide(left: float, right: float) -> float:
    if not right:
        return left * math.copysign(math.inf, right)
    return left / right


def _compute_remainder(left: float, right: float) -> float:
    if not right or math.isinf(left):
        return math.nan
    return math.fmod(left, right)


def _add(left: Any, right: Any) -> Any:
    if type(left) is not type(right) or type(left) is bool:
        operands = f"{format_value(left)} and {format_value(right)}"
        raise ValueError(f"{operands} are not both numbers or both strings")
    if type(left) is str and len(left) + len(right) > MAX_STRING_LENGTH:
        raise ValueError(f"a string may have at most {MAX_STRING_LENGTH:,} characters")
    return left + right


OPERATORS: frozendict[str, Callable[..., Value]] = frozendict({
    "+": _add, "-": operator.sub, "*": operator.mul, "/": _divide, "%": _compute_remainder,
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "==": operator.eq, "!=": operator.ne,
    "and": operator.and_, "or": operator.or_, "xor": operator.xor,
    "not": operator.not_, "negate": operator.neg,
})  # fmt: skip


def _convert_to_number(value: Value) -> float:
    try:
        return float(value)
    except ValueError:
        raise ValueError(f"{value!r} is not a number") from None


def _convert_to_bool(value: Value) -> bool:
    if not isinstance(value, str):
        return bool(value)
    text = value.strip().lower()
    if text not in ("true", "false"):
        raise ValueError(f'{value!r} is neither "true" nor "false"')
    return text == "true"


def _generate_integer(rng: Random, low: float, high: float) -> int:
    if int(low) > int(high):
        raise ValueError(f"the range from {format_value(low)} to {format_value(high)} is empty")
    return rng.randint(int(low), int(high))


def _define_numeric(parameter_count: int, function: Callable[..., Value]) -> BuiltIn:
    return BuiltIn(Signature((NUMBER,) * parameter_count, NUMBER), function)


PURE_FUNCTIONS = frozendict(
    string=BuiltIn(Signature((None,), STRING), format_value),
    number=BuiltIn(Signature((None,), NUMBER), _convert_to_number),
    bool=BuiltIn(Signature((None,), BOOL), _convert_to_bool),
    format=BuiltIn(Signature((STRING, None), STRING), format_template),
    format_invariant=BuiltIn(Signature((NUMBER,), STRING), format_value),
    min=_define_numeric(2, min),
    max=_define_numeric(2, max),
    round=_define_numeric(1, round),
    round_places=_define_numeric(2, lambda number, digit_count: round(number, int(digit_count))),
    floor=_define_numeric(1, math.floor),
    ceil=_define_numeric(1, math.ceil),
    inc=_define_numeric(1, lambda number: math.floor(number) + 1),
    dec=_define_numeric(1, lambda number: math.ceil(number) - 1),
    decimal=_define_numeric(1, lambda number: number - math.trunc(number)),
    int=_define_numeric(1, math.trunc),
)
RANDOM_FUNCTIONS = frozendict(
    # 24 bits fit a 32-bit float exactly, so the result never rounds up to 1.
    random=_define_numeric(0, lambda rng: rng.getrandbits(24) / 2**24),
    random_range=_define_numeric(2, _generate_integer),
    random_range_float=_define_numeric(2, lambda rng, low, high: rng.uniform(low, high)),
    dice=_define_numeric(1, lambda rng, side_count: _generate_integer(rng, 1, side_count)),
)
NODE_QUERY_SIGNATURES = frozendict(
    visited=Signature((STRING,), BOOL),
    visited_count=Signature((STRING,), NUMBER),
    has_any_content=Signature((STRING,), BOOL),
)
SIGNATURES = NODE_QUERY_SIGNATURES | {
    name: built_in.signature for name, built_in in (PURE_FUNCTIONS | RANDOM_FUNCTIONS).items()
}
