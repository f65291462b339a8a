"""An actor for programs that keep their sprites in groups."""

from typing import Any

import pygame

from t2sfsm.machine import call_with_time_scale
from t2sfsm.stage import Actor, Context, Guest, create_base_class_error, only_updates_machine
from t2sfsm.states import stop_actor

_OMITTED = sentinel("OMITTED")
_get_guest_update = Guest.current_update.get


class SpriteActor[ContextT = Any](Actor[ContextT], pygame.sprite.Sprite):  # type: ignore[misc]
    """Both an `Actor` and a `Sprite`. `group.update(dt)` passes `dt` as its context.

    List it before a sprite class of your own, as in `class Bat(SpriteActor, Entity)`. Its
    `__init__` then takes that class's arguments, and its `update` runs the machine and then that
    class's `update`. While it is in a scene, the scene updates it and its groups do not. Under a
    `Guest`, its states receive the game's context instead of `dt`.
    """

    supports_sprite = True

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        Actor.__init__(self)
        super(Actor, self).__init__(*args, **kwargs)

    def __init_subclass__(cls, **keywords: Any) -> None:
        _validate_base_order(cls)
        base_attributes: dict[str, Any] = {}
        for base in reversed(cls.__mro__[cls.__mro__.index(Actor) + 1 :]):
            if base.__module__ != pygame.sprite.__name__:
                base_attributes |= vars(base)
        cls.has_base_update = "update" in base_attributes
        if isinstance(base_attributes.get("_layer"), int | float):
            base_attributes.setdefault("layer", base_attributes["_layer"])
        for name in base_attributes.keys() & {"name", "layer", "draw"}:
            defining_class = next(base for base in cls.__mro__ if name in vars(base))
            if defining_class in (SpriteActor, Actor):  # its default would hide the user's value
                setattr(cls, name, base_attributes[name])
        super().__init_subclass__(**keywords)
        if vars(cls).get("__hash__") is None:  # `@dataclass` removes it, and a group requires it
            cls.__hash__ = cls.__hash__ or object.__hash__  # type: ignore[method-assign, truthy-function]

    @only_updates_machine
    def update(self, context: Any = _OMITTED, /, *args: Any, **kwargs: Any) -> None:
        """Run one frame. The context is the first argument, or the one named `dt` or `context`."""
        if context is _OMITTED:
            self._update_in_host((), kwargs)
        elif self.scene is not None or self.has_base_update or _get_guest_update():
            self._update_in_host((context, *args), kwargs)
        else:
            self.machine.update(context)

    def _update_in_host(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        machine = self.machine
        guest_update = _get_guest_update()
        if self.scene is not None and not machine.is_scene_updating and not self.scene.was_closed:
            return self._reject_group_update()
        context: Any = args[0] if args else kwargs.get("dt", kwargs.get("context"))
        if guest_update is not None and (context is None or isinstance(context, int | float)):
            self._update_in_guest(*guest_update, context)
        else:
            machine.update(context)
        if not self.has_base_update:
            return
        base_update = super(Actor, self).update
        if machine.is_scene_updating and isinstance(context, Context):
            Guest.call_update(base_update, context.dt)
        elif guest_update is not None and len(args) == 1 and not kwargs:
            Guest.call_update(base_update, context)
        else:
            base_update(*args, **kwargs)

    def _update_in_guest(self, context: Any, updated_actors: list[Actor], dt: float | None) -> None:
        """Update the machine with the game's context, for the `dt` that the guest passed."""
        updated_actors.append(self)
        if self.machine.holder is not None:
            context.scene.suspend_foreign_hold(self.machine.holder)
        if dt is None or dt == context.dt:
            self.machine.update(context)
        else:
            call_with_time_scale(self.machine.update, context, dt / context.dt)

    def _reject_group_update(self) -> None:
        """Ignore a group's call, or raise if an overriding `update` has already run for it."""
        if type(self).update is not SpriteActor.update:
            raise RuntimeError(
                f"{self!r} is updated by its scene and by a group, so its update() runs twice a "
                "frame. Remove it from the scene, or from the group that you update."
            )

    def add_internal(self, group: Any) -> None:
        super().add_internal(group)
        self.machine.is_removed = False  # a killed sprite may be reused

    @property
    def _layer(self) -> float:
        """The name under which `LayeredUpdates` reads and writes `layer`."""
        return self.layer

    @_layer.setter
    def _layer(self, layer: float) -> None:
        self.layer = layer

    def draw(self, surface: pygame.Surface) -> None:
        """Blit `image` at `rect`, if the sprite has both."""
        image, rect = self.image, self.rect
        if image is not None and rect is not None:
            surface.blit(image, rect)

    def kill(self) -> None:
        """Remove the sprite from all groups and scenes, and run its clean-ups."""
        super().kill()
        while self.scene is not None:
            self.scene.remove(self)
        stop_actor(self.machine, self.machine.context)


def _validate_base_order(cls: type) -> None:
    """Raise `TypeError` if a sprite class before `SpriteActor` would not call its methods."""
    for method_name in ("__init__", "update", "kill"):
        for base in cls.__mro__[: cls.__mro__.index(SpriteActor)]:
            code = getattr(vars(base).get(method_name), "__code__", None)
            if code is None:
                continue
            if issubclass(base, Actor):
                if not {"SpriteActor", "Actor"}.isdisjoint(code.co_names):
                    break  # it calls the base method explicitly
            elif issubclass(base, pygame.sprite.Sprite) and "super" not in code.co_names:
                cause = f"{base.__name__}.{method_name} does not call that of SpriteActor"
                raise create_base_class_error(cls, cause)
