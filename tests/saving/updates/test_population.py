"""Old saves in a game whose start-up has changed: actors, keys, fields and stories."""

import random
import re
import subprocess
import sys
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import SaveError

TOWN = """
    class Npc(SpriteActor):
        def __init__(self, name, *groups):
            super().__init__(*groups)
            self.name, self.gold = name, 0
            self.machine.push(Repeat(Sequence(Call(self.earn), Wait(frames=1))))
        def earn(self):
            self.gold += 1
    def make():
        group = pygame.sprite.Group()
        scene = Scene(*(Npc(name, group) for name in ["ann", "bob"]))
        game = Game(scene)
        game.data = {"key": 1, "gold": 0, "group": group}
        return game
    game = make()
"""


def test_load_adds_new_objects_and_keeps_runtime_removals(launch):
    old = launch(TOWN)
    old.play(3)
    old.game.scene.find("ann").kill()
    del old.game.data["key"]
    new = launch(
        TOWN.replace('["ann"', '["cy", "ann"').replace('"gold": 0', '"gold": 9, "bag": []')
    )
    new.play(20)  # the player begins a new game, and only then loads
    new.game.data["bag"].append("rope")
    new.game.scene.find("cy").kill()
    new.game.restore(old.play(0))
    new.play(2)
    group = new.game.data.pop("group")
    assert {actor.name: actor.gold for actor in new.game.scene.actors} == {"bob": 5, "cy": 2}
    assert {sprite.name for sprite in group} == {"bob", "cy"}
    assert new.game.data == {"gold": 0, "bag": []}
    assert new.game.adaptations == [
        "The update added the key 'bag' to game.data.",
        "The update added the actor cy.",
        "game.data['gold'] keeps its saved value, although its initial value changed.",
    ]


SPAWNED = """
    SPEED = 4
    class Bat(Actor):
        def __init__(self):
            super().__init__()
            self.hp = 3
    game = Game(Scene())
    game.step()
    game.scene.add(Bat())
"""


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        *[("0", 0), ("[1, {}]", [1, {}]), ("set()", set()), ("SPEED", 4), ("-SPEED * 2", -8)],
        ("pygame.Vector2(SPEED, y=0)", (4, 0)),
    ],
)
def test_load_adds_constant_field_to_runtime_actor(launch, value, expected):
    new = launch(SPAWNED.replace("self.hp = 3", f"self.hp, self.extra = 3, {value}"))
    new.game.restore(launch(SPAWNED).play())
    assert new.game.scene.actors[0].extra == expected


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("self.hp, self.luck = 3, random.random()", r"no \w+\.Bat\.luck"),
        ("self.life = 3", r"Bat\.hp.*Bat\.life"),
    ],
)
def test_load_refuses_uncomputable_or_renamed_field(launch, edit, message):
    old, new = launch(SPAWNED).play(), launch(SPAWNED.replace("self.hp = 3", edit))
    before = new.play()
    with pytest.raises(SaveError, match=message):
        new.game.restore(old)
    assert new.play(0) == before


def test_load_refuses_renamed_class_default_and_game_attribute(launch):
    source = "class Hero(Actor):\n    gold = 0\ngame = Game(Scene(Hero()))\ngame.score = 0"
    old = launch(source)
    old.play()
    old.game.scene.actors[0].gold = 5
    for was, now in (("gold", "coins"), ("score", "points")):
        with pytest.raises(SaveError, match=rf"{was}.*{now}"):
            launch(source.replace(was, now)).game.restore(old.play())


def test_load_adds_unnamed_actor_without_overwriting_neighbours(launch):
    source = """
        class Guard(Actor):
            def __init__(self, post):
                super().__init__()
                self.post, self.alert = post, False
        game = Game(Scene(*map(Guard, [10, 20])))
    """
    old = launch(source)
    old.play()
    old.game.scene.actors[1].alert = True
    new = launch(source.replace("[10, 20]", "[5, 10, 20]"))
    guards = new.game.scene.actors
    new.game.restore(old.play())
    assert [(guard.post, guard.alert) for guard in guards] == [(5, False), (10, False), (20, True)]
    assert new.game.scene.actors == (*guards[1:], guards[0])
    assert "added an unnamed Guard" in new.game.adaptations[0]


