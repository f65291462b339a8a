"""The keys by which `explore` recognizes a question or a menu that it has already visited."""

from collections.abc import Hashable

from t2sfsm.dialogue import TitleScene
from t2sfsm.game import Game
from t2sfsm.inspector import state_name
from t2sfsm.states import Script
from t2sfsm.testing.open_lines import OpenLine
from t2sfsm.yarn import Cursor

_UTILITY_ROWS = frozenset({"Continue", "Load", "Settings", "Credits", "Quit"})


def find_story_rows(title: TitleScene, game: Game) -> dict[int, str]:
    """Return the labels of the rows of a title screen that can lead to dialogue, by index."""
    labels = map(str, title.labels(game))
    return {index: label for index, label in enumerate(labels) if label not in _UTILITY_ROWS}


def get_question_key(line: OpenLine) -> Hashable:
    """Return a key that is equal whenever the same question is asked, in any game state."""
    assert line.menu is not None
    option_keys = (option.line_id or str(option.text) for option in line.menu.options)
    return getattr(line.state, "line_id", None) or str(line.state.text), *option_keys


def get_menu_key(game: Game, line: OpenLine) -> Hashable:
    """Return a key that is equal whenever the same code opens a menu, whatever its text.

    A title screen counts as another menu once it has a new row, such as an unlocked extra.
    """
    if isinstance(game.scene, TitleScene):
        return TitleScene, *find_story_rows(game.scene, game).values()
    return type(game.scene), *map(_describe_caller, line.machine.stack[1:])


def _describe_caller(state: object) -> str:
    if isinstance(state, Script | Cursor):
        return repr(state)  # which includes the source location
    return state_name(state)
