"""Saves, replays and settings of every released format load completely, in any process."""

import json
import os
import shutil
import subprocess
import sys
import zlib

import pygame
import pytest

from t2sfsm.saving import Recorder, Replay, Slots
from t2sfsm.testing import Harness
from t2sfsm.yarn.staging import load_novel
from tests.saving.samples import inn
from tests.saving.samples.scenarios import (
    SAMPLE_SETTINGS,
    SAMPLES_DIRECTORY,
    SCENARIOS,
    normalize_json,
)

FORMATS = ["format-1", "format-2"]
INN_SLOTS = ["directed", "parallel", "field", "mid-line", "backlog", "yarn-menu"]


def read_json(*path_parts):
    return json.loads(SAMPLES_DIRECTORY.joinpath(*path_parts).read_text())


EXPECTED = {
    (save_format, path.parent.name, sample_name): expected
    for save_format in FORMATS
    for path in sorted(SAMPLES_DIRECTORY.glob(f"{save_format}/*/expected.json"))
    for sample_name, expected in read_json(path).items()
}
# This sample precedes an `<<ask_name>>`, which used to add a prompt to the backlog.
for name in ("said", "translated"):
    outcome = EXPECTED["format-2", "lighthouse", "card"]["outcome"]
    outcome[name].remove("Type a name, then press Enter.")


@pytest.fixture(autouse=True)
def restore_mixer():
    was_initialized = pygame.mixer.get_init()
    yield
    if not was_initialized:
        pygame.mixer.quit()


def read_replay(*path_parts):
    replay = Replay.load(SAMPLES_DIRECTORY.joinpath(*path_parts, "replay.json"))
    replay.checks.clear()  # these snapshots contain private fields, which may change
    return replay


def load_sample(save_format, scenario_name, sample_name, save_directory, *, is_isolated=True):
    """Return a new scenario whose game has loaded the slot, or played the replay."""
    scenario = SCENARIOS[scenario_name](save_directory, is_isolated=is_isolated)
    shutil.copytree(
        SAMPLES_DIRECTORY / save_format / scenario_name, save_directory, dirs_exist_ok=True
    )
    if sample_name == "replay":
        assert len(Replay.load(save_directory / "replay.json").checks) > 1
        read_replay(save_format, scenario_name).play(scenario.game)
    else:
        scenario.game.load(sample_name)
    return scenario


def assert_matches_recording(scenario, expected):
    assert normalize_json(scenario.get_facts()) == expected["facts"]
    scenario.screenshot()
    scenario.transcript.clear()
    assert normalize_json(scenario.play_to_end()) == expected["outcome"]


DEMO_SAMPLES = [sample for sample in EXPECTED if sample[1] in ("novel", "village")]


@pytest.mark.parametrize(
    "sample", [key for key in EXPECTED if key not in DEMO_SAMPLES], ids="/".join
)
def test_sample_restores_recorded_facts_and_outcome(sample, tmp_path):
    assert_matches_recording(load_sample(*sample, tmp_path), EXPECTED[sample])


@pytest.mark.parametrize("sample", DEMO_SAMPLES, ids="/".join)
def test_demo_sample_restores_recorded_facts(sample, tmp_path):
    assert normalize_json(load_sample(*sample, tmp_path).get_facts()) == EXPECTED[sample]["facts"]


@pytest.mark.slow
@pytest.mark.parametrize("sample", DEMO_SAMPLES, ids="/".join)
def test_demo_sample_plays_to_recorded_outcome(sample, tmp_path):
    assert_matches_recording(load_sample(*sample, tmp_path), EXPECTED[sample])


@pytest.mark.parametrize(
    "sample",
    [
        ("format-2", "attic", "loops"),
        ("format-2", "value-types", "modified"),
        ("format-2", "numpy", "modified"),
        ("format-2", "timing", "suspended-scene"),
        ("format-2", "fair", "busy"),
        ("format-2", "title-world", "mid-line"),
    ],
    ids="/".join,
)
def test_sample_loads_into_build_with_additional_modules(sample, tmp_path):
    assert_matches_recording(load_sample(*sample, tmp_path, is_isolated=False), EXPECTED[sample])


