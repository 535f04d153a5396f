"""How anchors reach the heads: each head fitted to its own band of box sizes, or one fit dealt out by area."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import LabelError
from ..core.head_order import finest_first, mean_area, misordered, scales_of
from ..core.model import Head
from ..core.options import Assign
from ..core.types import Floats
from ..core.wording import option
from .grid import by_area, snap_apart
from .search import Found, Search, count_distinct

CELL_DECIMALS = 4
CELL_SEARCH_DECIMALS = 3  # of a pixel, when the result will be rounded to CELL_DECIMALS of a cell

_BAND_STRIDES = 6  # a head takes the boxes up to this many of its strides across
_FEW_BOXES = 30
_FEW_SHARE = 0.1


class Plan(NamedTuple):
    """Each head's anchors in pixels, in file order, exactly as they would be written."""

    anchors: list[Floats]
    idle: tuple[int, ...] = ()  # heads with too few boxes to fit
    searches: tuple[Found, ...] = ()
    edges: tuple[float, ...] = ()  # between the bands, of sqrt(w * h)


class _Band(NamedTuple):
    heads: list[int]
    low: float  # of sqrt(w * h)
    high: float

    def squares(self, count: int) -> Floats:
        """Spread over the band. An open end is a factor of two from the other."""
        low = self.low or self.high / 2
        high = self.high if self.high < math.inf else 2 * self.low
        sides = low * (high / low) ** ((np.arange(count) + 0.5) / count)
        return np.stack([sides, sides], axis=1)


def present_anchors(heads: Sequence[Head]) -> list[Floats | None]:
    return [np.array(head.anchors) if head.anchors and np.min(head.anchors) > 0 else None for head in heads]


def spread(total: int, order: Sequence[int]) -> list[int]:
    """Anchors per head in file order: even, with extras to the finest heads."""
    share, extras = divmod(total, len(order))
    return [share + (order.index(head) < extras) for head in range(len(order))]


def deal(anchors: Floats, order: Sequence[int], counts: Sequence[int]) -> dict[int, Floats]:
    """The smallest anchors go to the first head in `order`."""
    ends = np.cumsum([counts[head] for head in order])
    return dict(zip(order, np.split(by_area(anchors), ends[:-1]), strict=True))


def mended(heads: Sequence[Head]) -> Plan | None:
    """The present values, each on one head and in the order of the strides; None if they do not suffice."""
    order, counts = finest_first(heads), [len(head.mask) for head in heads]
    groups = [own for own in present_anchors(heads) if own is not None]
    indices = [index for head in heads for index in head.mask]
    if any(head.in_cells for head in heads):
        return Plan(groups) if len(groups) == len(heads) == 1 else None
    if len(groups) == len(heads) and len(set(indices)) == len(indices):
        groups.sort(key=mean_area)
        if [len(group) for group in groups] == [counts[head] for head in order]:
            return Plan([by_area(groups[order.index(head)]) for head in range(len(heads))])
        pool = np.concatenate(groups)
    else:
        lists = [head.listed for head in heads if len(head.listed) == sum(counts) and np.min(head.listed) > 0]
        if not lists:
            return None
        pool = np.array(lists[0])
    dealt = deal(pool, order, counts)
    return Plan([dealt[head] for head in range(len(heads))])


class Planner:
    """Plans anchors for one set of heads and boxes, and searches each band only once."""

    def __init__(self, heads: Sequence[Head], sizes: Floats, assign: Assign) -> None:
        self._heads, self._sizes = heads, sizes
        self._order = finest_first(heads)
        self._found: dict[tuple[float, int, Search], Found | None] = {}
        scales = scales_of(heads) if assign == "stride" else None
        self._bands = _bands(scales, self._order) if scales else [_Band(self._order, 0, math.inf)]
        self._by_stride = len(self._bands) > 1

    def plan(self, search: Search, counts: Sequence[int], present: Sequence[Floats | None]) -> Plan:
        anchors: dict[int, Floats] = {}
        idle: list[int] = []
        searches = []
        for band in self._bands:
            total = sum(counts[head] for head in band.heads)
            found = self._search(band, total, search)
            for head, own in deal(found.anchors if found else band.squares(total), band.heads, counts).items():
                kept = None if found else _kept(present[head], counts[head], band)
                anchors[head] = self._writable(head, own, search.decimals) if kept is None else kept
            if found:
                searches.append(found)
            else:
                idle += band.heads
        if not searches:
            what = "no head has enough boxes and distinct sizes in its band to fit its anchors"
            raise LabelError(
                f"{what}; add labels, try {option('assign', 'area')}, or ask for fewer with {option('num')}"
            )
        in_file_order = range(len(self._heads))
        # Boxes that crowd the edge between two bands can leave the finer head a hair ahead.
        if misordered(self._heads, [anchors[head] for head in in_file_order]):
            anchors = deal(np.concatenate(list(anchors.values())), self._order, counts)
        edges = tuple(band.low for band in self._bands[1:])
        return Plan([anchors[head] for head in in_file_order], tuple(idle), tuple(searches), edges)

    def _search(self, band: _Band, count: int, search: Search) -> Found | None:
        """None if the band is idle."""
        key = band.low, count, search
        if key not in self._found:
            sizes = self._sizes
            if self._by_stride:
                areas = sizes[:, 0] * sizes[:, 1]
                sizes = sizes.compress((areas >= band.low**2) & (areas < band.high**2), axis=0)
            few = len(sizes) < min(_FEW_BOXES, _FEW_SHARE * len(self._sizes))
            idle = self._by_stride and (few or count_distinct(sizes, count) < count)
            self._found[key] = None if idle else search.run(sizes, count)
        return self._found[key]

    def _writable(self, index: int, anchors: Floats, decimals: int) -> Floats:
        head = self._heads[index]
        unit = np.array(head.unit)
        return by_area(snap_apart(anchors / unit, CELL_DECIMALS if head.in_cells else decimals) * unit)


def _bands(scales: Sequence[float], order: Sequence[int]) -> list[_Band]:
    levels = sorted(set(scales))
    edges = [0, *(_BAND_STRIDES * scale for scale in levels[:-1]), math.inf]
    return [
        _Band([head for head in order if scales[head] == scale], edges[rank], edges[rank + 1])
        for rank, scale in enumerate(levels)
    ]


def _kept(present: Floats | None, count: int, band: _Band) -> Floats | None:
    suits = present is not None and len(present) == count and band.low**2 <= mean_area(present) < band.high**2
    return by_area(present) if present is not None and suits else None