def test_load_identifies_flags_by_name(launch):
    source = "class Door(enum.Flag):\n    A, B, C = 1, 2, 4\ngame = Game(Scene())"
    old = launch(source)
    old.game.data = old.Door.A | old.Door.B
    new = launch(source.replace("A, B, C", "C, A, B"))
    new.game.restore(old.play())
    assert new.game.data == new.Door.A | new.Door.B


def test_load_does_not_reuse_actor_of_another_game(launch):
    run = launch(
        "def make(): return Game(Scene(Actor()))\ngame = make()\n(hero,) = game.scene.actors"
    )
    saved, other = run.play(), run.make()
    other.restore(saved)
    assert run.hero.scene is run.game.scene and run.hero not in other.scene.actors


SHOP = """
    from t2sfsm.yarn.staging import add_stage_commands
    class Shop(Scene):
        def __init__(self):
            super().__init__(window := TextWindow((0, 0, 300, 100)))
            self.sold, self.story = 0, Story.load("assets/shop.yarn")
            self.story.command(self.sell)
            add_stage_commands(self.story)
            window.machine.push(self.story.play())
        def sell(self):
            self.sold += 1
    game = Game(Scene(), name="Shop")
"""


def test_load_reopens_runtime_story_with_commands(launch, tmp_path):
    (tmp_path / "assets").mkdir()
    (tmp_path / "assets/shop.yarn").write_text("title: Start\n---\n<<sell>>\nHi.\n<<sell>>\n===\n")
    old = launch(SHOP)
    old.play()
    old.game.scene.replace(old.Shop())
    old.play(5)
    old.game.save("1")
    new = launch(SHOP)
    new.game.load("1")
    new.Harness(new.game).read()
    assert (new.game.scene.sold, old.game.scene.sold) == (2, 1)


RANDOM_GAME = """
    PRICES = {prices}
    LOG = []
    class Npc(Actor):
        def __init__(self, name):
            super().__init__()
            self.name, self.home = name, random.random()
            {fields}
            self.machine.push(self.work())
        @script
        def work(self, context, machine):
            for job in range(4):
                yield Wait(frames={wait})
                self.{purse} += 1
                LOG.append((self.name, job))
    scene = Scene(*map(Npc, {names}), *(Npc("") for _ in range(random.randrange(3))))
    game = Game(scene)
    game.data = dict.fromkeys({keys}, 0) | {{"prices": PRICES}}
"""


def apply_edit(design, rng):
    """Insert, remove, reorder, rename or retune one thing."""
    part = rng.choice(["names", "keys", "extras"])
    items, new = design[part], f"new{rng.randrange(10**6)}"
    match rng.choice(["insert", "remove", "reorder", "rename", "retune"]):
        case "insert":
            items.insert(rng.randint(0, len(items)), new)
        case "remove" if items:
            items.pop(rng.randrange(len(items)))
        case "reorder":
            rng.shuffle(items)
        case "rename":
            design["purse"] = new
        case _:
            design["prices"], design["wait"] = {"ale": rng.randrange(99)}, rng.randint(1, 5)


def create_source(design):
    fields = "; ".join(f"self.{name} = 0" for name in [design["purse"], *design["extras"]])
    return RANDOM_GAME.format(fields=fields, **design)


