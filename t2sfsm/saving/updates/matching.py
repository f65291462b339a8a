"""Pairs the entries of a save with the objects of the current start-up."""

from collections import Counter, defaultdict
from collections.abc import Callable
from types import SimpleNamespace

from t2sfsm.registry import SaveError
from t2sfsm.saving.baseline.index import compute_digest
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.formats.saved_game import SavedGame
from t2sfsm.saving.updates.edits import Cause, Edits

_IDENTITY_STEPS = frozenset({".name", ".id", "='name'", "='id'"})
_LABEL = slice(8)  # the part of an entry's digests that covers its strings


class Matching:
    """A one-to-one partial mapping from saved entries to current ones."""

    def __init__(
        self, saved: SavedGame, catalog: Catalog, edits: Edits, rename: Callable[[str], str]
    ) -> None:
        """`rename` returns the current name of a saved variable."""
        self.matches = {0: 0}
        self._matched_entries = {0}
        self._saved = saved
        self._catalog = catalog
        self._edits = edits
        self._index = edits.description.index
        old, new = saved.manifest, edits.description.manifest
        if (old.parents, old.steps, old.digests) == (new.parents, new.steps, new.digests):
            self._add_matches({entry: entry for entry in range(len(new.steps))})
            return
        old.validate()
        renamed_steps = {step: self._rename_step(step, rename) for step in set(old.steps)}
        self._steps = list(map(renamed_steps.__getitem__, old.steps))
        self._children: dict[int, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for entry in range(1, len(self._steps)):
            self._children[old.parents[entry]][self._steps[entry]].append(entry)
        self._saved_paths = set(_hash_paths(old.parents, self._steps))
        self._current_paths = _hash_paths(new.parents, new.steps)
        self._labels = [{digest[_LABEL] for digest in item.digests} for item in (old, new)]
        pending = [0]
        while pending:
            for parent in pending:
                pending += self._match_children(parent)
            pending = self._match_moved_entities()

    def _rename_step(self, step: str, rename: Callable[[str], str]) -> str:
        if step[:1] == "$":
            return f"${rename(step[1:])}"
        if step[:1] == "[":
            return f"[{self._catalog.get_current_name(step[1:])}"
        return step

    def _add_matches(self, matches: dict[int, int]) -> None:
        self.matches |= matches
        self._matched_entries.update(matches.values())

    def _match_children(self, old_parent: int) -> list[int]:
        """Match the children of a matched entry by their steps, and return them."""
        index, parent = self._index, self.matches[old_parent]
        if old_parent not in self._children:
            return []
        candidates: dict[str, dict[int, None]] = defaultdict(dict)
        for step, target in index.get_edges(parent):
            entry = index.entries_by_id.get(id(target), 0)
            is_primary_path = (index.parents[entry], index.steps[entry]) == (parent, step)
            # An update may have given it another primary path. If the save has that path too,
            # the save had two objects.
            if is_primary_path or self._current_paths[entry] not in self._saved_paths:
                candidates[step][entry] = None
        matched: list[int] = []
        for step, children in self._children[old_parent].items():
            old_entries = [entry for entry in children if entry not in self.matches]
            entries = [entry for entry in candidates[step] if entry not in self._matched_entries]
            matches = dict(zip(old_entries, entries, strict=False))
            if matches and step[0] == "[":
                matches = self._match_unnamed(old_entries, entries)
            matches = {old: new for old, new in matches.items() if self._is_compatible(old, new)}
            self._add_matches(matches)
            matched += matches
        for step, children in self._children[old_parent].items():
            old_entries = [entry for entry in children if entry not in self.matches]
            if old_entries and step[0] == "[":
                items = (entry for key in candidates if key[0] in "[=" for entry in candidates[key])
                entries = [entry for entry in items if index.get_item_step(entry) == step]
                matched += self._match_by_shared_items(old_entries, entries)
        return matched

    def _match_by_shared_items(self, old_entries: list[int], entries: list[int]) -> list[int]:
        """Match unnamed items to which an update only added a `name`, an `id` or other keys."""
        description = self._edits.description
        old = {entry: self._saved.manifest.values.get(entry, {}) for entry in old_entries}
        new = {
            entry: description.digest_items(entry)
            for entry in entries
            if entry not in self._matched_entries
        }
        shared = set.intersection(*map(set, [*old.values(), *new.values()])) - _IDENTITY_STEPS
        steps = sorted(shared)
        matches: dict[int, int] = {}
        if shared - {".machine"} and len(old) <= len(new):
            old_digests, new_digests = (
                {entry: compute_digest(map(items.get, steps)) for entry, items in side.items()}
                for side in (old, new)
            )
            _match_by_digest(old_digests, new_digests, matches)
        self._add_matches(matches)
        return list(matches)

    def _is_compatible(self, old_entry: int, entry: int) -> bool:
        """Return False for an actor of another game, or one whose `id` is only a serial number."""
        number = self._saved.numbers[old_entry]
        if self._steps[old_entry][1:].isdigit() and self._index.is_entity(entry):
            old, new = self._saved.manifest.digests, self._edits.description.manifest.digests
            old_label, label = old[old_entry][_LABEL], new[entry][_LABEL]
            if old_label != label and (old_label in self._labels[1] or label in self._labels[0]):
                return False
        if id(self._index.objects[entry]) not in self._catalog.fixed_references or number is None:
            return True
        return self._saved.table.blocks[number].type == "reference"

    def _match_unnamed(self, old_entries: list[int], entries: list[int]) -> dict[int, int]:
        """Match unnamed siblings of one type, but only where that is unambiguous."""
        index, target = self._index, self._index.objects[entries[0]]
        if index.is_entity(entries[0]):
            classification = self._edits.classify_population(type(target))
        else:
            classification = self._edits.classify_entry(entries[0])
        by_position = dict(zip(old_entries, entries, strict=False))
        if classification.cause is Cause.LAUNCH:
            return by_position
        old, new = self._get_digests(old_entries, entries)
        matches = {left: right for left, right in by_position.items() if old[left] == new[right]}
        _match_by_digest(old, new, matches)
        # A position identifies a row of a grid, or an object that unedited code has created.
        is_record = isinstance(target, dict | SimpleNamespace) or self._catalog.get_plan(
            type(target)
        )
        is_unedited = not classification.is_edited and entries[0] not in index.variables_by_entry
        if self._catalog.get_plan(type(target)) and not classification.origin.is_external:
            is_unedited |= not self._edits.classify_population(type(target)).is_edited
        matched = set(matches.values())
        is_shifted = any(by_position.get(left) != right for left, right in matches.items())
        if len(old) == len(new) and (is_unedited or not (is_record or is_shifted)):
            remaining = (entry for entry in entries if entry not in matched)
            matches.update(zip(sorted(old.keys() - matches.keys()), remaining, strict=True))
        return matches

    def _get_digests(
        self, old_entries: list[int], entries: list[int]
    ) -> tuple[dict[int, str], dict[int, str]]:
        saved_digests, description = self._saved.manifest.digests, self._edits.description
        old = {entry: saved_digests[entry] for entry in old_entries}
        return old, {entry: description.digest_entry(entry) for entry in entries}

    def _match_moved_entities(self) -> list[int]:
        """Match the entities whose path an update changed, as by renaming a variable."""
        index, parents = self._index, self._saved.manifest.parents
        matched: list[int] = []
        unmatched_entities = self.find_unmatched_entities()
        for cls, old_entries in self.find_removed_entities().items():
            entries = unmatched_entities.get(cls, [])
            # Items of two matched lists stay distinct: one was removed, and the other added.
            is_moved = any(
                self._steps[old][0] != "[" or parents[old] not in self.matches
                for old in old_entries
            )
            if is_moved or any(index.steps[entry][0] != "[" for entry in entries):
                matches: dict[int, int] = {}
                _match_by_digest(*self._get_digests(old_entries, entries), matches)
                self._add_matches(matches)
                matched += matches
        return matched

    def find_unmatched_entries(self) -> list[int]:
        """Return the current entries that the save's start-up did not have."""
        return [
            entry for entry in range(len(self._index.steps)) if entry not in self._matched_entries
        ]

    def find_unmatched_entities(self) -> dict[type | str, list[int]]:
        """Return the unmatched current entities, by class."""
        entities: dict[type | str, list[int]] = defaultdict(list)
        for entry in filter(self._index.is_entity, self.find_unmatched_entries()):
            target = self._index.objects[entry]
            if id(target) not in self._catalog.fixed_references:
                entities[type(target)].append(entry)
        return entities

    def find_removed_entities(self) -> dict[type | str, list[int]]:
        """Return the unmatched saved entities by class, or by name for a removed class."""
        entries_by_name = defaultdict(list)
        for entry, number in enumerate(self._saved.numbers):
            if entry not in self.matches and number is not None:
                block = self._saved.table.blocks[number]
                if not {"machine", "_Sprite__g", "spritedict"}.isdisjoint(block.fields or ()):
                    entries_by_name[block.type].append(entry)
        entities: dict[type | str, list[int]] = {}
        for name, entries in entries_by_name.items():
            try:
                plan = self._catalog.get_plan_by_name(name)
            except SaveError:
                entities[name] = entries
            else:
                if plan.has_identity:
                    entities[plan.cls] = entries
        return entities


def _match_by_digest(old: dict[int, str], new: dict[int, str], matches: dict[int, int]) -> None:
    """Extend `matches` with items of equal contents, then with items whose strings are unique."""
    matched = set(matches.values())
    entries_by_digest = defaultdict(list)
    for entry in reversed(new):
        if entry not in matched:
            entries_by_digest[new[entry]].append(entry)
    for entry, digest in old.items():
        if entry not in matches and entries_by_digest[digest]:
            matches[entry] = entries_by_digest[digest].pop()
    old_labels, new_labels = _find_unique_labels(old), _find_unique_labels(new)
    matched = set(matches.values())
    for label in old_labels.keys() & new_labels.keys():
        if new_labels[label] not in matched:
            matches.setdefault(old_labels[label], new_labels[label])


def _find_unique_labels(digests: dict[int, str]) -> dict[str, int]:
    counts = Counter(digest[_LABEL] for digest in digests.values())
    return {
        digest[_LABEL]: entry for entry, digest in digests.items() if counts[digest[_LABEL]] == 1
    }


def _hash_paths(parents: list[int], steps: list[str]) -> list[int]:
    hashes = [0]
    for parent, step in zip(parents[1:], steps[1:], strict=True):
        hashes.append(hash((hashes[parent], step)))
    return hashes
