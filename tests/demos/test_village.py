"""The village demo, played as a player would. T2SFSM_THOROUGH=1 makes the long checks complete."""

import ast
import os
import subprocess
import sys
import zlib
from functools import cache
from itertools import pairwise
from pathlib import Path
from random import Random

import pygame
import pytest

from demos.village import make_game
from demos.village.duel import Duel
from demos.village.plot import Card
from demos.village.town import WALLS, Village
from demos.village.words import JAPANESE
from t2sfsm import TextWindow
from t2sfsm.dialogue import TitleScene
from t2sfsm.game import word
from t2sfsm.testing import Harness

ROOT = Path(__file__).parents[2]
THOROUGH = os.environ.get("T2SFSM_THOROUGH") == "1"
SWING, BLOCK, NIBBLE = range(3)


class Player(Harness):
    """Calls `after_frame` after each frame that it plays."""

    def __init__(self, language="en", after_frame=lambda player: None):
        super().__init__(make_game())
        self.game.settings.language = language
        self.after_frame = after_frame

    def step(self, frames=1):
        for _ in range(frames):
            super().step()
            self.after_frame(self)

    @property
    def scene(self):
        return self.game.scene

    def is_in(self, kind):
        return isinstance(self.game.machine.top, kind)

    def is_exploring(self):
        return self.is_in(Village) and self.scene.errand.visible_text

    def is_catch_prompted(self):
        return "Enter" in self.scene.pip.bubble.visible_text

    def advance_until(self, until):
        """Step through cutscenes, and confirm each line that waits."""
        for _ in range(3000):
            if until():
                return
            windows = [actor for actor in self.scene.actors if isinstance(actor, TextWindow)]
            if any(window.passage and window.passage.awaits_confirm for window in windows):
                self.press("confirm")
            else:
                self.step()
        pytest.fail(self.tree())

    def walk_towards(self, get_target, until):
        pressed = set()
        for _ in range(1000):
            x, y = get_target() - self.scene.pip.position
            directions = {"left": x < -3, "right": x > 3, "up": y < -3, "down": y > 3}
            required = {action for action, is_required in directions.items() if is_required}
            if until():
                required = set()
            for action in sorted(pressed - required):
                self.release(action)
            for action in sorted(required - pressed):
                self.hold(action)
            pressed = required
            if not pressed:
                return
            self.step()
        pytest.fail(f"Pip is stuck at {self.scene.pip.position}")

    def walk_to(self, *points):
        for point in points:
            self.walk_towards(lambda point=point: point, until=lambda: False)

    def talk_to(self, name):
        """`name` is an attribute of the village, as a load may recreate its actors."""

        def target():
            return getattr(self.scene, name)

        def is_near():
            distance = target().position.distance_to(self.scene.pip.position)
            return distance < 55 and self.scene.find_talk_target() is target()

        self.walk_towards(lambda: target().position, until=is_near)
        self.press("confirm")

    def chat_with(self, name):
        self.talk_to(name)
        self.advance_until(self.is_exploring)

    def start_game(self):
        if self.is_in(Card):
            self.press("confirm")
        else:
            self.choose(word("New game", self.game.settings.language))
        self.advance_until(self.is_exploring)
        return self

    def take_loaf(self, catch=True):
        self.talk_to("baker")
        self.advance_until(self.is_catch_prompted)
        if catch:
            self.press("confirm")
        self.advance_until(self.is_exploring)
        return self

    def challenge(self):
        self.walk_to((540, 348))
        self.talk_to("knight")
        self.advance_until(lambda: self.options)
        return self

    def fight(self, *moves):
        for move in moves:
            for action in ["down"] * move + ["confirm"]:
                self.press(action)
            self.advance_until(lambda: self.options or self.is_exploring())

    def play_through(self):
        self.start_game().chat_with("child")
        self.take_loaf().challenge().fight(BLOCK, NIBBLE, SWING, SWING, SWING)
        self.walk_to((830, 340))
        self.talk_to("tower")
        self.advance_until(lambda: self.is_in(Card))
        self.step(5)
        return self


