"""Disabling the garbage collector during work that allocates many objects and no garbage."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def pause_collector() -> Iterator[None]:
    """Disable the cyclic collector in a `with` block.

    Its scans took 45% of a long Yarn compilation, and slow a large snapshot in the same way.
    """
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
