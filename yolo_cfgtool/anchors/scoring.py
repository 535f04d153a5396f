"""The scores that reports give, over every box."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.model import Fit, Head
from ..core.types import Floats, Pair
from .metrics import Metric, in_chunks


def score(anchors: Floats, sizes: Floats, anchor_t: float) -> Fit:
    """Score anchors on all boxes."""
    iou = fitness = recalled = 0.0
    for chunk in in_chunks(sizes):
        iou += float(Metric("iou", anchor_t).matrix(anchors, chunk).max(0).sum(dtype=float))
        best = Metric("fitness", anchor_t).matrix(anchors, chunk).max(0)
        fitness += float(best.sum(dtype=float))
        recalled += int(np.count_nonzero(best))
    return Fit(anchors, iou / len(sizes), fitness / len(sizes), recalled / len(sizes))


def score_masked(heads: Sequence[Head], sizes: Floats, anchor_t: float) -> tuple[Fit, int]:
    """Return the fit of the anchors that masks use, and the number of boxes that train nothing."""
    masked: dict[tuple[Pair, ...], set[int]] = {}
    for head in heads:
        masked.setdefault(_listed_pixels(head), set()).update(head.mask)
    used = np.array([listed[index] for listed, mask in masked.items() for index in sorted(mask)])
    fit = score(used, sizes, anchor_t)
    if all(len(mask) == len(listed) for listed, mask in masked.items()):
        return fit, 0
    trained = np.concatenate(
        [np.max([trained_ious(head, chunk).max(0) for head in heads], 0) for chunk in in_chunks(sizes)]
    )
    return replace(fit, iou=float(trained.mean(dtype=float))), len(sizes) - int(np.count_nonzero(trained))


def trained_ious(head: Head, sizes: Floats) -> Floats:
    """Return the IoU of each slot and box where darknet trains the box on that slot, and else 0.

    A head picks a box's best anchor from its whole list, and trains that one only if its mask has it.
    """
    ious = Metric("iou", math.inf).matrix(np.array(_listed_pixels(head)), sizes)
    mask = np.array(head.mask)
    trained: Floats = ious[mask] * ((ious.argmax(0) == mask[:, None]) | (ious[mask] > head.iou_thresh))
    return trained


def _listed_pixels(head: Head) -> tuple[Pair, ...]:
    x, y = head.unit or (1, 1)
    return tuple((w * x, h * y) for w, h in head.listed)


def shares(anchors: Sequence[Floats], sizes: Floats, metric: Metric) -> list[float]:
    """Return for each head the share of the boxes whose best anchor it has."""
    wins = np.zeros(len(anchors))
    for chunk in in_chunks(sizes):
        best = np.stack([metric.matrix(head_anchors, chunk).max(0) for head_anchors in anchors])
        wins += np.bincount(best.argmax(0), best.max(0) > 0, minlength=len(anchors))
    return [float(won) / len(sizes) for won in wins]
