"""The input of one frame, as named actions."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from math import floor, inf
from typing import Any, NamedTuple, NoReturn

from t2sfsm.machine import StateMachine
from t2sfsm.registry import stored
from t2sfsm.states import TOLERANCE

REPEAT_DELAY = 0.4
REPEAT_INTERVAL = 0.08
MAX_BUFFER_SECONDS = 5
"""An unconsumed press stays in the buffer for this many seconds."""
_SCRIPTED_PREFIX = "action "
_KEY_PREFIX = "key "  # a held key is recorded as a held action named by this prefix and its code


class ActionEvent(NamedTuple):
    """An event for `game.step` that presses or releases an action without a key."""

    action: str
    down: bool = True
    type: int = -1  # code that dispatches on `event.type` ignores this value


class _Press(NamedTuple):
    source: str
    actions: tuple[str, ...]
    frame: int
    is_from_modal: bool
    is_handled_by_host: bool


@stored("codes")
@dataclass(frozen=True, slots=True)
class Keys:
    """An immutable set of key codes, indexed with a `pygame.K_` constant."""

    codes: tuple[int, ...]

    def __getitem__(self, key: int) -> bool:
        return key in self.codes

    def __iter__(self) -> NoReturn:  # otherwise `any(keys)` would call `__getitem__` forever
        raise TypeError("Keys is not iterable. Use keys[pygame.K_a] or keys.codes.")


@stored("machine scene text_at")
@dataclass(frozen=True, slots=True)
class Capture:
    """The machine and scene for which a modal state has captured the input."""

    machine: StateMachine
    scene: Any
    text_at: tuple[int, int, int, int] | None


class Input:
    """The actions that are pressed and held in the current frame: `context.input`.

    While a modal state is open, other machines receive only `global_actions` and no held keys.
    """

    def __init__(self, dt: float) -> None:
        self.global_actions = {"pause", "quick_save", "quick_load", "fullscreen"}
        self.pointer = (-1, -1)
        """The mouse position, in game pixels."""
        self.pointer_moved = False
        self.has_new_press = False
        """Whether `take` without `within` can return True in this frame."""
        self.frame_duration = dt
        """The unscaled seconds per frame."""
        self.scene: Any = None
        """The scene that is being updated."""
        self.captures: dict[Any, Capture] = {}
        self.down: dict[str, tuple[str, ...]] = {}
        """The actions of each source (key or button) that is held."""
        self.held_frames: dict[str, int] = {}
        self._frame = 0  # the clock of the presses, which no load or rewind changes
        self._presses: list[_Press] = []
        self._expiry_frame = inf  # of the oldest press
        self._just_pressed_codes: dict[str, int] = {}  # by source
        self._events: Sequence[Any] = ()
        self._repeated_actions: set[str] = set()

    def take(self, action: str, within: float = 0) -> bool:
        """Consume a press of `action`, so that no other actor receives it.

        Args:
            action: The action's name.
            within: Also accept an unconsumed press that is at most this many seconds old. Such a
                press does not carry over into a dialogue or menu, or out of one.

        Returns:
            Whether there was a press.

        Raises:
            ValueError: `within` is negative or greater than 5.
        """
        if not within:
            return self.has_new_press and self._consume_action(action, 0) is not None
        if not 0 < within <= MAX_BUFFER_SECONDS:
            raise ValueError(
                f"within must be from 0 to {MAX_BUFFER_SECONDS} seconds; got {within!r}."
            )
        max_age_frames = floor(within / self.frame_duration + TOLERANCE)
        return self._consume_action(action, max_age_frames) is not None

    def take_source(self, action: str) -> str | None:
        """Consume a press of `action` as `take` does.

        Returns:
            The key or button that was pressed, such as `"mouse_left"`, or None.
        """
        if not self.has_new_press:
            return None
        return self._consume_action(action, 0)

    def take_any(self) -> str | None:
        """Consume any key or button that the player pressed in this frame, bound or not.

        Returns:
            Its name, or None.
        """
        if not self._is_visible():
            return None
        for press in self._presses:
            if press.frame == self._frame and not self.is_scripted(press.source):
                self._consume_presses([press])
                return press.source
        return None

    @staticmethod
    def is_scripted(source: str) -> bool:
        """Return whether `source`, as returned by `take_source`, is an `ActionEvent`."""
        return source.startswith(_SCRIPTED_PREFIX)

    def _consume_action(self, action: str, max_age_frames: int) -> str | None:
        matches = [
            press
            for press in self._presses
            if self._frame - press.frame <= max_age_frames
            and action in press.actions
            and self._is_press_visible(action, press)
        ]
        if not matches:
            return None
        self._consume_presses(matches)
        return matches[0].source

    def _consume_presses(self, presses: list[_Press]) -> None:
        self._presses = [press for press in self._presses if press not in presses]
        if self._get_active_capture() is None:
            return
        # Hide the raw key too: the Space that closes a line must not also fire a weapon.
        for press in presses:
            self._just_pressed_codes.pop(press.source, None)
            actions = self.down.get(press.source)
            if actions is not None:
                self.down[press.source] = tuple(
                    action for action in actions if not action.startswith(_KEY_PREFIX)
                )
                self._clear_released_actions(actions)

    @property
    def keys(self) -> Keys:
        """The held keys: a replacement for `pygame.key.get_pressed()` built from the game's events.

        A modal state hides all keys from other machines. A key whose press it consumed stays hidden
        until it is released.
        """
        if not self._is_visible():
            return Keys(())
        codes = [
            int(action.removeprefix(_KEY_PREFIX))
            for action in self.held_frames
            if action.startswith(_KEY_PREFIX)
        ]
        return Keys(tuple(sorted(codes)))

    @property
    def just_pressed_keys(self) -> Keys:
        """The keys pressed in this frame: a replacement for `pygame.key.get_just_pressed()`.

        It includes a key that was also released in this frame. Modal states hide keys as in `keys`.
        """
        if not self._is_visible():
            return Keys(())
        return Keys(tuple(sorted({*self._just_pressed_codes.values()})))

    def held(self, action: str) -> bool:
        """Return whether `action` is held down."""
        return action in self.held_frames and self._is_visible() and not self._is_typed(action)

    def repeat(self, action: str) -> bool:
        """Consume a press as `take` does, and return True at intervals while `action` is held."""
        if self.take(action):
            return True
        if not self.held(action) or action in self._repeated_actions:
            return False
        frames = self.held_frames[action]
        if self._count_repeats(frames) == self._count_repeats(frames - 1):
            return False
        self._repeated_actions.add(action)
        return True

    def is_key_repeating(self, key: int) -> bool:
        """Return True at the intervals of `repeat` while the key with the code `key` is held."""
        return self.repeat(f"{_KEY_PREFIX}{key}")

    @property
    def direction(self) -> tuple[int, int]:
        """The held direction actions as x and y, each -1, 0 or 1."""
        return self.held("right") - self.held("left"), self.held("down") - self.held("up")

    @property
    def events(self) -> Sequence[Any]:
        """The frame's pygame events. Empty while another machine has captured the input."""
        if self._events and self._is_visible():
            return self._events
        return ()

    def capture(
        self, state: object, machine: StateMachine, text_at: tuple[int, int, int, int] | None = None
    ) -> None:
        """Reserve the input for one actor until `release(state)`. The latest capture is active.

        Args:
            state: The modal state, which identifies the capture.
            machine: The machine that runs `state`. Its root and all branches receive input.
            text_at: The rectangle of a text field. Printable keys then type instead of being
                actions.
        """
        existing = self.captures.get(state)
        if existing is None or existing.scene is not self.scene or existing.text_at != text_at:
            self.captures[state] = Capture(machine.root, self.scene, text_at)

    def release(self, state: object) -> None:
        """End the capture by `state`, if there is one."""
        self.captures.pop(state, None)

    @property
    def text_at(self) -> tuple[int, int, int, int] | None:
        """The rectangle of the text field that has the keyboard focus, or None."""
        capture = self._get_active_capture()
        if capture is None:
            return None
        return capture.text_at

    def begin_frame(self, events: Sequence[Any]) -> None:
        """Age the buffered presses. The game calls this before it reports the frame's presses."""
        self._events = events
        self.pointer_moved = False
        if self._just_pressed_codes:
            self._just_pressed_codes.clear()
        if self.has_new_press or self._frame >= self._expiry_frame:
            lifetime = MAX_BUFFER_SECONDS / self.frame_duration - TOLERANCE
            self._presses = [
                press
                for press in self._presses
                if press.actions and self._frame < press.frame + lifetime
            ]
            self._expiry_frame = min((press.frame for press in self._presses), default=inf)
            self._expiry_frame += lifetime
            self.has_new_press = any(press.frame > self._frame for press in self._presses)
        self._frame += 1
        if self.held_frames:
            self._repeated_actions.clear()
            for action in self.held_frames:
                self.held_frames[action] += 1

    def press(
        self,
        source: str,
        actions: Collection[str],
        *,
        key: int | None = None,
        given_to_host: bool = False,
    ) -> None:
        """Record that a key or button was pressed.

        Args:
            source: Its name. A controller button has the controller's id appended: `"pad_a@2"`.
            actions: The actions that it is bound to.
            key: Its key code, for `keys` and `just_pressed_keys`.
            given_to_host: Whether the loop that embeds the game has already handled the press. A
                modal state that opens in this frame then ignores it.
        """
        if source in self.down:  # keyboard auto-repeat
            return
        self.down[source] = (*actions,)
        if key is not None:
            self.down[source] += (f"{_KEY_PREFIX}{key}",)
            self._just_pressed_codes[source] = key
        for action in self.down[source]:
            self.held_frames.setdefault(action, 0)
        name = re.sub(r"@\d+$", "", source)
        is_from_modal = self._get_active_capture() is not None
        self.has_new_press = True
        self._presses.append(_Press(name, (*actions,), self._frame, is_from_modal, given_to_host))

    def press_scripted(self, event: ActionEvent, key: int | None) -> None:
        """Press or release the action of `event`, reporting `key` as its key code."""
        source = f"{_SCRIPTED_PREFIX}{event.action}"
        if event.down:
            self.press(source, (event.action,), key=key)
        else:
            self.release_source(source)

    def release_source(self, source: str) -> None:
        """Record that the key or button `source` was released."""
        self._clear_released_actions(self.down.pop(source, ()))

    def _clear_released_actions(self, actions: Collection[str]) -> None:
        for action in actions:
            if not any(action in held_actions for held_actions in self.down.values()):
                self.held_frames.pop(action, None)

    def carry_over_press(self, action: str) -> None:
        """Make this frame's unconsumed presses of `action` count as presses in the next frame."""
        for index, press in enumerate(self._presses):
            if press.frame == self._frame and action in press.actions:
                self._presses[index] = press._replace(actions=(action,), frame=self._frame + 1)

    @property
    def buffered_presses(self) -> tuple[tuple[Any, ...], ...]:
        """The presses that `take` can still consume, as primitive values for a save."""
        return tuple((*self._convert_age(press),) for press in self._presses if press.actions)

    @buffered_presses.setter
    def buffered_presses(self, presses: tuple[tuple[Any, ...], ...]) -> None:
        self._presses = [self._convert_age(_Press(*press)) for press in presses]
        self.has_new_press = bool(presses)

    def _convert_age(self, press: _Press) -> _Press:
        """Replace the frame of `press` with its age in frames, which a save stores, or reverse."""
        return press._replace(frame=self._frame - press.frame)

    def is_captured(self, scene: object) -> bool:
        """Return whether a modal state has captured the input in `scene`."""
        return self._find_capture(scene) is not None

    def _count_repeats(self, held_frames: int) -> int:
        seconds = held_frames * self.frame_duration - REPEAT_DELAY
        return max(-1, floor(seconds / REPEAT_INTERVAL + TOLERANCE))

    def _get_active_capture(self) -> Capture | None:
        return self._find_capture(self.scene)

    def _find_capture(self, scene: object) -> Capture | None:
        for capture in reversed(self.captures.values()):
            if capture.scene is scene and capture.machine.holder is None:
                return capture
        return None

    def _is_visible(self) -> bool:
        """Return whether the running state may read the input."""
        if not self.captures:
            return True
        capture = self._find_capture(self.scene)
        return capture is None or capture.machine.updating

    def _is_press_visible(self, action: str, press: _Press) -> bool:
        if self.text_at and _is_printable(press.source):
            return False
        if action in self.global_actions:
            return True
        is_buffered = press.frame < self._frame or press.is_handled_by_host
        is_modal = self._get_active_capture() is not None
        if is_buffered and press.is_from_modal != is_modal:
            return False
        return self._is_visible()

    def _is_typed(self, action: str) -> bool:
        """Return whether all the keys that hold `action` are typing into a text field."""
        if self.text_at is None:
            return False
        sources = [source for source, actions in self.down.items() if action in actions]
        return all(map(_is_printable, sources))


def _is_printable(source: str) -> bool:
    return len(source) == 1 or source == "space"
