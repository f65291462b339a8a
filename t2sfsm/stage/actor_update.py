"""How a scene runs an actor that overrides `update`."""

from collections.abc import Callable, Generator
from typing import Any

from t2sfsm.machine import HasIterator, StateMachine

_machine_only_updates: set[object] = set()


def only_updates_machine[MethodT: Callable[..., None]](update: MethodT) -> MethodT:
    """Mark an actor's `update` method as equivalent to updating its machine.

    A scene then schedules the machine directly, so the actor can sleep. An override is not marked.
    """
    _machine_only_updates.add(update)
    return update


def has_custom_update(actor: Any) -> bool:
    """Return whether a scene must call `actor.update` in every frame."""
    function = getattr(actor.update, "__func__", None)
    return actor.has_base_update or function not in _machine_only_updates


class CallActorUpdate(HasIterator):
    """A state that calls its owner's `update` in every frame, in the owner's time."""

    __slots__ = ("_actor",)

    def __init__(self, actor: Any) -> None:
        self._actor = actor

    def update(self, context: Any, machine: StateMachine) -> None:
        self.call_update(context)
        machine.reserve_suspend(self)

    def call_update(self, context: Any) -> None:
        actor_machine = self._actor.machine
        actor_machine.is_scene_updating = True
        try:
            if actor_machine.time_scale == 1.0 == actor_machine.applied_scale:
                self._actor.update(context)
            else:
                actor_machine.call_in_scaled_time(self._actor.update, context)
        finally:
            actor_machine.is_scene_updating = False

    def get_iterator(self, machine: StateMachine) -> Generator[None]:
        actor = self._actor
        actor_machine = actor.machine
        while actor.supports_sprite:
            self.call_update(machine.context)
            yield None
        while True:
            if actor_machine.is_compound:
                self.call_update(machine.context)
            else:
                actor.update(machine.context)
            yield None

    def __repr__(self) -> str:
        return f"{type(self._actor).__name__}.update"


class UpdateProxy(StateMachine):
    """The machine that a scene schedules in place of `actor.machine`, to call `actor.update`."""

    __slots__ = ()

    def __init__(self, actor: Any) -> None:
        super().__init__(actor)
        self.push(CallActorUpdate(actor))

    def annotate_error(self, error: BaseException, state: object) -> None:
        """Add no note, because this stack is not the actor's."""
