"""Finds the yield of an edited script that corresponds to a saved one."""

from typing import Any

from t2sfsm.states.scripts.compiler.compilation import CompiledFunction
from t2sfsm.states.scripts.compiler.shape import (
    Statement,
    find_suspension,
    get_enclosing,
    get_enclosing_loops,
)
from t2sfsm.states.scripts.updates import matching
from t2sfsm.states.scripts.updates.liveness import RelativePosition, get_relative_position


class UnsafeResumeError(Exception):
    """Resuming could skip or repeat a statement. The arguments are the cause and a hint."""


class Correspondence:
    """The pairing of a script's saved statements with its current ones, for one saved yield.

    Attributes:
        old_index: The saved statement at which the run is suspended.
        new_index: The current statement at which it resumes.
        yield_number: The current number of its yield.
        pairs: The current index of each saved statement that still exists.
        temporary_names: The current name of each saved temporary.

    Raises:
        UnsafeResumeError: If no current yield can safely replace the saved one.
    """

    def __init__(
        self, old_statements: list[Statement], old_yield_number: int, compiled: CompiledFunction
    ) -> None:
        self.old_statements = old_statements
        self.new_statements = compiled.statements
        self.old_index, self._ordinal = find_suspension(old_statements, old_yield_number)
        self._alignment = matching.align_statements(old_statements, self.new_statements)
        self._old = old_statements[self.old_index]
        self.new_index = self._find_new_index()
        self._new = self.new_statements[self.new_index]
        self.yield_number = self._new.suspensions[self._ordinal].number
        self.resume_point = compiled.resume_points[self.yield_number]
        self._line = self.resume_point.line
        reason = self.resume_point.unsupported_reason
        if reason is not None:
            cause = f"its yield at line {self._line} is now inside {reason}"
            raise UnsafeResumeError(cause, "Move the yield out of it")
        self.pairs = self._alignment.find_pairs_with(self.old_index, self.new_index)
        self._validate_reply()
        self.temporary_names = self._pair_loops() | self._pair_managers() | self._pair_operands()
        self._pair_moved_statements()

    def _find_new_index(self) -> int:
        alignment = self._alignment
        scores = alignment.scores[self.old_index]
        totals = {
            index: alignment.get_total_with_pair(self.old_index, index)
            for index in scores
            if matching.has_compatible_yield(self._old, self.new_statements[index], self._ordinal)
        }
        highest_total = max(totals.values(), default=0)
        candidates = [index for index, total in totals.items() if total == highest_total]
        callee_name = self._old.suspensions[self._ordinal].callee_name
        description = "`yield`"
        if callee_name:
            description = f"`yield {callee_name}(...)`"
        if not candidates or self._is_deletion_equally_likely(scores[candidates[0]], highest_total):
            cause = f"the {description} at which it was saved has been removed"
            raise UnsafeResumeError(cause, "Restore that yield")
        spanned = self.new_statements[candidates[0] : candidates[-1] + 1]
        if len(candidates) > 1 and any(statement.has_effect for statement in spanned):
            lines = " or ".join(str(_get_line(self.new_statements[index])) for index in candidates)
            raise UnsafeResumeError(
                f"the {description} at which it was saved could be that of line {lines}",
                "Leave that yield unmodified, and write the new ones differently",
            )
        return candidates[0]

    def _is_deletion_equally_likely(self, score: int, total: int) -> bool:
        if score == matching.IDENTICAL_SCORE:
            return False
        return self._alignment.get_total_without_index(self.old_index) >= total

    def _validate_reply(self) -> None:
        """Raise if the running child will reply with an index into options that were reordered."""
        if self._new.anonymous_tokens[0] == "Yield":
            return  # The reply is unused.
        old_strings = [token for token in self._old.anonymous_tokens if token[0] == "'"]
        new_strings = [token for token in self._new.anonymous_tokens if token[0] == "'"]
        for index, token in enumerate(old_strings):
            if token in new_strings and new_strings[index : index + 1] != [token]:
                line = _get_line(self._new)
                raise UnsafeResumeError(
                    f"it waits for a reply at line {line}, whose options were reordered",
                    "Keep their order, and add new ones at the end",
                )

    def _pair_loops(self) -> dict[str, str]:
        unpaired_loops = get_enclosing_loops(self.new_statements, self.new_index)
        names = {}
        for old_index in get_enclosing_loops(self.old_statements, self.old_index):
            old = self.old_statements[old_index]
            new_index = self.pairs.get(old_index, -1)
            new = self.new_statements[new_index]
            if new_index not in unpaired_loops or not matching.has_compatible_iterator(old, new):
                raise UnsafeResumeError(
                    f"the loop that it was in no longer surrounds line {self._line}",
                    "Keep the yield in that loop, and the loop over the same kind of items",
                )
            unpaired_loops.remove(new_index)
            names[old.block_temporary] = new.block_temporary
        for new_index in unpaired_loops:
            new = self.new_statements[new_index]
            if new.kind == "For" or any(old.text == new.text for old in self.old_statements):
                raise UnsafeResumeError(
                    f"the save has no position in the loop at line {_get_line(new)}",
                    "Keep the yield out of that loop",
                )
        return names

    def _pair_managers(self) -> dict[str, str]:
        new_indexes = get_enclosing(self.new_statements, self.new_index, "With")
        names = {}
        for old_index in get_enclosing(self.old_statements, self.old_index, "With"):
            new_index = self.pairs.get(old_index, -1)
            if new_index not in new_indexes:
                raise UnsafeResumeError(
                    f"the `with` that it was in no longer surrounds line {self._line}, so its "
                    "context manager would never exit",
                    "Keep the yield in that `with`",
                )
            old_name = self.old_statements[old_index].block_temporary
            names[old_name] = self.new_statements[new_index].block_temporary
        return names

    def _pair_operands(self) -> dict[str, str]:
        old_names = self._old.suspensions[self._ordinal].operand_temporaries
        new_names = self._new.suspensions[self._ordinal].operand_temporaries
        is_changed = self._old.structure != self._new.structure or len(old_names) != len(new_names)
        if is_changed and (old_names or new_names):
            line = _get_line(self._new)
            raise UnsafeResumeError(
                f"it has partly evaluated the statement at line {line}, which has changed",
                "Change only the constants and the names of locals in that statement",
            )
        return dict(zip(old_names, new_names, strict=True))

    def _pair_moved_statements(self) -> None:
        """Pair the reordered statements, and raise if one with an effect crossed the yield."""
        moves = self._find_moves()
        moved_indexes = set(moves.values())
        if self._old.has_effect and (self.old_index in moves or self.new_index in moved_indexes):
            cause = f"it is ambiguous whether line {self._line} is where it was saved"
            raise UnsafeResumeError(cause, "Do not both move and change a yield in one update")
        self.pairs = {old: new for old, new in self.pairs.items() if new not in moved_indexes}
        self.pairs |= moves
        for old_index, new_index in self.pairs.items():
            if self.old_statements[old_index].has_effect and self.is_crossing(old_index, new_index):
                raise self._create_crossing_error(old_index, new_index)

    def _find_moves(self) -> dict[int, int]:
        """Return the pairs that are out of order, but score more than their aligned partners."""
        scores = self._alignment.scores
        old_scores = {old: scores[old][new] for old, new in self.pairs.items()}
        new_scores = {new: scores[old][new] for old, new in self.pairs.items()}
        candidates = [
            (-score, self.is_crossing(old, new), old, new)
            for old, row in enumerate(scores)
            for new, score in row.items()
            if score > max(old_scores.get(old, 0), new_scores.get(new, 0))
            and matching.is_possible_move(self.old_statements[old], self.new_statements[new])
        ]
        moves: dict[int, int] = {}
        for *_, old, new in sorted(candidates):
            if old not in moves and new not in moves.values():
                moves[old] = new
        return moves

    def _create_crossing_error(self, old_index: int, new_index: int) -> UnsafeResumeError:
        consequence = "run twice"
        position = get_relative_position(self.old_statements, old_index, self.old_index)
        if position is RelativePosition.AFTER:
            consequence = "be skipped"
        return UnsafeResumeError(
            f"the statement at line {_get_line(self.new_statements[new_index])} has moved across "
            f"the yield at line {self._line} or its loop, so it could {consequence}",
            "Move it back",
        )

    def is_crossing(self, old_index: int, new_index: int) -> bool:
        """Return whether a statement's new position changes how often the run executes it."""
        old_position = get_relative_position(self.old_statements, old_index, self.old_index)
        new_position = get_relative_position(self.new_statements, new_index, self.new_index)
        was_pending = old_position is RelativePosition.AFTER
        is_pending = new_position is RelativePosition.AFTER
        if old_position is not RelativePosition.OTHER_BRANCH and was_pending != is_pending:
            return True
        old_loops = get_enclosing_loops(self.old_statements, old_index)
        new_loops = get_enclosing_loops(self.new_statements, new_index)
        return any(
            (loop in old_loops) != (self.pairs.get(loop) in new_loops)
            for loop in get_enclosing_loops(self.old_statements, self.old_index)
        )


def _get_line(statement: Statement) -> int:
    node: Any = getattr(statement.node, "pattern", statement.node)  # A `case` has no line itself.
    return int(node.lineno)
