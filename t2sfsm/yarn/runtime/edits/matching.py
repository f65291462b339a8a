"""The pairing of an old outline's entries with those of a new one.

The most reliable evidence is used first: a tag, then identical and unique source, then similar
text or descendants, and last the position between siblings that are already paired.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

from t2sfsm.alignment import Alignment
from t2sfsm.yarn.runtime.edits.elements import ROOT
from t2sfsm.yarn.runtime.edits.outline import Outline

# The similarities, from 0 to 1, from which two entries can be paired.
_MIN_TEXT_SIMILARITY = 0.8
_MIN_DESCENDANT_SIMILARITY = 0.55
_MIN_SIMILARITY_IN_GAP = 0.35
_GAP_BONUS = 0.1
_MAX_COMPARISONS = 100_000  # beyond which text is compared only within a gap
_MAX_ALIGNMENT_CELLS = 1_000_000


class _Candidates(NamedTuple):
    """The indices of unpaired entries that may pair with each other."""

    old_indices: list[int]
    new_indices: list[int]


class _Features(NamedTuple):
    """The contents of an entry's subtree."""

    trigrams: set[str]
    tags: set[str]
    subjects: set[str]


class Matching:
    """The correspondence between two outlines, as `old_to_new` and `new_to_old` entry indices."""

    def __init__(self, old: Outline, new: Outline) -> None:
        self.old, self.new = old, new
        self.old_to_new: dict[int, int] = {}
        self.new_to_old: dict[int, int] = {}
        self._get_features = cache(_extract_features)
        self._pair_unique(lambda outline, index: outline.entries[index].tag)
        self._pair_unique(lambda outline, index: outline.entries[index].digest)
        if _is_single_node(old) and _is_single_node(new):
            self._add_pair(0, 0)
        while self._pair_similar() or self._pair_repeated() or self._pair_by_position():
            pass

    def is_confident_match(self, old_index: int) -> bool:
        """Return whether an option's pairing rests on more than position and loose similarity."""
        new_index = self.old_to_new[old_index]
        old_entry, new_entry = self.old.entries[old_index], self.new.entries[new_index]
        if old_entry.tag and old_entry.tag == new_entry.tag:
            return True
        similarity = _compute_dice_coefficient(
            _get_trigrams(old_entry.text), _get_trigrams(new_entry.text)
        )
        if similarity >= _MIN_TEXT_SIMILARITY:
            return True
        return self._compare_descendants(old_index, new_index, require_same_digest=True) >= 0.5

    def _add_pair(self, old_index: int, new_index: int) -> bool:
        """Pair two entries if both are unpaired, and return whether they were."""
        if old_index in self.old_to_new or new_index in self.new_to_old:
            return False
        self.old_to_new[old_index] = new_index
        self.new_to_old[new_index] = old_index
        return True

    def _add_pairs(self, pairs: Iterable[tuple[int, int]]) -> bool:
        """Add each pair, and return whether any was new."""
        return sum(self._add_pair(*pair) for pair in pairs) > 0

    def _get_unpaired(self) -> _Candidates:
        return _Candidates(
            [index for index in range(len(self.old.entries)) if index not in self.old_to_new],
            [index for index in range(len(self.new.entries)) if index not in self.new_to_old],
        )

    def _group_candidates(
        self, candidates: _Candidates, get_key: Callable[[Outline, int], Hashable]
    ) -> list[_Candidates]:
        """Split `candidates` by kind and by `get_key`. Those with an empty key are dropped."""
        groups: dict[Hashable, _Candidates] = defaultdict(lambda: _Candidates([], []))
        for side, outline in enumerate((self.old, self.new)):
            for index in candidates[side]:
                key = get_key(outline, index)
                if key:
                    groups[outline.entries[index].kind, key][side].append(index)
        return list(groups.values())

    def _find_gaps(self, *, reverse: bool = False) -> list[_Candidates]:
        """Group the unpaired entries by the paired sibling before them, or else after them."""
        step = -1 if reverse else 1
        all_gaps: list[_Candidates] = []
        for old_parent, new_parent in [(ROOT, ROOT), *self.old_to_new.items()]:
            gaps: dict[int | None, _Candidates] = defaultdict(lambda: _Candidates([], []))
            anchor = None  # the new index of the nearest paired sibling
            for index in self.old.children[old_parent][::step]:
                if index in self.old_to_new:
                    anchor = self.old_to_new[index]
                else:
                    gaps[anchor].old_indices.append(index)
            anchor = None
            for index in self.new.children[new_parent][::step]:
                if index in self.new_to_old:
                    anchor = index
                else:
                    gaps[anchor].new_indices.append(index)
            all_gaps += (gap for gap in gaps.values() if gap.old_indices and gap.new_indices)
        return all_gaps

    def _pair_unique(self, get_key: Callable[[Outline, int], str]) -> None:
        for old_indices, new_indices in self._group_candidates(self._get_unpaired(), get_key):
            if len(old_indices) == len(new_indices) == 1:
                self._add_pair(old_indices[0], new_indices[0])

    def _pair_similar(self) -> bool:
        """Pair entries that are each other's best match, with no tie."""
        shared_gap_counts = Counter(dict.fromkeys(_list_pairs(self._get_unpaired()), 0))
        for gap in self._find_gaps() + self._find_gaps(reverse=True):
            shared_gap_counts.update(_list_pairs(gap))
        scores = {}
        old_scores, new_scores = defaultdict(list), defaultdict(list)
        for (old_index, new_index), gap_count in shared_gap_counts.items():
            score = self._score_pair(old_index, new_index, gap_count)
            if score:
                scores[old_index, new_index] = score
                old_scores[old_index].append(score)
                new_scores[new_index].append(score)
        old_runners_up = {
            index: _get_second_highest_score(row) for index, row in old_scores.items()
        }
        new_runners_up = {
            index: _get_second_highest_score(row) for index, row in new_scores.items()
        }
        return self._add_pairs(
            (old_index, new_index)
            for (old_index, new_index), score in scores.items()
            if score > max(old_runners_up[old_index], new_runners_up[new_index])
        )

    def _pair_repeated(self) -> bool:
        """Pair source that appears more than once in a gap, by aligning the digests."""
        pairs = []
        for old_indices, new_indices in self._find_gaps():
            old_digests = [self.old.entries[index].digest for index in old_indices]
            new_digests = [self.new.entries[index].digest for index in new_indices]
            for old_offset, new_offset in _align_digests(old_digests, new_digests):
                pairs.append((old_indices[old_offset], new_indices[new_offset]))
        return self._add_pairs(pairs)

    def _pair_by_position(self) -> bool:
        """Where a gap has as many entries of a category as before, pair them in order."""
        has_paired = False
        for reverse in (False, True):
            for gap in self._find_gaps(reverse=reverse):
                for old_indices, new_indices in self._group_candidates(gap, _get_category):
                    if len(old_indices) == len(new_indices):
                        pairs = zip(old_indices, new_indices, strict=True)
                        compatible = (pair for pair in pairs if not self._are_incompatible(*pair))
                        has_paired |= self._add_pairs(compatible)
        return has_paired

    def _score_pair(self, old_index: int, new_index: int, shared_gap_count: int) -> float:
        """Return the similarity of two entries, or 0 if they cannot be paired."""
        if self._are_incompatible(old_index, new_index):
            return 0
        text = self._compare_text(old_index, new_index)
        descendants = self._compare_descendants(old_index, new_index)
        similarity = max(text, descendants)
        if (
            text >= _MIN_TEXT_SIMILARITY
            or descendants >= _MIN_DESCENDANT_SIMILARITY
            or (shared_gap_count and similarity >= _MIN_SIMILARITY_IN_GAP)
        ):
            return similarity + min(text, descendants) / 4 + shared_gap_count * _GAP_BONUS
        return 0

    def _are_incompatible(self, old_index: int, new_index: int) -> bool:
        """Return whether the kinds, tags or subjects of two entries exclude pairing them."""
        old_entry, new_entry = self.old.entries[old_index], self.new.entries[new_index]
        if (old_entry.kind, old_entry.subject) != (new_entry.kind, new_entry.subject):
            return True
        if old_entry.digest == new_entry.digest:
            return False
        if old_entry.tag and new_entry.tag:
            return True
        if self._compare_descendants(old_index, new_index):
            return False
        old_features = self._get_features(self.old, old_index)
        new_features = self._get_features(self.new, new_index)
        if _are_conflicting(old_features.tags, new_features.tags):
            return True
        return (
            _are_conflicting(old_features.subjects, new_features.subjects)
            and self._compare_text(old_index, new_index) < _MIN_TEXT_SIMILARITY
        )

    def _compare_text(self, old_index: int, new_index: int) -> float:
        old_entry, new_entry = self.old.entries[old_index], self.new.entries[new_index]
        if old_entry.digest == new_entry.digest and old_entry.kind != "option":
            return 1
        old_trigrams = self._get_features(self.old, old_index).trigrams
        return _compute_dice_coefficient(
            old_trigrams, self._get_features(self.new, new_index).trigrams
        )

    def _compare_descendants(
        self, old_index: int, new_index: int, *, require_same_digest: bool = False
    ) -> float:
        """Return the mean fraction of two entries' descendants that are paired with each other."""
        old_descendants = self.old.get_descendants(old_index)
        new_descendants = self.new.get_descendants(new_index)
        shared_count = 0
        for descendant in old_descendants:
            match = self.old_to_new.get(descendant, ROOT)
            if match in new_descendants:
                is_same = self.old.entries[descendant].digest == self.new.entries[match].digest
                shared_count += is_same or not require_same_digest
        if not shared_count:
            return 0
        return (shared_count / len(old_descendants) + shared_count / len(new_descendants)) / 2


