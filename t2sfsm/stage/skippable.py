"""A state that the player can fast-forward to its end."""

from collections.abc import Generator, Iterable, Iterator
from functools import partial
from math import inf
from typing import Any, overload

from t2sfsm.machine import (
    OUTDATED,
    HasBranches,
    HasIterator,
    ReplyingState,
    State,
    StateMachine,
    call_with_time_scale,
)
from t2sfsm.registry import stored
from t2sfsm.stage.context import Context
from t2sfsm.stage.guest import Guest
from t2sfsm.stage.input import Input
from t2sfsm.stage.scene import Scene
from t2sfsm.states import Reusable, ScheduledBranching, create_missing_input_error, format_call

STEPS_PER_FRAME = 150
"""The updates in each real frame while skipping. It is not a time limit, so replays are exact."""
MAX_TAP_SECONDS = 0.25
"""A key that is down for longer than this counts as held."""
SKIP_LATCH_SOURCE = "skip latch"
"""The input source that holds `skip` down while dialogue's skip toggle is on."""


@stored("states action skipping=is_skipping backgrounds=_backgrounds")
class Skippable[OwnerT = Any, ReplyT = Any](
    ScheduledBranching[Any, OwnerT, ReplyT], Reusable, HasIterator
):
    """Run `state`, and on a press of `action` fast-forward the rest of it without sound.

    A press, or a held key, starts every running `Skippable` in the scene from the next frame. Each
    of its frames still runs, with the usual `dt` and with `context.fast_forward` true. So do the
    frames of each `Background` that it starts, or that belongs to its owner or to an actor that it
    directs. Other actors run at normal speed. Skipping stops at a question or a scene, until the
    next press. It replies with the reply of `state`.

    Raises:
        TypeError: `action` is not a string.
    """

    is_skipping = False
    _backgrounds: tuple[StateMachine, ...] = ()

    @overload
    def __init__(self, state: ReplyingState[Any, OwnerT, ReplyT], action: str = "skip") -> None: ...
    @overload
    def __init__(self, state: State[Any, OwnerT], action: str = "skip") -> None: ...
    def __init__(self, state: State[Any, OwnerT], action: str = "skip") -> None:
        if not isinstance(action, str):
            raise TypeError(
                f"action must be the name of an action; got {action!r}. "
                "For several states, write Skippable(Sequence(a, b))."
            )
        super().__init__(state)
        self.action = action

    def step(self, context: Any, machine: StateMachine[Any, OwnerT]) -> bool:
        if not isinstance(context, Context):
            raise create_missing_input_error(self, context)
        is_outermost = not context.fast_forward  # otherwise an enclosing `Skippable` is skipping
        if is_outermost and self._consume_skip_input(context.input) and not self.is_skipping:
            context.game.between_frames(partial(_start_skipping_scene, context.scene, self.action))
        if not (is_outermost and self.is_skipping):
            return super().step(context, machine)
        context.fast_forward = True
        try:
            return self._fast_forward(context, machine)
        finally:
            self.is_skipping = context.fast_forward
            context.fast_forward = False

    def get_iterator(self, machine: StateMachine) -> Generator[Any] | None:
        context = machine.context
        if not isinstance(context, Context) or self.is_skipping:
            return None
        if context.input.has_new_press or self.action in context.input.held_frames:
            return None
        passes = super().get_iterator(machine)
        return passes and self._iterate_until_input(passes, machine, context)

    def _iterate_until_input(
        self, passes: Iterator[Any], machine: StateMachine, context: Context
    ) -> Generator[Any]:
        input = context.input
        for _ in passes:
            yield None
            has_input = input.has_new_press or self.action in input.held_frames
            if has_input or self.is_skipping or machine.context is not context:
                yield OUTDATED

    def _consume_skip_input(self, input: Input) -> bool:
        """Return whether `action` was pressed, or is held by a source other than the toggle."""
        action = self.action
        if input.take(action):
            return True
        if action not in input.held_frames or not input.held(action):
            return False
        if input.held_frames[action] * input.frame_duration <= MAX_TAP_SECONDS:
            return False
        return any(
            action in actions
            for source, actions in input.down.items()
            if source != SKIP_LATCH_SOURCE
        )

    def _fast_forward(self, context: Context, machine: StateMachine) -> bool:
        """Run up to `STEPS_PER_FRAME` updates, and return whether the state has ended."""
        branch = self.branches[0]
        top_scene = context.game.machine.top
        for step in range(STEPS_PER_FRAME):
            if step and self._backgrounds:  # their hosts' normal updates are the first step
                self._update_backgrounds(context, machine, step)
            if super().step(context, machine):
                return True
            if context.game.machine.top is not top_scene or context.scene._ending is not None:
                break
            if not context.fast_forward or not machine.is_active(self):
                break
            if machine.root.has_pending_time_scale():
                break
            self._add_owners_backgrounds(branch)
            if not self._backgrounds:
                frames = self.frames_to_sleep()
                if frames == inf:  # only something outside the branch can wake it
                    break
                if frames >= 1:
                    self.skip_frames(int(frames))
        return False

    def _add_owners_backgrounds(self, branch: StateMachine) -> None:
        """Include the backgrounds of each actor that the state is currently running as."""
        for machine in branch.iter_active_machines():
            for background in machine.owner.machine.backgrounds:
                if not background.updating and background not in self._backgrounds:
                    self.on_background_start(background)

    def _update_backgrounds(self, context: Context, machine: StateMachine, step: int) -> None:
        steps = context.fast_forward_steps  # so that two cutscenes do not both run one background
        if not steps and self._backgrounds:
            context.game.between_frames(steps.clear)
        for background in self._backgrounds:
            if background.host is not None and steps.get(background, 0) < step:
                steps[background] = step
                scale = machine.get_relative_scale(background.host)
                call_with_time_scale(background.update, context, scale)
        self._remove_ended_backgrounds()

    def on_background_start(self, background: StateMachine) -> None:
        if len(self._backgrounds).bit_count() == 1:  # amortized: only at each power of two
            self._remove_ended_backgrounds()
        self._backgrounds += (background,)

    def _remove_ended_backgrounds(self) -> None:
        self._backgrounds = tuple(
            background for background in self._backgrounds if background.host is not None
        )

    def __repr__(self) -> str:
        action = None if self.action == "skip" else self.action
        progress = "skipping" if self.is_skipping else ""
        return format_call(self, *self.states, action=action, progress=progress)


def _start_skipping_scene(scene: Scene, action: str) -> None:
    actors = (*scene.actors, *Guest.find_hosted_actors(scene.actors))
    _start_skipping([scene.machine, *(actor.machine for actor in actors)], action)


def _start_skipping(machines: Iterable[StateMachine], action: str) -> None:
    """Start the outermost running `Skippable` states for `action` on `machines`."""
    for machine in machines:
        _start_skipping(machine.backgrounds, action)
        if machine.holder is not None:
            continue
        top = machine.top
        if isinstance(top, Skippable) and top.branches and top.action == action:
            top.is_skipping = True
        elif isinstance(top, HasBranches):
            _start_skipping(top.branches, action)
