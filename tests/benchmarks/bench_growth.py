"""Text, dialogue, assets and Yarn, each feature at two sizes that are ten times apart.

A time is for each item, so a ratio near 1 means that the total is linear. A ratio near 0.1 means
that the size makes no difference, and one near 10 that the total is quadratic.
"""

import gc
import math
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

import pygame

from t2sfsm import Ask, Game, Say, Scene, Sequence, Style, TextWindow, TypeText, markup
from t2sfsm.dialogue import AskText, BacklogScene, ControlsScene, LoadScene, MenuScene, PageWindow
from t2sfsm.dialogue.screens.credits import CreditsScene
from t2sfsm.game import Assets
from t2sfsm.stage import ActionEvent
from t2sfsm.yarn import Story, Strings, YarnError, add_tags, transcript
from t2sfsm.yarn.staging import load_novel
from tests.benchmarks.timing import freeze_collector

WORKLOADS = {}
ASSETS = Assets()  # so that fonts are opened once


def rows():
    for workload, (create, small_size) in WORKLOADS.items():
        for size in (small_size, 10 * small_size):
            yield (
                workload,
                f"t2sfsm, {size:,}",
                measure_best_seconds(create, size) / size * 1e6,
                "µs each",
            )


def measure_best_seconds(create, size):
    times = []
    while len(times) < 3 and sum(times) < 1:
        with TemporaryDirectory() as directory:
            job = create(size, Path(directory))
            with freeze_collector():
                start = process_time()
                job()
                times.append(process_time() - start)
    gc.collect()
    return min(times)


def register_workload(name, small_size):
    """Register a function of a size and an empty folder, which returns the job to time."""

    def register(create):
        WORKLOADS[name] = create, small_size
        return create

    return register


def repeat_pattern(number, pattern, between="\n"):
    return between.join(pattern.replace("@", str(n)) for n in range(number))


# Text and dialogue


def create_frame_runner(game, count, *actions):
    screen = pygame.Surface(game.size, 0, 32)
    events = [ActionEvent(action, down) for action in actions for down in (True, False)]

    def run():
        for _ in range(count):
            game.step(events)
            game.draw(screen)

    return run


def create_dialogue_game(state, window=None):
    window = window or TextWindow((20, 320, 600, 140))
    window.machine.push(state)
    return Game(Scene(window), assets=ASSETS)


MARKUP = {
    "tags in a row": lambda n: "[b]a[/b] " * n,
    "open tags": lambda n: repeat_pattern(n, "[t@]a", "") + "[/]",
    "icons": lambda n: "[icon=a/]a" * n,
    "escapes": lambda n: "\\[a" * n,
    "values": lambda n: "[i]{a}[/i]" * n,
    "plurals": lambda n: '[plural value=2 one="a" other="% b"/] ' * n,
}
for name, source in MARKUP.items():
    register_workload(f"Parse {name}", 500)(
        lambda n, _, source=source: lambda: markup(source(n), a="a")
    )

TEXTS = {
    "words": "word ",
    "words with no space": "word",
    "kanji and kana": "港の壁で",
    "empty lines": "\n",
    "spaces": " ",
    "accents on one letter": "\u0301",
    "changes of colour": "[color=red]a[/color]b",
    "rubies": "[ruby=みなと]港[/ruby]",
    "pauses": "a[pause=0/]",
    "words that change direction": "a \u200f( ",
}
for name, piece in TEXTS.items():

    @register_workload(f"Read every page of {name}", 500)
    def read_pages(size, _, piece=piece):
        game = create_dialogue_game(Say(markup(f"a{piece * size}z"), cps=math.inf))
        window, frame = game.scene.actors[0], create_frame_runner(game, 1, "confirm")
        return lambda: [frame() for _ in iter(window.machine.is_idle, True)]


