"""Yarn's values. Its numbers are 32-bit floats, formatted as .NET formats them."""

import re
from array import array
from decimal import ROUND_HALF_UP, Context, Decimal
from math import inf, isfinite

type Value = float | str | bool

NUMBER, STRING, BOOL = "number", "string", "bool"
TYPE_NAMES: frozendict[object, str] = frozendict(
    {float: NUMBER, int: NUMBER, str: STRING, bool: BOOL}
)

_NON_FINITE_NAMES = frozendict({"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"})
_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{0(?:,\s*(-?[0-9]{1,3}))?(?::([^{}]*))?\}|[{}]")
_STANDARD_FORMAT = re.compile(r"([DFNP])([0-9]{0,2})", re.IGNORECASE)
_CUSTOM_FORMAT = re.compile(r"#*,?#*(0*)(?:\.(0{0,30})(#{0,30}))?")


def round_to_float32(number: float) -> float:
    try:
        return array("f", (number,))[0]
    except OverflowError:
        if number > 0:
            return inf
        return -inf


def format_value(value: object) -> str:
    """Return `value` as it appears in a line."""
    if type(value) is not float:
        return str(value)
    if value.is_integer() and abs(value) <= 2**24:
        return str(int(value))
    if not isfinite(value):
        return _NON_FINITE_NAMES[str(value)]
    candidates = (f"{value:.{digit_count}E}" for digit_count in range(9))
    exact_candidates = (text for text in candidates if round_to_float32(float(text)) == value)
    shortest = next(exact_candidates, repr(value))
    if -5 < Decimal(shortest).adjusted() < 9:
        return f"{Decimal(shortest):f}"
    return shortest


def convert_to_python(value: Value) -> Value:
    """Return an integral number as an `int`, and 0.1 as 0.1 rather than 0.10000000149."""
    if type(value) is not float:
        return value
    number = float(format_value(value))
    if number.is_integer():
        return int(number)
    return number


def format_template(template: str, value: Value) -> str:
    """Apply .NET's `string.Format` to one value, with the formats D, F, N, P and `#,##0.0#`."""

    def replace_placeholder(match: re.Match[str]) -> str:
        if match[0] in ("{{", "}}"):
            return match[0][0]
        if len(match[0]) == 1:
            raise ValueError(f"{template!r} is not a valid format. Write {{0}} or {{0:F2}}")
        width, specifier = int(match[1] or 0), match[2]
        text = format_value(value)
        if specifier and type(value) is float and isfinite(value):
            text = _format_number(Decimal(text), specifier)
        return text.rjust(width).ljust(-width)

    return _PLACEHOLDER.sub(replace_placeholder, template)


def _format_number(number: Decimal, specifier: str) -> str:
    standard = _STANDARD_FORMAT.fullmatch(specifier)
    if standard:
        letter, precision = standard[1].upper(), standard[2]
        if letter == "D":
            return _format_digits(number, int(precision or 1), 0, 0, "f")
        decimal_count = int(precision or 2)
        if letter == "P":
            return _format_digits(number * 100, 1, decimal_count, 0, ",f") + "%"
        if letter == "N":
            return _format_digits(number, 1, decimal_count, 0, ",f")
        return _format_digits(number, 1, decimal_count, 0, "f")
    custom = _CUSTOM_FORMAT.fullmatch(specifier)
    if not custom:
        hint = "Use D, F, N, P or a pattern such as #,##0.0#"
        raise ValueError(f"the format {specifier!r} is not supported. {hint}")
    integer_count, decimal_count, optional_count = map(len, custom.groups(""))
    python_format = ",f" if "," in specifier else "f"
    return _format_digits(number, integer_count, decimal_count, optional_count, python_format)


def _format_digits(
    number: Decimal, integer_count: int, decimal_count: int, optional_count: int, python_format: str
) -> str:
    """Format with minimum counts of integer and decimal digits, and further optional decimals."""
    quantum = Decimal(10) ** -(decimal_count + optional_count)
    rounded = number.quantize(quantum, ROUND_HALF_UP, Context(prec=200))
    integer_part, _, decimal_part = format(rounded.copy_abs(), python_format).partition(".")
    text = integer_part.lstrip("0").zfill(integer_count)
    decimal_part = decimal_part.rstrip("0").ljust(decimal_count, "0")
    if decimal_part:
        text += f".{decimal_part}"
    if rounded < 0:
        return f"-{text}"
    return text
