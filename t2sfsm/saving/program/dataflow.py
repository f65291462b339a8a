"""Which statements write each variable, field and parameter of the user's program.

Besides variables, a `Symbol` can be:

| Symbol | Written by |
|---|---|
| `Symbol(cls, ".hp")` | assignments to `self.hp` in `cls`, or to any `obj.hp` if `cls` is None |
| `Symbol(function, "()")` | the calls of `function`, or of a computed callee if it is None |
| `Symbol(None, "Bat()")` | the calls that construct a class named `Bat` |
"""

import ast
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from xxhash import xxh3_64_hexdigest

from t2sfsm.saving.program.scopes import (
    Conditions,
    Program,
    Scope,
    Statement,
    Symbol,
    Target,
    iter_targets,
    walk_scope,
)
from t2sfsm.saving.program.syntax import CONSTRUCTORS

CALLS = "()"
_COMPREHENSION_TYPES = ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp
# `dict.update` is far more common in start-up code than an actor's, which is gameplay.
_UNRESOLVED_METHOD = "update"
# The modules whose functions call a function that they are passed.
_HIGHER_ORDER_MODULES = "builtins.", "itertools.", "collections.", "functools.reduce"
# The attributes of a game or context that are inputs, unless user code assigns such an attribute.
_LIBRARY_ATTRIBUTES = frozendict(assets="t2sfsm.Assets", settings="t2sfsm.Settings", rng="random")
_LOOKUP_PATHS = "builtins.", "operator.", "functools.partial", "random."
_ELEMENT_FUNCTIONS = "random.choice", "builtins.next", "builtins.min", "builtins.max"
_WRITE_METHODS = frozenset({"write_text", "write_bytes", "touch", "unlink"})
_WRITE_MODE = re.compile(r"[wax][bt+]*|r[bt]?\+[bt]?")


@dataclass(frozen=True)
class Called:
    """A call of a function, a class, or the value of a variable."""

    target: Scope | Symbol


@dataclass(frozen=True)
class MethodCall:
    """A call of a method on an object whose class is not known."""

    name: str


@dataclass(frozen=True)
class Instance:
    """The use of an instance of `cls`, which makes its methods candidates for a `MethodCall`."""

    cls: Scope


@dataclass(frozen=True)
class Text:
    """The text of a statement in a called function, whose dependencies are listed separately."""

    statement: Statement


type Dependency = Statement | Symbol | Called | MethodCall | Instance | Text | str


