"""A game's directory of slots and settings."""

import logging
import os
import re
from collections.abc import Callable
from copy import deepcopy
from dataclasses import replace
from pathlib import Path

lazy import platformdirs

from t2sfsm.registry import SaveError
from t2sfsm.saving.storage.executor import submit_write, wait_for_writes
from t2sfsm.saving.storage.settings import Settings
from t2sfsm.saving.storage.slots import Slots

_WINDOWS_DEVICE_NAME = re.compile("CON|PRN|AUX|NUL|(COM|LPT)[0-9¹²³]", re.IGNORECASE)
_WRITE_INTERVAL_SECONDS = 0.25  # a dragged slider changes a setting in every frame


def default_folder(name: str | None) -> Path | None:
    """Return the default save directory of the game called `name`.

    Returns:
        The value of `T2SFSM_SAVE_FOLDER` if it is set, or else a directory among the user's
        application data, or None if `name` is None.
    """
    override = os.environ.get("T2SFSM_SAVE_FOLDER")
    if override:
        return Path(override)
    if name is None:
        return None
    directory_name = re.sub(r"[^\w -]", "_", name).strip() or "_"
    path = platformdirs.user_data_path(directory_name, appauthor=False)
    # Windows cannot create such a directory. If one exists, it contains the player's saves.
    if _WINDOWS_DEVICE_NAME.fullmatch(directory_name) and not os.path.isdir(path):
        return path.with_name(f"{directory_name}_")
    return path


class SaveFolder:
    """The type of `game.save_folder`. Its `path` is None if the game has no name."""

    def __init__(self, settings: Settings, path: Path | None) -> None:
        self._settings = settings
        self._stored_settings = deepcopy(settings)
        self._seconds_until_write = 0.0
        self.move_to(path)

    def move_to(self, path: Path | None) -> None:
        """Use the slots and settings in `path`, except settings with unstored changes."""
        wait_for_writes()
        stored_settings = Settings()
        if path is not None:
            stored_settings.load(path / "settings.json")
        for name, value in vars(self._stored_settings).items():
            if getattr(self._settings, name) == value:
                setattr(self._settings, name, deepcopy(getattr(stored_settings, name)))
        self.path = path
        self._stored_settings = stored_settings
        self._observed_settings = self._copy_preferences()

    @property
    def slots(self) -> Slots:
        """The saves in the directory, after waiting for pending writes."""
        wait_for_writes()
        return self.slots_for_writing

    @property
    def slots_for_writing(self) -> Slots:
        """The saves in the directory, without waiting. Raises `SaveError` if `path` is None."""
        if self.path is None:
            raise SaveError('A game needs a name to keep saves under: Game(scene, name="My Game").')
        return Slots(self.path)

    def store_settings(self) -> None:
        """Write the settings that have changed, or raise `SaveError`."""
        wait_for_writes()
        self.capture_settings()()

    def store_changed_preferences(self, dt: float) -> None:
        """Start a background write if a setting other than `read` changed. Call it every frame.

        A failure is logged, and the write is retried at the next change.
        """
        self._seconds_until_write -= dt
        self._observed_settings.read = self._settings.read
        if self._seconds_until_write > 0 or vars(self._settings) == vars(self._observed_settings):
            return
        self._seconds_until_write = _WRITE_INTERVAL_SECONDS
        self._observed_settings = self._copy_preferences()
        write_settings = self.capture_settings()

        def write_or_log() -> None:
            try:
                write_settings()
            except SaveError as error:
                logging.getLogger("t2sfsm").warning("%s", error)

        submit_write(write_or_log)

    def capture_settings(self) -> Callable[[], None]:
        """Copy the settings, and return a function that writes the copy from any thread."""
        path, settings = self.path, self._copy_preferences()
        settings.read = dict(settings.read)

        def write_settings() -> None:
            if path is not None and settings != self._stored_settings:
                settings.save(path / "settings.json", since=self._stored_settings)
                self._stored_settings = settings

        return write_settings

    def _copy_preferences(self) -> Settings:
        """Return a deep copy that shares `read`, which is too large to copy or compare often."""
        settings = deepcopy(replace(self._settings, read={}))
        settings.read = self._settings.read
        return settings
