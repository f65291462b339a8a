"""Write the samples of the current save format: `python -m tests.saving.samples.generate`.

Released samples must never be regenerated with later code. To add to them, copy this directory
into a checkout of the release (54db1a0 for format 2), and run the command there with the names of
the new scenarios as arguments. Format 1's generator is in commit 54db1a0.

Each expected value comes from a run that never loaded the sample.
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

from t2sfsm import Game, Scene
from t2sfsm.saving import Recorder
from t2sfsm.testing import Harness
from tests.saving.samples import inn
from tests.saving.samples.scenarios import (
    SAMPLE_SETTINGS,
    SAMPLES_DIRECTORY,
    SCENARIOS,
    call_isolated,
    normalize_json,
)


def write_json(path, value):
    path.write_text(json.dumps(value, indent=1) + "\n")


def save_sample(game, slot, save_directory, output_directory, *, is_complete):
    """Save `game` to `slot`, and copy the slot and its images to `output_directory`.

    Unless `is_complete`, the copy omits the thumbnail and the earlier lines, which are large.
    """
    game.save(slot)
    filename = f"slot-{slot}.json"
    if not is_complete:
        saved = game.slots.read(slot)
        game.slots.write(slot, saved.snapshot, saved.label)
    shutil.copy(save_directory / filename, output_directory)
    image_directory = save_directory / "pictures"
    if image_directory.exists():
        shutil.copytree(image_directory, output_directory / "pictures", dirs_exist_ok=True)


def run_to_sample(scenario, sample_name):
    for reached_name in scenario.iterate_samples():
        if reached_name == sample_name:
            return


def write_scenario(scenario_class, temporary_directory, output_directory):
    output_directory.mkdir(exist_ok=True)
    expected = {}
    for sample_name in list(scenario_class(temporary_directory / "index").iterate_samples()):
        save_directory = temporary_directory / sample_name
        scenario = scenario_class(save_directory)
        if sample_name == "replay":
            recorder = Recorder(scenario.game, check_every=150)
            run_to_sample(scenario, sample_name)
            recorder.stop().save(output_directory / "replay.json")
        else:
            run_to_sample(scenario, sample_name)
            is_complete = sample_name == scenario.rewind_sample
            save_sample(
                scenario.game,
                sample_name,
                save_directory,
                output_directory,
                is_complete=is_complete,
            )
        facts = normalize_json(scenario.get_facts())
        scenario.transcript.clear()
        scenario.release("down")
        expected[sample_name] = {"facts": facts, "outcome": normalize_json(scenario.play_to_end())}
    write_json(output_directory / "expected.json", expected)

    if scenario_class.rewind_sample:
        scenario = scenario_class(temporary_directory / "rewind")
        run_to_sample(scenario, scenario_class.rewind_sample)
        write_json(output_directory / "earlier-lines.json", scenario.rewind_lines())


def write_inn(save_directory, output_directory):
    harness = Harness(call_isolated(inn.make_game), save_folder=save_directory)
    recorder = Recorder(harness.game, check_every=0)
    for slot in inn.moves(harness):
        save_sample(
            harness.game, slot, save_directory, output_directory, is_complete=slot == "yarn-menu"
        )
    recorder.stop().save(output_directory / "replay.json")
    write_json(output_directory / "outcome.json", inn.outcome(harness.game))


def write_settings(save_directory, output_directory):
    scenario = SCENARIOS["lighthouse"](save_directory)
    scenario.advance_until(lambda: scenario.has_recent_line("left"), ["New game", "Light it."])
    for name, value in SAMPLE_SETTINGS.items():
        if isinstance(value, dict):
            getattr(scenario.game.settings, name).update(value)
        else:
            setattr(scenario.game.settings, name, value)
    scenario.game.close()
    shutil.copy(save_directory / "settings.json", output_directory)


def write_samples(scenario_names, temporary_directory):
    """Write the samples of `scenario_names`, or all samples if it is empty."""
    save_format = json.loads(Game(Scene()).snapshot())["format"]
    output_directory = SAMPLES_DIRECTORY / f"format-{save_format}"
    if not scenario_names:
        output_directory.mkdir()  # raises instead of overwriting released samples
        schema = json.loads((SAMPLES_DIRECTORY.parent / "schema.json").read_text())
        write_json(output_directory / "classes.json", list(schema))
        write_inn(temporary_directory / "inn", output_directory)
        write_settings(temporary_directory / "settings", output_directory)
    for name in scenario_names or SCENARIOS:
        write_scenario(SCENARIOS[name], temporary_directory / name, output_directory / name)


if __name__ == "__main__":
    os.environ.update(SDL_VIDEODRIVER="dummy", SDL_AUDIODRIVER="dummy")
    with tempfile.TemporaryDirectory() as directory:
        write_samples(sys.argv[1:], Path(directory))
