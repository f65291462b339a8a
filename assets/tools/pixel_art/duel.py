"""The backgrounds and sprites of the duel."""

from math import atan2, degrees, pi, sin
from random import Random

from pygame import Vector2

from .pixels import PixelImage, Point, create_sprite_sheet
from .props import create_bakery, create_cottage, create_foliage, create_masonry, create_tower

WIDTH, HEIGHT = 320, 200
DECK_Y = 128
NIGHT_COLORS = dict(zip("k12345abcdeqroywnmlj6789uvp", "kk1122kkau6uuv77knnmku67kuv", strict=True))


def create_sky(colors: str, rng: Random, star_count: int = 0) -> PixelImage:
    """Return dithered horizontal bands of `colors`, with clouds."""
    image = PixelImage(WIDTH, HEIGHT)
    for y in range(HEIGHT):
        for x in range(WIDTH):
            threshold = ((0, 2), (3, 1))[y % 2][x % 2] / 4
            band = y / 104 * (len(colors) - 1) + 0.12 * sin(x / 40 + y / 9)
            index = int(band) + (band % 1 > 0.6 + 0.4 * threshold)
            image.draw_rect(colors[max(0, min(len(colors) - 1, index))], x, y)
    for x, y in ((30, 44), (250, 30), (196, 62), (96, 70), (300, 58)):
        band = int(y / 104 * (len(colors) - 1))
        for offset_y, color in ((0, colors[min(band + 2, len(colors) - 1)]), (2, colors[band])):
            cloud_rng = Random(x)
            for _ in range(6):
                center = x + cloud_rng.randint(-22, 22), y - offset_y + cloud_rng.randint(-2, 2)
                image.draw_ellipse(color, *center, cloud_rng.randint(18, 34), 5)
    for _ in range(star_count):
        star = rng.choice(["8", "7", "w", "9", "8", "7", ".8. 8w8 .8."])
        x, y = rng.randrange(WIDTH), rng.randrange(84)
        if y > 50 or abs(x - 160) > 104:  # outside the heading's area
            image.draw_pattern(star, x, y)
    return image


def draw_bridge(image: PixelImage) -> None:
    span = image.create_blank().draw_ellipse("k", 160, 178, 96, 78)
    stone = image.create_blank()
    arch = span.create_outlined().create_outlined().create_outlined().create_outlined()
    for x, y in image.create_blank().draw_rect("k", 70, DECK_Y, 180, 46).get_filled_positions():
        if span.get_color(x, y) == ".":
            stone.draw_rect("7", x, y)
    image.paste_image(create_masonry(stone, "678", 3, 10, 5))
    for x, y in stone.get_filled_positions():
        if arch.get_color(x, y) != ".":
            color = "6"
            if int(degrees(atan2(178 - y, x - 160))) % 9 > 1:
                color = "8"
            image.draw_rect(color, x, y)
    deck = image.create_blank().draw_rect("8", 70, DECK_Y - 4, 180, 8)
    image.paste_image(create_masonry(deck, "789", 4, 14, 4))
    image.draw_rect("e", 70, DECK_Y - 5, 180)
    image.draw_rect("6", 70, DECK_Y + 4, 180)


def create_bank(rng: Random) -> PixelImage:
    """Return the left river bank."""
    bank = PixelImage(WIDTH, HEIGHT)
    bank.draw_polygon("a", (0, DECK_Y), (80, DECK_Y), (92, 150), (100, 176), (70, 184), (0, 190))
    for y in range(DECK_Y + 8, 184, 7):
        for x in range(rng.randrange(6), min(96, y - 52), 11):
            size = rng.randint(10, 15), rng.randint(7, 9)
            boulder = bank.create_blank().draw_ellipse("k", x, y + rng.randint(-1, 1), *size)
            bank.paste_image(boulder.create_shaded(rng.choice(["abc", "abb", "abb", "667"]), 1))
    for x in range(84):
        depth = 11 + round(2 * sin(x / 3) + 3 * sin(x / 11)) + x % 2 - max(0, x - 74)
        bank.draw_rect("1", x, DECK_Y - 4, 1, depth + 2)
        bank.draw_rect("2", x, DECK_Y - 4, 1, depth)
        bank.draw_rect("3", x, DECK_Y - 5 - (x % 5 == 0), 1, 4 + x % 3)
    for x, y in ((64, 156), (38, 150), (4, 142), (80, 166)):
        bank.paste_image(create_foliage(24, 20, x, "k1123"), x + rng.randint(-4, 4), y)
    return bank


