"""A script, even one reloaded at every yield, behaves as the plain generator does."""

import linecache
import random
import warnings
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from textwrap import indent

import pytest

from t2sfsm import SaveError, StateMachine, script

PROGRAM_COUNT = 60
MAX_FRAMES = 60
HELPERS = """
from contextlib import contextmanager

def helper(number):
    try:
        if (yield Ask(number)) == 3:
            raise ProgramError
        return note(number) + (yield Ask(1))
    finally:
        note("helper")

def count_up(limit):
    for number in range(limit):
        yield note(number)

@contextmanager
def manage(number):
    try:
        yield
    finally:
        note(("managed", number))

class Manager:
    def __init__(self, number): self.number = number
    def __enter__(self): return note(self.number)
    def __exit__(self, kind, *_): return note(kind is ProgramError and self.number % 2 == 0)
"""


class ProgramGenerator:
    """Writes a random generator function. `note(n)` logs n, so every evaluation shows."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def generate_program(self):
        block = self.generate_block(3, False)
        body = f"global g\na = b = c = 1\n{block}\nreturn a, b, c, (yield Ask(0))"
        return f"{HELPERS}def body(world, machine):\n{indent(body, ' ')}\n"

    def fill_template(self, templates, **factories):
        class Parts(dict):
            def __missing__(self, key):
                return factories[key]()

        return self.random.choice(templates).format_map(Parts())

    def generate_value(self, depth):
        leaves = ["a", "b", "g", "world.n", "note({k})", "(yield Ask({k}))", "(yield Ask(c))"]
        compound = [
            "({e} + {e})", "(-{e})", "({e} or {e} or {e})", "({e} and {e})", "int({e} < {e})",
            "({e} if {e} else {e})", "(yield Ask({e}))", "note({e})", "max({e}, {e}, key=abs)",
            "[{e}, {e}][{e} % 2]", "sum(({e}, {e}))", "{{{k}: {e}, 7: {e}}}[7]", "(c := {e})",
            "len(world.items or [{e}])", "({e} if world.items else {e})",
            "len(f'{{world.items}}{{a:3}}{{(yield Ask(1))}}')", "((yield) or {e})",
            "(yield from helper({e}))",
        ]  # fmt: skip
        return self.fill_template(
            compound if depth and self.random.random() < 0.6 else leaves,
            e=lambda: self.generate_value(depth - 1),
            k=lambda: self.random.randrange(4),
        )

    def generate_block(self, depth, in_loop):
        return "\n".join(
            self.generate_statement(depth, in_loop) for _ in range(self.random.randint(1, 3))
        )

    def generate_statement(self, depth, in_loop):
        simple = [
            "a = {e}", "b += {e}", "g -= {e}", "a, b = {e}, {e}", "b: int = {e}", "note({e})",
            "yield", "world.n += {e}", "world.table[{e0} % 2] += {e}",
            "if {e} % 5 == 0: return {e}", "if {e} % 4 == 0: raise ProgramError",
        ]  # fmt: skip
        simple += ["if {e} % 2: break", "if {e} % 2: continue"] if in_loop else []
        compound = [
            "if {e} % 2:\n{B}\nelif {e}:\n{B}\nelse:\n{B}",
            "for b in range({e} % 3):\n{L}\nelse:\n{B}",
            "for a, c in [(1, 2), ({e}, 4)]:\n{L}",
            "while world.has_steps_left() and {e} % 3:\n{L}\nelse:\n{B}",
            "try:\n{B}\nfinally:\n{B}",
            "with Manager(note(a)) as b, manage({e0}):\n{B}",
            "for c in count_up({e} % 3):\n{L}",
            "try:\n{B}\nexcept ProgramError:\n{B}\nelse:\n{B}",
            "try:\n{B}\nexcept ProgramError:\n note(9)\nfinally:\n note(a)",
            "match {e} % 3:\n case 0:\n{C}\n case c if c == 1:\n{C}",
        ]
        return self.fill_template(
            compound if depth and self.random.random() < 0.5 else simple,
            e=lambda: self.generate_value(2),
            e0=lambda: "note(a)",
            B=lambda: indent(self.generate_block(depth - 1, in_loop), " "),
            C=lambda: indent(self.generate_block(depth - 1, in_loop), "  "),
            L=lambda: indent(self.generate_block(depth - 1, True), " "),
        )


class ProgramError(Exception):
    pass


@dataclass
class Ask:
    number: int

    def update(self, world, machine):
        machine.reply(world.answer(self.number))
        machine.reserve_suspend()


class World:
    """The state that a program can read. Each answer modifies all of it."""

    def __init__(self, source):
        self.log, self.items, self.table, self.n = [], [], [0, 0], 0
        self.names = {
            "note": self.note,
            "Ask": Ask,
            "ProgramError": ProgramError,
            "g": 0,
            "__name__": __name__,
        }
        linecache.cache["<program>"] = (0, None, source.splitlines(keepends=True), "<program>")
        with warnings.catch_warnings(action="ignore"):  # of a `break` in a `finally`
            exec(compile(source, "<program>", "exec"), self.names)

    def note(self, value):
        self.log.append(value)
        return value

    def has_steps_left(self):
        self.note("has_steps_left")
        return len(self.log) < 40

    def answer(self, number):
        self.note(("asked", number, self.n, self.names["g"], *self.table))
        self.items[:] = [] if self.items else [1]
        self.n, self.names["g"] = len(self.log), len(self.log) % 5
        return (number + len(self.log)) % 7


def run_as_generator(source, frame_count):
    world = World(source)
    generator, answer = world.names["body"](world, None), None
    try:
        for _ in range(frame_count):
            asked = generator.send(answer)
            answer = asked and world.answer(asked.number)
        world.note("cancel")
        with suppress(RuntimeError):
            generator.close()
    except StopIteration as end:
        world.note(end.value)
    except ProgramError:
        world.note("oops")
    log = world.log.copy()
    while generator.gi_frame:  # it yielded in a `finally`, and would complain when collected
        with suppress(RuntimeError, ProgramError):
            generator.close()
    return log


def run_as_script(source, frame_count, between_frames):
    world, machine = World(source), StateMachine()
    machine.push(script(world.names["body"])())
    try:
        for _ in range(frame_count):
            machine.update(world)
            if machine.is_idle():
                return [*world.log, machine.result]
            machine.invalidate()  # as loading the machine does
            for state in machine.stack:
                between_frames(state)
        world.note("cancel")
        with suppress(RuntimeError):
            machine.cancel(world)
    except ProgramError:
        world.note("oops")
    return world.log.copy()


def reload_run(run):
    """Discard the generator, as a load does, and retain only the saved fields."""
    try:
        fields = run.__getstate__()
    except SaveError as error:
        assert "`except`" in str(error) or "`finally`" in str(error)
    else:
        run.__setstate__({key: copy_iterators(value) for key, value in fields.items()})


def copy_iterators(value):
    if type(value) is list and any(hasattr(item, "__exit__") for item in value):
        return [copy_iterators(item) for item in value]
    if hasattr(value, "__next__"):
        return copy(value)
    return value


@pytest.mark.filterwarnings("ignore::t2sfsm.states.UnsaveableScriptWarning")
@pytest.mark.parametrize("between_frames", [id, reload_run])
def test_random_script_matches_plain_generator(between_frames):
    for seed in range(PROGRAM_COUNT):
        source = ProgramGenerator(seed).generate_program()
        frame_count = MAX_FRAMES
        if seed % 2 == 0:
            frame_count = 1 + seed % 9  # A short run ends in a cancel.
        expected = run_as_generator(source, frame_count)
        assert run_as_script(source, frame_count, between_frames) == expected, source
