"""COCO's average precision, for all classes at once."""

from typing import NamedTuple

import numpy as np

from ..core.types import Bools, Floats, Ints

RECALLS = np.linspace(0, 1, 101)


class Ranking(NamedTuple):
    """What became of predictions that are sorted by class, and then the surest first."""

    class_id: Ints
    is_right: Bools
    is_ignored: Bools  # neither right nor wrong


def average_precisions(ranking: Ranking, wanted: Ints) -> Floats:
    """Return the AP of each class, given how many boxes it has to find. It is NaN for a class without any."""
    hits = np.flatnonzero(ranking.is_right)
    classes = ranking.class_id[hits]
    starts = np.searchsorted(ranking.class_id, np.arange(len(wanted)))[classes]
    ignored = np.flatnonzero(ranking.is_ignored)
    seen = hits + 1 - starts - (np.searchsorted(ignored, hits) - np.searchsorted(ignored, starts))
    right = np.arange(1, len(hits) + 1) - np.searchsorted(classes, classes)
    table: Floats = integrate(classes, right[None], seen[None], wanted[None])[0]
    return table


def integrate(classes: Ints, right: Ints | Floats, seen: Ints | Floats, wanted: Ints | Floats) -> Floats:
    """Integrate the curves of precision against recall. Every table has a row for each sample of the images.

    Args:
        classes: The class of each right prediction, in the order of their ranking.
        right: For each, how many predictions of its class are right, up to and with it.
        seen: Likewise, how many count.
        wanted: For each class, how many boxes there are to find.
    """
    ap = np.where(wanted > 0, 0.0, np.nan)
    if not len(classes):
        return ap
    firsts = np.flatnonzero(np.diff(classes, prepend=-1))
    # A precision counts for all lower recalls of its class. The offset keeps it from those of earlier classes.
    offset = 2.0 * classes
    precision = right / seen.clip(1) - offset
    best = np.maximum.accumulate(precision[:, ::-1], axis=1)[:, ::-1] + offset
    # COCO reads the precision at 101 recalls, so each hit counts for those that it is the first to reach.
    reached = np.searchsorted(RECALLS, right / wanted.clip(1)[:, classes], "right")
    steps = np.diff(reached, axis=1, prepend=0)
    steps[:, firsts] = reached[:, firsts]
    ap[:, classes[firsts]] += np.add.reduceat(steps * best, firsts, axis=1) / len(RECALLS)
    return ap.round(12)
