"""The kinds of numpy's arrays, scalars and generators. Imported only when one is encountered.

An array is saved as a view of a memory block, so that arrays that share memory still do.
"""

import json
from ast import literal_eval
from typing import Any
from weakref import WeakValueDictionary

import numpy as np

from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.kinds.base import Kind, RawBytes, decode_bytes

_memory_by_owner_id: WeakValueDictionary[int, Memory] = WeakValueDictionary()


class Memory:
    """The bytes of an array that is not a view. There is one instance for each such array."""

    def __init__(self, owner: Any) -> None:
        self.owner = owner
        _memory_by_owner_id[id(owner)] = self

    def get_byte_view(self) -> Any:
        """Return a flat view. Do not retain it: resizing the owner frees its memory."""
        return self.owner.ravel("K").view(np.uint8)

    def get_parts(self) -> list[Any]:
        data = self.get_byte_view().tobytes()
        return [len(data), RawBytes(data)]

    def fill(self, parts: list[Any]) -> None:
        data = np.frombuffer(decode_bytes(parts[1], parts[0]), np.uint8)
        view = self.get_byte_view()
        if data.size == view.size and view.flags.writeable:
            view[:] = data
        else:
            del _memory_by_owner_id[id(self.owner)]
            Memory.__init__(self, data.copy())


def _get_array_parts(array: Any) -> list[Any]:
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    if owner.dtype.hasobject or not (owner.flags.c_contiguous or owner.flags.f_contiguous):
        raise SaveError(
            "this array contains Python objects, or is a non-contiguous view of another type's "
            "buffer. Store a list or array.copy() instead."
        )
    memory = _memory_by_owner_id.get(id(owner)) or Memory(owner)
    offset = array.ctypes.data - owner.ctypes.data if array.size else 0
    return [memory, _format_dtype(array.dtype), offset, array.shape, array.strides]


def _build_array(parts: list[Any]) -> Any:
    memory, dtype, offset, shape, strides = parts
    return np.ndarray(shape, _parse_dtype(dtype), memory.get_byte_view(), offset, strides)


def _format_dtype(dtype: Any) -> str:
    return repr(np.lib.format.dtype_to_descr(dtype))


def _parse_dtype(text: str) -> Any:
    dtype = np.lib.format.descr_to_dtype(literal_eval(text))
    if dtype.hasobject:  # its bytes would be interpreted as pointers
        raise TypeError(f"an array's dtype must not contain objects; got {text}")
    return dtype


def _get_generator_parts(generator: Any) -> list[str]:
    if type(generator.bit_generator) is not np.random.PCG64:
        raise SaveError(
            f"its bit_generator is {type(generator.bit_generator).__name__}, and only PCG64 can be "
            "saved. Use numpy.random.default_rng()."
        )
    return [json.dumps(generator.bit_generator.state)]


def _fill_generator(generator: Any, parts: list[Any]) -> None:
    generator.bit_generator.state = json.loads(*parts)


def _get_random_state_parts(random_state: Any) -> list[str]:
    return [json.dumps(random_state.get_state(legacy=False), default=np.ndarray.tolist)]


_SCALAR = Kind(
    "numpy scalar",
    lambda scalar: [_format_dtype(scalar.dtype), scalar.tobytes().hex()],
    lambda parts: np.ndarray((), _parse_dtype(parts[0]), bytearray.fromhex(parts[1]))[()],
)
_SCALAR_TYPES: set[Any] = {*np.sctypeDict.values()} - {np.object_}
NUMPY_KINDS: frozendict[Any, Kind] = frozendict(
    {
        np.ndarray: Kind("numpy array", _get_array_parts, _build_array, is_view=True),
        Memory: Kind(
            "numpy memory",
            Memory.get_parts,
            create_empty=lambda: Memory(np.empty(0, np.uint8)),
            fill=Memory.fill,
            has_references=False,
            # A `surfarray` locks its Surface.
            is_lifetime_observable=lambda memory: not memory.owner.flags.owndata,
        ),
        np.random.Generator: Kind(
            "numpy generator",
            _get_generator_parts,
            create_empty=np.random.default_rng,
            fill=_fill_generator,
            has_references=False,
        ),
        np.random.RandomState: Kind(
            "numpy random state",
            _get_random_state_parts,
            create_empty=np.random.RandomState,
            fill=lambda random_state, parts: random_state.set_state(json.loads(*parts)),
            has_references=False,
        ),
        **dict.fromkeys(_SCALAR_TYPES, _SCALAR),
    }
)
