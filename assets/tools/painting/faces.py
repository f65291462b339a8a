"""Drawing functions shared by the portraits: outlined shapes, eyes, brows and mouths.

The origin of a head is the point between its eyes. The light source is at the upper left.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from .canvas import Canvas, FloatImage, blur_mask, extract_edge
from .outlines import create_ellipse, create_stroke, parse_path

OUTLINE_COLOR = "#33202e"
SHADOW_COLOR = "#b9a0c0"
SKIN_SHADOW = "#e2b0ae"


@dataclass(frozen=True)
class Expression:
    mouth_path: str
    eyelid_closure: float = 0.0  # 0 is open, and 1 draws closed eyes as arcs
    inner_brow_lift: float = 0.0
    brow_lifts: tuple[float, float] = (0, 0)  # of the left and right brow
    gaze_offset: tuple[float, float] = (0, 0)
    iris_scale: float = 1.0
    tilt_degrees: float = 0.0
    is_mouth_open: bool = False
    is_disguised: bool = False


def draw_part(
    canvas: Canvas,
    mask: FloatImage,
    color: str,
    shadow_width: float = 8,
    shadow_color: str = SHADOW_COLOR,
) -> FloatImage:
    """Fill `mask` with `color`, add an outline, a shadow and a highlight, and return `mask`."""
    canvas.fill_mask((blur_mask(mask, 1.1) * 9 - 0.9).clip(0, 0.9), OUTLINE_COLOR)
    canvas.fill_mask(mask, color)
    canvas.add_shade(extract_edge(mask, -shadow_width, -shadow_width / 2) * 0.75, shadow_color)
    canvas.add_light(extract_edge(mask, 2.5, 2) * 0.32, "#ffd9a0")
    return mask


def cast_shadow(canvas: Canvas, mask: FloatImage, target_mask: FloatImage, offset_y: float) -> None:
    canvas.add_shade(extract_edge(1 - mask, 2, offset_y) * target_mask, SKIN_SHADOW)


def draw_stroke(
    canvas: Canvas, path: str, width: float = 1.8, color: str = OUTLINE_COLOR, opacity: float = 1
) -> None:
    canvas.fill_mask(canvas.mask_stroke(path, width, taper=True) * opacity, color)


def draw_blush(canvas: Canvas, face: FloatImage, x: float, y: float, strength: float = 0.5) -> None:
    cheeks = (canvas.mask_glow(-x, y, 15, 10) + canvas.mask_glow(x, y, 15, 10)) * face * strength
    canvas.fill_mask(cheeks, "#e8625e")


def draw_eyes(
    canvas: Canvas, expression: Expression, offset_x: float, size: float, color: str
) -> None:
    for side in (-1, 1):
        x = side * offset_x
        if expression.eyelid_closure == 1:
            draw_stroke(canvas, f"M {x - size} 3 Q {x} {-size} {x + size} 3", 4)
        else:
            draw_open_eye(canvas, expression, x, side * size, color)


def draw_open_eye(
    canvas: Canvas, expression: Expression, x: float, signed_size: float, color: str
) -> None:
    size = abs(signed_size)
    inner = x - signed_size
    outer = x + signed_size
    top = -size * 1.25 * (1 - expression.eyelid_closure)
    droop = expression.inner_brow_lift * 0.3
    lid = f"M {inner} 3 C {inner} {top - droop} {outer} {top + droop} {outer + signed_size / 8} 2"
    sclera = canvas.mask_path(f"{lid} C {outer} {size * 1.1} {inner} {size * 1.1} {inner} 3")
    canvas.fill_mask(sclera, "#fff8ee")
    x = x + expression.gaze_offset[0] - signed_size / 14
    y = expression.gaze_offset[1]
    radius = size * 0.7 * expression.iris_scale
    iris = canvas.mask_ellipse(x, y, radius, radius * 1.2) * sclera
    canvas.fill_mask(iris, OUTLINE_COLOR)
    canvas.fill_mask(
        canvas.mask_ellipse(x, y + radius * 0.35, radius * 0.8, radius * 0.75) * iris, color
    )
    canvas.fill_mask(
        canvas.mask_ellipse(x, y - 0.5, radius * 0.5, radius * 0.62) * iris, OUTLINE_COLOR
    )
    canvas.add_shade(extract_edge(sclera, 0, 3.5) * 0.7, SHADOW_COLOR)
    canvas.fill_mask(
        canvas.mask_ellipse(x - radius * 0.4, y - radius * 0.25, radius * 0.3) * sclera, "white"
    )
    draw_stroke(canvas, lid, size * 0.3)


def mask_brows(
    canvas: Canvas, expression: Expression, offset_x: float, y: float, width: float
) -> FloatImage:
    lines = []
    for side, lift in zip((-1, 1), expression.brow_lifts, strict=True):
        x = side * offset_x
        brow_y = y - lift
        start = f"{x - side * 14} {brow_y - expression.inner_brow_lift}"
        end = f"{x + side * 15} {brow_y + 3}"
        lines += parse_path(
            f"M {start} Q {x + side * 2} {brow_y - 6 + expression.inner_brow_lift * 0.7} {end}"
        )
    return canvas.mask_polygons(create_stroke(line, width, taper=True) for line in lines)


def draw_mouth(canvas: Canvas, expression: Expression, tongue_y: float) -> None:
    if not expression.is_mouth_open:
        draw_stroke(canvas, expression.mouth_path, 2.6, "#6b2c35")
        return
    inside = draw_part(canvas, canvas.mask_path(expression.mouth_path), "#6b2433", 0)
    canvas.fill_mask(canvas.mask_ellipse(2, tongue_y, 11, 7) * inside, "#e57a78")
    canvas.fill_mask(extract_edge(inside, 0, 4), "#fff8ee")


def draw_buttons(
    canvas: Canvas, positions: Iterable[tuple[float, float]], radius: float, color: str
) -> None:
    draw_part(
        canvas, canvas.mask_polygons(create_ellipse(x, y, radius) for x, y in positions), color, 2
    )
