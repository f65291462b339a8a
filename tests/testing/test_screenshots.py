import pygame
import pytest

from t2sfsm.testing import assert_screenshot


def make_image(*colors, size=(8, 8)):
    surface = pygame.Surface(size)
    surface.fill((100, 100, 100))
    for x, color in enumerate(colors):
        surface.set_at((x, 0), color)
    return surface


@pytest.fixture
def reference_path(tmp_path, monkeypatch):
    monkeypatch.delenv("T2SFSM_UPDATE_SCREENSHOTS", raising=False)
    path = tmp_path / "shots" / "a.png"
    assert_screenshot(make_image(), path, update=True)
    return path


@pytest.mark.parametrize("color", [(103, 100, 100), (100, 97, 100), (100, 100, 103)])
def test_assert_screenshot_applies_tolerance_to_each_channel(reference_path, color):
    assert_screenshot(make_image(color), reference_path, tolerance=3)
    assert_screenshot(make_image(color), reference_path, max_pixels=1)
    with pytest.raises(AssertionError, match="1 pixels differ"):
        assert_screenshot(make_image(color), reference_path, tolerance=2)


def test_assert_screenshot_writes_actual_and_diff_until_pass(reference_path):
    with pytest.raises(AssertionError, match="--t2sfsm-update"):
        assert_screenshot(make_image("red"), reference_path)
    assert pygame.image.load(reference_path.with_name("a.actual.png")).get_at(
        (0, 0)
    ) == pygame.Color("red")
    diff = pygame.image.load(reference_path.with_name("a.diff.png"))
    assert diff.get_at((0, 0)) == pygame.Color("magenta") != diff.get_at((1, 0))
    assert_screenshot(make_image(), reference_path)
    assert [*reference_path.parent.iterdir()] == [reference_path]


def test_assert_screenshot_fails_on_unusable_reference(reference_path):
    with pytest.raises(AssertionError, match=r"size is \(4, 4\)"):
        assert_screenshot(make_image(size=(4, 4)), reference_path)
    reference_path.write_text("version https://git-lfs")
    with pytest.raises(AssertionError, match="cannot be read"):
        assert_screenshot(make_image(), reference_path)
    reference_path.unlink()
    with pytest.raises(AssertionError, match="There is no"):
        assert_screenshot(make_image(), reference_path)
    assert not reference_path.exists()


def test_assert_screenshot_rejects_invalid_arguments(reference_path):
    with pytest.raises(ValueError, match="PNG"):
        assert_screenshot(make_image(), reference_path.with_suffix(".jpg"))
    with pytest.raises(ValueError, match="0 to 254"):
        assert_screenshot(make_image(), reference_path, tolerance=0.01)
