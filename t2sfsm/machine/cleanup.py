"""Running clean-ups so that an exception in one does not skip the others."""

from collections.abc import Callable, Iterable
from typing import Any


def run_all(function: Callable[..., object], items: Iterable[Any], *args: object) -> None:
    """Call `function(item, *args)` for each item even if some raise, then raise the first error."""
    first_error: BaseException | None = None
    for item in items:
        try:
            function(item, *args)
        except BaseException as error:
            if first_error is None:
                first_error = error
            else:
                first_error.add_note(f"A later clean-up also failed: {error!r}")
    if first_error is not None:
        raise first_error
