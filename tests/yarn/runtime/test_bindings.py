from enum import Enum
from typing import Literal

import pytest

from t2sfsm import Actor, Call, Context, Race, Scene, Sequence, TextWindow, Wait, script
from t2sfsm.testing import Harness
from t2sfsm.text.rich import Span, Text
from t2sfsm.yarn import Presenter, YarnError


class Mood(Enum):
    HAPPY = "happy"
    VERY_CROSS = 2


class Cat(Actor):
    pass


def start_story(story, *actors):
    window = TextWindow((20, 320, 600, 140))
    window.machine.push(story.play())
    return Harness(Scene(window, *actors)), window


def set_name(actor, name):
    actor.name = name
    return actor


def wait_for_text(harness, window, text):
    harness.run_until(lambda: window.visible_text == text, limit=100)
    harness.step(2)


def test_presenter_shows_lines_and_joins_prompt(load_story):
    story = load_story("""
        Mae: [b]Hi[/b] #line:hi
        Mae: Tea? #line:tea
        -> No <<if false>>
        -> Later
        -> Yes #line:yes
            Good.
    """)
    harness, window = start_story(story)
    wait_for_text(harness, window, "Hi")
    say = window.machine.top
    assert (say.text, say.speaker) == (Text("Hi", (Span("b", 0, 2),)), "Mae")
    harness.press("confirm")
    wait_for_text(harness, window, "Tea?")
    ask = window.machine.top
    assert (ask.speaker, ask.line_id, ask.options[2].line_id) == ("Mae", "line:tea", "line:yes")
    assert [option.enabled for option in ask.options] == [False, True, True]
    harness.press("down")
    harness.press("confirm")
    wait_for_text(harness, window, "Good.")
    harness.press("confirm")
    assert (window.machine.is_idle(), window.machine.result) == (True, "Start")
    assert "line:hi" in harness.game.settings.read


def test_presenter_shows_prompt_without_available_option(load_story):
    harness, window = start_story(load_story("Well?\n-> No <<if false>>\nOh."))
    wait_for_text(harness, window, "Well?")
    harness.press("confirm")
    wait_for_text(harness, window, "Oh.")


def test_jump_and_stop_preserve_other_states(load_story):
    story = load_story("""
        title: Start
        ---
        <<detour Middle>>
        ===
        title: Middle
        ---
        <<jump End>>
        ===
        title: End
        ---
        <<wait 0.1>>
        <<stop>>
        ===
    """)
    log, actor, play = [], Actor(), story.play()
    actor.machine.defer(Call(log.append, "clean-up"))
    actor.machine.push_all([play, Call(log.append, "between"), play])
    harness = Harness(actor)
    harness.step(6)
    assert log == []
    assert harness.run_until(actor.machine.is_idle) == 7
    assert (log, actor.machine.result) == (["between", "clean-up"], "End")


def test_command_arguments_follow_annotations(load_story):
    story = load_story("""
        <<set $name = "two \\"words">>
        <<act Tom 3 -0.5 TRUE very_cross left {$name} "a b" {""} x{1}y>>
        <<act Tom {1 + 1} 1 false happy>>
    """)
    calls, cat = [], set_name(Cat(), "Tom")

    @story.command
    def act(
        who: Cat,
        context: Context,
        count: int,
        speed: float | None,
        loud: bool,
        mood: Mood,
        side: Literal["left", "right"] = "right",
        *rest,
    ):
        calls.append((who, context.frame, count, speed, loud, mood, side, *rest))
        return {"not": "a state"}

    start_story(story, cat)[0].step()
    assert calls == [
        (cat, 0, 3, -0.5, True, Mood.VERY_CROSS, "left", 'two "words', "a b", "", "x1y"),
        (cat, 0, 2, 1.0, False, Mood.HAPPY, "right"),
    ]


@pytest.mark.parametrize(
    ("statement", "problem"),
    [
        ("<<pett Tom>>", "no command pett. Did you mean pet?"),
        ("<<jmup Start>>", "Did you mean jump?"),
        ("<<pet>>", "who is missing. It takes who [times]."),
        ("<<pet Tom 1 2>>", "'2' is one argument too many"),
        ("<<pet Tom 1.5>>", "times must be an integer, not '1.5'"),
        ("<<pet Tomm>>", "no actor named 'Tomm'. Did you mean Tom?"),
        ("<<pet Rock>>", "not a Cat"),
        ("<<wait soon>>", "seconds must be a number"),
        ("{dise(6)}", "no function dise. Did you mean dice?"),
        ("{nothing() + 1}", "nothing() must be a number, not None"),
        ("<<call nothing(1)>>", "It takes no arguments"),
        ('<<jump {"Strat" + ""}>>', "Did you mean Start?"),
    ],
)
def test_invalid_call_reports_file_and_line(load_story, statement, problem):
    story = load_story(statement)

    @story.command
    def pet(who: Cat, times: int = 1):
        raise AssertionError

    story.function("nothing")(lambda: None)
    harness, _ = start_story(story, set_name(Cat(), "Tom"), set_name(Actor(), "Rock"))
    with pytest.raises(YarnError, match=r"story\.yarn:3:") as caught:
        harness.step()
    assert problem in str(caught.value)


def test_story_resumes_after_command_is_registered(load_story):
    story = load_story("<<set $n += 1>>\n<<ring>>\n{$n}")
    harness, window = start_story(story)
    with pytest.raises(YarnError):
        harness.step()
    story.command(name="ring")(lambda: None)
    wait_for_text(harness, window, "1")


def test_command_accepts_script(load_story):
    story, log = load_story("<<count 2>>\n<<count 1>>"), []

    @story.command
    @script
    def count(context, machine, times: int):
        for _ in range(times):
            log.append(context.frame)
            yield Wait(frames=2)

    harness, window = start_story(story)
    harness.run_until(window.machine.is_idle)
    assert log == [0, 2, 4]


