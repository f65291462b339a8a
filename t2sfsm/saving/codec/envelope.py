"""The wrapper of every snapshot, slot and replay: its file type, format version and checksum."""

import json
import re
import threading
import time
import zlib
from base64 import b64decode, b64encode
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from t2sfsm.registry import SaveError

FORMAT = 3
MAX_BYTES = 256 * 2**20
WRITER_THREAD_NAME = "t2sfsm-save"
CHUNK_SIZE = 2000
"""The number of values that are converted between two calls of `release_gil`: about 0.4 ms."""

_HEADER = re.compile(rb'\{"t2sfsm":"(\w{1,20})","format":(\d{1,9}),"crc":"([0-9a-f]{8})","body":')

to_json = json.JSONEncoder(
    separators=(",", ":"),
    allow_nan=False,
    check_circular=False,
    default=lambda raw_bytes: raw_bytes.text,
).encode
"""Return compact ASCII JSON. A `RawBytes` value is written as its text."""


def release_gil() -> None:
    """Let the game thread run if this is the writer thread. Otherwise it could wait for 5 ms."""
    if threading.current_thread().name.startswith(WRITER_THREAD_NAME):
        time.sleep(1e-5)


def to_json_in_chunks(items: list[Any], convert: Callable[[list[Any]], str] = to_json) -> str:
    """Return a list as JSON. `convert` converts each chunk, and the GIL is released in between."""
    if len(items) <= CHUNK_SIZE:
        return convert(items)
    chunks = []
    for start in range(0, len(items), CHUNK_SIZE):
        chunks.append(convert(items[start : start + CHUNK_SIZE])[1:-1])
        release_gil()
    return f"[{','.join(chunks)}]"


def encode_envelope(file_type: str, body: object) -> bytes:
    """Return `body` as JSON inside an envelope."""
    return encode_json_envelope(file_type, to_json(body))


def encode_json_envelope(file_type: str, body_json: str) -> bytes:
    """Return `body_json` inside an envelope, or raise `SaveError` if it is too large."""
    body = body_json.encode()
    header = f'{{"t2sfsm":"{file_type}","format":{FORMAT},"crc":"{zlib.crc32(body):08x}","body":'
    check_size(file_type, len(header) + len(body) + 1)
    return b"".join((header.encode(), body, b"}"))


def decode_envelope(file_type: str, data: bytes) -> Any:
    """Return the parsed body of `data`, or raise `SaveError` if its envelope is invalid."""
    if not isinstance(data, bytes | bytearray):
        raise SaveError(
            f"A {file_type} must be bytes; got {type(data).__name__}. Read it in binary mode."
        )
    check_size(file_type, len(data))
    header = _HEADER.match(data)
    if header is not None and header[1].decode() == file_type:
        _check_version(file_type, int(header[2]))
        body = data[header.end() : -1]
        if data.endswith(b"}") and zlib.crc32(body) == int(header[3], 16):
            return _parse_json(file_type, body)
    return _decode_reformatted(file_type, data)


def _decode_reformatted(file_type: str, data: bytes | bytearray) -> Any:
    """Return the body of a file whose whitespace was changed, as by an editor."""
    if b'"t2sfsm"' in data:
        match _parse_json(file_type, data):
            case {"t2sfsm": actual_type, "format": int(version), "crc": crc, "body": body} if (
                actual_type == file_type
            ):
                _check_version(file_type, version)
                with suppress(ValueError, RecursionError):
                    if crc == f"{zlib.crc32(to_json(body).encode()):08x}":
                        return body
                raise create_corruption_error(file_type, "it was changed after it was written")
    raise SaveError(f"This is not a t2sfsm {file_type}, or its header is damaged.")


def _parse_json(file_type: str, data: bytes | bytearray) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise create_corruption_error(file_type, "it is truncated, or is not valid JSON") from error


def _check_version(file_type: str, version: int) -> None:
    if not 1 <= version <= FORMAT:
        raise SaveError(
            f"This {file_type} has format {version}, and this version reads up to {FORMAT}. "
            "Open it with the newer version of the game that wrote it."
        )


def get_format_version(data: bytes) -> int:
    """Return the format version of data that `decode_envelope` accepts."""
    header = _HEADER.match(data)
    if header is None:
        return int(json.loads(data)["format"])
    return int(header[2])


def check_size(file_type: str, size: int) -> None:
    """Raise `SaveError` if `size` exceeds `MAX_BYTES`."""
    if size > MAX_BYTES:
        raise SaveError(f"This {file_type} has {size:,} bytes; the limit is {MAX_BYTES:,}.")


def create_corruption_error(file_type: str, cause: str) -> SaveError:
    """Return the error for a corrupt snapshot, slot or replay."""
    return SaveError(f"This {file_type} is damaged: {cause}. Use an earlier one.")


def pack_text(data: bytes) -> str:
    """Return `data` as zlib in Base64. Other threads run meanwhile."""
    return b64encode(zlib.compress(data, 1)).decode()


def unpack_text(text: str, max_size: int = MAX_BYTES) -> bytes:
    """Reverse `pack_text`, truncating at `max_size` bytes. Raise `SaveError` for invalid text."""
    try:
        return zlib.decompressobj().decompress(b64decode(text), max_size)
    except (zlib.error, ValueError, TypeError) as error:
        raise create_corruption_error("snapshot", "it cannot be decompressed") from error
