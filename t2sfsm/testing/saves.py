"""Reloads a game on every frame of a run, to find what its saves miss."""

import inspect
import os
import pickle
import subprocess
import sys
import tempfile
import warnings
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from importlib.util import module_from_spec, spec_from_file_location
from itertools import islice
from pathlib import Path
from typing import Any
from unittest.mock import patch

from pygame.event import Event

from t2sfsm.game import Game
from t2sfsm.registry import SaveError
from t2sfsm.saving import first_difference, iter_differences
from t2sfsm.stage import ActionEvent
from t2sfsm.testing.outside_reads import UnsavedCalls

_MAX_DIFFERENCE_COUNT = 50
_HINT = (
    "Some state is not in the snapshot. Look for a constant that changes, the clock, or a "
    "`rebuilt` field that after_load() does not rebuild."
)


def check_saves(
    game: Game,
    run: int | Callable[[], object],
    fresh: Callable[[], Game] | None = None,
    *,
    new_process: bool = False,
) -> None:
    """Play `run`, then load each of its frames and compare the state, the image and the next frame.

    Args:
        game: The game to play. It ends as the run left it.
        run: A number of frames, or a function that steps the game.
        fresh: Creates the game into which each frame is loaded. The default is `game` itself.
        new_process: Whether to load in another Python process, as a player does. `fresh` must then
            be a module-level function.

    Raises:
        AssertionError: A frame cannot be saved, a load differs, a global differs between two
            launches and is not restored, or a frame uses pygame's clock, devices or music directly.
        TypeError: `new_process` is true, and `fresh` is not a module-level function.
        ValueError: `run` did not step `game`.
    """
    __tracebackhide__ = True
    if new_process and not (inspect.isfunction(fresh) and fresh.__qualname__.isidentifier()):
        raise TypeError(f"With new_process, fresh must be a module-level function; got {fresh!r}.")
    calls = UnsavedCalls()
    records = _record_run(game, run, calls, portable=new_process)
    directory = game.save_folder.path
    if fresh is None:
        failure = _find_first_failure(records, lambda: game)
        with game.rerunning():
            game.restore(zlib.decompress(records[-1].snapshot))
    elif new_process:
        failure = _check_in_new_process(records, fresh, directory)
    else:
        failure = _find_first_failure(records, lambda: _create_game(fresh, directory))
    messages = calls.format_messages(include_suspects=failure is not None)
    if failure is not None and messages:
        messages.append(str(failure).removesuffix(f"\n{_HINT}"))
    elif failure is not None:
        messages.append(str(failure))
    notes = []
    unsaved_paths = ", ".join(game.unsaved_globals())
    if unsaved_paths:
        notes.append(
            f"Saves refer to these objects, but do not contain their state: {unsaved_paths}. "
            "If that is intended, declare them with game.constant."
        )
    if messages:
        raise AssertionError("\n".join(messages + notes)) from getattr(failure, "__cause__", None)
    for note in notes:
        warnings.warn(note, stacklevel=2)


@dataclass
class _FrameRecord:
    """The game between two frames, and the result of the next one."""

    frame: int
    snapshot: bytes
    player_state: dict[str, Any]
    image_checksum: int
    portable: bool
    events: Sequence[Any] = ()
    next_snapshot: bytes | None = None  # None if the run ended, or the frame loaded or rewound


class _JumpCounter:
    count = 0

    def before_frame(self, events: Sequence[Any]) -> None:
        pass

    def after_jump(self) -> None:
        self.count += 1


def _record_run(
    game: Game, run: int | Callable[[], object], calls: UnsavedCalls, *, portable: bool
) -> list[_FrameRecord]:
    records, jumps, step = [], _JumpCounter(), game.step

    def record_frame() -> _FrameRecord:
        snapshot = _take_compressed_snapshot(game, portable)
        with calls.monitor_calls(is_drawing=True):
            checksum = _compute_image_checksum(game)
        records.append(_FrameRecord(game.frame, snapshot, game.player_state(), checksum, portable))
        return records[-1]

    def record_and_step(events: Iterable[Any] = ()) -> None:
        record, jump_count = record_frame(), jumps.count
        record.events = tuple(events)
        with calls.monitor_calls():
            step(record.events)
        if jumps.count == jump_count and game.frame > record.frame:
            record.next_snapshot = _take_compressed_snapshot(game, portable)

    game.watchers.append(jumps)
    try:
        with patch.object(game, "step", record_and_step):
            if callable(run):
                run()
            else:
                for _ in range(run):
                    game.step()
    finally:
        game.watchers.remove(jumps)
    if not records:
        raise ValueError("run stepped no frame of this game, so there is nothing to check.")
    record_frame()
    return records