@settings(max_examples=15)
@given(seed=st.integers(0, 2**32))
def test_load_grants_each_reward_once_after_random_edits(launch, seed):
    rng = random.Random(seed)
    design = {"names": ["ann", "bob"], "keys": ["a", "b"], "extras": ["x", "y"]}
    design |= {"purse": "gold", "prices": {"ale": 1}, "wait": 3}
    old = launch(create_source(design))
    saved, homes = old.play(rng.randrange(14)), [(a.name, a.home) for a in old.game.scene.actors]
    for _ in range(rng.randrange(3)):
        apply_edit(design, rng)
    new = launch(create_source(design))
    before = new.play(rng.randrange(5))
    try:
        new.game.restore(saved)
    except SaveError:
        assert not {"gold", "x", "y"} <= {design["purse"], *design["extras"]}  # a possible rename
        assert new.play(0) == before
        return
    new.play(30)
    actors = new.game.scene.actors
    homes = [(name, home) for name, home in homes if new.game.scene.find(name)]
    assert [(actor.name, actor.home) for actor in actors[: len(homes)]] == homes
    assert {*design["names"]} <= {actor.name for actor in actors}
    assert sorted(new.LOG) == sorted((actor.name, job) for actor in actors for job in range(4))
    assert {actor.gold for actor in actors} == {4}
    assert {*design["keys"]} <= new.game.data.keys() and new.game.data["prices"] == design["prices"]


FOREST = """
    class Bat(SpriteActor):
        def __init__(self, name, x, *groups):
            super().__init__(*groups)
            self.name, self.x, self.speed = name, x, random.random()
            self.machine.push(Wait(9))
    class Hero(Actor):
        gold = 0
    group, hero = pygame.sprite.Group(), Hero()
    bats = [Bat("", 1, group), Bat("", 2, group), Bat("boss", 3, group)]
    game = Game(Scene(hero, *bats))
    game.data = {"bats": bats, "group": group}
"""


def test_load_drops_removed_named_actor(launch):
    old, new = launch(FOREST), launch(FOREST.replace(', Bat("boss", 3, group)', ""))
    new.game.restore(old.play())
    assert [bat.x for bat in new.game.scene.actors[1:]] == [1, 2]
    assert [bat.x for bat in new.group] == [bat.x for bat in new.game.data["bats"]] == [1, 2]
    assert "The update removed the actor boss." in new.game.adaptations


def run_in_new_process(directory, source, statement):
    """Return the output of a program. In this process, a removed class would stay registered."""
    header = "import random, pygame\nfrom t2sfsm import *\n"
    footer = f"game.save_folder.move_to(__import__('pathlib').Path('saves'))\n{statement}"
    (directory / "main.py").write_text(header + textwrap.dedent(source) + footer)
    command = [sys.executable, "-B", "main.py"]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    return result.stdout + result.stderr


def test_load_drops_removed_class_and_refuses_renamed_one(tmp_path):
    run_in_new_process(tmp_path, FOREST, "game.step(); hero.gold = 5; game.save('1')")
    load = "game.load('1'); print(game.scene.actors, hero.gold, len(group), game.adaptations)"
    source = re.sub(r"bats = .*", "bats = []", FOREST[FOREST.index("    class Hero") :])
    output = run_in_new_process(tmp_path, source, load)
    assert "(Hero,) 5 0" in output and "The update removed an unnamed Bat." in output
    assert "was=['main.Bat']" in run_in_new_process(tmp_path, FOREST.replace("Bat", "Owl"), load)


def test_load_gives_script_detached_actor_of_removed_class(tmp_path):
    source = """
        class Enemy(Actor):
            def __init__(self): super().__init__(); self.hp = 3
        class Bat(Enemy): name = "bat"
        @script
        def fight(context, machine):
            for enemy in context.scene.actors:
                yield Wait(frames=2)
                context.scene.remove(enemy)
                print(type(enemy).__name__, enemy.hp, enemy.machine.is_idle())
        game = Game(Scene(Bat()))
        game.scene.machine.push(fight())
    """
    run_in_new_process(tmp_path, source, "game.step(); game.save('1')")
    source = source.replace('class Bat(Enemy): name = "bat"', "").replace("Bat()", "")
    load = "game.load('1'); [game.step() for _ in range(3)]"
    assert "Enemy 3 True" in run_in_new_process(tmp_path, source, load)


