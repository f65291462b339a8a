"""Converts a format 2 snapshot, which has no origins and no digests of initial values."""

from typing import Any

from xxhash import xxh3_64_hexdigest

from t2sfsm.saving.baseline.baseline import Baseline
from t2sfsm.saving.baseline.changes import get_key_step
from t2sfsm.saving.baseline.index import compute_digest, iter_primitives
from t2sfsm.saving.baseline.manifest import Manifest
from t2sfsm.saving.codec.blocks import Block
from t2sfsm.saving.formats.saved_game import MAPPING_TYPES, SavedGame


def convert_format_2(body: dict[str, Any], blocks: list[Block], baseline: Baseline) -> SavedGame:
    """Return the save. Unless its source is the current one, every origin counts as edited."""
    startup, names = body["startup"], body["startup"]["names"]
    current = baseline.get_description().manifest
    steps = [names["words"][number] for number in names["steps"]]
    unnamed_digests = iter(names["looks"])
    manifest = Manifest(
        build="",
        # Format 2 never removed an actor, and cannot show that an absent one was ever there.
        is_first_game=True,
        parents=names["parents"],
        steps=steps,
        digests=[next(unnamed_digests) if step[:1] == "[" else "" for step in steps],
        globals=startup["definitions"],
        values={0: dict.fromkeys((f".{name}" for name in startup["attributes"]), "")},
        images={int(entry): keys[0] for entry, keys in startup["pictures"].items()},
        origins={},
    )
    if startup["source"] == _compute_source_digest(baseline):
        manifest.build = current.build
    manifest.validate()
    saved = SavedGame.from_body(body, blocks, manifest)
    saved.ignored_variables = set(body["left_alone"])
    manifest.values[0] = {step: current.values[0].get(step, "") for step in manifest.values[0]}
    for entry, number in enumerate(saved.numbers):
        if number is not None:
            _convert_entry(saved, entry, number, body)
    return saved


def _convert_entry(saved: SavedGame, entry: int, number: int, body: dict[str, Any]) -> None:
    """Derive the `id`, labels and initial keys of an entry from its saved contents."""
    manifest = saved.manifest
    block, row = saved.table.blocks[number], saved.table.rows[number]
    fields = dict(zip(block.fields or (), row, strict=False))
    if block.type in MAPPING_TYPES:
        fields = {
            key: value
            for key, value in zip(row[::2], row[1::2], strict=True)
            if type(key) is not list
        }
        key_steps = list(map(saved.get_key_step, row[::2]))
        removed_steps = body["removed"].get(str(entry), [])
        change = saved.changes.get(entry, [])
        if isinstance(change, list):
            removed_steps += change
        # The keys that gameplay added are among these, so no key counts as removed by an update.
        manifest.values[entry] = dict.fromkeys([*key_steps, *removed_steps], "")
    is_list_item = saved.table.blocks[saved.numbers[manifest.parents[entry]] or 0].type != "dict"
    if (
        is_list_item
        and manifest.steps[entry][:1] in ("[", "=")
        and type(fields.get("id")) in (str, int)
    ):
        manifest.steps[entry] = get_key_step(fields["id"])
    if not manifest.digests[entry]:
        labels = (value for value in iter_primitives(fields.values(), None) if type(value) is str)
        manifest.digests[entry] = compute_digest(labels)


def _compute_source_digest(baseline: Baseline) -> str:
    sources = filter(None, baseline.catalog.modules.sources.values())
    digests = {xxh3_64_hexdigest(source.encode()) for source in sources}
    return xxh3_64_hexdigest("".join(sorted(digests)).encode())
