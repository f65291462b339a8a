"""Scripted play-throughs of the sample games and demos, shared by the generator and the tests.

If a demo's attribute is renamed, rename it here. The recorded values and their keys do not change.
"""

import importlib
import json
import operator
import zlib
from concurrent.futures import ThreadPoolExecutor

import pygame
import pytest

from demos import novel, village
from t2sfsm import TextWindow
from t2sfsm.testing import Harness
from t2sfsm.yarn import staging
from tests.saving.samples import attic, fair, inn, timing, title_world, value_types

SAMPLES_DIRECTORY = inn.HERE
# A release may add rows to these scenes, so their options are not compared.
LIBRARY_MENUS = {"Title", "Card", "PauseScene", "SettingsScene", "LoadScene", "SaveScene"}
LIBRARY_MENUS |= {"TitleScene", "ControlsScene"}
SAMPLE_SETTINGS = {
    "text_speed": 2.0,
    "text_scale": 1.25,
    "auto": True,
    "auto_delay": 2.5,
    "skip_unread": True,
    "music_volume": 0.25,
    "sound_volume": 0.5,
    "voice_volume": 0.75,
    "fullscreen": True,
    "language": "ja",
    "bindings": {"confirm": ["x", "pad_a"]},
    "extra": {"endings": ["bees"]},
}


def normalize_json(value):
    return json.loads(json.dumps(value))


def hash_pixels(image):
    return zlib.crc32(pygame.image.tobytes(image, "RGBA"))


def call_isolated(game_factory, *args):
    """Call `game_factory` on a new thread, where no test module is on the call stack.

    A `Game` counts the modules on its call stack, and their imports, as part of its build.
    """
    with ThreadPoolExecutor() as executor:
        return executor.submit(game_factory, *args).result()


class Scenario(Harness):
    """A game, the input that reaches each of its samples, and the values to compare there."""

    rewind_sample = None
    """The name of a sample whose earlier lines are recorded."""

    def __init__(self, save_directory, *, is_isolated=True):
        """Create the game. Unless `is_isolated`, its build differs from that of its samples."""
        call_factory = operator.call
        if is_isolated:
            call_factory = call_isolated
        super().__init__(self.create_game(call_factory), save_folder=save_directory)

    def create_game(self, call_factory):
        raise NotImplementedError

    def iterate_samples(self):
        """Play the game, and yield a name at each frame to save. Only the generator calls this."""
        raise NotImplementedError

    def play_to_end(self):
        """Resume from any sample, and return the outcome."""
        raise NotImplementedError

    def get_facts(self):
        """Return the values that a load must restore."""
        scene_names = [type(scene).__name__ for scene in self.game.scenes]
        options = self.options
        if scene_names[-1] in LIBRARY_MENUS:
            options = bool(options)
        return {"frame": self.game.frame, "scenes": scene_names, "options": options}

    @property
    def root_scene(self):
        return self.game.scenes[0]

    def get_visible_texts(self):
        windows = [actor for actor in self.game.scene.actors if isinstance(actor, TextWindow)]
        return [window.visible_text for window in windows if window.visible_text]

    def get_backlog(self):
        return [str(text) for _, text in self.game.backlog]

    def is_top_state(self, class_name):
        return type(self.game.machine.top).__name__ == class_name

    def has_recent_line(self, substring):
        return any(substring in line for line in self.get_backlog()[-2:])

    def advance_until(self, predicate, preferred=()):
        """Confirm lines and choose options until `predicate()` is true.

        A menu gets its first option that contains a string of `preferred`, or else its first.
        """
        for _ in range(5000):
            if predicate():
                return
            options = self.options
            if options:
                matches = (option for text in preferred for option in options if text in option)
                self.choose(next(matches, options[0]))
            else:
                self.press("confirm")
        raise AssertionError(f"predicate is false after 5000 inputs:\n{self.tree()}")

    def open_pause_menu(self):
        self.press("pause")
        self.step(3)

    def close_menus(self):
        for _ in range(10):
            if len(self.game.scenes) > 1:
                self.press("cancel")
                self.step(2)

    def rewind_lines(self):
        """Rewind three lines, and return the frame and the latest backlog line at each."""
        lines = []
        for _ in range(3):
            assert self.game.history.back_one_line()
            lines.append([self.game.frame, self.get_backlog()[-1]])
        return lines


