"""Which globals an update changes, by what their initialization uses."""

import sys

import pytest

from t2sfsm import SaveError

FOOTER = "\ndef get_value(): return VALUE\ngame = Game(Scene())\ngame.step()\n"

GENERATED = {
    "star import": "from random import *\nVALUE = [uniform(0, 9) for _ in range(3)]",
    "alias": "roll = random.uniform\nVALUE = roll(0, 9)",
    "local import": "def f():\n    import secrets as s\n    return s.randbits(60 + 9)\nVALUE = f()",
    "clock": "from time import perf_counter_ns\nVALUE = perf_counter_ns() + 9",
    "shuffle": "VALUE = list(range(20 + 9))\nrandom.shuffle(VALUE)",
    "loop alias": "VALUE = [[0], [9]]\nfor row in VALUE:\n    row[0] += random.random()",
    "parameter": "def fill(x): x.append(random.random())\nVALUE = [9]\nfill(VALUE)",
    "setup function": "def f():\n    global VALUE\n    VALUE = random.random() + 9\nf()",
    "method": "class G:\n    def run(self): return random.random() + 9\ng = G()\nVALUE = g.run()",
    "other module": "from helper import *\nVALUE = generate() + 9",
    "sampled rows": "VALUE = [[9] for _ in range(99)]\n"
    "for row in random.sample(VALUE, 9): row.append(1)",
    "wrapper": "class D:\n    def __init__(self, x): self.x = x\n"
    "    def mix(self): random.shuffle(self.x)\nVALUE = list(range(29))\nD(VALUE).mix()",
    "registry": "R = {}\ndef add(f): R['a'] = f\n@add\ndef g(): return random.random()\n"
    "VALUE = R['a']() + 9",
    "own settings": "class S: pass\napp = S()\napp.settings = random.random()\n"
    "VALUE = app.settings + 9",
    "generator object": "generator = random.Random()\nVALUE = generator.random() + 9",
}
CONSTANT = {
    "named like a generator": "rng = 9\nVALUE = rng",
    "absolute path string": "VALUE = '/usr/9'",
    "random function in table": "def roll(): return random.random()\n"
    "ROW = {'f': roll, 'n': 9}\nVALUE = ROW['n']",
    "random lambda in table": "ROW = {'f': lambda: random.random(), 'n': 9}\nVALUE = ROW['n']",
    "modified by gameplay code": "VALUE = [9]\ndef attack(): VALUE.append(random.random())",
    "modified by a script": "VALUE = [9]\n@script\ndef f(context, machine):\n"
    "    VALUE.append(random.random())\n    yield\nActor().machine.push(f())",
    "shuffled copy": "VALUE = [9, 1]\ndeck = VALUE.copy()\nrandom.shuffle(deck)",
    "passed with a random value": "VALUE = [9]\ndef use(a, b): pass\nuse(VALUE, random.random())",
    "shared loop variable": "for i in range(random.randint(1, 3)): pass\n"
    "VALUE = []\nfor i in [9]: VALUE.append(i)",
    "helper function": "def f(): return [9]\nVALUE = f()",
    "class attribute": "class A:\n    speed = 9\n"
    "    def __init__(self): self.speed *= random.random()\nA()\nVALUE = A.speed",
    "decorator": "VALUE = []\ndef register(f): VALUE.append(f.__name__)\n@register\ndef a9(): pass",
    "decorator factory": "VALUE = []\ndef add(n):\n    def f(g): VALUE.append(n)\n    return f\n"
    "@add(9)\ndef g(): pass",
    "subclass hook": "VALUE = []\nclass A:\n    "
    "def __init_subclass__(cls): VALUE.append(cls.__name__)\n"
    "class A9(A): pass",
    "subclass list": "class A: pass\nclass A9(A): pass\n"
    "VALUE = [c.__name__ for c in A.__subclasses__()]",
    "enum members": "class E(Enum): A9 = 1\nVALUE = [member.name for member in E]",
    "modified by a method": "VALUE = [9]\n@dataclass(frozen=True)\nclass A:\n"
    "    def update(self): VALUE.append(random.random())\nA()",
    "cached loader": "from functools import cache\n@cache\ndef f(): return [9]\nVALUE = f()",
}
HELPER = "from random import random as generate"


@pytest.mark.parametrize("kind", GENERATED)
def test_load_restores_random_global_after_edit(launch, kind):
    old = launch(GENERATED[kind] + FOOTER, helper=HELPER)
    saved = old.play()
    for source, is_edited in [("OTHER = 1\n", False), ("", True)]:
        source += GENERATED[kind].replace("9", "8") if is_edited else GENERATED[kind]
        new = launch(source + FOOTER, helper=HELPER)
        new.game.restore(saved)
        assert new.VALUE == old.VALUE
        assert ("VALUE keeps its saved value" in str(new.game.adaptations)) == is_edited


