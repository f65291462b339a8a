"""An edited script resumes at the corresponding yield, or its save is rejected."""

import linecache
import random
import re
from collections import Counter
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from itertools import count
from textwrap import indent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import StateMachine, script
from t2sfsm.registry import ResumePointLost

_files = count()


@dataclass
class Step:
    """A child that logs its arguments and takes one frame."""

    arguments: tuple

    def update(self, log, machine):
        log.extend(self.arguments)
        machine.reply(1)
        machine.reserve_suspend()


def define_script(body, parameters=""):
    source = f"def quest(log, machine, {parameters}):\n{indent(body, '    ')}\n"
    file = f"<quest {next(_files)}>"
    linecache.cache[file] = (0, None, source.splitlines(keepends=True), file)
    names = {"__name__": __name__, "Say": lambda *a: Step(a), "Wait": lambda _: Step(())}
    names["nullcontext"] = nullcontext
    exec(compile(source, file, "exec"), names)
    return script(names["quest"])


def run_state(state, frames=500):
    machine, log = StateMachine(), []
    machine.push(state)
    for _ in range(frames):
        machine.update(log)
        if machine.is_idle():
            break
    return machine, log


def load_as(machine, function):
    """Load the machine's script as a run of `function`, and return what it logs afterwards."""
    fields = machine.top.__getstate__() | {"function": function}
    run = function()
    run.__setstate__(fields)
    assert run.adapt_to_update() or fields["source"] == run.__getstate__()["source"]
    return run_state(run)[1]


def resume_edited(old, new, frames=1, parameters=("", "")):
    machine, _ = run_state(define_script(old.replace("; ", "\n"), parameters[0])(), frames)
    return load_as(machine, define_script(new.replace("; ", "\n"), parameters[1]))


MAYBE = "if log:;  x = id(0); yield; if log:;  log.append(x)"
LOOP = "for n in range(3):;  yield Wait(1);  log.append(n)"


@pytest.mark.parametrize(
    "old, new, expected",
    [
        ("yield Wait(1); log.append(1)", "yield Wait(1.5); log.append(2)", [2]),
        ("yield Say('a b'); yield Say('c')", "yield Say('x'); yield Say('y')", ["y"]),
        ("yield Say('a b')", "yield Say('x'); yield Say('a b!'); yield Say('y')", ["y"]),
        ("yield Say('a'); log.append(1)", "yield Race(Say('a'), Wait(3)); log.append(2)", [2]),
        ("yield Wait(1); log.append(1)", "if log:;  yield Wait(1); log.append(1)", [1]),
        ("a = len('ab'); yield; log.append(a)", "b = len('ab'); yield; log.append(b)", [2]),
        (
            "a = len('x'); b = abs(2); yield; log.append(a - b)",
            "b = len('x'); a = abs(2); yield; log.append(b - a)",
            [-1],
        ),
        ("yield; log.append(1)", "bonus = 5; yield; log.append(bonus)", [5]),
        ("yield; log.append(1)", "seen = []; yield; log.append(seen)", [[]]),
        ("yield", "yield; x = 1; if log:;  y = 1; else:;  y = 2; log.append(x + y)", [3]),
        ("yield Wait(1); log.append(1)", "t = len(log); yield Wait(t); log.append(1)", [1]),
        ("x = len('a'); yield; log.append(x)", "x = 2 * abs(3) + id(0) % 7; yield; log.append(x)",
         [1]),
        ("yield Say('a')", "yield Say(f'{log} b c', len(log)); log.append(1)", [1]),
        ("for p in [(1, 2), (3, 4)]:;  yield;  log.append(p)",
         "for p in [(1, 2), (3, 4), (5, 6)]:;  yield;  log.append(p)", [(1, 2), (3, 4)]),
        (MAYBE, MAYBE + "; log.append(1)", [1]),
        (LOOP, "for _ in 'ab':;  yield Say('new'); " + LOOP.replace(" n ", " m ")[:-2] + "m)",
         [0, 1, 2]),
        ("log.append(len('ab') + ((yield) or 1))", "yield Say('a'); "
         "log.append(len('ab') + ((yield) or 2))", [4]),
        ("match 1:;  case 1:;   yield;   log.append(1)",
         "match 1:;  case 0:;   log.append(0);  case 1:;   yield;   log.append(1)", [1]),
        ("yield; log.append(1)", "with log:;  yield;  log.append(1)", [1]),
        ("yield Say('a'); yield Say('b')", "yield from Say('a'); yield from Say('b')", ["b"]),
        ("yield; log.append(1)", "try:;  yield; finally:;  log.append(1)", [1]),
    ],
)  # fmt: skip
def test_edited_script_resumes_at_corresponding_yield(old, new, expected):
    assert resume_edited(old, new) == expected


