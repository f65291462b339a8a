"""A novel's title screen, story scene and pause menu."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any
from zlib import crc32

from babel import Locale, UnknownLocaleError

from t2sfsm import states
from t2sfsm.dialogue import Ask, KeyHints, PauseScene, TextWindow, TitleScene
from t2sfsm.game import AutoSave, Fade, word
from t2sfsm.machine import State, StateMachine
from t2sfsm.registry import saveable, stored
from t2sfsm.stage import Actor, Scene
from t2sfsm.yarn.staging.player import windows
from t2sfsm.yarn.staging.project.source import NovelSource
from t2sfsm.yarn.staging.stage.actor import Stage
from t2sfsm.yarn.story import Story

_BACKGROUND_COLOR = 24, 28, 44
_CHECKSUM_KEY = "design"  # The saved attribute of a story scene that identifies its configuration.


class SceneFactory:
    """Creates a novel's scenes from its configuration."""

    def __init__(self, novel: NovelSource, max_portrait_height: int, live: bool) -> None:
        self._novel = novel
        self._max_portrait_height = max_portrait_height
        self._window_class = windows.ErrorReportingWindow if live else TextWindow
        self._config_checksum = crc32(repr((novel.config, sorted(novel.tags))).encode())

    def create_title_scene(self, game: object) -> Scene:
        """Return the title screen."""
        config = self._novel.config
        scene = NovelTitleScene(
            partial(_start_story, game),
            title=self._novel.title,
            background=config.title_screen.picture,
            logo=config.title_screen.logo,
            music=config.title_screen.music,
            credits=config.credits or "",
            languages=self._get_language_names(),
            style=windows.create_box_style(config),
        )
        scene.transition = Fade(0.6)
        return scene

    def create_pause_scene(self, game: object) -> PauseScene:
        """Return the pause menu. It leads to the title screen if there is a `novel.toml`."""
        title_factory = None
        if self._novel.config_path:
            title_factory = partial(_create_title_scene, game)
        style = windows.create_box_style(self._novel.config)
        return PauseScene(style, self._get_language_names(), title=title_factory)

    def create_story_scene(self, node: str, *, can_save: bool = True) -> Scene:
        """Return a scene that plays the story from `node`."""
        story = self._novel.story
        window = self._window_class((0, 0, 0, 0), rows=4)
        window.machine.push_all([story.play(node), _EndStory(story, node)])
        key_hints = KeyHints(window)
        scene = Scene(self._novel.stage(), window, key_hints, background=_BACKGROUND_COLOR)
        if not can_save:
            scene.can_save = False
            key_hints.labels.pop("quick_save", None)
        self.configure_story_scene(scene)
        return scene

    def configure_story_scene(self, scene: Scene) -> None:
        """Apply the current configuration to a new or loaded story scene."""
        config, stage = self._novel.config, scene.find("stage")
        assert isinstance(stage, Stage)
        stage.portrait_scale = config.portrait_scale
        stage.max_portrait_height = max(stage.max_portrait_height, self._max_portrait_height)
        # With an unchanged configuration, a load retains runtime changes to the windows.
        if getattr(scene, _CHECKSUM_KEY, None) != self._config_checksum:
            vars(scene)[_CHECKSUM_KEY] = self._config_checksum
            for actor in scene.actors:
                if isinstance(actor, TextWindow):
                    windows.configure_window(actor, scene, self._novel)
            if stage.speaker and not config.highlight_speaker:
                stage.speaker = None
        if scene.can_save and not scene.find("autosave"):
            autosave_actor = scene.add(Actor())
            autosave_actor.name = "autosave"
            autosave_actor.machine.push(AutoSave())
        if scene.machine.is_idle():
            pause_once = states.Sequence(states.WaitPress("pause"), _OpenPauseMenu())
            scene.machine.push(states.Repeat(pause_once))

    def _get_language_names(self) -> dict[str, str] | None:
        codes = self._novel.story.languages
        if len(codes) < 2:
            return None
        return {code: _get_native_name(code) for code in codes}


@stored()
class NovelTitleScene(TitleScene):
    """A title screen that also has the rows in `[[title_screen.rows]]`."""

    def labels(self, game: Any) -> Sequence[str]:
        labels = [*super().labels(game)]
        index = labels.index("Settings")
        labels[index:index] = _get_visible_rows(game)
        return labels

    def choose(self, context: Any, label: str) -> State | None:
        node = _get_visible_rows(context.game).get(label)
        if node is None:
            return super().choose(context, label)
        self.begin_playthrough(context, partial(_start_story, context.game, node))
        return None


def _get_visible_rows(game: Any) -> dict[str, str]:
    """Return the node of each title row whose condition holds, by label."""
    return {
        row.label: row.node
        for row in game.novel.config.title_screen.rows
        if row.when is None or game.persistent_variables.get_value(row.when)
    }


@saveable(was=["t2sfsm._begin"])
def _start_story(game: Any, row_node: str | None = None) -> Scene:
    game.novel.story.reset()
    game.persistent_variables.apply()
    # A title row, such as a list of endings, must not overwrite the story's saves.
    scene: Scene = game.scene_factory.create_story_scene(
        row_node or "Start", can_save=row_node is None
    )
    scene.transition = Fade(0.8)
    return scene


@saveable(was=["t2sfsm._title"])
def _create_title_scene(game: Any) -> Scene:
    scene: Scene = game.scene_factory.create_title_scene(game)
    return scene


def _get_native_name(language_code: str) -> str:
    try:
        return Locale.parse(language_code.replace("-", "_")).display_name or language_code
    except ValueError, UnknownLocaleError:
        return language_code


@stored(was=["t2sfsm._Pause"])
class _OpenPauseMenu:
    """Creates the pause menu on demand, so that no save contains an outdated one."""

    def update(self, context: Any, machine: StateMachine) -> None:
        machine.push(context.game.scene_factory.create_pause_scene(context.game))


@stored("story node asked:has_asked", was=["t2sfsm._TheEnd"])
@dataclass(eq=False)
class _EndStory:
    """Returns to the title screen or, without a `novel.toml`, offers to play again."""

    story: Story
    node: str
    has_asked: bool = False

    def update(self, context: Any, machine: StateMachine) -> None:
        game, scene = context.game, context.scene
        if game.novel.config_path is not None:
            game.persistent_variables.store()  # The title screen resets the story.
            scene.replace(_create_title_scene(game))
        elif not self.has_asked:
            windows.box(context)
            options = [word(label, game.settings.language) for label in ("Play again", "Quit")]
            machine.push_all([Ask("", options), _EndStory(self.story, self.node, has_asked=True)])
        elif machine.result == 0:
            self.story.reset()
            scene.remove(scene.find("stage"))
            scene.add(game.novel.stage())
            game.scene_factory.configure_story_scene(scene)
            context.audio.stop_music()
            context.audio.stop_sounds()
            machine.push_all([self.story.play(self.node), _EndStory(self.story, self.node)])
        else:
            game.quit()
