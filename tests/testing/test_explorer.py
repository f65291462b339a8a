import sys

import pytest

from t2sfsm import (
    Actor,
    Ask,
    Game,
    Option,
    Race,
    Repeat,
    Say,
    Scene,
    Story,
    TextWindow,
    Tween,
    TypeText,
    Wait,
    WaitPress,
    script,
)
from t2sfsm.dialogue import AskText, Menu, TitleScene
from t2sfsm.game import AutoSave, Fade
from t2sfsm.testing import Harness, explore

BRANCHING_SCRIPT = """
<<declare $key = false>>
A door. #line:door
-> Search
    <<set $key to true>>
-> Rest
Well?
-> Unlock <<if $key>>
    <<jump Free>>
-> Sleep
-> Fly <<if false>> #line:fly
    Wheee. #line:wheee
===
title: Free
---
Out.
"""


@pytest.fixture
def load_story(tmp_path):
    def load_body(body):
        (tmp_path / "tale.yarn").write_text(f"title: Start\n---\n{body}\n===\n")
        return Story.load(tmp_path / "tale.yarn")

    return load_body


def make_scene(*states, **options):
    window = TextWindow((20, 320, 600, 140))
    window.machine.push_all(states)
    return Scene(window, **options)


def test_explore_finds_endings_and_unreached_lines(load_story):
    result = explore(load_story(BRANCHING_SCRIPT))
    assert result.endings == {"Free": ("Search", "Unlock"), "Start": ("Search", "Sleep")}
    assert result.unreached == {"line:fly": "Fly", "line:wheee": "Wheee."}
    assert result.complete and result.choices == 5
    with pytest.raises(AssertionError, match=r"Never reached:\n  line:fly: Fly"):
        result.check()


def test_explore_restores_subject(load_story):
    story = load_story(BRANCHING_SCRIPT)
    presenter = story.presenter
    harness = Harness(make_scene(story.play()), rewind=True)
    harness.step(3)
    game = harness.game
    before = game.snapshot(), game.player_state(), game.history.frames
    assert len(explore(game).endings) == 2
    assert (game.snapshot(), game.player_state(), game.history.frames) == before
    assert story.presenter is presenter and harness.transcript == ["A door."]


def test_explore_reports_error_once_with_path(load_story):
    story = load_story(
        "-> a\n    <<set $n to 1>>\n-> b\n    <<set $n to 2>>\nSo.\n-> c\n-> d\n    <<raise_error>>"
    )

    @story.command
    def raise_error():
        raise KeyError("fuse")

    result = explore(story)
    ((error, choices),) = result.errors
    assert isinstance(error, KeyError) and choices == ("a", "d")
    assert "KeyError: 'fuse'\n    after a > d" in str(result)
    harness = Harness(make_scene(story.play()))
    with pytest.raises(KeyError):
        for choice in choices:
            harness.choose(choice)


def test_explore_merges_states_that_differ_in_time(load_story):
    result = explore(
        load_story("So.\n-> short\n-> long\n    One.\n    <<wait 0.1>>\n    Two.\n" * 12)
    )
    assert result.complete and result.choices == 24
    result.check()


@script
def divide_by_answers(context, machine):
    first = yield Ask("First?", ["a", "b"])
    second = yield Ask("Second?", ["c", "d"])
    yield Say(f"{1 / (first + second - 2):.1f}")


def test_explore_distinguishes_script_locals():
    result = explore(Game(make_scene(divide_by_answers())))
    assert [choices for _, choices in result.errors] == [("b", "d")]
    assert set(result.endings) == {"-0.5", "-1.0"}


def test_explore_spends_limit_on_new_choices(load_story):
    script_source = "<<declare $n = 0>>\n<<set $n += 1>>\nHub.\n"
    script_source += "".join(f"-> loop {n}\n    <<jump Start>>\n" for n in range(4))
    result = explore(
        load_story(script_source + "-> on\n" + "So.\n-> x\n    <<set $n += 1>>\n-> y\n" * 8),
        limit=40,
    )
    assert (result.complete, result.choices) == (False, 40)
    result.check()


def test_explore_repeats_loop_until_state_repeats(load_story):
    script_source = "Hub.\n-> again\n    <<jump Start>>\n-> leave\n"
    assert explore(load_story(script_source)).complete
    explore(
        load_story(script_source + '    Enough. <<if visited_count("Start") == 4>>'), limit=20
    ).check()


@script
def ask_every_input(context, machine):
    yield WaitPress("confirm")
    name = yield AskText("Name?")
    winner, _ = yield Race(Ask("Quick!", ["Duck"]), Wait(1))
    yield Say(f"{name} was {'hit' if winner else 'missed'}.")


def test_explore_handles_prompt_text_field_and_timeout():
    result = explore(Game(make_scene(ask_every_input())), name="Kit")
    assert result.endings == {"Kit was missed.": ("Duck",), "Kit was hit.": ("(no answer)",)}


