import weakref

import pygame
import pytest

from t2sfsm import Game, Scene
from t2sfsm.game import Assets
from t2sfsm.game.assets import loader
from t2sfsm.saving import compute_image_digest


@pytest.fixture
def game(tmp_path):
    (tmp_path / "people").mkdir()
    image = pygame.Surface((2, 1), pygame.SRCALPHA)
    image.set_at((0, 0), (10, 20, 30, 40))
    pygame.image.save(image, tmp_path / "people" / "hero.png")
    (tmp_path / "bell.wav").touch()
    pygame.quit()
    yield Game(Scene(), assets=tmp_path)
    pygame.quit()


def test_image_is_cached_and_needs_no_display(game):
    image = game.assets.image("people/hero")
    assert image is game.assets.image("people/hero")
    assert image.get_at((0, 0)) == (10, 20, 30, 40)


def test_missing_asset_error_suggests_similar_name(game):
    with pytest.raises(FileNotFoundError, match="Did you mean 'people/hero'"):
        game.assets.image("people/hreo")
    with pytest.raises(FileNotFoundError, match="Did you mean 'bell'"):
        game.audio.play("bel")


@pytest.mark.parametrize("name", ["../x", "/x", "a/../../x", "..\\x", "C:x"])
def test_image_rejects_name_outside_directory(game, name):
    with pytest.raises(ValueError, match="outside"):
        game.assets.image(name)


def test_corrupt_image_error_names_file(game, tmp_path):
    (tmp_path / "bad.png").write_text("text")
    with pytest.raises(OSError, match=r"Cannot load the image .*bad\.png"):
        game.assets.image("bad")


def test_read_image_size_decodes_only_invalid_header(game, tmp_path):
    assert game.assets.read_image_size("people/hero") == (2, 1)
    assert game.assets.get_digest("people/hero") is None
    (tmp_path / "bad.png").write_text("text")
    with pytest.raises(OSError, match=r"Cannot load the image .*bad\.png"):
        game.assets.read_image_size("bad")
    with pytest.raises(FileNotFoundError, match="Did you mean"):
        game.assets.read_image_size("people/hreo")


def test_font_outside_directory_has_no_key(game):
    path = str(game.assets.get_font_path("Noto Sans"))
    assert game.assets.get_key(game.assets.font(path)) is None
    with pytest.raises(ValueError, match="outside"):
        game.assets.load("font", path, 20)


def test_lookup_prefers_exact_letter_case(tmp_path):
    def write_image(name, width):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        pygame.image.save(pygame.Surface((width, 1)), tmp_path / name)

    assets = Assets(tmp_path)
    write_image("Cast/Hero.Png", 1)
    write_image("Cast/Cat.png", 2)
    write_image("Cast/cat.bmp", 3)
    names = "cast/hero", "CAST\\HERO.PNG", "Cast/Cat", "Cast/cat"
    assert [assets.image(name).width for name in names] == [1, 1, 2, 3]
    write_image("Rene\u0301.png", 4)  # in macOS's normal form, and newer than the index
    assert assets.image("ren\u00e9").width == 4


def test_empty_font_error_names_file(tmp_path):
    (tmp_path / "title.ttf").touch()
    with pytest.raises(OSError, match=r"title\.ttf"):
        Assets(tmp_path).font("title")


def test_eviction_retains_referenced_and_modified_images(tmp_path, monkeypatch):
    monkeypatch.setattr(loader, "_IMAGE_BUDGET_BYTES", 16 * 8 * 8 * 4)  # 16 images
    for index in range(30):
        pygame.image.save(pygame.Surface((8, 8)), tmp_path / f"{index}.png")
    assets = Assets(tmp_path)
    referenced = assets.image("0")
    assets.image("1").set_at((0, 0), "red")
    subsurface = assets.image("2").subsurface(0, 0, 1, 1)
    references = [weakref.ref(assets.image(str(index))) for index in range(3, 30)]
    assert [reference() is not None for reference in references] == [False] * 14 + [True] * 13
    assert assets.image("0") is referenced
    assert assets.image("1").get_at((0, 0)) == pygame.Color("red")
    assert assets.image("2") is subsurface.get_parent()
    assert assets.get_key(assets.image("3")) == ("image", "3")


def test_alpha_image_equals_blit_onto_transparent_surface(game, tmp_path):
    pixels = bytes(value for alpha in range(256) for value in (alpha ^ 90, 200, 7, alpha))
    pygame.image.save(pygame.image.frombytes(pixels, (16, 16), "RGBA"), tmp_path / "glass.png")
    expected = pygame.Surface((16, 16), pygame.SRCALPHA, 32)
    expected.blit(pygame.image.load(tmp_path / "glass.png"))
    pygame.quit()
    assert compute_image_digest(game.assets.image("glass")) == compute_image_digest(expected)
