"""The village's buildings, trees and furniture."""

from math import cos, sin, tau
from random import Random

from .pixels import PixelImage

LOAF = "..ddedddedddedd.. .dedcdedcdedcddc. cddcdddcdddcdddcc .cccccccccccccbb."


def create_masonry(
    image: PixelImage, ramp: str, seed: int, width: int = 6, height: int = 4
) -> PixelImage:
    """Return the silhouette of `image` filled with staggered blocks of `width` by `height`."""
    joint, base, light = tuple(ramp)
    result = image.create_blank()
    for x, y in image.get_filled_positions():
        column, offset_x = divmod(x + y // height % 2 * (width // 2), width)
        variation = Random(f"{seed} {column} {y // height}").random()
        color = base
        if y % height == height - 1 or offset_x == 0:
            if variation < 0.8 or offset_x:
                color = joint
        elif variation < 0.15 or (variation < 0.6 and y % height == 0):
            color = light
        result.draw_rect(color, x, y)
    return result


def draw_window(image: PixelImage, x: int, y: int) -> None:
    image.draw_rect("a", x - 1, y - 1, 9, 9)
    image.draw_rect("m", x, y, 7, 7)
    image.draw_pattern("jl. l..", x, y)
    image.draw_rect("b", x + 3, y, 1, 7)
    image.draw_rect("b", x, y + 3, 7)
    image.draw_pattern("3p3w3r3p3 232323232 bbbbbbbba", x - 1, y + 7)


def draw_door(image: PixelImage, x: int, bottom: int, ramp: str = "bc") -> None:
    image.draw_ellipse("a", x, bottom - 12, 12, 10)
    image.draw_rect("a", x - 6, bottom - 12, 12, 12)
    image.draw_ellipse(ramp[1], x, bottom - 12, 10, 8)
    image.draw_rect(ramp[1], x - 5, bottom - 12, 10, 12)
    for offset_x in (-3, 0, 3):
        image.draw_rect(ramp[0], x + offset_x, bottom - 15, 1, 15)
    image.draw_rect("y", x + 2, bottom - 7, 2)
    image.draw_rect("8", x - 7, bottom - 1, 14)


def create_walls(width: int, height: int) -> PixelImage:
    """Return timber-framed house walls on a stone base."""
    house = PixelImage(width, height)
    top = height - 27
    house.draw_rect("w", 5, top, width - 10, 26)
    base = house.create_blank().draw_rect("7", 5, height - 5, width - 10, 4)
    house.paste_image(create_masonry(base, "678", 1, 5, 2))
    for x in (5, width - 7):
        house.draw_rect("b", x, top, 2, 22)
    house.draw_rect("b", 5, height - 6, width - 10)
    house.draw_rect("b", 5, top + 4, width - 10)
    return house.darken_region(house.create_blank().draw_rect("k", 0, top, width, 7))


def create_bakery() -> PixelImage:
    house = create_walls(72, 62)
    draw_door(house, 22, 61)
    house.draw_rect("a", 34, 44, 27, 11)
    house.draw_rect("c", 33, 55, 29, 2)
    for x in (36, 44, 52):
        house.draw_pattern(".dedd. dedcdc cccccb", x, 52)
        house.draw_pattern(".ddc. dcccb", x + 1, 48)
    roof = house.create_blank().draw_polygon("r", (8, 9), (63, 9), (70, 37), (1, 37))
    house.paste_image(create_masonry(roof, "qro", 2, 5).create_outlined("a"))
    house.draw_rect("o", 8, 8, 56)
    house.draw_rect("q", 8, 10, 56)
    for stripe in range(8):
        x = 32 + 4 * stripe
        shade, cloth = [("9", "w"), ("2", "3")][stripe % 2]
        house.draw_rect(cloth, x, 39, 4, 5)
        house.draw_rect(shade, x, 44, 4, 2)
        house.draw_rect(shade, x + 1, 46, 2)
    house.paste_image(
        house.create_blank().draw_polygon("w", (22, 16), (30, 24), (30, 31), (14, 31), (14, 24))
    )
    house.draw_lines("a", (12, 25), (22, 15), (32, 25), width=3)
    house.draw_lines("o", (12, 23), (22, 13), (32, 23))
    house.draw_ellipse("a", 22, 26, 8, 8)
    house.draw_ellipse("m", 22, 26, 6, 6)
    house.draw_pattern("jl l.", 20, 24)
    chimney = create_masonry(house.create_blank().draw_rect("7", 50, 3, 8, 13), "678", 3, 4, 3)
    house.paste_image(chimney.draw_rect("9", 49, 2, 10, 2).create_outlined("a"))
    return house.create_outlined()


def create_cottage() -> PixelImage:
    house = create_walls(60, 54)
    rng = Random(4)
    draw_door(house, 30, 53, "nm")
    for x in (11, 42):
        draw_window(house, x, 37)
    for bottom, inset in ((30, 1), (23, 3), (16, 6)):
        corners = (inset + 5, bottom - 12), (54 - inset, bottom - 12), (59 - inset, bottom)
        layer = (
            house.create_blank().draw_polygon("d", *corners, (inset, bottom)).create_shaded("cde")
        )
        for x, y in layer.get_filled_positions():
            if y == bottom and rng.random() < 0.6:
                layer.draw_rect("b", x, y + rng.randrange(2))
            elif y < bottom - 2 and rng.random() < 0.13:
                layer.draw_rect(rng.choice("ceey"), x, y, 1, 3)
        house.paste_image(layer)
    house.draw_rect("b", 11, 4, 38, 3)
    for x in range(12, 47, 4):
        house.draw_pattern("d.d .d.", x, 4)
    return house.create_outlined()


def create_tower(swing: int) -> PixelImage:
    tower = PixelImage(42, 88)
    tower.paste_image(create_masonry(tower.create_blank().draw_rect("8", 6, 22, 30, 65), "789", 5))
    tower.draw_ellipse("k", 21, 33, 20, 14)
    tower.draw_rect("k", 11, 33, 20, 12)
    tower.draw_rect("b", 12, 29, 18, 2)
    bell = "....dd.... ...wyyd... ..wyyyyd.. ..wyyyyd.. ..yyyyyd.. ..yyyydd.. .yyyyyydd. dddddddccc"
    for row_index, row in enumerate([*bell.split(), "....cc...."]):
        tower.draw_pattern(row, 16 + round(swing * row_index / 2), 31 + row_index)
    tower.draw_rect("9", 4, 45, 34, 2)
    tower.draw_rect("6", 5, 47, 32)
    tower.draw_ellipse("6", 21, 57, 13, 13)
    tower.draw_ellipse("w", 21, 57, 11, 11)
    tower.draw_lines("k", (21, 53), (21, 57), (20, 60))
    draw_door(tower, 21, 87)
    tower.darken_region(
        tower.create_blank().draw_rect("k", 31, 22, 5, 65).draw_rect("k", 6, 22, 25, 4)
    )
    roof = create_masonry(
        tower.create_blank().draw_polygon("m", (20, 5), (21, 5), (39, 23), (2, 23)), "nml", 6, 4, 3
    )
    tower.paste_image(
        roof.darken_region(tower.create_blank().draw_polygon("k", (21, 5), (39, 23), (29, 23)))
    )
    tower.draw_pattern("yy yd yd yd", 20, 1)
    rng = Random(7)
    for _ in range(60):
        y = 86 - abs(rng.gauss(0, 14))
        tower.draw_pattern(
            rng.choice(["32 21", "43 32"]), 5 + rng.random() * (y - 48) / 5, min(y, 85)
        )
    return tower.create_outlined()


def create_foliage(width: int, height: int, seed: int, ramp: str = "12345") -> PixelImage:
    """Return clusters of leaves in the colors of `ramp`, lit from the upper left."""
    crown = PixelImage(width, height)
    rng = Random(seed)
    size = max(7, width // 3)
    radii = (width - size) / 2 - 1, (height - size) / 2 - 1
    crown.draw_ellipse(ramp[0], width / 2, height / 2, width - 5, height - 5)
    ring = [(cos(index * tau / 10 + seed), sin(index * tau / 10 + seed)) for index in range(10)]
    inner = [(0.45 * x, 0.45 * y - 0.1) for x, y in ring[::2]]
    for unit_x, unit_y in [*sorted(ring, key=lambda position: -position[1]), *inner, (-0.2, -0.4)]:
        x, y = width / 2 + unit_x * radii[0], height / 2 + unit_y * radii[1]
        darkness = unit_x + 1.4 * unit_y
        if darkness < -0.55:
            start = 2
        elif darkness < 0.7:
            start = 1
        else:
            start = 0
        dark, middle, bright = tuple(ramp[start : start + 3])
        crown.draw_ellipse(dark, x, y, size, size - 1)
        crown.draw_ellipse(middle, x - 1, y - 1, size - 2, size - 3)
        for _ in range(size // 3):
            leaf = x + rng.uniform(-size / 3, size / 6), y + rng.uniform(-size / 3, 0)
            crown.draw_rect(bright, *leaf, 2)
            crown.draw_rect(middle, x + rng.uniform(-3, 3), y + size / 2 - 2, 1, 2)
    return crown


def create_tree(seed: int, ramp: str = "12345", fruit: str = "") -> PixelImage:
    tree = PixelImage(38, 44)
    rng = Random(seed)
    trunk = (16, 26), (21, 26), (21, 39), (24, 42), (13, 42), (16, 39)
    tree.paste_image(tree.create_blank().draw_polygon("b", *trunk).create_shaded("abc"))
    tree.draw_rect("a", 16, 30, 6, 4)
    tree.paste_image(create_foliage(36, 32, seed, ramp), 1, 1)
    if fruit:
        for index in range(7):
            radius = rng.uniform(6, 12)
            angle = index * tau / 7
            tree.draw_pattern(fruit, 18 + radius * cos(angle), 16 + radius * sin(angle))
    return tree.create_outlined()


def create_well() -> PixelImage:
    well = PixelImage(24, 30)
    wall = well.create_blank().draw_ellipse("8", 12, 24, 20, 10)
    wall.draw_rect("8", 2, 19, 20, 5)
    well.paste_image(create_masonry(wall, "678", 8, 4, 3))
    well.draw_ellipse("9", 12, 19, 20, 8)
    well.draw_ellipse("n", 12, 19, 14, 4)
    well.draw_rect("l", 9, 20, 4)
    well.draw_rect("b", 3, 8, 2, 12)
    well.draw_rect("b", 19, 8, 2, 12)
    well.draw_rect("e", 12, 9, 1, 4)
    well.draw_pattern("ccb ccb", 11, 13)
    roof = well.create_blank().draw_polygon("r", (4, 1), (19, 1), (22, 8), (1, 8))
    return well.paste_image(create_masonry(roof, "qro", 9, 4, 3)).create_outlined()


def create_table() -> PixelImage:
    table = PixelImage(60, 18)
    table.draw_rect("b", 4, 12, 3, 5)
    table.draw_rect("b", 53, 12, 3, 5)
    for x, y in table.create_blank().draw_rect("k", 1, 3, 58, 10).get_filled_positions():
        colors = "9rq"
        if y < 11:
            colors = "wpr"
        table.draw_rect(colors[x // 2 % 2 + (y + 1) // 2 % 2], x, y)
    for x in (5, 17, 37, 49):
        table.draw_pattern(".9999. 9wwww9 9wwww9 .8888.", x, 5)
    return table.draw_pattern("..kk.. .6776. 677766 676666 666666 .6666.", 27, 2).create_outlined()


def create_sign() -> PixelImage:
    sign = PixelImage(18, 18).draw_rect("b", 8, 10, 2, 7)
    sign.paste_image(sign.create_blank().draw_rect("c", 1, 1, 16, 10).create_shaded("bcd", 1))
    return sign.draw_pattern(
        "wwwwwwwwww waawawaaaw wwwwwwwwww wawaaawaww wwwwwwwwwr", 4, 3
    ).create_outlined()


def create_fence() -> PixelImage:
    fence = PixelImage(54, 11)
    fence.draw_rect("c", 1, 4, 52)
    fence.draw_rect("c", 1, 7, 52)
    for x in range(1, 53, 7):
        fence.draw_pattern(".e. edc edc edc edc edc edc edc ddc", x, 1)
    return fence.create_outlined("a")


def create_barrels() -> PixelImage:
    barrel = ".dddddd. dbbbbbbc cddddddb 77777666 dcccbcbb dcccbcbb 77777666 dcccbcbb .ccbbbb."
    sack = "..ww.. ..cc.. .wwwe. wwwwee wwcwee wwweee .eeee."
    pile = PixelImage(17, 13).draw_pattern(barrel, 1, 1).create_outlined()
    return pile.paste_image(pile.create_blank().draw_pattern(sack, 9, 5).create_outlined())


def create_smoke(step: int) -> PixelImage:
    plume = PixelImage(24, 20)
    for puff in range(3):
        age = (puff + step / 6) / 3
        size = round(2 + 5 * sin(age * 3))
        x, y = 5 + 14 * age**1.5, 18 - 16 * age
        plume.draw_ellipse("9", x, y, size, size)
        plume.draw_ellipse("w", x, y - 1, size - 1, size - 1)
    return plume


def create_cat(step: int) -> PixelImage:
    body = "o...o..... ooooo..... okoko.ooo. oowoooroor .wwooroooo .wwwoooooo"
    tails = ["... ... ... ... ..o oo.", "... ... ..w ..o .o. o..", "... .w. .o. .o. .o. o.."]
    tail_index = (0, 0, 0, 1, 2, 1)[step]
    cat = PixelImage(15, 8).draw_pattern(body, 1, 1)
    cat.draw_pattern(tails[tail_index], 11, 1)
    return cat.create_outlined("a")


def create_loaf() -> PixelImage:
    return PixelImage(19, 6).draw_pattern(LOAF, 1, 1).create_outlined()


def create_marker(symbol: str, fill_color: str = "w") -> PixelImage:
    balloon = PixelImage(11, 11)
    balloon.draw_rect(fill_color, 1, 2, 9, 5)
    balloon.draw_rect(fill_color, 2, 1, 7, 7)
    balloon.draw_pattern("PPP .P.", 4, 8, {"P": fill_color})
    return balloon.draw_pattern(symbol, 2, 2).create_outlined()
