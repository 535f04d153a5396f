"""How well anchors match boxes, by size alone."""

from dataclasses import dataclass

import numpy as np

from ..core.types import Floats, Ints, MetricName

CHUNK = 8192  # boxes scored at once, so that the score matrix stays in the processor's cache


def size_iou(anchor_w: Floats, anchor_h: Floats, w: Floats, h: Floats) -> Floats:
    """Return the IoU of anchors and boxes that share their centre. The arguments broadcast."""
    overlap: Floats = np.minimum(anchor_w, w) * np.minimum(anchor_h, h)
    union = anchor_w * anchor_h + w * h
    union -= overlap
    overlap /= union
    return overlap


def _side_ratio(anchor: Floats, box: Floats, anchor_t: float) -> Floats:
    ratio: Floats = np.minimum(anchor, box)
    ratio /= np.maximum(anchor, box)
    ratio *= ratio > 1 / anchor_t
    return ratio


@dataclass(frozen=True)
class Metric:
    """Darknet's IoU of sizes, or YOLOv5's fitness: the worse side ratio, and 0 past `anchor_t`."""

    name: MetricName
    anchor_t: float

    def pairs(self, anchor_w: Floats, anchor_h: Floats, w: Floats, h: Floats) -> Floats:
        """Return the score of each anchor with each box. The arguments broadcast."""
        if self.name == "iou":
            return size_iou(anchor_w, anchor_h, w, h)
        worse: Floats = np.minimum(_side_ratio(anchor_w, w, self.anchor_t), _side_ratio(anchor_h, h, self.anchor_t))
        return worse

    def band(self, w: Floats, h: Floats) -> Ints:
        """Return the band of each size. The search moves an anchor only within its band."""
        return np.zeros(np.broadcast(w, h).shape, int)

    def matrix(self, anchors: Floats, sizes: Floats) -> Floats:
        """Return the scores as (anchors, boxes), in single precision for speed."""
        w, h = np.ascontiguousarray(sizes.T, np.float32)
        anchors = anchors.astype(np.float32)
        return self.pairs(anchors[:, :1], anchors[:, 1:], w, h)

    def per_box(self, anchors: Floats, sizes: Floats) -> Floats:
        """Return each box's score with its best anchor."""
        return np.concatenate([self.matrix(anchors, chunk).max(0) for chunk in in_chunks(sizes)], dtype=float)


def in_chunks(sizes: Floats) -> list[Floats]:
    """Split sizes into parts whose scores fit into the processor's cache."""
    return [sizes[start : start + CHUNK] for start in range(0, len(sizes), CHUNK)]
