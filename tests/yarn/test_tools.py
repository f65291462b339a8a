import argparse
import csv
import re
import subprocess
import sys

import pytest

from t2sfsm import TextWindow
from t2sfsm.cli.yarn_tools import add_commands
from t2sfsm.game import WORDS, word
from t2sfsm.testing import Harness
from t2sfsm.yarn import Story, YarnError, load_menu_table

SCRIPT = """
    Mae: {2} [plural value={2} one="cat" other="cats"/] #line:cats
    Yes #line:yes
    Yes #shadow:yes
    No #line:no
"""
RUSSIAN = 'id,text\nline:cats,Мэй: {0} [plural value={0} one=кот few=кота/]\nline:yes,"Да, да"\n'
TRANSLATED = ["Мэй: 2 кота", "Да, да", "Да, да", "No"]


def run_command(*command_line):
    parser = argparse.ArgumentParser()
    add_commands(parser.add_subparsers())
    arguments = parser.parse_args([*map(str, command_line)])
    return arguments.run(arguments) or 0


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return {row["id"]: row for row in csv.DictReader(file)}


@pytest.mark.parametrize(
    "table",
    [
        RUSSIAN,
        "\ufeff" + RUSSIAN.replace("\n", "\r\n"),
        "Our strings\n\n" + RUSSIAN.replace("\nline:yes", "\n,\n\nline:yes") + "line:no,\n",
        RUSSIAN.replace("id,text", " ID , Text ,,").replace("line:", ""),
        re.sub(r"(?m)^([^,]*),", r"x;\1;", RUSSIAN),
        re.sub(r"(?m)^([^,]*),(.*)", r"\2\t\1", RUSSIAN),
    ],
)
def test_adjacent_table_translates_script(write_file, load_story, play_lines, table):
    write_file(table, "story.ru.csv")
    story = load_story(SCRIPT)
    assert play_lines(story) == ["Mae: 2 cats", "Yes", "Yes", "No"]
    story.language = "ru_RU"
    assert (play_lines(story), story.warnings) == (TRANSLATED, ())


@pytest.mark.parametrize(
    ("table", "problem"),
    [
        ("key,value\na,b", "needs a header"),
        ("id,text,text\nline:yes,a,b", "Only one column"),
    ],
)
def test_add_translation_rejects_invalid_header(write_file, load_story, table, problem):
    with pytest.raises(YarnError, match=problem):
        load_story(SCRIPT).add_translation("ru", write_file(table, "other.csv"))


def test_invalid_rows_are_reported(write_file, load_story, play_lines):
    write_file("id,text\nline:yes,{0}\nline:gone,a\nline:no,[b]Нет", "story.ru.csv")
    story = load_story(SCRIPT)
    story.language = "ru"
    assert [warning.line for warning in story.warnings] == [2, 3, 4]
    assert play_lines(story)[2:] == ["Yes", "[b]Нет"]


def test_empty_text_column_is_reported(write_file, load_story):
    write_file("id,text,translation\nline:yes,,Да", "story.ru.csv")
    assert "nothing is translated" in load_story(SCRIPT).warnings[0].message


def test_story_language_overrides_settings(write_file, load_story):
    story, window = load_story(SCRIPT), TextWindow((20, 320, 600, 140))
    story.add_translation("ru", write_file(RUSSIAN, "russian.csv"))
    story.reload()
    window.machine.push(story.play())
    harness = Harness(window)
    for setting, story_language in [("", None), ("ru", None), ("ru", "en")]:
        harness.game.settings.language, story.language = setting, story_language
        line_count = len(harness.game.backlog)
        while len(harness.game.backlog) == line_count:
            harness.press("confirm")
    assert [text for _, text in harness.game.backlog] == ["2 cats", "Да, да", "Yes"]


def test_tag_changes_nothing_but_ids(tmp_path):
    body = (
        "Hi  // note\r\nHi\n<<wave>>\r-> A <<if true>> #x \r\n\t=> b\r\nOld #line:1\nOld #shadow:1"
    )
    original = f"\ufefftitle: Start\r\n---\r\n{body}\r\n===".encode()
    path = tmp_path / "a.yarn"
    path.write_bytes(original)
    before = Story.load(path).lines
    run_command("tag", path)
    tagged = path.read_bytes()
    assert re.subn(rb" #line:[0-9a-f]{8}", b"", tagged) == (original, 4)
    assert Story.load(path).lines == before
    run_command("tag", path)
    assert path.read_bytes() == tagged


def test_tag_leaves_invalid_script_unchanged(write_file):
    path = write_file("Hi\n{")
    with pytest.raises(YarnError):
        run_command("tag", path)
    assert "#line" not in path.read_text()


