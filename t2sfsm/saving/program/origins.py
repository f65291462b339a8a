"""What the initialization of a value uses, found by a backward slice through start-up code.

After an update, a start-up value that differs from the saved one was either edited or generated
differently. The slice shows which: its digest changes with an edit, and it names its inputs.
"""

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from enum import Flag, auto
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from xxhash import xxh32_hexdigest

from t2sfsm.saving.program.dataflow import (
    CALLS,
    Called,
    Dataflow,
    Dependency,
    Instance,
    MethodCall,
    Text,
)
from t2sfsm.saving.program.scopes import Program, Scope, Statement, Symbol, iter_targets
from t2sfsm.saving.program.syntax import CONSTRUCTORS
from t2sfsm.saving.program.variables import CellVariable, Variable


class Input(Flag):
    """Something other than the source that determines a value."""

    RANDOM = auto()
    """Random numbers or the clock."""
    ENTROPY = auto()
    """Randomness that the replay of a playthrough does not repeat."""
    FILE = auto()
    """The contents or the path of a file."""
    ENVIRONMENT = auto()
    """The command line, the environment, settings or devices."""
    SET_ORDER = auto()
    """The iteration order of a set, which varies between processes."""
    UNKNOWN = auto()
    """Another package, or code whose source is not available."""


_FRAME_METHODS = frozenset({"step", "tick", "run", "snapshot", "restore", "save", "load"})
_ENTITY_BASES = "Actor", "Scene", "Sprite"
_NO_INPUT = Input(0)
_PATHS_BY_INPUT = frozendict(
    {
        Input.RANDOM: "random",
        Input.RANDOM | Input.ENTROPY: """random.Random random.SystemRandom random.seed
            secrets uuid time numpy.random os.urandom os.getpid builtins.id
            builtins.hash datetime.date.today datetime.datetime.now datetime.datetime.today
            datetime.datetime.utcnow pygame.time.get_ticks""",
        Input.FILE: """builtins.open builtins.__file__ builtins.__import__ io.open codecs.open os
            pathlib glob shutil tempfile importlib pkgutil inspect zipfile gzip
            configparser gettext platformdirs numpy.load numpy.loadtxt numpy.genfromtxt pytmx sys
            pygame.image.load pygame.font pygame.Font pygame.freetype pygame.mixer pygame.Sound
            t2sfsm.Assets t2sfsm.game.Assets""",
        Input.ENVIRONMENT: """sys.argv sys.stdin os.environ os.getenv builtins.input argparse
            getpass platform locale pygame.display pygame.joystick pygame.system t2sfsm.Settings""",
        Input.FILE | Input.ENVIRONMENT: "sqlite3 shelve dbm",  # The game may write these.
        Input.SET_ORDER: "builtins.set builtins.frozenset",
        _NO_INPUT: "pygame numpy t2sfsm sys.maxsize sys.float_info",
    }
)
_INPUTS = frozendict(
    {path: input_ for input_, paths in _PATHS_BY_INPUT.items() for path in paths.split()}
)


class Origin(NamedTuple):
    """The result of one slice."""

    digest: str
    inputs: Input
    statements: list[Statement]
    file_digest: str = ""
    """A digest of the files that it reads."""

    @property
    def is_external(self) -> bool:
        """Whether the value comes from a file or the environment, and is not random."""
        is_read = bool(self.inputs & (Input.FILE | Input.ENVIRONMENT))
        return is_read and Input.RANDOM not in self.inputs

    def has_literal_name(self, name: object) -> bool:
        """Return whether the slice has `name` as a literal argument or key, which is not random."""
        return any(_has_literal_name(statement, name) for statement in self.statements)


class CodeLocation(NamedTuple):
    """A line in a function, or in a module's top level if `qualname` is empty."""

    module: str
    qualname: str
    line: int


class StartupTrace(NamedTuple):
    """Which user code had run when start-up ended."""

    modules: tuple[str, ...]
    """The modules that were imported."""
    entry_points: tuple[CodeLocation, ...]
    """The call stack that constructed the game, and the function that began the playthrough."""
    end_points: tuple[CodeLocation, ...]
    """The call stack that ran the first frame."""


@lru_cache(maxsize=8)
def _index_sources(sources: frozendict[str, str], packages: frozendict[str, str]) -> Dataflow:
    return Dataflow(Program(sources, packages))


