"""Rewrites the statements of a generator function, so that a run can resume at any `yield`.

`expressions.py` describes the variables that the rewritten code uses.
"""

import ast
from copy import copy
from itertools import groupby

from t2sfsm.states.scripts.compiler.expressions import ExpressionRewriter
from t2sfsm.states.scripts.compiler.shape import Statement
from t2sfsm.states.scripts.compiler.syntax import (
    expand_expression,
    expand_statements,
    find_yields,
    walk_scope,
)

# A plain `GeneratorExit` means that a load discarded the run, which must execute no more user code.
_DETECT_DISCARD = """
try: BODY
except _t2_exit as _t2_error:
    _t2_discarded = _t2_discarded or _t2_type(_t2_error) is _t2_exit
    raise
"""


class Rewriter(ExpressionRewriter):
    """Rewrites the statements of one function. The arguments are those of its base class."""

    def __init__(
        self, definition: ast.FunctionDef, rebound_names: frozenset[str], yields_states: bool
    ) -> None:
        super().__init__(definition, rebound_names, yields_states)
        self._block_temporaries: dict[ast.AST, str] = {}

    def annotate_statements(self, statements: list[Statement]) -> None:
        """Record in each statement of the original function which temporaries it was given."""
        block_temporaries = set(self._block_temporaries.values())
        for statement in statements:
            statement.block_temporary = self._block_temporaries.get(statement.node, "")
            for suspension in statement.suspensions:
                point = self.resume_points[suspension.number]
                excluded = block_temporaries.union(point.implied_values)
                names = [name for name in point.temporaries if name not in excluded]
                suspension.operand_temporaries.extend(names)

    def rewrite_block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """Return `statements`, each guarded so that a resuming run skips it or enters it."""
        block: list[ast.stmt] = []
        for has_yield, group in groupby(statements, lambda node: bool(find_yields(node))):
            nodes = list(group)
            if not has_yield:
                block += expand_statements("if not _t2_resume: BODY", nodes[0], BODY=nodes)
                continue
            for node in nodes:
                template = f"if not _t2_resume or {self._format_resume_test(node)}: BODY"
                with self._open_scope():
                    block += expand_statements(template, node, BODY=self._rewrite_statement(node))
        return block

    def _rewrite_statement(self, node: ast.stmt) -> list[ast.stmt]:
        match node:
            case ast.If() | ast.While():
                return self._rewrite_conditional(node)
            case ast.For() if find_yields(node.target):
                with self._use_separate_names():
                    return self._rewrite_for(node)
            case ast.For():
                return self._rewrite_for(node)
            case ast.Try():
                return self._rewrite_try(node)
            case ast.TryStar():
                with self._use_separate_names():
                    return self._rewrite_try(node)
            case ast.With():
                with self._use_separate_names():
                    return self._rewrite_with(node)
            case ast.Match() if find_yields([case.guard for case in node.cases]):
                with self._use_separate_names():
                    return self._rewrite_match(node)
            case ast.Match():
                return self._rewrite_match(node)
            case ast.AugAssign():
                return self._rewrite_augmented_assignment(node)
            case ast.Expr(ast.Yield() | ast.YieldFrom() as value) if self._is_simple_yield(value):
                # A statement stores the number in two instructions, and an expression in five.
                number = self._get_first_number(node)
                node.value = self._rewrite_yield(value, stores_number=False)
                return [*expand_statements(f"_t2_at = {number}", node), node]
            case ast.Expr() | ast.Return() | ast.Assign() | ast.AnnAssign() if (
                node.value is not None and find_yields(node.value) == find_yields(node)
            ):
                node.value = self._rewrite_expression(node.value)
                return [node]
            case ast.Assign() | ast.AnnAssign():
                return self._convert_statement(node, "the target of an assignment")
        return self._convert_statement(node, f"this `{type(node).__name__.lower()}` statement")

    def _is_simple_yield(self, node: ast.expr) -> bool:
        return len(find_yields(node)) == 1 and self._unsupported_reason is None

    def _convert_statement(self, node: ast.stmt, unsupported_reason: str) -> list[ast.stmt]:
        """Return a simple statement whose yields run normally but cannot be resumed."""
        if not find_yields(node):
            return [node]
        store_number = expand_statements(f"_t2_at = {self._get_first_number(node)}", node)
        with self._mark_unsupported(unsupported_reason):
            return [*store_number, self._convert_yields(node)]

    def _rewrite_conditional(self, node: ast.If | ast.While) -> list[ast.stmt]:
        resumes_in_body = self._format_resume_test(node.body)
        node.test = self._rewrite_test(node.test, resumes_in_body, [node.body, node.orelse])
        node.body = self.rewrite_block(node.body)
        node.orelse = self.rewrite_block(node.orelse)
        return [node]

    def _rewrite_for(self, node: ast.For) -> list[ast.stmt]:
        resumes_in_body = self._format_resume_test(node.body)
        resumes_inside = self._format_resume_test([node.body, node.orelse])
        with self._open_scope():
            iterable = self._rewrite_expression(node.iter)
        orelse = self.rewrite_block(node.orelse)
        iterator = self._create_temporary()
        self._block_temporaries[node] = iterator
        (assignment,) = expand_statements("TARGET = _t2_item", node, TARGET=node.target)
        factory = "_t2_iterate"
        is_builtin = f"_t2_type({iterator}) in _t2_builtin_iterators"
        items = f"{iterator} if {is_builtin} else _t2_chain({iterator})"
        match iterable:
            case ast.Call(ast.Name("range")):  # The commonest loop needs neither helper.
                factory, items = "_t2_iter", iterator
        template = f"""
if not ({resumes_inside}): {iterator} = {factory}(ITERABLE)
try:
    for _t2_item in (
        (_t2_chain({iterator}, None) if {resumes_in_body} else ()) if _t2_resume
        else {items}
    ):
        if not _t2_resume: ASSIGNMENT
        BODY
    else:
        {iterator} = None
        ORELSE
finally:
    {iterator} = None
"""
        return expand_statements(
            template,
            node,
            ITERABLE=iterable,
            ASSIGNMENT=self._convert_statement(assignment, "the target of a `for`"),
            BODY=self.rewrite_block(node.body),
            ORELSE=orelse,
        )

    def _rewrite_with(self, node: ast.With) -> list[ast.stmt]:
        """Keep the entered context managers in a list, which a resumed run exits as usual."""
        resumes_in_body = self._format_resume_test(node.body)
        managers = self._create_temporary()
        self._block_temporaries[node] = managers
        entries = []
        for item in node.items:
            unused_target = ast.copy_location(ast.Name("_t2_item", ast.Store()), node)
            target = item.optional_vars or unused_target
            template = f"TARGET = _t2_enter({managers}, MANAGER)"
            (entry,) = expand_statements(template, node, TARGET=target, MANAGER=item.context_expr)
            entries += self._convert_statement(entry, "the header of a `with`")
        template = f"""
if not ({resumes_in_body}): {managers} = []
with _t2_exit_scope({managers}):
    if not _t2_resume: ENTRIES
    BODY
"""
        return expand_statements(
            template, node, ENTRIES=entries, BODY=self.rewrite_block(node.body)
        )

    def _rewrite_try(self, node: ast.Try | ast.TryStar) -> list[ast.stmt]:
        node.body = expand_statements(_DETECT_DISCARD, node, BODY=self.rewrite_block(node.body))
        for handler in node.handlers:
            with self._mark_unsupported("an `except` block"):
                body = self.rewrite_block(handler.body)
            handler.body = expand_statements("if _t2_discarded: raise\nBODY", handler, BODY=body)
        node.orelse = self.rewrite_block(node.orelse)
        if not node.finalbody:
            return [node]
        final_block = node.finalbody
        node.finalbody = []
        body = node.body
        if node.handlers:
            body = expand_statements(_DETECT_DISCARD, node, BODY=[node])
        is_normal_exit = self._create_temporary()
        self._implied_values[is_normal_exit] = True
        self._normal_exit_flags.append(is_normal_exit)
        final_block = self.rewrite_block(final_block)
        self._normal_exit_flags.pop()
        template = f"""
{is_normal_exit} = False
try:
    BODY
    {is_normal_exit} = True
finally:
    if not _t2_discarded: FINAL
"""
        return expand_statements(template, node, BODY=body, FINAL=final_block)

    def _rewrite_match(self, node: ast.Match) -> list[ast.stmt]:
        """Make the `match` select only an index, and run each case's body in an `if`."""
        bodies = [case.body for case in node.cases]
        resumes_in_case = self._format_resume_test(bodies)
        with self._open_scope():
            node.subject = self._rewrite_expression(node.subject)
        case_index = self._create_temporary()
        template = f"if not ({resumes_in_case}):\n {case_index} = -1\n MATCH"
        statements = expand_statements(template, node, MATCH=[node])
        for index, (case, body) in enumerate(zip(node.cases, bodies, strict=True)):
            if case.guard is not None:
                with self._mark_unsupported("the guard of a `case`"):
                    case.guard = self._rewrite_expression(case.guard)
            case.body = expand_statements(f"{case_index} = {index}", body[0])
            self._implied_values[case_index] = index
            template = f"if {case_index} == {index}: BODY"
            statements += expand_statements(template, body[0], BODY=self.rewrite_block(body))
        return statements

    def _rewrite_augmented_assignment(self, node: ast.AugAssign) -> list[ast.stmt]:
        """`a.b += yield` reads `a.b` before it suspends, so that value needs a temporary."""
        target = node.target
        has_slice = any(isinstance(part, ast.Slice) for part in walk_scope([target]))
        if has_slice or find_yields(target):
            return self._convert_statement(node, "an assignment to this target")
        result = self._create_temporary()
        setup = []
        for field in ("value", "slice"):  # The object and the key are evaluated once.
            if hasattr(target, field):
                name = self._create_temporary()
                setup += expand_statements(f"{name} = X", node, X=getattr(target, field))
                setattr(target, field, expand_expression(name, node))
        old_value = copy(target)
        old_value.ctx = ast.Load()
        setup += expand_statements(f"{result} = X", node, X=old_value)
        node.target = ast.copy_location(ast.Name(result, ast.Store()), node)
        node.value = self._rewrite_expression(node.value)
        template = f"if not _t2_resume: SETUP\nUPDATE\nTARGET = {result}"
        return expand_statements(template, node, SETUP=setup, UPDATE=[node], TARGET=target)
