"""The portrait of Bram, the driver."""

from .canvas import Canvas
from .faces import (
    SKIN_SHADOW,
    Expression,
    cast_shadow,
    draw_blush,
    draw_buttons,
    draw_eyes,
    draw_mouth,
    draw_part,
    draw_stroke,
    mask_brows,
)
from .outlines import create_ellipse

SKIN = "#f0bd98"
HAIR = "#d9d2cc"
UNIFORM = "#35497a"
BRASS = "#f0bd55"

EXPRESSIONS = {
    "calm": Expression("M -11 63 Q 0 68 11 63", eyelid_closure=0.2, inner_brow_lift=1),
    "smile": Expression(
        "M -20 54 Q 0 57 20 54 C 16 79 -16 79 -20 54",
        eyelid_closure=1,
        inner_brow_lift=1,
        brow_lifts=(3, 3),
        tilt_degrees=-4,
        is_mouth_open=True,
    ),
    "worried": Expression(
        "M -10 66 Q 0 61 10 66",
        eyelid_closure=0.25,
        inner_brow_lift=8,
        gaze_offset=(-2, 1.5),
        tilt_degrees=3,
    ),
    "startled": Expression(
        "M -11 58 C -11 46 11 46 11 58 C 13 83 -13 83 -11 58",
        eyelid_closure=-0.35,
        inner_brow_lift=3,
        brow_lifts=(7, 7),
        iris_scale=0.62,
        tilt_degrees=-2,
        is_mouth_open=True,
    ),
}


def draw_portrait(canvas: Canvas, expression: Expression) -> None:
    draw_uniform(canvas)
    canvas.set_transform(150 + expression.tilt_degrees, 122, 1, expression.tilt_degrees)
    draw_head(canvas, expression)
    draw_cap(canvas)


def draw_uniform(canvas: Canvas) -> None:
    jacket = "M 14 445 C 14 350 18 275 42 246 Q 66 224 112 210 L 188 210"
    jacket_mask = canvas.mask_path(jacket + " Q 234 224 258 246 C 282 275 286 350 286 445")
    draw_part(canvas, jacket_mask, UNIFORM, 24)
    draw_stroke(
        canvas, "M 62 290 Q 68 370 62 440 M 238 290 Q 232 370 238 440 M 150 310 L 152 440", 2.5
    )
    draw_part(canvas, canvas.mask_path("M 112 196 L 188 196 186 240 150 310 114 240"), "#f6efe2")
    draw_part(canvas, canvas.mask_path("M 145 238 L 155 238 164 286 150 308 136 286"), "#c2473f", 5)
    draw_part(canvas, canvas.mask_path("M 139 222 L 161 222 156 242 144 242"), "#c2473f", 4)
    collar = "M 112 200 L 148 222 130 244 110 220 M 188 200 L 152 222 170 244 190 220"
    draw_part(canvas, canvas.mask_path(collar), "#fffaf0", 3)
    left = "M 110 206 L 88 222 84 250 100 254 92 266 150 326 Q 118 262 110 206"
    right = "M 190 206 L 212 222 216 250 200 254 208 266 150 326 Q 182 262 190 206"
    draw_part(canvas, canvas.mask_path(left + right), "#405890", 5)
    draw_stroke(canvas, "M 46 248 Q 62 235 82 229 M 254 248 Q 238 235 218 229", 5, BRASS)
    draw_stroke(canvas, "M 174 338 Q 200 378 226 340", 3, BRASS)
    draw_buttons(canvas, [(x, y) for x in (126, 174) for y in (338, 378, 418)], 6, BRASS)
    petals = [(200 + x, 240 + y) for x, y in ((0, -6), (6, -1), (4, 6), (-4, 6), (-6, -1))]
    draw_buttons(canvas, petals, 4, "white")
    canvas.fill_mask(canvas.mask_ellipse(200, 241, 2.6), BRASS)


