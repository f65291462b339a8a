"""The Supper Bell: a village to walk in, a cutscene, and a duel. Start reading at plot.py."""

from t2sfsm import Actor, Game
from t2sfsm.game import Assets, AutoSave

from ..migrations import village as village_migrations  # noqa: F401
from .plot import create_pause_menu, create_title_scene
from .words import ASSETS_DIRECTORY


def make_game() -> Game:
    assets = Assets(ASSETS_DIRECTORY)
    title_scene = create_title_scene(assets)
    game = Game(
        title_scene, size=(960, 600), name="The Supper Bell", assets=assets, seed=1, rewind=True
    )
    game.bind("pause", "escape", "mouse_right", "pad_start")
    game.add_global_actor(Actor()).machine.push(create_pause_menu(assets))
    game.add_global_actor(Actor()).machine.push(AutoSave())
    return game
