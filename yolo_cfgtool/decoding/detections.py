"""Decoded boxes, and the two steps that every post-processor takes next."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ..core.boxes import from_corners, to_corners, unsuppressed
from ..core.types import Floats, Ints, Record, Size
from ..core.values import number
from ..core.wording import counted, format_size


@dataclass(frozen=True, eq=False, repr=False)
class Detections:
    """Decoded boxes, one row for each. `len()` counts them.

    Attributes:
        xywh: Each box's centre and size, in pixels of the image. `decode` does not clip them.
        objectness: Each box's objectness.
        scores: Each box's score for every class, objectness included.
        index: The head, slot, row and column that each box came from, or -1 where the model does not tell.
    """

    xywh: Floats
    objectness: Floats
    scores: Floats
    index: Ints
    image_size: Size = field(default=(1, 1), repr=False)
    nms_power: float | None = field(default=None, repr=False)

    @classmethod
    def of(cls, xywh: Floats, scores: Floats, objectness: Floats | None = None) -> Detections:
        """Hold the boxes of a model that has decoded them itself, and so does not tell where each came from."""
        if objectness is None:
            objectness = np.ones(len(xywh), np.float32)
        return cls(xywh, objectness, scores, index=np.full((len(xywh), 4), -1))

    @classmethod
    def concatenate(cls, parts: Sequence[Detections]) -> Detections:
        """Put the boxes of one image below each other. A class that a part does not know scores 0 there."""
        classes = max(part.scores.shape[1] for part in parts)
        return replace(
            parts[0],
            xywh=np.vstack([part.xywh for part in parts]),
            objectness=np.concatenate([part.objectness for part in parts]),
            scores=np.vstack([np.pad(part.scores, [(0, 0), (0, classes - part.scores.shape[1])]) for part in parts]),
            index=np.vstack([part.index for part in parts]),
        )

    def __repr__(self) -> str:
        return f"<Detections: {counted(len(self), 'box')} in an image of {format_size(self.image_size)}>"

    def __len__(self) -> int:
        return len(self.xywh)

    @property
    def xyxy(self) -> Floats:
        """Each box's left, top, right and bottom."""
        return to_corners(self.xywh)

    @property
    def class_ids(self) -> Ints:
        """Each row's best class."""
        ids: Ints = self.scores.argmax(1) if self.scores.shape[1] else np.zeros(len(self), int)
        return ids

    def filter(self, threshold: float) -> Detections:
        """Return the rows whose best score is at least `threshold`."""
        threshold = number("threshold", threshold, -math.inf)
        return self.take(np.flatnonzero(self.best_scores >= threshold))

    def nms(self, threshold: float) -> Detections:
        """Sort by score, and remove each row that overlaps a better one of its class by an IoU over `threshold`.

        For a cfg with `nms_kind`, the distance between the centres lowers the IoU, as it does in darknet.
        """
        threshold = number("threshold", threshold, -math.inf)
        order = np.argsort(-self.best_scores, kind="stable")
        boxes = self.xywh[order] / np.tile(self.image_size, 2)
        return self.take(order[unsuppressed(boxes, self.class_ids[order], threshold, self.nms_power)])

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

    def clip(self, area: Ints) -> Detections:
        """Return the part of each box that lies between some left, top, right and bottom, where there is one."""
        xywh = from_corners(self.xyxy.clip(np.tile(area[:2], 2), np.tile(area[2:], 2)))
        return replace(self, xywh=xywh).take(np.flatnonzero((xywh[:, 2] > 0) & (xywh[:, 3] > 0)))

    def take(self, rows: Ints) -> Detections:
        """Return the rows with the given indices."""
        return replace(
            self,
            xywh=self.xywh[rows],
            objectness=self.objectness[rows],
            scores=self.scores[rows],
            index=self.index[rows],
        )
