"""Polygons as arrays of points, created from SVG-style paths or basic shapes."""

import math
import re

import numpy as np
from numpy.typing import NDArray

type Points = NDArray[np.float64]


def parse_path(path: str) -> list[Points]:
    """Return one polygon for each `M` in `path`, which has absolute M, L, Q and C commands."""
    outlines: list[Points] = []
    for command, numbers in re.findall(r"([MLQC])([^MLQC]+)", path):
        points = np.array(numbers.split(), float).reshape(-1, 2)
        if command == "M":
            outlines.append(points)
            continue
        for controls in points.reshape(-1, "LQC".index(command) + 1, 2):
            curve = sample_bezier(np.vstack([outlines[-1][-1], controls]))
            outlines[-1] = np.vstack([outlines[-1], curve[1:]])
    return outlines


def sample_bezier(controls: Points) -> Points:
    t = np.linspace(0, 1, 20)[:, None]
    order = len(controls) - 1
    weights = [math.comb(order, k) * t**k * (1 - t) ** (order - k) for k in range(order + 1)]
    points: Points = np.hstack(weights) @ controls
    return points


def create_ellipse(x: float, y: float, radius_x: float, radius_y: float | None = None) -> Points:
    angle = np.linspace(0, math.tau, 64)
    return np.column_stack(
        [x + radius_x * np.cos(angle), y + (radius_y or radius_x) * np.sin(angle)]
    )


def create_rect(x: float, y: float, width: float, height: float, radius: float = 0) -> Points:
    corners = create_ellipse(0, 0, 1)
    inner = np.array([width, height]) / 2 - radius
    center = np.array([x + width / 2, y + height / 2])
    outline: Points = center + corners * radius + np.where(corners >= 0, inner, -inner)
    return outline


def create_stroke(line: Points, width: float, taper: bool = False) -> Points:
    """Return the polygon of a stroke along `line`. With `taper`, both ends are pointed."""
    tangent = np.gradient(line, axis=0)
    normal = tangent[:, ::-1] * [1, -1] / (np.hypot(*tangent.T)[:, None] + 1e-9)
    if taper:
        normal *= np.sin(np.linspace(0.08, math.pi - 0.08, len(line)))[:, None] ** 0.6
    offsets = normal * width / 2
    return np.vstack([line + offsets, (line - offsets)[::-1]])
