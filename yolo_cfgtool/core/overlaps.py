"""Finds the boxes that overlap, in a time that grows with their number and not with its square."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from .boxes import to_corners
from .types import Bools, Floats, Ints

_STEPS = 2**20  # across an image
_MOST_STRIPS = 2**10
_CROWDED = 400  # boxes in one group, from which it is cut into strips
_CHUNK = 2**17  # pairs


class _Entries(NamedTuple):
    """Boxes, once for each strip that they reach into, sorted by group, strip and left edge."""

    row: Ints
    start: Ints  # the group, the strip and the left edge in one number
    end: Ints  # likewise with the right edge
    top: Floats
    bottom: Floats
    is_first: Bools  # this is the box's highest strip


def find_overlaps(one: Floats, one_group: Ints, other: Floats, other_group: Ints) -> Iterator[tuple[Ints, Ints]]:
    """Yield, in chunks, the rows of each box of `one` and each box of `other` that overlap in the same group.

    Boxes are normalised to their image, and a group is usually an image. Boxes that only touch may be yielded too.
    """
    strips = _count_strips(np.r_[one[:, 3], other[:, 3]], np.r_[one_group, other_group])
    first = _enter(one, one_group, strips)
    second = _enter(other, other_group, strips)
    # Two ranges overlap if one of them starts inside the other.
    yield from _starting_inside(first, second, "left")
    for other_rows, rows in _starting_inside(second, first, "right"):
        yield rows, other_rows


def _count_strips(heights: Floats, groups: Ints) -> Ints:
    """Choose how many strips each group is cut into, so that most boxes lie in one or two."""
    counts = np.bincount(groups)
    total_height = np.bincount(groups, heights.clip(1 / _MOST_STRIPS, 1))
    strips = counts / (2 * total_height.clip(1 / _MOST_STRIPS))
    return np.where(counts >= _CROWDED, strips.clip(1), 1).astype(np.int64)


def _enter(xywh: Floats, groups: Ints, strips: Ints) -> _Entries:
    left, top, right, bottom = to_corners(xywh).clip(0, 1 - 1e-9).T
    own_strips = strips[groups]
    first_strip = (top * own_strips).astype(np.int64)
    last_strip = (bottom * own_strips).astype(np.int64)
    rows, strip = _expand(first_strip, last_strip + 1)
    base = (groups[rows].astype(np.int64) * _MOST_STRIPS + strip) * _STEPS
    start = base + (left[rows] * _STEPS).astype(np.int64)
    order = np.argsort(start)
    rows = rows[order]
    return _Entries(
        row=rows,
        start=start[order],
        end=base[order] + (right[rows] * _STEPS).astype(np.int64),
        top=top[rows],
        bottom=bottom[rows],
        is_first=strip[order] == first_strip[rows],
    )


def _starting_inside(outer: _Entries, inner: _Entries, side: Literal["left", "right"]) -> Iterator[tuple[Ints, Ints]]:
    """Yield the pairs whose `inner` box starts inside the `outer` one. With "right", not at its very edge."""
    low = np.searchsorted(inner.start, outer.start, side)
    high = np.searchsorted(inner.start, outer.end, "right")
    totals = np.cumsum((high - low).clip(0))
    cuts = np.searchsorted(totals, np.arange(0, totals.max(initial=0), _CHUNK), "right")
    for start, end in pairwise([*np.unique(cuts).tolist(), len(totals)]):
        ours, theirs = _expand(low[start:end], high[start:end])
        ours += start
        is_pair = (outer.top[ours] <= inner.bottom[theirs]) & (inner.top[theirs] <= outer.bottom[ours])
        is_pair &= outer.is_first[ours] | inner.is_first[theirs]  # else the strip above has the pair too
        yield outer.row[ours[is_pair]], inner.row[theirs[is_pair]]


def _expand(low: Ints, high: Ints) -> tuple[Ints, Ints]:
    """List every number of some ranges, each with the index of its range."""
    lengths = (high - low).clip(0)
    owners = np.arange(len(low)).repeat(lengths)
    offsets = low - (np.cumsum(lengths) - lengths)
    return owners, np.arange(len(owners)) + offsets.repeat(lengths)