@cache
def capture_duel_snapshot():
    return Player().start_game().take_loaf().challenge().game.snapshot()


def create_duel_player():
    player = Player()
    player.game.restore(capture_duel_snapshot())
    return player


def hash_pixels(game):
    return zlib.crc32(game.screenshot().get_buffer())


@pytest.mark.parametrize(
    ("language", "text_scale", "heading", "last_line"),
    [
        ("en", 1, "The End", "Wren: Zzz…"),
        pytest.param("ja", 1.5, "おしまい", "レン: すやすや……", marks=pytest.mark.slow),
    ],
)
def test_story_plays_to_end_and_restarts(language, text_scale, heading, last_line):
    def assert_no_wall_overlap(player):
        if player.is_in(Village):
            for person in (player.scene.pip, *player.scene.neighbours):
                assert not any(wall.collidepoint(person.feet.center) for wall in WALLS), person

    player = Player(language, assert_no_wall_overlap)
    player.game.settings.text_scale = text_scale
    player.play_through()
    assert player.scene.heading.lines[0] == heading
    assert last_line in player.transcript
    expected_sounds = [
        "music/village",
        "music/village",
        "music/battle",
        "music/village",
        "sounds/win",
        "sounds/bell",
    ]
    assert [name for name in player.game.audio.played if name in expected_sounds] == expected_sounds
    assert player.start_game().scene.pip.position == (426, 240)


def test_villager_resumes_patrol_after_conversation():
    def record_pose(player):
        if player.is_in(Village):
            child = player.scene.child
            player.poses.append((*child.position, child.row, child.column))

    talker, idler = Player(after_frame=record_pose), Player(after_frame=record_pose)
    talker.poses, idler.poses = [], []
    talker.start_game().talk_to("child")
    stopped = len(talker.poses)
    talker.step(200)
    talker.advance_until(talker.is_exploring)
    resumed = len(talker.poses)
    talker.step(300)
    idler.start_game().step(stopped + 300)

    assert "Wren: No supper means no bedtime!" in talker.transcript
    assert len({pose[:2] for pose in talker.poses[stopped:resumed]}) == 1
    assert talker.poses[resumed:] == idler.poses[stopped : stopped + 300]


def test_closing_press_does_not_reopen_sign():
    player = Player().start_game()
    player.walk_to((500, 330))
    player.chat_with("sign")
    player.step(30)
    assert sum("BRIDGE CLOSED" in line for line in player.transcript) == 1


def test_movement_keys_are_ignored_in_conversation():
    player = Player().start_game()
    player.talk_to("baker")
    before = player.scene.pip.position
    player.hold("right")
    player.step(30)
    assert player.scene.pip.position == before


@pytest.mark.parametrize("y", [240, 334, 362, 500])
def test_walls_block_far_bank(y):
    player = Player().start_game()
    player.walk_to((480, 260), (480, y))
    player.hold("right")
    player.step(150)
    assert 480 < player.scene.pip.position.x < player.scene.knight.position.x


def test_cutscene_moves_two_actors_in_parallel():
    positions = []
    player = Player().start_game()
    player.talk_to("baker")
    player.after_frame = lambda p: positions.append((p.scene.pip.position, p.scene.baker.position))
    player.advance_until(player.is_catch_prompted)
    assert sum(a[0] != b[0] and a[1] != b[1] for a, b in pairwise(positions)) > 10


@pytest.mark.parametrize(("catch", "hearts"), [(True, 3), (False, 2)])
def test_missed_catch_costs_one_heart(catch, hearts):
    player = Player().start_game().take_loaf(catch).challenge()
    assert player.scene.pip.hearts == hearts


def test_skip_stops_at_prompt_and_gives_same_result():
    watcher, skipper = Player().start_game().take_loaf(), Player().start_game()
    skipper.talk_to("baker")
    skipper.step()
    skipper.press("skip")
    assert skipper.run_until(skipper.is_catch_prompted) < 30
    skipper.press("confirm")
    skipper.press("skip")
    assert skipper.run_until(skipper.is_exploring) < 30
    assert [*skipper.game.backlog] == [*watcher.game.backlog]
    assert skipper.scene.pip.position == watcher.scene.pip.position
    assert skipper.challenge().scene.pip.hearts == 3


