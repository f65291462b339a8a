"""Time scales, skipping, exclusive and background states, and leaving scenes."""

import gc
import weakref
from dataclasses import dataclass

import pytest

from t2sfsm import (
    Actor,
    Ask,
    Background,
    Call,
    Direct,
    Exclusive,
    Game,
    Parallel,
    Race,
    Repeat,
    Say,
    Scene,
    Sequence,
    Signal,
    Skippable,
    TextWindow,
    Tween,
    Wait,
    WaitFor,
    WaitPress,
    WaitUntil,
    saveable,
    script,
)
from t2sfsm.dialogue import PauseScene
from t2sfsm.stage import ActionEvent
from t2sfsm.testing import Harness

SKIP = [ActionEvent("skip"), ActionEvent("skip", False)]


class Mover(Actor):
    def __init__(self, *states):
        super().__init__()
        self.x = self.y = 0.0
        self.log = []
        self.machine.push_all(states)


@saveable
@dataclass
class LogFrame:
    text: str

    def update(self, context, machine):
        machine.owner.log.append((self.text, context.frame))


@script
def run_with_cleanup(context, machine, state):
    try:
        yield state
    finally:
        machine.owner.log.append(("clean-up", context.frame))


@pytest.fixture(params=[False, True], ids=["plain", "reloaded"])
def run_frames(request):
    """Step a game, in one variant saving and loading it around the first and last frames."""

    def run_frames(game, frames=1, events=()):
        for frame in range(frames):
            game.step(() if frame else events)
            if request.param and frame in (0, frames - 1):
                game.restore(game.snapshot())

    return run_frames


def test_time_scales_multiply_and_exempt_scene_machine(run_frames):
    class Window(Mover):
        follows_scene_time = False

    hero, window = Mover(Tween("x", 60, 1)), Window(Tween("x", 60, 1))
    scene = Scene(hero, window)
    game = Game(scene)
    scene.x = 0.0
    scene.machine.push(Tween("x", 60, 1))
    hero.time_scale, scene.time_scale = 0.5, 0.5
    run_frames(game, 20)
    assert (hero.x, window.x, scene.x) == pytest.approx((5, 20, 20))
    scene.time_scale = 0
    late = scene.add(Mover(LogFrame("ran")))
    run_frames(game, 10)
    assert (hero.x, late.log, game.context.dt) == (pytest.approx(5), [], 1 / 60)


def test_time_scale_change_applies_to_sleeping_wait(run_frames):
    hero = Mover(Wait(1), LogFrame("done"))
    game = Game(Scene(hero))
    for scale, frames in (1, 30), (0, 100), (0.25, 40), (2, 20):
        hero.time_scale = scale
        run_frames(game, frames)
    assert hero.log == [("done", 180)]


def test_time_scale_change_applies_to_interrupted_wait():
    class Suspend:
        def update(self, context, machine):
            machine.reserve_suspend()

    hero = Mover(Wait(1), LogFrame("done"))
    harness = Harness(hero)
    harness.step(20)
    hero.machine.push_all([Wait(frames=4), Suspend()])
    hero.time_scale = 4
    harness.step(50)
    assert hero.log == [("done", 35)]


def test_direct_uses_target_time_scale(run_frames):
    slow = Mover()
    director = Mover(Direct(slow, Sequence(Wait(1), LogFrame("done"))))
    slow.time_scale, director.time_scale = 0.5, 4
    game = Game(Scene(director, slow))
    run_frames(game, 60)
    slow.time_scale = 1
    run_frames(game, 40)
    assert slow.log == [("done", 90)]


def test_class_time_scale_applies_to_overriding_update():
    @dataclass
    class FastActor(Actor):
        time_scale: float = 2
        seconds: float = 0

        def __post_init__(self):
            super().__init__()
            self.x = 0
            self.machine.push(Tween("x", 10, 10))

        def update(self, context):
            self.seconds += context.dt
            super().update(context)

    actors = FastActor(), FastActor(1), FastActor(0)
    Game(Scene(*actors), fps=1).step()
    assert [(actor.seconds, actor.x) for actor in actors] == [(2, 2), (1, 1), (0, 0)]


def test_time_scale_applies_outside_scene():
    hero = Mover(Tween("x", 8, 1))
    hero.time_scale = 0.5
    hero.update(0.5)
    assert hero.x == 2


@pytest.mark.parametrize("scale", [-1, float("nan"), float("inf"), "2"])
def test_invalid_time_scale_raises(scale):
    with pytest.raises((TypeError, ValueError), match=r"Mover\.time_scale"):
        Mover().time_scale = scale