def test_load_adds_key_from_file_to_nested_dicts(launch, tmp_path):
    source = """
        import pathlib
        @dataclass
        class Party:
            quests: dict
        game = Game(Scene())
        game.data["seed"] = random.random()
        game.data["party"] = Party(dict.fromkeys(pathlib.Path("quests.txt").read_text().split()))
        game.data["log"] = dict.fromkeys(pathlib.Path("quests.txt").read_text().split())
    """
    (tmp_path / "quests.txt").write_text("slimes")
    saved = launch(source).play()
    (tmp_path / "quests.txt").write_text("slimes ghosts")
    new = launch(source)
    new.game.restore(saved)
    assert list(new.game.data["party"].quests) == list(new.game.data["log"]) == ["slimes", "ghosts"]


def test_load_reports_new_state_and_background_of_existing_scene(launch):
    source = "game = Game(Scene(background='red'))\ngame.scene.machine.push(Wait(9))"
    new = launch(source.replace("red", "blue") + "\ngame.scene.machine.push(Wait(1))")
    new.game.restore(launch(source).play())
    assert (len(new.game.scene.machine.stack), new.game.scene.background) == (1, "red")
    assert [line.partition(" keeps")[0] for line in new.game.adaptations] == [
        "Scene.machine",
        "Scene.background",
    ]


MOBS = """
    class Mob(Actor):
        count = 0
        def __init__(self, kind, x):
            super().__init__()
            Mob.count += 1
            self.kind, self.x = kind, x
            IDENTITY
    game = Game(Scene(Mob("rat", 1), Mob("rat", 2), Mob("bat", 5)))
"""


@pytest.mark.parametrize("identity", ["self.name = kind", "self.id = Mob.count"])
def test_load_adds_actor_with_repeated_name_or_serial_id(launch, identity):
    source = MOBS.replace("IDENTITY", identity)
    new = launch(source.replace('Mob("bat"', 'Mob("rat", 3), Mob("bat"'))
    new.game.restore(launch(source).play())
    assert [actor.x for actor in new.game.scene.actors] == [1, 2, 5, 3]


def test_load_keeps_progress_of_actors_that_update_named(launch):
    old, new = (launch(MOBS.replace("IDENTITY", line)) for line in ("", "self.name = f'mob {x}'"))
    old.play()
    old.game.scene.remove(old.game.scene.actors[0])
    new.game.restore(old.play())
    assert [actor.name for actor in new.game.scene.actors] == ["mob 2", "mob 5"]


def test_load_keeps_global_when_another_module_has_same_file_name(tmp_path):
    for package in ("town", "cave"):
        (tmp_path / package).mkdir()
        (tmp_path / package / "state.py").write_text("gold = 0")
    source = "import town.state\ngame = Game(Scene())\n"
    run_in_new_process(tmp_path, source, "game.step(); town.state.gold = 50; game.save('1')")
    load = "game.load('1'); print(town.state.gold, cave.state.gold, game.adaptations)"
    assert "50 0 []" in run_in_new_process(tmp_path, "import cave.state\n" + source, load)


def test_load_keeps_actor_whose_variable_was_renamed(launch):
    old, new = launch(FOREST), launch(FOREST.replace("hero", "player"))
    old.play()
    old.hero.gold = 5
    new.game.restore(old.play())
    assert (new.player.gold, new.game.scene.actors[0], new.game.adaptations) == (5, new.player, [])


MAP = """
    import json, pathlib
    class Enemy(pygame.sprite.Sprite):
        def __init__(self, x):
            super().__init__()
            self.x, self.hp = x, 3
    enemies = pygame.sprite.Group()
    for x in json.loads(pathlib.Path("map.json").read_text()):
        enemy = Enemy(x)
        enemies.add(enemy)
    game = Game(Scene())
    game.data = enemies
"""


