"""The shape of input that shows some boxes best, for a number of pixels."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..core.types import Floats, Ints, Resize, Size

NEEDED_GAIN = 1.03  # before a config's own shape is given up
LONGEST_RATIO = 4

_EQUAL_FROM = 30  # boxes; a rarer class counts for less
_SAMPLE = 2000  # boxes


class Sample(NamedTuple):
    """Boxes that stand for a data set."""

    sizes: Floats  # normalised
    images: Floats  # the width and height of each one's image, which is NaN if it is unknown
    weights: Floats


def draw_boxes(class_of_box: Ints) -> tuple[Ints, Floats]:
    """Return the rows of the boxes to score, and the weight of each, so that classes count equally."""
    weights = (1 / np.maximum(np.bincount(class_of_box), _EQUAL_FROM))[class_of_box]
    if len(weights) <= _SAMPLE:
        return np.arange(len(weights)), weights
    ends = np.cumsum(weights, out=weights)
    rows = np.searchsorted(ends, (np.arange(_SAMPLE) + 0.5) * ends[-1] / _SAMPLE)
    return rows, np.ones(_SAMPLE)


def shape_score(sample: Sample, size: Size, resize: Resize, stride: float) -> float:
    """Score how well a head of this stride sees the boxes, from 0 to 1."""
    if resize == "letterbox":
        scales = np.minimum(size[0] / sample.images[:, :1], size[1] / sample.images[:, 1:])
        placed = sample.images * scales.clip(max=1)  # enlarging a photo adds no detail
    else:
        placed = np.fmin(sample.images, size)
    cells = sample.sizes * placed / stride
    seen = cells / (1 + cells)
    return float(seen[:, 0] * seen[:, 1] @ sample.weights / sample.weights.sum())


def best_shape(sample: Sample, present: Size, pixels: int, resize: Resize, stride: float, step: int) -> Size:
    """Choose an input of at most so many pixels, whose sides are multiples of `step`.

    The present size stays, or else its shape, unless another scores clearly more.
    """

    def score(size: Size) -> float:
        return shape_score(sample, size, resize, stride)

    best = _trimmed(max(_largest_inputs(pixels, step), key=score), step, score)
    factor = math.sqrt(pixels / math.prod(present))
    width, height = (max(int(side * factor / step + 1e-9), 1) * step for side in present)
    for size in (present, (width, height)):
        if math.prod(size) <= pixels and score(size) * NEEDED_GAIN > score(best):
            return size
    return best


def _largest_inputs(pixels: int, step: int) -> list[Size]:
    """List each width with the largest height that it allows."""
    cells = pixels // step**2
    heights = {
        width: min(cells // width, LONGEST_RATIO * width) for width in range(1, math.isqrt(LONGEST_RATIO * cells) + 1)
    }
    return [(width * step, height * step) for width, height in heights.items() if _is_allowed((width, height))]


def _trimmed(size: Size, step: int, score: Callable[[Size], float]) -> Size:
    """Take off the rows and columns that show nothing more, such as a letterbox's padding."""
    least = score(size) * (1 - 1e-9)
    for across, down in (step, 0), (0, step):
        while _is_allowed(smaller := (size[0] - across, size[1] - down)) and score(smaller) >= least:
            size = smaller
    return size


def _is_allowed(size: Size) -> bool:
    return max(size) <= LONGEST_RATIO * min(size)