def test_strings_preserves_translations_and_marks_stale(write_file, play_lines):
    path = write_file("a #line:a\nb #line:b\nc #line:c\nd #line:d\ne #line:e")
    run_command("strings", path, "--lang", "de")
    table = path.with_name("story.de.csv")
    assert read_rows(table)["line:a"]["lock"] == "ca978112"
    text = table.read_text("utf-8").replace("status", "status,Notes")
    table.write_text(re.sub(r"(line:([abc])),.(.*)", r"\1,Ü\2\3,mine", text), "utf-8")
    write_file("new #line:n\na #line:a\nb! #line:b\nd! #line:d")
    for _ in range(2):
        run_command("strings", path, "-o", table)
        assert [
            (row["text"], row["original"], row["status"], row["Notes"])
            for row in read_rows(table).values()
        ] == [
            ("new", "new", "", ""),
            ("Üa", "a", "", "mine"),
            ("Üb", "b!", "stale", "mine"),
            ("d!", "d!", "", ""),
            ("Üc", "c", "removed", "mine"),
        ]
    story = Story.load(path)
    story.language = "de"
    assert play_lines(story) == ["new", "Üa", "Üb", "d!"]
    [warning] = story.warnings
    assert "outdated: #line:b" in warning.message


def test_strings_round_trips_formula_like_text(write_file, play_lines):
    texts = ["=1+1", "+1", "-_-", "@you", "'=quoted", "'tis"]
    path = write_file("\n".join(f"{text} #line:{index}" for index, text in enumerate(texts)))
    run_command("strings", path, "--lang", "de")
    table = path.with_name("story.de.csv")
    assert not any(
        cell.startswith((*"=+-@",)) for row in read_rows(table).values() for cell in row.values()
    )
    # Without these two columns, the texts count as translations.
    table.write_text(
        table.read_text("utf-8").replace("original", "a").replace("lock", "b"), "utf-8"
    )
    write_file("\n".join(f"other #line:{index}" for index in range(len(texts))))
    story = Story.load(path)
    story.language = "de"
    assert play_lines(story) == texts


def test_strings_prints_table_and_untagged_count(write_file, capsys):
    run_command("strings", write_file("Hi, {1} #happy"))
    out, err = capsys.readouterr()
    [row] = csv.DictReader(out.splitlines())
    assert (row["text"], row["lineNumber"], row["comment"]) == ("Hi, {0}", "3", "#happy")
    assert "1 untagged line" in err


def test_check_fails_on_warning_only_if_strict(write_file, capsys):
    path = write_file("<<anything>>\n[b]{unknown()}")
    assert (run_command("check", path), run_command("check", "--strict", path)) == (0, 1)
    out, err = capsys.readouterr()
    assert "1 node, 1 line, 1 warning" in out
    assert "story.yarn:4:1: warning" in err


def test_transcript_prints_events_as_json(write_file, capsys):
    path = write_file(
        "<<wait 1>>\n-> A\n  <<jump Start>>\n-> B\n  Mae: [b]é[/b]\n-> C <<if false>>"
    )
    run_command("transcript", path, "--choose", "2")
    assert capsys.readouterr().out.splitlines() == [
        '["command","wait 1"]',
        '["options",[["A",true],["B",true],["C",false]]]',
        '["line","Mae: é"]',
        '["stop"]',
    ]
    with pytest.raises(ValueError, match="not ended after 20 events"):
        run_command("transcript", path, "--limit", "20")
    with pytest.raises(ValueError, match=r"Option 3 cannot be chosen here.*1 \(A\), 2 \(B\)"):
        run_command("transcript", path, "--choose", "1,3")
    with pytest.raises(ValueError, match="not ja"):
        run_command("transcript", path, "--lang", "ja")


def test_tools_import_no_pygame(write_file):
    program = (
        "import sys; from t2sfsm.cli import main\n"
        "for tool in 'check', 'transcript', 'tag', 'strings': main([tool, sys.argv[1]])\n"
        "sys.exit('pygame' in sys.modules)"
    )
    command = [sys.executable, "-c", program, write_file("Hi\n-> A")]
    assert b'["stop"]' in subprocess.run(command, check=True, capture_output=True).stdout


def test_strings_preserves_translation_of_moved_line(write_file, tmp_path, play_lines):
    write_file("<<jump Next>>", "a.yarn")
    write_file("title: Next\n---\nHi #line:hi\n===", "b.yarn")
    write_file("id,text\nline:hi,Hallo", "a.de.csv")
    assert run_command("strings", tmp_path, "--lang", "de") == 0
    story = Story.load(tmp_path)
    story.language = "de"
    assert (play_lines(story), story.warnings) == (["Hallo"], ())


