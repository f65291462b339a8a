"""A rewritten generator function: starts a run, saves its position and resumes it from there."""

import inspect
import linecache
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import cached_property, lru_cache, partial
from pathlib import Path
from re import Match
from types import CellType, CodeType, FunctionType, GeneratorType, ModuleType
from typing import Any, NamedTuple, cast

from t2sfsm.introspection import is_standard_library
from t2sfsm.registry import ResumePointLost, SaveError
from t2sfsm.states.scripts.iterator_run import IteratorRun
from t2sfsm.states.scripts.runtime import (
    HELPER_CELLS,
    FunctionKind,
    Run,
    unwrap_reply,
    warn_unsaveable,
)

# The compiler takes 30 ms to import, which a program with no script does not need.
lazy from t2sfsm.states.scripts.compiler.compilation import CompiledFunction, compile_function
lazy from t2sfsm.states.scripts.compiler.references import resolve_references
lazy from t2sfsm.states.scripts.compiler.shape import Shape
lazy from t2sfsm.states.scripts.updates.adaptation import Adaptation, ValueFactory
lazy from t2sfsm.states.scripts.updates.correspondence import UnsafeResumeError
lazy from t2sfsm.states.scripts.updates.liveness import find_live_locals

type Cells = tuple[CellType, ...]

MAX_STATEMENTS = 5000
"""The longest script that is compared with its saved shape after an edit."""


class SavedRun(NamedTuple):
    """The saved form of a suspended run."""

    fingerprint: str
    shape: Shape | None
    """None in a format 1 save."""
    yield_number: int
    variables: dict[str, Any]


@lru_cache(maxsize=4096)
def _compile_cached(code_id: int, code: CodeType, kind: FunctionKind) -> CompiledFunction | None:
    """`code_id` makes the cache compare by identity, as equal code may come from other source."""
    return compile_function(code, kind, tuple(HELPER_CELLS))


