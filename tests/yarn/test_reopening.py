from t2sfsm.yarn import Story


def double_number(number: int) -> int:
    return 2 * number


def test_reopen_from_save_works_in_moved_directory(write_file, play_lines, tmp_path):
    story = Story.load(write_file("<<ring>>\n{double(2)} #line:a", "old/story.yarn"))
    story.function(double_number, name="double")
    story.command(lambda: None, name="ring")
    story.add_translation("de", write_file("id,text\nline:a,Zahl {0}", "old/tables/german.csv"))
    story.language, story.saliency = "de", "first"
    arguments = story.get_load_arguments()
    assert [*arguments["commands"]] == ["ring"]
    (tmp_path / "old").rename(tmp_path / "new")
    reopened = object.__new__(Story)
    reopened.reopen_from_save(
        story.saved_name, [tmp_path / "new/story.yarn"], arguments, [tmp_path]
    )
    assert (play_lines(reopened), reopened.saliency, reopened.get_load_arguments()) == (
        ["Zahl 4"],
        "first",
        arguments,
    )


def test_has_former_name_survives_added_file(write_file):
    paths = write_file("Hi.", "a.yarn"), write_file("title: B\n---\nHo.\n===", "b.yarn")
    assert Story.load(*paths).has_former_name("story a.yarn")
    assert not Story.load(*paths).has_former_name("story c.yarn")
    assert not Story.load(*paths, name="a.yarn, x").has_former_name("story a.yarn")
