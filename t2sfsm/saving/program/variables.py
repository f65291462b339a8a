"""The variables of user code: in modules, classes, closures and `functools` caches."""

import dis
import inspect
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, EnumType
from functools import lru_cache
from types import CodeType, FunctionType, ModuleType
from typing import Any

from t2sfsm.introspection import iter_nested_code
from t2sfsm.registry import get_module_name
from t2sfsm.saving.program.caches import (
    CACHE_WRAPPER_TYPE,
    CacheEntry,
    get_target,
    read_entries,
    write_entries,
)
from t2sfsm.saving.program.modules import Modules

UNSET = sentinel("UNSET")
"""The value of a variable that is not bound."""

_LOAD_GLOBAL = dis.opmap["LOAD_GLOBAL"]
_GLOBAL_ACCESS = re.compile(
    rb"\x%02x*[\x%02x\x%02x]" % (dis.EXTENDED_ARG, _LOAD_GLOBAL, dis.opmap["STORE_GLOBAL"])
)
_DYNAMIC_ACCESS = "setattr", "globals", "vars", "__dict__"
_DEFAULTS_ATTRIBUTES = "__defaults__", "__kwdefaults__"
_METADATA_ATTRIBUTES = frozenset(
    {"rebuilt", "save_version", "_abc_impl", "_fields", "_field_defaults", "_is_protocol"}
    | {"_name_", "_sort_order_", "_inverted_"}
)


@dataclass(eq=False)
class Variable:
    """An attribute of a class, function or enum member."""

    holder: Any
    key: str
    module: str
    qualname: str
    """The class or function that defines or uses it. It is empty for a module-level variable."""

    def get_value(self) -> Any:
        """Return the current value, or `UNSET`."""
        if self.key in _DEFAULTS_ATTRIBUTES:
            return getattr(self.holder, self.key)
        return vars(self.holder).get(self.key, UNSET)

    def set_value(self, value: Any) -> None:
        """Bind the variable to `value`, or unbind it if that is `UNSET`."""
        if value is UNSET:
            delattr(self.holder, self.key)
        else:
            setattr(self.holder, self.key, value)


class ModuleVariable(Variable):
    """A module-level variable. `holder` is the module's namespace."""

    def get_value(self) -> Any:
        return self.holder.get(self.key, UNSET)

    def set_value(self, value: Any) -> None:
        if value is UNSET:
            del self.holder[self.key]
        else:
            self.holder[self.key] = value


class CellVariable(Variable):
    """A closure variable. `holder` is its cell."""

    def get_value(self) -> Any:
        try:
            return self.holder.cell_contents
        except ValueError:
            return UNSET

    def set_value(self, value: Any) -> None:
        if value is UNSET:
            del self.holder.cell_contents
        else:
            self.holder.cell_contents = value


class CachedResult(Variable):
    """The result of a cached function with no parameters. `holder` is the cache's wrapper."""

    def get_value(self) -> Any:
        if self.holder.cache_info().currsize:
            return self.holder()
        return UNSET

    def set_value(self, value: Any) -> None:
        self.holder.cache_clear()
        if value is not UNSET:
            write_entries(self.holder, [CacheEntry((), (), value)])


@dataclass
class _Holder:
    """A module's namespace, a class, a function or an enum member."""

    owner: Any
    module: str
    qualname: str
    known_keys: set[str] = field(default_factory=set)

    def get_namespace(self) -> Any:
        if self.qualname:
            return vars(self.owner)
        return self.owner

    def is_variable(self, key: object, value: object) -> bool:
        """Return whether an attribute is data, rather than a method or Python's metadata."""
        if type(key) is not str or not key.isidentifier() or key[:2] == key[-2:] == "__":
            return False
        if not self.qualname:
            return True
        if key == "_value_":  # of an enum member
            return type(value) in (list, dict, set)
        if isinstance(self.owner, EnumType) and (key[0] == "_" or key in self.owner.__members__):
            return False
        if type(value) in (FunctionType, staticmethod):  # A function of another name is a value.
            name = getattr(value, "__name__", key)
            return name != key and not key.endswith(name)
        return key not in _METADATA_ATTRIBUTES and not hasattr(type(value), "__get__")

    def create_variable(self, key: str) -> Variable:
        if self.qualname:
            return Variable(self.owner, key, self.module, self.qualname)
        return ModuleVariable(self.owner, key, self.module, "")


