"""Outlines: the structure of a node, which a save stores to identify statements after an edit."""

import json
import zlib
from base64 import b64decode, b64encode
from collections import Counter
from collections.abc import Container
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from t2sfsm.registry import SaveError
from t2sfsm.yarn.compiler.tree import Node, Program, compute_digest
from t2sfsm.yarn.runtime.edits.elements import NO_BRANCH, ROOT, Element, flatten_nodes

_EXCERPT_LENGTH = 80
_SIGNATURE_LENGTH = 6
_SEGMENT_LENGTH = 32  # the number of consecutive entries that share one packed outline
_MAX_UNPACKED_BYTES = 64 * 2**20
# Jumps are excluded from a signature because renaming nodes changes them too.
_SIGNATURE_KINDS = ("line", "option", "set", "command", "call")


class Entry(NamedTuple):
    """The saved form of an `Element`. The order of these fields is stored data."""

    kind: str
    parent: int
    digest: str
    """A hash of its source, and except for an option also of its descendants."""
    text: str
    """The start of its text, which identifies it after a rewording."""
    subject: str
    tag: str
    key: str
    external_count: int
    """How many times the same source appears under other titles."""


_ENTRY_FIELD_TYPES = (str, int, str, str, str, str, str, int)


@dataclass(eq=False)
class Outline:
    """The entries of every node with one title, in source order.

    Each packed form is computed once, and shared by every snapshot that needs it.
    """

    title: str
    signature: list[str]
    """The digests of a few entries that no other title has, which identify it after a rename."""
    entries: list[Entry]
    elements: list[Element]
    """The element of each entry. It is empty in an outline that was read from a save."""
    _packed_segments: dict[int, str] = field(default_factory=dict)

    def pack_for_entry(self, entry_index: int) -> str:
        """Return the form that is saved with a cursor. Distant lines have no text in it."""
        segment = entry_index // _SEGMENT_LENGTH
        if segment not in self._packed_segments:
            indices_with_text = {
                index
                for index, entry in enumerate(self.entries)
                if entry.kind != "line" or abs(index // _SEGMENT_LENGTH - segment) <= 1
            }
            self._packed_segments[segment] = self._pack_entries(self.entries, indices_with_text)
        return self._packed_segments[segment]

    @cached_property
    def packed_counts(self) -> str:
        """The form that is saved with view counts. Only counted entries have text in it."""
        counted_indices: set[int] = set()
        for index, entry in enumerate(self.entries):
            if entry.key or entry.parent in counted_indices:
                counted_indices.add(index)
        return self._pack_entries(self.entries, counted_indices)

    @cached_property
    def packed_title(self) -> str:
        """The form that only identifies the title."""
        return self._pack_entries([], ())

    def _pack_entries(self, entries: list[Entry], indices_with_text: Container[int]) -> str:
        rows = []
        for index, entry in enumerate(entries):
            if index not in indices_with_text:
                entry = entry._replace(text="")
            rows.append(entry)
        serialized = json.dumps([self.title, self.signature, rows])
        return b64encode(zlib.compress(serialized.encode())).decode()

    @classmethod
    def unpack(cls, packed: str) -> Outline:
        """Read any of the packed forms. Raises `SaveError` if it is damaged."""
        try:
            serialized = zlib.decompressobj().decompress(b64decode(packed), _MAX_UNPACKED_BYTES)
            title, signature, rows = json.loads(serialized)
            entries = [Entry(*row) for row in rows]
            for index, entry in enumerate(entries):
                if tuple(map(type, entry)) != _ENTRY_FIELD_TYPES:
                    raise TypeError
                if not ROOT <= entry.parent < index:
                    raise ValueError
            return cls(str(title), list(map(str, signature)), entries, [])
        except TypeError, ValueError, RecursionError, zlib.error:
            raise SaveError("The save is damaged: a node's outline cannot be read.") from None

    @cached_property
    def entry_indices(self) -> dict[tuple[Node, int], int]:
        """The entry of each node and statement index. The index `END` gives the node's entry."""
        return {
            (element.node, element.statement_index): index
            for index, element in enumerate(self.elements)
            if element.branch_index == NO_BRANCH
        }

    @cached_property
    def children(self) -> dict[int, list[int]]:
        children: dict[int, list[int]] = {index: [] for index in range(ROOT, len(self.entries))}
        for index, entry in enumerate(self.entries):
            children[entry.parent].append(index)
        return children

    @cached_property
    def _subtree_ends(self) -> list[int]:
        ends = list(range(1, len(self.entries) + 1))
        for index in reversed(range(len(ends))):
            parent = self.entries[index].parent
            if parent != ROOT:
                ends[parent] = max(ends[parent], ends[index])
        return ends

    def get_subtree(self, index: int) -> range:
        """Return the indices of an entry and of its descendants."""
        return range(index, self._subtree_ends[index])

    def get_descendants(self, index: int) -> range:
        return self.get_subtree(index)[1:]

    def get_excerpt(self, index: int) -> str:
        """Return the first text in an entry's subtree, to name the entry in a message."""
        texts = (self.entries[inner].text for inner in self.get_subtree(index))
        return next(filter(None, texts), "")


class Outlines:
    """The outlines of one program by title, each built on first use."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self._outlines: dict[str, Outline] = {}

    def __getitem__(self, title: str) -> Outline:
        if title not in self._outlines:
            self._outlines[title] = self._build_outline(title)
        return self._outlines[title]

    def find_successor(self, old: Outline) -> Outline | None:
        """Return the outline with the same title, or else the one with most of its signature."""
        if old.title in self.program.nodes_by_title:
            return self[old.title]
        match_counts: Counter[str] = Counter()
        for digest in old.signature:
            match_counts.update(self._titles_by_digest.get(digest, ()))
        highest_count = max(match_counts.values(), default=0)
        best_titles = [title for title, count in match_counts.items() if count == highest_count]
        if len(best_titles) == 1 and 2 * highest_count >= len(old.signature):
            return self[best_titles[0]]
        return None

    def find_moved_entry(self, entry: Entry, origin: Outline | None) -> tuple[Outline, int] | None:
        """Locate an entry that is no longer in `origin`, by its tag or by its unique source."""
        if entry.tag in self.program.line_locations:
            node, _ = self.program.line_locations[entry.tag]
            outline = self[node.title]
            indices = (index for index, new in enumerate(outline.entries) if new.tag == entry.tag)
            matches = [(outline, index) for index in indices]
        elif entry.external_count:
            return None
        else:
            matches = self.find_copies(entry, origin)
        if len(matches) != 1:
            return None
        outline, index = matches[0]
        if outline.entries[index].kind != entry.kind:
            return None
        return outline, index

    def find_copies(self, entry: Entry, origin: Outline | None) -> list[tuple[Outline, int]]:
        """Return every entry outside `origin` that has the digest of `entry`."""
        return [
            (self[title], index)
            for title in self._titles_by_digest.get(entry.digest, ())
            for index, other in enumerate(self[title].entries)
            if other.digest == entry.digest and self[title] is not origin
        ]

    @cached_property
    def titles_by_view_key(self) -> dict[str, str]:
        return {
            element.key: title
            for title, elements in self._elements_by_title.items()
            for element in elements
            if element.key
        }

    @cached_property
    def _titles_by_digest(self) -> dict[str, list[str]]:
        titles: dict[str, list[str]] = {}
        for title in self.program.nodes_by_title:
            for digest in {entry.digest for entry in self[title].entries}:
                titles.setdefault(digest, []).append(title)
        return titles

    @cached_property
    def _elements_by_title(self) -> dict[str, list[Element]]:
        return {title: flatten_nodes(nodes) for title, nodes in self.program.nodes_by_title.items()}

    @cached_property
    def _source_counts(self) -> Counter[str]:
        element_lists = self._elements_by_title.values()
        return Counter(element.source for elements in element_lists for element in elements)

    def _build_outline(self, title: str) -> Outline:
        elements = self._elements_by_title[title]
        local_counts = Counter(element.source for element in elements)
        entries = [
            Entry(
                element.kind,
                element.parent,
                digest,
                element.text[:_EXCERPT_LENGTH],
                element.subject,
                element.tag,
                element.key,
                self._source_counts[element.source] - local_counts[element.source],
            )
            for element, digest in zip(elements, _compute_digests(elements), strict=True)
        ]
        unique_digests = {
            entry.digest
            for entry in entries
            if entry.kind in _SIGNATURE_KINDS and not entry.external_count
        }
        return Outline(title, sorted(unique_digests)[:_SIGNATURE_LENGTH], entries, elements)


def _compute_digests(elements: list[Element]) -> list[str]:
    contents = [f"{element.kind} {element.source}" for element in elements]
    digests = [""] * len(elements)
    for index in reversed(range(len(elements))):
        digests[index] = compute_digest(contents[index])
        parent = elements[index].parent
        if parent != ROOT and elements[parent].kind != "option":
            contents[parent] += digests[index]
    return digests
