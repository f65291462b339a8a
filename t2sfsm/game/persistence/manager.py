"""Scheduling saves and loads, and reporting their outcomes to the player."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from typing import Any
from weakref import WeakValueDictionary

from t2sfsm.game.drawing.notice import Notice
from t2sfsm.game.persistence.autosave import find_autosave_slots
from t2sfsm.game.persistence.progress import Progress
from t2sfsm.game.persistence.saved_state import GameState
from t2sfsm.game.persistence.slot_loader import LoadRequest, SlotLoader
from t2sfsm.game.persistence.slot_writer import SlotWriter
from t2sfsm.game.scene_stack import Popup, SceneStack
from t2sfsm.languages import word
from t2sfsm.registry import SaveError
from t2sfsm.saving import History, RecentLines, SaveFolder, Settings
from t2sfsm.stage import Guest, Scene

UNASKED_SECONDS = 60
"""The most unsaved play time that a quick load discards without asking the player."""
_QUESTION_SECONDS = 12
_DEBOUNCE_SECONDS = 0.5  # a second press within this time does not answer a question
_UNTRACKED_WORLD_MESSAGE = (
    "Saving is disabled because the game has no reference to your world. Call "
    "scene.add(Guest(world)) or game.track(world) before the first frame. If the scene is the "
    "world, give it a background."
)

_logger = logging.getLogger("t2sfsm")


class Persistence:
    """Saves and loads slots for `Game` and the menus, as `game.persistence`. It is a watcher.

    Attributes:
        is_hosted: Whether the user's own loop has ticked the game or drawn it for its window.
        is_world_tracked: Whether the game tracks anything other than stories and `random`.
        is_rerunning: Whether frames are being run again, during which no slot is used.
        writer: Captures and writes the slots.
        visited_scenes: The scenes that have run since the last load or rewind, by `id`.
    """

    def __init__(
        self,
        stack: SceneStack,
        state: GameState,
        *,
        save_directory: SaveFolder,
        settings: Settings,
        notice: Notice,
        recent_lines: RecentLines,
        history: History | None,
        size: tuple[int, int],
    ) -> None:
        self.is_hosted = self.is_world_tracked = self.is_rerunning = False
        self.visited_scenes: WeakValueDictionary[int, Scene] = WeakValueDictionary()
        self._stack = stack
        self._context = stack.context
        self._state = state
        self._save_directory = save_directory
        self._settings = settings
        self._notice = notice
        self._recent_lines = recent_lines
        self._history = history
        self._progress = Progress(stack)
        self.writer = SlotWriter(stack, state, save_directory, self._progress, recent_lines, size)
        self._loader = SlotLoader(state, stack.context.dt, self._translate)
        self._write_frame = 0
        self._last_scene: Scene | None = None
        # The question that a quick load has shown, and the load that a second press confirms.
        self._quick_load_offer: tuple[str | None, LoadRequest] = None, LoadRequest("quick")
        notice.wait_for_saves = self._report_writes

    def schedule_io(self, callback: Callable[[], object]) -> None:
        """Call `callback`, which uses the disk, between frames. A rerun frame skips it."""
        if not self.is_rerunning:  # a replay contains what was loaded, and must not overwrite saves
            self._stack.call_between_frames(callback)

    # Saving

    def save_slot(self, slot: str, label: str | None, *, notify: bool) -> None:
        """Implement `Game.save`."""
        is_in_frame = self._stack.machine.updating

        def save() -> None:
            if notify:
                self._start_write(slot, label)
                self._report_writes(wait=not is_in_frame)
            else:
                self.writer.write_slot(slot, label)
                self._progress.mark_saved()

        if self._stack.is_closing:  # no frame is going to end, so it must fail now
            save()
        else:
            self.schedule_io(save)

    def save_in_background(self, slot: str) -> None:
        """Save between frames without waiting for the disk, and show the outcome."""
        self.schedule_io(partial(self._start_write, slot))

    def quick_save(self) -> None:
        """Save to the slot `quick`, or show that the top scene cannot be saved."""
        if self._stack.can_save:
            self.save_in_background("quick")
        elif self._progress.has_started:
            self.schedule_io(partial(self._show_message, "Cannot save now"))

    def autosave(self, slot: str) -> None:
        """Save with rotation, unless the frame ends in a scene that cannot be saved."""

        def save() -> None:
            if self._stack.can_save:
                self._start_write(slot, rotate=True)

        self.schedule_io(save)

    def _start_write(self, slot: str, label: str | None = None, *, rotate: bool = False) -> None:
        if self._warn_if_host_state_is_untracked():
            return
        try:
            self.writer.start_write(slot, label, rotate=rotate)
        except SaveError as error:
            _logger.warning("%s", error)
            self._show_message("Could not save")
        else:
            self._progress.mark_saved()
            self._write_frame = self._context.frame

    def _warn_if_host_state_is_untracked(self) -> bool:
        """Return whether a save would omit the world of the user's own loop, and warn if so."""
        if not self.is_hosted or self.is_world_tracked or not self._stack.is_in_playthrough:
            return False
        for scene in self._stack.scenes:
            has_guest = any(isinstance(actor, Guest) for actor in scene.actors)
            has_background = scene.background is not None and not isinstance(scene, Popup)
            if scene.can_save and (has_guest or has_background):
                return False
        _logger.warning(_UNTRACKED_WORLD_MESSAGE)
        self._notice.show(_UNTRACKED_WORLD_MESSAGE)
        return True

    def _report_writes(self, *, wait: bool = True) -> None:
        """Show the outcome of the background writes, once all have completed."""
        writer = self.writer
        if wait:
            writer.submit_deferred_write()
        if not writer.futures or (not wait and not writer.futures[-1].done()):
            return
        futures, writer.futures = writer.futures, []
        errors = list(filter(None, map(Future.exception, futures)))
        for error in errors:
            _logger.warning("%s", error)
        if errors:
            self._progress.mark_unsaved()
            self._show_message("Could not save")
        else:
            self._show_message("Saved")
            # The notice then expires in the same frame, whatever the speed of the disk.
            self._notice.age = max(0, self._context.frame - self._write_frame) * self._context.dt

    # Loading

    def load_slot(self, request: LoadRequest) -> bool:
        """Load now, and return whether that needed a rollback. A failure raises `SaveError`."""
        self._report_writes()
        slot = self._save_directory.slots.read(request.slot, previous=request.previous)
        is_rolled_back = self._loader.load_slot(slot, request)
        self._recent_lines.resume(slot.lines)
        self._progress.playthrough_id = slot.playthrough
        self._progress.mark_saved()
        return is_rolled_back

    def load_and_notify(
        self, request: LoadRequest, ask: Callable[[str, LoadRequest], object] | None = None
    ) -> None:
        """Load between frames, and show the outcome.

        Args:
            request: The load to attempt.
            ask: Called if it fails but a load that loses progress may succeed, with a translated
                question and that load.
        """
        self.schedule_io(partial(self._load_or_offer_fallback, request, ask))

    def _load_or_offer_fallback(
        self, request: LoadRequest, ask: Callable[[str, LoadRequest], object] | None
    ) -> None:
        try:
            if not request.previous and request.slot not in self._save_directory.slots:
                self._show_message("Nothing is saved yet")
            elif self.load_slot(request):
                self._show_message("Loaded from an earlier line")
            else:
                self._show_message("Loaded")
        except SaveError as error:
            _logger.warning("%s", error)
            fallback = ask and self._loader.find_fallback(
                self._save_directory.slots, request, error
            )
            if ask and fallback:
                ask(*fallback)
            else:
                self._show_message("Could not load")

    def quick_load(self) -> None:
        """Load the slot `quick`. A question is shown as a notice, and a second press confirms."""
        if self._warn_if_host_state_is_untracked():
            return
        question, offered_request = self._quick_load_offer
        request = LoadRequest("quick")
        if question == self._notice.text:
            if self._notice.age >= _DEBOUNCE_SECONDS:
                self.load_and_notify(offered_request, self._offer_quick_load)
        elif (
            self._progress.unsaved_seconds > UNASKED_SECONDS
            and "quick" in self._save_directory.slots
        ):
            question = self._translate("Unsaved progress will be lost.")
            self.schedule_io(partial(self._offer_quick_load, question, request))
        else:
            self.load_and_notify(request, self._offer_quick_load)

    def _offer_quick_load(self, question: str, request: LoadRequest) -> None:
        text = f"{question}\n{self._translate('To agree, press the same key again.')}"
        self._notice.show(text, _QUESTION_SECONDS)
        self._quick_load_offer = text, request

    def _show_message(self, english_text: str) -> None:
        self._report_writes()  # first, or its message would replace this newer one
        self._notice.show(self._translate(english_text))

    def _translate(self, english_text: str) -> str:
        return word(english_text, self._settings.language)

    # Starting and leaving a playthrough

    def begin_playthrough[T](self, start: Callable[[], T]) -> T:
        """Call `start`, and record what it builds as the start-up of a new playthrough."""
        return self._state.snapshots.begin_playthrough(start)

    def end_playthrough(self) -> None:
        """Reset the game-wide state, and remove the global actors added since start-up."""
        self._stack.remove_playthrough_actors()
        self._state.snapshots.end_playthrough()

    @property
    def has_unsaved_progress(self) -> bool:
        """Whether the player has played since the last save or load."""
        self._report_writes()
        return self._progress.is_unsaved

    @property
    def saves_on_exit(self) -> bool:
        """Whether an `AutoSave` would save if the player left the game now."""
        has_directory = self._save_directory.path is not None
        return has_directory and bool(find_autosave_slots(self._stack.scenes))

    def save_before_exit(self) -> bool:
        """Finish any popups and let each `AutoSave` save. Return False if that failed."""
        if not self.saves_on_exit:
            return True
        slots = find_autosave_slots(self._stack.scenes)
        popups = [scene for scene in self._stack.scenes if isinstance(scene, Popup)]
        for popup in popups:
            popup.finish()
        if popups:
            self._context.game.advance([])
        for slot in slots:
            if self._is_slot_current(slot):  # as when a menu has saved and then quit
                self._progress.mark_saved()
            else:
                self.autosave(slot)
        return not self.has_unsaved_progress

    def _is_slot_current(self, slot: str) -> bool:
        with suppress(SaveError):  # the save that follows reports it
            saved = self._save_directory.slots.read(slot)
            if saved.frame == self._context.frame:
                return saved.snapshot == self._state.snapshots.take()
        return False

    def replace_all_scenes(self, title: Scene) -> None:
        """Cancel every scene and push `title`. Call it between frames."""
        self._stack.is_closing = True
        try:
            self._stack.machine.cancel(self._context)
        finally:
            self._stack.is_closing = False
        self._context.audio.stop_sounds()
        self._progress.reset()
        self._stack.push_scene(title)
        self._state.notify_watchers()

    # Recording play for rewind, replays and rollback

    def record_line_completed(self) -> None:
        """Mark this frame, in which a page of dialogue is complete, as a rewind target."""
        has_history = self._history is not None
        if self._history is not None:
            self._history.checkpoint()
        scene = self._stack.top_scene
        is_saveable = scene.can_save and not isinstance(scene, Popup)
        if is_saveable and not self.is_rerunning and self._save_directory.path is not None:
            # Rewind captures this snapshot anyway, and the two share it.
            self._recent_lines.schedule_capture(regardless_of_cost=has_history)

    def record_line_ended(self, completed_frame: int) -> None:
        """Record that the player has advanced past the page completed in `completed_frame`."""
        if self._history is not None:
            self._history.mark_line(completed_frame)
        if not self.is_rerunning:
            self._recent_lines.end(completed_frame)

    def push_scene(self, scene: Scene) -> None:
        """Push `scene` between frames, and record that for rewind and replays."""
        self._stack.push_scene(scene)
        self.record_external_change()

    def record_external_change(self) -> None:
        """Record a change made between frames, which recorded input cannot reproduce."""
        lines = self._recent_lines.lines
        self._state.notify_watchers(excluded=self._history)
        if self._history is not None:
            self._history.checkpoint()
        self._recent_lines.resume(lines)

    def reset_visited_scenes(self) -> None:
        """Discard the scenes visited before a load or a rewind, whose clean-ups must not run."""
        self.visited_scenes.clear()
        self.visited_scenes[id(self._context.scene)] = self._context.scene

    def before_frame(self, events: Sequence[Any]) -> None:
        self.writer.submit_deferred_write()
        if self.writer.futures:
            self._report_writes(wait=False)
        scene = self._context.scene
        if scene is not self._last_scene:
            self._last_scene = self.visited_scenes[id(scene)] = scene
            self._progress.record_scene_change()
            if not self._stack.is_in_playthrough:
                self._recent_lines.resume(())
        self._progress.record_frame(events)
        self._recent_lines.before_frame(events)

    def after_jump(self) -> None:
        self._recent_lines.after_jump()
