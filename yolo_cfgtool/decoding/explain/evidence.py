"""Matches the user's boxes with the rows of a variant. Half precision, rounding, clipping and order are no fault."""

from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.options import Thresholds
from ...core.types import Floats, Ints
from .scene import Columns, Scene, Scoring, Sigmoids, Variant

HALF = 2**-9  # relative: a few operations in half precision
_SCORE_SLACK = 4e-3
_SAMPLES = (3, 48)  # a variant must give this many boxes before more are tried
_MOST_PAIRS = 400_000  # at one time


class Pairs(NamedTuple):
    """Indices of the user's boxes, each beside a row of the scene."""

    boxes: Ints
    rows: Ints


class Evidence:
    """The user's boxes.

    Attributes:
        boxes: Those that are finite and reach the threshold, as rows of four numbers, score and class.
        not_finite: The others that are not finite.
        score_slack: How far a score may be off.
    """

    def __init__(self, boxes: Floats, scene: Scene, cuts: Thresholds) -> None:
        self.scene = scene
        self.cuts = cuts
        is_finite = (np.abs(boxes) < 1e30).all(1)
        self.not_finite = boxes[~is_finite]
        boxes = boxes[is_finite]
        self.score_slack = _SCORE_SLACK + min(_rounding_step(boxes[:, 4]), 0.01)
        self.boxes = boxes[boxes[:, 4] >= cuts.threshold - self.score_slack]
        self._step = _rounding_step(self.boxes[:, 2:4])
        self.edges = cache(self._read_edges)
        self.sample_pairs = cache(self._sample_pairs)
        self._sorted_scores = cache(self._sort_scores)
        self._rounding = cache(self._find_rounding)

    def all_matches(self, variant: Variant) -> Pairs | None:
        """Return the rows that give the boxes, if the variant gives every one.

        With a wrong sigmoid, all the empty cells become boxes of one score. A sample must then do.
        """
        if len(self.not_finite):
            return None
        for size in _SAMPLES:
            if (sample := self.sample_matches(size, variant)) is None:
                return None
        if variant.sigmoids != Sigmoids():
            return sample if len(self.boxes) else None
        matches = self.matches(np.arange(len(self.boxes)), variant)
        return matches if len(np.unique(matches.boxes)) == len(self.boxes) else None

    def sample_matches(self, size: int, variant: Variant) -> Pairs | None:
        """Match about this many boxes, or return None if one of them has no row."""
        count, pairs = self.sample_pairs(size, variant.scoring)
        if len(np.unique(pairs.boxes)) < count:
            return None
        matches = self._agreeing(pairs, variant)
        return matches if len(np.unique(matches.boxes)) == count else None

    def matches(self, boxes: Ints, variant: Variant) -> Pairs:
        """Return each of these boxes beside every row that gives it."""
        counts = np.diff(self._ranges(boxes, variant.scoring), axis=0)[0]
        parts = np.split(boxes, np.flatnonzero(np.diff(counts.cumsum() // _MOST_PAIRS)) + 1)
        found = [self._agreeing(self.pairs(part, variant.scoring), variant) for part in parts]
        return Pairs(*np.concatenate(found, axis=1))

    def pairs(self, boxes: Ints, scoring: Scoring) -> Pairs:
        """Return each of these boxes beside every row that has its class and score."""
        starts, ends = self._ranges(boxes, scoring)
        found = [np.empty((2, 0), int)]
        classes = self.boxes[boxes, 5]
        for class_id in np.unique(classes[ends > starts]).tolist():
            in_class = classes == class_id
            counts = ends[in_class] - starts[in_class]
            places = np.arange(counts.sum()) + (ends[in_class] - counts.cumsum()).repeat(counts)
            found.append(np.stack([boxes[in_class].repeat(counts), self._sorted_scores(class_id, scoring)[1][places]]))
        return Pairs(*np.concatenate(found, axis=1))

    def _sample_pairs(self, size: int, scoring: Scoring) -> tuple[int, Pairs]:
        """Take boxes of all scores, the best among them. Leave out some where very many rows have one score."""
        by_score = np.argsort(-self.boxes[:, 4], kind="stable")
        sample = by_score[:: len(by_score) // size + 1]
        counts = np.diff(self._ranges(sample, scoring), axis=0)[0]
        sample = sample[(counts.cumsum() - counts < _MOST_PAIRS // 4) | (counts < _SAMPLES[-1])]
        return len(sample), self.pairs(sample, scoring)

    def _ranges(self, boxes: Ints, scoring: Scoring) -> Ints:
        """Return where each box's score starts and ends among the sorted scores of its class."""
        ranges = np.zeros((2, len(boxes)), int)
        scores, classes = self.boxes[boxes, 4:].T
        slack = self.score_slack * scores.clip(1)
        for class_id in np.unique(classes).tolist():
            in_class = classes == class_id
            keys = self._sorted_scores(class_id, scoring)[0]
            ranges[:, in_class] = np.searchsorted(keys, [(scores - slack)[in_class], (scores + slack)[in_class]])
        return ranges

    def _sort_scores(self, class_id: float, scoring: Scoring) -> tuple[Floats, Ints]:
        class_id -= scoring.class_offset
        if not (class_id.is_integer() and 0 <= class_id < self.scene.scores.shape[1]):
            return np.empty(0), np.empty(0, int)
        scores = self.scene.class_scores(int(class_id), scoring)
        rows = np.flatnonzero(scores >= self.cuts.threshold - 2 * self.score_slack)
        rows = rows[np.argsort(scores[rows])]
        return scores[rows], rows

    def _agreeing(self, pairs: Pairs, variant: Variant) -> Pairs:
        edges = self.edges(variant.columns)[pairs.boxes]
        expected = self.scene.edges(pairs.rows, variant)
        slack = _for_both_corners(self.slack(edges, variant))
        differs = np.abs(edges - expected) > slack  # written so that an unknown side never does
        for low, high in self._frames(variant):
            clipped = expected.clip(low, high)
            last_pixel = (np.abs(clipped - high) < 1) * variant.placement.scale.max(initial=1)
            differs &= np.abs(edges - clipped) > slack + last_pixel
        agrees = ~differs.any(1)
        if np.isnan(expected).any():  # a box of unknown size still has its place
            agrees &= self.lie_at_their_points(edges, pairs.rows, variant)
        return Pairs(pairs.boxes[agrees], pairs.rows[agrees])

    def lie_at_their_points(self, edges: Floats, rows: Ints, variant: Variant) -> NDArray[np.bool_]:
        """Tell which boxes are where their rows put them, whatever their sizes, on each axis that is not clipped."""
        low = edges[:, :2]
        high = edges[:, 2:]
        shift = self.scene.decodings[rows, 1:2]
        offsets = np.abs((low + high) / 2 - shift * (high - low) - self.scene.points(rows, variant))
        is_cut = self.are_clipped(edges, variant).reshape(-1, 2, 2).any(1)
        return np.asarray((is_cut | (offsets <= self.slack(edges, variant))).all(1))

    def centre_spread(self, variant: Variant) -> tuple[float, int]:
        """Return how far centres lie from the variant's beyond a common shift, and over how many values."""
        boxes, rows = self._agreeing(self.sample_pairs(1024, variant.scoring)[1], variant)
        edges = self.edges(variant.columns)[boxes]
        offsets = (edges - self.scene.edges(rows, variant)).reshape(-1, 2, 2).mean(1) / variant.placement.scale
        is_usable = ~self.are_clipped(edges, variant).reshape(-1, 2, 2).any(1) & ~np.isnan(offsets)
        axes = map(np.compress, is_usable.T, offsets.T)
        spread = np.concatenate([axis - axis.mean() if len(axis) else axis for axis in axes])
        return float(np.sqrt((spread**2).mean())) if len(spread) else 0.0, len(spread)

    def _read_edges(self, columns: Columns) -> Floats:
        first = self.boxes[:, :2]
        second = self.boxes[:, 2:4]
        forms = {
            "centre": (first - second / 2, first + second / 2),
            "corners": (first, second),
            "top-left": (first, first + second),
            "bottom-right": (first - second, first),
        }
        return np.concatenate(forms[columns], axis=1)

    def _frames(self, variant: Variant) -> list[Floats]:
        """Return the lowest and highest edges of what boxes get clipped to: the image, and the input."""
        padding = variant.placement.padding
        scale = variant.placement.scale
        corners = ([np.zeros(2), self.scene.image], [-padding * scale, (self.scene.config.size - padding) * scale])
        return [_for_both_corners(np.array(frame)) for frame in corners]

    def are_clipped(self, edges: Floats, variant: Variant) -> NDArray[np.bool_]:
        """Tell which edges lie on a border."""
        reach = _for_both_corners(self.slack(edges, variant) + variant.placement.scale.clip(1))
        borders = np.concatenate(self._frames(variant))
        return np.asarray((np.abs(edges - borders[:, None]) <= reach).any(0))

    def rounding(self, variant: Variant) -> Floats:
        """Return the rounding of an edge on each axis: to the user's decimals, or to whole pixels of the input."""
        return self._rounding(variant.columns, *variant.placement.scale.tolist())

    def _find_rounding(self, columns: Columns, *scale: float) -> Floats:
        edges = self.edges(columns)[: _SAMPLES[-1]]
        scales = np.array(scale)
        sizes = (edges[:, 2:] - edges[:, :2]) / scales
        are_whole = len(sizes) and np.median(np.abs(sizes - sizes.round()) * scales) <= min(self._step, 0.01) + 1e-3
        return np.asarray(self._step + scales * bool(are_whole and (self._step < 1 or (scales > 1).all())))

    def slack(self, edges: Floats, variant: Variant) -> Floats:
        """Return for each box how far an edge may be off on each axis."""
        padding = variant.placement.padding
        scale = variant.placement.scale
        low, high = edges[:, :2], edges[:, 2:]
        extent = np.maximum(np.abs(low), np.abs(high)) + padding * scale + (high - low).clip(0)
        slack: Floats = HALF * extent + 1.5 * self.rounding(variant) + letterbox_rounding(variant) + 0.02
        return slack


def letterbox_rounding(variant: Variant) -> Floats:
    """Return how far programs differ in rounding a letterbox. That is up to one pixel of the input."""
    padding = variant.placement.padding
    scale = variant.placement.scale
    return np.where((padding % 1 > 1e-6) | (padding > 0) & (abs(scale[0] - scale[1]) > 1e-9), scale, 0)


def _for_both_corners(pairs: Floats) -> Floats:
    return np.concatenate([pairs, pairs], axis=-1)


def _rounding_step(values: Floats) -> float:
    """Return the step that values were rounded to, or 0."""
    return next((10.0**-places for places in range(4) if np.allclose(values, values.round(places), 1e-7, 1e-6)), 0.0)
