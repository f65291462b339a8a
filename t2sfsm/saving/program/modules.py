"""Which modules are user modules.

A user module is the one that constructs the `Game`, one that defines something the game holds, or
one that these import. Python's modules, t2sfsm's and those of other distributions are excluded,
except for a distribution that constructs the `Game` or depends on t2sfsm.
"""

import linecache
import os
import re
import site
import sys
import sysconfig
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib import import_module
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any
lazy from importlib import metadata

from t2sfsm.introspection import is_in_python_directory, iter_nested_code
from t2sfsm.registry import get_module_name, is_ours

type Namespace = dict[str, Any]

# Parsing each module would add tens of milliseconds to the first frame.
_IMPORT = re.compile(r"\bfrom +([\w.]+) +import +(\([^)]*\)|[\w, *]+)|\bimport +([\w., ]+)")
_MODULE_NAME_PREFIX = re.compile(r"""["']\.?([A-Za-z_][\w.]{2,})["'{%]""")


class Modules:
    """The user modules of one game."""

    def __init__(self, callers: list[Namespace]) -> None:
        """`callers` are the namespaces of the code that constructed the game, innermost first."""
        self.namespaces: dict[str, Namespace] = {}
        """The namespace of each imported module, by `__name__`."""
        self.sources: dict[str, str] = {}
        """The source of each module, including those that are not imported yet."""
        self.packages: dict[str, str] = {}
        """The `__package__` of each module in `sources`."""
        self.imported_names: set[str] = set()
        """Every module name that user code imports."""
        self.directories: dict[Path, None] = {}
        """The directories of the modules and of their top-level packages."""
        self.main_names = {"__main__", *(caller["__name__"] for caller in callers)}
        """The modules that count as the main script."""
        self.main_name: str = next((caller["__name__"] for caller in callers), "__main__")
        """The module that constructs the game."""
        self._main_package = _get_top_package(self.main_name)
        self._excluded: set[str] = set()
        self._foreign_namespaces: list[Namespace] = []
        self._import_count = 0
        for caller in callers:
            self.include(caller)

    def include(self, namespace: Namespace) -> bool:
        """Add a module and its imports if it is a user module, and return whether it is."""
        name = str(namespace.get("__name__"))
        if name in self.namespaces or name in self._excluded:
            return name in self.namespaces
        file = namespace.get("__file__")
        if self._add(name, str(file or ""), namespace.get("__loader__")):
            self.namespaces[name] = namespace
        return name in self.namespaces

    def owns(self, name: str) -> bool:
        """Return whether the module with `name` is an imported user module."""
        module = sys.modules.get(name)
        return name in self.namespaces or (module is not None and self.include(vars(module)))

    def include_new_imports(self) -> None:
        """Add the modules that were imported since their source was read."""
        for name in list(self.sources):
            self.owns(name)

    def import_saved_module(self, name: str) -> None:
        """Import a module that a save names, provided that user code imports it too."""
        if name in sys.modules or name in map(get_module_name, self.namespaces):
            return
        if self.is_importable(name) and _locate(name)[0]:
            import_module(name)

    def is_importable(self, name: str) -> bool:
        """Return whether user code imports the user module `name`, by statement or by call."""
        if name in self.sources:
            return True
        prefixes = (_find_dynamic_import_prefixes(text) for text in list(self.sources.values()))
        return any(map(name.startswith, prefixes)) and self._is_user_module(name, _locate(name)[0])

    def _add(self, name: str, file: str, loader: Any) -> bool:
        if name in self.sources:
            return True
        if not self._is_user_module(name, file):
            self._excluded.add(name)
            return False
        path = Path(file)
        is_package = path.stem == "__init__"
        source = self.sources[name] = _read_source(name, file, loader)
        package = self.packages[name] = get_module_name(name).rpartition(".")[0]
        if is_package:
            package = self.packages[name] = name
        if file:
            depth = name.count(".") + is_package
            self.directories |= dict.fromkeys([path.parent, *path.parents[depth : depth + 1]])
        imports = _find_imports(source, package)
        if not source and file.endswith(".pyc") and hasattr(loader, "get_code"):
            # cx_Freeze runs `__main__` from a loader that has another name.
            code = loader.get_code(getattr(loader, "name", name))
            imports = tuple(
                name for inner in iter_nested_code(code) for name in inner.co_names if name
            )
        self.imported_names.update(imports)
        for imported in imports:
            self._add_import(imported)
        return True

    def _add_import(self, name: str) -> None:
        package = name.rpartition(".")[0]
        in_excluded_package = package in self._excluded - {"t2sfsm", "t2sfsm.demos"}
        if name in self.sources or name in self._excluded or in_excluded_package:
            return
        file, loader = _locate(name)
        if file and self._add(name, file, loader) and name in sys.modules:
            self.namespaces[name] = vars(sys.modules[name])

    def _is_user_module(self, name: str, file: str) -> bool:
        package = _get_top_package(name)
        if is_ours(f"{name}.") or name == "t2sfsm.demos" or package == "pygame":
            return False
        if package == self._main_package:
            return True
        if not file.endswith((".py", ".pyw", ".pyc")):
            return False
        if getattr(sys, "frozen", False):  # A frozen build ships source only for user modules.
            return Path(file).with_suffix(".py").is_file()
        if not file.startswith(_get_site_directories()):
            return not is_in_python_directory(file)
        distributions = _find_distributions(package)
        if all(distributions.values()):  # This includes a module that no distribution installed.
            return True
        if not _locate(self.main_name)[0].startswith(_get_site_directories()):
            return False
        return not distributions.keys().isdisjoint(_find_distributions(self._main_package))

    def is_other_package(self, namespace: Namespace) -> bool:
        """Return whether a module is installed, and is outside the game's own package."""
        is_installed = str(namespace.get("__file__")).startswith(_get_site_directories())
        return is_installed and _get_top_package(namespace["__name__"]) != self._main_package

    def is_foreign_import(self, name: str, value: object) -> bool:
        """Return whether an imported module that is not a user module binds `name` to `value`."""
        if self._import_count != len(self.imported_names):
            self._import_count = len(self.imported_names)
            modules = map(sys.modules.get, self.imported_names - self.sources.keys())
            self._foreign_namespaces = [
                getattr(module, "__dict__", {}) for module in filter(None, modules)
            ]
        return any(
            name in namespace and namespace[name] is value for namespace in self._foreign_namespaces
        )

    def get_saved_name(self, module: str) -> str:
        """Return a module's file name, or its full name if another user module shares that."""
        short_name = get_short_name(module)
        full_name = get_module_name(module)
        for other in list(self.sources):
            if get_short_name(other) == short_name and get_module_name(other) != full_name:
                return full_name
        return short_name


