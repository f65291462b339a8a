"""Visit counts and `once` marks survive edits to the script."""

import pytest

from t2sfsm.yarn import Story

MISSPELLED_LINE = "Take this rewrad."
FORMS = {
    "line": "{} <<once>>",
    "option": "-> {0} <<once>>\n    {0}",
    "block": "<<once>>\n{}\n<<endonce>>",
    "item": "=> {} <<once>>",
}


@pytest.fixture
def load_after_edit(load_story, play_lines):
    """Play the old source once, and return the new story with the resulting state."""

    def load_after_edit(old_source, new_source):
        story = load_story(old_source)
        play_lines(story)
        new_story = load_story(new_source)
        new_story.__setstate__(story.__getstate__())
        return new_story

    return load_after_edit


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
@pytest.mark.parametrize("text", ["Take this reward.", "Here is something for you!"])
def test_once_mark_survives_rewording(load_after_edit, play_lines, form, text):
    story = load_after_edit(
        f"Hi.\n{form.format(MISSPELLED_LINE)}\nBye.", f"New.\nHi.\n{form.format(text)}\nBye."
    )
    assert play_lines(story) == ["New.", "Hi.", "Bye."]
    assert "still counts as seen" in story.adapt_to_update()[0]


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_new_once_statement_is_unmarked(load_after_edit, play_lines, form):
    new_source = f"{form.format('Lovely weather.')}\n\n{form.format('Take this reward.')}"
    assert play_lines(load_after_edit(form.format(MISSPELLED_LINE), new_source)) == [
        "Lovely weather."
    ]


def test_once_mark_survives_tagging_and_moving(load_after_edit, play_lines):
    assert (
        play_lines(
            load_after_edit(f"{MISSPELLED_LINE} <<once>>", "Take this reward. <<once>> #line:gift")
        )
        == []
    )
    moved = (
        f"title: Start\n---\nHi.\n<<jump B>>\n===\ntitle: B\n---\n{MISSPELLED_LINE} <<once>>\n==="
    )
    assert play_lines(load_after_edit(f"Hi.\n{MISSPELLED_LINE} <<once>>", moved)) == ["Hi."]


def test_once_mark_of_group_member_survives_rewording(load_after_edit, play_lines):
    node = "title: Start\nwhen: once\n---\n{}\n===\n".format
    story = load_after_edit(
        node(MISSPELLED_LINE), node("Lovely weather.") + node("Take this reward.")
    )
    assert [play_lines(story), play_lines(story)] == [["Lovely weather."], []]


def test_adaptations_list_renamed_node_and_removed_variable(load_after_edit, play_lines):
    script = 'title: Start\n---\n{visited_count("Inn")}\n<<jump Inn>>\n===\ntitle: Inn\n---\nHi.\n'
    story = load_after_edit(script + "<<set $n = 2>>\n===", script.replace("Inn", "Pub") + "===")
    assert story.adapt_to_update() == [
        "The node Inn is now Pub, and keeps its visits.",
        "The save has $n = 2, which the story no longer stores.",
    ]
    assert play_lines(story) == ["1", "Hi."]


def test_unedited_story_has_no_adaptations(load_after_edit):
    assert load_after_edit(*[f"{MISSPELLED_LINE} <<once>>"] * 2).adapt_to_update() == []


def test_counts_without_outlines_are_unchanged(write_file, play_lines):
    story = Story.load(write_file(f"{MISSPELLED_LINE} <<once>>"))
    play_lines(story)
    state = story.__getstate__()
    story.reset()
    story.__setstate__({key: state[key] for key in ("variables", "cases", "visits", "views")})
    assert play_lines(story) == []
