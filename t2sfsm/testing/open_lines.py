"""Queries about a game's dialogue: which line is open, and what it asks."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from t2sfsm.dialogue import Ask, Caption, Choices, TypeText
from t2sfsm.game import Game
from t2sfsm.inspector import running_states
from t2sfsm.machine import StateMachine
from t2sfsm.stage import Scene
from t2sfsm.yarn import Cursor

NO_ANSWER = "(no answer)"
CANCEL = "(cancel)"


class OpenLine(NamedTuple):
    state: TypeText
    machine: StateMachine
    is_modal: bool
    menu: Choices | None
    has_field: bool

    @property
    def is_question(self) -> bool:
        return self.menu is not None or self.has_field


def find_open_line(game: Game) -> OpenLine | None:
    """Return the running line that would receive input: a modal one first, then a question."""
    scene = game.machine.top
    if not isinstance(scene, Scene):
        return None
    lines = []
    for machine, state in running_states(scene):
        if not isinstance(state, TypeText) or isinstance(state, Caption):
            continue
        capture = game.context.input.captures.get(state)
        has_field = capture is not None and capture.text_at is not None
        menu = state.menu if isinstance(state, Ask) else None
        lines.append(OpenLine(state, machine, capture is not None, menu, has_field))
    return max(lines, key=lambda line: (line.is_modal, line.is_question), default=None)


def is_between_lines(game: Game) -> bool:
    """Return whether dialogue is waiting for a transition, a story's command or a markup tag."""
    # A scene that was pushed or uncovered in the last frame has not been updated yet.
    if game.machine.top is not game.scene or game.context.scene is not game.scene:
        return game.running
    waiting_states = (machine.stack[1:] for machine, _ in running_states(game.scene))
    return any(isinstance(state, Cursor | TypeText) for stack in waiting_states for state in stack)


def get_enabled_options(menu: Choices) -> dict[str, int]:
    """Return the index of each enabled option by its text. A second "Go" is named "Go (2)"."""
    indices = {}
    text_counts: Counter[str] = Counter()
    for index, option in enumerate(menu.options):
        if not option.enabled:
            continue
        text = str(option.text)
        text_counts[text] += 1
        if text_counts[text] > 1:
            text += f" ({text_counts[text]})"
        indices[text] = index
    return indices


def is_menu_open(game: Game, menu: Choices) -> bool:
    line = find_open_line(game)
    return line is not None and line.menu is menu


def generate_selection_presses(menu: Choices, index: int) -> Iterator[str]:
    """Yield the actions that choose an option. Run each one before requesting the next."""
    for _ in menu.options:
        if menu.focus < index:
            yield "down"
        elif menu.focus > index:
            yield "up"
        else:
            yield "confirm"
            return
