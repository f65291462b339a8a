import json

import pytest

from t2sfsm.yarn import Story, Strings, YarnError


@pytest.fixture
def write_project(write_file):
    write_file("Hi #line:hi", "Talk/new.yarn")
    write_file("title: Old\n---\nOld\n===", "Talk/Old [1]/deep/old.YARN")
    write_file("not a script", "Talk/new.yarn.meta")
    write_file("not a script", "Talk/._new.yarn")

    def write_project(content, name="a.yarnproject"):
        if not isinstance(content, str):
            content = json.dumps(content)
        return write_file(content, name)

    return write_project


@pytest.mark.parametrize(
    "text",
    [
        '// ours\n{"sourceFiles": ["Talk/new.yarn",], /* no more */}',
        r'{"sourceFiles": ["Talk\\new.yarn"]}',
        r'{"sourceFiles": [".\Talk\new.yarn"]}',
        '{"SourceFiles": ["talk/NEW.yarn"], "excludeFiles": null, "localisation": {"de": null}}',
        '{"sourceFiles": ["Talk/../Talk/*.yarn"]}',
    ],
)
def test_load_accepts_editor_json_variants(write_project, text):
    story = Story.load(write_project(text))
    assert (story.nodes, story.warnings) == (("Start",), ())


@pytest.mark.parametrize("pattern", ["**/*.yarn", "**.yarn", "Talk", "talk/", "Talk/**", "**/*"])
def test_pattern_matches_scripts_at_any_depth(write_project, pattern):
    assert {*Story.load(write_project({"sourceFiles": [pattern]})).nodes} == {"Start", "Old"}


@pytest.mark.parametrize(
    "pattern", ["**/deep/**", "**/DEEP", "Talk/Old [1]/", "talk\\old [1]\\**\\*", "**/old.yarn"]
)
def test_exclude_pattern_matches_directory(write_project, pattern):
    assert Story.load(write_project({"excludeFiles": [pattern]})).nodes == ("Start",)


def test_pattern_accepts_absolute_path(write_project, tmp_path):
    fields = {"sourceFiles": [f"{tmp_path}/**/*.yarn"], "excludeFiles": ["**/deep/*"]}
    assert Story.load(write_project(fields)).nodes == ("Start",)


def test_missing_entries_are_warnings(write_project):
    tables = {"de": {"strings": "unity:01ab"}, "fr": {"strings": "fr.csv"}}
    story = Story.load(
        write_project({"sourceFiles": ["Talk", "C:\\gone.yarn"], "localisation": tables})
    )
    messages = " ".join(warning.message for warning in story.warnings)
    assert (len(story.warnings), story.languages) == (3, ("en",))
    assert all(name in messages for name in ("unity:01ab", "fr.csv", "gone.yarn"))


def test_syntax_error_reports_line(write_project):
    with pytest.raises(YarnError, match=r"yarnproject:3:.*must be JSON"):
        Story.load(write_project('{\n"a": 1\n"b": 2}'))


def test_update_tables_writes_listed_table(write_project, write_file, tmp_path, play_lines):
    table = write_file("id,text\nline:hi,Hallo", "Text/German.csv")
    tables = {"de": {"Strings": "text\\german.csv"}, "pt-BR": {"strings": "Text/pt.csv"}}
    path = write_project({"localisation": tables})
    assert [*Strings([path]).update_tables("de")] == [(table, 2, 0)]
    assert [*Strings([path]).update_tables("pt_br")] == [(tmp_path / "Text/pt.csv", 2, 0)]
    story = Story.load(path)
    story.language = "de"
    assert (play_lines(story), story.warnings) == (["Hallo"], ())


def test_godot_path_resolves_from_project_root(write_project, write_file):
    write_file("config_version=5", "project.godot")
    write_file("id,text\nline:hi,Salut", "locale/fr.csv")
    fields = {
        "sourceFiles": ["res://Talk/new.yarn"],
        "localisation": {"fr": {"strings": "res://locale/fr.csv"}},
    }
    story = Story.load(write_project(fields, "Talk/a.yarnproject"))
    assert (story.languages, story.warnings) == (("en", "fr"), ())


def test_unity_guid_resolves_through_meta_file(write_file, play_lines):
    write_file("Hi #line:hi", "Assets/Talk/a.yarn")
    write_file("id,text\nline:hi,Hallo", "Assets/Text/German.csv")
    write_file("fileFormatVersion: 2\r\nguid: 01ab\r\n", "Assets/Text/German.csv.meta")
    project = '{"localisation": {"de": {"strings": "unity:01ab"}}}'
    story = Story.load(write_file(project, "Assets/Talk/a.yarnproject"))
    story.language = "de"
    assert (play_lines(story), story.warnings) == (["Hallo"], ())
