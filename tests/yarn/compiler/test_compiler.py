import contextlib
import json
import os
import pickle
from itertools import islice

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import RunawayError, StateMachine
from t2sfsm.yarn import Presenter, Story, YarnError, transcript

ENUM = "<<enum E>>\n<<case A>>\n<<endenum>>\n"
INVALID_SCRIPTS = [
    ("<<jump Strat>>", 3, 8, "no node Strat. Did you mean Start?"),
    ("<<declare $gold = 1>>\n{$gld}", 4, 2, "Did you mean $gold?"),
    ("{$x}", 3, 2, "<<declare $x = 0>>"),
    ("<<if $x = 1>>\n<<endif>>", 3, 9, "To compare, write =="),
    ("<<if 1>>\n<<endif>>", 3, 6, "needs a bool, but this is a number"),
    ("<<if true>>\nHi", 3, 1, "Add <<endif>>"),
    ("<<endonce>>", 3, 1, "no open <<once>>"),
    ("<<if true>>\n<<else>>\n<<else>>\n<<endif>>", 5, 1, "follows an <<else>>"),
    ("<<if true>>\n<<else if true>>\n<<endif>>", 4, 1, "one word"),
    ('{"a" + 1}', 3, 8, "string(…)"),
    ("{true + true}", 3, 7, "joins numbers or strings"),
    ("<<set $x = gold>>", 3, 12, "Write $gold"),
    ("<<set $x = “a”>>", 3, 12, "straight double quotes"),
    ('<<set $x = "a>>', 3, 12, "never closed"),
    ("<<set x = 1>>", 3, 7, "a variable"),
    ("{dice(1, 2)}", 3, 2, "2 arguments here, but takes 1"),
    ('{dice("6")}', 3, 7, "needs a number"),
    ("<<declare $a = 1>>\n<<declare $a = 1>>", 4, 11, "also declared at story.yarn:3"),
    ("<<declare $a = 1 as numbr>>", 3, 11, "Did you mean number?"),
    ("<<declare $a = 1 + 1>>\n<<set $a = 1>>", 4, 7, "cannot be set"),
    ("<<declare $a = $b + 1>>\n<<declare $b = $a>>", 3, 19, "$a -> $b -> $a"),
    (ENUM + "{E.B}", 6, 2, "E has no case B"),
    (ENUM + "{E.A == 0}", 6, 9, "needs a E"),
    ("We are #1 today", 3, 11, "\\#"),
    ("a\\nb", 3, 2, "not an escape"),
    ("Hi <<wave>>", 3, 4, "line of its own"),
    ("Hi {1", 3, 6, "Expected }"),
    ("<<wave", 3, 1, "never closed"),
    ("->", 3, 3, "needs text"),
    ("a #line:x\nb #line:x", 4, 3, "also used at story.yarn:3"),
    ("a #shadow:x", 3, 1, "No line has #line:x"),
    ("title: A\n---\nHi\ntitle: B\n---\n===", 4, 1, "Put === before"),
    ("title: A\n---\nHi", 1, 1, "never ends"),
    ("title: A\nHi\n===", 1, 1, "a line of ---"),
    ("title: A B\n---\n===", 1, 8, "one word"),
    ("subtitle: A\n---\n===", 1, 1, "no title"),
    ("title: A\n---\n===\ntitle: A\n---\n===", 4, 1, "also defined at story.yarn:1"),
    ("// title:", 1, 1, "no nodes"),
]


@pytest.mark.parametrize(("script", "line", "column", "expected_text"), INVALID_SCRIPTS)
def test_invalid_script_reports_one_located_error(load_story, script, line, column, expected_text):
    with pytest.raises(YarnError) as caught:
        load_story(script)
    [diagnostic] = caught.value.diagnostics
    assert (diagnostic.line, diagnostic.column) == (line, column)
    assert expected_text in diagnostic.message


def test_load_reports_every_error(write_file):
    first = write_file("<<jump Nowhere>>\n灯台 {1 +}\n<<set $a = 1 + true>>")
    with pytest.raises(YarnError) as caught:
        Story.load(first, write_file("title: B\n---\n<<endif>>\n===", "two.yarn"))
    error = pickle.loads(pickle.dumps(caught.value))
    assert [(diagnostic.path.stem, diagnostic.line) for diagnostic in error.diagnostics] == [
        ("story", 4), ("story", 5), ("two", 3), ("story", 3),
    ]  # fmt: skip
    expected = (
        f"{first}:4:8: error: Expected a value, but found '}}'.\n    灯台 {{1 +}}\n{' ' * 13}^"
    )
    assert expected in str(error)


