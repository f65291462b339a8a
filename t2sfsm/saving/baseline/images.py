"""Images in saves. An image is identified by the digest of its pixels."""

import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Protocol
from weakref import WeakValueDictionary

import pygame
from pygame import Surface

from t2sfsm.files import write_atomically
from t2sfsm.registry import SaveError
from t2sfsm.saving.baseline.record import UndoLog
from t2sfsm.saving.codec.kinds import pixels
from t2sfsm.saving.codec.kinds.base import Blob
from t2sfsm.saving.storage.files import lock_directory

MAX_INLINE_IMAGE_BYTES = 128 * 128 * 4
"""A start-up image that uses more memory is stored in the save directory, not in each save."""
MAX_INLINE_TOTAL_BYTES = 64_000
"""So are smaller ones, once their compressed sizes add up to this."""
_UNUSED_IMAGE_LIFETIME_SECONDS = 24 * 3600  # Another process may be about to write a save.
_DIGEST_PATTERN = re.compile(r"[0-9a-f]{16}")

# Unmodified copies of start-up images, by digest. The games of one process share them.
_shared_copies: WeakValueDictionary[str, Surface] = WeakValueDictionary()


class ImageAssets(Protocol):
    """The members of `game.assets` that saves use."""

    folder: Path

    def get_key(self, asset: object) -> tuple[Any, ...] | None: ...
    def load(self, kind: str, name: str, *arguments: Any) -> object: ...
    def image(self, name: str) -> Surface: ...
    def read_image(self, name: str) -> Surface: ...
    def get_digest(self, name: str) -> str | None: ...


