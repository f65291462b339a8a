"""The village's ground image, and the positions of its props and walls."""

import json
from itertools import pairwise, product
from math import hypot, pi, sin
from random import Random

import pygame

from .. import ASSETS_DIRECTORY
from .pixels import SCALE, PixelImage, create_sprite_sheet, save_surface
from .props import create_masonry

WIDTH, HEIGHT = 320, 200
TREE_LINE_Y = 44
RIVER_LEFT = 196
RIVER_WIDTH = 60  # of the river's bounding box

# Maps an image name to the (width, depth) of its collision box, and its bottom-center positions.
PROPS = {
    "bakery": ((64, 40), [(58, 78)]),
    "cottage": ((52, 36), [(142, 66)]),
    "well": ((20, 10), [(176, 84)]),
    "table": ((58, 10), [(122, 158)]),
    "fence": ((54, 4), [(38, 142), (38, 178)]),
    "barrels": ((16, 6), [(100, 76)]),
    "oak": ((12, 6), [(4, 62), (14, 30), (72, 22), (104, 40), (162, 20), (190, 44), (316, 66)]),
    "elm": ((12, 6), [(42, 18), (132, 16), (258, 34), (304, 26), (2, 112), (78, 212), (318, 206)]),
    "apple": ((12, 6), [(272, 168), (308, 150), (186, 196)]),
    "maple": ((12, 6), [(284, 14), (268, 208), (2, 208)]),
    "bush": ((14, 6), [(174, 56), (258, 84), (310, 96), (114, 196), (150, 198), (298, 178)]),
}
ANIMATED_PROPS = [
    ("river", 226, 200, 0),
    ("smoke", 83, 19, 80),
    ("cat", 150, 18, 67),
]  # (name, x, bottom, depth)
OTHER_SHADOWS = [(284, 96, 34), (185, 103, 10)]
WALLS = [
    (0, 0, WIDTH, TREE_LINE_Y),
    (204, 0, 44, 105),
    (204, 121, 44, 79),
    (179, 98, 12, 5),
    (10, 140, 56, 38),
    (268, 70, 32, 26),
]
ROADS = [
    [(-5, 120), (40, 118), (90, 112), (150, 114), (250, 116), (276, 112), (284, 96)],
    [(44, 78), (46, 96), (60, 114)],
    [(142, 66), (140, 84), (128, 106)],
]


def get_river_banks(y: int) -> tuple[int, int]:
    middle = 226 + 4 * sin((y - 116) / 19) + sin(y / 5)
    return round(middle - 16 - sin(y / 8)), round(middle + 16 + sin(y / 11))


def create_meadow(rng: Random) -> PixelImage:
    ground = PixelImage(WIDTH, HEIGHT).draw_rect("4", 0, 0, WIDTH, HEIGHT)
    for x, y in product(range(WIDTH), range(HEIGHT)):
        elevation = (
            sin(x / 23 + 2 * sin(y / 17)) + sin(y / 13 + sin(x / 31)) + rng.uniform(-0.2, 0.2)
        )
        if elevation > 1.3 or (elevation > 1.05 and (x + y) % 2) or y < 34 + 4 * elevation:
            ground.draw_rect("3", x, y)
    for _ in range(330):
        x, y = rng.randrange(WIDTH), rng.randrange(HEIGHT)
        tufts = ["4.4 .4."]
        if ground.get_color(x, y) == "4":
            tufts = ["3.3 .3.", "5.5 .5.", "5 3", "3..3 .33."]
        ground.draw_pattern(rng.choice(tufts), x, y)
    for _ in range(34):
        x = rng.randrange(WIDTH)
        y = rng.randrange(50, HEIGHT)
        petal_color = rng.choice("wwpyj")
        for _ in range(3):
            flower = rng.choice([".P. PyP .P. .2.", "P 2", "P 2"])
            ground.draw_pattern(
                flower, x + rng.randint(-7, 7), y + rng.randint(-4, 4), {"P": petal_color}
            )
    return ground