class AtticScenario(Scenario):
    def create_game(self, call_factory):
        importlib.reload(attic)
        game, self.keeper, self.pets, self.stranger, self.lurker = call_factory(attic.make_game)
        return game

    def iterate_samples(self):
        self.step()
        self.stranger.anger = 4
        self.step(4)
        yield "loops"
        self.step(2)
        yield "last-turns"
        self.step(12)
        yield "entered"

    def get_facts(self):
        keeper, game = self.keeper, self.game
        values, expected_values = dict(keeper.values), attic.make_values()
        del values["rng"], expected_values["rng"]
        assert repr(values) == repr(expected_values)
        assert keeper.ring[0] is keeper.values and keeper.ring[1] is keeper.ring
        assert keeper.held["global"] == [attic.PICTURE, attic.FONT, attic.MAP]
        assert keeper.held["class"] == [attic.Moth.wings, attic.Moth.font, attic.Moth.home]
        assert keeper.held["field"] == [keeper.picture, keeper.font, keeper.map]
        assert keeper.held["closure"][2] == SAMPLES_DIRECTORY / "closure.map"
        assert keeper.held["asset"][0] is game.assets.image("mira/calm")
        assert keeper.horn is game.assets.sound("sounds/horn")
        assert isinstance(keeper.sound, pygame.Sound)
        assert (keeper.maker, keeper.script) == (attic.Purse, attic.take_stock)
        context = game.context
        fixtures = game, context, context.input, context.audio, game.assets, game.settings
        assert [*map(id, keeper.fixtures)] == [*map(id, fixtures)]
        lodgers = attic.GHOST, self.lurker, attic.Keeper.understudy, self.stranger
        groups = keeper.group, keeper.layers, keeper.single, attic.GHOSTS
        return super().get_facts() | {
            "log": [*keeper.log],
            "held": {
                name: [[*image.get_at((0, 0))], font.point_size, path.name]
                for name, (image, font, path) in keeper.held.items()
            },
            "frames": [[*frame.get_at((0, 0))] for frame in keeper.frames],
            "groups": [
                sorted([sprite.rect.x, *sprite.image.get_at((0, 0))] for sprite in group)
                for group in groups
            ],
            "layers": keeper.layers.layers(),
            "lodgers": [[lodger.anger, lodger in self.root_scene.actors] for lodger in lodgers],
            "pets": [[pet.speak(), pet.call()] for pet in self.pets],
            "own": [keeper.purse.coins, keeper.diary.pages, game.score, game.data],
        }

    def play_to_end(self):
        self.step(30 - self.game.frame)
        return self.get_facts()


