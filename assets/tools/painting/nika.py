"""The portrait of Nika, the passenger."""

from .canvas import Canvas
from .faces import (
    SKIN_SHADOW,
    Expression,
    cast_shadow,
    draw_blush,
    draw_eyes,
    draw_mouth,
    draw_part,
    draw_stroke,
    mask_brows,
)
from .outlines import create_ellipse, parse_path

SKIN = "#dfa377"
HAIR = "#4a3044"
COAT = "#2f7f86"
SCARF = "#e9a93c"

EXPRESSIONS = {
    "calm": Expression("M -8 39 Q 1 42 10 37", eyelid_closure=0.15, brow_lifts=(0, 2)),
    "smile": Expression(
        "M -15 32 Q 0 35 15 32 C 12 54 -12 54 -15 32",
        eyelid_closure=1,
        brow_lifts=(3, 3),
        tilt_degrees=5,
        is_mouth_open=True,
    ),
    "sad": Expression(
        "M -8 41 Q 0 36 8 41",
        eyelid_closure=0.4,
        inner_brow_lift=7,
        gaze_offset=(-3, 3),
        tilt_degrees=-4,
    ),
    "startled": Expression(
        "M -7 40 C -7 30 7 30 7 40 C 8 53 -8 53 -7 40",
        eyelid_closure=-0.2,
        inner_brow_lift=2,
        brow_lifts=(6, 6),
        iris_scale=0.7,
        is_mouth_open=True,
    ),
    "disguise": Expression(
        "M -6 48 Q 0 45 6 48",
        eyelid_closure=0.6,
        inner_brow_lift=-5,
        brow_lifts=(-1, 5),
        gaze_offset=(4, 1),
        tilt_degrees=-5,
        is_disguised=True,
    ),
}


def draw_portrait(canvas: Canvas, expression: Expression) -> None:
    pose = 150 + expression.tilt_degrees, 152, 1, expression.tilt_degrees
    canvas.set_transform(*pose)
    bob = "M 0 -92 C -58 -92 -76 -46 -74 -4 C -73 22 -76 36 -86 46 Q -76 50 -68 46"
    bob += " Q -62 68 -30 66 L 30 66 Q 62 68 68 46 Q 76 50 86 44"
    draw_part(
        canvas, canvas.mask_path(bob + " C 76 36 73 22 74 -4 C 76 -46 58 -92 0 -92"), "#3c2739", 10
    )
    canvas.set_transform()
    draw_clothes(canvas)
    draw_book(canvas)
    canvas.set_transform(*pose)
    draw_head(canvas, expression)
    if expression.is_disguised:
        draw_moustache(canvas, expression)


def draw_clothes(canvas: Canvas) -> None:
    coat = "M 44 445 C 44 370 46 290 68 260 Q 84 242 118 234 L 182 234"
    draw_part(
        canvas, canvas.mask_path(coat + " Q 216 242 232 260 C 254 290 256 370 256 445"), COAT, 18
    )
    draw_stroke(
        canvas, "M 86 300 Q 92 370 86 440 M 214 300 Q 208 370 214 440 M 150 270 L 150 440", 2.2
    )
    tail_shape = canvas.mask_path(
        "M 166 246 L 200 240 Q 214 300 210 366 L 174 370 Q 178 300 166 246"
    )
    tail = draw_part(canvas, tail_shape, SCARF)
    tail_stripes = (
        canvas.mask_stroke("M 160 292 L 220 286 M 160 322 L 220 316 M 160 352 L 220 346", 10) * tail
    )
    canvas.fill_mask(tail_stripes, "#c4553c")
    wrap = "M 108 206 Q 150 216 192 206 C 208 214 212 236 202 248"
    scarf = draw_part(
        canvas, canvas.mask_path(wrap + " Q 150 284 98 248 C 88 236 92 214 108 206"), SCARF, 9
    )
    stripes = "M 112 204 Q 104 232 116 266 M 146 210 Q 142 240 148 274 M 182 204 Q 188 232 180 268"
    canvas.fill_mask(canvas.mask_stroke(stripes, 11) * scarf, "#c4553c")
    canvas.add_shade(canvas.mask_ellipse(153, 208, 42, 19) * scarf, "#c89a9a")
    draw_stroke(canvas, "M 98 224 Q 140 254 200 226 M 122 254 Q 160 256 190 240", 2, opacity=0.7)


