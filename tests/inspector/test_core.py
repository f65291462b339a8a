import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2sfsm import Actor, Game, Parallel, Say, Scene, TextWindow, Wait, saveable
from t2sfsm.saving import first_difference
from t2sfsm.testing import Harness


@saveable
class Steer:
    def update(self, context, machine):
        machine.owner.x += context.input.direction[0] + context.rng.random()
        machine.owner.jumps += context.input.take("confirm")
        machine.reserve_suspend(self)


class Dot(Actor):
    def __init__(self, *states, x=50, y=50):
        super().__init__()
        self.x, self.y, self.jumps = x, y, 0
        self.machine.push_all(states)


def create_inspected_harness(*actors, **options):
    harness = Harness(Scene(*actors), inspector=True, **options)
    harness.screenshot()
    return harness, harness.game.inspector


def tap_key(harness, code):
    harness.send(pygame.Event(pygame.KEYDOWN, key=code), pygame.Event(pygame.KEYUP, key=code))


def get_listed_actors(harness):
    harness.screenshot()
    return [subject for _, row, subject in harness.game.inspector.panel.rows if row.kind == "actor"]


def test_inspector_is_off_by_default_and_does_not_affect_game():
    baseline, (inspected, _) = Harness(Dot(Steer())), create_inspected_harness(Dot(Steer()))
    for harness in (baseline, inspected):
        harness.step(40)
        harness.press("confirm")
    assert baseline.game.inspector is None and not first_difference(
        baseline.game.snapshot(), inspected.game.snapshot()
    )
    assert pygame.image.tobytes(inspected.screenshot(), "RGB").strip(b"\0")
    tap_key(inspected, pygame.K_F1)
    assert not pygame.image.tobytes(inspected.screenshot(), "RGB").strip(b"\0")


def test_step_forward_delivers_press_made_while_paused():
    dot = Dot(Steer())
    harness, inspector = create_inspected_harness(dot)
    tap_key(harness, pygame.K_F2)
    harness.press("confirm")
    harness.step(5)
    assert (harness.game.frame, dot.jumps) == (0, 0)
    tap_key(harness, pygame.K_F4)
    assert (harness.game.frame, dot.jumps, inspector.paused) == (1, 1, True)


def test_slow_motion_skips_frames_without_losing_presses():
    dot = Dot(Steer())
    harness, inspector = create_inspected_harness(dot)
    inspector.speed = 1 / 2
    harness.click(inspector.panel.buttons["slow"][0].center)
    harness.press("confirm")
    harness.step(38)
    assert (inspector.speed, harness.game.frame, dot.jumps) == (1 / 4, 10, 1)


def test_click_selects_actor_in_scene_or_tree():
    near, far = Dot(Steer()), Dot(x=200)
    harness, inspector = create_inspected_harness(near, far)
    harness.click((204, 47))
    assert inspector.selected is far and near.jumps == 1
    assert get_listed_actors(harness) == [near, far]
    harness.click(next(rect for rect, _, owner in inspector.panel.rows if owner is near).center)
    assert inspector.selected is near and near.jumps == 1
    inspector.paused = True
    harness.click((5, 400))
    inspector.step_forward()
    assert inspector.selected is None and near.jumps == 1


@settings(max_examples=8)
@given(st.lists(st.integers(0, 90), max_size=6))
def test_go_to_restores_any_frame_in_any_order(target_frames):
    dot = Dot(Steer())
    harness, inspector = create_inspected_harness(dot, rewind=True)
    history = [(dot.x, dot.jumps)]
    for frame in range(90):
        if frame % 13 == 0:
            (harness.release if frame % 2 else harness.hold)("right")
        if frame % 7 == 0:
            harness.press("confirm")
        else:
            harness.step()
        history.append((dot.x, dot.jumps))
    for frame in [*target_frames, 90]:
        inspector.go_to(frame)
        assert (harness.game.frame, (dot.x, dot.jumps)) == (frame, history[frame])


