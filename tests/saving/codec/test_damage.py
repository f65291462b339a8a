"""A damaged save is rejected without running code or modifying the game."""

import json
import os
import zlib
from random import Random

import pytest

from t2sfsm import Game, SaveError, Scene, saveable
from t2sfsm.saving import Recorder, Replay, ReplayError, first_difference
from t2sfsm.saving.codec import envelope
from t2sfsm.testing import Harness
from tests.saving.samples import inn

MUTATION_COUNT = int(os.environ.get("T2SFSM_MUTATIONS", "150"))
UNUSUAL_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    3,
    10**30,
    0.5,
    "",
    "x",
    "__class__",
    [],
    [0],
    [1],
    [-1],
    [[0]],
    {},
]


def wrap_body(body, type_name="snapshot"):
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f'{{"t2sfsm":"{type_name}","format":3,"crc":"{zlib.crc32(data):08x}","body":'
    return head.encode() + data + b"}"


@pytest.fixture(scope="module")
def saves():
    harness = Harness(inn.make_game())
    return [harness.game.snapshot() for _ in inn.moves(harness)]


@pytest.fixture
def game(saves):
    game = inn.make_game()
    game.restore(saves[3])
    game.step()
    return game


def assert_rejected(game, data, message=None):
    before = game.snapshot()
    with pytest.raises(SaveError, match=message):
        game.restore(data)
    assert game.snapshot() == before


def test_restore_rejects_truncated_and_corrupted_bytes(game, saves):
    rng, save = Random(0), saves[5]
    for _ in range(40):
        offset = rng.randrange(len(save))
        assert_rejected(game, save[:offset])
        assert_rejected(
            game, save[:offset] + bytes([save[offset] ^ rng.randrange(1, 256)]) + save[offset + 1 :]
        )


def test_restore_rejects_other_files_with_cause(game, saves, monkeypatch):
    assert_rejected(game, saves[0].replace(b'"format":3', b'"format":4'), "has format 4")
    assert_rejected(game, saves[0].decode(), "binary mode")
    assert_rejected(game, b"[" * 10**6, "not a t2sfsm snapshot")
    assert_rejected(game, wrap_body(b"[" * 10**6 + b"]" * 10**6), "damaged")
    assert_rejected(game, wrap_body({}, "replay"), "not a t2sfsm snapshot")
    monkeypatch.setattr(envelope, "MAX_BYTES", 10**5)
    assert_rejected(game, saves[0] + b" " * 10**5, "the limit is 100,000")


@pytest.mark.parametrize("indent", [None, 2])
def test_restore_judges_reformatted_json_by_contents(game, saves, indent):
    def reformat(content):
        return json.dumps(content, indent=indent).replace("\n", "\r\n").encode("utf-8-sig") + b"\n"

    content = json.loads(saves[5])
    assert_rejected(game, reformat(content | {"format": 4}), "format 4.*newer")
    assert_rejected(
        game, reformat(content | {"body": content["body"] | {"stories": {"": 0}}}), "changed"
    )
    assert_rejected(game, reformat(content | {"body": float("nan")}), "changed")
    assert_rejected(game, reformat(content | {"t2sfsm": "slot"}), "not a t2sfsm snapshot")
    game.restore(reformat(content))
    assert first_difference(saves[5], game.snapshot()) is None


def iter_locations(value):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        if isinstance(child, dict | list):
            yield from iter_locations(child)


def mutate_body(body, rng):
    locations = [*iter_locations(body)]
    for container, key in rng.sample(locations, rng.choice([1, 1, 2, 4])):
        other, other_key = rng.choice(locations)
        choices = [
            rng.choice(UNUSUAL_VALUES),
            [rng.randrange(120)],
            [rng.randrange(120)],
            other[other_key],
        ]
        container[key] = json.loads(json.dumps(rng.choice(choices)))
    return body


def test_restore_of_mutated_body_is_atomic(game, saves):
    rng, intact, rejection_count = Random(1), game.snapshot(), 0
    for _ in range(MUTATION_COUNT):
        try:
            game.restore(wrap_body(mutate_body(json.loads(rng.choice(saves))["body"], rng)))
        except SaveError:
            rejection_count += 1
        else:
            game.restore(intact)
        assert first_difference(intact, game.snapshot()) is None
    assert rejection_count > MUTATION_COUNT / 4
    other_game = inn.make_game()
    other_game.restore(intact)
    for _ in range(30):
        game.step()
        other_game.step()
    assert first_difference(other_game.snapshot(), game.snapshot()) is None


