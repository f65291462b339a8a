"""`novel.toml`, the asset directory and the Python file."""

import pytest

from t2sfsm.yarn import YarnError
from t2sfsm.yarn.staging import load_novel
from tests.yarn.staging.helpers import start_from_title

TITLE_ROW = '[[title_screen.rows]]\nlabel = "A"\nnode = "Start"\n'


@pytest.mark.parametrize(
    ("toml", "expected_line", "expected_message"),
    [
        ('titel = "A"', 1, "Did you mean title?"),
        ('\n[characters.Ann]\ncolor = "red"\n[characters.Bo]\ncolour = "red"', 5, "mean color?"),
        ('[text_box]\ntitle = "A"', 2, "above the first [section]"),
        ('[text_box]\ncolor = "redd"', 2, "must be a colour"),
        ("size = [1920]", 1, "2 numbers"),
        ("size = [1920, true]", 1, "whole number"),
        ('characters = ["Ann"]', 1, "a section"),
        ("\ntitle = “A”", 2, "straight quotes"),
        ('icon = "backgrounds\\day"', 1, "Write a path with /"),
        ('commands = "../extra.py"', 1, "no Python file"),
        ('\n[title_screen]\npicture = "backgrounds/dya"', 3, "backgrounds/day"),
        ('persistent = ["$sene"]', 1, "Did you mean $seen?"),
        ('highlight_speaker = "yes"', 1, "true or false"),
        ('[fonts]\nja = "fonts/missing"', 2, "no font 'fonts/missing'"),
        ("[choices]\nrect = [10, 10, 20, 20]", 2, "at least [132, 66]"),
        ("[choices]\nrect = [900, 0, 300, 100]", 2, "within [960, 540]"),
        ('[title_screen]\nlogo = "lgo"', 2, "no image 'lgo'"),
        (f'{TITLE_ROW}[[title_screen.rows]]\nlabel = "B"', 4, "requires the key node"),
        (f'{TITLE_ROW}[[title_screen.rows]]\nlabel = "B"\nnode = "Strat"', 6, "no node Strat"),
        (f'{TITLE_ROW}when = "$seen"', 4, 'Write persistent = ["$seen"]'),
        (TITLE_ROW.replace('"A"', '"Load"'), 2, "already has a row 'Load'"),
    ],
)
def test_config_error_has_line_and_hint(write_novel, toml, expected_line, expected_message):
    with pytest.raises(YarnError) as error_info:
        load_novel(write_novel("<<declare $seen = false>>", "Hi", toml=toml)).make_game()
    (diagnostic,) = error_info.value.diagnostics
    assert (diagnostic.path.name, diagnostic.line) == ("novel.toml", expected_line)
    assert expected_message in diagnostic.message


def test_config_accepts_bom_crlf_and_letter_case(write_novel):
    directory = write_novel("Hi", toml=None)
    (directory / "Novel.TOML").write_bytes('\ufefftitle = "灯台"\r\nid = "a"\r\n'.encode())
    assert load_novel(directory).title == "灯台"


def test_config_with_txt_suffix_is_error(write_novel):
    directory = write_novel("Hi", toml=None)
    (directory / "novel.toml.txt").write_text('id = "a"')
    with pytest.raises(YarnError, match=r"Rename it novel\.toml"):
        load_novel(directory)


def test_asset_directory_ignores_letter_case(write_novel):
    directory = write_novel("<<background day>>")
    (directory / "Assets").mkdir()
    (directory / "backgrounds").rename(directory / "Assets" / "backgrounds")
    assert load_novel(directory).diagnostics() == []


COMMANDS_SOURCE = """
knocks = []

def knock(times: int):
    knocks.append(times)

def setup(novel):
    novel.story.command(knock)
"""


def test_python_file_adds_commands_and_saves_globals(write_novel):
    directory = write_novel("a", "<<knock 2>>", "b", toml='commands = "random.py"')
    (directory / "random.py").write_text(COMMANDS_SOURCE)
    harness = start_from_title(directory)
    knocks = harness.game.novel.story.commands["knock"].function.__globals__["knocks"]
    snapshot = harness.game.snapshot()
    harness.press("confirm")
    assert knocks == [2]
    harness.game.restore(snapshot)
    assert knocks == []


def test_python_file_error_has_line(write_novel):
    directory = write_novel("a", toml='commands = "extra.py"')
    (directory / "extra.py").write_text("def setup(novel):\n    nvoel.story")
    with pytest.raises(YarnError, match=r"extra\.py:2:1: error: NameError"):
        load_novel(directory)
