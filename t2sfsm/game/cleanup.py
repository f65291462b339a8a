"""Running every pending clean-up when a game closes."""

import gc
from collections.abc import Iterable
from functools import partial
from operator import call
from types import FunctionType, ModuleType
from typing import Any

from t2sfsm.game.scene_stack import SceneStack
from t2sfsm.machine import run_all
from t2sfsm.stage import Guest, Scene
from t2sfsm.states import stop_actor


def cancel_all_scenes(
    stack: SceneStack, roots: Iterable[object], fixtures: Iterable[object]
) -> None:
    """Cancel the scenes on `stack`, the suspended scenes, and the actors of their guests.

    Args:
        stack: The game's scenes.
        roots: The objects from which suspended scenes are reachable.
        fixtures: The objects not to search. They reference scenes that a load has discarded.
    """
    context, last_scene = stack.context, stack.top_scene
    suspended_scenes = _find_suspended_scenes(stack, roots, fixtures)
    actors = (actor for scene in (*stack.scenes, *suspended_scenes) for actor in scene.actors)
    hosted_actors = Guest.find_hosted_actors(actors)
    cleanups = [
        partial(stack.machine.cancel, context),
        *(partial(scene.on_cancel, context, stack.machine) for scene in suspended_scenes),
        *(partial(stop_actor, actor.machine, context) for actor in hosted_actors),
    ]
    stack.is_closing = True
    try:
        run_all(call, cleanups)
    finally:
        stack.is_closing = False
        context.scene = last_scene


def _find_suspended_scenes(
    stack: SceneStack, roots: Iterable[object], fixtures: Iterable[object]
) -> list[Scene]:
    """Return the game's unfinished scenes that are off the stack, searching data and closures."""
    visited_ids = set(map(id, fixtures))
    stacked_ids = set(map(id, stack.scenes))
    pending: list[Any] = list(roots)
    scenes = []
    for obj in pending:
        cls = type(obj)
        if id(obj) in visited_ids or issubclass(cls, (type, ModuleType)):
            continue
        visited_ids.add(id(obj))
        is_game_scene = issubclass(cls, Scene) and obj.owner_game is stack.context.game
        if is_game_scene and id(obj) not in stacked_ids and not obj.was_closed:
            scenes.append(obj)
        if cls is FunctionType:
            pending += obj.__closure__ or ()
        else:
            pending += filter(gc.is_tracked, gc.get_referents(obj))
    return scenes
