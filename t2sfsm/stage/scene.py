"""`Actor` and `Scene`, which refer to each other."""

from collections.abc import Iterable
from functools import cached_property
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Protocol, Self, overload

from t2sfsm.machine import (
    SceneScheduler,
    State,
    StateMachine,
    Yieldable,
    describe,
    run_all,
    unwrap_entry,
)
from t2sfsm.registry import saveable, stored
from t2sfsm.stage.actor_update import UpdateProxy, has_custom_update, only_updates_machine
from t2sfsm.stage.class_checks import SetByInit, create_base_class_error, is_sprite_class
from t2sfsm.stage.scene_call import SceneCall
from t2sfsm.stage.time_scale import TimeScale, adopt_class_scale
from t2sfsm.states import Direct, find_held_actors, stop_actor, tweenable

if TYPE_CHECKING:
    from pygame import Surface
    from pygame.typing import ColorLike

_get_holder = attrgetter("holder")
_get_layer = attrgetter("layer")


@tweenable
@stored("machine scene parked_in=_paused_scenes?")
class Actor[ContextT = Any]:
    """A game object whose behaviour is the states on its `machine`.

    Subclass it, push states, and either add it to a scene or call its `update` from your own loop.
    Every subclass is saveable.
    """

    if TYPE_CHECKING:
        machine: StateMachine[ContextT, Self]
    else:
        machine = SetByInit()

    scene: Scene | None
    """The scene that the actor was last added to, or None after it is removed."""
    name = ""
    """The name by which `scene.find` and Yarn commands identify the actor."""
    layer: float = 0
    """The drawing order. Higher layers are drawn later, so on top."""
    time_scale = TimeScale()
    """The factor for the `context.dt` that the actor receives. At 0 it is not updated."""
    follows_scene_time = True
    """Whether `scene.time_scale` applies, which is false for a window or a HUD.

    A scene reads it when the actor starts, and whenever the scale changes.
    """
    supports_sprite = False
    """Whether the class may also derive from `pygame.sprite.Sprite`, as `SpriteActor` does."""
    has_base_update = False
    """Whether `update` also calls the `update` of a base class that is not an actor."""

    _time_scale = 1.0  # the initial `time_scale`; afterwards the machine stores it
    _paused_scenes: tuple[
        Scene, ...
    ] = ()  # the scenes with this actor that were left with `keep=True`

    def __init__(self) -> None:
        self.machine = StateMachine(self)  # type: ignore[arg-type]
        self.scene = None
        if self._time_scale != 1 or type(self)._time_scale != 1:
            self.machine.set_time_scale(vars(self).pop("_time_scale", self._time_scale))

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        if not cls.supports_sprite and is_sprite_class(cls):
            cause = "a plain Actor and a Sprite do not call each other's methods"
            raise create_base_class_error(cls, cause)
        adopt_class_scale(cls)
        saveable(cls)

    def _get_scale(self) -> float:
        try:
            return self.machine.time_scale
        except RuntimeError:  # a dataclass sets its fields before there is a machine
            return self._time_scale

    def _set_scale(self, scale: float) -> None:
        try:
            machine = self.machine
        except RuntimeError:
            if scale != self._time_scale:
                self._time_scale = scale
        else:
            machine.set_time_scale(scale)

    @only_updates_machine
    def update(self, context: ContextT) -> None:
        """Run one frame. A scene calls an override of this even while the actor only waits."""
        self.machine.update(context)

    def draw(self, surface: Surface) -> None:
        """Draw the actor. This must not modify anything, because a frame may not be drawn."""

    def action_at(self, point: tuple[int, int]) -> str | None:
        """Return the only action that a click at `point` presses, or None. Buttons override it."""
        return None

    def __repr__(self) -> str:
        if self.name:
            return f"{type(self).__name__}({self.name!r})"
        return type(self).__name__


class Transition(Protocol):
    """An animation that a scene plays when it is entered and when it is left."""

    def after(self, scenes: tuple[Scene, ...]) -> State:
        """Return a state that animates from an image of `scenes` to the scenes under that state."""


