"""Actors, scenes, and the context of a frame. This package does not import pygame.

`__all__` lists the names for games. The names imported as `x as x` are for the other packages.
"""

from t2sfsm.stage.actor_update import only_updates_machine as only_updates_machine
from t2sfsm.stage.class_checks import create_base_class_error as create_base_class_error
from t2sfsm.stage.context import Context
from t2sfsm.stage.context import Host as Host
from t2sfsm.stage.guest import Guest
from t2sfsm.stage.input import ActionEvent, Input
from t2sfsm.stage.input import Capture as Capture
from t2sfsm.stage.input import Keys as Keys
from t2sfsm.stage.scene import Actor, Scene, Transition
from t2sfsm.stage.skippable import MAX_TAP_SECONDS as MAX_TAP_SECONDS
from t2sfsm.stage.skippable import SKIP_LATCH_SOURCE as SKIP_LATCH_SOURCE
from t2sfsm.stage.skippable import Skippable

__all__ = ["ActionEvent", "Actor", "Context", "Guest", "Input", "Scene", "Skippable", "Transition"]