class Dataflow:
    """An index of the writes in a program. It depends only on the source, so games share it."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.assignments: dict[Symbol, list[Statement]] = defaultdict(list)
        self.mutations: dict[Symbol, list[Statement]] = defaultdict(list)
        """The statements that modify the object that a symbol refers to."""
        self.aliases: dict[Symbol, list[Symbol]] = defaultdict(list)
        """The symbols that refer to a symbol's value, or to a part of it."""
        self.call_sites: set[Statement] = set()
        """The calls whose presence counts, but whose arguments are not dependencies."""
        self.parents: dict[Statement, Statement] = {}
        """The statement that contains each argument or call site."""
        self.function_values: list[tuple[Statement, Scope]] = []
        """The functions and classes that a statement stores or passes, for a later call."""
        self.placements: list[Statement] = []
        """The statements that may add to a scene or a group, other than by constructing a class."""
        self.file_writes: list[Statement] = []
        """The expression that names each written file, which start-up may then read."""
        self.field_names: set[str] = set()
        self._dependencies: dict[tuple[Statement, bool], list[Dependency]] = {}
        self.methods: dict[str, list[Scope]] = defaultdict(list)
        for scope in program.scopes.values():
            for name, child in scope.children.items():
                if scope.is_class:
                    self.methods[name].append(child)
        for scope in program.scopes.values():
            for statement in scope.statements:
                self._index_targets(statement)
                self._index_calls(statement.node, statement, statement.conditions)

    @cached_property
    def digest(self) -> str:
        """A digest of all statements, which layout, comments and docstrings do not affect."""
        scopes = self.program.scopes.values()
        digests = [statement.digest for scope in scopes for statement in scope.statements]
        return xxh3_64_hexdigest("".join(sorted(digests)).encode())

    def _index_targets(self, statement: Statement) -> None:
        node, scope = statement.node, statement.scope
        for target in iter_targets(node):
            symbols = self._get_symbols(target, scope)
            if symbols and not isinstance(target, ast.Subscript):
                assigned = symbols.pop(0)
                self.assignments[assigned].append(statement)
                self.field_names.add(assigned.name)
                source = getattr(node, "value", None)
                if isinstance(node, ast.comprehension):
                    source = ast.Subscript(node.iter, ast.Constant(0))
                if source is not None:
                    self._add_alias(source, scope, assigned)
            for symbol in symbols:
                self.mutations[symbol].append(statement)
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            for symbol in self._get_mutated_symbols(node.value, scope):
                self.mutations[symbol].append(statement)

    def _get_mutated_symbols(self, call: ast.Call, scope: Scope) -> list[Symbol]:
        """Return what a call whose result is unused modifies, other than through parameters."""
        callee = self.program.resolve(call.func, scope)
        is_package_function = isinstance(callee, str) and not callee.startswith("builtins.")
        is_mutator = callee == "builtins.setattr" or getattr(call.func, "attr", "") == "shuffle"
        if call.args and (is_package_function or is_mutator):
            return self._get_symbols(call.args[0], scope)
        if isinstance(call.func, ast.Attribute):
            return self._get_symbols(call.func.value, scope)
        return []

    def _get_symbols(
        self, node: ast.AST, scope: Scope, *, is_indexed: bool = False
    ) -> list[Symbol]:
        """Return the fields and variables on the path to an expression, innermost first.

        With `is_indexed` the path continues to an element, which a shallow copy shares.
        """
        target = self.program.resolve(node, scope)
        if isinstance(target, Symbol):
            return [target]
        match node:
            case ast.Attribute(base, name) if not isinstance(target, str):
                cls = _get_receiver_class(base, scope)
                if cls is not None and _is_class_receiver(base):
                    return [Symbol(cls, name)]
                if cls is not None:
                    return [Symbol(cls, f".{name}")]
                return [Symbol(None, f".{name}"), *self._get_symbols(base, scope)]
            case ast.Subscript(base):
                return self._get_symbols(base, scope, is_indexed=True)
            case ast.Call(function, arguments):
                callee = self.program.resolve(function, scope)
                if isinstance(callee, str) and (is_indexed or callee in _ELEMENT_FUNCTIONS):
                    return [
                        symbol
                        for argument in arguments
                        for symbol in self._get_symbols(argument, scope, is_indexed=True)
                    ]
                if isinstance(function, ast.Attribute) and (is_indexed or function.attr != "copy"):
                    return self._get_symbols(function.value, scope)
        return []

    def _add_alias(self, source: ast.AST, scope: Scope, alias: Symbol) -> None:
        for symbol in self._get_symbols(source, scope):
            self.aliases[symbol].append(alias)

    def _index_calls(self, node: ast.AST, statement: Statement, conditions: Conditions) -> None:
        tests: list[ast.AST] = []
        match node:
            case ast.Lambda() | ast.Name():
                target = self.program.resolve(node, statement.scope)
                if isinstance(target, Scope):
                    self.function_values.append((statement, target))
                return
            case ast.Call(ast.Name("map"), [function, *iterables]):
                tests += iterables
                headers = tuple(Statement(test, statement.scope) for test in tests)
                self._index_call(ast.Call(function, iterables), statement, conditions + headers)
            case ast.Call():
                self._index_call(node, statement, conditions)
            case ast.IfExp(test):
                tests.append(test)
            case _ if isinstance(node, _COMPREHENSION_TYPES):
                tests += node.generators
        conditions += tuple(Statement(test, statement.scope) for test in tests)
        children = list(ast.iter_child_nodes(node))
        if isinstance(node, ast.Call):
            callee = self.program.resolve(node.func, statement.scope)
            if _is_file_write(node):
                path = getattr(node.func, "value", node)
                if isinstance(callee, str):  # It is not a method of a path.
                    path = node
                self.file_writes.append(Statement(path, statement.scope))
            if isinstance(callee, str):  # What a library calls back is gameplay.
                children = [
                    child for child in children if not isinstance(child, ast.Name | ast.Lambda)
                ]
            elif isinstance(callee, Scope):
                children.remove(node.func)
        for child in children:
            self._index_calls(child, statement, conditions)

    def _index_call(self, call: ast.Call, statement: Statement, conditions: Conditions) -> None:
        scope = statement.scope
        callee = self.program.resolve(call.func, scope)
        site = self._create_part(call, statement, conditions)
        self.call_sites.add(site)
        if isinstance(callee, str):
            self.assignments[Symbol(None, callee.rpartition(".")[2] + CALLS)].append(site)
        elif isinstance(callee, Scope) and callee.is_class:
            class_name = callee.qualname.rpartition(".")[2]
            self.assignments[Symbol(None, class_name + CALLS)].append(site)
        elif not isinstance(callee, Scope) and not isinstance(call.func, ast.Attribute):
            computed = self._create_part(call.func, statement, conditions)
            self.assignments[Symbol(None, CALLS)].append(computed)
        if getattr(call.func, "attr", "") in ("add", "__init__"):
            self.placements.append(statement)
        if not call.args and not call.keywords:
            # The text of such a call does not affect what the callee does.
            site = self._create_part(ast.Pass(), statement, conditions)
        for function, parameters in self._find_callees(call, callee, scope):
            self.assignments[Symbol(function, CALLS)].append(site)
            arguments = list(zip(parameters, call.args, strict=False))
            arguments += [(keyword.arg or "", keyword.value) for keyword in call.keywords]
            if function.is_class:  # The arguments of a dataclass are its fields.
                arguments = [(f".{name}", argument) for name, argument in arguments]
            for name, argument in arguments:
                names = {node.id for node in walk_scope(argument) if isinstance(node, ast.Name)}
                loops = (item for item in conditions if names & _get_loop_names([item.node]))
                part = self._create_part(argument, statement, tuple(loops))
                self.assignments[Symbol(function, name)].append(part)
                self._add_alias(argument, scope, Symbol(function, name))

    def _create_part(self, node: ast.AST, parent: Statement, conditions: Conditions) -> Statement:
        part = Statement(node, parent.scope, conditions, parent.line)
        self.parents[part] = parent
        return part

    def _find_callees(
        self, call: ast.Call, callee: Target | None, scope: Scope
    ) -> list[tuple[Scope, list[str]]]:
        """Return each function that `call` may run, with the parameters that it can pass."""
        classes = []
        name = "__init__"
        if isinstance(callee, Scope) and not callee.is_class:
            return [(callee, callee.parameters[callee.parameters[:1] == ["cls"] :])]
        if isinstance(callee, Scope):
            classes = self.program.get_mro(callee)
        elif callee is None and isinstance(call.func, ast.Attribute):
            name = call.func.attr
            cls = _get_receiver_class(call.func.value, scope)
            if cls is not None:
                classes = self.program.get_mro(cls)[isinstance(call.func.value, ast.Call) :]
            elif name != _UNRESOLVED_METHOD:
                return [(method, method.parameters[1:]) for method in self.methods.get(name, ())]
        for cls in classes:
            if name in cls.children:
                return [(cls.children[name], cls.children[name].parameters[1:])]
        if not isinstance(callee, Scope):
            return []
        members = (node for cls in reversed(classes) for node in ast.iter_child_nodes(cls.node))
        fields = [ast.unparse(node.target) for node in members if isinstance(node, ast.AnnAssign)]
        return [(callee, list(dict.fromkeys(fields)))]

    def get_dependencies(self, statement: Statement, *, is_called: bool) -> list[Dependency]:
        """Return what evaluating `statement` uses. With `is_called`, its value is then called."""
        key = statement, is_called
        if key not in self._dependencies:
            # A loop variable takes its value from its own loop, which is a dependency already.
            nodes = [*walk_scope(statement.node), *(header.node for header in statement.conditions)]
            visitor = _DependencyVisitor(
                self, self.program, statement.scope, _get_loop_names(nodes)
            )
            self._dependencies[key] = list(dict.fromkeys(visitor.visit(statement.node, is_called)))
        return self._dependencies[key]


