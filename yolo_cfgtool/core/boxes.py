"""The geometry of boxes. A box is a row of centre x, centre y, width and height, unless it is called corners."""

import numpy as np

from .types import Bools, Floats, Ints

SIDEWAYS = (5, 6, 7, 8)  # the EXIF orientations that swap width and height
_MIRRORED_ACROSS = (2, 3, 6, 7)  # after that swap
_MIRRORED_DOWN = (3, 4, 7, 8)
_NMS_BLOCK = 200  # boxes that are compared with each other at once
_UNDOING = np.array([0, 1, 2, 3, 4, 5, 8, 7, 6])


def to_corners(xywh: Floats) -> Floats:
    """Return the left, top, right and bottom of each box."""
    half = xywh[..., 2:] / 2
    return np.concatenate([xywh[..., :2] - half, xywh[..., :2] + half], axis=-1)


def from_corners(corners: Floats) -> Floats:
    """Return the boxes that have these left, top, right and bottom edges."""
    low, high = corners[..., :2], corners[..., 2:]
    return np.concatenate([(low + high) / 2, high - low], axis=-1)


def from_top_left(rows: Floats) -> Floats:
    """Return the boxes that have this left, top, width and height."""
    return np.concatenate([rows[..., :2] + rows[..., 2:] / 2, rows[..., 2:]], axis=-1)


def clipped(xywh: Floats) -> Floats:
    """Return the part of each normalised box that lies inside its image."""
    inside = np.empty_like(xywh)
    for axis in (0, 1):  # a column at a time takes a third of the memory
        centre = xywh[:, axis]
        half = xywh[:, axis + 2] / 2
        low, high = (centre - half).clip(0, 1), (centre + half).clip(0, 1)
        inside[:, axis] = (low + high) / 2
        inside[:, axis + 2] = high - low
    return inside


def clipped_sizes(xywh: Floats) -> Floats:
    """Return each normalised box's size inside its image. Subtracting only the overhang keeps equal sizes equal."""
    sizes = np.empty((len(xywh), 2))
    for axis in (0, 1):  # a column at a time takes half the memory
        centre = xywh[:, axis]
        size = xywh[:, axis + 2]
        sizes[:, axis] = size - np.maximum(size / 2 - centre, 0) - np.maximum(centre + size / 2 - 1, 0)
    return sizes


def overhang(xywh: Floats) -> Floats:
    """Return how far each normalised box reaches beyond its image. That is negative for a box inside it."""
    x, y, width, height = xywh.T
    reach: Floats = np.maximum(np.abs(x - 0.5) + width / 2, np.abs(y - 0.5) + height / 2)
    return reach - 0.5


def iou(one: Floats, other: Floats) -> Floats:
    """Return the intersection over union of boxes. The two arrays broadcast against each other."""
    shared = _shared_area(one, other)
    union = one[..., 2] * one[..., 3] + other[..., 2] * other[..., 3] - shared
    ratios: Floats = shared / np.maximum(union, 1e-30)
    return ratios


def share_inside(one: Floats, other: Floats) -> Floats:
    """Return how much of the area of one box lies inside another."""
    shares: Floats = _shared_area(one, other) / np.maximum(one[..., 2] * one[..., 3], 1e-30)
    return shares


def _shared_area(one: Floats, other: Floats) -> Floats:
    shared = _shared_length(one[..., 0], one[..., 2], other[..., 0], other[..., 2])
    shared *= _shared_length(one[..., 1], one[..., 3], other[..., 1], other[..., 3])
    return shared


def _shared_length(centre: Floats, side: Floats, other_centre: Floats, other_side: Floats) -> Floats:
    length = np.minimum(centre + side / 2, other_centre + other_side / 2)
    length -= np.maximum(centre - side / 2, other_centre - other_side / 2)
    return np.maximum(length, 0)


def distance_term(one: Floats, other: Floats, power: float | None) -> Floats | float:
    """Return what darknet's DIoU takes off the IoU of normalised boxes. Without a `power`, that is nothing."""
    if power is None:
        return 0.0
    first = to_corners(one)
    second = to_corners(other)
    hull = np.maximum(first[..., 2:], second[..., 2:]) - np.minimum(first[..., :2], second[..., :2])
    distance = ((one[..., :2] - other[..., :2]) ** 2).sum(axis=-1)
    term: Floats = (distance / np.maximum((hull**2).sum(axis=-1), 1e-30)) ** power
    return term


def unsuppressed(
    xywh: Floats, class_ids: Ints, threshold: float, power: float | None = None, most: int | None = None
) -> Bools:
    """Do non-maximum suppression within each class on boxes that come best first, and mark the first that stay."""

    def overlaps(rows: Ints, others: Ints) -> Bools:
        one, other = xywh[rows, None], xywh[others]
        is_close: Bools = iou(one, other) - distance_term(one, other, power) > threshold
        is_close &= class_ids[rows, None] == class_ids[others]
        return is_close

    kept = np.zeros(len(xywh), bool)
    for start in range(0, len(xywh), _NMS_BLOCK):
        block = np.arange(start, min(start + _NMS_BLOCK, len(xywh)))
        earlier = np.flatnonzero(kept[:start])
        if most and len(earlier) >= most:
            break
        block = block[~overlaps(earlier, block).any(axis=0)]
        suppresses = np.triu(overlaps(block, block), 1)
        stays = np.ones(len(block), bool)
        for index in np.flatnonzero(suppresses.any(axis=1)).tolist():
            if stays[index]:
                stays[suppresses[index]] = False
        kept[block[stays]] = True
    if most:
        kept[np.flatnonzero(kept)[most:]] = False
    return kept


def turned_sizes(sizes: Floats, orientations: Ints | Floats) -> Floats:
    """Return the sizes of images once they are turned by their EXIF orientations."""
    return np.where(np.isin(orientations, SIDEWAYS)[:, None], sizes[:, ::-1], sizes)


def turned(xywh: Floats, orientations: Ints) -> Floats:
    """Move normalised boxes from stored images to the images as they are shown. Each box has an EXIF orientation."""
    moved = np.where(np.isin(orientations, SIDEWAYS)[:, None], xywh[:, [1, 0, 3, 2]], xywh)
    for axis, mirroring in enumerate((_MIRRORED_ACROSS, _MIRRORED_DOWN)):
        moved[:, axis] = np.where(np.isin(orientations, mirroring), 1 - moved[:, axis], moved[:, axis])
    return moved


def turned_back(xywh: Floats, orientations: Ints) -> Floats:
    """Move normalised boxes from images as they are shown to the stored images."""
    return turned(xywh, _UNDOING[orientations])
