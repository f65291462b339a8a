"""Which variables a save contains, and their values at start-up."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import LazyImportType, ModuleType
from typing import Any

from t2sfsm.registry import is_ours
from t2sfsm.saving.baseline.record import UndoLog
from t2sfsm.saving.baseline.resources import Handles, is_handle_type
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.equality import is_equivalent
from t2sfsm.saving.program.caches import get_target
from t2sfsm.saving.program.variables import UNSET, CachedResult, CellVariable, Variable


class Globals:
    """The variables of user code that belong to the game."""

    def __init__(self, catalog: Catalog, tracked_modules: list[str]) -> None:
        self.initial_values: dict[str, Any] = {}
        """The start-up value of every variable, by name."""
        self.late_results: set[str] = set()
        """The cached results that were first computed after start-up."""
        self.tracked_modules = tracked_modules
        """The modules given to `game.track`, whose variables always count as changed."""
        self._catalog = catalog
        self._candidates: list[tuple[str, Variable, bool]] = []
        self._classified_count = 0

    def add_initial_values(self, names: list[str]) -> None:
        """Record the current values of the variables `names` as their start-up values."""
        for name in names:
            self.initial_values[name] = self._catalog.variables.all[name].get_value()
        self._classified_count = 0

    def get_initial_value(self, name: str) -> Any:
        """Return the start-up value of a variable, or `UNSET`."""
        value = self.initial_values.get(name, UNSET)
        if (
            type(value) is LazyImportType
            and self._catalog.variables.all[name].get_value() is not value
        ):
            value = self.initial_values[name] = value.resolve()
        return value

    def _get_candidates(self) -> list[tuple[str, Variable, bool]]:
        """Return each variable that a save may contain, with whether it began as a definition."""
        variables = self._catalog.variables
        variables.add_new_attributes()
        if self._classified_count != len(variables.all):
            self._classified_count = len(variables.all)
            self._candidates = []
            for name, variable in sorted(variables.all.items()):
                initial = self.initial_values.get(name, UNSET)
                is_used = variables.is_used(variable) or variable.module in self.tracked_modules
                if is_used and not self._is_constant(variable, initial):
                    self._candidates.append(
                        (name, variable, self._is_definition(variable, initial))
                    )
        return self._candidates

    def _is_constant(self, variable: Variable, initial: object) -> bool:
        """Return whether `game.constant` was given the variable's name and value."""
        constants = self._catalog.constants
        if variable.key not in constants or isinstance(variable, CellVariable):
            return False
        return initial is UNSET or is_equivalent(initial, constants[variable.key], self._catalog)

    def _is_definition(self, variable: Variable, value: object) -> bool:
        """Return whether `value` is code, an import, or a tool such as a harness or a game."""
        cls, catalog = type(value), self._catalog
        if value is UNSET:
            return True
        if not variable.qualname and catalog.modules.is_foreign_import(variable.key, value):
            return True
        game_class = type(catalog.fixtures["game"]).__mro__[-2]
        if issubclass(cls, (ModuleType, LazyImportType, game_class)):
            return True
        if catalog.get_plan(cls) is not None or cls is partial:
            return False
        if callable(value) or cls.__module__ == "typing":
            return getattr(value, "__name__", variable.key) == variable.key
        is_library_object = any(is_ours(base.__module__) for base in cls.__mro__)
        return (
            is_library_object and catalog.get_kind(cls) is None and not hasattr(cls, "__members__")
        )

    def iter_values(self, handles: Handles) -> Iterator[tuple[str, Any, Any]]:
        """Yield the name, start-up value and current value of each variable to save or load."""
        for name, variable, began_as_definition in self._get_candidates():
            value = variable.get_value()
            if began_as_definition:
                if value is self.initial_values.get(name, UNSET):
                    continue
                if value is self.get_initial_value(name):
                    continue
                if value is not UNSET and self._is_definition(variable, value):
                    continue
            if not _is_handle_cache(value, handles):
                yield name, self.get_initial_value(name), value

    def get_unsaved_values(self, names: list[str]) -> list[Any]:
        """Return the values of the main script's variables among `names` that no function names.

        Such a variable is not saved, but a field may still refer to its table.
        """
        variables = self._catalog.variables
        unused = (
            variables.all[name] for name in names if not variables.is_used(variables.all[name])
        )
        return [
            item.get_value() for item in unused if not self._is_definition(item, item.get_value())
        ]

    def find_handle_caches(self, handles: Handles) -> list[Any]:
        """Return the containers of handles that a load must not modify."""
        values = (variable.get_value() for _, variable, _ in self._get_candidates())
        return [value for value in values if _is_handle_cache(value, handles)]

    def is_restorable(self, name: str, handles: Handles) -> bool:
        """Return whether a load may assign the variable `name`."""
        variable = self._catalog.variables.all.get(name)
        if variable is None or self._is_constant(variable, self.initial_values.get(name, UNSET)):
            return False
        return not _is_handle_cache(variable.get_value(), handles)

    def assign(self, name: str, value: Any, undo: UndoLog) -> None:
        """Assign a variable reversibly, unless it has an equivalent value."""
        variable = self._catalog.variables.all[name]
        previous = variable.get_value()
        if not is_equivalent(previous, value, self._catalog):
            undo.append(partial(variable.set_value, previous))
            variable.set_value(value)

    def reset(self, name: str, undo: UndoLog, *, clear_late_result: bool = True) -> Any:
        """Give a variable its start-up value and return that."""
        value = self.get_initial_value(name)
        if clear_late_result and name in self.late_results:
            value = UNSET
        self.assign(name, value, undo)
        return value

    def fill_cache(self, name: str, undo: UndoLog) -> None:
        """Call the cached function `name` if it has no result, so that a load can fill that."""
        variables = self._catalog.variables.all
        suffix = "." + name.rpartition(".")[2]
        moved = [variable for other, variable in variables.items() if other.endswith(suffix)]
        variable = variables.get(name)
        if variable is None and len(moved) == 1:
            variable = moved[0]
        if isinstance(variable, CachedResult) and variable.get_value() is UNSET:
            undo.append(variable.holder.cache_clear)
            variable.holder()

    def find_empty_caches(self) -> dict[str, Any]:
        """Return the code of each cached function that start-up did not call, by name."""
        return {
            name: get_target(variable.holder).__code__
            for name, variable in self._catalog.variables.all.items()
            if isinstance(variable, CachedResult)
            and (self.initial_values.get(name, UNSET) is UNSET or name in self.late_results)
        }


def _is_handle_cache(value: Any, handles: Handles) -> bool:
    """Return whether `value` consists of fonts, joysticks or the like, some opened at runtime.

    Such a variable has no game state, and a load must not close what this process has opened.
    """
    items: Any = [value]
    if type(value) is list:
        items = value
    elif isinstance(value, dict):
        items = dict.values(value)
    has_new_handle = False
    for item in items:
        if not is_handle_type(type(item)) or isinstance(item, Path):
            return False
        has_new_handle |= item not in handles
    return has_new_handle
