"""Start-up objects keep their identity across a load."""

from dataclasses import dataclass, field

import pygame
import pytest
from pygame.sprite import Group, GroupSingle, LayeredUpdates, Sprite

from t2sfsm import (
    Actor,
    Call,
    Game,
    SaveError,
    Scene,
    Signal,
    SpriteActor,
    Story,
    Tween,
    Wait,
    WaitFor,
    saveable,
    script,
)
from t2sfsm.testing.saves import check_saves


def run_frames(game, frames):
    for _ in range(frames):
        game.step()


def create_square(color):
    surface = pygame.Surface((8, 8))
    surface.fill(color)
    return surface


class Block(SpriteActor):
    def __init__(self, color, *groups):
        super().__init__(*groups)
        self.image, self.rect = create_square(color), pygame.Rect(0, 0, 8, 8)


class Bullet(SpriteActor):
    image = create_square("yellow")

    def __init__(self, *groups):
        super().__init__(*groups)
        self.image, self.rect = self.image, pygame.Rect(0, 9, 8, 8)
        self.machine.push_all([Tween("rect.x", 30, 0.05), Call(self.kill)])


class Wall(Sprite):
    def __init__(self, *groups):
        super().__init__(*groups)
        self.image, self.rect = create_square("gray"), pygame.Rect(20, 20, 8, 8)


class Camera(Group):
    def __init__(self):
        super().__init__()
        self.offset = pygame.Vector2()


@saveable
@dataclass
class Purse:
    coins: list = field(default_factory=list)


@pytest.mark.parametrize("actor_count", [0, 100])
def test_load_updates_startup_objects_in_place(actor_count):
    def create_game():
        extras = [Actor() for _ in range(actor_count)]
        hero = Actor()
        for actor in (*extras, hero):
            actor.position, actor.purse, actor.bell = pygame.Vector2(), Purse(), Signal()
            actor.machine.push_all([Tween("position", (9, 9), 0.1), WaitFor(actor.bell)])
        hero.image = create_square("red")
        return Game(Scene(*extras, hero)), hero

    game, hero = create_game()
    run_frames(game, 8)
    hero.purse.coins.append(5)
    other, counterpart = create_game()
    held = (
        counterpart.machine,
        counterpart.purse,
        counterpart.purse.coins,
        counterpart.bell,
        counterpart.image,
    )
    other.restore(game.snapshot())
    now = (
        counterpart.machine,
        counterpart.purse,
        counterpart.purse.coins,
        counterpart.bell,
        counterpart.image,
    )
    assert [*map(id, now)] == [*map(id, held)] and other.scene.actors[-1] is counterpart
    assert counterpart.position == (9, 9) and counterpart.purse.coins == [5]
    held[3].emit()
    other.step()
    assert counterpart.machine.is_idle()


@pytest.mark.parametrize("fields", [1, 40])
def test_load_reuses_image_of_one_actor_among_many(fields):
    class Extra(Actor):
        pass

    actors = [Extra() for _ in range(100)]
    for actor in actors:
        vars(actor).update({f"field{number}": {} for number in range(fields)})
    actors[50].image = image = create_square("red")
    game = Game(Scene(*actors))
    game.restore(game.snapshot())
    assert actors[50].image is image


def test_step_runs_no_user_hooks_of_unsaveable_objects():
    class Unreadable:
        def __getattribute__(self, name):
            raise RuntimeError(name)

    class Unserializable(Actor):
        def __getstate__(self):
            raise RuntimeError

    actor = Actor()
    game = Game(Scene(Unserializable(), actor))
    actor.helper = Unreadable()
    game.step()
    assert game.frame == 1


def test_load_removes_field_assigned_after_save():
    hero = Actor()
    game = Game(Scene(hero))
    saved = game.snapshot()
    hero.poisoned = True
    game.restore(saved)
    assert not hasattr(hero, "poisoned")


