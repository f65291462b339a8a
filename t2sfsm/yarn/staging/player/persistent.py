"""Yarn variables that are stored in the player's settings, and so outlast a playthrough."""

from collections.abc import Iterable
from contextlib import suppress

from t2sfsm.game import Game
from t2sfsm.yarn.staging.player.windows import find_story_window
from t2sfsm.yarn.staging.project.config import normalize_variable
from t2sfsm.yarn.staging.project.save_ids import VARIABLES_KEY, get_persistent_variables
from t2sfsm.yarn.story import Story


class PersistentVariables:
    """A watcher that stores each assignment to the variables, and reapplies it after a load."""

    def __init__(self, game: Game, story: Story, names: Iterable[str]) -> None:
        self._game = game
        self._story = story
        self._names = [*map(normalize_variable, names)]
        self._memory = story.memory
        self._previous_values = self._read_story_values()
        self._previous_inputs: object = None

    def before_frame(self, events: object) -> None:
        # Two dict comparisons cost a tenth as much as reading the variables on every frame.
        memory = self._story.memory
        inputs = memory.values, get_persistent_variables(self._game.settings)
        if memory is not self._memory or inputs != self._previous_inputs:
            self.store()
            self.apply()
            self._previous_inputs = dict(memory.values), dict(inputs[1])

    def after_jump(self) -> None:
        loaded_values = self._read_story_values()
        self.apply()
        if self._previous_values != loaded_values and self._game.history is not None:
            self._game.history.checkpoint()  # Re-running the earlier frames would not apply them.

    def get_value(self, name: str) -> object:
        """Return the stored value of a variable, or else its declared initial value."""
        name = normalize_variable(name)
        initial_value = self._story.program.initial_values.get(name)
        return get_persistent_variables(self._game.settings).get(name, initial_value)

    def store(self) -> None:
        """Write the variables that the story has changed to the settings."""
        # A load or a title screen replaces the values, which is not an assignment.
        if self._story.memory is not self._memory or not find_story_window(self._game):
            return
        if self not in self._game.watchers:  # A rewind is re-running frames.
            return
        settings = self._game.settings
        for name, value in self._read_story_values().items():
            if value != self._previous_values[name]:
                settings.extra[VARIABLES_KEY] = get_persistent_variables(settings) | {name: value}
                self._previous_values[name] = value

    def apply(self) -> None:
        """Assign the stored values to the story's variables."""
        variables = self._story.variables
        for name, value in get_persistent_variables(self._game.settings).items():
            if name in self._names and name in variables and variables[name] != value:
                with suppress(TypeError):  # An update has changed the variable's type.
                    variables[name] = value
        self._memory = self._story.memory
        self._previous_values = self._read_story_values()

    def _read_story_values(self) -> dict[str, object]:
        return {name: self._story.variables.get(name) for name in self._names}
