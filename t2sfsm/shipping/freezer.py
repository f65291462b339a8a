"""Builds a directory that runs a game without Python, with cx_Freeze.

The project is copied into the build as it is, and runs from source. `__file__`, dynamic imports,
`@script` and saves therefore behave as they do in development. Only its dependencies are frozen.
"""

import ast
import io
import shutil
import struct
import sys
from collections.abc import Iterable
from importlib.util import find_spec
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory

lazy import cx_Freeze
lazy import pygame

from t2sfsm.shipping import manifest
from t2sfsm.shipping.manifest import BundledFile
from t2sfsm.shipping.project import BUILD_MARKER, Project

_GAME_LAUNCHER = """\
import os
import runpy
import sys

root = os.path.join(sys.prefix, "game")
main_file = os.path.join(root, *{main_file_parts!r})
os.chdir(root)
sys.path.insert(0, os.path.dirname(main_file))
runpy.run_path(main_file, run_name="__main__")
"""
_NOVEL_LAUNCHER = """\
import sys
from pathlib import Path

from t2sfsm.cli.play import play_frozen_novel

play_frozen_novel(Path(sys.prefix, "game", {directory_name!r}))
"""
_IMPORTS_MODULE = "t2sfsm_project_imports"
# Import statements reach these packages, but only in code that a built game does not run.
_UNUSED_PACKAGES = (
    "cx_Freeze",
    "pygame.docs",
    "pygame.examples",
    "pygame.tests",
    "pytest",
    "readline",  # It would add a library that is under the GPL.
    "setuptools",
    "t2sfsm.assets",
    "t2sfsm.demos",
    "test",
    "tkinter",
)
_ICON_SIZE = 256


def freeze_game(project: Project, main_file: Path, build_directory: Path) -> Path:
    """Build a Python game.

    Args:
        project: The game's files. The build runs with their root as its working directory.
        main_file: The file to run as `__main__`, relative to the project's root.
        build_directory: The directory to create. The executable has the same name.

    Returns:
        The path of the executable.

    Raises:
        FileExistsError: If `build_directory` exists and is not an earlier build.
        ImportError: If cx_Freeze is not installed.
        ValueError: If a module of the project has a syntax error.
    """
    launcher = _GAME_LAUNCHER.format(main_file_parts=main_file.parts)
    return _freeze(project, PurePath("game"), launcher, build_directory, None)


def freeze_novel(project: Project, build_directory: Path, icon: pygame.Surface | None) -> Path:
    """Build a novel, as `freeze_game` builds a game. On Windows the executable has `icon`."""
    # The directory keeps its name, which identifies the saves of a novel that has no id.
    launcher = _NOVEL_LAUNCHER.format(directory_name=project.root.name)
    return _freeze(project, PurePath("game", project.root.name), launcher, build_directory, icon)


def _freeze(
    project: Project,
    project_destination: PurePath,
    launcher: str,
    build_directory: Path,
    icon: pygame.Surface | None,
) -> Path:
    _validate_build_directory(build_directory)
    if find_spec("cx_Freeze") is None:
        raise ImportError("Building requires cx_Freeze. Install it with: pip install cx_Freeze")
    project_files = [
        BundledFile(project.root / path, path) for path in project.list_shipped_files()
    ]
    imports = _extract_imports(file.source for file in project_files)
    with TemporaryDirectory(prefix="t2sfsm-build-") as temporary_name:
        work_directory = Path(temporary_name)
        (work_directory / f"{_IMPORTS_MODULE}.py").write_text(imports, encoding="utf-8")
        executable = _create_executable(work_directory, launcher, build_directory.name, icon)
        staging_directory = work_directory / "build"
        module_paths = _run_freezer(executable, project, work_directory, staging_directory)
        _copy_files(project_files, staging_directory / project_destination)
        _copy_files(manifest.list_source_files(module_paths), staging_directory / "lib")
        _copy_files(manifest.list_license_files(module_paths), staging_directory)
        # An earlier build is replaced only now, so a failure leaves it intact.
        if build_directory.exists():
            shutil.rmtree(build_directory)
        shutil.move(staging_directory, build_directory)
    return build_directory / str(executable.target_name)


