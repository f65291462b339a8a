"""The kind of lambdas and nested functions. A save names their code and stores their closures."""

import ast
import re
import warnings
from collections import defaultdict
from functools import lru_cache
from itertools import chain
from types import CellType, CodeType, FunctionType
from typing import Any

from xxhash import xxh32_hexdigest

from t2sfsm.introspection import iter_nested_code
from t2sfsm.registry import SaveError, get_module_name
from t2sfsm.saving.codec.kinds.standard import build_dict
from t2sfsm.saving.program.modules import Modules, get_short_name
from t2sfsm.saving.program.syntax import parse
from t2sfsm.states import script

# A function's digest has three parts of eight digits: source, source without numbers, and arity.
_WITHOUT_SOURCE = slice(8, None)
_ARITY = slice(16, None)
_RESTARTABLE = "restartable"


def get_function_parts(modules: Modules, function: Any) -> list[Any]:
    """Return the parts that docs/save-format.md lists for a function."""
    script_type: bool | str = not isinstance(function, FunctionType)
    if script_type:
        if getattr(function, "restartable", False):
            script_type = _RESTARTABLE
        function = function.__wrapped__
    code, module_name = function.__code__, function.__globals__.get("__name__")
    if not modules.include(function.__globals__):
        raise SaveError(
            f"{code.co_qualname} is a function of {module_name}, not of the game. "
            "Register it with saveable(function), or call it from a function of your own."
        )
    source = modules.sources[module_name]
    return [
        get_module_name(module_name),
        code.co_qualname,
        _find_code_index(code, source),
        " ".join(_compute_digests(source, code.co_qualname)),
        script_type,
        function.__defaults__,
        tuple((function.__kwdefaults__ or {}).items()),
        *chain.from_iterable(_get_cells(function).items()),
    ]


def build_function(modules: Modules, closures: dict[str, list[Any]], parts: list[Any]) -> Any:
    """Create a function from the current source, so that an edit to it takes effect.

    Args:
        closures: The nested functions that start-up created, by qualified name.
    """
    module_name, qualname, index, digests, script_type, defaults, keyword_defaults = parts[:7]
    code, namespace = _find_current_code(modules, module_name, qualname, index, digests.split())
    cells = build_dict(parts[7:])
    cells = _find_startup_cells(code, cells, closures.get(qualname, [])) | cells
    missing_names = [name for name in code.co_freevars if type(cells.get(name)) is not CellType]
    if missing_names:
        raise SaveError(
            f"The save holds {module_name}.{qualname}, which now uses {', '.join(missing_names)} "
            "from the enclosing function, and the save has no value for that. Keep the old "
            "variables."
        )
    code = _replace_filename(code, namespace.get("__file__") or code.co_filename)
    closure = tuple(map(cells.__getitem__, code.co_freevars))
    function = FunctionType(
        code, namespace, None, defaults, closure, dict(keyword_defaults) or None
    )
    if script_type == _RESTARTABLE:
        return script(restartable=True)(function)
    if script_type:
        return script(function)
    return function


def _find_current_code(
    modules: Modules, module_name: str, qualname: str, index: int, saved_digests: list[str]
) -> tuple[CodeType, dict[str, Any]]:
    """Return a saved function's code and globals, from its module or from the one it moved to."""
    names = [name for name in modules.namespaces if get_module_name(name) == module_name]
    if not any(_compile_functions(modules.sources[name])[qualname] for name in names):
        names = [x for x in modules.namespaces if _compile_functions(modules.sources[x])[qualname]]
        if len(names) > 1 or qualname.startswith("<lambda>"):  # the name does not identify it
            names = [
                name for name in names if get_short_name(name) == module_name.rpartition(".")[2]
            ]
    for name in names:
        digests = _compute_digests(modules.sources[name], qualname)
        current_index = _match_digest(saved_digests, index, digests)
        if current_index is None or (len(names) > 1 and get_module_name(name) != module_name):
            continue
        if digests[current_index][_ARITY] != saved_digests[index][_ARITY]:
            raise SaveError(
                f"The save holds {module_name}.{qualname}, whose parameters have changed."
            )
        code = _compile_functions(modules.sources[name])[qualname][current_index]
        return code, modules.namespaces[name]
    raise SaveError(
        f"The save holds {module_name}.{qualname}, which this version of the game does not have, "
        "or cannot distinguish from others of that name. Keep it, or edit it without adding one."
    )


