"""A parsed snapshot in the current format."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from t2sfsm.saving.baseline.changes import Change, get_key_step
from t2sfsm.saving.baseline.manifest import Manifest
from t2sfsm.saving.codec.blocks import Block, BlockTable
from t2sfsm.saving.codec.plans import Fields, Plan

MAPPING_TYPES = "dict", "defaultdict", "OrderedDict", "Counter", "SimpleNamespace"


@dataclass
class SavedGame:
    """The parts of a snapshot's body. An entry indexes `manifest`, and a number indexes `table`."""

    blocks: list[Block]
    manifest: Manifest
    numbers: list[int | None]
    """The object of each entry, or None if the snapshot does not contain it."""
    changes: dict[int, Change]
    """What gameplay changed in the objects of globals, by entry."""
    changed_variables: list[str]
    shapes: dict[str, list[list[str]]]
    """The fields of each class, as `Description.get_shape` returned them."""
    stories: list[tuple[str, int]]
    pixels: dict[str, str]
    modules: list[str]
    bases: dict[str, list[str]] = field(default_factory=dict)
    """The base classes of each user class of entities, nearest first."""
    ignored_variables: set[str] = field(default_factory=set)
    """The variables that an old format could not save, which a load must not assign."""
    substitutes: dict[int, Any] = field(default_factory=dict)
    """The objects that the conversion of an old format has already resolved, by number."""
    convert_fields: Callable[[Plan, Fields], Fields] | None = None
    """Converts an instance whose fields are stored under an old format's attribute names."""

    @classmethod
    def from_body(cls, body: dict[str, Any], blocks: list[Block], manifest: Manifest) -> SavedGame:
        """Return the save whose parsed body is `body`."""
        return cls(
            blocks,
            manifest,
            body["numbers"],
            {int(entry): change for entry, change in body["changed"].items()},
            body["changed_variables"],
            body["classes"],
            body["stories"],
            body["pixels"],
            [*manifest.module_names.values(), *body["modules"]],
            body.get("bases", {}),
        )

    @cached_property
    def table(self) -> BlockTable:
        """The objects by number."""
        return BlockTable(self.blocks)

    @cached_property
    def root(self) -> dict[str, Any]:
        """The undecoded fields of the game."""
        return self.table.get_items(0)

    @property
    def precedes_start(self) -> bool:
        """Whether it was taken before a title screen called `start`, and so has no scenes."""
        return "start" in self.root

    def get_key_step(self, key: Any) -> str:
        """Return the step for an undecoded key, which is a primitive or `[number]`."""
        if type(key) is not list:
            return get_key_step(key)
        match self.table.blocks[key[0]].type, self.table.rows[key[0]]:
            case "tuple", items:
                return get_key_step(tuple(items))
            case "reference", ["enum", class_name, member_name]:
                return f"={class_name.rpartition('.')[2]}.{member_name}"
        return ""

    def get_root_row(self, key: str) -> list[Any]:
        """Return the undecoded values of the container `key` of the root, if there is one."""
        if key not in self.root:
            return []
        return self.table.get_row(self.root[key][0])[1]
