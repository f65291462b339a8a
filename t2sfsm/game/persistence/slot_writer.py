"""Capturing the game for a slot, and writing the slot."""

from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

import pygame

from t2sfsm.game.persistence.progress import Progress
from t2sfsm.game.persistence.saved_state import GameState
from t2sfsm.game.scene_stack import SceneStack
from t2sfsm.registry import SaveError
from t2sfsm.saving import (
    RecentLines,
    SaveFolder,
    create_thumbnail,
    deferred_submissions,
    submit_write,
    wait_for_writes,
)

_MAX_LABEL_LENGTH = 200

type _Write = Callable[[pygame.Surface], None]
"""Writes a captured slot, with a thumbnail of its argument."""


class SlotWriter:
    """Captures everything that a slot contains, so that another thread can write it.

    Attributes:
        futures: Those of the background writes whose outcome has not been reported.
        drawn_frame: The latest value of `game.frame` that was drawn for the player, if any.
    """

    def __init__(
        self,
        stack: SceneStack,
        state: GameState,
        save_directory: SaveFolder,
        progress: Progress,
        recent_lines: RecentLines,
        size: tuple[int, int],
    ) -> None:
        self.futures: list[Future[None]] = []
        self.drawn_frame: int | None = None
        self._stack = stack
        self._state = state
        self._save_directory = save_directory
        self._progress = progress
        self._recent_lines = recent_lines
        self._size = size
        self._free_surfaces: list[pygame.Surface] = []  # allocating a large one takes 4 ms
        self._deferred_write: _Write | None = None

    def write_slot(self, slot: str, label: str | None) -> None:
        """Write `slot` on this thread, after all pending writes."""
        write = self._capture_slot(slot, label, rotate=False)
        surface = self._acquire_surface()
        self._stack.draw(surface)
        wait_for_writes()
        write(surface)

    def start_write(self, slot: str, label: str | None, *, rotate: bool) -> None:
        """Capture the game now, and write `slot` in the background.

        If frames are being drawn, the write waits for this one, which becomes its thumbnail.
        """
        self.submit_deferred_write()
        self._deferred_write = self._capture_slot(slot, label, rotate=rotate)
        deferred_submissions.append(self.submit_deferred_write)
        if self.drawn_frame != self._stack.context.frame - 1:
            self.submit_deferred_write()

    def record_draw(self, surface: pygame.Surface) -> None:
        """Record that the scenes have just been drawn on `surface`."""
        self.drawn_frame = self._stack.context.frame
        if self._deferred_write is not None and surface.size == tuple(self._size):
            self.submit_deferred_write(surface)

    def submit_deferred_write(self, frame_image: pygame.Surface | None = None) -> None:
        """Submit the write that waits for a draw, if any. Without `frame_image`, draw for it."""
        write, self._deferred_write = self._deferred_write, None
        if write is None:
            return
        deferred_submissions.remove(self.submit_deferred_write)
        surface = self._acquire_surface()
        try:
            if frame_image is None:
                self._stack.draw(surface)
            else:
                surface.blit(frame_image)
        finally:
            self.futures.append(submit_write(partial(write, surface)))

    def _capture_slot(self, slot: str, label: str | None, *, rotate: bool) -> _Write:
        stack = self._stack
        if stack.is_closing or stack.machine.cancelling or stack.machine.is_idle():
            raise SaveError(
                f"Cannot save to slot {slot!r}: the game has ended or is closing. The slot is "
                "unchanged. To save on quitting, use AutoSave."
            )
        if label is None:
            label = self._state.last_line[:_MAX_LABEL_LENGTH]
        write_slot = partial(
            self._save_directory.slots_for_writing.write,
            frame=stack.context.frame,
            playthrough=self._progress.playthrough_id,
            lines=self._recent_lines.lines,
            rotate=rotate,
        )
        snapshot = self._state.snapshots.capture(portable=True)
        store_settings = self._save_directory.capture_settings()

        def write(surface: pygame.Surface) -> None:
            # This is first because it releases the GIL to the frame that is saving.
            png = create_thumbnail(surface)
            self._free_surfaces = [surface]
            write_slot(slot, snapshot.get_data(), label, png)
            store_settings()

        return write

    def _acquire_surface(self) -> pygame.Surface:
        if not self._free_surfaces:
            return pygame.Surface(self._size, 0, 32)
        surface = self._free_surfaces.pop()
        surface.set_clip(None)
        surface.fill("black")
        return surface
