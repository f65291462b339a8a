"""A row under a window that lists the key of each action."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import pygame

from t2sfsm.dialogue.rendering.cache import get_shared_caches
from t2sfsm.dialogue.rendering.text_block import RenderOptions, TextBlock
from t2sfsm.dialogue.style import Style, create_color_span, scale_spacing
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import Game, Prefetchable, PrefetchJob
from t2sfsm.languages import word
from t2sfsm.registry import stored
from t2sfsm.stage import Actor
from t2sfsm.text import Span, Text

_DEFAULT_LABELS = frozendict(
    pause="Menu",
    backlog="Backlog",
    rewind="Rewind",
    auto="Auto",
    skip="Skip",
    hide="Hide",
    quick_save="Save",
    quick_load="Load",
)
_MARGIN = 11  # on each side of a hint
_MAX_CACHED_BLOCKS = 32


class _Hint(NamedTuple):
    action: str
    key_label: str
    label: str
    is_active: bool


class _HintLayout(NamedTuple):
    action: str
    block: TextBlock
    rect: pygame.Rect


@stored("window labels")
class KeyHints(Actor, Prefetchable):
    """An actor that shows the player's key for each action. A click on a hint presses its action.

    Args:
        window: The window under which the hints are centred.
        labels: The English label of each action. The default lists the reading actions.
    """

    layer = TextWindow.layer

    def __init__(self, window: TextWindow, labels: Mapping[str, str] | None = None) -> None:
        super().__init__()
        self.window = window
        self.labels = dict(labels or _DEFAULT_LABELS)

    def action_at(self, point: tuple[int, int]) -> str | None:
        """Return the action of the hint at the screen position `point`, or None."""
        for layout in self._get_layouts():
            if layout.rect.collidepoint(point):
                return layout.action
        return None

    def draw(self, surface: pygame.Surface) -> None:
        layouts = self._get_layouts()
        if not layouts:
            return
        frame = layouts[0].rect.union(layouts[-1].rect)
        self.window._get_panel(frame.size, layouts[0].block.style).draw(surface, frame.topleft)
        margin = (layouts[0].rect.width - layouts[0].block.page.extent[0]) // 2
        for _, block, rect in layouts:
            block.draw(surface, (rect.x + margin, rect.y))

    def create_prefetch_job(self, game: Game) -> PrefetchJob:
        options = RenderOptions.create(game.assets, language=game.settings.language)
        hints = self._get_hints(game)
        for block in _iter_blocks(hints, self.window.rect.width, self.window.style, options):
            yield from block.prerender()

    def _get_hints(self, game: Game) -> tuple[_Hint, ...]:
        """Return a hint for each action that has a key."""
        modes = {"auto": game.settings.auto, "skip": "skip" in game.context.input.held_frames}
        hints = []
        for action, label in self.labels.items():
            key_label = game.controls.label(action)
            if key_label:
                hints.append(_Hint(action, key_label, label, modes.get(action, False)))
        return tuple(hints)

    def _get_layouts(self) -> list[_HintLayout]:
        window = self.window
        if self.scene is None or self.scene.owner_game is None or window.hidden:
            return []
        game = self.scene.owner_game
        options = RenderOptions.create(game.assets, language=game.settings.language)
        return window._caches.memoize(_lay_out_hints)(
            self._get_hints(game), window.rect.midbottom, window.rect.width, window.style, options
        )


def _lay_out_hints(
    hints: tuple[_Hint, ...],
    midtop: tuple[int, int],
    max_width: int,
    style: Style,
    options: RenderOptions,
) -> list[_HintLayout]:
    """Centre the hints that fit in `max_width` below `midtop`. Margins shrink to fit more."""
    blocks = list(_iter_blocks(hints, max_width, style, options))
    spare_width = max_width - sum(block.page.extent[0] for block in blocks)
    max_margin = scale_spacing(style, _MARGIN)
    margin = max(max_margin // 2, min(max_margin, spare_width // max(1, 2 * len(blocks))))
    top = midtop[1] + scale_spacing(style, 3)
    layouts = []
    row_width = 0
    for hint, block in zip(hints, blocks, strict=True):
        width, height = block.page.extent
        rect = pygame.Rect(row_width, top, width + 2 * margin, height + 2)
        if rect.right <= max_width:
            layouts.append(_HintLayout(hint.action, block, rect))
            row_width = rect.right
    for layout in layouts:
        layout.rect.x += midtop[0] - row_width // 2
    return layouts


def _iter_blocks(
    hints: tuple[_Hint, ...], max_width: int, window_style: Style, options: RenderOptions
) -> Iterator[TextBlock]:
    create_block = get_shared_caches(options.assets).memoize(_create_block, _MAX_CACHED_BLOCKS)
    for hint in hints:
        yield create_block(hint, max_width, window_style, options)


def _create_block(
    hint: _Hint, max_width: int, window_style: Style, options: RenderOptions
) -> TextBlock:
    size = scale_spacing(window_style, 13)
    radius = scale_spacing(window_style, 6)
    style = window_style.but(size=size, align="left", border=None, frame=None, radius=radius)
    plain = f"{hint.key_label} {word(hint.label, options.language)}"
    spans: tuple[Span, ...] = (create_color_span(style.accent, len(hint.key_label)),)
    if hint.is_active:
        spans = create_color_span(style.accent, len(plain)), Span("u", 0, len(plain))
    return TextBlock(Text(plain, spans), (max_width, 0), style, options)
