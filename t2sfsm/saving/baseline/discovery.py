"""The traversal that finds every object that the game or user code refers to at start-up."""

from collections.abc import Iterable, Iterator
from random import Random
from types import FunctionType
from typing import Any
from weakref import WeakValueDictionary

from pygame import Surface

from t2sfsm.machine import StateMachine
from t2sfsm.registry import Document
from t2sfsm.saving.baseline.record import Batch, Record, read_batches, read_row
from t2sfsm.saving.baseline.resources import is_handle_type
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.frontier import Frontier
from t2sfsm.saving.codec.kinds.base import CODE_TYPES, PRIMITIVE_TYPES
from t2sfsm.saving.codec.plans import concatenate
from t2sfsm.saving.program.caches import CACHE_WRAPPER_TYPE
from t2sfsm.saving.program.variables import iter_wrapped_functions
from t2sfsm.stage import Actor, Scene

# The discovery that recorded each scene, by the scene's id. It keeps that scene alive.
_discoveries_by_scene: WeakValueDictionary[int, Discovery] = WeakValueDictionary()


class Discovery:
    """Records objects a type at a time, so that 100,000 actors cost few steps of Python.

    It runs no user code, so a game that never saves cannot fail here.
    """

    def __init__(self, catalog: Catalog) -> None:
        self.game = catalog.fixtures["game"]
        self.record = Record(catalog)
        self.held_batches: list[Batch] = []
        """The objects that the game holds, as opposed to those that only user code refers to."""
        self.images: list[Surface] = []
        self.handles: list[Any] = []
        self.stories: list[Any] = []
        self.unreadable_ids: set[int] = set()
        """The objects that no codec can read."""
        self.foreign_entities: list[Any] = []
        """The actors and scenes of other games, which a variable may still refer to."""
        self._catalog = catalog
        self._objects: list[Any] = []  # A dict by id would retain 250 bytes more per actor.
        self._pending_code: list[Any] = catalog.variables.add_modules()

    def add_game(self, root: dict[str, Any], stories: list[Any]) -> None:
        """Record what the game holds, and then what user code refers to."""
        visited = dict.fromkeys(self._catalog.fixed_references)
        with self._catalog.allow_name_collisions():
            self._visit(list(root.values()), visited, is_held=True)
            self.held_batches = list(self.record.batches)
            self._pending_code += [type(self.game), *stories]
            self._visit_code(visited)

    def add_runtime_values(self, modified_objects: Iterable[Any], values: Iterable[Any]) -> None:
        """Record new modules and `values`, and the current contents of `modified_objects`."""
        self._pending_code += values
        for target in modified_objects:
            batches = read_batches(self._catalog, [target])
            self.record.add(batches)
            self._pending_code += next(batches[0].iter_rows()).values
        visited = dict(zip(map(id, self._objects), self._objects, strict=True))
        with self._catalog.allow_name_collisions():
            self._visit_code(visited | dict.fromkeys(self._catalog.fixed_references))

    def _visit_code(self, visited: dict[int, Any]) -> None:
        self._pending_code += self._catalog.variables.add_modules()
        while self._pending_code:
            values, self._pending_code = self._pending_code, []
            self._visit(values, visited, is_held=False)
            self._pending_code += self._catalog.variables.add_modules()
        self._objects = list(visited.values())

    def _visit(self, values: list[Any], visited: dict[int, Any], *, is_held: bool) -> None:
        frontier = Frontier(visited)
        frontier.add_values(values)
        while frontier.pending:
            cls, objects = frontier.pop()
            self._pending_code.append(cls)
            if issubclass(cls, (*CODE_TYPES, type, CACHE_WRAPPER_TYPE)):
                batches = [batch for code in objects for batch in self._read_code(code, is_held)]
            else:
                batches = self._read_data(cls, objects, is_held)
            self.record.add(batches)
            for batch in batches:
                for column in batch.iter_columns():
                    frontier.add_values(column)

    def _read_code(self, code: Any, is_held: bool) -> list[Batch]:
        """Collect the variables of `code`. Only a function that is saved by value has contents."""
        catalog, variables = self._catalog, self._catalog.variables
        has_name = bool(catalog.get_reference(code))  # This reserves the name for `code`.
        function = code
        if isinstance(code, type):
            self._pending_code += variables.add_class(code)
        elif type(code) is not FunctionType:
            function = list(iter_wrapped_functions(code))[-1]
        if type(code) is CACHE_WRAPPER_TYPE:
            self._pending_code += variables.add_cache(code)
        owns_closure = is_held and not has_name and type(code) in CODE_TYPES
        if type(function) is FunctionType:
            self._pending_code += variables.add_function(function, with_closure=not owns_closure)
        if has_name:
            return []
        if type(code) in CODE_TYPES:
            catalog.closures[function.__qualname__].append(function)
        if not owns_closure:
            return [Batch([code], (), [])]
        names = ("defaults", *function.__code__.co_freevars)
        return [Batch([code], names, [function.__defaults__, *(function.__closure__ or ())])]

    def _read_data(self, cls: type, objects: list[Any], is_held: bool) -> list[Batch]:
        catalog = self._catalog
        has_kind = catalog.get_kind(cls) is not None
        if issubclass(cls, Document):
            self.stories += objects
            self._pending_code += (story.get_load_arguments() for story in objects)
        elif issubclass(cls, Surface) and not has_kind:
            self.images += objects
        elif is_handle_type(cls):
            self.handles += objects
        elif not has_kind and catalog.get_plan(cls) is None:
            self.unreadable_ids.update(map(id, objects))
        elif issubclass(cls, Actor | Scene) and not is_held:
            return self._read_unreferenced_entities(objects)
        else:
            if issubclass(cls, Scene):
                _discoveries_by_scene.update(dict.fromkeys(map(id, objects), self))
            return read_batches(catalog, objects)
        return [Batch(objects, (), [])]

    def _read_unreferenced_entities(self, entities: list[Any]) -> list[Batch]:
        batches = []
        for entity in entities:
            if self.is_foreign(entity):
                self.foreign_entities.append(entity)
                batches.append(Batch([entity], (), []))
            else:
                batches += read_batches(self._catalog, [entity])
        return batches

    def is_foreign(self, entity: Any) -> bool:
        """Return whether an actor or scene belongs to another game of this process."""
        scene = entity
        if isinstance(entity, Actor):
            scene = getattr(entity, "scene", None)
        discovery = _discoveries_by_scene.get(id(scene))
        games = [getattr(scene, "owner_game", None), getattr(discovery, "game", None)]
        game_ids = {id(game) for game in games if game is not None}
        return bool(game_ids) and id(self.game) not in game_ids

    def summarize_entities(self) -> list[object]:
        """Return the class, count and names of the held entities, which distinguish a level."""
        summary: list[object] = []
        for objects, names, values in self.held_batches:
            plan = self._catalog.get_plan(type(objects[0]))
            if plan is not None and plan.has_identity and names is not None:
                summary += plan.name, len(objects)
                if "name" in names:
                    summary += (
                        name
                        for name in values[names.index("name") :: len(names)]
                        if type(name) is str
                    )
        return summary

    def find_start_functions(self) -> list[Any]:
        """Return the `start` of each title screen that the game holds."""
        functions = []
        for objects, names, values in self.held_batches:
            if names and "start" in names and hasattr(type(objects[0]), "begin_playthrough"):
                functions += values[names.index("start") :: len(names)]
        return functions

    def find_generators(self) -> Iterator[Any]:
        """Yield the recorded random number generators."""
        for batch in self.record.batches:
            cls = type(batch.objects[0])
            if issubclass(cls, Random) or cls.__module__.startswith("numpy.random"):
                yield from batch.objects

    def find_global_objects(self, values: list[Any], state: list[Any]) -> list[list[Any]]:
        """Return the objects that belong to the globals with `values`, grouped by type.

        The traversal stops at `state`, and at other objects whose fields are state: actors, scenes,
        sprites, and each mutable instance that the game holds and that is not a row of a table.
        """
        catalog = self._catalog
        visited = dict.fromkeys([*catalog.fixed_references, *map(id, state)])
        visited |= dict.fromkeys(self._find_game_owned_instances(values))
        frontier = Frontier(visited)
        frontier.add_values(values)
        groups = []
        while frontier.pending:
            cls, objects = frontier.pop()
            plan = catalog.get_plan(cls)
            if issubclass(cls, StateMachine | Document) or (plan and plan.has_identity):
                continue
            groups.append(objects)
            for batch in read_batches(catalog, objects):
                for column in batch.iter_columns():
                    frontier.add_values(column)
        return groups

    def _find_game_owned_instances(self, values: list[Any]) -> set[int]:
        """Return the ids of the held instances that are state although `values` lead to them.

        The path may go through attributes, and through the containers that the game holds too.
        """
        groups = (batch.objects for batch in self.held_batches)
        held_ids = set(map(id, concatenate(groups)))
        visited, instance_ids = set(), set()
        pending = list(values)
        for value in pending:
            if type(value) in PRIMITIVE_TYPES or id(value) in visited:
                continue
            visited.add(id(value))
            plan = self._catalog.get_plan(type(value))
            is_instance = plan and not (plan.is_frozen or plan.is_library or plan.has_identity)
            if is_instance:
                instance_ids.add(id(value))
            if is_instance or (type(value) in (list, dict) and id(value) in held_ids):
                pending += getattr(read_row(self._catalog, value), "values", ())
        return instance_ids & held_ids
