"""Which anchor sizes belong on which head."""

import math
from collections.abc import Sequence

import numpy as np

from .model import Head
from .types import Anchors, Pair


def mean_area(anchors: Anchors) -> float:
    """Return the mean of the anchors' areas."""
    return float(np.prod(anchors, axis=1).mean())


def scale_of(stride: Pair) -> float:
    """Return one number for a stride whose sides may differ."""
    return math.sqrt(stride[0] * stride[1])


def scales_of(heads: Sequence[Head]) -> list[float] | None:
    """Return each head's stride, or None unless all are known."""
    scales = [scale_of(head.stride) for head in heads if head.stride]
    return scales if len(scales) == len(heads) else None


def finest_first(heads: Sequence[Head], anchors: Sequence[Anchors] | None = None) -> list[int]:
    """Sort head indices by stride. Where that does not decide, sort by anchor size, and then keep the file's order."""
    scales = scales_of(heads) or [0.0] * len(heads)
    areas = [mean_area(head_anchors) for head_anchors in anchors or [head.anchors for head in heads if head.anchors]]
    if len(areas) < len(heads) or heads[0].layer is None:  # a file without layers lists the finest head first
        areas = [0.0] * len(heads)
    return sorted(range(len(heads)), key=lambda index: (scales[index], areas[index]))


def misordered(heads: Sequence[Head], anchors: Sequence[Anchors | None]) -> tuple[Head, Head] | None:
    """Find a finer and a coarser head of which the finer has the larger anchors."""
    scales = scales_of(heads)
    if scales is None:
        return None
    sized = [
        (s, mean_area(head_anchors), head)
        for s, head_anchors, head in zip(scales, anchors, heads, strict=True)
        if head_anchors is not None
    ]
    for fine_scale, fine_area, fine in sized:
        for coarse_scale, coarse_area, coarse in sized:
            if fine_scale < coarse_scale and fine_area > coarse_area:
                return fine, coarse
    return None


def name_of(head: Head) -> str:
    """Name a head in a message."""
    return f"the stride-{scale_of(head.stride):.4g} head" if head.stride else f"the head at line {head.line}"
