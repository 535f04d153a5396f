"""Decoded boxes, and the two steps that every post-processor takes next."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ..core.options import number
from ..core.types import Floats, Ints, Record


@dataclass(frozen=True, eq=False)
class Detections:
    """Decoded boxes, one row for each. `len()` counts them.

    Attributes:
        xywh: Each box's centre and size, in pixels of the image. Boxes are not clipped.
        objectness: Each box's objectness.
        scores: Each box's score for every class, objectness included.
        index: The head, slot, row and column that each box came from.
    """

    xywh: Floats
    objectness: Floats
    scores: Floats
    index: Ints

    def __len__(self) -> int:
        return len(self.xywh)

    @property
    def xyxy(self) -> Floats:
        """Each box's left, top, right and bottom."""
        centres, halves = self.xywh[:, :2], self.xywh[:, 2:] / 2
        return np.concatenate([centres - halves, centres + halves], axis=1)

    @property
    def class_ids(self) -> Ints:
        """Each row's best class."""
        ids: Ints = self.scores.argmax(1) if self.scores.shape[1] else np.zeros(len(self), int)
        return ids

    def filter(self, threshold: float) -> Detections:
        """Return the rows whose best score is at least `threshold`."""
        threshold = number("threshold", threshold, -math.inf)
        return self._rows(np.flatnonzero(self.best_scores >= threshold))

    def nms(self, threshold: float) -> Detections:
        """Sort by score, and remove each row that overlaps a better one of its class by an IoU over `threshold`."""
        threshold = number("threshold", threshold, -math.inf)
        order = np.argsort(-self.best_scores, kind="stable")
        corners, classes = self.xyxy[order], self.class_ids[order]
        areas = (corners[:, 2] - corners[:, 0]) * (corners[:, 3] - corners[:, 1])
        kept = np.zeros(len(order), bool)
        for class_id in np.unique(classes):
            waiting = np.flatnonzero(classes == class_id)
            while len(waiting):
                best, rest = waiting[0], waiting[1:]
                kept[best] = True
                sides = np.minimum(corners[best, 2:], corners[rest, 2:]) - np.maximum(
                    corners[best, :2], corners[rest, :2]
                )
                overlap = sides.clip(0).prod(1)
                waiting = rest[overlap <= threshold * (areas[best] + areas[rest] - overlap)]
        return self._rows(order[kept])

    @property
    def best_scores(self) -> Floats:
        """Each row's score for its best class."""
        best: Floats = self.scores.max(1) if self.scores.shape[1] else self.objectness
        return best

    def to_dict(self) -> Record:
        """Return the boxes as `decode --json` prints them."""
        rows = zip(self.xywh.round(4).tolist(), self.best_scores.tolist(), self.class_ids.tolist(), strict=True)
        return {
            "boxes": [{"xywh": xywh, "score": round(score, 6), "class": class_id} for xywh, score, class_id in rows]
        }

    def _rows(self, rows: Ints) -> Detections:
        return Detections(self.xywh[rows], self.objectness[rows], self.scores[rows], self.index[rows])
