"""`anchors`: fits without a config, for one count or a range of them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..anchors.assign import CELL_DECIMALS, CELL_SEARCH_DECIMALS
from ..anchors.grid import by_area, snap_apart
from ..anchors.metrics import Metric
from ..anchors.scoring import score
from ..anchors.search import Found, Search, count_distinct
from ..core import codes, limits
from ..core.model import Fit
from ..core.options import FitOptions, SearchOptions
from ..core.problems import Problem
from ..core.progress import track
from ..core.types import Floats, MetricName, Record, Resize, Size
from ..core.values import number, whole_number
from ..core.wording import counted, option
from ..dataset.labels import Labels
from .scaling import Boxes, scale_to_input
from .warnings import label_warnings

DEFAULT_SIZE = (416, 416)


class Trial(NamedTuple):
    """The result for one number of anchors."""

    fit: Fit
    unevolved: Fit | None
    found: Found
    warnings: tuple[Problem, ...]


class Survey(NamedTuple):
    """What `anchors` found, with what it assumed."""

    size: Size
    resize: Resize
    metric: MetricName
    method: str
    stride: float | None
    boxes: Boxes
    trials: list[Trial]  # one per count

    def record_of(self, trial: Trial) -> Record:
        """Return the record that `anchors --json` prints for one count."""
        return {
            "size": self.size,
            "resize": self.resize,
            "metric": self.metric,
            "labels": self.boxes.to_dict(),
            "fitted": trial.fit.to_dict(),
            "warnings": [warning.to_dict() for warning in trial.warnings],
            **({"before_evolution": trial.unevolved.to_dict()} if trial.unevolved else {}),
        }


def survey(
    labels: Labels, counts: Sequence[int], size: Size | None, stride: float | None, fit: FitOptions, how: SearchOptions
) -> Survey:
    """Fit each of several numbers of anchors. With `stride` they are rounded as grid cells, but given in pixels."""
    counts = [whole_number("num", count, 1, limits.ANCHORS) for count in counts]
    decimals = fit.decimals
    if stride is not None:
        stride = number("stride", stride, 1)
        decimals = CELL_SEARCH_DECIMALS
    size = size or DEFAULT_SIZE
    resize = fit.resize or "stretch"
    metric = fit.metric or "iou"
    search = Search(Metric(metric, fit.anchor_t), decimals, how)
    boxes = scale_to_input(labels, size, resize, None, fit.min_size)

    trials: list[Trial] = []
    for count in track(counts, "Fitting") if len(counts) > 1 else counts:
        distinct = min(count_distinct(boxes.sizes, count), count)
        found = search.run(boxes.sizes, distinct)
        warnings = list(label_warnings(labels, boxes, count))
        if distinct < count:
            found = Found(by_area(snap_apart(np.resize(found.anchors, (count, 2)), decimals)))
            what = (
                f"The boxes have only {counted(distinct, 'distinct size')}, so the other anchors nearly repeat those."
            )
            warnings.append(codes.FEW_BOXES.notice(what, f"Add labels, or ask for fewer with {option('num')}."))
        anchors = found.anchors if stride is None else snap_apart(found.anchors / stride, CELL_DECIMALS) * stride
        result = score(anchors, boxes.sizes, fit.anchor_t)
        if how.method == "best" and trials and result.score(metric) < trials[-1].fit.score(metric):
            result = _one_more(trials[-1].fit.anchors, anchors, boxes.sizes, search.metric)
        unevolved = None if found.unevolved is None else score(found.unevolved, boxes.sizes, fit.anchor_t)
        trials.append(Trial(result, unevolved, found, tuple(warnings)))
    return Survey(size, resize, metric, how.method, stride, boxes, trials)


def _one_more(fewer: Floats, spares: Floats, sizes: Floats, metric: Metric) -> Fit:
    """Add the best spare anchor to the last fit. The result cannot score less than that fit did."""
    grown = (by_area(np.vstack([fewer, spare])) for spare in spares if spare.tolist() not in fewer.tolist())
    return max((score(anchors, sizes, metric.anchor_t) for anchors in grown), key=lambda fit: fit.score(metric.name))
