"""The configuration and compiled story of a novel."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from t2sfsm.registry import stored
from t2sfsm.yarn.errors import SourceLine
from t2sfsm.yarn.files.patterns import find_files
from t2sfsm.yarn.files.sources import find_novel_source
from t2sfsm.yarn.files.text import read_source_lines
from t2sfsm.yarn.staging.project.config import CONFIG_FILE_NAME, Config
from t2sfsm.yarn.staging.project.config_reader import find_key_line, read_config
from t2sfsm.yarn.staging.stage.actor import Stage
from t2sfsm.yarn.story import Story


@stored()
class _NovelStory(Story):
    """A novel has one story, so it matches the story in any save, whatever its saved name."""

    def has_former_name(self, saved_name: str) -> bool:
        return True


class NovelSource:
    """The data of a `Novel`, which the player and the checks read."""

    def __init__(self, paths: Sequence[Path], assets: Path | None = None) -> None:
        paths = [*map(_replace_config_by_directory, paths)]
        self.source_path = paths[0].resolve()
        """The directory or the first script that the novel was loaded from."""
        self.folder = self.source_path
        if not self.folder.is_dir():
            self.folder = self.folder.parent
        self.config_path = _find_config(self.folder)
        self.config = Config()
        if self.config_path:
            self.config = read_config(self.config_path)
        self.title = self.config.title or self.folder.name or "Novel"
        asset_directories = self.folder.glob("assets/", case_sensitive=False)
        self.assets = assets or max(asset_directories, default=self.folder)
        self.story = _NovelStory.load(
            *[find_novel_source(path) for path in paths],
            base_language=self.config.language,
            name="novel",
        )
        self.tags: dict[str, Any] = {}
        """Custom markup tags, as for a `TextWindow`."""
        self.stage: Callable[[], Stage] = Stage
        self.prefetched_images: list[str] = []
        """The images that the novel's Python code loads, to prefetch with those of the script."""

    def find_config_line(self, *keys: str | int) -> SourceLine:
        """Return the line of `novel.toml` that sets a nested key, for a diagnostic."""
        assert self.config_path is not None
        return find_key_line(read_source_lines(self.config_path), keys)


def _replace_config_by_directory(path: Path) -> Path:
    if path.name.lower() == CONFIG_FILE_NAME:
        return path.parent
    return path


def _find_config(directory: Path) -> Path | None:
    for path in find_files(directory, CONFIG_FILE_NAME):
        return path
    for path in find_files(directory, f"{CONFIG_FILE_NAME}.txt"):
        hint = f"Rename it {CONFIG_FILE_NAME}; Windows may be hiding the .txt."
        raise SourceLine(path, 1, "").make_error(0, f"{path.name} is not read. {hint}")
    return None
