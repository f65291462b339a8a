"""What a title screen's `start` builds is start-up, which a load replays."""

import pytest

from t2sfsm import SaveError
from t2sfsm.saving import first_difference

GAME = """
    import threading
    from t2sfsm.dialogue import TitleScene
    DIFFICULTY, STARTS = 1, []
    class Slime(Actor):
        def __init__(self, name):
            super().__init__()
            self.name, self.hp, self.lock = name, random.random(), threading.Lock()
    def start():
        STARTS.append(DIFFICULTY)
        game.settings.extra["has_started"] = True
        game.data.update(gold=0, table=game.constant("table", object()))
        game.add_global_actor(Actor())
        return Scene(*[Slime(f"slime {n}") for n in range(DIFFICULTY)], Slime("boss"))
    game = Game(TitleScene(start, title="Game"), size=(160, 120))
    game.step()
"""


def begin_game(program):
    program.DIFFICULTY = 2
    program.Harness(program.game).choose("New game")
    program.play(2)
    program.game.data["gold"] = 5
    return program.play()


def get_names(game):
    return [actor.name for actor in game.scene.actors if actor.name]


def test_load_replays_start_with_saved_inputs(launch):
    old = launch(GAME)
    saved = begin_game(old)
    new = launch(GAME.replace('Slime("boss")', 'Slime("new")').replace("gold=0", "gold=0, gems=1"))
    new.game.settings.extra.clear()
    new.game.restore(saved)
    new.play()
    assert get_names(new.game) == ["slime 0", "slime 1", "new"]
    assert (new.game.data["gold"], new.game.data["gems"], new.STARTS) == (5, 1, [2])
    assert new.game.scene.find("slime 1").hp == old.game.scene.find("slime 1").hp
    assert (len(new.game.global_scene.actors), new.game.settings.extra) == (1, {})


def test_load_in_same_build_is_exact(launch):
    saved, new = begin_game(launch(GAME)), launch(GAME)
    new.game.restore(saved)
    assert (new.game.adaptations, first_difference(saved, new.game.snapshot())) == ([], None)


def test_load_within_playthrough_keeps_actors(launch):
    program = launch(GAME)
    saved, boss = begin_game(program), program.game.scene.find("boss")
    program.game.restore(saved)
    assert program.game.scene.find("boss") is boss


@pytest.mark.parametrize("edit", [("gold=0", "coins=0"), ("STARTS.append(DIFFICULTY)", "1 / 0")])
def test_refused_load_undoes_replay(launch, edit):
    saved, new = begin_game(launch(GAME)), launch(GAME.replace(*edit))
    before = new.play()
    with pytest.raises(SaveError, match=r"coins|ZeroDivisionError"):
        new.game.restore(saved)
    assert (new.game.snapshot(), new.STARTS, new.DIFFICULTY) == (before, [], 1)


def test_return_to_title_resets_globals_and_data(launch):
    program = launch(GAME)
    begin_game(program)
    program.game.scene.replace(program.TitleScene(program.start, title="Game"))
    program.play(3)
    assert (program.game.data, program.STARTS, program.DIFFICULTY) == ({}, [], 1)


def test_save_survives_successive_updates(launch):
    saved, source = begin_game(launch(GAME)), GAME
    for name in ("a", "b", "c"):
        source = source.replace('Slime("boss")', f'Slime("boss"), Slime("{name}")')
        program = launch(source)
        program.game.restore(saved)
        assert program.game.adaptations == [f"The update added the actor {name}."]
        saved = program.play()
    assert get_names(program.game) == ["slime 0", "slime 1", "boss", "a", "b", "c"]


def test_load_adds_room_from_edited_data_file(launch, tmp_path):
    source = """
        import pathlib
        from t2sfsm.dialogue import TitleScene
        def start():
            names = pathlib.Path("rooms.txt").read_text().split()
            game.data["rooms"] = {name: random.random() for name in names}
            return Scene()
        game = Game(TitleScene(start, title="Game"), size=(160, 120))
    """
    (tmp_path / "rooms.txt").write_text("cave")
    saved = begin_game(launch(source))
    (tmp_path / "rooms.txt").write_text("cave town")
    new = launch(source)
    new.game.restore(saved)
    assert list(new.game.data["rooms"]) == ["cave", "town"]


@pytest.mark.parametrize("start", ["lambda: begin(2)", "functools.partial(begin, 2)"])
def test_load_calls_start_function_of_current_title_screen(launch, start):
    source = """
        import functools
        from t2sfsm.dialogue import TitleScene
        def create_world(count):
            actors = [Actor() for _ in range(count)]
            for number, actor in enumerate(actors):
                actor.name = str(number)
            return Scene(*actors)
        game = Game(TitleScene(START, title="Game"), size=(160, 120))
    """
    saved = begin_game(launch(source.replace("START", "functools.partial(create_world, 1)")))
    new = launch(source.replace("START", start).replace("create_world", "begin"))
    new.game.restore(saved)
    assert get_names(new.game) == ["0", "1"]


@pytest.mark.parametrize("first_scene", ["TitleScene(start, title='Game')", "Scene()"])
def test_load_keeps_world_that_update_builds_after_startup(launch, first_scene):
    source = """
        from t2sfsm.dialogue import TitleScene
        class Hero(Actor):
            name, gold = "hero", 0
        def start(): return Scene(Hero())
        game = Game(FIRST_SCENE, size=(160, 120))
    """
    old = launch(source.replace("FIRST_SCENE", "start()"))
    old.play()
    old.game.scene.find("hero").gold = 5
    new = launch(source.replace("FIRST_SCENE", first_scene))
    new.game.restore(old.play())
    assert [actor.gold for actor in new.game.scene.actors] == [5]
    assert "no longer builds the saved scene" in new.game.adaptations[0]


def test_load_does_not_report_actor_added_to_title_screen(launch):
    source = GAME.replace("    game.step()", "    game.scene.add(Slime('logo'))\n    game.step()")
    saved, new = begin_game(launch(GAME)), launch(source)
    new.game.restore(saved)
    assert new.game.adaptations == []
