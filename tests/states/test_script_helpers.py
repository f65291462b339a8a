"""`yield from`, `with` and loops over generators in a script: saved, edited and cancelled."""

import contextlib
import gc
import itertools
import json
import linecache
import subprocess
import sys
import textwrap
import threading

import pytest

from t2sfsm import Call, Game, SaveError, Scene, Wait, script
from t2sfsm.states import UnsaveableScriptWarning


def start_game(function):
    game = Game(Scene())
    game.data = []
    game.scene.machine.push(function())
    return game


def run_frames(function, reload):
    game = start_game(function)
    for _ in range(14):
        game.step()
        if reload:
            game.restore(game.snapshot())
    return game.data


def swing(log, count, /, *names, power=1, **extras):
    for index in range(count):
        log.append(index * power)
        yield Wait(frames=1)
    return names, extras


def combo(log):
    first = yield from swing(log, 2, "a", power=10, style="b")
    yield
    return first, (yield Call(len, "abc"))


def fail(log):
    try:
        yield
        raise KeyError("missing")
    finally:
        log.append("helper cleanup")


def generate_waves():
    for size in (1, 2):
        yield size, "bats"


@contextlib.contextmanager
def shield(log, name):
    log.append(f"raise {name}")
    try:
        yield name.upper()
    except KeyError:
        log.append("blocked")
    finally:
        log.append(f"lower {name}")


class Stance:
    def __init__(self, log):
        self.log = log

    def __enter__(self):
        self.log.append("enter")
        return self

    def __exit__(self, error_type, error, traceback):
        self.log.append("exit")

    def __iter__(self):
        yield "left"
        yield "right"

    def close(self):
        self.log.append("close")

    def step(self):
        yield
        self.log.append("step")


class LowStance(Stance):
    def step(self):
        yield from super().step()
        self.log.append("crouch")


@script
def use_nested_helpers(context, machine):
    log = context.game.data
    log.append((yield from combo(log)))


@script
def use_states_and_lists(context, machine):
    log = context.game.data
    log.append((yield from Call(len, "ab")))
    yield from [Wait(frames=2), None, Call(log.append, "item")]


@script
def use_method_and_closure(context, machine):
    log = context.game.data
    total = 0

    def count():
        nonlocal total
        yield
        total += 1

    yield from LowStance(log).step()
    yield from count()
    log.append(total)


@script
def catch_helper_error(context, machine):
    log = context.game.data
    try:
        yield from fail(log)
    except KeyError as error:
        log.append(error.args)


@script
def use_managers(context, machine):
    log = context.game.data
    with Stance(log) as stance, shield(log, "a") as name:
        yield
        with contextlib.closing(stance), contextlib.nullcontext(3) as number:
            yield from swing(log, 1)
            log.append((name, number))
        yield from fail(log)
    with contextlib.suppress(KeyError):
        yield
        raise KeyError
    log.append("end")


@script
def use_closed_resources(context, machine):
    with open(__file__) as stream:
        first_character = stream.read(1)
    waves = generate_waves()
    first_wave = next(waves)
    for size in map(lambda wave: len(wave), generate_waves()):  # noqa: C417
        yield
        context.game.data.append((first_character, first_wave[0], size))


@script
def use_iterators(context, machine):
    log = context.game.data
    for entry in enumerate(generate_waves()):
        yield
        log.append(entry)
    for side, number in zip(Stance(log), itertools.cycle([1]), strict=False):
        yield
        log.append((side, number))
    for number in itertools.cycle([1, 2]):
        yield Wait(frames=3)
        log.append(number)


@pytest.mark.parametrize("reload", [False, True])
@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (use_nested_helpers, [0, 10, ((("a",), {"style": "b"}), 3)]),
        (use_closed_resources, [('"', 1, 2)] * 2),
        (use_states_and_lists, [2, "item"]),
        (use_method_and_closure, ["step", "crouch", 1]),
        (catch_helper_error, ["helper cleanup", ("missing",)]),
        (
            use_managers,
            ["enter", "raise a", 0, ("A", 3), "close", "helper cleanup", "blocked", "lower a",
             "exit", "end"],
        ),
        (use_iterators, [(0, (1, "bats")), (1, (2, "bats")), ("left", 1), ("right", 1), 1, 2, 1]),
    ],
)  # fmt: skip
def test_script_gives_same_result_when_loaded_on_every_frame(function, expected, reload):
    assert run_frames(function, reload) == expected


