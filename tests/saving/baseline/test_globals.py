"""Globals, class attributes and closures: what a snapshot contains, and what it refuses."""

import pytest

from t2sfsm import SaveError

COUNTERS = """
    SCORE, LOG, NOTHING = 0, [], object()
    ids = itertools.count()
    class Coin(Actor):
        minted = 0
    def make():
        local = 0
        @script
        def earn(context, machine):
            global SCORE, LATEST
            nonlocal local
            while True:
                SCORE, local, LATEST = SCORE + 1, local + 1, next(ids)
                Coin.minted += 1
                Coin.last = state.gold = state.gold + 1
                LOG.append(local)
                context.game.data = NOTHING
                yield
        scene = Scene()
        scene.machine.push(earn())
        return Game(scene)
    import state
    game = make()
"""


@pytest.mark.parametrize("patch", ["", "    # an update"])
def test_load_restores_every_kind_of_changed_variable(launch, patch):
    old = launch(COUNTERS, state="gold = 10").play(3)
    new = launch(COUNTERS + patch, state="gold = 10")
    new.game.restore(old)
    assert (new.LATEST, new.Coin.last, new.game.data) == (2, 13, new.NOTHING)
    new.play()
    found = new.SCORE, new.LOG, new.LATEST, new.Coin.minted, new.state.gold
    assert found == (4, [1, 2, 3, 4], 3, 4, 14)


def test_load_reverts_changes_made_after_snapshot(launch):
    run = launch(COUNTERS, state="gold = 10")
    start = run.play(0)
    run.play(3)
    run.game.restore(start)
    assert (run.SCORE, run.LOG, run.Coin.minted, run.state.gold) == (0, [], 0, 10)
    assert not hasattr(run, "LATEST") and not hasattr(run.Coin, "last")


TABLES = """
    @saveable
    @dataclass
    class Item:
        kind: str
        damage: int
        uses: int = 0
    @saveable
    @dataclass(frozen=True)
    class Spell:
        cost: int
    ITEMS = [Item("sword", 5), Item("axe", 6)]
    STATS = {"hp": 10, "kills": 0, "drops": ["coin"]}
    FIRE, SPEED = Spell(3), 2
    def fight():
        STATS["kills"] += SPEED
        axe = next(item for item in ITEMS if item.kind == "axe")
        axe.uses += 1
        game.data = {"weapon": axe, "spell": FIRE}
    game = Game(Scene())
    game.step()
"""


@pytest.mark.parametrize("has_played", [False, True])
def test_load_merges_update_with_changed_keys_and_fields(launch, has_played):
    old = launch(TABLES)
    old.fight()
    saved, patched = old.play(), TABLES.replace('"axe", 6', '"axe", 9').replace("(3), 2", "(4), 7")
    patched = patched.replace("[Item(", '[Item("bow", 1), Item(').replace('"hp": 10', '"hp": 20')
    new = launch(patched.replace('["coin"]', '["gem"], "armour": 1'))
    if has_played:
        new.fight()
        new.STATS["drops"].clear()
    new.game.restore(saved)
    assert new.STATS == {"hp": 20, "kills": 2, "drops": ["gem"], "armour": 1}
    assert (new.ITEMS[2], new.SPEED) == (new.Item("axe", 9, 1), 7)
    assert new.game.data["weapon"] is new.ITEMS[2] and new.game.data["spell"] is new.FIRE
    assert any("SPEED" in sentence for sentence in new.game.adaptations)
    newest = launch(patched.replace('"axe", 9', '"axe", 11'))
    newest.game.restore(new.play())
    assert (newest.ITEMS[2], newest.STATS["kills"]) == (newest.Item("axe", 11, 1), 2)


def test_load_restores_random_globals_in_same_build(launch):
    source = """
        SEED, MAP = random.random(), [[random.random()] for _ in range(5)]
        def get_world():
            return SEED, MAP
        game = Game(Scene())
    """
    old, new = launch(source), launch(source)
    new.game.restore(old.play())
    assert new.get_world() == (old.SEED, old.MAP)
    assert new.game.adaptations == []


def test_load_takes_global_from_edited_data_file(launch, tmp_path):
    source = """
        STATS = {"hp": int(__import__("pathlib").Path("hp.txt").read_text())}
        def look():
            return STATS
        game = Game(Scene())
    """
    (tmp_path / "hp.txt").write_text("10")
    old = launch(source).play()
    (tmp_path / "hp.txt").write_text("200")
    new = launch(source)
    new.game.restore(old)
    assert new.STATS == {"hp": 200}


