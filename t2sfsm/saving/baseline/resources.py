"""Start-up objects that a save refers to but cannot contain: handles and opaque objects."""

import copyreg
import logging
import pickle
import re
from collections.abc import Iterable, Sequence
from enum import Enum
from functools import cached_property, lru_cache
from io import BytesIO
from pathlib import Path
from queue import Queue, SimpleQueue
from types import GeneratorType, ModuleType
from typing import Any

import pygame
from pygame._sdl2 import Renderer, Texture
from pygame._sdl2.controller import Controller
from xxhash import xxh3_64_hexdigest

from t2sfsm.saving.baseline.changes import get_key_step
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.encoder import Encoder

OPAQUE = "startup"
"""The category of a reference to an opaque object. Its other part is the object's fingerprint."""

_HANDLE_TYPES = (
    *(Path, pygame.Channel, pygame.Clock, pygame.Cursor, pygame.Font, pygame.Sound, pygame.Window),
    *(pygame.joystick.JoystickType, Controller, Renderer, Texture),
)
_STATELESS_TYPES = ModuleType, logging.Logger, re.Pattern


def is_handle_type(cls: type) -> bool:
    """Return whether `cls` is a path, or a pygame object that contains no game state."""
    return issubclass(cls, _HANDLE_TYPES)


class Handles:
    """The fonts, sounds and other handles of start-up. A save identifies each by a description."""

    def __init__(self, handles: list[Any], directories: list[Path]) -> None:
        """`directories` are those of the user modules."""
        self._handles = handles
        self._directories = directories
        self.get_relative_path = lru_cache(maxsize=1024)(self._find_relative_path)

    @cached_property
    def _descriptions(self) -> dict[int, str]:
        return {id(handle): _describe(handle) for handle in self._handles}

    def __contains__(self, value: object) -> bool:
        return id(value) in self._descriptions

    def encode(self, value: Any) -> tuple[str, Sequence[Any]] | None:
        """Return the block type and values for any path, or for a handle of start-up."""
        if isinstance(value, Path):
            return "path", [str(value), self.get_relative_path(value)]
        if value in self:
            return "handle", [self._descriptions[id(value)]]
        return None

    def _find_relative_path(self, path: Path) -> str:
        """Return the part of `path` that does not depend on where the game is installed."""
        for directory in self._directories:
            if path.is_relative_to(directory):
                return path.relative_to(directory).as_posix()
        if path.is_absolute():
            return path.name
        return path.as_posix()

    def find_equal(self, description: str, match: object) -> Any:
        """Return a handle with `description`, preferably `match`, or None if there is none."""
        for handle in (match, *self._handles):
            if self._descriptions.get(id(handle)) == description:
                return handle
        face, _, size = description.rpartition(" ")
        if description.startswith("Font ") and pygame.font.get_init():
            font = pygame.Font(None)  # the only font whose file is known
            if _describe(font).rpartition(" ")[0] == face and 0 < int(size) <= 1000:
                font.point_size = int(size)
                self._handles.append(font)
                self._descriptions[id(font)] = description
                return font
        return None

    def find_similar(self, type_name: str, match: object) -> Any:
        """Return a handle of the type `type_name`, preferably `match`, or None."""
        for handle in (match, *self._handles):
            if self._descriptions.get(id(handle), "").partition(" ")[0] == type_name:
                return handle
        return None


def _describe(handle: Any) -> str:
    """Return the type name of a handle, followed by what distinguishes a font or sound."""
    try:
        if isinstance(handle, pygame.Font):
            return f"Font {handle.name} {handle.style_name} {handle.point_size}"
        if isinstance(handle, pygame.Sound):
            return f"Sound {xxh3_64_hexdigest(handle.get_raw())}"
    except pygame.error:  # It was opened before `pygame.quit()`.
        return type(handle).__name__
    return type(handle).__name__


