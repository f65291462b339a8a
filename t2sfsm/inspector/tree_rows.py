"""Scenes, actors, stacks and variables as the rows of a tree, and that tree as text."""

import reprlib
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby, islice
from math import inf
from typing import Any, Literal, NamedTuple

from pygame.sprite import Sprite

from t2sfsm.game import Game
from t2sfsm.inspector.subjects import IdleGroup, TrackedHeading, Variables, list_subjects
from t2sfsm.machine import HasBranches, StateMachine, describe
from t2sfsm.stage import Actor, Guest, Scene
from t2sfsm.states import Script, Sleeping

MAX_STATES = 1000  # examined on one stack
MAX_STACK_ROWS = 40
MAX_VARIABLE_ROWS = 500
MAX_BRANCH_NESTING = 12
_DEEP_STACK_SIZE = 10

_ROW_PREFIXES = frozendict(running="> ", pending="- ", warning="! ")
_value_formatter = reprlib.Repr(maxlevel=3, maxdict=6, maxstring=60, maxother=60)

type RowKind = Literal[
    "scene", "actor", "sprite", "variable", "running", "pending", "branch", "ended", "warning"
]


class Row(NamedTuple):
    depth: int
    kind: RowKind
    label: str
    note: str = ""

    def __str__(self) -> str:
        prefix = _ROW_PREFIXES.get(self.kind, "")
        return f"{'  ' * self.depth}{prefix}{self.label}  {self.note}".rstrip()


type Annotator = Callable[[StateMachine], Iterable[Row]]


def tree(game: Game, remarks: Annotator = lambda machine: ()) -> str:
    """Return every scene, actor, stack and variable as text, top first.

    Identical neighbours, and unnamed idle actors of one class, are shown once with a count.

    Args:
        game: The game to describe.
        remarks: Returns additional rows for a machine.
    """
    lines = [f"Frame {game.frame:,}"]
    if game.machine.is_idle():
        lines.append("Every scene has finished.")
    blocks = (list(generate_rows(subject, game, remarks)) for subject in list_subjects(game))
    for (heading, *body), duplicates in groupby(blocks):
        lines += map(str, [_append_count(heading, len(list(duplicates))), *body])
    return "\n".join(lines)


def generate_rows(subject: Any, game: Game, annotate: Annotator) -> Iterator[Row]:
    """Yield the rows of one of `list_subjects`, lazily, so that the panel can stop early."""
    match subject:
        case Actor():
            depth = _get_depth(subject)
            note = _join_notes(_format_time_scale(subject), *_list_status_notes(subject, game))
            yield Row(depth, "actor", _get_label(subject), note)
            yield from _generate_machine_rows(subject.machine, depth + 1, annotate)
        case Scene():
            count = len(subject.actors)
            notes = [f"{count:,} actor{'s' * (count != 1)}"]
            if subject is not game.machine.top:
                notes.append("frozen")
            yield Row(
                0, "scene", describe(subject), _join_notes(*notes, _format_time_scale(subject))
            )
            yield from _generate_machine_rows(subject.machine, 1, annotate)
        case Sprite():
            yield Row(2, "sprite", _get_label(subject), _format_position(subject))
        case IdleGroup(cls, [first, *_] as members):
            depth = _get_depth(first)
            is_actor = isinstance(first, Actor)
            note = f"{'idle ' * is_actor}×{len(members):,}"
            yield Row(depth, "sprite", cls.__name__, note)
            if is_actor:
                yield from _generate_machine_rows(first.machine, depth + 1, annotate)
        case TrackedHeading(count):
            yield Row(0, "scene", "Tracked", f"{count:,} in no scene")
            yield Row(1, "ended", "To step these: Scene(Guest(group))")
        case Variables(title, values):
            yield Row(0, "scene", title)
            for name, value in islice(values.items(), MAX_VARIABLE_ROWS):
                yield Row(1, "variable", f"{name} = {_value_formatter.repr(value)}")
            if len(values) > MAX_VARIABLE_ROWS:
                yield Row(1, "branch", f"and {len(values) - MAX_VARIABLE_ROWS:,} more")
        case _:
            yield _create_state_row(subject, 0, is_top=subject is game.machine.top)


def _get_depth(obj: object) -> int:
    """Return 1 for an actor in a scene, and 2 for an object under a guest or `Tracked`."""
    if isinstance(obj, Actor) and obj.scene is not None:
        return 1
    return 2


