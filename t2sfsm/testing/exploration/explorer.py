"""A search of every choice of a story or a game, which restores a snapshot for each one."""

import traceback
from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from heapq import heappop, heappush
from itertools import count
from typing import Any, NamedTuple

from pygame import TEXTINPUT
from pygame.event import Event

from t2sfsm.dialogue import (
    INSTANT_SPEED,
    AskText,
    ControlsScene,
    LoadScene,
    Menu,
    SaveScene,
    Say,
    SettingsScene,
    TextWindow,
    TitleScene,
)
from t2sfsm.game import AutoSave, Game
from t2sfsm.inspector import running_states
from t2sfsm.machine import StateMachine, describe
from t2sfsm.saving import timeless_digest
from t2sfsm.stage import ActionEvent, Scene
from t2sfsm.states import Wait
from t2sfsm.testing.exploration.question_keys import find_story_rows, get_menu_key, get_question_key
from t2sfsm.testing.exploration.report import ChoicePath, Exploration, Failure
from t2sfsm.testing.exploration.story_coverage import StoryCoverage
from t2sfsm.testing.open_lines import (
    CANCEL,
    NO_ANSWER,
    OpenLine,
    find_open_line,
    generate_selection_presses,
    get_enabled_options,
    is_menu_open,
)
from t2sfsm.yarn import Cursor, Story

MAX_PRESSES = 5_000  # between two choices, beyond which the dialogue counts as endless
_MAX_SEEDS = 64  # a line with a probability of 1/6 is then missed once in 100,000 stories
_IDLE_PRESS_INTERVAL = 10  # in frames; `confirm` is pressed this often while no line is open
_IDLE_SPEAKER_TIMEOUT_SECONDS = 2  # replaces the timeout once the last speaker's stack is empty
# These contain no dialogue, and their choices would multiply the states to search.
_UTILITY_SCENES = (ControlsScene, LoadScene, SaveScene, SettingsScene)

type _Answer = int | str
"""An option's index, `CANCEL` or `NO_ANSWER`."""


def explore(
    subject: Story | Game,
    node: str = "Start",
    *,
    limit: int = 2_000,
    patience: float = 30,
    name: str = "Alex",
) -> Exploration:
    """Try every choice, the least tried first, and then restore `subject`.

    Args:
        subject: A story, which is played in a plain window, or a game in its current state.
        node: The node at which a story starts.
        limit: The maximum number of choices to try.
        patience: The timeout, in seconds of game time with no dialogue, that ends a path.
        name: The text to type into an empty text field.

    Returns:
        The endings, errors, stuck paths and unreached lines.

    Raises:
        TypeError: `subject` is neither a story nor a game.
    """
    if isinstance(subject, Game):
        game = subject
    elif isinstance(subject, Story):
        game = _make_story_game(subject, node)
    else:
        raise TypeError(f"subject must be a Story or a Game; got {describe(subject)}.")
    initial_snapshot = game.snapshot()
    explorer = _Explorer(game, patience, name)
    with game.rerunning():
        try:
            return explorer.run_search(limit)
        finally:
            explorer.coverage.stop()
            _restore_snapshot(game, initial_snapshot)


def _make_story_game(story: Story, node: str) -> Game:
    window = TextWindow((20, 320, 600, 140))
    window.machine.push(story.play(node))
    return Game(Scene(window), seed=0)


def _restore_snapshot(game: Game, snapshot: bytes) -> None:
    game.restore(snapshot)
    game.running = True  # a path may have quit the game, which a snapshot does not record


@dataclass
class _Path:
    choices: ChoicePath = ()
    last_line: str = ""
    has_ending: bool = False
    visited_menus: frozenset[Hashable] = frozenset()
    # Returning to one of these menus ends the path, because it would find nothing new.
    terminal_menus: frozenset[Hashable] = frozenset()


class _Checkpoint(NamedTuple):
    snapshot: bytes
    player_state: dict[str, Any]


class _PendingChoice(NamedTuple):
    """An entry of the priority queue. The first two fields order it."""

    attempt_count: int
    sequence_number: int
    checkpoint: _Checkpoint
    path: _Path
    answer: _Answer


