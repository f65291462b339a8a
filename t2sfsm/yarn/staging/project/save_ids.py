"""Names a novel's save directory, and copies the saves from a directory with a former name."""

import os
import shutil
import sys
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from t2sfsm.game import default_folder
from t2sfsm.saving import Settings
from t2sfsm.yarn.staging.project.source import NovelSource

VARIABLES_KEY = "variables"
"""The key of the persistent variables in `settings.extra`."""
_OWNER_FILE_NAME = "played-from.txt"
_SETTINGS_FILE_NAME = "settings.json"


def get_save_id(novel: NovelSource) -> str:
    """Return the `id`, or else the title's first line, or else the directory and script names.

    Unrelated novels can have the same directory and script names. While the first one played
    still exists, the id of any other includes a checksum of its path.
    """
    save_id = novel.config.id or _get_first_line(novel.config.title)
    if save_id:
        return save_id
    save_id = _get_path_id(novel, novel.source_path)
    if getattr(sys, "frozen", False):  # The player may move a build.
        return save_id
    unique_id = f"{save_id} {crc32(os.fsencode(novel.source_path)):08x}"
    owner_file = _get_directory(save_id) / _OWNER_FILE_NAME
    if owner_file.is_file():
        owner_path = Path(os.fsdecode(owner_file.read_bytes()))
        if owner_path != novel.source_path and owner_path.exists():
            return unique_id
    if _get_directory(unique_id).is_dir():
        return unique_id
    return save_id


def has_saves(save_id: str) -> bool:
    """Return whether the directory for `save_id` contains a slot."""
    return any(_get_directory(save_id).glob("slot-*.json"))


def prepare_save_directory(novel: NovelSource, save_id: str) -> None:
    """Prepare the directory for `save_id` before the novel is played.

    If it has no slot, it receives a copy of the latest directory with a former id of the novel.
    """
    config, directory = novel.config, _get_directory(save_id)
    if not (config.id or config.title):
        with suppress(OSError):  # The first save reports a directory that is not writable.
            directory.mkdir(parents=True, exist_ok=True)
            (directory / _OWNER_FILE_NAME).write_bytes(os.fsencode(novel.source_path))
        return
    if has_saves(save_id):
        return
    scripts = [path for path in novel.story.paths if path.suffix.lower() == ".yarn"]
    former_ids = [*config.old_ids, *filter(None, [_get_first_line(config.title), config.title])]
    former_ids += (_get_path_id(novel, p) for p in (novel.source_path, novel.folder, *scripts))
    priorities = {}
    for former_id in former_ids:
        candidate, has_slots = _get_directory(former_id), has_saves(former_id)
        if candidate != directory and (has_slots or (candidate / _SETTINGS_FILE_NAME).is_file()):
            priorities[candidate] = has_slots, candidate.stat().st_mtime
    if priorities:
        _merge_directory(max(priorities, key=priorities.__getitem__), directory)


def _merge_directory(source: Path, destination: Path) -> None:
    """Copy `source`. Existing settings are retained, and gain any missing persistent variables."""
    settings_path = destination / _SETTINGS_FILE_NAME
    ignore = None
    if settings_path.is_file():
        ignore = shutil.ignore_patterns(_SETTINGS_FILE_NAME)
    shutil.copytree(source, destination, ignore=ignore, dirs_exist_ok=True)
    former_settings, settings = Settings(), Settings()
    former_settings.load(source / _SETTINGS_FILE_NAME)
    settings.load(settings_path)
    variables = get_persistent_variables(settings)
    merged_variables = get_persistent_variables(former_settings) | variables
    if merged_variables != variables:
        settings.extra[VARIABLES_KEY] = merged_variables
        settings.save(settings_path)


def get_persistent_variables(settings: Settings) -> dict[str, object]:
    """Return the persistent variables that `settings` stores, by name with `$`."""
    variables = settings.extra.get(VARIABLES_KEY)
    if isinstance(variables, dict):
        return variables
    return {}


def _get_first_line(title: str | None) -> str:
    return (title or "").strip().partition("\n")[0].strip()


def _get_path_id(novel: NovelSource, path: Path) -> str:
    return f"{novel.folder.name} {path.stem}"


def _get_directory(save_id: str) -> Path:
    directory = default_folder(save_id)
    assert directory is not None
    return directory
