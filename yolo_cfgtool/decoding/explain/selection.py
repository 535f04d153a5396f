"""Which boxes the user's code keeps: those that it loses, and those that it should have suppressed."""

import itertools
from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ...core import codes
from ...core.boxes import distance_term, from_corners
from ...core.problems import Problem
from ...core.types import Floats, Ints
from ...core.wording import counted
from .evidence import Evidence, Pairs
from .scene import Scene, Variant

_FEWEST_KEPT = 10  # to keep only the best N boxes is no fault, from this N
_FEWEST_LOST = 2  # that show a pattern
_CHUNK = 128
_MOST_COMPARED = 1000


class Selection:
    """The user's boxes as the rows that they match."""

    def __init__(self, evidence: Evidence, variant: Variant, matches: Pairs) -> None:
        self._evidence = evidence
        self._variant = variant
        self._matches = matches
        self._scene = evidence.scene
        edges = self._scene.edges(matches.rows, variant)
        self._edges = np.where(np.isnan(edges), evidence.edges(variant.columns)[matches.boxes], edges)
        self._scores = evidence.boxes[matches.boxes, 4]
        self._classes = evidence.boxes[matches.boxes, 5] - variant.class_offset
        self._doubt = 1 + evidence.rounding(variant).max()  # some code rounds first, or counts the last pixel too
        self._own_scores = self._scene.best_scores
        if not variant.objectness:
            self._own_scores = np.concatenate([head.classes.max(1, initial=0) for head in self._scene.values])

    def missing_rows(self) -> Ints:
        """Return the best rows that the user lacks, although no better box of theirs lies over them."""
        evidence = self._evidence
        best = self._scene.best_scores
        slack = self._evidence.score_slack
        is_due = best > evidence.cuts.threshold + slack
        lowest = evidence.boxes[:, 4].min(initial=np.inf)
        if np.count_nonzero(is_due & (self._own_scores >= lowest - slack)) >= _FEWEST_KEPT:
            is_due &= self._own_scores > lowest + slack
        is_due[self._matches.rows] = False
        rows = np.flatnonzero(is_due)
        missing = [np.empty(0, int)]
        rows = rows[np.argsort(-best[rows])]
        for start in range(0, len(rows), _CHUNK):
            chunk = rows[start : start + _CHUNK]
            is_outside = (_sizes(self._clipped(self._scene.edges(chunk, self._variant))) < 1).any(1)
            is_suppressed = (self._are_better(chunk) & self._may_overlap(chunk)).any(1)
            missing.append(chunk[~is_outside & ~is_suppressed])
            if sum(map(len, missing)) > _CHUNK:
                break
        return np.concatenate(missing)

    def loss(self, missing: Ints) -> Problem | None:
        """Name the mistake that loses these rows, if one does."""
        if not len(self._edges):
            return None
        if len(missing) >= _FEWEST_LOST and (
            part := _lost_part(self._scene, self._matches.rows, self._classes, missing)
        ):
            return codes.MISSING_BOXES.on_line(None, f"You have no box of {part}.", "Check the limits of that loop.")
        is_better = self._are_better(missing)
        lost = counted(len(missing), "box")
        if (~is_better & self._may_overlap(missing)).any(1).all():
            return codes.NMS.on_line(None, f"You keep a worse box in place of {lost}.", "Sort by score, best first.")
        edges = self._row_edges(missing)[:, None]
        kept = self._edges[None]
        nms = self._evidence.cuts.nms
        is_same_class = self._scene.best_classes[missing, None] == self._classes
        for (how, hint, measure), within_class in itertools.product(_WRONG_MEASURES, (True, False)):
            is_rival = is_better & is_same_class if within_class else is_better
            explains_all = (is_rival & (measure(edges, kept) > nms - 0.02)).any(1).all()
            if explains_all and not (measure(*self._kept_pairs(within_class)) > nms + 0.05).any():
                return codes.NMS.on_line(None, f"You suppress {lost} too many, as if {how}.", hint)
        least = (_iou(edges, kept) * is_better).max(1).min()
        if len(missing) >= _FEWEST_LOST and least > 0.05:
            what = f"You suppress {lost} too many, down to an IoU of {least:.2f} and not {nms:g}."
            return codes.NMS.on_line(
                None, what, "Check how you measure overlap. If your threshold is lower, give it here too."
            )
        return None

    def unsuppressed(self) -> Problem | None:
        """Report two boxes of one class that clearly overlap by more than the threshold."""
        nms = self._evidence.cuts.nms
        first, second = self._kept_pairs(within_class=True)
        clipped = _iou(self._clipped(first), self._clipped(second), -self._doubt)
        one, other = (from_corners(edges / np.tile(self._scene.image, 2)) for edges in (first, second))
        apart = distance_term(one, other, self._scene.config.heads[-1].decoding.nms_power)
        if not (np.minimum(_iou(first, second, -self._doubt), clipped) - apart > nms + 0.02).any():
            return None
        what = f"Some of your boxes of one class overlap by an IoU over {nms:g}, so they are not all suppressed."
        return codes.NMS.on_line(
            None, what, "Add NMS. If you have it, check how it measures overlap, and give your threshold here too."
        )

    def _kept_pairs(self, within_class: bool) -> tuple[Floats, Floats]:
        """Return the edges of both boxes, for each pair among the user's best."""
        distinct = np.unique(self._matches.boxes, return_index=True)[1]
        best = distinct[np.argsort(-self._scores[distinct])][:_MOST_COMPARED]
        first, second = (best[side] for side in np.triu_indices(len(best), 1))
        is_pair = (self._classes[first] == self._classes[second]) | (not within_class)
        return self._edges[first[is_pair]], self._edges[second[is_pair]]

    def _are_better(self, rows: Ints) -> NDArray[np.bool_]:
        return np.asarray(self._scores >= self._own_scores[rows, None] - self._evidence.score_slack)

    def _row_edges(self, rows: Ints) -> Floats:
        return self._scene.edges(rows, self._variant)

    def _may_overlap(self, rows: Ints) -> NDArray[np.bool_]:
        """Tell for each row and box whether NMS may take them for one object, before or after clipping."""
        edges = self._row_edges(rows)[:, None]
        kept = self._edges[None]
        if np.isnan(edges).any():  # where no box tells its anchor, a row may be as large as the box that suppresses it
            points = self._scene.points(rows, self._variant)[:, None]
            halves = _sizes(kept) / 2
            edges = np.where(np.isnan(edges), np.concatenate([points - halves, points + halves], axis=-1), edges)
        ious = np.maximum(_iou(edges, kept, self._doubt), _iou(self._clipped(edges), self._clipped(kept), self._doubt))
        return np.asarray(ious > self._evidence.cuts.nms - 0.02)

    def _clipped(self, edges: Floats) -> Floats:
        return edges.clip(0, np.tile(self._scene.image, 2))


