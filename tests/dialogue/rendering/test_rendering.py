import math
from itertools import pairwise
from pathlib import Path

import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import Actor, Game, Say, Scene, Style, TextWindow, TypeText, markup
from t2sfsm.dialogue import Bubble, PageWindow
from t2sfsm.game import Assets
from t2sfsm.testing import Harness
from tests.dialogue.helpers import capture_mask, get_bounds

FRAMELESS = Style(background=None, border=None, marker=False)
NOTO = Path("/usr/share/fonts/truetype/noto")


def get_system_font(name):
    if not (NOTO / name).exists():
        pytest.skip(f"{name} is not installed")
    return NOTO / name


def test_window_draws_nothing_before_first_update(create_dialogue):
    harness, _ = create_dialogue(Say("hello"))
    assert capture_mask(harness).count() == 0


def test_typing_never_moves_glyphs(create_dialogue):
    text = "We crossed the northernmost bridge"
    harness, window = create_dialogue(TypeText(text), rect=(0, 0, 240, 140), style=FRAMELESS)
    frames = [harness.step() or capture_mask(harness) for _ in text]
    assert window.lines == ["We crossed the", "northernmost bridge"]
    for earlier, later in pairwise(frames):
        assert earlier.overlap_area(later, (0, 0)) == earlier.count()
    assert frames[0].count() < frames[1].count() < frames[-1].count()


def test_typing_preserves_kerning(create_dialogue):
    harness, _ = create_dialogue(TypeText("AVATAR office"), style=FRAMELESS)
    harness.step(20)
    whole = harness.game.assets.font("Noto Sans", 20).render("AVATAR office", True, "white")
    assert get_bounds(capture_mask(harness)).size == whole.get_bounding_rect().size


def test_fonts_share_baseline(create_dialogue):
    bottoms = set()
    for text in ["H", "HẪ", "H日", markup("H[b]H[/b]")]:
        harness, _ = create_dialogue(TypeText(text), style=FRAMELESS)
        harness.step()
        bottoms.add(get_bounds(capture_mask(harness)).bottom)
    assert len(bottoms) == 1


@pytest.mark.parametrize("before", ["", "あ" * 5])
def test_ruby_is_not_clipped_at_window_edges(create_dialogue, before):
    counts = []
    for padding in (0, 30):
        text = markup("{before}[ruby=とうだい]灯台[/ruby]", before=before)
        rect = 50, 50, 140 + 2 * padding, 200
        harness, window = create_dialogue(
            TypeText(text), rect=rect, style=FRAMELESS.but(padding=padding)
        )
        harness.step(10)
        assert window.lines == [f"{before}灯台"]
        counts.append(capture_mask(harness).count())
    assert counts[0] == counts[1] > 0


def test_default_fonts_cover_european_and_cjk_text(create_dialogue, caplog):
    text = "Żółć Příliš ğış ș Ἀθῆναι ώ Ґїє Ђ 日本語 简体 繁體 한국어 【】♪★→～"
    harness, window = create_dialogue(TypeText(text, cps=math.inf))
    harness.step()
    assert window.visible_text == text
    assert not caplog.records


def test_missing_glyph_is_logged_once(create_dialogue, caplog):
    harness, _ = create_dialogue(TypeText("กก"), TypeText(markup("[b]ก[/b]")))
    harness.step(9)
    [record] = caplog.records
    assert "U+0E01" in record.message
    assert "Style(fonts=" in record.message


def test_color_emoji_scale_to_line_height(create_dialogue, caplog):
    style = FRAMELESS.but(fonts=[get_system_font("NotoColorEmoji.ttf")])
    harness, _ = create_dialogue(TypeText("🍊"), style=style)
    harness.step()
    box = get_bounds(capture_mask(harness))
    red, _, blue, _ = harness.screenshot().get_at(box.center)
    assert 16 <= box.height <= 24
    assert red > blue + 100
    assert not caplog.records


@pytest.mark.parametrize(("font", "text"), [("Arabic", "مرحبا بالعالم"), ("Hebrew", "שלום עולם")])
def test_rtl_text_reveals_from_right(create_dialogue, font, text):
    style = FRAMELESS.but(fonts=[get_system_font(f"NotoSans{font}-Regular.ttf")])
    harness, window = create_dialogue(TypeText(text), style=style)
    boxes = [harness.step(3) or get_bounds(capture_mask(harness)) for _ in range(3)]
    assert boxes[0].left > boxes[1].left > boxes[2].left
    assert {window.rect.right - box.right for box in boxes} <= {16, 17, 18}


@pytest.mark.parametrize(
    "text", ["", "\0", "a\ud800b", "\u200b", "\u200d\ufe0f", "\xad\ufeff", "x" + "\u0301" * 300]
)
def test_control_characters_are_preserved_and_clipped(create_dialogue, text):
    harness, window = create_dialogue(Say(text, text), style=Style(outline=1))
    harness.step(20)
    assert window.visible_text == text
    assert window.rect.contains(get_bounds(capture_mask(harness)))


