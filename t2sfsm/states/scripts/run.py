"""One call of a rewritten generator function, and how it is saved, loaded and adapted."""

import inspect
from annotationlib import Format
from collections.abc import Callable
from functools import update_wrapper
from typing import Any, cast

from t2sfsm.registry import Adaptable
from t2sfsm.states.runs import format_call
from t2sfsm.states.scripts.resumable import Cells, Resumable, SavedRun
from t2sfsm.states.scripts.runtime import FunctionKind

SAVED_KEYS = "function args kwargs? source? shape? at? $*"
"""The keys of a run. The name of each local follows a dollar sign."""


class GeneratorFunction:
    """A generator function together with its rewritten form, `body`."""

    __slots__ = ("__dict__", "__weakref__", "body")  # `body` is read in every call of a script
    __name__: str
    __wrapped__: Callable[..., Any]
    restartable = False

    def __init__(self, function: Callable[..., Any], kind: FunctionKind) -> None:
        update_wrapper(cast(Any, self), function)
        self.body = Resumable(function, kind)


class GeneratorRun(Adaptable):
    """A call of `function`, which is unstarted, running, or loaded and not yet resumed."""

    _cells: Cells  # A run has this once it has a generator.

    def __init__(
        self, function: GeneratorFunction, args: tuple[Any, ...], kwargs: dict[str, Any] | None
    ) -> None:
        self.function = function
        self.args = args
        self.kwargs = kwargs
        self._generator: Any = None
        self._loaded: SavedRun | None = None

    def adapt_to_update(self) -> list[str]:
        if self._loaded is None:
            return []
        self._loaded, messages = self.function.body.adapt(self._loaded)
        return messages

    def restart_after_update(self) -> None:
        """Start again from the first line, with the same arguments."""
        self._loaded = None

    def _accepts_arguments(self, *leading_arguments: object) -> bool:
        """Return whether the current signature of the function accepts the saved arguments."""
        function = self.function.__wrapped__
        signature = inspect.signature(function, annotation_format=Format.FORWARDREF)
        try:
            signature.bind(*leading_arguments, *self.args, **self.kwargs or {})
        except TypeError:
            return False
        return True

    def __getstate__(self) -> dict[str, Any]:
        fields: dict[str, Any] = {"function": self.function, "args": self.args}
        if self.kwargs:
            fields["kwargs"] = self.kwargs
        loaded, generator = self._loaded, self._generator
        if loaded is not None:
            fields.update(source=loaded.fingerprint, shape=loaded.shape, at=loaded.yield_number)
            fields |= {f"${name}": value for name, value in loaded.variables.items()}
        elif generator is not None and generator.gi_frame is not None:
            fields |= self.function.body.save(generator, self._cells)
        return fields

    def __setstate__(self, fields: dict[str, Any]) -> None:
        GeneratorRun.__init__(self, fields["function"], fields["args"], fields.get("kwargs"))
        if "at" in fields:
            variables = {key[1:]: value for key, value in fields.items() if key[0] == "$"}
            self._loaded = SavedRun(fields["source"], fields.get("shape"), fields["at"], variables)

    def __repr__(self) -> str:
        body, location = self.function.body, ""
        frame = getattr(self._generator, "gi_frame", None)
        if self._loaded is not None:
            location = body.get_location(self._loaded.yield_number)
        elif frame is not None:
            location = body.get_location(frame.f_locals.get("_t2_at", 0))
        keywords = {key: value for key, value in (self.kwargs or {}).items() if key != "progress"}
        return format_call(self.function.__name__, *self.args, progress=location, **keywords)