@script
def run_title_menu(context, machine, story):
    while True:
        choice = yield Menu(["Play", "Options", "Quit"])
        if choice == 0:
            yield make_scene(story.play(), finish_scene(), transition=Fade(0.1))
        elif choice == 1:
            yield Menu(["Louder", "Back"], cancellable=True)
        else:
            context.game.quit()


@script
def finish_scene(context, machine):
    yield
    context.scene.finish()


def test_explore_passes_animated_title_menu_once(load_story):
    scene, animated_actor = make_scene(run_title_menu(load_story(BRANCHING_SCRIPT))), Actor()
    animated_actor.x = 0
    animated_actor.machine.push(Tween("x", 1, 1000))
    scene.add(animated_actor)
    game = Game(scene)
    result = explore(game)
    assert result.endings["Free"] == ("Play", "Search", "Unlock") and len(result.endings) == 2
    assert result.complete and result.choices == 3 + 3 + 5 and game.running


def test_explore_reports_stuck_paths(load_story, monkeypatch):
    monkeypatch.setattr("t2sfsm.testing.exploration.explorer.MAX_PRESSES", 50)
    story = load_story(
        "-> wait\n    <<wait 99>>\n-> talk\n    <<jump A>>\n===\ntitle: A\n---\nLa.\n<<jump A>>"
    )
    assert explore(story, patience=1).stuck == {
        "Waits at node Start [tale.yarn:4]": ("wait",),
        "Talks for ever: La.": ("talk",),
    }


def test_explore_ignores_background_dialogue(load_story):
    scene = make_scene(load_story("So.\n-> a\n-> b").play())
    scene.add(TextWindow((0, 0, 200, 80))).machine.push(Repeat(TypeText("Rhubarb")))
    explore(Game(scene)).check()


def test_check_fails_without_ending():
    with pytest.raises(AssertionError, match="Endings:\n  none"):
        explore(Game(Scene()), patience=1).check()
    with pytest.raises(TypeError, match="a Story or a Game"):
        explore("story.yarn")


def replay_choices(game, choices):
    harness = Harness(game)
    for choice in choices:
        harness.choose(choice)
    harness.read()
    return harness.transcript


@script
def ask_every_answer_kind(context, machine):
    direction = yield Ask("Which?", [Option("Go", enabled=False), "Go", "Go"])
    winner, _ = yield Race(Ask("Quick!", ["Duck"]), Wait(1))
    item = yield Menu(["Lamp"], cancellable=True)
    yield Say(f"{direction} {winner} {item}")


def test_choose_accepts_every_reported_path():
    endings = explore(Game(make_scene(ask_every_answer_kind()))).endings
    assert len(endings) == 8 and endings["2 1 None"] == ("Go (2)", "(no answer)", "(cancel)")
    for last_line, choices in endings.items():
        assert replay_choices(make_scene(ask_every_answer_kind()), choices)[-1] == last_line


def test_explore_reseeds_to_reach_random_lines(load_story):
    body = "=> a\n=> b\n=> c\n-> roll\n<<if dice(6) == 6>>\n<<jump Six>>\n<<endif>>"
    body += "\n===\ntitle: Six\n---\nSix!"
    result = explore(load_story(body))
    result.check()
    assert result.complete and f"with {result.seeds} seeds" in str(result)
    assert result.endings["Six"][0].startswith("(seed ")
    assert replay_choices(make_scene(load_story(body).play()), result.endings["Six"])[-1] == "Six!"


def test_explore_limits_reseeding(load_story, monkeypatch):
    monkeypatch.setattr("t2sfsm.testing.exploration.explorer._MAX_SEEDS", 8)
    assert explore(load_story(BRANCHING_SCRIPT)).seeds == 1
    result = explore(load_story("Seven. <<if dice(6) == 7>>"))
    assert [*result.unreached.values()] == ["Seven."] and result.seeds == 8


def test_explore_ends_path_on_system_exit(load_story):
    story = load_story("-> quit\n    <<exit_program>>\n-> stay\n    Good.")

    @story.command
    def exit_program():
        sys.exit()

    result = explore(story)
    assert result.endings == {"Start": ("stay",)} and not result.errors


@script
def ask_until_leave(context, machine):
    while (yield Ask("Again?", ["Stay", "Leave"])) == 0:
        yield Wait(0.1)
    yield Say("Bye.")
    context.scene.replace(make_title_scene())


def make_world():
    return make_scene(ask_until_leave())


def make_title_scene():
    return TitleScene(make_world, title="Loop", credits="Us")


def test_explore_skips_title_utility_rows_and_autosave_timer():
    game = Game(make_title_scene())
    game.add_global_actor(Actor()).machine.push(AutoSave())
    snapshot = game.snapshot()
    result = explore(game, limit=20)
    assert result.endings == {"Bye.": ("New game", "Leave")}
    assert result.complete and not result.errors
    assert game.snapshot() == snapshot
