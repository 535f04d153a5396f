"""Decoded boxes, and the two steps that every post-processor takes next."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..core.types import Floats, Ints


@dataclass(frozen=True, eq=False)
class Detections:
    """One row per box, in pixels of the image."""

    xywh: Floats  # centre and size
    objectness: Floats
    scores: Floats  # (rows, classes), objectness included
    index: Ints  # head, slot, row and col of the cell that each row came from

    def __len__(self) -> int:
        return len(self.xywh)

    @property
    def xyxy(self) -> Floats:
        centres, halves = self.xywh[:, :2], self.xywh[:, 2:] / 2
        return np.concatenate([centres - halves, centres + halves], axis=1)

    @property
    def class_ids(self) -> Ints:
        """Each row's best class."""
        ids: Ints = self.scores.argmax(1) if self.scores.shape[1] else np.zeros(len(self), int)
        return ids

    def filter(self, threshold: float) -> Detections:
        """The rows whose best score is at least `threshold`."""
        return self._rows(np.flatnonzero(self.best_scores >= threshold))

    def nms(self, threshold: float) -> Detections:
        """Best score first, without the rows that overlap a better one of their class by an IoU over `threshold`."""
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
        best: Floats = self.scores.max(1) if self.scores.shape[1] else self.objectness
        return best

    def _rows(self, rows: Ints) -> Detections:
        return Detections(self.xywh[rows], self.objectness[rows], self.scores[rows], self.index[rows])
