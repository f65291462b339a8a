"""Lists what a build needs that no import statement reveals. Both build tools use it."""

import pkgutil
import re
import sys
import sysconfig
from collections.abc import Iterable, Iterator, Mapping
from importlib import metadata
from pathlib import Path, PurePath
from typing import NamedTuple

import t2sfsm

FONT_PACKAGES = ("fontpkg_noto_sans", "noto_cjk_sans_jp_regular")
"""The packages whose data files are the built-in fonts."""
DEVELOPMENT_MODULES = (
    "t2sfsm.__main__",
    "t2sfsm.assets",
    "t2sfsm.cli",
    "t2sfsm.demos",
    "t2sfsm.shipping",
    "t2sfsm.testing",
)
"""The parts of this library that a build has only if the game imports them."""

_LIBRARY_IMPORT = re.compile(rb"^\s*(lazy +)?(from|import) +t2sfsm\b", re.MULTILINE)
_SCRIPT_DECORATOR = re.compile(rb"^\s*@[\w.]*script\b", re.MULTILINE)
_LICENSE_FILE = re.compile(r"(LICEN[CS]E|COPYING|NOTICE|L?GPL|OFL)(?!.*\.pyc?$)", re.IGNORECASE)


class BundledFile(NamedTuple):
    """A file to copy into a build."""

    source: Path
    destination: PurePath
    """The path of the copy, relative to the directory that the caller chooses."""


def list_library_modules() -> list[str]:
    """Return the modules of this library that a game may load by name, as a save does."""
    return list(_walk_package("t2sfsm", Path(t2sfsm.__file__).parent))


def _walk_package(package: str, directory: Path) -> Iterator[str]:
    yield package
    for module in pkgutil.iter_modules([directory], f"{package}."):
        if module.name in DEVELOPMENT_MODULES:
            continue
        if module.ispkg:
            yield from _walk_package(module.name, directory / module.name.rpartition(".")[2])
        else:
            yield module.name


def list_source_files(module_paths: Mapping[str, Path]) -> Iterator[BundledFile]:
    """Yield the source files that `@script` and the save system read at runtime.

    Those are the files of every module that is not installed, of every package that imports
    t2sfsm, and of any other module that defines a script.

    Args:
        module_paths: The file of each module in the build, by module name.
    """
    sources = {
        name: path.read_bytes()
        for name, path in module_paths.items()
        if path.suffix in (".py", ".pyw") and path.is_file()
    }
    user_packages = {
        _get_top_level_package(name)
        for name, source in sources.items()
        if _LIBRARY_IMPORT.search(source) or not _is_installed(module_paths[name])
    }
    user_packages.discard("t2sfsm")
    for name, source in sources.items():
        if _get_top_level_package(name) in user_packages or _SCRIPT_DECORATOR.search(source):
            path = module_paths[name]
            yield BundledFile(path, _get_package_directory(name, path) / path.name)


def list_license_files(module_names: Iterable[str]) -> Iterator[BundledFile]:
    """Yield the licence texts of Python and of each distribution that provides `module_names`."""
    for directory in (sysconfig.get_path("stdlib"), sys.base_prefix):
        for path in Path(directory).glob("LICENSE*.txt"):
            yield BundledFile(path, PurePath("licenses", "python", path.name))
    distributions_by_package = metadata.packages_distributions()
    distributions: set[str] = set()
    for name in module_names:
        distributions.update(distributions_by_package.get(_get_top_level_package(name), ()))
    for distribution in sorted(distributions):
        yield from _list_distribution_licenses(distribution)


def _list_distribution_licenses(distribution: str) -> Iterator[BundledFile]:
    for file in metadata.files(distribution) or ():
        is_declared = file.parts[0].endswith(".dist-info") and "licenses" in file.parts
        path = Path(file.locate())
        if (is_declared or _LICENSE_FILE.match(file.name)) and path.is_file():
            # Subdirectories are retained, because several files may be named LICENSE.
            parts = [part for part in file.parts[1:] if part not in ("licenses", "..")]
            yield BundledFile(path, PurePath("licenses", distribution, *parts))


def _get_top_level_package(module_name: str) -> str:
    return module_name.partition(".")[0]


def _get_package_directory(module_name: str, path: Path) -> PurePath:
    parts = module_name.split(".")
    if path.stem == "__init__":
        return PurePath(*parts)
    return PurePath(*parts[:-1])


def _is_installed(path: Path) -> bool:
    if path.is_relative_to(sysconfig.get_path("stdlib")):
        return True
    return "site-packages" in path.parts or "dist-packages" in path.parts
