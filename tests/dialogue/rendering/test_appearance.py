"""Colours, outlines, frames and other visual details."""

import math
import os
from itertools import pairwise

import pygame
import pytest

from t2sfsm import Actor, Ask, Option, Say, Scene, Style, TypeText, markup
from t2sfsm.dialogue import Bubble, PageWindow
from t2sfsm.dialogue.fonts.faces import sanitize_text
from t2sfsm.testing import Harness
from tests.dialogue.helpers import capture_mask, get_bounds

FRAMELESS = Style(background=None, border=None, marker=False, cps=math.inf)
ARABIC = "/usr/share/fonts/truetype/noto/NotoSansArabic-Regular.ttf"


def get_max_channel(harness, rect=(0, 0, 640, 480)):
    return max(pygame.image.tobytes(harness.screenshot().subsurface(rect), "RGB"))


@pytest.mark.parametrize("text", ["Bribe", markup("[color=white][u]Bribe[/]")])
@pytest.mark.parametrize("outline", [0, 1])
def test_disabled_option_is_dimmed(create_dialogue, text, outline):
    options = ["Trade", text, Option(text, enabled=False)]
    harness, window = create_dialogue(Ask("", options), style=FRAMELESS.but(outline=outline))
    harness.step()
    _, enabled, disabled = (row for _, row in window.passage.prompt.get_layout(window).rows)
    assert 60 < get_max_channel(harness, disabled) < get_max_channel(harness, enabled) / 2


@pytest.mark.parametrize(
    ("source", "changes"),
    [
        ("[color=#ffffff80]HH[/]", {}),
        ("HH", {"color": "#ffffff80"}),
        ("HH", {"color": "black", "shadow": (4, 4), "shadow_color": "#ffffff80"}),
        ("HH", {"color": "black", "outline": 2, "outline_color": "#ffffff80"}),
    ],
)
def test_text_colors_apply_alpha(create_dialogue, source, changes):
    harness, _ = create_dialogue(Say(markup(source)), style=FRAMELESS.but(**changes))
    harness.step()
    assert 110 < get_max_channel(harness) < 135


def test_outline_never_covers_adjacent_glyph(create_dialogue):
    counts = []
    for outline in (0, 5):
        style = FRAMELESS.but(color="white", outline=outline)
        harness, _ = create_dialogue(Say(markup("H[color=#fff]H[/color]H")), style=style)
        harness.step()
        counts.append(pygame.mask.from_threshold(harness.screenshot(), "white", (9,) * 4).count())
    assert counts[0] == counts[1] > 0


def test_synthetic_bold_does_not_fill_kanji(create_dialogue):
    weights = []
    for source in ("鬱蒼", "[b]鬱蒼[/b]"):
        harness, _ = create_dialogue(Say(markup(source)), style=FRAMELESS)
        harness.step()
        weights.append(sum(pygame.image.tobytes(harness.screenshot(), "RGB")))
    assert 1.3 < weights[1] / weights[0] < 1.8


@pytest.mark.skipif(not os.path.exists(ARABIC), reason="needs an Arabic font")
def test_arabic_reveal_is_monotonic(create_dialogue):
    text = "مرحبا بالعالم سيبستيان لا سلام"
    harness, _ = create_dialogue(TypeText(text), style=FRAMELESS.but(fonts=[ARABIC], cps=None))
    counts = [harness.step() or capture_mask(harness).count() for _ in text]
    assert all(earlier <= later for earlier, later in pairwise(counts))


def test_sanitize_text_fast_path_matches_slow_path():
    for character in map(chr, range(0x20, 0x10000, 3)):
        text = "あ" + character * 17
        assert sanitize_text(text) == sanitize_text("\0" + text)  # a NUL forces the slow path


def test_space_does_not_reveal_next_glyph(create_dialogue):
    harness, _ = create_dialogue(TypeText("office jif"), style=FRAMELESS.but(cps=None))
    harness.step(6)
    before = capture_mask(harness).count()
    harness.step()
    assert capture_mask(harness).count() == before


@pytest.mark.parametrize("size", [(600, 50), (600, 20), (60, 40), (5, 5), (300, 140)])
@pytest.mark.parametrize("padding", [0, 16])
def test_name_stays_inside_window(create_dialogue, size, padding):
    style = Style(padding=padding, name_plate="navy", outline=2)
    harness, window = create_dialogue(Say("Hello", "Mira"), rect=((20, 100), size), style=style)
    harness.step(20)
    assert window.rect.contains(get_bounds(capture_mask(harness)))