class ValueTypesScenario(Scenario):
    def create_game(self, call_factory):
        importlib.reload(value_types)
        game, self.hero = call_factory(value_types.make_game)
        return game

    def iterate_samples(self):
        pygame.display.set_mode((8, 8))  # so that the hero references the display surface
        self.step(5)
        pygame.display.quit()
        yield "modified"

    def get_facts(self):
        hero, module = self.hero, value_types
        assert repr(hero.values) == repr(module.create_values())
        assert type(hero.values["inventory"]) is module.Inventory
        assert hero.high_scores is module.HIGH_SCORES
        assert hero.images["asset"] is self.game.assets.image("mira/calm")
        assert hero.images["painted_asset"] is self.game.assets.image("backgrounds/harbour")
        assert hero.images["subsurface"].get_parent() is hero.images["sheet"]
        assert isinstance(hero.clock, pygame.Clock)
        assert isinstance(hero.screen, pygame.Surface)
        images = hero.images | {
            "small": module.SMALL_IMAGE,
            "large": module.LARGE_IMAGE,
            "minimap": module.MINIMAP,
        }
        return super().get_facts() | {
            "random": [module.WORLD_SEED, module.TILES, hero.starting_gold],
            "globals": [module.SWORD, module.VISITED_ROOMS, module.kill_count],
            "class_attributes": [module.Slime.spawn_count, module.Slime.spawn_log],
            "images": {
                name: [hash_pixels(image), image.get_colorkey(), image.get_alpha()]
                for name, image in images.items()
            },
            "mask": [hero.mask.get_size(), hero.mask.count(), hero.mask.get_at((4, 1))],
            "hero": [hero.bag, hero.slime.area, hero.get_score(), hero.log],
            "story": [hero.story.variables["coins"], self.get_backlog()],
        }

    def play_to_end(self):
        self.step(20)
        self.advance_until(lambda: self.has_recent_line("coins"))
        return self.get_facts() | {"frame": None}


class NumpyScenario(Scenario):
    def create_game(self, call_factory):
        pytest.importorskip("numpy")
        self.module = importlib.import_module("tests.saving.samples.numpy_values")
        importlib.reload(self.module)
        game, self.actor = call_factory(self.module.make_game)
        return game

    def iterate_samples(self):
        self.step(5)
        yield "modified"

    def get_facts(self):
        arrays = self.actor.grid, self.actor.column, self.actor.scalar, self.module.HEIGHT_MAP
        values = [[str(array.dtype), array.tolist()] for array in arrays]
        return super().get_facts() | {"arrays": values}

    def play_to_end(self):
        self.step(10)
        return self.get_facts()


class TimingScenario(Scenario):
    SKIP_FRAME = 40

    def create_game(self, call_factory):
        game, self.units, self.world, self.rocks = call_factory(timing.make_game)
        return game

    def step_to_frame(self, frame):
        while self.game.frame < frame:
            if self.game.frame == self.SKIP_FRAME:
                self.press("skip")
            else:
                self.step()

    def iterate_samples(self):
        self.hold(pygame.K_a)
        self.step()
        self.release(pygame.K_a)
        sample_frames = {
            "sleeping": 12,
            "hit-stop": 23,
            "scaled": 35,
            "skipping": self.SKIP_FRAME + 2,
            "suspended-scene": 65,
            "resumed-scene": 80,
            "popup": 92,
            "replay": 160,
        }
        for name, frame in sample_frames.items():
            self.step_to_frame(frame)
            yield name

    def get_facts(self):
        return super().get_facts() | {
            "log": self.game.data["log"],
            "units": {
                unit.name: [
                    round(unit.x, 4),
                    round(unit.time_scale, 4),
                    unit.machine.is_idle(),
                    len(unit.machine.backgrounds),
                ]
                for unit in self.units
            },
            "time_scale": self.root_scene.time_scale,
            "world": [round(self.world.elapsed, 4), self.world.keys[pygame.K_a]],
            "rocks": [round(rock.rect.x, 3) for rock in self.rocks],
        }

    def play_to_end(self):
        self.step_to_frame(170)
        intermediate_facts = normalize_json(self.get_facts()["units"])
        self.step_to_frame(480)
        return self.get_facts() | {"units_at_frame_170": intermediate_facts}


