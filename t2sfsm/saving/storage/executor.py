"""The thread that encodes snapshots and writes files, so that no frame waits for either."""

import atexit
import os
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from t2sfsm.saving.codec.envelope import WRITER_THREAD_NAME

# A game that is stepped at full speed can submit work faster than any disk completes it.
_MAX_PENDING_WRITES = 32

_pending_writes: deque[Future[None]] = deque()
deferred_submissions: list[Callable[[], object]] = []
"""Functions that submit a write that is due. A wait for writes calls them, and so does exit."""


@cache
def _get_executor() -> ThreadPoolExecutor:
    # One worker runs the writes of all games in submission order. Python joins it at exit.
    return ThreadPoolExecutor(max_workers=1, thread_name_prefix=WRITER_THREAD_NAME)


def submit_write(write: Callable[[], None]) -> Future[None]:
    """Run `write` on the writer thread, after all previously submitted writes.

    Args:
        write: It must not read anything that the game thread modifies.

    Returns:
        A future that has any exception that `write` raises.
    """
    while len(_pending_writes) >= _MAX_PENDING_WRITES:
        _pending_writes.popleft().exception()
    try:
        future = _get_executor().submit(write)
    except RuntimeError:  # the interpreter is exiting, as in an `atexit` handler
        write()
        future = Future()
        future.set_result(None)
    _pending_writes.append(future)
    return future


def wait_for_writes() -> None:
    """Block until all submitted and deferred writes have completed."""
    for submit in tuple(deferred_submissions):
        submit()
    while _pending_writes:
        _pending_writes[0].exception()
        _pending_writes.popleft()


def has_pending_writes() -> bool:
    """Return whether any submitted write has not completed."""
    return bool(_pending_writes) and not _pending_writes[-1].done()


atexit.register(wait_for_writes)
if hasattr(os, "register_at_fork"):  # a forked process inherits the executor without its thread
    os.register_at_fork(before=wait_for_writes, after_in_child=_get_executor.cache_clear)
