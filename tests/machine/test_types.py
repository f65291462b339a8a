"""A game's context, actor and reply types are inferred, so a type checker reports its mistakes."""

from pathlib import Path

import pytest

PROGRAM = """
from typing import assert_type

from t2sfsm import (
    Actor, Background, Call, Direct, Exclusive, Parallel, Race, Repeat, Scene, Sequence, Signal,
    Skippable, StateMachine, Tween, Wait, WaitFor, WaitUntil, script,
)
from t2sfsm.states import BackgroundHandle, Steps

class World:
    dt = 0.1
class Kitchen: ...
class Guard(Actor[World]):
    x = 0
class Cat(Actor[World]): ...

class Walk:
    def update(self, context: World, machine: StateMachine[World, Guard]) -> None:
        machine.owner.x += 1
        machine.owner.y += 1  # error
        machine.reserve_suspend(self)

class Cook:
    def update(self, context: Kitchen, machine: StateMachine[Kitchen]) -> None: ...

@script
def patrol(context: World, machine: StateMachine[World, Guard], laps: int) -> Steps[None]:
    yield Walk()

@script
def count_coins(context: World, machine: StateMachine[World, Guard]) -> Steps[int]:
    yield
    yield Walk()
    return 3

@script
def use_replies(context: World, machine: StateMachine[World, Guard], bell: Signal[str]) -> Steps:
    assert_type((yield from count_coins()), int)
    assert_type((yield from Call(len, "abc")), int)
    assert_type((yield from WaitFor(bell)), str)
    assert_type((yield from Background(Wait(1))), BackgroundHandle)
    assert_type((yield from Race(Wait(1), Walk()))[0], int)
    assert_type((yield from Direct(machine.owner, count_coins())), int)
    assert_type((yield from Exclusive("key", count_coins())), int)
    assert_type((yield from Skippable(count_coins())), int)
    yield from Direct(machine.owner, Walk())
    yield from Tween("x", 1, 1, "out_quad")
    yield from Tween("x", 1, 1, "out_qaud")  # error

def is_hot(context: Kitchen) -> bool:
    return True

guard = Guard()
guard.machine.push(Walk())
guard.machine.push_all([Wait(1), Walk(), patrol(2)])
guard.machine.push(Repeat(Sequence(Walk(), Wait(1), Parallel(patrol(1), Walk()))))
guard.machine.push(Exclusive("key", Skippable(Walk())))
guard.update(World())
assert_type(Scene(guard).find("guard", Guard), Guard)
guard.update(Kitchen())  # error
guard.machine.push(Cook())  # error
guard.machine.push(Walk)  # error
guard.machine.push(patrol)  # error
guard.machine.push(patrol("two"))  # error
guard.machine.push(Sequence(Wait(1), Cook()))  # error
guard.machine.push(WaitUntil(is_hot))  # error
Cat().machine.push(Walk())  # error
Cat().machine.push(patrol(1))  # error
"""


def test_mypy_reports_exactly_the_marked_lines(tmp_path, monkeypatch):
    mypy = pytest.importorskip("mypy.api")
    monkeypatch.setenv("MYPYPATH", str(Path(__file__).parents[2]))
    monkeypatch.chdir(tmp_path)
    # Reading only the layers under test takes a fifth of the time.
    skipped = "pygame.*,t2sfsm.game.*,t2sfsm.dialogue.*,t2sfsm.yarn.*,t2sfsm.text.*,t2sfsm.saving.*"
    Path("mypy.ini").write_text(f"[mypy]\n[mypy-{skipped}]\nfollow_imports = skip\n")
    report, _, _ = mypy.run(["--strict", "--follow-imports=silent", "-c", PROGRAM])
    actual = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    lines = enumerate(PROGRAM.splitlines(), 1)
    expected = {number for number, line in lines if line.endswith("# error")}
    assert actual == expected, report
