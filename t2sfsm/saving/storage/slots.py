"""Named saves in a directory, each with a timestamp, a label and a thumbnail."""

import os
import re
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from math import inf
from operator import index
from pathlib import Path
from typing import Any, NamedTuple
from zlib import crc32

from t2sfsm.files import fold_filename
from t2sfsm.registry import SaveError
from t2sfsm.saving.codec.envelope import (
    create_corruption_error,
    decode_envelope,
    encode_envelope,
    pack_text,
    unpack_text,
)
from t2sfsm.saving.storage import files

MAX_SAVED_LINES = 10
_MAX_SAVED_LINES_LENGTH = 2 * 2**20 * 4 // 3  # 2 MB as Base64

_SLOT_NAME = re.compile(r"[\w-][\w -]{0,49}")
_TIME_ENTRY = re.compile(rb'"time"\s*:\s*"([^"]+)"')


class SavedLine(NamedTuple):
    """The snapshot of the `frame` in which a page of dialogue was complete."""

    frame: int
    get_snapshot: Callable[[], bytes]
    """Any thread may call it. It raises `SaveError` if the snapshot is invalid."""
    end_frame: int | None = None
    """The frame in which the player advanced past the page, if they have."""


@dataclass(frozen=True)
class Slot:
    """One save, as read from its file."""

    name: str
    time: datetime
    label: str
    thumbnail: bytes = field(repr=False)
    """The bytes of a PNG file."""
    snapshot: bytes = field(repr=False)
    frame: int | None = None
    """`game.frame` when it was saved, or None in format 1."""
    playthrough: str = ""
    """An identifier that all saves descended from one new game share."""
    lines: tuple[SavedLine, ...] = field(default=(), repr=False, compare=False)
    """Snapshots at the latest lines of dialogue, oldest first."""


def get_rotation_names(name: str) -> tuple[str, ...]:
    """Return the slots to which a rotating write to `name` moves the saves that it preserves."""
    return tuple(f"{name[:48]}-{number}" for number in (2, 3))