def _match_digest(saved: list[str], index: int, current: list[str]) -> int | None:
    """Return the index of the same function, or else of the only plausible edit of it."""
    if saved == current:
        return index
    if saved[index] in current:
        return current.index(saved[index])
    added = [i for i, digest in enumerate(current) if digest not in saved]
    retuned = [i for i in added if current[i][_WITHOUT_SOURCE] == saved[index][_WITHOUT_SOURCE]]
    if len(retuned) == 1:
        return retuned[0]
    if len(added) == len({*saved} - {*current}) == 1:
        return added[0]
    return None


def _get_cells(function: Any) -> dict[str, Any]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def _find_startup_cells(
    code: CodeType, saved_cells: dict[str, Any], functions: list[Any]
) -> dict[str, Any]:
    """Return the cells of the one start-up function that matches, for variables an edit added."""
    matches = []
    for function in functions:
        cells = _get_cells(function)
        is_consistent = all(saved_cells.get(name, cell) is cell for name, cell in cells.items())
        if is_consistent and function.__code__.co_firstlineno == code.co_firstlineno:
            matches.append(cells)
    if len(matches) == 1:
        return matches[0]
    return {}


def _find_code_index(code: CodeType, source: str) -> int:
    """Identify `code` by position, because scripts and pytest modules are compiled differently."""
    candidates = _compile_functions(source)[code.co_qualname]
    indices = [
        i for i, other in enumerate(candidates) if other.co_firstlineno == code.co_firstlineno
    ]
    if len(indices) > 1:
        indices = [i for i in indices if _get_end(candidates[i]) == _get_end(code)]
    if not indices:
        raise SaveError(
            f"the source of {code.co_qualname} cannot be found. Define it in a .py file that "
            "ships with the game."
        )
    return indices[0]


def _get_end(code: CodeType) -> Any:
    return max((line or 0, column or 0) for _, line, _, column in code.co_positions())


@lru_cache(maxsize=256)
def _compile_functions(source: str) -> dict[str, list[CodeType]]:
    """Return the code of every function in a module, by qualified name. Nothing is executed."""
    functions: dict[str, list[CodeType]] = defaultdict(list)
    try:
        with warnings.catch_warnings(action="ignore"):  # the import has already issued them
            module_code = compile(source, "", "exec", dont_inherit=True)
    except SyntaxError:  # the file is being edited while the game runs
        return functions
    _, *function_codes = iter_nested_code(module_code)  # A save must not name the top level.
    for code in function_codes:
        functions[code.co_qualname].append(code)
    return functions


@lru_cache(maxsize=4096)
def _compute_digests(source: str, qualname: str) -> list[str]:
    """Digest each function named `qualname` by its source, since bytecode varies by version."""
    digests = []
    for code in _compile_functions(source)[qualname]:
        text = ast.unparse(_find_function_node(code, parse(source)))
        parts = text, re.sub(r"[\d.]+", "", text), f"{code.co_argcount} {code.co_kwonlyargcount}"
        digests.append("".join(xxh32_hexdigest(ascii(part).encode()) for part in parts))
    return digests


def _find_function_node(code: CodeType, tree: ast.Module) -> ast.AST:
    """Return the innermost function that starts on the first line of `code` and spans its end."""
    innermost: ast.AST = ast.Pass()
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda | ast.FunctionDef):
            first_line = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
            start, end = (node.lineno, node.col_offset), (node.end_lineno, node.end_col_offset)
            has_name = getattr(node, "name", "<lambda>") == code.co_name
            if has_name and first_line == code.co_firstlineno and start <= _get_end(code) <= end:
                innermost = node
    return innermost


@lru_cache(maxsize=4096)
def _replace_filename(code: CodeType, filename: str) -> CodeType:
    constants = [*code.co_consts]
    for index, constant in enumerate(constants):
        if isinstance(constant, CodeType):
            constants[index] = _replace_filename(constant, filename)
    return code.replace(co_filename=filename, co_consts=tuple(constants))
