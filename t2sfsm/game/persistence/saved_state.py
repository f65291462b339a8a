"""The fields of a game that a snapshot contains."""

from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any, Protocol

from t2sfsm.game.assets import Assets
from t2sfsm.game.scene_stack import SceneStack, active_game
from t2sfsm.machine import StateMachine
from t2sfsm.registry import SaveError
from t2sfsm.saving import SaveFolder, Settings, Snapshots, Watcher
from t2sfsm.stage import Actor, Capture, Scene


class _Owner(Protocol):
    """The attributes of `Game` that a snapshot reads or writes, and its overridable load hooks."""

    data: Any
    backlog: deque[tuple[str | None, str]]
    adaptations: list[str]
    watchers: list[Watcher]
    assets: Assets
    settings: Settings
    save_folder: SaveFolder

    def restore(self, data: bytes, *, restart: bool = False) -> None: ...
    def after_load(self) -> None: ...


class _DryRunComplete(BaseException):
    """Raised at the last step of a load, which is then undone like any load that fails."""


class GameState:
    """Maps a game to and from the root dictionary of a snapshot.

    Attributes:
        snapshots: Encodes and decodes that dictionary.
        unsaved_attributes: The game's attributes that are not in it. All others are, so those that
            a subclass or a program adds are saved.
    """

    def __init__(self, owner: _Owner, stack: SceneStack) -> None:
        rebuilt_attributes, self._cached_attributes = Snapshots.get_unsaved_attributes(type(owner))
        self.unsaved_attributes = rebuilt_attributes | self._cached_attributes
        self._owner = owner
        self._stack = stack
        self._is_dry_run = False
        self.snapshots = Snapshots(self, owner)

    @property
    def last_line(self) -> str:
        """The text of the latest line of dialogue, or ""."""
        if not self._owner.backlog:
            return ""
        return self._owner.backlog[-1][1]

    def restore(self, data: bytes, *, restart: bool) -> None:
        """Implement `Game.restore`."""
        with active_game.set(self._owner):
            self._owner.adaptations = self.snapshots.restore(data, restart=restart)
        self._stack.context.audio.after_jump()
        self.notify_watchers()

    def load_snapshot(self, data: bytes, *, restart: bool = False) -> None:
        """Call `Game.restore`, which a subclass may have overridden."""
        self._owner.restore(data, restart=restart)

    def can_restore(self, data: bytes) -> bool:
        """Return whether the snapshot `data` would load, leaving the game unchanged."""
        self._is_dry_run = True
        try:
            with suppress(SaveError):
                self.load_snapshot(data)
        except _DryRunComplete:
            return True
        finally:
            self._is_dry_run = False
        return False

    def add_adaptation(self, message: str) -> None:
        """Put `message` first in `game.adaptations`."""
        self._owner.adaptations.insert(0, message)

    def notify_watchers(self, *, excluded: object = None) -> None:
        """Call `after_jump` on each watcher other than `excluded`."""
        for watcher in self._owner.watchers:
            if watcher is not excluded:
                watcher.after_jump()

    # The `Subject` protocol of `Snapshots`

    def get_fixtures(self) -> dict[str, Any]:
        context = self._stack.context
        return {
            "game": self._owner,
            "context": context,
            "assets": self._owner.assets,
            "input": context.input,
            "audio": context.audio,
            "settings": self._owner.settings,
        }

    def get_save_directory(self) -> Path | None:
        return self._owner.save_folder.path

    def iter_actors(self) -> Iterator[Actor]:
        for scene in (self._stack.global_scene, *self._stack.scenes):
            yield from scene.actors

    def get_root(self) -> dict[str, Any]:
        owner, context = self._owner, self._stack.context
        return {
            "machine": self._stack.machine,
            "frame": context.frame,
            "rng": context.rng,
            "data": owner.data,
            "scene": context.scene,
            **context.audio.get_state(),
            "captures": context.input.captures,
            "backlog": owner.backlog,
            "presses": context.input.buffered_presses,
            "global_scene": self._stack.global_scene,
            **{f"+{name}": value for name, value in vars(owner).items() if self._is_saved(name)},
        }

    def load_root(self, root: dict[str, Any]) -> None:
        if not _is_valid_root(root):
            raise ValueError("its root is not a game")
        if self._is_dry_run:
            raise _DryRunComplete
        previous_root = self.get_root()
        previous_attributes = dict(vars(self._owner))
        try:
            self.set_root(root)
            self._owner.after_load()
        except BaseException:
            self.set_root(previous_root)
            vars(self._owner).update(previous_attributes)
            raise

    def set_root(self, root: dict[str, Any]) -> None:
        owner, stack, context = self._owner, self._stack, self._stack.context
        attributes = vars(owner)
        for name in [*filter(self._is_saved, attributes), *self._cached_attributes]:
            attributes.pop(name, None)
        for key, value in root.items():
            if key.startswith("+") and self._is_saved(key[1:]):
                attributes[key[1:]] = value
        # Format 1 has no "presses", and formats 1 and 2 have no "global_scene".
        stack.replace_machine(root["machine"], root.get("global_scene", stack.global_scene))
        owner.data, owner.backlog = root["data"], root["backlog"]
        context.frame, context.rng = root["frame"], root["rng"]
        context.scene = context.input.scene = root["scene"]
        context.input.captures = root["captures"]
        context.input.buffered_presses = root.get("presses", context.input.buffered_presses)
        context.audio.set_state(root)

    def _is_saved(self, name: str) -> bool:
        if name in self.unsaved_attributes:
            return False
        return not callable(getattr(type(self._owner), name, None))


def _is_valid_root(root: dict[str, Any]) -> bool:
    defaults = {"voice": None, "music_start": 0, "voice_start": 0, "global_scene": Scene()}
    match defaults | root:
        case {
            "voice": None | (str(), int() | float()),
            "music_start": int(),
            "voice_start": int(),
            "machine": StateMachine(),
            "frame": int(),
            "rng": Random(),
            "data": _,
            "scene": Scene(),
            "global_scene": Scene(),
            "music": None | (str(), int() | float(), int()),
            "captures": dict(captures),
            "backlog": deque(),
            "stories": dict(),
        }:
            has_valid_captures = all(isinstance(capture, Capture) for capture in captures.values())
            return has_valid_captures and all(map(_is_valid_press, root.get("presses", ())))
    return False


def _is_valid_press(press: object) -> bool:
    match press:
        case (str(), tuple(), int(), bool(), bool()):
            return True
    return False
