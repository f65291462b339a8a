"""Lines, menus and captions in the player's language. The Japanese is in assets/village/ja.json."""

import json
from pathlib import Path

from t2sfsm import (
    Context,
    Game,
    Race,
    Say,
    State,
    StateMachine,
    Steps,
    Style,
    TextWindow,
    markup,
    script,
)
from t2sfsm.dialogue import Caption, Menu, translatable
from t2sfsm.game import WORDS, word

ASSETS_DIRECTORY = Path(__file__).parents[2] / "assets" / "village"
JAPANESE: dict[str, str] = json.loads((ASSETS_DIRECTORY / "ja.json").read_bytes())
WORDS["ja"].update(JAPANESE)
LANGUAGES = {"en": "English", "ja": "日本語"}

WINDOW = Style(size=22, padding=22, frame="pictures/frame", cps=50, punctuation_pause=0.12)
BUBBLE = WINDOW.but(
    size=18,
    padding=18,
    frame=None,
    background="#fbf1d5",
    border="#2b2137",
    color="#2b2137",
    name_color="#8a3041",
    accent="#c9493f",
    voice="sounds/blip",
)
CAPTION = Style(
    size=17, padding=4, background="#2b2137d8", border=None, align="center", scales=False
)
HEADING = CAPTION.but(
    size=22, background=None, color="#fbf1d5", shadow=(0, 3), shadow_color="#2b2137"
)


def say(window: TextWindow, text: str, speaker: str | None = None) -> State:
    return Say(translatable(text), speaker, window=window)


def choose(window: TextWindow, options: list[str]) -> State:
    return Menu([*map(translatable, options)], window=window)


@script
def caption(context: Context, machine: StateMachine, window: TextWindow, text: str) -> Steps:
    """Show `text` until cancelled, so run it in a `Race` with the state that it explains.

    A field such as `{confirm}` is replaced by the name of the key for that action.
    """
    while True:
        shown = markup(JAPANESE[text] if is_ja(context) else text, **key_names(context.game))
        yield Race(while_caption_holds(), Caption(shown, window=window))


@script
def while_caption_holds(context: Context, machine: StateMachine) -> Steps[None]:
    before = is_ja(context), str(context.game.settings.bindings)
    while (is_ja(context), str(context.game.settings.bindings)) == before:
        context.fast_forward = False  # A caption needs a response, so skipping stops here.
        yield


def key_names(game: Game) -> dict[str, str]:
    controls, language = game.controls, game.settings.language
    return {action: word(controls.label(action), language) for action in controls.bindings}


def is_ja(context: Context) -> bool:
    return context.game.settings.language == "ja"
