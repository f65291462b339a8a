"""A data-flow analysis that finds commands and `#face` tags for a character off the stage."""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NamedTuple

from t2sfsm.yarn.compiler import tree
from t2sfsm.yarn.compiler.tree import get_constant
from t2sfsm.yarn.errors import Diagnostic, Report
from t2sfsm.yarn.staging.project import line_tags
from t2sfsm.yarn.staging.project.source import NovelSource
from t2sfsm.yarn.staging.stage import commands
from t2sfsm.yarn.story import Story

type _Location = tuple[tree.Node, int]
"""A statement of a node, or the node's exit if the index is `END`."""
# Many-to-many edges pass through these two vertices, so that the edge count stays linear.
type _Vertex = _Location | Literal["any node", "any return"]


class _Presence(NamedTuple):
    """Bit masks of the characters that may be on the stage, and that may be off it."""

    on_stage: int = 0
    off_stage: int = 0


def check_presence(novel: NovelSource) -> Iterator[Diagnostic]:
    """Report each `face`, `move`, `leave` and `#face` whose character may be off the stage.

    It is an error if the character is absent on every path. It is a warning if options alone
    select a path on which the character is absent, since conditions are not evaluated.
    """
    graph = _FlowGraph(novel.story)
    entered_names = [
        name for function, name in graph.commands.values() if function is commands.enter
    ]
    if None in entered_names:  # A computed name could be any character's.
        return
    known_names = dict.fromkeys(filter(None, entered_names))
    uses = [*_list_uses(novel, graph, [*known_names])]
    bits = {name: 1 << index for index, name in enumerate({name for _, name, _ in uses})}
    possible = graph.propagate(bits, follows_conditions=True)
    certain = graph.propagate(bits, follows_conditions=False)
    report = Report()
    for location, name, source in uses:
        on_stage, off_stage = (mask & bits[name] for mask in possible.get(location, _Presence()))
        if not on_stage and (off_stage or name not in known_names):
            hint = report.suggest_name(name, known_names) or " Use <<enter>> first."
            yield source.source_line.make_diagnostic(
                source.offset, f"{name} is not on the stage here.{hint}"
            )
        elif certain.get(location, _Presence()).off_stage & bits[name]:
            message = f"{name} is not on the stage on every path to here. Use <<enter>> first."
            yield source.source_line.make_diagnostic(source.offset, message, "warning")


def _list_uses(
    novel: NovelSource, graph: _FlowGraph, entered_names: list[str]
) -> Iterator[tuple[_Location, str, tree.Statement]]:
    """Yield each location that requires a character, the name, and the statement to report."""
    for location, (function, name) in graph.commands.items():
        if name and function in (commands.face, commands.move, commands.leave):
            yield location, name, location[0].statements[location[1]]
    program = novel.story.program
    for line_id, line in program.lines_by_id.items():
        speaker = line_tags.find_tag(line, "face") and line_tags.get_source_speaker(novel, line)
        if speaker:
            name = line_tags.match_portrait_name(novel, speaker, entered_names)
            yield program.line_locations[line_id], name, line


class _FlowGraph:
    """The control-flow graph of a story."""

    def __init__(self, story: Story) -> None:
        self._program = story.program
        locations = [
            (node, index)
            for node in self._program.nodes
            for index, statement in enumerate(node.statements)
            if isinstance(statement, tree.HostCommand)
        ]
        self.commands: dict[_Location, tuple[object, str | None]] = {}
        """The function and first argument of each command."""
        for location, command in zip(locations, story.written_commands, strict=True):
            function = commands.get_command_function(story, command.name)
            self.commands[location] = function, next(iter(command.arguments), "")

    def propagate(
        self, bits: dict[str, int], *, follows_conditions: bool
    ) -> dict[_Vertex, _Presence]:
        """Return the presence of the characters in `bits` at each vertex reachable from Start.

        With `follows_conditions`, every condition may be true or false, and a node's exit leads to
        every detour's return. Without it, only the paths that depend on neither are followed.
        """
        all_bits = sum(bits.values())
        pending: deque[_Vertex] = deque(self._get_entries("Start"))
        results = dict.fromkeys(pending, _Presence(0, all_bits))
        while pending:
            vertex = pending.popleft()
            on_stage, off_stage = results[vertex]
            function, name = self.commands.get(vertex, (None, None))  # type: ignore[arg-type]
            bit = bits.get(name or "", 0)
            if function in (commands.picture, commands.clear):
                on_stage, off_stage = 0, all_bits
            elif function is commands.leave:
                on_stage, off_stage = on_stage & ~bit, off_stage | bit
            elif function is commands.enter:
                on_stage, off_stage = on_stage | bit, off_stage & ~bit
            for successor in self._get_successors(vertex, follows_conditions):
                previous = results.get(successor, _Presence())
                merged = _Presence(previous.on_stage | on_stage, previous.off_stage | off_stage)
                if merged != previous:
                    results[successor] = merged
                    pending.append(successor)
        return results

    def _get_entries(self, title: str) -> list[_Location]:
        return [*map(_get_entry, self._program.entry_points.get(title, ()))]

    def _get_successors(self, vertex: _Vertex, follows_conditions: bool) -> Sequence[_Vertex]:
        if vertex == "any return":
            return self._return_locations
        if vertex == "any node":
            return [*map(_get_entry, self._program.nodes)]
        node, index = vertex
        if index == tree.END:
            return ["any return"] if follows_conditions else []
        statement = node.statements[index]
        if isinstance(statement, tree.Return):
            return [] if statement.is_stop else [(node, tree.END)]
        if isinstance(statement, tree.Jump):
            title = get_constant(statement.target)
            if title is not None:
                return self._get_entries(str(title))
            return ["any node"] if follows_conditions else []
        if not isinstance(statement, tree.Branching):
            return [(node, statement.next_index)]
        if not follows_conditions:
            if isinstance(statement, tree.If):
                return []
            return [(node, branch.first_index) for branch in statement.branches if not branch.guard]
        successors = [(node, branch.first_index) for branch in statement.branches]
        if all(branch.guard for branch in statement.branches):
            successors.append((node, statement.next_index))
        return successors

    @cached_property
    def _return_locations(self) -> list[_Location]:
        return [
            (node, statement.next_index)
            for node in self._program.nodes
            for statement in node.statements
            if isinstance(statement, tree.Jump) and statement.is_detour
        ]


def _get_entry(node: tree.Node) -> _Location:
    if node.statements:
        return node, 0
    return node, tree.END
