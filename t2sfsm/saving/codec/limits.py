"""Rejects values that are small in a save but would take too long to hash or to copy."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from itertools import count, cycle, repeat
from operator import length_hint
from typing import Any

from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.kinds.base import Kind
from t2sfsm.saving.codec.kinds.iterators import ITERATOR_TYPES

MAX_KEY_PARTS = 1000
MAX_LAZY_LENGTH = 1_000_000

_LAZY_TYPES = frozenset({range, count, *ITERATOR_TYPES})


def check_keys(kind: Kind, parts: list[Any]) -> None:
    """Reject a key whose hash would overflow the C stack or take exponential time."""
    if not kind.key_step:
        return
    keys = parts[:: kind.key_step]
    if not any(issubclass(cls, tuple) or is_dataclass(cls) for cls in {*map(type, keys)}):
        return
    for key in keys:
        key_parts = [key]
        for part in key_parts:
            if isinstance(part, tuple):
                key_parts += part
            elif is_dataclass(part) and type(part).__hash__ not in (None, object.__hash__):
                key_parts += [getattr(part, field.name, None) for field in fields(part)]
            if len(key_parts) > MAX_KEY_PARTS:
                raise SaveError(f"a key or set member has over {MAX_KEY_PARTS:,} parts.")


def check_copied_fields(names: Sequence[str], values: list[Any]) -> None:
    """Reject an endless or huge iterable in fields that a library `__setstate__` may copy."""
    if _LAZY_TYPES.isdisjoint(map(type, values)):
        return
    for name, value in zip(cycle(names), values):
        is_script_variable = name.startswith("$") or name in ("args", "kwargs")
        if type(value) not in _LAZY_TYPES or is_script_variable:
            continue
        if type(value) in (count, cycle, repeat) or length_hint(value) > MAX_LAZY_LENGTH:
            raise ValueError(f"the field {name} is an endless or very long iterable")
