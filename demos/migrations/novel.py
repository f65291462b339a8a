"""Opens the format 1 saves of the demo novel, which then had its own scenes and scripts.

A script in a format 1 save resumes only in identical code, so do not edit `ask_name` or `in_time`.
"""

from pathlib import Path
from typing import Any

from t2sfsm import (
    Context,
    Direct,
    Race,
    Scene,
    State,
    StateMachine,
    Steps,
    Story,
    TextWindow,
    Tween,
    saveable,
    script,
)
from t2sfsm.dialogue import AskText
from t2sfsm.game import Game, word
from t2sfsm.yarn import Ending, Play, add_format_1_script
from t2sfsm.yarn.staging.player.timed_choice import TimeoutBar

add_format_1_script(Path(__file__).with_name("novel_format_1.yarn"))


@saveable(name="scenes.Journey.tell", was=["scenes.Title.offer"])
class RemovedScript:
    """A placeholder that lets a removed script load. `after_load` then pops it."""

    class body:
        @staticmethod
        def adapt(saved: object) -> tuple[object, list[str]]:
            return saved, []


@saveable(name="scenes.Title")
class Title(Scene):
    """The former title screen, which replaces itself with the current one."""

    can_save = False

    def after_load(self) -> None:
        set_stack(self.machine, *self.machine.stack[-2::-1])  # All but the removed script.

    def update(self, context: Any, machine: StateMachine) -> None:
        self.replace(context.game.scene_factory.create_title_scene(context.game))
        super().update(context, machine)

    def draw(self, surface: Any) -> None:
        """Draw nothing: the saved windows were laid out for a smaller screen."""


@saveable(name="scenes.Journey")
class Journey(Scene):
    """The former story scene. Once the game has configured it, it acts as the current one."""

    window: Window

    def after_load(self) -> None:
        stack = self.window.machine.stack
        if not stack or getattr(stack[-1], "function", None) is not RemovedScript:
            return
        story_states = stack[:-1]
        if not story_states:  # The script had not started.
            story = stack[0].args[-1]
            story.reset()
            story_states = (story.play(),)
        if not any(isinstance(state, Play | Ending) for state in story_states):
            story_states = ()  # The story had ended.
        set_stack(self.window.machine, ReturnToTitle(), *reversed(story_states))
        set_stack(self.machine)  # The game pushes the current pause handler.


def set_stack(machine: StateMachine[Any, Any], *bottom_first: State) -> None:
    """Replace the stack of `machine` without cancelling its states, as a load does."""
    machine.__setstate__(machine.__getstate__() | {"stack": bottom_first})


@saveable(name="old_saves.ToTheTitle")
class ReturnToTitle:
    def update(self, context: Any, machine: StateMachine) -> None:
        context.scene.replace(context.game.scene_factory.create_title_scene(context.game))


@saveable(name="story.Window")
class Window(TextWindow):
    asks_name = False


@saveable(name="story.Fuse")
class Fuse(TimeoutBar):
    @property
    def left(self) -> float:
        return self.remaining_fraction

    @left.setter
    def left(self, fraction: float) -> None:
        self.remaining_fraction = fraction


@saveable(name="story.ask_name")
@script
def ask_name(context: Context, machine: StateMachine[Context, Window], story: Story) -> Steps:
    game, window = context.game, machine.owner
    prompt, default = local(game, "Type a name, then press Enter."), local(game, "Robin")
    window.asks_name = True
    story.variables["name"] = yield AskText(prompt, default, max_length=12)
    window.asks_name = False


@saveable(name="story.in_time")
@script
def in_time(
    context: Context, machine: StateMachine, question: State, seconds: float, default: int
) -> Steps:
    fuse = context.scene.add(Fuse())
    try:
        winner, answer = yield Race(question, Direct(fuse, Tween("left", 0, seconds)))
    finally:
        context.scene.remove(fuse)
    return answer if winner == 0 else default


def local(game: Game, english: str) -> str:
    return word(english, game.settings.language)
