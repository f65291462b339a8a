"""The objects that a tween may access, so that an edited save cannot point one at others."""

import sys
from enum import Enum
from functools import lru_cache
from types import ModuleType, SimpleNamespace

from t2sfsm.registry import is_ours

_HEAP_TYPE_FLAG = 1 << 9  # set on a class that was created at runtime, as by a `class` statement
_tweenable_classes: set[type] = set()


def tweenable[ClassT: type](cls: ClassT) -> ClassT:
    """Allow tweens to modify instances of the library class `cls` and of its subclasses."""
    _tweenable_classes.add(cls)
    is_tweenable_class.cache_clear()
    return cls


@lru_cache(maxsize=1024)
def is_tweenable_class(cls: type) -> bool:
    """Return whether a tween may get and set attributes on an instance of `cls`.

    That is true of the library's `tweenable` classes, of `SimpleNamespace` alone in the standard
    library, and of the classes of the game and its other libraries, such as pygame.
    """
    if any(is_ours(base.__module__) for base in cls.__mro__):
        return not _tweenable_classes.isdisjoint(cls.__mro__)
    if issubclass(cls, type | ModuleType | Enum):
        return False
    if cls.__module__ == "builtins":  # which is also the module of a class defined through `exec`
        return bool(cls.__flags__ & _HEAP_TYPE_FLAG)
    return cls is SimpleNamespace or cls.__module__.partition(".")[0] not in sys.stdlib_module_names
