"""For trainers that drop a box which no anchor matches: trades score for recall, with every anchor kept in its band."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from ..core.types import Floats, Ints
from .bands import Band, topped_up
from .best import refine
from .grid import distinct
from .metrics import Metric
from .search import Search

# A share of boxes lost costs as much as this times that share in score. A steady price leaves no threshold to cross.
RECALL_WORTH = 20

_LATTICE = 20  # sides of candidates that lie between groups of boxes
_MARGIN = 0.999  # a summary's sizes are not exact


@dataclass(frozen=True)
class _RecallFirst(Metric):
    """Only the anchors of a box's own band score, but any anchor can match it."""

    edges: tuple[float, ...]

    def band(self, w: Floats, h: Floats) -> Ints:
        return np.searchsorted(np.square(self.edges), w * h, side="right")

    def pairs(self, anchor_w: Floats, anchor_h: Floats, w: Floats, h: Floats) -> Floats:
        fitness = Metric("fitness", self.anchor_t * _MARGIN).pairs(anchor_w, anchor_h, w, h)
        scores = fitness if self.name == "fitness" else super().pairs(anchor_w, anchor_h, w, h)
        return np.where(fitness > 0, scores * (self.band(anchor_w, anchor_h) == self.band(w, h)), -RECALL_WORTH)


def unmatched(anchors: Floats, sizes: Floats, anchor_t: float) -> Floats:
    """Return the sizes that no anchor matches by YOLOv5's rule."""
    return sizes[Metric("fitness", anchor_t).per_box(anchors, sizes) == 0] if len(sizes) and len(anchors) else sizes


def with_recall(
    needed: list[Floats], totals: Sequence[int], bands: Sequence[Band], sizes: Floats, search: Search
) -> list[Floats]:
    """Move and add anchors until boxes are matched. `totals` gives how many anchors each band may have."""
    anchor_t = search.metric.anchor_t
    decimals = search.decimals
    if not len(unmatched(np.concatenate(needed), sizes, anchor_t)):
        return needed
    starts = [
        topped_up(band_anchors, band.squares(total, decimals), total)
        for band_anchors, band, total in zip(needed, bands, totals, strict=True)
    ]
    spare = np.concatenate(
        [np.arange(total) >= len(band_anchors) for band_anchors, total in zip(needed, totals, strict=True)]
    )
    sides = np.geomspace(sizes.min(), anchor_t * sizes.max(), _LATTICE)
    metric = _RecallFirst(search.metric.name, anchor_t, tuple(band.low for band in bands[1:]))
    start = np.concatenate(starts)
    anchors = refine(start, np.array(list(product(sides, sides))), sizes, metric, decimals)

    spare &= (anchors == start).all(1)
    lost = unmatched(anchors[~spare], sizes, anchor_t) if spare.any() else sizes
    for index in np.flatnonzero(spare):
        spare[index] = len(unmatched(anchors[index, None], lost, anchor_t)) == len(lost)
    ranks = np.repeat(range(len(bands)), totals)
    return [distinct(anchors[(ranks == rank) & ~spare]) for rank in range(len(bands))]
