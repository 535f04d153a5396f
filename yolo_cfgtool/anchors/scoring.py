"""The scores that reports give, over every box."""

from collections.abc import Sequence

import numpy as np

from ..core.model import Fit, Head
from ..core.types import Floats, Pair
from .metrics import Metric, in_chunks


def score(anchors: Floats, sizes: Floats, anchor_t: float) -> Fit:
    iou = fitness = recalled = 0.0
    for chunk in in_chunks(sizes):
        iou += float(Metric("iou", anchor_t).matrix(anchors, chunk).max(0).sum(dtype=float))
        best = Metric("fitness", anchor_t).matrix(anchors, chunk).max(0)
        fitness += float(best.sum(dtype=float))
        recalled += int(np.count_nonzero(best))
    return Fit(anchors, iou / len(sizes), fitness / len(sizes), recalled / len(sizes))


def score_masked(heads: Sequence[Head], sizes: Floats, anchor_t: float) -> tuple[Fit, int]:
    """The fit of the anchors that masks use, and the number of boxes that train nothing.

    Each darknet head picks a box's best anchor from its whole list, and trains on it only if its mask has that one.
    """
    masked: dict[tuple[Pair, ...], set[int]] = {}
    for head in heads:
        x, y = head.unit or (1, 1)
        masked.setdefault(tuple((w * x, h * y) for w, h in head.listed), set()).update(head.mask)
    used = np.array([listed[index] for listed, mask in masked.items() for index in sorted(mask)])
    fit = score(used, sizes, anchor_t)
    if all(len(mask) == len(listed) for listed, mask in masked.items()):
        return fit, 0

    iou, untrained = 0.0, 0
    for chunk in in_chunks(sizes):
        trained = np.zeros(len(chunk))
        for listed, mask in masked.items():
            ious = Metric("iou", anchor_t).matrix(np.array(listed), chunk)
            trained = np.maximum(trained, ious.max(0) * np.isin(ious.argmax(0), list(mask)))
        iou += float(trained.sum())
        untrained += len(chunk) - int(np.count_nonzero(trained))
    return Fit(used, iou / len(sizes), fit.fitness, fit.recall), untrained


def shares(anchors: Sequence[Floats], sizes: Floats, metric: Metric) -> list[float]:
    """For each head's anchors, the share of boxes that match one of them best."""
    wins = np.zeros(len(anchors))
    for chunk in in_chunks(sizes):
        best = np.stack([metric.matrix(own, chunk).max(0) for own in anchors])
        wins += np.bincount(best.argmax(0), best.max(0) > 0, minlength=len(anchors))
    return [float(won) / len(sizes) for won in wins]
