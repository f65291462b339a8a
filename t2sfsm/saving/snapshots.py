"""Takes and restores the snapshots of one game, and tracks its playthrough."""

import inspect
import random
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import FrameType, ModuleType
from typing import Any, Protocol

from t2sfsm.collector import pause_collector
from t2sfsm.introspection import is_standard_library
from t2sfsm.machine import StateMachine
from t2sfsm.registry import Document, SaveError, is_ours
from t2sfsm.saving.baseline.baseline import MODULE_GENERATOR, Baseline
from t2sfsm.saving.baseline.capture import Capture
from t2sfsm.saving.baseline.images import ImageAssets, Images
from t2sfsm.saving.baseline.record import UndoLog
from t2sfsm.saving.codec import sprites
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.envelope import create_corruption_error
from t2sfsm.saving.codec.equality import is_equivalent
from t2sfsm.saving.codec.plans import get_cached_fields, get_rebuilt_fields
from t2sfsm.saving.formats import SnapshotReader
from t2sfsm.saving.program.modules import Modules
from t2sfsm.saving.program.origins import CodeLocation, StartupTrace
from t2sfsm.saving.runtime_objects import RuntimeObjects
from t2sfsm.saving.storage.pending import PendingSnapshot
from t2sfsm.saving.stories import Stories
from t2sfsm.saving.updates.loader import Loader
from t2sfsm.stage import Actor, Scene

# Besides the attributes that user code adds, these fields of the game outlive its scenes.
_GAME_WIDE_KEYS = frozenset({"data", "frame", "rng", "global_scene", "tracked"})


class Subject(Protocol):
    """The members of a game that snapshots use."""

    def get_root(self) -> dict[str, Any]:
        """Return its fields by name."""

    def set_root(self, root: dict[str, Any]) -> None:
        """Assign its fields, without validation or hooks."""

    def load_root(self, root: dict[str, Any]) -> None:
        """Validate and assign loaded fields. If this raises, the game must be unchanged."""

    def get_fixtures(self) -> dict[str, Any]:
        """Return its parts that saves refer to by name, such as `game`, `context` and `assets`."""

    def get_save_directory(self) -> Path | None:
        """Return the directory in which large images are stored."""

    def iter_actors(self) -> Iterable[Actor]:
        """Yield the actors of its scenes."""


@dataclass
class _Playthrough:
    """A start-up: that of the program, or a call of a title screen's `start`."""

    constants: dict[str, Any]
    tracked: list[Any]
    baseline: Baseline | None = None
    """It is None until start-up has ended."""
    get_start_snapshot: Callable[[], bytes] = bytes
    """Returns the snapshot taken before `start` was called, which is empty for the program."""
    loaded_start_snapshot: bytes | None = None
    """That snapshot as an earlier process wrote it, if a load began this playthrough."""


