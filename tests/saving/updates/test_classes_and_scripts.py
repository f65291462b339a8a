"""Saves from an earlier version of a game: renames, changed fields and edited content."""

import pytest

from t2sfsm import Game, SaveError, Scene, Story, TextWindow
from t2sfsm.saving import ContentChanged
from t2sfsm.testing import Harness


@pytest.fixture
def version(launch):
    return lambda source: launch(source).game


def create_source(declaration, value):
    return f"{declaration}\ngame = Game(Scene())\ngame.step()\ngame.data = {value}"


PURSE = create_source("@saveable\n@dataclass\nclass Purse:\n    gold: int", "Purse(3)")


def test_load_adds_field_with_default(version):
    old = version(PURSE).snapshot()
    game = version(PURSE.replace("int", "int\n    gems: list = field(default_factory=list)"))
    game.restore(old)
    assert vars(game.data) == {"gold": 3, "gems": []}


def test_load_migrates_renamed_class_and_field(version):
    old = version(PURSE).snapshot()
    wallet = """
@saveable(was=["MODULE.Purse"])
@dataclass
class Wallet:
    cents: int
    save_version = 1

    @staticmethod
    def migrate(fields, version):
        return {"cents": fields["gold"] * 100}
"""
    game = version(create_source(wallet, None))
    game.restore(old)
    assert repr(game.data) == "Wallet(cents=300)"


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("gold: int\n    gems: int", r"has no \w+.Purse.gems. Give the field a default"),
        ("gold: int\n    save_version = 1", r"needs \w+.Purse.migrate\(fields, 0\)"),
        ("gold: int\n    save_version = -1", r"a newer \w+.Purse"),
    ],
)
def test_load_names_missing_migration(version, edit, message):
    old = version(PURSE).snapshot()
    game = version(PURSE.replace("gold: int", edit).replace("Purse(3)", "None"))
    with pytest.raises(SaveError, match=message):
        game.restore(old)
    assert game.data is None


HERO = """
class Hero(Actor):
    def __init__(self):
        super().__init__()
        self.image, self.steps = pygame.Surface((5, 5)), 0
game = Game(Scene(Hero()))
"""


def test_load_keeps_image_and_new_fields_of_renamed_actor(version):
    old = version(HERO + "game.scene.actors[0].steps = 9").snapshot()
    newer = HERO.replace("Hero", "Knight").replace("class", '@saveable(was="MODULE.Hero")\nclass')
    game = version(newer.replace(", 0\n", ", 0\n        self.cape = pygame.Surface((7, 7))\n"))
    (knight,) = game.scene.actors
    game.restore(old)
    assert game.scene.actors == (knight,)
    assert (knight.steps, knight.image.width, knight.cape.width) == (9, 5, 7)


def test_load_names_handle_that_startup_lacks(version):
    with_clock = HERO.replace("pygame.Surface((5, 5))", "pygame.Clock()")
    old = version(with_clock).snapshot()
    with pytest.raises(SaveError, match=r"<Hero>\.image, which this game did not create"):
        version(HERO).restore(old)


def test_load_identifies_enum_member_by_name(version):
    old = version(create_source("class Way(Enum):\n    UP, DOWN = 1, 2", "Way.DOWN")).snapshot()
    game = version(create_source("class Way(Enum):\n    DOWN, UP = 1, 2", "Way.UP"))
    game.restore(old)
    assert game.data is type(game.data).DOWN


COUNTING = """
@script
def counting(context, machine):
    try:
        for number in range(9):
            context.game.data["number"] = number
            yield
    finally:
        context.game.data["cleaned"] = True
game = Game(Scene())
game.scene.machine.push(counting())
"""


def test_load_refuses_or_restarts_script_with_lost_resume_point(version):
    harness = Harness(version(COUNTING))
    harness.step(3)
    old = harness.game.snapshot()
    reformatted = version("# a comment\n\n" + COUNTING)
    reformatted.restore(old)
    reformatted.step()
    game = version(COUNTING.replace("range(9)", "[50, 51]"))
    with pytest.raises(ContentChanged, match=r"script counting .* was edited"):
        game.restore(old)
    assert game.frame == 0
    game.restore(old, restart=True)
    game.step()
    assert (reformatted.data, game.data, game.frame) == ({"number": 3}, {"number": 50}, 4)


NESTED = """
@script
def inner(context, machine):
    try:
        context.game.data["log"].append("inner OLD")
        yield Wait(9)
    finally:
        context.game.data["log"].append("clean-up")
@script
def outer(context, machine):
    context.game.data.setdefault("log", []).append("outer OLD")
    yield Parallel(inner())
game = Game(Scene())
game.scene.machine.push(outer())
game.step()
"""


def test_load_resumes_edited_scripts_with_running_children(version):
    old, game = version(NESTED).snapshot(), version(NESTED.replace("clean-up", "tidy"))
    game.restore(old)
    Harness(game).step(9 * 60 + 5)
    assert game.data["log"] == ["outer OLD", "inner OLD", "tidy"]


def test_restart_drops_nested_lost_script(version):
    lost = NESTED.replace("OLD", "NEW").replace("Wait(9)", "Repeat(Wait(9))")
    lost = lost.replace("Parallel", "Race")
    old, game = version(NESTED).snapshot(), version(lost)
    game.restore(old, restart=True)
    game.step()
    assert game.data["log"] == ["outer OLD", "inner OLD", "outer NEW", "inner NEW"]


def create_harness(path, body):
    path.write_text(f"title: Start\n---\n{body}\n===\n")
    window, story = TextWindow((0, 0, 300, 100)), Story.load(path)
    window.machine.push(story.play())
    return Harness(Game(Scene(window)))


def save_at_second_line(path, body):
    harness = create_harness(path, body)
    while len(harness.transcript) < 2:
        harness.press("confirm")
    return harness.game.snapshot()


def test_load_resumes_edited_node_at_line_tag(tmp_path):
    old = save_at_second_line(tmp_path / "a.yarn", "One\nTwo #line:two\nThree")
    harness = create_harness(tmp_path / "a.yarn", "Zero\nOne\nTwo #line:two\nMore\nThree")
    harness.game.restore(old)
    harness.read()
    assert harness.transcript == ["More", "Three"]


def test_load_refuses_or_restarts_untagged_edited_node(tmp_path):
    old = save_at_second_line(tmp_path / "a.yarn", "One\nTwo\nThree")
    harness = create_harness(tmp_path / "a.yarn", "Zero\nFour")
    with pytest.raises(ContentChanged, match=r"node Start .* was edited"):
        harness.game.restore(old)
    harness.game.restore(old, restart=True)
    harness.read()
    assert harness.transcript == ["Zero", "Four"]


def test_load_refuses_or_resets_story_variable_of_another_type(tmp_path):
    body = "<<declare $a = 1>>\nOne\n<<set $a = 2>>\nTwo #line:two\n{$a}"
    old = save_at_second_line(tmp_path / "a.yarn", body)
    harness = create_harness(tmp_path / "a.yarn", '<<declare $a = "new">>\nTwo #line:two\n{$a}')
    with pytest.raises(ContentChanged, match=r"\$a = 2"):
        harness.game.restore(old)
    harness.game.restore(old, restart=True)
    harness.read()
    assert harness.transcript == ["new"]
