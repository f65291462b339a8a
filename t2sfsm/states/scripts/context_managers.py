"""Runs a script's `with` statement so that its entered context managers are saveable values."""

from contextlib import ExitStack, contextmanager
from types import GeneratorType
from typing import Any

from t2sfsm.states.scripts.generators import ResumableGenerator
from t2sfsm.states.scripts.runtime import register_helper

_GENERATOR_MANAGER_TYPE: Any = type(contextmanager(iter)(()))


@register_helper("_t2_enter")
def enter_manager(entered_managers: list[Any], manager: Any) -> Any:
    """Enter `manager`, append it to `entered_managers`, and return the value for `as`."""
    if type(manager) is _GENERATOR_MANAGER_TYPE and isinstance(manager.gen, GeneratorType):
        run = ResumableGenerator.from_generator(manager.gen)
        if run is not None:
            manager.gen.close()
            manager = run
    # This validates and enters the manager as `with` does. `ExitScope` exits it.
    value = ExitStack().enter_context(manager)
    entered_managers.append(manager)
    return value


@register_helper("_t2_exit_scope")
class ExitScope:
    """Exits the context managers in a list, unless a load has discarded the run."""

    def __init__(self, entered_managers: list[Any]) -> None:
        self._entered_managers = entered_managers

    def __enter__(self) -> None:
        pass

    def __exit__(self, error_type: Any, error: Any, traceback: Any) -> bool | None:
        if error_type is GeneratorExit:
            return False
        stack = ExitStack()
        for manager in self._entered_managers:
            stack.push(manager)
        self._entered_managers.clear()
        return stack.__exit__(error_type, error, traceback)
