"""Runs one version of a watched game, in its own process."""

import os
import runpy
import signal
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

from t2sfsm.cli.watch.messages import Failure
lazy from t2sfsm.cli.watch.session import Session, format_error


def run_worker(connection: Any, main_file: Path, arguments: list[str]) -> None:
    """Import the library, wait for a `Checkpoint`, and then run `main_file` as Python would."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The supervisor stops a waiting worker.
    for package in ("cli.watch.session", "dialogue", "yarn"):
        import_module(f"t2sfsm.{package}")
    try:
        checkpoint = connection.recv()
    except EOFError:
        return
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if checkpoint.window_position is not None:
        os.environ["SDL_VIDEO_WINDOW_POS"] = "{},{}".format(*checkpoint.window_position)
        os.environ["SDL_WINDOW_NO_ACTIVATION_WHEN_SHOWN"] = "1"  # The editor keeps the focus.
    sys.argv[:] = str(main_file), *arguments
    sys.path.insert(0, str(main_file.parent))
    sys.dont_write_bytecode = True  # A .pyc file cannot distinguish two edits in one second.
    session = Session(connection, checkpoint)
    try:
        runpy.run_path(str(main_file), run_name="__main__")
    except Exception as error:
        if session.has_started:
            return session.run_error_loop(error)
        connection.send(Failure(format_error(error)))
        connection.poll(None)
