"""Fast-forwarding a story's commands while the player skips text that they have read."""

from collections.abc import Sequence
from typing import Any

from t2sfsm.machine import State, StateMachine
from t2sfsm.registry import stored
from t2sfsm.stage import Context, Scene, Skippable
from t2sfsm.yarn.compiler import tree


@stored()
class SkippedWithText(Skippable[Any]):
    """Fast-forwards a command's state for as long as `skip` is held."""

    def step(self, context: Any, machine: StateMachine) -> bool:
        self.is_skipping = context.input.held(self.action)
        return super().step(context, machine)


def make_skippable(state: State, node: tree.Node, index: int, context: Any) -> State:
    """Wrap the state of the command at `index` if the player may skip the adjacent text."""
    if not isinstance(context, Context) or isinstance(state, Scene):
        return state
    settings = context.game.settings
    if settings.skip_unread:
        return SkippedWithText(state)
    adjacent_lines = _find_next_lines(node, index) or _find_previous_lines(node, index)
    if any(line.id in settings.read for line in adjacent_lines):
        return SkippedWithText(state)
    return state


def _find_next_lines(node: tree.Node, start_index: int) -> list[tree.DialogueLine]:
    """Return the lines of `node` that can be the first to follow the statement at `start_index`."""
    visited = {tree.END}
    pending = [node.statements[start_index].next_index]
    next_lines: list[tree.DialogueLine] = []
    while pending:
        index = pending.pop()
        if index in visited:
            continue
        visited.add(index)
        statement = node.statements[index]
        lines = tree.get_lines(statement)
        next_lines += lines
        if not lines and not isinstance(statement, tree.Jump | tree.Return):
            pending.append(statement.next_index)
            pending += (branch.first_index for branch in tree.get_branches(statement))
    return next_lines


def _find_previous_lines(node: tree.Node, start_index: int) -> Sequence[tree.DialogueLine]:
    for index in reversed(range(start_index)):
        lines = tree.get_lines(node.statements[index])
        if lines:
            return lines
    return ()