def test_suspicious_script_has_warnings(load_story):
    story = load_story('<<declare $gold = 1>>\n{$glod + 1}\n{visited("Strat")}\nSo [b]bold')
    assert [
        (warning.line, warning.column, warning.message.split(". ")[1]) for warning in story.warnings
    ] == [
        (4, 2, "Did you mean $gold?"),
        (5, 10, "Did you mean Start?"),
        (6, 4, "Add [/b], or write \\[ for a bracket."),
    ]


@pytest.mark.parametrize("title", ["Cellar", "Day2", "EndB", "GoodEnding"])
def test_jump_to_missing_node_fails_when_taken(load_story, play_lines, title):
    others = "".join(f"title: {other}\n---\n===\n" for other in ("Day1", "EndA", "BadEnding"))
    story = load_story(
        f"title: Start\n---\n-> Stay\n    Hi\n-> Go\n    <<jump {title}>>\n===\n{others}"
    )
    [warning] = story.warnings
    assert f"There is no node {title}." in warning.message
    assert play_lines(story) == ["Hi"]
    with pytest.raises(YarnError, match=f"story.yarn:6:12: error: There is no node {title}"):
        play_lines(story, 2)


@pytest.mark.parametrize("misspelled_title", ["start", "Strat", "Stat", "Startt", "Stert"])
def test_jump_to_misspelled_node_is_error(load_story, misspelled_title):
    with pytest.raises(YarnError, match="Did you mean Start"):
        load_story(f"<<detour {misspelled_title}>>")


def make_variable_chain(count, template):
    declarations = (
        f"<<declare $v{count + 1} = {template.format(f'$v{count}')}>>" for count in range(count)
    )
    return "\n".join(["<<declare $v0 = 1>>", *declarations, f"{{$v{count}}}"])