def test_new_parameter_takes_default():
    new = "yield; log.append((a, tip, more))"
    parameters = ("a=1", "tip=7, a=2, *more")
    assert resume_edited("yield; log.append(a)", new, parameters=parameters) == [(1, 7, ())]


@pytest.mark.parametrize(
    "old, new, cause",
    [
        (
            "yield Say('a'); yield Say('b')",
            "yield Say('b')",
            r"`yield Say\(...\)` .* has been removed",
        ),
        ("yield Say('a'); yield Say('b')", "yield Say('c')", "has been removed"),
        ("yield Say('a')", "yield Say('a'); yield Say('a')", "could be that of line 2 or 3"),
        ("log.append(1); yield", "yield; log.append(1)", "line 3 has moved .* run twice"),
        ("log.append(1); yield", "yield; log.append(2)", "run twice"),
        ("yield; log.append(1)", "log.append(1); yield", "line 2 has moved .* be skipped"),
        ("log.append(1); yield; log.append(2)", "log.append(2); yield; log.append(1)", "moved"),
        ("yield; log.append(1)", "if log:;  yield; else:;  log.append(1)", "be skipped"),
        ("yield", "x = len(log); yield; log.append(x)", "may read `x`, which the save lacks"),
        ("yield", "x = 1; x += 1; yield; log.append(x)", "`x`"),
        ("yield", "x = []; x.append(1); yield; log.append(x)", "`x`"),
        ("yield", "if log:;  x = 1; yield; log.append(x)", "`x`"),
        ("while 1:;  yield", "x = id(0); while 1:;  log.append(x);  yield", "`x`"),
        ("yield", "for _ in 'ab':;  yield", "no position in the loop at line 2"),
        (LOOP, "for n in range(3):;  yield Wait(1); log.append(n)", "or its loop"),
        (LOOP, "for n in range(3):;  log.append(n); yield Wait(1)", "no longer surrounds"),
        (LOOP, LOOP.replace("n in range(3)", "i, n in enumerate('abc')"), "no longer surrounds"),
        ("with nullcontext():;  yield", "yield", "`with` that it was in"),
        ("x = yield Say('y', 'n')", "x = yield Say('n', 'y')", "options were reordered"),
        ("x = id(0) + (yield)", "x = id(0) + id(0) + (yield)", "partly evaluated"),
    ],
)
def test_unsafe_edit_is_rejected_with_location_and_cause(old, new, cause):
    with pytest.raises(ResumePointLost, match=rf"script quest \(<quest \d+>:1\) .*{cause}"):
        resume_edited(old, new)


def test_runs_share_one_shape():
    function = define_script("yield")
    first, second = (run_state(function(), 1)[0].top.__getstate__()["shape"] for _ in range(2))
    assert first is second


# Random scripts and random edits

WORDS = re.findall(
    r"\w+", "the a you bridge king gold night road is old_counts lost come here old my"
)
EDITS = ["insert", "remove", "reorder", "rename", "retune", "wrap"]


@dataclass
class Line:
    """A statement. A reward logs its tag, which no edit changes, and its amount."""

    kind: str
    tag: str
    amount: int
    words: list
    body: list = field(default_factory=list)


