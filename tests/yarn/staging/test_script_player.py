"""A script without `novel.toml`: the stage commands, and live reloading."""

import time

import pygame
import pytest

from t2sfsm import Story, TextWindow
from t2sfsm.cli import main
from t2sfsm.testing import Harness
from t2sfsm.yarn.staging import add_stage_commands, make_game


@pytest.fixture
def write_script(tmp_path):
    colors = {"backgrounds/day": "blue", "ann/calm": "red", "ann/glad": "green"}
    for name, color in colors.items():
        image = pygame.Surface((100, 400))
        image.fill(color)
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pygame.image.save(image, tmp_path / f"{name}.png")
    for name in ("music/theme.ogg", "sounds/bell.ogg"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    pygame.mixer.quit()

    def write_script(*lines):
        path = tmp_path / "story.yarn"
        path.write_text("\n".join(["title: Start", "---", *lines, "==="]))
        time.sleep(0.02)  # for the file system event
        return path

    return write_script


def create_harness(path, live=False):
    return Harness(make_game([path], "Start", None, live))


def advance_line(harness):
    line_count = len(harness.game.backlog)
    while len(harness.game.backlog) == line_count:
        harness.step(90)
        if len(harness.game.backlog) == line_count:
            harness.press("confirm")
    return harness.game.backlog[-1][1]


def get_settled_text(harness):
    harness.step(120)
    return next(
        actor for actor in harness.game.scene.actors if isinstance(actor, TextWindow)
    ).visible_text


def test_stage_commands_draw_and_save(write_script):
    lines = "<<background day>>", "<<enter ann calm left>>", "<<music theme>>", "a"
    lines += "<<face ann glad>>", "<<move ann right>>", "<<sound bell>>", "<<shake>>", "b"
    lines += "<<fade_out>>", "<<stop_music>>", "c", "<<leave ann>>", "<<fade_in>>", "d"
    harness, observed = create_harness(write_script(*lines)), []
    for _ in range(4):
        advance_line(harness)
        harness.game.restore(harness.game.snapshot())
        observed.append([harness.screenshot().get_at((x, 300)) for x in (210, 750)])
    expected = [["red", "blue"], ["blue", "green"], ["black", "black"], ["blue", "blue"]]
    assert observed == [[*map(pygame.Color, pair)] for pair in expected]
    assert (harness.game.audio.played, harness.game.audio.music) == (
        ["music/theme", "sounds/bell"],
        None,
    )


def test_play_again_resets_story(write_script):
    harness = create_harness(write_script("<<declare $n = 0>>", "<<set $n += 1>>", "time {$n}"))
    harness.read()
    harness.choose("Play again")
    harness.read()
    assert [expected_text for _, expected_text in harness.game.backlog] == [
        "time 1",
        "→ Play again",
        "time 1",
    ]


def test_cli_reports_error_location(write_script, capsys):
    assert main(["play", str(write_script("<<background dya>>")), "--headless"]) == 1
    error = capsys.readouterr().err
    assert "story.yarn:3" in error
    assert "Did you mean 'backgrounds/day'" in error


def test_tree_shows_line_location_after_load(write_script):
    harness = create_harness(write_script("one", "two"))
    harness.step()
    harness.game.restore(harness.game.snapshot())
    assert "story.yarn:3" in harness.tree()


def test_reload_applies_edit_and_shows_errors(write_script):
    harness = create_harness(write_script("one #line:1", "two"), live=True)
    assert advance_line(harness) == "one"
    write_script("one #line:1", "<<if>>")
    harness.step(360)
    assert "story.yarn:4" in harness.game.notice.text
    write_script("one #line:1", "<<leave bo>>", "three")
    harness.step(20)
    harness.press("confirm")
    harness.step(360)
    assert "bo is not on the stage" in harness.game.notice.text
    write_script("one #line:1", "four")
    harness.step(20)
    harness.read()
    assert harness.game.backlog[-1] == (None, "four")


@pytest.mark.parametrize(
    ("old_lines", "new_lines", "expected_text"),
    [
        (["Hi"], ["Hello"], "Hello"),
        (["Hi #line:a"], ["Hello #line:a"], "Hello"),
        (["Hi <<once>> #line:a"], ["Hello <<once>> #line:a"], "Hello"),
        (["Hi"], ["Oh.", "Hi there"], "Hi there"),
        (["Hi"], [], "last"),
        (["Hi", "-> a"], ["Hello", "-> a"], "Hello"),
        (["Hi"], ["Hi?", "-> a"], "Hi?"),
        (["<<leave bo>>"], ["Hi"], "Hi"),
        (["[color=nope]Hi[/color]"], ["[color=red]Hi[/color]"], "Hi"),
    ],
)
def test_reload_updates_visible_line(write_script, old_lines, new_lines, expected_text):
    harness = create_harness(write_script("first", "<<wait 0>>", *old_lines, "last"), live=True)
    assert get_settled_text(harness) == "first"
    harness.press("confirm")
    harness.step(60)
    write_script("first", "<<wait 0>>", *new_lines, "last")
    assert get_settled_text(harness) == expected_text


@pytest.mark.parametrize("tag", ["", " #line:a"])
def test_reload_offers_new_option(write_script, tag):
    harness = create_harness(write_script("<<set $n += 1>>", f"-> a{tag}"), live=True)
    harness.step(60)
    write_script("<<set $n += 1>>", "-> b", "    b {$n}", f"-> a{tag}")
    harness.step(60)
    harness.choose("b")
    assert get_settled_text(harness) == "b 1"


def test_reload_repeats_line_only_if_changed(write_script, tmp_path):
    harness = create_harness(write_script("Hi #line:hi", "two"), live=True)
    harness.game.settings.language = "de"
    harness.step(60)
    write_script("Hi #line:hi", "<<jump Later>>")
    assert (get_settled_text(harness), len(harness.game.backlog)) == ("Hi", 1)
    assert "There is no node Later" in harness.game.notice.text
    (tmp_path / "story.de.csv").write_text("id,text\nline:hi,Hallo\n")
    time.sleep(0.02)
    assert get_settled_text(harness) == "Hallo"


def test_live_game_substitutes_missing_assets(write_script):
    lines = (
        "<<background dusk>>",
        "<<music rain>>",
        "<<enter bo sad left>>",
        "<<sound horn>>",
        "<<ambient wind>>",
        "Hi",
    )
    harness = create_harness(write_script(*lines), live=True)
    assert get_settled_text(harness) == "Hi"
    assert "no sound" in harness.game.notice.text
    harness.game.restore(harness.game.snapshot())
    image = harness.screenshot()
    assert image.get_at((210, 300)) != image.get_at((750, 300)) != pygame.Color(24, 28, 44)


def test_live_game_halts_infinite_loop_until_edit(write_script):
    harness = create_harness(write_script("<<set $n += 1>>", "<<jump Start>>"), live=True)
    window = next(actor for actor in harness.game.scene.actors if isinstance(actor, TextWindow))
    window.machine.max_steps = 100
    harness.step(360)
    assert "node Start" in harness.game.notice.text
    write_script("{$n < 100}")
    assert get_settled_text(harness) == "True"


def test_reload_applies_edit_made_under_pause_menu(write_script):
    harness = create_harness(write_script("Hi", "-> a"), live=True)
    harness.step(60)
    harness.press("pause")
    write_script("Hello", "-> a")
    harness.step(60)
    harness.choose("Resume")
    assert get_settled_text(harness) == "Hello"


def test_color_background_clear_flash_and_ambient_save_on_every_frame(write_script):
    lines = "<<background navy 0.1>>", "<<enter ann calm>>", "<<ambient bell>>", "a"
    lines += "<<clear>>", "<<clear>>", '<<background "#f80" 0>>', "<<stop_ambient>>", "b"
    harness = create_harness(write_script(*lines, "<<stop_sound>>", "<<flash red 0.2>>", "c"))
    audio = harness.game.audio

    def assert_colors(*expected):
        image = harness.screenshot()
        assert [image.get_at((x, 300)) for x in (5, 480)] == [*map(pygame.Color, expected)]

    def play():
        harness.step(30)
        assert_colors("navy", "red")
        assert audio.ambient == "sounds/bell"
        harness.press("confirm")
        harness.step(25)
        assert_colors("#ff8800", "#ff8800")
        assert audio.ambient is None
        harness.press("confirm")
        assert harness.screenshot().get_at((5, 300)).g < 20
        harness.step(15)
        assert_colors("#ff8800", "#ff8800")

    harness.check_saves(play)


def test_background_prefers_image_to_color(write_script, tmp_path):
    (tmp_path / "backgrounds/day.png").rename(tmp_path / "backgrounds/black.png")
    harness = create_harness(write_script("<<background black 0>>", "a"))
    harness.step(5)
    assert harness.screenshot().get_at((5, 5)) == pygame.Color("blue")


def test_add_stage_commands_retains_existing_command(write_script):
    story = Story.load(write_script("<<flash>>"))
    story.command(print, name="flash")
    add_stage_commands(story)
    assert story.commands["flash"].function is print


def test_reload_shows_error_before_one_line_of_warnings(write_script):
    harness = create_harness(write_script("a"), live=True)
    write_script("<<jump Nowhere>>", "===", "title: B", "---", "<<jump Lost>>", "<<if>>")
    harness.step(20)
    first_line = harness.game.notice.text.splitlines()[0]
    assert "story.yarn:8" in first_line and ": error:" in first_line
    write_script("<<if false>>", "<<jump Nowhere>>", "<<jump Lost>>", "<<endif>>", "a")
    harness.step(20)
    (last_line,) = harness.game.notice.text.splitlines()
    assert last_line.startswith("story.yarn:") and last_line.endswith(" more)")
