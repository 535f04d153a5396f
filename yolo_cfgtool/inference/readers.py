"""A reader for each layout of output. It returns the boxes that reach a score, in pixels of the input."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..core.boxes import from_corners
from ..core.options import DecodeOptions
from ..core.types import Floats, Size
from ..decoding.decoding import detections_of, head_values
from ..decoding.detections import Detections
from ..models.model import Config

_SLACK = 0.02  # dequantised values can lie a step outside their range
_MOST_CLASSES = 100_000


class UnreadableError(Exception):
    """The values of an output contradict its layout."""


class Reader(Protocol):
    """Reads the outputs of one run."""

    def __call__(self, outputs: Sequence[Floats], lowest: float) -> Detections:
        """Return the boxes whose best score is `lowest` or more."""


@dataclass(frozen=True)
class RawHeads:
    """An output for each head, which only the anchors of a config turn into boxes."""

    config: Config

    def __call__(self, outputs: Sequence[Floats], lowest: float) -> Detections:
        options = DecodeOptions(resize="stretch")
        values = head_values([output[:1] for output in outputs], self.config, options)
        return detections_of(values, self.config, options).filter(lowest)


@dataclass(frozen=True)
class DecodedRows:
    """A row for each cell or anchor: centre and size in pixels, maybe objectness, the classes, and maybe more."""

    has_objectness: bool
    classes: int
    is_transposed: bool = False  # the boxes are columns
    scores_objectness: bool = False  # a single class, whose own score was never trained

    def __call__(self, outputs: Sequence[Floats], lowest: float) -> Detections:
        rows = outputs[0][0].T if self.is_transposed else outputs[0][0]
        first = 5 if self.has_objectness else 4
        all_rows = rows[:, : first + self.classes]
        limits = all_rows[:, 4] if self.has_objectness else all_rows[:, 4:].max(axis=1)
        rows = all_rows[(limits >= lowest) & (limits > 0)]
        if _is_quantised_whole(rows) and _is_quantised_whole(all_rows):  # a few rows can look so by chance
            rows = rows[:0]
        _require_shares(rows[:, 4:])
        if len(rows) and (rows[:, :4].max() <= 2 or rows[:, 2:4].min() < -1):
            raise UnreadableError("Its output does not hold boxes in pixels.")
        if not self.has_objectness:
            return Detections.of(rows[:, :4], rows[:, 4:])
        objectness = rows[:, 4:5]
        scores = objectness if self.scores_objectness else objectness * rows[:, 5:]
        return Detections.of(rows[:, :4], scores, objectness[:, 0]).filter(lowest)


@dataclass(frozen=True)
class BoxesAndScores:
    """Two outputs, as darknet's converters write them: corners as shares of the input, and each class's score."""

    size: Size
    boxes_at: int  # which of the two holds the boxes

    def __call__(self, outputs: Sequence[Floats], lowest: float) -> Detections:
        scores = outputs[1 - self.boxes_at][0]
        rows = np.flatnonzero(scores.max(axis=1) >= lowest)
        _require_shares(scores[rows])
        corners = outputs[self.boxes_at][0, rows, 0] * np.tile(self.size, 2)
        return Detections.of(from_corners(corners), scores[rows])


@dataclass(frozen=True)
class Queries:
    """RT-DETR's rows: centre and size as shares of the input, and then each class's score, or a score and a class."""

    size: Size
    classes: int
    lists_class: bool

    def __call__(self, outputs: Sequence[Floats], lowest: float) -> Detections:
        rows = outputs[0][0]
        xywh = rows[:, :4] * np.tile(self.size, 2)
        if self.lists_class:
            return _with_one_class(xywh, rows[:, 4], rows[:, 5], self.classes).filter(lowest)
        _require_shares(rows[:, 4:])
        return Detections.of(xywh, rows[:, 4:]).filter(lowest)


@dataclass(frozen=True)
class FinalBoxes:
    """What is left after NMS: corners in pixels, a score and a class. YOLOv7 has the image first, the score last."""

    classes: int

    def __call__(self, outputs: Sequence[Floats], lowest: float) -> Detections:
        if outputs[0].ndim == 2:
            rows = outputs[0][outputs[0][:, 0] == 0][:, [1, 2, 3, 4, 6, 5]]
        else:
            rows = outputs[0][0]
        rows = rows[(rows[:, 4] >= lowest) & (rows[:, 4] > 0)]
        if (rows[:, 2:4] < rows[:, :2] - 1).any():
            raise UnreadableError("Its rows do not hold the corners of boxes.")
        return _with_one_class(from_corners(rows[:, :4]), rows[:, 4], rows[:, 5], self.classes)


def _with_one_class(xywh: Floats, scores: Floats, class_ids: Floats, classes: int) -> Detections:
    _require_shares(scores)
    if ((class_ids % 1 != 0) | (class_ids < 0) | (class_ids > _MOST_CLASSES)).any():
        raise UnreadableError("Its rows do not end with a score and a class.")
    table = np.zeros((len(xywh), max(classes, int(class_ids.max(initial=0)) + 1)), np.float32)
    table[np.arange(len(xywh)), class_ids.astype(int)] = scores
    return Detections.of(xywh, table)


def _require_shares(scores: Floats) -> None:
    if scores.min(initial=0) < -_SLACK or scores.max(initial=0) > 1 + _SLACK:
        raise UnreadableError("Its output does not hold scores from 0 to 1.")


def _is_quantised_whole(rows: Floats) -> bool:
    """Tell whether the scores come in the steps of the boxes' pixels, which leaves nothing of them."""
    scores = rows[:, 4:]
    step = scores[scores > 0].min(initial=np.inf)
    if not 0.1 < step < np.inf or step == 1:
        return False
    return np.allclose(rows / step, np.round(rows / step), atol=1e-3)
