"""Compiles the code of a generator function into a form that can start, or resume at a `yield`."""

import ast
import re
import warnings
from dataclasses import dataclass
from hashlib import sha256
from types import CodeType
from typing import Any

from t2sfsm.states.scripts.compiler import instrumentation, syntax
from t2sfsm.states.scripts.compiler.expressions import Callee, ResumePoint
from t2sfsm.states.scripts.compiler.lint import Findings, inspect_definition
from t2sfsm.states.scripts.compiler.rewriter import Rewriter
from t2sfsm.states.scripts.compiler.shape import Shape, Statement, StatementReader, encode_shape
from t2sfsm.states.scripts.compiler.source import find_source, get_future_flags
from t2sfsm.states.scripts.runtime import FunctionKind

# An exception in a helper is returned to the run that delegated to it, which raises it again.
_RETURN_FAILURE = """
try: BODY
except _t2_exit: raise
except _t2_base_exception as _t2_error: return _t2_failure(_t2_error)
"""


@dataclass(frozen=True, eq=False)
class CompiledFunction:
    """The rewritten code of a generator function, and the analysis of its source."""

    start_code: CodeType
    """Takes the function's arguments, and returns a generator and the cells of its closure."""
    resume_code: CodeType
    """A generator that takes the parameters, then a yield's number and a dict of locals."""
    variables: tuple[str, ...]
    captured_variables: frozenset[str]
    """The locals that a nested function shares."""
    context_variable: str | None
    """The parameter that receives the context."""
    resume_points: dict[int, ResumePoint]
    callees: dict[str, Callee]
    statements: list[Statement]
    reads_after_yield: dict[int, frozenset[str]]
    shape: Shape
    fingerprint: str
    findings: Findings


def compile_function(
    code: CodeType, kind: FunctionKind, helper_names: tuple[str, ...]
) -> CompiledFunction | None:
    """Rewrite `code`, or return None if its source is unavailable.

    Args:
        code: The code of a generator function.
        kind: How the function is called, and what it yields.
        helper_names: The runtime helpers, which become free variables of the rewritten code.
    """
    source = find_source(code)
    if source is None:
        return None
    definition = source.definition
    if ast.get_docstring(definition) is not None:
        del definition.body[0]
    normalized_source = syntax.dump_normalized([definition.args, definition.body])
    class_name = _get_class_name(code)
    variables = syntax.find_local_names(definition, class_name)
    captured_names = syntax.find_captured_names(definition, class_name)
    captured_variables = frozenset(variables).intersection(code.co_cellvars, captured_names)
    cell_variables = set(captured_variables)
    context_variable = _get_context_variable(code, kind)
    if context_variable is not None:
        cell_variables.add(context_variable)
    reader = StatementReader(definition, variables, class_name)
    findings = inspect_definition(definition)

    rewriter = Rewriter(definition, source.rebound_names, kind is not FunctionKind.ITERATOR)
    body = _rewrite_body(definition, kind, rewriter)
    rewriter.annotate_statements(reader.statements)
    definition.body = _create_prologue(definition, rewriter, variables, cell_variables) + body

    outer_names = (*code.co_freevars, *helper_names)
    _, resume_code = _compile_definition(definition, code, kind, cell_variables, outer_names)
    # A run that starts at the top never resumes, and is a quarter faster without those tests.
    definition = instrumentation.ResumeRemover().visit(definition)
    start_code, _ = _compile_definition(definition, code, kind, cell_variables, outer_names)
    return CompiledFunction(
        start_code=start_code,
        resume_code=resume_code,
        variables=variables,
        captured_variables=captured_variables,
        context_variable=context_variable,
        resume_points=rewriter.resume_points,
        callees=rewriter.callees,
        statements=reader.statements,
        reads_after_yield=reader.reads_after_yield,
        shape=encode_shape(reader.statements),
        fingerprint=sha256(normalized_source.encode()).hexdigest()[:12],
        findings=findings,
    )


def _get_context_variable(code: CodeType, kind: FunctionKind) -> str | None:
    parameters = code.co_varnames[: code.co_argcount]
    match kind, parameters:
        case (FunctionKind.SCRIPT, (name, *_)) | (FunctionKind.SCRIPT_METHOD, (_, name, *_)):
            return str(name)
    return None


def _get_class_name(code: CodeType) -> str:
    """Return the innermost class around a function, which determines how names are mangled."""
    scopes = re.sub(r"\w+\.<locals>\.", "", code.co_qualname).split(".")
    return ["_", *scopes][-2]


