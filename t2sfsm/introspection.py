"""Facts about code objects and modules that several packages need."""

import os
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from types import CodeType


def iter_nested_code(code: CodeType) -> Iterator[CodeType]:
    """Yield `code`, and then the code of each function and class inside it, depth first."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from iter_nested_code(constant)


@cache
def is_standard_library(module_name: str | None) -> bool:
    """Return whether `module_name` names an imported module of Python itself."""
    package = str(module_name).partition(".")[0]
    if package not in sys.stdlib_module_names:
        return False
    # A game's own module may shadow one of Python's, as `code.py` does.
    path: str | None = getattr(sys.modules.get(package), "__file__", None)
    if path is None or not path.endswith(".py"):
        return True
    return is_in_python_directory(path)


def is_in_python_directory(path: str) -> bool:
    """Return whether `path` is in the directory of Python's modules, or in its site-packages."""
    return path.startswith(os.path.join(sysconfig.get_path("stdlib"), ""))
