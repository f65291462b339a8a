"""A valid save is never lost, and the player is asked before a load that discards progress."""

import json
import shutil
from contextlib import suppress
from pathlib import Path

import pygame
import pytest

from t2sfsm import (
    Actor,
    Game,
    Parallel,
    SaveError,
    Scene,
    Story,
    TextWindow,
    Wait,
    get_current_game,
    script,
)
from t2sfsm.dialogue import LoadScene, PauseScene, TitleScene
from t2sfsm.game import AutoSave
from t2sfsm.saving import ContentChanged, Recorder, Replay, ReplayError
from t2sfsm.testing import Harness, check_old_saves
from tests.saving.samples import inn

START = """title: Start
---
<<declare $gold = 0>>
One #line:one
<<set $gold += 1>>
Two #line:two
<<set $gold += 10>>
<<jump Cave>>
===
"""
CAVE = "title: Cave\n---\nDark #line:dark\nDarker #line:darker\n===\n"
NO_CAVE = START.replace("<<jump Cave>>", "Home #line:home")


def create_novel(directory, text=START + CAVE, **options):
    (directory / "story.yarn").write_text(text)
    story, window = Story.load(directory / "story.yarn"), TextWindow((0, 0, 300, 100))
    window.machine.push(story.play())
    return Harness(Game(Scene(window), save_folder=directory / "saves", **options)), story, window


def read_to(harness, window, text):
    while window.visible_text != text:
        harness.press("confirm")
        harness.step(20)


def save_in_cave(directory, idle_frames=0):
    harness, _, window = create_novel(directory)
    read_to(harness, window, "Darker")
    harness.step(idle_frames)
    harness.game.save("1")


def test_rollback_loads_latest_valid_line(tmp_path):
    save_in_cave(tmp_path)
    harness, story, window = create_novel(tmp_path, NO_CAVE)
    before = harness.game.snapshot()
    with pytest.raises(ContentChanged, match="rollback=True"):
        harness.game.load("1")
    assert harness.game.snapshot() == before
    harness.game.load("1", rollback=True)
    assert (window.visible_text, story.variables["$gold"]) == ("Two", 1)
    assert "earlier line, 'Two'" in harness.game.adaptations[0]
    read_to(harness, window, "Home")
    assert story.variables["$gold"] == 11


def test_load_without_earlier_line_raises(tmp_path):
    harness, *_ = create_novel(tmp_path, START.replace("One #line:one", "<<jump Cave>>") + CAVE)
    harness.step(20)
    harness.game.save("1")
    game = create_novel(tmp_path, NO_CAVE)[0].game
    before = game.snapshot()
    with pytest.raises(ContentChanged):
        game.load("1", rollback=True)
    assert game.snapshot() == before


@pytest.mark.parametrize(("idle_frames", "loss"), [(0, "0 min 1 s"), (3700, "1 min 3 s")])
def test_load_scene_asks_before_rollback(tmp_path, idle_frames, loss):
    save_in_cave(tmp_path, idle_frames)
    harness, _, window = create_novel(tmp_path, NO_CAVE)
    harness.step(20)
    harness.game.machine.push(LoadScene())
    harness.choose("1")
    harness.choose("Yes")  # to losing what is unsaved
    harness.step()
    assert (harness.options, window.visible_text) == (["No", "Yes"], "One")
    assert harness.game.scene.question[0].endswith(f"Play time lost: {loss}")
    harness.choose("Yes")
    assert window.visible_text == "Two"
    assert harness.game.notice.text == "Loaded from an earlier line"


def test_restart_resumes_without_losing_time(tmp_path):
    save_in_cave(tmp_path, idle_frames=3700)
    edited = START + CAVE.replace("Dark #line:dark\nDarker #line:darker", "<<wait 9>>")
    with pytest.raises(AssertionError, match="refused"):
        check_old_saves(tmp_path / "saves", lambda: create_novel(tmp_path, NO_CAVE)[0].game)
    harness, story, _ = create_novel(tmp_path, edited)
    harness.game.load("1", restart=True)
    assert story.variables["$gold"] == 11 and harness.game.frame > 3700


def test_pause_menu_is_neither_saved_nor_rollback_target(tmp_path):
    harness = Harness(Scene(), save_folder=tmp_path)
    harness.step()
    harness.game.machine.push(PauseScene())
    harness.step(5)
    harness.press("quick_save")
    assert harness.game.notice.text == "Cannot save now"
    harness.choose("Resume")
    harness.step(5)
    harness.game.save("1")
    assert harness.game.slots.read("1").lines == ()


STOCK = {"key": 1}


def buy_key():
    STOCK["key"] -= 1


