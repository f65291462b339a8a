"""The caret, IME composition and on-screen keyboard of `AskText`."""

import math

import pygame
import pytest
from pygame import Event

from t2sfsm import Say, Style, TextWindow, TypeText, markup
from t2sfsm.dialogue import AskText, PageWindow
from t2sfsm.testing import Harness
from tests.dialogue.helpers import (
    capture_color_mask,
    capture_mask,
    capture_pixels,
    create_key_events,
    get_bounds,
    tap_button,
    tap_key,
)

KEYS = {
    "<": pygame.K_LEFT,
    ">": pygame.K_RIGHT,
    "^": pygame.K_HOME,
    "$": pygame.K_END,
    "-": pygame.K_BACKSPACE,
    "+": pygame.K_DELETE,
}


@pytest.fixture
def open_field(create_dialogue):
    def create(default="", **options):
        style = Style(accent="#00ff00")
        harness, window = create_dialogue(AskText("", default, **options), style=style)
        harness.step()
        return harness, window

    return create


def edit_text(harness, commands):
    """Press the editing key for each symbol in `KEYS`, and type each other character."""
    for command in commands:
        if command in KEYS:
            tap_key(harness, KEYS[command])
        else:
            harness.type(command)


@pytest.mark.parametrize(
    ("default", "commands", "expected"),
    [
        ("", "ira^M", "Mira"),
        ("", "Mra<<i$!", "Mira!"),
        ("", "xMira^+$<-", "Mia"),
        ("", "ab^<-$>+c", "abc"),
        ("", "ae\u0301b<<+", "ab"),
        ("", "abcde^xyz", "xabcde"),
        ("Ann", "<J", "JAnn"),
        ("Ann", ">a", "Anna"),
        ("Ann", "+Bo", "Bo"),
        ("Annabelle", "$-x^x", "Annabell"),
    ],
)
def test_editing_keys_move_caret_and_delete(open_field, default, commands, expected):
    harness, window = open_field(default, max_length=6)
    edit_text(harness, commands)
    tap_key(harness, pygame.K_RETURN)
    assert window.machine.result == expected


def test_caret_is_drawn_at_its_offset_and_follows_click(open_field):
    harness, window = open_field()
    positions = []
    for commands in ("ab", "^", ">", "$ "):
        edit_text(harness, commands)
        positions.append(get_bounds(capture_color_mask(harness, "#00ff00")).center)
    assert positions[1] < positions[2] < positions[0] < positions[3]
    harness.click(positions[2])
    edit_text(harness, "X")
    harness.press("confirm")
    assert window.machine.result == "aXb"


def test_caret_saves_on_every_frame(open_field):
    harness, window = open_field()
    harness.check_saves(lambda: edit_text(harness, "ira^M"))
    harness.press("confirm")
    assert window.machine.result == "Mira"


@pytest.mark.parametrize(
    "events",
    [
        [("むしゃのこうじさねあ", 0, 10), ("つ", 10, 1)],
        [("むしゃの", 0, 4), ("こうじさね", 4, 5), ("あつ", 9, 2)],
        [("むしゃのこうじさねあ", 10, 0), ("むしゃのこうじさねあつ", 10, 1)],
    ],
    ids=["two chunks", "three chunks", "whole text with selection"],
)
def test_composition_chunks_are_joined(open_field, events):
    screenshots = []
    for chunks in (events, [("むしゃのこうじさねあつ", 0, 0)]):
        harness, _ = open_field()
        harness.send(
            *(
                Event(pygame.TEXTEDITING, text=text, start=start, length=length)
                for text, start, length in chunks
            )
        )
        screenshots.append(capture_pixels(harness))
    assert screenshots[0] == screenshots[1]


def test_composition_commits_at_caret(open_field):
    harness, window = open_field()
    edit_text(harness, "ab<")
    harness.send(Event(pygame.TEXTEDITING, text="ひ", start=0, length=0))
    edit_text(harness, "^<火")
    harness.press("confirm")
    assert window.machine.result == "a火b"


def test_screen_keyboard_is_drawn_only_for_mouse_and_pad(open_field):
    harness, _ = open_field()
    inputs = [
        lambda: tap_key(harness, pygame.K_LEFT),
        lambda: tap_button(harness, pygame.CONTROLLER_BUTTON_DPAD_UP),
        lambda: tap_key(harness, pygame.K_LEFT),
        lambda: harness.send(Event(pygame.MOUSEMOTION, pos=(5, 5), rel=(5, 5))),
    ]
    has_keyboard = []
    for send_input in inputs:
        send_input()
        has_keyboard.append(get_bounds(capture_mask(harness)).height > 100)
    assert has_keyboard == [False, True, False, True]


