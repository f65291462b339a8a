"""Skipping as a toggle: a tap on `skip` latches the action, as if its key were still held.

The latch is a held input source. So no snapshot contains it, replays reproduce it, and it is
released when the window loses focus.
"""

from t2sfsm.stage import MAX_TAP_SECONDS, SKIP_LATCH_SOURCE, Input


def update_skip_latch(player_input: Input, frame_seconds: float) -> None:
    """Toggle the latch on a tap of `skip`. A longer press skips only while it is held."""
    if "skip" not in player_input.held_frames:
        if player_input.take("skip"):  # pressed and released within this frame
            _set_skip_latch(player_input)
        return
    held_sources = [source for source, actions in player_input.down.items() if "skip" in actions]
    pressed_source = player_input.take_source("skip")
    if pressed_source is not None:
        if SKIP_LATCH_SOURCE in held_sources:
            release_skip_latch(player_input)
        elif not player_input.is_scripted(pressed_source):
            _set_skip_latch(player_input)
    elif len(held_sources) > 1:
        is_shortcut = len(player_input.down) > len(held_sources)  # such as Ctrl+Alt+Left
        if is_shortcut or player_input.held_frames["skip"] * frame_seconds > MAX_TAP_SECONDS:
            release_skip_latch(player_input)


def _set_skip_latch(player_input: Input) -> None:
    player_input.press(SKIP_LATCH_SOURCE, ("skip",))
    player_input.take("skip")


def is_skip_latched(player_input: Input) -> bool:
    """Return whether toggled skipping is on."""
    return SKIP_LATCH_SOURCE in player_input.down


def release_skip_latch(player_input: Input) -> None:
    """End toggled skipping. A physically held key continues to skip."""
    player_input.release_source(SKIP_LATCH_SOURCE)
