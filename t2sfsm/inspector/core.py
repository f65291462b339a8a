"""The inspector, which intercepts the events between `game.step` and `game.advance`."""

from collections.abc import Callable, Sequence
from time import perf_counter
from typing import Any

import pygame

from t2sfsm.game import Game
from t2sfsm.inspector.panel import DragHandler, Panel
from t2sfsm.inspector.playback import Playback
from t2sfsm.inspector.profiler import Profiler
from t2sfsm.inspector.tree_rows import tree
from t2sfsm.inspector.tree_view import TreeView
from t2sfsm.stage import Actor

_ROWS_PER_WHEEL_STEP = 3


class Inspector(Playback):
    """The debugging overlay, which `Game(inspector=True)` creates. It is not saved.

    Args:
        game: The game to inspect. Assign the inspector to `game.inspector`.

    Attributes:
        visible: Whether the panel is shown.
        keys: The callback for each key code. The game does not receive these keys.
    """

    def __init__(self, game: Game) -> None:
        game.watchers.append(self)
        super().__init__(game)
        self.visible = True
        self.profiler = Profiler(game)
        self.tree_view = TreeView(game, self.profiler)
        self.panel = Panel(self, self.tree_view, self.profiler)
        self.keys: dict[int, Callable[[], object]] = {
            pygame.K_F1: self.toggle_panel,
            pygame.K_F2: self.toggle_pause,
            pygame.K_F3: self.step_back,
            pygame.K_F4: self.step_forward,
            pygame.K_F6: self.slow_down,
            pygame.K_F7: self.panel.switch_side,
        }
        self._pointer = -1, -1
        self._drag_handler: DragHandler | None = None
        self._step_end_time: float | None = None

    def toggle_panel(self) -> None:
        """Show or hide the panel."""
        self.visible = not self.visible

    @property
    def selected(self) -> Actor | None:
        """The actor whose whole stack is shown. Setting it scrolls to that actor."""
        return self.tree_view.selected

    @selected.setter
    def selected(self, actor: Actor | None) -> None:
        self.tree_view.select_actor(actor)

    def tree(self) -> str:
        """Return the panel's rows as text."""
        return tree(self.game, self.profiler.generate_annotations)

    # The `Overlay` and `Watcher` protocols

    def step(self, events: Sequence[Any]) -> None:
        """Consume the inspector's own events, and run a frame with the others if one is due."""
        drag_position = None
        for event in events:
            if event.type == pygame.MOUSEMOTION:
                drag_position = event.pos  # only the last is used, as each may cost a rewind
            elif event.type == pygame.MOUSEBUTTONUP:
                self._drag_to(drag_position)
                self._drag_handler = None
            if not self._consume_event(event):
                self._queue_event(event)
        self._drag_to(drag_position)
        self._run_frame_if_due()
        self._step_end_time = perf_counter()

    def claims_event(self, event: Any) -> bool:
        """Return whether `event` is one of the inspector's keys, or a click or scroll on it."""
        if event.type == pygame.KEYDOWN:
            return event.key in self.keys
        is_mouse_event = event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEWHEEL)
        point = getattr(event, "pos", self._pointer)
        return is_mouse_event and self.visible and self.panel.rect.collidepoint(point)

    def draw(self, surface: pygame.Surface) -> None:
        """Draw the panel over the rendered scenes."""
        if self._step_end_time is not None:  # since then, the loop has only drawn the scenes
            self.draw_times.append(perf_counter() - self._step_end_time)
            self._step_end_time = None
        self.panel.draw(surface, is_visible=self.visible)

    def before_frame(self, events: Sequence[Any]) -> None:
        self.profiler.begin_frame(getattr(self.selected, "machine", None))

    def after_jump(self) -> None:
        self.profiler.clear_records()
        if not self.tree_view.is_selection_in_game():
            self.selected = None  # a load recreates the actors that were added after start-up

    def _drag_to(self, point: tuple[int, int] | None) -> None:
        if self._drag_handler is not None and point is not None:
            self._drag_handler(point)

    def _consume_event(self, event: Any) -> bool:
        """Handle `event`, and return whether to withhold it from the game."""
        if event.type == pygame.KEYDOWN and event.key in self.keys:
            self.keys[event.key]()
            return True
        if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
            self._pointer = getattr(event, "pos", self._pointer)
        if not self.visible:
            return False
        is_over_panel = self.panel.rect.collidepoint(self._pointer)
        if event.type == pygame.MOUSEWHEEL and is_over_panel:
            self.tree_view.scroll(-_ROWS_PER_WHEEL_STEP * event.y)
            return True
        if event.type == pygame.MOUSEBUTTONDOWN:
            if event.button == pygame.BUTTON_LEFT and is_over_panel:
                self._drag_handler = self.panel.handle_click(self._pointer)
            elif event.button == pygame.BUTTON_LEFT:
                self.selected = self.tree_view.find_actor_at(self._pointer)
            return is_over_panel or self.paused
        return event.type == pygame.MOUSEMOTION and is_over_panel
