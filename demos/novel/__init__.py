"""Passengers, Other: a visual novel. It is all in assets/novel, which `t2sfsm play` also runs."""

from pathlib import Path

from t2sfsm import Game
from t2sfsm.yarn.staging import load_novel

from ..migrations import novel as novel_migrations  # noqa: F401

NOVEL_DIRECTORY = Path(__file__).parents[2] / "assets" / "novel"


def make_game() -> Game:
    return load_novel(NOVEL_DIRECTORY).make_game()
