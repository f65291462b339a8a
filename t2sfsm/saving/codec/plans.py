"""Reading and writing the fields of a saveable class's instances."""

import gc
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from functools import cached_property, lru_cache, partial
from itertools import compress, repeat
from operator import attrgetter, is_, itemgetter, not_
from types import BuiltinFunctionType, MemberDescriptorType
from typing import Any, NoReturn

from t2sfsm.registry import SaveError, get_stored_keys, is_ours
from t2sfsm.stage import Actor, Scene

type Fields = dict[str, Any]
type Names = tuple[str, ...]
type Batch = tuple[Names, list[Any], list[Any]]
"""Attribute names, the instances that have exactly those, and their values row by row."""

_UNSET = sentinel("_UNSET")
_MIN_INFERRED_COUNT = 16  # for fewer instances, inferring names costs more than it saves


class Plan:
    """The precomputed description of how one class is saved.

    A field has an attribute name in the program and a key in a save. They differ only for keys
    that library classes declare, and for `+name`: an attribute that user code has added to an
    instance of a library class.
    """

    def __init__(self, cls: Any, name: str) -> None:
        self.cls: Any = cls
        self.name = name
        self.version: int = getattr(cls, "save_version", 0)
        self.is_library = is_ours(cls.__module__)
        self.is_tuple = issubclass(cls, tuple) and hasattr(cls, "_fields")
        self.extends_built_in = any(map(_is_builtin_type, cls.__mro__[:-1])) and not self.is_tuple
        members = {key: item for base in reversed(cls.__mro__) for key, item in vars(base).items()}
        self._members = members
        self.slots = [key for key, member in members.items() if _is_slot(member)]
        self.has_dict = "__dict__" in members
        self._has_default_getattribute = cls.__getattribute__ is object.__getattribute__
        self._get_dict: Callable[[Any], Any] = vars
        if not self._has_default_getattribute:
            self._get_dict = lambda instance: object.__getattribute__(instance, "__dict__")
        self._infers_names = "__getattr__" not in members
        self._names_by_count: dict[int, Names | None] = {}
        self._get_reader = lru_cache(self._create_reader)
        self._get_unskipped_names = lru_cache(self._exclude_skipped)
        self._get_saved_names = lru_cache(self._add_defaults)
        self.get_keys = lru_cache(self._create_keys)
        dataclass_parameters = members.get("__dataclass_params__")
        self.is_frozen = self.is_tuple or getattr(dataclass_parameters, "frozen", False)
        self.has_identity = issubclass(cls, Actor | Scene)
        """Whether instances are entities, which are state even if only a global refers to them."""
        # A frozen dataclass with slots has generated state methods that use lists.
        self.gets_state = cls.__getstate__ is not object.__getstate__ and not self.is_frozen
        self.sets_state = hasattr(cls, "__setstate__") and not self.is_frozen
        self.has_library_state = self.gets_state and is_ours(cls.__getstate__.__module__)
        self.rebuilt = get_rebuilt_fields(cls)
        self.skipped = self.rebuilt | get_cached_fields(cls) | {"__orig_class__"}
        self.transient: set[str] = set()
        """Attributes of a pygame base class that an instance needs but saves omit."""

        keys = get_stored_keys(cls)
        self.keys_by_attribute = {key.attribute: key.name for key in keys}
        self._attributes_by_key = {key.name: key.attribute for key in keys}
        self._required: list[str] = []
        self.defaults: Fields = {}
        """The class attributes that stand in for required attributes that an instance lacks."""
        if self.gets_state and not self.has_library_state:
            return  # a user's subclass chooses the keys
        for _, attribute, is_optional in keys:
            member = members.get(attribute, _UNSET)
            if not (is_optional or attribute in self.skipped or isinstance(member, property)):
                self._required.append(attribute)
                if not (member is _UNSET or self.gets_state or hasattr(member, "__get__")):
                    self.defaults[attribute] = member

    # Reading instances

    def _get_state(self, instance: Any) -> Fields:
        """Return the fields of a class with `gets_state`, including the skipped ones."""
        state = instance.__getstate__()
        if not isinstance(state, dict):
            raise SaveError(
                f"{self.name}.__getstate__ must return a dict; got {type(state).__name__}."
            )
        return state

    def get_attributes(self, instance: Any) -> Fields:
        """Return a copy of the attributes of `instance`, without calling `__getstate__`."""
        if self.is_tuple:
            return dict(zip(self.cls._fields, instance, strict=True))
        attributes = {}
        for name in self.slots:
            value = getattr(instance, name, _UNSET)
            if value is not _UNSET:
                attributes[name] = value
        if self.has_dict:
            attributes |= self._get_dict(instance)
        return attributes

    def read_batches(self, instances: list[Any], *, raw: bool = False) -> list[Batch]:
        """Read the saved fields of `instances`, or with `raw` their attributes, in batches."""
        if raw:
            return self._read_attributes(instances, self._get_unskipped_names)
        if not self.gets_state:
            return self._read_attributes(instances, self._get_saved_names)
        states = [*map(self._get_state, instances)]
        all_names = _list_keys(states)
        states_by_names = _partition(states, all_names)
        batches = []
        for names, group in _partition(instances, all_names).items():
            saved_names = self._get_unskipped_names(names)
            values = _create_reader(itemgetter, saved_names)(states_by_names[names])
            batches.append((saved_names, group, values))
        return batches

    def _read_attributes(
        self, instances: list[Any], select: Callable[[Names], Names] = tuple
    ) -> list[Batch]:
        """Group `instances` by their attribute names, and read those that `select` returns."""
        if self._infers_names and len(instances) >= _MIN_INFERRED_COUNT:
            with suppress(AttributeError, RuntimeError):  # an actor with no machine raises that
                return self._read_inferred_attributes(instances, select)
            self._infers_names = False
        batches = []
        for names, group in _partition(instances, self._list_names(instances)).items():
            selected_names = select(names)
            batches.append((selected_names, group, self._get_reader(selected_names)(group)))
        return batches

    def _read_inferred_attributes(
        self, instances: list[Any], select: Callable[[Names], Names]
    ) -> list[Batch]:
        """Read as `_read_attributes` does, but call `vars` on only one instance of each size.

        `vars` gives an instance a real dict, which makes the user's `unit.x += 1` 60% slower for
        good. Until then, its referents are its attribute values and its class. So it has the names
        of a sample if it has as many referents, and has each of those names. Their order is
        the sample's, since only `vars` reveals an instance's own.

        Raises:
            AttributeError: An instance may have other names than its sample.
        """
        counts = [*map(len, map(gc.get_referents, instances))]
        for count in {*counts} - self._names_by_count.keys():
            self._names_by_count[count] = self._sample_names(instances[counts.index(count)], count)
        inferred = [*map(self._names_by_count.get, counts)]
        other_names = iter(self._list_names([*compress(instances, map(not_, inferred))]))
        all_names = [names or next(other_names) for names in inferred]
        batches = []
        for names, group in _partition(instances, all_names).items():
            selected_names = select(names)
            if names in self._names_by_count.values():
                for name in names:
                    self._require_attribute(name, group, is_read=name in selected_names)
            batches.append((selected_names, group, self._get_reader(selected_names)(group)))
        return batches

    def _sample_names(self, sample: Any, referent_count: int) -> Names | None:
        """Return the names of `sample`, if reading them proves that another instance has them."""
        [names] = self._list_names([sample])
        dict_names = {*names}.difference(self.slots)
        if referent_count != len(names) + 1:
            return None
        if dict_names and len(names) <= len(self.slots) + 1:
            return None  # an instance with a real dict could have this count
        for name in dict_names:
            is_computed = hasattr(self._members.get(name), "__get__") and name not in self._required
            if is_computed or self._is_intercepted(name):
                return None
        return names

    def _require_attribute(self, name: str, instances: list[Any], *, is_read: bool) -> None:
        """Raise `AttributeError` if an instance may lack `name`, unless reading it would."""
        class_value = getattr(self.cls, name, _UNSET)
        if is_read and (class_value is _UNSET or hasattr(class_value, "__get__")):
            return
        if any(map(is_, map(attrgetter(name), instances), repeat(class_value))):
            raise AttributeError(name)

    def _list_names(self, instances: list[Any]) -> list[Names]:
        if self.has_dict and not (self.slots or self.is_tuple):
            return _list_keys([*map(self._get_dict, instances)])
        return _list_keys([*map(self.get_attributes, instances)])

    def _is_intercepted(self, name: str) -> bool:
        """Return whether `attrgetter` and `setattr` would not reach the attribute `name`."""
        if name in self.slots or self.is_tuple:
            return False
        if not (self._has_default_getattribute and str(name).isidentifier()):
            return True
        return hasattr(self._members.get(name), "__set__")

    def _create_reader(self, names: Names) -> Callable[[list[Any]], list[Any]]:
        if not any(map(self._is_intercepted, names)):
            return _create_reader(attrgetter, names)
        read_dicts = _create_reader(itemgetter, names)
        return lambda group: read_dicts([self.defaults | self.get_attributes(x) for x in group])

    def _exclude_skipped(self, names: Iterable[str]) -> Names:
        return tuple(name for name in names if name not in self.skipped)

    def _add_defaults(self, names: Names) -> Names:
        return self._exclude_skipped(self.defaults | dict.fromkeys(names))

    # Keys

    def _create_keys(self, names: Names) -> Names:
        """Return the saved keys of attributes. Raise `SaveError` if a load would reject them."""
        if self.extends_built_in:
            raise SaveError(
                f"{self.name} extends a built-in type that it cannot be saved with. Store that "
                "value in a field instead, or use saveable(cls, dump=..., load=...)."
            )
        for name in self._required:
            if name not in names:
                raise SaveError(f"it has no {name}. Call super().__init__() in its __init__.")
        if not self.gets_state and not self.is_tuple:
            self._validate_names(names)
        return tuple(map(self._get_key, names))

    def _get_key(self, name: str) -> str:
        if self.is_library and name not in self.keys_by_attribute and not name.startswith("$"):
            return f"+{name}"
        return self.keys_by_attribute.get(name, name)

    def get_attribute_names(self, keys: Sequence[str]) -> Names:
        """Return the attributes for saved keys. Raise `SaveError` for an unknown or missing key."""
        names = tuple(self._attributes_by_key.get(key, key.removeprefix("+")) for key in keys)
        for key, name in zip(keys, names, strict=True):
            is_script_variable = key.startswith("$") and "$*" in self.keys_by_attribute
            is_valid = key == self._get_key(name) and name[:1].isidentifier()
            if not is_valid and not is_script_variable:
                self._reject_keys(f"has an unknown key {key!r}")
        self.check_complete(names)
        return names

    def check_complete(self, names: Collection[str]) -> None:
        """Raise `SaveError` unless `names` includes every required attribute."""
        for name in self._required:
            if name not in names:
                self._reject_keys(f"lacks the key {self.keys_by_attribute[name]!r}")

    def _reject_keys(self, problem: str) -> NoReturn:
        raise SaveError(
            f"A {self.name} in the save {problem}. The save is damaged, or a newer version of "
            "t2sfsm wrote it: use an earlier save, or update the game."
        )

    # Writing instances

    def accepts_field(self, name: str) -> bool:
        """Return whether an instance can store the attribute `name`."""
        return name in self.slots or (self.has_dict and not self.is_tuple) or self.sets_state

    def build(self, fields: Fields) -> Any:
        """Create an instance of a frozen class."""
        if self.is_tuple:
            return self.cls(**fields)
        instance = object.__new__(self.cls)
        self.set_attributes(instance, fields)
        return instance

    def fill(self, instance: Any, fields: Fields) -> None:
        """Assign loaded fields, through `__setstate__` if the class has one."""
        if self.sets_state:
            self.cls.__setstate__(instance, fields)
        else:
            self.set_attributes(instance, fields)

    def set_attributes(self, instance: Any, fields: Fields) -> None:
        """Assign attributes without calling a property or `__setattr__`."""
        self._validate_names(fields)
        for name, value in fields.items():
            self._get_setter(name)(instance, name, value)

    def fill_all(self, instances: list[Any], names: Sequence[str], values: list[Any]) -> None:
        """Assign a batch's values to its instances, as `set_attributes` does."""
        self._validate_names(names)
        self._write_batch(names, instances, values)

    def finish(self, instances: list[Any]) -> None:
        """Complete `instances` after every object of a load has its fields."""

    def _validate_names(self, names: Iterable[str]) -> None:
        for name in names:
            if name in self.slots:
                continue
            if not self.has_dict or name.startswith("__"):
                raise SaveError(
                    f"The save has a field {self.name}.{name} that the class lacks. Raise its "
                    "save_version and drop or rename the field in migrate(fields, version)."
                )
            member = self._members.get(name)
            is_method = callable(member) and is_ours(getattr(member, "__module__", None) or "")
            is_protected = name.startswith("_") or (self.is_library and not self.has_identity)
            if is_method and is_protected:
                raise SaveError(
                    f"the field {name} hides a method of {self.name}. Rename the field."
                )

    def _write_batch(self, names: Sequence[str], instances: list[Any], values: list[Any]) -> None:
        for column, name in enumerate(names):
            setter = self._get_setter(name)
            deque(map(setter, instances, repeat(name), values[column :: len(names)]), 0)

    def _get_setter(self, name: str) -> Callable[[Any, str, Any], None]:
        if self._is_intercepted(name):
            return lambda instance, name, value: self._get_dict(instance).update({name: value})
        if self.cls.__setattr__ is object.__setattr__:
            return setattr  # it takes half the time
        return object.__setattr__

    def create_undo(self, instances: list[Any]) -> Callable[[], object]:
        """Return a function that restores the current attributes of `instances`."""
        batches = self._read_attributes(instances)

        def undo() -> None:
            self.clear(instances, ())
            for batch in batches:
                self._write_batch(*batch)

        return undo

    def clear(self, instances: list[Any], retained_names: Collection[str]) -> None:
        """Delete every attribute of `instances` except `retained_names`."""
        for names, group, _ in self._read_attributes(instances):
            for name in {*names}.difference(retained_names):
                if self._is_intercepted(name):
                    deque(map(dict.pop, map(self._get_dict, group), repeat(name)), 0)
                else:
                    deque(map(object.__delattr__, group, repeat(name)), 0)


