from dataclasses import dataclass

import pytest

from t2sfsm import Actor, Scene, Tween, Wait


def test_actor_update_accepts_any_context():
    class Slider(Actor):
        x = 0

    slider = Slider()
    slider.machine.push_all([Wait(0.5), Tween("x", 10, 1)])
    for _ in range(4):
        slider.update(0.25)
    assert (slider.x, slider.machine.owner) == (5, slider)


@pytest.mark.parametrize("base", [Actor, Scene])
def test_missing_super_init_raises_with_hint(base):
    class MissingInit(base):
        def __init__(self):
            self.machine.push(Wait(1))

    with pytest.raises(RuntimeError, match=r"super\(\).__init__\(\) at the start of MissingInit"):
        MissingInit()


def test_scene_distinguishes_equal_dataclass_actors():
    @dataclass
    class Coin(Actor):
        worth: int = 1

        def __post_init__(self):
            super().__init__()

    first, second = Coin(), Coin()
    scene = Scene(first, second)
    scene.remove(second)
    assert len(scene.actors) == 1
    assert scene.actors[0] is first
