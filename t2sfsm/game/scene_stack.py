"""The machine that runs a game's scenes, and the actors that follow the top scene."""

from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import pygame

from t2sfsm.game.drawing.transitions import draw_stack
from t2sfsm.machine import StateMachine
from t2sfsm.registry import stored
from t2sfsm.stage import Actor, Context, Scene

active_game = ContextVar[Any]("active_game", default=None)
"""The game that is running a frame, drawing, loading or closing."""


@stored()
class Popup(Scene):
    """Subclass this for a scene that the player can close without loss, such as a pause menu.

    Global actors do not run in it. When the game quits, it is finished before `AutoSave` saves.
    """

    can_save = False


class SceneStack:
    """The scenes of one game, and the callbacks that wait for the end of the frame.

    Attributes:
        machine: The machine whose states are the scenes and their transitions.
        global_scene: The container of the global actors. It never runs: each of its actors is also
            a member of the top scene.
        is_closing: Whether all scenes are being cancelled, during which nothing can be saved.
        draw_count: The number of calls of `draw`.
    """

    def __init__(self, context: Context) -> None:
        self.context = context
        self.machine: StateMachine[Any, Any] = StateMachine(context.game)
        self.push_scene(context.scene)
        self.global_scene = Scene()
        self.global_scene.owner_game = context.game
        self.is_closing = False
        self.draw_count = 0
        self._callbacks: deque[Callable[[], object]] = deque()
        self._startup_actors: list[Actor] = []
        self._synchronized_top: object = None  # `machine.top` when the global actors last moved

    @property
    def scenes(self) -> tuple[Scene, ...]:
        """The scenes on `machine`, bottom first."""
        return tuple(state for state in reversed(self.machine.stack) if isinstance(state, Scene))

    @property
    def top_scene(self) -> Scene:
        """The top scene, or the last one that ran if all have finished."""
        top = self.machine.top
        if isinstance(top, Scene):
            return top
        return (self.context.scene, *self.scenes)[-1]

    @property
    def is_in_playthrough(self) -> bool:
        """Whether any scene holds progress, which is false at a title screen."""
        return any(scene.can_save and not isinstance(scene, Popup) for scene in self.scenes)

    @property
    def can_save(self) -> bool:
        """Whether the top scene allows saving and, if it is a popup, so do those that it covers."""
        for scene in reversed(self.scenes):
            if not (scene.can_save and isinstance(scene, Popup)):
                return scene.can_save
        return False

    def update(self) -> None:
        """Update the top scene or transition for one frame."""
        context = self.context
        previous_scene = context.scene
        if self.global_scene.actors and self.machine.top is not self._synchronized_top:
            self._move_global_actors(previous_scene)  # the stack was changed between frames
        self.machine.update(context)
        context.frame += 1
        if self.global_scene.actors and self.machine.top is not self._synchronized_top:
            self._move_global_actors(previous_scene)
        if context.input.has_new_press and not isinstance(self.machine.top, Scene):
            context.input.carry_over_press("skip")  # the transition may lead to a cutscene

    def draw(self, surface: pygame.Surface) -> None:
        """Draw the visible scenes and transitions over the contents of `surface`."""
        self.draw_count += 1
        with active_game.set(self.context.game):
            draw_stack(self.machine.stack, surface)

    def find_action_at(self, point: tuple[int, int]) -> str | None:
        """Return the action of the top scene's last button actor that covers `point`, if any."""
        actions = (actor.action_at(point) for actor in reversed(self.top_scene.actors))
        return next(filter(None, actions), None)

    def call_between_frames(self, callback: Callable[[], object]) -> None:
        """Call `callback` now, or queue it for `run_callbacks` if a frame is running."""
        if self.machine.updating:
            self._callbacks.append(callback)
        else:
            callback()

    def run_callbacks(self) -> None:
        """Call the callbacks that were queued during the frame."""
        while self._callbacks:
            self._callbacks.popleft()()

    def push_scene(self, scene: Scene) -> None:
        """Push `scene` between frames, so that it can be drawn before its first update."""
        scene.owner_game = self.context.game
        self.machine.push(scene)

    def replace_machine(self, machine: StateMachine, global_scene: Scene) -> None:
        """Use the machine and the global actors of a loaded snapshot."""
        self.machine = machine
        self.global_scene = global_scene
        self._synchronized_top = None

    def add_global_actor(self, actor: Actor) -> None:
        """Add `actor` to `global_scene`, and to the top scene unless that is a title or a menu."""
        self.global_scene.add(actor)
        actor.follows_scene_time = False  # or a time scale of 0 would disable the pause key
        if not self.context.frame and active_game.get() is not self.context.game:
            self._startup_actors.append(actor)
        self._move_global_actors(self.context.scene)

    def remove_playthrough_actors(self) -> None:
        """Remove the global actors that were added after start-up."""
        startup_ids = set(map(id, self._startup_actors))
        for actor in self.global_scene.actors:
            if id(actor) not in startup_ids:
                self.global_scene.remove(actor)

    def _move_global_actors(self, previous_scene: Scene) -> None:
        self._synchronized_top = self.machine.top
        scene = self.top_scene
        for actor in self.global_scene.actors:
            if actor.scene is None:  # user code has removed it from its scene
                self.global_scene.remove(actor)
            elif self.is_in_playthrough and not isinstance(scene, Popup):
                scene.add(actor)
                if scene is self.machine.top:  # until then, a transition draws it in both scenes
                    for other_scene in (previous_scene, *self.scenes):
                        if other_scene is not scene:
                            other_scene.remove(actor)
