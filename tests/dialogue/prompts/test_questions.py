import pygame
import pytest
from pygame.event import Event

from t2sfsm import Ask, Option, script
from t2sfsm.dialogue import AskText, Menu
from tests.dialogue.helpers import create_key_events

OPTIONS = [Option("locked", False), "left", Option("shut", False), "right"]


def get_row_rects(window):
    return dict(window.passage.prompt.get_layout(window).rows)


@pytest.mark.parametrize(
    ("moves", "chosen"), [([], 1), (["down"], 3), (["up"], 3), (["down", "down"], 1)]
)
def test_focus_skips_disabled_options_and_wraps(create_dialogue, moves, chosen):
    harness, window = create_dialogue(Ask("Way?", OPTIONS))
    harness.step(4)
    for action in [*moves, "confirm"]:
        harness.press(action)
    assert (window.machine.result, window.machine.is_idle()) == (chosen, True)


def test_held_confirm_chooses_nothing(create_dialogue):
    harness, window = create_dialogue(Ask("Which way?", OPTIONS))
    for _ in range(100):  # as a keyboard repeats it
        harness.game.step([Event(pygame.KEYDOWN, key=pygame.K_RETURN)])
    assert window.visible_text == "Which way?"
    assert not window.machine.is_idle()


def test_click_chooses_only_enabled_option_under_pointer(create_dialogue):
    harness, window = create_dialogue(Ask("", OPTIONS))
    harness.step()
    for miss in [(1, 1), get_row_rects(window)[2].center]:
        harness.click(miss)
        assert not window.machine.is_idle()
    harness.click(get_row_rects(window)[3].center)
    assert window.machine.result == 3


def test_controller_chooses_option(create_dialogue):
    harness, window = create_dialogue(Ask("", OPTIONS))
    harness.step()
    stick = Event(pygame.CONTROLLERAXISMOTION, axis=pygame.CONTROLLER_AXIS_LEFTY, value=30000)
    harness.game.step([stick])
    harness.game.step([Event(pygame.CONTROLLERBUTTONDOWN, button=pygame.CONTROLLER_BUTTON_A)])
    assert window.machine.result == 3


@pytest.mark.parametrize("rect", [(20, 320, 600, 140), (20, 10, 600, 140), (0, 0, 640, 480)])
def test_long_option_list_scrolls_within_screen(create_dialogue, rect):
    options = ["a long option " * 9, *map(str, range(10_000))]
    harness, window = create_dialogue(Ask("?", options), rect=rect)
    harness.step(2)
    assert get_row_rects(window)[0].height > get_row_rects(window)[1].height
    harness.press("up")
    assert max(get_row_rects(window)) == 10_000
    assert all(map(pygame.Rect(0, 0, 640, 480).contains, get_row_rects(window).values()))
    harness.game.step([Event(pygame.MOUSEWHEEL, y=1)])
    harness.press("confirm")
    assert window.machine.result == 9_999


@pytest.mark.parametrize("cancellable", [False, True])
def test_cancel_closes_only_cancellable_menu(create_dialogue, cancellable):
    harness, window = create_dialogue(Menu(["a", "b"], cancellable=cancellable))
    harness.step()
    harness.press("cancel")
    assert (window.machine.is_idle(), window.machine.result) == (cancellable, None)


@pytest.mark.parametrize("options", [[], [Option("no", False)], "yes", [3]])
def test_ask_rejects_invalid_options(options):
    with pytest.raises(
        (TypeError, ValueError), match=r"enabled option|a list of texts|must be a str"
    ):
        Ask("?", options)


def test_listener_receives_each_event_once(create_dialogue):
    harness, _ = create_dialogue(Ask("Way?", OPTIONS, "Ann"))
    events = []
    harness.game.listeners.append(lambda *event: events.append(event))
    harness.step(30)
    harness.press("down")
    harness.press("confirm")
    assert events == [
        ("line", "Ann", "Way?"),
        ("focus", None, "left"),
        ("focus", None, "right"),
        ("choice", None, "right"),
    ]