def test_load_skips_constants(launch):
    run = launch("""
        BEST, SCORES, PENDING = 0, [], [(x for x in "ab")]
        def win():
            global BEST
            BEST += 1
            SCORES.append(BEST)
            PENDING.append(BEST)
        game = Game(Scene())
        game.constant("BEST", BEST)
        game.data = game.constant("scores", SCORES)
    """)
    start = run.play()
    run.win()
    run.game.restore(start)
    assert (run.BEST, run.SCORES, len(run.PENDING)) == (1, [1], 1)
    assert run.game.data is run.SCORES
    with pytest.raises(SaveError, match=r"game\.constant\('scores'"):
        launch("game = Game(Scene())").game.restore(start)


def test_load_skips_main_script_variable_that_no_function_names(launch):
    run = launch("""
        def report():
            return slot
        slot, kept = "a", []
        game = Game(Scene())
        start = game.snapshot()
        slot = "b"
        kept.append(1)
        game.restore(start)
    """)
    assert (run.report(), run.kept) == ("a", [1])


SCORING = """
    SCORE, UNUSED = 0, [lambda: 1]
    def win():
        global SCORE
        SCORE += len(UNUSED)
    game = Game(Scene())
    game.step()
"""


def test_load_accepts_moved_or_removed_variable_and_refuses_rename(launch):
    old = launch(SCORING)
    old.win()
    saved = old.play()
    with pytest.raises(SaveError, match=r"\.SCORE.*\.POINTS"):
        launch(SCORING.replace("SCORE", "POINTS")).game.restore(saved)
    gone = launch("game = Game(Scene())")
    gone.game.restore(saved)
    assert "SCORE" in " ".join(gone.game.adaptations)
    moved = launch("import rules\ngame = Game(Scene())", rules=SCORING.partition("    game =")[0])
    moved.game.restore(saved)
    assert moved.rules.SCORE == 1


def test_load_imports_module_imported_at_runtime(launch):
    source = """
        def descend():
            import cellar
            game.scene.add(cellar.Rat()).bite()
        game = Game(Scene())
        game.step()
    """
    cellar = "BITES = []\nclass Rat(Actor):\n    def bite(self): BITES.append(1)"
    old = launch(source, cellar=cellar)
    old.descend()
    saved, new = old.play(), launch(source, cellar=cellar)
    new.game.restore(saved)
    assert type(new.game.scene.actors[0]).bite.__globals__["BITES"] == [1]


CLOSURES = """
    def counter(step):
        total = 0
        def add():
            nonlocal total
            total += step
        return add, lambda: total * 10, lambda: -total
    @script
    def tally(context, machine):
        seen = 0
        context.game.data["peek"] = lambda: seen
        while True:
            seen += 1
            yield
    game = Game(Scene())
    game.scene.machine.push(tally())
    game.step()
"""


def test_load_restores_closures_with_updated_code(launch):
    old = launch(CLOSURES)
    old.game.data["count"] = add, _, _ = old.counter(2)
    add()
    new = launch("\n\n" + CLOSURES.replace("* 10", "* 100"))
    new.game.restore(old.play(2))
    add, read, negate = new.game.data["count"]
    add()
    new.play()
    assert (read(), negate(), new.game.data["peek"]()) == (400, -4, 4)


def test_load_restores_random_module(launch):
    run = launch("game = Game(Scene())")
    saved, first = run.play(), run.random.random()
    run.game.restore(saved)
    assert run.random.random() == first


def test_snapshot_accepts_extension_function_in_globals(launch):
    run = launch("from uharfbuzz import shape\ndef use(): return shape\ngame = Game(Scene())")
    run.game.restore(run.play(2))
    assert run.game.frame == 2


def test_snapshot_finds_globals_past_extended_arguments(launch):
    names = [f"v{number}" for number in range(300)]
    program = launch(
        f"{' = '.join(names)} = 0\n"
        f"def count():\n    global {', '.join(names)}\n"
        + "".join(f"    {name} += 1\n" for name in names)
        + "game = Game(Scene())"
    )
    before = program.play()
    program.count()
    program.game.restore(before)
    assert {getattr(program, name) for name in names} == {0}