class FairScenario(Scenario):
    def create_game(self, call_factory):
        game, self.story, self.juggler = call_factory(fair.make_game)
        return game

    def iterate_samples(self):
        self.step(10)
        yield "busy"
        self.run_until(lambda: "ROLL" in "".join(self.get_visible_texts()))
        yield "subclass"
        self.open_pause_menu()
        for label in ("Settings", "Backlog", "Load", "Save"):
            self.choose(label)
            self.step(3)
            yield label.lower()
            self.press("cancel")
            self.step(3)
        self.close_menus()
        self.read()
        yield "menu"
        self.choose("Right")
        self.read()
        self.type("Bo")
        yield "field"
        self.press("confirm")
        self.read()
        yield "ask"
        self.choose("Wheel")
        for name in ("Fade", "CrossFade"):
            self.run_until(lambda name=name: self.is_top_state(name))
            self.step(4)
            yield name.lower()
        self.run_until(lambda: self.options)
        self.choose("Apple")
        self.step(2)
        yield "own-menu"
        self.choose("Resume")
        self.step(6)
        yield "detour"
        self.advance_until(lambda: "queue" in str(self.game.data["log"]))
        self.step(2)
        yield "command"

    def get_facts(self):
        return super().get_facts() | {
            "texts": self.get_visible_texts(),
            "log": [*self.game.data["log"]],
            "juggler": [round(coordinate, 3) for coordinate in self.juggler.rect.center],
            "tickets": self.story.variables["tickets"],
        }

    def play_to_end(self):
        if type(self.game.scene).__name__ not in ("Scene", "Stall"):
            self.close_menus()
        self.advance_until(lambda: self.game.data["over"], ["Resume"])
        return self.get_facts() | {"said": self.get_backlog()}


class TitleWorldScenario(Scenario):
    rewind_sample = "mid-line"

    def create_game(self, call_factory):
        return call_factory(title_world.make_game)

    def iterate_samples(self):
        self.run_until(lambda: self.options)
        yield "title"
        self.choose("Credits")
        self.step(3)
        yield "credits"
        self.close_menus()
        self.choose("New game")
        self.advance_until(lambda: self.has_recent_line("Day 2"))
        self.game.save("1")
        yield "1"
        self.advance_until(lambda: self.has_recent_line("leaving"))
        self.step(5)
        yield "mid-line"
        menu_paths = {
            "controls": ["Settings", "Controls"],
            "confirm-save": ["Save", "1"],
            "confirm-load": ["Load", "1"],
            "confirm-title": ["Title screen"],
            "confirm-quit": ["Quit"],
        }
        for name, labels in menu_paths.items():
            self.open_pause_menu()
            for label in labels:
                self.choose(label)
            self.step(3)
            yield name
            self.close_menus()

    def get_facts(self):
        return super().get_facts() | self.get_world_facts()

    def get_world_facts(self):
        actors = self.root_scene.actors
        villagers = [actor for actor in actors if isinstance(actor, title_world.Villager)]
        return {
            "villagers": [
                [villager.name, round(villager.position.x, 3), villager.gifts]
                for villager in villagers
            ],
            "data": self.game.data,
            "said": self.get_backlog(),
        }

    def play_to_end(self):
        confirmed = None
        if self.options == ["No", "Yes"]:
            self.choose("Yes")
            if not self.game.running:
                return "quit"
            self.step(3)
            confirmed = [self.game.slots.read("1").label, self.get_backlog()[-1:]]
            confirmed.append(type(self.root_scene).__name__)
        self.close_menus()
        self.advance_until(lambda: self.game.data["is_over"], ["New game", "Follow"])
        self.step(40)
        return self.get_world_facts() | {"confirmed": confirmed}


class PlayScenario(Scenario):
    """The game that `t2sfsm play` creates for a single script."""

    is_live = False

    def create_game(self, call_factory):
        return call_factory(
            staging.make_game, [SAMPLES_DIRECTORY / "ferry.yarn"], "Start", None, self.is_live
        )

    @property
    def portraits(self):
        return self.root_scene.find("stage").portraits

    def iterate_samples(self):
        self.run_until(lambda: "ferry" in "".join(self.get_visible_texts()))
        yield "line"
        self.advance_until(lambda: self.portraits["mira"].x > 0.22)
        self.step(10)
        yield "command"
        self.read()
        yield "options"
        self.advance_until(lambda: "Quit" in self.options)
        yield "end"

    def get_facts(self):
        return super().get_facts() | {
            "texts": self.get_visible_texts(),
            "portraits": {name: round(portrait.x, 3) for name, portrait in self.portraits.items()},
            "said": self.get_backlog(),
        }

    def play_to_end(self):
        self.advance_until(lambda: "Quit" in self.options)
        self.choose("Play again")
        self.read()
        return {"said": self.get_backlog(), "options": self.options, "portraits": [*self.portraits]}