@pytest.mark.parametrize("kind", CONSTANT)
def test_load_takes_edited_constant(launch, kind):
    saved = launch(CONSTANT[kind] + FOOTER).play()
    new = launch(CONSTANT[kind].replace("9", "8") + FOOTER)
    expected = repr(new.VALUE)
    new.game.restore(saved)
    assert repr(new.VALUE) == expected


def test_load_restores_unedited_global_that_varies_undetectably(launch):
    source = "VALUE = [str(item) for item in {object()}]" + FOOTER
    old, new = launch(source), launch("OTHER = 1\n" + source)
    new.VALUE.append("from a new game")
    new.game.restore(old.play())
    assert (new.VALUE, new.game.adaptations) == (old.VALUE, [])


@pytest.mark.parametrize(
    "expression",
    ["os.environ['SETTING']", "pathlib.Path(f'level{1}.txt').read_text()", "sys.argv[0]"],
)
def test_load_keeps_external_values_and_restores_changed_keys(
    launch, tmp_path, monkeypatch, expression
):
    def launch_with(setting):
        monkeypatch.setenv("SETTING", setting)
        monkeypatch.setattr("sys.argv", ["", setting])
        (tmp_path / "level1.txt").write_text(setting)
        value = expression.replace("[0]", "[1]")
        return launch(f"import os, pathlib, sys\nVALUE = {{'a': {value}, 'gold': 0}}" + FOOTER)

    old = launch_with("old")
    old.VALUE["gold"] = 5
    saved, new = old.play(), launch_with("new")
    new.game.restore(saved)
    assert (new.VALUE, new.game.adaptations) == ({"a": "new", "gold": 5}, [])


def test_track_restores_external_global(launch, monkeypatch):
    source = "import os\nVALUE = [os.environ['SETTING']]\ngame = Game(Scene())\ngame.track(VALUE)"
    monkeypatch.setenv("SETTING", "old")
    saved = launch(source).play()
    monkeypatch.setenv("SETTING", "new")
    new = launch(source)
    new.game.restore(saved)
    assert new.VALUE == ["old"]


def test_load_keeps_progress_made_under_earlier_game(launch):
    source = "VALUE = {'gold': 0, 'speed': 1}\nlives = 3\ndef get_lives(): return lives\n"
    source += "def create_game(): return Game(Scene())" + FOOTER
    old = launch(source)
    old.VALUE["gold"], old.lives = 500, 1
    old.game.close()
    old.game = old.create_game()
    new = launch(source.replace("0", "10").replace(": 1}", ": 2}").replace("3", "5"))
    new.game.restore(old.play())
    assert (new.VALUE, new.lives) == ({"gold": 500, "speed": 2}, 1)


@pytest.mark.parametrize("holder", ["VALUE", "game.data"])
def test_load_refuses_renamed_key_only_if_changed(launch, holder):
    source = "VALUE = {'gold': 0}\ngame = Game(Scene())\ngame.data = {'gold': 0}\ndef f(): VALUE"
    old, new = launch(source), launch(source.replace("gold", "coins"))
    new.game.restore(old.play())
    assert (new.VALUE, new.game.data) == ({"coins": 0}, {"coins": 0})
    eval(holder, vars(old))["gold"] = 5
    with pytest.raises(SaveError, match=r"\['gold'\].*\['coins'\]"):
        new.game.restore(old.play())


def test_load_keeps_fields_of_held_object_and_reports_edit(launch):
    source = """
        class Player:
            def __init__(self): self.speed = 250
        class App:
            def __init__(self): self.player = Player()
        app = App()
        def get_app(): return app
        game = Game(Scene())
        game.data = app.player
    """
    new = launch(source.replace("250", "300"))
    new.game.restore(launch(source).play())
    assert new.app.player.speed == 250
    assert new.game.adaptations == [
        "Player.speed keeps its saved value, although its initial value changed."
    ]


ITEMS = (
    "VALUE = [dict(kind='weapon', id='dagger', price=5), dict(kind='weapon', id='sword', price=50)]"
)


def test_load_follows_table_row_by_id(launch):
    old = launch(ITEMS + FOOTER)
    old.game.data = list(old.VALUE)
    edited = ITEMS.replace("'sword', price=50", "'axe', price=600")
    new = launch(edited.replace("'dagger', price=5", "'sword', price=55") + FOOTER)
    new.game.restore(old.play())
    assert [(item["id"], item["price"]) for item in new.game.data] == [("dagger", 5), ("sword", 55)]
    assert new.game.data[1] is new.VALUE[0]


