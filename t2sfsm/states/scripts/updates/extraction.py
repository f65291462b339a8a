"""Recognizes that an update moved the statements around a saved yield into a new helper.

The rule: the helper's body, apart from a final `return`, is a run of the saved statements in which
only constants and the names of locals differ.
"""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from t2sfsm.states.scripts.compiler import shape
from t2sfsm.states.scripts.compiler.compilation import CompiledFunction
from t2sfsm.states.scripts.compiler.shape import Shape, Statement


class NewCall(NamedTuple):
    """A statement that yields a call which the saved script did not have."""

    statement_index: int
    tokens: tuple[str, ...]
    """The callee: a global or `$local`, and then any `.attribute` tokens."""


class Extraction(NamedTuple):
    """How a saved run divides between a script and its new helper."""

    helper_yield_number: int
    saved_names: dict[str, str]
    """The saved name of each local and temporary of the helper."""
    caller_shape: Shape
    """The saved shape, with the call in place of the extracted statements."""


@lru_cache(maxsize=64)
def find_new_calls(old_shape: Shape, compiled: CompiledFunction) -> list[NewCall]:
    """Return the statements of `compiled` that may call an extracted helper."""
    old_statements = shape.decode_shape(old_shape)
    old_names = {item.callee_name for old in old_statements for item in old.suspensions}
    calls = []
    for index, statement in enumerate(compiled.statements):
        match statement.suspensions:
            case [shape.Suspension(_, name, [])] if name and name not in old_names:
                tokens = statement.text.partition("Yield Call ")[2].split()
                for length, token in enumerate(tokens, 1):
                    if token.lstrip("$.") == name:
                        calls.append(NewCall(index, tuple(tokens[:length])))
                        break
    return calls


@lru_cache(maxsize=64)
def find_extraction(
    old_shape: Shape,
    yield_number: int,
    caller: CompiledFunction,
    call_index: int,
    helper: CompiledFunction,
) -> Extraction | None:
    """Return how `helper` replaces the saved statements around a yield, or None if it does not."""
    old_statements = shape.decode_shape(old_shape)
    resume_index, ordinal = shape.find_suspension(old_statements, yield_number)
    structure = old_statements[resume_index].structure
    old_count = sum(old.structure == structure for old in old_statements)
    if sum(new.structure == structure for new in caller.statements) >= old_count:
        return None  # The statement is still in the caller, and the helper only resembles it.
    first_index = sum(statement.kind == "arg" for statement in helper.statements)
    body = helper.statements[first_index:]
    if (
        body[-1].parent_index < 0
        and body[-1].text.startswith("Return")
        and not body[-1].suspensions
    ):
        body = body[:-1]
    starts = [
        start
        for start in range(max(0, resume_index - len(body) + 1), resume_index + 1)
        if _is_same_block(old_statements, start, body, first_index)
    ]
    if len(starts) > 1:  # Repeated statements are told apart by their constants.
        texts = [statement.anonymous_tokens for statement in body]
        starts = [
            start
            for start in starts
            if [old.anonymous_tokens for old in old_statements[start : start + len(body)]] == texts
        ]
    if len(starts) != 1:
        return None
    start = starts[0]
    saved_names = _pair_names(old_statements[start : start + len(body)], body)
    number = body[resume_index - start].suspensions[ordinal].number
    if saved_names is None or helper.resume_points[number].unsupported_reason is not None:
        return None
    call = caller.statements[call_index]
    call = replace(call, suspensions=[call.suspensions[0]._replace(number=yield_number)])
    caller_statements = _replace_block(old_statements, start, len(body), call)
    return Extraction(number, saved_names, shape.encode_shape(caller_statements))


def _is_same_block(
    old_statements: list[Statement], start: int, body: list[Statement], first_index: int
) -> bool:
    """Return whether the statements from `start` have the structure and nesting of `body`."""
    end = start + len(body)
    if end > len(old_statements):
        return False
    if any(start <= later.parent_index < end for later in old_statements[end:]):
        return False
    first = old_statements[start]
    for old, new in zip(old_statements[start:end], body, strict=True):
        position = (first.parent_index, first.block)
        if new.parent_index >= 0:
            position = (new.parent_index - first_index + start, new.block)
        if (old.parent_index, old.block) != position or old.structure != new.structure:
            return False
        if old.text.startswith("Return"):  # It would now end only the helper.
            return False
    return True


def _pair_names(old_block: list[Statement], body: list[Statement]) -> dict[str, str] | None:
    """Return the saved name of each name in `body`, or None if they are not one to one."""
    pairs: set[tuple[str, str]] = set()
    for old, new in zip(old_block, body, strict=True):
        pairs.update(zip(new.local_names, old.local_names, strict=True))
        if new.block_temporary:
            pairs.add((new.block_temporary, old.block_temporary))
        for new_yield, old_yield in zip(new.suspensions, old.suspensions, strict=True):
            if len(new_yield.operand_temporaries) != len(old_yield.operand_temporaries):
                return None
            pairs.update(
                zip(new_yield.operand_temporaries, old_yield.operand_temporaries, strict=True)
            )
    saved_names = dict(pairs)
    if not len(pairs) == len(saved_names) == len(set(saved_names.values())):
        return None
    return saved_names


def _replace_block(
    statements: list[Statement], start: int, length: int, call: Statement
) -> list[Statement]:
    first = statements[start]
    result = [
        *statements[:start],
        replace(call, parent_index=first.parent_index, block=first.block),
    ]
    for statement in statements[start + length :]:
        if statement.parent_index >= start:
            statement = replace(statement, parent_index=statement.parent_index - length + 1)
        result.append(statement)
    return result
