from t2sfsm.yarn import add_format_1_script
from t2sfsm.yarn.runtime.edits import format_1


def test_bookmark_follows_untagged_edit_through_released_script(
    load_story, write_file, monkeypatch
):
    monkeypatch.setattr(format_1, "_released_scripts", set())
    [old_node] = load_story("One.\nTwo.").program.nodes
    bookmark = format_1.Bookmark("Start", old_node.fingerprint, 1, "Two.", (), ())
    outlines = load_story("New.\nOne.\nTwo.").outlines
    assert "no #line: tag" in bookmark.resolve("Start", outlines).conflict
    add_format_1_script(write_file("One.\nTwo.", "old/story.yarn"))
    point, conflict, _ = bookmark.resolve("Start", outlines)
    assert (point.statement_index, conflict) == (2, "")
