"""An object graph as flat lists, so that cycles and long chains need no recursion."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, chain, islice
from typing import Any

from t2sfsm.saving.codec.kinds.standard import KINDS_BY_NAME, build_dict

_MAX_PATH_STEPS = 24
_FIRST_CLOSURE_POSITION = 7  # among the parts of a function


@dataclass(slots=True)
class Block:
    """The objects of one type, with all their values in one list.

    Processing a whole list is twice as fast as processing each object. A value is a primitive, or
    `[n]` for the object with index n.
    """

    type: str
    fields: list[str] | None = None
    """The keys of each instance, if the type has a plan."""
    version: int = 0
    count: int = 0
    sizes: list[int] = field(default_factory=list)
    """The number of values of each object, if the type has a kind."""
    values: list[Any] = field(default_factory=list)

    def select_rows(self, row_indices: list[int]) -> Block:
        """Return a block with only the objects at `row_indices`."""
        all_rows = [*self.split(self.values)]
        rows = [*map(all_rows.__getitem__, row_indices)]
        sizes = [*map(len, rows)]
        return Block(self.type, self.fields, self.version, len(rows), sizes, [*chain(*rows)])

    def split(self, values: list[Any]) -> Iterator[list[Any]]:
        """Split `values`, which corresponds to `self.values`, into one row for each object."""
        sizes = self.sizes
        if self.fields is not None:
            sizes = [len(self.fields)] * self.count
        starts = [*accumulate(sizes, initial=0)]
        return map(values.__getitem__, map(slice, starts, starts[1:], strict=False))


def read_blocks(body: dict[str, Any], snapshot_size: int) -> list[Block]:
    """Return the blocks in a snapshot's body, or raise `ValueError` if they are inconsistent."""
    blocks = [Block(**entry) for entry in body["blocks"]]
    for block in blocks:
        if block.fields is None:
            block.count, value_count = len(block.sizes), sum(block.sizes)
        else:
            value_count = block.count * len(block.fields)
        if value_count != len(block.values) or min(block.sizes, default=0) < 0 or block.count < 1:
            raise ValueError("a block has the wrong number of values")
    if sum(block.count for block in blocks) > snapshot_size:
        raise ValueError("it declares more objects than it has bytes")
    return blocks


class BlockTable:
    """Access to the objects in a list of blocks by index, without decoding them."""

    def __init__(self, blocks: list[Block]) -> None:
        starts = [*accumulate((block.count for block in blocks), initial=0)]
        self.spans = [*zip(blocks, map(range, starts, starts[1:], strict=False), strict=True)]
        """Each block, with the indices of its objects."""

    @cached_property
    def blocks(self) -> list[Block]:
        """The block of each object."""
        return [block for block, indices in self.spans for _ in indices]

    @cached_property
    def rows(self) -> list[list[Any]]:
        """The values of each object."""
        return [row for block, _ in self.spans for row in block.split(block.values)]

    def iter_rows_of_type(self, type_name: str) -> Iterator[tuple[int, list[Any]]]:
        """Yield the index and values of each object of one type, without computing `rows`."""
        for block, indices in self.spans:
            if block.type == type_name:
                yield from zip(indices, block.split(block.values), strict=True)

    def get_row(self, index: int) -> tuple[Block, list[Any]]:
        """Return the block and values of one object, without computing `rows`."""
        block, indices = next(span for span in self.spans if index in span[1])
        return block, next(islice(block.split(block.values), index - indices.start, None))

    def get_items(self, index: int) -> dict[Any, Any]:
        """Return the items of a saved dict that has primitive keys."""
        return build_dict(self.get_row(index)[1])

    def find_reachable(self, roots: Iterable[int], leaves: Container[int] = ()) -> set[int]:
        """Return the indices that are reachable from `roots` without expanding `leaves`."""
        reachable = {*roots}
        queue = [*reachable]
        for index in queue:
            if index in leaves:
                continue
            for value in self.rows[index]:
                if type(value) is list and value[0] not in reachable:
                    reachable.add(value[0])
                    queue.append(value[0])
        return reachable

    # Descriptions for messages

    def get_type_name(self, index: int) -> str:
        """Return an object's class name without its module."""
        return self.blocks[index].type.split(".", 1)[-1]

    def format_step(self, index: int, position: int) -> str:
        """Return the path step from an object to its value at `position`."""
        block, row = self.blocks[index], self.rows[index]
        if block.fields is not None:
            name = block.fields[position].lstrip("@+").removeprefix("_Sprite__")
            step = f".{name}"
            if name.startswith("$_t2"):
                step = " loop"
            elif name.startswith("$"):
                step = f" local {name[1:]}"
            return f"<{self.get_type_name(index)}>{step}"
        if block.type == "function" and position > _FIRST_CLOSURE_POSITION:
            return f" variable {row[position - 1]}"
        if block.type == "cell":
            return ""
        if block.type not in KINDS_BY_NAME or not KINDS_BY_NAME[block.type].is_mapping:
            return f"[{position}]"
        item_index, is_value = divmod(position, 2)
        key, value = row[2 * item_index : 2 * item_index + 2]
        if is_value and index == 0:
            return f".{key.removeprefix('+')}"
        if is_value and type(key) is not list:
            return f"[{key!r}]"
        if is_value:
            return f".values()[{item_index}]"
        # A scene's actors are keyed by their machines, and the user knows the actor.
        is_instance = type(key) is type(value) is list and self.blocks[value[0]].fields
        if is_instance and key in self.rows[value[0]]:
            step = self.format_step(value[0], self.rows[value[0]].index(key))
            return f".values()[{item_index}]{step}"
        return f".keys()[{item_index}]"

    def iter_ancestors(self, index: int) -> Iterator[tuple[int, int]]:
        """Yield the index and value position of each object on the shortest path to the root."""
        while index in self._parents:
            index, position = self._parents[index]
            yield index, position

    def get_path(self, index: int, last_step: str = "") -> str:
        """Return the shortest path from the game to an object, followed by `last_step`."""
        steps = [self.format_step(*ancestor) for ancestor in self.iter_ancestors(index)][::-1]
        steps += filter(None, [last_step])
        if len(steps) > _MAX_PATH_STEPS:
            steps[_MAX_PATH_STEPS // 2 : -_MAX_PATH_STEPS // 2] = ["…"]
        if len(steps) > 1 and steps[0] == ".variables":  # a global, whose step is ['name']
            return steps[1][2:-2] + "".join(steps[2:])
        return "game" + "".join(steps)

    @cached_property
    def _parents(self) -> dict[int, tuple[int, int]]:
        parents: dict[int, tuple[int, int]] = {}
        queue = [0]
        for index in queue:
            for position, value in enumerate(self.rows[index]):
                if type(value) is list and value[0] and value[0] not in parents:
                    parents[value[0]] = index, position
                    queue.append(value[0])
        return parents
