"""`python -m tests.benchmarks [NAME...]` prints one table from every bench_NAME.py."""

import argparse
import os
import platform
import sys
from importlib import import_module
from itertools import groupby
from pathlib import Path

DIRECTORY = Path(__file__).resolve().parent
WIDTHS = (52, 34, 20, 9)


def main():
    available_names = sorted(
        path.stem.removeprefix("bench_") for path in DIRECTORY.glob("bench_*.py")
    )
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(available_names))
    names = parser.parse_args().names or available_names
    unknown = {*names} - {*available_names}
    if unknown:
        parser.error(
            f"no benchmark {', '.join(sorted(unknown))}; choose from {', '.join(available_names)}"
        )
    sys.path.insert(0, str(DIRECTORY.parents[1]))
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    os.environ["PYGAME_HIDE_SUPPORT_PROMPT"] = "1"
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}\n")
    print_row("Workload", "Contender", "Measured", "vs first")
    print_row(*("-" * width for width in WIDTHS))
    for name in names:
        try:
            print_rows(import_module(f"tests.benchmarks.bench_{name}").rows())
        except ModuleNotFoundError as error:
            if (DIRECTORY.parents[1] / error.name.partition(".")[0]).is_dir():
                raise  # one of our own modules, not a peer
            sys.exit(f"{name} needs {error.name}. Install the `benchmark` dependency group.")


def print_rows(rows):
    for workload, group in groupby(rows, key=lambda row: row[0]):
        first = None
        for _, contender, value, unit in group:
            comparable = first and first[0] and first[1] == unit
            ratio = f"{format_number(value / first[0])}x" if comparable else ""
            print_row("" if first else workload, contender, f"{format_number(value)} {unit}", ratio)
            first = first or (value, unit)


def format_number(value):
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def print_row(*cells):
    padded = (cell.ljust(width) for cell, width in zip(cells, WIDTHS, strict=True))
    print(f"| {' | '.join(padded)} |", flush=True)


main()
