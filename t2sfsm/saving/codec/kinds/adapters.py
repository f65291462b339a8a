"""The kinds of types that are registered with `dump` and `load`."""

from typing import Any

from t2sfsm.registry import Adapter, SaveError
from t2sfsm.saving.codec.kinds.base import Kind
from t2sfsm.saving.codec.kinds.standard import build_dict, flatten_items, sort_members

# Ordinary containers are filled after `load` has run, so the containers that `dump` returns are
# converted to these immutable forms, which are built complete.
_DumpedList = type("_DumpedList", (tuple,), {})
_DumpedSet = type("_DumpedSet", (tuple,), {})
_DumpedDict = type("_DumpedDict", (tuple,), {})
_FROZEN_TYPES: frozendict[type, type] = frozendict(
    {tuple: tuple, list: _DumpedList, set: _DumpedSet}
)
DUMPED_KINDS = frozendict(
    {
        _DumpedList: Kind("dumped list", tuple, list),
        _DumpedSet: Kind("dumped set", sort_members, set, key_step=1),
        _DumpedDict: Kind("dumped dict", tuple, build_dict, key_step=2),
    }
)


def create_adapter_kind(name: str, adapter: Adapter) -> Kind:
    """Return the kind whose only part is the result of `adapter.dump`."""

    def build(parts: list[Any]) -> Any:
        try:
            return adapter.load(*parts)
        except Exception as error:
            raise SaveError(
                f"The load= function of {name} raised {error!r}. It must accept what dump= "
                "returned in every released version."
            ) from error

    return Kind(name, lambda instance: [_freeze(adapter.dump(instance))], build, has_state=True)


def create_pickle_adapter(cls: Any) -> Adapter:
    """Return an adapter that calls the `__getstate__` and `__setstate__` of `cls`."""

    def load(state: Any) -> Any:
        instance = cls.__new__(cls)
        cls.__setstate__(instance, state)
        return instance

    return Adapter(cls.__getstate__, load)


def _freeze(value: Any) -> Any:
    if type(value) is dict:
        return _DumpedDict(map(_freeze, flatten_items(value)))
    if type(value) in _FROZEN_TYPES:
        return _FROZEN_TYPES[type(value)](map(_freeze, value))
    return value
