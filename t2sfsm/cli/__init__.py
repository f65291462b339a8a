"""The `t2sfsm` command."""

import argparse
import glob
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from t2sfsm.cli import build, new, play, watch, yarn_tools
from t2sfsm.machine import explain
from t2sfsm.registry import SaveError

_INTERRUPTED_STATUS = 130


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(1, f"{self.prog}: {message}\n{self.format_usage()}")


def _expand_pattern(path: Path) -> list[Path]:
    """Return the files that a pattern such as `*.yarn` matches, as Windows' shells do not."""
    if path.exists():
        return [path]
    matches = glob.glob(str(path).replace("[", "[[]"), recursive=True)
    return [Path(match) for match in sorted(matches)] or [path]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command in `argv`, or else in `sys.argv`, and return its exit status."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A pipe on Windows may use a legacy encoding.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    parser = _Parser(prog="t2sfsm", description="Demos, new projects, builds and Yarn tools.")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (play, watch, new, build, yarn_tools):
        module.add_commands(subparsers)
    arguments = parser.parse_args(argv)
    play.choose_video_driver(arguments)
    for name, value in vars(arguments).items():
        if isinstance(value, list) and all(isinstance(item, Path) for item in value):
            setattr(arguments, name, [path for item in value for path in _expand_pattern(item)])
    try:
        return arguments.run(arguments) or 0
    except KeyboardInterrupt:
        return _INTERRUPTED_STATUS
    except BrokenPipeError:  # The reader has closed the pipe, as `head` does.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (ValueError, OSError, RuntimeError, ImportError, SaveError) as error:
        print(explain(error), file=sys.stderr)
        return 1
