"""Builds of a game that run without Python: the cx_Freeze build, and the PyInstaller hook."""

from pathlib import Path

lazy from t2sfsm.shipping.freezer import freeze_game, freeze_novel
lazy from t2sfsm.shipping.project import Project, is_source_or_media

__all__ = ["Project", "freeze_game", "freeze_novel", "get_hook_directories", "is_source_or_media"]


def get_hook_directories() -> list[str]:
    """Return the directories in which PyInstaller searches for hooks. This is an entry point."""
    return [str(Path(__file__).parent / "pyinstaller")]
