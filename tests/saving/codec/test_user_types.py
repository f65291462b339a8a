"""User classes, subclasses of built-in types, iterators and runtime resources."""

import contextlib
import itertools
import shutil
import weakref
from array import array
from collections import OrderedDict, UserDict, defaultdict, deque
from functools import cached_property
from pathlib import Path
from random import Random

import pygame
import pytest

from t2sfsm import Game, SaveError, Scene
from t2sfsm.saving import first_difference

NO_TARGET = sentinel("NO_TARGET")


def round_trip(value):
    """Save `value`, and return it as loaded into another game."""
    source, target = Game(Scene()), Game(Scene())
    source.step()
    source.data = value
    snapshot = source.snapshot()
    target.restore(snapshot)
    assert first_difference(snapshot, target.snapshot()) is None
    return target.data


class Labelled:
    def __init__(self, *args):
        raise AssertionError("a load must not call __init__")

    def append(self, *args):
        raise AssertionError("a load must not call an overridden method")

    clear = update = __setitem__ = append

    def after_load(self):
        self.was_loaded = True


def create_subclass_instance(base, *arguments):
    cls = globals()[f"Labelled{base.__name__}"]
    instance = base.__new__(cls, *arguments)
    if base.__init__ is not object.__init__:
        base.__init__(instance, *arguments)
    instance.label, instance.was_loaded = ["a"], True
    return instance


SUBCLASS_CASES = [
    (list, [1, [2]]),
    (dict, {(1, 2): 3}),
    (set, {1, 2}),
    (deque, [1, 2], 5),
    (defaultdict, list),
    (bytearray, b"ab"),
    (tuple, (1, [2])),
    (frozenset, {1}),
    (frozendict, {"a": 1}),
    (str, "text"),
    (int, 7),
    (float, "inf"),
    (bytes, b"\xff"),
    (pygame.Vector2, 1, 2),
    (pygame.Rect, 1, 2, 3, 4),
]
for _base, *_ in SUBCLASS_CASES:
    _name = f"Labelled{_base.__name__}"
    globals()[_name] = type(_name, (Labelled, _base), {})


@pytest.mark.parametrize("case", SUBCLASS_CASES, ids=lambda case: case[0].__name__)
def test_builtin_subclass_keeps_type_contents_and_attributes(case):
    instance = create_subclass_instance(*case)
    loaded = round_trip(instance)
    assert type(loaded) is type(instance) and vars(loaded) == vars(instance)
    assert repr(loaded) == repr(instance)


class Inventory(OrderedDict):
    rebuilt = ("count",)

    def after_load(self):
        self.count = len(self)

    @cached_property
    def lock(self):
        return (item for item in self)


def test_builtin_subclass_loads_in_place_and_rebuilds_fields():
    game = Game(Scene())
    inventory = game.data = Inventory(sword=1, key=2)
    inventory.owner = inventory
    game.step()
    assert inventory.lock
    snapshot = game.snapshot()
    inventory.move_to_end("sword")
    inventory.is_cursed = True
    game.restore(snapshot)
    assert game.data is inventory and [*inventory] == ["sword", "key"]
    assert vars(inventory) == {"owner": inventory, "count": 2}


class Tile(pygame.Surface):
    def __init__(self, color, *surface_arguments):
        super().__init__((5, 3), *surface_arguments)
        self.fill(color)
        self.health = 3


@pytest.mark.parametrize("surface_arguments", [(), (pygame.SRCALPHA, 32), (0, 8)], ids=repr)
def test_surface_subclass_keeps_type_pixels_and_attributes(surface_arguments):
    tile = Tile("red", *surface_arguments)
    tile.set_colorkey("blue")
    loaded, duplicate = round_trip([tile, Tile("red", *surface_arguments)])
    assert (type(loaded), loaded.health, loaded.get_colorkey()) == (Tile, 3, tile.get_colorkey())
    assert loaded.get_buffer().raw == tile.get_buffer().raw and loaded is not duplicate


def test_startup_surface_subclass_loads_in_place():
    game = Game(Scene())
    tile = game.data = Tile("red")
    snapshot = game.snapshot()
    tile.fill("blue")
    tile.health = 0
    game.restore(snapshot)
    assert game.data is tile and (tile.health, tile.get_at((0, 0))) == (3, pygame.Color("red"))


class Dice(Random):
    sides = 6


class Flags(UserDict):
    pass


def test_subclasses_of_random_and_userdict_round_trip():
    dice, flags = round_trip([Dice(1), Flags(a=1)])
    assert (type(dice), dice.random(), type(flags), flags) == (
        Dice,
        Dice(1).random(),
        Flags,
        {"a": 1},
    )


def test_sentinels_keep_identity():
    local_sentinel = sentinel("LOCAL")
    first, second, third = round_trip([NO_TARGET, local_sentinel, local_sentinel])
    assert first is NO_TARGET and second is third and repr(second) == "LOCAL"


def test_template_string_round_trips():
    items = ["sword"]
    template, loaded_items = round_trip([t"Got {items!r:>9}{1}.", items])
    assert template.strings == ("Got ", "", ".") and template.values[0] is loaded_items
    assert repr(template.interpolations[0]) == "Interpolation(['sword'], 'items', 'r', '>9')"


def test_pygame_event_and_key_state_round_trip():
    pygame.display.init()
    event = pygame.Event(pygame.KEYDOWN, key=pygame.K_a, pos=(1, 2))
    keys = pygame.key.ScancodeWrapper(code == pygame.KSCAN_A for code in range(512))
    loaded_event, loaded_keys = round_trip([event, keys])
    assert loaded_event == event and loaded_keys[pygame.K_a] and not loaded_keys[pygame.K_b]


