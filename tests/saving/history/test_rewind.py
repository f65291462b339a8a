"""Rewinding, rolling forward, and games that are modified between frames."""

import os
import time
import wave

import pygame
import pytest
from pygame.event import Event

from t2sfsm import Actor, Ask, Game, SaveError, Say, Scene, TextWindow, script
from t2sfsm.testing import Harness


@script
def toll(context, machine):
    yield Say("Halt.")
    context.game.data["roll"] = context.rng.random()
    context.game.data["answer"] = yield Ask("Pay?", ["Yes", "No"])
    yield Say("Noted.")
    yield Say("Go on.")


@script
def sway(context, machine):
    while True:
        machine.owner.x = context.frame
        yield


def play_to_last_line(*others):
    window = TextWindow((0, 0, 300, 200))
    window.machine.push(toll())
    harness = Harness(Scene(window, *others), rewind=True)
    harness.step(40)
    for _ in range(3):
        advance_line(harness)
    assert window.visible_text == "Go on."
    return harness, harness.game.history, window


def advance_line(harness):
    harness.press("confirm")
    harness.step(40)


def test_forward_one_line_retraces_lines_and_answer():
    tree = Actor()
    tree.machine.push(sway())
    harness, history, window = play_to_last_line(tree)
    data, backlog = dict(harness.game.data), [*harness.game.backlog]
    assert not history.forward_one_line()
    for _ in range(2):
        visible_texts = []
        for move in [history.back_one_line] * 3 + [history.forward_one_line] * 3:
            assert move()
            harness.step(5)
            visible_texts.append(window.visible_text)
        assert visible_texts == ["Noted.", "Pay?", "Halt.", "Pay?", "Noted.", "Go on."]
        assert not history.forward_one_line()
        assert (harness.game.data, [*harness.game.backlog]) == (data, backlog)


@pytest.mark.parametrize(("answer", "is_same_answer"), [("Yes", True), ("No", False)])
def test_forward_one_line_ends_only_after_different_answer(answer, is_same_answer):
    harness, history, window = play_to_last_line()
    assert history.back_one_line() and history.back_one_line()
    harness.choose(answer)
    harness.step(40)
    assert history.forward_one_line() == is_same_answer
    assert window.visible_text == ("Go on." if is_same_answer else "Noted.")


@pytest.mark.parametrize("device", ["wheel", "keys"])
def test_wheel_and_keys_roll_back_and_forward(device):
    tree = Actor()
    tree.machine.push(sway())
    harness, _, window = play_to_last_line(tree)
    visible_texts = []
    for y in (1, 1, 1, -1, 1, -1, -1, -1):
        if device == "wheel":
            harness.send(pygame.Event(pygame.MOUSEWHEEL, x=0, y=y))
        else:
            harness.press(pygame.K_PAGEUP if y > 0 else pygame.K_PAGEDOWN)
        harness.step(5)
        visible_texts.append(window.visible_text)
    assert visible_texts == ["Noted.", "Pay?", "Halt.", "Pay?", "Halt.", "Pay?", "Noted.", "Go on."]


def test_load_ends_rolling_forward():
    harness, history, _ = play_to_last_line()
    history.back_one_line()
    harness.game.restore(harness.game.snapshot())
    assert not history.forward_one_line()


@pytest.mark.parametrize("frames_after", [10, 100])
def test_go_to_rejects_segment_with_external_change(frames_after):
    harness = Harness(Scene(), rewind=True)
    harness.step(3)
    harness.game.data["gift"] = 1
    harness.step(frames_after)
    with pytest.raises(SaveError, match=r"gift.*history\.checkpoint\(\)"):
        harness.game.history.go_to(8)
    assert (harness.game.frame, harness.game.data) == (3 + frames_after, {"gift": 1})
    harness.game.history.go_to(0)
    assert harness.game.data == {}


def test_frames_on_both_sides_of_checkpoint_are_reachable():
    harness = Harness(Scene(), rewind=True, inspector=True)
    harness.step(3)
    harness.game.data["gift"] = 1
    harness.game.history.checkpoint()
    harness.step(10)
    for frame, data in [(8, {"gift": 1}), (2, {}), (9, {"gift": 1})]:
        harness.game.inspector.go_to(frame)
        assert (harness.game.frame, harness.game.data) == (frame, data)


class Ball(pygame.sprite.Sprite):
    x = 0

    def update(self):
        self.x += 1


def run_hosted_game(interval, **options):
    game, ball = Game(Scene(), rewind=True, **options), Ball()
    group = pygame.sprite.Group(ball)
    game.track(group)
    game.history.interval = interval
    for _ in range(130):
        game.step()
        group.update()
    return game, ball


def test_go_to_rejects_externally_updated_group_with_working_hint():
    game, ball = run_hosted_game(60)
    with pytest.raises(SaveError, match=r"Guest\(group\).*history\.interval = 1"):
        game.history.go_to(90)
    assert game.frame == ball.x == 130
    game, ball = run_hosted_game(1)
    game.history.go_to(90)
    assert game.frame == ball.x == 90


def test_inspector_falls_back_to_snapshot_before_rejected_frame(caplog):
    game, ball = run_hosted_game(60, inspector=True)
    game.inspector.go_to(90)
    assert game.frame == ball.x == 60
    assert "Guest" in caplog.text


@script
def gamble(context, machine):
    context.audio.play_music("tune")
    yield Say("Roll?")
    context.game.data["coins"] -= 3
    context.audio.play("tune")
    context.audio.stop_music()
    yield Say(f"You rolled {context.rng.randrange(10**6)}.")
    yield Say("Again?")