class _Explorer:
    def __init__(self, game: Game, timeout_seconds: float, field_text: str) -> None:
        self.coverage = StoryCoverage()
        self._game = game
        self._timeout_seconds = timeout_seconds
        self._field_text = field_text
        self._result = Exploration()
        self._path = _Path()
        # The machine whose lines are followed, as opposed to background dialogue, and its scene.
        self._speaker: StateMachine | None = None
        self._speaker_scene: Scene | None = None
        self._queue: list[_PendingChoice] = []
        self._sequence_numbers = count()
        self._attempt_counts: Counter[Hashable] = Counter()
        self._visited_states: set[Hashable] = set()
        self._questions_without_timeout: set[Hashable] = set()
        self._error_keys: set[Hashable] = set()
        self._has_used_rng = False

    def run_search(self, limit: int) -> Exploration:
        game, result = self._game, self._result
        game.settings.text_speed, game.settings.auto = INSTANT_SPEED, False
        game.context.input.down, game.context.input.held_frames = {}, {}
        self.coverage.observe_machine(game.machine)
        start = self._capture_checkpoint()
        self._search_choices(limit)
        result.complete = not self._queue
        for seed in range(1, _MAX_SEEDS):
            if not (self._has_used_rng and result.unreached and result.choices < limit):
                break
            self._restore_checkpoint(start, _Path((f"(seed {seed})",)))
            game.context.rng.seed(seed)
            result.seeds += 1
            self._search_choices(limit)
        return result

    def _search_choices(self, limit: int) -> None:
        """Try every choice that is reachable from the game's current state."""
        self._play_segment(None)
        while self._queue and self._result.choices < limit:
            choice = heappop(self._queue)
            self._restore_checkpoint(choice.checkpoint, choice.path)
            self._result.choices += 1
            self._play_segment(choice.answer)
        self._result.unreached = self.coverage.find_unreached_lines()

    def _capture_checkpoint(self) -> _Checkpoint:
        return _Checkpoint(self._game.snapshot(), self._game.player_state(read_lines=False))

    def _restore_checkpoint(self, checkpoint: _Checkpoint, path: _Path) -> None:
        _restore_snapshot(self._game, checkpoint.snapshot)
        self._game.set_player_state(checkpoint.player_state)
        self._path = path

    def _play_segment(self, answer: _Answer | None) -> None:
        """Submit `answer`, if any, and play up to the next question or the end of the path."""
        self.coverage.ending_titles.clear()
        self._speaker = None
        rng_state = self._game.context.rng.getstate()
        question = None
        try:
            if answer is None or self._submit_answer(answer):
                question = self._advance_to_question()
        except SystemExit:  # a Quit row ends the path, not the test
            pass
        except Exception as error:
            self._record_error(error)
        if question is not None:
            self._enqueue_answers(question)
        self._has_used_rng |= self._game.context.rng.getstate() != rng_state

    def _record_error(self, error: Exception) -> None:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        key = repr(error), frame.filename, frame.lineno
        if key not in self._error_keys:
            self._error_keys.add(key)
            self._result.errors.append(Failure(error, self._path.choices))

    # Playing

    def _run_frame(self, *events: Any) -> None:
        self._game.advance(events)
        path = self._path
        for title in self.coverage.ending_titles:
            self._result.endings.setdefault(title, path.choices)
            path.has_ending, path.terminal_menus = True, path.visited_menus
        self.coverage.ending_titles.clear()

    def _press_action(self, action: str) -> None:
        self._run_frame(ActionEvent(action, True), ActionEvent(action, False))

    def _submit_answer(self, answer: _Answer) -> bool:
        """Answer the open question. Return False if `NO_ANSWER` never closes it."""
        game = self._game
        line = find_open_line(game)
        assert line is not None and line.menu is not None
        self._record_line(line)
        if isinstance(answer, int):
            for action in generate_selection_presses(line.menu, answer):
                self._press_action(action)
            return True
        if answer == CANCEL:
            self._press_action("cancel")
            return True
        for _ in range(round(self._timeout_seconds / game.context.dt)):
            self._run_frame()
            if not is_menu_open(game, line.menu):
                return True
        self._questions_without_timeout.add(get_question_key(line))
        return False

    def _advance_to_question(self) -> OpenLine | None:
        """Play until a menu is open and return its line, or else until the path ends."""
        game = self._game
        idle_frames = press_count = 0
        while game.running and press_count < MAX_PRESSES and not self._has_timed_out(idle_frames):
            line = find_open_line(game)
            if line is not None and line.menu is not None:
                return line
            if line is not None and (line.is_modal or self._speaker in (None, line.machine.root)):
                idle_frames = 0
                press_count += 1
                self._record_line(line)
                self._confirm_line(line)
                continue
            idle_frames += 1
            if idle_frames % _IDLE_PRESS_INTERVAL:
                self._run_frame()
            else:
                self._press_action("confirm")
        self._record_path_end(is_endless=press_count == MAX_PRESSES)
        return None

    def _has_timed_out(self, idle_frames: int) -> bool:
        idle_seconds = idle_frames * self._game.context.dt
        is_speaker_idle = self._speaker is not None and self._speaker.is_idle()
        if is_speaker_idle and self._speaker_scene is self._game.machine.top:
            return idle_seconds > _IDLE_SPEAKER_TIMEOUT_SECONDS
        return idle_seconds > self._timeout_seconds

    def _record_line(self, line: OpenLine) -> None:
        if not isinstance(line.state, Say) or isinstance(line.state, Menu):
            return
        path = self._path
        self._speaker, self._speaker_scene = line.machine.root, self._game.scene
        path.last_line = str(line.state.text) or path.last_line
        if not path.has_ending:
            path.terminal_menus = frozenset()

    def _confirm_line(self, line: OpenLine) -> None:
        if line.has_field and isinstance(line.state, AskText) and not line.state.default.strip():
            self._run_frame(Event(TEXTINPUT, text=self._field_text))
        self._press_action("confirm")

    def _record_path_end(self, is_endless: bool) -> None:
        path, result = self._path, self._result
        cursor = _find_cursor(self._game)
        if is_endless:
            result.stuck.setdefault(f"Talks for ever: {path.last_line}", path.choices)
        elif cursor is not None and self._game.running:
            result.stuck.setdefault(f"Waits at {cursor!r}", path.choices)
        elif path.last_line and not path.has_ending:
            result.endings.setdefault(path.last_line, path.choices)

    # Branching

    def _enqueue_answers(self, line: OpenLine) -> None:
        game, path = self._game, self._path
        if isinstance(game.scene, _UTILITY_SCENES):
            return
        self._record_line(line)
        if isinstance(game.scene, TitleScene) and path.last_line:  # the playthrough has ended
            self._record_path_end(is_endless=False)
            path.has_ending, path.terminal_menus = True, path.visited_menus
        if isinstance(line.state, Menu):
            menu_key = get_menu_key(game, line)
            if menu_key in path.terminal_menus:
                return
            path.visited_menus |= {menu_key}
            path.terminal_menus |= {menu_key}
        game.backlog.clear()  # it would distinguish states that are otherwise equal
        self.coverage.clamp_visit_counts()
        _cancel_autosaves(game)
        checkpoint = self._capture_checkpoint()
        digest = timeless_digest(checkpoint.snapshot)
        if digest in self._visited_states:
            return
        self._visited_states.add(digest)
        for answer, text in self._list_answers(line):
            key = get_question_key(line), answer
            self._attempt_counts[key] += 1
            priority = self._attempt_counts[key], next(self._sequence_numbers)
            extended_path = replace(path, choices=(*path.choices, text))
            heappush(self._queue, _PendingChoice(*priority, checkpoint, extended_path, answer))

    def _list_answers(self, line: OpenLine) -> Iterator[tuple[_Answer, str]]:
        """Yield each possible answer, with the text that represents it in a path."""
        assert line.menu is not None
        options = get_enabled_options(line.menu)
        scene = self._game.scene
        if isinstance(scene, TitleScene):
            story_rows = find_story_rows(scene, self._game)
            yield from ((index, text) for text, index in options.items() if index in story_rows)
            return
        yield from ((index, text) for text, index in options.items())
        if line.menu.cancellable:
            yield CANCEL, CANCEL
        # A `Race` can end a question that has no answer, and so can a user's subclass.
        is_stock_class = type(line.state).__module__ == Menu.__module__
        can_time_out = line.machine.parent is not None or not is_stock_class
        if can_time_out and get_question_key(line) not in self._questions_without_timeout:
            yield NO_ANSWER, NO_ANSWER


def _cancel_autosaves(game: Game) -> None:
    """Cancel each machine that only runs `AutoSave`, whose timer would make every state unique."""
    machines = [machine for scene in game.scenes for machine, _ in running_states(scene)]
    for machine in machines:
        if [type(state) for state in machine.stack] == [Wait, AutoSave]:
            machine.cancel(game.context)


def _find_cursor(game: Game) -> Cursor | None:
    """Return the innermost cursor of an unfinished story, if there is one."""
    stacks = (machine.stack for scene in game.scenes for machine, _ in running_states(scene))
    return next((state for stack in stacks for state in stack if type(state) is Cursor), None)