@register_workload("Type 100 characters of a text", 10_000)
def type_characters(size, _):
    return create_frame_runner(create_dialogue_game(TypeText("word " * (size // 5))), 100)


@register_workload("Say lines", 100)
def say_lines(size, _):
    lines = Sequence(*(Say(f"Line {n}", cps=math.inf) for n in range(size)))
    return create_frame_runner(create_dialogue_game(lines), size, "confirm")


@register_workload("Gather lines on a page", 100)
def gather_lines(size, _):
    lines = Sequence(*(Say(f"Line {n}", "Ann", cps=math.inf) for n in range(size)))
    return create_frame_runner(
        create_dialogue_game(lines, PageWindow((0, 0, 640, 480))), size, "confirm"
    )


@register_workload("100 frames of a window with speakers", 100)
def draw_with_speakers(size, _):
    window = TextWindow((0, 0, 640, 160), speakers={str(n): Style() for n in range(size)})
    return create_frame_runner(create_dialogue_game(Say("word " * 20, "0"), window), 100)


@register_workload("Move through every option of a question", 100)
def move_through_options(size, _):
    return create_frame_runner(
        create_dialogue_game(Ask("", repeat_pattern(size, "Option @").split("\n"))), size, "down"
    )


@register_workload("100 frames of a text field that holds letters", 20)
def draw_text_field(size, _):
    return create_frame_runner(create_dialogue_game(AskText("", "a" * size, max_length=size)), 100)


def create_scene_game(scene):
    game = Game(Scene(), assets=ASSETS)
    game.machine.push(scene)
    return game


class Inventory(MenuScene):
    def labels(self, game):
        return self.items


@register_workload("100 frames of a MenuScene with rows", 100)
def draw_menu(size, _):
    menu = Inventory()
    menu.items = repeat_pattern(size, "Item @").split("\n")
    return create_frame_runner(create_scene_game(menu), 100, "down")


@register_workload("100 frames of a LoadScene with slots", 100)
def draw_slots(size, _):
    menu = LoadScene()
    menu.slots = repeat_pattern(size, "@").split("\n")
    return create_frame_runner(create_scene_game(menu), 100, "down")


@register_workload("100 frames of a ControlsScene with actions", 20)
def draw_actions(size, _):
    game = create_scene_game(ControlsScene())
    for number in range(size):
        game.bind(f"action_{number}", "q")
    return create_frame_runner(game, 100, "down")


@register_workload("Scroll through a backlog of lines", 20)
def scroll_backlog(size, _):
    game = create_scene_game(BacklogScene())
    game.backlog.extend(("Ann", f"Line {number}") for number in range(size))
    return create_frame_runner(game, size, "up")


@register_workload("Scroll through credits of paragraphs", 100)
def scroll_credits(size, _):
    return create_frame_runner(
        create_scene_game(CreditsScene(Style(), repeat_pattern(size, "Role\nName @", "\n\n"))),
        size,
        "down",
    )


def write_images(directory, names):
    for name in names:
        (directory / name).parent.mkdir(exist_ok=True)
        pygame.image.save(pygame.Surface((8, 8)), directory / f"{name}.png")


@register_workload("Load the images of a folder", 200)
def load_images(size, directory):
    names = repeat_pattern(size, "art/@").split()
    write_images(directory, names)
    return lambda: [*map(Assets(directory).image, names)]


# Yarn


def format_node(title, body, header=""):
    return f"title: {title}\n{header}---\n{body}\n===\n"


def format_chain(size, body="Ann: Line @"):
    bodies = (f"{body.replace('@', str(n))}\n<<jump N{n + 1}>>" for n in range(size))
    nodes = "".join(format_node(f"N{n}", text) for n, text in enumerate(bodies))
    return format_node("Start", "<<jump N0>>") + nodes + format_node(f"N{size}", "End")


def create_start_node(pattern, first="", last=""):
    return lambda n: format_node("Start", f"{first}\n{repeat_pattern(n, pattern)}\n{last}")


def write_story(directory, script):
    path = directory / "story.yarn"
    (path).write_text(script, "utf-8")
    return path


SCRIPTS = {
    "nodes": format_chain,
    "lines of one node": create_start_node("Ann: Line @"),
    "equal lines": create_start_node("Ann: Yes."),
    "options of one menu": create_start_node("-> Option @\n    Line @"),
    "variables": create_start_node("<<declare $v@ = @>>\n<<set $v@ += 1>>\n{$v@}"),
    "undeclared variables": create_start_node("<<set $variable@ = @>>\nLine"),
    "smart variables": create_start_node("<<declare $v@ = $a + @>>\n{$v@}", "<<declare $a = 1>>"),
    "once blocks": create_start_node("<<once>>\nLine @\n<<endonce>>"),
    "clauses of an if": create_start_node("<<elseif $a == @>>\nLine", "<<if $a < 0>>", "<<endif>>"),
    "lines of a group": create_start_node("=> Line @"),
    "nodes of a group": lambda n: repeat_pattern(
        n, format_node("Start", "Line @", "when: once\n"), ""
    ),
    "cases of an enum": create_start_node("<<case C@>>", "<<enum E>>", "<<endenum>>\n{E.C0}"),
    "commands": create_start_node("<<give Ann @>>"),
    "values in a line": lambda n: format_node("Start", repeat_pattern(n, "{@}", " ")),
    "detours": lambda n: (
        create_start_node("<<detour N@>>")(n) + repeat_pattern(n, format_node("N@", "Line @"), "")
    ),
    "jumps to missing nodes": lambda n: (
        format_node("Start", "") + repeat_pattern(n, format_node("Room@", "<<jump Act@>>"))
    ),
}
for name, script in SCRIPTS.items():

    @register_workload(f"Compile and play {name}", 200)
    def compile_and_play(size, directory, script=script):
        path = write_story(directory, script(size))
        return lambda: [*transcript(Story.load(path))]


@register_workload("Report errors", 200)
def report_errors(size, directory):
    path = write_story(
        directory, create_start_node('<<declare $value@ = 1>>\n{$value@ + "a"} {$valeu@}')(size)
    )

    def load():
        with suppress(YarnError):
            Story.load(path)

    return load


@register_workload("Compile files", 100)
def compile_files(size, directory):
    for number in range(size):
        (directory / f"{number}.yarn").write_text(format_node(f"N{number}", "Line"))
    return lambda: Story.load(directory)


for name in ("nodes", "lines of one node", "variables", "once blocks"):

    @register_workload(f"Save, edit and load {name}", 200)
    def load_edited_story(size, directory, script=SCRIPTS[name]):
        path = write_story(directory, script(size))
        story = Story.load(path)
        [*transcript(story)]
        game = create_dialogue_game(story.play())
        (game).step()

        def save_edit_and_load():
            saved = game.snapshot()
            path.write_text(script(size).replace("---\n", "---\nNew\n"), "utf-8")
            story.reload()
            game.restore(saved)

        return save_edit_and_load


@register_workload("Read and set variables", 200)
def use_variables(size, directory):
    story = Story.load(write_story(directory, SCRIPTS["variables"](size)))

    def add_one_to_each():
        for name in story.variables:
            story.variables[name] += 1

    return add_one_to_each


@register_workload("Reload a script with every line reworded", 200)
def reload_reworded_story(size, directory):
    story = Story.load(
        write_story(directory, format_chain(size, "<<once>>\nAnn: Line @\n<<endonce>>"))
    )
    [*transcript(story)]
    write_story(directory, format_chain(size, "<<once>>\nAnn: Line @ again\n<<endonce>>"))
    return story.reload


@register_workload("Tag lines", 500)
def tag_lines(size, directory):
    path = write_story(directory, SCRIPTS["equal lines"](size))
    return lambda: add_tags([path])


@register_workload("Update and read translation rows", 500)
def update_translations(size, directory):
    path = write_story(directory, create_start_node("Ann: Line @ #line:@")(size))
    Strings([path]).update_tables("ja", None)
    write_story(directory, create_start_node("Ann: Row @ #line:@")(size))
    return lambda: ([*Strings([path]).update_tables("ja", None)], Story.load(path))


def create_novel(size, directory, script):
    write_images(directory, repeat_pattern(size, "who@/calm").split())
    write_story(directory, script)
    return load_novel(directory)


@register_workload("Check a novel of nodes, with 5 characters", 200)
def check_nodes(size, directory):
    body = repeat_pattern(5, "<<enter who@ calm>>\n<<leave who@>>")
    return create_novel(5, directory, format_chain(size, f"{body}\nAnn: Line @")).diagnostics


@register_workload("Check a novel of characters", 20)
def check_characters(size, directory):
    return create_novel(
        size, directory, format_chain(size, "<<enter who@ calm>>\nLine\n<<leave who@>>")
    ).diagnostics


@register_workload("Check a novel of detours", 200)
def check_detours(size, directory):
    script = SCRIPTS["detours"](size).replace("---", "---\n<<enter who0 calm>>\n<<leave who0>>")
    return create_novel(1, directory, script).diagnostics


@register_workload("Check a novel of jumps to missing nodes", 50)
def check_jumps(size, directory):
    return create_novel(0, directory, SCRIPTS["jumps to missing nodes"](size)).diagnostics


@register_workload("Check a novel of missing pictures", 50)
def check_missing(size, directory):
    write_images(directory, repeat_pattern(size, "backgrounds/day@").split())
    return create_novel(0, directory, format_chain(size, "<<background night@>>")).diagnostics


@register_workload("Start a novel of nodes, and play 200 frames", 200)
def play_nodes(size, directory):
    loaded = create_novel(1, directory, format_chain(size, "<<enter who0 calm>>\nAnn: Line @"))
    return lambda: create_frame_runner(loaded.make_game("Start"), 200, "confirm")()


@register_workload("Bring on portraits", 10)
def enter_portraits(size, directory):
    game = create_novel(
        size, directory, create_start_node("<<enter who@ calm>>", last="Line")(size)
    ).make_game("Start")
    return create_frame_runner(game, size, "confirm")