class Origins:
    """Finds the origins of one start-up's values. It parses the source on first use."""

    def __init__(
        self, sources: frozendict[str, str], packages: frozendict[str, str], trace: StartupTrace
    ) -> None:
        self._sources = sources
        self._packages = packages
        self._trace = trace

    @cached_property
    def _dataflow(self) -> Dataflow:
        return _index_sources(self._sources, self._packages)

    @property
    def build_digest(self) -> str:
        """A digest of all user code, which layout and comments do not affect."""
        return self._dataflow.digest

    def iter_file_writes(self) -> Iterator[list[Statement]]:
        """Yield, for each write to a file, the statements that may determine its path."""
        dataflow = self._dataflow
        for expression in dataflow.file_writes:
            roots = [expression]
            for statement in roots:  # A slice omits the locals of gameplay code.
                for item in dataflow.get_dependencies(statement, is_called=False):
                    if isinstance(item, Symbol) and item.scope and item.scope.is_function:
                        roots += set(dataflow.assignments.get(item, ())).difference(roots)
            yield self._create_origin(roots).statements

    def trace_variable(self, variable: Variable, *, is_mutable: bool) -> Origin:
        """Return the origin of a variable. With `is_mutable`, it includes later modifications."""
        if not self._sources.get(variable.module):
            return Origin("", Input.UNKNOWN, [])
        program = self._dataflow.program
        roots: list[Dependency] = []
        for scope in program.find_scopes(variable.module, variable.qualname):
            symbol: object = Symbol(scope, variable.key)
            if isinstance(variable, CellVariable):
                symbol = program.resolve(ast.Name(variable.key), scope)
            elif not isinstance(variable.holder, dict | type):
                roots.append(Called(scope))  # a cached function, or an enum's members
            if isinstance(symbol, Symbol):
                roots += self._iter_writes(symbol, is_mutable=is_mutable)
        return self._create_origin(roots)

    def is_alias(self, variable: Variable) -> bool:
        """Return whether a variable is assigned in a loop, or from a part of another variable."""
        for scope in self._dataflow.program.find_scopes(variable.module, variable.qualname):
            for statement in self._dataflow.assignments.get(Symbol(scope, variable.key), ()):
                nodes = (header.node for header in (statement, *statement.conditions))
                value = source = getattr(statement.node, "value", None)
                while isinstance(source, ast.Attribute | ast.Subscript):
                    source = source.value
                is_part = isinstance(source, ast.Name) and source is not value
                if statement.scope is scope and (is_part or ast.comprehension in map(type, nodes)):
                    return True
        return False

    def is_imported(self, variable: Variable) -> bool:
        """Return whether a module imports a variable from another one."""
        program = self._dataflow.program
        scopes = program.find_scopes(variable.module, variable.qualname)
        return any(program.resolve_import(Symbol(scope, variable.key)) for scope in scopes)

    def trace_field(self, cls: type, name: str) -> Origin:
        """Return the origin of the initial values of a field of `cls`."""
        return self._create_origin(self._get_field_symbols(cls, name))

    def trace_key(self, cls: type, name: str, key: str) -> Origin:
        """Return the origin of one key of a dict field: the writes that name it, or else all."""
        symbols = self._get_field_symbols(cls, name)
        writes = (item for symbol in symbols for item in self._iter_writes(symbol, is_mutable=True))
        naming = [
            item for item in writes if isinstance(item, Statement) and _has_literal_name(item, key)
        ]
        return self._create_origin(naming or symbols)

    def trace_instances(self, cls: type) -> Origin:
        """Return what determines how many instances of `cls` start-up creates, and their names."""
        constructions = Symbol(None, cls.__name__ + CALLS)
        if not any(self._iter_writes(constructions, is_mutable=False)):
            constructions = Symbol(None, CALLS)
        names = self._get_field_symbols(cls, "name") + self._get_field_symbols(cls, "id")
        return self._create_origin([constructions, *names])

    def trace_placement(self, classes: Iterable[type]) -> Origin:
        """Return what determines the scenes and groups of the instances of `classes`."""
        statements = list(self._dataflow.placements)
        for cls in classes:
            sites = self._dataflow.assignments.get(Symbol(None, cls.__name__ + CALLS), ())
            statements += map(self._dataflow.parents.__getitem__, sites)
        return self._create_origin(filter(self._startup_statements.__contains__, statements))

    def is_constructed_at_runtime(self, cls: type) -> bool:
        """Return whether code that start-up does not run constructs `cls`."""
        sites = self._dataflow.assignments.get(Symbol(None, cls.__name__ + CALLS), ())
        return any(self._dataflow.parents[site] not in self._startup_statements for site in sites)

    def _get_field_symbols(self, cls: type, name: str) -> list[Symbol]:
        symbols = [Symbol(None, f".{name}")]
        for base in cls.__mro__:
            for scope in self._dataflow.program.find_scopes(base.__module__, base.__qualname__):
                symbols += [Symbol(scope, f".{name}"), Symbol(scope, name)]
        return symbols

    def _create_origin(self, roots: Iterable[Dependency]) -> Origin:
        dependencies = self._traverse(roots, follows_writes=True)
        statements = [item for item in dependencies if isinstance(item, Statement)]
        statements += [item.statement for item in dependencies if isinstance(item, Text)]
        inputs = _NO_INPUT
        for path in dependencies:
            if isinstance(path, str) and path not in self._sources:
                inputs |= _classify_path(path)
        digests = sorted(statement.digest for statement in statements)
        return Origin(xxh32_hexdigest("".join(digests).encode()), inputs, statements)

    @cached_property
    def _startup_statements(self) -> set[Dependency]:
        """The statements that start-up can reach, without those that belong to gameplay."""
        program = self._dataflow.program
        roots: list[Dependency] = []
        for scope in program.scopes.values():
            if scope.module in self._trace.modules and not scope.is_function:
                roots += self._get_statements(scope)
        for module, qualname, _ in self._trace.entry_points:
            roots += map(Called, program.find_scopes(module, qualname))
        return set(self._traverse(roots, follows_writes=False))

    def _get_statements(self, scope: Scope) -> list[Statement]:
        """Return the statements of `scope` that precede the first frame.

        Gameplay begins with the outermost statement that runs the frame and does not also
        construct the game, which is typically the main loop.
        """
        entry_lines = _get_lines(self._trace.entry_points, scope)
        end_lines = _get_lines(self._trace.end_points, scope)
        if not end_lines:
            return scope.statements
        # Using the first line that could end start-up gives a save and a load the same result.
        end_line = min(end_lines + _find_game_calls(scope, entry_lines))
        limit = end_line + 1
        for node in ast.walk(scope.node):
            if isinstance(node, ast.stmt) and node is not scope.node:
                lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
                if end_line in lines and not any(line in lines for line in entry_lines):
                    limit = min(limit, node.lineno)
        return [statement for statement in scope.statements if statement.line < limit]

    def _traverse(self, roots: Iterable[Dependency], *, follows_writes: bool) -> list[Dependency]:
        """Return `roots` and their transitive dependencies."""
        pending = list(dict.fromkeys(roots))
        visited = set(pending)
        classes: list[Scope] = []
        method_names: list[str] = []
        for current in pending:
            successors: Iterable[Dependency] = ()
            match current:
                case Statement():
                    successors = self._iter_statement_dependencies(current)
                case Symbol() if follows_writes:
                    successors = self._iter_writes(current, is_mutable=True)
                case Called(target):
                    successors = self._iter_call_dependencies(target, follows_writes)
                case Instance(cls):
                    mro = self._dataflow.program.get_mro(cls)
                    classes += mro
                    successors = _iter_method_calls(mro, method_names)
                case MethodCall(name):
                    method_names.append(name)
                    successors = _iter_method_calls(classes, [name])
            for successor in successors:
                if successor not in visited:
                    visited.add(successor)
                    pending.append(successor)
        return pending

    def _iter_statement_dependencies(self, statement: Statement) -> Iterator[Dependency]:
        yield from statement.conditions
        if statement not in self._dataflow.call_sites:
            yield from self._dataflow.get_dependencies(statement, is_called=False)

    def _iter_call_dependencies(
        self, target: Scope | Symbol, follows_writes: bool
    ) -> Iterator[Dependency]:
        dataflow = self._dataflow
        if target == Symbol(None, CALLS):  # The callee may be any stored function.
            for statement, function in dataflow.function_values:
                if function.is_class or (follows_writes and statement in self._startup_statements):
                    yield Called(function)
        elif isinstance(target, Symbol):
            yield from (target, MethodCall("__call__"))
            is_parameter = target.scope is not None and target.name in target.scope.parameters
            if (is_parameter and target.name != "cls") or target in dataflow.mutations:
                yield Called(Symbol(None, CALLS))
            for statement in dataflow.assignments.get(target, ()):
                if statement.scope is target.scope:
                    yield from dataflow.get_dependencies(statement, is_called=True)
        elif target.is_class:
            yield Instance(target)
            if follows_writes and dataflow.program.has_library_base(target, _ENTITY_BASES):
                return  # Its fields are state, and have origins of their own.
            for cls in dataflow.program.get_mro(target):
                yield from cls.statements
                yield from _iter_method_calls([cls], CONSTRUCTORS)
        elif dataflow.program.is_script(target):
            return  # Calling a script only creates a state. Its body is gameplay.
        elif not follows_writes:
            yield from self._get_statements(target)
        else:
            yield from self._iter_body_dependencies(target)

    def _iter_body_dependencies(self, function: Scope) -> Iterator[Dependency]:
        """Yield a function's text and what it uses, without the arguments of its other callers."""
        for statement in function.statements:
            yield Text(statement)
            for item in self._dataflow.get_dependencies(statement, is_called=False):
                if not isinstance(item, Symbol) or not _is_local(item, function):
                    yield item

    def _iter_writes(self, symbol: Symbol, *, is_mutable: bool) -> Iterator[Dependency]:
        """Yield the start-up statements that write `symbol`, and the calls that lead to them."""
        dataflow = self._dataflow
        imported = dataflow.program.resolve_import(symbol)
        if isinstance(imported, Symbol):
            yield from self._iter_writes(imported, is_mutable=is_mutable)
        elif isinstance(imported, str):
            yield imported
        statements = list(dataflow.assignments.get(symbol, ()))
        aliases = [symbol] * is_mutable
        for alias in aliases:
            statements += dataflow.mutations.get(alias, ())
            aliases += (item for item in dataflow.aliases.get(alias, ()) if item not in aliases)
        for statement in statements:
            scope = statement.scope
            is_field = symbol.name.startswith(".")
            in_constructor = scope.qualname.endswith(CONSTRUCTORS)
            if dataflow.parents.get(statement, statement) in self._startup_statements:
                yield statement
                is_local = symbol.scope is not None and symbol.scope.is_function
                if not is_field and (symbol.name == CALLS or not is_local):
                    yield Symbol(scope, CALLS)
            elif in_constructor and (is_field or scope is symbol.scope):
                yield statement