def test_load_restores_actor_removed_before_save():
    def create_game():
        ghost = Block("white")
        return Game(Scene(ghost)), ghost

    game, ghost = create_game()
    game.step()
    ghost.rect.x = 50
    game.scene.remove(ghost)
    other, counterpart = create_game()
    other.restore(game.snapshot())
    assert other.scene.actors == () and counterpart.scene is None and counterpart.rect.x == 50


def make_levels():
    boss = Block("red")
    boss.machine.push(Tween("rect.x", 40, 0.2))
    level = Scene(Block("blue"))

    @script
    def story(context, machine):
        yield Wait(frames=2)
        level.add(boss)
        context.scene.replace(level)

    title = Scene()
    title.machine.push(story())
    return Game(title, size=(64, 64)), level, boss


def test_load_reuses_scenes_and_actors_that_only_code_references():
    game, level, boss = make_levels()
    early = game.snapshot()
    run_frames(game, 8)
    other, other_level, other_boss = make_levels()
    other.restore(game.snapshot())
    assert other.scene is other_level and other_level.actors[-1] is other_boss
    assert other_boss.rect.x == boss.rect.x > 0
    game.restore(early)
    assert boss not in level.actors and boss.rect.x == 0
    check_saves(game, 10, lambda: make_levels()[0])


def test_track_loads_external_object_in_place():
    def create_game():
        game, guest = Game(Scene()), Block("red")
        game.track(guest)
        return game, guest

    game, guest = create_game()
    game.step()
    game.scene.add(guest)
    other, counterpart = create_game()
    other.restore(game.snapshot())
    assert other.scene.actors == (counterpart,)
    with pytest.raises(SaveError, match="too late"):
        game.track(Actor())


def test_load_reuses_runtime_actor_in_same_process():
    game = Game(Scene())
    game.step()
    runtime_actor = game.scene.add(Bullet())
    saved = game.snapshot()
    run_frames(game, 9)
    game.restore(saved)
    assert game.scene.actors == (runtime_actor,) and runtime_actor.rect.x == 0


@pytest.mark.parametrize("kind", [Group, LayeredUpdates, Camera])
def test_load_restores_group_memberships(kind):
    everyone, bullets = kind(), kind()  # the second is empty, and only this function holds it
    red, blue, wall = Block("red", everyone), Block("blue", everyone), Wall(everyone)
    game = Game(Scene(red, blue))
    game.step()
    before = game.snapshot()
    red.kill()
    wall.kill()
    wall.rect.x = 0
    bullet = game.scene.add(Bullet(everyone, bullets))
    blue.add(bullets)
    after = game.snapshot()
    for _ in range(2):
        game.restore(before)
        assert everyone.sprites() == [red, blue, wall] and not bullets and wall.rect.x == 20
        assert red.groups() == blue.groups() == [everyone] and not bullet.alive()
        everyone.draw(pygame.Surface((9, 9)))
        game.restore(after)
        assert everyone.sprites() == [blue, bullet] and bullets.sprites() == [bullet, blue]
        assert not red.alive()
    run_frames(game, 9)
    assert everyone.sprites() == bullets.sprites() == [blue]


def make_shooter():
    layers, camera, chosen, bullets = LayeredUpdates(), Camera(), GroupSingle(), Group()
    red, blue = Block("red", layers, camera, chosen), Block("blue", layers)

    class Field(Scene):
        def draw(self, surface):
            layers.draw(surface)
            bullets.draw(surface.subsurface(camera.offset, (40, 40)))
            chosen.draw(surface.subsurface((20, 0, 40, 40)))

    @script
    def play(context, machine):
        for _ in range(3):
            context.scene.add(Bullet(bullets))
            camera.offset.y += 3
            yield Wait(frames=2)
        layers.change_layer(red, 5)
        chosen.add(blue)
        yield
        red.kill()

    scene = Field(red, blue)
    scene.machine.push(play())
    return Game(scene, size=(64, 64))


@pytest.mark.parametrize("fresh", [None, make_shooter])
def test_groups_save_on_every_frame(fresh):
    check_saves(make_shooter(), 12, fresh)


