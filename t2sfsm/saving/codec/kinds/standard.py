"""The kinds of Python's and pygame's containers and value types."""

import builtins
import struct
import weakref
from array import array
from ast import literal_eval
from base64 import b64decode, b64encode
from collections import Counter, OrderedDict, UserDict, UserList, defaultdict, deque
from collections.abc import Iterable
from contextlib import closing, nullcontext, suppress
from datetime import date, datetime, time, timedelta, timezone
from enum import Enum
from functools import partial
from itertools import chain, count
from operator import attrgetter
from random import Random
from string.templatelib import Interpolation, Template
from types import CellType, SimpleNamespace
from typing import Any
from zoneinfo import ZoneInfo

from pygame import Color, FRect, Mask, Rect, Surface, Vector2, Vector3, image
from pygame.event import Event
from pygame.geometry import Circle, Line
from pygame.key import ScancodeWrapper
from pygame.mask import from_surface

from t2sfsm.registry import SaveError, saveable
from t2sfsm.saving.codec.kinds import iterators
from t2sfsm.saving.codec.kinds.base import BLOB, Blob, Kind, RawBytes, decode_bytes

# The functions here call the base type's methods, because they also receive users' subclasses.


def flatten_items(mapping: Any) -> list[Any]:
    """Return key, value, key, value and so on."""
    return [*chain.from_iterable(mapping.items())]


def build_dict(parts: Any) -> dict[Any, Any]:
    """Reverse `flatten_items`."""
    return dict(zip(parts[::2], parts[1::2], strict=True))


def sort_members(members: Iterable[Any]) -> list[Any]:
    """Return the members of a set in an order that does not depend on the hash seed."""
    return sorted(members, key=lambda member: repr(member) if _hashes_by_value(member) else "")


def _hashes_by_value(value: Any) -> bool:
    cls: Any = type(value)
    return cls.__hash__ is not object.__hash__


def _check_frozen_keys(keys: Any) -> Any:
    """Return `keys`, unless one would have to be hashed before a load has set its fields."""
    for key in keys:
        is_frozen = getattr(getattr(key, "__dataclass_params__", None), "frozen", False)
        is_immutable = is_frozen or isinstance(key, tuple | str | int | Enum | type)
        if hasattr(key, "__dict__") and _hashes_by_value(key) and not is_immutable:
            raise SaveError(
                f"{type(key).__name__} is mutable and hashes its fields. Use a set or a dict."
            )
    return keys


def _fill_dict(mapping: Any, parts: list[Any]) -> None:
    dict.clear(mapping)
    dict.update(mapping, zip(parts[::2], parts[1::2], strict=True))


def _fill_ordered_dict(mapping: Any, parts: list[Any]) -> None:
    OrderedDict.clear(mapping)
    for key, value in build_dict(parts).items():
        OrderedDict.__setitem__(mapping, key, value)


def _fill_defaultdict(mapping: Any, parts: list[Any]) -> None:
    mapping.default_factory = parts[1]
    _fill_dict(mapping, parts[2:])


def _get_random_parts(generator: Random) -> tuple[str, float | None]:
    _, words, next_gaussian = Random.getstate(generator)
    return b64encode(struct.pack("<625I", *words)).decode(), next_gaussian


def _fill_random(generator: Random, parts: list[Any]) -> None:
    Random.setstate(generator, (3, struct.unpack("<625I", b64decode(parts[0])), parts[1]))


def _build_partial(parts: list[Any]) -> Any:
    function, names, *values = parts
    argument_count = len(values) - len(names)
    keywords = dict(zip(map(str.__str__, names), values[argument_count:], strict=True))
    return partial(function, *values[:argument_count], **keywords)


def _get_cell_parts(cell: CellType) -> list[Any]:
    try:
        return [cell.cell_contents]
    except ValueError:  # the variable is unbound
        return []