@script
def wait_in_managers(context, machine):
    log = context.game.data
    with Stance(log), shield(log, "a"):
        yield from fail(log)


@pytest.mark.parametrize("reload", [False, True])
def test_cancel_runs_cleanups_innermost_first(reload):
    game = start_game(wait_in_managers)
    game.step()
    log = game.data
    if reload:
        game.restore(game.snapshot())
        gc.collect()
    assert log == game.data == ["enter", "raise a"]
    game.scene.machine.cancel(game.context)
    assert game.data[2:] == ["helper cleanup", "lower a", "exit"]


def test_uncaught_helper_error_has_both_frames_in_traceback():
    @script
    def call_failing_helper(context, machine):
        yield from fail([])

    game = start_game(call_failing_helper)
    game.step()
    with pytest.raises(KeyError) as error:
        game.step()
    assert {"call_failing_helper", "fail"} <= {entry.name for entry in error.traceback}


def test_shared_generator_advances_for_its_other_user_and_warns():
    waves = generate_waves()

    @script
    def take_one_wave(context, machine):
        for _ in iter(waves):
            yield
            break

    game = start_game(take_one_wave)
    with pytest.warns(UnsaveableScriptWarning, match="generate_waves"):
        game.step()
    assert list(waves) == [(2, "bats")]


def test_stored_generator_warns_fails_to_save_and_is_not_closed_by_load():
    log = []

    @script
    def run_stored_generator(context, machine):
        steps = fail(log)
        yield from steps

    game = Game(Scene())
    game.step()
    snapshot = game.snapshot()
    game.scene.machine.push(run_stored_generator())
    with pytest.warns(UnsaveableScriptWarning, match="generator `fail`"):
        game.step()
    with pytest.raises(SaveError, match="generator"):
        game.snapshot()
    game.restore(snapshot)
    gc.collect()
    assert log == []


def yield_in_except():
    try:
        pass
    except KeyError:
        yield  # unsaveable


def call_unsaveable_helper(context, machine):
    yield from yield_in_except()


def loop_over_expression(context, machine):
    for _ in (number for number in range(3)):  # unsaveable
        yield


def loop_over_product(context, machine):
    for _ in enumerate(itertools.product("ab", "cd")):  # unsaveable
        yield


def hold_file(context, machine):
    with open(__file__):  # unsaveable
        yield


LOCK = threading.Lock()


def hold_lock(context, machine):
    with LOCK:  # unsaveable
        yield


def return_through_finally(context, machine):
    try:
        return
    finally:
        yield  # unsaveable


@pytest.mark.parametrize(
    "function",
    [
        call_unsaveable_helper,
        loop_over_expression,
        loop_over_product,
        hold_file,
        hold_lock,
        return_through_finally,
    ],
)
def test_definition_warns_with_line_of_unsaveable_construct(function):
    with pytest.warns(UnsaveableScriptWarning) as records:
        script(function)
    (record,) = records
    assert linecache.getline(record.filename, record.lineno).endswith("# unsaveable\n")


GAME = """
import contextlib, json, sys
from t2sfsm import Actor, Game, SaveError, Scene, Wait, saveable, script

@contextlib.contextmanager
def shield(log):
    log.append("raise")
    try:
        yield
    finally:
        log.append("lower")

def swing(log):
    log.append("wind up")
    yield Wait(frames=5)
    log.append("hit 1")

@script(restartable=False)
def attack(context, machine):
    log = context.game.data
    with shield(log):
        yield from swing(log)
    log.append("done")

hero = Actor()
hero.machine.push(attack())
game = Game(Scene(hero), save_folder="saves")
game.data = []
if sys.argv[1] == "save":
    game.step()
    game.save("one")
else:
    try:
        game.load("one")
    except SaveError as error:
        sys.exit(print(json.dumps([type(error).__name__])))
    for _ in range(9):
        game.step()
    print(json.dumps(game.data))
"""


