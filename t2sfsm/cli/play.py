"""`t2sfsm demo` and `t2sfsm play`, and the entry point of a built novel."""

import argparse
import os
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

lazy import pygame

lazy from t2sfsm.game import Game, default_folder
lazy from t2sfsm.inspector import Inspector
lazy from t2sfsm.yarn.staging import Novel

DEMOS = frozendict(
    novel="Passengers, Other: a ten-minute story with three endings",
    village="walk, talk, watch a cutscene and fight the knight",
    swarm="4,000 actors that race, tween and spawn",
    knight="the first article's example, as text",
)
_DEFAULT_HEADLESS_FRAME_COUNT = 120


def add_commands(commands: Any) -> None:
    """Add `demo` and `play` to the subparsers `commands`."""
    demo = commands.add_parser("demo", help="play a demo")
    demo.add_argument("name", nargs="?", default="novel", choices=DEMOS, metavar="NAME")
    demo.add_argument("--list", action="store_true", help="list the demos")
    demo.add_argument("--lang", type=str.lower, choices=("en", "ja"), help="for this run")
    demo.set_defaults(run=_run_demo_command)
    play = commands.add_parser("play", help="play a directory or Yarn scripts as a visual novel")
    play.add_argument("files", nargs="+", type=Path, metavar="PATH")
    play.add_argument("--node", help="the node to start at, without the title screen")
    play.add_argument("--assets", type=Path, metavar="DIR", help="default: beside the script")
    play.add_argument("--lang", help="a language code, such as ja, for this run")
    play.set_defaults(run=_run_play_command)
    for parser in (demo, play):
        parser.add_argument("--inspect", action="store_true", help="enable the inspector")
        _add_test_options(parser)


def _add_test_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--headless", action="store_true", help="open no window")
    parser.add_argument("--frames", type=int, metavar="N", help="stop after N frames")
    parser.add_argument("--screenshot", type=Path, metavar="FILE", help="of the last frame")


def _run_demo_command(arguments: argparse.Namespace) -> None:
    if arguments.list:
        print("\n".join(f"{name:9}{description}" for name, description in DEMOS.items()))
        return
    package_name = "demos"  # A checkout has the demos beside the package, and a wheel inside it.
    if (Path(__file__).parent.parent / "demos").is_dir():
        package_name = "t2sfsm.demos"
    demo = import_module(f"{package_name}.{arguments.name}")
    if hasattr(demo, "make_game"):
        _run_game(demo.make_game(), arguments)
    elif arguments.screenshot:
        raise ValueError(f"The {arguments.name} demo only prints text. Omit --screenshot.")
    else:
        demo.main()


def _run_play_command(arguments: argparse.Namespace) -> None:
    novel = open_novel(arguments.files, arguments.assets)
    _run_novel(novel, arguments, live=not arguments.headless)


def play_frozen_novel(directory: Path) -> None:
    """Run the novel in `directory`, inside a program that `t2sfsm build` created.

    A player has no terminal, so a crash is written to the save directory and shown in a dialog.
    """
    parser = argparse.ArgumentParser()
    parser.add_argument("--lang", help="a language code, such as ja, for this run")
    _add_test_options(parser)
    parser.set_defaults(node=None, inspect=False)
    arguments = parser.parse_args()
    choose_video_driver(arguments)
    save_id = directory.name
    try:
        novel = open_novel([directory])
        save_id = novel.save_id
        _run_novel(novel, arguments, live=False)
    except Exception as error:
        if arguments.headless:
            raise
        _report_crash(error, save_id)
        raise SystemExit(1) from None


def _report_crash(error: Exception, save_id: str) -> None:
    details = "".join(traceback.format_exception(error))
    print(details, file=sys.stderr)
    message = f"The game has stopped because of an error.\n\n{str(error)[:400]}"
    save_directory = default_folder(save_id)
    if save_directory:
        report_path = save_directory / "crash.txt"
        with suppress(OSError):
            save_directory.mkdir(parents=True, exist_ok=True)
            report_path.write_text(details, "utf-8", "backslashreplace")
            message += f"\n\nPlease send the author this file:\n{report_path}"
    with suppress(pygame.error):  # There may be no display.
        pygame.display.message_box("Error", message, "error")


def choose_video_driver(arguments: argparse.Namespace) -> None:
    """Select the dummy driver for `--headless`, so that SDL does not warn of a missing display."""
    if getattr(arguments, "headless", False):
        os.environ["SDL_VIDEODRIVER"] = "dummy"


def open_novel(paths: list[Path], assets: Path | None = None) -> Novel:
    """Load the novel in `paths`. The first call imports pygame."""
    return Novel(paths, assets)


def _run_novel(novel: Novel, arguments: argparse.Namespace, live: bool) -> None:
    node = arguments.node
    if arguments.headless and not novel.config_path:
        node = node or "Start"  # Otherwise the user's saves would decide on a title screen.
    _run_game(novel.make_game(node, live=live), arguments)


def _run_game(game: Game, arguments: argparse.Namespace) -> None:
    frame_count = arguments.frames
    if frame_count is None and arguments.headless:
        frame_count = _DEFAULT_HEADLESS_FRAME_COUNT
    if frame_count is not None and frame_count < 0:
        raise ValueError(f"--frames must be zero or more; got {frame_count}.")
    if frame_count is None and arguments.screenshot:
        raise ValueError("--screenshot requires --frames N or --headless.")
    if arguments.headless:
        game.save_folder.move_to(None)  # The result is independent of the user's files.
    if arguments.inspect:
        game.inspector = Inspector(game)
    finish = partial(_quit_with_screenshot, game, arguments.screenshot)
    with _override_language(game, arguments.lang):
        if arguments.headless:
            with closing(game):
                for _ in range(frame_count):
                    game.step()
                finish()
        else:
            if frame_count is not None:
                game.watchers.append(_FrameLimit(frame_count, finish))
            game.run()


def _quit_with_screenshot(game: Game, screenshot_path: Path | None) -> None:
    game.quit()
    if screenshot_path:
        try:
            pygame.image.save(game.screenshot(), screenshot_path)
        except pygame.error as error:
            raise OSError(f"Cannot write {screenshot_path}: {error}.") from None


@contextmanager
def _override_language(game: Game, language: str | None) -> Iterator[None]:
    """Use `language` without storing it. A language that the player then selects is stored."""
    stored_language = game.settings.language
    game.settings.language = language or stored_language
    try:
        yield
    finally:
        if game.settings.language == language:
            game.settings.language = stored_language
            game.save_folder.store_settings()


class _FrameLimit:
    """A watcher that calls `on_limit` after `frame_count` frames."""

    def __init__(self, frame_count: int, on_limit: Callable[[], None]) -> None:
        self._remaining_count = frame_count
        self._on_limit = on_limit

    def before_frame(self, events: object) -> None:
        self._remaining_count -= 1
        if self._remaining_count == -1:
            self._on_limit()

    def after_jump(self) -> None:
        """Do nothing: a load does not affect the count."""