class Variables:
    """Collects the variables of the modules, classes and functions that it is given.

    A name is `file.NAME`, `file.Class.name`, `file.function.<locals>.name` or `file.function()`.
    Each `add_` method returns the values that it found, which may be more code.
    """

    def __init__(self, modules: Modules) -> None:
        self.all: dict[str, Variable] = {}
        """In the order found, which within a module is the order of definition."""
        self.cells: dict[int, str] = {}
        """The name of each closure variable, by the id of its cell."""
        self.caches: dict[str, Variable] = {}
        """The cached functions that have parameters. Each `holder` is the cache's wrapper."""
        self.classes: dict[str, type] = {}
        self.module_names: dict[str, str] = {}
        """The full name of each module, by the prefix of its variables."""
        self.used_names: set[str] = set()
        """Every global or attribute name that a function uses."""
        self._modules = modules
        self._holders: dict[str, _Holder] = {}
        self._module_prefixes: dict[str, str] = {}
        self._function_names: dict[int, str] = {}  # the first variable that refers to each
        self._name_counts: Counter[str] = Counter()
        self._used_globals: set[tuple[str, str]] = set()

    def add_modules(self) -> list[Any]:
        """Add the user modules that were imported since the last call."""
        values = []
        for module, namespace in list(self._modules.namespaces.items()):
            if module not in self._module_prefixes:
                prefix = self._module_prefixes[module] = self._modules.get_saved_name(module)
                self.module_names[prefix] = get_module_name(module)
                values += self._add_holder(prefix, _Holder(namespace, module, ""))
        for value in values:
            if type(value) is ModuleType:
                self._modules.include(vars(value))
        return values

    def add_class(self, cls: type) -> list[Any]:
        """Add the attributes of a class. The result includes its methods and bases."""
        values: list[Any] = list(cls.__bases__)
        for member in vars(cls).values():
            # The module of a class that `runpy` defined is not in `sys.modules`.
            if (
                type(member) is FunctionType
                and member.__globals__.get("__name__") == cls.__module__
            ):
                self._modules.include(member.__globals__)
                break
        if not self._modules.owns(cls.__module__):
            return values
        module = self._modules.get_saved_name(cls.__module__)
        prefix = self._make_unique(f"{module}.{cls.__qualname__}")
        self.classes[prefix] = cls
        location = cls.__module__, cls.__qualname__
        values += self._add_holder(prefix, _Holder(cls, *location))
        if issubclass(cls, Enum):
            for name, member in cls.__members__.items():
                values += self._add_holder(f"{prefix}.{name}", _Holder(member, *location))
        for key, value in vars(cls).items():
            is_code = hasattr(type(value), "__get__") or issubclass(type(value), type)
            if is_code and key != "__annotate_func__":
                values += iter_wrapped_functions(value)
        return values

    def add_function(self, function: FunctionType, *, with_closure: bool) -> list[Any]:
        """Add the names that a function uses, and with `with_closure` its own variables."""
        namespace, code = function.__globals__, function.__code__
        if not self._modules.include(namespace):
            return []
        global_names, all_names = find_used_names(code)
        self._used_globals.update((namespace["__name__"], name) for name in global_names)
        self.used_names |= all_names
        if not with_closure or code.co_qualname.startswith("__create_fn__"):  # from a dataclass
            return []
        # Two closures from one factory are distinguished by the variables that refer to them.
        module = self._modules.get_saved_name(namespace["__name__"])
        variable_name = self._function_names.get(id(function))
        prefix = variable_name or self._make_unique(f"{module}.{code.co_qualname}()")
        location = namespace["__name__"], code.co_qualname
        values = [function.__defaults__, *self._add_holder(prefix, _Holder(function, *location))]
        all_defaults = function.__defaults__ or (), (function.__kwdefaults__ or {}).values()
        for key, defaults in zip(_DEFAULTS_ATTRIBUTES, all_defaults, strict=True):
            if any(type(value) in (list, dict, set) for value in defaults):
                self.all[f"{prefix}.{key}"] = Variable(function, key, *location)
                values.append(getattr(function, key))
        scope = variable_name or f"{module}.{code.co_qualname.rpartition('.<locals>')[0]}"
        for key, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            if id(cell) not in self.cells and key != "__class__":
                name = self.cells[id(cell)] = self._make_unique(f"{scope}.<locals>.{key}")
                self.all[name] = CellVariable(cell, key, *location)
                values.append(self.all[name].get_value())
        return values

    def add_cache(self, wrapper: Any) -> list[Any]:
        """Add a `functools` cache. If its function has no parameters, the result is a variable."""
        target = get_target(wrapper)
        is_function = type(target) is FunctionType and self._modules.include(target.__globals__)
        if is_function:
            module, qualname = target.__globals__["__name__"], target.__code__.co_qualname
        elif isinstance(target, type) and self._modules.owns(target.__module__):
            module, qualname = target.__module__, target.__qualname__
        else:
            return []
        variable = CachedResult(wrapper, qualname.rpartition(".")[2], module, qualname)
        name = f"{self._modules.get_saved_name(module)}.{target.__qualname__}"
        if is_function and not (target.__closure__ or _has_parameters(target.__code__)):
            self.all[f"{name}()"] = variable
        else:
            self.caches[self._make_unique(f"{name}(…)")] = variable
        return [target, *(entry.result for entry in read_entries(wrapper))]

    def add_new_attributes(self) -> None:
        """Add the variables that were first assigned since the last call."""
        for prefix, holder in self._holders.items():
            if not holder.get_namespace().keys() <= holder.known_keys:
                self._add_holder(prefix, holder)

    def declare(self, name: str) -> None:
        """Add an unbound variable that a save has, provided that user code may assign it."""
        prefix, _, key = name.rpartition(".")
        holder = self._holders.get(prefix)
        if (
            holder is None
            or name in self.all
            or self.used_names.isdisjoint({key, *_DYNAMIC_ACCESS})
        ):
            return
        if holder.is_variable(key, inspect.getattr_static(holder.owner, key, None)):
            self.all.setdefault(name, holder.create_variable(key))

    def is_used(self, variable: Variable) -> bool:
        """Return False for a variable of the main script, or of a decorator, that no code names."""
        module, key = variable.module, variable.key
        if type(variable.holder) is FunctionType:
            return key in _DEFAULTS_ATTRIBUTES or key in self.used_names
        if variable.qualname or module not in self._modules.main_names:
            return True
        if (module, key) in self._used_globals or (module, "globals") in self._used_globals:
            return True
        return key in self.used_names and module in self._modules.imported_names

    def _add_holder(self, prefix: str, holder: _Holder) -> list[Any]:
        self._holders[prefix] = holder
        values = []
        for key, value in list(holder.get_namespace().items()):
            if key not in holder.known_keys and holder.is_variable(key, value):
                self.all.setdefault(f"{prefix}.{key}", holder.create_variable(key))
                is_code = issubclass(type(value), type | FunctionType | ModuleType)
                if holder.qualname or is_code or not self._modules.is_foreign_import(key, value):
                    values.append(value)
                if type(value) is FunctionType and not holder.qualname:
                    self._function_names.setdefault(id(value), f"{prefix}.{key}")
            holder.known_keys.add(key)
        return values

    def _make_unique(self, name: str) -> str:
        """Return `name`, numbered if a factory has produced it before."""
        self._name_counts[name] += 1
        if self._name_counts[name] == 1:
            return name
        return f"{name}~{self._name_counts[name]}"


