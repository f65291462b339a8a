"""An actor that wraps a world which was written without this library."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from functools import lru_cache, partial
from inspect import signature
from operator import attrgetter
from typing import Any

from t2sfsm.machine import describe
from t2sfsm.registry import stored
from t2sfsm.stage.scene import Actor


@stored("thing pauses actors=_updated_actors? framebuffer?")
class Guest(Actor):
    """Run a sprite group or any other object in a scene, by calling its `update` and `draw`.

    The states of a `SpriteActor` in it receive the game's context.

    Args:
        thing: An object with `update(dt)` or `update()`, `draw(surface)`, or both. It is saved with
            the game. Either method may draw on `pygame.display.get_surface()`.
        pauses: Whether to skip `thing.update` while `game.modal` is true. The guest's own machine
            runs regardless, and so does that of a sprite whose dialogue is open.

    Raises:
        TypeError: If `thing` has neither method.
    """

    current_update = ContextVar[tuple[Any, list[Actor]] | None]("guest", default=None)
    """While a guest updates its `thing`: the context, and a list of the actors that have run."""
    framebuffer: Any = None
    """A copy of the display surface after the last update, if `thing.update` draws on it."""
    _updated_actors: tuple[Actor, ...] = ()  # those that ran in the last update of `thing`

    def __init__(self, thing: Any, *, pauses: bool = True) -> None:
        methods = getattr(thing, "update", None), getattr(thing, "draw", None)
        if isinstance(thing, type | dict | set) or not any(map(callable, methods)):
            raise TypeError(
                f"thing must be an object with update(dt) or draw(surface); got {describe(thing)}. "
                "For several sprites, use Guest(pygame.sprite.Group(sprites))."
            )
        super().__init__()
        self.thing = thing
        self.pauses = pauses

    @property
    def sprites(self) -> tuple[Any, ...]:
        """The sprites of `thing` if it is a group, and otherwise none."""
        get_sprites = getattr(self.thing, "sprites", None)
        if callable(get_sprites):
            return tuple(get_sprites())
        return ()

    def update(self, context: Any) -> None:
        super().update(context)
        if self.pauses and context.game.modal:
            speaker_ids = {id(capture.machine.owner) for capture in context.input.captures.values()}
            for actor in self._updated_actors:
                if id(actor) in speaker_ids:
                    actor.machine.update(context)
        elif hasattr(self.thing, "update"):
            context.game.display_capture.update_guest(
                self, partial(self._update_hosted_object, context)
            )

    def _update_hosted_object(self, context: Any) -> None:
        targets: tuple[Any, ...] = (self.thing,)
        if getattr(self.thing.update, "__module__", None) == "pygame.sprite":
            sprites = self.sprites
            if not _all_accept_dt(sprites):
                targets = sprites  # the group would pass `dt` to a sprite that takes no argument
        actors: list[Actor] = []
        try:
            with self.current_update.set((context, actors)):
                for target in targets:
                    self.call_update(target.update, context.dt)
        finally:
            if actors or self._updated_actors:
                self._updated_actors = tuple(actors)

    def draw(self, surface: Any) -> None:
        game = getattr(self.scene, "owner_game", None)
        if game is not None:
            game.display_capture.draw_guest(self, surface)
        elif hasattr(self.thing, "draw"):
            self.thing.draw(surface)

    @staticmethod
    def find_hosted_actors(actors: Iterable[Actor]) -> list[Actor]:
        """Return the sceneless actors that the guests among `actors` contain or have just run."""
        actors_by_machine = {}
        for guest in actors:
            if isinstance(guest, Guest):
                for member in (*guest._updated_actors, *guest.sprites, guest.thing):
                    if isinstance(member, Actor) and member.scene is None:
                        actors_by_machine[member.machine] = member
        return list(actors_by_machine.values())

    @staticmethod
    def call_update(update: Callable[..., object], dt: float) -> None:
        """Call a user's `update` with `dt`, or with no argument if it accepts none."""
        function = getattr(update, "__func__", update)
        argument_count = 1 + (function is not update)  # a bound method also receives `self`
        if hasattr(function, "__code__") and not _accepts_arguments(function, argument_count):
            update()
        else:
            update(dt)

    def __repr__(self) -> str:
        if self.name:
            return super().__repr__()
        return f"{type(self).__name__}({describe(self.thing)})"


def _all_accept_dt(sprites: Iterable[Any]) -> bool:
    """Return whether each sprite's `update` is a method that accepts one argument."""
    try:
        functions = set(map(attrgetter("update.__func__"), sprites))
    except AttributeError:
        return False
    return all(_accepts_arguments(function, 2) for function in functions)


@lru_cache(maxsize=256)
def _accepts_arguments(function: Callable[..., object], count: int) -> bool:
    try:
        signature(function).bind_partial(*range(count))
    except TypeError:
        return False
    return True
