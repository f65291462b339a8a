"""Python's view of a story's variables."""

from collections.abc import Iterator, Mapping
from typing import Any

from t2sfsm.yarn.compiler.values import convert_to_python
from t2sfsm.yarn.errors import suggest_name
from t2sfsm.yarn.runtime.evaluator import Evaluator, convert_from_python
from t2sfsm.yarn.runtime.story_base import StoryBase


class Variables(Mapping[str, Any]):
    """A story's variables by name, with or without `$`. Assignment checks the type."""

    def __init__(self, story: StoryBase) -> None:
        self._story = story

    def _resolve_name(self, key: str) -> str:
        name = _normalize_name(key)
        if name not in self:
            raise KeyError(f"The story has no variable {name}.{suggest_name(name, self)}")
        return name

    def __getitem__(self, key: str) -> Any:
        value = Evaluator(self._story, None).read_variable(self._resolve_name(key))
        return convert_to_python(value)

    def __setitem__(self, key: str, value: object) -> None:
        name, program = self._resolve_name(key), self._story.program
        if name in program.smart_variables:
            location = program.smart_variables[name].source_line
            raise TypeError(f"{name} is computed at {location}, so it cannot be set.")
        try:
            converted = convert_from_python(value, program.variable_types[name], program)
        except TypeError as error:
            raise TypeError(f"{name} {error}.") from None
        self._story.memory.values[name] = converted

    def __contains__(self, key: object) -> bool:
        return _normalize_name(key) in self._story.program.variable_types

    def __iter__(self) -> Iterator[str]:
        return iter(self._story.program.variable_types)

    def __len__(self) -> int:
        return len(self._story.program.variable_types)

    def __repr__(self) -> str:
        return repr({name: self[name] for name in self._story.program.initial_values})


def _normalize_name(key: object) -> str:
    return "$" + str(key).removeprefix("$")
