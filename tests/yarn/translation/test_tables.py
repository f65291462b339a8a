import pytest

from t2sfsm.yarn import Story, Strings, YarnError


@pytest.fixture
def play_translated(write_file, load_story, play_lines):
    """Play a script with a table, and return its lines and the messages of its warnings."""

    def play_translated(script, table):
        write_file(table, "story.ja.csv")
        story = load_story(script)
        story.language = "ja"
        return play_lines(story), [warning.message for warning in story.warnings]

    return play_translated


@pytest.mark.parametrize(
    "text",
    ["｛０｝だ", "{０}", "{$name}", "{name}", "{ 0 }", "{0", "0}", "{00}", "{0｝", "{1}", "#NAME?"],
)
def test_damaged_row_is_not_used(play_translated, text):
    lines, [message] = play_translated("Take {5} #line:a", f"id,text\nline:a,{text}")
    assert (lines, "not used" in message) == (["Take 5"], True)


def test_missing_placeholder_is_reported(play_translated):
    lines, [message] = play_translated("{5} of {6}, {5} #line:a", "id,text\nline:a,{2}個")
    assert (lines, "lacks {1}," in message) == (["5個"], True)


def test_literal_braces_cause_no_warning(play_translated):
    assert play_translated("{5} #line:a", "id,text\nline:a,｛笑｝\\{0\\}1{0}") == (
        ["｛笑｝{0}15"],
        [],
    )


@pytest.mark.parametrize("column", ["original", "lock"])
def test_untranslated_row_shows_current_source(play_translated, column):
    old_value = {"original": "a", "lock": "ca978112"}[column]
    table = f"id,text,{column}\nline:a,a,{old_value}\nline:b,あ,{old_value}"
    lines, messages = play_translated("new #line:a\nnewer #line:b", table)
    assert lines == ["new", "あ"]
    assert ["outdated" in message for message in messages] == [True, True]


def test_numeric_lock_is_ignored(play_translated):
    assert play_translated("a #line:a", "id,text,lock\nline:a,あ,1.2E+34") == (["あ"], [])


def test_paragraph_indent_is_preserved_without_changing_id(play_translated, load_story):
    assert [*load_story("Hi\n\u3000雨").lines] == [*load_story("Hi\n雨").lines]
    assert play_translated("Rain #line:a", "id,text\nline:a,\u3000雨") == (["\u3000雨"], [])


def test_unreadable_table_affects_only_its_language(write_file, load_story, play_lines, tmp_path):
    (tmp_path / "story.ja.csv").write_bytes("id,text\nline:a,雨\nline:b,風".encode("cp932"))
    write_file("id,text\nline:a,Regen", "Story.DE.CSV")
    story = load_story("Rain #line:a")
    [warning] = story.warnings
    assert (warning.path.name, "CSV UTF-8" in warning.message) == ("story.ja.csv", True)
    for story.language, line in [("de", "Regen"), ("ja", "Rain")]:
        assert play_lines(story) == [line]


@pytest.mark.parametrize(
    "name",
    ["story_ja.csv", "story - ja.csv", "story.ja.csv.csv", "story.ja (1).csv", "story.yarn.ja.csv",
     "story.japanese.csv", "stroy.ja.csv", "ja.csv", "ja_story.csv", "story.ja.xlsx",
     "story.ja.txt"],
)  # fmt: skip
def test_misnamed_table_is_reported(write_file, load_story, name):
    path = write_file("id,text\nline:a,雨", name)
    story = load_story("Rain #line:a")
    [warning] = story.warnings
    assert (warning.path, "story.ja.csv" in warning.message) == (path, True)
    story.add_translation("ja", path)
    assert story.warnings == ()


def test_unclosed_quote_does_not_consume_next_row(play_translated):
    table = 'id,text,node\nline:a,"A,S\nline:b,B 5",S'
    lines, [message] = play_translated("x #line:a\ny #line:b", table)
    assert lines == ["x", 'B 5"']
    assert "not closed" in message


def test_invalid_byte_affects_only_its_row(load_story, play_lines, tmp_path):
    (tmp_path / "story.de.csv").write_bytes(b"id,text\nline:a,F\xfcnf\nline:b,Sechs")
    story = load_story("Five #line:a\nSix #line:b")
    story.language = "de"
    assert play_lines(story) == ["Five", "Sechs"]
    assert "not UTF-8" in str(story.warnings[0]).encode().decode()


def test_language_column_unescapes_newline(play_translated):
    lines, messages = play_translated("x #line:a", r"keys,ja" + "\n" + r"line:a,A\nB \\n")
    assert (lines, messages) == (["A\nB \\n"], [])


def test_engine_table_in_subdirectory_is_reported(write_file, load_story):
    write_file("id,text\nline:a,Regen", "dialogue/de.strings.csv")
    assert "Move it beside a script" in load_story("Rain #line:a").warnings[0].message


def test_misnamed_table_hint_includes_region(write_file, load_story):
    write_file("id,text\nline:a,Chuva", "story - pt_BR.csv")
    assert "story.pt-br.csv" in load_story("Rain #line:a").warnings[0].message


def test_unrelated_files_cause_no_warning(write_file, load_story):
    for name in [
        "items.csv",
        "items.en.csv",
        "story_new.csv",
        "story.txt",
        "story2.yarn",
        "story2.de.csv",
    ]:
        write_file("other", name)
    write_file("workbook", "story.ja.xlsx")
    write_file("id,text\nline:a,雨", "story.ja.csv")
    assert load_story("Rain #line:a").warnings == ()


