import pygame
import pytest
from pygame.event import Event

from t2sfsm import Actor, Call, Game, Scene
from t2sfsm.game.window.game_window import GameWindow, compute_default_size
from t2sfsm.saving import Settings


@pytest.mark.parametrize(
    ("size", "desktop", "pixel_art", "expected"),
    [
        ((1920, 1080), (1366, 768), False, (1229, 691)),
        ((1920, 1080), (1366, 768), True, (1229, 691)),
        ((1080, 1920), (1366, 768), False, (389, 691)),
        ((1920, 1080), (2560, 1440), False, (1920, 1080)),
        ((960, 540), (1920, 1080), False, (1728, 972)),
        ((640, 480), (1920, 1080), False, (1280, 960)),
        ((320, 180), (1366, 768), True, (960, 540)),
    ],
)
def test_default_size_fits_desktop(size, desktop, pixel_art, expected):
    assert compute_default_size(size, desktop, pixel_art=pixel_art) == expected


@pytest.mark.parametrize(
    ("pixel_art", "window_size", "width", "is_sharp"),
    [
        (False, (40, 30), 40, True),
        (False, (200, 75), 100, False),
        (True, (200, 75), 80, True),
        (True, (30, 60), 30, False),
    ],
)
def test_resize_scales_output_and_mouse(pixel_art, window_size, width, is_sharp):
    game_window = GameWindow("", (40, 30), Settings(), pixel_art=pixel_art, icon=None)
    try:
        game_window.window.size = window_size
        game_window.poll_events()
        game_window.framebuffer.fill("red")
        for x in range(0, 40, 2):
            game_window.framebuffer.fill("blue", (x, 0, 1, 30))
        game_window.present()
        image = game_window._renderer.to_surface()
        row = [tuple(image.get_at((x, window_size[1] // 2)))[:3] for x in range(window_size[0])]
        colors = [color for color in row if any(color)]
        assert (len(colors), len({*colors}) == 2) == (width, is_sharp)
        center = window_size[0] // 2, (window_size[1] + 1) // 2
        pygame.event.post(Event(pygame.MOUSEMOTION, pos=center, window=game_window.window))
        assert game_window.poll_events()[-1].pos == (20, 15)
    finally:
        game_window.close()


@pytest.mark.filterwarnings("error")
def test_run_applies_position_and_fullscreen_setting(monkeypatch):
    class WindowRecorder(Actor):
        def update(self, context):
            game = context.game
            geometries.append((game.window.position, game.window.size))
            game.settings.fullscreen = True
            game.running = len(geometries) < 2

    geometries = []
    monkeypatch.setenv("SDL_VIDEO_WINDOW_POS", "30,40")
    game = Game(Scene(WindowRecorder()), size=(320, 240), fps=5, pixel_art=True)
    game.run()
    assert geometries == [((30, 40), (640, 480)), ((0, 0), (1024, 768))]
    assert game.window is None


def test_resized_window_reopens_at_same_size(tmp_path):
    class Resizer(Actor):
        def update(self, context):
            window = context.game.window
            sizes.append(window.size)
            window.size = 500, 300
            context.game.running = not context.frame

    sizes = []
    for _ in range(2):
        Game(Scene(Resizer()), size=(320, 240), fps=20, save_folder=tmp_path).run()
    assert sizes[0] != (500, 300)
    assert sizes[2] == (500, 300)


def test_remembered_size_is_ignored_on_smaller_desktop():
    game_window = GameWindow(
        "", (320, 240), Settings(window_size=[5000, 300]), pixel_art=True, icon=None
    )
    try:
        assert game_window.window.size == (640, 480)
    finally:
        game_window.close()


@pytest.mark.parametrize(("host_count", "expected_count"), [(8, 32), (4, 4), (64, 64)])
def test_run_keeps_host_mixer_channel_count(host_count, expected_count):
    pygame.mixer.init()
    pygame.mixer.set_num_channels(host_count)
    counts = []
    game = Game(Scene())
    game.scene.machine.push(Call(lambda: counts.append(pygame.mixer.get_num_channels())))
    game.scene.machine.push(Call(game.quit))
    game.run()
    assert counts == [expected_count]
