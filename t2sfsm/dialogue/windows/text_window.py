"""The actor that shows text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import pygame
from pygame.typing import ColorLike, RectLike

from t2sfsm.dialogue.rendering.cache import FunctionCaches
from t2sfsm.dialogue.rendering.panels import Panel, get_panel
from t2sfsm.dialogue.rendering.text_block import RenderOptions, TextBlock
from t2sfsm.dialogue.skip_latch import release_skip_latch
from t2sfsm.dialogue.style import Style, scale_spacing
from t2sfsm.dialogue.windows.passage import Passage
from t2sfsm.dialogue.windows.view import View, create_name_block
from t2sfsm.game import Assets, Context, Game, Prefetchable, PrefetchJob
from t2sfsm.languages import word
from t2sfsm.machine import State, StateMachine
from t2sfsm.registry import stored
from t2sfsm.stage import Actor
from t2sfsm.text import LINE_HEIGHT, Span, Text

type TagHandler = State | Callable[[Span], State | None]

_FONT_SAMPLES = "aあ"  # one character for each built-in font
_PROMPT_GAP = 8  # between a window and its prompt
_MIN_PROMPT_WIDTH = 280
_MAX_CACHED_PANELS = 6  # the frame, the prompt, the keyboard, the hints and the mode badge


@stored("line machine scene missed:missed_updates")
@dataclass(slots=True, eq=False)
class _Lease:
    """A line's claim on a window. It expires when the line stops running."""

    line: object
    machine: StateMachine
    scene: object
    missed_updates: int = 0  # updates of the window since the line last ran

    def is_valid(self, scene: object, requester: StateMachine) -> bool:
        """Return whether the claim still holds against a line on `requester` in `scene`."""
        is_recent = self.scene is scene and self.missed_updates <= 2
        return is_recent and self.machine.is_active(self.line, requester)


