"""Resumes a loaded script inside a helper that an update extracted from it."""

import inspect
from contextlib import suppress
from types import CellType, FunctionType
from typing import Any

from t2sfsm.machine import StateMachine
from t2sfsm.registry import ResumePointLost
from t2sfsm.states.scripts.generators import Delegation, get_generator_function
from t2sfsm.states.scripts.resumable import SavedRun
from t2sfsm.states.scripts.run import GeneratorFunction
from t2sfsm.states.scripts.runtime import FunctionKind
from t2sfsm.states.scripts.script import Script, ScriptFunction
lazy from t2sfsm.states.scripts.compiler.shape import decode_shape
lazy from t2sfsm.states.scripts.updates.extraction import NewCall, find_extraction, find_new_calls
lazy from t2sfsm.states.scripts.updates.liveness import find_live_locals


def insert_extracted_helpers(machine: StateMachine, context: object) -> list[str]:
    """Give each loaded script of `machine` a child run, if its yield has moved into a new helper.

    Returns:
        A sentence for each such script.
    """
    if getattr(machine.root.owner, "scene", True) is None:
        return []  # A sprite group updates this machine, with a context of its own.
    messages = []
    entries = machine.entries
    for index, state in reversed(list(enumerate(reversed(machine.stack)))):
        if not isinstance(state, Script):
            continue
        helper_run = _split_run(state, context)
        if helper_run is None:
            continue
        if entries[index] is state:
            entries[index] = helper_run
        else:
            entries[index].state = helper_run  # The pending reply is now the helper's.
        entries.insert(index, state)
        name = state.function.__name__
        messages.append(f"The script {name} was edited, and resumes in the new {helper_run!r}.")
    return messages


def _split_run(script: Script, context: object) -> Script | None:
    """Suspend `script` at the call of its extracted helper, and return the run of that helper."""
    saved, body = script._loaded, script.function.body
    if saved is None or saved.shape is None:
        return None
    caller = body.compiled
    if caller is None or saved.fingerprint == caller.fingerprint:
        return None
    for call in find_new_calls(saved.shape, caller):
        function = _resolve_helper(call, saved, body.function)
        if function is None or function.body.compiled is None:
            continue
        helper = function.body.compiled
        extraction = find_extraction(
            saved.shape, saved.yield_number, caller, call.statement_index, helper
        )
        if extraction is None:
            continue
        values = saved.variables | _get_context_variable(script, saved, context)
        variables = {
            new: values[old] for new, old in extraction.saved_names.items() if old in values
        }
        variables |= helper.resume_points[extraction.helper_yield_number].implied_values
        live_locals = find_live_locals(helper, extraction.helper_yield_number)
        if not live_locals <= {*extraction.saved_names, helper.context_variable}:
            continue  # The helper may read a local that none of the saved statements used.
        with suppress(ResumePointLost):
            script._loaded, _ = body.adapt(saved._replace(shape=extraction.caller_shape))
            helper_saved = SavedRun(
                helper.fingerprint, helper.shape, extraction.helper_yield_number, variables
            )
            return _create_run(function, helper_saved)
    return None


def _resolve_helper(
    call: NewCall, saved: SavedRun, caller: FunctionType
) -> GeneratorFunction | None:
    """Look up the callee of `call` without running any code."""
    name, *attributes = call.tokens
    target = caller.__globals__.get(name)
    if name.startswith("$"):
        target = _unwrap_cell(saved.variables.get(name[1:]))
    for attribute in attributes:
        target = inspect.getattr_static(target, attribute[1:], None)
    if isinstance(target, ScriptFunction):
        return target
    if type(target) is FunctionType and inspect.isgeneratorfunction(target):
        return get_generator_function(target, FunctionKind.HELPER)
    return None


def _get_context_variable(script: Script, saved: SavedRun, context: object) -> dict[str, object]:
    """Return the context under the name of the saved script's parameter, which a save omits."""
    assert saved.shape is not None
    if script.function.body.context_index is None:
        return {}
    parameter = decode_shape(saved.shape)[int(script.function.body.is_method)]
    return dict.fromkeys(parameter.local_names[:1], context)


def _create_run(function: GeneratorFunction, saved: SavedRun) -> Script:
    code = function.__wrapped__.__code__
    args = [
        _unwrap_cell(saved.variables.get(name)) for name in code.co_varnames[: code.co_argcount]
    ]
    run: Script
    if isinstance(function, ScriptFunction):
        context_index = int(function.body.is_method)
        del args[context_index : context_index + 2]  # The machine passes these two.
        run = Script(function, tuple(args), None)
    else:
        run = Delegation(function, tuple(args), None)
    run._loaded = saved
    return run


def _unwrap_cell(value: Any) -> Any:
    if type(value) is CellType:
        return value.cell_contents
    return value
