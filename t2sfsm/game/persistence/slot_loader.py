"""Loading a slot, and the fallbacks for one that cannot be loaded as it is."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from t2sfsm.game.persistence.saved_state import GameState
from t2sfsm.registry import SaveError
from t2sfsm.saving import ContentChanged, SavedLine, Slot, Slots


@dataclass(frozen=True)
class LoadRequest:
    """The arguments of `Game.load`: a slot, and the losses that have been accepted."""

    slot: str
    previous: bool = False
    restart: bool = False
    rollback: bool = False


class SlotLoader:
    """Restores a slot's snapshot or, if an update has removed its resume point, an earlier one."""

    def __init__(
        self, state: GameState, frame_duration: float, translate: Callable[[str], str]
    ) -> None:
        self._state = state
        self._frame_duration = frame_duration
        self._translate = translate

    def load_slot(self, slot: Slot, request: LoadRequest) -> bool:
        """Restore `slot`, and return whether that needed a rollback to an earlier line."""
        try:
            self._state.load_snapshot(slot.snapshot)
        except ContentChanged as error:
            if request.rollback and self._roll_back(slot, error):
                return True
            if not request.restart:
                if slot.lines and not request.rollback:
                    error.add_note("Load with rollback=True to go back to an earlier line.")
                raise
            self._state.load_snapshot(slot.snapshot, restart=True)
        return False

    def _roll_back(self, slot: Slot, error: ContentChanged) -> bool:
        for line in reversed(slot.lines):
            try:
                self._state.load_snapshot(line.get_snapshot())
            except SaveError:
                continue
            description = f"an earlier line, {self._state.last_line!r},"
            self._state.add_adaptation(
                f"The resume point was removed, so the load went back to {description} and undid "
                f"{self._get_rollback_seconds(slot, line)} s of play. {' '.join(error.changes)}",
            )
            return True
        return False

    def _get_rollback_seconds(self, slot: Slot, line: SavedLine) -> int:
        return round(((slot.frame or line.frame) - line.frame) * self._frame_duration)

    def find_fallback(
        self, slots: Slots, request: LoadRequest, error: SaveError
    ) -> tuple[str, LoadRequest] | None:
        """Return a translated question for the player and the load that it offers, if any.

        Args:
            slots: The game's slots.
            request: The load that failed.
            error: The exception that it raised.
        """
        translate = self._translate
        if not isinstance(error, ContentChanged):
            is_damaged = not request.previous and slots.get(request.slot) is None
            if not is_damaged or slots.get(request.slot, previous=True) is None:
                return None
            question = translate("This save cannot be read. Load the older save that it replaced?")
            return question, replace(request, previous=True)
        slot = slots.read(request.slot, previous=request.previous)
        for line in reversed(slot.lines):
            if not request.rollback and self._state.can_restore(line.get_snapshot()):
                question = translate(
                    "The game has changed since this save. Go back to an earlier conversation? "
                    "What you did after it will be lost."
                )
                minutes, seconds = divmod(self._get_rollback_seconds(slot, line), 60)
                loss = translate("Play time lost: {minutes} min {seconds} s")
                loss = loss.replace("{minutes}", str(minutes)).replace("{seconds}", str(seconds))
                return f"{question}\n{loss}", replace(request, rollback=True)
        question = translate(
            "The game has changed since this save. Start that part again? "
            "You may lose or repeat some progress."
        )
        return question, replace(request, restart=True)
