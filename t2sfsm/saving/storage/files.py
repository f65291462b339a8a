"""File operations for a save directory. Every failure is raised as `SaveError`."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from t2sfsm import files
from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.envelope import check_size

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_LOCK_TIMEOUT_SECONDS = 10


def read_file(file_type: str, path: Path) -> bytes:
    """Return the contents of `path`. Errors call it a `file_type`, such as `"slot"`."""
    try:
        check_size(file_type, path.stat().st_size)
        return files.retry_on_permission_error(path, path.read_bytes)
    except OSError as error:
        cause = error.strerror or error
        raise SaveError(f"Cannot read the {file_type} {path}: {cause}.") from error


def write_atomically(path: Path, data: bytes) -> None:
    """Replace the contents of `path`, or raise `SaveError` and leave it unchanged."""
    with _convert_write_errors(path):
        files.write_atomically(path, data)


@contextmanager
def lock_directory(directory: Path) -> Iterator[None]:
    """Exclude other writers from `directory`, and delete the temporary files of killed writers."""
    with _convert_write_errors(directory):
        directory.mkdir(parents=True, exist_ok=True)
        with (directory / ".lock").open("ab") as lock_file:
            _acquire_lock(lock_file.fileno())
            for parent in (directory, directory / "pictures"):
                for path in parent.glob(files.TEMPORARY_FILE_PATTERN):
                    with suppress(OSError):
                        path.unlink()
            yield


def _acquire_lock(descriptor: int) -> None:
    """Lock a file until it is closed or the process ends.

    The filelock package installs an audit hook, which makes every `id()` call ten times slower.
    """
    deadline = time.monotonic() + _LOCK_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            if sys.platform == "win32":
                msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            else:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return
        except BlockingIOError, PermissionError:
            time.sleep(0.002)
        except OSError:  # the file system has no locks, and writes are still atomic
            return
    raise TimeoutError


@contextmanager
def _convert_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or str(error)
        if isinstance(error, TimeoutError):
            cause = "another instance of the game is writing there. Close it and try again"
        elif not isinstance(error.__cause__, PermissionError):  # that message has its own hint
            cause += ". Free some space or check the directory's permissions"
        raise SaveError(f"Cannot write {path}: {cause}. The existing file is unchanged.") from error