def test_substituted_value_is_shown_literally(create_dialogue):
    harness, window = create_dialogue(Say(markup("[b]Hi[/b], {name}", name="[/b][i")))
    harness.press("confirm")
    assert window.visible_text == "Hi, [/b][i"


@pytest.mark.parametrize("tag", ["b", "i", "u", "color=#f00", "size=30", "wave", "shake"])
def test_style_tag_changes_rendering(create_dialogue, tag):
    images = []
    for source in (f"[{tag}]Hello[/]", "[unknown]Hello[/]", "Hello"):
        harness, _ = create_dialogue(TypeText(markup(source)))
        harness.step(20)
        images.append(pygame.image.tobytes(harness.screenshot(), "RGB"))
    assert images[0] != images[1] == images[2]


def test_icon_draws_inline_and_is_excluded_from_lines(tmp_path):
    icon = pygame.Surface((8, 8))
    icon.fill("red")
    pygame.image.save(icon, tmp_path / "coin.png")
    window = TextWindow((0, 0, 300, 80), FRAMELESS)
    window.machine.push(TypeText(markup("5 [icon=coin/][icon=coin/] each")))
    harness = Harness(Game(Scene(window), assets=tmp_path))
    harness.step(20)
    red = pygame.mask.from_threshold(harness.screenshot(), "red", (9, 9, 9, 255))
    assert get_bounds(red).size == (46, 23)
    assert window.lines == ["5  each"]


def test_window_draws_portrait_and_nine_slice_frame(create_dialogue):
    face, frame = pygame.Surface((40, 40)), pygame.Surface((9, 9))
    face.fill("green")
    frame.fill("red")
    frame.fill("blue", (3, 3, 3, 3))
    harness, _ = create_dialogue(
        Say("hi"), rect=(0, 0, 300, 100), style=Style(frame=frame, portrait=face)
    )
    harness.step(20)
    colors = [harness.screenshot().get_at(at) for at in [(150, 2), (150, 3), (30, 50)]]
    assert colors == [*map(pygame.Color, ("red", "blue", "green"))]


@pytest.mark.parametrize("content", [None, b"not a font"])
def test_invalid_font_raises_os_error(create_dialogue, tmp_path, content):
    if content:
        (tmp_path / "f.ttf").write_bytes(content)
    harness, _ = create_dialogue(Say("hi"), style=Style(fonts=[tmp_path / "f.ttf"]))
    with pytest.raises(OSError, match=r"Cannot load the font .*f\.ttf.*Replace it"):
        harness.step()


def test_invalid_color_tag_raises_at_line_start(create_dialogue):
    harness, _ = create_dialogue(Say(markup("a [color=reed]b[/color]")))
    with pytest.raises(ValueError, match="at character 3: 'reed' is not a colour"):
        harness.step()


def test_text_draws_after_pygame_quit(create_dialogue):
    harness, _ = create_dialogue(Say("hello"), style=FRAMELESS)
    harness.step(9)
    before = capture_mask(harness).count()
    pygame.quit()
    assert capture_mask(harness).count() == before


def test_page_window_accumulates_until_full():
    window = PageWindow((0, 0, 300, 100))
    window.machine.push_all([Say("one"), Say("two", "Bo"), Say("three")])
    harness = Harness(window)
    harness.step(9)
    harness.press("confirm")
    assert (window.lines, window.visible_text) == (["one", "Bo  two"], "one\nBo  t")
    harness.step(9)
    harness.press("confirm")
    assert window.lines == ["three"]


def test_bubble_follows_actor():
    actor = Actor()
    actor.rect = pygame.Rect(200, 200, 20, 20)
    bubble = Bubble(actor)
    actor.machine.push(TypeText("Hello", window=bubble))
    harness = Harness(Scene(actor, bubble))
    harness.step(20)
    before = get_bounds(capture_mask(harness))
    actor.rect.x += 50
    assert get_bounds(capture_mask(harness)) == before.move(50, 0)
    assert before.width < 100
    assert before.bottom <= actor.rect.top


ASSETS = Assets()


@settings(max_examples=60)
@given(
    st.text(st.sampled_from("aW j\n、あ\u0301") | st.characters(), max_size=60),
    st.integers(1, 300),
    st.integers(1, 120),
)
def test_pages_cover_text_and_stay_inside_window(text, width, height):
    window = TextWindow((20, 20, width, height), Style(outline=2, cps=math.inf))
    window.machine.push(Say(text))
    harness, read = Harness(Game(Scene(window), size=(340, 160), assets=ASSETS)), ""
    harness.step()
    while not window.machine.is_idle():
        read += window.visible_text
        image = harness.screenshot()
        image.fill("black", window.rect)
        assert not any(pygame.image.tobytes(image, "RGB").strip(b"\0"))
        harness.press("confirm")
    assert read == text
