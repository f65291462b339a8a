"""What the source of a user class says about the fields of its instances."""

import ast
import builtins
import dataclasses
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any, NamedTuple

from pygame import Color, FRect, Rect, Vector2, Vector3
from pygame.sprite import Group, Sprite

from t2sfsm.registry import is_ours
from t2sfsm.saving.program.syntax import CONSTRUCTORS, parse
from t2sfsm.saving.program.variables import find_used_names, iter_wrapped_functions
from t2sfsm.stage import Actor

type Factory = Callable[[], Any] | None
"""Creates the initial value of a field. It is None if that depends on the instance."""

_UNKNOWN = sentinel("_UNKNOWN")
_VALUE_TYPES = (
    *(list, dict, set, frozenset, tuple, deque, defaultdict, Counter),
    *(Vector2, Vector3, Rect, FRect, Color, Group),
)
_PURE_SYNTAX = (
    *(ast.Constant, ast.List, ast.Tuple, ast.Set, ast.Dict, ast.Subscript, ast.keyword, ast.Load),
    *(ast.BinOp, ast.UnaryOp, ast.operator, ast.unaryop),
)


class ClassFields(NamedTuple):
    """The fields of one class."""

    known: frozenset[str]
    """Every field that the class declares, or that one of its methods assigns."""
    required: dict[str, Factory]
    """The fields that every new instance has."""


def find_class_fields(cls: type, sources: Mapping[str, str]) -> ClassFields:
    """Return the fields of `cls`, without those of its library bases, which declare their keys."""
    known: set[str] = set()
    methods: dict[str, list[_Method]] = defaultdict(list)
    for base in reversed(cls.__mro__[:-1]):
        package = str(base.__module__).partition(".")[0]
        if is_ours(base.__module__) or package in ("pygame", "typing"):
            continue
        for name, member in list(vars(base).items()):
            if isinstance(member, MemberDescriptorType) or not hasattr(type(member), "__get__"):
                known.add(name)
            else:
                methods[name] += _iter_methods(member, base, sources)
    required = dict(_iter_declared_fields(cls))
    known.update(required, getattr(cls, "__dataclass_fields__", ()))
    for overrides in methods.values():
        for method in overrides:
            known.update(method.iter_assigned_fields(method.node))
    for constructor in CONSTRUCTORS:
        required.update(_iter_required_fields(constructor, methods, ()))
    for method in methods["after_load"]:
        for name in method.iter_assigned_fields(method.node):
            required.pop(name, None)
    return ClassFields(frozenset(name for name in known if not name.startswith("__")), required)


def _iter_declared_fields(cls: Any) -> Iterator[tuple[str, Factory]]:
    """Yield the fields of a dataclass or named tuple."""
    defaults = dict(getattr(cls, "_field_defaults", {}))
    names: list[str] = []
    if issubclass(cls, tuple):
        names += getattr(cls, "_fields", ())
    if dataclasses.is_dataclass(cls):
        for field in dataclasses.fields(cls):
            if field.default_factory is not dataclasses.MISSING:
                yield field.name, field.default_factory
            elif field.default is not dataclasses.MISSING:
                defaults[field.name] = field.default
            elif field.init:
                names.append(field.name)
    yield from dict.fromkeys(names).items()
    for name in defaults:
        yield name, partial(defaults.get, name)


