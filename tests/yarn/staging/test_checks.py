"""The diagnostics of `t2sfsm check` for a novel."""

import pygame
import pytest

from t2sfsm.yarn.staging import load_novel
from tests.yarn.staging.helpers import CHARACTERS_TOML


@pytest.mark.parametrize(
    ("lines", "expected_message"),
    [
        (["<<backgruond day>>"], "Did you mean background?"),
        (["<<picture kis>>"], "pictures/kiss"),
        (["<<background day soon>>"], "must be a number"),
        (["<<enter adult>>"], "It takes who expression [position]"),
        (["<<enter {$s} calm left 3>>"], "wrong number"),
        (["<<enter adult {$s} lfet>>"], "must be left or center or right"),
        (["<<music none>>"], "no sound 'music/none'"),
        (["<<ask_name $n>>"], "no string variable $n"),
        (["Hi #voice:ho"], "voices/hi"),
        (["Hi #voise:hi"], "Did you mean #voice?"),
        (["Hi #timeout:3"], "belongs on an option"),
        (["-> a #timeout:soon"], "requires seconds"),
        (["-> a #timeout:1", "-> b #timeout:2"], "#timeout has no effect"),
        (["-> a #timeout:0"], "above zero"),
        (["Adult very calm: Hi"], "Adult: … #face:calm"),
        (["Adult: Hi #calm"], "Did you mean #face:calm?"),
        (["Hi #auto #auto:1"], "already has a #auto tag"),
        (['<<background "#12">>'], "got '#12'"),
        (['<<set $s to "สวัสดี">>'], "No font has"),
        (['<<declare $t = "สวัสดี">>'], "No font has"),
        (["<<show adult>>"], "Did you mean enter?"),
        (["<<scene day>>"], "Did you mean background?"),
        (["[color=bleu]a[/color] {$n}"], "not a colour"),
        (["[size=9000]a[/size]"], "[size=9000] needs 1 to 500"),
        (["-> a[pause=abc/]"], "milliseconds"),
        (["[icon=coin/] a"], "no image 'coin'"),
        (["<<set $n to dise(6)>>"], "Did you mean dice?"),
        (["<<jump good_ending>>"], "no node good_ending"),
        (["<<enter adult calm 50>>"], "off the screen"),
        (["<<enter adult calm>>", "<<enter Adult calm>>"], "two characters"),
        (["Anne: Hi"], "Did you mean Ann?"),
        (["<<enter adult calm>>", "<<picture kiss>>", "<<face adult calm>>"], "not on the stage"),
        (["-> a", "    <<enter adult calm>>", "-> b", "<<leave adult>>"], "every path"),
        (["<<enter adult calm>>", "<<clear>>", "<<move adult left>>"], "not on the stage"),
        (["<<background blak>>"], "no image 'backgrounds/blak'"),
        (["<<flash whit>>"], "got 'whit'"),
        (["<<ambient rain>>"], "no sound 'sounds/rain'"),
        (["Hi #auto:soon"], "got 'soon'"),
        (["Hi #face:calm"], "requires a line that has a speaker"),
        (["-> a #face:calm"], "belongs on a line"),
        (["Adult: Hi #face:calm"], "adult is not on the stage"),
        (["<<enter adult calm>>", "Adult: Hi #face:clam"], "Did you mean 'adult/calm'"),
        (["Ann happy: Hi"], "Ann: … #face:happy"),
        (["Ann (happy): Hi"], "Ann: … #face:happy"),
        (["Child calm: Hi"], "Child: … #face:calm"),
        (["Ann: Hi \U0001f600"], "No font has \U0001f600 (U+1F600)"),
    ],
)
def test_check_reports_error_in_any_branch(write_novel, lines, expected_message):
    start = '<<declare $s = "">>', "<<declare $n = 0>>", "-> x", "-> y"
    (diagnostic,) = load_novel(
        write_novel(
            *start,
            *(f"    {text}" for text in lines),
            toml=f"{CHARACTERS_TOML}\n[characters.Adult]",
        )
    ).diagnostics()
    assert expected_message in diagnostic.message
    assert diagnostic.line == 2 + len(start) + len(lines)


