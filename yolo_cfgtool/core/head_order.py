"""Which anchor sizes belong on which head."""

import math
from collections.abc import Sequence

import numpy as np

from .model import Head
from .types import Anchors, Pair


def mean_area(anchors: Anchors) -> float:
    return float(np.prod(anchors, axis=1).mean())


def scale_of(stride: Pair) -> float:
    """One number for a stride whose sides may differ."""
    return math.sqrt(stride[0] * stride[1])


def scales_of(heads: Sequence[Head]) -> list[float] | None:
    """Each head's stride, or None unless all are traced."""
    scales = [scale_of(head.stride) for head in heads if head.stride]
    return scales if len(scales) == len(heads) else None


def finest_first(heads: Sequence[Head], anchors: Sequence[Anchors] | None = None) -> list[int]:
    """Head indices by stride; where that does not decide, by size of `anchors` (or their own), else in file order."""
    scales = scales_of(heads) or [0.0] * len(heads)
    areas = [mean_area(own) for own in anchors or [head.anchors for head in heads if head.anchors]]
    if len(areas) < len(heads) or heads[0].layer is None:  # a file without layers lists the finest head first
        areas = [0.0] * len(heads)
    return sorted(range(len(heads)), key=lambda index: (scales[index], areas[index]))


def misordered(heads: Sequence[Head], anchors: Sequence[Anchors | None]) -> tuple[Head, Head] | None:
    """A finer and a coarser head of which the finer has the larger anchors, if there are such."""
    scales = scales_of(heads)
    if scales is None:
        return None
    sized = [(s, mean_area(own), head) for s, own, head in zip(scales, anchors, heads, strict=True) if own is not None]
    for fine_scale, fine_area, fine in sized:
        for coarse_scale, coarse_area, coarse in sized:
            if fine_scale < coarse_scale and fine_area > coarse_area:
                return fine, coarse
    return None


def name_of(head: Head) -> str:
    return f"the stride-{scale_of(head.stride):.4g} head" if head.stride else f"the head at line {head.line}"
