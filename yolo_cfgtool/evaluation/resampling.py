"""How far the difference between two models depends on which images were chosen."""

from collections.abc import Sequence

import numpy as np

from ..core.threads import map_in_threads
from ..core.types import Floats, Ints
from ..dataset.model import BoxTable
from .precision import Ranking, integrate
from .scores import Scores, rank

_MOST_RESAMPLES = 1000
_FEWEST_RESAMPLES = 100
_WORK = 40_000_000  # resamples times boxes
_CELLS = 500_000  # of one array
_SMALL_SET = 200  # images
_Z = 1.96


def find_interval(new: Scores, old: Scores) -> tuple[tuple[float, float], int]:
    """Return the 95% interval of the difference in mAP, and the number of resamples that it rests on.

    The middle 95% of the resamples alone is too narrow on few images, so the interval also spans Student's. On a small
    set it is widened to include 0 unless swapping the models' predictions on random images, an exact test, agrees.
    """
    boxes = len(new.predictions.line) + len(old.predictions.line) + 10 * len(new.dataset.boxes.line)
    count = int(np.clip(_WORK // boxes // 100 * 100, _FEWEST_RESAMPLES, _MOST_RESAMPLES))
    step = _CELLS // max(boxes // 2, len(new.dataset)) + 1
    batches = [min(step, count - start) for start in range(0, count, step)]
    difference = new.map - old.map

    resampled = _resample(new, old, batches)
    low, high = np.percentile(resampled, [2.5, 97.5]).tolist()
    images = _count_effective_images(new)
    reach = float(resampled.std()) * _student_factor(min(images, count))
    if abs(difference) > reach and images < _SMALL_SET:
        by_chance = float(np.percentile(np.abs(_swap(new, old, batches)), 95, method="higher"))
        if by_chance >= abs(difference) - 1e-9:
            reach = by_chance
    return (min(low, difference - reach), max(high, difference + reach)), count


def _resample(new: Scores, old: Scores, batches: Sequence[int]) -> Floats:
    """Return the difference on images that are drawn with replacement."""
    images = len(new.dataset)
    new_sampler = Resampler([new])
    old_sampler = Resampler([old])

    def draw(batch: int) -> Floats:
        draws = np.random.default_rng(batch).multinomial(images, np.full(images, 1 / images), batches[batch])
        return new_sampler.map_of(draws, draws) - old_sampler.map_of(draws, draws)

    differences: Floats = np.concatenate(list(map_in_threads(draw, range(len(batches)), "Resampling")))
    return differences[~np.isnan(differences)]


def _swap(new: Scores, old: Scores, batches: Sequence[int]) -> Floats:
    """Return the difference when the two models swap their predictions on random images."""
    sampler = Resampler([new, old])

    def swap(batch: int) -> Floats:
        stays = np.random.default_rng(batch).integers(2, size=(batches[batch], len(new.dataset)))
        draws = np.hstack([stays, 1 - stays])
        once = np.ones_like(stays)
        return sampler.map_of(draws, once) - sampler.map_of(1 - draws, once)

    return np.concatenate(list(map_in_threads(swap, range(len(batches)), "Swapping")))


def _count_effective_images(scores: Scores) -> float:
    """Count the images that a score rests on. Those with most boxes of a class weigh more, so they count as fewer."""
    labels = scores.dataset.boxes.take(scores.dataset.boxes.is_object)
    weights = np.bincount(labels.image_index, 1 / scores.label_counts[labels.class_id])
    return float(weights.sum() ** 2 / (weights**2).sum())


def _student_factor(images: float) -> float:
    """Return how many standard deviations of the resamples a 95% interval reaches to each side."""
    freedom = max(images - 1, 1)
    quantile = _Z + 2.37 / freedom + 2.82 / freedom**2 + 5.6 / freedom**3  # the series for Student's t
    return float(quantile * np.sqrt((freedom + 1) / freedom))


class _Level:
    """The places in a ranking that its precision is read at."""

    def __init__(self, ranking: Ranking) -> None:
        self.hits = np.flatnonzero(ranking.is_right)
        self.classes = ranking.class_id[self.hits]
        self.starts = np.searchsorted(ranking.class_id, self.classes)
        self.first_hits = np.searchsorted(self.classes, self.classes)
        self.ignored = np.flatnonzero(ranking.is_ignored)
        self.ignored_before_hits = np.searchsorted(self.ignored, self.hits)
        self.ignored_before_starts = np.searchsorted(self.ignored, self.starts)


class Resampler:
    """Scores the matches of one model, or of several together, with each image counted some number of times."""

    def __init__(self, models: Sequence[Scores]) -> None:
        dataset = models[0].dataset
        labels = dataset.boxes.take(dataset.boxes.is_object)
        labels = labels.take(np.argsort(labels.class_id, kind="stable"))
        self._label_images = labels.image_index
        self._label_starts = np.searchsorted(labels.class_id, np.arange(dataset.class_count + 1))

        joined = BoxTable.concatenate([scores.predictions for scores in models])
        model = np.arange(len(models)).repeat([len(scores.predictions.line) for scores in models])
        order = rank(joined)
        self._images = (joined.image_index + model * len(dataset))[order]
        self._levels = []
        for level in zip(*(scores.levels for scores in models), strict=True):
            columns = zip(*(matches.ranking for matches in level), strict=True)
            self._levels.append(_Level(Ranking(*(np.concatenate(column)[order] for column in columns))))

    def map_of(self, draws: Ints, label_draws: Ints) -> Floats:
        """Return the mAP of each sample.

        Args:
            draws: For each sample, how often the predictions on each image count, one model after the other.
            label_draws: Likewise for the labels.
        """
        label_weights = label_draws.astype(np.int32).take(self._label_images, axis=1)
        wanted = np.diff(_totals(label_weights)[:, self._label_starts], axis=1)
        weights = draws.astype(np.int32).take(self._images, axis=1)
        all_seen = _totals(weights)
        total = np.zeros(len(draws))
        for level in self._levels:
            all_right = _totals(weights.take(level.hits, axis=1))
            right = all_right[:, 1:] - all_right.take(level.first_hits, axis=1)
            seen = all_seen.take(level.hits + 1, axis=1) - all_seen.take(level.starts, axis=1)
            if len(level.ignored):
                ignored = _totals(weights.take(level.ignored, axis=1))
                seen -= ignored[:, level.ignored_before_hits] - ignored[:, level.ignored_before_starts]
            total += np.nansum(integrate(level.classes, right, seen, wanted), axis=1)
        classes = (wanted > 0).sum(axis=1)
        return total / np.where(classes > 0, classes * len(self._levels), np.nan)


def _totals(weights: Ints) -> Ints:
    """Return the sum of each row before each of its columns, and of the whole row."""
    totals = np.zeros((len(weights), weights.shape[1] + 1), np.int32)
    np.cumsum(weights, axis=1, out=totals[:, 1:])
    return totals
