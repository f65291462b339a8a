"""Playing a story without a window, as a sequence of events."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random
from types import SimpleNamespace
from typing import Any

from t2sfsm.machine import State, StateMachine
from t2sfsm.yarn.runtime.presenter import Command, Line, Presenter
from t2sfsm.yarn.story import Story

type Event = list[Any]


@dataclass
class _DelayedReply:
    """Suspends for one update, as a displayed line would for many, and then replies."""

    reply: int | None = None
    has_suspended: bool = False

    def update(self, context: Any, machine: StateMachine) -> None:
        if self.has_suspended:
            machine.reply(self.reply)
        else:
            self.has_suspended = True
            machine.reserve_suspend(self)


class _RecordingPresenter(Presenter):
    def __init__(self, choices: Iterable[int]) -> None:
        self.events: list[Event] = []
        self.choices = iter(choices)

    def line(self, line: Line, context: Any) -> State:
        self.events.append(["line", line.whole.plain])
        return _DelayedReply()

    def command(self, command: Command, context: Any) -> State:
        self.events.append(["command", command.text])
        return _DelayedReply()

    def options(self, prompt: Line | None, options: Sequence[Line], context: Any) -> State:
        if prompt is not None:
            self.line(prompt, context)
        self.events.append(["options", [[line.whole.plain, line.available] for line in options]])
        available = {number: line for number, line in enumerate(options, 1) if line.available}
        if not available:
            return _DelayedReply()
        choice = next(self.choices, min(available))
        if not choice:
            return _DelayedReply()
        if choice not in available:
            listing = ", ".join(f"{number} ({line.whole})" for number, line in available.items())
            raise ValueError(f"Option {choice} cannot be chosen here. Choose from {listing}.")
        return _DelayedReply(choice - 1)


def transcript(
    story: Story, node: str = "Start", choices: Iterable[int] = (), seed: int = 0
) -> Iterator[Event]:
    """Play a story without a window. Commands are listed and not run.

    Args:
        story: The story, whose variables and counts change as in a game.
        node: The node to start at.
        choices: The option to take from each group, counted from 1; 0 takes none. After the last
            one, the first available option is taken.
        seed: The seed for random functions and saliency.

    Yields:
        `["line", text]`, `["command", text]` or `["options", [[text, available], ...]]` for each
        statement that a player would see, and finally `["stop"]`.

    Raises:
        ValueError: A choice is not an available option.
    """
    presenter, machine = _RecordingPresenter(choices), StateMachine(story)
    context = SimpleNamespace(rng=Random(seed))
    machine.push(story.play(node))
    while not machine.is_idle():
        original_presenter, original_commands = story.presenter, story.commands
        story.presenter, story.commands = presenter, {}
        try:
            machine.update(context)
        finally:
            story.presenter, story.commands = original_presenter, original_commands
        yield from presenter.events
        presenter.events.clear()
    yield ["stop"]
