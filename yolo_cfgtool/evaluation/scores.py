"""COCO's scores of some predictions."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.types import Bools, Floats, Ints
from ..dataset.model import BoxTable, Dataset
from .matching import NOTHING, assign_labels, in_pixels, measure_overlaps, rank_choices
from .precision import Ranking, average_precisions

IOU_LEVELS = np.linspace(0.5, 0.95, 10)
NEAR = 0.1  # the IoU from which a wrong prediction is taken to mean a label

_ANY_AREA = (0, np.inf)
_SIZES = {"small": (0, 32**2), "medium": (32**2, 96**2), "large": (96**2, np.inf)}


class Matches(NamedTuple):
    """What became of each prediction at one IoU level."""

    label: Ints  # the row of the box that it found, or NOTHING
    ranking: Ranking


class Scores:
    """The scores of some predictions on a data set. Every prediction counts, where COCO takes 100 of an image.

    Attributes:
        predictions: Those of the labels' classes, sorted by class and then the surest first.
        overlaps: Each of those with each label that it is near to.
    """

    def __init__(self, dataset: Dataset, predictions: BoxTable) -> None:
        self.dataset = dataset
        order = rank(predictions)
        class_id = predictions.class_id[order]
        self.predictions = predictions.take(order[(class_id >= 0) & (class_id < dataset.class_count)])
        self.overlaps = measure_overlaps(self.predictions, dataset, least=NEAR)
        is_same_class = (
            self.predictions.class_id[self.overlaps.prediction] == dataset.boxes.class_id[self.overlaps.label]
        )
        self._candidates = self.overlaps.take(is_same_class & (self.overlaps.iou >= IOU_LEVELS[0]))
        self.levels, self._ap = self._score(_ANY_AREA)

    @property
    def map(self) -> float:
        """The mean over the IoU levels, and over the classes that have boxes."""
        return _mean(self._ap) or 0.0

    @property
    def map50(self) -> float:
        """The mean over the classes at IoU 0.5."""
        return _mean(self._ap[0]) or 0.0

    @property
    def matches(self) -> Matches:
        """The matches at IoU 0.5."""
        return self.levels[0]

    def ap(self, class_id: int) -> tuple[float | None, float | None]:
        """Return a class's AP50:95 and AP50."""
        return _mean(self._ap[:, class_id]), _mean(self._ap[:1, class_id])

    def by_size(self) -> dict[str, float | None]:
        """Return the mAP of COCO's three sizes, if the images' sizes are known."""
        if np.isnan(self.dataset.images.sizes[self.dataset.boxes.image_index]).any():
            return dict.fromkeys(_SIZES)
        return {name: _mean(self._score(areas)[1]) for name, areas in _SIZES.items()}

    @cached_property
    def label_counts(self) -> Ints:
        """The number of boxes to find, by class."""
        return self._count_labels(self.dataset.boxes.is_object)

    def is_found(self, threshold: float) -> Bools:
        """Mark the labels that a prediction finds which reaches a threshold."""
        found = np.zeros(len(self.dataset.boxes.line), bool)
        is_shown = self.predictions.scores >= threshold
        found[self.matches.label[self.matches.ranking.is_right & is_shown]] = True
        return found

    def _count_labels(self, counts: Bools) -> Ints:
        return np.bincount(self.dataset.boxes.class_id[counts], minlength=self.dataset.class_count)

    @cached_property
    def _areas(self) -> tuple[Floats, Floats]:
        """The area of each prediction and of each label. COCO labels state that of their outline."""
        labels = self.dataset.boxes
        predicted = in_pixels(self.predictions, self.dataset)
        labelled = in_pixels(labels, self.dataset)
        label_areas = np.where(np.isnan(labels.areas), labelled[:, 2] * labelled[:, 3], labels.areas)
        return predicted[:, 2] * predicted[:, 3], label_areas

    def _score(self, areas: tuple[float, float]) -> tuple[list[Matches], Floats]:
        """Return the matches at each IoU level, and the AP by level and class, for the boxes in a range of areas."""
        is_outside, is_label_outside = ((each < areas[0]) | (each > areas[1]) for each in self._areas)
        is_shared = ~self.dataset.boxes.is_object
        is_label_ignored = is_shared | is_label_outside
        wanted = self._count_labels(~is_label_ignored)
        choices = rank_choices(self._candidates, is_label_ignored)
        levels = []
        for level in IOU_LEVELS:
            label = assign_labels(choices.take(choices.iou >= level), len(is_outside), is_shared)
            matched = np.flatnonzero(label != NOTHING)
            is_ignored = is_outside.copy()
            is_ignored[matched] = is_label_ignored[label[matched]]
            is_right = (label != NOTHING) & ~is_ignored
            levels.append(Matches(label, Ranking(self.predictions.class_id, is_right, is_ignored)))
        return levels, np.array([average_precisions(matches.ranking, wanted) for matches in levels])


def rank(predictions: BoxTable) -> Ints:
    """Return the rows in COCO's order: by class, then the surest first, and then by image."""
    return np.lexsort((predictions.image_index, -predictions.scores, predictions.class_id))


def _mean(values: Floats) -> float | None:
    known = values[~np.isnan(values)]
    return float(known.mean()) if len(known) else None