def draw_book(canvas: Canvas) -> None:
    canvas.set_transform(112, 338, 1, -10)
    draw_part(canvas, canvas.mask_rect(-38, -58, 80, 20, 2), "#fff6e2", 3)
    draw_part(canvas, canvas.mask_rect(-42, -52, 88, 112, 4), "#7c3b4e", 6)
    draw_stroke(canvas, "M -32 -50 L -32 58", 2)
    canvas.fill_mask(
        canvas.mask_stroke("M 6 -34 L 21 -25 21 -8 6 1 -9 -8 -9 -25 6 -34", 2.2), "#f0c878"
    )
    canvas.set_transform()
    sleeve = canvas.mask_path("M 46 384 Q 44 426 76 422 L 130 398 118 364 Q 80 378 62 372")
    draw_part(canvas, sleeve, COAT, 8)
    hand = canvas.mask_path("M 119 368 C 140 348 160 352 158 368 Q 156 386 129 394")
    draw_part(canvas, hand, SKIN, 4, SKIN_SHADOW)
    draw_stroke(canvas, "M 141 368 L 156 361 M 143 376 L 157 371", 1.4)


def draw_head(canvas: Canvas, expression: Expression) -> None:
    outline = "M -52 -40 C -40 -76 40 -76 52 -40 C 55 -10 55 14 47 31 C 38 50 16 63 0 63"
    outline += " C -16 63 -38 50 -47 31 C -55 14 -55 -10 -52 -40"
    face = draw_part(canvas, canvas.mask_path(outline), SKIN, 7, SKIN_SHADOW)
    draw_blush(canvas, face, 33, 23, 0.45)
    freckles = ((24, 20), (31, 24), (37, 19), (18, 24), (39, 26))
    freckle_mask = (
        canvas.mask_polygons(
            (create_ellipse(side * x, y, 1) for x, y in freckles for side in (-1, 1))
        )
        * 0.7
    )
    canvas.fill_mask(freckle_mask, "#8c4c38")
    draw_eyes(canvas, expression, 25, 13, "#b06c34")
    draw_stroke(canvas, "M 3 15 Q 8 24 -2 25", 2, "#8c4c40")
    draw_mouth(canvas, expression, 50)
    fringe_path = "M 0 -90 C -56 -90 -72 -44 -66 0 Q -64 26 -48 42 Q -56 8 -47 -24"
    fringe_path += " Q -38 -32 -33 -46 L -30 -31 Q -14 -38 -8 -52 Q -6 -38 -10 -26 Q 12 -34 20 -56"
    fringe_path += " Q 30 -34 47 -24 Q 56 8 48 42 Q 64 26 66 0 C 72 -44 56 -90 0 -90"
    fringe = canvas.mask_path(fringe_path)
    cast_shadow(canvas, fringe, face, 6)
    draw_part(canvas, fringe, HAIR, 5)
    shine = "M -50 -46 Q -44 -64 -30 -72 M -33 -56 Q -26 -70 -14 -76 M -14 -60 Q -8 -72 2 -77"
    draw_stroke(canvas, shine + " M 28 -72 Q 40 -66 46 -56", 4, "#8d6078")
    draw_stroke(canvas, "M 12 -88 Q 12 -108 34 -106 M 10 -88 Q 4 -102 -8 -102", 4, "#3c2739")
    canvas.fill_mask(mask_brows(canvas, expression, 25, -21, 3.6), "#33202e")
    fish = "M 36 -50 Q 50 -54 56 -38 L 64 -37 56 -28 54 -35 Q 38 -35 36 -50"
    draw_part(canvas, canvas.mask_path(fish), "#8fdad6", 2)


def draw_moustache(canvas: Canvas, expression: Expression) -> None:
    draw_stroke(canvas, "M -30 32 L -52 16 M 30 28 L 52 14", 1.3, "#fff6e2")
    half = parse_path("M 0 29 C 10 19 22 28 30 31 Q 40 33 41 20 C 53 42 20 52 0 36")[0]
    canvas.set_transform(150 + expression.tilt_degrees, 152, 1, expression.tilt_degrees - 7)
    draw_part(canvas, canvas.mask_polygons([half, half * [-1, 1]]), "#f1e6d0", 3)
    combed = "M 6 30 Q 16 30 26 37 M 6 34 Q 14 39 22 40 M -6 30 Q -16 30 -26 37"
    draw_stroke(canvas, combed + " M -6 34 Q -14 39 -22 40 M 0 28 L 0 37", 1.3, "#a08c7c")
