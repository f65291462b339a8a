"""The machine's exceptions, and labels for states and owners in messages."""

from collections.abc import Sequence

_MAX_LISTED_STATES = 8
_MAX_LABEL_LENGTH = 160


class RunawayError(RuntimeError):
    """A machine ran more than `max_steps` states in one update, or exceeded `max_depth`."""


def describe(subject: object) -> str:
    """Return a short label for a state or an owner. This never raises, even if `repr` does."""
    if type(subject).__repr__ is object.__repr__:
        return type(subject).__name__
    try:
        label = repr(subject)
    except Exception:
        return type(subject).__name__
    if len(label) > _MAX_LABEL_LENGTH:
        return label[: _MAX_LABEL_LENGTH - 1] + "…"
    return label


def explain(error: BaseException) -> str:
    """Return the message of `error` and the state that raised it, without a traceback."""
    return "\n".join([str(error), *getattr(error, "__notes__", ())[:1]])


def describe_owner(owner: object) -> str:
    if owner is None:
        return "a machine with no owner"
    return describe(owner)


def format_location(state: object, owner: object, stack: Sequence[object]) -> str:
    """Return the note for an exception that `state` raised."""
    labels = [describe(pending) for pending in stack[:_MAX_LISTED_STATES]]
    if len(stack) > _MAX_LISTED_STATES:
        labels.append(f"and {len(stack) - _MAX_LISTED_STATES:,} more")
    listing = ", ".join(labels) or "empty"
    return (
        f"In state {describe(state)} of {describe_owner(owner)}. Its stack, top first: {listing}."
    )


def create_reentry_error(owner: object) -> RuntimeError:
    return RuntimeError(
        f"The machine of {describe_owner(owner)} is already updating. "
        "To run a child state, push it: machine.push_all([child, self])."
    )


def create_step_error(owner: object, max_steps: int, recent: Sequence[object]) -> RunawayError:
    return RunawayError(
        f"{describe_owner(owner)} ran {max_steps:,} states in one update, repeating "
        f"{_list_distinct(recent)}. To continue in the next frame, a state calls "
        "machine.reserve_suspend(self), not machine.push(self), and a loop must contain a state "
        "that suspends. If this many steps are intended, increase machine.max_steps."
    )


def create_depth_error(owner: object, max_depth: int, stack: Sequence[object]) -> RunawayError:
    return RunawayError(
        f"The stack of {describe_owner(owner)} is deeper than {max_depth:,}, repeating "
        f"{_list_distinct(stack[:100])}. push(child) followed by reserve_suspend(self) leaves one "
        "more child under the state in every frame; to call a child, write "
        "push_all([child, self]). If this depth is intended, increase machine.max_depth."
    )


def _list_distinct(states: Sequence[object]) -> str:
    labels = [*dict.fromkeys(map(describe, states))]
    return ", ".join(labels[:_MAX_LISTED_STATES])
