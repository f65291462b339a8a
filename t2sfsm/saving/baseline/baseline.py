"""Everything that saves retain about one start-up: of the program, or of a playthrough."""

import random
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from importlib import import_module
from threading import Lock
from types import CodeType, ModuleType
from typing import Any, NamedTuple

from pygame import Surface

from t2sfsm.machine import StateMachine
from t2sfsm.registry import Document
from t2sfsm.saving.baseline.caches import Cache
from t2sfsm.saving.baseline.changes import Change, GlobalObjects
from t2sfsm.saving.baseline.description import Description
from t2sfsm.saving.baseline.discovery import Discovery
from t2sfsm.saving.baseline.globals import Globals
from t2sfsm.saving.baseline.images import Images
from t2sfsm.saving.baseline.record import UndoLog
from t2sfsm.saving.baseline.resources import Handles, OpaqueObjects
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.plans import concatenate
from t2sfsm.saving.program import late_initialization
from t2sfsm.saving.program.modules import Modules
from t2sfsm.saving.program.origins import Input, Origins, StartupTrace
from t2sfsm.saving.program.variables import UNSET
from t2sfsm.saving.storage.executor import submit_write, wait_for_writes

MODULE_GENERATOR = vars(random)["random"].__self__
"""The `Random` instance behind the functions of the `random` module."""

# The key in each user module's namespace under which the first game leaves its globals.
_FIRST_GAME_KEY = "__t2sfsm_first_game__"


class _FirstGame(NamedTuple):
    entities: list[object]
    values: dict[str, Any]
    objects: GlobalObjects


