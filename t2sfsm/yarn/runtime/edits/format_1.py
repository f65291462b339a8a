"""The cursor positions of format 1 saves, which have no outline and can follow only `#line:` tags.

Importing this module registers `Bookmark`. The runtime knows it only as a `SavedPosition`.
"""

from dataclasses import dataclass
from functools import cache
from os import PathLike
from pathlib import Path

from t2sfsm.registry import stored
from t2sfsm.yarn.compiler.program import compile_program
from t2sfsm.yarn.compiler.tree import END, Options, Program, Statement, get_branches
from t2sfsm.yarn.errors import Report
from t2sfsm.yarn.runtime.edits.outline import Outlines
from t2sfsm.yarn.runtime.edits.positions import Position, Resolution, ResumePoint

_released_scripts: set[Path] = set()


def add_format_1_script(path: str | PathLike[str]) -> None:
    """Let format 1 saves follow edits to untagged lines, as later saves do.

    Args:
        path: A copy of the script that those saves were made with. It is compiled only if a save
            cannot be resolved without it.
    """
    _released_scripts.add(Path(path).absolute())


@cache
def _compile_outlines(path: Path) -> Outlines:
    report = Report()
    program = compile_program([path], {}, report)
    report.get_warnings_or_raise()
    return Outlines(program)


@stored("key fingerprint number excerpt ids path")
@dataclass(frozen=True, slots=True)
class Bookmark:
    """A statement as a format 1 save stores it."""

    key: str
    fingerprint: str
    number: int
    """The index of the statement in its node."""
    excerpt: str
    ids: tuple[str, ...]
    """The tagged ids of its options, or else of the line at or just above it."""
    path: tuple[str, ...] | None
    """The source of each statement after that line, up to this one. It is None for options."""

    def resolve(self, title: str, outlines: Outlines) -> Resolution:
        resolution = self._resolve_in_program(title, outlines.program)
        if resolution.point is not None:
            return resolution
        for old_outlines in map(_compile_outlines, sorted(_released_scripts)):
            point = self._resolve_in_program(title, old_outlines.program).point
            if point is not None and point.node.fingerprint == self.fingerprint:
                position = Position.capture(point.node, point.statement_index, old_outlines)
                return position.resolve(title, outlines)
        return resolution

    def _resolve_in_program(self, title: str, program: Program) -> Resolution:
        point = self._follow_tags(program)
        if point is not None:
            if point.node.fingerprint == self.fingerprint:
                return Resolution(point)
            adaptation = f"The node {title} was edited; the story resumes at “{self.excerpt}”."
            return Resolution(point, adaptation=adaptation)
        candidates = program.nodes_by_title.get(title, [])
        if self.key in program.nodes_by_key:
            candidates = [program.nodes_by_key[self.key]]
        for node in candidates:
            if node.fingerprint == self.fingerprint and END <= self.number < len(node.statements):
                return Resolution(ResumePoint(node, self.number))
        edit = f"The node {title} was removed or renamed"
        if candidates:
            edit = f"The node {title} ({candidates[0].source_line}) was edited"
        cause = self._describe_failure(program)
        return Resolution(None, f"{edit}, and the save is at “{self.excerpt}”, {cause}.")

    def _follow_tags(self, program: Program) -> ResumePoint | None:
        if not self.ids or self.ids[0] not in program.line_locations:
            return None
        node, index = program.line_locations[self.ids[0]]
        option_ids = _get_option_ids(node.statements[index])
        if self.path is None:
            if not set(self.ids) <= set(option_ids):
                return None
            return ResumePoint(node, index, tuple(map(option_ids.index, self.ids)))
        if self.ids[0] in option_ids:
            return None
        branches = (branch for statement in node.statements for branch in get_branches(statement))
        block_ends = {branch.body[-1] for branch in branches if branch.body}
        for source in self.path:
            statement = node.statements[index]
            index = statement.next_index
            if index == END or statement in block_ends:
                return None
            if node.statements[index].normalized_source != source:
                return None
        return ResumePoint(node, index)

    def _describe_failure(self, program: Program) -> str:
        if not self.ids:
            return "which has no #line: tag"
        missing_tags = [f"#{tag}" for tag in self.ids if tag not in program.line_locations]
        if missing_tags:
            return f"but {' and '.join(missing_tags)} was removed"
        if self.path is None:
            return "whose options are no longer one group"
        return f"but the statements after #{self.ids[0]} have changed"


def _get_option_ids(statement: Statement) -> tuple[str, ...]:
    if isinstance(statement, Options):
        return tuple(branch.key for branch in statement.branches)
    return ()
