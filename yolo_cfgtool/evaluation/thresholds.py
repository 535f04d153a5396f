"""The lowest score worth keeping: for each class, and one for all."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.types import Floats, Ints
from .scores import Scores

FEWEST_BOXES = 10  # of a class, for a threshold of its own

_NEARLY_BEST = 0.98  # of the best F1
_MOST_CANDIDATES = 5000


class Curve(NamedTuple):
    """What is left of one class's predictions at each of their scores, from the highest down."""

    scores: Floats
    right: Ints
    seen: Ints
    wanted: int

    def at(self, thresholds: Floats | float) -> tuple[Floats, Floats]:
        """Return the precision and the recall at some thresholds."""
        steps = np.searchsorted(-self.scores, np.negative(thresholds), "right")
        right = np.append(0, self.right)[steps]
        return right / np.append(1, self.seen)[steps], right / self.wanted

    def f1_at(self, thresholds: Floats) -> Floats:
        """Return the F1 at some thresholds."""
        precision, recall = self.at(thresholds)
        return 2 * precision * recall / np.maximum(precision + recall, 1e-12)


class Threshold(NamedTuple):
    """The threshold with the best F1, and the range around it in which F1 is within 2% of that."""

    best: float
    range: tuple[float, float]


def trace_curves(scores: Scores) -> dict[int, Curve]:
    """Return the curve of each class that has boxes, at IoU 0.5."""
    ranking = scores.matches.ranking
    counts = ~ranking.is_ignored
    values = scores.predictions.scores[counts]
    is_right = ranking.is_right[counts]
    starts = np.searchsorted(ranking.class_id[counts], np.arange(scores.dataset.class_count + 1))
    curves = {}
    for class_id, (start, end) in enumerate(pairwise(starts.tolist())):
        wanted = int(scores.label_counts[class_id])
        if wanted:
            own = values[start:end]
            lasts = np.flatnonzero(np.diff(own, append=-1))  # equal scores pass together
            curves[class_id] = Curve(own[lasts], np.cumsum(is_right[start:end], dtype=int)[lasts], lasts + 1, wanted)
    return curves


def find_class_threshold(curve: Curve) -> Threshold | None:
    """Return a class's own threshold, unless it has too few boxes or none is ever found."""
    if curve.wanted < FEWEST_BOXES or not curve.right.any():
        return None
    return _best(curve.scores, 2 * curve.right / (curve.seen + curve.wanted))


def find_common_threshold(scores: Scores, curves: dict[int, Curve]) -> Threshold | None:
    """Return the threshold with the best mean F1, unless no box is ever found."""
    candidates = np.unique(scores.predictions.scores[scores.matches.ranking.is_right])[::-1]
    if not len(candidates):
        return None
    candidates = candidates[:: len(candidates) // _MOST_CANDIDATES + 1]
    total = np.zeros(len(candidates))
    for curve in curves.values():
        total += curve.f1_at(candidates)
    return _best(candidates, total)


def _best(thresholds: Floats, f1: Floats) -> Threshold:
    """Choose among thresholds that come from the highest down."""
    best = int(f1.argmax())
    worse = np.flatnonzero(f1 < _NEARLY_BEST * f1[best])
    highest = worse[worse < best].max(initial=-1) + 1
    lowest = worse[worse > best].min(initial=len(f1)) - 1
    return Threshold(float(thresholds[best]), (float(thresholds[lowest]), float(thresholds[highest])))