def test_transcript_rejects_language_with_shared_prefix(write_file):
    write_file("id,text\nline:hi,Hei", "story.fi.csv")
    with pytest.raises(ValueError, match="en, fi, not fil"):
        run_command("transcript", write_file("Hi #line:hi"), "--lang", "fil")


@pytest.mark.parametrize("marker_file", ["novel.toml", "backgrounds/.keep", "assets/sounds/.keep"])
def test_check_covers_every_branch_of_novel(write_file, tmp_path, capsys, marker_file):
    script = write_file(
        "-> A\n-> B\n  <<backgruond a>>\n  <<background gone>>\n  <<wait soon>>\n→ C"
    )
    assert run_command("check", tmp_path) == 0
    write_file("", marker_file)
    assert run_command("check", script) == 0
    capsys.readouterr()
    assert run_command("check", tmp_path) == 1
    out, err = capsys.readouterr()
    assert "1 warning, 3 errors" in out
    assert re.findall(r"story.yarn:(\d+):", err) == ["5", "6", "7", "8"]
    assert "Did you mean background?" in err


def test_check_does_not_treat_game_as_novel(write_file, tmp_path):
    write_file("<<own_command>>")
    write_file("", "sounds/.keep")
    write_file("", "main.py")
    assert run_command("check", "--strict", tmp_path) == 0


def test_check_counts_untranslated_lines(write_file, capsys):
    write_file("id,text\nline:a,Eins\nline:b,Two", "story.de.csv")
    write_file("id,text\nline:a,Un\nline:b,Deux\nline:c,Trois", "story.fr.csv")
    path = write_file("One #line:a\nTwo #line:b\nThree #line:c\n[b]...[/b] {1} #line:d")
    assert run_command("check", "--strict", path) == 0
    assert capsys.readouterr().out.splitlines()[1:] == [
        "de: 2 untranslated lines",
        "fr: 0 untranslated lines",
    ]


def test_strings_exports_novel_menus_that_story_loads(write_file, tmp_path, monkeypatch):
    monkeypatch.setitem(WORDS, "it", {})
    write_file("Hi #line:hi")
    write_file("", "novel.toml")
    run_command("strings", tmp_path / "novel.toml", "--lang", "it")
    table = tmp_path / "menus.it.csv"
    text = table.read_text("utf-8").replace("menu:New game,New game", "menu:New game,Nuova partita")
    table.write_text(text + "it,menu:Shop,Negozio\n", "utf-8")
    run_command("strings", tmp_path, "--lang", "it")
    assert Story.load(tmp_path).warnings == ()
    translations = [word(english, "it-CH") for english in ("New game", "Shop", "Quit")]
    assert translations == ["Nuova partita", "Negozio", "Quit"]


def test_strings_exports_menus_without_story(tmp_path, monkeypatch, capsys):
    run_command("strings")
    assert "menu:New game,New game" in capsys.readouterr().out
    monkeypatch.chdir(tmp_path)
    run_command("strings", "--lang", "de")
    assert read_rows(tmp_path / "menus.de.csv")["menu:New game"]["text"] == "Neues Spiel"


def test_load_menu_table_rejects_row_with_wrong_placeholder(write_file, monkeypatch):
    monkeypatch.setitem(WORDS, "it", {})
    path = write_file("id,text\nmenu:Yes,Sì\nmenu:{count} left,{conto} rimasti", "menus.csv")
    [warning] = load_menu_table("it", path)
    assert "{count}" in warning.message
    assert WORDS["it"] == {"Yes": "Sì"}


@pytest.mark.parametrize(
    ("row", "expected", "message"),
    [
        ("menu:Save,(NEEDS UPDATE) Sichern", "Sichern", "outdated"),
        ("menu:Save,#NAME?", "Speichern", "formula"),
        ("menu:Save,<b>Sichern</b>", "<b>Sichern</b>", "TextMeshPro"),
        ("menu:Setings,Optionen", "Speichern", "Did you mean 'Settings'"),
    ],
)
def test_load_menu_table_reports_suspicious_row(write_file, monkeypatch, row, expected, message):
    monkeypatch.setitem(WORDS, "de", {})
    [warning] = load_menu_table("de", write_file(f"id,text\n{row}", "menus.csv"))
    assert message in warning.message
    assert word("Save", "de") == expected


def test_menu_row_can_restore_english_text(write_file, monkeypatch):
    monkeypatch.setitem(WORDS, "de", {})
    path = write_file("id,text,original\nmenu:Backlog,Backlog,Backlog", "menus.de.csv")
    run_command("strings", "-o", path)
    load_menu_table("de", path)
    assert word("Backlog", "de") == "Backlog"
