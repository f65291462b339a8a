"""How a novel shows lines and options."""

import shutil

import pygame
import pytest

from t2sfsm.testing import Harness
from t2sfsm.yarn.staging import load_novel
from tests.yarn.staging.helpers import (
    CHARACTERS_TOML,
    advance_to_title,
    start_from_title,
)


def test_speaker_is_declared_character_or_variable_value(write_novel):
    expected_lines = {
        "Ann: One rule: smile.": ("Ann", "One rule: smile."),
        "There was one rule: never.": (None, "There was one rule: never."),
        "葵「時刻：正午」": ("葵", "「時刻：正午」"),
        "葵（あおい）は笑った。": (None, "葵（あおい）は笑った。"),
        "葵（どうしよう）": ("葵", "（どうしよう）"),
        "Aoi: Hi": ("Aoi", "Hi"),
        "　看板に「葵」とある。": (None, "　看板に「葵」とある。"),
        "{$me}: Me": ("Sam", "Me"),
        '[character name="Guard"/]Halt': ("Guard", "Halt"),
    }
    harness = start_from_title(
        write_novel(
            '<<declare $me = "Sam">>', *expected_lines, "-> Plan B: run", toml=CHARACTERS_TOML
        )
    )
    window = harness.game.scene.actors[1]
    assert window.get_style("Ann").name_color == "#f00"
    harness.read()
    assert [*harness.game.backlog] == [*expected_lines.values()]
    assert harness.options == ["Plan B: run"]


def test_portraits_share_scale_and_picture_clears_stage(write_novel):
    lines = "<<background day 0>>", "<<enter child calm left>>", "a", "<<enter adult calm right>>"
    harness = start_from_title(write_novel(*lines, "b", "<<picture kiss>>", "c"))
    for _ in range(2):
        harness.step(60)
        image = harness.screenshot()
        assert [image.get_at((211, y)) for y in (238, 242)] == [
            *map(pygame.Color, ("blue", "green"))
        ]
        harness.press("confirm")
    assert image.get_at((749, 0)) == pygame.Color("red")
    harness.step(60)
    assert harness.screenshot().get_at((749, 100)) == pygame.Color("yellow")
    assert not harness.game.scene.find("stage").portraits


ALL_WINDOWS_SCRIPT = (
    '<<declare $hero = "Robin">>',
    "<<page>>",
    "one #voice:hi",
    "two[br/]three",
    "<<box>>",
    "<<ask_name $hero 3>>",
    "Chapter {$hero} #card",
    "Quick!",
    "-> secret <<if false>> #hide",
    "-> dim <<if false>>",
    "-> run",
    "-> freeze #timeout:0.5",
    "    frozen",
    "last",
)


def test_page_name_field_and_timed_choice_save_on_every_frame(write_novel):
    directory = write_novel(*ALL_WINDOWS_SCRIPT)
    harness = start_from_title(directory)
    game = harness.game

    def play():
        harness.press("confirm")
        harness.step(15)
        assert game.scene.find("page").lines == ["one", "two", "three"]
        harness.read()
        assert not game.scene.find("page")
        harness.type("Samuel")
        harness.press("confirm")
        harness.step(15)
        assert game.scene.find("card").visible_text == "Chapter Sam"
        harness.read()
        assert harness.options == ["dim", "run", "freeze"]
        assert harness.run_until(lambda: not harness.options) == pytest.approx(30, abs=1)

    harness.check_saves(play)
    assert harness.transcript[-1] == "frozen"
    assert "voices/hi" in game.audio.played
    assert load_novel(directory).diagnostics() == []


def test_timed_choice_removes_bar_when_answered(write_novel):
    harness = start_from_title(write_novel("-> a #timeout:5", "-> b", "    chose b", "end"))
    actor_count = len(harness.game.scene.actors)
    harness.choose("b")
    assert (harness.transcript[-1], len(harness.game.scene.actors)) == ("chose b", actor_count - 1)


def test_card_precedes_options(write_novel):
    harness = start_from_title(
        write_novel("Chapter One #card", "-> a", "-> b #timeout:9", "    chose b")
    )

    def play():
        assert harness.game.scene.find("card").visible_text == "Chapter One"
        assert not harness.options
        harness.press("confirm")
        harness.step(30)
        harness.choose("b")

    harness.check_saves(play)
    assert harness.transcript[-1] == "chose b"


def get_color(harness, point):
    return harness.screenshot().get_at(point)


@pytest.mark.parametrize("line", ["Adult: b", "大人: b", "{$name}: b", "Adult: b\n-> option"])
def test_face_tag_changes_portrait_of_speaker(write_novel, line):
    first_line, *options = line.split("\n")
    script = '<<declare $name = "Adult">>', "<<enter adult calm>>", "a"
    toml = '[characters.Adult]\nnames = ["大人"]'
    directory = write_novel(*script, f"{first_line} #face:glad", *options, toml=toml)
    harness = start_from_title(directory)
    harness.step(30)
    assert get_color(harness, (480, 100)) == pygame.Color("red")
    harness.press("confirm")
    assert get_color(harness, (480, 100)) == pygame.Color("orange")
    harness.press("rewind")
    harness.step(2)
    assert get_color(harness, (480, 100)) == pygame.Color("red")


