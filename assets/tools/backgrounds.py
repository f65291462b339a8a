"""Generate the novel's backgrounds."""

from . import ASSETS_DIRECTORY
from .painting.cab import draw_cab
from .painting.canvas import Canvas, blur_mask, extract_edge
from .painting.interior import draw_carriage
from .painting.nature import (
    create_pine,
    draw_clouds,
    draw_grass,
    draw_hill,
    draw_mist,
    draw_peaks,
    draw_pear_trees,
    draw_stars,
    draw_sun,
    generate_skyline,
)
from .painting.outlines import create_ellipse, create_rect
from .painting.railway import (
    LAMPLIGHT,
    draw_arches,
    draw_cottage,
    draw_fence,
    draw_hive,
    draw_lamp,
    draw_postbox,
    draw_railcar,
)

FAR_TREES = [(x, 338 + x % 7, 20 + x % 5) for x in range(20, 960, 83)]
MIDDLE_TREES = [(215, 372, 46), (395, 360, 33), (765, 372, 44)]
NEAR_TREES = [(40, 440, 118), (935, 430, 108)]


def draw_title(canvas: Canvas) -> None:
    canvas.fill_mask(
        1, canvas.create_gradient(0, 340, "#1c2350", "#3a3a78", "#86588e", "#e08a86", "#ffc48a")
    )
    draw_stars(canvas, 300, 240)
    draw_sun(canvas, 760, 226, 34, "#ffa860")
    draw_clouds(canvas, 150, 48, "#7c5690", "#ffb494", 0.6)
    skyline = generate_skyline(canvas, 270, 235, 275, 245, 290, 300, 250, 205)
    draw_peaks(canvas, skyline, "#86609a", "#e0949a", "#f4b8b8")
    draw_hill(
        canvas, generate_skyline(canvas, 300, 320, 335, 365, 340, 290), "#64508c", "#c484a0", 14
    )
    draw_hill(canvas, generate_skyline(canvas, 340, 365, 420, 430, 370), "#4a4080", "#9c709c", 22)
    draw_arches(canvas, 330, 300, "#2e2a58", "#f0a088")
    canvas.set_transform(640, 300, 0.36)
    draw_railcar(canvas, "#5c2c4c", "#8c6478", "#221e44")
    canvas.set_transform()
    draw_mist(canvas, 490, 70, "#8c6ca0", 0.8)
    skyline = generate_skyline(canvas, 280, 290, 296, 292, 430, 520, 520, 470, 400, roughness=3)
    draw_hill(canvas, skyline, "#24244e", "#282854", 40)
    foreground_skyline = generate_skyline(canvas, 470, 490, 530, 545, 500)
    draw_hill(canvas, foreground_skyline, "#151634", "#151634")
    draw_grass(canvas, foreground_skyline, 30, "#151634")
    draw_pear_trees(canvas, [(915, 530, 62)], "#151634", "#5c4c84", "#b084a8", "#f4c0c0")
    canvas.add_shade((1 - canvas.x / 620).clip(0, 1) * 0.85 + canvas.y * 0, "#4c5088")


def draw_platform(canvas: Canvas) -> None:
    canvas.fill_mask(1, canvas.create_gradient(0, 280, "#5c68a4", "#b888a8", "#f8ac8c", "#ffdc9c"))
    draw_sun(canvas, 300, 150, 26, "#ffb060")
    draw_clouds(canvas, 80, 55, "#b47c9c", "#ffdcb0", 0.75)
    skyline = generate_skyline(canvas, 190, 205, 190, 150, 110, 165, 130)
    draw_peaks(canvas, skyline, "#a87ca4", "#f4b49c", "#ffdcc8")
    draw_hill(canvas, generate_skyline(canvas, 235, 255, 225, 215, 190), "#886898", "#e0a098", 16)
    draw_hill(canvas, generate_skyline(canvas, 290, 300, 285, 260), "#5c5080", "#a87c90", 34)
    canvas.set_transform(600, 386, 1.25)
    draw_railcar(canvas, "#8c3844", "#e4bc98", "#342846")
    canvas.set_transform()
    draw_fence(canvas, 0, 330, 362, "#4a3a5c")
    ground = canvas.mask_rect(0, 362, 960, 180)
    canvas.fill_mask(ground, canvas.create_gradient(362, 540, "#a87478", "#4a3a5c"))
    canvas.add_light(ground * canvas.mask_glow(280, 370, 200, 90) * 0.5, LAMPLIGHT)
    canvas.fill_mask(canvas.mask_rect(0, 362, 960, 5), "#f0c8a0")
    paving_joints = " ".join(f"M {x} 367 L {x * 2 - 400} 540" for x in range(0, 1000, 70))
    joint_mask = canvas.mask_stroke(
        paving_joints + " M 0 392 L 960 392 M 0 432 L 960 432 M 0 490 L 960 490", 1.4
    )
    canvas.add_shade(joint_mask, "#d0c0d0")
    draw_canopy(canvas, "#30263f")
    canvas.set_transform(900, 400, 1.25)
    draw_lamp(canvas, "#30263f")