NESTINGS = {
    "brackets": lambda count: "{" + "(" * count + "1" + ")" * count + "}",
    "negations": lambda count: "{" + "--" * (count // 2) + "1}",
    "sums": lambda count: "{1" + "+0" * count + "}",
    "calls": lambda count: "{" + "int(" * count + "1" + ")" * count + "}",
    "ifs": lambda count: "<<if true>>\n" * count + "1\n" + "<<endif>>\n" * count,
    "options": lambda count: (
        "".join(f"{' ' * level}-> a\n" for level in range(count)) + " " * count + "1"
    ),
    "smart variables": lambda count: make_variable_chain(count, "{0}"),
}


@pytest.mark.parametrize("make_script", NESTINGS.values(), ids=NESTINGS)
def test_nesting_is_limited(load_story, play_lines, make_script):
    assert play_lines(make_script(64)) == ["1"]
    with pytest.raises(YarnError, match=r"more than \d+|is over 100 levels"):
        load_story(make_script(1500))


def test_smart_variable_size_is_limited(load_story):
    with pytest.raises(YarnError, match="10,000 terms"):
        load_story(make_variable_chain(40, "{0} + {0}"))


SCRIPT = "title: Start\n---\n-> é\n\tà\n==="


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_load_accepts_line_endings_and_bom(tmp_path, play_lines, newline, encoding):
    path = tmp_path / "a.yarn"
    path.write_bytes(SCRIPT.replace("\n", newline).encode(encoding))
    assert play_lines(Story.load(path)) == ["à"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_load_rejects_other_encodings(tmp_path, encoding):
    path = tmp_path / "a.yarn"
    path.write_bytes(SCRIPT.encode(encoding))
    with pytest.raises(YarnError, match="not UTF-8"):
        Story.load(path)


def test_load_combines_directory_or_project(tmp_path, write_file, play_lines):
    first = write_file("<<jump Next>>", "game/a.yarn")
    write_file("title: Next\n---\nHi #line:hi\n===", "game/deep/b.yarn")
    write_file("broken", "game/._a.yarn.yarn")
    assert play_lines(Story.load(tmp_path / "game", first)) == ["Hi"]
    write_file("id,text\nline:hi,Hallo", "game/german.csv")
    settings = {"sourceFiles": ["**/*.yarn"], "excludeFiles": ["._*"], "baseLanguage": "fr"}
    settings["localisation"] = {"de": {"strings": "german.csv"}}
    story = Story.load(write_file(json.dumps(settings), "game/game.yarnproject"))
    story.language = "de"
    assert (play_lines(story), story.languages) == (["Hallo"], ("fr", "de"))
    assert [path.name for path in story.paths] == [
        "a.yarn", "b.yarn", "game.yarnproject", "german.csv",
    ]  # fmt: skip


@pytest.mark.parametrize("text", ["{", "[]", '{"sourceFiles": "a"}', '{"sourceFiles": [1]}'])
def test_load_rejects_invalid_project(write_file, text):
    with pytest.raises(YarnError, match="A project"):
        Story.load(write_file(text, "a.yarnproject"))


def test_load_rejects_path_without_scripts(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no \.yarn file"):
        Story.load(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"no file or directory .*a\.yarn"):
        Story.load(tmp_path / "a.yarn")


def test_untagged_line_id_survives_other_edits(load_story):
    before = load_story("a\nb\nb\nc #line:c").lines
    after = load_story("new\nb\nb\n-> a\nc! #line:c").lines
    assert len(before) == 4
    assert before.keys() < after.keys()
    assert after["line:c"] == "c!"


def test_stack_depth_is_constant(load_story):
    class DepthRecorder(Presenter):
        def line(self, line, context):
            depths.add(len(machine.stack))

    depths, machine = set(), StateMachine()
    script = "Hi\n" * 200 + "<<set $n += 1>>\n<<if $n < 20>>\nBye\n<<jump Start>>\n<<endif>>"
    machine.push(load_story(script, presenter=DepthRecorder()).play())
    machine.update(None)
    assert (depths, machine.result) == ({2}, "Start")


SEED_SCRIPT = """title: Start
---
<<enum Food>>
<<case Pie = "pie">>
<<case Tea = "tea">>
<<endenum>>
<<declare $meal = .Pie as Food>>
<<declare $rich = $gold > 2 and not visited("Shop")>>
Mae: [b]{$gold}[/b] [plural value={$gold} one="coin" other="% coins"/] #line:a
-> Buy {$meal} <<once if $rich>> #tag
    <<set $gold -= dice(6) % 4>>
    => One <<once>>
    => Two <<if $meal == Food.Tea>>
-> Leave
<<if $gold / 2 < 1>>
    <<give "a b" {format("{0:F1}", $gold)}>>
    <<detour Shop>>
<<else>>
    <<jump {"Sh" + "op"}>>
<<endif>>
===
title: Shop
when: once if has_any_content("Start")
---
<<once>>
<<call round(1.5)>>
<<endonce>>
<<return>>
===
"""
PIECES = ["", *'<>{}[]()"\\#/$.:=-+ \t\n0é', "<<", ">>", "->", "=>", "\n===\n", "\n---\n", "$rich"]
EDITS = st.tuples(
    st.integers(0, len(SEED_SCRIPT)),
    st.integers(0, 12),
    st.sampled_from(PIECES + SEED_SCRIPT.split() + SEED_SCRIPT.splitlines(keepends=True)),
)


@settings(max_examples=int(os.environ.get("T2SFSM_FUZZ", 200)))
@given(st.lists(EDITS, min_size=1, max_size=4))
def test_mutated_script_raises_only_yarn_error(tmp_path, edits):
    text = SEED_SCRIPT
    for start, length, piece in edits:
        text = text[:start] + piece + text[start + length :]
    path = tmp_path / "story.yarn"
    path.write_text(text, "utf-8")
    with contextlib.suppress(RunawayError):
        try:
            events = [*islice(transcript(Story.load(path)), 50)]
            assert len(events) == 50 or events[-1] == ["stop"]
        except YarnError as error:
            assert all(
                1 <= diagnostic.line <= text.count("\n") + 1 for diagnostic in error.diagnostics
            )
            assert str(path) in str(error)


def test_seed_script_runs(play_lines):
    assert play_lines(SEED_SCRIPT) == ["Mae: 0 0 coins"]


@pytest.mark.parametrize(
    ("tag", "expected"),
    [("colour", "color"), ("B", "b"), ("bold", "b"), ("Italics", "i"), ("pasue", "pause")],
)
def test_misspelled_markup_tag_is_reported(load_story, tag, expected):
    [warning] = load_story(f"\\[x\\] [{tag}]Hi[/{tag}]").warnings
    assert warning.column == 7
    assert f"Did you mean [{expected}]?" in warning.message


@pytest.mark.parametrize(
    "line", ["[save/] [sound=a/] [s/]", r"\[colour\]", "[nomarkup][colour][/nomarkup]", "a < b > c"]
)
def test_custom_or_literal_tag_causes_no_warning(load_story, line):
    assert load_story(line).warnings == ()


def test_textmeshpro_tag_is_reported_in_script_and_table(write_file, load_story):
    write_file("id,text\nline:a,<i>Lauf</i>", "story.de.csv")
    table_warning, script_warning = load_story("Ada: <b>Run</b> #line:a").warnings
    assert (script_warning.column, table_warning.line) == (6, 2)
    assert "[b]" in script_warning.message
