"""The `<<ask_name>>` command."""

from dataclasses import dataclass, replace
from typing import Any

from t2sfsm.dialogue import AskText
from t2sfsm.game import Context, word
from t2sfsm.machine import State, StateMachine
from t2sfsm.registry import stored
from t2sfsm.yarn.errors import suggest_name
from t2sfsm.yarn.staging.player import windows
from t2sfsm.yarn.staging.player.choice_layout import find_choices_rect
from t2sfsm.yarn.staging.project.config import normalize_variable
from t2sfsm.yarn.story import Story


def ask_name(context: Context, variable: str = "$name", max_length: int = 12) -> State:
    """Let the player edit the text in `variable`, while the previous line stays on screen."""
    game: Any = context.game
    story = game.novel.story
    validate_name_arguments(story, variable, max_length)
    default = word(story.variables[variable], game.settings.language)
    window = windows.find_active_window(context.scene)
    if window is not None:
        window.choices_rect, covers_question = find_choices_rect(window, context)
        if covers_question:  # Use the bottom right corner of the text box.
            window.choices_rect = window.rect.inflate(-window.style.padding, -window.style.padding)
            window.choices_rect.width //= 2
            window.choices_rect.left = window.rect.centerx
    question = AskText(None, default, max_length=max_length, window=window)
    return _AssignAnswer(story, variable, question)


def validate_name_arguments(story: Story, variable: str, max_length: int) -> None:
    """Raise `ValueError` unless `variable` is a declared string and `max_length` is positive."""
    name = normalize_variable(variable)
    if not isinstance(story.program.initial_values.get(name), str):
        hint = (
            suggest_name(name, story.program.initial_values)
            or f' Write <<declare {name} = "Robin">>.'
        )
        raise ValueError(f"The story has no string variable {name}.{hint}")
    if max_length < 1:
        raise ValueError(f"max_length must be at least 1; got {max_length}.")


@stored("story variable question", was=["t2sfsm._Assign"])
@dataclass(eq=False)
class _AssignAnswer:
    """Runs `question`, and assigns its reply to `variable`."""

    story: Story
    variable: str
    question: State | None

    def update(self, context: Context, machine: StateMachine) -> None:
        if self.question is None:
            self.story.variables[self.variable] = machine.result
        else:
            machine.push_all([self.question, replace(self, question=None)])
