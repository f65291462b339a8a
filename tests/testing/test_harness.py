import gc

import pygame
import pytest

from t2sfsm import (
    Actor,
    Ask,
    Game,
    Option,
    Parallel,
    Race,
    Repeat,
    Say,
    Scene,
    Story,
    TextWindow,
    TypeText,
    Wait,
    script,
)
from t2sfsm.dialogue import AskText, Menu, MenuScene
from t2sfsm.game import Fade
from t2sfsm.testing import Harness


def create_dialogue_harness(*states, **options):
    window = TextWindow((20, 320, 600, 140))
    window.machine.push_all(states)
    return Harness(window, **options), window


def test_run_until_returns_frame_count_and_reports_stacks():
    guard, cat = Actor(), Actor()
    guard.name, cat.name = "guard", "cat"
    guard.machine.push_all([Wait(frames=3), Parallel(Wait(frames=100), Wait(9))])
    harness = Harness(Scene(guard, cat))
    assert harness.run_until(lambda: harness.game.frame == 2) == 2
    with pytest.raises(AssertionError) as failure:
        harness.run_until(guard.machine.is_idle, limit=5)
    for part in ("after 5 frames", "Frame 7", "Actor('guard')", "96 frames left", "'cat')  idle"):
        assert part in str(failure.value)
    with pytest.raises(TypeError, match="lambda"):
        harness.run_until(guard.machine.is_idle())


def test_harness_removes_temporary_save_directory(tmp_path, monkeypatch):
    monkeypatch.delenv("T2SFSM_SAVE_FOLDER", raising=False)
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    game = Harness(Game(Scene(), name="Real")).game
    game.save("one")
    directory = game.save_folder.path
    assert [*directory.iterdir()] and not [*tmp_path.iterdir()]
    del game
    gc.collect()
    assert not directory.exists()


def test_harness_uses_explicit_save_directory(tmp_path, monkeypatch):
    assert Harness(Game(Scene(), save_folder=tmp_path)).game.save_folder.path == tmp_path
    assert Harness(Scene(), save_folder=tmp_path / "a").game.save_folder.path == tmp_path / "a"
    monkeypatch.setenv("T2SFSM_SAVE_FOLDER", str(tmp_path / "b"))
    assert Harness(Scene()).game.save_folder.path == tmp_path / "b"


def test_harness_passes_options_to_game():
    assert Harness(Actor(), size=(64, 48)).screenshot().size == (64, 48)
    with pytest.raises(TypeError, match="Pass size to Game"):
        Harness(Game(Scene()), size=(64, 48))


def test_read_stops_at_question_and_choose_answers():
    options = ["Tea", Option("Gin", enabled=False), "Tea and cake"]
    harness, window = create_dialogue_harness(
        Say("Hello.", "Ann"), Ask("Well?", options), Say("Good.")
    )
    assert harness.options == []
    harness.read()
    assert harness.options == ["Tea", "Gin", "Tea and cake"]
    harness.choose("cake")
    harness.read()
    assert harness.transcript == ["Ann: Hello.", "Well?", "-> Tea and cake", "Good."]
    assert window.machine.is_idle()


@pytest.mark.parametrize(
    ("text", "cause"), [("Milk", "no option"), ("Gin", "disabled"), ("Te", "several")]
)
def test_choose_lists_options_on_failure(text, cause):
    harness, _ = create_dialogue_harness(
        Ask("Well?", ["Tea", Option("Gin", enabled=False), "Tea and cake"])
    )
    with pytest.raises(AssertionError, match=cause) as failure:
        harness.choose(text)
    assert "'Tea'\n  'Gin' (disabled)\n  'Tea and cake'" in str(failure.value)


def test_choose_reports_missing_or_closed_menu():
    with pytest.raises(AssertionError, match="no menu is open"):
        create_dialogue_harness(Say("Hello."))[0].choose("Tea")
    with pytest.raises(AssertionError, match="menu closed"):
        create_dialogue_harness(Race(Menu([*"abcdefgh"]), Wait(frames=3)))[0].choose("h")