@pytest.mark.parametrize(
    ("positions", "expected", "message"),
    [
        ([10, 20, 30], [(10, 3), (20, 1), (30, 3)], "added an unnamed Enemy"),
        ([5, 15, 25], [(10, 3), (20, 1)], "3 unnamed Enemy"),
    ],
)
def test_load_adds_or_reports_sprites_from_map_file(launch, tmp_path, positions, expected, message):
    (tmp_path / "map.json").write_text("[10, 20]")
    old = launch(MAP)
    old.play()
    old.enemy.hp = 1
    saved = old.play()
    (tmp_path / "map.json").write_text(str(positions))
    new = launch(MAP)
    new.game.restore(saved)
    assert [(enemy.x, enemy.hp) for enemy in new.enemies] == expected
    assert message in str(new.game.adaptations)


def test_load_keeps_world_of_later_game_in_same_process(launch):
    source = """
        class Npc(Actor):
            def __init__(self, name):
                super().__init__()
                self.name = name
        def create_level(number):
            return Game(Scene(Npc(f"guard {number}")))
        game = create_level(1)
    """
    old = launch(source)
    old.play()
    old.game.close()
    saved = old.create_level(2).snapshot()
    new = launch(source.replace("guard", "warden"))
    new.game.restore(saved)
    assert [actor.name for actor in new.game.scene.actors] == ["guard 2"]


@pytest.mark.parametrize(
    ("condition", "expected", "message"),
    [
        ("True", ["ann", "bob"], "added the actor bob"),
        ("'--no-actors' not in sys.argv", ["ann", "bob"], "added the actor bob"),
        ("random.random() < 1", ["ann", "bob"], "added the actor bob"),
    ],
)
def test_load_adds_or_reports_named_actor_from_file(launch, tmp_path, condition, expected, message):
    source = f"""
        import pathlib, sys
        game = Game(Scene())
        for name in pathlib.Path("names.txt").read_text().split():
            if {condition}:
                game.scene.add(Actor()).name = name
    """
    (tmp_path / "names.txt").write_text("ann")
    saved = launch(source).play()
    (tmp_path / "names.txt").write_text("ann bob")
    new = launch(source)
    new.game.restore(saved)
    assert [actor.name for actor in new.game.scene.actors] == expected
    assert message in str(new.game.adaptations)


ROOMS = """
    class Npc(SpriteActor):
        def __init__(self, name, *groups):
            super().__init__(*groups)
            self.name = name
    solid = pygame.sprite.Group()
    ann, bob, cy = Npc("ann", solid), Npc("bob"), Npc("cy")
    ann.friend = bob
    game = Game(Scene(ann, bob))
    game.data = {"cave": Scene(cy), "solid": solid}
"""


@pytest.mark.parametrize(
    ("edits", "expected"),
    [
        (
            {"Scene(ann, bob)": "Scene(ann)", "Scene(cy)": "Scene(cy, bob)"},
            ["no longer starts with the actor bob", "now starts with the actor bob"],
        ),
        ({'Npc("cy")': 'Npc("cy", solid)'}, ["now starts with the actor cy"]),
        ({"friend = bob": "friend = cy"}, ["Npc.friend keeps its saved value"]),
        ({"Scene(ann, bob)": "Scene(bob, ann)"}, []),
    ],
)
def test_load_reports_actor_that_update_moved(launch, edits, expected):
    source = ROOMS
    for old_text, text in edits.items():
        source = source.replace(old_text, text)
    saved, new = launch(ROOMS).play(), launch(source)
    new.game.restore(saved)
    assert (new.bob.scene, new.solid.sprites(), new.ann.friend) == (
        new.game.scene,
        [new.ann],
        new.bob,
    )
    assert len(new.game.adaptations) == len(expected)
    assert all(text in str(new.game.adaptations) for text in expected)


@pytest.mark.parametrize("holder", ["STATS", "game.data", "hero.stats"])
def test_load_adds_key_to_dict_that_gameplay_replaced(launch, holder):
    source = f"""
        STATS, hero = None, Actor()
        game = Game(Scene(hero))
        {holder} = {{"gold": 0}}
        def earn():
            global STATS
            {holder} = {holder} | {{"gold": 7}}
    """
    old, new = launch(source), launch(source.replace('"gold": 0', '"gold": 0, "gems": 1'))
    old.play()
    old.earn()
    new.game.restore(old.play())
    assert eval(holder, vars(new)) == {"gold": 7, "gems": 1}