def _validate_build_directory(build_directory: Path) -> None:
    if build_directory.exists() and not (build_directory / BUILD_MARKER).is_file():
        raise FileExistsError(
            f"{build_directory} exists and is not an earlier build directory. "
            "Remove it, or pass another --output."
        )


def _extract_imports(paths: Iterable[Path]) -> str:
    """Return a module that has every absolute import statement of the Python files in `paths`."""
    statements = set()
    for path in paths:
        if path.suffix not in (".py", ".pyw"):
            continue
        try:
            tree = ast.parse(path.read_bytes(), path)
        except SyntaxError as error:
            raise ValueError(f"{path}:{error.lineno}: {error.msg}. Nothing was built.") from None
        for node in ast.walk(tree):
            match node:
                case ast.ImportFrom(module="__future__"):
                    continue
                case ast.Import() | ast.ImportFrom(level=0):
                    statements.add(ast.unparse(node))
    return "\n".join(sorted(statements))


def _create_executable(
    work_directory: Path, launcher: str, name: str, icon: pygame.Surface | None
) -> cx_Freeze.Executable:
    launcher_path = work_directory / "t2sfsm_launcher.py"
    launcher_path.write_text(launcher, encoding="utf-8")
    if sys.platform != "win32":
        return cx_Freeze.Executable(launcher_path, target_name=name)
    icon_path = None
    if icon is not None:
        icon_path = work_directory / "icon.ico"
        icon_path.write_bytes(encode_icon(icon))
    return cx_Freeze.Executable(launcher_path, base="gui", target_name=name, icon=icon_path)


def _run_freezer(
    executable: cx_Freeze.Executable, project: Project, work_directory: Path, target_directory: Path
) -> dict[str, Path]:
    """Freeze the dependencies, and return the file of each frozen module by name."""
    # Without the project on the search path, its modules are not frozen a second time.
    search_path = [entry for entry in sys.path if Path(entry).resolve() != project.root]
    freezer = cx_Freeze.Freezer(
        [executable],
        includes=[_IMPORTS_MODULE, *manifest.list_library_modules()],
        packages=list(manifest.FONT_PACKAGES),
        excludes=list(_UNUSED_PACKAGES),
        path=[work_directory, *search_path],
        replace_paths=[("*", "")],  # Tracebacks then show no directory of the developer's.
        compress=False,  # With no library.zip, a source file takes precedence over its bytecode.
        target_dir=target_directory,
        include_msvcr=True,
        silent=3,
    )
    freezer.freeze()
    for path in target_directory.glob("lib/*.dist-info/direct_url.json"):
        path.unlink()  # It records the developer's directory.
    return {
        module.name: module.file
        for module in freezer.finder.modules
        if module.file is not None and not module.file.is_relative_to(work_directory)
    }


def _copy_files(files: Iterable[BundledFile], directory: Path) -> None:
    for file in files:
        destination = directory / file.destination
        destination.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file.source, destination)


def encode_icon(image: pygame.Surface) -> bytes:
    """Return a Windows `.ico` file, which is a header followed by a PNG of `image`."""
    square = pygame.Surface((_ICON_SIZE, _ICON_SIZE), pygame.SRCALPHA)
    rect = image.get_rect().fit(square.get_rect())
    square.blit(pygame.transform.smoothscale(image, rect.size), rect)
    stream = io.BytesIO()
    pygame.image.save(square, stream, "png")
    png = stream.getvalue()
    return struct.pack("<3H4B2H2I", 0, 1, 1, 0, 0, 0, 0, 1, 32, len(png), 22) + png
