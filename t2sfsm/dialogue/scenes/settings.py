"""A ready-made menu for `game.settings`."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pygame

from t2sfsm.dialogue.lines.type_text import INSTANT_SPEED
from t2sfsm.dialogue.prompts.options import Option
from t2sfsm.dialogue.scenes.controls import ControlsScene
from t2sfsm.dialogue.scenes.menu import MenuScene
from t2sfsm.dialogue.scenes.rows import BACK_LABEL
from t2sfsm.dialogue.screens.canvas import Canvas, get_em_size
from t2sfsm.dialogue.style import Style
from t2sfsm.game import Context, Game
from t2sfsm.languages import word
from t2sfsm.machine import State
from t2sfsm.registry import stored


class _Setting(NamedTuple):
    """A field of `game.settings`, with the values that its row offers and their names."""

    field: str
    control: Literal["slider", "switch", "list"]
    value_names: Mapping[Any, str]

    def get_index(self, game: Game) -> int:
        """Return the index of the current value, or of the nearest if the row does not offer it."""
        values = list(self.value_names)
        value = getattr(game.settings, self.field)
        if self.control == "slider":
            value = min(values, key=lambda candidate: abs(candidate - value))
        if value not in values:
            return 0
        return values.index(value)

    def set_index(self, game: Game, index: int) -> None:
        """Assign the value at `index`, which is clamped."""
        values = list(self.value_names)
        setattr(game.settings, self.field, values[max(0, min(len(values) - 1, index))])


def _format_percentages(*values: float) -> frozendict[float, str]:
    return frozendict({value: f"{value:.0%}" for value in values})


_VOLUMES = _format_percentages(*(step / 10 for step in range(11)))
_SPEEDS = _format_percentages(0.25, 0.5, 0.75, 1, 1.5, 2, 3) | {INSTANT_SPEED: "Instant"}
_TEXT_SCALES = _format_percentages(0.85, 1, 1.2, 1.35, 1.5)
_DELAYS = frozendict({seconds: f"{seconds} s" for seconds in (0.5, 1, 1.5, 2, 3, 4)})
_SWITCH_STATES = frozendict({False: "Off", True: "On"})
_SETTINGS = frozendict(
    {
        "Text speed": _Setting("text_speed", "slider", _SPEEDS),
        "Text size": _Setting("text_scale", "slider", _TEXT_SCALES),
        "Auto delay": _Setting("auto_delay", "slider", _DELAYS),
        "Skip unread text": _Setting("skip_unread", "switch", _SWITCH_STATES),
        "Music": _Setting("music_volume", "slider", _VOLUMES),
        "Sound": _Setting("sound_volume", "slider", _VOLUMES),
        "Voice": _Setting("voice_volume", "slider", _VOLUMES),
        "Full screen": _Setting("fullscreen", "switch", _SWITCH_STATES),
    }
)


@stored("languages dragging=_is_dragging")
class SettingsScene(MenuScene):
    """A menu that edits `game.settings`. `left`, `right`, `confirm` and the mouse change a row.

    Args:
        style: The fonts and colours.
        languages: The languages to offer: by language tag, each one's name in that language.
    """

    title = "Settings"
    width = 560
    can_save = False
    _is_dragging = False  # whether the mouse is dragging the focused slider

    def __init__(
        self, style: Style | None = None, languages: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(style)
        self.languages = dict(languages or {})
        self._is_dragging = False

    def _get_settings(self) -> Mapping[str, _Setting]:
        if not self.languages:
            return _SETTINGS
        return _SETTINGS | {"Language": _Setting("language", "list", self.languages)}

    def labels(self, game: Game) -> Sequence[str]:
        return [*self._get_settings(), "Controls", BACK_LABEL]

    def note(self, game: Game, label: str) -> str:
        setting = self._get_settings().get(label)
        if setting is None:
            return ""
        value = getattr(game.settings, setting.field)
        if setting.field == "auto_delay":
            return f"{value:g} {word('s', game.settings.language)}"
        if setting.control == "slider" and value not in setting.value_names:
            return f"{value:.0%}"
        return list(setting.value_names.values())[setting.get_index(game)]

    def choose(self, context: Context, label: str) -> State | None:
        if label == "Controls":
            return ControlsScene(self._menu_style)
        if label == BACK_LABEL:
            self.close()
        else:
            self._step_setting(context.game, label, 1, wraps=True)
        return None

    def _step_setting(self, game: Game, label: str, step: int, *, wraps: bool = False) -> None:
        setting = self._get_settings().get(label)
        if setting is None:
            return
        index = setting.get_index(game) + step
        if wraps:
            index %= len(setting.value_names)
        setting.set_index(game, index)

    def _handle_horizontal_step(self, context: Context, step: int) -> None:
        self._step_setting(context.game, self._get_focused_label(context.game), step)

    def _handle_input(self, context: Context) -> tuple[int | None] | None:
        if "mouse_left" not in context.input.down:
            self._is_dragging = False
        if self._is_dragging:
            self._drag_slider(context)
            return None
        return super()._handle_input(context)

    def _handle_row_click(self, context: Context) -> bool:
        game = context.game
        label = self._get_focused_label(game)
        setting = self._get_settings().get(label)
        if setting is None or setting.control == "switch":
            return True
        x, em = context.input.pointer[0], get_em_size(game)
        control_rect = _get_control_rect(self._get_row_rects(game)[self.focus])
        if setting.control == "list":
            is_on_left_arrow = -em <= x - control_rect.left < control_rect.width // 3
            self._step_setting(game, label, -1 if is_on_left_arrow else 1, wraps=True)
        elif control_rect.left - em <= x <= control_rect.right + em:
            self._is_dragging = True
            self._drag_slider(context)
        return False

    def _drag_slider(self, context: Context) -> None:
        game = context.game
        setting = self._get_settings()[self._get_focused_label(game)]
        control_rect = _get_control_rect(self._get_row_rects(game)[self.focus])
        fraction = (context.input.pointer[0] - control_rect.x) / max(1, control_rect.width)
        setting.set_index(game, round(fraction * (len(setting.value_names) - 1)))

    def _draw_row(
        self, surface: pygame.Surface, canvas: Canvas, label: str, option: Option, rect: pygame.Rect
    ) -> None:
        setting = self._get_settings().get(label)
        if setting is None:
            super()._draw_row(surface, canvas, label, option, rect)
            return
        em = canvas.em
        inner = rect.inflate(-1.2 * em, 0)
        control_rect = _get_control_rect(rect)
        canvas.draw_text(surface, option.text, inner.move_to(width=control_rect.x - inner.x - em))
        value_name = canvas.translate(self.note(canvas.game, label))
        if setting.control == "list":
            _draw_selector(surface, canvas, control_rect, value_name)
            return
        value_x = control_rect.right + 0.7 * em
        value_rect = inner.move_to(x=value_x, width=inner.right - value_x)
        canvas.draw_text(
            surface, value_name, value_rect, canvas.muted_color, size=0.85, align="right"
        )
        index = setting.get_index(canvas.game)
        if setting.control == "switch":
            _draw_switch(surface, canvas, control_rect, is_on=bool(index))
        else:
            _draw_slider(surface, canvas, control_rect, index / (len(setting.value_names) - 1))


def _get_control_rect(row: pygame.Rect) -> pygame.Rect:
    """Return the part of a row that has its slider, switch or selector."""
    return pygame.Rect(row.x + row.width * 0.47, row.y, row.width * 0.35, row.height)


def _draw_selector(surface: pygame.Surface, canvas: Canvas, rect: pygame.Rect, name: str) -> None:
    canvas.draw_text(surface, "‹", rect, canvas.accent_color)
    canvas.draw_text(surface, name, rect.inflate(-1.6 * canvas.em, 0), size=0.9, align="center")
    canvas.draw_text(surface, "›", rect, canvas.accent_color, align="right")


def _draw_switch(surface: pygame.Surface, canvas: Canvas, rect: pygame.Rect, is_on: bool) -> None:
    track = pygame.Rect(0, 0, 2.1 * canvas.em, 1.1 * canvas.em).move_to(midleft=rect.midleft)
    if is_on:
        canvas.draw_pill(surface, track, canvas.accent_color, 150)
        _draw_knob(surface, canvas, (track.right - track.height // 2, track.centery))
    else:
        canvas.draw_pill(surface, track, canvas.text_color, 50)
        _draw_knob(surface, canvas, (track.x + track.height // 2, track.centery))


def _draw_slider(
    surface: pygame.Surface, canvas: Canvas, rect: pygame.Rect, fraction: float
) -> None:
    track = rect.move_to(height=max(3, canvas.em // 4)).move_to(centery=rect.centery)
    filled_part = track.move_to(width=round(fraction * track.width))
    canvas.draw_pill(surface, track, canvas.text_color, 50)
    canvas.draw_pill(surface, filled_part, canvas.accent_color)
    _draw_knob(surface, canvas, filled_part.midright)


def _draw_knob(surface: pygame.Surface, canvas: Canvas, center: tuple[int, int]) -> None:
    knob = pygame.Rect(0, 0, 0.82 * canvas.em, 0.82 * canvas.em).move_to(center=center)
    canvas.draw_pill(surface, knob, canvas.text_color)
