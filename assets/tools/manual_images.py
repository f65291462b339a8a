"""Generate the manual's images: `python -m assets.tools.manual_images`.

The README's animation is a real save and load. One process runs the README's script and saves, and
another loads that save with the script edited. Requires Noto Sans Mono or DejaVu Sans Mono.
"""

import os
import re
import sys
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from importlib import import_module
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import pygame
from PIL import Image

from demos import novel, village
from t2sfsm import Actor, Ask, Game, Option, Say, Scene, Style, TextWindow, markup
from t2sfsm.dialogue import Bubble, PageWindow
from t2sfsm.game import Assets
from t2sfsm.inspector import Inspector
from t2sfsm.testing import Harness

ROOT_DIRECTORY = Path(__file__).parents[2]
OUTPUT_DIRECTORY = ROOT_DIRECTORY / "docs" / "pictures"
VILLAGE_DIRECTORY = ROOT_DIRECTORY / "assets" / "village"

# The README's animation

GAME_SIZE = 400, 250
ANIMATION_SIZE = 860, 294
FRAMES_PER_IMAGE = 4
EDITS = {"All quiet.": "A dragon!", "40, seconds=3": "40, seconds=0.6"}
PROGRAM_TEMPLATE = """{script}

class Guard(Actor):
    x = 40

    def draw(self, surface):
        assets = self.scene.assets
        surface.blit(assets.image("pictures/ground"), (-440, -228))
        row = 1 if getattr(self.machine.top, "to", None) == 40 else 2
        frame = (int(self.x) // 12 % 4 * 54, row * 81, 54, 81)
        surface.blit(assets.image("pictures/knight"), (self.x, 48), frame)


def make_game(assets):
    guard = Guard()
    guard.machine.push(patrol())
    game = Game(Scene(guard, TextWindow((12, 176, 376, 62))), size={size}, name="Patrol")
    game.scene.assets = game.constant("images", assets)
    return game
"""
TEXT_COLOR = "#ecedf5"
GRID_COLOR = "#7c86a0"
BACKGROUND_COLOR = "#12151f"
STRING_COLOR = "#f2c46d"
MARKER_COLOR = "#84dca0"
SYNTAX_COLORS = {r"\b(def|for|in|yield)\b|@script": "#7eb2ff", r'f?"[^"]*"': STRING_COLOR}


@dataclass
class AnimationFrame:
    """A screenshot of the game, with the current line number of its script."""

    pixels: bytes
    line_number: int
    caption: str
    seconds: float = FRAMES_PER_IMAGE / 60


