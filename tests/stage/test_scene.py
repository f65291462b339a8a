"""Update order, removal, nested scenes and drawing."""

import gc
import sys

import pygame
import pytest

from t2sfsm import (
    Actor,
    Call,
    Direct,
    Game,
    Parallel,
    Race,
    Repeat,
    Scene,
    Sequence,
    Signal,
    SpriteActor,
    Wait,
    WaitFor,
    script,
)
from t2sfsm.testing import Harness


@script
def log_name_every_frame(context, machine, log):
    """Logs the owner's name every frame, and in capitals when it is cancelled."""
    try:
        while True:
            log.append(machine.owner.name)
            yield
    finally:
        log.append(machine.owner.name.upper())


def create_logging_actors(log, names, actor_class=Actor):
    actors = [actor_class() for _ in names]
    for actor, name in zip(actors, names, strict=True):
        actor.name = name
        actor.machine.push(log_name_every_frame(log))
    return actors


def run_frames(harness, log, count):
    for _ in range(count):
        harness.step()
        log.append("|")
    text = "".join(log)
    log.clear()
    return text


@pytest.fixture
def log():
    return []


def test_actors_update_in_order_added_and_new_actor_starts_next_frame(log):
    a, b, c = create_logging_actors(log, "abc")
    scene = Scene(b, a, b)
    b.machine.push(Call(scene.add, c))
    assert run_frames(Harness(scene), log, 2) == "ba|bac|"
    assert (scene.actors, scene.find("c"), scene.find("x")) == ((b, a, c), c, None)


def test_find_with_class_returns_instance_or_raises(log):
    (actor,) = create_logging_actors(log, "a")
    (sprite,) = create_logging_actors(log, "a", SpriteActor)
    assert Scene(actor, sprite).find("a", SpriteActor) is sprite
    with pytest.raises(LookupError, match=r"no SpriteActor named 'a'.*: Actor"):
        Scene(actor).find("a", SpriteActor)
    with pytest.raises(LookupError, match="no Actor named 'b'"):
        Scene(actor).find("b", Actor)


def test_removed_actor_cleans_up_and_skips_current_frame(log):
    a, b, c = create_logging_actors(log, "abc")
    scene = Scene(a, b, c)
    harness = Harness(scene)
    run_frames(harness, log, 1)
    b.machine.push_all([Call(scene.remove, a), Call(scene.remove, c), Call(scene.remove, c)])
    assert run_frames(harness, log, 2) == "aACb|b|"
    assert (a.scene, b.scene) == (None, scene)


@script
def remove_self_then_yield(context, machine, log):
    context.scene.remove(machine.owner)
    try:
        yield Call(log.append, "never")
    finally:
        log.append("!")


@pytest.mark.parametrize("wrapper", [Sequence, Parallel, lambda *states: Race(Parallel(*states))])
def test_actor_that_removes_itself_stops(log, wrapper):
    a, b = create_logging_actors(log, "ab")
    harness = Harness(Scene(a, b))
    run_frames(harness, log, 1)
    a.machine.push(wrapper(remove_self_then_yield(log), Call(log.append, "never")))
    assert run_frames(harness, log, 2) == "!Ab|b|"
    assert a.machine.is_idle()


def test_director_continues_after_directed_actor_is_removed(log):
    a, b = create_logging_actors(log, "ab")
    harness = Harness(Scene(a, b))
    run_frames(harness, log, 1)
    a.machine.push(Direct(b, remove_self_then_yield(log)))
    assert run_frames(harness, log, 2) == "B!a|a|"


def test_actor_can_readd_itself_and_continue(log):
    @script
    def move(context, machine):
        context.scene.remove(machine.owner)
        context.scene.add(machine.owner)
        yield log_name_every_frame(log)

    a, b = create_logging_actors(log, "ab")
    a.machine.push(move())
    assert run_frames(Harness(Scene(a, b)), log, 2) == "b|ba|"


@pytest.mark.parametrize("ending", ["end", "cancel", "race", "remove", "kill", "finish", "close"])
def test_cutscene_cleanup_runs_exactly_once(log, ending):
    @script
    def cutscene(context, machine):
        try:
            yield Wait(frames=5 if ending == "end" else 500)
        finally:
            log.append("unlock")

    actor = SpriteActor()
    actor.machine.push(Race(cutscene(), Wait(frames=5)) if ending == "race" else cutscene())
    scene = Scene(actor)
    harness = Harness(scene)
    harness.step(3)
    endings = {
        "cancel": lambda: actor.machine.cancel(harness.game.context),
        "remove": lambda: scene.remove(actor),
        "kill": actor.kill,
        "finish": scene.finish,
        "close": harness.game.close,
    }
    endings.get(ending, list)()
    harness.step(5)
    assert log == ["unlock"]
    harness.game.close()
    assert log == ["unlock"]


def test_paused_wait_retains_remainder_under_nested_scenes():
    actor, pause, settings = Actor(), Scene(), Scene()
    actor.machine.push(Wait(frames=60))
    harness = Harness(actor)
    harness.step(20)
    for scene in (pause, settings):
        harness.game.machine.push(scene)
        harness.step(200)
    settings.finish()
    harness.step(100)
    assert harness.game.scene is pause
    pause.finish()
    assert harness.run_until(actor.machine.is_idle) == 41


def test_paused_actor_receives_signal():
    actor, signal, pause = Actor(), Signal(), Scene()
    actor.machine.push(WaitFor(signal))
    harness = Harness(actor)
    harness.step()
    harness.game.machine.push(pause)
    signal.emit("late")
    harness.step(3)
    assert not actor.machine.is_idle()
    pause.finish()
    harness.step()
    assert actor.machine.result == "late"


