"""The comparison of a screenshot with a reference image."""

import os
from pathlib import Path

import pygame

from t2sfsm.testing.update_option import UPDATE_FLAG, UPDATE_VARIABLE


def assert_screenshot(
    picture: pygame.Surface,
    path: str | os.PathLike[str],
    *,
    tolerance: int = 0,
    max_pixels: int = 0,
    update: bool = False,
) -> None:
    """Assert that an image matches a reference PNG.

    Args:
        picture: The image to check.
        path: The reference image. A failure writes `NAME.actual.png` and `NAME.diff.png` beside it.
        tolerance: The largest difference in a colour channel that counts as equal.
        max_pixels: The number of pixels that may differ.
        update: Whether to store `picture` as the reference instead of comparing.

    Raises:
        AssertionError: The images differ, or the reference cannot be read.
        ValueError: `tolerance` is out of range, or `path` is not a PNG.
    """
    __tracebackhide__ = True
    if not (isinstance(tolerance, int) and 0 <= tolerance < 255):
        raise ValueError(f"tolerance must be an integer from 0 to 254; got {tolerance!r}.")
    path = Path(path)
    if path.suffix.lower() != ".png":
        raise ValueError(f"path must name a PNG, which is lossless; got {path.name!r}.")
    actual = _flatten_alpha(picture)
    actual_path, diff_path = path.with_suffix(".actual.png"), path.with_suffix(".diff.png")
    actual_path.unlink(missing_ok=True)
    diff_path.unlink(missing_ok=True)
    if update or os.environ.get(UPDATE_VARIABLE) == "1":
        _save_image(actual, path)
        return
    mismatch = _describe_mismatch(actual, path, diff_path, tolerance, max_pixels)
    if mismatch:
        _save_image(actual, actual_path)
        raise AssertionError(f"{mismatch}\nIf {actual_path} is correct, run pytest {UPDATE_FLAG}")


def _describe_mismatch(
    actual: pygame.Surface, path: Path, diff_path: Path, tolerance: int, max_pixels: int
) -> str | None:
    """Return None if the images match. If their pixels differ, also write `diff_path`."""
    if not path.exists():
        return f"There is no {path} yet."
    try:
        expected = _flatten_alpha(pygame.image.load(path))
    except (OSError, pygame.error) as error:
        return f"{path} cannot be read: {error}"
    if expected.size != actual.size:
        return f"The image's size is {actual.size}, and that of {path} is {expected.size}."
    threshold = tolerance + 1
    mask = pygame.mask.from_threshold(actual, 0, (threshold, threshold, threshold, 255), expected)
    mask.invert()
    pixel_count = mask.count()
    if pixel_count <= max_pixels:
        return None
    background = pygame.transform.grayscale(expected)
    background.fill((90, 90, 90), special_flags=pygame.BLEND_RGB_MULT)
    _save_image(mask.to_surface(background, setcolor=(255, 0, 255), unsetcolor=None), diff_path)
    difference = f"{pixel_count:,} pixels differ from {path} by more than {tolerance}."
    return f"{difference} {diff_path} marks them."


def _flatten_alpha(image: pygame.Surface) -> pygame.Surface:
    """Return `image` composited over black."""
    opaque = pygame.Surface(image.size, 0, 32)
    opaque.blit(image, (0, 0))
    return opaque


def _save_image(image: pygame.Surface, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pygame.image.save(image, path)
