"""The official test plans, invalid files and real scripts, which are kept outside this project."""

import json
import os
import re
from collections import deque
from pathlib import Path

import pytest

from t2sfsm import StateMachine
from t2sfsm.yarn import Presenter, Story, YarnError, transcript

DATA_DIRECTORY = Path(os.environ.get("T2SFSM_YARN_DATA", "unset"))
pytestmark = pytest.mark.skipif(
    "T2SFSM_YARN_DATA" not in os.environ,
    reason="set T2SFSM_YARN_DATA to a directory with Yarn Spinner's tests and real scripts",
)
PLAN_PATHS = [
    *sorted(DATA_DIRECTORY.glob("upstream/**/*.testplan")),
    *sorted(DATA_DIRECTORY.glob("upstream_3_3/*.testplan")),
]
INVALID_PATHS = sorted(
    [
        *DATA_DIRECTORY.glob("upstream/**/ParseFailures/*"),
        *DATA_DIRECTORY.glob("**/DuplicateLineTags.*"),
    ]
)
REAL_SCRIPT_PATHS = sorted(DATA_DIRECTORY.glob("real/*/*.yarn"))
TRANSCRIPT_PATHS = sorted(DATA_DIRECTORY.glob("real/*/*.jsonl"))
STEP_PATTERN = re.compile(r"(\w+):?\s*(?:`(.*)`)?([^#]*)")


def parametrize_paths(paths):
    return pytest.mark.parametrize(
        "path", paths, ids=[f"{path.parent.name}/{path.stem}" for path in paths]
    )


def assert_condition(condition: bool) -> bool:
    assert condition
    return True


def add_three_operands(a: int, b: int, c: int) -> int:
    return a + b + c


def is_active(objective: str) -> bool:
    return True


def get_quest_status(quest: str) -> str:
    return "InProgress"


FUNCTIONS = {
    "assert": assert_condition,
    "add_three_operands": add_three_operands,
    "set_objective_complete": is_active,
    "is_objective_active": is_active,
    "get_quest_status": get_quest_status,
    "adds_one": lambda number: number + 1,
    "adds_two": lambda number: number + 2,
    "adds_all": lambda *numbers: sum(numbers),
}


class SuspendOnce:
    def update(self, context, machine):
        machine.reserve_suspend()


class PlanPresenter(Presenter):
    """Plays a story one event at a time."""

    def __init__(self, story, node):
        story.presenter = self
        self.events = deque()
        self.machine = StateMachine()
        self.machine.push(story.play(node))

    def line(self, line, context):
        self.events.append(("line", line.whole.plain))
        return SuspendOnce()

    def command(self, command, context):
        self.events.append(("command", command.text))
        return SuspendOnce()

    def options(self, prompt, options, context):
        if prompt:
            self.line(prompt, context)
        self.events.append(
            ("options", [(option.whole.plain, option.available) for option in options])
        )
        return SuspendOnce()

    def next_event(self):
        if not self.events:
            self.machine.update(None)
        if not self.events:
            return "stop", None
        return self.events.popleft()


def run_plan(story, plan):
    presenter, options = PlanPresenter(story, "Start"), []
    for line in plan.splitlines():
        step = STEP_PATTERN.match(line.strip())
        if step is None:
            continue
        kind, text, argument = step[1], step[2], step[3].strip()
        if kind == "option":
            options.append((text, argument != "[disabled]"))
        elif kind == "select":
            assert presenter.next_event() == ("options", options)
            presenter.machine.reply(int(argument) - 1 if int(argument) else None)
            options = []
        elif kind == "set":
            name, value = argument.split("=")
            story.variables[name.strip()] = json.loads(value)
        elif kind in ("node", "start"):
            presenter = PlanPresenter(story, argument)
        elif kind == "saliency":
            story.saliency = argument
        else:
            assert presenter.next_event() == (kind, text)


def test_data_directory_is_complete():
    assert (len(PLAN_PATHS), len(INVALID_PATHS), len(TRANSCRIPT_PATHS)) == (45, 34, 3)
    assert len(REAL_SCRIPT_PATHS) >= 7


@parametrize_paths(PLAN_PATHS)
def test_story_follows_plan(path):
    story = Story.load(path.with_suffix(".yarn"), functions=FUNCTIONS)
    story.saliency = "best_least_recently_seen"
    story.function("dummy_bool")(lambda: True)
    story.function("dummy_number")(lambda: 1)
    story.function("dummy_string")(lambda: "string")
    for plan in re.split(r"^---", path.read_text("utf-8-sig"), flags=re.MULTILINE):
        run_plan(story, plan)


@parametrize_paths(PLAN_PATHS)
def test_plan_script_compiles_without_functions(path):
    assert Story.load(path.with_suffix(".yarn")).nodes


@parametrize_paths(INVALID_PATHS)
@pytest.mark.parametrize("functions", [FUNCTIONS, None], ids=["registered", "bare"])
def test_invalid_file_reports_position(path, functions):
    with pytest.raises(YarnError) as caught:
        Story.load(path, functions=functions).play()
    lines = path.read_text("utf-8-sig").splitlines()
    for diagnostic in caught.value.diagnostics:
        assert (diagnostic.path, diagnostic.source) == (path, lines[diagnostic.line - 1])
        assert 1 <= diagnostic.column <= len(diagnostic.source) + 1


@parametrize_paths(REAL_SCRIPT_PATHS)
def test_real_script_compiles(path):
    dependencies = [path.with_stem("Room")] if path.stem == "Room-Interrogation" else []
    assert Story.load(path, *dependencies).lines


@parametrize_paths(TRANSCRIPT_PATHS)
def test_transcript_matches_official_runtime(path):
    story = Story.load(path.with_suffix(".yarn"))
    story.saliency = "best_least_recently_seen"
    assert [*transcript(story)] == [*map(json.loads, path.read_text("utf-8").splitlines())]


def test_real_tables_translate_story():
    story = Story.load(DATA_DIRECTORY / "real/godot_vn")
    story.add_translation("ja", DATA_DIRECTORY / "real/godot_vn/VisualNovel_ja.csv")
    story.language = "ja"
    assert ["line", "イブ: なんてこった..."] in transcript(story)
    story = Story.load(DATA_DIRECTORY / "real/unity_samples/VoiceOver.yarn")
    story.add_translation("de", DATA_DIRECTORY / "real/unity_samples/VoiceOver - de.csv")
    story.language = "de"
    assert ["line", "Tom: Ist da jemand?"] in transcript(story)