def draw_canopy(canvas: Canvas, color: str) -> None:
    boards = canvas.mask_polygons(create_rect(x, -20, 15, 66, 7.5) for x in range(-4, 470, 16))
    holes = canvas.mask_polygons(create_ellipse(x + 7.5, 34, 2) for x in range(-4, 470, 16))
    canvas.fill_mask(boards - holes + canvas.mask_rect(0, 0, 480, 18), color)
    post = (
        canvas.mask_rect(56, 0, 11, 430)
        + canvas.mask_rect(50, 370, 23, 62, 4)
        + canvas.mask_rect(51, 122, 21, 6)
    )
    canvas.fill_mask(post, color)
    canvas.fill_mask(
        canvas.mask_stroke("M 62 124 Q 66 50 150 42 M 60 124 Q 56 50 -28 42", 4), color
    )
    canvas.fill_mask(canvas.mask_ellipse(82, 60, 13) - canvas.mask_ellipse(82, 60, 10), color)
    canvas.fill_mask(canvas.mask_rect(398, 40, 4, 20) + canvas.mask_ellipse(400, 82, 27), color)
    canvas.fill_mask(canvas.mask_ellipse(400, 82, 22), "#fbe4bc")
    canvas.fill_mask(canvas.mask_stroke("M 400 82 L 399 64 M 400 82 L 394 93", 2.4), color)


def draw_halt(canvas: Canvas, is_lamp_lit: bool = True) -> None:
    canvas.fill_mask(1, canvas.create_gradient(0, 260, "#141e38", "#28405c", "#4c7080"))
    draw_clouds(canvas, 50, 70, "#1c2c48", "#48647c", 0.6)
    draw_hill(canvas, generate_skyline(canvas, 170, 130, 160, 100, 70, 110), "#294258", "#486a7a")
    skyline = generate_skyline(canvas, 260, 220, 170, 138, 128, 150, 190, roughness=2)
    draw_hill(canvas, skyline, "#1d3248", "#3c5c6c")
    pines = canvas.mask_polygons(
        create_pine(x, 139, canvas.rng.uniform(34, 58)) for x in range(512, 620, 11)
    )
    canvas.fill_mask(pines, "#1d3248")
    canvas.set_transform(474, 143, 0.46)
    draw_cottage(canvas, "#182a40", "#122034", is_lamp_lit)
    canvas.set_transform()
    canvas.add_light(canvas.mask_glow(468, 133, 24) * 0.7 * is_lamp_lit, LAMPLIGHT)
    draw_mist(canvas, 235, 36, "#5c8490", 0.45)
    draw_hill(canvas, generate_skyline(canvas, 270, 300, 310, 280, 250), "#16283a", "#2c4858", 64)
    draw_fence(canvas, 0, 960, 356, "#3c5464")
    ground = canvas.mask_rect(0, 356, 960, 190)
    canvas.fill_mask(ground, canvas.create_gradient(356, 540, "#283a4c", "#121a2c"))
    draw_shelter(canvas)
    puddles = (canvas.generate_noise(330, 22) * 3 - 0.6).clip(0, 1) * ground
    canvas.add_light(puddles * 0.1, "#78a8c0")
    canvas.add_light(
        (puddles + 0.35 * ground) * canvas.mask_glow(570, 400, 90, 130) * 0.7, LAMPLIGHT
    )
    beam = blur_mask(canvas.mask_path("M 562 190 L 578 190 690 380 450 380"), 12)
    canvas.add_light(beam * canvas.mask_glow(570, 190, 170) * 0.4, LAMPLIGHT)
    canvas.set_transform(570, 376)
    draw_lamp(canvas, "#101828")
    canvas.set_transform(400, 376)
    draw_postbox(canvas)


def draw_halt_dark(canvas: Canvas) -> None:
    """Draw the halt with the cottage window unlit."""
    draw_halt(canvas, is_lamp_lit=False)


