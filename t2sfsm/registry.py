"""The registry of the names under which saves refer to types, functions and stories."""

import sys
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from itertools import count
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, overload
from weakref import WeakKeyDictionary, WeakValueDictionary

# The public API. The other names are for the library's own packages.
__all__ = ["SaveError", "is_ours", "saveable"]


class SaveError(Exception):
    """A save or load failed. The running game and existing saves are unchanged."""


class ResumePointLost(SaveError):
    """An update removed the point at which a loaded script or story would resume."""


class Adapter(NamedTuple):
    """The functions that convert an instance to saveable values and back."""

    dump: Callable[[Any], Any]
    load: Callable[[Any], Any]


class StoredKey(NamedTuple):
    """One field of a library class, as declared by `stored`."""

    name: str
    attribute: str
    is_optional: bool


_saved_names: WeakKeyDictionary[Any, str] = WeakKeyDictionary()
_definitions: dict[str, dict[str, Any]] = {}  # saved name -> module name -> latest definition
_registration_counter = count()
_registration_numbers: WeakKeyDictionary[Any, int] = WeakKeyDictionary()
_adapters: WeakKeyDictionary[type, Adapter] = WeakKeyDictionary()
_stored_keys: dict[Any, tuple[StoredKey, ...]] = {}
_clock_attributes: dict[Any, list[str]] = {}
_open_documents: WeakValueDictionary[str, Document] = WeakValueDictionary()
_unclaimed_documents: WeakValueDictionary[str, Document] = WeakValueDictionary()


@overload
def saveable[T](
    target: T,
    /,
    *,
    name: str | None = None,
    was: Iterable[str] = (),
    dump: Callable[[Any], Any] | None = None,
    load: Callable[[Any], Any] | None = None,
) -> T: ...
@overload
def saveable[T](*, name: str | None = None, was: Iterable[str] = ()) -> Callable[[T], T]: ...
def saveable(
    target: Any = None,
    /,
    *,
    name: str | None = None,
    was: Iterable[str] = (),
    dump: Callable[[Any], Any] | None = None,
    load: Callable[[Any], Any] | None = None,
) -> Any:
    """Register a class or function for saves, or set the names that saves use for it.

    The classes and functions of user modules are saved without this.

    Args:
        target: A class or function. For a module or package, every class and function that it
            has defined so far is registered.
        name: The name in saves. The default is `file.QualifiedName`.
        was: Former names, each as `QualifiedName`, `file.QualifiedName` or a full import path.
        dump: Converts an instance to saveable values, if its state is not in its attributes.
        load: Creates an instance from the values that `dump` returned.

    Returns:
        `target`, or a decorator if `target` is omitted.

    Raises:
        TypeError: `target` is not a class, function or module, or only one of `dump` and `load`
            is passed.
    """
    if target is None:
        return lambda target: saveable(target, name=name, was=was)
    if isinstance(target, ModuleType):
        _register_module(target)
        return target
    if not hasattr(target, "__qualname__"):
        raise TypeError(
            f"saveable requires a class, function or module; got {target!r}. "
            "To set the saved name, pass name=."
        )
    if dump is not None or load is not None:
        if dump is None or load is None or not isinstance(target, type):
            raise TypeError(
                f"dump= and load= require a class and each other; got {target!r}, {dump=}, {load=}"
            )
        _adapters[target] = Adapter(dump, load)
    _registration_numbers[target] = next(_registration_counter)
    name = _saved_names[target] = name or get_default_name(target)
    module_name = get_module_name(target.__module__)
    _definitions.setdefault(name, {})[module_name] = target
    if isinstance(was, str):
        was = [was]
    for former_name in was:
        for alias, former_module in _expand_former_name(former_name, module_name):
            _definitions.setdefault(alias, {})[former_module] = target
    return target


def get_former_names() -> dict[str, str]:
    """Return the current `__name__` of each definition, by the last part of a name in `was`."""
    return {
        alias.rpartition(".")[2]: target.__name__
        for alias, targets in _definitions.items()
        for target in targets.values()
        if alias != _saved_names.get(target)
    }


def _register_module(module: ModuleType) -> None:
    for member in [*vars(module).values()]:
        is_unregistered = isinstance(member, type | FunctionType) and not get_saved_name(member)
        if is_unregistered and f"{member.__module__}.".startswith(f"{module.__name__}."):
            saveable(member)


def _expand_former_name(former_name: str, module_name: str) -> Iterator[tuple[str, str]]:
    """Yield each saved name that `former_name` may denote, with the module that defined it."""
    yield former_name, module_name
    yield f"{module_name.rpartition('.')[2]}.{former_name}", module_name
    parts = former_name.replace(":", ".").split(".")
    for index in range(1, len(parts)):
        former_module = get_module_name(".".join(parts[:index]))
        alias = ".".join([former_module.rpartition(".")[2], *parts[index:]])
        if alias != former_name:
            yield alias, former_module


def stored[T](
    keys: str = "", *, name: str = "", was: Iterable[str] = (), clocks: str = ""
) -> Callable[[T], T]:
    """Register a library class, and declare the keys that it adds to those of its bases.

    A load rejects an unknown or missing key. In a format 1 save, a missing key defaults to the
    class attribute. For any other change, define the static method
    `convert_format_1_fields(fields)`, which converts the old attributes to the current ones.

    Args:
        keys: Declarations separated by spaces. `signal` saves that attribute under its own name.
            `shown:visible_count` saves the attribute `visible_count` under the key `shown`.
            `emitted=_emitted` saves a private attribute under the key `@emitted`, which cannot
            collide with a subclass's attribute. A final `?` marks an optional key. `$*` allows
            any keys that start with `$`. A class with `__getstate__` declares that dict's keys.
        name: The class name in saves, if it differs from the Python name.
        was: Former saved names.
        clocks: The attributes that only measure time, which `timeless_digest` ignores.
    """

    def register(cls: T) -> T:
        _stored_keys[cls] = tuple(map(_parse_key, keys.split()))
        if clocks:
            _clock_attributes[cls] = clocks.split()
        return saveable(cls, name=name and f"t2sfsm.{name}", was=was)

    return register


