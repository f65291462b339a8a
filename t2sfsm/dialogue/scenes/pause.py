"""A ready-made pause menu."""

from collections.abc import Callable, Mapping, Sequence

from t2sfsm.dialogue.scenes.confirm import Quit, ReturnToTitle, confirm_and_execute
from t2sfsm.dialogue.scenes.menu import MenuScene
from t2sfsm.dialogue.scenes.settings import SettingsScene
from t2sfsm.dialogue.scenes.slots import LoadScene, SaveScene
from t2sfsm.dialogue.screens.backlog import BacklogScene
from t2sfsm.dialogue.style import Style
from t2sfsm.game import Context, Game, Prefetchable, PrefetchJob
from t2sfsm.machine import State, describe
from t2sfsm.registry import stored
from t2sfsm.stage import Scene


@stored("languages title_scene=_title_scene")
class PauseScene(MenuScene, Prefetchable):
    """A menu in which the player resumes, saves, loads, reads the backlog, configures or quits.

    `Repeat(Sequence(WaitPress("pause"), PauseScene()))` opens it on each press of `pause`.

    Args:
        style: The fonts and colours.
        languages: The languages that the settings offer, as names by language tag.
        title: The title scene, or a saveable function that returns it. If given, a row leads there.

    Raises:
        TypeError: `title` is neither a scene nor callable.
    """

    title = "Paused"
    can_save = False
    _title_scene: Scene | Callable[[], Scene] | None = None

    def __init__(
        self,
        style: Style | None = None,
        languages: Mapping[str, str] | None = None,
        *,
        title: Scene | Callable[[], Scene] | None = None,
    ) -> None:
        if not (title is None or isinstance(title, Scene) or callable(title)):
            raise TypeError(
                f"title must be a Scene or a function that returns one; got {describe(title)}. "
                "To change the heading, set the class attribute `title` in a subclass."
            )
        super().__init__(style)
        self.languages = dict(languages or {})
        self._title_scene = title

    def labels(self, game: Game) -> Sequence[str]:
        labels = ["Resume"]
        if game.save_folder.path:
            if all(scene.can_save for scene in game.scenes if not isinstance(scene, MenuScene)):
                labels.append("Save")
            labels.append("Load")
        labels += ["Backlog", "Settings"]
        if self._title_scene is not None:
            labels.append("Title screen")
        return [*labels, "Quit"]

    def choose(self, context: Context, label: str) -> State | None:
        style = self._menu_style
        match label:
            case "Save":  # it replaces this scene, so that the save contains no menu
                self.replace(SaveScene(style, back=self))
            case "Load":
                return LoadScene(style)
            case "Backlog":
                return BacklogScene(style)
            case "Settings":
                return SettingsScene(style, self.languages)
            case "Title screen" if self._title_scene is not None:
                self.close()  # so that an autosave on exit contains no menu
                confirm_and_execute(
                    context.game, ReturnToTitle(self._title_scene), style, back=self
                )
            case "Quit":
                self.close()
                confirm_and_execute(context.game, Quit(), style, back=self)
            case _:
                self.close()
        return None

    def close(self) -> None:
        self.focus = 0
        super().close()

    def create_prefetch_job(self, game: Game) -> PrefetchJob:
        """Render the screens that this menu opens."""
        style = self._menu_style
        if game.save_folder.path:
            yield from SaveScene(style).prerender(game)
            yield from LoadScene(style).prerender(game)
        yield from BacklogScene(style).prerender(game)
        yield from SettingsScene(style, self.languages).prerender(game)
