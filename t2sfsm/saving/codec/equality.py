"""Value equivalence that never calls a user-defined `__eq__`."""

from collections.abc import Collection
from operator import attrgetter, is_
from pathlib import PurePath
from types import FunctionType
from typing import Any

from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES

_MAX_DEPTH = 50  # more deeply nested values count as different
_get_function_parts = attrgetter(
    "__code__.co_qualname",
    "__code__.co_firstlineno",
    "__code__.co_code",
    "__defaults__",
    "__closure__",
)


def is_equivalent(left: Any, right: Any, catalog: Catalog, depth: int = 0) -> bool:
    """Return whether the values are identical, or immutable with equivalent parts."""
    if left is right:
        return True
    cls = type(left)
    if cls is not type(right) or depth > _MAX_DEPTH:
        return False
    if cls in PRIMITIVE_TYPES or issubclass(cls, PurePath):
        return bool(left == right)
    kind, plan = catalog.get_kind(cls), catalog.get_plan(cls)
    if cls is FunctionType:
        left, right = _get_function_parts(left), _get_function_parts(right)
    elif kind and kind.name in ("method", "function"):
        return bool(left == right)
    elif kind and kind.build and not kind.has_state:
        left, right = kind.get_parts(left), kind.get_parts(right)
    elif plan and plan.is_frozen:
        [(left_names, _, left)] = plan.read_batches([left])
        [(right_names, _, right)] = plan.read_batches([right])
        if left_names != right_names:
            return False
    else:
        return False
    return are_all_equivalent(left, right, catalog, depth + 1)


def are_all_equivalent(
    left: Collection[Any], right: Collection[Any], catalog: Catalog, depth: int = 0
) -> bool:
    """Return whether the collections have equivalent items in the same order."""
    if len(left) != len(right):
        return False
    if all(map(is_, left, right, strict=True)):
        return True
    return all(is_equivalent(a, b, catalog, depth) for a, b in zip(left, right, strict=True))