def _has_parameters(code: CodeType) -> bool:
    is_variadic = code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)
    return bool(code.co_argcount or code.co_kwonlyargcount or is_variadic)


def iter_wrapped_functions(member: object) -> Iterator[Any]:
    """Yield a method, property, script or cache, and then the functions that it wraps."""
    yield member
    if not isinstance(member, type):
        for attribute in ("__func__", "__wrapped__", "fget", "fset", "func"):
            inner = getattr(member, attribute, None)
            if isinstance(inner, FunctionType | CACHE_WRAPPER_TYPE):
                yield inner


@lru_cache(maxsize=4096)
def find_used_names(code: CodeType) -> tuple[set[str], set[str]]:
    """Return the globals that a function and its nested functions use, and all their names.

    It scans the bytecode directly, because `dis` would take most of the first frame.
    """
    global_names, all_names = set(), set[str]()
    for inner in iter_nested_code(code):
        all_names.update(inner.co_names)
        operations, arguments = inner.co_code[::2], inner.co_code[1::2]
        for match in _GLOBAL_ACCESS.finditer(operations):
            index = int.from_bytes(arguments[match.start() : match.end()])
            if match[0][-1] == _LOAD_GLOBAL:
                index >>= 1
            global_names.add(inner.co_names[index])
    return global_names, all_names