def test_array_and_user_dict_round_trip():
    values = [array("h", [1, -2]), UserDict(a=1)]
    assert repr(round_trip(values)) == repr(values)


def test_weak_reference_refers_to_loaded_object():
    target = Flags()
    target, live, dead = round_trip([target, weakref.ref(target), weakref.ref(Flags())])
    assert live() is target and dead() is None


def test_contextlib_managers_round_trip():
    suppressor, null_context = round_trip(
        [contextlib.suppress(KeyError), contextlib.nullcontext(1)]
    )
    with suppressor, null_context as value:
        raise KeyError
    assert value == 1


def double(number):
    return 2 * number


ITERATORS = {
    "cycle": lambda: itertools.cycle([1, 2, 3]),
    "empty cycle": lambda: itertools.cycle([]),
    "repeat": lambda: itertools.repeat("a"),
    "finite repeat": lambda: itertools.repeat("a", 3),
    "count": lambda: itertools.count(1, 0.5),
    "map": lambda: map(double, itertools.count()),
    "filter": lambda: filter(None, itertools.cycle([0, 1, 2])),
}


@pytest.mark.parametrize("position", [0, 2, 3, 4, 8])
@pytest.mark.parametrize("name", ITERATORS)
def test_iterator_resumes_at_same_item(name, position):
    iterator, reference = ITERATORS[name](), ITERATORS[name]()
    deque(itertools.islice(iterator, position))
    loaded = round_trip(iterator)
    expected = [*itertools.islice(reference, position, position + 7)]
    assert [*itertools.islice(loaded, 7)] == [*itertools.islice(iterator, 7)] == expected


@pytest.fixture
def mixer():
    pygame.mixer.quit()
    pygame.mixer.init(22050, -16, 1, allowedchanges=0)
    yield
    pygame.mixer.quit()


def test_runtime_sounds_share_samples_in_snapshot(mixer):
    samples = Random(1).randbytes(40_000)
    game = Game(Scene())
    game.step()
    game.data = [pygame.Sound(buffer=samples) for _ in range(20)]
    game.data[0].set_volume(0.5)
    snapshot = game.snapshot()
    game.restore(snapshot)
    assert len(snapshot) < 4 * len(samples) + len(Game(Scene()).snapshot())
    assert [sound.get_volume() for sound in game.data[:2]] == [0.5, 1]
    assert game.data[1].get_raw() == samples


def test_runtime_sound_is_converted_to_another_mixer_format(mixer):
    game = Game(Scene())
    game.step()
    game.data = pygame.Sound(buffer=bytes(44100))
    snapshot, game.data = game.snapshot(), None
    pygame.mixer.quit()
    pygame.mixer.init(44100, -16, 2, allowedchanges=0)
    game.restore(snapshot)
    assert game.data.get_length() == pytest.approx(1, abs=0.01)


def test_runtime_default_font_and_clock_round_trip():
    pygame.font.init()
    font = pygame.Font(None, 31)
    font.italic = True
    loaded_font, clock = round_trip([font, pygame.Clock()])
    assert loaded_font.size("Hit!") == font.size("Hit!") and loaded_font.italic
    assert type(clock) is pygame.Clock


def test_runtime_font_is_found_among_game_files(launch, tmp_path):
    (tmp_path / "fonts").mkdir()
    font_path = Path(pygame.__file__).parent / "examples/data/sans.ttf"
    shutil.copy(font_path, tmp_path / "fonts")
    source = "game = Game(Scene())\ngame.step()"
    game = launch(source).game
    font = game.data = pygame.Font(tmp_path / "fonts" / font_path.name, 17)
    other_game = launch(source).game
    other_game.restore(game.snapshot())
    assert (other_game.data.name, other_game.data.size("Hit!")) == (font.name, font.size("Hit!"))


CHEST = "class Chest:\n    gold = 0\n    def open(self): return self.gold\n"
MAIN = "import {}\ngame = Game(Scene())\ngame.step()"


def save_chest(launch):
    program = launch(MAIN.format("old_props"), old_props=CHEST)
    program.game.data = program.old_props.Chest()
    program.game.data.gold = 5
    return program.game.snapshot()


def test_class_moved_to_another_module_is_found(launch):
    snapshot = save_chest(launch)
    program = launch(MAIN.format("new_props"), new_props=CHEST)
    program.game.restore(snapshot)
    assert type(program.game.data) is program.new_props.Chest and program.game.data.open() == 5


def test_moved_class_with_ambiguous_name_is_rejected(launch):
    snapshot = save_chest(launch)
    program = launch(MAIN.format("new_props, loot"), new_props=CHEST, loot=CHEST)
    with pytest.raises(SaveError, match=r"both define.*was=\['old_props\.Chest'\]"):
        program.game.restore(snapshot)


@pytest.mark.parametrize("prefix", ["", "MODULE.", "game.parts.MODULE.", "game.MODULE:"])
def test_renamed_class_is_found_by_any_form_of_former_name(launch, prefix):
    startup = "\ngame = Game(Scene())\ngame.step()"
    program = launch(CHEST + startup)
    program.game.data = program.Chest()
    snapshot = program.game.snapshot()
    program = launch(f"@saveable(was=['{prefix}Chest'])\nclass Crate: pass{startup}")
    program.game.restore(snapshot)
    assert type(program.game.data) is program.Crate


def test_undecorated_local_class_round_trips():
    class Bullet:
        speed = 3

    assert type(round_trip(Bullet())) is Bullet
