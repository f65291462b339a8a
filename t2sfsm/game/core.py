"""`Game`, which composes the parts of this package, and the frame that runs them."""

import os
import random
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property, partial
from itertools import count
from operator import call
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any
from weakref import WeakValueDictionary
lazy import asyncio

import pygame
from pygame.typing import RectLike

from t2sfsm import stage
from t2sfsm.game.assets import Assets
from t2sfsm.game.audio import Audio
from t2sfsm.game.cleanup import cancel_all_scenes
from t2sfsm.game.drawing.display_capture import DisplayCapture
from t2sfsm.game.drawing.notice import Notice
from t2sfsm.game.input.controls import Controls
from t2sfsm.game.input.host_loop import HostLoop
from t2sfsm.game.input.sources import normalize_source
from t2sfsm.game.input.viewport import Viewport
from t2sfsm.game.overlay import INSPECTOR_CLASS_NAME, Overlay
from t2sfsm.game.persistence.manager import Persistence
from t2sfsm.game.persistence.saved_state import GameState
from t2sfsm.game.persistence.slot_loader import LoadRequest
from t2sfsm.game.scene_stack import Popup, SceneStack, active_game
from t2sfsm.game.window import main_loop
from t2sfsm.game.window.display import allow_convert
from t2sfsm.game.window.game_window import GameWindow
from t2sfsm.machine import StateMachine, describe, run_all
from t2sfsm.registry import Document, SaveError
from t2sfsm.saving import (
    History,
    PendingSnapshot,
    RecentLines,
    Recorder,
    SaveFolder,
    Settings,
    Slots,
    Watcher,
    apply_player_state,
    capture_player_state,
    default_folder,
    has_pending_writes,
)
from t2sfsm.stage import Actor, Input, Scene

_BACKLOG_LENGTH = 200

_games_by_serial: WeakValueDictionary[int, Game] = WeakValueDictionary()
_serial_numbers = count()


def get_current_game() -> Game:
    """Return the game that is running a frame, drawing or loading, or else the latest one created.

    Raises:
        RuntimeError: If no game exists.
    """
    game: Game | None = active_game.get()
    if game is not None:
        return game
    games = list(_games_by_serial.values())
    if not games:
        raise RuntimeError(
            "get_current_game() was called before any Game was created. Call it from a script, "
            "from update() or draw(), or from the start function of a TitleScene."
        )
    return games[-1]


