"""Adds to a PyInstaller build the modules and files that a t2sfsm game loads at runtime."""

from pathlib import Path
from typing import Any

from PyInstaller.utils import hooks  # type: ignore[import-untyped,import-not-found,unused-ignore]

from t2sfsm.shipping import manifest
from t2sfsm.shipping.project import Project

hiddenimports = manifest.list_library_modules()
datas = [
    entry
    for package in ("t2sfsm", *manifest.FONT_PACKAGES)
    for entry in hooks.collect_data_files(package, excludes=["assets", "cli", "demos", "shipping"])
]


def hook(api: Any) -> None:
    """Add source files, licence texts, and the project files beside the main script."""
    module_paths = {}
    files = []
    for node in api.module_graph.iter_graph():
        path = Path(node.filename or "")
        if type(node).__name__ != "Script":
            module_paths[str(node.identifier)] = path
        elif "rthooks" not in path.parts:
            module_paths[path.stem] = path
            project_files = Project(path.parent).list_shipped_files()
            files += [manifest.BundledFile(path.parent / file, file) for file in project_files]
    files += manifest.list_source_files(module_paths)
    files += manifest.list_license_files(module_paths)
    api.add_datas([(str(file.source), str(file.destination.parent)) for file in files])