def play_patrol(directory: Path, is_patched: bool) -> list[AnimationFrame]:
    """Run the program in `directory` until it saves or, if `is_patched`, from that save.

    Each call requires a new process.
    """
    sys.path.insert(0, str(directory))
    game = import_module("patrol").make_game(Assets(VILLAGE_DIRECTORY))
    harness = Harness(game, save_folder=directory.parent / "saves")
    frames = []

    def record_frames(frame_count: int, caption: str) -> None:
        for _ in range(frame_count // FRAMES_PER_IMAGE):
            harness.step(FRAMES_PER_IMAGE)
            line_number = int(re.findall(r"patrol\.py:(\d+)", harness.tree())[0])
            pixels = pygame.image.tobytes(harness.screenshot(), "RGB")
            frames.append(AnimationFrame(pixels, line_number, caption))

    if is_patched:
        harness.press("quick_load")
        caption = "3. A new process loads the old save: same stride, same lap, new code."
        record_frames(FRAMES_PER_IMAGE, caption)
        frames[-1].seconds = 1.2
        record_frames(190, caption)
        harness.press("confirm")
        record_frames(36, caption)
        assert harness.transcript == ["Lap 2. A dragon!"]
    else:
        harness.step(180)
        caption = "1. Play, and save in mid-stride."
        record_frames(68, caption)
        harness.press("confirm")
        record_frames(264, caption)
        harness.press("quick_save")
        record_frames(FRAMES_PER_IMAGE, caption)
    frames[-1].seconds = 1.2
    return frames


def render_frame(
    frame: AnimationFrame, source: str, original: str, assets: Assets
) -> pygame.Surface:
    """Render `source` beside the game, marking the current line and changes from `original`."""
    font = pygame.font.SysFont("notosansmono,dejavusansmono", 15)
    image = pygame.Surface(ANIMATION_SIZE)
    image.fill(BACKGROUND_COLOR)
    image.blit(assets.font("Noto Sans", 19).render(frame.caption, True, TEXT_COLOR), (18, 8))
    game = pygame.image.frombytes(frame.pixels, GAME_SIZE, "RGB")
    image.blit(game, game.get_rect(bottomright=ANIMATION_SIZE))
    lines = zip(source.splitlines(), original.splitlines(), strict=True)
    for line_number, (text, original_text) in list(enumerate(lines, 1))[3:]:
        y = 78 + 28 * (line_number - 4)
        if text != original_text:
            image.fill("#1d4030", (0, y - 3, ANIMATION_SIZE[0] - GAME_SIZE[0], 27))
        if line_number == frame.line_number:
            pygame.draw.polygon(image, MARKER_COLOR, [(14, y + 4), (14, y + 16), (24, y + 10)])
        colors = [TEXT_COLOR] * len(text)
        for pattern, color in SYNTAX_COLORS.items():
            for match in re.finditer(pattern, text):
                colors[match.start() : match.end()] = [color] * len(match[0])
        for column, (character, color) in enumerate(zip(text, colors, strict=True)):
            image.blit(font.render(character, True, color), (32 + 9 * column, y))
    return image


def write_patch_animation() -> None:
    readme = (ROOT_DIRECTORY / "README.md").read_text(encoding="utf-8")
    sources = [re.findall(r"```python\n(.*?)\n\n\nclass Guard", readme, re.DOTALL)[0]]
    for old, new in EDITS.items():
        sources.append(sources[-1].replace(old, new))
    runs = []
    with TemporaryDirectory() as temporary_directory:
        for is_patched, source in ((False, sources[0]), (True, sources[-1])):
            directory = Path(temporary_directory, f"release_{is_patched + 1}")
            directory.mkdir()
            program = PROGRAM_TEMPLATE.format(script=source, size=GAME_SIZE)
            (directory / "patrol.py").write_text(program, encoding="utf-8")
            with ProcessPoolExecutor(1, get_context("spawn")) as executor:
                runs.append(executor.submit(play_patrol, directory, is_patched).result())
    before, after = runs
    dimmed = bytes(value // 4 for value in before[-1].pixels)
    editing_frame = AnimationFrame(dimmed, 0, "2. Quit, and edit the script.", seconds=1)
    timeline = [(frame, sources[0]) for frame in before]
    timeline += [(editing_frame, source) for source in sources]
    timeline += [(frame, sources[-1]) for frame in after]
    assets = Assets(VILLAGE_DIRECTORY)
    surfaces = [render_frame(frame, source, sources[0], assets) for frame, source in timeline]
    first, *rest = map(to_image, surfaces)
    durations = [round(1000 * frame.seconds) for frame, _ in timeline]
    path = OUTPUT_DIRECTORY / "patch.webp"
    first.save(path, save_all=True, append_images=rest, duration=durations, lossless=True)


# Still images

TILE_SIZE = 420, 236


class Knight(Actor[object]):
    rect = pygame.Rect(183, 130, 54, 81)

    def draw(self, surface: pygame.Surface) -> None:
        surface.blit(Assets(VILLAGE_DIRECTORY).image("pictures/knight"), self.rect, (0, 0, 54, 81))


def create_window_harness(
    window: TextWindow, *lines: Say | Ask, actors: Sequence[Actor] = ()
) -> Harness:
    """Return a harness whose `window` shows the last of `lines` in full."""
    assets = Assets(VILLAGE_DIRECTORY)
    ground = assets.image("pictures/ground").subsurface((160, 130), TILE_SIZE)
    scene = Scene(window, *actors, background=ground)
    window.machine.push_all(lines)
    harness = Harness(Game(scene, size=TILE_SIZE, assets=assets))
    for _ in lines[1:]:
        harness.step(100)
        harness.press("confirm")
    harness.step(100)
    return harness


def capture_text_styles() -> list[pygame.Surface]:
    rect = (10, 126, 400, 100)
    knight = Knight()
    rich_text = (
        "[b]Bold[/b], [i]italic[/i], [color=#7fd8d0]colour[/color] and [ruby=とうだい]灯台[/ruby]."
    )
    question = Ask("Your business?", ["Trade", Option("Bribe", enabled=False)], "Guard")
    borderless_style = Style(
        background=None, border=None, outline=2, align="center", size=26, marker=False
    )
    parchment_style = Style(
        background="#f6ecd4", border="#7a5230", radius=0, color="#3a2a1c", name_color="#a8321e"
    )
    bubble = Bubble(knight)
    harnesses = [
        create_window_harness(TextWindow(rect), Say(markup(rich_text), "Mira")),
        create_window_harness(
            TextWindow(rect, Style(frame="pictures/frame", padding=20)), question
        ),
        create_window_harness(
            TextWindow((10, 160, 400, 66), borderless_style), Say("Three days later")
        ),
        create_window_harness(
            PageWindow((10, 10, 400, 216), parchment_style),
            Say("The ferry was late, and the lamps were already lit."),
            Say("Shall we walk?", "Mira"),
        ),
        create_window_harness(bubble, Say("Who goes there?", window=bubble), actors=[knight]),
        create_window_harness(
            TextWindow(rect, Style(name_plate="#a8321e", name_color="white", radius=24)),
            Say("A bun is one coin.", "Baker"),
        ),
    ]
    return [harness.screenshot() for harness in harnesses]


def capture_menus() -> list[pygame.Surface]:
    harness = Harness(novel.make_game())
    harness.step(120)
    title = harness.screenshot()
    harness.choose("New game")
    for slot in ("auto", "quick", "1", "2"):
        for _ in range(8):
            harness.step(60)
            harness.press("confirm")
        harness.step(60)
        harness.game.save(slot)
    harness.press("pause")
    harness.step(30)
    images = [title, harness.screenshot()]
    for row in ("Load", "Settings"):
        harness.choose(row)
        harness.step(30)
        images.append(harness.screenshot())
        harness.press("cancel")
    return [pygame.transform.smoothscale(image, (512, 288)) for image in images]


def capture_inspector() -> pygame.Surface:
    game = village.make_game()
    game.inspector = Inspector(game)
    harness = Harness(game)
    harness.choose("New game")
    harness.step(400)
    harness.send(pygame.Event(pygame.MOUSEMOTION, pos=(800, 300), rel=(0, 0), buttons=(0, 0, 0)))
    harness.screenshot()
    for _ in range(12):  # scroll past the scenery to the villagers
        harness.send(pygame.Event(pygame.MOUSEWHEEL, x=0, y=-1))
    for _ in range(120):  # the inspector's timings require rendered frames
        harness.step()
        harness.screenshot()
    return harness.screenshot()


def to_image(surface: pygame.Surface) -> Image.Image:
    return Image.frombytes("RGB", surface.size, pygame.image.tobytes(surface, "RGB"))


def write_grid(name: str, tiles: list[pygame.Surface], column_count: int = 2, gap: int = 6) -> None:
    width, height = tiles[0].width + gap, tiles[0].height + gap
    sheet = pygame.Surface((column_count * width - gap, len(tiles) // column_count * height - gap))
    sheet.fill(GRID_COLOR)
    for index, tile in enumerate(tiles):
        sheet.blit(tile, (index % column_count * width, index // column_count * height))
    to_image(sheet).save(OUTPUT_DIRECTORY / f"{name}.webp", quality=82, method=6)


if __name__ == "__main__":
    os.environ["SDL_AUDIODRIVER"] = "dummy"
    pygame.font.init()
    OUTPUT_DIRECTORY.mkdir(exist_ok=True)
    write_patch_animation()
    write_grid("text", capture_text_styles())
    write_grid("menus", capture_menus())
    write_grid("inspector", [capture_inspector()], column_count=1)
