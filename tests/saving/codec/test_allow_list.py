"""An edited save with a valid checksum can refer only to user code and allowed values."""

import json
import sys
import threading
from contextlib import suppress
from enum import Enum
from inspect import isfunction

import pygame
import pytest

from t2sfsm import Actor, Game, SaveError, Scene, Tween, saveable
from t2sfsm.dialogue import SettingsScene
from t2sfsm.saving.codec.envelope import encode_envelope
from t2sfsm.testing import Harness


class Mood(Enum):
    HAPPY = 1

    @classmethod
    def _get_first(cls):
        return cls.HAPPY


PRIVATE_METHOD = next(
    name
    for name, member in vars(SettingsScene).items()
    if isfunction(member) and name.startswith("_") and not name.endswith("__")
)


class Options(SettingsScene):
    def _refresh(self):
        pass


@saveable
class Slide(Tween):
    pass


def append_blocks(game, *blocks):
    body = json.loads(game.snapshot())["body"]
    first_index = sum(block.get("count") or len(block["sizes"]) for block in body["blocks"])
    for type_name, *values in blocks:
        values = [[first_index] if value is ... else value for value in values]
        body["blocks"].append({"type": type_name, "sizes": [len(values)], "values": values})
    return encode_envelope("snapshot", body)


@pytest.mark.parametrize(
    ("attribute", "to"),
    [("save_folder.path", "elsewhere"), ("assets.folder", "/"), ("settings.text_speed", 9)],
)
def test_loaded_tween_cannot_set_attributes_of_game_parts(tmp_path, attribute, to):
    source_game, game = Game(Scene()), Game(Scene(), save_folder=tmp_path)
    source_game.step()
    tween = Tween(attribute, to, 0)
    tween._elapsed, tween._start = 0.0, 0  # as if it had started from a number
    source_game.machine.push(tween)
    game.restore(source_game.snapshot())
    with suppress(TypeError, ValueError):
        game.step()
    assert (game.slots.directory, game.assets.folder.name) == (tmp_path, "assets")
    assert game.settings.text_speed == 1


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        (
            ("reference", "named", "test_allow_list.encode_envelope"),
            "does not know",
        ),  # it is only imported
        (("reference", "named", "test_allow_list.json.loads"), "does not know"),
        (("function", "os", "system", 0, "0", False, None, None), "does not have"),
        (("function", "test_allow_list", "<module>", 0, "0", False, None, None), "does not have"),
    ],
)
def test_restore_rejects_names_outside_user_code(block, cause):
    game = Game(Scene())
    with pytest.raises(SaveError, match=cause):
        game.restore(append_blocks(game, block))


def test_restore_does_not_import_unrelated_module():
    game = Game(Scene())
    game.restore(
        encode_envelope("snapshot", json.loads(game.snapshot())["body"] | {"modules": ["this"]})
    )
    assert "this" not in sys.modules


def test_restore_accepts_ordinary_tweens():
    actor = Actor()
    actor._glow, actor.color, actor.rect = 0, pygame.Color("black"), pygame.Rect()
    actor.machine.push_all(
        [Tween("_glow", 1, 0.05), Tween("color", "red", 0.05), Slide("rect.center", (3, 4), 0.05)]
    )
    Harness(actor).check_saves(12)
    assert (actor._glow, actor.color, actor.rect.center) == (1, pygame.Color("red"), (3, 4))


@pytest.mark.parametrize(
    ("target", "method"),
    [
        (("named", "enum.Enum"), "_convert_"),  # it writes to the globals of any module
        (("named", "test_allow_list.Mood"), "_create_"),
        (("named", "t2sfsm.SettingsScene"), "change"),  # unbound, so on any `self`
        (("fixture", "game"), "_become"),
        (("fixture", "game"), "set_player_state"),
        (("fixture", "assets"), "open"),
        (("fixture", "assets"), "open_font"),
    ],
)
def test_restore_rejects_private_library_methods(target, method):
    game = Game(Scene())
    with pytest.raises(SaveError, match="needs a method"):
        game.restore(append_blocks(game, ("reference", *target), ("method", ..., method)))


def test_snapshot_rejects_methods_that_restore_would_reject():
    game = Game(Scene())
    for value in (getattr(Options(), PRIVATE_METHOD), game.run):
        game.data = value
        with pytest.raises(SaveError, match=r"game\.data"):
            game.snapshot()


def test_snapshot_saves_private_user_methods():
    game = Game(Scene())
    game.step()
    game.data = [Options()._refresh, Mood._get_first, game.save, game.audio.play]
    game.restore(game.snapshot())
    assert game.data[0].__func__ is Options._refresh
    assert game.data[1:] == [Mood._get_first, game.save, game.audio.play]


def test_field_cannot_shadow_private_library_method():
    source_game = Game(Scene())
    source_game.data = Options()
    setattr(source_game.data, PRIVATE_METHOD, dict)
    with pytest.raises(SaveError, match="hides a method"):
        source_game.snapshot()
    delattr(source_game.data, PRIVATE_METHOD)
    source_game.data.extra_field = dict
    body = json.loads(
        source_game.snapshot().replace(b'"extra_field"]', f'"{PRIVATE_METHOD}"]'.encode())
    )["body"]
    with pytest.raises(SaveError, match="hides a method"):
        Game(Scene()).restore(encode_envelope("snapshot", body))


class Job(threading.Thread):
    """A user class whose base belongs to another package."""


@pytest.mark.parametrize("name", ["test_allow_list.Job", "threading.Thread", "x.Thread"])
def test_restore_rejects_instances_of_foreign_classes_and_their_subclasses(name):
    game = Game(Scene())
    body = json.loads(game.snapshot())["body"]
    body["blocks"].append({"type": name, "fields": ["_target"], "count": 1, "values": [None]})
    with pytest.raises(SaveError, match=r"no longer a saveable class|does not know"):
        game.restore(encode_envelope("snapshot", body))
