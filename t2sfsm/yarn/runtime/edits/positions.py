"""A cursor's saved position, and its resolution in a script that may have been edited."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from t2sfsm.registry import SaveError, stored
from t2sfsm.yarn.compiler import tree
from t2sfsm.yarn.compiler.tree import END, Node
from t2sfsm.yarn.runtime.edits.effects import BRANCH_KINDS, describe_moved_effect
from t2sfsm.yarn.runtime.edits.elements import NO_BRANCH, ROOT, Element
from t2sfsm.yarn.runtime.edits.matching import Matching
from t2sfsm.yarn.runtime.edits.outline import Outline, Outlines

REMOVED_OPTION = -1
"""The branch index of an option that is no longer offered."""

_HINT = "Restore it so that this save loads."


class ResumePoint(NamedTuple):
    """A statement of the current program."""

    node: Node
    statement_index: int
    new_branch_indices: tuple[int, ...] | None = None
    """The branch index of each saved option, if the options may have moved."""
    is_unstarted: bool = False
    """Whether the statement has yet to run, even if the saved one had run."""


class Resolution(NamedTuple):
    """The result of looking up a saved position in the current program."""

    point: ResumePoint | None
    """The nearest statement, even if there is a conflict. It is None if the node was removed."""
    conflict: str = ""
    """Why resuming at `point` could skip or repeat an effect."""
    adaptation: str = ""
    """A description of the adaptation, if the node was edited."""


class SavedPosition(Protocol):
    """A cursor's position, as a save of any format stores it."""

    @property
    def key(self) -> str:
        """The key that its node had."""

    def resolve(self, title: str, outlines: Outlines) -> Resolution:
        """Find the corresponding statement in the program of `outlines`."""


@stored("key fingerprint number outline entry")
@dataclass(frozen=True, slots=True)
class Position:
    """A statement, with the outline that its node had when it was saved."""

    key: str
    fingerprint: str
    number: int
    """The index of the statement in its node."""
    outline: str
    entry: int
    """The index of the statement in `outline`."""

    @classmethod
    def capture(cls, node: Node, index: int, outlines: Outlines) -> Position:
        outline = outlines[node.title]
        entry = outline.entry_indices[node, index]
        return cls(node.key, node.fingerprint, index, outline.pack_for_entry(entry), entry)

    def resolve(self, title: str, outlines: Outlines) -> Resolution:
        node = outlines.program.nodes_by_key.get(self.key)
        is_unedited = node is not None and node.fingerprint == self.fingerprint
        if node and is_unedited and END <= self.number < len(node.statements):
            return Resolution(ResumePoint(node, self.number))
        old = Outline.unpack(self.outline)
        if not 0 <= self.entry < len(old.entries):
            raise SaveError(f"The save is damaged: the node {title} has no entry {self.entry}.")
        successor = outlines.find_successor(old)
        matching = self._match_outline(old, successor, outlines)
        saved_at = f"the save is at “{_get_excerpt(old, self.entry)}”"
        if matching is None:
            conflict = f"The node {title} was removed or renamed, and {saved_at}. {_HINT}"
            return Resolution(None, conflict)
        if self.entry in matching.old_to_new:
            return _resolve_paired_entry(matching, self.entry, successor, outlines, saved_at)
        point = _find_nearest_point(matching, self.entry)
        edit = _describe_edit(matching, (point or matching.new.elements[0]).node, successor)
        return Resolution(point, f"{edit}, and {saved_at}, which was removed. {_HINT}")

    def _match_outline(
        self, old: Outline, successor: Outline | None, outlines: Outlines
    ) -> Matching | None:
        """Match `old` with its successor, or with the outline that the statement has moved to."""
        matching = None
        if successor is not None:
            matching = Matching(old, successor)
            if self.entry in matching.old_to_new:
                return matching
        location = outlines.find_moved_entry(old.entries[self.entry], successor)
        if location is not None:
            destination_matching = Matching(old, location[0])
            if self.entry in destination_matching.old_to_new:
                return destination_matching
        return matching


def _resolve_paired_entry(
    matching: Matching, old_index: int, successor: Outline | None, outlines: Outlines, saved_at: str
) -> Resolution:
    new_index = matching.old_to_new[old_index]
    element = matching.new.elements[new_index]
    branch_indices, conflict = _map_options(matching, old_index)
    point = ResumePoint(element.node, element.statement_index, branch_indices)
    edit = _describe_edit(matching, element.node, successor)
    conflict = conflict or describe_moved_effect(matching, old_index, outlines)
    if conflict:
        return Resolution(point, f"{edit}, and {saved_at}, but {conflict}. {_HINT}")
    adaptation = f"{edit}; the story resumes at “{_get_excerpt(matching.new, new_index)}”."
    if branch_indices and REMOVED_OPTION in branch_indices:
        adaptation += " Choosing an option that was removed asks the question again."
    return Resolution(point, adaptation=adaptation)


def _describe_edit(matching: Matching, new_node: Node, successor: Outline | None) -> str:
    subject = f"The node {matching.old.title} ({new_node.source_line})"
    if matching.new.title == matching.old.title:
        return f"{subject} was edited"
    if matching.new is successor:
        return f"{subject} was renamed to {matching.new.title}"
    return f"{subject} was moved in part to {matching.new.title}"


def _get_excerpt(outline: Outline, index: int) -> str:
    if outline.entries[index].kind == "node":
        return "its end"
    return outline.get_excerpt(index)


def _map_options(matching: Matching, old_index: int) -> tuple[tuple[int, ...] | None, str]:
    """Return the new branch index of each option of an option group, and a conflict if any."""
    if matching.old.entries[old_index].kind != "options":
        return None, ""
    branch_indices = []
    conflict = ""
    for option_index in matching.old.children[old_index]:
        branch_index = REMOVED_OPTION
        if option_index in matching.old_to_new and matching.is_confident_match(option_index):
            element = matching.new.elements[matching.old_to_new[option_index]]
            if element.parent == matching.old_to_new[old_index]:
                branch_index = element.branch_index
            else:
                conflict = "its options are no longer one group"
        branch_indices.append(branch_index)
    return tuple(branch_indices), conflict


def _find_nearest_point(matching: Matching, index: int) -> ResumePoint | None:
    """Return the point after the closest surviving entry above the removed entry `index`."""
    old, old_to_new = matching.old, matching.old_to_new
    parent = old.entries[index].parent
    while parent != ROOT:
        earlier_siblings = [
            sibling for sibling in old.children[parent] if sibling < index and sibling in old_to_new
        ]
        if earlier_siblings and old.entries[index].kind not in BRANCH_KINDS:
            element = matching.new.elements[old_to_new[earlier_siblings[-1]]]
            return ResumePoint(element.node, _get_index_after(element), is_unstarted=True)
        if parent in old_to_new:
            element = matching.new.elements[old_to_new[parent]]
            return ResumePoint(element.node, _get_first_child_index(element), is_unstarted=True)
        index, parent = parent, old.entries[parent].parent
    return None


def _get_index_after(element: Element) -> int:
    statement = element.node.statements[element.statement_index]
    if element.kind == "line" and isinstance(statement, tree.Options):  # a prompt
        return element.statement_index
    return statement.next_index


def _get_first_child_index(element: Element) -> int:
    if element.kind == "node":
        return element.node.first_index
    statement = element.node.statements[element.statement_index]
    if element.branch_index == NO_BRANCH:  # the branch that was taken has been removed
        return statement.next_index
    return tree.get_branches(statement)[element.branch_index].first_index
