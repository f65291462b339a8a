"""The portrait of Odile, the beekeeper."""

from .canvas import Canvas
from .faces import (
    SKIN_SHADOW,
    Expression,
    draw_blush,
    draw_buttons,
    draw_eyes,
    draw_mouth,
    draw_part,
    draw_stroke,
    mask_brows,
)
from .outlines import create_ellipse, create_stroke

SKIN = "#f3cbaa"
HAIR = "#f5f0ee"
STRAW = "#e9c173"
SHAWL = "#8b4a72"

EXPRESSIONS = {
    "calm": Expression("M -13 42 Q 0 47 14 41", eyelid_closure=0.25),
    "smile": Expression(
        "M -18 37 Q 0 41 18 37 C 14 60 -14 60 -18 37",
        eyelid_closure=1,
        brow_lifts=(3, 3),
        tilt_degrees=4,
        is_mouth_open=True,
    ),
    "sly": Expression(
        "M -12 43 Q 8 49 20 35",
        eyelid_closure=0.65,
        inner_brow_lift=-3,
        brow_lifts=(-2, 6),
        gaze_offset=(3.5, 1),
        tilt_degrees=-5,
    ),
    "sad": Expression(
        "M -11 45 Q 0 42 11 45",
        eyelid_closure=0.5,
        inner_brow_lift=7,
        gaze_offset=(-2, 3),
        tilt_degrees=3,
    ),
}


def draw_portrait(canvas: Canvas, expression: Expression) -> None:
    draw_clothes(canvas)
    canvas.set_transform(150 + expression.tilt_degrees, 180, 1, expression.tilt_degrees)
    draw_brim(canvas)
    draw_head(canvas, expression)
    draw_spectacles(canvas)
    draw_bee(canvas)


def draw_clothes(canvas: Canvas) -> None:
    body = "M 44 445 C 40 350 52 272 112 248 L 188 248 C 248 272 260 350 256 445"
    draw_part(canvas, canvas.mask_path(body), "#5d7a5a", 18)
    draw_stroke(canvas, "M 84 370 L 86 440 M 216 370 L 214 440 M 150 330 L 150 440", 2.2)
    draw_buttons(canvas, [(158, 384), (158, 416)], 4.5, "#e8d8b4")
    draw_part(canvas, canvas.mask_path("M 120 230 L 180 230 186 270 150 310 114 270"), "#f8efdf")
    left = "M 116 238 C 70 252 42 284 36 350 Q 100 378 156 312 Q 122 282 116 238"
    right = "M 184 238 C 230 252 258 284 264 350 Q 200 378 144 312 Q 178 282 184 238"
    for half in (right, left):
        shawl = draw_part(canvas, canvas.mask_path(half), SHAWL, 11)
        dots = (
            create_ellipse(x + y % 4 * 5, y, 2)
            for x in range(30, 270, 20)
            for y in range(250, 370, 18)
        )
        canvas.fill_mask(canvas.mask_polygons(dots) * shawl * 0.7, "#f0c0a0")
    draw_stroke(canvas, "M 102 258 Q 108 294 134 314 M 198 258 Q 192 294 166 314", 2, opacity=0.6)
    brooch = canvas.mask_path("M 150 296 L 162 303 162 317 150 324 138 317 138 303")
    draw_part(canvas, brooch, "#f2ac38", 4)


def draw_brim(canvas: Canvas) -> None:
    crown = draw_part(canvas, canvas.mask_path("M -62 -62 C -66 -138 66 -138 62 -62"), STRAW, 14)
    canvas.fill_mask(canvas.mask_stroke("M -66 -82 Q 0 -106 66 -82", 17) * crown, "#5d7a5a")
    rim = "M -128 -22 C -120 -104 120 -104 128 -22 C 124 24 -124 24 -128 -22"
    straw = draw_part(canvas, canvas.mask_path(rim), STRAW, 5)
    rings = (
        create_stroke(create_ellipse(0, -26, radius, radius * 0.43), 1.1)
        for radius in range(72, 124, 10)
    )
    canvas.fill_mask(canvas.mask_polygons(rings) * straw * 0.6, "#b47f48")
    canvas.add_shade(canvas.mask_glow(4, -16, 92, 46) * straw, "#94606a")
    for x, y in ((-52, -86), (-33, -94), (-68, -75)):
        petals = [(x + u, y + v) for u, v in ((0, -6), (6, -2), (4, 5), (-4, 5), (-6, -2))]
        draw_buttons(canvas, petals, 4.4, "#fffaf4")
        canvas.fill_mask(canvas.mask_ellipse(x, y, 2.6), "#e8a040")