def test_load_follows_tuple_row_but_not_shared_coordinates(launch):
    source = "VALUE = [('sword', 9), (0, 9)]\ndef get_position(): return (0, 9)" + FOOTER
    old, new = launch(source), launch(source.replace("9), (0, 9)", "8), (0, 8)"))
    old.game.data = [old.VALUE[0], old.get_position()]
    new.game.restore(old.play())
    assert new.game.data == [("sword", 8), (0, 9)]


def test_change_survives_release_whose_initial_value_equals_it(launch):
    old = launch("VALUE = ['a']" + FOOTER)
    old.VALUE.append("b")
    saved = old.play()
    for initial in ("['a', 'b']", "['a']"):
        new = launch(f"VALUE = {initial}" + FOOTER)
        new.game.restore(saved)
        saved = new.play()
    assert new.VALUE == ["a", "b"]


@pytest.mark.parametrize("addition", ["id=x", "gold=5"])
def test_load_matches_rows_that_gained_id_or_key(launch, addition):
    source = "VALUE = [dict(x=x, is_open=False) for x in (1, 5)]" + FOOTER
    old, new = launch(source), launch(source.replace("x=x", f"x=x, {addition}"))
    old.VALUE[1]["is_open"] = True
    new.game.restore(old.play())
    assert [(row["is_open"], len(row)) for row in new.VALUE] == [(False, 3), (True, 3)]


def test_load_imports_module_that_became_lazy(launch):
    source = "import shop\nVALUE = 0" + FOOTER
    old = launch(source, shop="gold = 0")
    old.shop.gold = 5
    saved, new = old.play(), launch("lazy " + source, shop="gold = 0")
    new.game.restore(saved)
    assert (sys.modules["shop"].gold, new.game.adaptations) == (5, [])


def test_load_refuses_changed_row_that_cannot_be_identified(launch):
    source = "VALUE = [dict(x=1, is_open=False), dict(x=5, is_open=False)]" + FOOTER
    old = launch(source)
    old.VALUE[0]["is_open"] = True
    with pytest.raises(SaveError, match="`name` or `id`"):
        launch(source.replace("x=1", "x=50")).game.restore(old.play())


def test_load_takes_edit_to_table_first_cached_at_runtime(launch):
    source = (
        "import functools\n@functools.cache\ndef get(): return {'price': 9, 'sold': 0}\nVALUE = 0"
    )
    old = launch(source + FOOTER)
    old.get()["sold"] = 2
    old.game.data = old.get()
    new = launch(source.replace("9", "8") + FOOTER)
    new.game.restore(old.play())
    assert new.game.data is new.get() and new.get() == {"price": 8, "sold": 2}


FOG = """
    import numpy as np
    FOG = np.full((2, 3), 1, "i4")
    ROW, MAPS = FOG[1], {"cave": np.full(2, 1, "i4"), "town": np.full(2, 1, "i4")}
    def explore():
        ROW[0] = MAPS["cave"][0] = 0
        return FOG
    game = Game(Scene())
    game.step()
    """


def test_load_keeps_changed_array_after_edit_to_its_contents(launch):
    pytest.importorskip("numpy")
    old, new = launch(FOG), launch(FOG.replace(", 1, ", ", 2, "))
    old.explore()
    new.game.restore(old.game.snapshot())
    assert new.FOG.tolist() == [[1, 1, 1], [0, 1, 1]] and new.ROW.tolist() == [0, 1, 1]
    assert [array.tolist() for array in new.MAPS.values()] == [[0, 1], [2, 2]]


@pytest.mark.parametrize("array", ['(3, 3), 2, "i4"', '(3, 2), 1, "i4"', '(2, 3), 2, "f4"'])
def test_load_refuses_changed_array_with_another_layout(launch, array):
    pytest.importorskip("numpy")
    old, new = launch(FOG), launch(FOG.replace('(2, 3), 1, "i4"', array))
    old.explore()
    with pytest.raises(SaveError, match=r"array program\d+\.FOG, which now has another shape"):
        new.game.restore(old.game.snapshot())
    assert new.FOG.all()


def test_load_keeps_changed_mask_after_edit(launch):
    source = "VALUE = [pygame.Mask((2, 2), fill=True)]" + FOOTER
    old, new = launch(source), launch(source.replace("True", "False"))
    old.VALUE[0].set_at((0, 0), 0)
    new.game.restore(old.play())
    assert new.VALUE[0].count() == 3


