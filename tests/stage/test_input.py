"""`context.input.just_pressed_keys`."""

import pygame

from t2sfsm import Actor, Game, Say, Scene, TextWindow


class KeyRecorder(Actor):
    def __init__(self):
        super().__init__()
        self.codes_by_frame = []

    def update(self, context):
        self.codes_by_frame.append(context.input.just_pressed_keys.codes)


def create_key_event(event_type, key):
    return pygame.event.Event(event_type, key=key)


def test_just_pressed_keys_contains_a_press_for_one_frame():
    recorder = KeyRecorder()
    game = Game(Scene(recorder))
    down = create_key_event(pygame.KEYDOWN, pygame.K_j)
    up = create_key_event(pygame.KEYUP, pygame.K_j)
    for events in [down], [down], [up], [down, up], []:  # the second press is an auto-repeat
        game.step(events)
    assert recorder.codes_by_frame == [(pygame.K_j,), (), (), (pygame.K_j,), ()]


def test_just_pressed_keys_omits_presses_during_dialogue():
    recorder, window = KeyRecorder(), TextWindow((0, 0, 300, 100))
    window.machine.push(Say("Hi"))
    game = Game(Scene(window, recorder))
    for _ in range(60):
        game.step()
    game.step([create_key_event(pygame.KEYDOWN, pygame.K_j)])
    game.step([create_key_event(pygame.KEYDOWN, pygame.K_SPACE)])
    assert window.machine.is_idle()
    assert not any(recorder.codes_by_frame)
