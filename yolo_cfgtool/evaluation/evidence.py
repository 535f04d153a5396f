"""Decides between readings of the same predictions, by which of them puts the boxes on the labels."""

import math

import numpy as np

from ..core.types import Bools, Ints
from ..dataset.model import BoxTable, Dataset
from .matching import NOTHING, measure_overlaps

_SUREST = 3  # predictions for each label. The many unsure ones would lie on labels by chance


def find_placed(predictions: BoxTable, dataset: Dataset) -> Ints:
    """Return for each label the surest prediction that lies on it, whatever its class, or NOTHING."""
    scores = predictions.scores
    count = min(_SUREST * len(dataset.boxes.line), len(scores))
    rows = np.argpartition(-scores, count - 1)[:count] if count else np.empty(0, int)
    rows = rows[np.argsort(-scores[rows], kind="stable")]
    overlaps = measure_overlaps(predictions.take(rows), dataset, least=0.5)
    surest = np.full(len(dataset.boxes.line), count)
    np.minimum.at(surest, overlaps.label, overlaps.prediction)
    return np.where(dataset.boxes.is_object, np.append(rows, NOTHING)[surest], NOTHING)


def is_clearly_better(one: Bools, other: Bools, sigmas: float = 2) -> bool:
    """Tell whether one reading is right more often than another, by more than chance. Each marks where it is right."""
    wins = int((one & ~other).sum())
    losses = int((other & ~one).sum())
    return wins >= 2 * losses and wins - losses > sigmas * math.sqrt(wins + losses)
