"""Finding the sprites and actors that are in no scene: those of a `Guest`, and tracked ones."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pygame.sprite import AbstractGroup, Sprite

from t2sfsm.stage import Actor

_MAX_DEPTH = 3  # enough for a world that has a list of groups


def find_members(root: Any, visited_ids: set[int]) -> Iterator[Any]:
    """Yield the sprites and sceneless actors that `root` is, contains, or names in its `update`.

    Args:
        root: A guest's `thing`, or a tracked object.
        visited_ids: The ids of the objects to skip. Those that are yielded are added to it.
    """
    objects = [root]
    for _ in range(_MAX_DEPTH + 1):
        children: list[Any] = []
        for obj in objects:
            if isinstance(obj, Actor | Sprite):
                is_in_scene = isinstance(obj, Actor) and obj.scene is not None
                if id(obj) not in visited_ids and not is_in_scene:
                    visited_ids.add(id(obj))
                    yield obj
            elif isinstance(obj, AbstractGroup):
                children += obj
            elif isinstance(obj, list | tuple | dict):
                items = obj.values() if isinstance(obj, dict) else obj
                # A tile map is a long list, and its first item shows that it contains no sprites.
                if isinstance(next(iter(items), None), Actor | Sprite | AbstractGroup):
                    children += items
            elif obj is root:
                children += getattr(obj, "__dict__", {}).values()
                children += _get_referenced_values(getattr(obj, "update", None))
        objects = children


def _get_referenced_values(function: Any) -> Iterator[Any]:
    """Yield the values of the globals and the closure variables that `function` uses."""
    if hasattr(function, "__code__"):
        yield from map(function.__globals__.get, function.__code__.co_names)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # the variable is not assigned yet
                yield cell.cell_contents
