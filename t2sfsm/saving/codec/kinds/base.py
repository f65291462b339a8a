"""The description of a kind, and the values that kinds are made of."""

from collections.abc import Buffer, Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

from xxhash import xxh3_64

from t2sfsm.saving.codec.envelope import MAX_BYTES, pack_text, unpack_text
from t2sfsm.states import ScriptFunction


@dataclass(frozen=True)
class Kind:
    """How the objects of one type are converted to a flat list of parts, and back.

    An immutable kind has `build`. A mutable kind has `create_empty` and `fill`, so that it can be
    part of a cycle and can be loaded in place.
    """

    name: str
    get_parts: Callable[[Any], Collection[Any]]
    build: Callable[[list[Any]], Any] | None = None
    create_empty: Callable[[], Any] | None = None
    fill: Callable[[Any, list[Any]], object] | None = None
    key_step: int = 0
    """1 if every part is hashed, or 2 if the parts alternate between key and value."""
    has_references: bool = True
    """False if every part is a primitive."""
    has_state: bool = False
    """Whether an object can change although it has `build`, as an iterator does."""
    is_view: bool = False
    """Whether an object only exposes one of its parts, so that a load may replace it."""
    is_lifetime_observable: Callable[[Any], bool] | None = None
    """Returns whether the game could notice that a snapshot keeps an object or its parts alive."""
    instance_class: type | None = None
    """The user's class, if this kind is for a subclass of a built-in type."""

    @property
    def is_mapping(self) -> bool:
        return self.key_step == 2


@dataclass(frozen=True)
class RawBytes:
    """Binary data that is compressed when the snapshot is written, not when it is captured."""

    data: bytes

    @cached_property
    def text(self) -> str:
        """The data as zlib in Base64."""
        return pack_text(self.data)


def decode_bytes(value: RawBytes | str, size: int) -> bytes:
    """Return the `size` bytes of a `RawBytes` or of its text."""
    if isinstance(value, RawBytes):
        return value.data
    if not 0 <= size <= MAX_BYTES:
        raise ValueError(f"binary data has an invalid size of {size:,} bytes")
    data = unpack_text(value, size + 1)
    if len(data) != size:
        raise ValueError(f"binary data has {len(data):,} bytes; expected {size:,}")
    return data


@dataclass(frozen=True, eq=False)
class Blob:
    """Pixels or audio samples, with a header that describes their format."""

    header: str
    content: RawBytes

    @property
    def text(self) -> str:
        return f"{self.header} {self.content.text}"


_blobs: WeakValueDictionary[str, Blob] = WeakValueDictionary()


def compute_digest(header: str, data: Buffer) -> str:
    """Return 16 hexadecimal digits that identify `header` and `data`."""
    digest = xxh3_64(header.encode())
    digest.update(data)  # type: ignore[arg-type,unused-ignore]
    return digest.hexdigest()


def intern_blob(header: str, data: Buffer) -> Blob:
    """Return a copy of `data`. Equal data gives one object, which is stored and compressed once."""
    digest = compute_digest(header, data)
    blob = _blobs.get(digest)
    if blob is None:
        blob = _blobs[digest] = Blob(header, RawBytes(bytes(data)))
    return blob


BLOB = Kind(
    "blob",
    lambda blob: (blob.header, len(blob.content.data), blob.content),
    lambda parts: intern_blob(parts[0], decode_bytes(parts[2], parts[1])),
)
PRIMITIVE_TYPES = frozenset({type(None), bool, int, float, str, RawBytes})
"""The types whose values are written inline and have no identity."""
CODE_TYPES = (FunctionType, ScriptFunction)
