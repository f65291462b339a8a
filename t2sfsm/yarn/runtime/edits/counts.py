"""The migration of visit counts and view counts to an edited script."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from t2sfsm.yarn.runtime.edits.matching import Matching
from t2sfsm.yarn.runtime.edits.outline import Outline, Outlines


class Counts(NamedTuple):
    """Counts under the keys of the current program, and a message for each key that changed."""

    visits: dict[str, int]
    views: dict[str, int]
    adaptations: list[str]


def pack_counted_outlines(
    visits: Mapping[str, int], views: Mapping[str, int], outlines: Outlines
) -> dict[str, str]:
    """Return the packed outline of each title that has a count, for `migrate_counts`."""
    titles = outlines.program.nodes_by_title
    packed = {title: outlines[title].packed_title for title in visits if title in titles}
    for key in views:
        title = outlines.titles_by_view_key.get(key)
        if title:
            packed[title] = outlines[title].packed_counts
    return packed


def migrate_counts(
    visits: Mapping[str, int],
    views: Mapping[str, int],
    saved_outlines: Mapping[str, str],
    outlines: Outlines,
) -> Counts:
    """Rename the counts for the current program. A key that is in no saved outline is unchanged."""
    new_keys: dict[str, str] = {}  # an empty key drops the count
    adaptations = []
    for title, packed in saved_outlines.items():
        if _is_unedited(title, packed, outlines):
            continue
        old = Outline.unpack(packed)
        new = outlines.find_successor(old)
        if new and new.title != title and new.title in saved_outlines:
            new = None  # that node already existed, so this is not a rename
        if new is None:
            adaptations.append(f"The node {title}, which had been visited, was removed.")
        elif new.title != title:
            new_keys[title] = new.title
            adaptations.append(f"The node {title} is now {new.title}, and keeps its visits.")
        for index, new_key in _map_view_keys(old, new, views, outlines):
            old_key = old.entries[index].key
            new_keys[old_key] = new_key
            if new and new_key != old_key:
                adaptations.append(_describe_key_change(old, index, new_key))
    return Counts(_rename_keys(visits, new_keys), _rename_keys(views, new_keys), adaptations)


def _is_unedited(title: str, packed: str, outlines: Outlines) -> bool:
    if title not in outlines.program.nodes_by_title:
        return False
    return packed == outlines[title].packed_title or packed == outlines[title].packed_counts


def _map_view_keys(
    old: Outline, new: Outline | None, views: Mapping[str, int], outlines: Outlines
) -> Iterator[tuple[int, str]]:
    """Yield the index of each old entry that has a view count, with its key in the new program."""
    old_to_new = {}
    if new and old.entries:
        old_to_new = Matching(old, new).old_to_new
    for index, entry in enumerate(old.entries):
        if entry.key not in views:
            continue
        if new and index in old_to_new:
            yield index, new.entries[old_to_new[index]].key
            continue
        location = outlines.find_moved_entry(entry, new)
        if location is None:
            yield index, ""
        else:
            outline, new_index = location
            yield index, outline.entries[new_index].key


def _describe_key_change(old: Outline, index: int, new_key: str) -> str:
    subject = f"In the node {old.title}, “{old.get_excerpt(index)}”"
    if new_key:
        return f"{subject} was edited, and still counts as seen."
    return f"{subject} is no longer counted."


def _rename_keys(counts: Mapping[str, int], new_keys: Mapping[str, str]) -> dict[str, int]:
    renamed = {new_keys.get(key, key): count for key, count in counts.items()}
    renamed.pop("", None)
    return renamed
