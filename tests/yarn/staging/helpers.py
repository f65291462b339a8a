"""Starts the novels that the `write_novel` fixture creates."""

from t2sfsm.dialogue import TitleScene
from t2sfsm.testing import Harness
from t2sfsm.yarn.staging import load_novel

CHARACTERS_TOML = '[characters.Ann]\ncolor = "#f00"\n[characters."葵"]\nnames = ["Aoi"]'


def start_from_title(directory, label="New game", **options):
    harness = Harness(load_novel(directory).make_game(), **options)
    harness.step(5)
    harness.choose(label)
    harness.step(60)
    return harness


def run_in_window(directory, *inputs):
    """Press actions and choose labels in `Game.run`, with real saves. Return the backlog."""
    game = load_novel(directory).make_game()
    harness, advance = Harness(game, save_folder=game.save_folder.path), game.advance

    def play(events):
        game.advance = advance
        harness.step(5)
        for item in inputs:
            harness.press(item) if item.islower() else harness.choose(item)
            harness.step(60)
        game.quit()

    game.advance = play
    game.run()
    return [text for _, text in game.backlog]


def advance_to_title(harness):
    """Press `confirm` until the title screen accepts input."""
    harness.run_until(
        lambda: harness.press("confirm") or isinstance(harness.game.scene, TitleScene)
    )
    harness.step(90)
