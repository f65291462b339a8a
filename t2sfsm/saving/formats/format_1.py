"""Converts a format 1 snapshot, which has no variables, pixels or index.

It identifies a start-up object by its route and its position among the objects on that route, in
breadth-first order. A route is a class (`game.Hero`), a path from one (`game.Hero#frames[]`), or a
path from the game or a variable (`#data`, `#game.BULLET`). The conversion repeats that search.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

from pygame import Surface

from t2sfsm.introspection import iter_nested_code
from t2sfsm.machine import StateMachine
from t2sfsm.registry import Document, SaveError, get_default_name, get_saved_name
from t2sfsm.saving.baseline.baseline import Baseline
from t2sfsm.saving.baseline.changes import iter_pairs
from t2sfsm.saving.baseline.index import get_own_name
from t2sfsm.saving.baseline.record import Row
from t2sfsm.saving.baseline.resources import is_handle_type
from t2sfsm.saving.codec.blocks import Block, BlockTable
from t2sfsm.saving.codec.kinds.base import CODE_TYPES, PRIMITIVE_TYPES
from t2sfsm.saving.codec.plans import Fields, Plan, concatenate
from t2sfsm.saving.formats.saved_game import SavedGame
from t2sfsm.saving.program.variables import find_used_names, iter_wrapped_functions
from t2sfsm.stage import Actor

_MAX_SEPARATE_KEYS = 64  # The values of a larger dict share one route.

type _Branch = tuple[str, list[Any], bool]
"""A route, the values on it, and whether the game holds them."""


def convert_format_1(body: dict[str, Any], blocks: list[Block], baseline: Baseline) -> SavedGame:
    """Return the save with the current manifest, less the named actors that it lacks."""
    description, table = baseline.get_description(), BlockTable(blocks)
    routes = _RouteSearch(baseline).objects_by_route
    existing: dict[int, Any] = {}
    for route, numbers in body["startup"]["routes"].items():
        class_name, separator, path = route.partition("#")
        current_route = baseline.catalog.get_current_name(class_name) + separator + path
        existing.update(_pair_objects(numbers, routes[current_route], table, description.rows))
    numbers_by_id = {id(target): number for number, target in existing.items()}
    index = description.index
    steps, digests = list(index.steps), list(description.manifest.digests)
    for entry, target in enumerate(index.objects):
        if isinstance(target, Actor) and target.name and id(target) not in numbers_by_id:
            steps[entry], digests[entry] = "=None", ""
    values = {**description.manifest.values, 0: {}}
    saved = SavedGame(
        blocks,
        replace(
            description.manifest,
            build="",
            steps=steps,
            digests=digests,
            globals=[],
            values=values,
        ),
        list(map(numbers_by_id.get, index.reusable_ids)),
        changes={},
        changed_variables=[],
        shapes=_convert_shapes(body["startup"]["fields"], blocks, baseline),
        stories=list(body["stories"].items()),
        pixels={},
        modules=[],
        ignored_variables=set(baseline.catalog.variables.all),
        convert_fields=_convert_fields,
    )
    for number, _ in table.iter_rows_of_type("startup"):
        if number not in existing:
            raise SaveError(
                f"The save refers to {table.get_path(number)}, which this game did not create at "
                "start-up. Create it at the same path."
            )
        saved.substitutes[number] = existing[number]
    for number, row in table.iter_rows_of_type("reference"):
        if row[0] == "path":
            saved.substitutes[number] = Path(row[1])
    return saved


def _convert_fields(plan: Plan, fields: Fields) -> Fields:
    """Convert the fields of an instance. Format 1 used private names and omitted default values."""
    for base in plan.cls.__mro__:
        if "convert_format_1_fields" in vars(base):
            fields = base.convert_format_1_fields(fields)
    renames = {key.replace("@", "_"): name for name, key in plan.keys_by_attribute.items()}
    fields = plan.defaults | {renames.get(name, name): value for name, value in fields.items()}
    plan.check_complete(fields)
    return fields


def _convert_shapes(
    initial_fields: dict[str, list[str]], blocks: list[Block], baseline: Baseline
) -> dict[str, list[list[str]]]:
    """Return the shapes. Format 1 lists only the fields that start-up instances had."""
    shapes = {}
    for block in blocks:
        if block.fields is None:
            continue
        plan = baseline.catalog.get_plan_by_name(block.type)
        known, required, others = baseline.get_description().get_shape(plan)
        library_names = {key.replace("@", "_") for key in plan.keys_by_attribute.values()}
        had = (
            set(initial_fields.get(block.type, ())) - library_names - plan.keys_by_attribute.keys()
        )
        if plan.is_library:
            shapes[block.type] = [known, required, others]
        else:  # A field that only gameplay assigns may always have existed.
            optional = (
                set(known) - set(required) - baseline.get_description().initial_fields[plan.cls]
            )
            shapes[block.type] = [sorted(optional), [], sorted(had)]
    return shapes


def _pair_objects(
    numbers: list[int | None], objects: list[Any], table: BlockTable, rows: dict[int, Row]
) -> Iterator[tuple[int, Any]]:
    """Pair saved objects with current ones: actors by name if possible, and the rest in order."""
    if objects and isinstance(objects[0], Actor):
        names = [get_own_name(rows[id(actor)], ("name",)) for actor in objects]
        saved_names = [_get_actor_name(table, number) for number in numbers]
        shared = {
            name for name in names if name and names.count(name) == saved_names.count(name) == 1
        }
        is_reordered = len(names) != len(saved_names)
        for name in shared:
            yield numbers[saved_names.index(name)] or 0, objects[names.index(name)]
            is_reordered |= names.index(name) != saved_names.index(name)
        if is_reordered:
            shared = {*names, *saved_names} - {None}
        numbers = [
            item for item, name in zip(numbers, saved_names, strict=True) if name not in shared
        ]
        objects = [item for item, name in zip(objects, names, strict=True) if name not in shared]
    for number, target in zip(numbers, objects, strict=False):
        if number is not None:
            yield number, target


def _get_actor_name(table: BlockTable, number: int | None) -> str | None:
    if number is None:
        return None
    fields = dict(zip(table.blocks[number].fields or (), table.rows[number], strict=False))
    name = fields.get("name")
    return (type(name) is str and name) or None


class _RouteSearch:
    """Repeats the search of format 1 over the recorded start-up."""

    def __init__(self, baseline: Baseline) -> None:
        self.objects_by_route: dict[str, list[Any]] = defaultdict(list)
        self._catalog = catalog = baseline.catalog
        self._rows = baseline.discovery.record.rows
        self._visited = set(catalog.fixed_references)
        self._pending_code: deque[Any] = deque()
        self._initial_values = {
            (id(variable.holder), variable.key): baseline.globals.initial_values.get(name)
            for name, variable in catalog.variables.all.items()
        }
        root = dict(baseline.root)
        tracked = root.pop("tracked")
        root.pop("global_scene")
        self._traverse_branches([(f"#{name}", [value], True) for name, value in root.items()])
        self._pending_code.append(type(catalog.fixtures["game"]))
        self._traverse_branches([("#tracked", list(tracked), False)])
        while self._pending_code:
            variables = self._iter_variables(self._pending_code.popleft())
            self._traverse_branches([(f"#{name}", [value], False) for name, value in variables])
        for cls in catalog.variables.classes.values():
            images = (item for item in self._iter_variables(cls) if isinstance(item[1], Surface))
            self._traverse_branches([(f"#{name}", [value], False) for name, value in images])

    def _iter_variables(self, code: Any) -> Iterator[tuple[str, Any]]:
        """Yield the names and values that a class, function, story or other object refers to."""
        cls, is_user_module = type(code), self._catalog.modules.owns
        if cls is FunctionType:
            if is_user_module(code.__module__):
                yield from self._iter_function_variables(code)
        elif issubclass(cls, type):
            for base in filter(lambda base: is_user_module(base.__module__), code.__mro__):
                for key, value in vars(base).items():
                    initial = self._initial_values.get((id(base), key), value)
                    yield f"{get_default_name(base)}.{key}", initial
        elif issubclass(cls, Document):
            arguments = code.get_load_arguments()
            functions = (arguments["commands"] | arguments["functions"]).values()
            yield from (("", target) for target in (arguments["presenter"], *functions))
        elif is_user_module(cls.__module__):
            yield "", cls
            _, names, values = self._rows.get(id(code), (code, (), ()))
            for name, value in zip(names or (), values, strict=False):
                yield f"{get_default_name(cls)}.{name}", value
        elif hasattr(cls, "__get__"):
            yield from (("", function) for function in list(iter_wrapped_functions(code))[1:2])

    def _iter_function_variables(self, function: FunctionType) -> Iterator[tuple[str, Any]]:
        name, get_initial = get_default_name(function), self._initial_values.get
        for key, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            yield f"{name}.{key}", get_initial((id(cell), key))
        yield f"{name}.defaults", function.__defaults__
        for code in iter_nested_code(function.__code__):
            for key in filter(find_used_names(code)[0].__contains__, code.co_names):
                route = f"{name.partition('.')[0]}.{key}"
                value = get_initial((id(function.__globals__), key))
                yield route, value
                if type(value) is ModuleType:
                    for member in code.co_names:
                        yield f"{route}.{member}", get_initial((id(vars(value)), member))

    def _traverse_branches(self, start: list[_Branch]) -> None:
        pending = deque(start)
        while pending:
            route, values, is_held = pending.popleft()
            rows_by_type: dict[type, list[Row]] = defaultdict(list)
            for value in values:
                if type(value) not in PRIMITIVE_TYPES and id(value) not in self._visited:
                    self._visited.add(id(value))
                    rows_by_type[type(value)].append(
                        self._rows.get(id(value), Row(value, None, ()))
                    )
            for cls, rows in rows_by_type.items():
                pending += self._visit(route, cls, rows, is_held)

    def _visit(self, route: str, cls: type, rows: list[Row], is_held: bool) -> Iterator[_Branch]:
        catalog, objects = self._catalog, [row.target for row in rows]
        kind, plan = catalog.get_kind(cls), catalog.get_plan(cls)
        if issubclass(cls, Surface) or is_handle_type(cls):
            self.objects_by_route[route] += (
                item for item in objects if not catalog.name_asset(item)
            )
        elif kind is not None and cls not in CODE_TYPES:
            if is_held and kind.create_empty is not None:
                self.objects_by_route[route] += objects
            if kind.key_step != 1:
                for step, values in _group_contents(rows, is_mapping=kind.is_mapping).items():
                    yield route + step, values, is_held
        elif plan is not None and (plan.has_identity or get_saved_name(cls)):
            self.objects_by_route[plan.name] += objects
            if issubclass(cls, Document):
                self._pending_code += objects
            yield "", [cls], False
            columns: dict[str, list[Any]] = defaultdict(list)
            for row in rows:
                for name, value in zip(row.names or (), row.values, strict=True):
                    column = columns[plan.keys_by_attribute.get(name, name).replace("@", "_")]
                    if cls is StateMachine and name == "stack":
                        column += value
                    else:
                        column.append(value)
            yield from ((f"{plan.name}#{key}", columns[key], True) for key in sorted(columns))
        else:
            self._pending_code += objects


def _group_contents(rows: list[Row], *, is_mapping: bool) -> dict[str, list[Any]]:
    """Return the contents of containers by the step that continues their route."""
    parts = concatenate(row.values for row in rows)
    if not is_mapping or len(parts) > 2 * _MAX_SEPARATE_KEYS * len(rows):
        return {"[]": parts}
    contents: dict[str, list[Any]] = defaultdict(list)
    for key, value in iter_pairs(parts):
        contents[f"[{key!r}]" if type(key) is str else "[]"] += key, value
    return contents
