"""What counts as a state, and the base classes that opt a state into special handling."""

import inspect
from annotationlib import Format
from collections.abc import Generator
from typing import Any, Protocol

from t2sfsm.machine.errors import describe

# The types that have passed `validate_state`. A lookup takes 20 ns and a validation 10 µs.
state_types: set[type] = set()
# The classes that list `Sleeping` among their direct bases.
sleeping_types: set[type] = set()


class StateOf[ContextT, MachineT](Protocol):
    """A state that runs on a `MachineT`. `State` is this protocol for `StateMachine`."""

    def update(self, context: ContextT, machine: MachineT, /) -> None: ...


class Observer(Protocol):
    """A listener for every state that a machine, or one of its branches, runs."""

    keeps_awake: bool
    """Whether the machine must not sleep, so that the observer sees every frame of a wait."""

    def before(self, machine: Any, state: object) -> None:
        """Handle `state`, which was popped from `machine` and is about to run."""

    def after(self, machine: Any, state: object, pushed: tuple[Any, ...], suspended: bool) -> None:
        """Handle `state`, which returned and left `pushed` (top first) on the stack."""


class HasBranches:
    """The part of `t2sfsm.states.Branching` that machines and tools depend on."""

    branches: tuple[Any, ...] = ()
    """The machines that a started run updates. Their `parent` is the run's machine."""


class Sleeping:
    """Base class that lets a scene skip the frames in which a state would only wait.

    It is a guarantee about `update`, so it is not inherited: a subclass runs in every frame unless
    it also lists `Sleeping` among its direct bases. A state is first queried after it has run and
    suspended itself.
    """

    __slots__ = ()
    tracks_start = False
    """Whether `frames_to_sleep` returns 0 until the state has run, and so can be called earlier."""

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if Sleeping in cls.__bases__:
            sleeping_types.add(cls)

    def frames_to_sleep(self) -> float:
        """Return how many of the next updates would only count and call `reserve_suspend(self)`.

        A fraction is rounded down. Return `math.inf` to sleep until `machine.wake()` is called.
        """
        raise NotImplementedError

    def skip_frames(self, frames: int) -> None:
        """Apply the counting of `frames` skipped updates. The default does nothing."""


class Yieldable[ReplyT = Any]:
    """Base class that lets a script write `reply = yield from state`.

    That is the same as `reply = yield state`, but a type checker infers `ReplyT` for `reply`.
    """

    __slots__ = ()

    def __iter__(self) -> Generator[Any, Any, ReplyT]:
        reply: ReplyT = yield self
        return reply


class DroppedOnError:
    """Base class for a state that cannot run again after it has raised, such as a generator.

    The machine leaves it off the stack, whereas it restores any other state that raises.
    """

    __slots__ = ()


def validate_state(state: Any) -> None:
    """Raise `TypeError`, with the corrected call, unless a machine can run `state`."""
    if type(state) in state_types:
        return
    problem = _diagnose_state(state)
    if problem is not None:
        raise TypeError(problem)
    if hasattr(type(state), "update"):
        state_types.add(type(state))


def is_state(candidate: object) -> bool:
    """Return whether a machine can run `candidate`."""
    return type(candidate) in state_types or _diagnose_state(candidate) is None


def _diagnose_state(state: Any) -> str | None:
    """Return why `state` is not a state, or None if it is one."""
    if state is None:
        return "None is not a state. Push an instance, as in push(Wait(1)); is a return missing?"
    if isinstance(state, type):
        return f"{state.__name__} is a class. Push an instance: push({state.__name__}())."
    if inspect.isgenerator(state):
        name = state.__name__
        return f"A generator is not a state. Mark {name} with @script, then push({name}())."
    if isinstance(state, list | tuple):
        return "A list is not a state. Use push_all([...]) or Sequence(*states)."
    update: Any = getattr(state, "update", None)
    if update is None and callable(state):
        name = getattr(state, "__name__", "function")
        return f"{name} is a function. For a script, push({name}()); otherwise push(Call({name}))."
    if inspect.isgeneratorfunction(update) or inspect.iscoroutinefunction(update):
        return (
            f"{type(state).__name__}.update is a generator or coroutine, so it would never run. "
            "Write `@script` over `def name(context, machine): ...` and push(name())."
        )
    try:
        inspect.signature(update, annotation_format=Format.FORWARDREF).bind("context", "machine")
    except TypeError, ValueError:
        return f"{describe(state)} is not a state. Give it `def update(self, context, machine)`."
    return None
