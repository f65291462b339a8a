"""CLDR plural rules, from Babel."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import lru_cache

lazy from babel import Locale, UnknownLocaleError  # 40 ms, which most games never need


def get_plural_category(number: str, language: str, *, ordinal: bool = False) -> str:
    """Return `zero`, `one`, `two`, `few`, `many` or `other` for `number` in `language`.

    Raises:
        ValueError: `number` is not a decimal number.
    """
    locale = _find_locale(language)
    try:
        amount = Decimal(number)
        if not amount.is_finite() or abs(amount.adjusted()) > 20:
            return "other"
        if ordinal:
            return locale.ordinal_form(amount)
        return locale.plural_form(amount)
    except ArithmeticError:
        raise ValueError(f"a plural or ordinal needs a number; got {number!r}.") from None


@lru_cache(32)
def _find_locale(language: str) -> Locale:
    """Drop trailing subtags until Babel has the locale (UTS #35). Root has only `other`."""
    subtags = re.split("[-_]", language)
    while subtags:
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse("_".join(subtags))
        subtags.pop()
    return Locale("root")