@pytest.mark.parametrize("dt", [0.016, 0.25])
@pytest.mark.parametrize(
    "state",
    [
        Wait(0.1),
        Tween("x", 1, 0.1),
        Sequence(Wait(0.03), Wait(0), Tween("x", 1, 0.07)),
        Parallel(Wait(0.1), Wait(0.097), Wait(0.01)),
        Race(Wait(0.1), Wait(5)),
        Direct(Mover(), Exclusive("key", Wait(0.1))),
    ],
    ids=repr,
)
def test_timed_states_do_not_drift(state, dt):
    ticks = []
    hero = Mover(Repeat(Sequence(state, Call(ticks.append, 1))))
    for _ in range(round(60 / dt) + 1):
        hero.update(dt)
    hero.machine.cancel(dt)  # which frees the directed actor for the next test
    assert len(ticks) == 600


def test_overshoot_is_reset_after_update():
    hero = Mover(Wait(0.1), Wait(frames=1), Tween("x", 8, 2))
    for _ in range(3):
        hero.update(1.0)
    assert hero.x == 4


@script
def cutscene(context, machine, other):
    drift = yield Background(Tween("y", 600, 10))
    yield Parallel(Tween("x", 100, 5), Direct(other, Tween("x", 50, 3)))
    drift.cancel()
    yield LogFrame("met")
    yield Skippable(Wait(5))
    yield Tween("x", 0, 50)
    yield LogFrame("left")
    return "over"


@pytest.mark.parametrize("pressed", [0, 1, 170, 300, 301, 450, 700])
def test_skipping_matches_watching_within_half_a_second(pressed, run_frames):
    other = Mover()
    hero = Mover(Skippable(cutscene(other)))
    game = Game(Scene(hero, other))
    run_frames(game, pressed)
    run_frames(game, 30, SKIP)
    assert (hero.x, hero.y, other.x) == pytest.approx((0, 301, 50))
    assert [text for text, _ in hero.log] == ["met", "left"]
    assert (hero.machine.result, game.context.fast_forward) == ("over", False)


def test_skipping_waits_for_signal_then_continues(run_frames):
    bell = Signal()
    hero = Mover(Skippable(Sequence(Wait(9), WaitFor(bell), Wait(9), LogFrame("done"))))
    game = Game(Scene(hero))
    run_frames(game, 5, SKIP)
    assert repr(hero.machine.top).endswith("[skipping]")
    bell.emit()
    run_frames(game)
    assert hero.log == [("done", 5)]


def test_skipping_stops_when_fast_forward_is_cleared():
    def ask(context):
        context.fast_forward = False
        return True

    hero = Mover(Skippable(Sequence(Wait(9), WaitUntil(ask), Wait(1), LogFrame("done"))))
    game = Game(Scene(hero))
    for frame in range(70):
        game.step(() if frame else SKIP)
    assert hero.log == [("done", 61)]  # skipping starts in the frame after the press


def test_skipping_logs_lines_and_stops_at_question():
    talk = Say("One."), Wait(9), Say("Two."), Ask("Well?", ["Yes", "No"]), LogFrame("answered")
    hero = Mover(Skippable(Sequence(*talk)))
    harness = Harness(Scene(hero, TextWindow((0, 0, 400, 200))))
    harness.step(2)
    harness.press("skip")
    harness.step(30)
    assert [text for _, text in harness.game.backlog][:2] == ["One.", "Two."]
    assert hero.log == []
    harness.choose("No")
    harness.run_until(hero.machine.is_idle)
    assert len(hero.log) == 1


def test_skipping_stops_at_end_of_scene():
    hero = Mover()
    scene = Scene(hero)
    hero.machine.push(Skippable(Sequence(Wait(1), Call(scene.finish), Wait(1), LogFrame("never"))))
    Game(scene).step(SKIP)
    assert hero.log == []


@pytest.mark.parametrize("wrapper", [Sequence, Parallel, Background, Skippable])
def test_exclusive_restarts_same_key(wrapper, run_frames):
    stun = Exclusive("stun", Sequence(run_with_cleanup(Wait(frames=10)), LogFrame("recovered")))
    hero = Mover(wrapper(stun))
    game = Game(Scene(hero))
    run_frames(game, 5)
    hero.machine.push(stun)
    run_frames(game, 30)
    assert hero.log == [("clean-up", 5), ("clean-up", 15), ("recovered", 15)]
    assert hero.machine.is_idle()


