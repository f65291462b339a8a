"""The source has no import cycle, and no package uses another package's private members."""

import ast
from collections import defaultdict
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@cache
def parse_modules(root, *directories):
    """Return the syntax tree of each module, by dotted path. A package's ends in `__init__`."""
    paths = [path for directory in directories for path in (root / directory).rglob("*.py")]
    return {
        ".".join(path.relative_to(root).with_suffix("").parts): ast.parse(path.read_bytes())
        for path in paths
    }


def find_imported_modules(module_name, trees):
    """Yield the modules that any import statement names: lazy, local or for type checking."""
    package = module_name.rpartition(".")[0]
    for node in ast.walk(trees[module_name]):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{base}.{alias.name}" for alias in node.names]
        else:
            continue
        for name in names:
            parent = name.rpartition(".")[0]
            candidates = [name, f"{name}.__init__", parent, f"{parent}.__init__"]
            yield from [candidate for candidate in candidates if candidate in trees][:1]


def find_import_cycle(trees):
    graph = {name: set(find_imported_modules(name, trees)) for name in trees}
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return error.args[1]
    return None


def is_private(name):
    if name in ("_asdict", "_fields", "_replace"):  # These are public in `NamedTuple`.
        return False
    return name.startswith("_") and not name.endswith("__")


def find_defined_names(tree):
    for node in ast.walk(tree):
        match node:
            case ast.FunctionDef(name) | ast.ClassDef(name) | ast.Name(name, ast.Store()):
                yield name
            case ast.Attribute(ast.Name("self" | "cls"), name, ast.Store()):
                yield name


def find_foreign_private_uses(trees):
    """Return each use of a private name that only other packages define."""
    packages_by_name = defaultdict(set)
    for module_name, tree in trees.items():
        for name in filter(is_private, find_defined_names(tree)):
            packages_by_name[name].add(module_name.split(".")[1])
    uses = []
    for module_name, tree in trees.items():
        for node in ast.walk(tree):
            match node:
                case ast.Attribute(attr=name) | ast.alias(name) if name in packages_by_name:
                    if module_name.split(".")[1] not in packages_by_name[name]:
                        uses.append(f"{module_name}:{node.lineno} {name}")
    return uses


def test_source_has_no_import_cycle():
    assert find_import_cycle(parse_modules(ROOT, "t2sfsm", "demos", "assets")) is None


def test_source_uses_no_private_member_of_another_package():
    assert find_foreign_private_uses(parse_modules(ROOT, "t2sfsm", "demos", "assets")) == []


@pytest.mark.parametrize(
    "statement", ["from . import b", "if 0:\n from p.b import B", "import p.b"]
)
def test_cycle_check_detects_cycle(statement):
    trees = {"p.a": ast.parse(statement), "p.b": ast.parse("lazy from p.a import A")}
    assert set(find_import_cycle(trees)) == {"p.a", "p.b"}


def test_private_check_detects_foreign_use():
    trees = {"p.a.x": ast.parse("self._size = 1"), "p.b.x": ast.parse("box._size")}
    assert find_foreign_private_uses(trees) == ["p.b.x:1 _size"]
