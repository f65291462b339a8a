"""The state that runs a `@script` function."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from types import CellType, MethodType
from typing import Any, Self

from t2sfsm.machine import (
    RETURNED_NONE,
    DroppedOnError,
    HasIterator,
    Returned,
    StateMachine,
    Yieldable,
)
from t2sfsm.registry import stored
from t2sfsm.states.runs import Reusable
from t2sfsm.states.scripts.run import SAVED_KEYS, GeneratorFunction, GeneratorRun
from t2sfsm.states.scripts.runtime import Cancelled, FunctionKind, Run, unwrap_reply


@stored(SAVED_KEYS)
class Script[ContextT = Any, OwnerT = Any, ReplyT = Any](
    GeneratorRun, Reusable, DroppedOnError, HasIterator, Yieldable[ReplyT]
):
    """The state that calling a `@script` function returns. It runs the function's body."""

    _context_cell: CellType | None  # set together with `_generator`

    def new_run(self) -> Self:
        return type(self)(self.function, self.args, self.kwargs)

    def update(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> None:
        run = self
        reply = None
        if self._generator is not None:
            reply = machine.received_reply
            if self._context_cell is not None:
                self._context_cell.cell_contents = context
        elif self._loaded is not None:
            reply = machine.received_reply
            self._resume_loaded_run(context)
        else:
            run = self._create_run(context, machine)
        try:
            result = run._generator.send(reply)
        except StopIteration as stop:
            result = Returned(stop.value)
        run.finish_step(result, context, machine)

    def get_iterator(self, machine: StateMachine) -> Run | None:
        if self._loaded is not None or self.function.body.assigns_context:
            return None  # only `update` resets the context parameter in every frame
        run = self
        if self._generator is None:
            machine.entries[-1] = run = self._create_run(machine.context, machine)
        elif self._context_cell is not None:
            self._context_cell.cell_contents = machine.context
        machine.context_cell = run._context_cell
        return run._generator  # type: ignore[no-any-return]

    def _create_run(self, context: ContextT, machine: StateMachine[ContextT, OwnerT]) -> Self:
        function = self.function
        body = function.body
        run = type(self)(function, self.args, self.kwargs)
        if body.is_method:
            args = (self.args[0], context, machine, *self.args[1:])
        else:
            args = (context, machine) + self.args  # noqa: RUF005 (faster than unpacking)
        if self.kwargs is None:
            run._generator, run._cells = body.start(*args)
        else:
            run._generator, run._cells = body.start(*args, **self.kwargs)
        run._context_cell = None if body.context_index is None else run._cells[body.context_index]
        return run

    def _resume_loaded_run(self, context: ContextT) -> None:
        assert self._loaded is not None
        body = self.function.body
        self._generator, self._cells = body.resume(self._loaded, context)
        self._context_cell = None if body.context_index is None else self._cells[body.context_index]
        self._loaded = None

    def finish_step(self, result: Any, context: ContextT, machine: StateMachine) -> None:
        if type(result) is Returned:
            machine.reply(result.value)
        elif result is None or result[0] is None:
            machine.reserve_suspend(self)
        else:
            machine.entries.append(self)
            try:
                machine.push(result[0])
            except TypeError as error:
                with suppress(StopIteration):
                    self._generator.throw(error)  # so that the traceback shows the yield
                raise

    def on_cancel(self, context: ContextT, machine: StateMachine) -> None:
        if self._loaded is not None:
            self._resume_loaded_run(context)
        if self._generator is None:
            return
        if self._context_cell is not None:
            self._context_cell.cell_contents = context
        try:
            if self._generator.throw(Cancelled()) is RETURNED_NONE:
                return
        except Cancelled:
            return
        except StopIteration as stop:
            unwrap_reply(stop.value)  # a helper returns the exception from its `finally`
            return
        raise RuntimeError(
            f"{self!r} yielded during a cancel, which has no next frame. A `finally` block "
            "must not yield; push states that take time after cancelling."
        )

    def can_restart(self, states_below: Sequence[object]) -> bool:
        return self.function.restartable and self._accepts_arguments("context", "machine")


class ScriptFunction(GeneratorFunction):
    """A generator function under `@script`. Calling it gives a state."""

    def __init__(self, function: Callable[..., Any], restartable: bool = False) -> None:
        code = function.__code__
        parameters = code.co_varnames[: code.co_argcount]
        kind = FunctionKind.SCRIPT
        if parameters[:1] == ("self",) or parameters[1:3] == ("context", "machine"):
            kind = FunctionKind.SCRIPT_METHOD
        super().__init__(function, kind)
        self.restartable = restartable

    def __call__(self, *args: Any, **kwargs: Any) -> Script:
        return Script(self, args, kwargs or None)

    def __get__(self, instance: object, owner: type) -> Any:
        if instance is not None and self.body.is_method:
            return MethodType(self, instance)
        return self