@pytest.mark.parametrize(
    "scenario_name", [name for name in SCENARIOS if SCENARIOS[name].rewind_sample]
)
def test_loaded_slot_rewinds_through_earlier_lines(scenario_name, tmp_path):
    sample_name = SCENARIOS[scenario_name].rewind_sample
    scenario = load_sample("format-2", scenario_name, sample_name, tmp_path)
    assert scenario.rewind_lines() == read_json("format-2", scenario_name, "earlier-lines.json")
    scenario.screenshot()


@pytest.mark.parametrize("sample", [("village", "walking"), ("novel", "mid-line")])
def test_format_2_load_reports_only_edited_nodes(sample, tmp_path):
    adaptations = load_sample("format-2", *sample, tmp_path).game.adaptations
    assert [message for message in adaptations if "was edited" not in message] == []


def test_slot_falls_back_to_earlier_line_when_node_is_removed(tmp_path):
    novel_directory = shutil.copytree(SAMPLES_DIRECTORY / "lighthouse", tmp_path / "lighthouse")
    script_path = novel_directory / "story.yarn"
    start_node = script_path.read_text("utf-8").partition("<<jump Lamp>>")[0]
    script_path.write_text(start_node + "Mira: {$name} has {$oil} cans.\n===\n", "utf-8")
    (novel_directory / "story.ja.csv").unlink()
    save_directory = shutil.copytree(SAMPLES_DIRECTORY / "format-2/lighthouse", tmp_path / "saves")

    harness = Harness(load_novel(novel_directory).make_game(), save_folder=save_directory)
    harness.game.load("timed-choice", rollback=True)
    assert harness.game.adaptations
    assert harness.game.backlog[-1] == (None, "There are 5 cans of oil.")
    harness.press("confirm")
    harness.step(3)
    assert harness.game.backlog[-1] == ("Mira", "Sam has 5 cans.")


@pytest.mark.parametrize("save_format", FORMATS)
@pytest.mark.parametrize("slot", INN_SLOTS)
def test_inn_slot_reaches_recorded_outcome(save_format, slot):
    game = inn.make_game()
    game.restore(Slots(SAMPLES_DIRECTORY / save_format).read(slot).snapshot)
    replay = read_replay(save_format)
    remaining_events = {frame - game.frame: events for frame, events in replay.events.items()}
    Replay(replay.length - game.frame, remaining_events).play(game)
    assert inn.outcome(game) == read_json(save_format, "outcome.json")


@pytest.mark.parametrize("save_format", FORMATS)
def test_inn_replay_reaches_recorded_outcome(save_format):
    game = inn.make_game()
    read_replay(save_format).play(game)
    expected = read_json(save_format, "outcome.json")
    assert inn.outcome(game) == expected
    assert expected[1:4] == ["Mio", 7, "RESTED"]


def test_inn_saves_on_every_frame():
    harness = Harness(inn.make_game())
    harness.check_saves(lambda: inn.play(harness), inn.make_game)
    assert inn.outcome(harness.game) == read_json("format-2", "outcome.json")


REPLAY_MAIN_SOURCE = """
if __name__ == "__main__":
    import sys, zlib
    from t2sfsm.saving import Replay
    game = make_game()
    for _ in Replay.load(sys.argv[1]).frames(game):
        print(zlib.crc32(game.screenshot().get_buffer()))
"""