def test_check_accepts_computed_values(write_novel):
    lines = '<<declare $s = "">>', "<<background {$s} {$n + 1}>>", "<<detour Side>>"
    lines += "<<if $n>0>>", "<<enter adult calm>>", "<<endif>>", "<<move child left>>"
    lines += "<<if $n>0>>", "<<leave adult>>", "<<endif>>", "===", "title: Side", "---"
    lines += (
        "[color={$s}][size={$n}]a[/size][/color][icon={$s}/][pause/]",
        "<<enter child calm 1.2>>",
    )
    assert load_novel(write_novel(*lines)).diagnostics() == []


@pytest.mark.parametrize(
    ("name", "expected_message"), [("a.ogg", "Cannot load"), ("a.m4a", "excludes")]
)
def test_check_reports_sound_that_build_cannot_play(write_novel, name, expected_message):
    directory = write_novel(f"Hi #voice:{name}")
    (directory / "voices" / name).write_text("junk")
    mixer = pygame.mixer.get_init()
    (diagnostic,) = load_novel(directory).diagnostics()
    assert (expected_message in diagnostic.message, diagnostic.severity) == (True, "error")
    assert pygame.mixer.get_init() == mixer


def test_check_counts_arguments_of_custom_function(write_novel):
    directory = write_novel("<<if twice(1, 2) > 0>>", "<<endif>>", toml='commands = "own.py"')
    (directory / "own.py").write_text(
        "def setup(novel):\n    novel.story.function(lambda n: 2 * n, name='twice')"
    )
    (diagnostic,) = load_novel(directory).diagnostics()
    assert "wrong number" in diagnostic.message


def test_check_reports_translation_rows(write_novel):
    lines = "Ann: a #line:1", "Ann: b #line:2", "{$s}: c #line:3", "d #line:4", "-> Ann: e #line:5"
    directory = write_novel('<<declare $s = "">>', *lines, toml=CHARACTERS_TOML)
    table = "アン「あ」", "葵「い」", "{0}「う」", "[color=赤]え[/color]", "お"
    expected_lines = (f"line:{n},{text}" for n, text in enumerate(table, 1))
    (directory / "story.ja.csv").write_text("\n".join(["id,text", *expected_lines]), "utf-8")
    speaker, color = load_novel(directory).diagnostics()
    assert (speaker.path.name, speaker.line, speaker.severity) == ("story.ja.csv", 2, "warning")
    assert "has a speaker" in speaker.message
    assert (color.line, color.severity) == (5, "error")


@pytest.mark.parametrize(
    ("toml", "expected_message"),
    [
        ('language = "Japanese"', "not the code of a language"),
        ("[translations.jp]", "not the code of a language"),
        (
            '[translations.de]\nSam = "S"\nBack = "Z"\nSub = "U"\n"Old title" = "T"',
            "mean Old Title?",
        ),
    ],
)
def test_check_reports_unused_config_translation(write_novel, toml, expected_message):
    directory = write_novel('<<declare $me = "Sam">>', toml=f'title = "Old Title\\nSub"\n{toml}')
    (diagnostic,) = load_novel(directory).diagnostics()
    assert expected_message in diagnostic.message
    assert (diagnostic.line, diagnostic.severity) == (2 + toml.count("\n"), "warning")


def test_check_reports_missing_glyphs_once_for_each_table(write_novel):
    directory = write_novel("a #line:1", "b #line:2", "c #line:3")
    table = "id,text\nline:1,ok\nline:2,مرحبا\nline:3,شكرا"
    (directory / "story.ar.csv").write_text(table, "utf-8")
    (diagnostic,) = load_novel(directory).diagnostics()
    assert (diagnostic.path.name, diagnostic.line) == ("story.ar.csv", 3)
    assert "affected lines: 2" in diagnostic.message
    assert "novel.toml: ar =" in diagnostic.message


def test_check_accepts_colors_and_voices_by_language(write_novel):
    directory = write_novel("<<background black>>", '<<flash "#f80" 1>>', "Hi #voice:hi #auto")
    (directory / "voices/en").mkdir()
    (directory / "voices/hi.wav").rename(directory / "voices/en/hi.wav")
    assert load_novel(directory).diagnostics() == []
