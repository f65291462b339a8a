"""Scores the similarity of a script's saved statements to its current ones."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from t2sfsm.alignment import Alignment
from t2sfsm.states.scripts.compiler.shape import Statement

IDENTICAL_SCORE = 400
"""The score of two statements with the same text. Any other pair scores less."""
_RENAMED_SCORE = 300
_SAME_STRUCTURE_SCORE = 100


def rename_callees(
    old_statements: list[Statement], new_statements: list[Statement], renames: Mapping[str, str]
) -> None:
    """Apply `renames` to the names in `old_statements` that `new_statements` no longer use."""
    new_tokens = {token for statement in new_statements for token in statement.text.split()}
    tokens = dict(renames) | {f".{old}": f".{new}" for old, new in renames.items()}
    tokens = {
        old: new for old, new in tokens.items() if old not in new_tokens and new in new_tokens
    }
    for statement in old_statements:
        statement.text = " ".join(tokens.get(token, token) for token in statement.text.split(" "))
        for index, suspension in enumerate(statement.suspensions):
            name = suspension.callee_name
            if name in tokens or f".{name}" in tokens:
                statement.suspensions[index] = suspension._replace(callee_name=renames[name])


def align_statements(old_statements: list[Statement], new_statements: list[Statement]) -> Alignment:
    """Return the best pairing of two versions of a script that preserves their order."""
    # A text that occurs as often as before was not edited, so it pairs only with itself.
    # Otherwise two swapped statements would be taken for two edited ones.
    old_texts = Counter(statement.text for statement in old_statements)
    new_texts = Counter(statement.text for statement in new_statements)
    removed_texts = old_texts - new_texts
    added_texts = new_texts - old_texts
    indexes_by_text = defaultdict(list)
    for index, statement in enumerate(new_statements):
        indexes_by_text[statement.text].append(index)
    added_indexes = [index for text in added_texts for index in indexes_by_text[text]]
    scores = []
    for old in old_statements:
        candidates = indexes_by_text[old.text]
        if old.text in removed_texts:
            candidates = sorted(candidates + added_indexes)
        row = {index: _score_similarity(old, new_statements[index]) for index in candidates}
        scores.append({index: score for index, score in row.items() if score})
    return Alignment(scores, len(new_statements))


def _score_similarity(old: Statement, new: Statement) -> int:
    """Score how likely `new` is to be an edit of `old`. Unrelated statements score 0."""
    if old.kind != new.kind:
        return 0
    if old.text == new.text:
        return IDENTICAL_SCORE
    if old.anonymous_tokens == new.anonymous_tokens:
        return _RENAMED_SCORE + _measure_overlap(old.local_names, new.local_names) // 2
    overlap = _measure_overlap(old.text.split(), new.text.split())
    overlap += _measure_overlap(old.anonymous_tokens, new.anonymous_tokens)
    if old.structure == new.structure:
        return _SAME_STRUCTURE_SCORE + overlap * 9 // 10
    if old.kind or overlap >= 100 or _has_same_target_or_state(old, new):
        return overlap // 2
    return 0


def _measure_overlap(first: Sequence[str], second: Sequence[str]) -> int:
    """Return the percentage of their tokens that two sequences share."""
    shared_count = (Counter(first) & Counter(second)).total()
    return 200 * shared_count // (len(first) + len(second) or 1)


def _has_same_target_or_state(old: Statement, new: Statement) -> bool:
    """Return whether two statements assign the same local, or yield a state of the same name."""
    if is_wrapped_in_race(old, new):
        return True
    is_assignment = old.anonymous_tokens[:2] == ("Assign", "$")
    if is_assignment and old.text.split()[:2] == new.text.split()[:2]:
        return True
    return not set(_list_callee_names(old)).isdisjoint(_list_callee_names(new))


def _list_callee_names(statement: Statement) -> list[str]:
    return [suspension.callee_name for suspension in statement.suspensions]


def is_wrapped_in_race(old: Statement, new: Statement) -> bool:
    """Return whether `yield state` became `yield Race(state, ...)`, as when it gains a timeout."""
    keyword, _, state = old.text.partition(" ")
    if keyword != "Yield" or not state:
        return False
    return new.text.startswith("Yield Call Race ") and f" {state} " in f"{new.text} "


def has_compatible_yield(old: Statement, new: Statement, ordinal: int) -> bool:
    """Return whether the running child of yield `ordinal` of `old` can reply to `new`."""
    if len(old.suspensions) != len(new.suspensions):
        return False
    old_names, new_names = _list_callee_names(old), _list_callee_names(new)
    if len(old_names) > 1:
        is_reordered = old.text != new.text and sorted(old.text.split()) == sorted(new.text.split())
        return old.structure == new.structure and old_names == new_names and not is_reordered
    if not old.has_effect and not new.has_effect:
        return True
    return old_names[ordinal] == new_names[ordinal] or is_wrapped_in_race(old, new)


def has_compatible_iterator(old: Statement, new: Statement) -> bool:
    """Return whether the saved iterator of the loop `old` gives the items that `new` expects."""
    if old.kind == "While" or old.structure == new.structure:
        return True
    if old.structure[:4] == new.structure[:4] == ("For", "$", "Call", "range"):
        return True
    # A list or tuple display in the header may gain or lose items.
    if "List" not in old.structure and "Tuple" not in old.structure:
        return False
    has_same_tokens = list(dict.fromkeys(old.structure)) == list(dict.fromkeys(new.structure))
    return has_same_tokens and len(old.local_names) == len(new.local_names)


def is_possible_move(old: Statement, new: Statement) -> bool:
    """Distinguish a statement that was moved and edited from a removal and an insertion.

    Two statements are unrelated if their strings share no word, or if each has a name that the
    other lacks.
    """
    old_words, new_words = _collect_string_tokens(old), _collect_string_tokens(new)
    if old_words and new_words and old_words.isdisjoint(new_words):
        return False
    old_names, new_names = _collect_name_tokens(old), _collect_name_tokens(new)
    return old_names <= new_names or new_names <= old_names


def _collect_string_tokens(statement: Statement) -> set[str]:
    return {token for token in statement.anonymous_tokens if token[0] in "~'"}


def _collect_name_tokens(statement: Statement) -> set[str]:
    return {token for token in statement.anonymous_tokens if token[0] == "." or token[0].islower()}