class OpaqueObjects:
    """The start-up objects that no codec can encode, which saves refer to by identity.

    An object that `pickle` cannot serialize is a resource, such as a lock, a file or a renderer,
    and has no state to save. Any other is data: a global may refer to it while it is unchanged.
    """

    def __init__(self, catalog: Catalog, unreadable_ids: set[int]) -> None:
        self.referenced: dict[int, Any] = {}
        """The objects that a snapshot has needed so far, by id."""
        self._catalog = catalog
        self._unreadable_ids = unreadable_ids
        self._fingerprints: dict[int, str] = {}

    def add_globals(self, groups: Iterable[list[Any]]) -> None:
        """Take the fingerprints of the opaque objects in `groups`, which belong to globals."""
        for objects in groups:
            is_code = callable(objects[0]) and self._catalog.get_plan(type(objects[0])) is None
            if is_code and id(objects[0]) not in self._unreadable_ids:
                self._fingerprints |= dict.fromkeys(map(id, objects), "")
            elif id(objects[0]) in self._unreadable_ids and not isinstance(objects[0], Enum):
                for target in objects:
                    self._fingerprints.setdefault(id(target), compute_fingerprint(target))

    def is_candidate(self, target: object) -> bool:
        """Return whether a save may need to refer to `target` by identity."""
        return id(target) in self._fingerprints or id(target) in self._unreadable_ids

    def add_reference(self, target: object) -> None:
        """Make encoders refer to `target` by identity."""
        self.referenced[id(target)] = target
        reference = OPAQUE, self._fingerprints.get(id(target), "")
        self._catalog.fixed_references[id(target)] = reference
        self._catalog.fixed_types.add(type(target))

    def remove_reference(self, target: object) -> None:
        """Undo `add_reference`."""
        del self.referenced[id(target)], self._catalog.fixed_references[id(target)]

    def resolve_errors(self, encoder: Encoder) -> bool:
        """Add references for the opaque objects that `encoder` rejected; return whether any."""
        previous_count = len(self.referenced)
        for target, _ in encoder.errors:
            is_resource = id(target) in self._unreadable_ids and not hasattr(target, "__next__")
            if id(target) in self._fingerprints or (
                is_resource and not compute_fingerprint(target)
            ):
                self.add_reference(target)
        return len(self.referenced) > previous_count

    def report_changes(self, encoder: Encoder) -> None:
        """Add an error to `encoder` for each opaque object that changed since start-up."""
        for key, target in self.referenced.items():
            if key in encoder.visited and self.is_changed(target):
                name = type(target).__name__
                reason = (
                    f"this {name} changed since start-up, and its type cannot be encoded. Use a "
                    f"built-in type, register it with saveable({name}, dump=..., load=...), or "
                    "exclude it with game.constant(name, value)."
                )
                encoder.errors.append((target, reason))

    def get_fingerprint(self, target: object) -> str:
        """Return the start-up fingerprint of an opaque object, which is empty for a resource."""
        return self._fingerprints.get(id(target), "")

    def is_changed(self, target: object) -> bool:
        """Return whether an opaque object is known to have changed since start-up."""
        if isinstance(target, Queue | SimpleQueue):  # It has a lock, and so no fingerprint.
            return not target.empty()
        fingerprint = self.get_fingerprint(target)
        return bool(fingerprint) and fingerprint != compute_fingerprint(target)

    def is_unverifiable(self, target: object) -> bool:
        """Return whether an opaque object may have state whose changes cannot be detected."""
        is_stateless = callable(target) or isinstance(target, _STATELESS_TYPES)
        return not is_stateless and not self.get_fingerprint(target)


def compute_fingerprint(target: object) -> str:
    """Return a digest of the pickle of `target`, or an empty string if it has none."""
    if issubclass(type(target), _STATELESS_TYPES):
        return ""
    buffer = BytesIO()
    pickler = pickle.Pickler(buffer)
    pickler.dispatch_table = copyreg.dispatch_table | {GeneratorType: _reduce_generator}
    try:
        pickler.dump(target)
    except Exception:  # Another package's `__reduce__` may raise anything.
        return ""
    return xxh3_64_hexdigest(buffer.getvalue())


def _reduce_generator(generator: Any) -> Any:
    frame = generator.gi_frame
    return str, (frame and (frame.f_lasti, list(map(get_key_step, frame.f_locals.values()))),)