def test_country_code_is_reported(write_file, load_story):
    write_file("id,text\nline:a,雨", "story.jp.csv")
    assert "jp is not the code of a language" in load_story("Rain #line:a").warnings[0].message


def test_update_tables_ignores_case_of_name(write_file):
    table, script = write_file("id,text\nline:a,雨", "Story.JA.csv"), write_file("Rain #line:a")
    assert [*Strings([script]).update_tables("ja")] == [(table, 1, 0)]
    assert Story.load(script).languages == ("en", "JA")


@pytest.mark.parametrize(
    "row", ['line:b,"B, b" ,Start', 'line:b, "B, b",Start', '"line:b" , "B, b" , "Start" ']
)
def test_spaces_around_quotes_are_accepted(play_translated, row):
    result = play_translated("x #line:a\ny #line:b", f"id,text,node\nline:a,A,Start\n{row}")
    assert result == (["A", "B, b"], [])


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        ("line:b,B, b,4,x", "more cells than the header"),
        ("line:b,B, b,4,", "more cells than the header"),
        ('line:b,"B,4,', "quotes"),
        ('line:b,"B "b" b",4,', "quotes"),
        ("line:a,other,4,", "another text"),
        (",B,4,", "no id"),
        ("line:b;B;4;", "not separated by ','"),
        ("and more,4,", "not a line id"),
        ("line:b,B\0,4,", "NUL"),
    ],
)
def test_malformed_row_affects_no_other_row(play_translated, tmp_path, row, problem):
    table = f'id,text,lineNumber,comment\nline:a,A,3,\n{row}\nline:c,"C,\nc",5,'
    lines, [message] = play_translated("x #line:a\ny #line:b\nz #line:c", table)
    assert lines == ["A", "y", "C,\nc"]
    assert problem in message
    with pytest.raises(YarnError, match=f"story.ja.csv:3:1: .*{problem}"):
        list(Strings([tmp_path]).update_tables("ja"))
    assert (tmp_path / "story.ja.csv").read_text("utf-8") == table + "\n"


@pytest.mark.parametrize("prefix", ["(NEEDS UPDATE) ", "(NEEDS UPDATE) (NEEDS UPDATE)"])
def test_update_marker_is_removed_and_reported(play_translated, prefix):
    lines, [message] = play_translated("Ada: x #line:a", f"id,text\nline:a,{prefix}Ada: A")
    assert lines == ["Ada: A"]
    assert "outdated" in message


@pytest.mark.parametrize(
    "table",
    [
        "keys,en,de,pt_BR,_notes\nYARN_line:a,Rain,Regen,Chuva,\nMENU_START,Go,Los,Vai,",
        "Key,Id,Shared Comments,English(en),German(de),Portuguese (Brazil)(pt-BR)\n"
        "line:a,17,,Rain,Regen,Chuva",
    ],
    ids=["godot", "unity"],
)
def test_table_with_language_columns_is_read(write_file, load_story, play_lines, table):
    write_file(table, "story.strings.csv")
    story = load_story("Rain #line:a")
    assert (len(story.languages), story.warnings) == (3, ())
    for story.language, expected in [("de", "Regen"), ("pt", "Chuva"), ("en", "Rain")]:
        assert play_lines(story) == [expected]


def test_add_translation_selects_language_column(write_file, load_story):
    story = load_story("Rain #line:a")
    path = write_file("keys,en,de,id\nline:a,Rain,Regen,Hujan", "text/all.csv")
    story.add_translation("id", path)
    assert story.languages == ("en", "id")
    with pytest.raises(YarnError, match="No column is for fr"):
        story.add_translation("fr", path)


def test_bevy_table_is_read_and_updated(write_file, load_story, play_lines, tmp_path):
    path = write_file("language,id,text\nde-CH,line:a,Räge\nde-CH,line:x,X", "de-CH.strings.csv")
    story = load_story("Rain #line:a")
    story.language = "de-CH"
    assert (play_lines(story), story.warnings) == (["Räge"], ())
    assert list(Strings([tmp_path]).update_tables("de-CH")) == [(path, 2, 0)]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("text/German.csv", "id,text\nline:a,Regen"),
        ("text/all.csv", "keys,en,de\nline:a,Rain,Regen"),
        ("German.csv", "LineCode,LineText\nline:a,Regen"),
        ("text/de.po", 'msgid "line:a"\nmsgstr "Regen"'),
    ],
)
def test_unread_table_with_line_ids_is_reported(write_file, tmp_path, name, text):
    write_file("Rain #line:a")
    write_file("id,text\nline:a,Rain", "text/exported.csv")
    path = write_file(text, name)
    [warning] = Story.load(tmp_path).warnings
    assert warning.path == path
    assert "not read as a translation" in warning.message


@pytest.mark.parametrize(
    ("language", "expected"),
    [("es", "Lluvia"), ("es-ES", "Lluvia"), ("en-GB", "Drizzle"), ("en-US", "Rain")],
)
def test_regional_table_is_matched(write_file, load_story, play_lines, language, expected):
    write_file("id,text\nline:a,Lluvia", "story.es-MX.csv")
    write_file("id,text\nline:a,Drizzle", "story.en-GB.csv")
    story = load_story("Rain #line:a")
    story.language = language
    assert play_lines(story) == [expected]
