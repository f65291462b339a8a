"""Backgrounds, portraits and sound for a story, and visual novels that are made of files alone.

`stage` has the actor and commands that any game can use. `project` reads a novel's directory,
`player` is the game that plays it, and `checks` finds its errors without playing it.
"""

from t2sfsm.yarn.staging.novel import Novel, load_novel, make_game
from t2sfsm.yarn.staging.stage.actor import Stage
from t2sfsm.yarn.staging.stage.commands import add_stage_commands

__all__ = ["Novel", "Stage", "add_stage_commands", "load_novel", "make_game"]
