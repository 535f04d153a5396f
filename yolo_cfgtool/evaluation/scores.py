"""COCO's scores and TIDE's errors. hotcoco matches the boxes."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from ..core.boxes import iou, to_corners
from ..core.extras import required
from ..core.types import Bools, Floats, Ints
from ..dataset.model import BoxTable, Dataset

IOU_LEVELS = np.linspace(0.5, 0.95, 10)
SIZES = ("small", "medium", "large")

_ERRORS = {"missed": "Miss", "background": "Bkg", "class": "Cls", "place": "Loc", "both": "Both", "duplicate": "Dupe"}
_NO_CAP = 2**31 - 1  # COCO's cap of 100 predictions an image understates crowded images
_UNKNOWN_SIDE = 1000  # an overlap is the same at any size


class Matches(NamedTuple):
    """What became of each prediction at one IoU level."""

    label: Ints  # the row of the box that it found, or -1
    counts: Bools  # it does not if it lies on a crowd, or if the labels lack its class


class Cut(NamedTuple):
    """A threshold for scores, and how good the predictions are that reach it."""

    threshold: float
    precision: float
    recall: float


class Scores:
    """The scores of some predictions on a data set."""

    def __init__(self, dataset: Dataset, boxes: BoxTable, scores: Floats) -> None:
        self.dataset = dataset
        self.boxes = boxes
        self.scores = scores
        self._rows = np.flatnonzero((boxes.class_id >= 0) & (boxes.class_id < dataset.class_count))
        hotcoco = required("hotcoco", "scoring a model")
        truth = _as_coco(hotcoco, dataset)
        table = np.column_stack([boxes.image_index, _in_pixels(boxes, dataset), scores, boxes.class_id])[self._rows]
        self._scoring = hotcoco.COCOeval(truth, truth.load_res(table), "bbox")
        params = self._scoring.params
        params.max_dets = [_NO_CAP]
        self._scoring.params = params
        self._scoring.evaluate()
        self._scoring.accumulate()
        ap = np.asarray(self._scoring.eval["precision"])[..., 0].mean(axis=1)
        self._ap: Floats = np.where(ap < 0, np.nan, ap)  # by IoU level, class and size

    @property
    def map(self) -> float:
        """The mean over the IoU levels, and over the classes that have boxes."""
        return _mean(self._ap[..., 0]) or 0.0

    @property
    def map50(self) -> float:
        """The mean over the classes at IoU 0.5."""
        return _mean(self._ap[0, :, 0]) or 0.0

    def ap(self, class_id: int) -> tuple[float | None, float | None]:
        """Return a class's AP50:95 and AP50."""
        return _mean(self._ap[:, class_id, 0]), _mean(self._ap[0, class_id, :1])

    def by_size(self) -> dict[str, float | None]:
        """Return the mAP of COCO's three sizes, if the images' sizes are known."""
        is_known = not np.isnan(self.dataset.images.sizes[self.dataset.boxes.image_index]).any()
        return {name: _mean(self._ap[..., index]) if is_known else None for index, name in enumerate(SIZES, 1)}

    def errors(self) -> dict[str, float]:
        """Return how much mAP50 would rise without each kind of error."""
        gains = self._scoring.tide_errors()["delta_ap"]
        costs = {name: max(float(gains[key]), 0.0) for name, key in _ERRORS.items()}
        costs["missed"] += sum(self._overlooked_shares()) / int((self.label_counts > 0).sum())
        return costs

    def _overlooked_shares(self) -> Iterator[float]:
        """For each class that is never predicted, yield the share of its boxes that no other prediction lies on.

        TIDE blames no error for such a class, since its AP stays 0 without the missed boxes.
        """
        labels = self.dataset.boxes
        found = self.boxes
        unpredicted = np.setdiff1d(np.flatnonzero(self.label_counts), found.class_id)
        if len(unpredicted):
            found, starts = replace(self.dataset, boxes=found).boxes_by_image()
        for class_id in unpredicted.tolist():
            own = labels.take((labels.class_id == class_id) & labels.is_object)
            near = (found.xywh[starts[image] : starts[image + 1]] for image in own.image_index.tolist())
            overlaps = [iou(box, others).max(initial=0) for box, others in zip(own.xywh, near, strict=True)]
            yield float((np.array(overlaps) < 0.5).mean())

    def matches_at(self, level: float) -> Matches:
        """Match predictions to labels, the surest first."""
        found = self._scoring.image_diagnostics(level, 2)
        label = np.full(len(self.scores), -1)
        counts = np.zeros(len(self.scores), bool)
        # hotcoco numbers boxes from 1.
        label[self._rows[np.fromiter(found["dt_match"], int) - 1]] = np.fromiter(found["dt_match"].values(), int) - 1
        counts[self._rows[np.fromiter(found["dt_status"], int) - 1]] = True
        return Matches(label, counts)

    @cached_property
    def matches(self) -> Matches:
        """The matches at IoU 0.5."""
        return self.matches_at(0.5)

    @cached_property
    def label_counts(self) -> Ints:
        """The number of boxes to find, by class."""
        labels = self.dataset.boxes
        return np.bincount(labels.class_id[labels.is_object], minlength=self.dataset.class_count)

    def ranked(self) -> Iterator[tuple[int, Ints]]:
        """Yield each class that has boxes, with the rows of its predictions in COCO's order."""
        order = np.lexsort((self.boxes.image_index, -self.scores, self.boxes.class_id))
        starts = np.searchsorted(self.boxes.class_id[order], np.arange(self.dataset.class_count + 1))
        for class_id in np.flatnonzero(self.label_counts).tolist():
            yield class_id, order[starts[class_id] : starts[class_id + 1]]

    @cached_property
    def cuts(self) -> tuple[dict[int, Cut], float | None]:
        """The threshold with the best F1 for each class that is ever found, and the one with the best mean F1."""
        is_right = self.matches.label >= 0
        candidates = np.unique(self.scores[is_right])
        candidates = candidates[:: len(candidates) // 5000 + 1]
        cuts = {}
        total = np.zeros(len(candidates))
        for class_id, rows in self.ranked():
            rows = rows[self.matches.counts[rows]]
            scores = self.scores[rows]
            right = np.cumsum(is_right[rows])
            wanted = self.label_counts[class_id]
            if not is_right[rows].any():
                continue
            f1 = 2 * right / (np.arange(1, len(rows) + 1) + wanted)
            best = int(np.where(np.append(scores[1:] < scores[:-1], True), f1, -1).argmax())  # equals pass together
            cuts[class_id] = Cut(float(scores[best]), float(right[best] / (best + 1)), float(right[best] / wanted))
            total += np.append(0, f1)[np.searchsorted(-scores, -candidates, "right")]
        return cuts, float(candidates[total.argmax()]) if cuts else None

    def is_found(self) -> Bools:
        """Mark the labels that a prediction finds which reaches the common threshold."""
        found = np.zeros(len(self.dataset.boxes.class_id), bool)
        found[self.matches.label[(self.matches.label >= 0) & (self.scores >= (self.cuts[1] or 0))]] = True
        return found


def _as_coco(hotcoco: ModuleType, dataset: Dataset) -> Any:
    labels = dataset.boxes
    boxes = _in_pixels(labels, dataset)
    area = boxes[:, 2] * boxes[:, 3]
    return hotcoco.COCO.from_arrays(
        [{"id": row, "width": 1, "height": 1} for row in range(len(dataset))],
        [{"id": index, "name": str(index)} for index in range(dataset.class_count)],
        labels.image_index,
        labels.class_id,
        boxes,
        area=area if labels.area is None else np.where(np.isnan(labels.area), area, labels.area),
        iscrowd=~labels.is_object,
    )


def _in_pixels(boxes: BoxTable, dataset: Dataset) -> Floats:
    """Return left, top, width and height. Rounding gives back the whole pixels that the boxes came from."""
    sides = np.nan_to_num(np.tile(dataset.images.sizes, 2), nan=_UNKNOWN_SIDE)[boxes.image_index]
    pixels: Floats = np.column_stack([to_corners(boxes.xywh)[:, :2], boxes.xywh[:, 2:].clip(0)]) * sides
    return pixels.round(8)


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
