"""Matches predictions to labels by COCO's rule. Only boxes that overlap are compared, so crowds take linear time."""

from typing import NamedTuple

import numpy as np

from ..core.boxes import iou, share_inside
from ..core.overlaps import find_overlaps
from ..core.types import Bools, Floats, Ints
from ..dataset.model import CROWD, BoxTable, Dataset

NOTHING = -1  # in place of a row

_UNKNOWN_SIDE = 1000  # an overlap is the same at any size


class Overlaps(NamedTuple):
    """Pairs of a prediction and a label on one image."""

    prediction: Ints
    label: Ints
    iou: Floats  # with a crowd, the share of the prediction that lies inside it

    def take(self, rows: Ints | Bools) -> "Overlaps":
        """Return the pairs with the given indices, or those that a mask marks."""
        return Overlaps(self.prediction[rows], self.label[rows], self.iou[rows])


def in_pixels(boxes: BoxTable, dataset: Dataset) -> Floats:
    """Return boxes in pixels of their images. Rounding gives back the whole pixels that they came from."""
    sides = np.nan_to_num(np.tile(dataset.images.sizes, 2), nan=_UNKNOWN_SIDE)
    pixels: Floats = boxes.xywh * sides.take(boxes.image_index, axis=0)
    pixels[:, 2:] = pixels[:, 2:].clip(0)
    return pixels.round(8)


def measure_overlaps(predictions: BoxTable, dataset: Dataset, least: float) -> Overlaps:
    """Return every pair that overlaps by `least` or more, whatever its classes."""
    labels = dataset.boxes
    predicted = in_pixels(predictions, dataset)
    labelled = in_pixels(labels, dataset)
    is_crowd = labels.roles == CROWD
    chunks = [Overlaps(np.empty(0, int), np.empty(0, int), np.empty(0))]
    for rows, label_rows in find_overlaps(predictions.xywh, predictions.image_index, labels.xywh, labels.image_index):
        one = predicted.take(rows, axis=0)
        other = labelled.take(label_rows, axis=0)
        values = iou(one, other)
        on_crowd = is_crowd[label_rows]
        values[on_crowd] = share_inside(one[on_crowd], other[on_crowd])
        chunks.append(Overlaps(rows, label_rows, values).take(values >= least))
    return Overlaps(*map(np.concatenate, zip(*chunks, strict=True)))


def rank_choices(overlaps: Overlaps, is_ignored: Bools) -> Overlaps:
    """Sort pairs by prediction, and then as it chooses: labels that count first, and of those the best fitting."""
    keys = -overlaps.label, -overlaps.iou, is_ignored[overlaps.label], overlaps.prediction
    return overlaps.take(np.lexsort(keys))


def assign_labels(choices: Overlaps, count: int, is_shared: Bools) -> Ints:
    """Return the label that each prediction takes, or NOTHING. Each takes its best choice that no earlier one took.

    Args:
        choices: The pairs that may match, as `rank_choices` sorts them.
        count: The number of predictions, which come the surest first.
        is_shared: Marks the labels that any number of predictions may take.
    """
    assigned = np.full(count, NOTHING)
    is_taken = np.zeros(len(is_shared), bool)
    predictions, labels, _ = choices
    # A round settles every prediction whose best choice no earlier one may still want.
    while len(predictions):
        earliest = np.full(len(is_shared), count)
        np.minimum.at(earliest, labels, predictions)
        is_best_choice = np.diff(predictions, prepend=NOTHING) != 0
        is_settled = is_best_choice & ((earliest[labels] == predictions) | is_shared[labels])
        assigned[predictions[is_settled]] = labels[is_settled]
        is_taken[labels[is_settled]] = True
        is_open = (assigned[predictions] == NOTHING) & (is_shared[labels] | ~is_taken[labels])
        predictions = predictions[is_open]
        labels = labels[is_open]
    return assigned
