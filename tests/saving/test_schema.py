"""The library's saved keys are declared, checked in, and enforced."""

import json
import pkgutil
from importlib import import_module
from pathlib import Path

import pytest

import t2sfsm
from t2sfsm import Actor, Game, SaveError, Scene, Signal, WaitFor, registry
from t2sfsm.saving.codec.envelope import encode_envelope
from t2sfsm.testing import Harness
from tests.saving.samples import inn

SCHEMA = Path(__file__).with_name("schema.json")
# These declare no keys, and cannot be imported here: the last needs numpy, which is optional.
SKIPPED_MODULES = (
    "t2sfsm.shipping",
    "t2sfsm.__main__",
    "t2sfsm.demos",
    "t2sfsm.saving.codec.kinds.arrays",
)


def get_declared_keys():
    for module in pkgutil.walk_packages(t2sfsm.__path__, "t2sfsm."):
        if not module.name.startswith(SKIPPED_MODULES):
            import_module(module.name)
    return {
        name: " ".join(key.name + "?" * key.is_optional for key in registry.get_stored_keys(cls))
        for name, cls in sorted(registry.get_library_classes().items())
    }


def test_declared_keys_match_schema():
    """After a change that old saves survive, run `python -m tests.saving.test_schema`."""
    assert get_declared_keys() == json.loads(SCHEMA.read_text())


def test_library_saves_only_declared_attributes():
    harness = Harness(inn.make_game())
    for _ in inn.moves(harness):
        blocks = json.loads(harness.game.snapshot())["body"]["blocks"]
        assert not [key for block in blocks for key in block.get("fields", ()) if key[0] == "+"]


@pytest.mark.parametrize("fault", ["unknown", "missing"])
def test_restore_rejects_unknown_or_missing_key(fault):
    actor = Actor()
    actor.machine.push(WaitFor(Signal()))
    game = Game(Scene(actor))
    game.step()
    body = json.loads(game.snapshot())["body"]
    (block,) = [block for block in body["blocks"] if block["type"] == "t2sfsm.WaitFor"]
    if fault == "unknown":
        block["fields"].append("@fired")
        block["values"].append(None)
    else:
        index = block["fields"].index("@emitted")
        block["values"].pop(index)
        block["fields"].pop(index)
    with pytest.raises(SaveError, match=r"WaitFor.*'@(fired|emitted)'"):
        game.restore(encode_envelope("snapshot", body))


if __name__ == "__main__":
    SCHEMA.write_text(json.dumps(get_declared_keys(), indent=1) + "\n")