class _Method(NamedTuple):
    node: ast.FunctionDef
    function: Any
    class_name: str
    sources: Mapping[str, str]

    def get_field_name(self, node: ast.AST) -> str | None:
        """Return `x` if `node` is `self.x`."""
        parameters = [*self.node.args.posonlyargs, *self.node.args.args]
        match node:
            case ast.Attribute(ast.Name(receiver), name) if parameters:
                if receiver != parameters[0].arg:
                    return None
                if name.startswith("__") and not name.endswith("__"):
                    return f"_{self.class_name.lstrip('_')}{name}"
                return name
        return None

    def iter_assigned_fields(self, tree: ast.AST) -> Iterator[str]:
        """Yield the fields that `tree`, a part of this method, assigns."""
        stores = (node for node in ast.walk(tree) if type(getattr(node, "ctx", 0)) is ast.Store)
        return filter(None, map(self.get_field_name, stores))

    def iter_factories(self, target: ast.expr, value: Any) -> Iterator[tuple[str, Factory]]:
        """Yield each field that `target = value` assigns. `value` is None if it is not known."""
        name = self.get_field_name(target)
        if isinstance(target, ast.Tuple | ast.List):
            values = getattr(value, "elts", ())
            if len(values) != len(target.elts):
                values = [None] * len(target.elts)
            for element, element_value in zip(target.elts, values, strict=True):
                yield from self.iter_factories(element, element_value)
        elif name and value is not None and all(map(self._is_pure, ast.walk(value))):
            code = compile(ast.Expression(value), self.function.__code__.co_filename, "eval")
            yield name, partial(eval, code, self.function.__globals__)
        elif name:
            yield name, None

    def _is_pure(self, node: ast.AST) -> bool:
        """Return whether `node` is a literal, a global, or a call of a class that is no entity."""
        if isinstance(node, ast.Name | ast.Attribute):
            return self._resolve(node) is not _UNKNOWN
        if isinstance(node, ast.Call):
            callee = self._resolve(node.func)
            if not isinstance(callee, type):
                return False
            is_component = callee.__module__ in self.sources and not issubclass(
                callee, Actor | Sprite
            )
            return callee in _VALUE_TYPES or is_ours(callee.__module__) or is_component
        return isinstance(node, _PURE_SYNTAX)

    def _resolve(self, node: ast.AST) -> Any:
        code = self.function.__code__
        global_names = find_used_names(code)[0].difference(code.co_varnames, code.co_cellvars)
        match node:
            case ast.Name(name) if name in global_names:
                return self.function.__globals__.get(name, getattr(builtins, name, _UNKNOWN))
            case ast.Attribute(base, name) if isinstance(self._resolve(base), ModuleType | type):
                return getattr(self._resolve(base), name, _UNKNOWN)
        return _UNKNOWN


def _iter_methods(member: object, cls: type, sources: Mapping[str, str]) -> Iterator[_Method]:
    for function in iter_wrapped_functions(member):
        if isinstance(function, FunctionType):
            source = sources.get(function.__globals__.get("__name__", ""), "")
            code = function.__code__
            node = _index_functions(source).get((code.co_name, code.co_firstlineno))
            if node is not None:
                yield _Method(node, function, cls.__name__, sources)


def _iter_required_fields(
    name: str, methods: dict[str, list[_Method]], callers: tuple[str, ...]
) -> Iterator[tuple[str, Factory]]:
    """Yield what the top-level statements of a method assign, also through other methods."""
    if name in callers:
        return
    for method in methods.get(name, ()):
        for statement in method.node.body:
            match statement:
                case ast.Assign(targets, value):
                    for target in targets:
                        yield from method.iter_factories(target, value)
                case ast.AnnAssign(target, value=ast.expr() as value):
                    yield from method.iter_factories(target, value)
                case ast.Expr(ast.Call(callee)):
                    callee_name = method.get_field_name(callee) or ""
                    yield from _iter_required_fields(callee_name, methods, (*callers, name))
                case _:  # A conditional or augmented assignment makes the value unknown.
                    yield from dict.fromkeys(method.iter_assigned_fields(statement)).items()


@lru_cache(maxsize=256)
def _index_functions(source: str) -> dict[tuple[str, int], ast.FunctionDef]:
    """Return the functions of a module by name and first line, as their code objects give them."""
    functions = {}
    pending: list[Any] = [parse(source)]
    for node in pending:
        # Visiting only statements takes a tenth of the time of `ast.walk`.
        for block in ("body", "orelse", "finalbody", "handlers", "cases"):
            pending += getattr(node, block, ())
        if isinstance(node, ast.FunctionDef):
            first_line = min([node.lineno, *(item.lineno for item in node.decorator_list)])
            functions[node.name, first_line] = node
    return functions