def draw_shelter(canvas: Canvas) -> None:
    canvas.fill_mask(canvas.mask_rect(690, 230, 220, 140), "#34404c")
    canvas.add_shade(
        canvas.mask_polygons(create_rect(690, y, 220, 1.5) for y in range(238, 370, 11)), "#9098b0"
    )
    canvas.fill_mask(canvas.mask_rect(722, 256, 156, 114), "#161e30")
    bench = (
        canvas.mask_rect(732, 334, 136, 6)
        + canvas.mask_rect(732, 314, 136, 9)
        + canvas.mask_rect(780, 270, 30, 36)
    )
    canvas.fill_mask(bench, "#4c4c50")
    roof = canvas.mask_path("M 668 238 L 706 186 894 186 932 238")
    canvas.fill_mask(roof, "#141c2e")
    canvas.fill_mask(extract_edge(roof, 3, 2) * 0.6, "#b89068")


def draw_viaduct(canvas: Canvas) -> None:
    canvas.fill_mask(1, canvas.create_gradient(0, 300, "#101838", "#283c70", "#6480ac"))
    draw_stars(canvas, 380, 230)
    draw_sun(canvas, 250, 58, 27, "#5c78b0")
    craters = blur_mask(
        canvas.mask_ellipse(243, 52, 8)
        + canvas.mask_ellipse(259, 68, 6)
        + canvas.mask_ellipse(260, 48, 4),
        1.5,
    )
    canvas.add_shade(craters, "#e0e4f0")
    draw_clouds(canvas, 115, 36, "#3c5084", "#a8bce0", 0.6)
    skyline = generate_skyline(canvas, 150, 205, 225, 170, 200, 120, 175, 130)
    draw_peaks(canvas, skyline, "#40588c", "#7890b8", "#c8d8f4")
    draw_hill(canvas, generate_skyline(canvas, 240, 280, 325, 290, 230), "#344a7c", "#6c84b0", 18)
    draw_hill(canvas, generate_skyline(canvas, 290, 350, 400, 350, 290), "#283a68", "#5870a0", 26)
    draw_arches(canvas, -10, 226, "#1e2a50", "#b8ccf0")
    beam = blur_mask(canvas.mask_path("M 574 204 L 960 150 960 236 574 210"), 3) * canvas.mask_glow(
        574, 206, 110
    )
    canvas.add_light(beam, "#ffd890")
    canvas.set_transform(490, 226, 0.42)
    draw_railcar(canvas, "#582c48", "#94788c", "#141a38")
    canvas.set_transform()
    draw_mist(canvas, 430, 75, "#7c94c0", 0.8)
    skyline = generate_skyline(canvas, 215, 330, 480, 540, 540, 470, 340, 220)
    draw_hill(canvas, skyline, "#141e40", "#16204a", 70)


def draw_viaduct_sheep(canvas: Canvas) -> None:
    draw_viaduct(canvas)
    canvas.set_transform(650, 226, 1.3)
    canvas.fill_mask(canvas.mask_stroke("M -6 -10 L -6 0 M 6 -10 L 6 0", 2), "#141a38")
    canvas.fill_mask(
        canvas.mask_polygons(create_ellipse(x, -12 - x % 3, 5) for x in (-6, -1, 3, 7)), "#f4ecdc"
    )
    canvas.fill_mask(canvas.mask_ellipse(-12, -17, 4, 3), "#141a38")


def draw_terminus(canvas: Canvas) -> None:
    canvas.fill_mask(1, canvas.create_gradient(0, 300, "#161a40", "#343c74", "#7470a4"))
    draw_stars(canvas, 420, 260)
    draw_sun(canvas, 400, 70, 20, "#5860a0")
    skyline = generate_skyline(canvas, 190, 150, 210, 185, 135, 200, 170)
    draw_peaks(canvas, skyline, "#303468", "#68649c", "#c8c8ec")
    draw_hill(canvas, generate_skyline(canvas, 260, 250, 270, 245), "#3c4078", "#6c6ca0", 16)
    draw_hill(canvas, generate_skyline(canvas, 325, 330, 322, roughness=1), "#8488b8", "#50548c")
    draw_pear_trees(canvas, FAR_TREES, "#3c4078", "#5c5c98", "#8484b8")
    draw_station(canvas, "#4c4468", "#b0b4dc", "#242448")
    draw_pear_trees(canvas, MIDDLE_TREES, "#282850", "#6464a0", "#9c98c8", "#d4cce8")
    canvas.add_light(canvas.mask_glow(490, 372, 150, 34) * 0.55, LAMPLIGHT)
    canvas.set_transform(470, 372, 0.72)
    draw_lamp(canvas, "#242448")
    canvas.set_transform()
    draw_pear_trees(canvas, NEAR_TREES, "#1c1c3c", "#5c5890", "#a49cc8", "#ece0f0")