def test_command_result_is_ignored_unless_state_like(load_story):
    story, results = load_story("<<act>>"), [Cat(), {1}, "text", [1], Wait, [Wait(1)]]
    story.command("act")(lambda: results.pop(0))
    for _ in range(4):
        harness, window = start_story(story)
        harness.step()
        assert window.machine.is_idle()
    for hint in (r"Wait\(\)", "Sequence"):
        with pytest.raises(TypeError, match=hint):
            start_story(story)[0].step()


def test_command_can_cancel_its_story(load_story):
    story = load_story("<<quit>>\nnever")
    harness, window = start_story(story)
    story.command("quit")(lambda: window.machine.cancel(harness.game.context))
    harness.step()
    assert window.machine.is_idle()


def test_registration_rejects_uncallable_names_and_generators(load_story):
    def generator():
        yield

    story = load_story("Hi")
    with pytest.raises(TypeError, match="@script"):
        story.command(generator)
    with pytest.raises(ValueError, match="another name"):
        story.command("jump")(print)
    with pytest.raises(ValueError, match="another name"):
        story.function("dice")(print)
    with pytest.raises(YarnError, match="Did you mean Start"):
        story.play("start")


def test_function_converts_values(load_story, play_lines):
    def describe(count: int, mood: Mood, *rest) -> str:
        return repr((count, mood.name, *rest))

    story = load_story('{describe(2, "happy", 0.1, 3, true)}', functions={"describe": describe})
    assert play_lines(story) == ["(2, 'HAPPY', 0.1, 3, True)"]
    with pytest.raises(YarnError, match="needs a number"):
        load_story('{describe("2", "happy")}', functions={"describe": describe})


def test_variables_are_read_and_assigned_from_python(load_story, play_lines):
    story = load_story("""
        <<enum Mood>>
        <<case HAPPY>>
        <<case VERY_CROSS>>
        <<endenum>>
        <<declare $gold = 1>>
        <<declare $rich = $gold > 5>>
        <<declare $mood = .HAPPY>>
        {$gold} {$rich} {$mood == .VERY_CROSS}
    """)
    story.variables["gold"] = 7.1
    story.variables["$mood"] = Mood.VERY_CROSS
    assert play_lines(story) == ["7.1 True True"]
    story.variables["mood"] = "HAPPY"
    assert dict(story.variables) == {"$gold": 7.1, "$rich": True, "$mood": 0}
    for name, value in [("gold", "7"), ("gold", True), ("rich", True), ("mood", 5), ("gold", None)]:
        with pytest.raises(TypeError, match=name):
            story.variables[name] = value
    with pytest.raises(KeyError, match=r"Did you mean \$gold"):
        story.variables["glod"] = 1
    assert "gold" in story.variables
    assert "glod" not in story.variables


def test_presenter_can_add_timeout(load_story):
    @script
    def ask_with_timeout(context, machine, ask, seconds, default):
        winner, answer = yield Race(ask, Wait(seconds))
        return default if winner else answer

    class TimedPresenter(Presenter):
        def options(self, prompt, options, context):
            assert prompt.tags == ("lastline",)
            ask = super().options(prompt, options, context)
            return ask_with_timeout(ask, float(options[1].tag("timeout")), 1)

    harness, window = start_story(
        load_story("Go?\n-> Yes\n-> No #timeout:0.5\n  Late.", presenter=TimedPresenter())
    )
    wait_for_text(harness, window, "Late.")
    assert harness.game.frame > 30


def test_presenter_cannot_choose_unavailable_option(load_story):
    class InvalidReplyPresenter(Presenter):
        def options(self, prompt, options, context):
            return Sequence(Call(int, 0))

    harness, _ = start_story(
        load_story("-> A <<if false>>\n-> B", presenter=InvalidReplyPresenter())
    )
    with pytest.raises(YarnError, match=r"chose 0, but only \[1\]"):
        harness.step()


def test_variadic_function_can_be_registered_after_load(load_story, play_lines):
    story = load_story("<<set $n to 0>>\n<<set $n to total(1, 2, 3)>>\n{$n + total(1)} {total()}")
    with pytest.raises(YarnError, match=r"total is 1 here, but 3 at story\.yarn:4"):
        story.play()

    @story.function
    def total(*numbers: int) -> int:
        return sum(numbers)

    assert play_lines(story) == ["7 0"]


def test_call_without_parentheses_is_ordinary_command(load_story):
    story, calls = load_story('<<call Mae>>\n<<call {"Bo"}>>\n<<call ring("Cy")>>'), []
    story.command("call")(lambda name: calls.append(name))
    story.function("ring")(lambda name: calls.append(f"ring {name}"))
    start_story(story)[0].step()
    assert calls == ["Mae", "Bo", "ring Cy"]


type Side = Literal["left", "right"]


def test_command_argument_follows_type_alias(load_story):
    story, sides = load_story("<<turn LEFT>>"), []

    @story.command
    def turn(side: Side):
        sides.append(side)

    start_story(story)[0].step()
    assert sides == ["left"]


def test_yield_from_play_returns_last_title(load_story):
    story, titles, actor = load_story("<<wait 0>>"), [], Actor()

    @script
    def play_story(context, machine):
        title = yield from story.play()
        titles.append(title)

    actor.machine.push(play_story())
    Harness(actor).run_until(actor.machine.is_idle)
    assert titles == ["Start"]


def test_stored_variables_omits_smart_variables(load_story):
    story = load_story("<<declare $gold = 2>>\n<<declare $rich = $gold > limit()>>")
    assert story.stored_variables == {"$gold": 2}
