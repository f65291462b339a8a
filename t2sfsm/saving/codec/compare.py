"""Finding the first difference between two snapshots."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import accumulate, zip_longest
from typing import Any

from t2sfsm.saving.codec.blocks import BlockTable, read_blocks
from t2sfsm.saving.codec.envelope import create_corruption_error, decode_envelope

_SEQUENCE_TYPES = frozenset({"list", "tuple", "deque", "Vector2", "Rect"})
_MISSING = sentinel("_MISSING")


def first_difference(expected: bytes, found: bytes) -> str | None:
    """Describe the differing field that is nearest to the game.

    It ignores the unchanged globals that start-up reads from a file or the environment, such as
    paths, since a load does not restore them.

    Args:
        expected: A snapshot.
        found: Another snapshot.

    Returns:
        The field's path and both values, or None if the snapshots describe the same state.

    Raises:
        SaveError: A snapshot is damaged.
    """
    for path, description in iter_differences(expected, found):
        return f"{path}: {description}"
    return None


def iter_differences(
    expected: bytes, actual: bytes, *, with_external: bool = False
) -> Iterator[tuple[str, str]]:
    """Yield the path and a description of each difference, nearest to the game first.

    Args:
        expected: A snapshot.
        actual: Another snapshot.
        with_external: Whether to compare the globals that `first_difference` ignores.
    """
    if expected == actual:
        return
    try:
        bodies = decode_envelope("snapshot", expected), decode_envelope("snapshot", actual)
        ignored = set.intersection(*({*body.get("external", ())} for body in bodies))
        blocks = map(read_blocks, bodies, (len(expected), len(actual)), strict=True)
        for path, description in _compare_tables(*map(BlockTable, blocks)):
            if with_external or ignored.isdisjoint(accumulate(re.split(r"(?=[.\[<])", path))):
                yield path, description
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise create_corruption_error("snapshot", f"reading its blocks raised {error!r}") from error


def _compare_tables(left: BlockTable, right: BlockTable) -> Iterator[tuple[str, str]]:
    queue, visited = deque([(0, 0)]), {(0, 0)}
    variables = left.get_items(0).get("variables")
    while queue:
        left_index, right_index = queue.popleft()
        left_block, right_block = left.blocks[left_index], right.blocks[right_index]
        is_ordered = left_block.fields is not None or left_block.type in _SEQUENCE_TYPES
        labels: list[str] = []
        pairs: Iterable[tuple[Any, Any]]
        has_same_type = left_block.type == right_block.type
        if is_ordered and has_same_type and left_block.fields == right_block.fields:
            # Pairing by position takes a third of the time of labelling every value.
            pairs = zip_longest(left.rows[left_index], right.rows[right_index], fillvalue=_MISSING)
        else:
            left_type, right_type = left.get_type_name(left_index), right.get_type_name(right_index)
            if left_type != right_type:
                yield left.get_path(left_index), f"expected a {left_type}, found a {right_type}"
                continue
            left_values = _label_values(left, left_index)
            right_values = _label_values(right, right_index)
            labels = [*(left_values | right_values)]
            if [left_index] == variables:
                labels = _select_shared_modules(left_values, right_values)
            pairs = ((left_values.get(x, _MISSING), right_values.get(x, _MISSING)) for x in labels)
        for position, (left_value, right_value) in enumerate(pairs):
            if type(left_value) is list and type(right_value) is list:
                children = left_value[0], right_value[0]
                if children not in visited:
                    visited.add(children)
                    queue.append(children)
            elif left_value != right_value:
                step = labels[position] if labels else left.format_step(left_index, position)
                expected = _format_value(left, left_value)
                actual = _format_value(right, right_value)
                yield left.get_path(left_index, step), f"expected {expected}, found {actual}"


def _select_shared_modules(left: dict[str, Any], right: dict[str, Any]) -> list[str]:
    """Return the labels of the globals whose module is a user module in both processes.

    A test that constructs the game is one only in its own process.
    """
    modules = [{label.partition(".")[0] for label in labels} for labels in (left, right)]
    shared_modules = modules[0] & modules[1] - {""}
    return [label for label in left | right if label.partition(".")[0] in shared_modules]


def _label_values(table: BlockTable, index: int) -> dict[str, Any]:
    """Return an object's values by path step."""
    row = table.rows[index]
    if table.blocks[index].type in ("set", "frozenset") and list in map(type, row):
        return {" size": len(row)}  # objects in a set have no order to pair them by
    values: dict[str, Any] = {}
    for position, value in enumerate(row):
        step = table.format_step(index, position)
        if step.endswith(" loop") and step in values:  # a script's nested loops
            step = f"{step} {position}"
        values[step] = value
    if index == 0:  # the unreachable start-up objects depend on start-up's random numbers
        values.pop(".offstage", None)
        values.pop(".caches", None)  # drawing may add and evict entries
    return values


def _format_value(table: BlockTable, value: Any) -> str:
    if value is _MISSING:
        return "nothing"
    if type(value) is list:
        return f"a {table.get_type_name(value[0])}"
    return f"{value!r:.80}"
