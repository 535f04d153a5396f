"""Which of a model's boxes are kept."""

from dataclasses import replace

import numpy as np

from ..core.boxes import unsuppressed
from ..decoding.detections import Detections

_MOST_CANDIDATES = 30_000  # as in YOLOv5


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
