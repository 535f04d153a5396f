"""A few weighted cells that stand for many boxes, so that the search's cost does not grow with the data.

Sizes are sorted along a Z-order curve in (log w, log h), where every cell of a binary space partition is one run
of neighbours. Cutting the curve where a cell is heavy and wide gives small cells where boxes are dense.
Only whole numbers are summed, so the order of the boxes cannot change the result.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.types import Floats, Ints

_STEPS_PER_OCTAVE = 2**16
_OCTAVES = 32  # sizes from 2**-32 to 2**32 have a place on the curve
_MAX_RUNS = 30_000
_CHUNK = 2**15
_SPREAD = (
    (16, 0x0000FFFF0000FFFF),
    (8, 0x00FF00FF00FF00FF),
    (4, 0x0F0F0F0F0F0F0F0F),
    (2, 0x3333333333333333),
    (1, 0x5555555555555555),
)


class Cells(NamedTuple):
    """Weighted sizes, each of which stands for the boxes near it."""

    w: Floats
    h: Floats
    weight: Floats  # sums to 1


def summarise(sizes: Floats, counts: Sequence[int]) -> list[Cells]:
    """Return one summary for each count, with at most that many cells."""
    keys = np.concatenate([_curve_keys(sizes[start : start + _CHUNK]) for start in range(0, len(sizes), _CHUNK)])
    keys.sort()
    starts = _run_starts(keys)
    boxes = np.diff(starts, append=len(keys))
    keys = keys[starts]
    sums = np.stack([_gather_bits(keys >> 1) * boxes, _gather_bits(keys) * boxes, boxes])

    # An even merge first, because ranking the cuts costs a binary search each.
    shift = int(np.sort(_cut_levels(keys))[-_MAX_RUNS]) if len(keys) > _MAX_RUNS else 0
    starts = _run_starts(keys >> shift)
    keys = keys[starts]
    sums = np.add.reduceat(sums, starts, axis=1)

    cuts = 1 + np.argsort(-_cut_worth(keys, sums[2]), kind="stable")
    return [_cells(np.add.reduceat(sums, np.append(0, np.sort(cuts[: count - 1])), axis=1)) for count in counts]


def _curve_keys(sizes: Floats) -> Ints:
    octaves = np.log2(sizes).clip(-_OCTAVES, _OCTAVES - 1) + _OCTAVES
    bits = (octaves * _STEPS_PER_OCTAVE + 0.5).astype(np.int64)
    for shift, mask in _SPREAD:
        bits |= bits << shift
        bits &= mask
    keys: Ints = bits[:, 0] << 1 | bits[:, 1]
    return keys


def _gather_bits(keys: Ints) -> Ints:
    """Take every second bit of the keys. That is one coordinate, as `_curve_keys` spread it."""
    bits = keys.copy()
    for shift, mask in reversed(_SPREAD):
        bits &= mask
        bits |= bits >> shift
    return bits & 0xFFFFFFFF


def _run_starts(keys: Ints) -> Ints:
    return np.flatnonzero(np.append(True, keys[1:] != keys[:-1]))


def _cut_levels(keys: Ints) -> Ints:
    """Return for each two neighbours the bit length of the smallest cell that holds both."""
    levels: Ints = np.frexp(keys[1:] ^ keys[:-1])[1].astype(np.int64)
    return levels


def _cut_worth(keys: Ints, boxes: Ints) -> Floats:
    """Return for each two neighbours the number of boxes times the area of the cell that a cut would halve."""
    levels = _cut_levels(keys)
    prefix = keys[1:] >> levels
    before = np.append(0, np.cumsum(boxes))
    held = before[np.searchsorted(keys, (prefix + 1) << levels)] - before[np.searchsorted(keys, prefix << levels)]
    worth: Floats = held * np.exp2(levels)
    return worth


def _cells(sums: Ints) -> Cells:
    w, h = np.exp2(sums[:2] / sums[2] / _STEPS_PER_OCTAVE - _OCTAVES).astype(np.float32)
    return Cells(w, h, (sums[2] / sums[2].sum()).astype(np.float32))
