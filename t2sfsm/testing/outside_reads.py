"""Detects calls that depend on, or change, state that no save contains."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from types import FrameType
from typing import Any

from t2sfsm.registry import is_ours

_TICKS_HINT = "Use game.ticks, which is saved."
_MUSIC_HINT = "The music is silent after a load. Use context.audio.play_music."
_HINTS_BY_FUNCTION = frozendict(
    {
        "pygame.time.get_ticks": _TICKS_HINT,
        "pygame.key.get_pressed": "Use context.input.keys, which is replayed and driven by tests.",
        "pygame.key.get_just_pressed": "Use context.input.just_pressed_keys.",
        "pygame.key.get_just_released": "Use context.input.events.",
        "pygame.key.get_mods": "Use context.input.keys.",
        "pygame.mouse.get_pos": "Use context.input.pointer.",
        "pygame.mouse.get_pressed": "Use context.input.held(action).",
        "pygame.mixer.music.play": _MUSIC_HINT,
        "pygame.mixer.music.queue": _MUSIC_HINT,
        "time.time": _TICKS_HINT,
        "time.monotonic": _TICKS_HINT,
        "time.perf_counter": _TICKS_HINT,
    }
)


class UnsavedCalls:
    """Records the first call site of each function whose state a save cannot restore.

    It monitors calls, not names, so it also detects a function that was imported by name.
    """

    def __init__(self) -> None:
        self._call_sites: dict[str, str] = {}
        self._errors: set[str] = set()  # the functions to report even if no difference shows
        self._is_drawing = False
        self._names_by_id: dict[int, str] = {}
        for name in _HINTS_BY_FUNCTION:
            function = resolve_name(name)  # A test may have replaced it with a Python function.
            self._names_by_id[id(getattr(function, "__code__", function))] = name

    @contextmanager
    def monitor_calls(self, *, is_drawing: bool = False) -> Iterator[None]:
        """Record the calls that are made inside this context."""
        previous_profiler = sys.getprofile()
        self._is_drawing = is_drawing
        sys.setprofile(self._on_call)
        try:
            yield
        finally:
            sys.setprofile(previous_profiler)

    def _on_call(self, frame: FrameType, event: str, function: Any) -> None:
        if event == "c_call" and id(function) in self._names_by_id:
            self._record_call(self._names_by_id[id(function)], frame)
        elif event == "call" and id(frame.f_code) in self._names_by_id and frame.f_back:
            self._record_call(self._names_by_id[id(frame.f_code)], frame.f_back)

    def _record_call(self, name: str, caller: FrameType) -> None:
        module, code = str(caller.f_globals.get("__name__")), caller.f_code
        is_standard = module != "__main__" and module.partition(".")[0] in sys.stdlib_module_names
        if is_ours(module) or is_standard or name in self._errors:
            return
        file = Path(code.co_filename)
        # A timestamp, a blink in `draw` and another package's bookkeeping may all be harmless.
        if not (self._is_drawing or name.startswith("time.") or "site-packages" in file.parts):
            self._errors.add(name)
            self._call_sites.pop(name, None)
        self._call_sites.setdefault(name, f"{code.co_qualname} ({file.name}:{caller.f_lineno})")

    def format_messages(self, *, include_suspects: bool) -> list[str]:
        """Return a message for each error, and with `include_suspects` for every other call."""
        return [
            f"{call_site} calls {name}, whose state no save contains. {_HINTS_BY_FUNCTION[name]}"
            for name, call_site in self._call_sites.items()
            if include_suspects or name in self._errors
        ]
