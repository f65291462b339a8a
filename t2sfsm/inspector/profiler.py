"""Observing states: their cost, which have ended, and which starve the states that they push."""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from math import ceil
from time import perf_counter
from typing import Any

from t2sfsm.game import Game
from t2sfsm.inspector.tree_rows import Row, state_name
from t2sfsm.machine import Deferred, StateMachine, describe
from t2sfsm.registry import is_ours
from t2sfsm.stage import Scene
from t2sfsm.states import Script

SAMPLE_SIZE = 200  # actors observed at once, as an observed state runs several times slower
SAMPLE_FRAMES = 30  # the duration of one sample, over which costs are averaged
_STARVATION_WARNING_FRAMES = 3


@dataclass
class _Starvation:
    """A state that has suspended itself above a state that it pushed, which thus cannot run."""

    machine: StateMachine
    parent: Any
    child: Any
    frame_count: int = 0
    pushing_frame_count: int = 0

    def generate_rows(self) -> Iterator[Row]:
        parent, child = state_name(self.parent), state_name(self.child)
        if self.pushing_frame_count == self.frame_count:
            yield Row(0, "warning", f"{parent} starves a new child every frame")
        else:
            yield Row(0, "warning", f"{parent} starves the {child} that it pushed")
        hint = "yield child" if isinstance(self.parent, Script) else "push_all([child, self])"
        yield Row(0, "ended", f"To run one: {hint}")


@dataclass
class _MachineRecord:
    weight: int  # the number of actors that this sample represents
    ended_states: deque[tuple[int, Any]] = field(default_factory=lambda: deque(maxlen=3))
    starvation: _Starvation | None = None

    def update_starvation(self, machine: StateMachine, state: Any, pushed: tuple[Any, ...]) -> None:
        """Record that `state` has suspended after pushing `pushed`, which is top first."""
        starvation = self.starvation
        if starvation is None and len(pushed) < 2:
            return
        is_still_top = bool(pushed) and type(pushed[0]) is type(state)
        children = []
        if is_still_top and (isinstance(state, Script) or not _is_library_state(state)):
            children = [child for child in pushed[1:] if type(child) is not Deferred]
        if (
            starvation is None
            or starvation.machine is not machine
            or starvation.parent is not state
        ):
            if not children:
                return
            starvation = _Starvation(machine, state, children[0])
        self.starvation = None
        if is_still_top:
            self.starvation = starvation
            starvation.parent = pushed[0]
            starvation.frame_count += 1
            starvation.pushing_frame_count += bool(children)


class Profiler:
    """An `Observer` of the top scene's machines, or of a rotating sample if there are many.

    Attributes:
        costs: Each state name with its seconds a frame, most expensive first.
        stride: The number of actors for each one that is observed.
    """

    keeps_awake = False

    def __init__(self, game: Game) -> None:
        self.costs: list[tuple[str, float]] = []
        self.stride = 1
        self._game = game
        self._records: dict[StateMachine, _MachineRecord] = {}
        self._seconds_by_name: dict[str, float] = defaultdict(float)
        self._start_times: list[float] = []
        self._frame_count = 0

    def begin_frame(self, selected: StateMachine | None) -> None:
        """Choose the machines to observe in the coming frame, which include `selected`."""
        sample_index, frame_index = divmod(self._frame_count, SAMPLE_FRAMES)
        if sample_index and not frame_index:
            totals = sorted(self._seconds_by_name.items(), key=lambda item: -item[1])
            self.costs = [(name, seconds / SAMPLE_FRAMES) for name, seconds in totals if seconds]
            self._seconds_by_name.clear()
        self._frame_count += 1
        self._start_times.clear()  # a state that raised has left its entry
        self._observe_only(self._choose_sample(sample_index, selected))

    def _choose_sample(
        self, sample_index: int, selected: StateMachine | None
    ) -> dict[StateMachine, int]:
        scenes = self._game.scenes
        weights: dict[StateMachine, int] = {self._game.machine: 0}
        weights |= {scene.machine: 1 for scene in scenes}
        for scene in scenes[:-1]:  # its actors cost nothing, and retain their records
            weights |= {actor.machine: 1 for actor in scene.actors[:SAMPLE_SIZE]}
        if selected is not None:
            weights[selected] = 0
        actors = self._game.scene.actors
        self.stride = stride = ceil(len(actors) / SAMPLE_SIZE) or 1
        return weights | {
            actor.machine: stride for actor in actors[sample_index % stride :: stride]
        }

    def _observe_only(self, weights: dict[StateMachine, int]) -> None:
        for machine in self._records.keys() - weights.keys():
            del self._records[machine]
            if machine.observer is self:
                machine.observe(None)
        self._observe_machines(weights)

    def _observe_machines(self, weights: dict[StateMachine, int]) -> None:
        for machine, weight in weights.items():
            # A machine has only one observer, and the profiler never displaces a trace.
            if machine.observer is None:
                machine.observe(self)
                self._records[machine] = _MachineRecord(weight)
            elif machine in self._records:
                self._records[machine].weight = weight

    def clear_records(self) -> None:
        """Discard the observations, which a load or a rewind has invalidated."""
        self._observe_only({})

    def before(self, machine: StateMachine, state: object) -> None:
        if isinstance(state, Scene) and state.machine not in self._records:  # pushed in this frame
            weights: dict[StateMachine, int] = {state.machine: 1}
            weights |= {actor.machine: 1 for actor in state.actors[:SAMPLE_SIZE]}
            self._observe_machines(weights)
        self._start_times.append(perf_counter())

    def after(
        self, machine: StateMachine, state: object, pushed: tuple[Any, ...], suspended: bool
    ) -> None:
        end_time = perf_counter()
        seconds = end_time - self._start_times.pop()
        record = self._records.get(machine.root)
        if record is not None:
            self._seconds_by_name[state_name(state)] += seconds * record.weight
            record.update_starvation(machine, state, pushed if suspended else ())
            if not pushed or not (_is_library_state(state) or type(state) in map(type, pushed)):
                record.ended_states.appendleft((self._game.frame, state))
        if self._start_times:  # exclude a branch's time from that of the state which stepped it
            self._start_times[-1] += seconds + perf_counter() - end_time

    def generate_annotations(
        self, machine: StateMachine, *, is_detailed: bool = False
    ) -> Iterator[Row]:
        """Yield rows for what the stack of `machine` cannot show: ended and starved states."""
        record = self._records.get(machine)
        if record is None:
            return
        starvation = record.starvation
        is_starved = starvation and starvation.frame_count >= _STARVATION_WARNING_FRAMES
        if starvation and is_starved and starvation.machine.top is starvation.parent:
            yield from starvation.generate_rows()
        is_idle = machine.is_idle()
        for frame, state in islice(record.ended_states, None if is_detailed else int(is_idle)):
            yield Row(0, "ended", describe(state), f"ended in frame {frame:,}")
        if is_idle and record.ended_states and not _is_library_state(record.ended_states[0][1]):
            yield Row(0, "ended", "For another frame: reserve_suspend(self)")


def _is_library_state(state: object) -> bool:
    return is_ours(type(state).__module__)
