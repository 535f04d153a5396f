"""One search for K anchors, by any method."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .. import defaults, limits
from ..arguments import choice, number, whole_number
from ..errors import LabelError, OptionError, counted
from ..model import Floats
from .best import best_anchors
from .grid import by_area, snap_apart
from .metrics import Metric, in_chunks

METRICS = ("iou", "fitness")
METHODS = ("best", "kmedians", "kmeans", "euclidean", "genetic", "sklearn", "sklearn-mini")

_DISTINCT_DECIMALS = 3  # of a pixel; closer sizes differ only by how their labels were rounded


class Found(NamedTuple):
    anchors: Floats  # by area
    path: Floats | None = None  # of Lloyd's centres: (steps, anchors, 2)
    unevolved: Floats | None = None  # what `genetic` started from


@dataclass(frozen=True)
class Search:
    metric: Metric
    decimals: int
    method: str = "best"
    seed: int = 0
    generations: int = defaults.GENERATIONS
    tol: float = defaults.TOL

    def __post_init__(self) -> None:
        choice("--metric", self.metric.name, METRICS)
        number("--anchor-t", self.metric.anchor_t, 1, above=True)
        whole_number("--decimals", self.decimals, 0, 6)
        choice("--method", self.method, METHODS)
        whole_number("--seed", self.seed, 0, 2**32 - 1)
        whole_number("--generations", self.generations, 0, 10**9)
        number("--tol", self.tol, 0)

    def run(self, sizes: Floats, count: int) -> Found:
        if (distinct := count_distinct(sizes, count)) < count:
            what = f"the boxes have {counted(distinct, 'distinct size')}, fewer than the {count} anchors to fit"
            raise LabelError(f"{what}; add labels, or ask for fewer with --num")
        if self.method == "best":
            found = Found(best_anchors(sizes, count, self.metric, self.decimals, int(self.seed)))
        else:
            found = self._classic(sizes, count)
        return found._replace(anchors=by_area(snap_apart(found.anchors, self.decimals)))

    def _classic(self, sizes: Floats, count: int) -> Found:
        from .classic import evolve, in_one_order, lloyd, sklearn_centres

        sizes = in_one_order(sizes)
        if self.method.startswith("sklearn"):
            return Found(sklearn_centres(sizes, count, self.method, self.seed))
        path = lloyd(sizes, count, "kmedians" if self.method == "genetic" else self.method, self.seed, self.tol)
        if self.method != "genetic":
            return Found(path[-1], path)
        unevolved, evolved = evolve(path[-1], sizes, self.metric, self.decimals, self.seed, self.generations)
        return Found(evolved, unevolved=unevolved)


def count_distinct(sizes: Floats, enough: int) -> int:
    """The number of distinct sizes, counted no further than `enough`."""
    seen: set[complex] = set()
    for chunk in [sizes[: 4 * enough], *in_chunks(sizes)]:
        rounded = np.round(chunk, _DISTINCT_DECIMALS)
        seen.update((rounded[:, 0] + 1j * rounded[:, 1]).tolist())
        if len(seen) >= enough:
            break
    return min(len(seen), enough)


def anchor_count(num: int) -> int:
    return whole_number("--num", num, 1, limits.ANCHORS)


def fit_anchors(
    wh: ArrayLike,
    num: int = 9,
    *,
    metric: str = "iou",
    anchor_t: float = defaults.ANCHOR_T,
    decimals: int = 0,
    method: str = "best",
    seed: int = 0,
    generations: int = defaults.GENERATIONS,
    tol: float = defaults.TOL,
) -> Floats:
    """Anchors for (N, 2) box sizes in pixels, as a (num, 2) array sorted by area."""
    search = Search(Metric(metric, anchor_t), decimals, method, seed, generations, tol)
    try:
        sizes = np.asarray(wh, dtype=float)
    except (TypeError, ValueError):
        raise OptionError("the sizes are not an array of numbers; give rows of width and height") from None
    if sizes.ndim != 2 or sizes.shape[1] != 2 or not len(sizes):
        raise OptionError(f"the sizes have shape {sizes.shape}; give (N, 2) rows of width and height")
    if not (sizes.min() > 0 and sizes.max() <= limits.PIXELS):
        raise OptionError(f"a size is NaN or not between 0 and {limits.PIXELS:,} pixels; leave such boxes out")
    if sizes.max() <= 1 and not decimals:
        raise OptionError("no size is over 1, as in shares of an image; multiply by the input size, or pass decimals")
    return search.run(sizes, anchor_count(num)).anchors