class Images:
    """The images of one start-up, and the encoding of any image in a snapshot."""

    def __init__(self, assets: ImageAssets, get_directory: Callable[[], Path | None]) -> None:
        self.initial_digests: dict[int, str] = {}
        """The start-up digest of each image that is not an unmodified asset, by id."""
        self.by_initial_digest: dict[str, list[Surface]] = defaultdict(list)
        self._assets = assets
        self._get_directory = get_directory
        self._copies: dict[str, Surface] = {}  # of start-up images, and of loaded stored images
        self._encoded: dict[str, Blob] = {}  # from the latest snapshot

    def add(self, images: Iterable[Surface]) -> None:
        """Record the current pixels of `images` as their start-up pixels."""
        compute_digest = pixels.create_batch_digester()
        for image in images:
            if id(image) in self.initial_digests or _is_display(image):
                continue
            digest = compute_digest(image)
            if not self._is_unmodified_asset(image, digest):
                self.initial_digests[id(image)] = digest
                self.by_initial_digest[digest].append(image)
                self._retain_copy(digest, image)

    def _retain_copy(self, digest: str, image: Surface) -> None:
        if digest not in self._copies:
            self._copies[digest] = _shared_copies.get(digest) or image.copy()
            _shared_copies[digest] = self._copies[digest]

    def _is_unmodified_asset(self, image: Surface, digest: str) -> bool:
        key = self._assets.get_key(image)
        return key is not None and self._assets.get_digest(key[1]) in (digest, None)

    def encode(self, images: list[Surface]) -> Iterator[tuple[str, Sequence[Any]]]:
        """Yield the block type and values for each of `images`."""
        compute_digest = pixels.create_batch_digester()
        for image in images:
            if _is_display(image):
                yield "screen", ()
            elif image.get_parent() is not None and id(image) not in self.initial_digests:
                yield pixels.SUBSURFACE.name, tuple(pixels.SUBSURFACE.get_parts(image))
            else:
                digest, key = compute_digest(image), self._assets.get_key(image)
                if key and self._is_unmodified_asset(image, digest):
                    yield "image", (key[1],)
                else:
                    yield "picture", (digest, key and key[1])

    def capture(
        self, images: dict[str, Surface], *, portable: bool
    ) -> Callable[[], dict[str, str]]:
        """Copy the pixels of `images`, which are keyed by digest.

        Returns:
            A function for any thread, which returns the text of the images that the snapshot must
            contain. With `portable`, it writes the others to the save directory.
        """
        encoded = {
            digest: self._encoded.get(digest) or pixels.encode_image(image)
            for digest, image in images.items()
            if digest not in self._copies
        }
        self._encoded = encoded
        digests, directory = list(images), self._get_directory()

        def write() -> dict[str, str]:
            texts = self._inline_texts | {digest: image.text for digest, image in encoded.items()}
            if portable and directory is not None:
                self._store(directory, set(digests) - texts.keys())
            return {digest: texts[digest] for digest in digests if digest in texts}

        return write

    @cached_property
    def _inline_texts(self) -> dict[str, str]:
        sizes = {digest: _get_size(self._copies[digest]) for digest in list(self.by_initial_digest)}
        texts, total_bytes = {}, 0
        for digest in sorted(sizes, key=sizes.__getitem__):
            if sizes[digest] > MAX_INLINE_IMAGE_BYTES or total_bytes > MAX_INLINE_TOTAL_BYTES:
                break
            texts[digest] = pixels.encode_image(self._copies[digest]).text
            total_bytes += len(texts[digest])
        return texts

    def _store(self, directory: Path, digests: set[str]) -> None:
        with suppress(OSError):  # If the directory is unusable, the write below reports why.
            digests = digests.difference(os.listdir(directory / "pictures"))
        if not digests:
            return
        with lock_directory(directory):
            for digest in digests:
                text = pixels.encode_image(self._copies[digest]).text
                write_atomically(directory / "pictures" / digest, text.encode())
            self._delete_unused(directory)

    def _delete_unused(self, directory: Path) -> None:
        """Delete the stored images that no save names, so that random maps do not accumulate."""
        expiry_time = time.time() - _UNUSED_IMAGE_LIFETIME_SECONDS
        unused = []
        for path in (directory / "pictures").iterdir():
            is_candidate = _DIGEST_PATTERN.fullmatch(path.name) and path.name not in self._copies
            if is_candidate and path.stat().st_mtime < expiry_time:
                unused.append(path)
        for file in directory.iterdir():
            if unused and file.is_file():
                data = file.read_bytes()
                unused = [path for path in unused if path.name.encode() not in data]
        for path in unused:
            path.unlink(missing_ok=True)

    def read_pixels(self, digest: str, text: str | None) -> Surface:
        """Return a read-only image with `digest`. `text` is its encoding, if the save has that."""
        image = _shared_copies.get(digest)
        if text is not None:
            return image or pixels.decode_image(text)
        self._retain_copy(digest, image or pixels.decode_image(self._read_stored(digest)))
        return self._copies[digest]

    def _read_stored(self, digest: str) -> str:
        directory = self._get_directory()
        if directory is not None and _DIGEST_PATTERN.fullmatch(digest):
            with suppress(FileNotFoundError):
                return (directory / "pictures" / digest).read_text("ascii")
        raise SaveError(
            f"The save needs an image that this start-up did not create, and pictures/{digest} is "
            "not in the save directory. Copy the `pictures` directory together with the save."
        )

    def load_asset(self, name: str, undo: UndoLog) -> Surface:
        """Return the asset `name` with its start-up pixels."""
        try:
            image = self._assets.image(name)
        except (OSError, ValueError) as error:
            raise SaveError(f"The save needs an asset: {error}") from error
        self.revert(image, undo)
        return image

    def revert(self, image: Surface, undo: UndoLog) -> None:
        """Give a start-up image or an asset its original pixels."""
        initial_digest, key = self.initial_digests.get(id(image)), self._assets.get_key(image)
        if initial_digest is not None:
            if pixels.compute_image_digest(image) != initial_digest:
                overwrite_pixels(image, self._copies[initial_digest], undo)
        elif key and not self._is_unmodified_asset(image, pixels.compute_image_digest(image)):
            overwrite_pixels(image, self._assets.read_image(key[1]), undo)


def overwrite_pixels(target: Surface, source: Surface, undo: UndoLog) -> None:
    """Copy the pixels of `source` to `target`, reversibly."""
    undo.append(partial(pixels.copy_pixels, target, target.copy()))
    pixels.copy_pixels(target, source)


def _get_size(image: Surface) -> int:
    return image.width * image.height * image.get_bytesize()


def _is_display(image: Surface) -> bool:
    """Return whether `image` is part of the display surface, or was until the display closed."""
    try:
        return image.get_abs_parent() is pygame.display.get_surface()
    except pygame.error:
        return True
