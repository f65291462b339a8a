"""Typing in a window, update and draw together, beside pygame_gui's typing effect."""

import math
import warnings
from statistics import mean
from time import process_time

import pygame
import pygame_gui
from pygame_gui.elements import UITextBox

from t2sfsm import Ask, Game, Say, Scene, Style, TextWindow, TypeText, markup
from t2sfsm.dialogue import BacklogScene
from t2sfsm.game import Assets
from t2sfsm.game.assets.loader import BUILT_IN_FONTS
from tests.benchmarks.timing import measure_best_times

SAMPLES = {
    "English": "The ferry was late again, so we waited by the harbour wall and counted gulls. ",
    "Japanese": "連絡船はまた遅れていたので、私たちは港の壁ぎわで、かもめを数えながら待った。",
}
FONTS = {"English": "Noto Sans", "Japanese": "Noto Sans CJK"}
DT = 1 / 60


def rows():
    pygame.init()
    screen, assets = pygame.display.set_mode((1280, 1280)), Assets()
    for language, sample in SAMPLES.items():
        short, long = (sample * 2)[: 150 if language == "English" else 76], (sample * 60)[:2000]
        yield from compare_typing(
            screen, assets, language, short, (640, 160), mean, "mean", len(short)
        )
        yield from compare_typing(screen, assets, language, long, (1280, 1280), max, "worst", 300)
    yield from measure_text_frames(screen, assets)
    yield from measure_long_lists(screen, assets)
    pygame.quit()


def compare_typing(screen, assets, language, text, size, summarize, name, frames):
    """Both retain their fonts between rounds. Creating the text counts in the first frame."""
    window = TextWindow((0, 0, *size))
    game = Game(Scene(window), assets=assets)
    game.step()
    manager, boxes = create_gui_manager(screen, language), []

    def run_t2sfsm_frame(frame):
        if not frame:
            window.machine.cancel(game.context)
            window.machine.push(TypeText(text))
        game.step()
        game.draw(screen)
        return lambda: len(window.visible_text)

    def run_pygame_gui_frame(frame):
        if not frame:
            boxes.append(UITextBox(text, pygame.Rect(0, 0, *size), manager))
            effect = pygame_gui.TEXT_EFFECT_TYPING_APPEAR
            boxes[0].set_active_effect(effect, {"time_per_letter": DT * 0.999})
        manager.update(DT)
        manager.draw_ui(screen)
        return lambda: boxes[0].active_text_effect.text_progress

    results = {"t2sfsm": [], "pygame_gui": []}
    for _ in range(3):
        for contender, frame in zip(results, (run_t2sfsm_frame, run_pygame_gui_frame), strict=True):
            times = []
            for number in range(frames - 1):
                start = process_time()
                get_visible_count = frame(number)
                times.append(process_time() - start)
            assert abs(get_visible_count() - frames) <= 2, (contender, get_visible_count(), frames)
            results[contender].append(summarize(times))
        boxes.pop().kill()
    workload_prefix = "Type" if frames == len(text) else f"Type {frames} of"
    workload = f"{workload_prefix} {len(text):,} characters, {language}: {name} frame"
    for contender, times in results.items():
        yield workload, contender, min(times) * 1e3, "ms"


def create_gui_manager(screen, language):
    font = {
        "name": "run_t2sfsm_frame",
        "size": 20,
        "regular_path": str(BUILT_IN_FONTS[FONTS[language]]),
    }
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        locale = "ja" if language == "Japanese" else "en"
        return pygame_gui.UIManager(
            screen.size, {"text_box": {"font": font}}, starting_language=locale
        )


def create_contender(screen, assets, state, style=None):
    window = TextWindow((0, 320, 640, 160), style)
    window.machine.push(state)
    game = Game(Scene(window), assets=assets)
    game.step()

    def is_visible():
        image = pygame.Surface(game.size, pygame.SRCALPHA)
        game.draw(image)
        return bool(image.get_bounding_rect()) and not window.machine.is_idle()

    return game, window, (lambda: (game.step(), game.draw(screen)), is_visible)


def measure_text_frames(screen, assets):
    contenders = {}
    for start in (100, 100_000):
        text = SAMPLES["English"] * 1400
        _, window, contenders[f"t2sfsm, at character {start:,}"] = create_contender(
            screen, assets, TypeText(text)
        )
        window.passage.page_start = window.passage.visible_count = start
    waving = Say(markup("[wave]{text}[/wave]", text=SAMPLES["English"] * 2), cps=math.inf)
    contenders["t2sfsm, 156 waving, outlined"] = create_contender(
        screen, assets, waving, Style(outline=1)
    )[2]
    for name, seconds in measure_best_times(contenders, 30).items():
        yield "A frame of text", name, seconds * 1e3, "ms"


def measure_long_lists(screen, assets):
    menus, backlogs = {}, {}
    for size in (10, 1000, 100_000):
        question = Ask("", [f"Option {number}" for number in range(size)])
        start = process_time()
        menus[f"t2sfsm, {size:,} options"] = create_contender(screen, assets, question)[2]
        yield "Open a menu", f"t2sfsm, {size:,} options", (process_time() - start) * 1e3, "ms"
    for size in (10, 200):  # the backlog's capacity
        game, _, backlogs[f"t2sfsm, {size:,} lines"] = create_contender(screen, assets, Say("a"))
        game.backlog.extend(("Ann", f"Line {number}") for number in range(size))
        game.machine.push(BacklogScene())
    for workload, contenders in {
        "A frame of a menu": menus,
        "A frame of backlog": backlogs,
    }.items():
        for name, seconds in measure_best_times(contenders, 20).items():
            yield workload, name, seconds * 1e3, "ms"