def test_check_old_saves_resets_globals_for_each_save(tmp_path):
    game, seen = Game(Scene(), save_folder=tmp_path), []
    game.save("2")
    buy_key()
    game.save("1")
    game.load("2")
    check_old_saves(
        tmp_path, lambda: Game(Scene()), lambda _: (seen.append(STOCK["key"]), buy_key())
    )
    assert (seen, STOCK) == ([0, 1], {"key": 1})


def test_rewind_reaches_lines_stored_in_slot(tmp_path):
    save_in_cave(tmp_path)
    harness, story, window = create_novel(tmp_path, rewind=True)
    harness.game.load("1")
    for expected in [("Dark", 11), ("Two", 1), ("One", 0), ("One", 0)]:
        harness.press("rewind")
        assert (window.visible_text, story.variables["$gold"]) == expected
    read_to(harness, window, "Dark")
    for text in ("Two", "One"):
        harness.press("rewind")
        assert window.visible_text == text


def create_harness_with_damaged_slot(directory, slot):
    game = Game(Scene(), save_folder=directory)
    for level in (1, 9):
        game.data["level"] = level
        game.save(slot)
    (directory / f"slot-{slot}.json").write_text("")
    return Harness(Game(Scene(), save_folder=directory, rewind=True))


def test_load_scene_asks_before_previous_save_and_replays(tmp_path):
    harness = create_harness_with_damaged_slot(tmp_path, "1")
    harness.step()
    harness.game.machine.push(LoadScene())
    recorder = Recorder(harness.game)
    for answer, data in [("No", {}), ("Yes", {"level": 1})]:
        harness.choose("1")
        harness.choose("Yes")  # to losing what is unsaved
        harness.choose(answer)
        assert harness.game.data == data
    replayed = Game(Scene())
    recorder.stop().play(replayed)
    assert replayed.data == {"level": 1}


def test_quick_load_asks_and_debounces_confirmation(tmp_path):
    harness = create_harness_with_damaged_slot(tmp_path, "quick")
    harness.game.settings.language = "ja"
    harness.press("quick_load")
    harness.press("quick_load")
    assert harness.game.data == {} and not any(
        c.isascii() for c in harness.game.notice.text.split()
    )
    harness.step(60)
    harness.press("quick_load")
    assert harness.game.data == {"level": 1}


@script
def save_in_cleanup(context, machine):
    try:
        yield Wait(100)
    finally:
        context.game.save("1")


def test_save_during_or_after_close_keeps_slot(tmp_path):
    game = Game(Scene(), save_folder=tmp_path)
    game.scene.machine.push(save_in_cleanup())
    game.step()
    game.save("1")
    original = game.slots.read("1")
    for attempt in (game.close, lambda: game.save("1")):
        with pytest.raises(SaveError, match="has ended or is closing"):
            attempt()
    assert game.slots.read("1") == original


class Cutscene(Scene):
    can_save = False


def create_level():
    actor = Actor()
    actor.machine.push(Parallel(AutoSave(1), Wait(100)))
    return Scene(actor)


def test_autosave_waits_for_saveable_scene(tmp_path):
    harness = Harness(create_level(), save_folder=tmp_path)
    harness.game.scene.can_save = False
    harness.step(100)
    assert harness.game.slots.names() == []
    harness.game.scene.can_save = True
    harness.step()
    assert harness.game.slots.names() == ["auto"]


@pytest.mark.parametrize(("top_scene_class", "is_saved"), [(PauseScene, True), (Cutscene, False)])
def test_close_finishes_popups_before_autosave(tmp_path, top_scene_class, is_saved):
    harness = Harness(create_level(), save_folder=tmp_path)
    harness.step(5)
    harness.game.machine.push(top_scene_class())
    harness.send(pygame.Event(pygame.QUIT))
    harness.game.close()
    game = Game(create_level(), save_folder=tmp_path)
    assert ("auto" in game.slots) == is_saved
    if is_saved:
        game.load("auto")
        assert ([*map(type, game.scenes)], game.frame) == ([Scene], 7)


@pytest.mark.parametrize("changed_after", [False, True])
def test_close_skips_autosave_if_unchanged_since_menu_quit(tmp_path, changed_after):
    harness = Harness(create_level(), save_folder=tmp_path)
    game = harness.game
    harness.step(100)
    earlier = game.slots.read("auto").frame
    game.machine.push(PauseScene())
    harness.choose("Quit")
    assert not game.running
    game.data = {"gold": 1} if changed_after else game.data
    game.close()
    frames = [game.slots.read("auto", previous=previous).frame for previous in (True, False)]
    assert frames == [game.frame if changed_after else earlier, game.frame]


class Crashes(Actor):
    def update(self, context):
        raise KeyError


def test_close_does_not_save_failed_frame(tmp_path):
    game = Game(create_level(), save_folder=tmp_path)
    game.scene.add(Crashes())
    with suppress(KeyError):
        game.step()
    game.close()
    assert game.slots.names() == []


