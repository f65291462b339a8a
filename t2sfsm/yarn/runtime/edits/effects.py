"""The detection of an effect that an edit has moved across a saved position."""

from enum import Enum, auto

from t2sfsm.yarn.compiler import tree
from t2sfsm.yarn.runtime.edits.elements import ROOT
from t2sfsm.yarn.runtime.edits.matching import Matching
from t2sfsm.yarn.runtime.edits.outline import Entry, Outline, Outlines

BRANCH_KINDS = ("node", "clause", "option", "item")
"""The kinds of entry of which only one sibling runs."""
_EFFECT_KINDS = ("set", "command", "call", "jump", "detour", "leave", "options")


class _Region(Enum):
    """The location of an entry relative to the cursor."""

    BEFORE = auto()
    CURRENT = auto()
    AFTER = auto()
    UNTAKEN_BRANCH = auto()


_CONSEQUENCES = frozendict(
    {
        _Region.BEFORE: "run twice",
        _Region.AFTER: "never run",
        _Region.UNTAKEN_BRANCH: "run although its branch was not taken",
    }
)
_OPPOSITES = frozendict({_Region.BEFORE: _Region.AFTER, _Region.AFTER: _Region.BEFORE})


def describe_moved_effect(matching: Matching, cursor_index: int, outlines: Outlines) -> str:
    """Describe the first effect that would run twice or never, or return an empty string.

    Args:
        matching: The pairing of the saved outline with the current one.
        cursor_index: The index of the cursor's entry in the saved outline. It must be paired.
        outlines: The outlines of the current program.
    """
    old, new, old_to_new = matching.old, matching.new, matching.old_to_new
    old_regions = _classify_regions(old, cursor_index)
    new_regions = _classify_regions(new, old_to_new[cursor_index])
    # An effect that was both moved and changed is unpaired, but has the same kind and subject.
    arrived_effects = set()
    for index, entry in enumerate(new.entries):
        origin = matching.new_to_old.get(index)
        if entry.subject and (origin is None or old_regions[origin] != new_regions[index]):
            arrived_effects.add((entry.kind, entry.subject, new_regions[index]))
    for index, (entry, region) in enumerate(zip(old.entries, old_regions, strict=True)):
        if region is _Region.CURRENT or entry.kind not in _EFFECT_KINDS:
            continue
        if index in old_to_new:
            is_pending = new_regions[old_to_new[index]] is _Region.AFTER
            has_crossed = is_pending != (region is _Region.AFTER)
        elif region is _Region.UNTAKEN_BRANCH or entry.kind == "options":
            has_crossed = False
        elif (entry.kind, entry.subject, _OPPOSITES[region]) in arrived_effects:
            has_crossed = True
        else:
            has_crossed = _has_crossed_to_other_node(entry, region, matching, new_regions, outlines)
        if has_crossed:
            return f"“{old.get_excerpt(index)}” has moved, and would {_CONSEQUENCES[region]}"
    return ""


def _has_crossed_to_other_node(
    entry: Entry,
    old_region: _Region,
    matching: Matching,
    new_regions: list[_Region],
    outlines: Outlines,
) -> bool:
    """Return whether `entry` has moved to a node that runs on the other side of the cursor."""
    copies = outlines.find_copies(entry, matching.new)
    if len(copies) <= entry.external_count:
        return False
    later_titles = _find_jump_targets(matching.new, new_regions, _Region.AFTER)
    safe_titles = later_titles
    if old_region is _Region.BEFORE:
        earlier_titles = _find_jump_targets(matching.new, new_regions, _Region.BEFORE)
        safe_titles = {matching.old.title, *earlier_titles} - later_titles
    return safe_titles.isdisjoint(outline.title for outline, _ in copies)


def _classify_regions(outline: Outline, cursor_index: int) -> list[_Region]:
    """Return the region of each entry."""
    regions = [_Region.AFTER] * len(outline.entries)
    regions[: cursor_index + 1] = [_Region.BEFORE] * cursor_index + [_Region.CURRENT]
    if outline.entries[cursor_index].kind == "node":  # the cursor is at the node's end
        for descendant in outline.get_descendants(cursor_index):
            regions[descendant] = _Region.BEFORE
    ancestor = cursor_index
    while ancestor != ROOT:
        entry = outline.entries[ancestor]
        if entry.kind in BRANCH_KINDS:
            for sibling in set(outline.children[entry.parent]) - {ancestor}:
                for index in outline.get_subtree(sibling):
                    regions[index] = _Region.UNTAKEN_BRANCH
        ancestor = entry.parent
    return regions


def _find_jump_targets(outline: Outline, regions: list[_Region], region: _Region) -> set[str]:
    """Return the titles that the jumps and detours in `region` lead to."""
    titles = set()
    for element, element_region in zip(outline.elements, regions, strict=True):
        if element_region is region and element.kind in ("jump", "detour"):
            statement = element.node.statements[element.statement_index]
            if isinstance(statement, tree.Jump):
                titles.add(str(statement.target.value))
    return titles
