"""The durations of `Wait` and `Tween`, and the values that a tween assigns."""

from types import SimpleNamespace

import pytest
from pygame import Color, FRect, Rect, Vector2

from t2sfsm import Sequence, StateMachine, Tween, Wait

DT = 1 / 60


def create_machine(state, owner=None):
    machine = StateMachine(owner)
    machine.push(state)
    return machine


def count_suspends(machine, context=DT):
    """How many updates leave the machine busy."""
    count = -1
    while not machine.is_idle():
        machine.update(context)
        count += 1
    return count


def test_wait_of_n_sixtieths_lasts_n_frames():
    assert [count_suspends(create_machine(Wait(n / 60))) for n in range(601)] == [*range(601)]


def test_ten_waits_of_a_tenth_last_sixty_frames():
    assert count_suspends(create_machine(Sequence(*[Wait(0.1)] * 10))) == 60


@pytest.mark.parametrize("frames", [0, 1, 7, 30.0])
def test_frame_wait_needs_no_dt(frames):
    assert count_suspends(create_machine(Wait(frames=frames)), None) == frames


def test_wait_reads_context_dt():
    assert count_suspends(create_machine(Wait(1)), SimpleNamespace(dt=0.25)) == 4


def test_wait_handles_varying_dt():
    machine = create_machine(Wait(1))
    for dt in (0, 0.5, 0.1, 0.1, 0, 0.2):
        machine.update(dt)
    assert count_suspends(machine, 0.05) == 2


def test_interrupted_wait_retains_remainder():
    machine = create_machine(Wait(1))
    for _ in range(20):
        machine.update(DT)
    machine.push(Wait(frames=5))
    assert repr(machine.stack) == "(Wait(frames=5), Wait(1) [40 frames left])"
    assert count_suspends(machine) == 45


@pytest.mark.parametrize("state", [Wait(0.1), Tween("x", 6, 0.1)])
def test_timed_state_is_reusable(state):
    first, second = (create_machine(state, SimpleNamespace(x=0)) for _ in range(2))
    first.update(DT)
    second.push(state)
    assert (count_suspends(second), count_suspends(first)) == (12, 5)


@pytest.mark.parametrize(
    "create, error, hint",
    [
        (Wait, TypeError, "exactly one"),
        (lambda: Wait(1, frames=1), TypeError, "exactly one"),
        (lambda: Wait("1"), TypeError, "must be a number"),
        (lambda: Wait(-1), ValueError, "zero or more"),
        (lambda: Wait(float("nan")), ValueError, "zero or more"),
        (lambda: Wait(frames=1.5), ValueError, "must be an integer"),
        (lambda: create_machine(Wait(1)).update(None), TypeError, "`dt` attribute"),
        (lambda: Tween(SimpleNamespace(), "x", 1, 1), TypeError, r"Direct\(actor"),
        (lambda: Tween("x", 1, 1, abs), ValueError, "out_quad"),
        (lambda: Tween("x", 1, -1), ValueError, "zero or more"),
        (lambda: Tween("x", 1, 1, "wobbly"), ValueError, "out_quad"),
        (lambda: collect_tween_values((0, 0), (1, 2, 3)), ValueError, "sizes differ"),
        (lambda: collect_tween_values("here", "there"), TypeError, "number, vector or colour"),
    ],
)
def test_invalid_arguments_raise_with_hint(create, error, hint):
    with pytest.raises(error, match=hint):
        create()


def collect_tween_values(start, to, seconds=1, ease="linear"):
    """The value after each quarter of a second in which the tween suspends."""
    owner = SimpleNamespace(value=start)
    machine, values = create_machine(Tween("value", to, seconds, ease), owner), []
    while not machine.is_idle():
        machine.update(0.25)
        values.append(owner.value)
    return values[:-1] or values


@pytest.mark.parametrize(
    "start, to, halfway",
    [
        (0, 8, 4),
        ((0, 8), (8, 0), (4, 4)),
        ([0.0], [1.0], [0.5]),
        (Vector2(0, 8), (8, 0), Vector2(4, 4)),
        (Color(0, 0, 0), Color(200, 100, 0), Color(100, 50, 0)),
        (Rect(0, 0, 4, 4), (8, 8, 8, 8), Rect(4, 4, 6, 6)),
    ],
)
def test_tween_is_linear_and_preserves_type(start, to, halfway):
    _, second, _, last = collect_tween_values(start, to)
    assert (second, last) == (halfway, to)
    assert isinstance(start, int) or type(second) is type(last) is type(start)


@pytest.mark.parametrize("ease", ["out_quad", "easeOutQuad", "ease-out-quad"])
def test_ease_accepts_name_variants(ease):
    assert collect_tween_values(0, 16, ease=ease) == [7, 12, 15, 16]


@pytest.mark.parametrize("seconds", [0, 0.1, 0.7, 1])
def test_tween_ends_at_exact_value(seconds):
    assert collect_tween_values(0.1, 0.3, seconds, "out_elastic")[-1] == 0.3


def test_color_tween_clamps_overshoot_and_accepts_name():
    assert (
        collect_tween_values(Color("black"), "white", ease="out_back")[-2:] == [Color("white")] * 2
    )


def test_color_tween_can_start_from_tuple():
    assert collect_tween_values((0, 0, 0), Color(200, 100, 0))[1::2] == [
        Color(100, 50, 0),
        Color(200, 100, 0),
    ]


def test_dotted_attribute_tween_survives_interruption():
    owner = SimpleNamespace(rect=FRect(0, 0, 2, 2))
    machine = create_machine(Tween("rect.center", (9, 1), 1), owner)
    machine.update(0.5)
    machine.push(Wait(1))
    machine.update(0.5)
    assert owner.rect.center == (5, 1)
    assert repr(machine.stack[1]) == "Tween('rect.center', (9, 1), 1) [50%]"
    assert (count_suspends(machine, 0.5), owner.rect.center) == (2, (9, 1))


def test_tween_copies_target_vector():
    target = Vector2(1, 1)
    assert collect_tween_values(Vector2(), target)[-1] is not target


@pytest.mark.parametrize("path", ["__class__.x", "rect.__class__.x"])
def test_tween_rejects_special_attribute(path):
    with pytest.raises(ValueError, match="special name"):
        Tween(path, 1, 1)


def test_interrupted_tween_ignores_later_change_to_target_vector():
    owner = SimpleNamespace(position=Vector2())
    goal = Vector2(100, 0)
    machine = StateMachine(owner)
    machine.push(Tween("position", goal, 1))
    machine.update(0.25)
    goal.x = 200
    machine.push(Wait(0))
    for _ in range(4):
        machine.update(0.25)
    assert owner.position == (100, 0)


def test_tween_subclass_can_change_its_duration():
    class SlowingTween(Tween):
        def update(self, context, machine):
            if machine.owner.x >= 50:
                self.seconds = 2
            super().update(context, machine)

    owner = SimpleNamespace(x=0)
    machine = StateMachine(owner)
    machine.push(SlowingTween("x", 100, 1))
    for _ in range(6):
        machine.update(0.25)
    assert owner.x == 75