def test_one_line_window_puts_name_before_text(create_dialogue):
    style = FRAMELESS.but(color="#0f0", name_color="#f00")
    harness, _ = create_dialogue(Say("Hello", "Mira"), rect=(0, 0, 600, 50), style=style)
    harness.step()
    name, text = (
        get_bounds(pygame.mask.from_threshold(harness.screenshot(), color, (99,) * 4))
        for color in ("red", "green")
    )
    assert (name.right < text.left, name.bottom) == (True, text.bottom)


@pytest.mark.parametrize("depth", [16, 24, 32])
def test_frame_blend_is_independent_of_surface_depth(create_dialogue, depth):
    harness, _ = create_dialogue(Say(""), style=Style(marker=False))
    harness.step(20)
    plain = pygame.Surface((640, 480), 0, depth)
    with_alpha = pygame.Surface((640, 480), pygame.SRCALPHA)
    for surface in (plain, with_alpha):
        surface.fill("white")
        harness.game.draw(surface)
    result = pygame.Surface((640, 480), 0, 32)
    result.blit(plain, (0, 0))
    tolerance = (12 if depth == 16 else 3,) * 3 + (255,)
    matching_pixels = pygame.mask.from_threshold(result, 0, tolerance, with_alpha)
    assert matching_pixels.count() == 640 * 480


def create_bubble(rect, line, **style):
    actor = Actor()
    actor.rect = pygame.Rect(rect)
    bubble = Bubble(actor, Style(cps=math.inf, marker=False, **style))
    bubble.machine.push(line)
    harness = Harness(Scene(actor, bubble))
    harness.step(20)
    return harness


def test_bubble_flips_below_speaker_at_screen_top():
    assert get_bounds(capture_mask(create_bubble((100, 5, 30, 40), Say("Hi", "Bo")))).top in range(
        45, 50
    )


@pytest.mark.parametrize("align", ["center", "right"])
def test_bubble_shrinks_with_any_alignment(align):
    line, bare = Say("Hello there\nyou", "Bo"), {"background": None, "border": None}
    for style in ({}, bare):
        left, other = (
            get_bounds(capture_mask(create_bubble((300, 300, 30, 40), line, align=side, **style)))
            for side in ("left", align)
        )
        assert abs(left.left - other.left) <= 2  # a letter's side bearing
        assert abs(left.right - other.right) <= 2


@pytest.mark.parametrize("earlier", [0, 9, 14])
def test_options_do_not_cover_full_screen_question(earlier):
    window = PageWindow((0, 0, 640, 480), Style(cps=math.inf))
    window.machine.push(Ask("line\n" * earlier + "Well?", [*"abcdefghijklmnop"]))
    harness = Harness(window)
    harness.step(2)
    question = pygame.Rect(0, 12 + 29 * earlier, 640, 27)
    assert window.lines[-1] == "Well?"
    assert not window.passage.prompt.get_layout(window).rect.colliderect(question)


def test_backlog_draws_only_visible_lines(create_dialogue):
    class BlitCountingSurface(pygame.Surface):
        blit_count = 0

        def blit(self, *arguments):
            self.blit_count += 1
            return super().blit(*arguments)

    harness, _ = create_dialogue(Say("hello\n" * 1000))
    harness.press("backlog")
    harness.step(2)
    surface = BlitCountingSurface((640, 480))
    harness.game.draw(surface)
    assert 13 < surface.blit_count < 25


@pytest.mark.skipif(not os.path.isdir("/proc/self/fd"), reason="counts open files as Linux does")
def test_open_font_count_is_bounded(create_dialogue):
    before = len(os.listdir("/proc/self/fd"))
    text = markup("".join(f"[size={size}]a[/size]" for size in range(1, 101)))
    harness, window = create_dialogue(Say(text), rect=(0, 0, 9000, 200), style=FRAMELESS)
    harness.step()
    assert window.lines == ["a" * 100]
    assert len(os.listdir("/proc/self/fd")) < before + 80


@pytest.mark.parametrize(
    "change", [{"outline": -1}, {"outline": 1.5}, {"radius": -9}, {"shadow": 2}, {"marker": None}]
)
def test_style_rejects_invalid_shape_fields(change):
    with pytest.raises(ValueError, match=f"^{next(iter(change))} must be .*; got "):
        Style(**change)


def test_radius_is_clamped_to_half_height(create_dialogue):
    harness, window = create_dialogue(Say("hi"), style=Style(radius=9999))
    harness.step(20)
    mask = capture_mask(harness)
    assert get_bounds(mask) == window.rect
    assert not mask.get_at(window.rect.move(15, 15).topleft)