def test_autosave_keeps_longest_and_latest_playthroughs(tmp_path):
    for frames in (500, 130, 140, 150, 5):
        harness = Harness(create_level(), save_folder=tmp_path)
        harness.step(frames)
        harness.game.close()
    harness = Harness(create_level(), save_folder=tmp_path)
    harness.game.load("auto")
    harness.step(200)
    harness.game.close()
    slots = harness.game.slots
    assert {name: slots.read(name).frame for name in slots.names()} == {
        "auto": 205,
        "auto-2": 500,
        "auto-3": 150,
    }


def test_autosave_rotates_after_custom_title(tmp_path):
    harness = Harness(create_level(), save_folder=tmp_path)
    for name, following in [
        ("old", create_level()),
        ("old", Cutscene()),
        ("", create_level()),
        ("new", create_level()),
    ]:
        harness.game.data["name"] = name
        harness.step(200)
        harness.game.scene.replace(following)
        harness.step()
    harness.game.load("auto-2")
    assert harness.game.data["name"] == "old" and "auto-3" not in harness.game.slots


def test_settings_merge_between_two_instances(tmp_path):
    (tmp_path / "settings.json").write_text(json.dumps({"extra": {"endings": ["a"], "tip": 1}}))
    one, two = (Game(Scene(), save_folder=tmp_path) for _ in range(2))
    for round_number in "12":
        for game, name in [(one, f"one{round_number}"), (two, f"two{round_number}")]:
            game.settings.extra["endings"].append(name)
            game.settings.extra.setdefault("gallery", {})[name] = True
            game.settings.read[name] = None
            game.save("1")
    del one.settings.extra["tip"]
    one.settings.language, two.settings.music_volume = "ja", 0.5
    one.close()
    two.close()
    settings, names = Game(Scene(), save_folder=tmp_path).settings, ["one1", "two1", "one2", "two2"]
    assert settings.extra == {"endings": ["a", *names], "gallery": dict.fromkeys(names, True)}
    assert ([*settings.read], settings.language, settings.music_volume) == (names, "ja", 0.5)


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def test_check_old_saves_reports_outcomes_without_writing(tmp_path):
    save_in_cave(tmp_path)
    directory = tmp_path / "saves"
    before = read_files(directory)

    def play(harness):
        harness.read()
        harness.game.save("1")

    assert check_old_saves(directory, lambda: create_novel(tmp_path)[0].game) == {"slot-1.json": []}
    check_old_saves(directory, lambda: create_novel(tmp_path)[0].game, play)
    with pytest.raises(AssertionError, match=r"slot-1\.json: refused. The node Cave"):
        check_old_saves(directory, lambda: create_novel(tmp_path, NO_CAVE)[0].game)
    assert read_files(directory) == before
    with pytest.raises(AssertionError, match=r"slot-1\.json: raised ZeroDivisionError"):
        check_old_saves(directory, lambda: create_novel(tmp_path)[0].game, lambda harness: 1 / 0)
    shutil.copytree(directory, directory / "1.0")
    (directory / "slot-1.json").write_text("{")
    with pytest.raises(AssertionError, match=r"1\.0/slot-1\.json: loaded\nslot-1\.json: refused"):
        check_old_saves(directory, lambda: create_novel(tmp_path)[0].game)
    with pytest.raises(AssertionError, match="no save in"):
        check_old_saves(tmp_path / "none", lambda: create_novel(tmp_path)[0].game)


def test_format_1_replay_verifies_checks():
    replay = Replay.load(Path(inn.HERE, "format-1", "replay.json"))
    replay.play(inn.make_game())
    replay.events.clear()
    with pytest.raises(ReplayError):
        replay.play(inn.make_game())


def start_story():
    game = get_current_game()
    game.data["start_count"] = game.data.get("start_count", 0) + 1
    game.add_global_actor(Actor()).name = "hud"
    window = TextWindow((0, 0, 300, 100))
    window.machine.push(Story.load("story.yarn").play())
    return Scene(window)


def test_continue_asks_before_rollback_and_refusal_changes_nothing(tmp_path, monkeypatch):
    def launch(text):
        Path("story.yarn").write_text(text)
        return Harness(TitleScene(start_story, title="Cave"), save_folder="saves")

    monkeypatch.chdir(tmp_path)
    harness = launch(START + CAVE)
    harness.choose("New game")
    read_to(harness, harness.game.scene.actors[0], "Darker")
    harness.game.save("1")

    harness = launch(NO_CAVE)
    game = harness.game
    harness.choose("Continue")
    assert "Play time lost" in game.scene.question[0]
    harness.choose("No")
    assert (type(game.scene), game.data, game.global_scene.actors) == (TitleScene, {}, ())
    harness.choose("Continue")
    harness.choose("Yes")
    assert (game.backlog[-1][1], game.data) == ("Two", {"start_count": 1})
    assert [actor.name for actor in game.global_scene.actors] == ["hud"]
