"""Which of a model's boxes are kept."""

from dataclasses import replace

import numpy as np

from ..core.boxes import unsuppressed
from ..dataset.model import BoxTable
from ..decoding.detections import Detections

_MOST_CANDIDATES = 30_000  # as in YOLOv5


def select_best_class(found: Detections, nms: float | None) -> Detections:
    """Suppress boxes by their best class, and put the surest first."""
    if nms is None:
        return found.take(np.argsort(-found.best_scores, kind="stable"))
    return found.nms(nms)


def select_every_class(found: Detections, lowest: float, nms: float | None, most: int) -> Detections:
    """Give each class of a box that scores enough a row of its own, and keep the best, as trainers do to validate."""
    rows, classes = np.nonzero(found.scores >= lowest)
    scores = found.scores[rows, classes]
    order = np.argsort(-scores, kind="stable")[:_MOST_CANDIDATES]
    if nms is not None:
        shares = found.xywh[rows[order]] / np.tile(found.image_size, 2)
        order = order[unsuppressed(shares, classes[order], nms, found.nms_power, most)]
    order = order[:most]
    table = np.zeros((len(order), found.scores.shape[1]), np.float32)
    table[np.arange(len(order)), classes[order]] = scores[order]
    return replace(found.take(rows[order]), scores=table)


def tabulate(found: Detections, image: int) -> BoxTable:
    """Return the boxes as rows of a data set's table, for the image with some index."""
    count = len(found)
    xywh = found.xywh / np.tile(found.image_size, 2)
    return BoxTable(np.full(count, image), found.class_ids, xywh, line=np.zeros(count, int), score=found.best_scores)
