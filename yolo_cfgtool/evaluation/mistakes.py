"""The kind of each mistake at IoU 0.5, and what each kind costs. The kinds are TIDE's."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ..core.types import Bools, Floats, Ints
from ..dataset.model import BoxTable
from .matching import NOTHING, Overlaps
from .precision import Ranking, average_precisions
from .scores import Scores


class Outcome(IntEnum):
    """What became of a prediction."""

    RIGHT = 0
    IGNORED = 1  # it lies on a crowd or a difficult box
    BACKGROUND = 2  # no label is near it
    CLASS = 3  # it lies on a label of another class
    PLACE = 4  # it is near a label of its class
    BOTH = 5  # it is near a label of another class
    DUPLICATE = 6  # it lies on a label that a surer prediction has found


CLAIMING = (Outcome.RIGHT, Outcome.CLASS, Outcome.PLACE)  # these keep their label from counting as missed


class Mistakes(NamedTuple):
    """What became of each prediction of some scores, and the label that it means, or NOTHING."""

    outcome: Ints
    label: Ints

    def find_missed(self, labels: BoxTable, is_shown: Bools | bool = True) -> Bools:
        """Mark the labels that no prediction claims. `is_shown` marks the predictions that count."""
        is_missed = labels.is_object
        is_missed[self.label[np.isin(self.outcome, CLAIMING) & is_shown]] = False
        return is_missed


def classify(scores: Scores) -> Mistakes:
    """Give each prediction its outcome."""
    labels = scores.dataset.boxes
    ranking = scores.matches.ranking
    outcome = np.full(len(ranking.is_right), Outcome.BACKGROUND, np.int8)
    outcome[ranking.is_right] = Outcome.RIGHT
    outcome[ranking.is_ignored] = Outcome.IGNORED
    label = scores.matches.label.copy()

    pairs = scores.overlaps
    pairs = pairs.take((label[pairs.prediction] == NOTHING) & labels.is_object[pairs.label])
    is_same_class = scores.predictions.class_id[pairs.prediction] == labels.class_id[pairs.label]
    fits = pairs.iou >= 0.5
    # A later kind takes the place of an earlier one.
    for kind, applies in (
        (Outcome.BOTH, ~is_same_class & ~fits),
        (Outcome.PLACE, is_same_class & ~fits),
        (Outcome.DUPLICATE, is_same_class & fits),
        (Outcome.CLASS, ~is_same_class & fits),
    ):
        best = _best_fitting(pairs.take(applies), len(label))
        outcome[best.prediction] = kind
        label[best.prediction] = best.label
    return Mistakes(outcome, label)


def _best_fitting(pairs: Overlaps, count: int) -> Overlaps:
    best = np.zeros(count)
    np.maximum.at(best, pairs.prediction, pairs.iou)
    return pairs.take(pairs.iou == best[pairs.prediction])


def measure_costs(scores: Scores, mistakes: Mistakes) -> dict[str, float]:
    """Return how much mAP50 would rise without each kind of mistake."""
    ranking = scores.matches.ranking
    fixed = {"missed": _without_missed(scores, mistakes)}
    for kind in (Outcome.BACKGROUND, Outcome.CLASS, Outcome.PLACE, Outcome.BOTH, Outcome.DUPLICATE):
        is_of_kind = mistakes.outcome == kind
        corrected = ranking._replace(is_ignored=ranking.is_ignored | is_of_kind)
        if kind in (Outcome.CLASS, Outcome.PLACE):
            corrected = _correct(corrected, np.flatnonzero(is_of_kind), mistakes.label, scores)
        fixed[kind.name.lower()] = average_precisions(corrected, scores.label_counts)
    has_boxes = scores.label_counts > 0
    return {name: max(float(ap[has_boxes].mean()) - scores.map50, 0.0) for name, ap in fixed.items()}


def _correct(ranking: Ranking, rows: Ints, label: Ints, scores: Scores) -> Ranking:
    """Let the surest of some ignored predictions find each label that is not found yet, with that label's class."""
    values = scores.predictions.scores
    rows = rows[~scores.is_found(0)[label[rows]]]
    rows = rows[np.argsort(-values[rows], kind="stable")]
    rows = rows[np.sort(np.unique(label[rows], return_index=True)[1])]
    classes = scores.dataset.boxes.class_id[label[rows]]
    # Scores lie within 0 and 1, so this one key sorts by class and then the surest first.
    keys = 2 * classes - values[rows]
    order = np.argsort(keys, kind="stable")
    places = np.searchsorted(2 * ranking.class_id - values, keys[order])
    return Ranking(
        class_id=np.insert(ranking.class_id, places, classes[order]),
        is_right=np.insert(ranking.is_right, places, True),
        is_ignored=np.insert(ranking.is_ignored, places, False),
    )


def _without_missed(scores: Scores, mistakes: Mistakes) -> Floats:
    labels = scores.dataset.boxes
    ranking = scores.matches.ranking
    missed = np.bincount(labels.class_id[mistakes.find_missed(labels)], minlength=len(scores.label_counts))
    ap = average_precisions(ranking, scores.label_counts - missed)
    # A class that is never found stays at 0 without its missed boxes, so TIDE would blame nothing for it.
    is_ever_found = np.bincount(ranking.class_id[ranking.is_right], minlength=len(missed)) > 0
    return np.where(is_ever_found, ap, missed / scores.label_counts.clip(1))
