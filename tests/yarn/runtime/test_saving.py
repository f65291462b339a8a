import pytest

from t2sfsm import Actor, Game, Scene, TextWindow
from t2sfsm.saving import ContentChanged
from t2sfsm.testing import Harness
from t2sfsm.yarn import Story, YarnError

TAGGED = """title: Start
---
<<declare $gold = 5>>
<<once>>
Hello there. #line:hello
<<endonce>>
<<set $gold += dice(1000)>>
<<detour Shop>>
Bye. #line:bye
===
title: Shop
---
=> Welcome. #line:welcome
=> Come in. #line:come
<<wait 0.1>>
Which one? #line:which
-> Pie #line:pie
    One pie. #line:one_pie
-> Tea #line:tea
    One tea. #line:one_tea
===
"""
UNTAGGED = "\n".join(line.partition(" #")[0] for line in TAGGED.splitlines())


class StoryHarness(Harness):
    def __init__(self, path):
        self.story, self.window = Story.load(path), TextWindow((20, 320, 600, 140))
        self.window.machine.push(self.story.play())
        super().__init__(Game(Scene(self.window), seed=1))

    def advance_to_text(self, text):
        """Confirm until `text` is on the screen."""
        for frame in range(400):
            if self.window.visible_text == text:
                return self
            if frame % 20 == 19:
                self.press("confirm")
            else:
                self.step()
        raise AssertionError(f"never saw {text!r}")

    def read_remaining_lines(self):
        """Play to the end, and return the lines that start from now on."""
        line_count = len(self.game.backlog)
        for _ in range(100):
            self.press("confirm")
        assert self.window.machine.is_idle()
        return [text for _, text in [*self.game.backlog][line_count:] if not text.startswith("→")]


def test_restore_on_every_frame_changes_nothing(write_file):
    path = write_file(TAGGED)
    reference, reloaded = StoryHarness(path), StoryHarness(path)
    while not reference.window.machine.is_idle():
        saved, reloaded = reloaded.game.snapshot(), StoryHarness(path)
        reloaded.game.restore(saved)
        for harness in (reference, reloaded):
            if harness.game.frame % 5 == 4:
                harness.press("confirm")
            else:
                harness.step()
        assert reloaded.window.visible_text == reference.window.visible_text
        assert reloaded.story.variables == reference.story.variables
    assert reloaded.game.snapshot() == reference.game.snapshot()
    assert reference.game.backlog[-1] == (None, "Bye.")


def test_restore_resets_variables_once_marks_and_rng(write_file):
    harness = StoryHarness(write_file(TAGGED))
    before, variables = harness.game.snapshot(), harness.story.variables
    first = harness.read_remaining_lines(), variables["gold"]
    harness.game.restore(before)
    assert variables["gold"] == 5
    assert (harness.read_remaining_lines(), variables["gold"]) == first
    assert first[0][0] == "Hello there."


def test_snapshot_includes_idle_story(load_story):
    story, actor = load_story("<<set $n += 1>>"), Actor()
    harness = Harness(actor)
    before = harness.game.snapshot()
    actor.machine.push(story.play())
    harness.step()
    after = harness.game.snapshot()
    harness.game.restore(before)
    assert story.variables["n"] == 0
    harness.game.restore(after)
    assert story.variables["n"] == 1


@pytest.fixture
def save_then_edit(write_file):
    """Return a harness for the edited script, and a snapshot of the old one at a text."""

    def save_then_edit(script, saved_text, *edits):
        harness = StoryHarness(write_file(script, "old/story.yarn")).advance_to_text(saved_text)
        harness.step(2)
        for old, new in edits:
            assert old in script
            script = script.replace(old, new)
        return StoryHarness(write_file(script, "new/story.yarn")), harness.game.snapshot()

    return save_then_edit


PIE_OPTION = "-> Pie #line:pie\n    One pie. #line:one_pie\n"