def _is_single_node(outline: Outline) -> bool:
    return len(outline.children[ROOT]) == 1 and not outline.entries[0].key


def _list_pairs(candidates: _Candidates) -> Iterable[tuple[int, int]]:
    if len(candidates.old_indices) * len(candidates.new_indices) > _MAX_COMPARISONS:
        return ()
    return product(candidates.old_indices, candidates.new_indices)


def _get_second_highest_score(scores: list[float]) -> float:
    return sorted([0.0, *scores])[-2]


def _get_category(outline: Outline, index: int) -> tuple[str, bool]:
    """Return an entry's subject, and whether it or its first child has a view count."""
    is_counted = any(outline.entries[inner].key for inner in outline.get_subtree(index)[:2])
    return outline.entries[index].subject, is_counted


def _align_digests(old_digests: list[str], new_digests: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the pairs of offsets of a longest common subsequence."""
    if len(old_digests) * len(new_digests) > _MAX_ALIGNMENT_CELLS:
        return
    scores_by_digest: dict[str, dict[int, int]] = defaultdict(dict)
    for offset, digest in enumerate(new_digests):
        scores_by_digest[digest][offset] = 1
    scores = [scores_by_digest[digest] for digest in old_digests]
    yield from Alignment(scores, len(new_digests)).find_pairs().items()


def _extract_features(outline: Outline, index: int) -> _Features:
    entries = [outline.entries[inner] for inner in outline.get_subtree(index)]
    return _Features(
        {trigram for entry in entries for trigram in _get_trigrams(entry.text)},
        {entry.tag for entry in entries if entry.tag},
        {entry.subject for entry in entries if entry.subject},
    )


def _get_trigrams(text: str) -> set[str]:
    padded = f" {text.casefold()} "
    return {padded[offset : offset + 3] for offset in range(len(text))}


def _compute_dice_coefficient(first: set[str], second: set[str]) -> float:
    """Return the Dice coefficient of two sets."""
    return 2 * len(first & second) / (len(first) + len(second) or 1)


def _are_conflicting(first: set[str], second: set[str]) -> bool:
    return bool(first and second) and first.isdisjoint(second)
