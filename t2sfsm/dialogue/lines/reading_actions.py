"""The actions that work on any line: hide, auto, skip, backlog, rewind and roll forward."""

from t2sfsm.dialogue.screens.backlog import BacklogScene
from t2sfsm.dialogue.skip_latch import release_skip_latch, update_skip_latch
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.game import Context, Game
from t2sfsm.languages import word


def handle_reading_actions(
    context: Context, window: TextWindow, *, allows_skip: bool = False
) -> bool:
    """Consume this frame's reading actions, and return whether the line must not advance."""
    player_input, history = context.input, context.game.history
    if _handle_blocking_actions(context, window):
        release_skip_latch(player_input)
        return True
    if allows_skip:  # before `scroll_down`, since a controller's right bumper is bound to both
        update_skip_latch(player_input, window._get_frame_seconds(context))
    if history is not None and player_input.take("scroll_down"):
        context.game.between_frames(history.forward_one_line)
    return False


def _handle_blocking_actions(context: Context, window: TextWindow) -> bool:
    player_input, game = context.input, context.game
    if window.hidden:
        window.hidden = not (
            player_input.take("hide") or player_input.take("confirm") or player_input.take("cancel")
        )
        return True
    if player_input.take("hide"):
        window.hidden = True
        return True
    if player_input.take("auto"):
        _toggle_auto(game)
    if game.history is not None and player_input.take("rewind"):
        if game.settings.auto:  # or the earlier line would advance again
            _toggle_auto(game)
        game.between_frames(game.history.back_one_line)
        return True
    if player_input.take("backlog") or player_input.take("scroll_up"):
        game.machine.push(BacklogScene(window.style))
        return True
    return False


def _toggle_auto(game: Game) -> None:
    settings = game.settings
    settings.auto = not settings.auto
    status = "On" if settings.auto else "Off"
    game.notice.show(f"{word('Auto', settings.language)}: {word(status, settings.language)}")
