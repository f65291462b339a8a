"""Walk-cycle sprite sheets, with rows for down, left, right and up, and four frames a row."""

from collections.abc import Callable
from dataclasses import dataclass

from .pixels import PixelImage, add_drop_shadow, create_sprite_sheet

# H and h are placeholders for the light and dark hair colors.
HEADS = {
    "down": """..HHHHHH.. .HHHHHHHH. HHHHHHHHHh HHHsHHsHHh HssssssssH
               hsksssskth .sksssskt. .pssssssp. ..tssstt..""",
    "right": """..HHHHHH.. .HHHHHHHH. HHHHHHHHHH HHHHHHsHHH HHHHsssss.
                hHtssssks. hhtssssks. .hhsspsss. ...tssst..""",
    "up": """..HHHHHH.. .HHHHHHHH. HHHHHHHHHh HHHHHHHHHh HHHHHHHHHh
             HHHHHHHHhh thHHHHHhht .hhhhhhhh. ..tttttt..""",
}
HELMETS = {
    "down": """..999988.. .9w998887. 9w99888877 9999888877 9kkkkkkkk7
               99k9888k77 9998y88877 9898y87877 .888y8777.""",
    "right": """..999988.. .9w999888. 9w99988888 9999888888 98888kkkkk
                988y8888k8 8888888888 8887787878 .77777777.""",
    "up": """..999988.. .9w998887. 9w99888877 9999888877 9998888877
             9988888877 9888888777 8888877777 .77777777.""",
}


@dataclass(frozen=True)
class Appearance:
    hair_ramp: str
    coat_ramp: str
    hat_pattern: str  # 12 columns by 7 rows; the last 3 rows overlap the head
    height: int = 6
    torso_pattern: str = ""
    beard_pattern: str = ""
    leg_color: str = "a"
    hand_color: str = "s"
    has_helmet: bool = False


APPEARANCES = {
    "pip": Appearance(
        "ab",
        "nml",
        ". . .......ww... ....oorrw... ..oorrrrrr.. .orrrrrrrrq. .qqqqqqqqqq.",
        height=5,
        torso_pattern="yyyyyyyy ....yd.. ........ aaaddaaa",
    ),
    "baker": Appearance(
        "qo",
        "vpp",
        "...ww.ww.... .wwwwwwwww9. .wwwwwwww99. ..www9ww99.. ..wwwwww99.. ..99999988..",
        height=7,
        torso_pattern=".w....w. .wwwwww. .wwwww9. wwwwww99 .ww99w9. .wwwww9. .999999.",
    ),
    "fisher": Appearance(
        "89",
        "123",
        ". . . ...yyyyyd... ...yyyyyd... ..bbbbbbbb.. yyyyyyyyyddd",
        beard_pattern="w......9 ww.ww.w9 .wwwww9. ..www9.. ...w9...",
        leg_color="6",
    ),
    "wren": Appearance(
        "ka",
        "oyw",
        ". . . .aa......aa. aaaa....aaaa .aap....paa.",
        height=4,
        torso_pattern="..wwww.. ........ ........ oooooooo",
        leg_color="t",
    ),
    "knight": Appearance(
        "78",
        "789",
        "....oorr.... ...orrrrq... ...rrqrqq... .....yd.q...",
        height=8,
        torso_pattern=".mmmmmn. .mmyymn. .myyyyn. .mmyymn. .aaddaa. .mmmmmn. .mmmmnn. .mm..nn.",
        leg_color="7",
        hand_color="7",
        has_helmet=True,
    ),
}


def create_person(appearance: Appearance, direction: str, stride: int) -> PixelImage:
    cell = PixelImage(18, 27)
    dark, coat, light = tuple(appearance.coat_ramp)
    top = 22 - appearance.height + abs(stride)
    if direction == "right":
        for swing, boot in ((-stride, "a"), (stride, "b")):
            cell.draw_rect(appearance.leg_color, 8 + 2 * swing, 21, 2, 3)
            cell.draw_rect(boot, 8 + 2 * swing, 24, 3)
        cell.draw_rect(coat, 6, top, 6, appearance.height)
        cell.draw_rect(dark, 6, top + appearance.height - 1, 6)
        cell.draw_pattern(" ".join(row[4:7] for row in appearance.torso_pattern.split()), 9, top)
        cell.draw_rect(dark, 8 - stride, top + 1, 2, 2)
        cell.draw_rect(appearance.hand_color, 8 - 2 * stride, top + 3, 2)
    else:
        for x, lift in ((6, stride > 0), (10, stride < 0)):
            cell.draw_rect(appearance.leg_color, x, 21, 2, 3 - lift)
            cell.draw_rect("b", x, 24 - lift, 2)
        cell.draw_rect(coat, 5, top, 8, appearance.height)
        cell.draw_rect(dark, 12, top, 1, appearance.height)
        cell.draw_rect(dark, 5, top + appearance.height - 1, 8)
        if direction == "down" or appearance.has_helmet:
            cell.draw_pattern(appearance.torso_pattern, 5, top)
        for x, sleeve, swing in ((3, light, stride), (13, dark, -stride)):
            cell.draw_rect(sleeve, x, top + 1, 2, 2 + swing)
            cell.draw_rect(appearance.hand_color, x, top + 3 + swing, 2)
    head = HEADS[direction]
    if appearance.has_helmet:
        head = HELMETS[direction]
    cell.draw_pattern(head, 4, top - 9, dict(zip("hH", appearance.hair_ramp, strict=True)))
    if direction == "down":
        cell.draw_pattern(appearance.beard_pattern, 5, top - 3)
    elif direction == "right":
        cell.draw_pattern(" ".join(row[:6] for row in appearance.beard_pattern.split()), 7, top - 3)
    cell.draw_pattern(appearance.hat_pattern, 3, top - 13)
    return add_drop_shadow(cell.create_outlined(), 12)


def create_hen(direction: str, stride: int) -> PixelImage:
    pattern = ".....rr. .....ww. w....wky ww..wwr. wwwwwww. .w99www. ..wwww9."
    if stride > 0:  # pecking
        pattern = "........ w....... ww...... www..... wwwwwwr. .w99wwwr ..www9ky"
    cell = PixelImage(12, 12).draw_pattern(pattern, 2, 2).create_outlined("a")
    cell.draw_rect("o", 5 + stride, 10)
    cell.draw_rect("o", 7 - stride, 10)
    cell = add_drop_shadow(cell, 8, 3)
    if direction == "up":
        return cell.create_mirrored()
    return cell


def create_duck(direction: str, stride: int) -> PixelImage:
    cell = PixelImage(14, 11).draw_lines("j", (1 + stride, 9), (4, 10), (9, 10), (12 - stride, 9))
    body = ".....22.. .....2kyy w....22.. 9w999ww.. .9888bb.. ..999b..."
    cell.paste_image(
        cell.create_blank().draw_pattern(body, 3, 3 + abs(stride)).create_outlined("n")
    )
    if direction == "up":
        return cell.create_mirrored()
    return cell


def create_butterfly(direction: str, stride: int) -> PixelImage:
    wings = "yy.yy wyayw .y.y."
    if stride:
        wings = ".y.y. .yay. ..a.."
    return PixelImage(7, 16).draw_pattern(wings, 1, 1 + stride)


def create_walk_cycle(create_frame: Callable[[str, int], PixelImage]) -> PixelImage:
    down, right, up = (
        [create_frame(direction, stride) for stride in (0, 1, 0, -1)] for direction in HEADS
    )
    return create_sprite_sheet(down, [cell.create_mirrored() for cell in right], right, up)
