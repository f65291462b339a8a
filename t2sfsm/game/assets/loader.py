"""Loads images, sounds and fonts by name, and caches them."""

import os
import weakref
from collections.abc import Callable, Iterable
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, cast

import fontpkg_noto_sans
import noto_cjk_sans_jp_regular
import pygame
lazy import imagesize

from t2sfsm.game.assets.decoding import count_bytes, decode_file, decode_font, decode_image
from t2sfsm.game.assets.image_prefetch import ImageDecoder, ImagePrefetcher
from t2sfsm.game.assets.locator import ASSET_SUFFIXES, find_file, list_stems
from t2sfsm.game.assets.prefetch import PrefetchJob, PrefetchQueue
from t2sfsm.saving import compute_image_digest

type FontName = str | os.PathLike[str]
type ImageCallback = Callable[[str, pygame.Surface], object]

_NOTO_SANS_DIRECTORY = Path(fontpkg_noto_sans.ROOT) / "files"
BUILT_IN_FONTS = frozendict(
    {
        "Noto Sans": _NOTO_SANS_DIRECTORY / "NotoSans[wdth,wght].ttf",
        "Noto Sans Italic": _NOTO_SANS_DIRECTORY / "NotoSans-Italic[wdth,wght].ttf",
        "Noto Sans CJK": Path(noto_cjk_sans_jp_regular.FONT_PATH),
    }
)
_IMAGE_BUDGET_BYTES = 256 << 20  # About thirty backgrounds at 1920x1080.
_MAX_COMPARISON_COUNT = 10_000  # For all suggestions together; one comparison takes 30 µs.
_MAX_EVICTION_ATTEMPTS = 8  # For each load, so that loading many images takes linear time.


