"""Shallow copies of objects, read one type at a time, and how to write them back."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property, partial
from itertools import batched, chain, repeat
from types import BuiltinMethodType, CellType, MethodType
from typing import Any, NamedTuple

from t2sfsm.registry import Document, SaveError
from t2sfsm.saving.codec.catalog import Catalog
from t2sfsm.saving.codec.envelope import release_gil
from t2sfsm.saving.codec.frontier import BULK_THRESHOLD
from t2sfsm.saving.codec.kinds.base import CODE_TYPES, PRIMITIVE_TYPES
from t2sfsm.saving.codec.plans import concatenate

type UndoLog = list[Callable[[], object]]
"""Functions that undo a load when they are called in reverse order."""


_PACING_INTERVAL = 50  # items, which take about half a millisecond


def iter_releasing_gil[T](items: Iterable[T]) -> Iterator[T]:
    """Yield `items`. On the writer thread, let the game thread run at intervals."""
    for index, item in enumerate(items, 1):
        if not index % _PACING_INTERVAL:
            release_gil()
        yield item


class Row(NamedTuple):
    """The contents of one object."""

    target: Any
    names: tuple[str, ...] | None
    """The attribute names of an instance, or None for a container."""
    values: Sequence[Any]


class Batch(NamedTuple):
    """The contents of objects that have the same type and attributes."""

    objects: list[Any]
    names: tuple[str, ...] | None
    values: list[Any]
    """With `names`, the values of all objects in one list. Otherwise one sequence per object."""

    def iter_rows(self) -> Iterator[Row]:
        """Yield the row of each object."""
        values: Iterable[Any] = self.values
        if self.names:
            values = batched(values, len(self.names), strict=True)
        elif self.names is not None:
            values = repeat(())
        parts = zip(self.objects, repeat(self.names), values, strict=False)
        return map(tuple.__new__, repeat(Row), parts)  # `Row(...)` takes three times as long.

    def iter_columns(self) -> Iterator[Sequence[Any]]:
        """Yield all values. A large batch yields a list per attribute, which scans faster."""
        if self.names is None:
            yield concatenate(self.values)
        elif len(self.objects) < BULK_THRESHOLD:
            yield self.values
        else:
            yield from (self.values[index :: len(self.names)] for index in range(len(self.names)))


def read_batches(catalog: Catalog, objects: list[Any]) -> list[Batch]:
    """Return the current contents of objects of one type, without running user code.

    An object that cannot be saved has no row. A snapshot that contains it reports the reason.
    """
    try:
        return _read_batches(catalog, type(objects[0]), objects)
    except SaveError:
        if len(objects) == 1:
            return []
        return concatenate(read_batches(catalog, [target]) for target in objects)


def _read_batches(catalog: Catalog, cls: type, objects: list[Any]) -> list[Batch]:
    if cls in (MethodType, BuiltinMethodType):
        return [Batch(objects, ("self",), [method.__self__ for method in objects])]
    if cls in (set, frozenset):  # Their kinds sort by `repr`, which may be user code.
        return [Batch(objects, None, list(map(tuple, objects)))]
    if cls is CellType:
        objects = [cell for cell in objects if id(cell) not in catalog.variables.cells]
    kind = catalog.get_kind(cls)
    if kind is not None:
        if kind.has_state or cls in CODE_TYPES or not objects:
            return []
        parts: Iterable[Any] = map(kind.get_parts, objects)
        if cls is dict:  # With no Python call per dict, this takes half the time.
            parts = map(chain.from_iterable, map(dict.items, objects))
        return [Batch(objects, None, list(map(tuple, parts)))]
    plan = catalog.get_plan(cls)
    if plan is None:
        return []
    batches = plan.read_batches(objects, raw=not plan.has_library_state)
    return [Batch(members, names, values) for names, members, values in batches]


def read_row(catalog: Catalog, target: object) -> Row | None:
    """Return the current contents of one object, or None if it has none that can be read."""
    if type(target) in PRIMITIVE_TYPES:
        return None
    return next((next(batch.iter_rows()) for batch in read_batches(catalog, [target])), None)


def write_row(catalog: Catalog, row: Row, undo: UndoLog) -> None:
    """Give a mutable object the contents of `row`."""
    target = row.target
    kind, plan = catalog.get_kind(type(target)), catalog.get_plan(type(target))
    if kind and kind.fill and kind.create_empty:
        undo.append(partial(kind.fill, target, list(kind.get_parts(target))))
        kind.fill(target, list(row.values))
    elif plan and not plan.is_frozen and row.names is not None:
        undo.append(plan.create_undo([target]))
        fields = dict(zip(row.names, row.values, strict=True))
        if plan.has_library_state:
            plan.fill(target, fields)
        else:
            plan.clear([target], plan.rebuilt | plan.transient)
            plan.set_attributes(target, fields)


class Record:
    """The contents of every object at the end of start-up."""

    def __init__(self, catalog: Catalog) -> None:
        self.batches: list[Batch] = []
        self._catalog = catalog

    def add(self, batches: Iterable[Batch]) -> None:
        """Add rows, which replace any earlier rows of the same objects."""
        self.batches += batches
        vars(self).pop("rows", None)

    @cached_property
    def rows(self) -> dict[int, Row]:
        """The row of each object, by id."""
        rows: dict[int, Row] = {}
        for batch in self.batches:
            rows.update(zip(map(id, batch.objects), batch.iter_rows(), strict=True))
        return rows

    def revert(
        self, roots: Iterable[Any], excluded_ids: Container[int], undo: UndoLog
    ) -> list[Any]:
        """Give `roots` and their descendants their start-up contents, and return those objects.

        The traversal stops at stories, constants and the objects in `excluded_ids`.
        """
        reverted = {}
        pending = list(roots)
        for target in pending:
            key = id(target)
            if key not in self.rows or key in reverted or key in excluded_ids:
                continue
            if key not in self._catalog.fixed_references and not isinstance(target, Document):
                reverted[key] = target
                pending += self.rows[key].values
                write_row(self._catalog, self.rows[key], undo)
        return list(reverted.values())