@tweenable
@stored(
    "machine background transition actors=_actors ending=_ending game=_game entered=_entered "
    "parking=_is_pausing? emptied=_cancelled_machines? suspended=_suspended? "
    "time_scale=_time_scale?"
)
class Scene(Yieldable[Any]):
    """A state that updates its own `machine` and then its actors, in the order added.

    Push it on `game.machine`, or yield it from a script to wait for its result. It pauses the
    scenes under it.

    Args:
        actors: The initial actors.
        background: A colour or image. Without one, the scene is drawn over the scenes under it.
        transition: The animation for entering and leaving the scene.
    """

    if TYPE_CHECKING:
        machine: StateMachine[Any, Self]
    else:
        machine = _actors = background = transition = SetByInit()

    can_save = True
    """Set this to False for a title screen or a menu, where a save would overwrite progress."""
    time_scale = TimeScale()
    """The factor for the `time_scale` of the scene's actors. Its own machine runs in real time."""

    _time_scale = 1.0
    _game: Any = None
    _entered = False
    _ending: tuple[object, Scene | None] | None = None  # the result and the successor
    _is_pausing = False  # whether that ending was requested with `keep=True`
    # After the scene has finished, these machines need new states before it can be entered again.
    _cancelled_machines: tuple[StateMachine, ...] | None = None
    _suspended: tuple[Direct, ...] = ()  # its directors' holds on actors that another scene runs

    def __init__(
        self,
        *actors: Actor,
        background: ColorLike | Surface | None = None,
        transition: Transition | None = None,
    ) -> None:
        self.machine = StateMachine(self)  # type: ignore[arg-type]
        self.background = background
        self.transition = transition
        self._actors: dict[StateMachine, Actor] = {}  # by machine, as an actor may be unhashable
        for actor in actors:
            self.add(actor)

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        adopt_class_scale(cls)
        saveable(cls)

    @property
    def owner_game(self) -> Any:
        """The game that last ran this scene, or None."""
        return self._game

    @owner_game.setter
    def owner_game(self, game: Any) -> None:
        self._game = game

    @property
    def was_entered(self) -> bool:
        """Whether the scene has started, or has started its entry transition."""
        return self._entered

    @property
    def was_closed(self) -> bool:
        """Whether the scene has finished and has not been entered again."""
        return self._cancelled_machines is not None

    def _get_scale(self) -> float:
        return self._time_scale

    def _set_scale(self, scale: float) -> None:
        if scale == self._time_scale:
            return
        if self._is_current():
            for machine, actor in self._actors.items():
                if actor.follows_scene_time == (machine.scene_scheduler is None):  # it has changed
                    self._adopt_actors((actor,))
        self._time_scale = scale
        if "_actors" in vars(self):  # a dataclass sets its fields before `__init__`
            self._scheduler.set_time_scale(scale)
            self._invalidate_holders()

    def _invalidate_holders(self) -> None:
        """Make the directors of this scene's actors recompute their time scales."""
        for machine in filter(_get_holder, self._actors):
            machine.invalidate_holder()

    def _is_current(self) -> bool:
        return self._game is not None and self._game.context.scene is self

    # Actors

    @property
    def actors(self) -> tuple[Actor, ...]:
        """The scene's actors, in the order added."""
        return tuple(self._actors.values())

    def add[ActorT: Actor](self, actor: ActorT) -> ActorT:
        """Add `actor`, and return it. An actor that is added during a frame starts in the next.

        Raises:
            TypeError: `actor` is not an `Actor`.
        """
        if not isinstance(actor, Actor):
            raise TypeError(
                f"actor must be an Actor instance; got {describe(actor)}. "
                "To run a state, push it on an actor: actor.machine.push(state)."
            )
        machine = actor.machine
        if machine not in self._actors:
            self._schedule_actor(actor, self._scheduler)
            self._actors[machine] = actor
            if _has_custom_draw(actor):
                self._drawn_actors[machine] = actor
            machine.revoke_stop()  # its running state may have just removed it
            if self._is_current():
                self._adopt_actors((actor,))
        actor.scene = self
        return actor

    def remove(self, actor: Actor) -> None:
        """Remove `actor` and run its clean-ups. It is not updated again, even in this frame."""
        machine = actor.machine
        if machine not in self._actors:
            return
        scheduler = self._scheduler
        scheduler.remove(self._update_proxies.pop(machine, machine))
        self._drawn_actors.pop(machine, None)
        del self._actors[machine]
        if machine.scene_scheduler is scheduler:
            machine.scene_scheduler = None
            machine.invalidate_holder()
        if actor._paused_scenes:
            self._remove_from_paused_scenes(actor)
        actor.scene = self._find_other_scene(actor)
        if actor.scene is None:
            stop_actor(machine, self._game and self._game.context)
        elif self._is_current():
            held_actors = find_held_actors(machine)
            self._adopt_actors(held for held in held_actors if held.machine in self._actors)

    def _find_other_scene(self, actor: Actor) -> Scene | None:
        """Return an active or paused scene that contains `actor`, which this one has removed."""
        entries = () if self._game is None else self._game.machine.entries
        for entry in (actor.scene, *reversed(entries), *actor._paused_scenes):
            if entry is not self:
                scene = unwrap_entry(entry)
                if isinstance(scene, Scene) and actor.machine in scene._actors:
                    return scene
        return None

    @overload
    def find(self, name: str) -> Actor | None: ...
    @overload
    def find[ActorT: Actor](self, name: str, actor_class: type[ActorT]) -> ActorT: ...
    def find(self, name: str, actor_class: type[Actor] | None = None) -> Actor | None:
        """Return the first actor whose `name` matches.

        Args:
            name: The actor's name.
            actor_class: If given, the actor must be an instance of this class, and must exist.

        Returns:
            The actor. Without `actor_class`, None if there is none.

        Raises:
            LookupError: `actor_class` is given, and no instance of it has that name.
        """
        matches = (actor for actor in self._actors.values() if actor.name == name)
        if actor_class is None:
            return next(matches, None)
        hint = ""
        for actor in matches:
            if isinstance(actor, actor_class):
                return actor
            hint = f" Class of the actor with that name: {type(actor).__name__}."
        raise LookupError(f"{describe(self)} has no {actor_class.__name__} named {name!r}.{hint}")

    def validate_actors(self) -> None:
        """Raise `TypeError` unless the loaded scene contains only actors."""
        for machine, actor in self._actors.items():
            if not isinstance(actor, Actor) or type(machine) is not StateMachine:
                raise TypeError(f"a scene contains {describe(actor)}, which is not an actor")

    # Updating

    def update(self, context: Any, machine: StateMachine) -> None:
        self._game = game = context.game
        if machine is not game.machine:
            return SceneCall(self).update(context, machine)
        if self._ending is None:
            if self._cancelled_machines is not None:
                self._validate_reentry(self._cancelled_machines)
                del self._cancelled_machines
            if not self._entered:
                self._entered = True
                if self.transition is not None:
                    machine.push_all([self.transition.after(game.scenes), self])
                    return
            machine.reserve_suspend(self)  # first, so that the scenes its actors push are above it
            if self._scheduler.is_stale:
                del self._scheduler
            scheduler = self._scheduler
            if context.scene is not self or self.machine.scheduler is not scheduler:
                context.scene._invalidate_holders()  # its scale no longer applies
                self._activate()
            elif self._time_scale != 1:  # `follows_scene_time` may have been set after `add`
                self._adopt_actors(member.owner for member in scheduler.added_members)
            context.scene = context.input.scene = self
            scheduler.run_pass(machine)
        if self._ending is not None and not machine.cancelling:
            self._end(context, machine, *self._ending)
        if len(machine.entries) > 1 and not machine.cancelling:
            for scene in reversed(game.scenes[:-1]):
                if scene._ending is not None:
                    scene._end_covered_scene(context, machine, *scene._ending)

    def _validate_reentry(self, machines: tuple[StateMachine, ...]) -> None:
        for machine in machines:
            if machine.is_idle() and (machine is self.machine or machine in self._actors):
                raise RuntimeError(
                    f"{describe(self)} has finished, which cancelled its states, so it cannot be "
                    "entered again. To return to a scene, leave it with "
                    "scene.replace(other, keep=True). To restart it, create a new one."
                )

    def _activate(self) -> None:
        """Take the actors back from the scenes that last ran them."""
        self._adopt_actors(self._actors.values())
        for actor in filter(attrgetter("_paused_scenes"), self._actors.values()):
            if self in actor._paused_scenes:
                self._remove_from_paused_scenes(actor)
                actor.scene = self
        if self._suspended:
            suspended_runs = self._suspended
            del self._suspended
            for run in suspended_runs:
                run.resume_hold()

    def _adopt_actors(self, actors: Iterable[Actor]) -> None:
        """Apply this scene's time to `actors`, and release them from directors in paused scenes."""
        scheduler = self._scheduler
        proxies = self._update_proxies
        for actor in actors:
            machine = actor.machine
            member = proxies.get(machine, machine)
            scene_scheduler = scheduler if actor.follows_scene_time else None
            if member.scheduler is not None and member.scene_scheduler is not scene_scheduler:
                member.invalidate()
            machine.scene_scheduler = member.scene_scheduler = scene_scheduler
            if machine.holder is not None:
                machine.invalidate_holder()
                self.suspend_foreign_hold(machine.holder)

    def suspend_foreign_hold(self, run: Direct) -> None:
        """Make `run` release its actor if its director is in another scene, which is paused."""
        scene = run.director
        if isinstance(scene, Actor) and scene.machine not in self._actors:
            scene = scene.scene
        if isinstance(scene, Scene) and scene is not self:
            run.suspend_hold()
            scene._suspended += (run,)

    def _remove_from_paused_scenes(self, actor: Actor) -> None:
        if self in actor._paused_scenes:
            actor._paused_scenes = tuple(
                scene for scene in actor._paused_scenes if scene is not self
            )

    # Ending

    def finish(self, result: object = None) -> None:
        """End the scene after this frame, run its clean-ups, and reply with `result`.

        If other scenes are above it, they continue to run.
        """
        if self._ending is None:
            self._ending = result, None

    def replace(self, scene: Scene, *, keep: bool = False) -> None:
        """Finish, and run `scene` instead. Its result becomes this scene's result.

        Args:
            scene: The successor.
            keep: Pause this scene instead of cancelling its states, so that entering it resumes it.

        Raises:
            TypeError: `scene` is not a `Scene`.
        """
        if not isinstance(scene, Scene):
            raise TypeError(f"scene must be a Scene instance; got {describe(scene)}.")
        if self._ending is None:
            self._ending = None, scene
            if keep:
                self._is_pausing = True

    def _end(
        self, context: Any, machine: StateMachine, result: object, successor: Scene | None
    ) -> None:
        machine.reply(result)
        machine.undo_push(self)
        previous_scenes = (*context.game.scenes, self)
        self._leave_scene(context, successor)
        transition = self.transition
        if successor is not None:
            machine.push(successor)
            successor._entered = True
            transition = successor.transition
        if transition is not None:
            machine.push(transition.after(previous_scenes))

    def _end_covered_scene(
        self, context: Any, machine: StateMachine, result: object, successor: Scene | None
    ) -> None:
        """End under other scenes, without a transition."""
        machine.replace_state(self, successor, result)
        if successor is not None:
            successor._entered = True
        current_scene = context.scene
        try:
            self._leave_scene(context, successor)
        finally:
            context.scene = current_scene

    def _leave_scene(self, context: Any, successor: Scene | None) -> None:
        if not vars(self).pop("_is_pausing", False):
            return self._close(context, successor)
        self._ending = None
        self._entered = False
        for machine, actor in self._actors.items():
            if self not in actor._paused_scenes:
                actor._paused_scenes += (self,)
            if successor is not None and machine in successor._actors:
                actor.scene = successor

    def on_cancel(self, context: Any, machine: StateMachine) -> None:
        if machine is context.game.machine:
            vars(self).pop("_is_pausing", None)
            self._close(context, None, includes_paused=True)

    def _close(self, context: Any, successor: Scene | None, includes_paused: bool = False) -> None:
        """Cancel the scene's machine, and those of its actors that are in no other scene."""
        context.scene = self
        self._ending = None
        self._entered = False
        game = context.game
        scenes = (game.global_scene, *game.scenes, successor)
        other_scenes = [scene for scene in scenes if scene is not None and scene is not self]
        machines: list[StateMachine] = [self.machine]
        for machine, actor in self._actors.items():
            self._remove_from_paused_scenes(actor)
            candidates = other_scenes if includes_paused else [*actor._paused_scenes, *other_scenes]
            owner_scenes = [scene for scene in candidates if machine in scene._actors]
            if owner_scenes:
                actor.scene = owner_scenes[-1]
            else:
                machines.append(machine)
        self._cancelled_machines = tuple(machine for machine in machines if not machine.is_idle())
        if self.can_save:  # a menu has no progress, so it can be entered again if it lost no states
            self._cancelled_machines = (self.machine, *self._cancelled_machines)
        machines = [machine for machine in machines if machine.backgrounds or not machine.is_idle()]
        run_all(StateMachine.cancel_with_backgrounds, machines, context)

    def draw(self, surface: Surface) -> None:
        """Draw the background, then the actors in order of `layer`."""
        background: Any = self.background
        if hasattr(background, "blit"):
            surface.blit(background, (0, 0))
        elif background is not None:
            surface.fill(background)
        for actor in sorted(self._drawn_actors.values(), key=_get_layer):
            actor.draw(surface)

    # These are derived from `_actors`, so saves omit them.

    @cached_property
    def _scheduler(self) -> SceneScheduler:
        scheduler = SceneScheduler([self.machine], self._time_scale)
        for actor in self._actors.values():
            self._schedule_actor(actor, scheduler)
        return scheduler

    def _schedule_actor(self, actor: Actor, scheduler: SceneScheduler) -> None:
        machine: StateMachine = actor.machine
        if has_custom_update(actor):
            self._update_proxies[actor.machine] = machine = UpdateProxy(actor)
        scheduler.add(machine)

    @cached_property
    def _update_proxies(self) -> dict[StateMachine, StateMachine]:
        """The machine that calls `update`, by the own machine of each actor that overrides it."""
        return {}

    @cached_property
    def _drawn_actors(self) -> dict[StateMachine, Actor]:
        return {
            machine: actor for machine, actor in self._actors.items() if _has_custom_draw(actor)
        }

    def __copy__(self) -> Self:
        return self  # so that `Sequence(a, scene)` runs the scene that its actors refer to

    def __repr__(self) -> str:
        return type(self).__name__


def _has_custom_draw(actor: Actor) -> bool:
    return getattr(actor.draw, "__func__", None) is not Actor.draw