class Assets:
    """Loads images, sounds and fonts by name, and caches each on first use.

    A name is a path relative to `folder`, with `/` as separator and an optional suffix. If no file
    matches exactly, one that differs in letter case is used.

    Every caller gets the same object, and saves refer to it by name. Copy an image before you
    modify it, unless the change is meant for all its users. Above 256 MB, the oldest images that
    are unreferenced and unmodified are evicted, and are reloaded on demand.

    Once a game that is being drawn has used a file in `folder`, its other images are prefetched,
    smallest first, up to 64 MB. Images of more than 2048 by 2048 pixels are not.
    """

    def __init__(self, folder: str | os.PathLike[str] = "assets") -> None:
        self.folder = Path(folder).absolute()
        self.generation = object()
        """Replaced when pygame quits, which invalidates fonts and sounds."""
        self.prefetch_queue = PrefetchQueue()
        self._prefetcher = ImagePrefetcher()
        self._comparison_count = 0
        self._paths: dict[tuple[str, str], Path] = {}
        self._images: dict[str, pygame.Surface] = {}  # In eviction order.
        self._image_digests: dict[str, str] = {}
        self._image_byte_count = 0
        self._session_cache: dict[tuple[Any, ...], object] = {}
        self._keys_by_id: dict[int, tuple[Any, ...]] = {}

    # Images

    def image(self, name: str) -> pygame.Surface:
        """Return the shared image, in the format that draws fastest. It needs no display.

        Raises:
            FileNotFoundError: No image file matches `name`.
            OSError: The file cannot be decoded.
        """
        image = self._images.get(name)
        if image is None:
            image = self._images[name] = self.read_image(name)
            self._keys_by_id[id(image)] = "image", name
            self._image_digests[name] = compute_image_digest(image)
            self._image_byte_count += count_bytes(image)
            for oldest_name in [*islice(self._images, _MAX_EVICTION_ATTEMPTS)]:
                if self._image_byte_count > _IMAGE_BUDGET_BYTES:
                    self._evict_if_unused(oldest_name)
        return image

    def _evict_if_unused(self, name: str) -> None:
        """Evict an image, or requeue it as the newest if it is modified or referenced."""
        image: Any = self._images.pop(name)
        image_id, byte_count = id(image), count_bytes(image)
        if compute_image_digest(image) == self._image_digests[name]:
            reference = weakref.ref(image)
            del image
            image = reference()
        if image is not None:
            self._images[name] = image
            return
        del self._keys_by_id[image_id], self._image_digests[name]
        self._image_byte_count -= byte_count

    def read_image(self, name: str) -> pygame.Surface:
        """Return a new, unshared copy of the image in the file."""
        return self._prefetcher.consume(self.get_path("image", name))

    def read_image_size(self, name: str) -> tuple[int, int]:
        """Return the size of an image from its file's header, without decoding it.

        If there is no valid header, it calls `image`, and raises as that does.
        """
        path = self.find_path("image", name)
        if path is not None and name not in self._images:
            width, height = imagesize.get(path, exif_rotation=False)  # SDL ignores EXIF.
            if width > 0 and height > 0:
                return width, height
        return self.image(name).size

    def get_digest(self, name: str) -> str | None:
        """Return the digest that an image had when loaded, or None if it is not loaded."""
        return self._image_digests.get(name)

    def prefetch_images(self, names: Iterable[str], on_decoded: ImageCallback) -> PrefetchJob:
        """Return a job that prefetches `names`, and not the whole directory, up to 256 MB.

        Args:
            names: The images in order of need. Missing ones are ignored.
            on_decoded: Called on the worker thread with each name and image.
        """

        def decode(name: str, path: Path) -> pygame.Surface:
            image = decode_image(path)
            on_decoded(name, image)
            return image

        paths = {}
        for name in names:
            with suppress(OSError, ValueError):  # `image` raises the error later.
                paths[name] = self.find_path("image", name)
            yield None
        decoders: dict[Path, ImageDecoder] = {}
        for name, path in paths.items():  # Frames have run since, and may have loaded some.
            if path and name not in self._images:
                decoders[path] = partial(decode, name)
        yield from self._prefetcher.prefetch(decoders, _IMAGE_BUDGET_BYTES)

    def cancel_prefetch(self) -> None:
        """Discard the prefetched images, and wait for the one that is being decoded."""
        self._prefetcher.cancel()

    # Fonts and sounds

    def font(self, name: FontName = "Noto Sans CJK", size: int = 20) -> pygame.Font:
        """Return the shared font.

        Args:
            name: An asset name, an absolute path, `"Noto Sans"` or `"Noto Sans CJK"`.
            size: The height in pixels.
        """
        key = "font", os.fspath(name), size
        return self.get_or_create(key, partial(self.open_font, name, size))

    def open_font(self, name: FontName, size: int) -> pygame.Font:
        """Return a new, unshared font, whose style the caller may change."""
        return decode_file("font", self.get_font_path(name), partial(decode_font, size=size))

    def sound(self, name: str) -> pygame.Sound:
        """Return the shared sound. It requires the mixer, unlike `context.audio.play`."""
        return self.get_or_create(("sound", name), partial(self.read_sound, name))

    def read_sound(self, name: str) -> pygame.Sound:
        """Return a new, unshared copy of the sound in the file."""
        return decode_file("sound", self.get_path("sound", name), pygame.Sound)

    def get_or_create[T](self, key: tuple[Any, ...], factory: Callable[[], T]) -> T:
        """Return the result of `factory`, cached under `key` until pygame quits."""
        if key not in self._session_cache:
            if not self._session_cache:
                pygame.register_quit(partial(_end_session, weakref.ref(self)))
            value = self._session_cache[key] = factory()
            if key[0] in ASSET_SUFFIXES and not os.path.isabs(key[1]):  # A path is not portable.
                self._keys_by_id[id(value)] = key
        return cast("T", self._session_cache[key])

    # Paths and keys

    def get_path(self, kind: str, name: str) -> Path:
        """Return the file of an `"image"`, `"sound"` or `"font"`.

        Raises:
            FileNotFoundError: No file matches `name`.
            ValueError: `name` is outside the asset directory.
        """
        path = self.find_path(kind, name)
        if path is not None:
            return path
        hint = "Add the file, or check the asset directory."
        if self._comparison_count < _MAX_COMPARISON_COUNT:
            parent, separator, stem = name.rpartition("/")
            candidates = list_stems(self.folder / parent, kind)
            self._comparison_count += len(candidates)
            for match in get_close_matches(stem, candidates, 1, 0.5):
                hint = f"Did you mean {parent + separator + match!r}?"
        raise FileNotFoundError(f"There is no {kind} {name!r} in {self.folder}. {hint}")

    def find_path(self, kind: str, name: str) -> Path | None:
        """Return the same as `get_path`, but None for a missing file."""
        path = self._paths.get((kind, name)) or find_file(self.folder, kind, name)
        if path is not None:
            if not self._paths:
                job = self._prefetcher.prefetch_directory(self.folder, self._paths.values())
                self.prefetch_queue.add(job)
            self._paths[kind, name] = path
        return path

    def get_font_path(self, name: FontName) -> Path:
        """Return the file of a built-in font, of a font asset, or of an absolute path."""
        path = BUILT_IN_FONTS.get(os.fspath(name), Path(name))
        if path.is_absolute():
            return path
        return self.get_path("font", os.fspath(name))

    def get_key(self, asset: object) -> tuple[Any, ...] | None:
        """Return the arguments for which `load` returns `asset`, or None."""
        return self._keys_by_id.get(id(asset))

    def load(self, kind: str, name: str, *arguments: Any) -> object:
        """Return an `"image"`, `"sound"` or `"font"`. An absolute `name` raises `ValueError`."""
        if os.path.isabs(name):
            raise ValueError(f"The {kind} {name!r} is outside {self.folder}.")
        loaders: dict[str, Any] = {"image": self.image, "sound": self.sound, "font": self.font}
        return loaders[kind](name, *arguments)


def _end_session(reference: weakref.ref[Assets]) -> None:
    assets = reference()
    if assets is not None:
        assets.generation = object()
        for value in assets._session_cache.values():
            assets._keys_by_id.pop(id(value), None)
        assets._session_cache.clear()
