"""What a snapshot records about the start-up that it was made from."""

from dataclasses import dataclass, field
from typing import Any

from t2sfsm.saving.baseline.index import format_path
from t2sfsm.saving.codec.envelope import to_json, to_json_in_chunks


@dataclass
class Manifest:
    """The entries of an `Index`, and digests that show what an update changed."""

    build: str
    """A digest of all user code."""
    is_first_game: bool
    """False if the first `Game` of the process had other entities, as with one game per level."""
    parents: list[int]
    steps: list[str]
    digests: list[str]
    """For an entity or an unnamed item, digests of its strings and of all its primitives."""
    globals: list[int]
    """The entries that belong to globals."""
    values: dict[int, dict[str, str]]
    """By entry and step, a digest of the initial value of each variable, key and sampled field.

    A digest is empty if the value is not known.
    """
    images: dict[int, str]
    origins: dict[str, str]
    """A digest of the initialization code of each variable, field and class of entities."""
    module_names: dict[str, str] = field(default_factory=dict)
    """The full name of each user module, by the prefix of its variables."""
    links: dict[int, list[int]] = field(default_factory=dict)
    """The entities, and the images and globals with another path, that each entry referred to."""

    def format_json(self) -> str:
        """Return the manifest as JSON. Each step is an index into the list of distinct steps."""
        fields = {name: getattr(self, name) for name in self.__dataclass_fields__}
        numbers = {step: number for number, step in enumerate(dict.fromkeys(self.steps))}
        fields |= {"distinct_steps": list(numbers), "steps": list(map(numbers.get, self.steps))}
        members = []
        for name, value in fields.items():
            if isinstance(value, list):
                members.append(f'"{name}":{to_json_in_chunks(value)}')
            else:
                members.append(f'"{name}":{to_json(value)}')
        return "{" + ",".join(members) + "}"

    @classmethod
    def from_json(cls, fields: dict[str, Any]) -> Manifest:
        """Return the manifest that `format_json` encodes, given its parsed form."""
        fields = dict(fields)
        fields["steps"] = list(map(fields.pop("distinct_steps").__getitem__, fields["steps"]))
        for name in ("values", "images", "links"):
            fields[name] = {int(entry): value for entry, value in fields.get(name, {}).items()}
        return cls(**fields)

    def validate(self) -> None:
        """Raise `ValueError` unless the entries form a tree."""
        if not len(self.parents) == len(self.steps) == len(self.digests):
            raise ValueError("its index is incomplete")
        if not all(0 <= parent < entry for entry, parent in enumerate(self.parents) if entry):
            raise ValueError("its index has a cycle")

    def format_path(self, entry: int) -> str:
        """Return the path of `entry` for a message."""
        return format_path(entry, self.parents, self.steps)