class LivePlayScenario(PlayScenario):
    is_live = True


class LighthouseScenario(PlayScenario):
    """A novel with a `novel.toml`, a translation and every kind of window."""

    rewind_sample = "timed-choice"

    def create_game(self, call_factory):
        lighthouse = staging.load_novel(SAMPLES_DIRECTORY / "lighthouse")
        self.story = lighthouse.story
        return call_factory(lighthouse.make_game)

    def iterate_samples(self):
        self.choose("New game")
        self.run_until(lambda: self.has_recent_line("Chapter"))
        self.step(4)
        yield "card"
        self.read()
        self.type("Sam")
        yield "name-field"
        self.advance_until(lambda: self.has_recent_line("cans of oil"))
        self.step(4)
        yield "page"
        self.game.settings.skip_unread = True
        self.advance_until(lambda: self.portraits["mira"].x > 0.22)
        self.step(5)
        yield "skippable-command"
        self.read()
        self.step(30)
        yield "timed-choice"

    def get_facts(self):
        variables = {name: self.story.variables[name] for name in ("name", "oil", "has_lit")}
        return super().get_facts() | {"variables": variables}

    def play_to_end(self):
        self.advance_until(lambda: "Light it." in self.options, ["New game"])
        frame_count = self.run_until(lambda: not self.options)
        self.run_until(lambda: self.has_recent_line("left"))
        backlog = self.get_backlog()
        self.game.settings.language = "ja"
        self.step()
        return {"timeout_frames": frame_count, "said": backlog, "translated": self.get_backlog()}


class DemoScenario(Scenario):
    """A demo's facts exclude sizes, positions and pagination, which a new style would change."""

    def get_facts(self):
        return super().get_facts() | {"said": self.get_backlog()[-2:]}


class NovelScenario(DemoScenario):
    CHOICES = ("New game", "Twelve", "needs a ticket", "Count", "Sit with Odile", "never your job")
    CHOICES += ("Catch the hive", "bylaw nine")
    rewind_sample = "stage-command"

    def create_game(self, call_factory):
        game = call_factory(novel.make_game)
        game.context.rng.seed(1)
        return game

    def iterate_samples(self):
        self.run_until(lambda: self.options)
        yield "title"
        self.choose("New game")
        self.run_until(lambda: self.get_backlog())
        self.advance_until(lambda: self.has_recent_line("Form 12"))
        self.step(12)
        yield "mid-line"
        self.read()
        self.type("Sam")
        yield "name-field"
        self.press("confirm")
        self.choose("Twelve")
        yield "replay"
        self.advance_until(lambda: self.root_scene.find("stage").portraits["bram"].x > 0.5)
        self.step(8)
        yield "stage-command"
        self.advance_until(lambda: self.has_recent_line("it is Thursday"), self.CHOICES)
        self.open_pause_menu()
        yield "pause-menu"
        self.close_menus()
        self.advance_until(lambda: "Catch the hive" in str(self.options), self.CHOICES)
        self.step(90)
        yield "timed-choice"

    def get_facts(self):
        facts = super().get_facts()
        # Format 1 recorded the story's scene as Journey. A new game uses a Scene.
        facts["scenes"] = [{"Scene": "Journey"}.get(name, name) for name in facts["scenes"]]
        facts["stage"] = None
        if self.root_scene.can_save:
            stage = self.root_scene.find("stage")
            facts["stage"] = [stage.weather, [*stage.portraits]]
        return facts

    def play_to_end(self):
        self.close_menus()
        if "Catch the hive" in str(self.options):
            self.choose("(no answer)")
        self.advance_until(
            lambda: "One of three endings" in str(self.transcript[-1:]), self.CHOICES
        )
        return {
            "choices": [
                line.replace("New game", "Begin")  # the label that format 1 recorded
                for line in self.transcript
                if line.startswith("->")
            ],
            "named": [line for line in self.get_backlog() if "Sam" in line or "Robin" in line][-1:],
            "ending": self.transcript[-1].splitlines()[0],
        }


