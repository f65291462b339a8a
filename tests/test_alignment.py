from itertools import combinations
from random import Random

import pytest

from t2sfsm.alignment import Alignment


def list_pairings(old_count, new_count):
    return [
        dict(zip(old_indices, new_indices, strict=True))
        for size in range(min(old_count, new_count) + 1)
        for old_indices in combinations(range(old_count), size)
        for new_indices in combinations(range(new_count), size)
    ]


def test_find_pairs_prefers_high_score_to_many_pairs():
    assert Alignment([{2: 5}, {0: 1}, {1: 1}], 3).find_pairs() == {0: 2}


def test_find_pairs_breaks_tie_towards_earlier_items():
    assert Alignment([{0: 1, 1: 1}], 2).find_pairs() == {0: 0}
    assert Alignment([{0: 1}, {0: 1}], 1).find_pairs() == {0: 0}


def test_find_pairs_accepts_empty_sequences():
    assert Alignment([], 2).find_pairs() == {}
    assert Alignment([{}, {}], 0).find_pairs() == {}


@pytest.mark.parametrize("seed", range(30))
def test_alignment_agrees_with_exhaustive_search(seed):
    rng = Random(seed)
    old_count, new_count = rng.randint(1, 5), rng.randint(1, 5)
    scores = [
        {rng.randrange(new_count): rng.randint(0, 9) for _ in range(3)} for _ in range(old_count)
    ]
    alignment = Alignment(scores, new_count)
    pairings = list_pairings(old_count, new_count)

    def get_total(pairs):
        assert pairs in pairings
        return sum(scores[old].get(new, 0) for old, new in pairs.items())

    assert get_total(alignment.find_pairs()) == max(map(get_total, pairings))
    old, new = rng.randrange(old_count), rng.randrange(new_count)
    expected = max(get_total(pairs) for pairs in pairings if pairs.get(old) == new)
    assert alignment.get_total_with_pair(old, new) == expected
    assert get_total(alignment.find_pairs_with(old, new)) == expected
    expected = max(get_total(pairs) for pairs in pairings if old not in pairs)
    assert alignment.get_total_without_index(old) == expected
