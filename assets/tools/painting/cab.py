"""The background of the driver's cab."""

from .canvas import Canvas, FloatImage, blur_mask, extract_edge, sample_gradient
from .interior import BRASS
from .nature import (
    create_pine,
    draw_clouds,
    draw_hill,
    draw_mist,
    draw_peaks,
    draw_stars,
    generate_skyline,
)
from .outlines import create_ellipse, create_rect
from .railway import LAMPLIGHT, draw_cottage, draw_lit_panes

PANES = ((-70, 190), (160, 440), (640, 250))  # (left, width)
DARK_WOOD = "#44262c"
IRON = "#241c30"


def draw_cab(canvas: Canvas) -> None:
    draw_track_view(canvas)
    draw_windscreen(canvas)
    draw_desk(canvas)
    draw_fittings(canvas)
    canvas.add_shade(1 - canvas.mask_glow(440, 200, 660, 350), "#54406c")


def draw_track_view(canvas: Canvas) -> None:
    canvas.fill_mask(1, canvas.create_gradient(50, 190, "#222a5c", "#4c4a88", "#c0849c"))
    draw_stars(canvas, 300, 170)
    draw_clouds(canvas, 105, 26, "#4a4680", "#b884a4", 0.6)
    skyline = generate_skyline(canvas, 140, 120, 150, 165, 125, 150, 130)
    draw_peaks(canvas, skyline, "#4a4884", "#6a5c94", "#a498c8")
    skyline = generate_skyline(canvas, 150, 165, 185, 180, 160, 175, 160)
    draw_hill(canvas, skyline, "#343468", "#50508c", 16)
    draw_hill(
        canvas, generate_skyline(canvas, 190, 194, 196, 190, 186, roughness=1), "#2c3460", "#1c2844"
    )
    draw_mist(canvas, 192, 9, "#8474a8", 0.5)
    for x, y, scale in ((250, 200, 0.24), (492, 203, 0.3)):
        canvas.set_transform(x, y, scale)
        draw_cottage(canvas, "#242650", "#1a1c40")
    canvas.set_transform()
    canvas.fill_mask(
        canvas.mask_path("M 398 194 Q 340 215 220 300 L 520 300 Q 400 225 408 194"), "#484468"
    )
    for proximity in (step / 11 for step in range(2, 12)):
        center_x = 403 - 64 * proximity + 33 * proximity**2
        half_width = 3 + 104 * proximity**2.1
        sleeper = canvas.mask_rect(
            center_x - half_width,
            194 + 104 * proximity**1.7,
            half_width * 2,
            0.6 + 5 * proximity**2,
        )
        canvas.fill_mask(sleeper, "#2a2440")
    rails = canvas.mask_stroke("M 401 194 Q 356 218 288 300 M 405 194 Q 380 222 454 300", 2.6)
    canvas.fill_mask(rails, "#c8b8c8")
    canvas.add_light(canvas.mask_glow(370, 278, 130, 44) * 0.65, LAMPLIGHT)
    trees = [(20, 290, 190), (95, 262, 130), (178, 250, 120), (212, 228, 70), (575, 240, 96)]
    trees += [(668, 262, 140), (770, 250, 100), (850, 290, 200)]
    canvas.fill_mask(canvas.mask_polygons(create_pine(*tree) for tree in trees), "#181c3c")


def mask_windows(canvas: Canvas, margin: float) -> FloatImage:
    return canvas.mask_polygons(
        create_rect(x - margin, 58 - margin, width + margin * 2, 222 + margin * 2, 24 + margin)
        for x, width in PANES
    )


def draw_windscreen(canvas: Canvas) -> None:
    glass = mask_windows(canvas, 0)
    canvas.add_light(
        canvas.mask_stroke("M 190 300 L 310 40 M 670 300 L 790 40", 38) * 0.05, "white"
    )
    wiper = canvas.mask_stroke("M 520 56 L 548 120", 3) + canvas.mask_stroke(
        "M 540 84 L 560 166", 4
    )
    canvas.fill_mask(wiper, IRON)
    wood_grain = sample_gradient(0.5 + canvas.generate_noise(26, 900) * 0.13, "#5c3430", "#7c4a38")
    canvas.fill_mask(1 - glass, wood_grain)
    frame = mask_windows(canvas, 10) - glass
    canvas.fill_mask(frame, DARK_WOOD)
    canvas.fill_mask(extract_edge(frame, 0, 2) * 0.7, "#b87c4c")
    canvas.fill_mask(
        canvas.mask_path("M 0 0 L 960 0 960 36 Q 480 4 0 36"),
        canvas.create_gradient(0, 36, "#a88468", "#e0c090"),
    )
    canvas.fill_mask(canvas.mask_stroke("M 0 36 Q 480 4 960 36", 5), "#38202a")


