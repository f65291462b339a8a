"""The `Game` class and its parts: assets, audio, input, drawing, the window and persistence.

`__all__` lists the public API. Names imported as `x as x` are for the library's other packages.
"""

import pygame

if not getattr(pygame, "IS_CE", False):
    raise ImportError(
        "t2sfsm needs pygame-ce, but pygame has been installed over it. Repair it with: "
        "pip uninstall -y pygame && pip install --force-reinstall pygame-ce"
    )

from t2sfsm.game.assets import ASSET_SUFFIXES as ASSET_SUFFIXES
from t2sfsm.game.assets import Assets
from t2sfsm.game.assets import FontName as FontName
from t2sfsm.game.assets import Prefetchable as Prefetchable
from t2sfsm.game.assets import PrefetchJob as PrefetchJob
from t2sfsm.game.assets import decode_file as decode_file
from t2sfsm.game.audio import Audio
from t2sfsm.game.core import Context, Game, get_current_game
from t2sfsm.game.drawing.notice import Notice
from t2sfsm.game.drawing.transitions import CrossFade, Fade, veil
from t2sfsm.game.input.controls import Controls
from t2sfsm.game.input.sources import get_device as get_device
from t2sfsm.game.overlay import Overlay
from t2sfsm.game.persistence.autosave import AutoSave
from t2sfsm.game.persistence.manager import UNASKED_SECONDS
from t2sfsm.game.persistence.slot_loader import LoadRequest as LoadRequest
from t2sfsm.game.scene_stack import Popup
from t2sfsm.game.sprite import SpriteActor
from t2sfsm.game.window.display import allow_convert
from t2sfsm.languages import WORDS, word
from t2sfsm.saving import SaveFolder, default_folder

__all__ = [
    "UNASKED_SECONDS",
    "WORDS",
    "Assets",
    "Audio",
    "AutoSave",
    "Context",
    "Controls",
    "CrossFade",
    "Fade",
    "Game",
    "Notice",
    "Overlay",
    "Popup",
    "SaveFolder",
    "SpriteActor",
    "allow_convert",
    "default_folder",
    "get_current_game",
    "veil",
    "word",
]
