"""`Tween`, which validates its target and values. `frames.py` runs its frames."""

from copy import copy
from math import inf
from types import GeneratorType
from typing import Any, Self

from t2sfsm.machine import OUTDATED, HasIterator, StateMachine, Yieldable, describe
from t2sfsm.registry import stored
from t2sfsm.states.runs import Reusable, format_call
from t2sfsm.states.timed import TOLERANCE, get_delta_time, validate_duration
from t2sfsm.states.tweens.easing import Ease, get_curve
from t2sfsm.states.tweens.frames import (
    AttributePath,
    Frames,
    get_number_frames_function,
    parse_attribute,
)
from t2sfsm.states.tweens.targets import is_tweenable_class
from t2sfsm.states.tweens.values import (
    copy_value,
    create_like,
    get_components,
    interpolate,
    is_number,
    is_pygame_class,
    is_tweenable_value,
    is_vector_class,
)
from t2sfsm.states.waiting import create_missing_input_error

_NUMBER_TYPES = frozenset({float, int})


@stored(
    "attribute to seconds ease subject hurry "
    "elapsed=_elapsed start=_start seen=_last_value drift=_drift",
    was=["t2sfsm._Change"],
)
class Tween(Reusable, HasIterator, Yieldable[None]):
    """Animate an attribute to a value, which it reaches exactly.

    If anything else changes the attribute meanwhile, the tween continues from the new value and
    still ends on time.

    Args:
        attribute: A name such as `"x"` or `"rect.center"`. The attribute must contain a number, a
            vector, a colour, a rect, or a tuple or list of numbers.
        to: The final value.
        seconds: The duration.
        ease: The name of the easing curve.
        subject: The object that has the attribute. The default is the machine's owner.
        hurry: Whether `confirm` or `skip` completes the tween immediately. The next state then runs
            in the frame in which the tween reaches `to`.

    Raises:
        TypeError: `attribute` is not a string, or `seconds` is not a number.
        ValueError: `seconds` is negative, or `ease` is unknown.
    """

    # In `__dict__`, these would make a frame 50% slower after a snapshot has read them.
    __slots__ = (
        "__dict__", "__weakref__", "_drift", "_elapsed", "_frames", "_last_value",
        "_start", "attribute", "ease", "hurry", "seconds", "subject", "to",
    )  # fmt: skip
    rebuilt = ("_frames",)
    _last_value: Any  # the attribute's value after the last assignment
    _drift: tuple[float, ...] | None  # each component's offset from the curve, per second left
    _frames: Any  # the generator that `update` resumes; a load leaves this unset

    def __init__(
        self,
        attribute: str,
        to: Any,
        seconds: float,
        ease: Ease = "linear",
        *,
        subject: object = None,
        hurry: bool = False,
    ) -> None:
        if not isinstance(attribute, str):
            raise TypeError(
                f"attribute must be the name of an attribute of the owner; got {attribute!r}. "
                'Write Tween("x", 100, 1) or, for another actor, Direct(actor, Tween(...)).'
            )
        parse_attribute(attribute)
        if type(seconds) is not float or not seconds >= 0.0:
            validate_duration("seconds", seconds)
        if ease != "linear":
            get_curve(ease)
        self.attribute = attribute
        self.to = to
        self.seconds = seconds
        self.ease = ease
        self.subject = subject
        self.hurry = hurry
        self._elapsed = -1.0  # negative until it starts
        self._start: Any = None
        self._last_value = self._drift = self._frames = None

    def new_run(self) -> Self:
        run = object.__new__(type(self)) if type(self) is Tween else copy(self)  # `copy` takes 2 µs
        run.attribute = self.attribute
        run.to = self.to
        run.seconds = self.seconds
        run.ease = self.ease
        run.subject = self.subject
        run.hurry = self.hurry
        run._elapsed = 0.0
        run._start = run._last_value = run._drift = run._frames = None
        return run

    def update(self, context: Any, machine: StateMachine) -> None:
        if self._elapsed < 0.0:
            run = self.new_run()
            run._elapsed = machine.overshoot or 0.0
            return run.update(context, machine)
        frames: Any = getattr(self, "_frames", None)
        self._frames = None
        if type(frames) is not GeneratorType or context is not machine.context:
            if self._elapsed >= self.seconds - TOLERANCE:
                return self._finish(machine)
            frames = self._create_frames(context, machine)
        result = next(frames)
        if result is None:
            if type(self) is Tween:  # a subclass may change its fields between frames
                self._frames = frames
            machine.reserve_suspend(self)
        elif result is OUTDATED:
            Tween.update(self, context, machine)

    def get_iterator(self, machine: StateMachine) -> Frames | None:
        run = self
        if self._elapsed < 0.0:
            run = self.new_run()
            run._elapsed = machine.overshoot or 0.0
        else:
            self._frames = None
        if run._elapsed >= run.seconds - TOLERANCE:
            return None
        frames = run._create_frames(machine.context, machine)
        machine.entries[-1] = run
        return frames

    def _finish(self, machine: StateMachine) -> None:
        if self._start is None:  # it is due in its first update
            path = parse_attribute(self.attribute)
            root = machine.owner if self.subject is None else self.subject
            target = self._find_target(root, path)
            _, end = self._get_endpoints(getattr(target, path.name))
            setattr(target, path.name, end)
        machine.overshoot = max(0.0, self._elapsed - self.seconds)

    def _create_frames(self, context: Any, machine: StateMachine) -> Frames:
        """Validate this run, and return a generator that starts from the attribute's value.

        An edited save can give any field any value, so this repeats the checks in `__init__`.
        """
        root = machine.owner if self.subject is None else self.subject
        curve = None if self.ease == "linear" else get_curve(self.ease)
        iterate_numbers = get_number_frames_function(type(root), self.attribute)  # type: ignore[arg-type]
        if iterate_numbers is not None and self._start is None and not self.hurry:
            current = getattr(root, self.attribute)
            is_numeric = type(current) in _NUMBER_TYPES and type(self.to) in _NUMBER_TYPES
            if is_numeric and hasattr(context, "dt"):
                self._start = self._last_value = current
                return iterate_numbers(self, machine, root, current, self.to, curve, context)
        path = parse_attribute(self.attribute)
        target = self._find_target(root, path)
        current = getattr(target, path.name)
        start, end = self._get_endpoints(current)
        drift = None
        if self._drift is not None:
            drift = get_components(self._validate_value(self._drift))
        if self._last_value is not None and current != self._last_value and self.seconds < inf:
            self._drift = drift = self._compute_drift(current, start, end, drift)
        self._last_value = copy_value(current)
        if self.hurry and not hasattr(context, "input"):
            raise create_missing_input_error(self, context)
        get_delta_time(context)  # which raises if the context has no time
        return path.iterate_frames(
            self, machine, path, root, target, start, end, drift, curve, context
        )

    def _find_target(self, root: object, path: AttributePath) -> object:
        """Return the object that has the attribute, validating each object on `path`."""
        target = root
        for name in path.parents:
            if not is_tweenable_class(type(target)):  # type: ignore[arg-type]
                break
            target = getattr(target, name)
        if not is_tweenable_class(type(target)):  # type: ignore[arg-type]
            raise TypeError(
                f"{self!r} cannot access attributes of a {type(target).__name__}. A tween modifies "
                "only actors, scenes and user objects. Tween a number there, and copy it."
            )
        return target

    def _get_endpoints(self, current: Any) -> tuple[Any, Any]:
        """Return the start and end values, with one type and with the size of `current`."""
        to = self.to
        if self._start is None and type(current) in _NUMBER_TYPES and type(to) in _NUMBER_TYPES:
            self._start = current
            return current, to
        is_scalar = is_number(current)
        if not is_scalar and not is_vector_class(type(current)):
            self._validate_value(current)
        if self._start is not None:
            self._validate_value(self._start)
        else:
            if type(to) is not tuple and is_tweenable_value(to):
                self.to = copy_value(to)  # the caller may go on to modify it
            if type(current) is tuple and is_pygame_class(type(to), "Color"):
                self._start = type(to)(current)
            else:
                self._start = copy_value(current)
        start = self._start
        if is_scalar and is_number(start) and is_number(to):
            return start, to
        if is_scalar or is_number(start) or is_number(to):
            self._validate_value(to)
        else:
            end = create_like(start, to)
            if isinstance(end, (tuple, list)):  # pygame's types can only contain numbers
                self._validate_value(end)
            if type(current) is not type(start):
                current = create_like(start, get_components(current))
            if len(start) == len(end) == len(current):
                return copy_value(start), end
        raise ValueError(f"{self!r} cannot reach `to` from {current!r}: the sizes differ.")

    def _compute_drift(
        self, current: Any, start: Any, end: Any, drift: tuple[float, ...] | None
    ) -> tuple[float, ...]:
        """Return the drift that makes the path pass through the changed components of `current`.

        The offset from the curve decreases linearly to zero. Restarting the curve instead would
        stall an ease-in while something else changes the value in every frame.
        """
        components = get_components(create_like(start, get_components(current)))
        previous = get_components(self._validate_value(self._last_value))
        expected = interpolate(start, end, get_curve(self.ease)(self._elapsed / self.seconds))
        new_drift = [*(drift or (0.0,) * len(components))]
        for index, component in enumerate(components):
            if previous[index : index + 1] != (component,):
                new_drift[index] = (component - expected[index]) / (self.seconds - self._elapsed)
        return tuple(new_drift)

    def _validate_value(self, value: object) -> Any:
        if not is_tweenable_value(value):
            raise TypeError(f"{self!r} requires a number, vector or colour; got {describe(value)}.")
        return value

    @staticmethod
    def convert_format_1_fields(fields: dict[str, Any]) -> dict[str, Any]:
        fields = {name: value for name, value in fields.items() if name != "_change"}
        fields = {"subject": None, "hurry": False, "_last_value": None, "_drift": None} | fields
        if "_elapsed" not in fields:  # a stage command, which had a class of its own
            fields["_elapsed"], fields["_start"] = fields.pop("elapsed"), fields.pop("start")
            fields |= {"ease": "in_out_sine", "hurry": True}
            if not fields["_elapsed"]:
                fields["_elapsed"], fields["_start"] = -1.0, None
        return fields

    def __repr__(self) -> str:
        progress = ""
        if self._elapsed >= 0:
            progress = f"{min(1, self._elapsed / (self.seconds or 1)):.0%}"
        return format_call(
            self,
            self.attribute,
            self.to,
            self.seconds,
            progress=progress,
            ease=None if self.ease == "linear" else self.ease,
            subject=self.subject,
            hurry=self.hurry or None,
        )
