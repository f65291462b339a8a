"""`t2sfsm new`: creates a small game or novel from a template."""

import json
import os
import secrets
from argparse import Namespace
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

lazy from t2sfsm.cli import starter_art

_TEMPLATE_DIRECTORY = Path(__file__).with_name("template")
_GAME_FILES = ("game.py", "test_game.py", "assets/story.yarn", "README.md")
_NOVEL_FILES = ("novel.toml", "story.yarn")


def add_commands(subparsers: Any) -> None:
    """Add the `new` command."""
    parser = subparsers.add_parser("new", help="write a small game, with a story and tests")
    parser.add_argument("directory", metavar="DIR", type=Path, help="created if it is missing")
    parser.add_argument("--novel", action="store_true", help="a visual novel, with no Python")
    parser.set_defaults(run=_run_new, headless=True)


def _run_new(arguments: Namespace) -> None:
    directory: Path = arguments.directory
    title = directory.resolve().name or "My Game"
    if arguments.novel:
        _create_novel(directory, title)
    else:
        _create_game(directory, title)


def _create_game(directory: Path, title: str) -> None:
    _validate_no_conflicts(directory, _GAME_FILES)
    _copy_templates(_TEMPLATE_DIRECTORY, directory, _GAME_FILES, {"$TITLE": title})
    print(f"Wrote {', '.join(_GAME_FILES)} in {directory.resolve()}\nFrom there:")
    print("  python game.py         plays it")
    print("  python -m pytest       tests it")
    print("  t2sfsm build game.py   builds it for players")


def _create_novel(directory: Path, title: str) -> None:
    _validate_no_conflicts(directory, (*_NOVEL_FILES, *starter_art.IMAGE_FACTORIES))
    # The random suffix prevents two novels that were created with one name from sharing saves.
    values = {"$ID": f"{title}-{secrets.token_hex(3)}", "$TITLE": title}
    _copy_templates(_TEMPLATE_DIRECTORY / "novel", directory, _NOVEL_FILES, values)
    starter_art.write_images(directory)
    print(f"Wrote {', '.join(_NOVEL_FILES)} and some images in {directory.resolve()}\nFrom there:")
    print("  t2sfsm play .    plays it")
    print("  t2sfsm check .   finds errors")
    print("  t2sfsm build .   builds it for players")


def _copy_templates(
    template_directory: Path, directory: Path, names: Iterable[str], values: Mapping[str, str]
) -> None:
    """Copy each template, replacing the keys of `values` in lines of the form `name = KEY`."""
    for name in names:
        text = (template_directory / f"{name}.in").read_text(encoding="utf-8")
        for key, value in values.items():
            literal = json.dumps(value, ensure_ascii=False)  # Valid in Python and in TOML.
            text = text.replace(f"= {key}\n", f"= {literal}\n")
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")


def _validate_no_conflicts(directory: Path, names: Iterable[str]) -> None:
    """Raise `FileExistsError` before anything is written, so that no partial project remains."""
    paths = [directory / name for name in names]
    parents = dict.fromkeys(path.parent for path in paths)
    conflicts = list(filter(os.path.lexists, paths))
    conflicts += [path for path in parents if os.path.lexists(path) and not path.is_dir()]
    if conflicts:
        raise FileExistsError(
            f"Nothing was written, because it would replace {', '.join(map(str, conflicts))}. "
            "Pass another directory."
        )