def test_exclusive_preserves_other_keys_and_stack_depth():
    hero = Mover(Exclusive("poison", Wait(99)))
    for _ in range(50):
        hero.update(0.1)
        hero.machine.push(Exclusive("stun", Wait(1)))
    hero.update(0.1)
    assert [state.key for state in hero.machine.stack] == ["stun", "poison"]


def test_background_survives_interruptions(run_frames):
    hero = Mover(
        Background(Sequence(Wait(frames=20), LogFrame("ready"))), LogFrame("at once"), Wait(9)
    )
    scene = Scene(hero)
    game = Game(scene)
    run_frames(game, 5)
    hero.machine.push(Wait(9))
    run_frames(game, 5)
    hero.machine.cancel(game.context)
    scene.machine.push(Direct(hero, Wait(9)))
    run_frames(game, 15)
    assert (hero.log, hero.machine.backgrounds) == ([("at once", 0), ("ready", 20)], ())


@pytest.mark.parametrize("ending", ["handle", "remove", "finish"])
def test_background_ends_with_handle_or_owner(ending, run_frames):
    hero = Mover(Background(run_with_cleanup(Wait(9))))
    scene = Scene(hero)
    game = Game(scene)
    run_frames(game, 3)
    handle = hero.machine.result
    assert handle.running
    {"handle": handle.cancel, "remove": lambda: scene.remove(hero), "finish": scene.finish}[
        ending
    ]()
    game.step()
    assert (hero.log, handle.running) == ([("clean-up", 3)], False)


def test_parked_scene_resumes_and_retains_shared_actors(run_frames):
    guard, hero = Mover(run_with_cleanup(Tween("x", 60, 1))), Mover(run_with_cleanup(Wait(9)))
    town, cave, shop = Scene(guard, hero), Scene(hero), Scene()
    game = Game(town)
    game.data = [town, cave, shop]
    run_frames(game, 10)
    for leave in lambda: town.replace(cave, keep=True), lambda: cave.replace(shop):
        leave()
        run_frames(game, 10)
    shop.replace(town)
    run_frames(game, 10)
    assert (guard.x, guard.log, hero.log, hero.scene) == (pytest.approx(20), [], [], town)


@pytest.mark.parametrize("states", [(), (Wait(9),)])
def test_finished_scene_cannot_be_reentered(states, run_frames):
    town, cave = Scene(Mover(*states)), Scene()
    game = Game(town)
    game.data = [town, cave]
    town.replace(cave)
    run_frames(game, 2)
    cave.replace(town)
    with pytest.raises(RuntimeError, match="keep=True"):
        run_frames(game, 2)


def test_menu_scene_can_be_reopened():
    world, menu = Scene(), PauseScene()
    world.machine.push(Repeat(Sequence(WaitPress("pause"), menu)))
    harness = Harness(world)
    for expected in [menu, world] * 3:
        harness.press("pause")
        harness.step(3)
        assert harness.game.scene is expected


def test_covered_scene_finishes_immediately_and_replies(run_frames):
    foe = Mover(run_with_cleanup(Wait(9)))
    battle, menu = Scene(foe), Scene()
    hero = Mover(battle)
    world = Scene(hero)
    game = Game(world)
    game.data = [menu]
    run_frames(game, 2)
    game.machine.push(menu)
    battle.finish("fled")
    run_frames(game)
    assert (game.scenes, foe.log) == ((world, menu), [("clean-up", 2)])
    menu.finish("closed")
    run_frames(game, 2)
    assert hero.machine.result == "fled"


def test_direct_ends_for_removed_actor(run_frames):
    removed = Mover()
    first, second = (Mover(Direct(removed, Tween("x", 60, 1)), LogFrame("free")) for _ in range(2))
    scene = Scene(removed, first, second)
    game = Game(scene)
    run_frames(game, 5)
    scene.remove(removed)
    first.machine.enqueue(Direct(removed, LogFrame("never")))
    run_frames(game, 2)
    assert (removed.x, removed.log) == (pytest.approx(5), [])
    assert first.log == second.log == [("free", 5)]


def test_director_in_paused_scene_releases_actor(run_frames):
    hero = Mover(Tween("y", 60, 1))
    town = Scene(hero)
    game = Game(town)
    town.machine.push(Direct(hero, Tween("x", 60, 1)))
    run_frames(game, 10)
    battle = Scene(hero)
    game.machine.push(battle)
    run_frames(game, 5)
    battle.finish()
    run_frames(game, 10)
    assert (hero.x, hero.y) == pytest.approx((20, 5))