def draw_head(canvas: Canvas, expression: Expression) -> None:
    curls = ((52, -26, 17), (60, -6, 15), (58, 14, 13))
    curl_mask = canvas.mask_polygons(
        (create_ellipse(side * x, y, radius) for x, y, radius in curls for side in (-1, 1))
    )
    draw_part(canvas, curl_mask, HAIR, 5)
    draw_buttons(canvas, [(-56, 34), (56, 34)], 4, "#f2ac38")
    outline = "M -50 -20 C -50 -66 50 -66 50 -20 C 56 10 58 34 42 52 Q 24 72 0 72"
    outline += " Q -24 72 -42 52 C -58 34 -56 10 -50 -20"
    face = draw_part(canvas, canvas.mask_path(outline), SKIN, 8, SKIN_SHADOW)
    hair = "M 4 -48 C -12 -32 -36 -34 -54 -10 C -68 -50 -34 -68 0 -66"
    draw_part(
        canvas, canvas.mask_path(hair + " C 34 -68 68 -50 54 -10 C 40 -32 18 -32 4 -48"), HAIR, 4
    )
    strands = "M -4 -57 Q -30 -50 -47 -30 M -20 -60 Q -42 -54 -52 -38"
    draw_stroke(
        canvas, strands + " M 10 -57 Q 34 -50 48 -30 M 24 -59 Q 44 -53 52 -38", 1.4, "#b4a6ba"
    )
    draw_blush(canvas, face, 35, 27, 0.6)
    draw_eyes(canvas, expression, 24, 10.5, "#7f9a55")
    canvas.fill_mask(mask_brows(canvas, expression, 24, -23, 4), "#94848f")
    lines = "M -16 27 Q -26 34 -25 47 M 16 27 Q 27 33 26 46 M -8 62 Q 0 65 8 62"
    draw_stroke(
        canvas, lines + " M -31 13 Q -24 16 -17 13 M 31 13 Q 24 16 17 13", 1.5, "#b8786a", 0.8
    )
    canvas.fill_mask(canvas.mask_glow(0, 22, 9, 7) * 0.5, "#e8806e")
    draw_stroke(canvas, "M 5 10 C 14 26 6 31 -7 28", 2.2, "#94524c")
    draw_mouth(canvas, expression, 56)


def draw_spectacles(canvas: Canvas) -> None:
    lenses = [create_ellipse(x, 1, 19.5) for x in (-25, 25)]
    reflection = canvas.mask_polygons(lenses) * (
        0.08 + canvas.mask_stroke("M -46 6 L -28 -20 M 4 6 L 22 -20", 5) * 0.2
    )
    canvas.add_light(reflection, "white")
    canvas.fill_mask(canvas.mask_polygons(create_stroke(lens, 2.3) for lens in lenses), "#9a6228")
    canvas.fill_mask(
        canvas.mask_stroke("M -6 -1 Q 0 -6 6 -1 M -44 -2 L -53 -7 M 44 -2 L 53 -7", 2.3), "#9a6228"
    )


def draw_bee(canvas: Canvas) -> None:
    wings = canvas.mask_polygons([create_ellipse(87, -88, 4, 7), create_ellipse(94, -86, 4, 6)])
    draw_part(canvas, wings, "#e6f2fa", 1)
    body = draw_part(canvas, canvas.mask_ellipse(88, -76, 11, 7.5), "#f7c23c", 2)
    draw_stroke(canvas, "M 87 -84 Q 90 -76 87 -68 M 93 -83 Q 96 -76 93 -69", 3.4)
    canvas.fill_mask(canvas.mask_ellipse(81, -77, 1.5) * body, "black")
