"""Skies, hills and trees for the backgrounds."""

import numpy as np

from .canvas import Canvas, FloatImage, blur_mask, extract_edge
from .outlines import Points, create_ellipse, create_stroke, sample_bezier


def draw_stars(canvas: Canvas, count: int, max_y: float) -> None:
    samples = canvas.rng.random((count, 3))
    dots = canvas.mask_polygons(
        create_ellipse(x * 960, y * max_y, 0.3 + size**4) for x, y, size in samples
    )
    canvas.add_light(dots * (1 - canvas.y / max_y).clip(0, 1), "#fff4e0")


def draw_sun(canvas: Canvas, x: float, y: float, radius: float, glow_color: str) -> None:
    canvas.add_light(canvas.mask_glow(x, y, radius * 9, radius * 5) * 0.7, glow_color)
    canvas.add_light(canvas.mask_glow(x, y, radius * 2) * 0.7, glow_color)
    canvas.fill_mask(canvas.mask_ellipse(x, y, radius), "#fff8e4")


def draw_clouds(
    canvas: Canvas, center_y: float, half_height: float, color: str, edge_color: str, opacity: float
) -> None:
    density = canvas.generate_noise(620, 60) - ((canvas.y - center_y) / half_height) ** 2 - 0.35
    cloud = (density * 5).clip(0, 1)
    canvas.fill_mask(cloud * opacity, color)
    canvas.fill_mask(blur_mask(extract_edge(cloud, -2, -4), 0.8) * opacity, edge_color)


def generate_skyline(canvas: Canvas, *heights: float, roughness: float = 6) -> FloatImage:
    """Return a ridge's y in each column: evenly spaced `heights`, interpolated, plus noise."""
    skyline = np.interp(canvas.x, np.linspace(0, 960, len(heights)), heights)
    for step in (70, 33, 15, 7):
        knots = np.arange(0, 960 + step, step)
        skyline += np.interp(
            canvas.x, knots, canvas.rng.normal(0, roughness * step / 70, len(knots))
        )
    return skyline


def draw_hill(
    canvas: Canvas, skyline: FloatImage, color: str, haze_color: str, tree_height: float = 0
) -> FloatImage:
    """Fill the area below `skyline`, add pines if `tree_height` is set, and return the mask."""
    land = ((canvas.y - skyline) * 2).clip(0, 1)
    if tree_height:
        tree_xs = np.concatenate(
            [canvas.rng.normal(x, 30, 16) for x in canvas.rng.uniform(0, 960, 11)]
        )
        tree_ys = np.interp(tree_xs, canvas.x[:, 0], skyline[:, 0]) + tree_height / 5
        pines = (
            create_pine(x, y, tree_height * canvas.rng.uniform(0.5, 1.1))
            for x, y in zip(tree_xs, tree_ys, strict=True)
        )
        land = np.maximum(land, canvas.mask_polygons(pines))
    mean_y = float(skyline.mean())
    canvas.fill_mask(land, canvas.create_gradient(mean_y - 25, mean_y + 130, color, haze_color))
    return land


def draw_peaks(
    canvas: Canvas, skyline: FloatImage, color: str, haze_color: str, snow_color: str
) -> None:
    land = draw_hill(canvas, skyline, color, haze_color)
    gullies = canvas.generate_noise(45, 150)
    caps = ((skyline.min() + 40 + gullies * 11 - canvas.y) * 1.5).clip(0, 1)
    canvas.fill_mask(caps * land * 0.55, snow_color)


def create_pine(x: float, base_y: float, height: float) -> Points:
    tier_count = max(5, int(height / 13))
    side = [(0.0, -1.0)]
    for tier in range(1, tier_count + 1):
        fraction = tier / tier_count
        side += [
            (fraction * 0.22 + 0.01, fraction * 0.92 - 1),
            (fraction * 0.11, fraction * 0.92 - 1.015),
        ]
    half = np.array([*side, (0.015, -0.08), (0.015, 0.05)])
    outline: Points = np.vstack([half, half[::-1] * [-1, 1]]) * height + np.array([x, base_y])
    return outline


def draw_mist(
    canvas: Canvas, center_y: float, half_height: float, color: str, opacity: float
) -> None:
    distance = canvas.y - center_y + canvas.generate_noise(900, 160) * 12
    canvas.fill_mask(np.exp(-((distance / half_height) ** 2)) * opacity, color)


def draw_grass(canvas: Canvas, skyline: FloatImage, height: float, color: str) -> None:
    blades = []
    for x, lean, length in canvas.rng.random((520, 3)) * [960, 2, height]:
        y = np.interp(x, canvas.x[:, 0], skyline[:, 0]) + 3
        curve = np.array(
            [(x, y), (x, y - length * 0.7), (x + (lean - 0.8) * length / 2, y - length)]
        )
        blades.append(create_stroke(sample_bezier(curve), 1.8, taper=True))
    canvas.fill_mask(canvas.mask_polygons(blades), color)


def generate_branches(
    canvas: Canvas, start: Points, angle: float, length: float, depth: int
) -> list[Points]:
    """Return the center lines of a branch and `depth` levels of its descendants."""
    end = start + np.array([np.sin(angle), -np.cos(angle)]) * length
    control_point = (start + end) / 2 + canvas.rng.normal(0, length / 12, 2)
    lines = [sample_bezier(np.array([start, control_point, end]))]
    if depth == 0:
        return lines
    for angle_offset in (-0.6, 0.05, 0.6):
        child_angle = angle + angle_offset + canvas.rng.normal(0, 0.16)
        child_length = length * canvas.rng.uniform(0.6, 0.78)
        lines += generate_branches(canvas, end, child_angle, child_length, depth - 1)
    return lines


def draw_pear_trees(
    canvas: Canvas, trees: list[tuple[int, int, int]], bark_color: str, *petal_colors: str
) -> None:
    """Draw `trees`, each `(x, y, trunk_length)`, with `petal_colors` from dark to light."""
    branch_outlines: list[Points] = []
    tips: list[tuple[Points, int]] = []
    shadows = canvas.mask_polygons(
        create_ellipse(x, y, trunk_length, trunk_length / 8) for x, y, trunk_length in trees
    )
    canvas.add_shade(blur_mask(shadows, 3) * 0.7, "#a0acc8")
    for x, y, trunk_length in trees:
        roots = [(-0.17, 0.03), (-0.09, -0.08), (0, -0.6), (0.09, -0.08), (0.18, 0.03)]
        branch_outlines.append(np.array(roots) * trunk_length + np.array([x, y]))
        angle = canvas.rng.normal(0, 0.06)
        for line in generate_branches(canvas, np.array([x, y], float), angle, trunk_length, 3):
            length = float(np.hypot(*(line[-1] - line[0])))
            branch_outlines.append(create_stroke(line, length**2 / trunk_length / 6))
            if length < trunk_length * 0.6:
                tips.append((line[-1], trunk_length))
    for layer, color in enumerate(petal_colors):
        flowers = []
        for tip, trunk_length in tips:
            flower_count = 24 + trunk_length // (1 + layer)
            offsets = canvas.rng.normal(0, trunk_length * (0.12 - layer * 0.025), (flower_count, 2))
            radius = (0.9 + trunk_length / 55) * (1.6 - layer * 0.4)
            flowers += [
                create_ellipse(u, v - layer * trunk_length * 0.045, radius)
                for u, v in tip + offsets
            ]
        canvas.fill_mask(canvas.mask_polygons(flowers), color)
        if layer == 0:
            canvas.fill_mask(canvas.mask_polygons(branch_outlines), bark_color)