def _get_label(subject: object) -> str:
    """Return a label without the address or group count that a default `repr` shows."""
    if isinstance(subject, Guest) and not subject.name:
        return f"{type(subject).__name__}({type(subject.thing).__name__})"
    label = describe(subject)
    if label.startswith("<"):
        return type(subject).__name__
    return label


def _join_notes(*notes: str) -> str:
    return ", ".join(filter(None, notes))


def _format_position(sprite: Sprite) -> str:
    if not sprite.alive():
        return "in no group"
    if sprite.rect is None:
        return ""
    return f"at {sprite.rect[0]:.0f}, {sprite.rect[1]:.0f}"


def _format_time_scale(subject: Actor | Scene) -> str:
    if subject.time_scale == 1:
        return ""
    return f"time ×{subject.time_scale:g}"


def _list_status_notes(actor: Actor, game: Game) -> list[str]:
    machine = actor.machine
    if machine.holder is not None:
        return ["held by a Direct"]
    if machine.is_idle():
        return [] if isinstance(actor, Guest) else ["idle"]
    notes = []
    stack_size = len(machine.stack)
    if stack_size >= _DEEP_STACK_SIZE:
        notes.append(f"{stack_size:,} deep")
    is_kept_awake = machine.observer is not None and machine.observer.keeps_awake
    if Sleeping in type(machine.top).__bases__ and not is_kept_awake:
        frames = machine.top.frames_to_sleep()
        if frames == inf:
            notes.append("sleeps until woken")
        elif frames > 0 and actor.scene is game.machine.top:
            notes.append(f"sleeps until frame {game.frame + int(frames):,}")
    return notes


def _generate_machine_rows(machine: StateMachine, depth: int, annotate: Annotator) -> Iterator[Row]:
    for row in annotate(machine):
        yield row._replace(depth=depth)
    yield from _generate_stack_rows(machine.stack, depth)
    for background in machine.backgrounds:
        yield Row(depth, "branch", "background")
        yield from _generate_stack_rows(background.stack, depth + 1)


def _generate_stack_rows(stack: tuple[Any, ...], depth: int) -> Iterator[Row]:
    listed_count = 0
    runs = groupby(stack[:MAX_STATES], lambda state: (describe(state), _get_branches(state)))
    for (_, branches), run in islice(runs, MAX_STACK_ROWS):
        states = list(run)
        yield _append_count(_create_state_row(states[0], depth, not listed_count), len(states))
        listed_count += len(states)
        if depth >= 2 * MAX_BRANCH_NESTING:
            continue
        for number, branch in enumerate(branches, 1):
            label = f"branch {number}"
            if branch.owner is not branch.root.owner:
                label = f"as {describe(branch.owner)}"
            yield Row(depth + 1, "branch", label, "ended" * branch.is_idle())
            yield from _generate_stack_rows(branch.stack, depth + 2)
    if listed_count < len(stack):
        yield Row(depth, "branch", f"and {len(stack) - listed_count:,} more")


def _get_branches(state: object) -> tuple[StateMachine, ...]:
    if isinstance(state, HasBranches):
        return state.branches
    return ()


def _create_state_row(state: object, depth: int, is_top: bool) -> Row:
    """A stock state's `repr` ends with its progress in brackets, which becomes the note."""
    label = full_text = describe(state)
    if label.endswith("…"):
        full_text = repr(state)
    _, separator, progress = full_text.rpartition(" [")
    note = ""
    if separator and progress.endswith("]") and len(progress) < 80:
        note = f"[{progress}"
    return Row(depth, "running" if is_top else "pending", label.removesuffix(f" {note}"), note)


def _append_count(row: Row, count: int) -> Row:
    if count == 1:
        return row
    return row._replace(note=f"{row.note} ×{count:,}".lstrip())


def state_name(state: object) -> str:
    """Return the name of the class of `state` or, for a script, of its function."""
    if isinstance(state, Script):
        return state.function.__name__
    return type(state).__name__


def running_states(scene: Scene) -> Iterator[tuple[StateMachine, Any]]:
    """Yield each machine, branch and background in `scene` with its top state.

    Idle machines, and those that a `Direct` has locked, are skipped.
    """
    machines: list[StateMachine] = [scene.machine, *(actor.machine for actor in scene.actors)]
    for machine in machines:  # this also visits the machines that it appends
        top = machine.top
        if machine.holder is None and top is not None:
            yield machine, top
            machines += _get_branches(top)
        machines += machine.backgrounds