def _fill_cell(cell: CellType, parts: list[Any]) -> None:
    if parts:
        (cell.cell_contents,) = parts
    else:
        del cell.cell_contents


def _get_zone_parts(zone: ZoneInfo) -> list[str]:
    if zone.key is None:
        raise SaveError("this time zone was read from a file. Use ZoneInfo(name).")
    return [zone.key]


def _get_event_parts(event: Event) -> list[Any]:
    attributes = event.dict
    if attributes.get("window") is not None:  # a Window cannot be saved
        attributes = attributes | {"window": None}
    return [event.type, *flatten_items(attributes)]


def _build_event(event_type: int, *attributes: Any) -> Event:
    return Event(event_type, build_dict(attributes))


def _build_array(typecode: str, *items: Any) -> Any:
    return array(typecode, items)


def _build_weak_reference(target: Any, callback: Any) -> Any:
    if target is None:
        return weakref.ref(set[None]())  # the temporary set is freed at once
    return weakref.ref(target, callback)


def _get_mask_parts(mask: Mask) -> tuple[int, int, RawBytes]:
    bits = mask.to_surface(Surface(mask.get_size(), 0, 8), setcolor=1, unsetcolor=0)
    return *mask.get_size(), RawBytes(image.tobytes(bits, "P"))


def _fill_mask(mask: Mask, parts: list[Any]) -> None:
    width, height, content = parts
    bits = decode_bytes(content, width * height)
    Mask.__init__(mask, (width, height))
    if bits:
        surface = image.frombytes(bits, (width, height), "P")
        surface.set_colorkey(0)
        Mask.draw(mask, from_surface(surface), (0, 0))


def _define_immutable(cls: Any, get_parts: Any, constructor: Any = None, **options: Any) -> Any:
    """Return an entry for a type that `constructor`, or else `cls`, builds from its parts."""
    constructor = constructor or cls
    return cls, Kind(cls.__name__, get_parts, lambda parts: constructor(*parts), **options)


def _define_container(cls: Any, get_parts: Any, fill: Any, key_step: int = 0) -> Any:
    return cls, Kind(cls.__name__, get_parts, None, cls, fill, key_step)


def _define_numeric(cls: Any, *empty: Any, get_parts: Any = tuple, fill: Any = None) -> Any:
    """Return an entry for a mutable type with primitive parts. `cls(*empty)` creates one."""
    fill = fill or (lambda target, parts: cls.update(target, *parts))
    return cls, Kind(cls.__name__, get_parts, None, partial(cls, *empty), fill, 0, False)


def _define_time(cls: Any) -> Any:
    return _define_immutable(
        cls,
        lambda value: (value.replace(tzinfo=None).isoformat(), value.tzinfo, value.fold),
        lambda text, zone, fold: cls.fromisoformat(text).replace(tzinfo=zone, fold=fold),
    )


