"""The labels and predictions of an evaluation. The page's script applies the threshold, so that it can be moved."""

import numpy as np

from ..core.overlaps import find_overlaps
from ..core.types import Ints
from ..dataset.model import BoxTable
from ..evaluation.matching import NOTHING
from ..evaluation.mistakes import Outcome
from ..evaluation.summary import Evaluation
from .evaluation_words import round_down
from .kinds import BoxKind
from .sheet import SURE, Sheet, Thresholds

MOST_PREDICTIONS = 200_000  # under the best threshold

_USUAL_THRESHOLD = 0.25


def sheet_of_evaluation(result: Evaluation) -> Sheet:
    """Show every label, and each prediction with the label that it means."""
    labels = result.scores.dataset.boxes
    scores = result.scores.predictions.scores
    thresholds = _choose_thresholds(result)
    rows = np.flatnonzero((round_down(scores) >= thresholds.lowest) & (result.mistakes.outcome != Outcome.IGNORED))
    label_kinds = np.where(labels.is_object, BoxKind.LABEL, BoxKind.CROWD)
    return Sheet(
        dataset=result.scores.dataset,
        names=result.scores.dataset.class_names,
        boxes=BoxTable.concatenate([labels, result.scores.predictions.take(rows)]),
        kinds=np.concatenate([label_kinds, _find_kinds(result, rows)]),
        scores=np.concatenate([np.zeros(len(label_kinds)), scores[rows]]),
        notes={image: [] for image in _rank_images(result, thresholds.first)},
        meant_labels=np.concatenate([np.full(len(label_kinds), NOTHING), result.mistakes.label[rows]]),
        thresholds=thresholds,
    )


def _choose_thresholds(result: Evaluation) -> Thresholds:
    first = float(round_down(_USUAL_THRESHOLD if result.threshold is None else result.threshold))
    scores = round_down(result.scores.predictions.scores)
    lower = np.sort(scores[scores < first])
    if len(lower) <= MOST_PREDICTIONS:
        return Thresholds(first, lowest=0)
    return Thresholds(first, lowest=round(float(lower[-MOST_PREDICTIONS]) + 0.001, 3))


def _find_kinds(result: Evaluation, rows: Ints) -> Ints:
    """Return the kind of some predictions."""
    outcomes = result.mistakes.outcome[rows]
    kinds = np.empty(len(rows), int)
    for outcome in set(Outcome) - {Outcome.IGNORED}:
        kinds[outcomes == outcome] = BoxKind[outcome.name]

    labels = result.scores.dataset.boxes
    sure = np.flatnonzero((kinds == BoxKind.BACKGROUND) & (result.scores.predictions.scores[rows] >= SURE))
    found = result.scores.predictions.take(rows[sure])
    kinds[sure] = BoxKind.UNLABELLED
    for touching, _ in find_overlaps(found.xywh, found.image_index, labels.xywh, labels.image_index):
        kinds[sure[touching]] = BoxKind.BACKGROUND
    return kinds


def _rank_images(result: Evaluation, threshold: float) -> list[int]:
    """Return the images that have mistakes at a threshold, those with the most first."""
    labels = result.scores.dataset.boxes
    predictions = result.scores.predictions
    mistakes = result.mistakes
    is_shown = round_down(predictions.scores) >= threshold
    is_missed = mistakes.find_missed(labels, is_shown)
    is_wrong = is_shown & ~np.isin(mistakes.outcome, (Outcome.RIGHT, Outcome.IGNORED))
    counts = np.bincount(np.concatenate([labels.image_index[is_missed], predictions.image_index[is_wrong]]))
    ranked: list[int] = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist()
    return ranked
