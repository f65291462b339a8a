"""Vehicles and structures for the backgrounds, drawn with the canvas's current transform."""

from .canvas import Canvas, FloatImage, blur_mask, extract_edge
from .outlines import create_ellipse, create_rect

LAMPLIGHT = "#ffb653"
PANE_COLOR = "#ffe2a0"


def draw_lit_panes(canvas: Canvas, panes: FloatImage, glow_radius: float) -> None:
    canvas.add_light(blur_mask(panes, glow_radius) * 0.9, LAMPLIGHT)
    canvas.fill_mask(panes, PANE_COLOR)


def draw_railcar(canvas: Canvas, body_color: str, band_color: str, dark_color: str) -> None:
    """Draw a railcar 400 units long that faces right, with its wheels on y = 0."""
    canvas.fill_mask(
        canvas.mask_polygons(create_ellipse(x, -13, 13) for x in (-150, -112, 112, 150)), dark_color
    )
    canvas.fill_mask(
        canvas.mask_rect(-206, -28, 412, 7) + canvas.mask_rect(-60, -26, 120, 17), dark_color
    )
    shell = canvas.mask_rect(-200, -124, 400, 100, 10)
    canvas.fill_mask(shell, body_color)
    canvas.fill_mask(canvas.mask_rect(-200, -118, 400, 52) * shell, band_color)
    canvas.add_shade(extract_edge(shell, 0, -8) * 0.5, dark_color)
    vents = canvas.mask_polygons(create_rect(x, -144, 18, 12, 4) for x in range(-140, 140, 62))
    roof = (
        canvas.mask_path("M -206 -116 Q -202 -137 -170 -137 L 170 -137 Q 202 -137 206 -116") + vents
    )
    canvas.fill_mask(roof, dark_color)
    doors = canvas.mask_polygons(create_rect(x, -112, 34, 84, 3) for x in (-188, 154))
    canvas.add_shade(doors * 0.28, dark_color)
    canvas.fill_mask(
        canvas.mask_rect(-200, -67, 400, 2) + canvas.mask_rect(-146, -40, 292, 1), "#d9a55c"
    )
    columns = (-184, *range(-136, 130, 41), 158)
    canvas.fill_mask(
        canvas.mask_polygons(create_rect(x - 2, -108, 30, 37, 6) for x in columns), dark_color
    )
    panes = canvas.mask_polygons(create_rect(x, -106, 26, 33, 5) for x in columns)
    draw_lit_panes(canvas, panes + canvas.mask_ellipse(202, -54, 4, 7), 6)
    seats = canvas.mask_polygons(create_rect(x + 12, -85, 20, 20, 5) for x in columns[1:-1])
    canvas.fill_mask(seats * panes, "#e09a58")


def draw_arches(canvas: Canvas, left: int, deck_y: int, stone_color: str, edge_color: str) -> None:
    starts = range(left, 1000, 86)
    openings = canvas.mask_polygons(create_rect(x + 9, deck_y + 24, 68, 500, 34) for x in starts)
    wall = canvas.mask_rect(left, deck_y, 1000, 400) * (1 - openings)
    canvas.fill_mask(wall, stone_color)
    canvas.fill_mask(extract_edge(wall, -3, 0) * 0.45, edge_color)
    blocks = (
        create_rect(float(x), float(y), 8, 3) for x, y in canvas.rng.integers(0, 200, (2400, 2)) * 5
    )
    canvas.fill_mask(canvas.mask_polygons(blocks) * wall * 0.16, edge_color)
    canvas.fill_mask(
        canvas.mask_polygons(create_rect(x - 12, deck_y + 60, 24, 4) for x in starts), stone_color
    )
    deck_edges = (
        canvas.mask_rect(left, deck_y, 1000, 1.5)
        + canvas.mask_rect(left, deck_y + 10, 1000, 1) * 0.4
    )
    canvas.fill_mask(deck_edges, edge_color)


def draw_lamp(canvas: Canvas, color: str) -> None:
    """Draw a lamp post about 200 units tall."""
    canvas.add_light(canvas.mask_glow(0, -182, 80) * 0.6, LAMPLIGHT)
    canvas.fill_mask(
        canvas.mask_path("M -7 0 L -6 -34 -3 -40 -2 -168 2 -168 3 -40 6 -34 7 0"), color
    )
    canvas.fill_mask(canvas.mask_rect(-14, -156, 28, 2.5), color)
    canvas.fill_mask(
        canvas.mask_path("M -9 -166 L -15 -197 -3 -208 0 -216 3 -208 15 -197 9 -166"), color
    )
    draw_lit_panes(canvas, canvas.mask_path("M -6.5 -169 L -11.5 -195 11.5 -195 6.5 -169"), 9)


def draw_cottage(
    canvas: Canvas, wall_color: str, roof_color: str, is_lamp_lit: bool = True
) -> None:
    """Draw a cottage about 100 units wide, with one window."""
    canvas.fill_mask(canvas.mask_rect(-44, -46, 88, 60), wall_color)
    roof = canvas.mask_path("M -54 -42 L -34 -76 18 -76 18 -90 28 -90 28 -76 34 -76 54 -42")
    canvas.fill_mask(roof, roof_color)
    window = canvas.mask_rect(-24, -32, 20, 22)
    if is_lamp_lit:
        draw_lit_panes(canvas, window, 5)
    else:
        canvas.fill_mask(window, roof_color)


def draw_fence(canvas: Canvas, left: int, right: int, base_y: int, color: str) -> None:
    pickets = canvas.mask_polygons(
        create_rect(x, base_y - 42, 7, 46, 3.5) for x in range(left, right, 13)
    )
    rails = canvas.mask_polygons(
        create_rect(left, base_y - height, right - left, 3) for height in (12, 30)
    )
    canvas.fill_mask(pickets + rails, color)


def draw_hive(canvas: Canvas, color: str, dark_color: str) -> None:
    canvas.fill_mask(
        canvas.mask_rect(-19, -10, 5, 12) + canvas.mask_rect(14, -10, 5, 12), dark_color
    )
    boxes = canvas.mask_rect(-22, -50, 44, 42)
    canvas.fill_mask(boxes, color)
    canvas.fill_mask(extract_edge(boxes, -11, 0) * 0.25, dark_color)
    canvas.fill_mask(
        canvas.mask_polygons(create_rect(-22, y, 44, 1.3) for y in (-37, -24)) * 0.5, dark_color
    )
    roof_and_entrance = canvas.mask_path(
        "M -28 -48 L -28 -52 0 -63 28 -52 28 -48"
    ) + canvas.mask_rect(-11, -15, 14, 3)
    canvas.fill_mask(roof_and_entrance, dark_color)


def draw_postbox(canvas: Canvas) -> None:
    pillar = canvas.mask_rect(-17, -84, 34, 86, 3) + canvas.mask_path(
        "M -21 -80 C -21 -100 21 -100 21 -80"
    )
    canvas.fill_mask(pillar, "#a8383e")
    canvas.add_shade(extract_edge(pillar.clip(0, 1), 11, 0) * 0.7, "#50487c")
    canvas.fill_mask(extract_edge(pillar.clip(0, 1), -2, 2) * 0.7, LAMPLIGHT)
    dark_parts = (
        canvas.mask_rect(-10, -70, 20, 4)
        + canvas.mask_rect(-19, -12, 38, 14)
        + canvas.mask_rect(-19, -80, 38, 2)
    )
    canvas.fill_mask(dark_parts, "#1c1a2c")
    canvas.fill_mask(canvas.mask_rect(-6, -56, 13, 16), "#dcc5a4")