@stored(
    "rect style speakers tags rows hidden passage time game lease=_lease framed=_framed_passage "
    "opacity=_opacity grown=_added_height waiting=_lease_queue choices_rect?",
    clocks="time _opacity",
)
class TextWindow(Actor, Prefetchable):
    """An actor that shows the text of `TypeText`, `Say` and `Ask`, and fades out when empty.

    Args:
        rect: The frame's rectangle.
        style: The default style.
        speakers: A style for each speaker's name.
        tags: For each markup tag of your own, the state to run when typing reaches it, or a
            function from the tag's `Span` to that state.
        rows: With the player's text size, the window grows upwards as much as this many rows do.
        choices_rect: The area for options and the text field. By default it is `prompt_room()`.
    """

    layer = 1_000_000  # above sprites whose layer is their y
    follows_scene_time = False
    takes_any_line = True
    """Whether a line that names no window may use this one."""
    shrinks_to_text = False
    rows: float = 0
    choices_rect: RectLike | None = None
    _added_height = 0
    _lease_queue: tuple[_Lease, ...] = ()  # the lines that wait for the window, earliest first

    def __init__(
        self,
        rect: RectLike,
        style: Style | None = None,
        *,
        speakers: Mapping[str, Style] | None = None,
        tags: Mapping[str, TagHandler] | None = None,
        rows: float = 0,
        choices_rect: RectLike | None = None,
    ) -> None:
        super().__init__()
        self.rect = pygame.Rect(rect)
        self.style = style or Style()
        self.speakers = dict(speakers or {})
        self.tags = dict(tags or {})
        self.rows = rows
        if choices_rect is not None:
            self.choices_rect = pygame.Rect(choices_rect)
        self.hidden = False
        self.passage: Passage | None = None
        self.time = 0.0  # for animations
        self.game: Game | None = None
        self._lease: _Lease | None = None
        # The passage that determines the frame's size. It is retained during the fade-out.
        self._framed_passage: Passage | None = None
        self._opacity: float | None = None  # None until the first update

    # Visible state

    @property
    def lines(self) -> list[str]:
        """The current page's lines, typed or not, without trailing whitespace."""
        if self.passage is None:
            return []
        return [line.text for line in self.get_view().page.lines]

    @property
    def visible_text(self) -> str:
        """The part of the current page that has been typed."""
        if self.passage is None:
            return ""
        page = self.get_view().page
        return page.styled.get_plain_text(page.start, page.clamp_offset(self.passage.visible_count))

    @property
    def speaker(self) -> str | None:
        """The name of the current line's speaker, or None."""
        if self.passage is None:
            return None
        return self.passage.speaker

    def clear(self) -> None:
        """Remove the text that a finished line has left."""
        self.passage = None

    def set_rect(self, rect: RectLike) -> None:
        """Set the rectangle that the window has before it grows with the player's text size."""
        self.rect = pygame.Rect(rect)
        self._added_height = 0

    # The interface for lines

    def _acquire_lease(
        self, line: object, machine: StateMachine, context: object, joins_queue: bool
    ) -> bool:
        """Lease the window to `line` for this frame, unless another line has or precedes it.

        If the request fails and `joins_queue` is true, `line` keeps its position in the queue for
        as long as it repeats the request.
        """
        scene = context.scene if isinstance(context, Context) else None
        lease = self._lease
        if lease is not None and lease.line is line:
            lease.missed_updates = 0
            lease.scene = scene
            return True
        request = _Lease(line, machine, scene)
        queue = []
        for queued in self._lease_queue:
            if queued.line is line:
                queue.append(request)
            elif queued.is_valid(scene, machine):
                queue.append(queued)
        if request not in queue:
            queue.append(request)
        is_granted = queue[0] is request and (lease is None or not lease.is_valid(scene, machine))
        if is_granted or not joins_queue:
            queue.remove(request)
        self._lease_queue = tuple(queue)
        if is_granted:
            self._lease = request
            self.game = context.game if isinstance(context, Context) else None
        return is_granted

    def _release_lease(self, line: object) -> bool:
        """End the lease of `line`, and return whether it had one."""
        if self._lease is None or self._lease.line is not line:
            return False
        self._lease = None
        self.hidden = False
        return True

    def begin(self, text: Text, speaker: str | None) -> Passage:
        """Return the passage for a new line. A subclass may prepend text to it."""
        return Passage(text, speaker)

    def end(self, passage: Passage) -> None:
        """Clear the window once the player has read `passage`. A subclass may retain the text."""
        self.clear()

    def get_view(self, passage: Passage | None = None) -> View:
        """Return the layout of the current page of `passage`, by default the window's own."""
        passage = passage or self.passage
        assert passage is not None
        style, game = self.get_style(passage.speaker), self.game
        options: object
        if game is None:
            options = self._get_render_options()
        else:  # creating the options would double the time of a hit, which every frame has
            settings = game.settings
            options = game.assets.generation, settings.text_scale, settings.language
        key = passage, passage.page_start, self.rect.size, style, options, self.shrinks_to_text
        cached = self._cached_view
        if cached is None or cached[0] != key:
            view = View(*key[:4], self._get_render_options(), self.shrinks_to_text)
            cached = self._cached_view = key, view
        return cached[1]

    def get_style(self, speaker: str | None) -> Style:
        """Return the style of `speaker`, which defaults to the window's."""
        if not speaker:
            return self.style
        return self.speakers.get(speaker, self.style)

    def name_color(self, speaker: str | None) -> ColorLike:
        """Return the colour in which this window shows the name `speaker`."""
        return self.get_style(speaker).name_color

    @property
    def assets(self) -> Assets:
        """The game's assets, or the window's own if it is in no game."""
        game: Game | None = self.game
        if game is None and self.scene is not None:
            game = self.scene.owner_game
        if game is None:
            return self._standalone_assets
        return game.assets

    @property
    def scale(self) -> float:
        """The player's text size as a factor, or 1 if the style ignores it."""
        return self._get_render_options().scale

    def _get_render_options(self, game: Game | None = None) -> RenderOptions:
        game = game or self.game
        if game is None:
            return RenderOptions.create(self.assets)
        settings = game.settings
        scale = settings.text_scale if self.style.scales else 1.0
        return RenderOptions.create(game.assets, scale, settings.language)

    def frame_rect(self, view: View) -> pygame.Rect:
        """Return the rectangle of the frame around `view`."""
        return self.rect

    def prompt_room(self) -> tuple[pygame.Rect, bool]:
        """Return the area for options or a text field, and whether they align to its top."""
        view = self.get_view()
        frame = self.frame_rect(view)
        screen = pygame.Rect((0, 0), self.game.size if self.game else frame.bottomright)
        gap = scale_spacing(self.style, _PROMPT_GAP)
        missing_width = max(0, scale_spacing(self.style, _MIN_PROMPT_WIDTH) - frame.width)
        area = frame.inflate(missing_width, 0).clamp(screen.union(frame))
        height_above = frame.top - 2 * gap
        height_below = screen.bottom - frame.bottom - 2 * gap
        min_height = 5 * self.style.size * self.scale
        if max(height_above, height_below) < min_height:
            return _find_inner_area(area.inflate(0, -2 * gap), view.used_size[1], min_height)
        if height_above >= height_below:
            return pygame.Rect(area.x, gap, area.width, height_above), False
        return pygame.Rect(area.x, frame.bottom + gap, area.width, height_below), True

    def _get_choices_area(self) -> tuple[pygame.Rect, bool]:
        """Return the part of `choices_rect` above the frame, or else `prompt_room()`."""
        if self.choices_rect is None:
            return self.prompt_room()
        area = pygame.Rect(self.choices_rect)
        frame = self.frame_rect(self.get_view())
        height_above = frame.top - scale_spacing(self.style, _PROMPT_GAP) - area.top
        if _has_frame(self.passage) and area.colliderect(frame) and height_above > 0:
            area.height = height_above
        return area, False

    def _get_panel(self, size: tuple[int, int], style: Style) -> Panel:
        get_cached_panel = self._caches.memoize(get_panel, _MAX_CACHED_PANELS)
        return get_cached_panel(size, style.frame_style, self.assets)

    @cached_property
    def _caches(self) -> FunctionCaches:
        return FunctionCaches()

    @cached_property
    def _cached_view(self) -> tuple[object, View] | None:
        """The key and result of the latest `get_view`. As a `cached_property`, it is not saved."""
        return None

    @cached_property
    def _standalone_assets(self) -> Assets:
        return Assets()

    def create_prefetch_job(self, game: Game) -> PrefetchJob:
        """Open the fonts of this window's styles: for lines, for names, and in bold."""
        options = self._get_render_options(game)
        opened_keys: set[object] = game.assets.get_or_create(("prefetched fonts",), set)
        for sample, style in product(_FONT_SAMPLES, (self.style, *self.speakers.values())):
            fonts = style.get_fonts(options.language)
            key = sample, fonts, style.size, style.outline, options.scale, options.language
            if key not in opened_keys:
                opened_keys.add(key)
                bold_sample = Text(sample, (Span("b", 0, 1),))
                yield from TextBlock(sample, (999, 0), style, options).prerender()
                yield from create_name_block(sample, 999, style, options).prerender()
                yield from TextBlock(bold_sample, (999, 0), style, options).prerender()

    # Updating and drawing

    def update(self, context: Any = None) -> None:
        if self.rows and self.style.scales and isinstance(context, Context):
            text_scale = context.game.settings.text_scale
            if text_scale > 1 or self._added_height:
                self._apply_text_scale(text_scale)
        self.machine.update(context)
        for queued in self._lease_queue:
            queued.missed_updates += 1
        if self._lease is not None:
            self._lease.missed_updates += 1
        dt = self._get_frame_seconds(context)
        self.time += dt
        if _has_frame(self.passage):
            self._framed_passage = self.passage
            if self._opacity != 1:
                self._fade_frame(dt, 1)
        elif self._framed_passage is not None:
            self._fade_frame(dt, -1)
            if not self._opacity:
                self._framed_passage = None
                if isinstance(context, Context) and not context.input.captures:
                    release_skip_latch(context.input)  # the conversation has ended
        else:
            self._opacity = 0.0
            if self.passage is None:
                self.time = 0.0

    def _fade_frame(self, dt: float, direction: int) -> None:
        step = 1.0
        if self.style.open_seconds > 0:
            step = dt / self.style.open_seconds
        self._opacity = max(0, min(1, (self._opacity or 0) + direction * step))

    def _get_frame_seconds(self, context: object) -> float:
        """Return this frame's duration for the window and its lines, on whichever machine."""
        if isinstance(context, Context):
            return context.game.frame_duration * self.machine.time_scale
        dt = getattr(context, "dt", context)
        if isinstance(dt, (float, int)):
            return dt
        return 1 / 60

    def _apply_text_scale(self, scale: float) -> None:
        added_height = round(self.rows * LINE_HEIGHT * self.style.size * max(0, scale - 1))
        change = added_height - self._added_height
        self._added_height = added_height
        self.rect.top -= change
        self.rect.height += change

    def draw(self, surface: pygame.Surface) -> None:
        if self.hidden:
            return
        passage = self.passage
        framed_passage = passage if _has_frame(passage) else self._framed_passage
        if framed_passage is not None:
            view = self.get_view(framed_passage)
            rect = self.frame_rect(view)
            opacity = 1 if self._opacity is None else self._opacity
            self.draw_frame(surface, rect, view.style, opacity)
            if framed_passage is passage:
                view.draw(surface, rect, self.time)
                if framed_passage.prompt is None:  # a question stops both modes
                    self._draw_mode_badge(surface, rect)
        if passage is not None and passage.prompt is not None:
            passage.prompt.draw(surface, self)

    def _draw_mode_badge(self, surface: pygame.Surface, frame: pygame.Rect) -> None:
        """Draw Skip or Auto on the frame's top edge while that mode advances the line."""
        game, lease = self.game, self._lease
        if game is None or lease is None or lease.line not in game.context.input.captures:
            return
        if "skip" in game.context.input.held_frames:
            label = f"{word('Skip', game.settings.language)} ▶▶"
        elif game.settings.auto:
            label = f"{word('Auto', game.settings.language)} ▶"
        else:
            return
        create_block = self._caches.memoize(_create_badge_block)
        block = create_block(label, game.size[0], self.style, self._get_render_options())
        gap = scale_spacing(self.style, 8)
        badge = pygame.Rect((0, 0), block.page.extent).inflate(2 * gap, gap // 2)
        badge.bottomright = frame.right - 2 * gap, frame.top + gap
        badge.clamp_ip((0, 0), game.size)
        self._get_panel(badge.size, block.style).draw(surface, badge.topleft)
        block.draw(surface, (badge.x + gap, badge.y + gap // 4))

    def draw_frame(
        self, surface: pygame.Surface, rect: pygame.Rect, style: Style, opacity: float
    ) -> None:
        """Draw the frame. Override this for a frame or an opening animation of your own.

        Args:
            surface: The target.
            rect: The frame's rectangle.
            style: The style of the current speaker.
            opacity: From 0 to 1, as the window fades in and out.
        """
        self._get_panel(rect.size, style).draw(surface, rect.topleft, opacity)


def _create_badge_block(label: str, width: int, style: Style, options: RenderOptions) -> TextBlock:
    style = style.but(align="left", frame=None, radius=scale_spacing(style, 6))
    return TextBlock(label, (width, 0), style, options.scale_by(0.65), color=style.accent)


def _find_inner_area(
    area: pygame.Rect, text_height: int, min_height: float
) -> tuple[pygame.Rect, bool]:
    """Return a prompt's area in a full-screen window: below the text, or over its first lines."""
    if area.height - text_height >= min_height:
        return area.move_to(top=area.top + text_height, height=area.height - text_height), False
    height = round(max(min_height, text_height - min_height))
    return area.move_to(height=min(area.height, height)), True


def _has_frame(passage: Passage | None) -> bool:
    """Return whether `passage` has a frame. A question with no text shows only its prompt."""
    return passage is not None and (passage.prompt is None or bool(passage.styled.chars))