def _parse_key(declaration: str) -> StoredKey:
    key, _, attribute = declaration.removesuffix("?").replace(":", "=").partition("=")
    if "=" in declaration:
        key = f"@{key}"
    return StoredKey(key, attribute or key, declaration.endswith(("?", "*")))


def get_stored_keys(cls: type) -> tuple[StoredKey, ...]:
    """Return the keys that `cls` and its bases declare."""
    return tuple(key for base in reversed(cls.__mro__) for key in _stored_keys.get(base, ()))


def find_clock_keys(saved_keys: Collection[str]) -> Iterator[str]:
    """Yield the clock keys of an instance with `saved_keys`.

    The class is identified by its required keys, so that unregistered subclasses match too.
    """
    for cls, attributes in _clock_attributes.items():
        keys = get_stored_keys(cls)
        if all(key.is_optional or key.name in saved_keys for key in keys):
            yield from (key.name for key in keys if key.attribute in attributes)


def get_adapter(cls: type) -> Adapter | None:
    """Return the `dump` and `load` functions that were registered for `cls`, if any."""
    return _adapters.get(cls)


def get_saved_name(target: object) -> str | None:
    """Return the name under which `target` was registered, if any."""
    try:
        return _saved_names.get(target)
    except TypeError:  # it is unhashable, or does not support weak references
        return None


def get_default_name(target: Any) -> str:
    """Return `file.QualifiedName`, which is the same whether the file was imported or run."""
    module_name = get_module_name(target.__module__)
    if is_ours(module_name):
        module_name = "t2sfsm"  # library classes can then move between files
    return f"{module_name.rpartition('.')[2]}.{target.__qualname__}"


def get_module_name(name: str) -> str:
    """Return the importable name of the module whose `__name__` is `name`."""
    if name != "__main__":
        return name
    main_module = sys.modules[name]
    spec = getattr(main_module, "__spec__", None)
    if spec is not None:
        return str(spec.name)
    return Path(getattr(main_module, "__file__", name)).stem


def is_ours(module: str) -> bool:
    """Return whether the module named `module` is part of this library, excluding the demos."""
    return module.startswith("t2sfsm.") and not module.startswith("t2sfsm.demos.")


def get_library_classes() -> dict[str, type]:
    """Return the library's saveable classes that have been imported, by saved name."""
    return {
        name: target
        for target, name in _saved_names.items()
        if isinstance(target, type) and is_ours(target.__module__)
    }


def get_definitions(name: str) -> dict[str, Any]:
    """Return what each module has registered as `name`, by module name."""
    return _definitions.get(name, {})


def create_registration_check() -> Callable[[object], bool]:
    """Return a predicate that is true for the targets that were registered before this call."""
    limit = next(_registration_counter)
    return lambda target: _registration_numbers.get(target, limit) < limit


class Adaptable:
    """A library object with a resume point in code or in a story, which an update may edit."""

    __slots__ = ()

    def adapt_to_update(self) -> list[str]:
        """Adapt this object, and no other, to the current program after a load.

        Returns:
            A sentence for each adaptation.

        Raises:
            ResumePointLost: Resuming would skip or repeat a statement.
        """
        raise NotImplementedError

    def can_restart(self, states_below: Sequence[object]) -> bool:
        """Return whether a load may restart this object without asking, after `ResumePointLost`.

        Args:
            states_below: The states under it on its machine, nearest first.
        """
        return False

    def restart_after_update(self) -> None:
        """Restart after `ResumePointLost`. The loader cancels the states above this one."""
        raise NotImplementedError


class Document:
    """A library object that is compiled from files and has mutable state: a story.

    A save contains its `__getstate__()`, which is loaded into the open document with the same
    `saved_name`. If there is none, the load opens one with the saved load arguments.
    """

    saved_name = ""
    """Empty until the document has been opened."""

    def get_source_paths(self) -> list[Path]:
        """Return the absolute paths that it was opened from."""
        raise NotImplementedError

    def get_load_arguments(self) -> dict[str, Any]:
        """Return the other arguments that `reopen_from_save` needs, as saveable values."""
        raise NotImplementedError

    def reopen_from_save(
        self,
        saved_name: str,
        source_paths: list[Path],
        load_arguments: dict[str, Any],
        directories: list[Path],
        /,
    ) -> None:
        """Initialize this instance, reading files only in `directories`. Its state is set next."""
        raise NotImplementedError

    def has_initial_state(self) -> bool:
        """Return whether its state is that of a newly opened document."""
        raise NotImplementedError

    def has_former_name(self, saved_name: str) -> bool:
        """Return whether older saves refer to this document as `saved_name`."""
        return False


def register_document(document: Document) -> None:
    """Register a newly opened document, so that saves include it and loads can find it."""
    _open_documents[document.saved_name] = document
    _unclaimed_documents[document.saved_name] = document


def get_open_documents() -> list[Document]:
    """Return the most recently opened live document of each name."""
    return [*_open_documents.values()]


def claim_documents(excluded_names: Container[str] = ()) -> list[Document]:
    """Remove and return the documents that no game has claimed, except `excluded_names`."""
    claimed = [item for name, item in _unclaimed_documents.items() if name not in excluded_names]
    for document in claimed:
        del _unclaimed_documents[document.saved_name]
    return claimed
