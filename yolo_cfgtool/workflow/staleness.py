"""Do anchors still fit? `check` and `update` share this one decision, which depends only on its arguments."""

from collections.abc import Mapping

from ..core.model import Fit
from ..core.options import MetricName

ENOUGH_RECALL = 0.98  # YOLOv5's own bar

_SCORE_NOISE = 1e-7  # of single precision


def gaps(current: Fit, best: Fit, metric: MetricName) -> dict[str, float]:
    """By how much the search wins, for each reason that the tolerance applies to."""
    found = {"fit": best.score(metric) - current.score(metric)}
    if current.recall < ENOUGH_RECALL:
        found["recall"] = best.recall - current.recall
    return found


def stale_reasons(gaps: Mapping[str, float] | None, tolerance: float, misordered: bool) -> tuple[str, ...]:
    """There are no gaps without usable anchors."""
    if gaps is None:
        return ("no-anchors",)
    return (*(reason for reason, gap in gaps.items() if gap > tolerance + _SCORE_NOISE), *["head-order"] * misordered)