def _has_literal_name(statement: Statement, name: object) -> bool:
    """Return whether `statement` passes or assigns `name`, or has it as a keyword or a key."""
    candidates: list[Any] = [statement.node, getattr(statement.node, "value", None)]
    for node in ast.walk(statement.node):
        match node:
            case ast.keyword(keyword) if keyword == name:
                return True
            case ast.Subscript():
                candidates.append(node.slice)
            case ast.Dict():
                candidates += node.keys
    return any(isinstance(node, ast.Constant) and node.value == name for node in candidates)


def _is_local(symbol: Symbol, function: Scope) -> bool:
    """Return whether `symbol` is a variable of `function`, or a field of its receiver."""
    return symbol.scope is function or symbol.name.startswith(".")


def _iter_method_calls(classes: list[Scope], names: Sequence[str]) -> Iterator[Called]:
    return (Called(cls.children[name]) for cls in classes for name in names if name in cls.children)


def _find_game_calls(scope: Scope, entry_lines: list[int]) -> list[int]:
    """Return the lines of `scope` that step, save or load the game that `entry_lines` assign."""
    statements = (statement for statement in scope.statements if statement.line in entry_lines)
    names = {getattr(target, "id", "") for item in statements for target in iter_targets(item.node)}
    lines = []
    for node in ast.walk(scope.node):
        match node:
            case ast.Call(ast.Attribute(ast.Name(name), method)) if name in names:
                if method in _FRAME_METHODS and node.lineno > max(entry_lines):
                    lines.append(node.lineno)
    return lines


def _get_lines(locations: Iterable[CodeLocation], scope: Scope) -> list[int]:
    key = scope.module, scope.qualname
    return [location.line for location in locations if location[:2] == key]


def _classify_path(path: str) -> Input:
    """Return the input that the longest known prefix of a dotted `path` stands for."""
    prefix = path
    while prefix and prefix not in _INPUTS:
        prefix = prefix.rpartition(".")[0]
    if prefix:
        return _INPUTS[prefix]
    if path.partition(".")[0] in sys.stdlib_module_names:
        return _NO_INPUT
    return Input.UNKNOWN
