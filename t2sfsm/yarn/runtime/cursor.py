"""The states that play a story: an `Ending`, and above it a `Cursor` for each open node."""

from typing import Any

from t2sfsm.machine import State, StateMachine
from t2sfsm.registry import Adaptable, ResumePointLost, stored
from t2sfsm.states import Reusable, Yieldable
from t2sfsm.yarn.compiler import tree
from t2sfsm.yarn.compiler.tree import END
from t2sfsm.yarn.runtime.delivery import build_line, dispatch_command
from t2sfsm.yarn.runtime.edits.outline import Outline, Outlines
from t2sfsm.yarn.runtime.edits.positions import (
    REMOVED_OPTION,
    Position,
    ResumePoint,
    SavedPosition,
)
from t2sfsm.yarn.runtime.evaluator import Evaluator
from t2sfsm.yarn.runtime.presenter import Line
from t2sfsm.yarn.runtime.skipping import make_skippable
from t2sfsm.yarn.runtime.story_base import StoryBase


@stored("story title outline?")
class Play(Adaptable, Reusable, Yieldable[str]):
    """The state that `story.play(node)` returns. It replies with the title of its last node."""

    def __init__(self, story: StoryBase, title: str) -> None:
        self.story = story
        self.title = title
        self._loaded_outline = ""  # identifies the node if an update has renamed it

    def update(self, context: Any, machine: StateMachine) -> None:
        self.story.require_node(self.title)
        ending = Ending(self.title)
        machine.push_all([Cursor(self.story, self.title, ending, None), ending])
        game = getattr(context, "game", None)
        if game is not None:
            game.track(self.story)

    def adapt_to_update(self) -> list[str]:
        entry_points = self.story.program.entry_points
        if self.title in entry_points or not self._loaded_outline:
            return []
        old_title = self.title
        old_outline = Outline.unpack(self._loaded_outline)
        new_outline = self.story.outlines.find_successor(old_outline)
        if new_outline is not None:
            new_title = new_outline.title + old_title.removeprefix(old_outline.title)
            if new_title in entry_points:
                self.title = new_title
                return [f"The node {old_title} is now {new_title}."]
        raise ResumePointLost(
            f"The save has yet to play the node {old_title}, which was removed or renamed. "
            "Restore it so that this save loads."
        )

    def restart_after_update(self) -> None:
        """Accept that the node is missing. Playing it then raises an error that names it."""
        self._loaded_outline = ""

    def __getstate__(self) -> dict[str, Any]:
        nodes = self.story.program.entry_points.get(self.title)
        outline = ""
        if nodes:
            outline = self.story.outlines[nodes[0].title].packed_title
        return {"story": self.story, "title": self.title, "outline": outline}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        self.story, self.title = fields["story"], fields["title"]
        self._loaded_outline = fields.get("outline", "")

    def __repr__(self) -> str:
        return f"play({self.title!r})"


@stored("first last")
class Ending:
    """The state under a story's cursors, to which `jump` and `stop` unwind the stack.

    Attributes:
        first: The title of the node at which the story started.
        last: The title of the node that it left most recently.
    """

    def __init__(self, first: str) -> None:
        self.first = self.last = first

    def update(self, context: Any, machine: StateMachine) -> None:
        machine.reply(self.last)

    def __repr__(self) -> str:
        return f"end of play({self.first!r})"


