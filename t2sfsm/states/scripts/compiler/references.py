"""Resolves the functions that a script calls in `with`, `for` and `yield from`."""

import builtins
import inspect
import itertools
from types import FunctionType, ModuleType
from typing import Any

from t2sfsm.introspection import is_standard_library
from t2sfsm.states.scripts.compiler.lint import Reference
from t2sfsm.states.scripts.runtime import SAVEABLE_MANAGERS, FunctionKind

SAVEABLE_ITERTOOLS = (itertools.count, itertools.cycle, itertools.repeat)


def resolve_references(
    function: FunctionType, references: list[Reference]
) -> tuple[list[tuple[int, str]], list[tuple[FunctionType, FunctionKind]]]:
    """Look up `references` in the module of `function`. A name that is not defined is skipped.

    Returns:
        The line and description of each call whose result cannot be saved, and the generator
        functions that will be rewritten.
    """
    problems = []
    callees = []
    for reference in references:
        target = _resolve_name(function, reference.name_parts)
        if not reference.is_called and target is not None:
            target = type(target)
        if not callable(target):
            continue
        unwrapped = inspect.unwrap(target)
        if not is_standard_library(getattr(target, "__module__", None)):
            if inspect.isfunction(unwrapped) and inspect.isgeneratorfunction(unwrapped):
                callees.append((unwrapped, _get_kind(reference)))
        elif _is_unsaveable(target, reference):
            name = ".".join(reference.name_parts)
            hint = "Convert it to a list"
            if reference.statement == "with":
                hint = "Move the yield out of it"
            problems.append((reference.line, f"a `{reference.statement}` on `{name}`. {hint}"))
    return problems, callees


def _resolve_name(function: FunctionType, name_parts: tuple[str, ...]) -> Any:
    name, *attributes = name_parts
    code = function.__code__
    if name in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
        return None
    value = function.__globals__.get(name, vars(builtins).get(name))
    for attribute in attributes:
        if not isinstance(value, ModuleType | type):
            return None
        value = vars(value).get(attribute)
    return value


def _get_kind(reference: Reference) -> FunctionKind:
    if reference.statement == "yield from":
        return FunctionKind.HELPER
    return FunctionKind.ITERATOR


def _is_unsaveable(target: Any, reference: Reference) -> bool:
    """Return whether a call of `target`, which is in the standard library, cannot be saved."""
    if reference.statement == "with":
        return target not in SAVEABLE_MANAGERS
    if target.__module__ == "itertools":
        return target not in SAVEABLE_ITERTOOLS
    return inspect.isgeneratorfunction(target)
