"""Reports initialization that happens after start-up: imports, and first calls of caches."""

import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from functools import cache
from importlib.machinery import ModuleSpec
from types import CodeType, ModuleType
from typing import Any, Protocol
from weakref import WeakSet


class InitializationListener(Protocol):
    """An object that extends a game's start-up with late initialization."""

    def is_user_module(self, name: str) -> bool:
        """Return whether the import of `name` concerns this listener."""

    def record_import(self, module: ModuleType) -> AbstractContextManager[None]:
        """Return a context in which the top-level code of `module` runs."""

    def record_result(self, code: CodeType, result: object) -> None:
        """Receive what a function given to `monitor_results` is about to return."""


_listeners: WeakSet[InitializationListener] = WeakSet()


class _Finder:
    """Wraps the loader that the other finders return for a user module."""

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        listeners = [listener for listener in _listeners if listener.is_user_module(name)]
        if not listeners:
            return None
        specs = (
            other.find_spec(name, path, target) for other in sys.meta_path if other is not self
        )
        spec = next(filter(None, specs), None)
        if spec is not None and spec.loader is not None:
            spec.loader = _Loader(spec.loader, listeners)  # type: ignore[assignment]
        return spec


class _Loader:
    def __init__(self, loader: Any, listeners: list[InitializationListener]) -> None:
        self._loader = loader
        self._listeners = listeners

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        with ExitStack() as stack:
            for listener in self._listeners:
                stack.enter_context(listener.record_import(module))
            self._loader.exec_module(module)


_finder = _Finder()


def add_listener(listener: InitializationListener) -> None:
    """Report late initialization to `listener` until it is garbage collected."""
    _listeners.add(listener)
    if _finder not in sys.meta_path:
        sys.meta_path.insert(0, _finder)


def monitor_results(code: CodeType) -> None:
    """Report each return from `code` to the listeners. Other code runs at full speed."""
    sys.monitoring.set_local_events(_claim_monitoring_id(), code, sys.monitoring.events.PY_RETURN)


@cache
def _claim_monitoring_id() -> int:
    # Python reserves 0, 1, 2 and 5 for debuggers, coverage tools, profilers and optimizers.
    tool_id = next(number for number in (4, 3, 5) if sys.monitoring.get_tool(number) is None)
    sys.monitoring.use_tool_id(tool_id, "t2sfsm")
    sys.monitoring.register_callback(tool_id, sys.monitoring.events.PY_RETURN, _report_result)
    return tool_id


def _report_result(code: CodeType, offset: int, result: object) -> None:
    for listener in list(_listeners):
        listener.record_result(code, result)