@dataclass
class _DependencyVisitor:
    dataflow: Dataflow
    program: Program
    scope: Scope
    ignored_names: set[str]

    def visit(self, node: ast.AST, is_called: bool) -> Iterator[Dependency]:
        """Yield the dependencies of `node`. A function that is not called is not one of them."""
        if isinstance(getattr(node, "ctx", None), ast.Store):
            if isinstance(node, ast.Subscript):
                yield from self.visit(node.slice, False)
            if isinstance(node, ast.Subscript | ast.Attribute) and isinstance(node.value, ast.Call):
                yield from self.visit(node.value, False)
            return
        if isinstance(node, ast.Name) and node.id in self.ignored_names:
            return
        target = self.program.resolve(node, self.scope)
        if isinstance(target, str):
            yield target
        elif target is not None and is_called:
            yield Called(target)
        elif isinstance(target, Symbol):
            yield target
        elif target is not None:
            if target.is_class and self.program.has_library_base(target, ("Enum", "Flag")):
                yield from target.statements  # Iteration yields its members.
        elif isinstance(node, ast.Attribute):
            yield from self._visit_attribute(node, is_called)
        elif isinstance(node, ast.Call):
            yield from self._visit_call(node)
            callee = self.program.resolve(node.func, self.scope)
            if is_called and isinstance(callee, Scope):  # as with a decorator's factory
                yield from map(Called, callee.children.values())
            is_lookup = not isinstance(callee, str) or callee.startswith(_LOOKUP_PATHS)
            if (
                is_called and is_lookup
            ):  # As with `getattr(obj, name)()`, the result may be any method.
                yield from map(MethodCall, self.dataflow.methods.keys() - set(CONSTRUCTORS))
        else:
            if isinstance(node, ast.Set | ast.SetComp):
                yield "builtins.set"
            for child in ast.iter_child_nodes(node):
                yield from self.visit(child, is_called)

    def _visit_call(self, call: ast.Call) -> Iterator[Dependency]:
        yield from self.visit(call.func, True)
        callee = self.program.resolve(call.func, self.scope)
        calls_arguments = isinstance(callee, str) and callee.startswith(_HIGHER_ORDER_MODULES)
        for argument in [*call.args, *(keyword.value for keyword in call.keywords)]:
            is_function = isinstance(self.program.resolve(argument, self.scope), Scope)
            is_called = calls_arguments and is_function and callee != "builtins.dict"
            yield from self.visit(argument, is_called)

    def _visit_attribute(self, node: ast.Attribute, is_called: bool) -> Iterator[Dependency]:
        base, name = node.value, node.attr
        cls = _get_receiver_class(base, self.scope)
        if cls is not None:
            yield Symbol(None, f".{name}")
            for owner in self.program.get_mro(cls):
                yield from (Symbol(owner, name), Symbol(owner, f".{name}"))
                if name in owner.children and (is_called or _is_property(owner.children[name])):
                    yield Called(owner.children[name])
            if is_called and name not in CONSTRUCTORS:
                yield MethodCall(name)  # A subclass may override it.
                if f".{name}" in self.dataflow.field_names:
                    yield Called(Symbol(None, CALLS))
            return
        if name in _LIBRARY_ATTRIBUTES and f".{name}" not in self.dataflow.field_names:
            yield _LIBRARY_ATTRIBUTES[name]
            return
        if is_called and name != _UNRESOLVED_METHOD:
            yield MethodCall(name)
        yield from self.visit(base, False)


