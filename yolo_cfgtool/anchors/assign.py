"""How anchors reach the heads: each head fitted to its own band of box sizes, or one fit assigned by area."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.head_order import finest_first, mean_area, misordered
from ..core.model import Head
from ..core.options import Assign
from ..core.types import Floats
from .bands import bands_of, topped_up
from .grid import by_area, distinct, snap, snap_apart
from .metrics import Metric
from .recall import with_recall
from .search import Found, Search, count_distinct

CELL_DECIMALS = 4
CELL_SEARCH_DECIMALS = 3  # of a pixel, when the result will be rounded to CELL_DECIMALS of a cell

_KEEP_MARGIN = 1.25  # stock anchors lie up to this far outside their bands
_NONE = np.empty((0, 2))
_FEW_SIZES = 30
_FEW_SHARE = 0.1


class Plan(NamedTuple):
    """Each head's anchors in pixels, in file order, exactly as they would be written."""

    anchors: list[Floats]
    searches: tuple[Found, ...] = ()  # one per band
    edges: tuple[float, ...] = ()  # between the bands, of sqrt(w * h)


def present_anchors(heads: Sequence[Head]) -> list[Floats | None]:
    """Return each head's anchors in pixels, or None for a head whose anchors cannot be used."""
    return [np.array(head.anchors) if head.anchors and np.min(head.anchors) > 0 else None for head in heads]


def spread(total: int, order: Sequence[int]) -> list[int]:
    """Return the number of anchors of each head, in file order. They are spread evenly, with extras to the finest."""
    share, extras = divmod(total, len(order))
    return [share + (order.index(head) < extras) for head in range(len(order))]


def assign_by_area(anchors: Floats, order: Sequence[int], counts: Sequence[int]) -> dict[int, Floats]:
    """Assign anchors to heads by area. The smallest go to the first head in `order`."""
    ends = np.cumsum([counts[head] for head in order])
    return dict(zip(order, np.split(by_area(anchors), ends[:-1]), strict=True))


def reordered_plan(heads: Sequence[Head]) -> Plan | None:
    """Put the present anchors each on one head, in the order of the strides. Return None if that cannot be done."""
    groups = [row for row in present_anchors(heads) if row is not None]
    if any(head.in_cells for head in heads):
        return Plan(groups) if len(groups) == len(heads) == 1 else None
    order = finest_first(heads)
    counts = [len(head.mask) for head in heads]
    masked = {index for head in heads for index in head.mask}
    if len(groups) < len(heads) or len(masked) < sum(counts):
        lists = [head.listed for head in heads if len(head.listed) == sum(counts) and np.min(head.listed) > 0]
        return _plan_by_area(np.array(lists[0]), order, counts) if lists else None
    return _plan_of_groups(sorted(groups, key=mean_area), order, counts)


def _plan_of_groups(groups: list[Floats], order: list[int], counts: list[int]) -> Plan:
    """Keep each head's anchors together, if the head that they move to has as many slots."""
    if list(map(len, groups)) != [counts[head] for head in order]:
        return _plan_by_area(np.concatenate(groups), order, counts)
    return Plan([by_area(groups[order.index(head)]) for head in range(len(order))])


def _plan_by_area(pool: Floats, order: list[int], counts: list[int]) -> Plan:
    assigned = assign_by_area(pool, order, counts)
    return Plan([assigned[head] for head in range(len(order))])


class Planner:
    """Plans anchors for one set of heads and boxes, and makes each search only once."""

    def __init__(self, heads: Sequence[Head], sizes: Floats, assign: Assign, recall_first: bool) -> None:
        self._heads = heads
        self._sizes = sizes
        self._recall_first = recall_first
        self._bands = bands_of(heads, assign)
        self._fitted: dict[tuple[Search, tuple[int, ...]], tuple[list[Floats], tuple[Found, ...]]] = {}

    def plan(self, search: Search, counts: Sequence[int], present: Sequence[Floats | None]) -> Plan:
        """Plan every head's anchors.

        A slot that no box needs keeps a `present` anchor that suits its band, or else gets a square.
        """
        totals = tuple(sum(counts[head] for head in band.heads) for band in self._bands)
        if (search, totals) not in self._fitted:
            self._fitted[search, totals] = self._fit(search, totals)
        needed, searches = self._fitted[search, totals]
        for margin in (_KEEP_MARGIN, 1):  # strictly inside their bands, the heads are sure to be in order
            assigned: dict[int, Floats] = {}
            for band, anchors, total in reversed(list(zip(self._bands, needed, totals, strict=True))):
                old = np.concatenate([_NONE, *(row for head in band.heads if (row := present[head]) is not None)])
                taken = (old[:, None] == np.concatenate([*needed, *assigned.values()])).all(2).any(1)
                anchors = topped_up(anchors, old[band.holds(old, margin) & ~taken], total)
                assigned |= assign_by_area(
                    topped_up(anchors, band.squares(total, search.decimals), total), band.heads, counts
                )
            planned = [writable(head, assigned[index]) for index, head in enumerate(self._heads)]
            if not misordered(self._heads, planned):
                break
        return Plan(planned, searches, tuple(band.low for band in self._bands[1:]))

    def chance_gain(self, old: Floats, new: Floats, metric: Metric) -> float:
        """Return the part of the gain of `new` that comes from bands with very few boxes.

        Anchors can match a few boxes one by one, which says nothing about the next image. A band's whole gain counts as
        chance if it has under 30 distinct sizes and under a tenth of the boxes. None does from twice either number.
        """
        gain = 0.0
        for band in self._bands:
            inside = band.holds(self._sizes)
            if 0 < (share := np.count_nonzero(inside) / len(inside)) < 2 * _FEW_SHARE:
                sizes = self._sizes.compress(inside, axis=0)
                if doubt := min(2 - max(count_distinct(sizes, 2 * _FEW_SIZES) / _FEW_SIZES, share / _FEW_SHARE), 1):
                    gain += doubt * share * max((metric.per_box(new, sizes) - metric.per_box(old, sizes)).mean(), 0)
        return float(gain)

    def _fit(self, search: Search, totals: Sequence[int]) -> tuple[list[Floats], tuple[Found, ...]]:
        """Return the anchors that each band's boxes need, and the searches that found them."""
        searches = []
        needed = []
        for band, total in zip(self._bands, totals, strict=True):
            sizes = self._sizes.compress(band.holds(self._sizes), axis=0)
            plenty = count_distinct(sizes, total + 1, search.decimals) > total
            searches.append(search.run(sizes, total) if plenty else Found(distinct(snap(sizes, search.decimals))))
            needed.append(band.confine(searches[-1].anchors, search.decimals)[:total])
        if self._recall_first and search.options.method == "best":
            needed = with_recall(needed, totals, self._bands, self._sizes, search)
        return needed, tuple(searches)


def writable(head: Head, anchors: Floats) -> Floats:
    """Round anchors as the head's file will hold them."""
    unit = np.array(head.unit)
    return by_area(snap_apart(anchors / unit, CELL_DECIMALS) * unit) if head.in_cells else anchors
