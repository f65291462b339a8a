"""Type inference for variables, enum cases and unregistered functions."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from t2sfsm.yarn.compiler import tree
from t2sfsm.yarn.compiler.functions import NODE_QUERY_SIGNATURES, SIGNATURES, Signature
from t2sfsm.yarn.compiler.tree import Expression, Program, get_constant
from t2sfsm.yarn.compiler.unification import (
    Type,
    TypeVariable,
    describe_type,
    make_type,
    resolve_type,
    unify_types,
)
from t2sfsm.yarn.compiler.values import BOOL, NUMBER, STRING, TYPE_NAMES, Value
from t2sfsm.yarn.errors import Report

_DEFAULT_VALUES: frozendict[str, Value] = frozendict({NUMBER: 0.0, STRING: "", BOOL: False})
_ADDABLE_TYPES = frozenset({NUMBER, STRING})
# The operand type and result type of each operator that is not generic.
_OPERATOR_TYPES = frozendict(
    dict.fromkeys(("-", "*", "/", "%", "negate"), (NUMBER, NUMBER))
    | dict.fromkeys(("<", "<=", ">", ">="), (NUMBER, BOOL))
    | dict.fromkeys(("and", "or", "xor", "not"), (BOOL, BOOL))
)


def infer_types(program: Program, signatures: Mapping[str, Signature], report: Report) -> None:
    """Fill in the variables of `program`, the types of its calls and the values of enum cases."""
    checker = _TypeChecker(program, {**signatures, **SIGNATURES}, report)
    for declaration in program.declarations:
        checker.check_declaration(declaration)
    for node in program.nodes:
        checker.check_guard(node.guard)
        for statement in node.statements:
            checker.check_statement(statement)
    checker.check_arguments()
    checker.store_results()


class _Argument(NamedTuple):
    expression: Expression
    actual_type: Type
    parameter_type: Type
    function_name: str


class _TypeChecker:
    def __init__(self, program: Program, signatures: dict[str, Signature], report: Report) -> None:
        self.program = program
        self.signatures = signatures
        self.report = report
        # A line with a syntax error might have determined the types of these variables.
        self.unparsed_names = {
            name
            for diagnostic in report.diagnostics
            for name in re.findall(r"\$\w+", diagnostic.source)
        }
        self.variables: dict[str, tuple[Type, Expression]] = {}  # the type and the first use
        self.declared_values: dict[str, Expression] = {}
        self.assigned_names: set[str] = set()  # by `declare` or `set`
        # An unregistered function may be variadic, so each arity has its own parameter types.
        self.inferred_parameters: dict[tuple[str, int], list[Type]] = {}
        self.inferred_results: dict[str, Type] = defaultdict(TypeVariable)
        self.first_calls: dict[str, Expression] = {}
        self.arguments: list[_Argument] = []
        self.cases: list[tuple[Expression, Type]] = []
        self.calls: list[tuple[Expression, Type]] = []
        self.enums_by_case: dict[str, frozenset[str]] = defaultdict(frozenset)
        for enum in program.enums.values():
            for case in enum.cases:
                self.enums_by_case[case] |= {enum.name}

    def add_error(self, expression: Expression, message: str) -> TypeVariable:
        """Report an error, and return an unconstrained type so that it causes no further one."""
        self.report.add_error(expression.source_line, expression.offset, message)
        return TypeVariable()

    def require_type(self, expression: Expression, expected: Type, subject: str) -> None:
        actual = self.infer_type(expression)
        if actual != expected and not unify_types(expected, actual):
            self.report_mismatch(expression, expected, actual, subject)

    def report_mismatch(
        self, expression: Expression, expected: Type, actual: Type, subject: str
    ) -> None:
        message = f"{subject} needs {describe_type(expected)}, but this is {describe_type(actual)}."
        if resolve_type(expected) in _DEFAULT_VALUES:
            message += f" Convert it with {resolve_type(expected)}(…)."
        self.add_error(expression, message)

    def check_declaration(self, declaration: tree.Declaration) -> None:
        variable, value = declaration.variable, declaration.value
        first_value = self.declared_values.setdefault(variable.name, value)
        if first_value is not value:
            message = f"{variable.name} is also declared at {first_value.source_line}."
            self.add_error(variable, message)
            return
        self.assigned_names.add(variable.name)
        if value.kind != "case" and get_constant(value) is None:
            self.program.smart_variables[variable.name] = value
        if declaration.type is not None:
            self.check_declared_type(variable, declaration.type)
        self.require_type(value, self.infer_type(variable), variable.name)

    def check_declared_type(self, variable: Expression, type_name: str) -> None:
        primitive_name = type_name.lower().replace("boolean", BOOL)
        if type_name in self.program.enums:
            self.require_type(variable, type_name, "This declaration")
        elif primitive_name in _DEFAULT_VALUES:
            self.require_type(variable, primitive_name, "This declaration")
        else:
            hint = self.report.suggest_name(type_name, [*_DEFAULT_VALUES, *self.program.enums])
            self.add_error(variable, f"{type_name} is not number, string, bool or an enum.{hint}")

    def check_guard(self, guard: tree.Guard | None) -> None:
        if guard is not None:
            for condition in guard.conditions:
                self.require_type(condition, BOOL, "A condition")

    def check_statement(self, statement: tree.Statement) -> None:
        for line in tree.get_lines(statement):
            self.check_guard(line.guard)
            for value in line.values:
                self.infer_type(value)
        match statement:
            case tree.Branching():
                for branch in statement.branches:
                    self.check_guard(branch.guard)
            case tree.Assignment():
                self.check_assignment(statement)
            case tree.Jump():
                self.require_type(statement.target, STRING, "A destination")
            case tree.CallStatement():
                self.infer_type(statement.call)
            case tree.HostCommand():
                for part in statement.parts:
                    if isinstance(part, Expression):
                        self.infer_type(part)

    def check_assignment(self, assignment: tree.Assignment) -> None:
        variable, name = assignment.variable, assignment.variable.name
        self.assigned_names.add(name)
        if name in self.program.smart_variables:
            location = self.program.smart_variables[name].source_line
            self.add_error(variable, f"{name} is computed at {location}, so it cannot be set.")
        self.require_type(assignment.value, self.infer_type(variable), name)

    def infer_type(self, expression: Expression) -> Type:
        kind = expression.kind
        if kind == "constant":
            return TYPE_NAMES[type(expression.value)]
        if kind == "variable":
            if expression.name not in self.variables:
                self.variables[expression.name] = TypeVariable(), expression
            return resolve_type(self.variables[expression.name][0])
        if kind == "operator":
            return self.infer_operator_type(expression)
        if kind == "case":
            return self.infer_case_type(expression)
        return self.infer_call_type(expression)

    def infer_operator_type(self, expression: Expression) -> Type:
        name, operands = expression.name, expression.operands
        if name in _OPERATOR_TYPES:
            operand_type, result_type = _OPERATOR_TYPES[name]
            for operand in operands:
                self.require_type(operand, operand_type, name.replace("negate", "-"))
            return result_type
        left_type = self.infer_type(operands[0])
        is_addition = name == "+"
        needs_constraint = is_addition and left_type != NUMBER
        if needs_constraint and not unify_types(left_type, TypeVariable(_ADDABLE_TYPES)):
            self.infer_type(operands[1])
            message = f"+ joins numbers or strings, not {describe_type(left_type)}."
            return self.add_error(expression, message)
        self.require_type(operands[1], left_type, f"To match its left operand, {name}")
        if is_addition:
            return left_type
        return BOOL

    def infer_case_type(self, expression: Expression) -> Type:
        enums = self.program.enums
        enum_name, _, case = expression.name.partition(".")
        if not enum_name:
            if case not in self.enums_by_case:
                hint = self.report.suggest_name(case, self.enums_by_case)
                return self.add_error(expression, f"No enum has the case {case}.{hint}")
            case_type = make_type(self.enums_by_case[case])
        elif enum_name not in enums:
            hint = self.report.suggest_name(enum_name, enums)
            return self.add_error(expression, f"There is no enum {enum_name}.{hint}")
        elif case not in enums[enum_name].cases:
            hint = self.report.suggest_name(case, enums[enum_name].cases)
            return self.add_error(expression, f"{enum_name} has no case {case}.{hint}")
        else:
            case_type = enum_name
        self.cases.append((expression, case_type))
        return case_type

    def infer_call_type(self, call: Expression) -> Type:
        signature = self.signatures.get(call.name)
        if signature is None:
            new_types: list[Type] = [TypeVariable() for _ in call.operands]
            key = call.name, len(call.operands)
            parameter_types = self.inferred_parameters.setdefault(key, new_types)
            return_type = self.inferred_results[call.name]
            first_call = self.first_calls.setdefault(call.name, call)
            if len(first_call.operands) != len(call.operands):
                self.program.arity_conflicts.append((call, first_call))
        else:
            parameter_types = self.match_parameters(call, signature)
            return_type = signature.return_type or TypeVariable()
        for argument, parameter_type in zip(call.operands, parameter_types, strict=True):
            actual_type = self.infer_type(argument)
            self.arguments.append(_Argument(argument, actual_type, parameter_type, call.name))
        if call.name in NODE_QUERY_SIGNATURES and len(call.operands) == 1:
            self.check_node_name(call.operands[0])
        self.calls.append((call, return_type))
        return return_type

    def match_parameters(self, call: Expression, signature: Signature) -> list[Type]:
        """Return the parameter type for each argument of `call`, and report a wrong count."""
        argument_count = len(call.operands)
        type_names: Sequence[str | None] = signature.parameter_types
        required_count = len(type_names) - signature.optional_count
        if signature.is_variadic:
            type_names = [*type_names, *[type_names[-1]] * argument_count]
        expected_count = min(max(argument_count, required_count), len(type_names))
        if argument_count != expected_count:
            noun = "argument" if argument_count == 1 else "arguments"
            message = f"{call.name} has {argument_count} {noun} here, but takes {expected_count}."
            self.add_error(call, message)
            type_names = [None] * argument_count
        return [type_name or TypeVariable() for type_name in type_names[:argument_count]]

    def check_node_name(self, argument: Expression) -> None:
        name, entry_points = argument.value, self.program.entry_points
        if argument.kind == "constant" and isinstance(name, str) and name not in entry_points:
            message = f"There is no node {name}.{self.report.suggest_name(name, entry_points)}"
            self.report.add_warning(argument.source_line, argument.offset, message)

    def get_raw_type(self, resolved: Type) -> str | None:
        """Return the type of an enum's raw values, or None if `resolved` is not an enum."""
        if isinstance(resolved, TypeVariable) or resolved not in self.program.enums:
            return None
        raw_value = next(iter(self.program.enums[resolved].cases.values()))
        return TYPE_NAMES[type(raw_value)]

    def check_arguments(self) -> None:
        """Unify arguments with parameters: primitives first, then enums, then type variables.

        This runs last and in that order because an enum converts to its raw type.
        """

        def get_priority(argument: _Argument) -> int:
            resolved = resolve_type(argument.actual_type)
            if isinstance(resolved, TypeVariable):
                return 2
            return resolved in self.program.enums

        for expression, actual, expected, name in sorted(self.arguments, key=get_priority):
            converted = actual
            raw_type = self.get_raw_type(resolve_type(actual))
            if raw_type is not None and raw_type in (STRING, resolve_type(expected)):
                converted = raw_type
            if not unify_types(expected, converted):
                self.report_mismatch(expression, expected, actual, f"{name}()")

    def store_results(self) -> None:
        for call, return_type in self.calls:
            self.program.calls.append(call)
            resolved = resolve_type(return_type)
            if isinstance(resolved, str):
                call.type = resolved
        for expression, case_type in self.cases:
            self.store_case_value(expression, resolve_type(case_type))
        for name, (variable_type, first_use) in self.variables.items():
            self.store_variable(name, resolve_type(variable_type), first_use)

    def store_case_value(self, expression: Expression, resolved: Type) -> None:
        case = expression.name.partition(".")[2]
        if isinstance(resolved, str):
            expression.value = self.program.enums[resolved].cases[case]
        else:
            choices = " or ".join(f"{name}.{case}" for name in sorted(resolved.candidates))
            self.add_error(expression, f".{case} is ambiguous. Write {choices}.")

    def store_variable(self, name: str, resolved: Type, first_use: Expression) -> None:
        suggestion = self.suggest_variable(name)
        if isinstance(resolved, str):
            if suggestion:
                message = f"{name} is never declared.{suggestion}"
                self.report.add_warning(first_use.source_line, first_use.offset, message)
            self.program.variable_types[name] = resolved
            if name not in self.program.smart_variables:
                self.program.initial_values[name] = self.get_initial_value(name, resolved)
        elif name not in self.unparsed_names:
            hint = suggestion or f" Declare it: <<declare {name} = 0>>."
            if name in self.declared_values:
                hint = " Add `as number`, `as string` or `as bool` to its declaration."
            self.add_error(first_use, f"The type of {name} cannot be inferred.{hint}")

    def suggest_variable(self, name: str) -> str:
        """Return a suggestion if `name` is undeclared and resembles another variable."""
        if name in self.declared_values or name in self.unparsed_names:
            return ""
        if name in self.assigned_names:
            return self.report.suggest_name(name, self.declared_values)
        return self.report.suggest_name(name, self.assigned_names)

    def get_initial_value(self, name: str, type_name: str) -> Value:
        if name in self.declared_values:
            expression = self.declared_values[name]
            constant = get_constant(expression)
            if constant is None:  # an enum case
                return expression.value
            return constant
        if type_name in _DEFAULT_VALUES:
            return _DEFAULT_VALUES[type_name]
        return next(iter(self.program.enums[type_name].cases.values()))