def get_short_name(module: str) -> str:
    """Return the last component of a module's name."""
    return get_module_name(module).rpartition(".")[2]


def resolve_relative_import(name: str, package: str) -> str:
    """Return the absolute form of `name`, which a module of `package` imports."""
    relative_name = name.lstrip(".")
    level = len(name) - len(relative_name)
    if not level:
        return name
    return f"{package.rsplit('.', level - 1)[0]}.{relative_name}".strip(".")


def _read_source(name: str, file: str, loader: Any) -> str:
    """Return a module's source, or an empty string if the build does not include it."""
    path = file.removesuffix("c")
    linecache.checkcache(path)
    if os.path.isfile(path) or not hasattr(loader, "get_data"):
        return "".join(linecache.getlines(path))
    if not file.endswith(".py"):
        return ""
    return str(loader.get_source(name))


def _get_top_package(name: str) -> str:
    """Return the top-level package of a module. In a wheel, the demos lie inside this library."""
    if name.startswith("t2sfsm.demos."):
        return "t2sfsm.demos"
    return name.partition(".")[0]


@cache
def _get_site_directories() -> tuple[str, ...]:
    directories = [sysconfig.get_path("purelib"), sysconfig.get_path("platlib")]
    directories += [site.getusersitepackages(), *site.getsitepackages([sys.base_prefix])]
    directories += [path for path in sys.path if path.endswith(("site-packages", "dist-packages"))]
    # On Windows `getsitepackages` also lists the prefix, which may be the game's directory.
    return tuple(os.path.join(path, "") for path in directories if path and path != sys.base_prefix)


@cache
def _find_distributions(package: str) -> dict[str, bool]:
    """Return each distribution that provides `package`, with whether it depends on t2sfsm."""
    distributions = list(metadata.distributions(name=package))
    if not distributions:
        distributions = list(map(metadata.distribution, _list_distributions().get(package, ())))
    return {
        item.name: any(re.match(r"(?i)t2sfsm(?![\w-])", line) for line in item.requires or ())
        for item in distributions
    }


@cache
def _list_distributions() -> Mapping[str, list[str]]:
    return metadata.packages_distributions()


@lru_cache(maxsize=256)
def _find_imports(source: str, package: str) -> tuple[str, ...]:
    """Return every name in an import statement that could be a module, and its parent packages."""
    names: list[str] = []
    for origin, members, modules in _IMPORT.findall(source):
        names += re.findall(r"(?:^|,) *([\w.]+)", modules)
        if origin:
            module = resolve_relative_import(origin, package)
            names += [module, *(f"{module}.{member}" for member in re.findall(r"\w+", members))]
    prefixes = (
        name.rsplit(".", count)[0] for name in names for count in range(name.count("."), -1, -1)
    )
    return tuple(name for name in dict.fromkeys(prefixes) if name.replace(".", "_").isidentifier())


@lru_cache(maxsize=256)
def _find_dynamic_import_prefixes(source: str) -> tuple[str, ...]:
    """Return the allow-list for `import_module(f"levels.{name}")`: the literal name prefixes."""
    if "import_module" not in source and "__import__" not in source:
        return ()
    return tuple(_MODULE_NAME_PREFIX.findall(source))


def _locate(name: str) -> tuple[str, Any]:
    """Return the file and loader of a module without importing it. The file may be empty."""
    if name in sys.modules:
        namespace = getattr(sys.modules[name], "__dict__", {})
        return str(namespace.get("__file__") or ""), namespace.get("__loader__")
    package, _, last_component = name.rpartition(".")
    directories = sys.path
    if package in sys.modules:
        directories = list(vars(sys.modules[package]).get("__path__", ()))
    elif package:
        package_file = Path(_locate(package)[0])
        directories = [os.path.join(root, *package.split(".")) for root in sys.path]
        if package_file.stem == "__init__":
            directories = [str(package_file.parent)]
    spec = PathFinder.find_spec(last_component, directories)
    if spec is None or spec.origin is None:
        return "", None
    return spec.origin, spec.loader
