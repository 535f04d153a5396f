"""The `best` search: cluster on a coarse summary of the boxes, then evolve the finalists on finer ones.

Anchors stay on the grid of writable values throughout, so no score is lost to rounding at the end.
"""

import random

import numpy as np

from ..core.types import Floats, Ints
from .grid import snap, snap_apart
from .metrics import Metric
from .summary import Cells, summarise

_CANDIDATES = 192
_STARTS = 32
# Per round: cells, finalists, and the shares of their size by which anchors move.
_ROUNDS = (
    (768, 16, (0.1, 0.05)),
    (2048, 4, (0.03, 0.015)),
    (6144, 1, (0.01, 0.004)),
)
_MAX_SWEEPS = 4
_GAIN = 1e-6  # anything less is float32 noise
_MOVES = np.array([0, -1, 1])  # staying comes first, so it wins a tie


def best_anchors(sizes: Floats, count: int, metric: Metric, decimals: int, seed: int) -> Floats:
    """Search anchors: cluster from many starts, and evolve the fittest sets on ever finer summaries."""
    coarse, *finer = summarise(sizes, [max(_CANDIDATES, 4 * count), *(cells for cells, _, _ in _ROUNDS)])
    sets = _cluster(coarse, count, metric, decimals, random.Random(seed))
    for cells, (_, finalists, steps) in zip(finer, _ROUNDS, strict=True):
        sets = _fittest(sets, cells, metric, finalists)
        for step in steps:
            _evolve(sets, cells, metric, step, decimals)
    winner: Floats = sets[0]
    return winner


def refine(start: Floats, others: Floats, sizes: Floats, metric: Metric, decimals: int) -> Floats:
    """Improve given anchors, with `others` as further candidates. The anchors keep their order."""
    coarse, *finer = summarise(sizes, [_CANDIDATES, *(cells for cells, _, _ in _ROUNDS)])
    candidates = np.concatenate(
        [start, snap(np.c_[coarse.w, coarse.h].astype(float), decimals), snap(others, decimals)]
    )
    scores = _scores(candidates, finer[1], metric)
    bands = metric.band(*candidates.T)
    sets = candidates[None, _swap(scores, finer[1].weight, list(range(len(start))), bands)]
    for cells, (_, _, steps) in zip(finer, _ROUNDS, strict=True):
        for step in steps:
            _evolve(sets, cells, metric, step, decimals)
    refined: Floats = sets[0]
    return refined


def _scores(anchors: Floats, cells: Cells, metric: Metric) -> Floats:
    """Score anchors of shape (..., 2) on every cell. The result has the shape (..., cells)."""
    single = anchors.astype(np.float32)
    return metric.pairs(single[..., :1], single[..., 1:], cells.w, cells.h)


def _cluster(cells: Cells, count: int, metric: Metric, decimals: int, rng: random.Random) -> Floats:
    centres = np.stack([cells.w, cells.h], axis=1).astype(float)
    candidates = np.array(sorted(set(map(tuple, snap(centres, decimals).tolist()))))
    if len(candidates) <= count:
        return snap_apart(np.resize(candidates, (count, 2)), decimals)[None]
    scores = _scores(candidates, cells, metric)
    starts = [rng.sample(range(len(candidates)), count) for _ in range(_STARTS)]
    return candidates[sorted({tuple(sorted(_swap(scores, cells.weight, start))) for start in starts})]


def _swap(scores: Floats, weight: Floats, chosen: list[int], bands: Ints | None = None) -> list[int]:
    """Move one anchor at a time to the candidate that raises the metric most, until none does."""
    held = scores[chosen]
    scratch = np.empty_like(scores)
    slot = settled = 0
    while settled < len(chosen):
        held[slot] = -np.inf
        totals = np.maximum(scores, held.max(0), out=scratch) @ weight
        if bands is not None:
            totals[bands != bands[chosen[slot]]] = -np.inf
        winner = int(totals.argmax())
        if totals[winner] > totals[chosen[slot]] + _GAIN:
            chosen[slot] = winner
            settled = 0
        held[slot] = scores[chosen[slot]]
        slot = (slot + 1) % len(chosen)
        settled += 1
    return chosen


def _fittest(sets: Floats, cells: Cells, metric: Metric, count: int) -> Floats:
    totals = _scores(sets, cells, metric).max(1) @ cells.weight
    _, distinct = np.unique(-totals, return_index=True)
    return sets[distinct[:count]]


def _evolve(sets: Floats, cells: Cells, metric: Metric, step: float, decimals: int) -> None:
    """Move each anchor to the best of its eight neighbours `step` away, in all sets at once, while that gains."""
    held = _scores(sets, cells, metric)
    set_indices = np.arange(len(sets))
    for _ in range(_MAX_SWEEPS):
        before = sets.copy()
        sides = snap(sets[..., None] + snap(sets * step, decimals)[..., None] * _MOVES, decimals)
        single = sides.astype(np.float32)
        bands = metric.band(sides[:, :, 0, :, None], sides[:, :, 1, None, :]).reshape(*sets.shape[:2], 9)
        barred = np.where(bands == bands[..., :1], 0, np.inf)
        for slot in range(sets.shape[1]):
            widths, heights = single[:, slot, 0, :, None, None], single[:, slot, 1, None, :, None]
            trials = metric.pairs(widths, heights, cells.w, cells.h).reshape(len(sets), 9, -1)
            held[:, slot] = -np.inf
            totals = np.maximum(trials, held.max(1)[:, None]) @ cells.weight
            totals[:, 0] += _GAIN
            winner = (totals - barred[:, slot]).argmax(1)
            held[:, slot] = trials[set_indices, winner]
            sets[:, slot, 0] = sides[set_indices, slot, 0, winner // 3]
            sets[:, slot, 1] = sides[set_indices, slot, 1, winner % 3]
        if np.array_equal(sets, before):
            break
