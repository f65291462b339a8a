"""A ready-made title screen."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import partial

import pygame
from pygame.typing import ColorLike

from t2sfsm.dialogue.prompts.debounce import ConfirmDebounce
from t2sfsm.dialogue.rendering.cache import get_shared_caches
from t2sfsm.dialogue.rendering.images import copy_opaque, scale_to_cover
from t2sfsm.dialogue.scenes.confirm import Load
from t2sfsm.dialogue.scenes.menu import MenuScene
from t2sfsm.dialogue.scenes.pause import PauseScene
from t2sfsm.dialogue.scenes.settings import SettingsScene
from t2sfsm.dialogue.scenes.slots import LoadScene
from t2sfsm.dialogue.screens.canvas import ROW_EMS, Canvas, get_em_size
from t2sfsm.dialogue.screens.credits import CreditsScene
from t2sfsm.dialogue.style import Image, Rgba, Style, to_color, to_rgba, to_surface
from t2sfsm.game import Context, Game, LoadRequest, Prefetchable, PrefetchJob
from t2sfsm.machine import State, describe
from t2sfsm.registry import stored
from t2sfsm.saving import compute_image_digest
from t2sfsm.stage import Scene

_MUSIC_FADE_SECONDS = 0.8
_GRADIENT_EMS = 30  # the background is darkened this far from the left, behind the text
_GRADIENT_MAX_ALPHA = 205


@stored("start title picture music credits languages can_continue=_can_continue logo?")
class TitleScene(MenuScene, Prefetchable):
    """Show a game's first menu: Continue, New game, Load, Settings, Credits and Quit.

    Returning to it ends the playthrough: `game.data`, stories and globals are reset to their
    start-up values. To add rows, override `labels` and `choose`.

    Args:
        start: A saveable function with no parameters that returns a new game's first scene. It
            can reach the game through `get_current_game()`.
        title: The game's name, with a subtitle on any further lines. `WORDS` translates it.
        background: A colour, an image, or the name of an image in the assets.
        logo: An image, or the name of one, to draw instead of the first line of `title`.
        music: The name of the music to play.
        credits: The text of the credits, which `WORDS` translates. If empty, there is no such row.
        languages: The languages that the settings offer, as names by language tag.
        style: The fonts and colours of the menus.

    Raises:
        TypeError: If `start` is not callable.
    """

    can_save = False
    logo: str | pygame.Surface | None = None
    _is_cancellable = False

    def __init__(
        self,
        start: Callable[[], Scene],
        *,
        title: str,
        background: ColorLike | pygame.Surface | None = None,
        logo: str | pygame.Surface | None = None,
        music: str | None = None,
        credits: str = "",
        languages: Mapping[str, str] | None = None,
        style: Style | None = None,
    ) -> None:
        if not callable(start):
            raise TypeError(
                f"start must be a function that returns the first scene; got {describe(start)}. "
                "Pass the class or function itself, without calling it."
            )
        super().__init__(style)
        self.background = "black"
        self.start = start
        self.title = title
        self.picture = background
        if logo is not None:
            self.logo = logo
        self.music = music
        self.credits = credits
        self.languages = dict(languages or {})
        self._can_continue = False

    def labels(self, game: Game) -> Sequence[str]:
        is_shown = {
            "Continue": self._can_continue,
            "New game": True,
            "Load": game.save_folder.path,
            "Settings": True,
            "Credits": self.credits,
            "Quit": True,
        }
        return [label for label in is_shown if is_shown[label]]

    def choose(self, context: Context, label: str) -> State | None:
        game, style = context.game, self._menu_style
        match label:
            case "Continue":
                game.persistence.schedule_io(partial(self._load_latest_save, game))
            case "New game":
                self.begin_playthrough(context, self.start)
            case "Load":
                return LoadScene(style)
            case "Settings":
                return SettingsScene(style, self.languages)
            case "Credits":
                return CreditsScene(style, self.credits)
            case "Quit":
                game.quit()
        return None

    def begin_playthrough(self, context: Context, start: Callable[[], Scene]) -> None:
        """Start a new game, as the New game row does. Call it from `choose`.

        Args:
            context: The context that `choose` received.
            start: A saveable function with no parameters that returns the first scene.

        Raises:
            TypeError: If `start` does not return a `Scene`.
        """
        context.game.backlog.clear()
        context.audio.stop_music(fade=_MUSIC_FADE_SECONDS)
        first_scene = context.game.persistence.begin_playthrough(start)
        if not isinstance(first_scene, Scene):
            raise TypeError(f"TitleScene's start must return a Scene; got {first_scene!r}")
        self.replace(first_scene)

    def _on_open(self, context: Context) -> None:
        self.focus = 0
        super()._on_open(context)
        game = context.game
        if context.frame:
            context.audio.stop_sounds()
            game.between_frames(game.persistence.end_playthrough)
        self._caches.clear()  # the background image may have changed since the last fade-out
        if self._debounce is None:
            self._debounce = ConfirmDebounce.create_disabled()
            if context.frame:  # a player may arrive tapping through a story's last line
                self._debounce = ConfirmDebounce(context.input.pointer)
        if self.music is None:
            context.audio.stop_music(fade=_MUSIC_FADE_SECONDS)
        else:
            context.audio.play_music(self.music, fade=_MUSIC_FADE_SECONDS)
        game.persistence.schedule_io(partial(self._update_continue_row, game))

    def _update_continue_row(self, game: Game) -> None:
        has_saves = game.save_folder.path is not None and bool(game.slots.names())
        if has_saves != self._can_continue:
            self._can_continue = has_saves
            self._sync_choices(game)
            game.persistence.record_external_change()

    def _load_latest_save(self, game: Game) -> None:
        slots = game.slots
        names = slots.names() or ["auto"]
        readable = (name for name in names if slots.get(name) or slots.get(name, previous=True))
        Load(LoadRequest(next(readable, names[0]))).execute(game, self._menu_style)

    @property
    def _heading_ems(self) -> float:
        return 0

    def _get_content_rect(self, game: Game) -> pygame.Rect:
        em = get_em_size(game)
        width, height = game.size
        row_count = len(self._get_rows(game).labels)
        list_height = min(row_count * round(ROW_EMS * em), height * 2 // 3)
        return pygame.Rect(width // 16, height - height // 14 - list_height, 12 * em, list_height)

    def draw(self, surface: pygame.Surface) -> None:
        game = self.owner_game
        if game is None:
            super().draw(surface)
            return
        self._draw_background(surface)
        canvas, area = self._get_canvas(game), self._get_content_rect(game)
        em = canvas.em
        name, _, subtitle = canvas.translate(self.title).partition("\n")
        left = area.x + round(0.6 * em)
        rect = pygame.Rect(left, 0, game.size[0] - 2 * left, min(4.6 * em, area.top * 0.55))
        rect.centery = round(area.top * 0.42)
        if self.logo is None:
            canvas.draw_text(surface, name, rect, size=2.8 / canvas.scale, wrap=True)
        else:
            logo = self._get_scaled_logo(game, self.logo, (rect.width, round(area.top * 0.62)))
            rect.bottom = surface.blit(logo, logo.get_rect(midleft=rect.midleft)).bottom + em // 2
        subtitle_rect = pygame.Rect(left, rect.bottom - em // 4, rect.width, 1.6 * em)
        canvas.draw_text(surface, subtitle.replace("\n", " "), subtitle_rect, canvas.accent_color)
        self._draw_content(surface, canvas)

    def _get_scaled_logo(
        self, game: Game, logo: str | pygame.Surface, max_size: tuple[int, int]
    ) -> pygame.Surface:
        image = to_surface(logo, game.assets)
        size = image.get_rect().fit((0, 0), max_size).size
        if size[0] >= image.width:
            return image
        return self._caches.memoize(_scale_logo)(image, size)

    def _draw_heading(self, surface: pygame.Surface, canvas: Canvas, rect: pygame.Rect) -> None:
        pass

    def _draw_background(self, surface: pygame.Surface) -> None:
        if self.owner_game is not None:
            surface.blit(self._get_background(self._get_canvas(self.owner_game)))
            self._draw_actors(surface)

    def create_prefetch_job(self, game: Game) -> PrefetchJob:
        """Render the background, which a transition may still hide, and the other menus."""
        _get_shared_background(self._get_canvas(game), self._get_background_source())
        yield None
        pause = PauseScene(self._menu_style, self.languages, title=self)
        yield from pause.prerender(game)
        yield from pause.create_prefetch_job(game)

    def _get_background(self, canvas: Canvas) -> pygame.Surface:
        return self._caches.memoize(_get_shared_background)(canvas, self._get_background_source())

    def _get_background_source(self) -> Image | Rgba | None:
        """Return `picture` as a hashable value."""
        if isinstance(self.picture, str | pygame.Surface):
            return self.picture
        return to_rgba(self.picture)


def _scale_logo(image: pygame.Surface, size: tuple[int, int]) -> pygame.Surface:
    return pygame.transform.smoothscale(image.convert_alpha(), size)


def _get_shared_background(canvas: Canvas, source: Image | Rgba | None) -> pygame.Surface:
    """Return the previous title screen's background if it is the same, as it usually is."""
    assets = canvas.game.assets
    if isinstance(source, str):
        with suppress(ValueError):
            source = tuple(to_color(source))
    if isinstance(source, str):
        source = assets.image(source)
    digest = None
    if isinstance(source, pygame.Surface):
        digest = compute_image_digest(source)
    return get_shared_caches(assets).memoize(_render_background)(canvas, source, digest)


def _render_background(
    canvas: Canvas, source: pygame.Surface | Rgba | None, digest: str | None
) -> pygame.Surface:
    """Render `source`, darkened behind the text. `digest` is only part of the cache key."""
    size = canvas.game.size
    if isinstance(source, pygame.Surface):
        background = scale_to_cover(copy_opaque(source), size)
    else:
        background = pygame.Surface(size, 0, 32)
        background.fill(source or canvas.background_color.lerp(canvas.text_color, 0.1))
    width = _GRADIENT_EMS * canvas.em
    rgb = canvas.background_color[:3]
    gradient = pygame.Surface((width, 1), pygame.SRCALPHA)
    gradient.fill((*rgb, _GRADIENT_MAX_ALPHA))
    for x in range(width // 4, width):
        fraction = max(0, x / width - 0.25) / 0.75
        alpha = round(_GRADIENT_MAX_ALPHA * (1 - fraction * fraction * (3 - 2 * fraction)))
        gradient.set_at((x, 0), (*rgb, alpha))
    background.fblits([(gradient, (0, y)) for y in range(size[1])])
    return background