def _find_first_failure(
    records: list[_FrameRecord], create_game: Callable[[], Game]
) -> AssertionError | None:
    failure = None
    # In forward order, unsaved state would stay consistent with the saved state.
    for record in reversed(records):
        failure = _check_frame(record, create_game()) or failure
    return failure


def _check_in_new_process(
    records: list[_FrameRecord], fresh: Callable[[], Game], directory: Path | None
) -> AssertionError | None:
    """Call `_run_child_check` in another Python process, and return its failure."""
    source_file, module_name = inspect.getfile(fresh), fresh.__module__
    if module_name == "__main__":
        module_name = Path(source_file).stem
    records = [replace(item, events=list(map(_encode_event, item.events))) for item in records]
    with tempfile.TemporaryDirectory(prefix="t2sfsm-") as temporary_directory:
        job = Path(temporary_directory, "job")
        job.write_bytes(
            pickle.dumps((records, module_name, source_file, fresh.__name__, directory))
        )
        child = subprocess.run(
            [sys.executable, "-c", f"import {__name__} as m; m._run_child_check()", job],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONUTF8": "1"},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
    if child.returncode:
        return AssertionError(f"In a new process: {child.stderr.strip()}")
    return None


def _encode_event(event: Any) -> Any:
    if isinstance(event, ActionEvent):
        return event
    return [event.type, {key: value for key, value in event.dict.items() if key != "window"}]


def _decode_event(event: Any) -> Any:
    if isinstance(event, ActionEvent):
        return event
    return Event(*event)


def _run_child_check() -> None:
    job = pickle.loads(Path(sys.argv[1]).read_bytes())
    records, module_name, source_file, function_name, directory = job
    for record in records:
        record.events = list(map(_decode_event, record.events))
    # A test module often cannot be imported by name, so it is imported by path.
    spec = spec_from_file_location(module_name, source_file)
    assert spec is not None and spec.loader is not None
    module = sys.modules[module_name] = module_from_spec(spec)
    spec.loader.exec_module(module)
    fresh = getattr(module, function_name)
    failure = _find_first_failure(records, lambda: _create_game(fresh, directory))
    if failure is not None:
        sys.exit(str(failure))


def _create_game(fresh: Callable[[], Game], directory: Path | None) -> Game:
    game = fresh()
    if not isinstance(game, Game):
        raise TypeError(f"fresh() must return a Game; got {game!r}.")
    game.save_folder.move_to(directory)
    return game


def _check_frame(record: _FrameRecord, game: Game) -> AssertionError | None:
    try:
        with game.rerunning():
            difference = _find_difference(record, game)
    except Exception as error:
        failure = AssertionError(f"Loaded at frame {record.frame}, the game raised {error!r}")
        failure.__cause__ = error
        return failure
    if difference is None:
        return None
    return AssertionError(f"Loaded at frame {record.frame}, {difference}")


def _find_difference(record: _FrameRecord, game: Game) -> str | None:
    snapshot = zlib.decompress(record.snapshot)
    game.restore(snapshot)
    game.set_player_state(record.player_state)
    loaded = game.snapshot(portable=record.portable)
    differences = list(
        islice(iter_differences(snapshot, loaded, with_external=True), _MAX_DIFFERENCE_COUNT)
    )
    if differences:
        paths = (path for path, _ in differences)
        names = [path for path in paths if not path.startswith("game.")]
        hint = _HINT
        if names:
            hint = (
                f"These globals differ between launches and are not restored: {', '.join(names)}. "
                "Call game.track to save one, or game.constant if it belongs to the installation."
            )
        return f"the game differs at once in {': '.join(differences[0])}\n{hint}"
    if _compute_image_checksum(game) != record.image_checksum:
        return f"the state is the same but the image differs.\n{_HINT}"
    if record.next_snapshot is None:
        return None
    game.step(record.events)
    expected = zlib.decompress(record.next_snapshot)
    field = first_difference(expected, game.snapshot(portable=record.portable))
    return field and f"the next frame differs in {field}\n{_HINT}"


def _take_compressed_snapshot(game: Game, portable: bool) -> bytes:
    try:
        return zlib.compress(game.snapshot(portable=portable), 1)
    except SaveError as error:
        raise AssertionError(f"At frame {game.frame}: {error}") from error


def _compute_image_checksum(game: Game) -> int:
    """Return a checksum of a screenshot without the notice and the inspector."""
    overlays = game.notice.text, game.inspector
    game.notice.text, game.inspector = "", None
    try:
        return zlib.crc32(game.screenshot().get_buffer())
    finally:
        game.notice.text, game.inspector = overlays