def test_replay_renders_same_frames_in_process_with_other_hash_seed(tmp_path):
    harness, checksums = Harness(inn.make_game()), []
    recorder, step = Recorder(harness.game), harness.game.step

    def step_and_record_snapshot(events):
        step(events)
        checksums.append(str(zlib.crc32(harness.screenshot().get_buffer())))
        recorder.after_jump()  # makes the replay load a snapshot on every frame

    harness.game.step = step_and_record_snapshot
    inn.play(harness)
    recorder.stop().save(tmp_path / "replay.json")
    inn_source = (SAMPLES_DIRECTORY / "inn.py").read_text("utf-8")
    (tmp_path / "inn.py").write_text(inn_source + REPLAY_MAIN_SOURCE, "utf-8")
    shutil.copy(SAMPLES_DIRECTORY / "inn.yarn", tmp_path)
    environment = os.environ | {"PYTHONHASHSEED": "4242", "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    command = [sys.executable, tmp_path / "inn.py", tmp_path / "replay.json"]
    process = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert process.stdout.split() == checksums, process.stderr


@pytest.mark.parametrize(
    ("save_format", "overrides", "read_line_id"),
    [
        ("format-1", {"voice_volume": 1.0, "fullscreen": False}, "start_01"),
        ("format-2", {"extra": {"endings": ["bees"], "variables": {"$has_lit": True}}}, "hello"),
    ],
)
def test_settings_sample_restores_every_field(save_format, overrides, read_line_id, tmp_path):
    shutil.copy(SAMPLES_DIRECTORY / save_format / "settings.json", tmp_path)
    settings = inn.make_game(save_folder=tmp_path).settings
    values = {name: getattr(settings, name) for name in SAMPLE_SETTINGS}
    assert normalize_json(values) == SAMPLE_SETTINGS | overrides
    assert any(read_line_id in line_id for line_id in settings.read)


def test_settings_sample_restores_persistent_variable(tmp_path):
    shutil.copy(SAMPLES_DIRECTORY / "format-2/settings.json", tmp_path)
    scenario = SCENARIOS["lighthouse"](tmp_path)
    scenario.step(60)
    scenario.choose(scenario.options[0])
    scenario.run_until(scenario.get_backlog)
    assert scenario.story.variables["has_lit"] is True


COMMON_TYPES = [
    *("list", "tuple", "set", "frozenset", "deque", "bytearray", "bytes"),
    *("dict", "OrderedDict", "Counter", "defaultdict", "complex", "range", "float"),
    *("Vector2", "Vector3", "Rect", "FRect", "Color"),
    *("Random", "method", "partial", "iterator", "reference"),
]
FORMAT_2_TYPES = [
    *("SimpleNamespace", "slice", "count", "function", "cell", "object", "path", "handle"),
    *("date", "datetime", "time", "timedelta", "timezone", "ZoneInfo"),
    *("Circle", "Line", "Mask", "picture", "subsurface", "image", "screen"),
    *("numpy array", "numpy memory", "numpy scalar", "numpy generator"),
    *("dumped list", "dumped dict", "dumped set"),
]
VALUE_TYPES = {"format-1": [*COMMON_TYPES, "startup"], "format-2": COMMON_TYPES + FORMAT_2_TYPES}
VARIANTS = {
    "format-1": {
        "reference": {"named", "enum", "asset", "fixture", "builtin", "path"},
        "iterator": {"iter", "reversed", "enumerate", "zip", "remaining"},
    },
    "format-2": {
        "reference": {"named", "enum", "asset", "fixture", "builtin", "constant", "cell"},
        "iterator": {"iter", "reversed", "enumerate", "zip", "remaining", "loop", "view"}
        | {"deque", "reversed deque"},
    },
}
UNSAVED_CLASSES = {
    "format-1": {"_SlotScene"},  # a base class
    "format-2": {
        *("Branching", "Screen", "ScrollingText", "_Leave", "_SlotScene", "_Transition"),  # bases
        *("NovelPresenter", "_Noting", "_Recorder"),  # a save omits a story's presenter
        "Bookmark",  # only format 1 writes it
    },
}


@pytest.mark.parametrize(("save_format", "class_count"), [("format-1", 62), ("format-2", 100)])
def test_samples_contain_every_class_and_value_type(save_format, class_count):
    blocks = []
    for path in (SAMPLES_DIRECTORY / save_format).rglob("slot-*.json"):
        snapshot = json.loads(read_json(path)["body"]["snapshot"])
        assert f"format-{snapshot['format']}" == save_format
        blocks += snapshot["body"]["blocks"]
    class_names = read_json(save_format, "classes.json")
    assert len(class_names) == class_count

    saved_types = {block["type"] for block in blocks}
    missing_types = {*class_names, *VALUE_TYPES[save_format]} - saved_types
    assert missing_types == {f"t2sfsm.{name}" for name in UNSAVED_CLASSES[save_format]}
    assert any(name.endswith("~2") for name in saved_types)
    for type_name, variants in VARIANTS[save_format].items():
        values = [
            value for block in blocks if block["type"] == type_name for value in block["values"]
        ]
        assert variants <= {value for value in values if isinstance(value, str)}