class VillageScenario(DemoScenario):
    rewind_sample = "cutscene"

    def create_game(self, call_factory):
        return call_factory(village.make_game)

    def is_exploring(self):
        return self.is_top_state("Village") and bool(self.root_scene.errand.visible_text)

    def walk_to(self, get_target, should_stop=lambda: False):
        pressed = set()
        for _ in range(1000):
            x, y = get_target() - self.root_scene.pip.position
            directions = {"left": x < -3, "right": x > 3, "up": y < -3, "down": y > 3}
            required = {action for action, is_required in directions.items() if is_required}
            if should_stop():
                required = set()
            for action in sorted(pressed - required):
                self.release(action)
            for action in sorted(required - pressed):
                self.hold(action)
            pressed = required
            if not pressed:
                return
            self.step()
        raise AssertionError(f"{get_target()} is not reached after 1000 frames:\n{self.tree()}")

    def talk_to(self, figure):
        def is_near():
            distance = figure.position.distance_to(self.root_scene.pip.position)
            return distance < 55 and self.root_scene.find_talk_target() is figure

        self.walk_to(lambda: figure.position, is_near)
        self.press("confirm")

    def iterate_samples(self):
        self.run_until(lambda: self.options)
        yield "title"
        self.advance_until(lambda: self.has_recent_line("On Monday"), ["New game"])
        self.step(9)
        yield "mid-line"
        self.advance_until(self.is_exploring)
        yield "replay"
        self.hold("down")
        self.step(12)
        yield "walking"
        self.release("down")
        self.open_pause_menu()
        yield "pause-menu"
        self.close_menus()
        self.talk_to(self.root_scene.baker)
        self.advance_until(lambda: self.has_recent_line("Come along"))
        self.advance_until(lambda: not self.root_scene.baker.bubble.lines)
        self.step(10)
        yield "cutscene"
        self.advance_until(self.is_exploring)
        self.walk_to(lambda: (540, 348))
        self.talk_to(self.root_scene.knight)
        self.advance_until(lambda: self.options)
        self.choose("Block")
        self.advance_until(lambda: self.options)
        yield "duel-menu"
        self.choose("Nibble")
        self.advance_until(lambda: self.options)
        self.choose("Swing")
        self.step(5)
        yield "duel-blow"

    def get_facts(self):
        hearts = None
        if self.is_top_state("Duel"):
            hearts = [self.game.scene.pip.hearts, self.game.scene.knight.hearts]
        return super().get_facts() | {"hearts": hearts}

    def play_to_end(self):
        """Play to the next objective without walking, so that a release may change the map."""
        if self.is_top_state("PauseScene"):
            self.close_menus()
        self.advance_until(self.is_exploring, ["New game", "Swing"])
        return {"said": self.get_backlog()[-3:], "errand": " ".join(self.root_scene.errand.lines)}


SCENARIOS = {
    "attic": AtticScenario,
    "value-types": ValueTypesScenario,
    "numpy": NumpyScenario,
    "timing": TimingScenario,
    "fair": FairScenario,
    "title-world": TitleWorldScenario,
    "play": PlayScenario,
    "play-live": LivePlayScenario,
    "lighthouse": LighthouseScenario,
    "novel": NovelScenario,
    "village": VillageScenario,
}
