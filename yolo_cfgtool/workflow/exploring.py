"""`anchors`: fits without a config, for one count or a range of them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import defaults
from ..anchors.assign import CELL_DECIMALS, CELL_SEARCH_DECIMALS
from ..anchors.grid import by_area, snap_apart
from ..anchors.metrics import Metric
from ..anchors.scoring import score
from ..anchors.search import Found, Search, anchor_count
from ..arguments import SizeArgument, number, size_or_none
from ..errors import LabelError
from ..labels import Labels
from ..labels.scaling import Boxes, scale_to_input
from ..model import Fit, Floats, Notice, Size
from ..progress import track
from .cautions import label_warnings

DEFAULT_SIZE = (416, 416)


class Trial(NamedTuple):
    fit: Fit
    unevolved: Fit | None
    found: Found
    warnings: tuple[Notice, ...]


class Survey(NamedTuple):
    size: Size
    resize: str
    metric: str
    method: str
    stride: float | None
    boxes: Boxes
    trials: list[Trial]  # one per count


def survey(
    labels: Labels,
    counts: Sequence[int],
    *,
    size: SizeArgument | None = None,
    stride: float | None = None,
    resize: str = "stretch",
    min_size: float = defaults.MIN_SIZE,
    metric: str = "iou",
    anchor_t: float = defaults.ANCHOR_T,
    decimals: int = 0,
    method: str = "best",
    seed: int = 0,
    generations: int = defaults.GENERATIONS,
    tol: float = defaults.TOL,
) -> Survey:
    """With `stride`, anchors are rounded as grid cells are, and still given in pixels."""
    counts = [anchor_count(count) for count in counts]
    if stride is not None:
        stride, decimals = number("--stride", stride, 1), CELL_SEARCH_DECIMALS
    search = Search(Metric(metric, anchor_t), decimals, method, seed, generations, tol)
    input_size = size_or_none("--size", size) or DEFAULT_SIZE
    boxes = scale_to_input(labels, input_size, resize, None, min_size)

    trials: list[Trial] = []
    for count in track(counts, "Fitting") if len(counts) > 1 else counts:
        try:
            found = search.run(boxes.sizes, count)
        except LabelError as error:
            raise LabelError(error.message, labels.sources[0]) from None
        anchors = found.anchors if stride is None else snap_apart(found.anchors / stride, CELL_DECIMALS) * stride
        fit = score(anchors, boxes.sizes, anchor_t)
        if method == "best" and trials and fit.score(metric) < trials[-1].fit.score(metric):
            fit = _one_more(trials[-1].fit.anchors, anchors, boxes.sizes, search.metric)
        unevolved = None if found.unevolved is None else score(found.unevolved, boxes.sizes, anchor_t)
        trials.append(Trial(fit, unevolved, found, tuple(label_warnings(labels, boxes, count))))
    return Survey(input_size, resize, metric, method, stride, boxes, trials)


def _one_more(fewer: Floats, spares: Floats, sizes: Floats, metric: Metric) -> Fit:
    """The last fit with the best of the spares added, which cannot score less than it did."""
    grown = (by_area(np.vstack([fewer, spare])) for spare in spares if spare.tolist() not in fewer.tolist())
    return max((score(anchors, sizes, metric.anchor_t) for anchors in grown), key=lambda fit: fit.score(metric.name))