def _is_file_write(call: ast.Call) -> bool:
    name = getattr(call.func, "attr", None) or getattr(call.func, "id", None)
    arguments = [*call.args, *(keyword.value for keyword in call.keywords)]
    modes = (str(node.value) for node in arguments if isinstance(node, ast.Constant))
    return name in _WRITE_METHODS or (name == "open" and any(map(_WRITE_MODE.fullmatch, modes)))


def _get_loop_names(nodes: list[ast.AST]) -> set[str]:
    loops = (node for node in nodes if isinstance(node, ast.comprehension))
    return {getattr(target, "id", "") for loop in loops for target in iter_targets(loop)}


def _get_receiver_class(node: ast.AST, scope: Scope) -> Scope | None:
    """Return the enclosing class if `node` is a method's receiver, its type, or `super()`."""
    method = scope
    while method.parent is not None and method.parent.is_function:
        method = method.parent
    if method.parent is None or not method.parent.is_class:
        return None
    match node:
        case ast.Call(ast.Name("super")):
            return method.parent
        case ast.Name(name) | ast.Call(ast.Name("type"), [ast.Name(name)]):
            if method.parameters[:1] == [name] and "staticmethod" not in _get_decorators(method):
                return method.parent
    return None


def _get_decorators(function: Scope) -> list[str]:
    return list(map(ast.unparse, getattr(function.node, "decorator_list", ())))


def _is_property(function: Scope) -> bool:
    return any(name.endswith("property") for name in _get_decorators(function))


def _is_class_receiver(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) or getattr(node, "id", "") == "cls"