@pytest.mark.parametrize(
    "definition",
    [
        "VALUE = [Unit(), Unit()]\ndata = VALUE",
        "VALUE = hero.stats\ndata = hero",
    ],
)
def test_load_keeps_state_that_global_also_refers_to(launch, definition):
    source = (
        "class Unit:\n    def __init__(self): self.hp = 9\n"
        "class Hero(Actor):\n    def __init__(self): super().__init__(); self.stats = [9]\n"
        f"hero = Hero()\n{definition}\ndef f(): VALUE\ngame = Game(Scene())\ngame.data = data"
    )
    new = launch(source.replace("9", "8"))
    new.game.restore(launch(source).play())
    assert [getattr(item, "hp", item) for item in new.VALUE] == [9] * len(new.VALUE)
    assert "keeps its saved value" in str(new.game.adaptations)


def test_load_adds_new_row_only_to_its_table(launch):
    source = ITEMS + "\ngame = Game(Scene())\ngame.data = [VALUE[0]]"
    new = launch(source.replace("[dict", "[dict(id='bow'), dict"))
    new.game.restore(launch(source).play())
    assert ([item["id"] for item in new.game.data], len(new.VALUE)) == (["dagger"], 3)


def test_snapshot_omits_table_imported_from_library(launch):
    program = launch("from html.entities import html5\ndef f(): html5\ngame = Game(Scene())")
    assert b"aacute" not in program.play()


def test_load_keeps_and_reports_changed_global_whose_type_was_edited(launch):
    old, new = launch("VALUE = []" + FOOTER), launch("VALUE = {}" + FOOTER)
    old.VALUE.append("rope")
    new.game.restore(old.play())
    assert new.VALUE == ["rope"] and "keeps its saved value" in new.game.adaptations[0]


def test_load_refuses_changed_variable_that_became_key(launch):
    source = "VALUE = {}\ngold = 0\ndef get_gold(): return gold"
    old = launch(source + FOOTER)
    old.gold = 5
    with pytest.raises(SaveError, match=r"\.gold.*VALUE\['gold'\]"):
        launch("VALUE = {'gold': 0}" + FOOTER).game.restore(old.play())


def test_load_reports_imported_constant_once_and_removed_row(launch):
    source = "from rules import *\nVALUE = 0\ndef get_speed(): return SPEED" + FOOTER
    saved = launch(source, rules="SPEED, ITEMS = 1, {'axe': 1, 'bow': 2}").play()
    new = launch(source, rules="SPEED, ITEMS = 2, {'bow': 2}")
    new.game.restore(saved)
    assert new.game.adaptations == [
        "The update removed rules.ITEMS['axe'].",
        "The update changed rules.SPEED.",
    ]


def test_load_does_not_follow_position_of_shifted_row(launch):
    old = launch("VALUE = [[1, 2], [3, 4], [5, 6]]" + FOOTER)
    old.game.data = old.VALUE[1]
    new = launch("VALUE = [[3, 9], [5, 6], [7, 8]]" + FOOTER)
    new.game.restore(old.play())
    assert new.game.data == [3, 4]


@pytest.mark.parametrize(("value", "expression"), [("A", "VALUE"), ("{'a': A}", "VALUE['a']")])
def test_load_keeps_changed_object_after_edit_to_its_alias(launch, value, expression):
    source = f"A, B = [0], [1]\ndef use(): return A, B\nVALUE = {value}" + FOOTER
    old, new = launch(source), launch(source.replace(f"= {value}", f"= {value.replace('A', 'B')}"))
    old.A[0] = 500
    new.game.restore(old.play())
    assert eval(expression, vars(new)) == [500] and "keeps its saved" in new.game.adaptations[0]


@pytest.mark.parametrize(("value", "expression"), [("X", "VALUE"), ("{'a': X}", "VALUE['a']")])
def test_load_keeps_changed_image_after_edit_to_its_size(launch, value, expression):
    source = "VALUE = " + value.replace("X", "pygame.Surface((8, 8))") + FOOTER
    old, new = launch(source), launch(source.replace("8", "9"))
    eval(expression, vars(old)).set_at((1, 1), "red")
    new.game.restore(old.play())
    assert eval(expression, vars(new)).get_at((1, 1)) == (255, 0, 0)
    assert "keeps its saved value" in new.game.adaptations[0]


def test_load_reports_edited_rows_that_keep_saved_contents(launch):
    source = "VALUE = [['hoe', 50, 1], {'size': 50}, {'size': 1}]" + FOOTER
    old, new = launch(source), launch(source.replace("50", "40"))
    old.VALUE[0][2], old.game.data = 0, old.VALUE[1]
    new.game.restore(old.play())
    assert (new.VALUE[0], new.game.data) == (["hoe", 50, 0], {"size": 50})
    report = " ".join(new.game.adaptations)
    assert "VALUE[…] keeps its saved value" in report and "VALUE[…]; the save keeps it" in report