def create_land(rng: Random) -> PixelImage:
    image = PixelImage(WIDTH, HEIGHT)
    for x in range(WIDTH):
        valley = abs(x - 160) / 160
        image.draw_rect("v", x, 104 - 26 * valley + 4 * sin(x / 17) + 2 * sin(x / 7), 1, 60)
        image.draw_rect("u", x, 114 - 22 * valley + 3 * sin(x / 23 + 2), 1, 60)
    image.draw_rect("m", 0, 118, WIDTH, 82)
    image.draw_rect("n", 0, 156, WIDTH, 44)
    for _ in range(260):
        x, y = rng.randrange(WIDTH), rng.randrange(119, HEIGHT)
        is_glint = abs(x - 160) < rng.gauss(0, 26)
        if is_glint:
            color = rng.choice("yop")
        elif y > 150:
            color = "m"
        else:
            color = "l"
        image.draw_rect(color, x - 4, y, rng.randint(3, 11))
    for x in (*range(-10, 90, 17), *range(226, 320, 17)):
        image.paste_image(create_foliage(30, 28, x, "k1123"), x, 94 + rng.randint(-5, 5))
    image.paste_image(create_cottage(), 22, 72)
    image.paste_image(create_bakery(), -42, 64)
    image.paste_image(create_tower(0), 262, 38)
    draw_bridge(image)
    image.paste_image(create_bank(rng))
    image.paste_image(create_bank(rng).create_mirrored())
    for x in (104, 212):
        for _ in range(26):
            offset_y = abs(rng.gauss(0, 9))
            image.draw_pattern(
                rng.choice(["32 21", "43 32"]), x + rng.gauss(0, 5), DECK_Y + 3 + offset_y
            )
    for x in (-12, 14, 276, 298):
        image.paste_image(create_foliage(40, 34, x, "kk112"), x, 166 + rng.randint(0, 10))
    return image


def create_evening() -> PixelImage:
    rng = Random(1)
    image = create_sky("uvpoy", rng)
    image.draw_ellipse("e", 160, 96, 40, 40)
    image.draw_ellipse("w", 160, 96, 34, 34)
    return image.paste_image(create_land(rng))


def create_night() -> PixelImage:
    rng = Random(1)
    image = create_sky("kknnu", rng, star_count=130)
    land = create_land(rng)
    image.draw_ellipse("w", 40, 18, 16, 16)
    image.draw_ellipse("k", 45, 15, 14, 14)
    for x, y in land.get_filled_positions():
        color = land.get_color(x, y)
        is_window = color in "mlj" and x < 90 and 86 < y < 117 and not 45 < x < 59
        is_bell = color == "y" and x > 260
        if is_window or is_bell:
            image.draw_rect("y", x, y)
        else:
            image.draw_rect(NIGHT_COLORS[color], x, y)
    loaf = image.create_blank().draw_ellipse("k", 160, 158, 7, 41).create_shaded("bcd", 1)
    for y in range(143, 174, 7):
        loaf.draw_pattern("..e .ee ee.", 158, y)
    image.paste_image(loaf.create_outlined())
    image.draw_rect("m", 153, 179, 14)
    for x in range(68, 268):
        wire_y = round(79 + 16 * sin((x - 68) / 200 * pi) - (x - 68) / 11)
        image.draw_rect("k", x, wire_y)
        if x % 15 == 5:
            image.draw_pattern(".k. oyo ywy oyo .r.", x - 1, wire_y + 1)
    return image


class DuelSprite(PixelImage):
    """A right-facing sprite, drawn back to front from shaded and outlined parts."""

    def __init__(self) -> None:
        super().__init__(84, 76)

    def draw_part(self, ramp: str, silhouette: PixelImage, shadow_width: int = 2) -> None:
        self.paste_image(silhouette.create_shaded(ramp, shadow_width).create_outlined())

    def draw_polygon_part(self, ramp: str, *corners: Point) -> None:
        self.draw_part(ramp, self.create_blank().draw_polygon("k", *corners))

    def draw_ellipse_part(self, ramp: str, x: float, y: float, width: int, height: int) -> None:
        self.draw_part(
            ramp, self.create_blank().draw_ellipse("k", x, y, width, height), 1 + (width > 6)
        )

    def draw_limb(self, ramp: str, start: Point, end: Point, width: int) -> None:
        limb = self.create_blank()
        for step in range(41):
            x, y = Vector2(start).lerp(end, step / 40)
            limb.draw_ellipse("k", x, y, width, width)
        self.draw_part(ramp, limb, 1)