def create_roads(rng: Random) -> PixelImage:
    road = PixelImage(WIDTH, HEIGHT)
    for start, end in (segment for points in ROADS for segment in pairwise(points)):
        for step in range(20):
            x, y = pygame.Vector2(start).lerp(end, step / 19)
            road.draw_ellipse("d", x + rng.randint(-1, 1), y + rng.randint(-1, 1), 15, 13)
    road.draw_ellipse("d", 124, 120, 92, 52)
    road.draw_ellipse("d", 122, 148, 84, 34)
    road = road.create_shaded("dec", 1)
    for x, y in road.get_filled_positions():
        if rng.random() < 0.03:
            road.draw_pattern(rng.choice(["dd", "d", "w", "wd dc"]), x, y)
    paving = create_masonry(road.create_blank().draw_ellipse("8", 124, 117, 66, 34), "dew", 1, 6, 4)
    road.paste_image(paving)
    for x, y in road.create_blank().draw_ellipse("k", 124, 117, 70, 38).get_filled_positions():
        if paving.get_color(x, y) == "." and (x + y // 3) % 4:
            color = "d"
            if y > 117:
                color = "c"
            road.draw_rect(color, x, y)
    return road


def draw_garden(ground: PixelImage) -> None:
    ground.draw_rect("b", 13, 143, 50, 32)
    crops = [".545. 45432 .332.", "3.4.3 .343. ..o..", "..2.. .yoo. yooor .oor."]
    for row, y in enumerate(range(146, 170, 7)):
        ground.draw_rect("a", 14, y + 3, 48)
        ground.draw_rect("c", 14, y + 5, 48)
        for x in range(15, 60, 7):
            ground.draw_pattern(crops[row % 3], x, y)


def create_bridge() -> PixelImage:
    deck = create_masonry(
        PixelImage(WIDTH, HEIGHT).draw_rect("8", 202, 103, 48, 20), "cde", 2, 5, 3
    )
    parapets = deck.create_blank()
    caps = deck.create_blank()
    for x in range(202, 250):
        rise = round(3 * sin((x - 202) / 47 * pi))
        arch = round(7 * max(0, 1 - ((x - 226) / 15) ** 2) ** 0.5)
        parapets.draw_rect("7", x, 102 - rise, 1, 5)
        parapets.draw_rect("7", x, 124 - rise, 1, 9 + rise - arch)
        for y in (101 - rise, 123 - rise):
            color = "9"
            if x % 6 == 3:
                color = "8"
            caps.draw_rect(color, x, y, 1, 2)
    return deck.paste_image(
        create_masonry(parapets, "678", 3, 5, 3).paste_image(caps).create_outlined("6")
    )


def create_river(step: int) -> PixelImage:
    """Return frame `step` of the river's six-frame animation."""
    water = PixelImage(WIDTH, HEIGHT)
    rng = Random(2)
    for y in range(HEIGHT):
        left, right = get_river_banks(y)
        water.draw_rect("2", left - 3, y, right - left + 5)
        water.draw_rect("b", left - 2, y, right - left + 3)
        water.draw_rect("l", left, y, right - left)
        water.draw_rect("m", left, y, 3)
        water.draw_rect("m", left + 11 + round(2 * sin(y / 6)), y, 11 + round(2 * sin(y / 4)))
        if (y - step) % 6 < 4:
            water.draw_rect("j", right - 1, y)
    for _ in range(70):
        y = rng.randrange(HEIGHT)
        age = (step + rng.randrange(6)) % 6
        x = get_river_banks(y)[0] + rng.randint(4, 26)
        length = (1, 3, 4, 3, 1, 0)[age]
        color = "j"
        if water.get_color(x, y) == "m":
            color = "l"
        water.draw_rect(color, x - length // 2, y + age, length)
    for y in (22, 58, 72, 146, 170, 182):
        left, right = get_river_banks(y)
        water.draw_pattern(
            "..b.. b.b.. b.3.b 3.3.3 3.323 .232.", (left - 3, right - 4)[y % 4 // 2], y
        )
        water.draw_pattern(".44p. 4443w .333.", (right - 9, left + 4)[y % 4 // 2], y + 8)
    water.darken_region(water.create_blank().draw_rect("k", 208, 122, 38, 13))
    water.paste_image(create_bridge())
    return PixelImage(RIVER_WIDTH, HEIGHT).paste_image(water, -RIVER_LEFT)


def create_ground() -> PixelImage:
    rng = Random(1)
    ground = create_meadow(rng).paste_image(create_roads(rng))
    draw_garden(ground)
    shadows = ground.create_blank()
    for name, ((width, depth), positions) in PROPS.items():
        for x, y in positions:
            if depth == 6 and width == 12:
                shadows.draw_ellipse("k", x + 4, y - 2, 34, 13)
            elif name != "fence":
                shadows.draw_rect(
                    "k", x - width // 2 + 2, y - depth // 2, width + 3, depth // 2 + 2
                )
    for x, y, width in OTHER_SHADOWS:
        shadows.draw_ellipse("k", x + 4, y - 2, width + 8, width // 3)
    return ground.darken_region(shadows)


def create_lights() -> PixelImage:
    """Return the night overlay of lit windows and candles."""
    glow = PixelImage(190, 170)
    for x in (123, 154):
        glow.draw_pattern("wyy.yyy yyy.yyy yyy.yyo ....... yyy.yyo yyy.yoo yoo.ooo", x, 49)
    glow.draw_ellipse("y", 44, 42, 6, 6)
    glow.draw_rect("w", 42, 40, 2, 2)
    for x in (105, 137):
        glow.draw_pattern(".o. oyo ywy .w. .e. .e. ddd", x, 141)
    return glow


def create_lamplight() -> pygame.Surface:
    """Return the light map that the village is multiplied by at night."""
    light = pygame.Surface((WIDTH, HEIGHT), depth=24)
    night = pygame.Color(104, 104, 186)
    lamp = pygame.Color(255, 232, 190)
    sources = [(124, 140, 78), (127, 54, 20), (158, 54, 20), (44, 42, 14), (284, 44, 20)]
    for x, y in product(range(WIDTH), range(HEIGHT)):
        glow = max(
            1 - hypot(x - source_x, (y - source_y) * 1.4) / radius
            for source_x, source_y, radius in sources
        )
        bands = int(glow * 7 + (x + y) % 2 * 0.3)
        light.set_at((x, y), night.lerp(lamp, min(1, max(0, bands / 4))))
    return light


def save_map(images: dict[str, PixelImage]) -> None:
    """Write the map's images and `map.json`.

    Props that no character can walk behind are merged into the ground image.
    """
    backdrop = create_ground()
    props = []
    walls = [*WALLS]
    placements = [(y, x, name) for name, (_, positions) in PROPS.items() for x, y in positions]
    for y, x, name in sorted(placements):
        image = images[name]
        width, depth = PROPS[name][0]
        walls.append((x - width // 2, y - depth, width, depth))
        if y - depth <= TREE_LINE_Y:
            backdrop.paste_image(image, x - image.width // 2, y - image.height)
        else:
            props.append([name, x * SCALE, y * SCALE])
            image.save(name)
    backdrop.save("ground")
    create_lights().save("lights")
    save_surface(create_lamplight(), "lamplight")
    create_sprite_sheet([create_river(step) for step in range(6)]).save("river")
    map_data = {
        "props": props,
        "animated": [
            [name, *(value * SCALE for value in numbers)] for name, *numbers in ANIMATED_PROPS
        ],
        "walls": [[value * SCALE for value in wall] for wall in walls],
    }
    (ASSETS_DIRECTORY / "village" / "map.json").write_text(json.dumps(map_data) + "\n")
