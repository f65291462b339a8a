"""The player's settings, which all saves share."""

import json
import math
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any

from t2sfsm.registry import SaveError
from t2sfsm.saving.storage import files

_VALID_RANGES = frozendict(
    text_speed=(0.05, 1e6),
    text_scale=(0.25, 4),
    auto_delay=(0, 600),
    music_volume=(0, 1),
    sound_volume=(0, 1),
    voice_volume=(0, 1),
)
_STRING_OR_TRAILING_COMMA = re.compile(r'("(?:\\.|[^"\\])*+"?)|,(?=\s*[}\]])')
_JSON_SCALARS = type(None), bool, int, float, str
_ABSENT = sentinel("_ABSENT")


@dataclass
class Settings:
    """The player's preferences and the lines that they have read.

    A load does not modify them. A change takes effect immediately, even during a line.
    """

    text_speed: float = 1.0
    """Multiplies the typing speed of every line."""
    text_scale: float = 1.0
    """Multiplies the text size of every window."""
    auto: bool = False
    """Whether completed lines advance without input."""
    auto_delay: float = 1.0
    """The seconds that `auto` waits, in addition to the page's reading time."""
    skip_unread: bool = False
    music_volume: float = 0.8
    sound_volume: float = 0.8
    voice_volume: float = 1.0
    fullscreen: bool = False
    language: str = ""
    bindings: dict[str, Any] = field(default_factory=dict)
    """The player's overrides of the game's bindings: lists of what `game.bind` accepts."""
    extra: dict[str, Any] = field(default_factory=dict)
    """Game-specific settings, as JSON values."""
    read: dict[str, None] = field(default_factory=dict)
    """The ids of the lines read, in order."""
    window_size: list[int] = field(default_factory=list)
    """The width and height that the player resized the window to, or an empty list."""

    def update(self, values: dict[str, Any]) -> list[str]:
        """Assign the valid settings in `values`, and return the names of the invalid ones."""
        invalid_names = []
        for name in vars(Settings()).keys() & values.keys():
            value = values[name]
            if not _is_valid_setting(name, value, getattr(self, name)):
                invalid_names.append(name)
            elif name == "bindings":
                self.bindings = {key: item for key, item in value.items() if _is_binding(item)}
                invalid_names += [f"bindings of {key!r}" for key in value.keys() - self.bindings]
            elif name == "read":
                self.read = dict.fromkeys(value)
            else:
                setattr(self, name, value)
        return sorted(invalid_names)

    def load(self, path: Path) -> None:
        """Assign the values in the file `path`, if it exists.

        If the file is invalid, it is copied, a warning is issued, and its unreadable values are
        restored from the backup that `save` wrote.
        """
        problem = self._read_or_recover(path)
        if problem:
            warnings.warn(f"Ignored invalid settings in {path}: {problem}", stacklevel=2)

    def save(self, path: Path, since: Settings | None = None) -> None:
        """Write the changed settings, preserving other processes' changes to the file.

        Args:
            path: The settings file.
            since: The settings to compare with. The default is `Settings()`.

        Raises:
            SaveError: The write failed, or JSON would alter an entry of `extra`. In that case
                every other change is written.
        """
        base = since or Settings()
        valid_extra, problem = {}, ""
        for key, value in self.extra.items():
            entry_problem = next(_find_non_json_values({key: value}, "settings.extra"), "")
            problem = problem or entry_problem
            if not entry_problem:
                valid_extra[key] = value
            elif key in base.extra:
                valid_extra[key] = base.extra[key]
        with files.lock_directory(path.parent):
            on_disk = deepcopy(base)
            on_disk._read_or_recover(path)
            merged = _merge(vars(base), vars(self) | {"extra": valid_extra}, vars(on_disk))
            if self.window_size != base.window_size:  # a size is replaced, never extended
                merged["window_size"] = self.window_size
            text = json.dumps(merged | {"read": [*merged["read"]]}, indent=1)
            for destination in (path, path.with_suffix(".backup")):
                files.write_atomically(destination, text.encode())
        if problem:
            raise SaveError(
                f"settings.extra must hold only JSON values, but {problem}. Use dicts with "
                "str keys, lists, strings, finite numbers, booleans and None."
            )

    def _read_or_recover(self, path: Path) -> str:
        """Assign the valid values in `path`. Return a description of any problem."""
        if not path.exists():
            return ""
        data = files.read_file("settings file", path)
        problem = self._update_from_json(data)
        if not problem:
            return ""
        with suppress(SaveError):  # there may be no backup
            self._update_from_json(files.read_file("backup", path.with_suffix(".backup")))
            self._update_from_json(data)
        return f"{problem}. The file was copied to {_copy_damaged_file(path, data)}."

    def _update_from_json(self, data: bytes) -> str:
        try:
            text = data.decode(json.detect_encoding(data))
            values = json.loads(_STRING_OR_TRAILING_COMMA.sub(r"\1", text))
            return ", ".join(self.update(values))
        except (ValueError, AttributeError, RecursionError) as error:
            return str(error)


def _copy_damaged_file(path: Path, data: bytes) -> Path:
    """Write `data` beside `path` without overwriting an earlier copy, and return its path."""
    copy_path, numbers = path.with_suffix(".damaged"), count(2)
    with suppress(SaveError):  # if the directory is not writable, `path` is not overwritten either
        while copy_path.exists() and files.read_file("settings file", copy_path) != data:
            copy_path = path.with_suffix(f".damaged-{next(numbers)}")
        files.write_atomically(copy_path, data)
    return copy_path


def _find_non_json_values(value: Any, path: str) -> Iterator[str]:
    """Yield a description of each part of `value` that JSON would reject or alter."""
    if type(value) is dict:
        for key, item in value.items():
            if type(key) is not str:
                yield f"{path} has the key {key!r}"
            yield from _find_non_json_values(item, f"{path}[{key!r}]")
    elif type(value) is list:
        for index, item in enumerate(value):
            yield from _find_non_json_values(item, f"{path}[{index}]")
    elif type(value) not in _JSON_SCALARS or (type(value) is float and not math.isfinite(value)):
        yield f"{path} is {value!r}"


def _merge(base: Any, local: Any, remote: Any) -> Any:
    """Merge two modified versions of the JSON value `base`.

    Dicts are merged by key. A list that `local` only extended gets the additions of both. In any
    other conflict, `local` wins.
    """
    if local == base:
        return remote
    if remote == base:
        return local
    if type(base) is not type(local):
        base = {}
    if isinstance(local, dict) and isinstance(remote, dict):
        merged = {}
        for key in remote | local:
            value = _merge(*(version.get(key, _ABSENT) for version in (base, local, remote)))
            if value is not _ABSENT:
                merged[key] = value
        return merged
    is_list = isinstance(local, list) and isinstance(remote, list)
    if is_list and all(item in local for item in base):
        return remote + [item for item in local if item not in remote and item not in base]
    return local


def _is_valid_setting(name: str, value: Any, current_value: object) -> bool:
    if name in _VALID_RANGES:
        minimum, maximum = _VALID_RANGES[name]
        return type(value) in (int, float) and minimum <= value <= maximum
    if name == "read":
        return isinstance(value, list) and all(isinstance(line_id, str) for line_id in value)
    if name == "window_size":
        match value:
            case [int(width), int(height)]:
                return width > 0 and height > 0
        return bool(value == [])
    return type(value) is type(current_value)


def _is_binding(value: object) -> bool:
    """Return whether `value` has the right types. `Controls` skips keys that do not exist."""
    if isinstance(value, list):
        return all(type(source) in (str, int) for source in value)
    return type(value) in (str, int)