_ENTRIES: list[Any] = [
    (tuple, Kind("tuple", tuple, tuple)),
    (
        frozenset,
        Kind("frozenset", lambda x: sort_members(_check_frozen_keys(x)), frozenset, key_step=1),
    ),
    (
        frozendict,
        Kind(
            "frozendict",
            lambda mapping: flatten_items(_check_frozen_keys(mapping)),
            lambda parts: frozendict(build_dict(parts)),
            key_step=2,
        ),
    ),
    (Blob, BLOB),
    *((cls, iterators.ITERATOR) for cls in iterators.ITERATOR_TYPES),
    _define_immutable(range, attrgetter("start", "stop", "step")),
    _define_immutable(slice, attrgetter("start", "stop", "step")),
    _define_immutable(float, lambda number: [float.__repr__(number)]),
    _define_immutable(complex, attrgetter("real", "imag")),
    _define_immutable(bytes, lambda data: [b64encode(data).decode()], b64decode),
    _define_immutable(date, lambda value: [value.isoformat()], date.fromisoformat),
    _define_time(datetime),
    _define_time(time),
    _define_immutable(timedelta, attrgetter("days", "seconds", "microseconds")),
    _define_immutable(timezone, lambda zone: zone.__getinitargs__()),
    _define_immutable(ZoneInfo, _get_zone_parts),
    _define_immutable(Template, list),
    _define_immutable(array, lambda items: (items.typecode, *items), _build_array, has_state=True),
    _define_immutable(
        weakref.ref,
        lambda ref: (ref(), ref.__callback__),
        _build_weak_reference,
        has_state=True,
        is_lifetime_observable=lambda ref: ref() is not None,
    ),
    _define_immutable(Event, _get_event_parts, _build_event, has_state=True),
    (
        ScancodeWrapper,
        Kind("ScancodeWrapper", lambda keys: [*tuple.__iter__(keys)], ScancodeWrapper),
    ),
    _define_immutable(
        Interpolation, attrgetter("value", "expression", "conversion", "format_spec")
    ),
    # Only its `repr` exposes the position of a `count`.
    _define_immutable(count, lambda value: literal_eval(f"[{repr(value)[6:-1]}]"), has_state=True),
    (
        partial,
        Kind(
            "partial",
            lambda call: (call.func, (*call.keywords,), *call.args, *call.keywords.values()),
            _build_partial,
        ),
    ),
    _define_container(list, tuple, list.__init__),
    _define_container(set, sort_members, set.__init__, 1),
    _define_container(dict, flatten_items, _fill_dict, 2),
    _define_container(Counter, flatten_items, _fill_dict, 2),
    _define_container(OrderedDict, flatten_items, _fill_ordered_dict, 2),
    _define_container(
        defaultdict,
        lambda mapping: ("default_factory", mapping.default_factory, *flatten_items(mapping)),
        _fill_defaultdict,
        2,
    ),
    _define_container(
        deque,
        lambda items: (items.maxlen, *items),
        lambda items, parts: deque.__init__(items, parts[1:], parts[0]),
    ),
    _define_container(
        SimpleNamespace,
        lambda namespace: flatten_items(vars(namespace)),
        lambda namespace, parts: _fill_dict(vars(namespace), parts),
        2,
    ),
    _define_container(CellType, _get_cell_parts, _fill_cell),
    _define_numeric(object, get_parts=lambda _: (), fill=lambda *_: None),
    _define_numeric(bytearray, fill=bytearray.__init__),
    _define_numeric(Random, 0, get_parts=_get_random_parts, fill=_fill_random),
    _define_numeric(Mask, (0, 0), get_parts=_get_mask_parts, fill=_fill_mask),
    _define_numeric(Vector2),
    _define_numeric(Vector3),
    _define_numeric(Rect, 0, 0, 0, 0),
    _define_numeric(FRect, 0, 0, 0, 0),
    _define_numeric(Color, 0),
    _define_numeric(Circle, 0, 0, 0, get_parts=attrgetter("x", "y", "r")),
    _define_numeric(Line, 0, 0, 0, 0, get_parts=attrgetter("ax", "ay", "bx", "by")),
]
KINDS_BY_TYPE: frozendict[type, Kind] = frozendict(_ENTRIES)
KINDS_BY_NAME = frozendict({kind.name: kind for kind in KINDS_BY_TYPE.values()})

_PURE_BUILTINS = (
    "abs all any bool chr dict divmod float frozenset int len list max min ord pow repr round set "
    "sorted str sum tuple"
)
ALLOWED_BUILTINS: frozendict[str, Any] = frozendict(
    {
        name: value
        for name, value in vars(builtins).items()
        if name in _PURE_BUILTINS.split()
        or (isinstance(value, type) and issubclass(value, BaseException))
    },
    deque=deque,
    Counter=Counter,
    Vector2=Vector2,
)
"""What a save may refer to: pure functions, `defaultdict` factories and exception classes."""

# All the state of these classes is in their attributes.
for _cls in (UserDict, UserList, closing, nullcontext, suppress):
    saveable(_cls)