def get_rebuilt_fields(cls: type) -> set[str]:
    """Return the names that `rebuilt` lists in `cls` and its bases."""
    names: set[str] = set()
    for base in cls.__mro__:
        declared = vars(base).get("rebuilt")
        if isinstance(declared, str):
            names.add(declared)
        elif isinstance(declared, tuple | list | set | frozenset):
            names.update(declared)
    return names


def get_cached_fields(cls: type) -> set[str]:
    """Return the names of the cached properties of `cls` and its bases."""
    members = (item for base in cls.__mro__ for item in vars(base).items())
    return {name for name, member in members if isinstance(member, cached_property)}


def concatenate(sequences: Iterable[Iterable[Any]]) -> list[Any]:
    """Return all items in one list. For lists and tuples it is twice as fast as `chain`."""
    items: list[Any] = []
    deque(map(items.extend, sequences), 0)
    return items


def _is_builtin_type(cls: type) -> bool:
    """Return whether `cls` is implemented in C, and so may have state outside its attributes."""
    return isinstance(vars(cls).get("__new__"), BuiltinFunctionType)


def _is_slot(member: object) -> bool:
    return isinstance(member, MemberDescriptorType) and "__slots__" in vars(member.__objclass__)


@lru_cache(1024)
def _create_reader(create_getter: Any, names: Names) -> Callable[[list[Any]], list[Any]]:
    """Return a function that lists the values of `names` in its sources, row by row."""
    if not names:
        return lambda sources: []
    get_rows = partial(map, create_getter(*names))
    if len(names) == 1:
        return lambda sources: [*get_rows(sources)]
    return lambda sources: concatenate(get_rows(sources))


def _list_keys(dicts: list[Fields]) -> list[Names]:
    """Return the keys of each dict. Those of a crowd are compared without a tuple for each."""
    if len(dicts) >= _MIN_INFERRED_COUNT and concatenate(dicts) == [*dicts[0]] * len(dicts):
        return [tuple(dicts[0])] * len(dicts)
    return [*map(tuple, dicts)]


def _partition(items: list[Any], keys: list[Names]) -> dict[Names, list[Any]]:
    """Group `items` by their corresponding `keys`."""
    if keys and keys.count(keys[0]) == len(keys):
        return {keys[0]: items}
    groups = defaultdict(list)
    for key, item in zip(keys, items, strict=True):
        groups[key].append(item)
    return groups