def test_hit_freezes_fighters():
    def count_frames_at_full_lunge(move):
        player, positions = create_duel_player(), []
        player.after_frame = lambda p: positions.append(p.scene.knight.position.x)
        player.fight(move)
        return positions.count(min(positions))

    assert count_frames_at_full_lunge(SWING) - count_frames_at_full_lunge(BLOCK) in (9, 10)


def test_hints_show_rebound_keys():
    player = Player().start_game()
    player.game.controls.rebind("confirm", "k")
    player.step(2)
    assert "K Talk" in player.scene.keys.visible_text


def test_knight_repeats_move_sequence():
    player = create_duel_player()
    player.fight(*[BLOCK] * 12)
    reports = [line.split()[2] for line in player.transcript if line.startswith("Sir Oswin ")]
    assert reports == ["attacks!", "guards.", "waits.", "attacks!", "attacks!", "guards."] * 2


def test_lost_duel_can_be_retried():
    player = create_duel_player()
    player.fight(SWING, SWING, SWING, SWING)
    assert player.scene.errand.visible_text == "Read the sign, then try the knight again"
    player.challenge()
    assert (player.scene.pip.hearts, player.scene.knight.hearts) == (3, 4)


def test_pause_freezes_village_and_applies_language():
    player = Player().start_game()
    village = player.scene
    player.talk_to("baker")
    player.press("pause")
    child = village.child.position
    player.choose("Settings")
    player.choose("Language")
    player.press("cancel")
    player.step(100)
    assert village.child.position == child
    player.choose("つづける")
    player.step(30)
    assert village.baker.bubble.speaker == "マルタ"
    assert village.baker.bubble.visible_text.startswith("もう三日も")
    assert "次へ" in village.keys.visible_text


def test_quick_save_is_ignored_on_title_screen():
    player = Player()
    player.step(100)
    player.press("quick_save")
    assert player.game.notice.text == ""
    player.start_game().press("quick_save")
    assert player.game.notice.text == "Saved"


def test_continue_resumes_after_return_to_title():
    player = Player()
    player.step(100)
    assert player.options == ["New game", "Load", "Settings", "Quit"]
    player.start_game().press("pause")
    player.choose("Title screen")
    player.choose("Yes")
    assert isinstance(player.scene, TitleScene)
    player.choose("Continue")
    player.step()
    assert player.is_exploring()
    assert not player.game.pixel_art  # which would leave it small in a window of 1920 by 1080


@pytest.mark.parametrize("row", ["Quit", "Settings"])
def test_quit_from_menu_saves_duel(row):
    first = create_duel_player()
    first.press("pause")
    first.choose(row)
    if row == "Quit":
        first.choose("Yes")
    else:
        first.send(pygame.Event(pygame.QUIT))
    first.game.close()
    player = Player()
    player.game.save_folder.move_to(first.game.save_folder.path)
    player.step(100)
    player.choose("Continue")
    assert [type(scene) for scene in player.game.scenes] == [Village, Duel]
    player.choose("Block")


def test_duel_text_fits_at_largest_scale():
    player = create_duel_player()
    player.game.settings.text_scale = 1.5
    menu, report = player.scene.menu, player.scene.report
    for language, end in [("en", "sign says."), ("ja", "動く。")]:
        player.game.settings.language = language
        player.step(3)
        assert len(menu.passage.prompt.get_layout(menu).rows) == 3
        assert report.visible_text.endswith(end)


def test_rewind_hint_shows_only_in_dialogue():
    player = Player().start_game()
    player.step()
    assert "Back a line" not in player.scene.keys.visible_text
    player.talk_to("baker")
    player.step()
    assert "Back a line" in player.scene.keys.visible_text


def test_goal_marker_does_not_cover_tower():
    village = Player().start_game().scene
    village.goal_marker.target = village.tower
    surface = pygame.Surface((960, 600), pygame.SRCALPHA)
    village.goal_marker.draw(surface)
    assert 0 < surface.get_bounding_rect().bottom < village.tower.rect.top + 70


