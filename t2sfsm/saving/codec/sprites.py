"""The plans of pygame's sprites and groups."""

from collections.abc import Iterable
from typing import Any

from pygame.sprite import AbstractGroup, Sprite

from t2sfsm.saving.codec.plans import Fields, Plan


class SpritePlan(Plan):
    """The plan of a `Sprite` subclass."""

    def __init__(self, cls: Any, name: str) -> None:
        super().__init__(cls, name)
        self.has_identity = True
        # `image` and `rect` are properties over private attributes.
        self.rebuilt |= {f"_Sprite__{name}" for name in self.rebuilt & {"image", "rect"}}
        self.skipped |= self.rebuilt

    def finish(self, instances: list[Any]) -> None:
        for groups in map(_get_groups, instances):
            if type(groups) is not dict or not all(isinstance(x, AbstractGroup) for x in groups):
                raise TypeError("a sprite's groups are not groups")


class GroupPlan(Plan):
    """The plan of a sprite group. It omits the rectangles in which the group last drew."""

    def __init__(self, cls: Any, name: str) -> None:
        super().__init__(cls, name)
        self.has_identity = self.gets_state = True
        self.transient = {"lostsprites", "_use_update"}
        self.skipped |= self.transient

    def _get_state(self, instance: Any) -> Fields:
        return self.get_attributes(instance) | {"spritedict": tuple(instance.spritedict)}

    def finish(self, instances: list[Any]) -> None:
        for group in instances:
            if type(group.spritedict) is not tuple:
                raise TypeError("a group's sprites are not a tuple")
            group.spritedict = dict.fromkeys(group.spritedict, getattr(group, "_init_rect", None))
            if not all(isinstance(sprite, Sprite) for sprite in group.sprites()):
                raise TypeError("a group contains an object that is not a sprite")
            group.lostsprites = []
            if hasattr(group, "repaint_rect"):
                group._use_update = False  # a LayeredDirty then redraws everything once


def _get_groups(sprite: Sprite) -> Any:
    return getattr(sprite, "_Sprite__g", {})


def create_plan(cls: type, name: str) -> Plan:
    """Return the plan of `cls`, whose saved name is `name`."""
    if issubclass(cls, AbstractGroup):
        return GroupPlan(cls, name)
    if issubclass(cls, Sprite):
        return SpritePlan(cls, name)
    return Plan(cls, name)


def get_memberships(objects: list[Any]) -> list[tuple[Sprite, Any]]:
    """Return (sprite, group) pairs for the sprites among `objects` and in groups among them."""
    sprites: list[Any] = []
    for value in objects:
        if isinstance(value, Sprite):
            sprites.append(value)
        elif isinstance(value, AbstractGroup):
            sprites += value.sprites()
    return [(sprite, group) for sprite in dict.fromkeys(sprites) for group in _get_groups(sprite)]


def remove_stale_memberships(memberships: list[tuple[Sprite, Any]], loaded: Iterable[Any]) -> None:
    """End the `memberships` of sprites and groups that are not in `loaded`.

    A save contains every group of its sprites, so these memberships began after it was written.
    """
    if not memberships:
        return
    loaded_ids = {*map(id, loaded)}
    for sprite, group in memberships:
        if id(group) not in loaded_ids and group.has_internal(sprite):
            group.remove_internal(sprite)
        if id(sprite) not in loaded_ids and group in sprite.groups():
            sprite.remove_internal(group)
