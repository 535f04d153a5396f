"""The methods of other tools, tutorials and papers. Each starts from sorted sizes, so their order cannot matter."""

import warnings
from collections.abc import Callable

import numpy as np

from ..core.extras import required
from ..core.progress import track
from ..core.types import Floats, Ints
from ..core.wording import option
from .grid import snap, snap_apart
from .metrics import Metric, in_chunks, size_iou

MAX_ROUNDS = 1000

_SMALLEST_SIDE = 2.0
_Distance = Callable[[Floats, Floats, Floats, Floats], Floats]


def _iou_distance(centre_w: Floats, centre_h: Floats, w: Floats, h: Floats) -> Floats:
    return 1 - size_iou(centre_w, centre_h, w, h)


def _squared_distance(centre_w: Floats, centre_h: Floats, w: Floats, h: Floats) -> Floats:
    return (centre_w - w) ** 2 + (centre_h - h) ** 2


_LLOYD: dict[str, tuple[_Distance, Callable[..., Floats]]] = {
    "kmedians": (_iou_distance, np.median),
    "kmeans": (_iou_distance, np.mean),
    "euclidean": (_squared_distance, np.mean),
}


def in_one_order(sizes: Floats) -> Floats:
    """Sort sizes, so that a result does not depend on the order of the labels."""
    return sizes[np.lexsort(sizes.T)]


def lloyd(sizes: Floats, count: int, method: str, seed: int, tol: float) -> Floats:
    """Run Lloyd's algorithm, and return the centres of every step as (steps, count, 2)."""
    distance, centre_of = _LLOYD[method]
    path = [_spread_start(sizes, count, distance, np.random.default_rng(seed))]
    clusters = None
    for _ in track(range(MAX_ROUNDS), "Clustering"):
        previous = clusters
        clusters, distances = _nearest(path[-1], sizes, distance)
        members = np.split(sizes[np.argsort(clusters, kind="stable")], np.bincount(clusters, minlength=count).cumsum())
        filled = all(map(len, members[:count]))
        if filled and previous is not None and np.array_equal(clusters, previous):
            break
        path.append(
            np.array(
                [centre_of(member, axis=0) if len(member) else _reseed(sizes, distances) for member in members[:count]]
            )
        )
        if filled and np.abs(path[-1] - path[-2]).max() < tol:
            break
    return np.array(path)


def _nearest(centres: Floats, sizes: Floats, distance: _Distance) -> tuple[Ints, Floats]:
    clusters = []
    distances = []
    for chunk in in_chunks(sizes):
        matrix = distance(centres[:, :1], centres[:, 1:], *np.ascontiguousarray(chunk.T))
        clusters.append(matrix.argmin(0).astype(np.uint8))
        distances.append(matrix.min(0))
    return np.concatenate(clusters), np.concatenate(distances)


def _spread_start(sizes: Floats, count: int, distance: _Distance, rng: np.random.Generator) -> Floats:
    """Choose starting centres as k-means++ does: each is a box, drawn by its distance from the earlier ones."""
    centres = [sizes[rng.integers(len(sizes))]]
    away = np.full(len(sizes), np.inf)
    while len(centres) < count:
        away = np.minimum(away, _nearest(centres[-1][None], sizes, distance)[1]).clip(0)
        centres.append(sizes[rng.choice(len(sizes), p=away / away.sum())])
    return np.array(centres)


def _reseed(sizes: Floats, distances: Floats) -> Floats:
    """Give each empty cluster the size that is matched worst. No size is given twice."""
    worst: Floats = sizes[distances.argmax()]
    distances[(sizes == worst).all(1)] = 0
    return worst


def evolve(
    start: Floats, sizes: Floats, metric: Metric, decimals: int, seed: int, generations: int
) -> tuple[Floats, Floats]:
    """Return the anchors before and after evolution.

    Mutations are scored as they would be written, so that rounding cannot undo a gain.
    """
    rng = np.random.default_rng(seed)
    best = first = snap_apart(start.clip(_SMALLEST_SIDE), decimals)
    best_score = metric.per_box(best, sizes).mean()
    for _ in track(range(generations), "Evolving"):
        factors = 1 + 0.1 * rng.random() * rng.standard_normal(best.shape) * (rng.random(best.shape) < 0.9)
        mutant = snap((best * factors.clip(0.3, 3)).clip(_SMALLEST_SIDE), decimals)
        if (score := metric.per_box(mutant, sizes).mean()) > best_score:
            best = mutant
            best_score = score
    return first, best


def sklearn_centres(sizes: Floats, count: int, method: str, seed: int) -> Floats:
    """Cluster sizes with scikit-learn's k-means."""
    required("sklearn", option("method", method))
    from sklearn.cluster import KMeans, MiniBatchKMeans

    model = (KMeans if method == "sklearn" else MiniBatchKMeans)(n_clusters=count, n_init=3, random_state=seed)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # twin centres are set apart afterwards, and the library prints nothing
        return np.array(model.fit(sizes).cluster_centers_, dtype=float)