@pytest.mark.parametrize(
    "events",
    [
        [Event(pygame.MOUSEWHEEL, x=0, y=1)],
        [Event(event_type, key=pygame.K_PAGEUP) for event_type in (pygame.KEYDOWN, pygame.KEYUP)],
    ],
)
def test_back_one_line_restores_text_data_and_rng_without_sound(tmp_path, events):
    with wave.open(str(tmp_path / "tune.wav"), "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(80))
    window = TextWindow((0, 0, 300, 100))
    window.machine.push(gamble())
    harness = Harness(window, rewind=True, assets=tmp_path)
    game = harness.game
    game.data["coins"] = 10

    def read_next_line():
        harness.press("confirm")
        harness.step(40)
        return window.visible_text, game.data["coins"], game.audio.music

    first, rolled, _ = read_next_line(), read_next_line(), read_next_line()
    played = game.audio.played.copy()
    for expected in (rolled, first, first):
        harness.send(*events)
        assert (window.visible_text, game.data["coins"], game.audio.music) == expected
    assert first == ("Roll?", 10, "tune") and rolled[1:] == (7, None)
    assert game.audio.played == played and len(game.backlog) == 1
    assert read_next_line() == rolled


def test_history_stays_under_max_bytes():
    harness = Harness(Scene(), rewind=True)
    history = harness.game.history
    history.max_bytes = 200_000
    for _ in range(600):
        harness.press("left")
        assert history.size <= history.max_bytes
    with pytest.raises(ValueError, match="not in the history"):
        history.go_to(5)
    oldest = history.frames.start
    history.go_to(oldest)
    assert harness.game.frame == oldest < 600


def test_checkpoint_preserves_change_between_frames():
    harness = Harness(Scene(), rewind=True)
    harness.step(3)
    harness.game.data["gift"] = 1
    harness.game.history.checkpoint()
    harness.step(3)
    harness.game.history.go_to(4)
    assert harness.game.data == {"gift": 1}


class Counter(Actor):
    count = 0

    def update(self, context):
        self.count += 1
        if os.environ.get("FAILING_COUNT") == str(self.count):
            raise KeyboardInterrupt


def test_rewind_continues_through_unsaveable_frames(caplog):
    class Spawner(Counter):
        def update(self, context):
            super().update(context)
            self.numbers = (number for number in range(100))

    spawner = Spawner()
    harness = Harness(spawner, rewind=True)
    harness.step(95)
    harness.game.history.go_to(70)
    assert spawner.count == 70
    assert len(caplog.records) == 1 and "generator cannot be resumed" in caplog.text


@pytest.mark.parametrize("is_verified", [False, True])
def test_exception_during_rewind_leaves_game_and_history_unchanged(monkeypatch, is_verified):
    counter = Counter()
    harness = Harness(counter, rewind=True)
    harness.step(110)
    history = harness.game.history
    if is_verified:
        history.go_to(100)
        harness.step(10)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setenv("FAILING_COUNT", "70")
        history.go_to(80)
    assert (harness.game.frame, counter.count) == (110, 110)
    harness.step()
    history.go_to(105)
    assert counter.count == 105


class Camera(Actor):
    offset = draw_count = total = 0

    def update(self, context):
        self.total += self.offset

    def draw(self, surface):
        self.draw_count += 1
        self.offset = self.draw_count % 7


def test_rewind_repeats_draws_that_modify_state(monkeypatch):
    camera, surface, states = Camera(), pygame.Surface((8, 8)), {}
    game = Game(Scene(camera), rewind=True)
    for frame in range(200):
        game.step()
        for _ in range(frame % 3):
            game.draw(surface)
        states[game.frame] = camera.total, camera.draw_count
    advance, replayed_frames = Game.advance, []
    monkeypatch.setattr(Game, "advance", lambda *args: replayed_frames.append(advance(*args)))
    for frame in (179, 150, 90, 1):
        replayed_frames.clear()
        game.history.go_to(frame)
        assert (camera.total, camera.draw_count) == states[frame]
        assert len(replayed_frames) <= 120


def test_rewind_repeats_draws_in_segment_that_ends_at_checkpoint():
    camera, surface, totals = Camera(), pygame.Surface((8, 8)), {}
    game = Game(Scene(camera), rewind=True)
    for _ in range(40):
        game.step()
        game.draw(surface)
        totals[game.frame] = camera.total
    game.history.checkpoint()
    game.step()
    game.history.go_to(30)
    assert camera.total == totals[30] > 0


class Stopwatch(Counter):
    def draw(self, surface):
        self.draw_time = time.perf_counter_ns()


def test_rewind_ignores_wall_clock_field_assigned_in_draw_but_no_other_field():
    stopwatch, surface = Stopwatch(), pygame.Surface((8, 8))
    game = Game(Scene(stopwatch), rewind=True)
    for frame in range(130):
        game.step()
        game.draw(surface)
        if frame == 10:
            game.data["gift"] = 1
    game.history.go_to(90)
    assert stopwatch.count == 90
    with pytest.raises(SaveError, match="gift"):
        game.history.go_to(30)


@pytest.mark.parametrize(("is_drawn", "expected"), [(False, [0, 120]), (True, [0, 60, 120, 180])])
def test_drawing_halves_snapshot_interval(is_drawn, expected):
    game, surface = Game(Scene(), rewind=True), pygame.Surface((8, 8))
    for _ in range(200):
        game.step()
        if is_drawn:
            game.draw(surface)
    assert sorted({*map(game.history.snapshot_before, range(200))}) == expected


def test_large_game_has_snapshot_every_interval():
    game = Game(Scene(), rewind=True)
    game.step()
    game.data = pygame.Surface((2048, 2048), 0, 32), [*range(100_000)]
    game.history.checkpoint()
    Harness(game).step(150)
    assert game.history.snapshot_before(150) == 121