class Quest:
    """A random script that can be edited at random."""

    def __init__(self, rng):
        self.rng, self.tags, self.variable_name = rng, count(), "variable_name"
        self.lines = [self.generate_line(2) for _ in range(rng.randint(8, 16))]
        self.lines.insert(rng.randrange(8), self.generate_line(0, "say"))

    def generate_line(self, depth, kind=None):
        rng, kinds = self.rng, ["reward", "reward", "say", "say", "wait", "earn"]
        kind = kind or rng.choice(kinds + ["for", "if"] * (depth > 0 and rng.random() < 0.6))
        line = Line(kind, f"item{next(self.tags)}", rng.randint(1, 3), rng.sample(WORDS, 5))
        if kind in ("for", "if"):
            line.body = [self.generate_line(depth - 1) for _ in range(rng.randint(1, 4))]
        return line

    def walk_blocks(self, lines):
        yield lines
        for line in lines:
            if line.kind in ("for", "if"):
                yield from self.walk_blocks(line.body)

    def apply_edit(self, edit):
        rng = self.rng
        positions = [
            (block, n) for block in self.walk_blocks(self.lines) for n in range(len(block))
        ]
        block, n = rng.choice(positions)
        if edit == "insert":
            block.insert(n + rng.randrange(2), self.generate_line(1))
        elif edit == "remove":
            del block[n]
        elif edit == "reorder":
            block[n : n + 2] = reversed(block[n : n + 2])
        elif edit == "move":
            line = block.pop(n)
            target = rng.choice([*self.walk_blocks(self.lines)])
            target.insert(rng.randint(0, len(target)), line)
        elif edit == "rename":
            self.variable_name += "s"
        elif edit == "wrap":
            block[n : n + 2] = [Line("if", "", 9, [], block[n : n + 2])]
        elif block[n].kind != "for":  # a loop that has started keeps its length
            block[n].amount += 3
            block[n].words[:1] = [rng.choice(WORDS) + "s"]

    def format_lines(self, lines):
        templates = {
            "reward": "log.append(({0.tag!r}, {0.amount}))",
            "say": "yield Say({1!r})",
            "wait": "yield Wait({0.amount})",
            "earn": self.variable_name + " += {0.amount}",
            "for": "for {0.tag} in range({0.amount}):\n{2}",
            "if": "if " + self.variable_name + " > -{0.amount}:\n{2}",
        }
        texts = (
            templates[x.kind].format(x, " ".join(x.words), indent(self.format_lines(x.body), " "))
            if x.kind in ("for", "if")
            else templates[x.kind].format(x, " ".join(x.words))
            for x in lines
        )
        return "\n".join(texts) or "pass"

    def format_source(self):
        name, body = self.variable_name, self.format_lines(self.lines)
        return f"{name} = len(log)\n{body}\nyield\nreturn {name}"


def count_rewards(log):
    return Counter(entry[0] for entry in log if type(entry) is tuple)


def run_trial(seed, edits):
    """Save on a random frame, edit, and load. Returns whether it loaded."""
    rng = random.Random(seed)
    old = Quest(rng)
    new = Quest.__new__(Quest)
    vars(new).update(vars(old), lines=deepcopy(old.lines))
    for edit in edits:
        new.apply_edit(edit)
    before, after = define_script(old.format_source()), define_script(new.format_source())
    full_log, machine, frames = [], StateMachine(), -1
    machine.push(before())
    while not machine.is_idle():
        machine.update(full_log)
        frames += 1
    machine, done = run_state(before(), rng.randint(1, frames))
    try:
        paid = count_rewards(done + load_as(machine, after))
    except ResumePointLost:
        return False
    old_counts, new_counts = count_rewards(full_log), count_rewards(run_state(after())[1])
    description = f"{old.format_source()}\n\n{new.format_source()}\n\nsaved after {done}"
    for tag in old_counts | new_counts:
        # A reward is paid as often as one of the two versions pays it, or between the two.
        assert (
            min(old_counts[tag], new_counts[tag])
            <= paid[tag]
            <= max(old_counts[tag], new_counts[tag])
        ), f"{tag}\n{description}"
    return True


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 2**32), st.lists(st.sampled_from([*EDITS, "move"]), min_size=1, max_size=4))
def test_no_reward_is_lost_or_paid_twice(seed, edits):
    run_trial(seed, edits)


def test_most_ordinary_edits_load():
    loaded = [run_trial(seed, [EDITS[seed % len(EDITS)]]) for seed in range(60)]
    assert sum(loaded) >= 0.9 * len(loaded)
