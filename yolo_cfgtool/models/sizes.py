"""Input sizes and grids, for files that state strides."""

import math
from collections.abc import Sequence

from ..core import codes
from ..core.problems import Problem
from ..core.types import Pair, Size
from ..core.wording import format_size, option

DEFAULT_SIZE = (640, 640)  # YOLOv5's


def rounded_size(asked: Size, strides: Sequence[float | None]) -> tuple[Size, tuple[Problem, ...]]:
    """Round a size up to the largest stride as YOLOv5 does, with a warning if that changes it."""
    step = math.ceil(max(stride or 1 for stride in strides))
    size = math.ceil(asked[0] / step) * step, math.ceil(asked[1] / step) * step
    if size == asked:
        return size, ()
    what = f"YOLOv5 rounds {format_size(asked)} up to a multiple of stride {step}, so {format_size(size)} is used."
    return size, (codes.SIZE.notice(what, f"Pass that as {option('size')}."),)


def grid_at(size: Size, stride: Pair | None) -> Size | None:
    """Return a head's cells across and down, if its stride is known."""
    return (math.ceil(size[0] / stride[0]), math.ceil(size[1] / stride[1])) if stride else None
