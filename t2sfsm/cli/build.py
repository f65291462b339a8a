"""`t2sfsm build`: a novel or a Python game as a directory that runs without Python."""

import re
import sys
from argparse import Namespace
from os.path import relpath
from pathlib import Path
from typing import Any

from t2sfsm.cli import play
from t2sfsm.yarn import YarnError, find_sources, story_paths
lazy from t2sfsm.game import Assets
lazy from t2sfsm.shipping import Project, freeze_game, freeze_novel

_MAX_LISTED_FILES = 10


def add_commands(subparsers: Any) -> None:
    """Add the `build` command."""
    parser = subparsers.add_parser("build", help="build a novel or a game for this system")
    parser.add_argument(
        "path", metavar="PATH", type=Path, help="a novel's directory, or a game's main file"
    )
    parser.add_argument("--output", metavar="DIR", type=Path, help="default: dist in the project")
    parser.add_argument("--name", help="default: the novel's title, or the game's directory name")
    parser.add_argument(
        "--root", metavar="DIR", type=Path, help="a game's directory; default: the main file's"
    )
    for option, verb in (("--include", "also ship"), ("--exclude", "omit")):
        description = f"{verb} the files that match this glob pattern"
        parser.add_argument(
            option, metavar="PATTERN", action="append", default=[], help=description
        )
    parser.set_defaults(run=_run_build, headless=True)


def _run_build(arguments: Namespace) -> None:
    path: Path = arguments.path
    if path.is_dir():
        executable = _build_novel(arguments)
    elif not path.exists():
        raise FileNotFoundError(f"{path} does not exist. Pass a novel's directory or a .py file.")
    elif path.suffix in (".py", ".pyw"):
        executable = _build_game(arguments)
    else:
        raise ValueError(f"PATH must be a novel's directory or a game's .py file; got {path}.")
    print(f"Wrote {executable}\nDistribute the whole directory {executable.parent}.")


def _build_game(arguments: Namespace) -> Path:
    main_file: Path = arguments.path.resolve()
    root: Path = (arguments.root or main_file.parent).resolve()
    if not main_file.is_relative_to(root):
        raise ValueError(f"--root must be a directory that contains {main_file}; got {root}.")
    main_file = main_file.relative_to(root)
    project = Project(root, True, tuple(arguments.include), tuple(arguments.exclude))
    if main_file not in project.list_shipped_files():
        raise ValueError(f"The build would omit {main_file}. Pass --include {main_file}.")
    build_directory = _get_build_directory(arguments, project, root.name)
    _announce_build(project, build_directory)
    return freeze_game(project, main_file, build_directory)


def _build_novel(arguments: Namespace) -> Path:
    if arguments.root:
        raise ValueError(f"--root applies to a game's main file; got the novel {arguments.path}.")
    novel = play.open_novel([arguments.path])
    diagnostics = novel.problems()
    if any(diagnostic.severity == "error" for diagnostic in diagnostics):
        raise YarnError(diagnostics)
    for diagnostic in diagnostics:
        print(diagnostic, file=sys.stderr)
    if not (novel.config.id or novel.config.title):
        message = 'Saves will be stored under the directory\'s name. Set id = "…" in novel.toml.'
        print(message, file=sys.stderr)
    has_python = bool(novel.config.commands)
    project = Project(novel.folder, has_python, tuple(arguments.include), tuple(arguments.exclude))
    _validate_story_files(project)
    icon = None
    if novel.config.icon:
        icon = Assets(novel.assets).image(novel.config.icon)
    build_directory = _get_build_directory(arguments, project, novel.title)
    _announce_build(project, build_directory)
    return freeze_novel(project, build_directory, icon)


def _validate_story_files(project: Project) -> None:
    """Raise `ValueError` if a `.yarnproject` lists a file that the build could not open."""
    yarn_project = story_paths([project.root])[0]
    if yarn_project == project.root:
        return
    shipped_files = set(project.list_shipped_files())
    sources = find_sources([yarn_project])
    for path in (*sources.scripts, *(table for _, table in sources.translations)):
        if Path(relpath(path, project.root)) not in shipped_files:
            raise ValueError(
                f"The build would omit {path}. Move it into {project.root}, and list it in "
                f"{yarn_project.name} by a relative path."
            )


def _get_build_directory(arguments: Namespace, project: Project, title: str) -> Path:
    output_directory: Path = arguments.output or project.root / "dist"
    return output_directory.resolve() / sanitize_file_name(arguments.name or title)


def _announce_build(project: Project, build_directory: Path) -> None:
    top_level_names = dict.fromkeys(path.parts[0] for path in project.list_shipped_files())
    print(f"Players can read (remove with --exclude PATTERN): {', '.join(top_level_names)}")
    omitted_files = project.list_omitted_files()
    if omitted_files:
        names = [path.as_posix() for path in omitted_files[:_MAX_LISTED_FILES]]
        if len(omitted_files) > _MAX_LISTED_FILES:
            names.append(f"and {len(omitted_files) - _MAX_LISTED_FILES} more")
        print(f"Omitted (add with --include PATTERN): {', '.join(names)}")
    print(f"Building {build_directory.name}, which takes about half a minute.", flush=True)


def sanitize_file_name(title: str) -> str:
    """Return the first line of `title`, without the characters that a file system may reject."""
    first_line = title.partition("\n")[0]
    words = re.sub(r'[<>:"/\\|?*\0-\x1f]', " ", first_line).split()
    return " ".join(words).strip(". ") or "Game"