class Slots:
    """The saves in one directory. Several processes may use it concurrently."""

    def __init__(self, directory: Path) -> None:
        self.directory = directory

    def write(
        self,
        name: str,
        snapshot: bytes,
        label: str = "",
        thumbnail: bytes = b"",
        *,
        frame: int | None = None,
        playthrough: str = "",
        lines: Sequence[SavedLine] = (),
        rotate: bool = False,
    ) -> None:
        """Write a slot, and retain the save that it replaces as the slot's previous save.

        Args:
            rotate: Whether to first copy the existing save to a rotation slot, if it is from
                another playthrough or from a later frame of this one. The other arguments are
                the fields of `Slot`.

        Raises:
            SaveError: `name` is invalid, or the write failed. The slot is unchanged.
        """
        self._get_path(name)  # reject an invalid name before creating the directory
        body = {
            "time": datetime.now(UTC).isoformat(),  # first, for `_read_timestamp`
            "label": label,
            "thumbnail": b64encode(thumbnail).decode(),
            "snapshot": snapshot.decode(),
            "frame": frame,
            "playthrough": playthrough,
            "lines": [*_encode_lines(lines)][::-1],
        }
        data = encode_envelope("slot", body)
        with files.lock_directory(self.directory):
            if rotate:
                self._rotate_slot(name, playthrough, frame)
            self._replace_slot(name, data)

    def read(self, name: str, *, previous: bool = False) -> Slot:
        """Return the save in the slot `name`.

        Args:
            previous: Whether to return the save that the last write replaced.

        Raises:
            SaveError: The file is missing or damaged.
        """
        path = self._get_path(name, previous)
        try:
            return _parse_slot(name, decode_envelope("slot", files.read_file("slot", path)))
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise create_corruption_error("slot", f"{path} has a missing or invalid key") from error
        except SaveError as error:
            if not previous and self._get_path(name, previous=True).exists():
                error.add_note(f"The previous save is available: load({name!r}, previous=True).")
            raise

    def get(self, name: str, *, previous: bool = False) -> Slot | None:
        """Return the result of `read`, or None if the file is missing or damaged."""
        try:
            return self.read(name, previous=previous)
        except SaveError:
            return None

    def names(self) -> list[str]:
        """Return the names of the existing slots, by the time saved in them, newest first."""
        paths = sorted(self.directory.glob("slot-*.json"), key=_read_timestamp, reverse=True)
        names = (path.stem.removeprefix("slot-").partition("~")[0] for path in paths)
        return [*filter(_SLOT_NAME.fullmatch, names)]

    def __contains__(self, name: str) -> bool:
        return self._get_path(name).exists()

    def _read_if_intact(self, name: str, *, previous: bool = False) -> Slot | None:
        """Return what `get` does, but raise for a locked file, which must not be overwritten."""
        try:
            return self.read(name, previous=previous)
        except SaveError as error:
            if isinstance(error.__cause__, PermissionError):
                raise
            return None

    def _replace_slot(self, name: str, data: bytes) -> None:
        path = self._get_path(name)
        if self._read_if_intact(name):  # a damaged save must not replace an intact previous one
            previous_path = self._get_path(name, previous=True)
            files.write_atomically(previous_path, files.read_file("slot", path))
        files.write_atomically(path, data)

    def _rotate_slot(self, name: str, playthrough: str, frame: int | None) -> None:
        """Copy a save that the new one does not supersede to the lowest-priority rotation slot."""
        previous = self._read_if_intact(name) is None
        outgoing = self._read_if_intact(name, previous=previous)
        if outgoing is None or _is_superseded(outgoing, playthrough, frame):
            return
        rotated = {other: self._read_if_intact(other) for other in get_rotation_names(name)}
        if outgoing.playthrough == playthrough:
            for slot in filter(None, rotated.values()):
                if _is_superseded(outgoing, slot.playthrough, slot.frame):
                    return  # the most advanced save of this playthrough is already rotated
        retained = (playthrough, frame), (outgoing.playthrough, outgoing.frame)

        def get_priority(rotation_name: str) -> float:
            slot = rotated[rotation_name]
            if slot is None:
                return -2
            if any(_is_superseded(slot, *progress) for progress in retained):
                return -3
            if slot.playthrough in (playthrough, outgoing.playthrough):
                return -1  # another save of that playthrough is retained
            if slot.frame is None:
                return inf
            return slot.frame

        data = files.read_file("slot", self._get_path(name, previous))
        self._replace_slot(min(rotated, key=get_priority), data)

    def _get_path(self, name: str, previous: bool = False) -> Path:
        if not isinstance(name, str) or not _SLOT_NAME.fullmatch(name):
            raise SaveError(
                f"{name!r} cannot name a slot. Use up to 50 letters, digits, spaces, - or _."
            )
        file_name = f"{self._get_stem(name)}.json"
        if previous:
            file_name += ".previous"
        return self.directory / file_name

    def _get_stem(self, name: str) -> str:
        """Return the file stem, with a checksum if it would collide on Windows or macOS."""
        stem = f"slot-{name}"  # the prefix also avoids Windows's device names
        unique_stem = f"{stem}~{crc32(name.encode()):08x}"
        try:
            stems = {file_name.partition(".")[0] for file_name in os.listdir(self.directory)}
        except OSError:  # the read or write that follows reports it
            return stem
        has_collision = stem not in stems and fold_filename(stem) in map(fold_filename, stems)
        if has_collision or unique_stem in stems:
            return unique_stem
        return stem


def _read_timestamp(path: Path) -> float:
    """Return the time in a slot's header, or else in its previous save's, or else the minimum."""
    for candidate in (path, path.with_suffix(".json.previous")):
        with suppress(OSError, IndexError, ValueError), candidate.open("rb") as file:
            time_text = _TIME_ENTRY.findall(file.read(1024))[0].decode()
            return datetime.fromisoformat(time_text).timestamp()
    return -inf


def _is_superseded(slot: Slot, playthrough: str, frame: int | None) -> bool:
    """Return whether `slot` is from `playthrough`, at or before `frame`."""
    return slot.playthrough == playthrough and (slot.frame or 0) <= (frame or 0)


def _encode_lines(lines: Sequence[SavedLine]) -> Iterator[list[Any]]:
    """Yield the entries of the latest `lines` that fit in a slot, newest first."""
    remaining_length = _MAX_SAVED_LINES_LENGTH
    for frame, get_snapshot, end_frame in reversed(lines):
        with suppress(SaveError):
            text = pack_text(get_snapshot())
            remaining_length -= len(text)
            if remaining_length < 0:
                return
            yield [frame, text, end_frame]


def _parse_slot(name: str, body: Any) -> Slot:
    lines = (
        SavedLine(index(frame), partial(unpack_text, snapshot), _parse_optional_frame(end_frame))
        for frame, snapshot, end_frame in body.get("lines", [])[-MAX_SAVED_LINES:]
    )
    return Slot(
        name,
        datetime.fromisoformat(body["time"]).astimezone(),
        str(body["label"]),
        b64decode(body["thumbnail"]),
        body["snapshot"].encode(),
        _parse_optional_frame(body.get("frame")),
        str(body.get("playthrough") or body["time"]),
        tuple(lines),
    )


def _parse_optional_frame(value: Any) -> int | None:
    if value is None:
        return None
    return index(value)