@pytest.mark.parametrize(
    ("script", "saved_text", "edits", "expected_lines"),
    [
        (TAGGED, "By", [("Bye.", "New.\nFarewell."), ("line:bye", "line:bye\nPS.")], ["PS."]),
        (TAGGED, "One p", [("One pie.", "New.\n    A pie."), ("Which", "What")], ["Bye."]),
        (
            TAGGED,
            "Which one?",
            [(PIE_OPTION, ""), ("one_tea\n", f"one_tea\n-> New\n{PIE_OPTION}")],
            ["One pie.", "Bye."],
        ),
        (
            TAGGED,
            "By",
            [("Bye. #line:bye", "<<jump End>>\n===\ntitle: End\n---\nBye. #line:bye\nFin.")],
            ["Fin."],
        ),
        (TAGGED, "By", [("line:bye", "line:bye\n-> Wave\n  Waved.")], ["Bye.", "Waved."]),
        (UNTAGGED, "By", [("Which one?", "What?")], []),
        (
            UNTAGGED,
            "Which one?",
            [("---", "x: 1\n---\n// note\n"), ("Pie", "Pie #line:p")],
            ["One pie.", "Bye."],
        ),
    ],
)
def test_restore_resumes_at_tag_or_unchanged_node(
    save_then_edit, script, saved_text, edits, expected_lines
):
    harness, saved = save_then_edit(script, saved_text, *edits)
    harness.game.restore(saved)
    assert harness.read_remaining_lines() == expected_lines


@pytest.mark.parametrize("script", [TAGGED, UNTAGGED])
@pytest.mark.parametrize(
    ("edits", "expected_lines"),
    [
        ([("<<once>>", "New.\n<<once>>"), ("Bye.", "Ciao.")], ["Ciao."]),
        ([("Which one?", "What?"), ("One pie.", "Here you are!")], ["Bye."]),
        ([("Shop", "Store")], ["Bye."]),
        (
            [("    One pie.", "    Well.\n    One big pie."), ("-> Tea", "    Hot.\n-> Tea")],
            ["Hot.", "Bye."],
        ),
        ([("dice(1000)", "7"), ("<<wait 0.1>>\n", "")], ["Bye."]),
    ],
)
def test_restore_resumes_in_edited_node(save_then_edit, script, edits, expected_lines):
    harness, saved = save_then_edit(script, "One p", *edits)
    harness.game.restore(saved)
    gold = harness.story.variables["gold"]
    assert (harness.read_remaining_lines(), harness.story.variables["gold"]) == (
        expected_lines,
        gold,
    )


@pytest.mark.parametrize(
    ("edits", "expected_lines"),
    [
        ([("-> Pie", "-> Egg\n    One egg.\n-> A pastry, please")], ["One pie.", "Bye."]),
        ([("-> Pie\n    One pie.\n", "")], ["Which one?", "One tea.", "Bye."]),
        (
            [("-> Pie\n    One pie.", "-> Leave\n    Go, then.")],
            ["Which one?", "Go, then.", "Bye."],
        ),
    ],
)
def test_restore_maps_open_options_or_asks_again(save_then_edit, edits, expected_lines):
    harness, saved = save_then_edit(UNTAGGED, "Which one?", *edits)
    harness.game.restore(saved)
    assert harness.read_remaining_lines() == expected_lines


ASSIGNMENT = "<<set $gold += dice(1000)>>\n"


@pytest.mark.parametrize(
    ("script", "saved_text", "edits", "message", "expected_lines"),
    [
        (
            UNTAGGED,
            "One p",
            [("    One pie.\n", "")],
            r"Shop \(story.yarn:11\) was edited.*“One pie.”, which was removed",
            ["Which one?", "Bye."],
        ),
        (
            TAGGED,
            "One p",
            [("One pie. #line:one_pie", "Pie! #line:other")],
            "which was removed",
            ["Which one?", "Pie!", "Bye."],
        ),
        (
            TAGGED,
            "Which one?",
            [(PIE_OPTION, PIE_OPTION + "\n")],
            "Shop .* was edited",
            ["Which one?", "One pie.", "One tea.", "Bye."],
        ),
        (
            UNTAGGED,
            "One p",
            [(ASSIGNMENT, ""), ("Bye.", ASSIGNMENT + "Bye.")],
            "Start .*would run twice",
            ["Which one?", "One pie.", "Bye."],
        ),
        (
            UNTAGGED,
            "One p",
            [(ASSIGNMENT, ""), ("-> Tea", f"    {ASSIGNMENT}-> Tea")],
            "Start .*would run twice",
            ["Which one?", "One pie.", "Bye."],
        ),
    ],
)
def test_restore_reports_conflict_and_can_restart(
    save_then_edit, script, saved_text, edits, message, expected_lines
):
    harness, saved = save_then_edit(script, saved_text, *edits)
    with pytest.raises(ContentChanged, match=message):
        harness.game.restore(saved)
    assert harness.story.variables["gold"] == 5
    harness.game.restore(saved, restart=True)
    greeting, *others = harness.read_remaining_lines()
    assert greeting in ("Welcome.", "Come in.")
    assert others == expected_lines


