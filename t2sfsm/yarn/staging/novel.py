"""A visual novel that is loaded from a directory, to be played, checked or built."""

import os
from collections.abc import Sequence
from pathlib import Path

from t2sfsm.game import Game
from t2sfsm.yarn.errors import Diagnostic
from t2sfsm.yarn.staging.player import name_entry, windows
from t2sfsm.yarn.staging.player.game import NovelGame
from t2sfsm.yarn.staging.player.presenter import NovelPresenter
from t2sfsm.yarn.staging.project.python_module import run_setup
from t2sfsm.yarn.staging.project.save_ids import get_save_id
from t2sfsm.yarn.staging.project.source import NovelSource
from t2sfsm.yarn.staging.stage.commands import add_stage_commands
lazy from t2sfsm.yarn.staging.checks.runner import check_novel


class Novel(NovelSource):
    """A visual novel. Create one with `load_novel`.

    The function `setup(novel)` in its Python file may add commands to `story`, markup tags to
    `tags` and image names to `prefetched_images`, and set `stage` to a subclass of `Stage`.
    """

    def __init__(self, paths: Sequence[Path], assets: Path | None = None) -> None:
        super().__init__(paths, assets)
        self.story.presenter = NovelPresenter(self)
        add_stage_commands(self.story)
        for command in (windows.page, windows.box, name_entry.ask_name):
            self.story.command(command)
        if self.config.commands:
            run_setup(self, self.folder / self.config.commands)

    @property
    def save_id(self) -> str:
        """The name of the player's save directory."""
        return get_save_id(self)

    def make_game(self, node: str | None = None, *, live: bool = False) -> Game:
        """Create the game. Call this once for each `Novel`.

        Args:
            node: The node to start at, in place of the title screen.
            live: Whether to reload edited scripts, substitute placeholders for missing assets,
                and show errors in the window.

        Raises:
            YarnError: `node` does not exist, or `novel.toml` names something that does not.
        """
        return NovelGame(self, node, live)

    def diagnostics(self) -> list[Diagnostic]:
        """Return the errors and warnings for commands, tags, text and assets in every branch."""
        return check_novel(self)

    def problems(self) -> list[Diagnostic]:
        """Return `diagnostics()` and the compiler's warnings, in source order."""
        diagnostics = self.diagnostics()
        # An error about an undefined name supersedes the compiler's warning about it.
        undefined_name_locations = {
            _get_location(diagnostic)
            for diagnostic in diagnostics
            if diagnostic.message.startswith("There is no")
        }
        for warning in self.story.warnings:
            if _get_location(warning) not in undefined_name_locations:
                diagnostics.append(warning)
        return sorted(diagnostics, key=_get_location)


def load_novel(folder: str | os.PathLike[str]) -> Novel:
    """Load a novel, and import the Python file that its `novel.toml` names as `commands`.

    Args:
        folder: The directory with `novel.toml` and the scripts, or a `.yarnproject`.

    Raises:
        YarnError: A file is invalid.
    """
    return Novel([Path(folder)])


def make_game(paths: Sequence[Path], node: str | None, assets: Path | None, live: bool) -> Game:
    """Create the game for a directory or for scripts. See `Novel.make_game`.

    Args:
        assets: The asset directory, or None for the one beside the first path.
    """
    return Novel(paths, assets).make_game(node, live=live)


def _get_location(diagnostic: Diagnostic) -> tuple[Path, int, int]:
    return diagnostic.path, diagnostic.line, diagnostic.column