@pytest.mark.parametrize(
    ("definition", "change", "expression", "expected"),
    [
        (
            "class Bag:\n    def __init__(self): self.items = []\nbag = Bag()",
            "bag.items.append(1)",
            "bag.items",
            [1],
        ),
        (
            "class A:\n    count = 0\nclass B(A): pass",
            "setattr(B, 'count', 2)",
            "A.count, B.count",
            (0, 2),
        ),
        (
            "STATE = {'gold': 0, 'blink': itertools.cycle('ab')}",
            "next(STATE['blink'])",
            "next(STATE['blink'])",
            "b",
        ),
        (
            "import threading\nSTATE = {'gold': 0, 'lock': threading.Lock()}",
            "STATE['gold'] = 5",
            "STATE['gold']",
            5,
        ),
        ("import operator\nRULES = [operator.add, len]", "RULES.reverse()", "RULES[0]('ab')", 2),
        ("PAIR = (itertools.count(), 1)", "next(PAIR[0])", "next(PAIR[0])", 1),
        (
            "import functools\n@functools.cache\ndef get(): return {'gold': 0}",
            "get()['gold'] = 5",
            "get()",
            {"gold": 5},
        ),
        (
            "lazy import state as st",
            "st.gold += 5; st.items.append(1)",
            "st.gold, st.items",
            (5, [1]),
        ),
        ("class A:\n    f = len\n    g = lambda: 1", "A.g = read", "A.g is read", True),
        ("class E(Enum):\n    A, B = 1, 2\nE.now = E.A", "E.now = E.B", "E.now.name", "B"),
        ("class E(Enum): A = [1]", "E.A.value.append(2)", "E.A.value", [1, 2]),
        ("import state", "setattr(state, 'x' * 2, 5)", "getattr(state, 'x' * 2)", 5),
        ("__gold = []", "__gold.append(1)", "__gold", [1]),
        ("def f(*, log=[]): return log", "f().append(1)", "f()", [1]),
        ("lazy from state import items", "items.append(1)", "items", [1]),
        ("import state", "vars(state).update(gold=5)", "vars(state)['gold']", 5),
    ],
)
@pytest.mark.parametrize("patch", ["", "UNRELATED = 1"])
def test_load_restores_changed_global(launch, definition, change, expression, expected, patch):
    source = f"{definition}\ndef change(): {change}\ndef read(): return {expression}\n"
    source += "game = Game(Scene())\ngame.step()\n"
    old = launch(source, state="gold, items = 0, []")
    old.change()
    saved = old.play()
    new = launch(patch + "\n" + source, state="gold, items = 0, []")
    new.game.restore(saved)
    assert (new.read(), new.game.adaptations) == (expected, [])


@pytest.mark.parametrize(
    ("value", "change"),
    [
        ("collections.ChainMap()", "VALUE['gold'] = 1"),
        ("queue.Queue()", "VALUE.put(1)"),
        ("io.StringIO()", "VALUE.write('a')"),
        ("(x for x in 'ab')", "next(VALUE)"),
        ("[]", "VALUE.append(x for x in 'ab')"),
    ],
)
def test_snapshot_refuses_changed_global_that_cannot_be_encoded(launch, value, change):
    run = launch(
        f"import collections, io, queue\nVALUE = {value}\n"
        f"def change(): {change}\ngame = Game(Scene())"
    )
    run.game.restore(run.play())
    run.change()
    with pytest.raises(SaveError, match=r"Cannot save \w+\.VALUE"):
        run.game.snapshot()


def test_unsaved_globals_lists_opaque_resources(launch):
    run = launch("""
        import logging, queue, re
        JOBS, LOG, WORD = queue.SimpleQueue(), logging.getLogger("a"), re.compile("a")
        def use(): return JOBS, LOG, WORD
        game = Game(Scene())
    """)
    assert [name.rpartition(".")[2] for name in run.game.unsaved_globals()] == ["JOBS"]


def test_load_keeps_font_cache_filled_at_runtime(launch):
    run = launch("""
        FONTS = {}
        def get_font(size): return FONTS.setdefault(size, pygame.Font(None, size))
        game = Game(Scene())
    """)
    before = run.play()
    font = run.get_font(9)
    run.game.restore(run.play())
    run.game.restore(before)
    assert run.get_font(9) is font


def test_load_restores_and_clears_cached_random_result(launch):
    source = "import functools\n@functools.cache\ndef get_seed(): return random.random()\n"
    old, new = (launch(source + "game = Game(Scene())") for _ in range(2))
    before = old.play()
    seed = old.get_seed()
    new.game.restore(old.play())
    assert new.get_seed() == seed
    new.game.restore(before)
    assert new.get_seed.cache_info().currsize == 0


def test_load_restores_fields_of_presenter(launch, tmp_path):
    (tmp_path / "story.yarn").write_text("title: Start\n---\nHello.\n===\n")
    source = """
        from t2sfsm.yarn import Presenter
        class Counter(Presenter):
            count = 0
        story = Story.load("story.yarn", presenter=Counter())
        game = Game(Scene())
        game.step()
    """
    old = launch(source)
    old.story.presenter.count = 3
    saved, new = old.play(), launch(source)
    new.game.restore(saved)
    assert new.story.presenter.count == 3
