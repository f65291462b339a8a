"""A seeded property test of the two invariants, over generated games and edits.

1. An update changes only what it edited.
2. In doubt the saved value wins, and `game.adaptations` says so.
"""

import copy
import random

import pytest

TEMPLATE = """
{comment}
from t2sfsm.dialogue import TitleScene
SPEED = {speed}
ITEMS = [{items}]
STATS = {{"kills": 0, "limit": {limit}}}
WORLD = [{generator} for _ in range({world_size})]
def draw_map(surface, tiles):
    surface.fill({color!r})
class Tile(pygame.sprite.Sprite):
    def __init__(self, index, image):
        super().__init__()
        self.index, self.image = index, image
class Npc(Actor):
    def __init__(self, name):
        super().__init__()
        self.name, self.luck, self.hp = name, {generator}, {hp}
    def draw(self, surface):
        draw_map(surface, WORLD)
    def attack(self):
        self.hp -= 1
        STATS["kills"] += SPEED
class Bat(Actor):
    def __init__(self):
        super().__init__()
        self.x = {generator}
def start():
    images = [pygame.Surface((1, 1)) for _ in range(3)]
    for index, image in enumerate(images):
        image.fill((index, 0, 0))
    tiles = pygame.sprite.Group(Tile(index, {tile_image}) for index in range(6))
    data.update(tiles=tiles, weapon=next(i for i in ITEMS if i["id"] == "sword"), {keys})
    return Scene(*map(Npc, {names}), *[Bat() for _ in range({bat_count})])
data = {{}}
game = Game({first_scene}, size=(160, 120))
game.data = data
"""
EDITS = "comment", "color", "speed", "limit", "price", "row", "hp", "world", "add", "remove", "key"


def create_design(rng):
    is_random = rng.random() < 0.75
    design = {"comment": "", "color": "green", "speed": 1, "limit": 10, "hp": 5, "world_size": 4}
    design |= {"prices": {"dagger": 5, "sword": 50}, "names": ["ann", "bob"], "keys": ["gold"]}
    design |= {"generator": "1", "tile_image": "images[index % 3]", "bat_count": 2}
    if is_random:
        design["generator"] = rng.choice(["random.random()", "random.Random().random()"])
        design["tile_image"] = "random.choice(images)"
        design["bat_count"] = rng.choice([2, "random.randint(1, 4)"])
    design["first_scene"] = rng.choice(["start()", "TitleScene(start, title='Game')"])
    return design


def create_source(design):
    rows = (f"dict(kind='weapon', id={key!r}, price={n})" for key, n in design["prices"].items())
    keys = ", ".join(f"{key}=0" for key in design["keys"])
    return TEMPLATE.format(**design | {"items": ", ".join(rows), "keys": keys})


def apply_edit(design, edit):
    match edit:
        case "comment" | "color":
            design[edit] = "#ff0000"
        case "speed" | "limit" | "hp":
            design[edit] += 1
        case "price":
            design["prices"]["sword"] += 1
        case "row":
            design["prices"] = {"axe": 7} | design["prices"]
        case "world":
            design["world_size"] += 1
        case "add":
            design["names"].insert(0, "cy")
        case "remove":
            design["names"].remove("bob")
        case "key":
            design["keys"].append("gems")


def observe_state(program):
    data, actors = dict(program.game.data), program.game.scene.actors
    return {
        "tiles": [(tile.index, tile.image.get_at((0, 0))) for tile in data.pop("tiles")],
        "weapon": dict(data.pop("weapon")),
        "data": data,
        "npcs": {actor.name: (actor.luck, actor.hp) for actor in actors if actor.name},
        "bats": [actor.x for actor in actors if not actor.name],
        "speed": program.SPEED,
        "stats": dict(program.STATS),
        "world": list(program.WORLD),
        "next_random": random.random(),
    }


def predict_state(state, design, edits, program):
    """Return `state` with exactly the changes that `edits` ask for."""
    state["speed"], state["stats"]["limit"] = design["speed"], design["limit"]
    state["weapon"]["price"] = design["prices"]["sword"]
    if "world" in edits and design["generator"] == "1":
        state["world"].append(1)
    if "add" in edits:
        state["npcs"]["cy"] = program.game.scene.find("cy").luck, design["hp"]
    if "remove" in edits:
        del state["npcs"]["bob"]
    if "key" in edits:
        state["data"]["gems"] = 0
    return state


def check_invariants(launch, seed):
    rng = random.Random(seed)
    design = create_design(rng)
    random.seed(seed)
    old = launch(create_source(design))
    if design["first_scene"] != "start()":
        old.Harness(old.game).choose("New game")
    old.play(2)
    old.game.scene.find("ann").attack()
    old.game.data["gold"] = 500
    saved = old.play()
    state = observe_state(old)
    edits = rng.sample(EDITS, rng.choice([0, 0, 1, 1, 2, 4]))
    design = copy.deepcopy(design)
    for edit in edits:
        apply_edit(design, edit)
    new = launch(create_source(design))
    new.play(rng.randrange(3))
    new.game.restore(saved)
    assert observe_state(new) == predict_state(state, design, edits, new), edits
    report = " ".join(new.game.adaptations)
    mentions = {"speed": "SPEED", "limit": "limit", "hp": "Npc.hp", "world": "WORLD"}
    mentions |= {"add": "cy", "remove": "bob", "key": "gems"}
    assert {edit for edit, word in mentions.items() if word in report} == mentions.keys() & edits
    assert not any(word in report for word in ("Bat", "Tile", "image", "gold")), edits
    if set(edits) <= {"comment", "color"}:
        assert report == ""


@pytest.mark.parametrize("seed", range(16))
def test_load_changes_only_what_update_edited(launch, seed):
    check_invariants(launch, seed)


@pytest.mark.slow
def test_load_changes_only_what_update_edited_for_many_seeds(launch):
    for seed in range(16, 300):
        check_invariants(launch, seed)
