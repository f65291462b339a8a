"""The checks of loaded objects, and the adaptation of scripts and stories to edited code."""

from collections.abc import Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from t2sfsm.machine import StateMachine
from t2sfsm.registry import Adaptable, ResumePointLost, SaveError
from t2sfsm.saving.codec.decoder import Decoder
from t2sfsm.saving.codec.kinds.standard import KINDS_BY_TYPE
from t2sfsm.saving.codec.plans import concatenate
from t2sfsm.stage import Scene


class ContentChanged(SaveError):
    """An update removed the resume point of a script or story in the save.

    Attributes:
        changes: A sentence for each such resume point. A load with `restart=True` restarts them.
    """

    def __init__(self, changes: list[str]) -> None:
        hint = "Load with restart=True to restart those scripts or nodes."
        super().__init__("\n".join([*changes, hint]))
        self.changes = changes


class Restarts(NamedTuple):
    """The scripts and nodes that have lost their resume points."""

    parts: list[Adaptable]
    lowest_states: list[tuple[StateMachine, Any]]
    """The lowest of them on each machine."""

    def run(self, context: object) -> None:
        """Restart them, and cancel the states above them."""
        for part in self.parts:  # This is first, so that no cancellation resumes a lost script.
            part.restart_after_update()
        for machine, state in self.lowest_states:
            if any(pending is state for pending in machine.stack):  # Its branch may be cancelled.
                machine.unwind(state, context)


def validate_structure(decoder: Decoder) -> None:
    """Check the invariants that the library relies on. User fields may contain anything."""
    for scene in decoder.get_instances(Scene):
        scene.validate_actors()
    machines = decoder.get_instances(StateMachine)
    states = concatenate(map(attrgetter("entries"), machines))
    for cls, state in dict(zip(map(type, states), states, strict=True)).items():
        if cls in KINDS_BY_TYPE or not hasattr(state, "update"):
            raise TypeError(f"a stack contains a {cls.__name__}, which is not a state")
    acyclic: set[StateMachine] = set()
    for machine in filter(attrgetter("parent"), machines):
        ancestors: set[StateMachine] = set()
        while machine.parent is not None and machine not in acyclic:
            if machine in ancestors:
                raise ValueError("a machine is its own branch")
            ancestors.add(machine)
            machine = machine.parent
        acyclic |= ancestors


def adapt_resume_points(
    decoder: Decoder, stories: list[Any], adaptations: list[str], *, restart: bool
) -> Restarts:
    """Adapt loaded scripts and stories to the current code.

    Raises:
        ContentChanged: A resume point is lost, `restart` is false, and no restartable script is
            at or below it.
    """
    lost, messages = {}, {}
    for part in [*stories, *decoder.get_instances(Adaptable)]:
        try:
            adaptations += part.adapt_to_update()
        except ResumePointLost as error:
            lost[id(part)], messages[id(part)] = part, error.args
    if not lost:
        return Restarts([], [])
    lowest_states = []
    restarted_ids: set[int] = set()
    cancelled_ids: set[int] = set()
    for machine in decoder.get_instances(StateMachine):
        stack = machine.stack
        positions = [position for position, state in enumerate(stack) if id(state) in lost]
        if not positions:
            continue
        state = stack[positions[-1]]
        lowest_states.append((machine, state))
        if restart or state.can_restart(stack[positions[-1] + 1 :]):
            restarted_ids.add(id(state))
            cancelled_ids.update(map(id, _iter_nested_states(stack[: positions[-1]])))
    changes = [" ".join(messages[key]) for key in lost if key not in restarted_ids | cancelled_ids]
    if changes and not restart:
        raise ContentChanged(list(dict.fromkeys(changes)))
    adaptations += (f"{messages[key][0]} It restarts." for key in lost if key not in cancelled_ids)
    return Restarts(list(lost.values()), lowest_states)


def _iter_nested_states(states: Any) -> Iterator[Any]:
    """Yield `states`, and the states of the branches that they run."""
    for state in states:
        yield state
        for branch in getattr(state, "branches", ()):
            yield from _iter_nested_states(branch.stack)