def _lost_part(scene: Scene, kept: Ints, kept_classes: Floats, missing: Ints) -> str | None:
    """Name the heads, slots or classes that hold all missing rows and no kept one."""
    first_slots = np.cumsum([0, *(len(head.mask) for head in scene.config.heads)])
    heads = np.unique(scene.heads[missing]).tolist()
    slots = np.unique(scene.slots[missing]).tolist()
    places = scene.slots - first_slots[scene.heads]
    in_every_head = np.unique(places[missing]).tolist()
    if not np.isin(scene.heads[kept], heads).any():
        return " or ".join(map(scene.head_name, heads))
    if len(heads) > 1 and not np.isin(places[kept], in_every_head).any():
        return f"slot {' or '.join(map(str, in_every_head))} of any head"
    if scene.best_classes[missing].min() > kept_classes.max():
        return f"a class above {kept_classes.max():g}, but the model has {scene.scores.shape[1]} classes"
    if scene.best_classes[missing].max() < kept_classes.min():
        return f"a class below {kept_classes.min():g}"
    if len(heads) == 1 and not np.isin(scene.slots[kept], slots).any():
        return f"slot {' or '.join(map(str, in_every_head))} of {scene.head_name(heads[0])}"
    return None


def _sizes(edges: Floats) -> Floats:
    return edges[..., 2:] - edges[..., :2]


def _shared(one: Floats, other: Floats, doubt: float) -> Floats:
    low, high = np.maximum(one[..., :2], other[..., :2]), np.minimum(one[..., 2:], other[..., 2:])
    sides = (high - low + doubt).clip(0)
    return np.asarray(sides[..., 0] * sides[..., 1])


def _iou(one: Floats, other: Floats, doubt: float = 0) -> Floats:
    """Return the IoU, with each side of the intersection longer by `doubt`."""
    shared = _shared(one, other, doubt)
    return np.asarray(shared / (_sizes(one).prod(-1) + _sizes(other).prod(-1) - shared).clip(1e-9))


def _iou_with_corners_as_sizes(*boxes: Floats) -> Floats:
    one, other = (np.concatenate([edges[..., :2], edges[..., :2] + edges[..., 2:]], axis=-1) for edges in boxes)
    return _iou(one, other)


def _iou_with_centres_as_corners(*boxes: Floats) -> Floats:
    one, other = (edges + np.tile(_sizes(edges) / 2, 2) for edges in boxes)
    return _iou(one, other)


def _share_of_the_smaller(one: Floats, other: Floats) -> Floats:
    return np.asarray(_shared(one, other, 0) / np.minimum(_sizes(one).prod(-1), _sizes(other).prod(-1)))


_BOX_FORM = "Check which form your NMS takes. OpenCV's NMSBoxes takes left, top, width and height."
_WRONG_MEASURES: tuple[tuple[str, str, Callable[[Floats, Floats], Floats]], ...] = (
    ("the right and bottom edges were the width and height", _BOX_FORM, _iou_with_corners_as_sizes),
    ("the centre were the top left corner", _BOX_FORM, _iou_with_centres_as_corners),
    ("overlap were measured against the smaller box", "Divide the intersection by the union.", _share_of_the_smaller),
)