def _rewrite_body(
    definition: ast.FunctionDef, kind: FunctionKind, rewriter: Rewriter
) -> list[ast.stmt]:
    if kind is not FunctionKind.ITERATOR:
        instrumentation.check_discarded_calls(definition)
    finalizer = instrumentation.Finalizer(instrumentation.find_call_wrappers(definition))
    module = ast.Module(rewriter.rewrite_block(definition.body), [])
    body: list[ast.stmt] = finalizer.visit(module).body
    if kind is FunctionKind.HELPER:
        body = syntax.expand_statements(_RETURN_FAILURE, definition, BODY=body)
    if kind is not FunctionKind.ITERATOR:
        body += syntax.expand_statements("yield _t2_end", definition)
    return body


def _create_prologue(
    definition: ast.FunctionDef,
    rewriter: Rewriter,
    variables: tuple[str, ...],
    cell_variables: set[str],
) -> list[ast.stmt]:
    """Return the statements that assign the saved locals of a resuming run."""
    names = (*variables, *rewriter.temporaries, *rewriter.optional_temporaries)
    restored_names = [name for name in names if name not in cell_variables]
    lines = [
        *(f"nonlocal {name}" for name in sorted(cell_variables)),
        "_t2_discarded = False",
        *(f"{name} = None" for name in rewriter.optional_temporaries),
        "if _t2_resume:",
        *(f" if {name!r} in _t2_saved: {name} = _t2_saved[{name!r}]" for name in restored_names),
        " _t2_saved = None",
    ]
    return syntax.expand_statements("\n".join(lines), definition)


def _compile_definition(
    definition: ast.FunctionDef,
    original: CodeType,
    kind: FunctionKind,
    cell_variables: set[str],
    outer_names: tuple[str, ...],
) -> tuple[CodeType, CodeType]:
    """Return the code of a function that starts a generator, and the code of that generator.

    `cell_variables` belong to the starting function, so that a load can give the generator other
    cells for them. A class around both provides name mangling, and a function the `outer_names`.
    """
    class_name = _get_class_name(original)
    nodes = syntax.list_parameters(definition.args)
    arguments = [syntax.mangle_name(node.arg, class_name) for node in nodes]
    # A parameter in a cell is passed too, because `super()` reads the first argument.
    cell_parameters = {name: f"_t2_argument_{name}" for name in cell_variables}
    parameters = [cell_parameters.get(name, name) for name in arguments]
    template = f"""
class {class_name}:
 def _t2_scope({", ".join(outer_names)}):
  def _t2_start():
   {"; ".join(f"{name}: object" for name in sorted(cell_variables)) or "pass"}
   def _t2_body({", ".join([*parameters, "_t2_resume", "_t2_saved"])}): BODY
   return _t2_body({", ".join([*arguments, "False", "None"])}), _t2_body.__closure__
"""
    module: Any = ast.Module(syntax.expand_statements(template, definition, BODY=definition.body))
    module.body[0].body[0].body[0].args = _create_start_signature(definition, kind)
    with warnings.catch_warnings(action="ignore"):  # The import has already reported them.
        start_code = compile(module, original.co_filename, "exec", get_future_flags(original), True)
    for name in (class_name, "_t2_scope", "_t2_start"):
        start_code = _find_inner_code(start_code, name)
    inner_code = _find_inner_code(start_code, "_t2_body")
    body_code = _replace_qualified_name(inner_code, inner_code.co_qualname, original.co_qualname)
    body_code = body_code.replace(co_name=original.co_name)
    constants = list(start_code.co_consts)
    constants[constants.index(inner_code)] = body_code
    start_code = start_code.replace(
        co_consts=tuple(constants), co_name=original.co_name, co_qualname=original.co_qualname
    )
    return start_code, body_code


def _create_start_signature(definition: ast.FunctionDef, kind: FunctionKind) -> ast.arguments:
    """Return the original signature. A helper's also accepts a script's context and machine."""
    if kind is not FunctionKind.HELPER:
        return definition.args
    names = ("_t2_context", "_t2_machine")
    ignored = [ast.copy_location(ast.arg(name), definition) for name in names]
    return definition.args.__replace__(posonlyargs=ignored + definition.args.posonlyargs)


def _find_inner_code(code: CodeType, name: str) -> CodeType:
    inner_codes = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return next(inner for inner in inner_codes if inner.co_name == name)


def _replace_qualified_name(constant: Any, old_prefix: str, new_prefix: str) -> Any:
    """Give a code object, and everything nested in it, the qualified names of the original."""
    if isinstance(constant, str) and constant.startswith(old_prefix):
        return new_prefix + constant.removeprefix(old_prefix)
    if not isinstance(constant, CodeType):
        return constant
    constants = [_replace_qualified_name(c, old_prefix, new_prefix) for c in constant.co_consts]
    name = _replace_qualified_name(constant.co_qualname, old_prefix, new_prefix)
    return constant.replace(co_consts=tuple(constants), co_qualname=name)