def draw_desk(canvas: Canvas) -> None:
    canvas.fill_mask(
        canvas.mask_rect(0, 296, 960, 250), canvas.create_gradient(296, 540, "#3c7068", "#1c3440")
    )
    hood = canvas.mask_rect(236, 268, 270, 110, 26)
    canvas.add_shade(blur_mask(hood, 8) * 0.7, "#40304c")
    canvas.fill_mask(hood, canvas.create_gradient(268, 378, "#3c7068", "#28504f"))
    highlight = extract_edge(hood, 0, 3) * 0.4 + canvas.mask_rect(0, 296, 960, 3) * (1 - hood) * 0.4
    canvas.add_light(highlight, LAMPLIGHT)
    for x, radius, needle_degrees in ((286, 25, -50), (371, 36, -75), (456, 25, 30)):
        draw_gauge(canvas, x, 317, radius, needle_degrees)
    for x, degrees in ((170, -24), (566, 14)):
        canvas.fill_mask(canvas.mask_rect(x - 30, 334, 60, 40, 14), IRON)
        canvas.set_transform(x, 340, 1, degrees)
        canvas.fill_mask(canvas.mask_rect(-3, -62, 6, 64) + canvas.mask_ellipse(0, 0, 11), BRASS)
        grip = canvas.mask_rect(-8, -88, 16, 34, 8)
        canvas.fill_mask(grip, "#a8383e")
        canvas.add_light(extract_edge(grip, 3, 2) * 0.5, LAMPLIGHT)
        canvas.set_transform()
    canvas.fill_mask(canvas.mask_rect(0, 388, 960, 8), "#38202a")
    doors = canvas.mask_polygons(create_rect(x, 412, 170, 140, 5) for x in range(16, 960, 190))
    canvas.add_shade(doors * 0.25 + extract_edge(doors, 2, 3) * 0.5, "#70506c")
    canvas.fill_mask(
        canvas.mask_polygons(create_ellipse(x, 378, 2) for x in range(12, 960, 24)) * 0.7, BRASS
    )


def draw_gauge(canvas: Canvas, x: float, y: float, radius: float, needle_degrees: float) -> None:
    canvas.add_light(canvas.mask_glow(x, y, radius * 1.5) * 0.3, LAMPLIGHT)
    canvas.fill_mask(canvas.mask_ellipse(x, y, radius + 4), BRASS)
    canvas.fill_mask(canvas.mask_ellipse(x, y, radius), "#fbe4bc")
    canvas.add_shade(extract_edge(canvas.mask_ellipse(x, y, radius), 1, 3) * 0.6, "#a88078")
    for degrees in range(-120, 121, 30):
        canvas.set_transform(x, y, radius / 30, degrees)
        color = IRON
        if degrees > 80:
            color = "#a8383e"
        canvas.fill_mask(canvas.mask_rect(-0.9, -26, 1.8, 6), color)
    canvas.set_transform(x, y, radius / 30, needle_degrees)
    canvas.fill_mask(canvas.mask_path("M -2 6 L 0 -23 2 6") + canvas.mask_ellipse(0, 0, 3.5), IRON)
    canvas.set_transform()


def draw_fittings(canvas: Canvas) -> None:
    """Draw the whistle cord, the lantern, the flask and the timetable."""
    canvas.fill_mask(
        canvas.mask_stroke("M 140 26 Q 230 78 320 22 M 230 51 L 230 104", 2.4), "#e0c090"
    )
    canvas.fill_mask(canvas.mask_rect(214, 102, 32, 9, 4.5), BRASS)
    canvas.add_light(canvas.mask_glow(140, 150, 110) * 0.55, LAMPLIGHT)
    lantern_ring = (
        canvas.mask_ellipse(140, 108, 11)
        - canvas.mask_ellipse(140, 108, 8.5)
        + canvas.mask_ellipse(140, 97, 3)
    )
    canvas.fill_mask(lantern_ring, BRASS)
    draw_lit_panes(canvas, canvas.mask_rect(127, 130, 26, 36, 8), 10)
    lantern_caps = canvas.mask_path("M 122 132 L 133 116 147 116 158 132") + canvas.mask_rect(
        122, 164, 36, 9, 3
    )
    canvas.fill_mask(lantern_caps, BRASS)
    canvas.fill_mask(canvas.mask_rect(123, 130, 2, 36) + canvas.mask_rect(155, 130, 2, 36), BRASS)
    flask = canvas.mask_rect(62, 268, 32, 80, 7)
    canvas.add_shade(blur_mask(canvas.mask_ellipse(74, 348, 26, 5), 2) * 0.8, "#40304c")
    canvas.fill_mask(flask, "#a8383e")
    tartan = canvas.mask_polygons(
        create_rect(62, y, 32, 4) for y in range(292, 346, 13)
    ) + canvas.mask_rect(74, 284, 5, 64)
    canvas.fill_mask(tartan.clip(0, 1) * flask * 0.5, "#2f6660")
    canvas.fill_mask(canvas.mask_rect(62, 260, 32, 25, 6), "#e4d4b8")
    canvas.add_shade(extract_edge(canvas.mask_rect(62, 260, 32, 88, 6), 8, 0) * 0.6, "#70506c")
    canvas.fill_mask(canvas.mask_rect(910, 110, 44, 66, 2), "#dcc5a4")
    timetable_rows = (
        canvas.mask_polygons(create_rect(916, y, 32, 1.5) for y in range(124, 170, 7)) * 0.6
    )
    canvas.fill_mask(timetable_rows, DARK_WOOD)
    canvas.fill_mask(canvas.mask_ellipse(932, 114, 3), "#a8383e")
