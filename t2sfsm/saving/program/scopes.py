"""The scopes and statements of user modules, and static name resolution across them."""

import ast
import builtins
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from xxhash import xxh32_hexdigest

from t2sfsm.saving.program.modules import resolve_relative_import
from t2sfsm.saving.program.syntax import parse

_BLOCK_TYPES = ast.stmt, ast.ExceptHandler, ast.match_case
_FUNCTION_TYPES = ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda


@dataclass(eq=False)
class Scope:
    """A module, class body, function or lambda."""

    module: str
    node: ast.AST
    parent: Scope | None = None
    qualname: str = ""
    statements: list[Statement] = field(default_factory=list)
    assigned_names: set[str] = field(default_factory=set)
    nonlocal_names: set[str] = field(default_factory=set)
    imports: dict[str, str] = field(default_factory=dict)
    star_imports: list[str] = field(default_factory=list)
    children: dict[str, Scope] = field(default_factory=dict)

    @property
    def is_class(self) -> bool:
        return isinstance(self.node, ast.ClassDef)

    @property
    def is_function(self) -> bool:
        return isinstance(self.node, _FUNCTION_TYPES)

    @cached_property
    def parameters(self) -> list[str]:
        """The positional parameter names of a function, then the others."""
        if not isinstance(self.node, _FUNCTION_TYPES):
            return []
        spec = self.node.args
        declared = [*spec.posonlyargs, *spec.args, spec.vararg, *spec.kwonlyargs, spec.kwarg]
        return [parameter.arg for parameter in declared if parameter is not None]


@dataclass(eq=False)
class Statement:
    """A simple statement, the header of a compound statement, or an argument expression."""

    node: ast.AST
    scope: Scope
    conditions: tuple[Statement, ...] = ()
    """The headers that decide whether, and how often, it runs."""
    line: int = 0

    @cached_property
    def digest(self) -> str:
        """A digest of its syntax tree, so layout and comments do not affect it."""
        return xxh32_hexdigest(ast.dump(self.node).encode(errors="replace"))


class Symbol(NamedTuple):
    """A variable of `scope`. A `name` that is not an identifier is defined in dataflow.py."""

    scope: Scope | None
    name: str


type Conditions = tuple[Statement, ...]
type Target = Scope | Symbol | str
"""What a name refers to. A string is a dotted path: a module, or a member of another package."""


