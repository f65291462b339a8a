"""A snapshot that has been captured from the game and is encoded later."""

import sys
from collections.abc import Callable
from compression import zstd
from itertools import count
from threading import RLock
lazy import ctypes

from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.encoder import Encoder
from t2sfsm.saving.storage.executor import submit_write

_SNAPSHOTS_PER_TRIM = 64  # about one minute of rewind history
_snapshot_numbers = count(1)


class PendingSnapshot:
    """A captured snapshot. It is encoded once, by whichever thread first needs its bytes.

    Until then it keeps the captured objects alive.
    """

    def __init__(self, encoder: Encoder, write: Callable[[], bytes]) -> None:
        """`write` returns the bytes for what `encoder` has collected. It must not read the game."""
        self.value_count = encoder.count_values()
        self._write: Callable[[], bytes] | None = write
        self._lock = RLock()
        self._data = b""
        self._compressed = b""
        self._error_message = ""

    def get_data(self) -> bytes:
        """Return the snapshot, or raise `SaveError` if it cannot be encoded."""
        with self._lock:
            if self._write is not None:
                try:
                    self._data = self._write()
                except SaveError as error:  # its traceback would keep the objects alive
                    self._error_message = str(error)
                self._write = None
            if self._error_message:
                raise SaveError(self._error_message)
            return self._data or zstd.decompress(self._compressed)

    def get_compressed(self) -> bytes:
        """Return the compressed snapshot, and free the uncompressed one."""
        with self._lock:
            if not self._compressed:
                self._compressed, self._data = compress_in_memory(self.get_data()), b""
            return self._compressed

    def compress_in_background(self) -> None:
        """Start encoding and compressing on the writer thread."""

        def compress_snapshot() -> None:
            self.get_compressed()  # the future must not retain the result
            if next(_snapshot_numbers) % _SNAPSHOTS_PER_TRIM == 0:
                _release_free_memory()

        submit_write(compress_snapshot)


def compress_in_memory(snapshot: bytes) -> bytes:
    """Compress for `zstd.decompress`. It takes a fifth of the time of zlib, which files use."""
    return zstd.compress(snapshot, 1)


def _release_free_memory() -> None:
    """Return free heap pages to the system. glibc retains those of the images that loads free."""
    if sys.platform == "linux":
        trim = getattr(ctypes.CDLL(None), "malloc_trim", None)  # musl has none
        if trim is not None:
            trim(0)
