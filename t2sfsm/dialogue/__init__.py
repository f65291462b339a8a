"""Text windows, the states that speak and ask in them, and ready-made scenes.

Each directory imports only from those before it: `fonts`, `rendering`, `windows`, `prompts`,
`screens`, `lines`, `scenes`. Names imported as `x as x` are for other t2sfsm packages.
"""

from t2sfsm.dialogue.fonts.chain import find_missing_characters
from t2sfsm.dialogue.lines.questions import Ask, AskText, Menu
from t2sfsm.dialogue.lines.say import Say
from t2sfsm.dialogue.lines.type_text import INSTANT_SPEED, Caption, TypeText
from t2sfsm.dialogue.prompts.choices import Choices
from t2sfsm.dialogue.prompts.options import Option
from t2sfsm.dialogue.prompts.text_field import prerender_keyboard as prerender_keyboard
from t2sfsm.dialogue.rendering.images import scale_to_cover as scale_to_cover
from t2sfsm.dialogue.rendering.text_block import preload
from t2sfsm.dialogue.scenes.controls import ControlsScene
from t2sfsm.dialogue.scenes.menu import MenuScene
from t2sfsm.dialogue.scenes.pause import PauseScene
from t2sfsm.dialogue.scenes.settings import SettingsScene
from t2sfsm.dialogue.scenes.slots import LoadScene, SaveScene
from t2sfsm.dialogue.scenes.title import TitleScene
from t2sfsm.dialogue.screens.backlog import BacklogScene
from t2sfsm.dialogue.style import Style
from t2sfsm.dialogue.translation import translatable
from t2sfsm.dialogue.windows.bubble import Bubble
from t2sfsm.dialogue.windows.key_hints import KeyHints
from t2sfsm.dialogue.windows.page_window import PageWindow
from t2sfsm.dialogue.windows.passage import Passage
from t2sfsm.dialogue.windows.text_window import TextWindow
from t2sfsm.dialogue.windows.view import View

__all__ = [
    "INSTANT_SPEED",
    "Ask",
    "AskText",
    "BacklogScene",
    "Bubble",
    "Caption",
    "Choices",
    "ControlsScene",
    "KeyHints",
    "LoadScene",
    "Menu",
    "MenuScene",
    "Option",
    "PageWindow",
    "Passage",
    "PauseScene",
    "SaveScene",
    "Say",
    "SettingsScene",
    "Style",
    "TextWindow",
    "TitleScene",
    "TypeText",
    "View",
    "find_missing_characters",
    "preload",
    "translatable",
]