def test_text_field_suppresses_letter_actions(create_dialogue):
    harness, window = create_dialogue(AskText("?", "Default", max_length=4))
    harness.step()
    assert harness.game.context.input.text_at
    harness.type("か\u3099")
    harness.game.step(create_key_events(pygame.K_BACKSPACE))
    harness.press("confirm")  # an empty name is not an answer
    for letter in "zh bx":
        harness.game.step([*create_key_events(ord(letter)), Event(pygame.TEXTINPUT, text=letter)])
    harness.screenshot()
    harness.game.step(create_key_events(pygame.K_RETURN))
    assert window.machine.result == "zh b"


@pytest.mark.parametrize("order", [1, -1])
def test_composition_commit_does_not_submit(create_dialogue, order):
    harness, window = create_dialogue(AskText("?", "A"))
    harness.step(3)
    harness.game.step([Event(pygame.TEXTEDITING, text="あかり", start=0, length=0)])
    harness.game.step(create_key_events(pygame.K_BACKSPACE))
    harness.screenshot()
    commit = [[Event(pygame.TEXTINPUT, text="灯")], create_key_events(pygame.K_RETURN)][::order]
    harness.game.step(commit[0] + commit[1])
    assert not window.machine.is_idle()
    harness.game.step(create_key_events(pygame.K_RETURN))
    assert window.machine.result == "灯"


def test_click_chooses_option_without_pointer_motion(create_dialogue):
    harness, window = create_dialogue(Ask("", ["a", "b"]), Ask("", ["c", "d"]))
    harness.step()
    position = get_row_rects(window)[1].center
    for _ in range(2):
        harness.step()
        harness.click(position)
    assert (window.machine.is_idle(), window.machine.result) == (True, 1)


@pytest.mark.parametrize("scale", [0.5, 2, 4])
def test_text_scale_change_retains_prompt_state(create_dialogue, scale):
    question = "Your business here, traveller, on this fine night?"
    harness, window = create_dialogue(Ask(question, OPTIONS), AskText(question))
    harness.step(60)
    harness.press("down")
    harness.game.settings.text_scale = scale
    harness.step()
    assert window.visible_text.endswith("night?")
    harness.game.settings.text_scale = 1
    harness.press("confirm")
    assert harness.game.backlog[-2] == (None, "→ right")
    harness.step(60)
    harness.type("Mira")
    harness.game.settings.text_scale = scale
    harness.press("confirm")
    assert window.machine.result == "Mira"


def test_choices_rect_positions_options_clear_of_frame(create_dialogue):
    column = pygame.Rect(420, 20, 200, 450)
    question = Ask("?", ["A fairly long option that wraps", "No"])
    harness, window = create_dialogue(question, choices_rect=column)
    harness.step(2)
    rects = get_row_rects(window)
    assert all(map(column.contains, rects.values()))
    assert window.rect.top - 30 < rects[1].bottom < window.rect.top
    harness.game.restore(harness.game.snapshot(portable=True))
    harness.click(rects[1].center)
    assert window.machine.result == 1


@pytest.mark.parametrize(("option_count", "visible_count"), [(4, 4), (9, 4)])
def test_options_shrink_to_choices_rect_before_scrolling(
    create_dialogue, option_count, visible_count
):
    question = Ask("?", ["Option"] * option_count)
    harness, window = create_dialogue(question, choices_rect=(0, 0, 300, 170))
    harness.game.settings.text_scale = 1.5
    harness.step(2)
    assert len(get_row_rects(window)) == visible_count


def test_yield_from_returns_reply(create_dialogue):
    replies = []

    @script
    def ask_twice(context, machine):
        index = yield from Ask("?", ["A", "B"])
        name = yield from AskText("?", "Ann")
        replies.append((index, name))

    harness, _ = create_dialogue(ask_twice())
    harness.choose("B")
    harness.read()
    harness.press("confirm")
    assert replies == [(1, "Ann")]
