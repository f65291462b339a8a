from t2sfsm import (
    Actor,
    Direct,
    Game,
    Scene,
    Sequence,
    Signal,
    Story,
    TextWindow,
    Wait,
    WaitFor,
    script,
)
from t2sfsm.inspector import tree
from t2sfsm.testing import Harness


def create_actor(name, *states):
    actor = Actor()
    actor.name = name
    actor.machine.push_all(states)
    return actor


@script
def rest(context, machine):
    yield Wait(frames=30)


def test_tree_shows_progress_source_lines_locks_and_sleep():
    cat = create_actor("cat", rest())
    owl, dog = create_actor("owl", WaitFor(Signal("dusk"))), create_actor("dog")
    harness = Harness(Scene(cat, owl, create_actor("boy", Direct(dog, Wait(frames=20))), dog))
    harness.step(10)
    line = rest.__wrapped__.__code__.co_firstlineno + 2
    assert tree(harness.game).splitlines() == [
        "Frame 10",
        "Scene  4 actors",
        "  Actor('cat')  sleeps until frame 30",
        "    > Wait(frames=30)  [20 frames left]",
        f"    - rest()  [test_tree.py:{line}]",
        "  Actor('owl')  sleeps until woken",
        "    > WaitFor(Signal('dusk'))  [waiting]",
        "  Actor('boy')  sleeps until frame 20",
        "    > Direct(Actor('dog'), Wait(frames=20))",
        "      as Actor('dog')",
        "        > Wait(frames=20)  [10 frames left]",
        "  Actor('dog')  held by a Direct",
    ]
    harness.run_until(cat.machine.is_idle)
    assert harness.game.frame == 31  # frame 30 has just run


def test_tree_shows_yarn_line_in_covered_scene(tmp_path):
    (tmp_path / "a.yarn").write_text("title: Start\n---\nHello\n===\n")
    window = TextWindow((0, 0, 200, 80))
    window.machine.push(Story.load(tmp_path / "a.yarn").play())
    harness = Harness(window)
    harness.step(2)
    harness.game.machine.push(Scene())
    for part in ("0 actors\nScene  1 actor, frozen", "[2 of 5 shown]", "node Start  [a.yarn:3]"):
        assert part in harness.tree()


def test_tree_truncates_duplicates_and_deep_stacks():
    deep = create_actor("deep", *(Wait(n) for n in range(5000)))
    text = tree(Game(Scene(deep, *(create_actor("", Wait(1)) for _ in range(1000)))))
    assert "5,000 deep" in text and "and 4,960 more" in text and "Actor  ×1,000" in text
    assert len(text.splitlines()) < 50


def test_tree_handles_long_and_failing_repr():
    class Broken:
        def update(self, context, machine):
            pass

        def __repr__(self):
            raise KeyError

    harness = Harness(create_actor("a", Sequence(*[Wait(1)] * 99), Broken()))
    harness.step()
    assert "…  [1 of 99]\n    - Broken" in harness.tree()


class Tile(Actor):
    pass


def test_tree_lists_named_then_busy_actors_and_folds_idle_ones():
    tiles = [Tile() for _ in range(500)]
    actors = [create_actor("", Wait(1)), create_actor("chest"), create_actor("hero", Wait(2))]
    game = Game(Scene(*tiles[:250], *actors, *tiles[250:]))
    headings = [line.split()[0] for line in tree(game).splitlines()[2:] if ">" not in line]
    assert headings == ["Actor('hero')", "Actor('chest')", "Actor", "Tile"]
    assert tree(game).endswith("Tile  idle ×500")


def test_click_expands_and_folds_idle_group():
    harness = Harness(Scene(Tile(), Tile(), Tile()), inspector=True)
    panel = harness.game.inspector.panel
    harness.screenshot()
    for expected_count in (3, 0):
        harness.click(panel.rows[1][0].center)
        harness.screenshot()
        assert sum(isinstance(subject, Tile) for _, _, subject in panel.rows) == expected_count


def test_selecting_folded_actor_expands_its_group():
    tiles = [Tile() for _ in range(100)]
    harness = Harness(Scene(*tiles), inspector=True)
    harness.game.inspector.selected = tiles[50]
    harness.screenshot()
    assert harness.game.inspector.panel.rows[0][2] is tiles[50]


def test_tree_lists_game_data_and_story_variables(tmp_path):
    source = "title: Start\n---\n<<declare $gold = 0>>\n<<set $gold = 7>>\nHello\n===\n"
    (tmp_path / "a.yarn").write_text(source)
    window = TextWindow((0, 0, 200, 80))
    window.machine.push(Story.load(tmp_path / "a.yarn").play())
    harness = Harness(window)
    harness.game.data.update(day=3, log=list(range(10_000)))
    harness.step(2)
    assert "game.data\n  day = 3\n  log = [0, 1, 2, 3, 4, 5, ...]" in harness.tree()
    assert "\n  $gold = 7" in harness.tree()
