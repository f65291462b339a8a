"""Imports the Python file that `commands` names in `novel.toml`, and calls its `setup`."""

import sys
import traceback
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType

from t2sfsm.yarn.errors import SourceLine, YarnError
from t2sfsm.yarn.staging.project.config import CONFIG_FILE_NAME
from t2sfsm.yarn.staging.project.source import NovelSource

_PACKAGE_NAME = "t2sfsm_novel"  # The novel's directory is imported under this name.


def run_setup(novel: NovelSource, path: Path) -> None:
    """Import `path` and call its `setup(novel)`. Any failure raises `YarnError`."""
    config_line = novel.find_config_line("commands")
    if path.parent != novel.folder or path.suffix != ".py" or not path.is_file():
        raise config_line.make_error(
            0, f"There is no Python file {path.name} beside {CONFIG_FILE_NAME}."
        )
    try:
        setup = getattr(_import_file(path), "setup", None)
        if setup is not None:
            setup(novel)
    except Exception as error:
        raise _convert_exception(error, path) from error
    if setup is None:
        example = "def setup(novel): novel.story.command(my_command)"
        raise config_line.make_error(0, f"{path.name} has no function setup. Add one: {example}")


def _import_file(path: Path) -> ModuleType:
    """Import `path` as a submodule, so that a file such as `random.py` shadows no other module."""
    search_path = [str(path.parent)]
    if getattr(sys.modules.get(_PACKAGE_NAME), "__path__", None) != search_path:
        for name in [*sys.modules]:
            if name.partition(".")[0] == _PACKAGE_NAME:
                del sys.modules[name]
        package = sys.modules[_PACKAGE_NAME] = ModuleType(_PACKAGE_NAME)
        package.__path__ = search_path
    invalidate_caches()
    return import_module(f"{_PACKAGE_NAME}.{path.stem}")


def _convert_exception(error: Exception, path: Path) -> YarnError:
    """Return `error` as a diagnostic at its innermost frame in the directory of `path`."""
    frames = traceback.extract_tb(error.__traceback__)
    locations = [(frame.filename, frame.lineno) for frame in frames]
    if isinstance(error, SyntaxError):
        locations.append((error.filename or "", error.lineno))
    source_line = SourceLine(path, 1, "")
    for file_name, line_number in locations:
        if Path(file_name).parent == path.parent:
            source_line = SourceLine(Path(file_name), line_number or 1, "")
    return source_line.make_error(0, f"{type(error).__name__}: {error}")