def run_program(directory, source, action):
    (directory / "game.py").write_text(source)
    command = [sys.executable, "game.py", action]
    process = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def game_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("game")
    run_program(directory, GAME, "save")
    return directory


REMOVE_YIELD = {"yield Wait(frames=5)": "yield from [None]"}


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (
            {"hit 1": "hit 2", '"lower"': '"drop"', "    with": "    log.append('new')\n    with"},
            ["raise", "wind up", "hit 2", "drop", "done"],
        ),
        (
            {"swing": "slash", "def slash": "@saveable(was=['swing'])\ndef slash"},
            ["raise", "wind up", "hit 1", "lower", "done"],
        ),
        (REMOVE_YIELD, ["ContentChanged"]),
        (
            REMOVE_YIELD | {"restartable=False": "restartable=True"},
            ["raise", "wind up", "wind up", "hit 1", "lower", "done"],
        ),
    ],
    ids=["edited", "renamed", "removed", "restartable"],
)
def test_helper_and_manager_resume_in_new_process_after_edit(game_directory, edits, expected):
    source = GAME
    for old, new in edits.items():
        source = source.replace(old, new)
    output = run_program(game_directory, source, "load")
    assert json.loads(output.splitlines()[-1]) == expected


FIGHT = """
import json, sys
from t2sfsm import Actor, Call, Game, SaveError, Scene, Sequence, Wait, script

class Enemy(Actor):
    @script
    def fight(self, context, machine):
        log = context.game.data
        total = 0
        for turn in range(2):
            log.append(f"turn {turn}")
BODY
        log.append(total)
HELPER
enemy = Enemy()
enemy.machine.push(enemy.fight())
game = Game(Scene(enemy), save_folder="saves")
game.data = []
if sys.argv[1] == "save":
    for _ in range(3):
        game.step()
    game.save("one")
    sys.exit()
try:
    game.load("one")
except SaveError as error:
    sys.exit(print(json.dumps([type(error).__name__])))
game.restore(game.snapshot(portable=True))
for _ in range(20):
    game.step()
print(json.dumps(game.data))
"""
STRIKES = """
for strike in "ab":
    total += yield Sequence(Wait(frames=2), Call(len, strike))
    context.game.data.append(strike)
"""
FULL_FIGHT = ["turn 0", "a", "b", "turn 1", "a", "b", 4]


def format_fight(body, header="", helper_body=""):
    helper = f"{header}\n{textwrap.indent(helper_body, '    ')}"
    source = FIGHT.replace("BODY", textwrap.indent(body, " " * 12))
    return source.replace("HELPER", textwrap.indent(helper, "    "))


@pytest.fixture(scope="module")
def fight_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("fight")
    run_program(directory, format_fight(STRIKES), "save")
    return directory


@pytest.mark.parametrize(
    ("call", "header", "helper_body", "expected"),
    [
        (
            "total = yield from self.strike_twice(context, total)",
            "def strike_twice(self, context, count):",
            STRIKES.replace("total", "count") + "return count",
            FULL_FIGHT,
        ),
        (
            "total = yield self.strike_twice(total)",
            "@script\ndef strike_twice(self, context, machine, total):",
            STRIKES + "return total",
            FULL_FIGHT,
        ),
        (
            "total = yield from self.strike_twice(context, total)",
            "def strike_twice(self, context, total):",
            STRIKES.replace("+=", "=") + "return total",
            ["ContentChanged"],
        ),
        (
            f"yield from self.strike_twice(context, total){STRIKES}",
            "def strike_twice(self, context, total):",
            STRIKES.replace('"ab"', '"c"'),
            ["turn 0", "a", "b", "turn 1", "c", "a", "b", 4],
        ),
    ],
    ids=["helper", "script", "rewritten", "copied"],
)
def test_script_resumes_in_extracted_helper(fight_directory, call, header, helper_body, expected):
    output = run_program(fight_directory, format_fight(call, header, helper_body), "load")
    assert json.loads(output.splitlines()[-1]) == expected
