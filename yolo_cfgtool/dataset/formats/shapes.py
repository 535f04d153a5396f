"""The upright box around a shape, as left, top, right and bottom. A value that is not a number makes them NaN."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from .pixel_boxes import pixels

NO_BOX = (math.nan,) * 4


def around_points(points: Iterable[Any]) -> Sequence[float]:
    """Return the box around pairs of x and y."""
    try:
        xs, ys = ([pixels(value) for value in column] for column in zip(*points, strict=True))
    except (TypeError, ValueError):
        return NO_BOX
    return NO_BOX if math.isnan(sum(xs) + sum(ys)) else (min(xs), min(ys), max(xs), max(ys))


def around_rectangle(x: float, y: float, width: float, height: float, degrees: float) -> Sequence[float]:
    """Return the box around a rectangle that is turned about its centre, which is at `x` and `y`."""
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    reach_x = (width * cos + height * sin) / 2
    reach_y = (width * sin + height * cos) / 2
    return x - reach_x, y - reach_y, x + reach_x, y + reach_y


def around_turned(corners: Sequence[float], degrees: float) -> Sequence[float]:
    """Return the box around a box that is turned about its centre. An angle that is no number turns nothing."""
    if not degrees or math.isnan(degrees):
        return corners
    left, top, right, bottom = corners
    return around_rectangle((left + right) / 2, (top + bottom) / 2, right - left, bottom - top, degrees)


def around_ellipse(x: float, y: float, radius_x: float, radius_y: float, degrees: float = 0) -> Sequence[float]:
    """Return the box around an ellipse that is turned about its centre."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    reach_x = math.hypot(radius_x * cos, radius_y * sin)
    reach_y = math.hypot(radius_x * sin, radius_y * cos)
    return x - reach_x, y - reach_y, x + reach_x, y + reach_y


def is_box(corners: Sequence[float]) -> bool:
    """Tell whether all corners are numbers."""
    return not math.isnan(sum(corners))