def test_load_restores_or_rebuilds_image_of_runtime_actor():
    class Spark(Block):
        rebuilt = ("image",)

        def after_load(self):
            self.image = create_square("green")

    game = Game(Scene())
    game.step()
    block = game.scene.add(Block("red"))
    (other := Game(Scene())).restore(game.snapshot())
    assert other.screenshot().get_at((1, 1)) == pygame.Color("red")
    game.scene.remove(block)
    game.scene.add(Spark("green"))
    other = Game(Scene())
    other.restore(game.snapshot())
    assert other.screenshot().get_at((1, 1)) == pygame.Color("green")


class Arcade(Game):
    rebuilt = ("hook",)

    def __init__(self):
        self.score = 0
        super().__init__(Scene())
        self.hook, self.border = lambda: None, create_square("red")

    def after_load(self):
        self.hook = self.score


def test_load_restores_game_attributes():
    game, other = Arcade(), Arcade()
    game.step()
    game.score, game.bonus, border = 7, [1], other.border
    other.step()
    other.cheat = True
    other.restore(game.snapshot())
    assert (other.score, other.bonus, other.hook, other.border) == (7, [1], 7, border)
    assert not hasattr(other, "cheat")
    game.callback = print
    with pytest.raises(SaveError, match=r"game\.callback: print is neither"):
        game.snapshot()


def test_load_is_undone_when_after_load_raises():
    class Failing(Arcade):
        def after_load(self):
            raise ValueError(self.frame)

    game = Failing()
    early = game.snapshot()
    game.step()
    game.score = game.bonus = game.data["x"] = 1
    before = game.snapshot()
    with pytest.raises(SaveError, match="ValueError") as failure:
        game.restore(early)
    assert failure.value.__cause__.args == (0,) and game.snapshot() == before


@pytest.fixture
def story_path(tmp_path):
    path = tmp_path / "tale.yarn"
    path.write_text("title: Start\n---\n<<declare $gold = 1>>\n<<set $gold += 1>>\n===\n")
    return path


def test_load_restores_story_variables_set_before_playing(story_path):
    def create_game():
        story = Story.load(story_path)

        @script
        def prologue(context, machine):
            story.variables["gold"] = 10
            yield Wait(frames=2)
            yield story.play()

        scene = Scene()
        scene.machine.push(prologue())
        return Game(scene), story

    game, story = create_game()
    start = game.snapshot()
    game.step()
    other, counterpart = create_game()
    other.restore(game.snapshot())
    run_frames(other, 3)
    game.restore(start)
    assert (story.variables["gold"], counterpart.variables["gold"]) == (1, 11)


def test_load_resets_story_opened_after_save(story_path):
    game, story = Game(Scene()), Story.load(story_path)
    story.variables["gold"] = 5

    def play():
        run_frames(game, 2)
        game.scene.machine.push(story.play())
        run_frames(game, 2)

    before = game.snapshot()
    check_saves(game, play)
    assert story.variables["gold"] == 6
    game.restore(before)
    assert story.variables["gold"] == 5 and game.snapshot() == before


def create_walker(speed):
    class Walker(Actor):
        x = 0

        def get_speed(self):
            return speed

    @saveable
    def bonus():
        return speed * 100

    @script
    def walk(context, machine, reward):
        while True:
            machine.owner.x += speed + machine.owner.get_speed() + reward()
            yield

    actor = Walker()
    actor.machine.push(walk(bonus))
    return actor


def test_load_distinguishes_classes_from_one_factory():
    first, second = (
        Game(Scene(create_walker(1), create_walker(2), create_walker(3))) for _ in range(2)
    )
    first.step()
    second.restore(first.snapshot())
    second.step()
    assert [actor.x for actor in second.scene.actors] == [204, 408, 612]
    second.scene.add(create_walker(4))
    with pytest.raises(SaveError, match="Two different things are named"):
        second.snapshot()
