"""An update that deletes code together with the keys, items and fields that used it."""

import pytest

from t2sfsm import SaveError

MAIN = "import world\ngame = Game(Scene(world.hero))"
WORLD = """
    HAS_ORES = False
    class Trail: pass
    def freeze(): pass
    class Ore(Enum):
        TIN = 1; LEAD = 2
    class Hero(Actor):
        def __init__(self):
            super().__init__()
            self.name, self.ores = "hero", {ore: [] for ore in Ore if HAS_ORES}
            self.trail = Trail()
            self.effects = [0, Trail()]
    hero = Hero()
    SPELLS = {"casts": 0, "freeze": freeze}
    MINED = {ore: 0 for ore in Ore}
"""


def save_world(launch, source=WORLD):
    old = launch(MAIN, world=source)
    old.play()
    old.world.SPELLS["casts"] = old.world.MINED[old.world.Ore.TIN] = old.world.hero.gold = 5
    return old


@pytest.mark.parametrize(
    ("deletions", "expected"),
    [
        (["class Trail: pass", "self.trail = Trail()", ", Trail()"], "an item of the actor hero"),
        (["def freeze(): pass", ', "freeze": freeze'], "world.SPELLS['freeze']"),
        (["; LEAD = 2"], "world.MINED[Ore.LEAD]"),
    ],
)
def test_load_drops_values_of_deleted_code(launch, deletions, expected):
    saved, source = save_world(launch).play(), WORLD
    for text in deletions:
        source = source.replace(text, "")
    new = launch(MAIN, world=source)
    new.game.restore(saved)
    world = new.world
    assert (world.SPELLS["casts"], world.MINED[world.Ore.TIN], world.hero.gold) == (5, 5, 5)
    assert f"The update removed {expected}" in " ".join(new.game.adaptations)


@pytest.mark.parametrize("edit", [("LEAD", "IRON"), ("Trail", "Wake")])
def test_load_refuses_renamed_code(launch, edit):
    source = WORLD.replace("False", "True")
    saved = save_world(launch, source).play()
    with pytest.raises(SaveError, match=edit[0]):
        launch(MAIN, world=source.replace(*edit)).game.restore(saved)


def test_load_reports_field_that_became_class_attribute(launch):
    source = WORLD.replace("self.trail = Trail()", "self.speed = 3")
    saved = save_world(launch, source).play()
    edited = WORLD.replace("self.trail = Trail()", "").replace(
        "(Actor):", "(Actor):\n        speed = 5"
    )
    new = launch(MAIN, world=edited)
    new.game.restore(saved)
    assert new.world.hero.speed == 3 and "now a class attribute" in new.game.adaptations[0]


def test_load_drops_removed_callbacks(launch):
    source = """
        class Hero(Actor):
            def __init__(self):
                super().__init__()
                self.name, self.actions = "hero", {"gold": 0, "dash": self.dash}
                self.on_hit = lambda: None
            def dash(self): pass
        game = Game(Scene(Hero()))
    """
    saved = launch(source).play()
    for text in [', "dash": self.dash', "self.on_hit = lambda: None", "def dash(self): pass"]:
        source = source.replace(text, "")
    new = launch(source)
    new.game.restore(saved)
    assert new.game.scene.find("hero").actions == {"gold": 0}
