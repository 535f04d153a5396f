"""Do anchors still fit? `check` and `update` share this one decision, which depends only on its arguments."""

from collections.abc import Mapping

from ..core.model import Fit
from ..core.types import MetricName

ENOUGH_RECALL = 0.98  # YOLOv5's own bar

_SCORE_NOISE = 1e-7  # of single precision


def gaps(current: Fit, best: Fit, metric: MetricName, recall_worth: float, chance: float) -> dict[str, float]:
    """Return by how much the search wins, for each reason that the tolerance applies to.

    Each gap is capped at the gain in the combined objective, so that two equally good fits do not look stale. One more
    image can tip the search from an optimum with more score to one with more recall.
    """
    score = best.score(metric) - current.score(metric)
    recall = best.recall - current.recall
    gain = score + recall_worth * recall
    found = {"fit": min(score, gain) - chance}
    if current.recall < ENOUGH_RECALL:
        found["recall"] = min(recall, 2 * gain)
    return found


def stale_reasons(gaps: Mapping[str, float] | None, tolerance: float, misordered: bool) -> tuple[str, ...]:
    """Return why anchors are stale. `gaps` is None if they cannot be used at all."""
    if gaps is None:
        return ("no-anchors",)
    reasons = tuple(reason for reason, gap in gaps.items() if gap > tolerance + _SCORE_NOISE)
    return (*reasons, "head-order") if misordered else reasons