class Game:
    """Run a stack of scenes at a fixed frame rate, with `run`, or with `tick` from your own loop.

    Args:
        scene: The first scene.
        size: The width and height of the framebuffer, in pixels.
        fps: The number of frames in a second of game time.
        seed: The seed of `context.rng`.
        name: The window's title, and the name of the default directory for saves and settings.
        assets: The asset directory, or an existing `Assets`.
        save_folder: The directory for saves and settings, instead of the default.
        rewind: Whether to record a `history`.
        inspector: Whether to enable the debugging overlay.
        pixel_art: Whether `run` enlarges the framebuffer by integer factors, without smoothing.
        icon: The window's icon, or the name of an image in `assets`.

    Attributes:
        data: Game-wide values, which are saved. It starts as an empty dict.
        backlog: The speaker and plain text of the latest lines of dialogue.
        listeners: Callbacks that receive each announced text's kind, speaker and text.
        adaptations: Descriptions of what the last load adapted to an update of the game.
        watchers: Objects that are notified before each frame, and after each load or rewind.
        frame_duration: `1 / fps`. Unlike `context.dt`, no time scale affects it.

    Raises:
        TypeError: If `scene` is not a `Scene`.
        ValueError: If `fps` or `size` is not positive.
    """

    def __init__(
        self,
        scene: Scene,
        *,
        size: tuple[int, int] = (640, 480),
        fps: float = 60,
        seed: int | None = None,
        name: str | None = None,
        assets: Assets | str | os.PathLike[str] = "assets",
        save_folder: str | os.PathLike[str] | None = None,
        rewind: bool = False,
        inspector: bool = False,
        pixel_art: bool = False,
        icon: str | pygame.Surface | None = None,
    ) -> None:
        if not isinstance(scene, Scene):
            raise TypeError(f"scene must be a Scene; got {describe(scene)}. Use Game(Scene(actor))")
        if not fps > 0:
            raise ValueError(f"fps must be positive; got {fps!r}")
        if len(size) != 2 or min(size) < 1:
            raise ValueError(f"size must be a width and a height in pixels; got {size!r}")
        allow_convert()
        pygame.font.init()
        subclass_attributes = set(vars(self))
        if not isinstance(assets, Assets):
            assets = Assets(assets)
        if isinstance(icon, str):
            icon = assets.read_image(icon)
        save_path = default_folder(name) if save_folder is None else Path(save_folder)

        self.size = size
        self.pixel_art = pixel_art
        self.name = name
        self.frame_duration = dt = 1 / fps
        self.data: Any = {}
        self.backlog: deque[tuple[str | None, str]] = deque(maxlen=_BACKLOG_LENGTH)
        self.listeners: list[Callable[[str, str | None, str], object]] = []
        self.adaptations: list[str] = []
        self.watchers: list[Watcher] = []
        self._icon = icon
        self._window: pygame.Window | None = None
        self._is_quitting = False
        self._failed_frame: int | None = None  # the latest frame that an exception interrupted

        self.assets = assets
        self.settings = Settings()
        self.save_folder = SaveFolder(self.settings, save_path)
        self.audio = Audio(assets, self.settings)
        self.context = Context(dt, 0, Input(dt), random.Random(seed), self.audio, scene, self)
        self.audio.set_clock(self.context)
        self._stack = SceneStack(self.context)
        self.controls = Controls(self.context.input, self.settings, self._stack.find_action_at)
        self._host_loop = HostLoop(dt)
        self.notice = Notice(assets)
        self.display_capture = DisplayCapture(self.context)
        self._state = GameState(self, self._stack)
        recent_lines = RecentLines(self)
        self.history = History(self, recent_lines) if rewind else None
        self.persistence = Persistence(
            self._stack,
            self._state,
            save_directory=self.save_folder,
            settings=self.settings,
            notice=self.notice,
            recent_lines=recent_lines,
            history=self.history,
            size=size,
        )
        self.watchers.insert(0, self.persistence)
        self.inspector: Overlay | None = None

        self._state.unsaved_attributes |= vars(self).keys() - subclass_attributes
        _games_by_serial[next(_serial_numbers)] = self
        if inspector:
            self.inspector = resolve_name(INSPECTOR_CLASS_NAME)(self)

    @property
    def frame(self) -> int:
        """The number of completed frames."""
        return self.context.frame

    @property
    def ticks(self) -> int:
        """The game time in milliseconds, a saveable replacement for `pygame.time.get_ticks()`."""
        return int(self.context.frame * self.frame_duration * 1000 + 1e-6)

    @property
    def modal(self) -> bool:
        """Whether a dialogue or a menu has exclusive input, or the inspector has paused the game.

        It is false during a story's waits and commands, which may need the world to move.
        """
        # A frame that is stepped while paused must run like any other.
        if self.inspector is not None and self.inspector.paused and not self.machine.updating:
            return True
        scene = self._stack.top_scene
        return isinstance(scene, Popup) or self.context.input.is_captured(scene)

    @property
    def window(self) -> pygame.Window | None:
        """The window while `run` has one open, and otherwise None."""
        return self._window

    @property
    def running(self) -> bool:
        """False after `quit()`, a QUIT event or the last scene's end. Set it to cancel a quit."""
        return not self._is_quitting and not self.machine.is_idle()

    @running.setter
    def running(self, running: bool) -> None:
        self._is_quitting = not running

    # Scenes

    @property
    def machine(self) -> StateMachine[Context, Game]:
        """The machine whose states are the scenes."""
        return self._stack.machine

    @property
    def scenes(self) -> tuple[Scene, ...]:
        """The scenes on `machine`, bottom first."""
        return self._stack.scenes

    @property
    def scene(self) -> Scene:
        """The top scene, or the last one if all have finished."""
        return self._stack.top_scene

    @property
    def global_scene(self) -> Scene:
        """The container of the actors passed to `add_global_actor`. Do not push it."""
        return self._stack.global_scene

    def add_global_actor[ActorT: Actor](self, actor: ActorT) -> ActorT:
        """Run and draw an actor in whichever scene is on top, except titles and menus.

        The actor is saved, and ignores the scene's `time_scale`. One added after the first frame
        is removed when play returns to a `TitleScene`. `actor.scene.remove(actor)` removes it too.

        Args:
            actor: The actor, such as a HUD or one that runs `AutoSave`.

        Returns:
            `actor`.
        """
        self._stack.add_global_actor(actor)
        return actor

    def bind(self, action: str, *sources: str | int) -> None:
        """Set the keys and buttons of an action, replacing its defaults.

        Args:
            action: The name of a new or existing action.
            *sources: `pygame.K_` constants, or names such as `"space"` and `"pad_a"`.

        Raises:
            ValueError: If a source is not a key or a button.
        """
        self.controls.bindings[action] = tuple(map(normalize_source, sources))

    # Frames

    def tick(
        self, dt: float, events: Iterable[Any] = (), *, viewport: RectLike | None = None
    ) -> list[Any]:
        """Run the frames that are due after `dt` real seconds, from your own loop.

        Args:
            dt: The seconds since the last call. At most one second is counted.
            events: The pygame events since the last call. They are queued if no frame is due.
            viewport: The rectangle of the window that shows the game, if you scale or offset it.

        Returns:
            The events for your loop to handle: all except the inspector's and, if the game was
            `modal` before this call, the presses and their releases.

        Raises:
            ValueError: If `dt` is negative or is in milliseconds, or `viewport` is empty.
        """
        if viewport is None:
            viewport = (0, 0, *self.size)
        game_viewport = Viewport(self.size, viewport)
        self._host_loop.add_time(dt)
        self.persistence.is_hosted = True
        self.display_capture.record_host_background()
        was_running = self.running
        if was_running:  # a quit that the host has cancelled must not repeat
            self._host_loop.discard_quit_events()
        is_modal = self.modal  # read before any frame, so that the host's rate does not affect it
        host_events = []
        for event in events:
            self._is_quitting |= event.type == pygame.QUIT
            game_event = game_viewport.convert_event(event)
            is_for_inspector = self.inspector is not None and self.inspector.claims_event(
                game_event
            )
            if self._host_loop.route_event(game_event, is_claimed=is_modal or is_for_inspector):
                host_events.append(event)
        for frame_events in self._host_loop.consume_due_frames():
            self.step(frame_events)
            if was_running and not self.running:
                break
        self._host_loop.update_text_input(self.context.input.text_at, game_viewport)
        return host_events

    def step(self, events: Iterable[Any] = ()) -> None:
        """Run one frame, unless the inspector has paused the game.

        Args:
            events: The pygame events since the last frame.
        """
        self.assets.prefetch_queue.begin_frame()
        events = tuple(events)
        for event in events:
            self._is_quitting |= event.type == pygame.QUIT
        if self.inspector is None:
            self.advance(events)
        else:
            self.inspector.step(events)
        self.notice.step(self.frame_duration)
        if not self.persistence.is_rerunning:  # a rerun has the recorded settings
            self.save_folder.store_changed_preferences(self.frame_duration)

    def advance(self, events: Sequence[Any]) -> None:
        """Run one frame, even if the inspector has paused the game.

        Args:
            events: The pygame events since the last frame.

        Raises:
            RuntimeError: If a frame is already running, or user code has assigned `context.dt`.
        """
        context, stack = self.context, self._stack
        if stack.machine.updating:
            raise RuntimeError("game.step() was called during a frame. Push a state instead.")
        if context.dt != self.frame_duration:  # sleeping waits, saves and replays rely on it
            raise RuntimeError(
                f"context.dt was changed to {context.dt!r}, but it is fixed by Game(fps=...). "
                "For slow motion, set scene.time_scale or actor.time_scale."
            )
        with active_game.set(self):
            self._state.snapshots.end_startup()
            for watcher in self.watchers:
                watcher.before_frame(events)
            context.input.begin_frame(events)
            if events:
                self.controls.process_events(events)
            try:
                stack.update()
            except BaseException:
                self._failed_frame = context.frame
                raise
            if events:
                self._handle_shortcuts()
            stack.run_callbacks()
            self.audio.step(context.dt)

    def _handle_shortcuts(self) -> None:
        input = self.context.input
        if not self.persistence.is_hosted and input.take("fullscreen"):
            self.settings.fullscreen = not self.settings.fullscreen
        if self.save_folder.path is not None:
            if input.take("quick_save"):
                self.persistence.quick_save()
            elif input.take("quick_load"):
                self.persistence.quick_load()

    def between_frames(self, job: Callable[[], object]) -> None:
        """Call `job` now or, during a frame, when that frame has ended."""
        self._stack.call_between_frames(job)

    def announce(self, kind: str, speaker: str | None, text: str) -> None:
        """Call the `listeners`, unless the frame is a silent rerun.

        Args:
            kind: The kind of text, such as `"line"` or `"choice"`.
            speaker: The speaker's name, if any.
            text: The plain text.
        """
        if not self.audio.muted:
            for listener in self.listeners:
                listener(kind, speaker, text)

    # Drawing

    def draw(self, surface: pygame.Surface) -> None:
        """Draw the scenes, the inspector and the notice over the contents of `surface`."""
        if self._window is None and pygame.display.get_surface() is not None:
            self.persistence.is_hosted = True
        self._stack.draw(surface)
        self.persistence.writer.record_draw(surface)
        if self.inspector is not None:
            self.inspector.draw(surface)
        self.notice.draw(surface)
        if has_pending_writes():  # a job that reads a slot would wait for the disk
            self.assets.prefetch_queue.skip_frame()
        self.assets.prefetch_queue.end_frame(self.scene, self)

    def screenshot(self) -> pygame.Surface:
        """Return a new black surface with the game drawn on it."""
        self.notice.wait_for_saves()  # so that the image does not depend on the speed of the disk
        self.assets.prefetch_queue.skip_frame()
        surface = pygame.Surface(self.size, 0, 32)
        persistence = self.persistence
        previous_values = persistence.is_hosted, persistence.writer.drawn_frame
        self.draw(surface)
        persistence.is_hosted, persistence.writer.drawn_frame = previous_values
        return surface

    @property
    def draw_count(self) -> int:
        """The number of times that the scenes have been drawn. It is not saved."""
        return self._stack.draw_count

    def draw_offscreen(self) -> None:
        """Call the scenes' `draw` methods for their side effects, and discard the image."""
        self._stack.draw(self._scratch_surface)

    @cached_property
    def _scratch_surface(self) -> pygame.Surface:
        return pygame.Surface(self.size, 0, 32)

    # Running and closing

    def run(self, *, crash_report: str | os.PathLike[str] | None = None) -> None:
        """Run the game in a window until it ends, then call `close` and quit pygame.

        Args:
            crash_report: The file to which an uncaught exception writes a replay of itself.

        Raises:
            RuntimeError: If no window can be opened.
        """
        with closing(self._run_frames(crash_report)) as frames:
            for idle_seconds in frames:
                time.sleep(idle_seconds)

    async def run_async(self, *, crash_report: str | os.PathLike[str] | None = None) -> None:
        """Run the game as `run` does, yielding to the asyncio event loop after each frame."""
        with closing(self._run_frames(crash_report)) as frames:
            for idle_seconds in frames:
                await asyncio.sleep(idle_seconds)

    def _run_frames(self, crash_report: str | os.PathLike[str] | None) -> Generator[float]:
        """Run the main loop. After each drawn frame, yield the seconds until the next is due."""
        with main_loop.defer_keyboard_interrupt(self.quit), ExitStack() as exit_stack:
            window = self._open_window(exit_stack)
            main_loop.configure_process(exit_stack)
            report = None
            if crash_report is not None:
                start_recorder = partial(Recorder, self, check_every=0)
                report = main_loop.CrashReport(crash_report, start_recorder, self.watchers)
                exit_stack.enter_context(report)
            clock = main_loop.FrameClock(self.frame_duration)
            while self.running:
                events = window.poll_events()
                for _ in range(clock.consume_due_frames()):
                    if self.running:
                        self.step(events)
                        events = []
                window.update_text_input(self.context.input.text_at)
                window.framebuffer.fill("black")
                self.draw(window.framebuffer)
                window.present()
                if report is not None:
                    report.restart_if_full()
                yield clock.get_idle_seconds()

    def _open_window(self, exit_stack: ExitStack) -> GameWindow:
        exit_stack.callback(pygame.quit)
        window_stack = exit_stack.enter_context(ExitStack())  # clean-ups may still use the window
        exit_stack.callback(self.close)
        title = self.name or "t2sfsm"
        window = GameWindow(
            title, self.size, self.settings, pixel_art=self.pixel_art, icon=self._icon
        )
        window_stack.callback(window.close)
        window_stack.callback(setattr, self, "_window", None)
        self._window = window.window
        self.persistence.is_hosted = False
        return window

    def quit(self) -> None:
        """Set `running` to false."""
        self._is_quitting = True

    def close(self) -> None:
        """Let any `AutoSave` save, run every clean-up, and store the settings. `run` calls this.

        Nothing is saved if an exception interrupted the last frame.
        """
        steps: list[Callable[[], object]] = [self.persistence.writer.submit_deferred_write]
        if self._failed_frame != self.frame and not self.machine.updating:
            steps.append(self.persistence.save_before_exit)
        steps += self._cancel_scenes, self.save_folder.store_settings, self.assets.cancel_prefetch
        with active_game.set(self):
            run_all(call, steps)

    def _cancel_scenes(self) -> None:
        roots = self._state.get_root(), *self.tracked, *self.persistence.visited_scenes.values()
        cancel_all_scenes(self._stack, roots, self._state.get_fixtures().values())

    # Snapshots

    def snapshot(self, *, portable: bool = False) -> bytes:
        """Return the whole game as JSON.

        Args:
            portable: Whether to reject what a new process could not load, as `save` does.

        Raises:
            SaveError: If a frame is running, or a value cannot be saved.
        """
        self._require_between_frames("snapshot()", "save(slot)")
        return self._state.snapshots.take(portable=portable)

    def capture_snapshot(self) -> PendingSnapshot:
        """Read the game as `snapshot` does, deferring the encoding."""
        return self._state.snapshots.capture()

    def restore(self, data: bytes, *, restart: bool = False) -> None:
        """Load a snapshot. `adaptations` then lists what was adapted to an update of the game.

        Args:
            data: The result of `snapshot`.
            restart: Whether to restart a script or Yarn node whose resume point was removed.

        Raises:
            SaveError: If a frame is running or `data` cannot be loaded. The game is unchanged.
        """
        self._require_between_frames("restore()", "load(slot)")
        self.persistence.writer.submit_deferred_write()
        self._state.restore(data, restart=restart)
        self.persistence.reset_visited_scenes()
        self.display_capture.clear_probes()

    def _require_between_frames(self, method: str, alternative: str) -> None:
        if self.machine.updating:
            raise SaveError(
                f"game.{method} was called during a frame. In a state, call game.{alternative} or "
                "game.between_frames(function)."
            )

    def track(self, subject: Any) -> None:
        """Save an object that only your own loop references, and load it in place.

        Args:
            subject: A saveable object, a module or a story.

        Raises:
            SaveError: If start-up has ended and `subject` is not a story.
        """
        self._state.snapshots.track(subject)
        if subject is not random and not isinstance(subject, Document):
            self.persistence.is_world_tracked = True

    @property
    def tracked(self) -> tuple[Any, ...]:
        """The objects passed to `track`, except stories."""
        return tuple(self._state.snapshots.tracked)

    @property
    def stories(self) -> tuple[Any, ...]:
        """The stories whose state is saved with this game."""
        return self._state.snapshots.stories

    def constant[T](self, name: str, thing: T) -> T:
        """Exclude an object from saves, which refer to it by name. Call it at start-up.

        Args:
            name: A name that is the same in every version of the game.
            thing: The object, such as a map, a renderer, a cache or a high-score table.

        Returns:
            `thing`.

        Raises:
            SaveError: If start-up has ended.
            ValueError: If another constant has that name.
        """
        self._state.snapshots.add_constant(name, thing)
        return thing

    def unsaved_globals(self) -> list[str]:
        """Return the names of the globals that the game uses and that saves omit."""
        return self._state.snapshots.find_unsaved_globals()

    def after_load(self) -> None:
        """Override this to recreate a subclass's `rebuilt` attributes after each load."""

    # Slots

    @property
    def slots(self) -> Slots:
        """The saves in the game's save directory."""
        return self.save_folder.slots

    @property
    def can_save(self) -> bool:
        """Whether the top scene allows F5 and `AutoSave` to save."""
        return self._stack.can_save

    def save(self, slot: str, label: str | None = None, *, notify: bool = False) -> None:
        """Write a slot, now or, during a frame, when that frame has ended.

        Args:
            slot: The slot's name.
            label: The text that menus show. The default is the latest line of dialogue.
            notify: Whether to show the outcome to the player instead of raising. During a frame,
                the file is then written in the background.

        Raises:
            SaveError: If the game cannot be saved or has closed. The slot is unchanged.
        """
        self.persistence.save_slot(slot, label, notify=notify)

    def load(
        self,
        slot: str,
        *,
        previous: bool = False,
        restart: bool = False,
        rollback: bool = False,
        notify: bool = False,
    ) -> None:
        """Load a slot, now or, during a frame, when that frame has ended.

        Args:
            slot: The slot's name.
            previous: Whether to load the save that the slot's last write replaced.
            restart: Whether to restart a script or Yarn node whose resume point was removed.
            rollback: Whether to go back to the latest earlier line of dialogue that still loads,
                if the resume point was removed. It is tried before `restart`.
            notify: Whether to show the outcome to the player instead of raising.

        Raises:
            ContentChanged: If the resume point was removed, and neither option applies.
            SaveError: If the slot is missing or cannot be loaded. The game is unchanged.
        """
        request = LoadRequest(slot, previous, restart, rollback)
        if notify:
            self.persistence.load_and_notify(request)
        else:
            self.persistence.schedule_io(partial(self.persistence.load_slot, request))

    # For tools that rerun frames

    def player_state(self, *, read_lines: bool = True) -> dict[str, Any]:
        """Return the held keys, the pointer and the settings, which are in no snapshot.

        Args:
            read_lines: Whether to list the lines read. If false, only this game accepts the result.
        """
        return capture_player_state(self.context.input, self.settings, read_lines)

    def set_player_state(self, player_state: dict[str, Any]) -> None:
        """Apply a result of `player_state`."""
        apply_player_state(player_state, self.context.input, self.settings)

    @contextmanager
    def rerunning(self, *, audible: bool = False) -> Iterator[None]:
        """Return a context in which frames notify no watcher and use no slot.

        Leaving the context restores the `player_state`.

        Args:
            audible: Whether to play sounds and call the `listeners`.
        """
        persistence, audio, player_state = self.persistence, self.audio, self.player_state()
        previous_values = self.watchers, persistence.is_rerunning, audio.muted
        self.watchers, persistence.is_rerunning, audio.muted = [], True, not audible
        try:
            yield
        finally:
            self.watchers, persistence.is_rerunning, audio.muted = previous_values
            self.set_player_state(player_state)

    def __repr__(self) -> str:
        return type(self).__name__


if TYPE_CHECKING:
    # This is a subclass because type checkers reject a parameterized alias in `isinstance`.
    class Context(stage.Context[Game, Audio]):
        """The argument that a game passes to every state."""

else:
    Context = stage.Context