class Baseline:
    """Constructing it records the start-up. Its `Description` is computed when first needed."""

    def __init__(
        self,
        catalog: Catalog,
        root: dict[str, Any],
        tracked: list[Any],
        stories: list[Any],
        images: Images,
        trace: StartupTrace,
    ) -> None:
        self.catalog = catalog
        self.root = root
        self.images = images
        self.late_modules: list[str] = []
        """The user modules that were imported after start-up."""
        self.inherited_variables: set[str] = set()
        """The variables that changed under an earlier `Game`, which count as changed."""
        self.inherited_changes: dict[int, Change] = {}
        """The same for objects, by id."""
        self.loaded_variables: set[str] = set()
        """The variables that had changed in the latest loaded save, and stay changed."""
        self.loaded_changes: dict[int, Change] = {}
        """The same for objects, by id."""
        self.saved_names: list[str] = []
        """The variables whose start-up value a save contains."""
        self._is_first_game = True
        self._trace = trace
        self._tracked = tracked
        self._lock = Lock()
        self._description: Description | None = None
        self._caches: dict[str, Cache] = {}
        self._cache_analysis: Future[None] | None = None
        modules = [module for module in tracked if isinstance(module, ModuleType)]
        for module in modules:
            catalog.modules.include(vars(module))
        self.generators = {"random": MODULE_GENERATOR} | _find_numpy_generator(catalog.modules)
        """The generators behind the functions of `random` and `numpy.random`, by module."""
        self.discovery = Discovery(catalog)
        self.discovery.add_game(root | self.generators, stories)
        self.globals = Globals(catalog, [module.__name__ for module in modules])
        self.opaque = OpaqueObjects(catalog, self.discovery.unreadable_ids)
        self.global_objects = GlobalObjects()
        self._add_globals(list(catalog.variables.all))
        late_initialization.add_listener(self)

    def _add_globals(self, names: list[str]) -> None:
        """Record the variables `names`, and what discovery has found since the last call."""
        catalog, discovery = self.catalog, self.discovery
        self.globals.add_initial_values(names)
        self.images.add(discovery.images)
        self.handles = Handles(discovery.handles, list(catalog.modules.directories))
        for entity in discovery.foreign_entities:
            self.opaque.add_reference(entity)
        initial_values = {
            name: initial for name, initial, _ in self.globals.iter_values(self.handles)
        }
        self.saved_names = [name for name, value in initial_values.items() if value is not UNSET]
        values = [initial_values[name] for name in names if name in initial_values]
        self._add_global_objects(values + self.globals.get_unsaved_values(names))
        self._empty_caches = {code: name for name, code in self.globals.find_empty_caches().items()}
        for code in self._empty_caches:
            late_initialization.monitor_results(code)
        self._add_caches()

    def _add_caches(self) -> None:
        variables = self.catalog.variables.caches
        new_names = [name for name in variables if name not in self._caches]
        for name in new_names:
            self._caches[name] = Cache(variables[name].holder, self.catalog)
        if new_names:  # This parses the source, which would stall the frame of the first save.
            self._cache_analysis = submit_write(partial(self._find_random_caches, new_names))

    def _find_random_caches(self, names: list[str]) -> None:
        with self._lock:
            origins = self._create_origins()
            for name in names:
                origin = origins.trace_variable(
                    self.catalog.variables.caches[name], is_mutable=False
                )
                self._caches[name].is_always_state |= Input.RANDOM in origin.inputs

    def get_caches(self) -> dict[str, Cache]:
        """Return the cached functions that have parameters, by name."""
        if self._cache_analysis is not None:
            self._cache_analysis.result()
        return self._caches

    def _add_global_objects(self, values: list[Any]) -> None:
        excluded = [*self._tracked, *self._get_presenters(), *self.global_objects.objects]
        groups = self.discovery.find_global_objects(values, [*self.generators.values(), *excluded])
        self.opaque.add_globals(groups)
        self.global_objects = self.global_objects.extend(self.catalog, groups)
        self._description = None

    def inherit_changes(self) -> None:
        """Treat what changed since the first `Game` of this process as progress."""
        catalog, variables = self.catalog, self.catalog.variables.all
        entities = self.discovery.summarize_entities()
        earlier_objects = {}
        for module, namespace in catalog.modules.namespaces.items():
            names = (name for name in self.saved_names if variables[name].module == module)
            values = {name: self.globals.initial_values[name] for name in names}
            own_record = _FirstGame(entities, values, self.global_objects)
            first = namespace.setdefault(_FIRST_GAME_KEY, own_record)
            if first is own_record:
                continue
            earlier_objects[id(first.objects)] = first.objects
            if module == catalog.modules.main_name:
                self._is_first_game = first.entities == entities
            for name in first.values.keys() & values.keys():
                if first.objects.is_changed(catalog, first.values[name], values[name]):
                    self.inherited_variables.add(name)
        for objects in earlier_objects.values():
            self.inherited_changes |= objects.find_changes(catalog, objects.read(catalog))

    def get_description(self) -> Description:
        """Return the index, origins and manifest. The first call is slow. Any thread may call."""
        with self._lock:
            if self._description is None:
                self._description = self._describe()
            return self._description

    def _create_origins(self) -> Origins:
        modules = self.catalog.modules
        trace = StartupTrace((*self._trace.modules, *self.late_modules), *self._trace[1:])
        return Origins(frozendict(modules.sources), frozendict(modules.packages), trace)

    def _describe(self) -> Description:
        description = Description(
            self.catalog,
            self.discovery,
            self._create_origins(),
            self.root | self.generators | self._presenters,
            self.globals.initial_values,
            self.images.initial_digests,
        )
        global_ids = set(map(id, self.global_objects.objects))
        description.build_index(global_ids, self.opaque.is_candidate)
        description.build_manifest(self.saved_names, is_first_game=self._is_first_game)
        return description

    @cached_property
    def _presenters(self) -> dict[str, Any]:
        """The user objects that start-up stories call: presenters, and owners of commands."""
        objects = {}
        for story in self.discovery.stories:
            arguments = story.get_load_arguments()
            callables = {"presenter": arguments["presenter"]}
            for name, function in (arguments["commands"] | arguments["functions"]).items():
                callables[name] = getattr(function, "__self__", function)
            for name, target in callables.items():
                plan = self.catalog.get_plan(type(target))
                if plan is not None and not plan.is_library:
                    objects[f"{story.saved_name}.{name}"] = target
        return objects

    def _get_presenters(self) -> list[Any]:
        return list(self._presenters.values())

    @cached_property
    def retained_objects(self) -> dict[int, Any]:
        """The objects to save even if the game no longer holds them, since user code may, by id."""
        objects = self._get_presenters()
        for batch in self.discovery.held_batches:
            cls = type(batch.objects[0])
            plan = self.catalog.get_plan(cls)
            if plan is None or plan.is_frozen or issubclass(cls, StateMachine | Document):
                continue
            if plan.has_identity or not hasattr(cls, "update"):
                objects += batch.objects
        return dict(zip(map(id, objects), objects, strict=True))

    def encode_resource(self, values: list[Any]) -> Iterator[tuple[str, Sequence[Any]] | None]:
        """Yield the block type and values for each image, path or start-up handle, or None."""
        if issubclass(type(values[0]), Surface):
            yield from self.images.encode(values)
            return
        for value in values:
            if self.catalog.name_asset(value):
                yield None
            else:
                yield self.handles.encode(value)

    def revert(self, roots: list[Any], excluded_ids: set[int], undo: UndoLog) -> list[Any]:
        """Give `roots` and their descendants, images included, their start-up contents."""
        reverted = self.discovery.record.revert(roots, excluded_ids, undo)
        for target in reverted:
            if type(target) is Surface:
                self.images.revert(target, undo)
        return reverted

    # Late initialization is part of start-up, whenever it happens.

    def is_user_module(self, name: str) -> bool:
        return self.catalog.modules.is_importable(name)

    @contextmanager
    def record_import(self, module: ModuleType) -> Iterator[None]:
        catalog = self.catalog
        wait_for_writes()
        known_names = set(catalog.variables.all)
        unchanged_names = [
            name
            for name in self.saved_names
            if catalog.variables.all[name].get_value() is self.globals.initial_values[name]
        ]
        changed_ids = self._find_changed_ids()
        yield
        if not catalog.modules.include(vars(module)):
            return
        self.late_modules.append(module.__name__)
        modified_ids = self._find_changed_ids() - changed_ids
        modified = [item for item in self.global_objects.objects if id(item) in modified_ids]
        rebound_values = [catalog.variables.all[name].get_value() for name in unchanged_names]
        self.discovery.add_runtime_values(modified, rebound_values)
        self.global_objects = self.global_objects.extend(catalog, [[item] for item in modified])
        self._add_global_objects(
            concatenate(self.discovery.record.rows[key].values for key in modified_ids)
        )
        self._add_globals([*unchanged_names, *(catalog.variables.all.keys() - known_names)])

    def _find_changed_ids(self) -> set[int]:
        contents = self.global_objects.read(self.catalog)
        return set(self.global_objects.find_changes(self.catalog, contents))

    def record_result(self, code: CodeType, result: object) -> None:
        for cache in self._caches.values():
            if cache.code is code:
                cache.record_result(result)
        name = self._empty_caches.get(code)
        if name is None or self.catalog.variables.all[name].get_value() is not UNSET:
            return
        wait_for_writes()
        self.discovery.add_runtime_values([], [result])
        self.globals.late_results.add(name)
        self.globals.initial_values[name] = result
        self._add_global_objects([result])
        self._add_globals([])
        self.saved_names.append(name)


def _find_numpy_generator(modules: Modules) -> dict[str, Any]:
    """Return numpy's global generator by its module's name, if user code may use it."""
    if "numpy" in modules.imported_names and any(
        "random" in text for text in modules.sources.values()
    ):
        with suppress(ImportError):
            return {"numpy.random": import_module("numpy.random").rand.__self__}
    return {}
