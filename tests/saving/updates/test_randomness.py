"""Updates to games whose start-up is random: generated values stay, and edits apply."""

import pygame
import pytest

DUNGEON = """
    from random import random as roll
    WIDTH = 4
    def carve(row):
        row[:] = [roll() for _ in row]
    MAP = [[0] * WIDTH for _ in range(3)]
    for row in MAP:
        carve(row)
    SECRET, DAMAGE = [], 5
    SECRET.append(random.random())
    def make():
        luck = random.random()
        @script
        def dig(context, machine):
            MAP[1][0] = 1
            while True:
                context.game.data = luck, SECRET, DAMAGE
                yield
        scene = Scene()
        scene.machine.push(dig())
        return Game(scene)
    game = make()
"""


def test_load_keeps_random_globals_after_unrelated_edit(launch):
    source = DUNGEON.replace("SECRET, DAMAGE = [], 5", "SECRET = []\n    DAMAGE = 5")
    old = launch(source)
    saved, new = old.play(2), launch(source.replace("DAMAGE = 5", "DAMAGE = 6"))
    new.game.restore(saved)
    new.play()
    assert (new.MAP, new.game.data) == (old.MAP, (*old.game.data[:2], 6))


CROWD = """
    class Npc(Actor):
        def __init__(self, name):
            super().__init__()
            self.name = name
    names = [f"npc{random.random()}" for _ in range(2)]
    game = Game(Scene(*map(Npc, names)))
    game.data = {random.randrange(10**9): 1, f"{random.random()}": 1}
"""


def test_load_adds_literal_names_but_not_random_ones(launch):
    old = launch(CROWD)
    new = launch(CROWD.replace(", names)", ', names), Npc("cy")').replace("= {", '= {"gems": 0, '))
    new.game.restore(old.play())
    assert [actor.name for actor in new.game.scene.actors] == [*old.names, "cy"]
    assert new.game.data == old.game.data | {"gems": 0}


PORTRAITS = """
    class Map(Actor):
        def __init__(self):
            super().__init__()
            self.image = pygame.Surface((2, 2))
            self.image.fill(random.randbytes(3).hex().join("# ").strip())
    class Hero(Actor):
        def __init__(self):
            super().__init__()
            self.x, self.image = random.random(), pygame.Surface((2, 2))
            self.image.fill("red")
    class Flag(Actor):
        def __init__(self, shade):
            super().__init__()
            self.shade, self.image = shade, pygame.Surface((2, 2))
            self.image.fill(shade)
    game = Game(Scene(Map(), Hero(), Flag([*random.randbytes(3)])))
"""


def test_load_keeps_random_image_and_shows_redrawn_one(launch):
    source = PORTRAITS.replace(
        "self.x, self.image = random.random(), ", "self.x = random.random(); self.image = "
    )
    old, new = launch(source), launch(source.replace("red", "blue"))
    new.game.restore(old.play())
    was, now = ([a.image.get_at((0, 0)) for a in run.game.scene.actors] for run in (old, new))
    assert now == [was[0], pygame.Color("blue"), was[2]]


SHOP = """
    HANDLERS = {}
    @script
    def visit(context, machine):
        yield
        import shop
        shop.buy()
    def handle():
        return [*HANDLERS]
    import rules
    scene = Scene()
    scene.machine.push(visit())
    game = Game(scene)
"""
LATE = {
    "rules": "HANDLERS = {}\ndef handle(): return [*HANDLERS]",
    "shop": "import rules\nrules.HANDLERS['shop'] = 1\nBOUGHT = []\ndef buy(): BOUGHT.append(1)",
}


@pytest.mark.parametrize("patch", ["", "    # an update"])
def test_load_treats_runtime_import_as_startup(launch, patch):
    run = launch(SHOP, **LATE)
    before, after = run.play(), run.play()
    run.game.restore(before)
    assert (__import__("shop").BOUGHT, run.rules.handle()) == ([], ["shop"])
    new = launch(SHOP + patch, **LATE)
    new.game.restore(after)
    assert (__import__("shop").BOUGHT, new.rules.handle()) == ([1], ["shop"])


def test_load_keeps_grid_rows_in_position(launch):
    source = "GRID = [[0, 0], [0, 0], [0, 0]]\ndef dig(): GRID[1][1] = 7\ngame = Game(Scene())"
    old = launch(source)
    old.play()
    old.dig()
    new = launch(source.replace("[[0", "[[1"))
    new.game.restore(old.play())
    assert new.GRID == [[1, 0], [0, 7], [0, 0]]


def test_load_identifies_closures_by_variable(launch):
    source = """
        def counter():
            n = 0
            def count():
                nonlocal n
                return (n := n + 1)
            return count
        kills, deaths = counter(), counter()
        game = Game(Scene())
    """
    old = launch(source)
    old.play()
    old.kills()
    new = launch(source.replace("kills, deaths", "deaths, kills"))
    new.game.restore(old.play())
    assert (new.kills(), new.deaths()) == (2, 1)


@pytest.mark.parametrize(
    "source",
    [
        "import numpy as np\ndef roll(): return np.random.normal()",
        "from numpy.random import normal\ndef roll(): return normal()",
    ],
)
def test_load_restores_global_generator_of_numpy(launch, source):
    pytest.importorskip("numpy")
    old = launch(source + "\ngame = Game(Scene())")
    old.roll()
    saved, expected = old.play(), [old.roll(), old.roll()]
    new = launch(source + "\ngame = Game(Scene())\nUNRELATED = 1")
    new.game.restore(saved)
    assert ([new.roll(), new.roll()], new.game.adaptations) == (expected, [])


@pytest.mark.parametrize(
    "path",
    [
        "'data/hp.txt'",
        "pathlib.Path(__file__).parent / 'data' / f'{NAME}.txt'",
        "next(pathlib.Path('data').iterdir())",
        "PATH",
    ],
)
def test_load_reports_edit_to_file_of_random_global(launch, tmp_path, monkeypatch, path):
    source = f"""
        import os, pathlib
        NAME, PATH = "hp", os.environ["HP_FILE"]
        BOSS = {{"hp": int(pathlib.Path({path}).read_text()) + random.random()}}
        def get_boss(): return BOSS
        game = Game(Scene())
    """
    file = tmp_path / "data/hp.txt"
    monkeypatch.setenv("HP_FILE", str(file))
    file.parent.mkdir()
    file.write_text("10")
    old = launch(source)
    saved = old.play()
    (tmp_path / "unrelated.txt").write_text("text")
    for text, report_count in [("10", 0), ("20", 1)]:
        file.write_text(text)
        new = launch(source)
        new.game.restore(saved)
        assert (new.BOSS, len(new.game.adaptations)) == (old.BOSS, report_count)


def test_load_does_not_report_random_placement_after_unrelated_edit(launch):
    source = """
        class Npc(SpriteActor):
            def __init__(self, name, friends):
                super().__init__()
                self.name, self.friend = name, random.choice(friends)
        rooms, group, npcs = [Scene(), Scene()], pygame.sprite.Group(), [None]
        for number in range(20):
            npcs.append(Npc(str(number), npcs))
            random.choice(rooms).add(npcs[-1])
            if random.random() < 0.5:
                group.add(npcs[-1])
        game = Game(rooms[0])
        game.data = rooms, group
    """
    saved, new = launch(source).play(), launch(source + "    UNRELATED = 1")
    new.game.restore(saved)
    assert new.game.adaptations == []