def create_pip(pose: str) -> PixelImage:
    sprite = DuelSprite()
    lean, hand, tip = {
        "ready": (0, (50, 60), (62, 38)),
        "attack": (4, (56, 57), (78, 54)),
        "guard": (-2, (50, 62), (51, 37)),
        "wait": (0, (52, 58), (68, 66)),
        "hurt": (-4, (47, 56), (52, 33)),
    }[pose]
    x = 41 + lean
    for hip, foot in ((-2, 36), (3, 46)):
        sprite.draw_limb("abb", (x + hip, 65), (foot, 72), 4)
        sprite.draw_ellipse_part("abc", foot + 1, 73, 7, 4)
    sprite.draw_polygon_part(
        "dyw", (x - 3, 53), (x - 14, 52 + lean), (x - 12, 57 + lean), (x - 3, 56)
    )
    sprite.draw_polygon_part("nml", (x - 4, 54), (x + 4, 54), (x + 7, 66), (x - 7, 66))
    sprite.draw_rect("a", x - 5, 62, 12, 2)
    sprite.draw_rect("y", x + 2, 62, 2, 2)
    sprite.draw_limb("dyw", (x - 4, 55), (x + 4, 55), 3)
    sprite.draw_ellipse_part("abb", x - 1, 46, 18, 16)
    face = sprite.create_blank().draw_ellipse("s", x + 2, 48, 13, 11)
    sprite.paste_image(face.create_shaded("tss", 1))
    sprite.draw_pattern("bbbbbbbbbbbbb bbbbb.bbb.bb. bbb....b.....", x - 5, 42)
    eyes = {"hurt": "k....k .k..k. k....k", "wait": "...... kk..kk"}.get(pose, "k...k k...k k...k")
    sprite.draw_pattern(eyes, x + 1, 46)
    sprite.draw_rect("p", x - 2, 50, 2)
    sprite.draw_rect("q", x + 3, 51, 2, 1 + (pose != "ready"))
    sprite.draw_polygon_part(
        "qro", (x - 9, 42), (x - 8, 37), (x - 15, 36), (x - 5, 33), (x + 4, 35), (x + 8, 41)
    )
    sprite.draw_ellipse_part("9ww", x - 16, 37, 5, 5)
    grip_length = 4
    if pose == "wait":
        grip_length = 6
    loaf_base = Vector2(hand).move_towards(tip, -grip_length)
    sprite.draw_limb("bcd", (loaf_base.x, loaf_base.y), tip, 6)
    for fraction in (0.35, 0.55, 0.75, 0.92):
        sprite.draw_pattern(".ee ee.", *(loaf_base.lerp(tip, fraction) - (2, 1)))
    sprite.draw_limb("nml", (x, 58), hand, 4)
    sprite.draw_ellipse_part("tss", *hand, 4, 4)
    return sprite


