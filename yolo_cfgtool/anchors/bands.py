"""The range of box sizes that each stride's heads are fitted to."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.head_order import finest_first, scales_of
from ..core.model import Head
from ..core.options import Assign
from ..core.types import Floats
from .grid import distinct, snap, snap_apart

_BAND_STRIDES = 6  # a head takes the boxes up to this many of its strides across
_USUAL_SIDES = (8, 256)  # for a band that is open at both ends
_SAME_ANCHOR = 1e-3  # as a difference of logarithms


class Band(NamedTuple):
    """The heads of one stride, and the range of box sizes that they are fitted to."""

    heads: tuple[int, ...]
    low: float = 0  # of sqrt(w * h)
    high: float = math.inf

    def holds(self, sizes: Floats, margin: float = 1) -> NDArray[np.bool_]:
        """Tell which sizes lie in the band, after it is widened by the factor `margin`."""
        areas = sizes[:, 0] * sizes[:, 1]
        return (areas >= (self.low / margin) ** 2) & (areas < (self.high * margin) ** 2)

    def confine(self, anchors: Floats, decimals: int) -> Floats:
        """Move anchors to the nearest writable values inside the band, and remove duplicates."""
        sides = np.sqrt(anchors.prod(1, keepdims=True))
        confined = snap(anchors * sides.clip(self.low, self.high) / sides, decimals)
        for index in np.flatnonzero(~self.holds(confined)):  # rounding crossed the edge
            around = snap(confined[index] + _NEIGHBOURS * 10.0**-decimals, decimals)
            confined[index] = around[self.holds(around).argmax()]
        return distinct(confined)

    def squares(self, count: int, decimals: int) -> Floats:
        """Return square anchors that are spread over the band. An open end counts as a factor of two from the other."""
        low, high = self.low or self.high / 2, self.high if self.high < math.inf else 2 * self.low
        low, high = (low, high) if high else _USUAL_SIDES
        sides = low * (high / low) ** ((np.arange(count) + 0.5) / count)
        return snap_apart(np.stack([sides, sides], axis=1), decimals)


_NEIGHBOURS = np.array([[-1, 0], [0, -1], [1, 0], [0, 1], [-1, -1], [1, 1]])


def bands_of(heads: Sequence[Head], assign: Assign) -> list[Band]:
    """Return the bands, finest first. There is only one if anchors are assigned by area, or strides are unknown."""
    order = finest_first(heads)
    scales = scales_of(heads)
    if assign == "area" or not scales:
        return [Band(tuple(order))]
    levels = sorted(set(scales))
    edges = [0, *(_BAND_STRIDES * scale for scale in levels[:-1]), math.inf]
    return [
        Band(tuple(head for head in order if scales[head] == scale), edges[rank], edges[rank + 1])
        for rank, scale in enumerate(levels)
    ]


def topped_up(anchors: Floats, spares: Floats, count: int) -> Floats:
    """Add the spare anchors that are least like the others, until there are `count` in all."""
    spares = distinct(spares)
    distances = np.abs(np.log(spares[:, None] / anchors)).sum(2).min(1, initial=np.inf)
    order = np.argsort(-distances, kind="stable")
    return np.concatenate([anchors, spares[order[distances[order] > _SAME_ANCHOR]]])[:count]
