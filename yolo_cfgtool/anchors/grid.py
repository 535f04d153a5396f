"""Anchors on the grid of values that can be written with a given number of decimals."""

import numpy as np

from ..core.types import Floats


def snap(anchors: Floats, decimals: int) -> Floats:
    """Round anchors to the nearest positive values on the grid."""
    snapped: Floats = np.maximum(np.round(anchors, decimals), 10.0**-decimals)
    return snapped


def snap_apart(anchors: Floats, decimals: int) -> Floats:
    """Round anchors and keep them distinct, because darknet never trains the second of two equal ones."""
    taken: dict[tuple[float, ...], None] = {}
    for anchor in snap(anchors, decimals):
        while tuple(anchor) in taken:
            anchor[len(taken) % 2] += 10.0**-decimals
            anchor[:] = np.round(anchor, decimals)
        taken[tuple(anchor)] = None
    return np.array(list(taken))


def by_area(anchors: Floats) -> Floats:
    """Sort anchors by area, and then by width."""
    return anchors[np.lexsort((anchors[:, 0], anchors.prod(1)))]


def distinct(sizes: Floats) -> Floats:
    """Remove repeated sizes."""
    return np.unique(sizes, axis=0, return_index=True)[0]  # without the index it imports numpy.ma, which is slow
