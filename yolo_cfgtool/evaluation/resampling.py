"""How far the difference between two models depends on which images were chosen.

hotcoco has a bootstrap too, but its intervals are a quarter narrower than those of images drawn with replacement.
"""

import numpy as np

from ..core.progress import track
from ..core.types import Bools, Floats, Ints
from .scores import IOU_LEVELS, Scores

_MOST_RESAMPLES = 1000
_FEWEST_RESAMPLES = 200
_WORK = 40_000_000  # resamples times boxes
_RECALLS = np.linspace(0, 1, 101)
_CELLS = 2_000_000  # of one array


def interval(new: Scores, old: Scores) -> tuple[tuple[float, float], int]:
    """Return the 95% interval of the difference in mAP, and the number of resamples that it rests on."""
    images = len(new.dataset)
    boxes = len(new.scores) + len(old.scores) + 10 * len(new.dataset.boxes.class_id)
    count = int(np.clip(_WORK // boxes // 100 * 100, _FEWEST_RESAMPLES, _MOST_RESAMPLES))
    random = np.random.default_rng(0)
    draws = np.array([np.bincount(random.integers(images, size=images), minlength=images) for _ in range(count)], "f4")
    differences = resampled_map(new, draws) - resampled_map(old, draws)
    low, high = np.percentile(differences[~np.isnan(differences)], [2.5, 97.5]).tolist()
    return (low, high), count


def resampled_map(scores: Scores, draws: Floats) -> Floats:
    """Return the mAP of each resample. A row of `draws` says how often each image is in it."""
    levels = []
    for level in track(IOU_LEVELS.tolist(), "Resampling"):
        matches = scores.matches_at(level)
        levels.append((matches.label >= 0, ~matches.counts))
    labels = scores.dataset.boxes
    total, classes = np.zeros((2, len(draws)))
    for class_id, rows in scores.ranked():
        label_images = labels.image_index[(labels.class_id == class_id) & labels.is_object]
        outcomes = [(is_right[rows], is_ignored[rows]) for is_right, is_ignored in levels]
        step = _CELLS // max(len(rows), len(label_images)) + 1
        for start in range(0, len(draws), step):
            some = draws[start : start + step]
            wanted = some[:, label_images].sum(axis=1, dtype=float)
            total[start : start + step] += _ap(some[:, scores.boxes.image_index[rows]], outcomes, wanted)
            classes[start : start + step] += wanted > 0
    return total / np.where(classes > 0, classes, np.nan)


def _ap(weights: Floats, outcomes: list[tuple[Bools, Bools]], wanted: Floats) -> Floats:
    """Compute a class's AP50:95 in each resample. `weights` says how often each ranked prediction is in it."""
    seen = np.cumsum(weights, axis=1)
    total = np.zeros(len(weights))
    for is_right, is_ignored in outcomes:
        hits: Ints = np.flatnonzero(is_right)
        if not len(hits):
            continue
        right = np.cumsum(weights[:, hits], axis=1)
        counted = seen[:, hits]
        if is_ignored.any():
            ignored = np.cumsum(np.pad(weights[:, is_ignored], ((0, 0), (1, 0))), axis=1)
            counted -= ignored[:, np.searchsorted(np.flatnonzero(is_ignored), hits)]
        best_from_here = np.maximum.accumulate((right / counted.clip(1))[:, ::-1], axis=1)[:, ::-1]
        # COCO reads the precision at 101 recalls, so each hit counts for those that it is the first to reach.
        reached = np.searchsorted(_RECALLS, right / wanted.clip(1)[:, None], "right")
        total += (np.diff(reached, axis=1, prepend=0) * best_from_here).sum(axis=1) / len(_RECALLS)
    return total / len(outcomes)