def test_choose_moves_focus_up_after_transition():
    window = TextWindow((20, 20, 200, 200))
    window.machine.push(Menu(["New", "Load", "Quit"], focus=2))
    Harness(Scene(window, transition=Fade())).choose("Load")
    assert window.machine.result == 1


def test_click_selects_option_under_pointer():
    harness, window = create_dialogue_harness(Menu(["New", "Load"]))
    harness.read()
    harness.click((320, 380))
    assert window.machine.result == 1


def test_type_fills_field_and_send_delivers_events():
    harness, window = create_dialogue_harness(Say("Hello."), AskText("Name?"))
    harness.read()
    harness.type("ゆき")
    harness.send(pygame.Event(pygame.KEYDOWN, key=pygame.K_RETURN))
    assert window.machine.result == "ゆき"
    assert [call for _, call in harness.inputs][-2:] == ["type('ゆき')", "send(KeyDown)"]


def test_read_steps_through_story_commands(tmp_path):
    (tmp_path / "a.yarn").write_text("title: Start\n---\nOne\n<<wait 2>>\nTwo\n===\n")
    harness, window = create_dialogue_harness(Story.load(tmp_path / "a.yarn").play())
    harness.read()
    assert harness.transcript == ["One", "Two"] and window.machine.is_idle()


def test_read_stops_at_gap_between_script_lines():
    @script
    def talk(context, machine):
        yield Say("One")
        yield Wait(1)
        yield Say("Two")

    harness, _ = create_dialogue_harness(talk())
    harness.read()
    assert harness.transcript == ["One"]


def test_read_ignores_background_lines_and_enforces_limit():
    harness, window = create_dialogue_harness(Say("One"), Say("Two"))
    crowd = harness.game.scene.add(TextWindow((0, 0, 200, 80)))
    crowd.machine.push(Repeat(TypeText("Rhubarb")))
    harness.step()
    harness.read()
    assert window.machine.is_idle()
    with pytest.raises(AssertionError, match="still running after 50 frames"):
        create_dialogue_harness(Repeat(Say("Again")))[0].read(limit=50)


@pytest.mark.parametrize("text", ["Buy it", "Buy"])
def test_choose_skips_disabled_duplicate(text):
    harness, _ = create_dialogue_harness(
        Ask("So?", [Option("Buy it", enabled=False), "Leave", "Buy it"])
    )
    harness.choose(text)
    assert harness.transcript[-1] == "-> Buy it"


@pytest.mark.parametrize("subject", [Actor, Wait(1), create_dialogue_harness])
def test_harness_rejects_invalid_subject(subject):
    with pytest.raises(TypeError, match="subject must be an actor, a scene or a game"):
        Harness(subject)


class Shop(MenuScene):
    def labels(self, game):
        return ["Sword", "Shield"]

    def choose(self, context, label):
        context.game.data["bought"] = label
        self.close()


@pytest.mark.parametrize("preamble", ["", "Welcome.\n", "Welcome.\n<<wait 1>>\n"])
def test_choose_finds_menu_opened_by_command(tmp_path, preamble):
    source = f"title: Start\n---\n{preamble}<<shop>>\nMore?\n-> Yes\n-> No\n===\n"
    (tmp_path / "shop.yarn").write_text(source)
    story = Story.load(tmp_path / "shop.yarn")
    story.command("shop")(lambda: Shop())
    harness, _ = create_dialogue_harness(story.play())
    harness.choose("Shield")
    harness.choose("No")
    assert harness.game.data == {"bought": "Shield"} and harness.transcript[-1] == "-> No"


def test_hold_and_release_accept_key_codes():
    class Steered(Actor):
        x = 0

        def update(self, context):
            self.x += context.input.keys[pygame.K_q]

    steered = Steered()
    harness = Harness(steered)
    harness.hold(pygame.K_q)
    harness.step(3)
    harness.release(pygame.K_q)
    harness.step(3)
    assert steered.x == 3


@pytest.mark.parametrize("attempt", ["first", "after a test that quit pygame"])
def test_harness_fixture_enables_convert(harness, attempt):
    image = pygame.Surface((4, 4)).convert_alpha()
    image.fill("red")
    assert harness(Scene(background=image)).screenshot().get_at((0, 0)) == pygame.Color("red")
    pygame.quit()
