"""Scripts, directions and font styles, against what SDL draws given the script and font."""

import math
import shutil
from pathlib import Path

import pygame
import pygame.freetype
import pytest

from t2sfsm import Style, TypeText, markup
from t2sfsm.game.assets.loader import BUILT_IN_FONTS

FRAMELESS = Style(background=None, border=None, marker=False, size=32)
DEJAVU = Path("/usr/share/fonts/truetype/dejavu")


def crop_alpha(image):
    part = image.subsurface(image.get_bounding_rect())
    return part.size, pygame.image.tobytes(part, "RGBA")[3::4]


@pytest.fixture
def render_markup(create_dialogue):
    def draw(source, *fonts):
        harness, window = create_dialogue(
            TypeText(markup(source), cps=math.inf), style=FRAMELESS.but(fonts=fonts)
        )
        harness.step()
        image = pygame.Surface(harness.game.size, pygame.SRCALPHA)
        window.draw(image)
        return crop_alpha(image)

    return draw


def render_with_sdl(path, text, script="Latn"):
    font = pygame.Font(path, FRAMELESS.size)
    font.set_script(script)
    return crop_alpha(font.render(text, True, "white"))


@pytest.mark.parametrize("text", ["किताब", "क्षत्रिय, धर्म।", "12 हिन्दी"])
def test_devanagari_is_shaped(render_markup, text):
    noto = BUILT_IN_FONTS["Noto Sans"]
    assert render_markup(text) == render_with_sdl(noto, text, "Deva") != render_with_sdl(noto, text)


def test_line_splits_into_script_runs(create_dialogue):
    harness, window = create_dialogue(TypeText("Read किताब, Юля."))
    harness.step()
    pieces = window.get_view().page.lines[0].pieces
    assert [piece.text for piece in pieces] == ["Read ", "किताब, ", "Юля."]


@pytest.mark.parametrize("letter", "mЖ")
def test_variable_font_bold_uses_weight_axis(render_markup, letter):
    size, alphas = render_markup(f"[b]{letter}[/b]")
    pygame.freetype.init()
    named_bold = pygame.freetype.Font(
        BUILT_IN_FONTS["Noto Sans"], FRAMELESS.size, font_index=7 << 16
    )
    assert named_bold.style_name == "Bold"
    real_size, real_alphas = crop_alpha(named_bold.render(letter, "white")[0])
    assert size == pytest.approx(real_size, abs=1)
    assert sum(alphas) == pytest.approx(sum(real_alphas), rel=0.05)
    assert sum(alphas) > 1.3 * sum(render_markup(letter)[1])


@pytest.mark.skipif(not DEJAVU.is_dir(), reason="needs the DejaVu fonts")
def test_bold_file_is_found_by_family_name(render_markup, tmp_path):
    regular = shutil.copy(DEJAVU / "DejaVuSans.ttf", tmp_path / "本文.ttf")
    shutil.copy(DEJAVU / "DejaVuSerif-Bold.ttf", tmp_path / "another family.ttf")
    (tmp_path / "broken.ttf").write_bytes(b"not a font")
    synthesized = render_markup("[b]Harbour[/b]", regular)
    bold = shutil.copy(DEJAVU / "DejaVuSans-Bold.ttf", tmp_path / "heavy.ttf")
    assert (
        render_markup("[b]Harbour[/b]", regular) == render_with_sdl(bold, "Harbour") != synthesized
    )
    assert render_markup("Harbour", regular) == render_with_sdl(regular, "Harbour")
    assert render_markup("[b]Harbour[/b]", bold) == render_with_sdl(bold, "Harbour")


@pytest.mark.parametrize("size", [13, 20, 33])
def test_full_width_prefix_widths_match_sdl(create_dialogue, size):
    text = "連絡船はまた遅れていたので、「アイスティー」を…"
    harness, window = create_dialogue(
        TypeText(text), rect=(0, 0, 2000, 99), style=FRAMELESS.but(size=size)
    )
    harness.step()
    (piece,) = window.get_view().page.lines[0].pieces
    measured = [piece.face.measure_width(text[:length], False) for length in range(1, len(text))]
    overhang = max(1, size // 16)  # SDL also counts ink that reaches under the next glyph
    quick = piece.face.compute_prefix_widths(text, piece.width)
    assert quick == pytest.approx(measured, abs=overhang)
