"""Decodes images on a worker thread before they are requested. SDL decodes without the GIL.

Sounds are never prefetched: SDL_mixer locks the audio device while it decodes a compressed sound,
on any thread, which interrupts the music.
"""

import os
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, cast

import pygame
lazy import imagesize

from t2sfsm.game.assets.decoding import count_bytes, decode_image
from t2sfsm.game.assets.locator import list_images_by_size
from t2sfsm.game.assets.prefetch import PrefetchJob

_DIRECTORY_BUDGET_BYTES = 64 << 20
_MAX_PIXEL_COUNT = 2048 * 2048  # Converting an image of this size holds the GIL for 20 ms.

type ImageDecoder = Callable[[Path], pygame.Surface]

_running_futures: set[Future[Any]] = set()


class ImagePrefetcher:
    """Decodes a list of files in order, and retains each image until it is consumed."""

    def __init__(self) -> None:
        self._has_request = False
        self._pending: dict[Path, ImageDecoder] = {}
        self._futures: dict[Path, Future[Any]] = {}

    def prefetch(self, decoders: dict[Path, ImageDecoder], budget_bytes: int) -> PrefetchJob:
        """Decode up to `budget_bytes` of images. It replaces any previous request."""
        self._has_request = True
        self._pending = decoders
        self._futures = {path: self._futures[path] for path in self._futures.keys() & decoders}
        while self._pending is decoders and decoders and budget_bytes > 0:
            path = next(iter(decoders))
            decode = decoders.pop(path)
            future = self._futures.get(path) or _submit(_decode_with_signature, path, decode)
            self._futures[path] = future
            yield from _wait_for_future(future)
            if not future.exception():
                budget_bytes -= count_bytes(future.result()[1])

    def prefetch_directory(self, directory: Path, used_paths: Iterable[Path]) -> PrefetchJob:
        """Prefetch the unused images under `directory`, unless another request was made."""
        future = _submit(list_images_by_size, directory)
        yield from _wait_for_future(future)
        decoders: dict[Path, ImageDecoder] = dict.fromkeys(future.result(), _decode_small_image)
        for path in used_paths:
            decoders.pop(path, None)
        if not self._has_request:
            yield from self.prefetch(decoders, _DIRECTORY_BUDGET_BYTES)

    def consume(self, path: Path) -> pygame.Surface:
        """Return the image in `path`: the prefetched one, unless the file has changed since."""
        self._pending.pop(path, None)
        future = self._futures.pop(path, None)
        if future and not future.exception() and path.exists():
            signature, image = future.result()
            if signature == _get_signature(path):
                return cast(pygame.Surface, image)
        return decode_image(path)

    def cancel(self) -> None:
        """Discard the request and its images, and wait for the worker thread."""
        self._pending, self._futures = {}, {}
        _wait_for_workers()


def _wait_for_future(future: Future[Any]) -> PrefetchJob:
    while not future.done():
        yield future


def _submit[T](function: Callable[..., T], *arguments: object) -> Future[T]:
    """Call `function` on a thread that then exits, so that an idle game has no threads."""
    if not _running_futures:
        pygame.register_quit(_wait_for_workers)  # SDL must outlive the call.
    executor = ThreadPoolExecutor(1, "t2sfsm-prefetch")
    future = executor.submit(function, *arguments)
    executor.shutdown(wait=False)
    _running_futures.add(future)
    future.add_done_callback(_running_futures.discard)
    return future


def _wait_for_workers() -> None:
    wait(_running_futures.copy())


if sys.platform != "win32":  # In a child process, a running future would never complete.
    os.register_at_fork(before=_wait_for_workers)


def _decode_with_signature(path: Path, decode: ImageDecoder) -> object:
    return _get_signature(path), decode(path)


def _get_signature(path: Path) -> object:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _decode_small_image(path: Path) -> pygame.Surface:
    """Decode an image unless its header gives a large size. A small file can fill gigabytes."""
    width, height = imagesize.get(path)  # Both are -1 for an unknown format.
    if width < 1 or width * height > _MAX_PIXEL_COUNT:
        raise ValueError(f"{path} is not prefetched: its size is {width}x{height}")
    return decode_image(path)
