"""Portable file names and atomic file writes."""

import os
import shutil
import stat
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from unicodedata import normalize

TEMPORARY_FILE_PATTERN = f".{'[0-9a-f]' * 16}.tmp"
"""The glob pattern of the files that `write_atomically` leaves if its process is killed."""

_RETRY_DELAYS = (0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.4)  # about one second in total


def fold_filename(name: str) -> str:
    """Return a key that is equal for file names that Windows or macOS does not distinguish."""
    return normalize("NFC", name).upper().casefold()


def retry_on_permission_error[T](path: str | os.PathLike[str], operation: Callable[[], T]) -> T:
    """Return `operation()`, retrying for a second while another program has `path` open.

    Windows raises `PermissionError` for a file that is open elsewhere. A virus scanner closes it
    within the retry period. Excel does not, so the final error names that cause.
    """
    for delay in _RETRY_DELAYS:
        try:
            return operation()
        except PermissionError as error:
            last_error = error
            time.sleep(delay)
    cause = (
        "it is open in another program, such as Excel or a virus scanner, or it is protected. "
        "Close it there, or check its permissions, and try again"
    )
    raise PermissionError(last_error.errno, cause, os.fspath(path)) from last_error


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace the contents of `path` with `data`, so that readers never see a partial file.

    Missing directories are created. Symbolic links and file permissions are preserved.

    Raises:
        OSError: The write failed, and the file is unchanged.
    """
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary_path = target.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        with temporary_path.open("xb") as file:
            with suppress(FileNotFoundError):  # a new file gets the default permissions
                shutil.copymode(target, temporary_path)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        retry_on_permission_error(target, lambda: os.replace(temporary_path, target))
    except BaseException:
        with suppress(OSError):
            temporary_path.chmod(stat.S_IWRITE)  # Windows does not delete a read-only file
        with suppress(OSError):
            temporary_path.unlink()
        raise
