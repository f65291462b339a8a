"""The subjects of the tree, in display order. Each subject becomes one or more rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from t2sfsm.game import Game
from t2sfsm.inspector.sceneless import find_members
from t2sfsm.stage import Actor, Guest, Scene

_MIN_FOLDED_COUNT = 3


@dataclass(eq=False)
class IdleGroup:
    """The unnamed idle actors, or the plain sprites, of one class, which share one row."""

    cls: type
    members: list[Any]


@dataclass(eq=False)
class TrackedHeading:
    """The heading of the sprites and actors that the game has only through `game.track`."""

    count: int


@dataclass(eq=False)
class Variables:
    """`game.data`, or the variables of a story."""

    title: str
    values: Mapping[Any, Any]


def list_subjects(game: Game, expanded_classes: Collection[type] = ()) -> list[Any]:
    """Return the game's stack, top first, then its tracked objects, then its variables.

    A scene is followed by its actors, and a guest by its sprites.

    Args:
        game: The game to list.
        expanded_classes: The classes whose `IdleGroup` is followed by its members.
    """
    subjects: list[Any] = []
    visited_ids: set[int] = set()
    for state in game.machine.stack:
        subjects.append(state)
        if isinstance(state, Scene):
            # Testing each run of one class, and not each actor, saves 1 ms for 10,000 actors.
            for cls, run in groupby(_fold_idle(state.actors, expanded_classes), type):
                if not issubclass(cls, Guest):
                    subjects += run
                    continue
                for guest in run:
                    members = find_members(guest.thing, visited_ids)
                    subjects += guest, *_fold_idle(members, expanded_classes)
    tracked = [member for obj in game.tracked for member in find_members(obj, visited_ids)]
    if tracked:
        subjects += TrackedHeading(len(tracked)), *_fold_idle(tracked, expanded_classes)
    tables = [Variables("game.data", _to_mapping(game.data))]
    for story in game.stories:
        tables.append(Variables(story.saved_name, story.stored_variables))
    return subjects + [table for table in tables if table.values]


def _fold_idle(objects: Iterable[Any], expanded_classes: Collection[type]) -> list[Any]:
    """Return the named actors, busy ones first, then the other busy ones, then the idle groups."""
    named_busy, named_idle, busy = [], [], []
    idle_by_class = defaultdict(list)
    for obj in objects:
        if not isinstance(obj, Actor):
            idle_by_class[type(obj)].append(obj)
        elif obj.machine.entries or _has_work_outside_stack(
            obj
        ):  # `is_idle()` takes 5 times as long
            if obj.name:
                named_busy.append(obj)
            else:
                busy.append(obj)
        elif obj.name:
            named_idle.append(obj)
        else:
            idle_by_class[type(obj)].append(obj)
    subjects: list[Any] = [*named_busy, *named_idle, *busy]
    for cls, members in idle_by_class.items():
        is_folded = len(members) >= _MIN_FOLDED_COUNT
        if is_folded:
            subjects.append(IdleGroup(cls, members))
        if not is_folded or cls in expanded_classes:
            subjects += members
    return subjects


def _has_work_outside_stack(actor: Actor) -> bool:
    machine = actor.machine
    return bool(machine.backgrounds) or machine.holder is not None or isinstance(actor, Guest)


def _to_mapping(data: Any) -> Mapping[Any, Any]:
    if isinstance(data, Mapping):
        return data
    return getattr(data, "__dict__", None) or {"value": data}
