"""Gives each object once, of the boxes that were found in a whole photo and in its tiles.

The photo and each tile are views. Two boxes are one object if they agree on the area that both their views cover. So a
part that a tile's edge cuts matches the whole box and its other parts, but not a small object that lies on it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..core.boxes import from_corners, iou, share_inside
from ..core.overlaps import find_overlaps
from ..core.types import Bools, Floats, Ints
from ..decoding.detections import Detections

_SAME_OBJECT = 0.4  # IoU, on the area that two views share
_EDGE = 0.01  # of a tile's side. A box that ends nearer to an inner edge is taken to be cut by it
_LEAST_EDGE = 2  # pixels
_INSIDE = 0.7  # the share of a lone part that must lie in a whole box, for it to give way
# How far a box is trusted to give its object's place, beside one that a tile saw whole.
_TRUST_IN_PHOTO = 0.5
_TRUST_IN_PART = 0.25


class _Boxes(NamedTuple):
    """Boxes with their left, top, right and bottom, in pixels of the photo."""

    corners: Floats
    class_ids: Ints
    scores: Floats
    is_cut: Bools  # for each of the four sides

    @property
    def is_part(self) -> Bools:
        """Mark the boxes that a tile's edge cuts."""
        return np.asarray(self.is_cut.any(axis=1))

    def take(self, rows: Ints) -> "_Boxes":
        """Return some of the boxes."""
        return _Boxes(self.corners[rows], self.class_ids[rows], self.scores[rows], self.is_cut[rows])


def merge_views(parts: Sequence[Detections], views: Ints, nms: float | None) -> Detections:
    """Join the boxes of a photo's views.

    Args:
        parts: The boxes of each view, suppressed and clipped to it, in pixels of the photo.
        views: The left, top, right and bottom of each. The first is the whole photo.
        nms: The IoU above which an object gives way to a surer one of its class, or None.

    Returns:
        The objects, the surest first.
    """
    found = Detections.concatenate(parts)
    if not len(found):
        return found
    view_of_box = np.arange(len(parts)).repeat([len(part) for part in parts])
    corners = found.xyxy
    boxes = _Boxes(corners, found.class_ids, found.best_scores, _find_cut_sides(corners, views[view_of_box], views[0]))
    group = _group(boxes, views, view_of_box)
    surest, objects = _join(boxes, group, is_in_photo=view_of_box == 0)
    kept = _drop_repeats(objects, views[0], nms)
    return replace(found.take(surest[kept]), xywh=from_corners(objects.corners[kept]))


def _find_cut_sides(corners: Floats, views: Ints, photo: Ints) -> Bools:
    margins = np.maximum(_EDGE * (views[:, 2:] - views[:, :2]), _LEAST_EDGE)
    is_at_edge = np.abs(corners - views) < np.tile(margins, 2)
    is_cut: Bools = is_at_edge & (views != photo)
    return is_cut


def _find_pairs(boxes: _Boxes, photo: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield, in chunks, each two boxes of a class that overlap, with the earlier row first."""
    shares = from_corners(boxes.corners) / np.tile(photo[2:], 2)
    for one, other in find_overlaps(shares, boxes.class_ids, shares, boxes.class_ids):
        yield one[one < other], other[one < other]


def _group(boxes: _Boxes, views: Ints, view_of_box: Ints) -> Ints:
    """Number the boxes by their object. The best matches come first, and an object gets one box of each view."""
    matches = [np.empty((0, 3))]
    for one, other in _find_pairs(boxes, views[0]):
        low = np.tile(np.maximum(views[view_of_box[one], :2], views[view_of_box[other], :2]), 2)
        high = np.tile(np.minimum(views[view_of_box[one], 2:], views[view_of_box[other], 2:]), 2)
        agreement = iou(*(from_corners(boxes.corners[rows].clip(low, high)) for rows in (one, other)))
        strength = agreement * np.minimum(boxes.scores[one], boxes.scores[other])
        matches.append(np.column_stack([-strength, one, other])[agreement > _SAME_OBJECT])
    ranked = np.vstack(matches)
    ranked = ranked[np.argsort(ranked[:, 0], kind="stable")]

    group = list(range(len(view_of_box)))
    members = [{view: row} for row, view in enumerate(view_of_box.tolist())]  # of each group, by their views
    for one, other in ranked[:, 1:].astype(int).tolist():
        small, large = sorted((group[one], group[other]), key=lambda number: len(members[number]))
        if members[large].keys().isdisjoint(members[small]):
            members[large] |= members[small]
            for row in members[small].values():
                group[row] = large
    return np.unique(group, return_inverse=True)[1]


def _join(boxes: _Boxes, group: Ints, is_in_photo: Bools) -> tuple[Ints, _Boxes]:
    """Return the row of each object's surest box, and the objects. One that was only seen in parts spans them all."""
    is_part = boxes.is_part
    trust = boxes.scores * np.select([is_part, is_in_photo], [_TRUST_IN_PART, _TRUST_IN_PHOTO], 1)
    surest = _find_best(boxes.scores, group)
    trusted = _find_best(trust, group)
    corners = boxes.corners[trusted]
    is_cut = boxes.is_cut[trusted]
    is_joined = is_part[trusted]
    for side, outward in enumerate((-1, -1, 1, 1)):
        outermost = _find_best(outward * boxes.corners[:, side], group)
        corners[is_joined, side] = boxes.corners[outermost[is_joined], side]
        is_cut[is_joined, side] = boxes.is_cut[outermost[is_joined], side]

    # Where several tiles saw an object whole, the mean of their boxes is nearer to it than any one.
    weights = boxes.scores * ~(is_part | is_in_photo)
    is_averaged = weights[trusted] > 0
    sums = np.column_stack([np.bincount(group, weights * side) for side in boxes.corners.T])
    corners[is_averaged] = sums[is_averaged] / np.bincount(group, weights)[is_averaged, None]
    return surest, _Boxes(corners, boxes.class_ids[surest], boxes.scores[surest], is_cut)


def _find_best(values: Floats, group: Ints) -> Ints:
    """Return the row with the highest value in each group."""
    order = np.lexsort((-values, group))
    return order[np.flatnonzero(np.diff(group[order], prepend=-1))]


def _drop_repeats(objects: _Boxes, photo: Ints, nms: float | None) -> Ints:
    """Return the objects that stay, the surest first. As in NMS, but a lone part also yields to what holds it."""
    order = np.argsort(-objects.scores, kind="stable")
    ranked = objects.take(order)
    xywh = from_corners(ranked.corners)
    is_part = ranked.is_part
    pairs = [np.empty((0, 2), int)]
    for surer, other in _find_pairs(ranked, photo):
        yields = is_part[other] & (share_inside(xywh[other], xywh[surer]) > _INSIDE)
        if nms is not None:
            yields |= iou(xywh[surer], xywh[other]) > nms
        pairs.append(np.column_stack([surer, other])[yields])
    stays = [True] * len(order)
    for surer, other in sorted(np.vstack(pairs).tolist()):
        if stays[surer]:
            stays[other] = False
    return order[stays]