def test_timeline_drag_seeks_and_resume_discards_future():
    harness, inspector = create_inspected_harness(Dot(Steer()), rewind=True)
    harness.step(100)
    harness.screenshot()
    track, _ = inspector.panel.sliders["timeline"]
    harness.send(pygame.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=track.midleft))
    assert harness.game.frame == 0
    harness.send(pygame.Event(pygame.MOUSEMOTION, pos=track.center))
    harness.send(pygame.Event(pygame.MOUSEBUTTONUP, button=1, pos=track.center))
    harness.send(pygame.Event(pygame.MOUSEMOTION, pos=track.midright))
    tap_key(harness, pygame.K_F3)
    assert (harness.game.frame, inspector.timeline.frames) == (49, range(101))
    tap_key(harness, pygame.K_F2)
    assert inspector.timeline.frames == range(51)


def test_load_resets_timeline():
    harness, inspector = create_inspected_harness(Dot(Steer()), rewind=True)
    harness.step(10)
    harness.game.save("a")
    harness.step(10)
    harness.game.load("a")
    assert inspector.timeline.frames == range(10, 11)


def test_profiler_attributes_time_to_branch_state(monkeypatch):
    now = [0.0]
    monkeypatch.setattr("t2sfsm.inspector.profiler.perf_counter", lambda: now[0])

    class Slow:
        def update(self, context, machine):
            now[0] += 1
            machine.reserve_suspend(self)

    harness, inspector = create_inspected_harness(
        *(Dot(Parallel(Slow(), Steer())) for _ in range(600))
    )
    harness.step(31)
    assert inspector.profiler.stride == 3 and inspector.profiler.costs == [("Slow", 600)]


def test_panel_describes_only_visible_actors():
    described = set()

    class Counted(Dot):
        def __repr__(self):
            described.add(id(self))
            return "Counted"

    actors = [Counted(Wait(9)) for _ in range(10_000)]
    harness, inspector = create_inspected_harness(*actors)
    inspector.selected = actors[7000]
    assert get_listed_actors(harness)[0] is actors[7000]
    hover = pygame.Event(pygame.MOUSEMOTION, pos=inspector.panel.rect.center)
    harness.send(hover, pygame.Event(pygame.MOUSEWHEEL, y=2))
    assert get_listed_actors(harness)[0] is actors[6997]
    bar, _ = inspector.panel.sliders["scroll"]
    harness.click((bar.centerx, bar.bottom - 1))
    assert get_listed_actors(harness)[-5:] == actors[-5:] and len(described) < 60


@pytest.mark.parametrize("size", [(64, 48), (320, 240), (1280, 720)])
def test_panel_draws_any_text_at_any_size(size):
    window = TextWindow((0, 0, 60, 40))
    window.name = "\0\u200b\ud800 灯台 " * 40
    window.machine.push(Say("x" * 500))
    harness, inspector = create_inspected_harness(window, size=size, rewind=True)
    harness.step(31)
    inspector.selected = window
    assert get_listed_actors(harness) == [window]
    harness.game.scene.finish()
    harness.step(2)
    inspector.tree_view.scroll(3)
    assert get_listed_actors(harness) == [] and "finished" in inspector.tree()


def test_f7_moves_panel_to_other_side():
    dot = Dot(x=600)
    harness, inspector = create_inspected_harness(dot)
    tap_key(harness, pygame.K_F7)
    harness.screenshot()
    harness.click((600, 50))
    assert inspector.selected is dot and not inspector.paused


def test_quit_event_works_while_paused():
    game = Game(Scene(), inspector=True)
    game.inspector.paused = True
    game.step([pygame.Event(pygame.QUIT)])
    assert not game.running


def test_removed_actor_is_not_outlined():
    def is_outlined():
        image = harness.screenshot().subsurface((0, 0, 100, 100))
        return bool(pygame.image.tobytes(image, "RGB").strip(b"\0"))

    harness, inspector = create_inspected_harness(rewind=True)
    scene = harness.game.scene
    harness.step(3)
    for remove_actor in (scene.remove, lambda dot: inspector.go_to(0)):
        inspector.selected = dot = scene.add(Dot())
        harness.step()
        assert is_outlined()
        remove_actor(dot)
        assert not is_outlined()
