"""Fonts by language, and fonts that SDL cannot draw."""

import math
import struct
from pathlib import Path

import pygame
import pytest
import uharfbuzz as harfbuzz

from t2sfsm import Ask, Say, Style
from t2sfsm.dialogue import BacklogScene, PauseScene, find_missing_characters
from t2sfsm.game import Assets
from tests.dialogue.helpers import capture_pixels

OTHER_FONT = Path(pygame.__file__).with_name(pygame.font.get_default_font())


@pytest.mark.parametrize(
    ("language", "is_applied"),
    [("zh-Hans", True), ("zh_CN", True), ("zh-TW", False), ("ja", False)],
)
def test_language_fonts_apply_to_line_and_options(create_dialogue, language, is_applied):
    screenshots = []
    for style in (Style(language_fonts={"zh-Hans": OTHER_FONT}), Style(fonts=OTHER_FONT)):
        harness, _ = create_dialogue(Ask("Well?", ["Yes"], "Ann", cps=math.inf), style=style)
        harness.step(2)
        harness.screenshot()
        harness.game.settings.language = language
        screenshots.append(capture_pixels(harness))
    assert (screenshots[0] == screenshots[1]) == is_applied


@pytest.mark.parametrize("scene_class", [PauseScene, BacklogScene])
def test_language_fonts_apply_to_menus(create_dialogue, scene_class):
    screenshots = []
    for style in (Style(language_fonts={"de": [OTHER_FONT]}), Style(fonts=OTHER_FONT), Style()):
        harness, _ = create_dialogue()
        harness.game.backlog.append(("Ann", "Hallo"))
        harness.game.settings.language = "de"
        harness.game.machine.push(scene_class(style))
        harness.step(2)
        screenshots.append(capture_pixels(harness))
    assert screenshots[0] == screenshots[1] != screenshots[2]


def test_language_fonts_survive_save(create_dialogue):
    style = Style(fonts="Noto Sans", language_fonts={"zh": "Noto Sans CJK"})
    harness, window = create_dialogue()
    harness.step()
    window.style = style.but(size=30)
    harness.game.restore(harness.game.snapshot(portable=True))
    assert window.style.get_fonts("zh-CN") == ("Noto Sans CJK", "Noto Sans")


def test_style_rejects_invalid_language_fonts():
    with pytest.raises(ValueError, match=r"language_fonts must map .* got \['font'\]"):
        Style(language_fonts=["font"])


def test_find_missing_characters_lists_each_grapheme_once(caplog):
    missing = find_missing_characters(Assets(), Style(), "a\nก日 ก\u200b😀 किताब")
    assert (missing, caplog.records) == (["ก", "😀"], [])


def write_color_font(path, color_table):
    """Write a font whose `A` and `B` have no outlines, with `color_table` added."""
    source = harfbuzz.Face(harfbuzz.Blob.from_file_path(OTHER_FONT))
    space_glyph = harfbuzz.Font(source).get_nominal_glyph(ord(" "))
    tables = {tag: source.reference_table(tag).data for tag in source.table_tags}
    groups = [value for code in b"AB" for value in (code, code, space_glyph)]
    tables["cmap"] = struct.pack(">4HI2H9I", 0, 1, 3, 10, 12, 12, 0, 40, 0, 2, *groups)
    document = b'<svg xmlns="http://www.w3.org/2000/svg"/>'
    svg_index = struct.pack(">H2I3H2I", 0, 10, 0, 1, space_glyph, space_glyph, 14, len(document))
    color_tables = {"COLR": struct.pack(">H", 1) + bytes(32), "SVG ": svg_index + document}
    tables[color_table] = color_tables[color_table]
    directory = struct.pack(">I4H", 0x10000, len(tables), 0, 0, 0)
    body = b""
    for tag, data in sorted(tables.items()):
        offset = 12 + 16 * len(tables) + len(body)
        directory += struct.pack(">4s3I", tag.encode(), 0, offset, len(data))
        body += data + bytes(-len(data) % 4)
    path.write_bytes(directory + body)


@pytest.mark.parametrize("color_table", ["COLR", "SVG "])
def test_undrawable_font_falls_back_with_one_warning(
    create_dialogue, tmp_path, caplog, color_table
):
    write_color_font(tmp_path / "vector.ttf", color_table)
    screenshots = []
    for style in (Style(fonts=[tmp_path / "vector.ttf"]), Style()):
        harness, _ = create_dialogue(Say("A BAB", "B"), style=style)
        harness.step(20)
        screenshots.append(capture_pixels(harness))
    assert screenshots[0] == screenshots[1]
    [record] = caplog.records
    assert "cannot draw" in record.message and "vector.ttf" in record.message


def test_built_in_font_has_regional_chinese_forms(create_dialogue):
    harness, _ = create_dialogue(Say("骨直。", cps=math.inf), style=Style(marker=False))
    harness.step(20)
    screenshots = {}
    for language in ("en", "ja", "zh", "zh-CN", "zh-Hant", "zh-TW"):
        harness.game.settings.language = language
        screenshots.setdefault(capture_pixels(harness), []).append(language)
    assert list(screenshots.values()) == [["en", "ja"], ["zh", "zh-CN"], ["zh-Hant", "zh-TW"]]


def test_missing_language_font_raises_in_any_language(create_dialogue):
    harness, _ = create_dialogue(Say("Hi"), style=Style(language_fonts={"ja": "misspelt"}))
    with pytest.raises(FileNotFoundError, match="misspelt"):
        harness.step()
