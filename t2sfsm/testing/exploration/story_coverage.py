"""A record of the story lines that a game displays, and of the nodes where its stories end."""

from collections.abc import Sequence
from typing import Any

from t2sfsm.machine import State, StateMachine
from t2sfsm.testing.observer import GameObserver
from t2sfsm.text import Text
from t2sfsm.yarn import Command, Cursor, Ending, Line, Presenter


class _CoveragePresenter(Presenter):
    """A proxy for a story's presenter that records the id of each line."""

    def __init__(self, story: Any) -> None:
        self.wrapped: Presenter = story.presenter
        self.reached_ids: set[str] = set()

    def line(self, line: Line, context: Any) -> State | None:
        self.reached_ids.add(line.id)
        return self.wrapped.line(line, context)

    def options(self, prompt: Line | None, options: Sequence[Line], context: Any) -> State | None:
        self.reached_ids.update(line.id for line in (prompt, *options) if line and line.available)
        return self.wrapped.options(prompt, options, context)

    def command(self, command: Command, context: Any) -> State | None:
        return self.wrapped.command(command, context)

    def split(self, whole: Text) -> tuple[str | None, Text]:
        return self.wrapped.split(whole)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.wrapped, name)


class StoryCoverage(GameObserver):
    def __init__(self) -> None:
        super().__init__()
        self.ending_titles: list[str] = []
        """The titles of the nodes that stories have ended in. The caller clears it."""
        self._presenters: dict[Any, _CoveragePresenter] = {}

    def find_unreached_lines(self) -> dict[str, str]:
        return {
            line_id: text
            for story, presenter in self._presenters.items()
            for line_id, text in story.lines.items()
            if line_id not in presenter.reached_ids
        }

    def clamp_visit_counts(self) -> None:
        """Set counts to 1 if no script reads them, so that a loop's iterations compare equal."""
        for story in self._presenters:
            if not any(call.name == "visited_count" for call in story.program.calls):
                story.memory.visits = dict.fromkeys(sorted(story.memory.visits), 1)

    def before(self, machine: StateMachine, state: object) -> None:
        if isinstance(state, Cursor):
            story = state.story
            if story not in self._presenters:
                story.presenter = self._presenters[story] = _CoveragePresenter(story)
        elif isinstance(state, Ending):
            self.ending_titles.append(state.last)
        else:
            self.observe_if_scene(machine, state)

    def after(
        self, machine: StateMachine, state: object, pushed: tuple[Any, ...], suspended: bool
    ) -> None:
        pass

    def stop(self) -> None:
        super().stop()
        for story, presenter in self._presenters.items():
            if story.presenter is presenter:
                story.presenter = presenter.wrapped
