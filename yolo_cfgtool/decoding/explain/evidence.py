"""The user's boxes, held against a variant. Half precision, rounding, clipping, order and suppression are no fault."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.options import Thresholds
from ...core.types import Floats, Ints
from ...core.wording import counted
from .scene import Scene, Variant
from .slips import Implied

_HALF = 2**-9  # relative: a few operations in half precision
_SCORE_SLACK = 4e-3
_SAMPLE = 48  # boxes that a variant must give before all are tried
_CHUNK = 256
_FEWEST_CAPPED = 100  # post-processors keep at most some such number of boxes


class _Pairs(NamedTuple):
    """Each of the user's boxes with the rows that have its class and score."""

    boxes: Ints
    rows: Ints


class Evidence:
    def __init__(self, boxes: Floats, scene: Scene, cuts: Thresholds) -> None:
        self.scene, self._cuts = scene, cuts
        self._is_finite = bool((np.abs(boxes) < 1e30).all())
        self._given = boxes
        boxes = boxes[(np.abs(boxes) < 1e30).all(1)]
        self._score_slack = _SCORE_SLACK + min(_quantum(boxes[:, 4]), 0.01)
        self._boxes = boxes[boxes[:, 4] >= cuts.threshold - self._score_slack]
        self._quantum = _quantum(self._boxes[:, 2:4])
        self._keys = cache(self._sorted_keys)
        self._edges = cache(self._read_edges)

    def agrees_with(self, variant: Variant) -> bool:
        """Is every box one of the variant's, and every box of the variant there or suppressed?"""
        count = len(self._boxes)
        if (
            not self._is_finite
            or self._matches(np.arange(0, count, count // _SAMPLE + 1), variant, need_all=True) is None
        ):
            return False
        matches = self._matches(np.arange(count), variant, need_all=True)
        return matches is not None and next(self._missing(matches, variant), None) is None

    def centre_spread(self, variant: Variant) -> tuple[float, int]:
        """How far centres lie from the variant's, beyond a common shift, in input pixels; and over how many values."""
        boxes, rows = self._matches(np.arange(min(len(self._boxes), 4 * _CHUNK)), variant) or _Pairs(
            *np.empty((2, 0), int)
        )
        edges = self._edges(variant.columns)[boxes]
        offsets = (edges - self.scene.edges(rows, variant)).reshape(-1, 2, 2).mean(1) / variant.placement.scale
        usable = ~self._clipped(edges, variant).reshape(-1, 2, 2).any(1) & ~np.isnan(offsets)
        spread = np.concatenate(
            [own - own.mean() if len(own) else own for own in map(np.compress, usable.T, offsets.T)]
        )
        return float(np.sqrt((spread**2).mean())) if len(spread) else 0.0, len(spread)

    def implied_anchors(self, variant: Variant) -> Implied | None:
        """From the boxes that their score, class and centre tie to one row."""
        scene = self.scene
        boxes, rows = self._pairs(
            np.arange(0, len(self._boxes), len(self._boxes) // (8 * _CHUNK) + 1), variant.objectness
        )
        edges, points, shift = (
            self._edges(variant.columns)[boxes],
            scene.points(rows, variant),
            scene.decodings[rows, 1:2],
        )
        cut_low, cut_high = np.split(self._clipped(edges, variant), 2, axis=1)
        low, high, slack = edges[:, :2], edges[:, 2:], self._slack(edges, variant)
        whole = ~(cut_low | cut_high)
        fits = self._lie_at_their_points(edges, rows, variant)
        fits &= np.bincount(boxes[fits], minlength=len(self._boxes))[boxes] == 1

        # A box that is clipped on one side still tells its size by the other.
        reach = np.where(whole, 1, np.where(cut_low, 0.5 + shift, 0.5 - shift)) * ~(cut_low & cut_high)
        lengths = np.where(whole, high - low, np.where(cut_low, high - points, points - low))
        factors = scene.factors(rows, variant) * reach
        drift = _HALF + _letterbox_rounding(variant) / scene.image
        noise = np.where(whole, 2 * self._rounding(variant) + _HALF * np.abs(high) + drift * lengths + 1e-3, slack)
        weights = np.where(fits[:, None], factors / noise**2, 0)
        anchors, errors = np.full((2, *scene.anchors.shape), np.nan)
        is_tested = False
        for slot, side in product(np.unique(scene.slots[rows[fits]]), (0, 1)):
            if len(own := np.flatnonzero((scene.slots[rows] == slot) & (weights[:, side] > 0))):
                seen = factors[own, side]
                anchors[slot, side] = weights[own, side] @ lengths[own, side] / (weights[own, side] @ seen)
                errors[slot, side] = (noise[own, side] / seen).min()
                is_tested |= seen.max() > 1.2 * seen.min()
        return Implied(anchors, errors, is_tested) if (anchors > 0).any() and not (anchors <= 0).any() else None

    def worst_difference(self, variant: Variant) -> tuple[str, str]:
        if not self._is_finite:
            return (
                f"your box {_described(self._given[~(np.abs(self._given) < 1e30).all(1)][0])} is not finite",
                "look for an overflow",
            )
        scores, fix = self.scene.scores[True], "no usual mistake gives all of your boxes, so step through this one"
        matches = self._matches(np.arange(len(self._boxes)), variant) or _Pairs(*np.empty((2, 0), int))
        strays = np.setdiff1d(np.arange(len(self._boxes)), matches.boxes)
        rows = np.flatnonzero(scores.max(1) >= self._cuts.threshold)
        if not len(strays):
            lacking = _described(self._reference(np.array([next(self._missing(matches, variant))]), variant)[0])
            what = f"you have {counted(len(self._boxes), 'box')}, but not the reference's {lacking}"
            return what, "give your threshold and nms here too, and check that every head is read"
        if not len(rows):
            return f"you have {_described(self._boxes[strays[0]])}, but the reference has no box", "check the threshold"
        reference = self._reference(rows, variant)
        distances = np.array([np.abs(reference - box) @ (1, 1, 1, 1, 100, 0.1) for box in self._boxes[strays[:_CHUNK]]])
        worst = distances.min(1).argmax()
        what = f"{len(strays):,} of your boxes differ; at worst you have {_described(self._boxes[strays[worst]])}"
        if (implied := self.implied_anchors(variant)) and self.agrees_with(variant._replace(anchors=implied.anchors)):
            fix = "only the sizes differ, and too few to tell why: check the anchors, or run your code on `probe`"
        return f"{what}, and the nearest of the reference is {_described(reference[distances[worst].argmin()])}", fix

    def _reference(self, rows: Ints, variant: Variant) -> Floats:
        low, high = np.split(self.scene.edges(rows, variant), 2, axis=1)
        scores = self.scene.scores[True][rows]
        return np.column_stack([(low + high) / 2, high - low, scores.max(1), scores.argmax(1)])

    def _read_edges(self, columns: str) -> Floats:
        first, second = self._boxes[:, :2], self._boxes[:, 2:4]
        forms = {
            "centre": (first - second / 2, first + second / 2),
            "corners": (first, second),
            "corner": (first, first + second),
        }
        return np.concatenate(forms[columns], axis=1)

    def _sorted_keys(self, objectness: bool) -> tuple[Floats, Ints]:
        """Class and score as one number, for every row and class that the user's boxes could come from."""
        scores = self.scene.scores[objectness]
        rows, classes = np.nonzero(scores >= self._boxes[:, 4].min(initial=1) - self._score_slack)
        order = np.argsort(keys := 2.0 * classes + scores[rows, classes])
        return keys[order], rows[order]

    def _pairs(self, boxes: Ints, objectness: bool) -> _Pairs:
        keys, rows = self._keys(objectness)
        own = np.where(self._boxes[boxes, 4] < 1.1, 2 * self._boxes[boxes, 5] + self._boxes[boxes, 4], -1)
        starts, ends = np.searchsorted(keys, own - self._score_slack), np.searchsorted(keys, own + self._score_slack)
        counts = ends - starts
        return _Pairs(boxes.repeat(counts), rows[np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)])

    def _matches(self, boxes: Ints, variant: Variant, *, need_all: bool = False) -> _Pairs | None:
        found = [np.empty((2, 0), int)]
        for start in range(0, len(boxes), _CHUNK):
            own, rows = self._pairs(chunk := boxes[start : start + _CHUNK], variant.objectness)
            edges, expected = self._edges(variant.columns)[own], self.scene.edges(rows, variant)
            slack = np.tile(self._slack(edges, variant), 2)
            differs = np.abs(edges - expected) > slack  # so that an unknown side never does
            for frame in self._frames(variant):
                limited = expected.clip(np.tile(frame[:2], 2), np.tile(frame[2:], 2))
                differs &= np.abs(edges - limited) > slack + (
                    np.abs(limited - np.tile(frame[2:], 2)) < 1
                ) * variant.placement.scale.max(initial=1)
            agrees = ~differs.any(1)
            if np.isnan(expected).any():  # a box of unknown size still has its place
                agrees &= self._lie_at_their_points(edges, rows, variant)
            found.append(np.stack([own, rows])[:, agrees])
            if need_all and len(np.unique(found[-1][0])) < len(chunk):
                return None
        return _Pairs(*np.concatenate(found, axis=1))

    def _lie_at_their_points(self, edges: Floats, rows: Ints, variant: Variant) -> NDArray[np.bool_]:
        """Whatever their sizes, on each axis where they are not clipped."""
        low, high, shift = edges[:, :2], edges[:, 2:], self.scene.decodings[rows, 1:2]
        offsets = np.abs((low + high) / 2 - shift * (high - low) - self.scene.points(rows, variant))
        is_cut = self._clipped(edges, variant).reshape(-1, 2, 2).any(1)
        return np.asarray((is_cut | (offsets <= self._slack(edges, variant))).all(1))

    def _missing(self, matches: _Pairs, variant: Variant) -> Iterator[int]:
        """The rows that should be among the user's boxes, are not, and have no better box over them. Best first."""
        best, boxes = self.scene.scores[True].max(1), self._boxes
        least = boxes[:, 4].min() if len(boxes) >= _FEWEST_CAPPED and not len(boxes) % 50 else self._cuts.threshold
        own = self.scene.scores[variant.objectness].max(1, initial=0)
        rows = np.setdiff1d(
            np.flatnonzero((best > self._cuts.threshold + self._score_slack) & (own > least + self._score_slack)),
            matches.rows,
        )
        rows, kept = rows[np.argsort(-best[rows])], self.scene.edges(matches.rows, variant)
        kept = np.where(np.isnan(kept), self._edges(variant.columns)[matches.boxes], kept)
        points, slack = self.scene.points(rows, variant), self._rounding(variant).max()
        frame = np.tile([0, 0], 2), np.tile(self.scene.image, 2)
        for row, edges, point in zip(rows, self.scene.edges(rows, variant), points, strict=True):
            better = kept[boxes[matches.boxes, 4] >= own[row] - self._score_slack]
            # Where no box tells its anchor, a row may be as large as the box that suppresses it.
            halves = (better[:, 2:] - better[:, :2]) / 2
            likeliest = np.where(np.isnan(edges), np.c_[point - halves, point + halves], edges)
            views = (likeliest, better), (likeliest.clip(*frame), better.clip(*frame))
            is_outside = (np.diff(edges.clip(*frame).reshape(2, 2), axis=0) < 1).any()
            if not is_outside and not any(_overlaps(*view, slack, self._cuts.nms) for view in views):
                yield int(row)

    def _frames(self, variant: Variant) -> list[Floats]:
        """What boxes get clipped to: the image, or the input."""
        padding, scale = variant.placement
        return [np.r_[0, 0, self.scene.image], np.r_[-padding * scale, (self.scene.config.size - padding) * scale]]

    def _clipped(self, edges: Floats, variant: Variant) -> NDArray[np.bool_]:
        reach = np.tile(self._slack(edges, variant) + variant.placement.scale.clip(1), 2)
        borders = (np.tile(corner, 2) for frame in self._frames(variant) for corner in (frame[:2], frame[2:]))
        return np.asarray(np.any([np.abs(edges - border) <= reach for border in borders], axis=0))

    def _rounding(self, variant: Variant) -> Floats:
        """Of an edge along each axis: to the user's decimals, or to whole pixels of the input before scaling."""
        sizes = (
            np.diff(self._edges(variant.columns)[:_SAMPLE].reshape(-1, 2, 2), axis=1)[:, 0] / variant.placement.scale
        )
        is_whole = (
            len(sizes)
            and np.median(np.abs(sizes - sizes.round()) * variant.placement.scale) <= min(self._quantum, 0.01) + 1e-3
        )
        rounding: Floats = (
            self._quantum
            + bool(is_whole and (self._quantum < 1 or (variant.placement.scale > 1).all())) * variant.placement.scale
        )
        return rounding

    def _slack(self, edges: Floats, variant: Variant) -> Floats:
        """For each box, how far an edge may be off along each axis."""
        padding, scale = variant.placement
        extent = np.abs(edges).reshape(-1, 2, 2).max(1) + padding * scale + (edges[:, 2:] - edges[:, :2]).clip(0)
        slack: Floats = _HALF * extent + 1.5 * self._rounding(variant) + _letterbox_rounding(variant) + 0.02
        return slack


def _letterbox_rounding(variant: Variant) -> Floats:
    """Programs round a letterbox's size and padding each in their own way, by up to a pixel of the input."""
    padding, scale = variant.placement
    return np.where((padding % 1 > 1e-6) | (padding > 0) & (abs(scale[0] - scale[1]) > 1e-9), scale, 0)


def _quantum(values: Floats) -> float:
    """The step that they were rounded to, if any."""
    return next((10.0**-places for places in range(4) if np.allclose(values, values.round(places), 1e-7, 1e-6)), 0.0)


def _overlaps(edges: Floats, others: Floats, slack: float, iou: float) -> bool:
    """Given the benefit of the doubt, as some code rounds first or counts the last pixel too."""
    sides = np.minimum(edges[:, 2:], others[:, 2:]) - np.maximum(edges[:, :2], others[:, :2])
    overlap = (sides + 1 + slack).clip(0).prod(1)
    union = (edges[:, 2:] - edges[:, :2]).prod(1) + (others[:, 2:] - others[:, :2]).prod(1) - overlap
    return bool((overlap > (iou - 0.02) * union).any())


def _described(box: Floats) -> str:
    return f"[{', '.join(f'{value:.5g}' for value in box[:4])}] of class {box[5]:g} at {box[4]:.3f}"