class Snapshots:
    """Saves and restores one game. Construct it from the constructor of the game."""

    def __init__(self, subject: Subject, game: object) -> None:
        frames = list(_iter_constructing_frames(game))
        self._subject = subject
        # The source is read now, before anyone can edit the files.
        self._modules = Modules([frame.f_globals for frame in frames])
        callers = list(_iter_frames())
        if any(self._modules.is_other_package(frame.f_globals) for frame in callers):
            callers = callers[:1]  # A test runner's callees are no part of the game's start-up.
        self._entry_points = self._locate_frames(callers)
        self._stories = Stories()
        self._runtime_objects = RuntimeObjects()
        self._launch = self._playthrough = _Playthrough({}, [])
        self._end_points: tuple[CodeLocation, ...] = ()

    @staticmethod
    def get_unsaved_attributes(cls: type) -> tuple[set[str], set[str]]:
        """Return the attributes that a class lists in `rebuilt`, and its cached properties."""
        return get_rebuilt_fields(cls), get_cached_fields(cls)

    @property
    def tracked(self) -> list[Any]:
        """The objects given to `track`, other than stories."""
        return self._playthrough.tracked

    @property
    def stories(self) -> tuple[Any, ...]:
        """The live stories of the game."""
        self._stories.claim()
        return tuple(self._stories.tracked.values())

    def track(self, target: Any) -> None:
        """Include `target` in every snapshot. After start-up, it must be a story."""
        if isinstance(target, Document):
            self._stories.track(target)
        elif self._playthrough.baseline is not None:
            raise SaveError(
                f"It is too late to track {target!r}, because start-up has ended. Call game.track "
                "before the first frame, or in the title screen's start function."
            )
        elif target is random:
            self.tracked.append(MODULE_GENERATOR)
        else:
            self.tracked.append(target)

    def add_constant(self, name: str, value: object) -> None:
        """Refer to `value` by `name` in snapshots, and never read or write its contents."""
        if self._playthrough.baseline is not None:
            raise SaveError(
                f"It is too late to declare the constant {name!r}, because start-up has ended. "
                "Call game.constant before the first frame, or in the title screen's `start`."
            )
        if self._playthrough.constants.setdefault(name, value) is not value:
            raise ValueError(f"There is a constant {name!r} already. Give this one another name.")

    # Start-up

    def end_startup(self) -> Baseline:
        """Return the baseline of the playthrough, recording it if start-up has only now ended."""
        baseline = self._playthrough.baseline
        if baseline is None:
            if self._playthrough is not self._launch:
                raise SaveError("A game cannot be stepped, saved or loaded by its start function.")
            self._end_points = self._locate_frames(_iter_frames())
            self._stories.claim(replace=True)
            baseline = self._record_baseline(self._get_root(), self.stories, ())
            baseline.inherit_changes()
        return baseline

    @pause_collector()
    def _record_baseline(
        self, root: dict[str, Any], stories: Iterable[Any], entry_points: Iterable[CodeLocation]
    ) -> Baseline:
        playthrough, modules, fixtures = (
            self._playthrough,
            self._modules,
            self._subject.get_fixtures(),
        )
        assets: ImageAssets = fixtures["assets"]
        modules.include_new_imports()
        catalog = Catalog(modules, fixtures, playthrough.constants, assets.get_key, assets.load)
        for target in playthrough.tracked:
            kind = catalog.get_kind(type(target))
            if kind and not (kind.create_empty or kind.is_view or type(target) is tuple):
                raise SaveError(
                    f"game.track cannot load a {type(target).__name__} in place, since a load "
                    "creates a new one. Keep it in a field or in game.data, and read it from there."
                )
        trace = StartupTrace(
            tuple(modules.namespaces), (*self._entry_points, *entry_points), self._end_points
        )
        images = Images(assets, self._subject.get_save_directory)
        baseline = Baseline(catalog, root, playthrough.tracked, list(stories), images, trace)
        directories = [assets.folder, *modules.directories, Path.cwd()]
        self._stories.add_startup_stories(baseline.discovery.stories, directories)
        playthrough.baseline = baseline
        return baseline

    def _locate_frames(self, frames: Iterable[FrameType]) -> tuple[CodeLocation, ...]:
        locations = []
        for frame in frames:
            module = str(frame.f_globals.get("__name__"))
            # A launcher that uses `runpy` has a `__main__` of its own.
            if self._modules.namespaces.get(module, frame.f_globals) is frame.f_globals:
                qualname = frame.f_code.co_qualname.replace("<module>", "")
                locations.append(CodeLocation(module, qualname, frame.f_lineno))
        return tuple(locations)

    def _get_root(self) -> dict[str, Any]:
        tracked = tuple(target for target in self.tracked if not isinstance(target, ModuleType))
        return self._subject.get_root() | {"tracked": tracked}

    def _get_game_wide_root(self) -> dict[str, Any]:
        root = self._get_root()
        return {
            key: value for key, value in root.items() if key in _GAME_WIDE_KEYS or key[0] == "+"
        }

    # Playthroughs

    def begin_playthrough[T](self, start: Callable[[], T]) -> T:
        """Call `start`, and record what it builds as the start-up of a new playthrough."""
        launch = self._playthrough = self._launch
        baseline = self.end_startup()
        root = self._get_game_wide_root() | {"start": start}
        for initial_start in baseline.discovery.find_start_functions()[:1]:
            root["is_initial_start"] = is_equivalent(start, initial_start, baseline.catalog)
        try:
            capture = Capture(baseline, root, self._stories, portable=True, with_retained=False)
        except SaveError:  # Saves will report the cause. They cannot replay `start`.
            return start()
        start_snapshot = capture.create_snapshot(bytes, self._runtime_objects)
        start_snapshot.compress_in_background()
        constants, tracked = dict(launch.constants), list(launch.tracked)
        self._playthrough = _Playthrough(
            constants, tracked, get_start_snapshot=cache(start_snapshot.get_data)
        )
        try:
            result = start()
            stories = [*baseline.discovery.stories, *self._stories.claim(replace=True)]
            root = self._get_game_wide_root() | {"scene": result}
            self._record_baseline(root, stories, _iter_entry_points(start))
        except BaseException:
            self._playthrough = launch
            raise
        return result

    def end_playthrough(self) -> None:
        """Give `game.data`, added attributes, stories and globals their start-up values."""
        self._playthrough = self._launch
        baseline, root = self.end_startup(), self._subject.get_root()
        initial = {
            key: baseline.root[key] for key in self._get_game_wide_root().keys() & baseline.root
        }
        del initial["frame"], initial["rng"]
        baseline.loaded_variables, baseline.loaded_changes = set(), {}
        names = [name for name, _, _ in baseline.globals.iter_values(baseline.handles)]
        values = [baseline.globals.reset(name, []) for name in names]
        for cached_function in baseline.get_caches().values():
            values += cached_function.restore([], [])
        # A generator keeps its state, or each new game would repeat the first.
        running = [*baseline.discovery.find_generators(), root["machine"], *root["machine"].stack]
        memberships = sprites.get_memberships(list(baseline.retained_objects.values()))
        reverted = baseline.revert([*initial.values(), *values], set(map(id, running)), [])
        sprites.remove_stale_memberships(memberships, reverted)
        self._subject.set_root({key: root[key] for key in root if key[0] != "+"} | initial)
        self._stories.reset_unloaded_stories([])

    # Saving

    def find_unsaved_globals(self) -> list[str]:
        """Return the paths of the opaque objects whose state saves neither contain nor check."""
        self.take()
        baseline = self.end_startup()
        index = baseline.get_description().index
        targets = filter(baseline.opaque.is_unverifiable, baseline.opaque.referenced.values())
        return sorted(index.format_path(index.entries_by_id.get(id(item), 0)) for item in targets)

    @pause_collector()
    def take(self, *, portable: bool = False) -> bytes:
        """Return a snapshot. With `portable`, refuse what a new process could not load."""
        return self.capture(portable=portable).get_data()

    @pause_collector()
    def capture(self, *, portable: bool = False) -> PendingSnapshot:
        """Read the game now, and defer the encoding, which is most of the work."""
        capture = Capture(self.end_startup(), self._get_root(), self._stories, portable=portable)
        return capture.create_snapshot(self._playthrough.get_start_snapshot, self._runtime_objects)

    # Loading

    @pause_collector()
    def restore(self, data: bytes, *, restart: bool) -> list[str]:
        """Load all of `data` or none of it, and return a sentence for each adaptation."""
        self.end_startup()
        reader = SnapshotReader(data)
        try:
            return self._restore(reader, self._subject.load_root, restart=restart)
        except SaveError:
            raise
        except Exception as error:
            # The arguments are filtered, since an object from a damaged save may never finish repr.
            message = " ".join(part[:300] for part in error.args if isinstance(part, str))
            cause = f"loading it raised {type(error).__name__}: {message}"
            raise create_corruption_error("snapshot", cause) from error

    def _restore(
        self, reader: SnapshotReader, set_root: Callable[[dict[str, Any]], None], *, restart: bool
    ) -> list[str]:
        previous, machine = self._playthrough, self._subject.get_root()["machine"]
        load = partial(self._load, machine=machine, restart=restart)
        start_snapshot = reader.playthrough
        if (
            start_snapshot == previous.loaded_start_snapshot
            or start_snapshot == previous.get_start_snapshot()
        ):
            return load(reader, set_root)
        # `start` can change anything, so only a snapshot can undo it.
        backup = None
        with suppress(SaveError):
            backup = start_snapshot and self.take()
        root = self._subject.get_root()
        try:
            self._playthrough = self._launch
            adaptations = []
            if start_snapshot:
                adaptations = self._replay_start(start_snapshot, load)
            return list(dict.fromkeys(adaptations + load(reader, set_root)))
        except BaseException:
            self._playthrough = previous
            self._subject.set_root(root)
            if backup:
                load(SnapshotReader(backup), self._subject.set_root)
            raise

    def _replay_start(self, start_snapshot: bytes, load: Callable[..., list[str]]) -> list[str]:
        """Restore the state in which `start` was called, and call it again."""
        fields: dict[str, Any] = {}
        adaptations = load(SnapshotReader(start_snapshot), fields.update)
        fixtures = self._subject.get_fixtures()
        title = Scene()
        title.can_save = False
        machine: StateMachine = StateMachine(fixtures["game"])
        machine.push(title)
        root = {key: value for key, value in self._subject.get_root().items() if key[0] != "+"}
        self._subject.set_root(root | fields | {"machine": machine, "scene": title})
        try:
            with fixtures["game"].rerunning():  # It mutes audio, and restores the settings.
                self.begin_playthrough(fields["start"])
        except Exception as error:
            raise SaveError(
                f"The load called {fields['start']!r}, which raised {error!r}."
            ) from error
        if self._playthrough is self._launch:
            raise SaveError(
                f"The load could not take a snapshot before calling {fields['start']!r}."
            )
        self._playthrough.loaded_start_snapshot = start_snapshot
        return adaptations

    def _load(
        self,
        reader: SnapshotReader,
        set_root: Callable[[dict[str, Any]], None],
        *,
        machine: object,
        restart: bool,
    ) -> list[str]:
        baseline = self.end_startup()
        self._stories.claim()
        live_objects = self._runtime_objects.latest.get_live_objects().values()
        memberships = sprites.get_memberships(
            [*self._subject.iter_actors(), *baseline.retained_objects.values(), *live_objects]
        )
        undo: UndoLog = []
        try:
            for module in reader.modules:
                self._modules.import_saved_module(module)
            for name in reader.cached_results:
                baseline.globals.fill_cache(name, undo)
            is_replayed = self._playthrough is not self._launch
            loader = Loader(
                reader.read(baseline), baseline, self._stories, undo, is_replayed=is_replayed
            )
            set_root(loader.run(self._runtime_objects.find(reader.data), machine, restart=restart))
        except BaseException:
            for step in reversed(undo):
                step()
            raise
        loader.commit()
        sprites.remove_stale_memberships(memberships, [*loader.decoder.objects, *loader.reverted])
        loader.restarts.run(baseline.catalog.fixtures["context"])
        return list(dict.fromkeys(loader.context.adaptations))


def _iter_frames() -> Iterator[FrameType]:
    """Yield the frames of the call stack, innermost first, except Python's and this library's."""
    frame = inspect.currentframe()
    while frame is not None:
        module = str(frame.f_globals.get("__name__"))
        if not is_standard_library(module) and not is_ours(f"{module}."):
            yield frame
        frame = frame.f_back


def _iter_constructing_frames(game: object) -> Iterator[FrameType]:
    """Yield the frame that constructs `game`, then its callers that define actors or scenes."""
    is_constructing = True
    for frame in _iter_frames():
        classes = (value for value in list(frame.f_globals.values()) if isinstance(value, type))
        if is_constructing or any(issubclass(cls, Actor | Scene) for cls in classes):
            yield frame
        is_initializer = frame.f_code.co_name == "__init__" and frame.f_locals.get("self") is game
        is_constructing &= is_initializer


def _iter_entry_points(start: Any) -> Iterator[CodeLocation]:
    """Yield the function or class that `start` calls, and any that it is given as arguments."""
    if isinstance(start, partial):
        for part in (start.func, *start.args):
            yield from _iter_entry_points(part)
    elif callable(start):
        yield CodeLocation(getattr(start, "__module__", ""), getattr(start, "__qualname__", ""), 0)
