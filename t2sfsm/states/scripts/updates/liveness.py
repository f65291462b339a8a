"""Determines what a suspended run has already executed, and which locals it may still read."""

from enum import Enum, auto

from t2sfsm.states.scripts.compiler.compilation import CompiledFunction
from t2sfsm.states.scripts.compiler.shape import (
    Statement,
    find_suspension,
    get_enclosing_blocks,
    get_enclosing_loops,
)


class RelativePosition(Enum):
    """The position of a statement, relative to the one at which a run is suspended."""

    BEFORE = auto()
    AFTER = auto()
    OTHER_BRANCH = auto()


def get_relative_position(
    statements: list[Statement], index: int, resume_index: int
) -> RelativePosition:
    """Return the position of the statement at `index`, for a run suspended at `resume_index`."""
    resume_blocks = get_enclosing_blocks(statements, resume_index)
    blocks = get_enclosing_blocks(statements, index)
    ancestor = next(outer_index for outer_index in blocks if outer_index in resume_blocks)
    if ancestor >= 0 and index not in resume_blocks:
        kind = statements[ancestor].kind
        if kind == "Match" or (kind == "If" and resume_blocks[ancestor] != blocks[ancestor]):
            return RelativePosition.OTHER_BRANCH
    if index > resume_index:
        return RelativePosition.AFTER
    return RelativePosition.BEFORE


def find_live_locals(compiled: CompiledFunction, yield_number: int) -> set[str]:
    """Return a superset of the locals that a run resumed at a yield reads before assigning them."""
    statements = compiled.statements
    resume_index, _ = find_suspension(statements, yield_number)
    live_locals = set(compiled.reads_after_yield[yield_number])
    loops = get_enclosing_loops(statements, resume_index)
    for index, statement in enumerate(statements):
        shared_loops = loops & get_enclosing_loops(statements, index)
        if get_relative_position(statements, index, resume_index) is RelativePosition.AFTER:
            live_locals |= statement.reads - _find_assigned(statements, resume_index, index)
        elif shared_loops:
            live_locals |= statement.reads - _find_assigned(statements, max(shared_loops), index)
        elif index in loops and statement.kind == "While":
            live_locals |= statement.reads
    return live_locals


def _find_assigned(statements: list[Statement], start_index: int, end_index: int) -> set[str]:
    """Return the locals that are assigned on every path from `start_index` to `end_index`."""
    blocks = get_enclosing_blocks(statements, end_index)
    assigned: set[str] = set()
    for index in range(start_index, end_index):
        statement = statements[index]
        if index in blocks:
            if blocks[index] == "body" and statement.kind in ("For", "With", "match_case"):
                assigned |= statement.writes
        elif blocks.get(statement.parent_index) == statement.block:
            assigned |= statement.definite_writes
    return assigned
