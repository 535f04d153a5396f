"""One search for K anchors, by any method."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..core import limits
from ..core.errors import LabelError, OptionError
from ..core.options import FitOptions, Method, SearchOptions
from ..core.types import Floats, MetricName
from ..core.values import whole_number
from ..core.wording import counted, option
from .best import best_anchors
from .grid import by_area, snap_apart
from .metrics import Metric, in_chunks

_DISTINCT_DECIMALS = 3  # of a pixel; closer sizes differ only by how their labels were rounded


class Found(NamedTuple):
    """The anchors that a search found, and how it came to them."""

    anchors: Floats  # by area
    path: Floats | None = None  # of Lloyd's centres: (steps, anchors, 2)
    unevolved: Floats | None = None  # what `genetic` started from


class Search(NamedTuple):
    """One way to search anchors."""

    metric: Metric
    decimals: int
    options: SearchOptions = SearchOptions()

    def run(self, sizes: Floats, count: int) -> Found:
        """Find `count` anchors for some box sizes."""
        if (distinct := count_distinct(sizes, count)) < count:
            what = f"The boxes have {counted(distinct, 'distinct size')}, fewer than the {count} anchors to fit"
            raise LabelError(f"{what}. Add labels, or ask for fewer with {option('num')}.")
        if self.options.method == "best":
            found = Found(best_anchors(sizes, count, self.metric, self.decimals, int(self.options.seed)))
        else:
            found = self._classic(sizes, count)
        return found._replace(anchors=by_area(snap_apart(found.anchors, self.decimals)))

    def _classic(self, sizes: Floats, count: int) -> Found:
        from .classic import evolve, in_one_order, lloyd, sklearn_centres

        sizes = in_one_order(sizes)
        method = self.options.method
        seed = self.options.seed
        if method.startswith("sklearn"):
            return Found(sklearn_centres(sizes, count, method, seed))
        path = lloyd(sizes, count, "kmedians" if method == "genetic" else method, seed, self.options.tol)
        if method != "genetic":
            return Found(path[-1], path)
        unevolved, evolved = evolve(path[-1], sizes, self.metric, self.decimals, seed, self.options.generations)
        return Found(evolved, unevolved=unevolved)


def count_distinct(sizes: Floats, enough: int, decimals: int = _DISTINCT_DECIMALS) -> int:
    """Count the distinct sizes, but no further than `enough`."""
    seen: set[complex] = set()
    for chunk in [sizes[: 4 * enough], *in_chunks(sizes)]:
        rounded = np.round(chunk, min(decimals, _DISTINCT_DECIMALS))
        seen.update((rounded[:, 0] + 1j * rounded[:, 1]).tolist())
        if len(seen) >= enough:
            break
    return min(len(seen), enough)


def fit_anchors(
    wh: ArrayLike,
    num: int = 9,
    *,
    metric: MetricName = "iou",
    anchor_t: float = FitOptions.anchor_t,
    decimals: int = FitOptions.decimals,
    method: Method = SearchOptions.method,
    seed: int = SearchOptions.seed,
    generations: int = SearchOptions.generations,
    tol: float = SearchOptions.tol,
) -> Floats:
    """Fit anchors to box sizes, without a config.

    Args:
        wh: The width and height of each box in input pixels, as an (N, 2) array.
        num: How many anchors to fit.
        metric: The score to maximise: "iou", or YOLOv5's "fitness".
        anchor_t: YOLOv5's hyperparameter of that name.
        decimals: The decimals of the anchors.
        method: The search.
        seed: The seed of a method that draws random numbers.
        generations: The generations of the genetic method.
        tol: The change below which a clustering method stops.

    Returns:
        A (num, 2) array, sorted by area.

    Raises:
        OptionError: The sizes are no such array, or an option makes no sense.
        LabelError: There are fewer distinct sizes than anchors.
    """
    fit = FitOptions(metric=metric, anchor_t=anchor_t, decimals=decimals)
    search = Search(
        Metric(metric, fit.anchor_t),
        fit.decimals,
        SearchOptions(method=method, seed=seed, generations=generations, tol=tol),
    )
    try:
        sizes = np.asarray(wh, dtype=float)
    except (TypeError, ValueError):
        raise OptionError("The sizes are not an array of numbers. Give rows of width and height.") from None
    if sizes.ndim != 2 or sizes.shape[1] != 2 or not len(sizes):
        raise OptionError(f"The sizes have shape {sizes.shape}. Give (N, 2) rows of width and height.")
    if not (sizes.min() > 0 and sizes.max() <= limits.PIXELS):
        raise OptionError(f"A size is NaN or not between 0 and {limits.PIXELS:,} pixels. Leave such boxes out.")
    if sizes.max() <= 1 and not decimals:
        raise OptionError(
            "No size is over 1, as in normalised coordinates. Multiply by the input size, or pass decimals."
        )
    return search.run(sizes, whole_number("num", num, 1, limits.ANCHORS)).anchors