def create_knight(pose: str) -> PixelImage:
    sprite = DuelSprite()
    lean, hand, tip, shield = {
        "ready": (0, (55, 48), (66, 18), (36, 52)),
        "attack": (5, (59, 46), (81, 56), (36, 50)),
        "guard": (-2, (28, 50), (14, 26), (52, 42)),
        "wait": (1, (57, 50), (58, 74), (32, 62)),
        "hurt": (-5, (50, 38), (50, 8), (28, 50)),
    }[pose]
    x = 41 + lean
    nod = 3 * (pose == "wait")
    sprite.draw_polygon_part(
        "aqr", (x - 7, 35), (x + 2, 35), (38, 68), (28, 66), (20, 69), (x - 14, 48)
    )
    for hip, foot in ((-4, 34), (5, 48)):
        sprite.draw_limb("678", (x + hip, 57), (foot, 71), 6)
        sprite.draw_ellipse_part("789", (x + hip + foot) / 2 + 1, 65, 6, 5)
        sprite.draw_ellipse_part("678", foot + 2, 73, 11, 4)
    sprite.draw_limb("678", (x + 5, 40), hand, 5)
    sprite.draw_ellipse_part("789", x, 45, 23, 24)
    sprite.draw_polygon_part(
        "nml", (x - 6, 37), (x + 8, 37), (x + 10, 61), (x + 2, 58), (x - 6, 61)
    )
    sprite.draw_pattern("..yy.. .yyyy. .yyyy. .yyyd. yyyydd ..dd..", x, 41)
    sprite.draw_rect("a", x - 9, 51, 20, 2)
    sprite.draw_rect("y", x + 2, 51, 3, 2)
    plume = sprite.create_blank()
    plume.draw_ellipse("k", x - 3, 12 + nod, 14, 8)
    plume.draw_ellipse("k", x - 10, 17 + nod, 7, 13)
    sprite.draw_part("qro", plume)
    helmet = sprite.create_blank()
    helmet.draw_ellipse("k", x + 1, 23 + nod, 18, 16)
    helmet.draw_rect("k", x - 8, 23 + nod, 18, 11)
    sprite.draw_part("789", helmet, 3)
    sprite.draw_rect("k", x - 2, 23 + nod, 12, 3)
    sprite.draw_rect("y", x + 5, 27 + nod, 1, 7)
    sprite.draw_rect("w", x - 4, 18 + nod, 3)
    sprite.draw_pattern("6.6.6 ..... 6.6.6", x - 1, 28 + nod)
    sprite.draw_rect("y", x - 5, 24 + nod, 2, 2)
    if pose != "wait":
        sprite.draw_pattern("w...w", x + 2, 24)
    sprite.draw_rect("w", x + 1, 26 + nod, 9)
    sprite.draw_pattern("w.......w", x + 1, 27 + nod)
    sprite.draw_ellipse_part("789", x - 7, 38, 11, 9)
    crossguard = (Vector2(tip) - hand).normalize().rotate(90) * 4
    hilt = Vector2(hand).move_towards(tip, 3)
    sprite.draw_limb("bde", hand, tip, 4)  # a wooden sword
    sprite.draw_limb(
        "abc",
        (hilt.x - crossguard.x, hilt.y - crossguard.y),
        (hilt.x + crossguard.x, hilt.y + crossguard.y),
        3,
    )
    sprite.draw_ellipse_part("789", *hand, 6, 6)
    left = shield[0] - 8
    top = shield[1] - 10
    corners = (0, 0), (16, 0), (16, 12), (13, 18), (8, 22), (3, 18), (0, 12)
    sprite.draw_polygon_part(
        "dyw", *((left + corner_x, top + corner_y) for corner_x, corner_y in corners)
    )
    sprite.draw_polygon(
        "r",
        *(
            (left + 2 + corner_x * 0.75, top + 2 + corner_y * 0.78)
            for corner_x, corner_y in corners
        ),
    )
    sprite.draw_rect("w", left + 7, top + 2, 3, 16)
    sprite.draw_rect("w", left + 2, top + 7, 13, 3)
    facing_left = sprite.create_mirrored()
    if pose == "wait":
        facing_left.draw_pattern("wwww.... ..w..... .w...www wwww..w. .....www", 20, 10)  # "Zz"
    return facing_left


def create_hearts() -> PixelImage:
    """Return a sprite sheet with a full and an empty heart."""
    heart = ".rr.rr. rwrrrrq rrrrrrq .rrrrq. ..rrq.. ...q..."
    full = PixelImage(9, 8).draw_pattern(heart, 1, 1)
    empty = PixelImage(9, 8).draw_pattern(heart, 1, 1, dict.fromkeys("rwq", "6"))
    return create_sprite_sheet([full.create_outlined(), empty.create_outlined()])


def save_duel_images() -> None:
    create_evening().save("evening")
    create_night().save("night")
    create_hearts().save("hearts")
    for name, create_frame in {"pip": create_pip, "knight": create_knight}.items():
        poses = [create_frame(pose) for pose in ("ready", "attack", "guard", "wait", "hurt")]
        create_sprite_sheet(poses).save(f"{name}_duel")
