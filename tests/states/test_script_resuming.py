"""A script that is saved and loaded on every frame behaves as an uninterrupted one does."""

import gc
import runpy
import weakref
from collections import OrderedDict, deque
from types import CellType

import pytest

from t2sfsm import Actor, Game, SaveError, Scene, StateMachine, Wait, saveable, script
from t2sfsm.states import UnsaveableScriptWarning
from t2sfsm.testing import Harness


def run_frames(state, data, reload):
    game = Game(Scene())
    game.scene.machine.push(state)
    game.data = {"log": [], **data}
    for _ in range(12):
        game.step()
        if reload:
            game.restore(game.snapshot())
    return game.data["log"]


def create_numbers():
    return {"a": 1, "b": 2, "c": 3}


@script
def loop_over_views(context, machine):
    data = context.game.data
    items, values = data["items"], data["items"].values()
    iterator = iter(items.values())
    for entry in enumerate(zip(items.items(), reversed(values), iterator, strict=True)):
        data["log"].append(entry)
        yield
        for key in items:
            items[key] += 10


@script
def loop_over_changing_items(context, machine, change):
    data = context.game.data
    items = data["items"]
    try:
        for index, item in enumerate(items):
            data["log"].append(item)
            if change == "shrink" and index == 2:
                del items[1:]
            elif change == "remove":
                items.pop(item) if isinstance(items, dict) else items.remove(item)
            yield
            if change == "shrink" and index == 2:
                items += "wxyz"
            elif change == "assign":
                items[-1] += 10
    except RuntimeError as error:
        data["log"].append(str(error))


@pytest.mark.parametrize("mapping", [dict, OrderedDict])
def test_loop_over_view_reads_later_values(mapping):
    expected = [(0, (("a", 1), 3, 1)), (1, (("b", 12), 12, 12)), (2, (("c", 23), 21, 23))]
    for reload in (False, True):
        assert (
            run_frames(loop_over_views(), {"items": mapping(create_numbers())}, reload) == expected
        )


@pytest.mark.parametrize(
    "make, change, expected",
    [
        (lambda: [*"abcd"], "shrink", [*"abcyz"]),
        (lambda: [*"abcd"], "remove", [*"ac"]),
        (lambda: deque([1, 2, 3]), "assign", [1, 2, 23]),
        (lambda: {9, 2, 11}, "", [*{9, 2, 11}]),
        (create_numbers, "remove", ["a", "dictionary changed size during iteration"]),
        (lambda: {1, 2}, "remove", [1, "Set changed size during iteration"]),
    ],
)
def test_loop_resumes_over_modified_container(make, change, expected):
    for reload in (False, True):
        assert run_frames(loop_over_changing_items(change), {"items": make()}, reload) == expected


@script
def append_reply(context, machine):
    context.game.active.append((yield Wait(frames=3)))


def test_call_keeps_receiver_from_before_yield():
    game = Game(Scene())
    game.scene.machine.push(append_reply())
    game.ann = game.active = []
    game.step()
    game.active = []
    game.restore(game.snapshot())
    for _ in range(5):
        game.step()
    assert (game.ann, game.active) == ([None], [])


def test_script_receives_context_of_each_frame():
    seen = []

    @script
    def move(dt, machine):
        try:
            while True:
                seen.append(dt)
                yield
        finally:
            seen.append(dt)

    machine = StateMachine()
    machine.push(move())
    for dt in (0, 0.5, 0.25):
        machine.update(dt)
    machine.cancel(1)
    assert seen == [0, 0.5, 0.25, 1]


def test_break_releases_loop_iterator():
    def steps(log):
        try:
            yield from range(9)
        finally:
            log.append("closed")

    @script
    def leave(log, machine):
        for _ in steps(log):
            yield
            break
        log.append("after")
        yield

    machine, log = StateMachine(), []
    machine.push(leave())
    with pytest.warns(UnsaveableScriptWarning):
        machine.update(log)
    machine.update(log)
    assert log == ["closed", "after"]


def wait_in_helper():
    yield Wait(frames=9)


@script
def delegate_to_helper(context, machine):
    yield
    yield from wait_in_helper()


@pytest.mark.parametrize("frames", [1, 3])
def test_load_frees_discarded_runs(frames):
    game = Game(Scene())
    game.step()
    saved = game.snapshot()
    game.scene.machine.push(delegate_to_helper())
    for _ in range(frames):
        game.step()
    (run,) = (state for state in game.scene.machine.stack if "delegate_to_helper" in repr(state))
    generator = weakref.ref(run._generator)
    del run
    game.restore(saved)
    game.step()
    gc.collect()
    assert generator() is None


LEVEL = """from t2sfsm import script
def make():
    @script
    def greet(context, machine):
        context.game.data["said"] = "OLD"
        yield
    return greet()
"""


def test_script_ignores_edit_after_import(tmp_path):
    (path := tmp_path / "level.py").write_text(LEVEL)
    make = runpy.run_path(str(path), run_name="level")["make"]
    path.write_text(LEVEL.replace("OLD", "NEW"))
    game = Game(Scene())
    game.scene.machine.push(make())
    game.step()
    assert game.data == {"said": "OLD"}
    with pytest.raises(SaveError, match="restart the game after editing"):
        game.snapshot()


@script
def count_in_closure(log, machine, start):
    total: int = start

    def add():
        nonlocal total
        total += 1

    log.append(add)
    yield
    add()
    log.append(total)
    assert total > start  # pytest rewrites this line, which must not look like an edit


def test_captured_local_is_saved_as_shared_cell():
    machine, log = StateMachine(), []
    machine.push(count_in_closure(5))
    machine.update(log)
    fields, add = machine.top.__getstate__(), log[0]
    assert type(fields["$total"]) is CellType and fields["$total"] is add.__closure__[0]
    original_constants = count_in_closure.__wrapped__.__code__.co_consts
    assert (
        add.__code__ in original_constants and add.__qualname__ == "count_in_closure.<locals>.add"
    )
    machine.top.__setstate__(fields)
    machine.invalidate()  # as loading the machine does
    add()
    machine.update(log)
    assert log[1] == 7


@saveable
class Countdown:
    """An iterator whose `__iter__` starts it again, as many that people write do."""

    starts = 0

    def __iter__(self):
        self.left, self.starts = 4, self.starts + 1
        return self

    def __next__(self):
        if not self.left:
            raise StopIteration
        self.left -= 1
        return self.left


@script
def count_down(context, machine):
    for number in machine.owner.countdown:
        machine.owner.seen.append(number)
        yield


def test_loop_calls_iter_once_across_load():
    actor = Actor()
    actor.countdown, actor.seen = Countdown(), []
    actor.machine.push(count_down())
    play = Harness(actor)
    play.step(2)
    play.game.restore(play.game.snapshot())
    play.step(5)
    assert (actor.seen, actor.countdown.starts) == ([3, 2, 1, 0], 1)


def test_script_that_assigns_context_receives_it_again_each_frame():
    values = []

    @script
    def double(dt, machine):
        while True:
            dt *= 2
            values.append(dt)
            yield

    machine = StateMachine()
    machine.push(double())
    for _ in range(4):
        machine.update(0.5)
    assert values == [1.0] * 4
