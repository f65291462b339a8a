"""The background of the carriage interior."""

from .canvas import Canvas, FloatImage, blur_mask, extract_edge, sample_gradient
from .nature import draw_clouds, draw_hill, draw_peaks, draw_stars, generate_skyline
from .outlines import create_ellipse, create_rect
from .railway import LAMPLIGHT, draw_lit_panes

WINDOWS = (50, 360, 670)
PILLARS = (15, 325, 635, 945)
BRASS = "#c8964e"


def draw_carriage(canvas: Canvas) -> None:
    canvas.fill_mask(1, canvas.create_gradient(90, 260, "#222a5c", "#4c4a88", "#b0789a"))
    draw_stars(canvas, 260, 240)
    draw_clouds(canvas, 170, 30, "#4a4680", "#a878a0", 0.6)
    skyline = generate_skyline(canvas, 215, 180, 225, 200, 170, 220, 195)
    draw_peaks(canvas, skyline, "#4a4884", "#6a5c94", "#a498c8")
    draw_hill(canvas, generate_skyline(canvas, 240, 255, 235, 262, 238), "#2a2c5c", "#44447c", 22)
    draw_panelling(canvas)
    draw_luggage_rack(canvas)
    draw_seats(canvas)
    for x in PILLARS:
        canvas.add_light(canvas.mask_glow(x, 150, 105) * 0.55, LAMPLIGHT)
        bracket = (
            canvas.mask_rect(x - 2, 158, 4, 24)
            + canvas.mask_ellipse(x, 183, 7)
            + canvas.mask_rect(x - 9, 158, 18, 5)
        )
        canvas.fill_mask(bracket, BRASS)
        draw_lit_panes(canvas, canvas.mask_ellipse(x, 145, 13, 15), 10)
    canvas.add_shade(1 - canvas.mask_glow(480, 190, 620, 330), "#54406c")


def mask_windows(canvas: Canvas, margin: float) -> FloatImage:
    size = 240 + margin * 2, 180 + margin * 2
    return canvas.mask_polygons(
        create_rect(x - margin, 104 - margin, *size, 20 + margin) for x in WINDOWS
    )


def draw_panelling(canvas: Canvas) -> None:
    glass = mask_windows(canvas, 0)
    streaks = " ".join(f"M {x + 30} 300 L {x + 130} 90" for x in WINDOWS)
    canvas.add_light(canvas.mask_stroke(streaks, 34) * 0.05, "white")
    wood_grain = sample_gradient(0.5 + canvas.generate_noise(26, 900) * 0.13, "#5c3430", "#7c4a38")
    canvas.fill_mask(1 - glass, wood_grain)
    frame = mask_windows(canvas, 10) - glass
    canvas.fill_mask(frame, "#44262c")
    canvas.fill_mask(extract_edge(frame, 0, 2) * 0.7, "#b87c4c")
    blinds = canvas.mask_polygons(
        create_rect(x, 104, 240, 20 + index % 2 * 12) for index, x in enumerate(WINDOWS)
    )
    canvas.fill_mask(blinds * glass, "#cfa878")
    canvas.add_shade(extract_edge(blinds, 0, -4) * glass, "#a88078")
    canvas.fill_mask(
        canvas.mask_rect(0, 0, 960, 26), canvas.create_gradient(0, 26, "#a88468", "#e0c090")
    )
    trim = (
        canvas.mask_rect(0, 26, 960, 5)
        + canvas.mask_rect(0, 306, 960, 7)
        + canvas.mask_rect(0, 480, 960, 60)
    )
    canvas.fill_mask(trim, "#38202a")
    canvas.fill_mask(
        canvas.mask_polygons(create_rect(x + 60, 298, 120, 9, 3) for x in WINDOWS), "#b87c4c"
    )
    panels = canvas.mask_polygons(create_rect(x, 326, 52, 138, 3) for x in range(10, 960, 62))
    canvas.add_shade(panels * 0.25 + extract_edge(panels, 2, 3) * 0.5, "#70506c")
    stems = canvas.mask_stroke("M 480 282 Q 476 262 468 250 M 480 280 Q 484 262 494 256", 1.6)
    canvas.fill_mask(stems, "#8aa068")
    petals = canvas.rng.normal(0, 1, (22, 2)) * [10, 5] + [480, 252]
    canvas.fill_mask(canvas.mask_polygons(create_ellipse(x, y, 3) for x, y in petals), "#ffeede")
    canvas.fill_mask(canvas.mask_rect(471, 275, 18, 23, 4) * 0.85, "#9cc0c4")


def draw_luggage_rack(canvas: Canvas) -> None:
    for x, width, height, color in ((120, 96, 36, "#3f6068"), (700, 70, 30, "#b08c5c")):
        case = canvas.mask_rect(x, 78 - height, width, height, 5)
        canvas.fill_mask(case, color)
        straps = case * (
            canvas.mask_rect(x + 14, 0, 6, 90) + canvas.mask_rect(x + width - 20, 0, 6, 90)
        )
        canvas.add_shade(straps, "#8c7078")
    rails = canvas.mask_rect(0, 64, 960, 2) + canvas.mask_rect(0, 78, 960, 4)
    rails += canvas.mask_polygons(create_rect(x, 64, 1.5, 16) for x in range(0, 960, 15))
    canvas.fill_mask(rails, BRASS)


def draw_seats(canvas: Canvas) -> None:
    dots = (
        create_ellipse(x + y % 4 * 3.5, y, 2)
        for x in range(0, 960, 14)
        for y in range(232, 470, 14)
    )
    pattern = canvas.mask_polygons(dots)
    for x in PILLARS:
        canvas.set_transform(x, 0)
        back = canvas.mask_path(
            "M -58 420 C -54 350 -36 310 -36 262 C -36 222 36 222 36 262 C 36 310 54 350 58 420"
        )
        for cushion in (back, canvas.mask_rect(-118, 392, 236, 58, 22)):
            canvas.add_shade(blur_mask(cushion, 10) * 0.8, "#40304c")
            canvas.fill_mask(cushion, "#2f6660")
            canvas.fill_mask(pattern * cushion * 0.45, "#d8b468")
            canvas.add_light(blur_mask(extract_edge(cushion, 0, 12), 4) * cushion * 0.3, LAMPLIGHT)
        divider = canvas.mask_rect(-7, 224, 14, 240, 7) + canvas.mask_rect(-112, 446, 224, 14, 4)
        seat_frame = (
            divider + canvas.mask_rect(-100, 450, 10, 60) + canvas.mask_rect(90, 450, 10, 60)
        )
        canvas.fill_mask(seat_frame, "#44262c")
        canvas.fill_mask(canvas.mask_ellipse(0, 222, 8), BRASS)
    canvas.set_transform()
