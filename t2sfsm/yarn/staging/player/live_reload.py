"""Reloads a story when its files change, and shows the diagnostics in the window."""

from collections.abc import Iterator, Sequence
from math import inf
from pathlib import Path

import watchfiles

from t2sfsm.game import Game
from t2sfsm.yarn.errors import Diagnostic, YarnError
from t2sfsm.yarn.staging.player import windows
from t2sfsm.yarn.staging.player.assets import PlaceholderAssets
from t2sfsm.yarn.story import Story

_CHECK_INTERVAL_FRAMES = 6  # Each check blocks for about 1 ms.
_STORY_SUFFIXES = ".yarn", ".csv", ".yarnproject"


class Reloader:
    """A watcher that reloads edited scripts, and reports warnings and missing assets."""

    def __init__(self, game: Game, story: Story, assets: PlaceholderAssets) -> None:
        self._game = game
        self._story = story
        self._assets = assets
        self._frame_count = 0
        self._has_compile_error = False
        self._directories: set[Path] = set()
        self._changes: Iterator[object]
        self._watch_directories()
        self._show_warnings()

    def before_frame(self, events: object) -> None:
        if self._assets.errors and not self._has_compile_error:
            windows.show_error(self._game, _summarize_messages(self._assets.errors))
            self._assets.errors.clear()
        self._frame_count += 1
        if self._frame_count % _CHECK_INTERVAL_FRAMES or not next(self._changes, None):
            return
        self._has_compile_error = True
        try:
            self._reload()
        except YarnError as error:
            windows.show_error(self._game, _format_diagnostics(error.diagnostics), inf)
        except (ValueError, OSError) as error:
            windows.show_error(self._game, str(error), inf)
        else:
            self._has_compile_error = False

    def after_jump(self) -> None:
        """Do nothing: a load changes no file."""

    def _watch_directories(self) -> None:
        directories = {path.absolute().parent for path in self._story.paths}
        directories = {directory for directory in directories if directory.is_dir()}
        if directories == self._directories:
            return
        self._directories = directories
        self._changes = watchfiles.watch(
            *directories,
            watch_filter=_is_story_file,
            recursive=False,
            step=1,
            rust_timeout=1,
            yield_on_timeout=True,
        )
        next(self._changes)  # The generator subscribes to events on its first step.

    def _reload(self) -> None:
        game = self._game
        window = windows.find_story_window(game)
        cursor = window and windows.find_cursor(window)
        previous_content = cursor and cursor.get_displayed_source(game.context)
        self._story.reload()
        self._watch_directories()
        if window and cursor and cursor.get_displayed_source(game.context) != previous_content:
            cursor.repeat_statement(game.context, window.machine)
        if isinstance(window, windows.ErrorReportingWindow):
            window.has_infinite_loop = False
        game.notice.show("Reloaded")
        self._show_warnings()
        if game.history is not None:
            game.history.after_jump()  # Its frames were recorded with the previous script.

    def _show_warnings(self) -> None:
        if self._story.warnings:
            windows.show_error(self._game, _format_diagnostics(self._story.warnings))


def _is_story_file(change: watchfiles.Change, path: str) -> bool:
    return path.lower().endswith(_STORY_SUFFIXES) and not Path(path).name.startswith(".")


def _format_diagnostics(diagnostics: Sequence[Diagnostic]) -> str:
    """Return each error in full, followed by one line for all the warnings."""
    lines = [str(diagnostic) for diagnostic in diagnostics if diagnostic.severity == "error"]
    warnings = [
        f"{diagnostic.path.name}:{diagnostic.line}: warning: {diagnostic.message}"
        for diagnostic in diagnostics
        if diagnostic.severity != "error"
    ]
    if warnings:
        lines.append(_summarize_messages(warnings))
    return "\n".join(lines)


def _summarize_messages(messages: Sequence[object]) -> str:
    if len(messages) == 1:
        return str(messages[0])
    return f"{messages[0]} (and {len(messages) - 1} more)"
