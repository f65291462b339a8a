"""Script behaviour and dialogue in pygame, on a stack machine that saves on any frame.

The design is Tsukasa Tsuchiya's T2sFSM. Names load on first use, so the machine and the Yarn
tools start without pygame.
"""

lazy from t2sfsm.dialogue import Ask, Option, Say, Style, TextWindow, TypeText
lazy from t2sfsm.game import Context, Game, SpriteActor, get_current_game
lazy from t2sfsm.machine import PushDownStateMachine, RunawayError, State, StateMachine
lazy from t2sfsm.registry import SaveError, saveable
lazy from t2sfsm.stage import Actor, Guest, Scene, Skippable
lazy from t2sfsm.states import (
    Background,
    Call,
    Direct,
    Exclusive,
    Parallel,
    Race,
    Repeat,
    Sequence,
    Signal,
    Steps,
    Tween,
    Wait,
    WaitFor,
    WaitPress,
    WaitUntil,
    script,
)
lazy from t2sfsm.text import markup
lazy from t2sfsm.yarn import Story

__all__ = [  # noqa: RUF022 (grouped by package)
    "PushDownStateMachine", "RunawayError", "State", "StateMachine",
    "Call", "Direct", "Parallel", "Race", "Repeat", "Sequence", "Signal", "Tween",
    "Wait", "WaitFor", "WaitPress", "WaitUntil", "script", "Background", "Exclusive", "Steps",
    "SaveError", "saveable",
    "markup",
    "Actor", "Context", "Guest", "Scene", "Skippable",
    "Game", "SpriteActor", "get_current_game",
    "Ask", "Option", "Say", "Style", "TextWindow", "TypeText",
    "Story",
]  # fmt: skip