@stored("story title ending caller place begun menu")
class Cursor(Adaptable):
    """The state that plays one node.

    Each update runs one statement. If that pushes a state, such as a line, the cursor waits
    under it.
    """

    def __init__(self, story: StoryBase, title: str, ending: Ending, caller: Cursor | None) -> None:
        self.story = story
        self.title = title
        """The node's title, or `Group.Subtitle` for a member that was named directly."""
        self.ending = ending
        self.caller = caller
        self._node: tree.Node | None = None  # None until the first update
        self._index = END
        self._is_waiting = False  # whether the statement at `_index` has run
        self._option_branches: tuple[int | None, ...] = ()  # None for an unavailable option
        self._loaded_position: SavedPosition | None = None  # until it is resolved
        self._outlines: Outlines | None = None  # of the program that `_node` belongs to

    def update(self, context: Any, machine: StateMachine) -> None:
        self._follow_reload()
        evaluator = Evaluator(self.story, context)
        node = self._node or self._enter_node(evaluator)
        if node is None:
            self.ending.last = self.title
            return
        if self._is_waiting:
            self._seek_statement(self._get_next_index(node.statements[self._index], machine.result))
        if self._index == END:
            self._exit_node()
        else:
            self._execute_statement(node, evaluator, machine)

    def _enter_node(self, evaluator: Evaluator) -> tree.Node | None:
        nodes = self.story.program.entry_points.get(self.title, [])
        if nodes and nodes[0].key == self.title:  # a single node, whose `when:` does not apply
            self._start_node(nodes[0])
        else:
            self._start_node(evaluator.select_candidate(nodes))
        return self._node

    def _start_node(self, node: tree.Node | None) -> None:
        self._node, self._outlines = node, self.story.outlines
        self._seek_statement(END if node is None else node.first_index)

    def _seek_statement(self, index: int) -> None:
        self._index, self._is_waiting, self._option_branches = index, False, ()

    def _exit_node(self) -> None:
        self.ending.last = self.title
        node, visits = self._node, self.story.memory.visits
        if node is not None and node.headers.get("tracking") != "never":
            for name in dict.fromkeys((self.title, node.key)):
                visits[name] = visits.get(name, 0) + 1

    def _exit_all_nodes(self, context: Any, machine: StateMachine) -> None:
        machine.unwind(self.ending, context)
        cursor: Cursor | None = self
        while cursor is not None:
            cursor._follow_reload()
            cursor._exit_node()
            cursor = cursor.caller
        self.ending.last = self.title

    def _get_next_index(self, statement: tree.Statement, reply: object) -> int:
        if not isinstance(statement, tree.Options):
            return statement.next_index
        branch_indices = {
            option_index: branch_index
            for option_index, branch_index in enumerate(self._option_branches)
            if branch_index is not None
        }
        if reply is None or not branch_indices:
            return statement.next_index
        if not isinstance(reply, int) or reply not in branch_indices:
            valid_replies = f"{list(branch_indices)} or None"
            message = f"The presenter chose {reply!r}, but only {valid_replies} can be chosen."
            raise statement.make_error(message)
        if branch_indices[reply] == REMOVED_OPTION:  # removed while on screen, so ask again
            return self._index
        branch = statement.branches[branch_indices[reply]]
        self._mark_once(branch.guard, branch.key)
        return branch.first_index

    def _mark_once(self, guard: tree.Guard | None, view_key: str) -> None:
        if guard and guard.once:
            self.story.memory.count_view(view_key)

    def _execute_statement(
        self, node: tree.Node, evaluator: Evaluator, machine: StateMachine
    ) -> None:
        index, context = self._index, evaluator.context
        statement = node.statements[index]
        if isinstance(statement, tree.Jump | tree.Return):
            self._transfer_control(statement, evaluator, machine)
            return
        machine.push(self)  # first, so that a command may interrupt or cancel its own actor
        state = None
        match statement:
            case tree.DialogueLine():
                line = self._build_guarded_line(statement, evaluator)
                if line:
                    state = self.story.presenter.line(line, context)
            case tree.Options():
                state = self._present_options(statement, evaluator)
            case tree.HostCommand():
                state = dispatch_command(statement, evaluator)
                if state is not None:
                    state = make_skippable(state, node, index, context)
            case tree.Assignment():
                value = evaluator.evaluate_expression(statement.value)
                self.story.memory.values[statement.variable.name] = value
            case tree.CallStatement():
                evaluator.execute_call(statement.call)
            case tree.Branching():
                branch = self._select_branch(statement, evaluator)
                self._seek_statement(branch.first_index if branch else statement.next_index)
                return
        if state is not None:
            machine.push(state)
        self._is_waiting = True

    def _build_guarded_line(self, source: tree.DialogueLine, evaluator: Evaluator) -> Line | None:
        if not evaluator.evaluate_guard(source.guard, source.id):
            return None
        line = build_line(source, evaluator)
        self._mark_once(source.guard, source.id)
        return line

    def _present_options(self, options: tree.Options, evaluator: Evaluator) -> State | None:
        prompt = None
        if options.prompt:
            prompt = self._build_guarded_line(options.prompt, evaluator)
        lines = [
            build_line(branch.line, evaluator, evaluator.evaluate_guard(branch.guard, branch.key))
            for branch in options.branches
            if branch.line
        ]
        self._option_branches = tuple(
            index if line.available else None for index, line in enumerate(lines)
        )
        return self.story.presenter.options(prompt, lines, evaluator.context)

    def _select_branch(self, statement: tree.Branching, evaluator: Evaluator) -> tree.Branch | None:
        if isinstance(statement, tree.LineGroup):
            return evaluator.select_candidate(statement.branches)
        for branch in statement.branches:
            if evaluator.evaluate_guard(branch.guard, branch.key):
                self._mark_once(branch.guard, branch.key)
                return branch
        return None

    def _transfer_control(
        self, statement: tree.Jump | tree.Return, evaluator: Evaluator, machine: StateMachine
    ) -> None:
        if isinstance(statement, tree.Return):
            if statement.is_stop:
                self._exit_all_nodes(evaluator.context, machine)
            else:
                self._exit_node()
            return
        title = str(evaluator.evaluate_expression(statement.target))
        message = self.story.describe_missing_node(title)
        if message:
            raise statement.target.make_error(message)
        if statement.is_detour:
            self._is_waiting = True
            machine.push_all([Cursor(self.story, title, self.ending, self), self])
        else:
            self._exit_all_nodes(evaluator.context, machine)
            machine.push(Cursor(self.story, title, self.ending, None))

    def __repr__(self) -> str:
        node, index = self._node, self._index
        if self._loaded_position is not None:  # `_follow_reload` could restart the node
            point = self._loaded_position.resolve(self.title, self.story.outlines).point
            if point:
                node, index = point.node, point.statement_index
        if node is None or index == END:
            return f"node {self.title}"
        return f"node {self.title} [{node.statements[index].source_line}]"

    # Reloading

    def get_displayed_source(self, context: Any) -> tuple[str, ...]:
        """Return the current source of the line or options on screen, to detect an edit to it."""
        self._follow_reload()
        if self._node is None or not self._is_waiting:
            return ()
        statement = self._node.statements[self._index]
        lines = tree.get_lines(statement)
        if not lines:
            return ()
        templates = (self.story.get_template(line, context)[0] for line in lines)
        return statement.normalized_source, *templates

    def repeat_statement(self, context: Any, machine: StateMachine) -> None:
        """Cancel the states above this cursor, and run the current statement again."""
        machine.unwind(self, context)
        if self._node is not None and self._is_waiting:
            for line in tree.get_lines(self._node.statements[self._index]):
                if line.guard and line.guard.once:
                    self.story.memory.views.pop(line.id, None)
        self._seek_statement(self._index)

    def _capture_position(self) -> Position | None:
        if self._node is None or self._outlines is None:
            return None
        return Position.capture(self._node, self._index, self._outlines)

    def _follow_reload(self) -> None:
        """After a reload, resume at the nearest statement. Unlike a load, this never fails."""
        if self._loaded_position is None and self._outlines is self.story.outlines:
            return
        position = self._loaded_position or self._capture_position()
        if position is None:
            return
        point = position.resolve(self.title, self.story.outlines).point
        if point is None:
            self.restart_after_update()
        else:
            self._resume_at(point, position.key)

    def _resume_at(self, point: ResumePoint, old_node_key: str) -> None:
        node = point.node
        was_named_by_subtitle = self.title == old_node_key and "." in old_node_key
        self.title = node.key if was_named_by_subtitle and node.subtitle else node.title
        self._node, self._index = node, point.statement_index
        self._outlines, self._loaded_position = self.story.outlines, None
        if point.is_unstarted:
            self._seek_statement(point.statement_index)
        elif point.new_branch_indices is not None:
            new_indices: dict[int | None, int | None] = dict(enumerate(point.new_branch_indices))
            new_indices[None] = None  # an unavailable option stays unavailable
            self._option_branches = tuple(
                new_indices.get(old_index, REMOVED_OPTION) for old_index in self._option_branches
            )
        elif not self._option_branches and self._index != END:
            # A line that has become the prompt of new options is displayed again, with them.
            self._is_waiting &= not isinstance(node.statements[self._index], tree.Options)

    # Saving

    def adapt_to_update(self) -> list[str]:
        position = self._loaded_position
        if position is None:
            return []
        point, conflict, adaptation = position.resolve(self.title, self.story.outlines)
        if conflict or point is None:
            raise ResumePointLost(conflict)
        self._resume_at(point, position.key)
        if adaptation:
            return [adaptation]
        return []

    def restart_after_update(self) -> None:
        """Restart this node. If it was removed, return to its caller or to the first node."""
        program = self.story.program
        old_location = self._loaded_position or self._node
        self._loaded_position = None
        self._start_node(program.nodes_by_key.get(old_location.key) if old_location else None)
        if self.title not in program.entry_points and self.caller is None:
            self.title = self.ending.first

    def __getstate__(self) -> dict[str, Any]:
        self._follow_reload()
        return {
            "story": self.story,
            "title": self.title,
            "ending": self.ending,
            "caller": self.caller,
            "place": self._capture_position(),
            "begun": self._is_waiting,
            "menu": self._option_branches,
        }

    def __setstate__(self, fields: dict[str, Any]) -> None:
        Cursor.__init__(self, fields["story"], fields["title"], fields["ending"], fields["caller"])
        self._loaded_position = fields["place"]
        self._is_waiting = fields["begun"]
        self._option_branches = fields["menu"]