@pytest.mark.parametrize("wrapper", [lambda scene: scene, Sequence, Race])
def test_actor_receives_result_of_pushed_scene(log, wrapper):
    hero, other, enemy = create_logging_actors(log, "hoe")
    battle, reward = Scene(enemy), Scene()
    battle.machine.push_all([Wait(frames=1), Call(battle.replace, reward)])
    reward.machine.push(Call(reward.finish, "gold"))

    @script
    def fight(context, machine):
        result = yield wrapper(battle)
        log.append(result[1] if wrapper is Race else result)

    hero.machine.push(fight())
    assert run_frames(Harness(Scene(hero, other)), log, 5) == "o|e|eE||goldho|"


def test_actor_continues_after_its_scene_is_cancelled(log):
    hero = Actor()
    hero.machine.push(Sequence(Scene(), Call(log.append, "on")))
    world = Scene(hero)
    harness = Harness(world)
    harness.step(3)
    harness.game.machine.unwind(world, harness.game.context)
    assert run_frames(harness, log, 1) == "on|"


def test_exception_later_in_frame_preserves_pushed_scene():
    hero, failing, battle, queue = Actor(), Actor(), Scene(), []
    hero.machine.push(battle)
    failing.machine.push(Call(queue.pop))
    harness = Harness(Scene(hero, failing))
    with pytest.raises(IndexError):
        harness.step()
    queue.append(1)
    harness.step(2)
    assert harness.game.scene is battle
    battle.finish("won")
    harness.step()
    assert hero.machine.result == "won"


def test_shared_actor_survives_finished_scene(log):
    a, b = create_logging_actors(log, "ab")
    world, inside = Scene(a), Scene(a, b)
    harness = Harness(world)
    harness.game.machine.push(inside)
    run_frames(harness, log, 1)
    inside.finish()
    assert run_frames(harness, log, 2) == "Ba|a|"
    assert a.scene is world


def test_game_ends_with_last_scene():
    scene = Scene()
    harness = Harness(scene)
    scene.machine.push(Call(scene.finish, 3))
    harness.step()
    assert (harness.game.running, harness.game.machine.result) == (False, 3)


@pytest.mark.parametrize("non_actor", [Actor, Wait(1), [Actor()]])
def test_add_rejects_non_actor(non_actor):
    with pytest.raises(TypeError, match="must be an Actor instance"):
        Scene(non_actor)


class Painter(Actor):
    def __init__(self, color, rect):
        super().__init__()
        self.color, self.rect = color, rect

    def draw(self, surface):
        surface.fill(self.color, self.rect)


def create_sprite(color, rect):
    actor = SpriteActor()
    actor.rect = pygame.Rect(rect)
    actor.image = pygame.Surface(actor.rect.size)
    actor.image.fill(color)
    return actor


@pytest.mark.parametrize(
    "factories", [(create_sprite,) * 3, (create_sprite, Painter, create_sprite), (Painter,) * 3]
)
def test_draw_orders_by_layer_then_order_added(factories):
    def get_pixel_row():
        image = harness.screenshot()
        return [image.get_at((x, 0)) for x in range(4)]

    red, green, blue, white = map(pygame.Color, ("red", "green", "blue", "white"))
    bars = zip(factories, (red, green, blue), (3, 2, 1), strict=True)
    actors = [actor_class(color, (0, 0, width, 1)) for actor_class, color, width in bars]
    scene = Scene(*actors, background=white)
    harness = Harness(scene)
    assert get_pixel_row() == [blue, green, red, white]
    actors[1].layer = 1
    assert get_pixel_row() == [green, green, red, white]
    scene.remove(actors[1])
    scene.add(SpriteActor())  # it has no image yet
    assert get_pixel_row() == [blue, red, red, white]


def test_long_run_has_constant_depth_and_memory():
    @script
    def patrol(context, machine, signal, other):
        while True:
            yield Race(WaitFor(signal), Wait(context.rng.uniform(2, 9)), WaitFor(never))
            yield Direct(other, Wait(1))
            context.scene.remove(context.scene.add(Actor()))

    guard, bell, signal, never = Actor(), Actor(), Signal(), Signal()
    guard.machine.push(patrol(signal, bell))
    bell.machine.push(Repeat(Sequence(Wait(7), Call(signal.emit))))
    game = Harness(Scene(guard, bell)).game

    def count_blocks_after(frames):
        for _ in range(frames):
            game.step()
        gc.collect()
        return sys.getallocatedblocks()

    early = count_blocks_after(6_000)
    assert count_blocks_after(60_000) - early < 100
    assert max(len(actor.machine.stack) for actor in (guard, bell)) <= 3


def test_scene_without_super_init_raises_with_hint():
    class MissingInit(Scene):
        def __init__(self):
            pass

    with pytest.raises(RuntimeError, match=r"super\(\).__init__\(\)"):
        Game(MissingInit()).step()


def test_quit_can_be_revoked():
    game = Game(Scene())
    game.quit()
    assert not game.running
    game.running = True
    assert game.running


def test_script_method_accepts_any_self_name():
    class Stage(Scene):
        @script
        def end(me, context, machine):
            yield
            me.finish("done")

    scene = Stage()
    game = Game(scene)
    scene.machine.push(scene.end())
    Harness(game).step(2)
    assert game.machine.result == "done"