def draw_head(canvas: Canvas, expression: Expression) -> None:
    ears = canvas.mask_polygons(create_ellipse(x, 12, 13, 18) for x in (-60, 60))
    draw_part(canvas, ears, "#eba888", 4, SKIN_SHADOW)
    draw_stroke(canvas, "M -62 3 Q -69 10 -63 21 M 62 3 Q 69 10 63 21", 2, "#a85f58")
    outline = "M -53 -55 L 53 -55 C 56 -10 63 20 60 46 C 55 82 26 96 0 96"
    outline += " C -26 96 -55 82 -60 46 C -63 20 -56 -10 -53 -55"
    face = draw_part(canvas, canvas.mask_path(outline), SKIN, 10, SKIN_SHADOW)
    canvas.add_shade(
        canvas.mask_path("M -60 -60 L 60 -60 60 -30 Q 0 -12 -60 -30") * face, SKIN_SHADOW
    )
    temples = "M -52 -48 Q -70 -36 -68 -14 L -63 -17 Q -63 -2 -54 14 Q -46 -14 -46 -48"
    temples += " M 52 -48 Q 70 -36 68 -14 L 63 -17 Q 63 -2 54 14 Q 46 -14 46 -48"
    draw_part(canvas, canvas.mask_path(temples), HAIR, 4)
    draw_blush(canvas, face, 39, 25)
    draw_eyes(canvas, expression, 25, 10, "#5f8fb0")
    creases = "M -39 3 L -45 1 M -38 8 L -44 11 M 39 3 L 45 1 M 38 8 L 44 11"
    creases += " M -33 13 Q -25 17 -17 13 M 33 13 Q 25 17 17 13 M -13 83 Q 0 88 13 83"
    draw_stroke(canvas, creases, 1.5, "#b06e62", 0.8)
    draw_part(canvas, mask_brows(canvas, expression, 26, -18, 8), HAIR, 2)
    draw_mouth(canvas, expression, 75)
    moustache_path = "M 0 31 C -14 24 -28 33 -36 41 Q -45 47 -52 38 C -54 60 -20 65 0 51"
    moustache_path += " C 20 65 54 60 52 38 Q 45 47 36 41 C 28 33 14 24 0 31"
    moustache = canvas.mask_path(moustache_path)
    cast_shadow(canvas, moustache, face, 4)
    draw_part(canvas, moustache, "#ece6de", 4)
    strands = "M -10 41 Q -18 50 -28 53 M -21 39 Q -28 47 -39 50"
    draw_stroke(canvas, strands + " M 10 41 Q 18 50 28 53 M 21 39 Q 28 47 39 50", 1.5, "#a296a2")
    nose = "M -7 6 C -9 17 -17 20 -15 29 C -12 40 12 40 15 29 C 17 20 9 17 7 6"
    canvas.fill_mask(canvas.mask_path(nose), SKIN)
    canvas.fill_mask(canvas.mask_path(nose) * canvas.mask_glow(2, 32, 20, 15), "#e2796c")
    draw_stroke(
        canvas, "M -10 16 C -23 30 -10 38 0 37 C 10 38 22 30 10 16 Q 7 10 7 2", 2, "#7a4144"
    )
    canvas.add_light(canvas.mask_ellipse(-4, 23, 4, 3) * 0.6, "white")


def draw_cap(canvas: Canvas) -> None:
    crown = "M -56 -60 C -84 -72 -80 -90 -50 -99 Q 0 -114 50 -99 C 80 -90 84 -72 56 -60"
    draw_part(canvas, canvas.mask_path(crown), UNIFORM, 12)
    draw_part(
        canvas, canvas.mask_path("M -58 -68 Q 0 -82 58 -68 L 57 -44 Q 0 -56 -57 -44"), "#a83c3c", 6
    )
    draw_part(
        canvas, canvas.mask_path("M -58 -47 Q 0 -64 58 -47 L 64 -38 Q 0 -26 -64 -38"), "#262a44", 3
    )
    draw_stroke(canvas, "M -44 -44 Q -24 -50 -4 -49", 3.5, "#8a96c4")
    draw_stroke(canvas, "M -57 -50 Q 0 -64 57 -50", 3, BRASS)
    pear = "M 0 -96 C 6 -96 4 -88 8 -84 C 16 -68 -16 -68 -8 -84 C -4 -88 -6 -96 0 -96"
    draw_part(canvas, canvas.mask_path(pear), BRASS, 3)
    draw_stroke(canvas, "M 0 -96 Q 4 -102 11 -100", 4, BRASS)
