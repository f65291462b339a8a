"""Loads the saves of earlier releases into the current game."""

import os
import re
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from t2sfsm.game import Game
from t2sfsm.registry import SaveError
from t2sfsm.testing.harness import Harness

_FILE_TYPE_PATTERN = re.compile(rb'"t2sfsm"\s*:\s*"(slot|snapshot)"')
_FRAMES_PER_PRESS = 10


def check_old_saves(
    folder: str | os.PathLike[str],
    make_game: Callable[[], Game],
    play: int | Callable[[Harness], object] = 600,
) -> dict[str, list[str]]:
    """Load each save in or under a directory into the game, and continue playing from it.

    It uses copies of the saves, and the game and its globals return to start-up after each.

    Args:
        folder: The directory. It is never written to.
        make_game: Creates the current game.
        play: A number of frames in which to press confirm, or a function that plays the game.

    Returns:
        `game.adaptations` by each file's path within `folder`: what was added, dropped, or kept
        although its initial value changed. The same report is printed.

    Raises:
        AssertionError: There is no save, a save is refused, or a game raises after its load. The
            message reports on every save. A save that needs a rollback is refused.
    """
    __tracebackhide__ = True
    paths = [path for path in sorted(Path(folder).rglob("*.json")) if _get_file_type(path)]
    if not paths:
        raise AssertionError(f"There is no save in {folder}. Copy a game's save directory there.")
    adaptations: dict[str, list[str]] = {}
    report, errors = [], []
    game, initial_snapshot = None, b""
    for path in paths:
        name = path.relative_to(folder).as_posix()
        # Each call of `make_game` may add to a counter or a registry, as no real launch would.
        if game is None or not game.running or not initial_snapshot:
            game = make_game()
            if not isinstance(game, Game):
                raise TypeError(f"make_game() must return a Game; got {game!r}.")
            with suppress(SaveError):  # The load will report the cause.
                initial_snapshot = game.snapshot()
        with tempfile.TemporaryDirectory(prefix="t2sfsm-") as temporary_directory:
            try:
                _load_copy(game, path, Path(temporary_directory))
                adaptations[name] = list(game.adaptations)
                _play_game(Harness(game), play)
                outcome = "adapted" if adaptations[name] else "loaded"
            except Exception as error:
                errors.append(error)
                outcome = f"raised {error!r} at frame {game.frame}"
                if isinstance(error, SaveError) and name not in adaptations:
                    outcome = f"refused. {error}"
            game.save_folder.move_to(None)  # This waits for pending writes to the copy.
            if initial_snapshot:
                game.restore(initial_snapshot)
        report += [f"{name}: {outcome}", *(f"  {line}" for line in adaptations.get(name, ()))]
    if errors:
        heading = f"{len(errors)} of {len(paths)} old saves cannot be played."
        raise AssertionError("\n".join([heading, *report])) from errors[0]
    print(*report, sep="\n")
    return adaptations


def _get_file_type(path: Path) -> str | None:
    """Return "slot", "snapshot" or None. A file that is named as a slot is one, even if damaged."""
    if path.name.startswith("slot-"):
        return "slot"
    with path.open("rb") as file:
        match = _FILE_TYPE_PATTERN.search(file.read(100))
    if match is None:
        return None
    return match[1].decode()


def _load_copy(game: Game, path: Path, directory: Path) -> None:
    if (path.parent / "pictures").is_dir():
        shutil.copytree(path.parent / "pictures", directory / "pictures")
    game.save_folder.move_to(directory)
    if _get_file_type(path) == "slot":
        shutil.copyfile(path, directory / "slot-kept.json")
        game.load("kept")
    else:
        game.restore(path.read_bytes())


def _play_game(harness: Harness, play: int | Callable[[Harness], object]) -> None:
    harness.screenshot()
    if callable(play):
        play(harness)
    else:
        for frame in range(1, play + 1):
            if not harness.game.running:
                break
            if frame % _FRAMES_PER_PRESS:
                harness.step()
            else:
                harness.press("confirm")
    harness.screenshot()
