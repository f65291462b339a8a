"""The names of one game's classes and functions, and the kind or plan of each type."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from enum import Enum, Flag
from functools import partial, reduce
from itertools import count
from operator import or_
from types import BuiltinFunctionType, CellType, FunctionType, MethodType
from typing import Any

from pygame.sprite import AbstractGroup, Sprite

from t2sfsm import registry
from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.kinds import adapters, functions, subclasses
from t2sfsm.saving.codec.kinds.base import CODE_TYPES, PRIMITIVE_TYPES, Kind
from t2sfsm.saving.codec.kinds.media import create_media_kinds
from t2sfsm.saving.codec.kinds.methods import create_method_kind
from t2sfsm.saving.codec.kinds.pixels import SUBSURFACE
from t2sfsm.saving.codec.kinds.standard import ALLOWED_BUILTINS, KINDS_BY_TYPE
from t2sfsm.saving.codec.plans import Plan
from t2sfsm.saving.codec.sprites import create_plan
from t2sfsm.saving.program.modules import Modules, get_short_name
from t2sfsm.saving.program.variables import Variables
lazy from t2sfsm.saving.codec.kinds.arrays import NUMPY_KINDS

_ALWAYS_SAVEABLE_BASES = (Enum, Sprite, AbstractGroup)  # in any package
_BUILTIN_NAMES_BY_ID = frozendict({id(value): name for name, value in ALLOWED_BUILTINS.items()})


class Catalog:
    """Assigns saved names, and resolves them without importing or running any code.

    Each name stays bound to the first object that had it in this game, so a later definition, as
    by a test's factory function, does not replace it.
    """

    def __init__(
        self,
        modules: Modules,
        fixtures: dict[str, object],
        constants: dict[str, object],
        get_asset_key: Callable[[object], tuple[Any, ...] | None],
        load_asset: Callable[..., object],
    ) -> None:
        self.modules = modules
        self.variables = Variables(modules)
        self.closures: dict[str, list[Any]] = defaultdict(list)
        """The lambdas and nested functions that start-up created, by qualified name."""
        self.fixtures = fixtures
        self.constants = constants
        self.fixed_references = {id(value): ("fixture", name) for name, value in fixtures.items()}
        """The reference to each object whose contents are never saved, by id."""
        for name, value in constants.items():
            if type(value) not in PRIMITIVE_TYPES:
                self.fixed_references[id(value)] = "constant", name
        self.fixed_types = {*map(type, fixtures.values()), *map(type, constants.values())}
        self.name_asset = get_asset_key
        self.media_kinds = create_media_kinds(modules.directories)
        """The kinds that apply only to objects that have no reference."""
        self._load_asset = load_asset
        self._plans: dict[type, Plan] = {}
        self._objects_by_name: dict[str, Any] = {}
        self._names: dict[Any, str] = {}
        self._startup_code: set[Any] = set()
        self._was_registered_at_startup = registry.create_registration_check()
        self._is_starting_up = False
        method_kind = create_method_kind(modules.owns)
        function_kind = Kind(
            "function",
            partial(functions.get_function_parts, modules),
            partial(functions.build_function, modules, self.closures),
        )
        self._kinds: dict[type, Kind | None] = {
            **KINDS_BY_TYPE,
            **adapters.DUMPED_KINDS,
            **dict.fromkeys((MethodType, BuiltinFunctionType), method_kind),
            **dict.fromkeys(CODE_TYPES, function_kind),
            sentinel: Kind("sentinel", self._get_sentinel_parts, self._build_sentinel),
        }
        named_kinds = filter(None, [*self._kinds.values(), *self.media_kinds.values(), SUBSURFACE])
        self._kinds_by_name = {kind.name: kind for kind in named_kinds}

    # Kinds and plans

    def get_kind(self, cls: type) -> Kind | None:
        """Return the kind of `cls`, or None if it has a plan or cannot be saved."""
        if cls in self._kinds:
            return self._kinds[cls]
        if str(cls.__module__).partition(".")[0] == "numpy" and not registry.get_adapter(cls):
            self._kinds.update(NUMPY_KINDS)
            return self._kinds.get(cls)
        name = self._get_class_name(cls)
        if name is None or issubclass(cls, Enum):
            return None  # not cached, because it may be registered later
        name, kind = self._assign_name(name, cls), None
        plan = create_plan(cls, name)
        adapter = registry.get_adapter(cls) or self._find_pickle_adapter(cls)
        if adapter is not None:
            kind = adapters.create_adapter_kind(name, adapter)
        elif subclasses.find_builtin_base(cls) and not (plan.is_tuple or plan.has_identity):
            kind = subclasses.create_subclass_kind(plan)
        else:
            self._plans[cls] = plan
        self._kinds[cls] = kind
        return kind

    def get_plan(self, cls: type) -> Plan | None:
        """Return the plan of `cls`, or None if it has a kind or cannot be saved."""
        if cls not in self._kinds:
            self.get_kind(cls)
        return self._plans.get(cls)

    def get_kind_by_name(self, name: str) -> Kind:
        """Return the kind of a saved block, or raise `SaveError`."""
        if name.startswith("numpy "):
            self._kinds_by_name |= {kind.name: kind for kind in NUMPY_KINDS.values()}
        kind = self._kinds_by_name.get(name) or self.get_kind(self._resolve_name(name))
        if kind is None:
            raise SaveError(
                f"The save needs saveable({name}, dump=..., load=...), or the built-in base class "
                "that it had. Restore that before loading."
            )
        return kind

    def get_plan_by_name(self, name: str) -> Plan:
        """Return the plan of a saved block, even if its class now has a kind."""
        cls = self._resolve_name(name)
        if not isinstance(cls, type) or issubclass(cls, Enum) or not self._get_class_name(cls):
            raise SaveError(
                f"The save holds an instance of {name}, which is no longer a saveable class. "
                "Mark it @saveable."
            )
        return self.get_plan(cls) or create_plan(cls, self._names[cls])

    def _get_class_name(self, cls: type) -> str | None:
        """Return the name of a class whose instances can be saved, before disambiguation."""
        name = registry.get_saved_name(cls)
        if name is None and (issubclass(cls, _ALWAYS_SAVEABLE_BASES) or self._is_user_class(cls)):
            return registry.get_default_name(cls)
        return name

    def _is_user_class(self, cls: type) -> bool:
        """Return whether `cls` is user code, and inherits no state that saves cannot represent."""
        if not self.modules.owns(cls.__module__):
            return False
        saveable_bases = filter(registry.get_saved_name, cls.__mro__)
        covered = {base for saveable_base in saveable_bases for base in saveable_base.__mro__}
        covered.update((subclasses.find_builtin_base(cls) or object).__mro__)
        for base in {*cls.__mro__} - covered:
            is_mixin = vars(base).keys().isdisjoint(("__init__", "__new__"))
            is_abstract = base.__module__ in ("collections", "typing") or vars(base).get(
                "_is_protocol"
            )
            if not (is_mixin or is_abstract or self.modules.owns(base.__module__)):
                return False
        return True

    def _find_pickle_adapter(self, cls: type) -> registry.Adapter | None:
        """Another package's `__setstate__` expects complete arguments, as pickle passes them."""
        owner = next((base for base in cls.__mro__ if "__setstate__" in vars(base)), None)
        if owner is None or not registry.get_saved_name(cls) or self.modules.owns(owner.__module__):
            return None
        if any(registry.is_ours(base.__module__) for base in cls.__mro__):
            return None
        return adapters.create_pickle_adapter(cls)

    def _get_sentinel_parts(self, value: Any) -> list[str]:
        name = f"{registry.get_module_name(str(value.__module__))}:{value.__name__}"
        return [self._assign_name(name, value)]

    def _build_sentinel(self, parts: list[Any]) -> Any:
        """Return the sentinel with the saved name, which may have moved, or else a new one."""
        (name,) = parts
        if name not in self._objects_by_name:
            module_name, _, label = name.partition("~")[0].partition(":")
            namespaces = [*self.modules.namespaces.values()]
            if module_name in sys.modules:
                namespaces.append(vars(sys.modules[module_name]))
            values = [value for namespace in namespaces for value in namespace.values()]
            values += [x for cls in values if isinstance(cls, type) for x in vars(cls).values()]
            matches = [x for x in values if type(x) is sentinel and x.__name__ == label]
            matches.sort(
                key=lambda value: registry.get_module_name(value.__module__) != module_name
            )
            value = next(iter(matches), None) or sentinel(label)
            self._objects_by_name[name] = value
            self._names.setdefault(value, name)
        return self._objects_by_name[name]

    # References

    def get_reference(self, value: Any) -> tuple[Any, ...] | None:
        """Return the parts of a reference to `value`, or None if it must be saved by value."""
        if id(value) in self.fixed_references:
            return self.fixed_references[id(value)]
        if isinstance(value, Enum):
            name = self._assign_name(str(self._get_class_name(type(value))), type(value))
            return "enum", name, *_get_member_keys(value)
        if type(value) is CellType:
            variable_name = self.variables.cells.get(id(value))
            return ("cell", variable_name) if variable_name else None
        code_name = self._get_code_name(value)
        if code_name is not None:
            return "named", self._assign_name(code_name, value)
        if id(value) in _BUILTIN_NAMES_BY_ID:
            return "builtin", _BUILTIN_NAMES_BY_ID[id(value)]
        asset_key = self.name_asset(value)
        return asset_key and ("asset", *asset_key)

    def resolve_reference(self, parts: list[Any]) -> Any:
        """Return the object that `get_reference` returned `parts` for."""
        if not PRIMITIVE_TYPES.issuperset(map(type, parts)):
            raise TypeError("a reference contains an object")
        category, name, *details = parts
        match category:
            case "fixture":
                return self.fixtures[name]
            case "constant" if name in self.constants:
                return self.constants[name]
            case "constant":
                raise SaveError(
                    f"The save needs game.constant({name!r}, ...). Call it at start-up."
                )
            case "enum":
                return self._resolve_member(name, details)
            case "cell" if name in self.variables.cells.values():
                return self.variables.all[name].holder
            case "cell":
                raise SaveError(f"The save needs the variable {name}, which this version lacks.")
            case "named":
                return self._resolve_name(name)
            case "builtin":
                return ALLOWED_BUILTINS[name]
            case "asset":
                try:
                    return self._load_asset(name, *details)
                except (OSError, ValueError) as error:
                    raise SaveError(f"The save needs an asset: {error}") from error
        raise KeyError(category)

    def is_defined_at_runtime(self, code: Any) -> bool:
        """Return whether `code` is a class or function that a new process may not have defined."""
        if self._is_starting_up or code in self._startup_code:
            return False
        is_class = isinstance(code, type)
        if is_class and self._was_registered_at_startup(code):
            return False
        if "<locals>" in code.__qualname__:
            return True
        is_user_class = is_class and self.modules.owns(code.__module__)
        return is_user_class and not registry.get_saved_name(code) and not self._is_importable(code)

    def _get_code_name(self, value: Any) -> str | None:
        name = registry.get_saved_name(value)
        if name is None and isinstance(value, type):
            name = self._get_class_name(value)
        if name is None and isinstance(value, FunctionType | type) and self._is_importable(value):
            name = registry.get_default_name(value)
        return name

    def _is_importable(self, code: Any) -> bool:
        """Return whether `code` is what its qualified name refers to in a user module."""
        if not self.modules.owns(code.__module__):
            return False
        return self._find_in_module(code.__module__, code.__qualname__) is code

    def _resolve_member(self, name: str, keys: list[Any]) -> Any:
        cls, members = self._resolve_name(name), []
        for key in keys:
            if not issubclass(cls, Enum) or (isinstance(key, str) and key not in cls.__members__):
                raise SaveError(
                    f"The save holds {name}.{key}, which this version lacks. Keep it as an alias."
                )
            members.append(cls.__members__.get(key) if isinstance(key, str) else cls(key))
        self._objects_by_name.setdefault(name, cls)
        return reduce(or_, members)

    # Names

    @contextmanager
    def allow_name_collisions(self) -> Iterator[None]:
        """Allow definitions with equal names. Only start-up reaches them in a repeatable order."""
        self._is_starting_up = True
        try:
            yield
        finally:
            self._is_starting_up = False
            self._startup_code.update(self._names)

    def get_current_name(self, name: str) -> str:
        """Return the current saved name of a class that was renamed or moved, or else `name`."""
        try:
            code = self._resolve_name(name)
        except SaveError:
            return name
        return self._names.get(code) or self._get_code_name(code) or name

    def _assign_name(self, name: str, target: Any) -> str:
        """Bind `target` to `name`, or to `name@module` or `name~2` if that is ambiguous."""
        if target in self._names:
            return self._names[target]
        module_name = registry.get_module_name(target.__module__)
        is_ambiguous = (
            len(registry.get_definitions(name)) > 1 or len(self._find_user_code(name)) > 1
        )
        candidates = [name]
        if is_ambiguous:  # two modules have the same file name
            self._objects_by_name.setdefault(name, target)
            candidates = [f"{name}@{module_name}"]
        numbers = count(2)
        while self._objects_by_name.setdefault(candidates[-1], target) is not target:
            if not (self._is_starting_up or is_ambiguous or type(target) is sentinel):
                raise SaveError(
                    f"Two different things are named {name!r}. Define it once, at the top level "
                    "of its file, or name one with @saveable(name=...)."
                )
            candidates.append(f"{name}~{next(numbers)}")
        self._names[target] = candidates[-1]
        return candidates[-1]

    def _resolve_name(self, saved_name: str) -> Any:
        """Return the class or function for a saved name, or raise `SaveError`."""
        if saved_name in self._objects_by_name:
            return self._objects_by_name[saved_name]
        name, _, module_name = saved_name.partition("@")
        definitions = (
            registry.get_definitions(name)
            or self._find_user_code(name)
            or self._find_moved_code(name)
            or self._find_local_class(name)
        )
        if module_name in definitions:
            return definitions[module_name]
        if not definitions:
            raise SaveError(
                f"The save holds a {name!r}, which this program does not know. Import its module "
                f"before loading; if it was renamed, mark it @saveable(was=[{name!r}])."
            )
        if len({*definitions.values()}) > 1:
            raise SaveError(
                f"{' and '.join(definitions)} both define {name!r}. Give one of them another "
                f"name with @saveable(name=...), or mark the saved one @saveable(was=[{name!r}])."
            )
        return next(iter(definitions.values()))

    def _find_user_code(self, name: str) -> dict[str, Any]:
        """Return what the user modules with the file name in `name` have under that name."""
        file_name, _, qualname = name.partition(".")
        module_names = (x for x in self.modules.namespaces if x.endswith((file_name, "__main__")))
        matches = {
            registry.get_module_name(module_name): self._find_in_module(module_name, qualname)
            for module_name in module_names
            if get_short_name(module_name) == file_name
        }
        return {module_name: code for module_name, code in matches.items() if code is not None}

    def _find_moved_code(self, name: str) -> dict[str, Any]:
        """Return what any user module defines under the qualified name in `name`."""
        qualname = name.partition(".")[2]
        matches = (self._find_in_module(x, qualname) for x in self.modules.namespaces)
        return {code.__module__: code for code in matches if code is not None}

    def _find_local_class(self, name: str) -> dict[str, Any]:
        """Return the latest saveable class called `name` that no module attribute refers to."""
        classes: list[Any] = [*_ALWAYS_SAVEABLE_BASES]
        if "<locals>" in name:
            classes = [object]
        matches, qualname = {}, name.partition(".")[2]
        for cls in classes:
            classes += type.__subclasses__(cls)
            if cls.__qualname__ == qualname and self._get_class_name(cls) == name:
                matches[cls.__module__] = cls
        return matches

    def _find_in_module(self, module_name: str, qualname: str) -> Any:
        """Return the user-defined function or class at `qualname` in a user module, or None."""
        first_name, *attribute_names = qualname.split(".")
        value = self.modules.namespaces[module_name].get(first_name)
        for attribute_name in attribute_names:
            if not isinstance(value, type):
                return None
            value = vars(value).get(attribute_name)
        if isinstance(value, staticmethod):
            value = value.__func__
        if isinstance(value, (type, *CODE_TYPES)) and value.__module__ in self.modules.namespaces:
            return value
        return None


def _get_member_keys(member: Enum) -> list[Any]:
    """Return a member's name. For a flag, return its members' names and then any unnamed bits."""
    if not isinstance(member, Flag):
        return [member.name]
    named_members = [part for part in member if isinstance(part, Flag) and part.name]
    keys: list[Any] = [part.name for part in named_members]
    unnamed_bits = member.value & ~sum(part.value for part in named_members)
    if unnamed_bits or not keys:
        keys.append(unnamed_bits)
    return keys