def test_load_omits_killed_sprite_from_new_group(launch):
    source = """
        class Level(Scene):
            def __init__(self):
                super().__init__()
                self.visible = pygame.sprite.Group(pygame.sprite.Sprite(), pygame.sprite.Sprite())
                pass
        game = Game(Level())
    """
    old = launch(source)
    old.play()
    old.game.scene.visible.sprites()[0].kill()
    new = launch(source.replace("pass", "self.solid = self.visible.copy()"))
    new.game.restore(old.play())
    assert new.game.scene.solid.sprites() == new.game.scene.visible.sprites() != []


def test_load_adds_component_and_sprite_base_to_runtime_actor(launch):
    source = SPAWNED.replace("class Bat(Actor)", "class Timer: pass\n    class Bat(SpriteActor)")
    new = launch(source.replace("self.hp = 3", "self.hp, self.timer = 3, Timer()"))
    new.game.restore(launch(SPAWNED).play())
    (bat,) = new.game.scene.actors
    assert (type(bat.timer), bat.groups(), bat.image) == (new.Timer, [], None)


def test_load_reports_edited_argument_of_startup_state(launch):
    source = "game = Game(Scene())\ngame.scene.machine.push(Repeat(Sequence(Wait(5), Wait(1))))"
    new = launch(source.replace("Wait(1)", "Wait(2)"))
    new.game.restore(launch(source).play())
    assert [line.partition(" keeps")[0] for line in new.game.adaptations] == ["Scene.machine"]


def test_load_keeps_actor_that_lost_its_name_and_was_retuned(launch):
    source = MOBS.replace(', Mob("rat", 2), Mob("bat", 5)', "")
    old = launch(source.replace("IDENTITY", "self.name = 'boss'"))
    old.play()
    old.game.scene.actors[0].x = 50
    new = launch(source.replace("IDENTITY", "").replace('"rat", 1', '"cat", 2'))
    new.game.restore(old.play())
    assert [actor.x for actor in new.game.scene.actors] == [50]


@pytest.mark.parametrize("values", [("[]", "{}"), ("walk", "run")])
def test_load_reports_field_with_another_container_type_or_function(launch, values):
    source = "def walk(): pass\ndef run(): pass\ngame = Game(Scene())\ngame.scene.value = "
    saved, new = launch(source + values[0]).play(), launch(source + values[1])
    new.game.restore(saved)
    assert "Scene.value keeps its saved value" in new.game.adaptations[0]


HAND = """
    CARDS = {"a": {"cost": 1}, "b": {"cost": 1}}
    class Table(Scene):
        def __init__(self):
            super().__init__()
            self.hand, self.trump, self.gold = [{"name": "ace"}], CARDS["a"], 0
    game = Game(Table())
"""


@pytest.mark.parametrize(
    ("edit", "field"),
    [(('"ace"}', '"ace"}, {"name": "two"}'), "hand"), (('CARDS["a"]', 'CARDS["b"]'), "trump")],
)
def test_load_keeps_and_reports_field_with_other_items_or_row(launch, edit, field):
    saved, new = launch(HAND).play(), launch(HAND.replace(*edit))
    new.game.restore(saved)
    assert len(new.game.scene.hand) == 1 and new.game.scene.trump is new.CARDS["a"]
    assert [line.partition(" keeps")[0] for line in new.game.adaptations] == [f"Table.{field}"]


def test_load_refuses_field_that_became_property(launch):
    definition = (
        "gold = property(lambda self: self._gold, lambda self, x: vars(self).update(_gold=x))"
    )
    new = launch(HAND.replace("(Scene):", f"(Scene):\n        {definition}"))
    with pytest.raises(SaveError, match=r"Table\.gold.*Table\._gold"):
        new.game.restore(launch(HAND).play())


