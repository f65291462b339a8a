"""Finding every problem of a story, or of a whole novel, without playing it."""

from collections.abc import Sequence
from pathlib import Path

from t2sfsm.yarn.errors import Diagnostic
from t2sfsm.yarn.files.sources import find_novel_source
from t2sfsm.yarn.story import Story

# A story that is not a novel is checked without pygame.
lazy from t2sfsm.yarn.staging import load_novel

_NOVEL_ASSET_DIRECTORIES = frozenset({"backgrounds", "music", "sounds"})


def diagnose(paths: Sequence[Path]) -> tuple[Story, list[Diagnostic]]:
    """Load a story and check it.

    A novel also has its commands and assets checked, which imports pygame and the Python file that
    its `novel.toml` names.

    Args:
        paths: Scripts, directories or projects, or the directory of one novel.

    Returns:
        The story, and its problems.

    Raises:
        YarnError: The story does not compile.
    """
    if is_novel(paths):
        novel = load_novel(paths[0])
        return novel.story, novel.problems()
    story = Story.load(*paths)
    return story, [*story.find_arity_errors(), *story.warnings]


def story_paths(paths: Sequence[Path]) -> list[Path]:
    """Return `paths`, with a novel's directory replaced by its `.yarnproject` if it has one."""
    if not is_novel(paths):
        return list(paths)
    if paths[0].is_dir():
        return [find_novel_source(paths[0])]
    return [find_novel_source(paths[0].parent)]


def is_novel(paths: Sequence[Path]) -> bool:
    """Return whether `paths` is one `novel.toml`, or one directory that `t2sfsm play` can run.

    A directory with Python files and no `novel.toml` is a game, whose commands are unknown here.
    """
    if len(paths) != 1:
        return False
    path = paths[0]
    if not path.is_dir():
        return path.name.lower() == "novel.toml" and path.exists()
    names = {entry.name.lower() for entry in path.iterdir()}
    if not names.isdisjoint({"novel.toml", "novel.toml.txt"}):
        return True
    if any(name.endswith(".py") for name in names):
        return False
    directories = (*path.glob("*/"), *path.glob("assets/*/", case_sensitive=False))
    return any(directory.name.lower() in _NOVEL_ASSET_DIRECTORIES for directory in directories)