class EditedSave:
    """A real save, to which objects can be added."""

    def __init__(self, game):
        self.body = json.loads(game.snapshot())["body"]

    def add(self, type_name, *values, fields=None):
        blocks = self.body["blocks"]
        index = sum(block.get("count") or len(block["sizes"]) for block in blocks)
        size = {"fields": fields, "count": 1} if fields else {"sizes": [len(values)]}
        blocks.append({"type": type_name, "values": values, **size})
        return [index]

    def to_bytes(self):
        return wrap_body(self.body)


@pytest.mark.parametrize("name", ["os.system", "builtins.eval", "antigravity.fly", "posix.system"])
def test_restore_rejects_unregistered_names(game, name):
    for parts in [("reference", "named", name), ("reference", "enum", name, "x"), (name,)]:
        edited_save = EditedSave(game)
        edited_save.add(*parts)
        assert_rejected(game, edited_save.to_bytes())


@pytest.mark.parametrize(
    ("container", "method"),
    [
        (("path", "victim", "victim"), "unlink"),
        (("fixture", "settings"), "save"),
        (("fixture", "game"), "run"),
        (("fixture", "game"), "__init__"),
    ],
)
def test_restore_rejects_methods_that_access_files(game, container, method):
    edited_save = EditedSave(game)
    prefix = () if container[0] == "path" else ("reference",)
    edited_save.add("method", edited_save.add(*prefix, *container), method)
    assert_rejected(game, edited_save.to_bytes(), "needs a method")


def test_field_does_not_shadow_after_load():
    @saveable
    class Hooked:
        def after_load(self):
            pass

    game = Game(Scene())
    game.data = Hooked()
    game.data.after_load = game.quit
    game.restore(game.snapshot())
    assert game.running


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("container", ["set", "frozenset", "dict"])
def test_restore_rejects_keys_that_are_expensive_to_hash(game, container, width):
    edited_save = EditedSave(game)
    key = edited_save.add("tuple")
    for _ in range(1100 if width == 1 else 80):
        key = edited_save.add("tuple", *[key] * width)
    edited_save.add(container, key, 0)
    assert_rejected(game, edited_save.to_bytes(), "over 1,000 parts")


def test_restore_rejects_endless_and_circular_values(game):
    def add_endless_stack(edited_save):
        endless = edited_save.add("iterator", "iter", 0, edited_save.add("range", 0, 10**10, 1))
        edited_save.add("t2sfsm.StateMachine", None, endless, fields=["owner", "stack"])

    def add_endless_arguments(edited_save):
        function = edited_save.add("reference", "builtin", "int")
        edited_save.add("partial", function, edited_save.add("range", 0, 10**10, 1))

    def add_machine_cycle(edited_save):
        stack = edited_save.add("tuple")
        fields = ["owner", "stack", "parent"]
        edited_save.add("t2sfsm.StateMachine", None, stack, [stack[0] + 1], fields=fields)

    def add_tuple_cycle(edited_save):
        edited_save.add("tuple", [edited_save.add("tuple")[0] + 1])

    def add_huge_count(edited_save):
        edited_save.body["blocks"].append({"type": "t2sfsm.Signal", "fields": [], "count": 10**10})

    for add_objects in (
        add_endless_stack,
        add_endless_arguments,
        add_machine_cycle,
        add_tuple_cycle,
        add_huge_count,
    ):
        edited_save = EditedSave(game)
        add_objects(edited_save)
        assert_rejected(game, edited_save.to_bytes(), "damaged")


def test_mutated_replay_is_rejected_or_plays(tmp_path):
    harness, path, rng = Harness(inn.make_game()), tmp_path / "replay.json", Random(2)
    harness.hold("left")
    harness.step()
    recorder = Recorder(harness.game, check_every=0)
    harness.click((3, 4))
    harness.release("left")
    harness.type("a")
    recorder.stop().save(path)
    intact, game, rejection_count = path.read_bytes(), harness.game, 0
    settings = repr(game.settings)
    for _ in range(MUTATION_COUNT):
        body = json.loads(intact)["body"]
        container, key = rng.choice([*iter_locations(body)])
        container[key] = rng.choice(UNUSUAL_VALUES)
        path.write_bytes(wrap_body(body, "replay"))
        try:
            Replay.load(path).play(game)
        except SaveError, ReplayError:
            rejection_count += 1
        assert repr(game.settings) == settings and not game.context.input.down
    assert rejection_count > MUTATION_COUNT / 4