@pytest.mark.parametrize("others", [0, 50])
def test_background_cannot_update_its_host(others):
    actor = Actor()
    again = Sequence(Wait(frames=2), Call(lambda: actor.update(harness.game.context)))
    actor.machine.push_all([Background(again), *[Background(Wait(9))] * others])
    harness = Harness(actor)
    with pytest.raises(RuntimeError, match="already updating"):
        harness.step(3)


@script
def chase(context, machine, prey):
    while True:
        yield


@pytest.mark.parametrize("scale", [1, 0.5])
def test_idle_actor_releases_cancelled_state(scale):
    hunter, prey = Actor(), Actor()
    harness = Harness(hunter)
    harness.step()
    hunter.time_scale = scale
    hunter.machine.push(chase(prey))
    harness.step(3)
    hunter.machine.cancel(harness.game.context)
    harness.step()
    prey = weakref.ref(prey)
    gc.collect()
    assert prey() is None


def test_director_removed_from_current_scene_releases_actor():
    director, puppet = Actor(), Actor()
    town, cave = Scene(director), Scene(director, puppet)
    harness = Harness(town)
    harness.game.machine.push(cave)
    director.machine.push(Direct(puppet, Wait(99)))
    harness.step(2)
    cave.remove(director)
    puppet.machine.push(Wait(frames=1))
    harness.step(2)
    assert puppet.machine.is_idle()


def test_directed_script_can_change_its_actors_time_scale():
    @script
    def slow_down(context, machine):
        for _ in range(5):
            yield
        machine.owner.time_scale = 0.5
        yield Wait(0.1)
        yield LogFrame("done")

    target = Mover()
    director = Mover(Direct(target, slow_down()))
    Harness(Scene(director, target)).step(30)
    assert target.log == [("done", 16)]
    assert director.machine.is_idle()


def test_follows_scene_time_can_be_set_after_add():
    scene = Scene()
    harness = Harness(scene)
    scene.time_scale = 0.5
    harness.step()
    hud = scene.add(Mover(Tween("x", 60, 1)))
    hud.follows_scene_time = False
    harness.step(10)
    assert hud.x == pytest.approx(10)


def test_error_in_overriding_update_gets_no_note_about_the_proxy():
    class Failing(Actor):
        def update(self, context):
            raise KeyError

    with pytest.raises(KeyError) as caught:
        Harness(Failing()).step()
    assert not any("Failing" in note for note in caught.value.__notes__)


@pytest.mark.parametrize("reloads", [False, True])
def test_direct_ignores_time_scale_of_paused_scene(reloads):
    hero = Mover()
    harness = Harness(Scene(hero))
    harness.step()
    hero.scene.time_scale = 0
    harness.step()
    overlay = Scene()
    overlay.machine.push(Direct(hero, Tween("x", 60, 1)))
    harness.game.machine.push(overlay)
    if reloads:
        harness.game.restore(harness.game.snapshot())
    harness.step(30)
    assert round(hero.x) == 30


@pytest.mark.parametrize("reloads", [False, True])
def test_parallel_overshoot_ignores_branch_that_ended_earlier(reloads):
    hero = Mover(Repeat(Parallel(Wait(frames=1), Wait(0.07))))
    harness = Harness(hero)
    for _ in range(43):
        harness.step()
        if reloads:
            harness.game.restore(harness.game.snapshot())
    assert repr(hero.machine.stack[-1]).endswith("[round 11]")


def test_follows_scene_time_is_read_at_each_change_of_scale():
    hud = Mover(Tween("x", 60, 1))
    harness = Harness(hud)
    hud.scene.time_scale = 0.5
    harness.step(10)
    hud.follows_scene_time = False
    hud.scene.time_scale = 0
    harness.step(10)
    assert hud.x == pytest.approx(15)


def test_script_can_change_its_stack_while_background_falls_asleep():
    @script
    def enqueue_after_three_frames(context, machine):
        for _ in range(3):
            yield
        machine.enqueue(Tween("x", 9, 0))
        yield

    @script
    def sleep_after_three_frames(context, machine):
        for _ in range(3):
            yield
        yield Wait(9)

    hero = Mover(Background(sleep_after_three_frames()), enqueue_after_three_frames())
    Harness(hero).step(5)
    assert hero.x == 9


def test_nested_director_speeds_up_when_scene_of_its_actor_pauses():
    hero = Mover()
    director = Mover(Parallel(Direct(hero, Tween("x", 60, 1))))
    director.follows_scene_time = False
    scene = Scene(hero, director)
    scene.time_scale = 0.5
    harness = Harness(scene)
    harness.step(10)
    harness.game.machine.push(Scene(director))
    harness.step(10)
    assert hero.x == pytest.approx(15)
