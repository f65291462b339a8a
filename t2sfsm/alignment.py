"""Order-preserving alignment of two sequences, which maps a saved position onto edited source."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from functools import cached_property

type Scores = Sequence[Mapping[int, int]]
type _Totals = list[list[int]]


class Alignment:
    """The pairing of old and new items that preserves their order and has the highest total score.

    Time and memory are at most proportional to the product of the two lengths.

    Args:
        scores: For each old item, its score with each new item that it may pair with, by the new
            item's index. A pair that is absent or scores 0 is never chosen.
        new_count: The number of new items.
    """

    def __init__(self, scores: Scores, new_count: int) -> None:
        self.scores = scores
        self._new_count = new_count
        self._last_old_index = len(scores) - 1
        self._last_new_index = new_count - 1
        self._prefix_totals = _compute_totals(scores, new_count)

    def find_pairs(self) -> dict[int, int]:
        """Return the best pairing, from old index to new index. A tie goes to the earlier items."""
        return _backtrack(self._prefix_totals, len(self.scores), self._new_count)

    def find_pairs_with(self, old_index: int, new_index: int) -> dict[int, int]:
        """Return the best pairing among those that pair `old_index` with `new_index`."""
        pairs = _backtrack(self._prefix_totals, old_index, new_index)
        pairs[old_index] = new_index
        last_old, last_new = self._last_old_index, self._last_new_index
        suffix_pairs = _backtrack(self._suffix_totals, last_old - old_index, last_new - new_index)
        for old_offset, new_offset in suffix_pairs.items():
            pairs[last_old - old_offset] = last_new - new_offset
        return pairs

    def get_total_with_pair(self, old_index: int, new_index: int) -> int:
        """Return the highest total of a pairing that pairs `old_index` with `new_index`."""
        prefix_total = self._prefix_totals[old_index][new_index]
        suffix_row = self._suffix_totals[self._last_old_index - old_index]
        suffix_total = suffix_row[self._last_new_index - new_index]
        return prefix_total + self.scores[old_index].get(new_index, 0) + suffix_total

    def get_total_without_index(self, old_index: int) -> int:
        """Return the highest total of a pairing that leaves `old_index` unpaired."""
        prefix_row = self._prefix_totals[old_index]
        suffix_row = self._suffix_totals[self._last_old_index - old_index]
        return max(map(sum, zip(prefix_row, reversed(suffix_row), strict=True)))

    @cached_property
    def _suffix_totals(self) -> _Totals:
        reversed_scores = [
            {self._last_new_index - new_index: score for new_index, score in row.items()}
            for row in reversed(self.scores)
        ]
        return _compute_totals(reversed_scores, self._new_count)


def _compute_totals(scores: Scores, new_count: int) -> _Totals:
    """Return the highest total for the first i old and the first j new items, at `[i][j]`."""
    totals = [[0] * (new_count + 1)]
    for row_scores in scores:
        previous_row = totals[-1]
        row = previous_row.copy()
        # Scores are sparse and each row is non-decreasing, so a score raises one slice of it.
        for new_index in sorted(row_scores):
            total = previous_row[new_index] + row_scores[new_index]
            start = new_index + 1
            end = bisect_left(row, total, start)
            row[start:end] = [total] * (end - start)
        totals.append(row)
    return totals


def _backtrack(totals: _Totals, old_count: int, new_count: int) -> dict[int, int]:
    """Return the best pairing of the first `old_count` old and `new_count` new items."""
    pairs = {}
    while old_count and new_count:
        total = totals[old_count][new_count]
        if total == totals[old_count - 1][new_count]:
            old_count -= 1
        elif total == totals[old_count][new_count - 1]:
            new_count -= 1
        else:
            old_count -= 1
            new_count -= 1
            pairs[old_count] = new_count
    return pairs