def test_load_reports_edited_field_of_one_instance_among_many(launch):
    source = """
        class Npc(Actor):
            def __init__(self, name, hp):
                super().__init__()
                self.name, self.hp = name, hp
                self.x = random.random()
        game = Game(Scene(*[Npc(str(number), 1 + 5 * (number == 140)) for number in range(150)]))
    """
    saved, new = launch(source).play(), launch(source.replace("5 *", "6 *"))
    new.game.restore(saved)
    assert [line.partition(" keeps")[0] for line in new.game.adaptations] == ["Npc.hp"]


@pytest.mark.parametrize("layout", ["X...X", "XXX.X"])
@pytest.mark.parametrize("container", ["list({}.values())", "{}"])
def test_load_keeps_positions_in_row_of_tiles(launch, layout, container):
    tiles = "{x: Wall(x) if c == 'X' else None for x, c in enumerate('X.X.X')}"
    source = f"""
        class Wall(pygame.sprite.Sprite):
            def __init__(self, x):
                super().__init__()
                self.x = x
        game = Game(Scene())
        game.data = {container.format(tiles)}
    """
    saved, new = launch(source).play(), launch(source.replace("X.X.X", layout))
    new.game.restore(saved)
    assert "".join("X" if new.game.data[x] else "." for x in range(len(new.game.data))) == layout


def test_load_inserts_added_row_after_its_predecessor(launch):
    source = "WAVES = [{'id': name} for name in 'abc']\ndef f(): WAVES\ngame = Game(Scene())"
    old, new = launch(source), launch(source.replace("abc", "abxc"))
    old.play()
    old.WAVES.pop(0)
    new.game.restore(old.play())
    assert [wave["id"] for wave in new.WAVES] == ["b", "x", "c"]


@pytest.mark.parametrize(
    ("written", "expected"), [("best.txt", ["ann", "cy"]), ("names.txt", ["ann", "bob"])]
)
def test_load_applies_edit_to_file_unless_game_writes_it(launch, tmp_path, written, expected):
    source = f"""
        import pathlib
        def write(text):
            with open("{written}", "w") as file:
                file.write(text)
        game = Game(Scene())
        for name in pathlib.Path("names.txt").read_text().split():
            game.scene.add(Actor()).name = name
    """
    (tmp_path / "names.txt").write_text("ann bob")
    saved = launch(source).play()
    (tmp_path / "names.txt").write_text("ann cy")
    new = launch(source)
    new.game.restore(saved)
    assert [actor.name for actor in new.game.scene.actors] == expected


def test_load_keeps_progress_of_actors_that_update_named_and_extended(launch):
    old = launch(MOBS.replace("IDENTITY", ""))
    old.play()
    old.game.scene.actors[0].x = 900
    source = MOBS.replace("IDENTITY", "self.name = f'mob {x}'")
    new = launch(source.replace('Mob("bat", 5)', 'Mob("bat", 5), Mob("owl", 7)'))
    new.game.restore(old.play())
    assert [actor.x for actor in new.game.scene.actors] == [900, 2, 5, 7]


def test_load_keeps_unnamed_actor_that_update_gave_subclass(launch):
    source = "class Hero(Actor): xp = 0\nclass Knight(Hero): pass\ngame = Game(Scene(Hero()))"
    old, new = launch(source), launch(source.replace("Hero()", "Knight()"))
    old.play()
    old.game.scene.actors[0].xp = 900
    new.game.restore(old.play())
    assert [actor.xp for actor in new.game.scene.actors] == [900] and new.game.adaptations


def test_load_reports_edited_list_of_instances(launch):
    source = """
        @dataclass
        class Cell: kind: str
        game = Game(Scene())
        game.scene.row = [Cell(kind) for kind in "ggwg"]
    """
    saved, new = launch(source).play(), launch(source.replace("ggwg", "grwg"))
    new.game.restore(saved)
    assert "Scene.row keeps its saved value" in str(new.game.adaptations)