class Resumable:
    """A generator function, rewritten so that it can be entered at any yield.

    A run is a generator and a tuple of cells, which hold its context and the locals that it shares
    with nested functions.

    Attributes:
        start: Takes the function's arguments, and returns a new run.
        context_index: The index of the cell that holds a run's context, or None.
        assigns_context: Whether the function assigns to its context parameter.
        compiled: The rewritten code, or None if the function's source is unavailable.
    """

    def __init__(self, function: Callable[..., Any], kind: FunctionKind) -> None:
        self.function = function = cast(FunctionType, function)
        self.is_method = kind is FunctionKind.SCRIPT_METHOD
        self.context_index: int | None = None
        self.assigns_context = False
        self.start: Callable[..., tuple[Run, Cells]] = self._start_unmodified
        code = function.__code__
        # With the globals, this finds source that only the module's loader has, as in a zip file.
        linecache.getlines(code.co_filename, function.__globals__)
        self.compiled = compiled = _compile_cached(id(code), code, kind)
        if compiled is None:
            return
        function_cells = zip(code.co_freevars, function.__closure__ or (), strict=True)
        self._outer_cells = HELPER_CELLS | dict(function_cells)
        closure = tuple(self._outer_cells[name] for name in compiled.start_code.co_freevars)
        self.start = FunctionType(
            compiled.start_code,
            function.__globals__,
            argdefs=function.__defaults__,
            closure=closure,
            kwdefaults=function.__kwdefaults__,
        )
        if compiled.context_variable is not None:
            self.context_index = compiled.resume_code.co_freevars.index(compiled.context_variable)
            self.assigns_context = any(
                statement.kind != "arg" and compiled.context_variable in statement.writes
                for statement in compiled.statements
            )
        if not compiled.findings.is_reported:
            compiled.findings.is_reported = True
            self._report_problems(compiled)

    def _report_problems(self, compiled: CompiledFunction) -> None:
        """Warn of each unsaveable yield, also in the generator functions that this one calls."""
        problems, callees = resolve_references(self.function, compiled.findings.references)
        problems += compiled.findings.problems
        for point in compiled.resume_points.values():
            if point.unsupported_reason is not None:
                problem = f"{point.unsupported_reason}. Move the yield out of it"
                problems.append((point.line, problem))
        filename = self.function.__code__.co_filename
        for line, problem in sorted(problems):
            warn_unsaveable(problem, self.function.__globals__, filename, line)
        for callee, kind in callees:
            Resumable(callee, kind)

    def _start_unmodified(self, *args: Any, **kwargs: Any) -> tuple[Run, Cells]:
        return _run_unmodified(self.function(*args, **kwargs)), ()

    def resume(self, saved: SavedRun, context: object) -> tuple[Run, Cells]:
        """Return a run that is suspended where `saved` was. No earlier statement is executed."""
        assert self.compiled is not None
        code = self.compiled.resume_code
        variables = {}
        for name, value in saved.variables.items():
            if type(value) is not CellType:
                variables[name] = value
                continue
            with suppress(ValueError):  # The cell is empty.
                variables[name] = value.cell_contents
        cells = tuple(self._restore_cell(name, saved) for name in code.co_freevars)
        if self.context_index is not None:
            cells[self.context_index].cell_contents = context
        parameters = code.co_varnames[: code.co_argcount - 2]
        arguments = [variables.get(name.removeprefix("_t2_argument_")) for name in parameters]
        function = FunctionType(code, self.function.__globals__, closure=cells)
        generator = function(*arguments, saved.yield_number, variables)
        next(generator)
        return generator, cells

    def _restore_cell(self, name: str, saved: SavedRun) -> CellType:
        assert self.compiled is not None
        if name not in self.compiled.variables:
            return self._outer_cells[name]
        if name not in saved.variables:
            return CellType()
        value = saved.variables[name]
        if type(value) is CellType:
            return value
        return CellType(value)

    def save(self, generator: Any, cells: Cells) -> dict[str, Any]:
        """Return the saved keys of a suspended run. A captured local is saved as its cell.

        No `SavedRun` is created, because this method dominates the snapshot of many scripts.

        Raises:
            SaveError: If the run could not be resumed.
        """
        compiled = self.compiled
        frame_locals = generator.gi_frame.f_locals
        yield_number = frame_locals.get("_t2_at", 0)
        self._validate_resumable(yield_number, frame_locals)
        assert compiled is not None
        saved = {"source": compiled.fingerprint, "shape": compiled.shape, "at": yield_number}
        for name, key in self._keys_by_yield[yield_number]:
            if name in frame_locals:
                value = frame_locals[name]
                value_type: type = type(value)
                if not _is_transient(value_type) or self._is_live(name, yield_number):
                    saved[key] = value
        for name in compiled.captured_variables:
            saved[f"${name}"] = cells[compiled.resume_code.co_freevars.index(name)]
        for name, callee in compiled.callees.items():
            key, receiver_key = f"${name}", f"${callee.receiver}"
            if key not in saved:
                continue
            # Modules, classes and methods are code, so a load looks them up again.
            receiver = saved[receiver_key]
            is_definition = isinstance(receiver, ModuleType | type)
            if is_definition or not _is_field(receiver, callee.attribute):
                del saved[key]
            if is_definition or callee.is_receiver_fixed or key in saved:
                del saved[receiver_key]
        return saved

    def _is_live(self, name: str, yield_number: int) -> bool:
        """Return whether a run at `yield_number` may still read the local or temporary `name`."""
        compiled = self.compiled
        assert compiled is not None
        live_locals = find_live_locals(compiled, yield_number)
        return name in live_locals or name not in compiled.variables

    def _validate_resumable(self, yield_number: int, frame_locals: Any) -> None:
        if self.compiled is None:
            raise SaveError(
                f"The script {self.function.__name__} is suspended in {self.get_location(0)}, "
                "whose source Python cannot find. Define it in a .py file that ships with the "
                "game, and restart the game after editing that file."
            )
        point = self.compiled.resume_points[yield_number]
        reason = point.unsupported_reason
        if point.normal_exit_flags and not all(map(frame_locals.get, point.normal_exit_flags)):
            reason = "a `finally` that is handling an exception, `return`, `break` or `continue`"
        if reason is not None:
            raise SaveError(
                f"The script {self.function.__name__} is suspended at "
                f"{self.get_location(yield_number)}, inside {reason}. Move the yield out of it."
            )

    @cached_property
    def _keys_by_yield(self) -> dict[int, list[tuple[str, str]]]:
        """For each yield, the locals that a run may hold there, with their saved keys."""
        compiled = self.compiled
        assert compiled is not None
        variables = [name for name in compiled.variables if name != compiled.context_variable]
        return {
            number: [(name, f"${name}") for name in (*variables, *point.temporaries)]
            for number, point in compiled.resume_points.items()
        }

    def adapt(self, saved: SavedRun) -> tuple[SavedRun, list[str]]:
        """Return `saved` as a run of the current code, and a sentence if that was edited.

        Raises:
            ResumePointLost: If resuming could skip or repeat a statement.
        """
        compiled, name = self.compiled, self.function.__name__
        if compiled is not None and saved.fingerprint == compiled.fingerprint:
            if saved.yield_number not in compiled.resume_points:
                raise ValueError(f"the script {name} has no yield number {saved.yield_number!r}")
            return saved._replace(shape=compiled.shape), []
        try:
            adaptation = self._get_adaptation(saved.shape, saved.yield_number)
            variables, notes = adaptation.convert_variables(saved.variables)
        except UnsafeResumeError as error:
            cause, hint = error.args
            raise ResumePointLost(
                f"The script {name} ({self.get_location(0)}) was edited since the save, and "
                f"{cause}.",
                f"{hint}.",
            ) from None
        assert compiled is not None
        number = adaptation.yield_number
        summary = f"The script {name} was edited, and resumes at {self.get_location(number)}"
        adapted = SavedRun(compiled.fingerprint, compiled.shape, number, variables)
        return adapted, ["; ".join([summary, *notes]) + "."]

    @cached_property
    def _get_adaptation(self) -> Callable[[Shape | None, int], Adaptation]:
        """`_create_adaptation` with a cache, as many runs are suspended at the same yield."""
        return lru_cache(maxsize=64)(self._create_adaptation)

    def _create_adaptation(self, shape: Shape | None, yield_number: int) -> Adaptation:
        if self.compiled is None:
            cause = "Python cannot find its source"
            raise UnsafeResumeError(cause, "Ship its .py file with the game")
        if shape is None:
            raise UnsafeResumeError(
                "a save in format 1 does not describe the old code",
                "Load it and save it again with the script as it was",
            )
        if max(len(shape), len(self.compiled.shape)) > MAX_STATEMENTS:
            cause = f"it has over {MAX_STATEMENTS:,} statements"
            raise UnsafeResumeError(cause, "Split it into scripts")
        return Adaptation(shape, yield_number, self.compiled, _get_default_factories(self.function))

    def get_location(self, yield_number: int) -> str:
        """Return `file.py:line` of a yield, or of the definition if there is no such yield."""
        code = self.function.__code__
        line = code.co_firstlineno
        if self.compiled is not None and yield_number in self.compiled.resume_points:
            line = self.compiled.resume_points[yield_number].line
        return f"{Path(code.co_filename).name}:{line}"


def _run_unmodified(generator: Run) -> Run:
    reply = yield (IteratorRun(generator),)
    return unwrap_reply(reply)


@lru_cache(maxsize=1024)
def _is_transient(cls: Any) -> bool:
    """Return whether `cls` is unsaveable, and commonly remains in a local after its last use."""
    is_resource = issubclass(cls, AbstractContextManager | GeneratorType | Match)
    return is_resource and is_standard_library(cls.__module__)


def _is_field(receiver: object, attribute: str) -> bool:
    if attribute in getattr(receiver, "__dict__", ()):
        return True
    return inspect.isdatadescriptor(getattr(type(receiver), attribute, None))


def _get_default_factories(function: FunctionType) -> dict[str, ValueFactory]:
    """Return a function that gives the value of each parameter that a call may omit."""
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    factories: dict[str, ValueFactory] = {name: partial(defaults.get, name) for name in defaults}
    parameters = inspect.getargs(code)
    if parameters.varargs:
        factories[parameters.varargs] = tuple
    if parameters.varkw:
        factories[parameters.varkw] = dict
    return factories