def draw_orchard(canvas: Canvas) -> None:
    canvas.fill_mask(1, canvas.create_gradient(0, 290, "#64a4d4", "#a8d0e0", "#fcecc8"))
    draw_sun(canvas, 380, 110, 22, "#c89858")
    draw_clouds(canvas, 90, 50, "#fff8ec", "#e8d8dc", 0.75)
    skyline = generate_skyline(canvas, 190, 150, 210, 185, 135, 200, 170)
    draw_peaks(canvas, skyline, "#90accc", "#dce4d8", "#ffffff")
    draw_hill(canvas, generate_skyline(canvas, 260, 250, 270, 245), "#78a49c", "#d0dcb0", 16)
    meadow = draw_hill(
        canvas, generate_skyline(canvas, 325, 330, 322, roughness=1), "#c0d078", "#6c9c58"
    )
    canvas.add_shade((canvas.generate_noise(300, 26) * 3 - 1).clip(0, 1) * meadow * 0.5, "#a8c8c0")
    draw_pear_trees(canvas, FAR_TREES, "#7c8c80", "#c4d0c0", "#f8f0e4")
    draw_station(canvas, "#e4c498", "#a85c50", "#5c4c4c")
    draw_pear_trees(canvas, MIDDLE_TREES, "#5c4c4c", "#a8c098", "#f0dcd8", "#fffcf4")
    for x, y, scale in ((325, 368, 0.7), (450, 378, 0.9)):
        canvas.set_transform(x, y, scale)
        draw_hive(canvas, "#fff8e8", "#6c5858")
    canvas.set_transform()
    draw_pear_trees(canvas, NEAR_TREES, "#4c3c40", "#98b488", "#f0d4d4", "#fffcf4")
    daisies = canvas.rng.random((420, 2)) * [960, 170] + [0, 370]
    daisy_mask = (
        canvas.mask_polygons((create_ellipse(x, y, (y - 300) / 90) for x, y in daisies)) * 0.85
    )
    canvas.fill_mask(daisy_mask, "#fff4c8")
    rays = blur_mask(
        canvas.mask_path("M 380 110 L 440 540 560 540 M 380 110 L 680 540 860 540"), 12
    )
    canvas.add_light(rays * 0.2, "#ffe8a8")


def draw_station(canvas: Canvas, wall_color: str, roof_color: str, dark_color: str) -> None:
    """Draw the station building and the end of the track."""
    canvas.set_transform(600, 340, 1.3)
    draw_cottage(canvas, wall_color, roof_color)
    openings = (
        canvas.mask_rect(10, -32, 19, 46, 2)
        + canvas.mask_rect(-15, -32, 2, 22)
        + canvas.mask_rect(-28, -11, 28, 3)
    )
    canvas.fill_mask(openings, dark_color)
    canvas.set_transform()
    rows = ((380, 28), (392, 36), (408, 46), (430, 60), (460, 79), (502, 105))
    sleepers = (
        create_rect(540 - half_width - (y - 372) * 0.2, y, half_width * 2, half_width / 9)
        for y, half_width in rows
    )
    canvas.fill_mask(canvas.mask_polygons(sleepers) * 0.55, dark_color)
    canvas.fill_mask(canvas.mask_stroke("M 524 372 L 410 540 M 556 372 L 602 540", 3.5), dark_color)
    canvas.fill_mask(
        canvas.mask_rect(521, 350, 5, 24) + canvas.mask_rect(554, 350, 5, 24), dark_color
    )
    canvas.fill_mask(canvas.mask_rect(513, 346, 54, 10, 2), "#b8484c")


def main() -> None:
    draw_functions = {
        "title": draw_title,
        "platform": draw_platform,
        "carriage": draw_carriage,
        "cab": draw_cab,
        "halt": draw_halt,
        "halt_dark": draw_halt_dark,
        "viaduct": draw_viaduct,
        "viaduct_sheep": draw_viaduct_sheep,
        "terminus": draw_terminus,
        "orchard": draw_orchard,
    }
    for name, draw_background in draw_functions.items():
        canvas = Canvas(960, 540, seed=12)
        draw_background(canvas)
        canvas.save(ASSETS_DIRECTORY / "novel" / "backgrounds" / f"{name}.jpg")


if __name__ == "__main__":
    main()