class Program:
    """All scopes of the user modules."""

    def __init__(self, sources: Mapping[str, str], packages: Mapping[str, str]) -> None:
        """Parse `sources`. `packages` has the `__package__` of each module."""
        self.modules: dict[str, Scope] = {}
        self.scopes: dict[ast.AST, Scope] = {}
        self._packages = packages
        self._mros: dict[Scope, list[Scope]] = {}
        for name, source in sources.items():
            tree = parse(source)
            scope = Scope(name, tree)
            self.modules[name] = self.scopes[tree] = scope
            self._add_block(tree.body, scope, ())

    def _add_block(self, body: list[ast.stmt], scope: Scope, conditions: Conditions) -> None:
        for node in body:
            match node:
                case ast.Import() | ast.ImportFrom():
                    self._add_import(node, scope)
                case ast.Global(names) | ast.Nonlocal(names):
                    scope.nonlocal_names.update(names)
                case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                    self._add_definition(node, scope, conditions)
                case ast.Expr(ast.Constant()) | ast.AnnAssign(value=None) | ast.TypeAlias():
                    pass
                case ast.AnnAssign(target, value=ast.expr() as value):
                    self._add_statement(ast.Assign([target], value), scope, conditions, node.lineno)
                case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if len(targets) == len(
                    values
                ):
                    for element, value in zip(targets, values, strict=True):
                        assignment = ast.Assign([element], value)
                        self._add_statement(assignment, scope, conditions, node.lineno)
                case ast.If(ast.Compare(ast.Name("__name__"))):
                    if scope.module == "__main__":
                        self._add_block(node.body, scope, conditions)
                case _:
                    self._add_compound(node, scope, conditions, node.lineno)

    def _add_compound(self, node: ast.AST, scope: Scope, conditions: Conditions, line: int) -> None:
        children = list(ast.iter_child_nodes(node))
        blocks = [child for child in children if isinstance(child, _BLOCK_TYPES)]
        if not blocks:
            self._add_statement(node, scope, conditions, line)
            return
        headers: list[ast.AST] = [child for child in children if child not in blocks]
        if isinstance(node, ast.For):
            headers = [ast.comprehension(node.target, node.iter, [], 0)]
        for header in headers:
            conditions += (self._add_statement(header, scope, conditions, line),)
        for block in blocks:
            if isinstance(block, ast.stmt):
                self._add_block([block], scope, conditions)
            else:
                self._add_compound(block, scope, conditions, line)

    def _add_statement(
        self, node: ast.AST, scope: Scope, conditions: Conditions, line: int
    ) -> Statement:
        statement = Statement(node, scope, conditions, line)
        scope.statements.append(statement)
        for target in iter_targets(node):
            if isinstance(target, ast.Name):
                scope.assigned_names.add(target.id)
        for child in walk_scope(node):
            if isinstance(child, ast.Lambda):
                self._add_statement(child.body, self._add_scope(child, "<lambda>", scope), (), line)
        return statement

    def _add_definition(
        self,
        node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef,
        scope: Scope,
        conditions: Conditions,
    ) -> None:
        child = self._add_scope(node, node.name, scope)
        scope.children[node.name] = child
        self._add_block(node.body, child, ())
        for decorator in node.decorator_list:
            call = ast.Call(decorator, [ast.Name(node.name)], [])
            self._add_statement(call, scope, conditions, node.lineno)
        if isinstance(node, ast.ClassDef):
            for base in node.bases:  # A definition calls its base's hook, and extends its list.
                hook = ast.Attribute(base, "__init_subclass__")
                call = ast.Call(hook, [ast.Name(node.name)], node.keywords)
                self._add_statement(call, scope, conditions, node.lineno)
                subclasses = ast.Attribute(base, "__subclasses__", ast.Store())
                assignment = ast.Assign([subclasses], ast.Name(node.name))
                self._add_statement(assignment, scope, conditions, node.lineno)
        else:
            for default in filter(None, [*node.args.defaults, *node.args.kw_defaults]):
                self._add_statement(default, child, (), node.lineno)

    def _add_scope(self, node: ast.AST, name: str, parent: Scope) -> Scope:
        prefix = parent.qualname + ".<locals>" * parent.is_function
        scope = Scope(parent.module, node, parent, f"{prefix}.{name}".lstrip("."))
        scope.assigned_names.update(scope.parameters)
        self.scopes[node] = scope
        return scope

    def _add_import(self, node: ast.Import | ast.ImportFrom, scope: Scope) -> None:
        for alias in node.names:
            if isinstance(node, ast.ImportFrom):
                name = "." * node.level + (node.module or "")
                module = resolve_relative_import(name, self._packages[scope.module])
                if alias.name == "*":
                    scope.star_imports.append(module)
                else:
                    scope.imports[alias.asname or alias.name] = f"{module}.{alias.name}"
            elif alias.asname:
                scope.imports[alias.asname] = alias.name
            else:
                package = alias.name.partition(".")[0]
                scope.imports[package] = package

    def find_scopes(self, module: str, qualname: str) -> list[Scope]:
        """Return the scopes of `module` that have `qualname`, which is empty for the module."""
        return self._scopes_by_name.get((module, qualname), [])

    @cached_property
    def _scopes_by_name(self) -> dict[tuple[str, str], list[Scope]]:
        scopes: dict[tuple[str, str], list[Scope]] = {}
        for scope in self.scopes.values():
            scopes.setdefault((scope.module, scope.qualname), []).append(scope)
        return scopes

    def resolve(self, node: ast.AST, scope: Scope) -> Target | None:
        """Return what a name or dotted name refers to, or None if that depends on a value."""
        match node:
            case ast.Name(name):
                return self._resolve_name(name, scope)
            case ast.Lambda():
                return self.scopes[node]
            case ast.Attribute(base, name):
                return self._resolve_member(self.resolve(base, scope), name, ())
        return None

    def _resolve_name(self, name: str, scope: Scope) -> Target:
        current: Scope | None = scope
        while current is not None:
            is_visible = current is scope or not current.is_class
            if is_visible and name not in current.nonlocal_names:
                target = self._find_binding(current, name, ())
                if target is not None:
                    return target
            current = current.parent
        if name == "__file__" or hasattr(builtins, name):
            return f"builtins.{name}"
        return Symbol(self.modules[scope.module], name)

    def _find_binding(self, scope: Scope, name: str, visited: tuple[Symbol, ...]) -> Target | None:
        if name in scope.children:
            return scope.children[name]
        if name in scope.assigned_names:
            return Symbol(scope, name)
        return self.resolve_import(Symbol(scope, name), visited)

    def resolve_import(self, symbol: Symbol, visited: tuple[Symbol, ...] = ()) -> Target | None:
        """Return what an import statement binds `symbol` to. `visited` breaks import cycles."""
        scope, name = symbol
        if scope is None or symbol in visited:
            return None
        visited += (symbol,)
        if name in scope.imports:
            module, _, member = scope.imports[name].rpartition(".")
            if not module:
                return member
            return self._resolve_member(module, member, visited)
        for module in reversed(scope.star_imports):
            if module in self.modules:
                target = self._find_binding(self.modules[module], name, visited)
                if target is not None:
                    return target
            elif _is_exported(module, name):
                return f"{module}.{name}"
        return None

    def _resolve_member(
        self, owner: Target | None, name: str, visited: tuple[Symbol, ...]
    ) -> Target | None:
        if isinstance(owner, Scope) and owner.is_class:
            for cls in self.get_mro(owner):
                if name in cls.children or name in cls.assigned_names:
                    return self._find_binding(cls, name, visited)
            return Symbol(owner, name)
        if not isinstance(owner, str):
            return None
        path = f"{owner}.{name}"
        if owner not in self.modules or path in self.modules:
            return path
        module = self.modules[owner]
        return self._find_binding(module, name, visited) or Symbol(module, name)

    def is_script(self, function: Scope) -> bool:
        """Return whether a function has the `@script` decorator."""
        decorators = getattr(function.node, "decorator_list", ())
        targets = (self.resolve(getattr(node, "func", node), function) for node in decorators)
        return any(target in ("t2sfsm.script", "t2sfsm.states.script") for target in targets)

    def has_library_base(self, cls: Scope, suffixes: tuple[str, ...]) -> bool:
        """Return whether `cls` derives from a library's class whose name has one of `suffixes`."""
        for owner in self.get_mro(cls):
            assert isinstance(owner.node, ast.ClassDef) and owner.parent is not None
            bases = (self.resolve(node, owner.parent) for node in owner.node.bases)
            if any(isinstance(base, str) and base.endswith(suffixes) for base in bases):
                return True
        return False

    def get_mro(self, cls: Scope) -> list[Scope]:
        """Return a class and its bases in user modules, nearest first."""
        if cls in self._mros:
            return self._mros[cls]
        # The entry is stored first, so a base that is looked up through `cls` does not recurse.
        mro = self._mros[cls] = [cls]
        for current in mro:
            assert isinstance(current.node, ast.ClassDef) and current.parent is not None
            for node in current.node.bases:
                base = self.resolve(node, current.parent)
                if isinstance(base, Scope) and base.is_class and base not in mro:
                    mro.append(base)
        return mro


def _is_exported(module: str, name: str) -> bool:
    """Return whether `from module import *` binds `name`."""
    namespace = getattr(sys.modules.get(module), "__dict__", {})
    return name in namespace.get("__all__", namespace)


def walk_scope(node: ast.AST) -> Iterator[ast.AST]:
    """Yield `node` and its descendants, without the contents of lambdas."""
    pending = [node]
    for current in pending:
        yield current
        if not isinstance(current, ast.Lambda | ast.Name | ast.Constant):
            pending += ast.iter_child_nodes(current)


def iter_targets(node: ast.AST) -> Iterator[ast.expr]:
    """Yield each name, attribute and subscript that a statement assigns or deletes."""
    targets: list[ast.expr] = []
    match node:
        case ast.Assign() | ast.Delete():
            targets += node.targets
        case ast.AugAssign() | ast.comprehension() | ast.NamedExpr():
            targets.append(node.target)
        case ast.withitem(optional_vars=ast.expr() as target):
            targets.append(target)
    for target in targets:
        if isinstance(target, ast.Tuple | ast.List):
            targets += target.elts
        elif isinstance(target, ast.Starred):
            targets.append(target.value)
        else:
            yield target