def test_japanese_table_matches_source_strings():
    texts = set()
    for path in (ROOT / "demos" / "village").glob("*.py"):
        nodes = [*ast.walk(ast.parse(path.read_bytes()))]
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings)
        texts |= {value for value in constants if isinstance(value, str)}
    assert {text for text in texts if " " in text} - JAPANESE.keys() == {"The Supper Bell"}
    assert JAPANESE.keys() <= texts


@pytest.mark.slow
def test_repeated_reloads_give_same_pixels():
    interval = 1 if THOROUGH else 23
    hashes = {}

    def record_hash(player):
        if player.game.frame % interval == 0:
            hashes[player.game.frame] = hash_pixels(player.game)

    def reload_and_compare(player):
        if player.game.frame % interval == 0:
            player.game.restore(player.game.snapshot())
            assert hash_pixels(player.game) == hashes[player.game.frame], player.game.frame

    reference = Player(after_frame=record_hash).play_through()
    reloaded = Player(after_frame=reload_and_compare).play_through()
    assert (reloaded.game.frame, reloaded.transcript) == (
        reference.game.frame,
        reference.transcript,
    )


LOAD_PROGRAM = """
import pathlib, sys, zlib
from demos.village import make_game
for path in sys.argv[1:]:
    game = make_game()
    game.restore(pathlib.Path(path).read_bytes())
    for _ in range(20):
        game.step()
    print(zlib.crc32(game.screenshot().get_buffer()))
"""


@pytest.mark.slow
def test_saves_load_in_new_process_with_other_hash_seed(tmp_path):
    saves = {}

    def save(player):
        if player.game.frame % (20 if THOROUGH else 400) == 0:
            saves[tmp_path / f"{player.game.frame}.json"] = player.game.snapshot()

    player = Player(after_frame=save).play_through()
    expected = []
    for path, data in saves.items():
        path.write_bytes(data)
        player.game.restore(data)
        for _ in range(20):
            player.game.step()
        expected.append(str(hash_pixels(player.game)))
    environment = os.environ | {
        "PYTHONHASHSEED": "4321",
        "PYGAME_HIDE_SUPPORT_PROMPT": "1",
        "T2SFSM_SAVE_FOLDER": str(tmp_path),
    }
    command = [sys.executable, "-c", LOAD_PROGRAM, *saves]
    output = subprocess.check_output(command, cwd=ROOT, env=environment, text=True)
    assert output.split() == expected


@pytest.mark.slow
def test_random_input_with_saves_loads_and_rewinds_raises_nothing():
    rng, saves, scene_types = Random(0), [], set()

    def save(player):  # The random input then reaches interval part of the story.
        if player.game.frame % 100 == 0:
            saves.append(player.game.snapshot())

    player = Player(after_frame=save).play_through()
    game, player.after_frame = player.game, lambda player: None
    actions = ["confirm"] * 12 + [
        "cancel",
        "pause",
        "rewind",
        "backlog",
        "hide",
        "auto",
        "up",
        "down",
    ]
    for frame in range(36_000 if THOROUGH else 1500):
        roll = rng.random()
        if roll < 0.006:
            game.restore(rng.choice(saves))
        elif roll < 0.009:
            saves.append(game.snapshot())
        elif roll < 0.013:
            game.history.go_to(rng.choice(game.history.frames))
        elif roll < 0.015:
            game.settings.language = rng.choice(["en", "ja"])
        elif roll < 0.08:
            key = rng.choice(["left", "right", "up", "down", "skip"])
            rng.choice([player.hold, player.release])(key)
        if roll > 0.997:
            player.press(rng.choice(["quick_save", "quick_load"]))
        elif roll > 0.99:
            player.click((rng.randrange(960), rng.randrange(600)))
        elif roll > 0.87:
            player.press(rng.choice(actions))
        else:
            player.step()
        if THOROUGH or frame % 20 == 0:
            game.screenshot()
        scene_types.add(type(game.scene))
    assert {Village, Duel} <= scene_types
