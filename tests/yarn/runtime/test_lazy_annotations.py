"""Commands and scripts whose annotations name types that are not defined yet."""

from enum import Enum
from typing import TYPE_CHECKING

from t2sfsm import Scene, TextWindow, Wait, script
from t2sfsm.testing import Harness

if TYPE_CHECKING:
    from decimal import Decimal

    from t2sfsm import Context


def test_command_annotation_can_name_later_class(load_story):
    story, calls = load_story("<<feel happy>>\n<<ponder cross>>"), []

    @story.command
    def feel(context: Context, mood: Mood | None) -> Decimal:
        calls.append((context.game, mood))

    @story.command
    @script
    def ponder(context: Context, machine, mood: Mood):
        yield Wait(frames=1)
        calls.append(mood)

    class Mood(Enum):
        HAPPY = "happy"
        CROSS = "cross"

    window = TextWindow((0, 0, 600, 140))
    window.machine.push(story.play())
    harness = Harness(Scene(window))
    harness.step(5)
    assert calls == [(harness.game, Mood.HAPPY), Mood.CROSS]