@pytest.mark.parametrize("letter", "bhz")
def test_letter_in_submit_frame_triggers_no_action(create_dialogue, letter):
    harness, window = create_dialogue(AskText(""), Say("Next line"))
    harness.step()
    typed_letter = Event(pygame.TEXTINPUT, text=letter)
    harness.send(*create_key_events(ord(letter)), typed_letter, *create_key_events(pygame.K_RETURN))
    harness.step()
    assert (len(harness.game.scenes), window.hidden, window.visible_text) == (1, False, "Ne")


@pytest.mark.parametrize("page_count", [1, 3])
def test_ask_text_without_text_repeats_previous_line(create_dialogue, page_count):
    tag_calls = []
    line = markup("{filler}[bell/][b]Name?[/b]", filler="...\n" * 3 * (page_count - 1))
    states = Say(line, "Ann"), AskText(None, "Bo")
    harness, window = create_dialogue(*states, tags={"bell": tag_calls.append})
    harness.read()
    assert (window.speaker, window.visible_text, len(tag_calls)) == ("Ann", "Name?", 1)
    harness.press("confirm")
    assert list(harness.game.backlog) == [("Ann", str(line)), (None, "→ Bo")]
    assert harness.transcript == [f"Ann: {line}", "-> Bo"]


@pytest.mark.parametrize("line_class", [Say, TypeText])
def test_ask_text_without_text_retains_page(line_class):
    window = PageWindow((0, 0, 640, 480))
    window.machine.push_all([Say("One"), line_class("Name?", cps=math.inf), AskText(None, "Bo")])
    harness = Harness(window)
    harness.read()
    assert window.lines == ["One", "Name?"]
    harness.press("confirm")
    assert window.machine.result == "Bo"


@pytest.mark.parametrize("top", [10, 70])
def test_field_and_keyboard_stay_on_small_screen(top):
    window = TextWindow((20, top, 280, 140))
    window.machine.push(AskText("?"))
    harness = Harness(window, size=(320, 240))
    harness.game.settings.text_scale = 1.5
    harness.step(2)
    field_rect, keyboard_rect = window.passage.prompt._get_rects(window)
    assert pygame.Rect(0, 0, 320, 240).contains(field_rect.union(keyboard_rect))
    assert not field_rect.colliderect(keyboard_rect)


def test_choices_rect_positions_field(create_dialogue):
    column = pygame.Rect(420, 20, 200, 280)
    harness, window = create_dialogue(AskText("?"), choices_rect=column)
    harness.step(2)
    field_rect, keyboard_rect = window.passage.prompt._get_rects(window)
    assert column.contains(field_rect) and field_rect.bottom == column.bottom
    assert keyboard_rect.width > 500


def test_keys_during_composition_trigger_no_action(open_field):
    harness, _ = open_field()
    harness.send(Event(pygame.TEXTEDITING, text="ひ", start=0, length=0))
    for key in (pygame.K_PAGEUP, pygame.K_TAB):  # they select among an IME's candidates
        tap_key(harness, key)
    assert (len(harness.game.scenes), harness.game.settings.auto) == (1, False)


@pytest.mark.parametrize(("key", "expected"), [(pygame.K_BACKSPACE, "bê"), (pygame.K_LEFT, "bêc")])
def test_edits_in_one_frame_apply_in_order(open_field, key, expected):
    harness, window = open_field()
    harness.type("bc")
    harness.send(*create_key_events(key), Event(pygame.TEXTINPUT, text="ê"))
    harness.press("confirm")
    assert window.machine.result == expected


@pytest.mark.parametrize("key", [pygame.K_DELETE, pygame.K_BACKSPACE])
def test_held_deletion_key_repeats(open_field, key):
    harness, window = open_field()
    edit_text(harness, "aaaaaaaa<<<<")
    harness.send(Event(pygame.KEYDOWN, key=key))
    harness.step(30)
    harness.press("confirm")
    assert window.machine.result == "aaaaa"


def test_field_rejects_control_and_invisible_text(open_field):
    harness, window = open_field()
    harness.type("\x7f\x85\u2028\u200b ")
    harness.press("confirm")
    edit_text(harness, "--a\x7f")
    harness.press("confirm")
    assert window.machine.result == "a"