def test_auto_tag_advances_line(write_novel):
    harness = start_from_title(write_novel("a", "b #auto:0.5", "c #auto", "d"))
    harness.step(30)
    harness.press("confirm")
    frame_count = harness.run_until(lambda: harness.transcript[-1] == "c")
    assert frame_count == pytest.approx(30, abs=2)
    frame_count = harness.run_until(lambda: harness.transcript[-1] == "d")
    assert frame_count == pytest.approx(60 * harness.game.settings.auto_delay, abs=5)
    harness.step(300)
    assert harness.game.scene.actors[1].visible_text == "d"


def test_highlight_draws_speaker_in_front_and_dims_others(write_novel):
    script = "<<enter adult calm 0.5>>", "<<enter child calm 0.52>>", "a", "Adult: b #line:b", "c"
    directory = write_novel(*script, toml="highlight_speaker = true")
    (directory / "story.de.csv").write_text("id,text\nline:b,Erwachsene: b")
    harness, colors = start_from_title(directory), []
    harness.game.settings.language = "de"
    for _ in range(3):
        harness.step(40)
        harness.game.restore(harness.game.snapshot())
        colors.append([get_color(harness, (x, 300))[:3] for x in (490, 520)])
        harness.press("confirm")
    red, green, dim_green = (255, 0, 0), (0, 255, 0), (0, 150, 0)
    assert colors == [[green, green], [red, dim_green], [green, green]]


@pytest.mark.parametrize("text_scale", [0.85, 1.5])
@pytest.mark.parametrize(
    "positions", [["center"], ["left", "right"], [0.1, 0.3, 0.5, 0.7, 0.9]], ids=str
)
def test_options_cover_no_portrait(write_novel, positions, text_scale):
    script = [f"<<enter p{i} calm {position}>>" for i, position in enumerate(positions)]
    options = [f"-> Option {index}, which is a fairly long sentence" for index in range(3)]
    directory = write_novel(*script, "a", "Which?", *options)
    for index in range(len(positions)):
        shutil.copytree(directory / "adult", directory / f"p{index}")
    harness = start_from_title(directory)
    harness.game.settings.text_scale = text_scale
    harness.step(120)
    face_area = 0, 0, 960, harness.game.scene.actors[1].rect.top

    def count_portrait_pixels():
        image = harness.screenshot().subsurface(face_area)
        return pygame.mask.from_threshold(image, "red", (1, 1, 1)).count()

    expected_count = count_portrait_pixels()
    harness.read()
    harness.step(30)
    assert len(harness.options) == 3
    assert count_portrait_pixels() == expected_count > 0
    assert [text for _, text in harness.game.backlog] == ["a", "Which?"]
    harness.choose("Option 2")


def test_config_positions_options(write_novel):
    toml = '[choices]\nrect = [20, 20, 200, 200]\n[text_box]\nbackground = "#00f"'
    harness = start_from_title(write_novel("-> a", "-> b", toml=toml))
    harness.step(30)
    mask = pygame.mask.from_threshold(harness.screenshot(), "blue", (1, 1, 1))
    bounds = [rect for rect in mask.get_bounding_rects() if rect.top < 500]  # not the key hints
    assert bounds and all(map(pygame.Rect(20, 20, 200, 200).contains, bounds))


def test_ask_name_shows_previous_line_and_logs_only_answer(write_novel):
    script = '<<declare $name = "Al">>', "Ann: Who are you?", "<<ask_name>>", "Hello, {$name}."
    harness = start_from_title(write_novel(*script))
    harness.read()
    window = harness.game.scene.actors[1]
    assert (window.speaker, window.visible_text) == ("Ann", "Who are you?")
    harness.type("Bo")
    harness.press("confirm")
    assert [text for _, text in harness.game.backlog] == ["Who are you?", "→ Bo", "Hello, Bo."]


def test_config_sets_style_fields_and_logo(write_novel):
    toml = """
    [fonts]
    pl = "Noto Sans"
    [title_screen]
    logo = "pictures/kiss"
    [text_box]
    outline = 2
    name_plate = "navy"
    [characters.Ann]
    portrait = "child/calm"
    """
    harness = Harness(load_novel(write_novel("Ann: a", toml=toml)).make_game())
    harness.step(60)
    assert pygame.mask.from_threshold(harness.screenshot(), "yellow", (1, 1, 1)).count() > 1000
    harness.choose("New game")
    harness.step(120)
    style = harness.game.scene.actors[1].get_style("Ann")
    assert (style.outline, style.name_plate, style.portrait) == (2, "navy", "child/calm")
    assert dict(style.language_fonts) == {"pl": ("Noto Sans",)}
    assert pygame.mask.from_threshold(harness.screenshot(), "green", (9, 9, 9)).count() > 100


def test_story_end_stops_effects_and_ambient_loop(write_novel):
    directory = write_novel("<<ambient hi>>", "a #voice:hi")
    shutil.copytree(directory / "voices", directory / "sounds")
    harness = start_from_title(directory)
    assert harness.game.audio.ambient == "sounds/hi"
    advance_to_title(harness)
    assert (harness.game.audio.ambient, harness.game.audio.voice) == (None, None)