def test_restore_migrates_variables(save_then_edit):
    script = """title: Start
---
<<enum Food>>
<<case Pie>>
<<case Tea>>
<<endenum>>
<<set $meal = .Tea>>
<<set $n = 1>>
<<set $gone = 1>>
Hello. #line:hello
{$meal == .Tea} {$n}
==="""
    edits = ("<<case Pie>>", "<<case Egg>>\n<<case Pie>>"), ("<<set $gone = 1>>", "")
    harness, saved = save_then_edit(script, "Hel", *edits)
    harness.game.restore(saved)
    assert harness.read_remaining_lines() == ["True 1"]
    harness, saved = save_then_edit(script, "Hel", ("set $n = 1", 'declare $n = "one"'))
    with pytest.raises(ContentChanged, match=r"\$n = 1, which is not a string"):
        harness.game.restore(saved)
    harness.game.restore(saved, restart=True)
    assert harness.read_remaining_lines() == ["True one"]


@pytest.mark.parametrize(
    ("old", "new", "expected_lines"),
    [
        ("Bye.", "Ciao.", ["Ciao."]),
        ("<<wait", "New.\n<<wait", ["Bye."]),
        ("One pie.", "A pie.", ["Bye."]),
        ("One pie.", "Well.\n    One big pie.", ["Bye."]),
        ("    One pie.\n", "", ["Bye."]),
        ("One pie.", "One pie.\n    Hot.", ["Hot.", "Bye."]),
        (
            "=> Welcome.\n=> Come in.\n<<wait 0.1>>\nWhich one?\n-> Pie\n    One pie.\n",
            "Shut.\n",
            ["Bye."],
        ),
        ("    One pie.\n", "    <<wait 0>>\n    Hm.\n    So.\n", ["Hm.", "So.", "Bye."]),
    ],
)
def test_reload_resumes_at_corresponding_statement(write_file, old, new, expected_lines):
    harness = StoryHarness(write_file(UNTAGGED)).advance_to_text("One p")
    gold = harness.story.variables["gold"]
    write_file(UNTAGGED.replace(old, new))
    harness.story.reload()
    saved = harness.game.snapshot()
    assert (harness.read_remaining_lines(), harness.story.variables["gold"]) == (
        expected_lines,
        gold,
    )
    harness.game.restore(saved)
    assert harness.read_remaining_lines() == expected_lines


def test_reload_with_errors_keeps_old_program(write_file):
    harness = StoryHarness(write_file(UNTAGGED)).advance_to_text("One p")
    write_file(UNTAGGED.replace("Bye.", "{"))
    with pytest.raises(YarnError):
        harness.story.reload()
    assert harness.read_remaining_lines() == ["Bye."]


def test_restore_rejects_renamed_variable(save_then_edit):
    harness, saved = save_then_edit(UNTAGGED, "One p", ("$gold", "$coins"))
    with pytest.raises(ContentChanged, match=r"\$gold = \d+, but the story now has \$coins"):
        harness.game.restore(saved)


def test_restore_follows_rename_of_pending_node(write_file):
    def make_pending_game(title, value):
        story = Story.load(write_file(f"title: {title}\n---\n<<set $n = {value}>>\n==="))
        actor = Actor()
        actor.machine.push(story.play(title))
        return story, Harness(actor)

    saved = make_pending_game("Inn", 10)[1].game.snapshot()
    with pytest.raises(ContentChanged, match="yet to play the node Inn"):
        make_pending_game("Pub", 3)[1].game.restore(saved)
    story, harness = make_pending_game("Pub", 10)
    harness.game.restore(saved)
    harness.step(3)
    assert story.variables["n"] == 10


def test_restore_in_directly_played_member_counts_no_group_visit(save_then_edit):
    script = """title: Start
---
<<detour Group.Member>>
{visited("Group")} {visited("Group.Member")}
===
title: Group
subtitle: Member
when: once
---
Hello there.
==="""
    harness, saved = save_then_edit(script, "Hel", ("there.", "there.\nNew."))
    harness.game.restore(saved)
    assert harness.read_remaining_lines() == ["New.", "False True"]
