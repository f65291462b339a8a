"""`t2sfsm watch`: after each edit, a new process runs the game and loads the old one's snapshot."""

import argparse
from pathlib import Path
from typing import Any

lazy from t2sfsm.cli.watch.supervisor import Supervisor


def add_commands(subparsers: Any) -> None:
    """Add the `watch` command."""
    parser = subparsers.add_parser("watch", help="run a game, and reload it after each edit")
    parser.add_argument("file", type=Path, metavar="FILE", help="the game's main .py file")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to the game")
    parser.set_defaults(run=_run_watch)


def _run_watch(arguments: argparse.Namespace) -> int:
    if arguments.file.suffix not in (".py", ".pyw") or not arguments.file.is_file():
        raise FileNotFoundError(
            f"FILE must be the Python file that runs the game; got {arguments.file}. "
            "For a story alone, `t2sfsm play` reloads edits too."
        )
    return Supervisor(arguments.file.resolve(), arguments.arguments).run()
