"""The identity of each start-up object, as a path of steps from the game.

| Step | Leads to |
|---|---|
| `actor ann` | the only actor with that `name` |
| `$game.SWORD` | the value of a variable |
| `.bag` | a field |
| `='sword'` | the value of a key, or the item of a list that has that `name` or `id` |
| `[game.Slime` | the next unnamed item of that type in a list |

An object with several paths takes the first of: an actor's name, a variable, a field or key of the
game, and a position.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cache
from itertools import accumulate, compress, count
from typing import Any

from pygame import Surface
from xxhash import xxh32_hexdigest

from t2sfsm.machine import StateMachine
from t2sfsm.registry import Document
from t2sfsm.saving.baseline.changes import get_key_step, iter_pairs
from t2sfsm.saving.baseline.record import Row, iter_releasing_gil
from t2sfsm.saving.baseline.resources import is_handle_type
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.kinds.base import PRIMITIVE_TYPES
from t2sfsm.stage import Actor

type Edge = tuple[str, Any]


class _Role(Enum):
    """How a load treats the start-up objects of a type."""

    ENTITY = auto()  # It is loaded in place, and its fields are state.
    MACHINE = auto()
    STATE = auto()  # It is loaded in place unless it is on a stack.
    MUTABLE = auto()  # It is loaded in place.
    FROZEN = auto()  # It keeps its identity only as part of a global.
    IMMUTABLE = auto()  # It only leads to other objects.


class Index:
    """A table of entries. Entry 0 is the game, and every entry follows its parent."""

    def __init__(
        self,
        catalog: Catalog,
        rows: dict[int, Row],
        global_ids: set[int],
        is_opaque: Callable[[object], bool],
    ) -> None:
        self.objects: list[Any] = [None]
        self.parents = [0]
        self.steps = [""]
        self.reusable_ids = [0]
        """The id of each object that a load reuses, and 0 for one that only leads to others."""
        self.entries_by_id: dict[int, int] = {}
        self.variables_by_entry: dict[int, str] = {}
        """The name of the global that each entry belongs to. Any other entry is state."""
        self._catalog = catalog
        self._rows = rows
        self._global_ids = global_ids
        self._is_opaque = is_opaque
        self._root_edges: list[Edge] = []
        self._get_role: Callable[[type], _Role] = cache(self._find_role)
        self._get_field_steps: Callable[..., list[str]] = cache(self._find_field_steps)

    def build(
        self, variables: list[Edge], fields: list[Edge], fallbacks: list[Edge], held_ids: set[int]
    ) -> None:
        """Add every object that the edges lead to. `held_ids` are those that the game holds."""
        actors = list(self._iter_named_actors(held_ids))
        self._root_edges = [*actors, *variables, *fields, *fallbacks]
        entities = [self._add_entry(0, *edge, is_on_stack=False) for edge in actors]
        for edge in variables:
            self._traverse([(0, *edge, False)], deferred_entities=entities)
        pending = [(0, *edge, False) for edge in fields]
        for entry in entities:
            is_machine = type(self.objects[entry]) is StateMachine
            pending += [(entry, *edge, is_machine) for edge in self.get_edges(entry)]
        self._traverse(pending, deferred_entities=None)
        for edge in fallbacks:
            self._traverse([(0, *edge, False)], deferred_entities=None)
        self._prune_unreusable_entries()
        self._assign_variables()

    def _traverse(
        self, start: list[tuple[int, str, Any, bool]], deferred_entities: list[int] | None
    ) -> None:
        """Add entries breadth first, positions last. Entities in `deferred_entities` are leaves."""
        named, positional = deque(start), deque[tuple[int, str, Any, bool]]()
        for queue in iter_releasing_gil(iter(lambda: named or positional or None, None)):
            parent, step, target, is_on_stack = queue.popleft()
            if id(target) in self.entries_by_id or id(target) not in self._rows:
                continue
            role = self._get_role(type(target))
            is_entity = role in (_Role.ENTITY, _Role.MACHINE)
            if is_entity:
                is_on_stack = role is _Role.MACHINE
            entry = self._add_entry(parent, step, target, is_on_stack=is_on_stack)
            if is_entity and deferred_entities is not None:
                deferred_entities.append(entry)
                continue
            for child_step, child in self.get_edges(entry):
                if child_step[0] == "[":
                    positional.append((entry, child_step, child, is_on_stack))
                elif id(child) not in self.entries_by_id:
                    named.append((entry, child_step, child, is_on_stack))

    def _add_entry(self, parent: int, step: str, target: Any, *, is_on_stack: bool) -> int:
        role = self._get_role(type(target))
        is_reusable = role is not _Role.IMMUTABLE or self._is_opaque(target)
        if role is _Role.STATE:
            is_reusable = not is_on_stack
        elif role is _Role.FROZEN:
            is_reusable = id(target) in self._global_ids
        elif type(target) is tuple and parent and id(target) in self._global_ids:
            # A row of a table has text. The compiler shares a tuple such as (0, 0) between uses.
            is_reusable = str in map(type, target)
        entry = self.entries_by_id[id(target)] = len(self.objects)
        self.objects.append(target)
        self.parents.append(parent)
        self.steps.append(step)
        self.reusable_ids.append(id(target) * is_reusable)
        return entry

    def _find_role(self, cls: type) -> _Role:
        kind, plan = self._catalog.get_kind(cls), self._catalog.get_plan(cls)
        if cls is StateMachine:
            return _Role.MACHINE
        if issubclass(cls, Surface) or is_handle_type(cls) or (kind and kind.create_empty):
            return _Role.MUTABLE
        if (kind and kind.is_view) or (plan and plan.is_frozen):
            return _Role.FROZEN
        if plan is None:
            return _Role.IMMUTABLE
        if plan.has_identity or issubclass(cls, Document):
            return _Role.ENTITY
        if hasattr(cls, "update"):
            return _Role.STATE
        return _Role.MUTABLE

    def _prune_unreusable_entries(self) -> None:
        """Drop the states and tuples that lead to nothing reusable: most of a large game."""
        is_needed = [True, *map(bool, self.reusable_ids[1:])]
        for entry in reversed(range(len(is_needed))):
            is_needed[entry] |= self.steps[entry] == ".tracked"  # Old saves have paths through it.
            if is_needed[entry]:
                is_needed[self.parents[entry]] = True
        new_entries = list(accumulate(is_needed, initial=0))
        self.parents = list(map(new_entries.__getitem__, compress(self.parents, is_needed)))
        self.objects = list(compress(self.objects, is_needed))
        self.steps = list(compress(self.steps, is_needed))
        self.reusable_ids = list(compress(self.reusable_ids, is_needed))
        self.entries_by_id = dict(zip(map(id, self.objects[1:]), count(1)))

    def _assign_variables(self) -> None:
        for entry, target in enumerate(self.objects):
            if id(target) not in self._global_ids:
                continue
            step, parent = self.steps[entry], self.parents[entry]
            if type(target) in (list, set, deque):
                roles = map(self._get_role, set(map(type, self.get_row(entry).values)))
                if _Role.ENTITY in roles:  # A list of actors is part of the world.
                    continue
            if step[0] == "$":
                self.variables_by_entry[entry] = step[1:]
            elif parent in self.variables_by_entry:
                self.variables_by_entry[entry] = self.variables_by_entry[parent]

    def _iter_named_actors(self, held_ids: set[int]) -> Iterator[Edge]:
        """Yield each actor whose name is unique, or unique among those that the game holds."""
        actors_by_name = defaultdict(list)
        for row in self._rows.values():
            if issubclass(type(row.target), Actor):
                actors_by_name[get_own_name(row, ("name",))].append(row.target)
        for name, actors in actors_by_name.items():
            candidates = [actor for actor in actors if id(actor) in held_ids] or actors
            if name is not None and len(candidates) == 1:
                yield f"actor {name}", candidates[0]

    def get_edges(self, entry: int) -> list[Edge]:
        """Return the step to each recorded object that `entry` referred to at start-up."""
        if not entry:
            return self._root_edges
        rows = self._rows
        target, names, values = self.get_row(entry)
        if PRIMITIVE_TYPES.issuperset(map(type, values)):
            return []
        if names is not None:
            fields = zip(self._get_field_steps(type(target), names), values, strict=True)
            return [edge for edge in fields if id(edge[1]) in rows]
        edges, items = [], list(values)
        if getattr(self._catalog.get_kind(type(target)), "is_mapping", False):
            items = []
            for key, value in iter_pairs(values):
                step = get_key_step(key)
                if step and id(value) in rows:
                    edges.append((step, value))
                elif not step:  # A machine is identified through its actor.
                    items += [item for item in (key, value) if type(item) is not StateMachine]
        items = [item for item in items if id(item) in rows]
        own_names = [get_own_name(rows[id(item)]) for item in items]
        repeated_names = _find_repeated(own_names)
        for name, item in zip(own_names, items, strict=True):
            if name is not None and name not in repeated_names:
                edges.append((get_key_step(name), item))
            elif not isinstance(target, set | frozenset) or self._is_opaque(item):
                edges.append((self._get_field_steps(type(item), None)[0], item))
        return edges

    def _find_field_steps(self, cls: type, names: tuple[str, ...] | None) -> list[str]:
        """Return the steps to the attributes `names`, or the step to an unnamed instance."""
        plan = self._catalog.get_plan(cls)
        if names is None:
            return [f"[{getattr(plan, 'name', cls.__name__)}"]
        keys = getattr(plan, "keys_by_attribute", {})
        return [f".{keys.get(name, name)}" for name in names]

    def get_item_step(self, entry: int) -> str:
        """Return the step that `entry` would have as an unnamed item."""
        return self._get_field_steps(type(self.objects[entry]), None)[0]

    def get_row(self, entry: int) -> Row:
        """Return the start-up contents of `entry`."""
        return self._rows[id(self.objects[entry])]

    def is_entity(self, entry: int) -> bool:
        """Return whether `entry` is an actor, scene, sprite, group or story."""
        return self._get_role(type(self.objects[entry])) is _Role.ENTITY

    def format_path(self, entry: int) -> str:
        """Return the path of `entry` for a message."""
        return format_path(entry, self.parents, self.steps)

    def format_entity(self, entry: int) -> str:
        """Return the path of `entry` for a message, or its class if it has only a position."""
        if self.steps[entry][0] == "[":
            return f"an unnamed {type(self.objects[entry]).__name__}"
        return self.format_path(entry)


def _find_repeated(names: list[Any]) -> set[Any]:
    if len(names) < 2:  # Most lists are stacks of one state, for which a `Counter` is slow.
        return set()
    return {name for name, total in Counter(names).items() if total > 1}


def get_own_name(row: Row, keys: Sequence[str] = ("id", "name")) -> Any:
    """Return the `id` or else the `name` of an instance or dict, or None if it has neither."""
    target, names, values = row
    if names is None and not isinstance(target, dict):
        return None
    if names is None:
        names, values = tuple(key if type(key) is str else "" for key in values[::2]), values[1::2]
    for key in keys:
        name = getattr(type(target), key, None)
        if key in names:
            name = values[names.index(key)]
        if (type(name) is str and name) or issubclass(type(name), Enum):
            return name
        if key == "id" and type(name) is int:
            return name
    return None


def format_path(entry: int, parents: list[int], steps: list[str]) -> str:
    """Return the path of `entry` for a message."""
    path = ""
    while entry:
        path = format_step(steps[entry], is_root=not parents[entry]) + path
        entry = parents[entry]
    return path


def format_step(step: str, *, is_root: bool = False) -> str:
    """Return `step` in Python syntax."""
    match step[:1]:
        case "$":
            return step[1:]
        case "=":
            return f"[{step[1:]}]"
        case "[":
            return "[…]"
        case "a":
            return f"the {step}"
    return "game" * is_root + "." + step[1:].lstrip("@+").removeprefix("_Sprite__")


def iter_primitives(
    values: Iterable[Any], get_row: Callable[[Any], Row | None] | None
) -> Iterator[Any]:
    """Yield the primitives among `values`, and with `get_row` those in the containers there."""
    for value in values:
        if type(value) in PRIMITIVE_TYPES or issubclass(type(value), Enum):
            yield value
        elif get_row is not None:
            row = get_row(value)
            if row is not None and row.names is None:
                yield from iter_primitives(row.values, None)


def compute_digest(primitives: Iterable[Any]) -> str:
    """Return eight hexadecimal digits. Saves store these digests, so the method is fixed."""
    encoded = []
    for value in primitives:
        if type(value) is int:
            value = hex(value)  # `repr` raises for a very large integer.
        elif issubclass(type(value), Enum):
            value = value.name
        encoded.append(value)
    return xxh32_hexdigest(ascii(encoded).encode())
