"""The kinds of users' subclasses of built-in types.

The parts are `"@fields"`, a tuple of attribute names and values, and then the base type's parts.
A mapping's parts therefore still alternate between key and value.
"""

from dataclasses import replace
from operator import itemgetter
from typing import Any

from pygame import Surface

from t2sfsm.saving.codec.kinds.base import Kind
from t2sfsm.saving.codec.kinds.pixels import SURFACE_CONTENTS
from t2sfsm.saving.codec.kinds.standard import KINDS_BY_TYPE, build_dict, flatten_items
from t2sfsm.saving.codec.plans import Plan

_IMMUTABLE_BASES = tuple, frozenset, frozendict, bytes, float, complex
_BASE_KINDS: frozendict[type, Kind] = frozendict(
    {
        str: Kind("str", lambda text: [str.__str__(text)], itemgetter(0)),
        int: Kind("int", lambda number: [int.__int__(number)], itemgetter(0)),
        Surface: SURFACE_CONTENTS,
        **{cls: KINDS_BY_TYPE[cls] for cls in _IMMUTABLE_BASES},
        **{cls: kind for cls, kind in KINDS_BY_TYPE.items() if kind.create_empty},
    }
)


def find_builtin_base(cls: type) -> Any:
    """Return the nearest base of `cls` whose contents can be saved, or None."""
    return next(filter(_BASE_KINDS.__contains__, cls.__mro__[:-1]), None)


def create_subclass_kind(plan: Plan) -> Kind:
    """Return the kind of `plan.cls`, which must have a built-in base."""
    base = find_builtin_base(plan.cls)
    base_kind: Any = _BASE_KINDS[base]

    def get_parts(instance: Any) -> tuple[Any, ...]:
        fields = plan.get_attributes(instance).items()
        saved_fields = {name: value for name, value in fields if name not in plan.skipped}
        return "@fields", tuple(flatten_items(saved_fields)), *base_kind.get_parts(instance)

    def create_empty() -> Any:
        instance = base.__new__(plan.cls)
        if base is Surface:
            Surface.__init__(instance, (0, 0))
        return instance

    def fill(instance: Any, parts: list[Any]) -> None:
        plan.clear([instance], plan.rebuilt)
        base_kind.fill(instance, parts[2:])
        plan.set_attributes(instance, build_dict(parts[1]))

    def build(parts: list[Any]) -> Any:
        instance = base.__new__(plan.cls, base_kind.build(parts[2:]))
        plan.set_attributes(instance, build_dict(parts[1]))
        return instance

    kind = Kind(plan.name, get_parts, key_step=base_kind.key_step, instance_class=plan.cls)
    if base_kind.build is None:
        return replace(kind, create_empty=create_empty, fill=fill)
    return replace(kind, build=build)
