"""Do anchors still fit? `check` and `update` share this one decision, which depends only on its arguments."""

from collections.abc import Mapping

from ..core.model import Fit
from ..core.types import MetricName
from ..trainers import Trainer

ENOUGH_RECALL = 0.98  # YOLOv5's own bar
USUAL_TOLERANCE = 0.02

_SCORE_NOISE = 1e-7  # of single precision


def measure_gaps(current: Fit, best: Fit, metric: MetricName, recall_worth: float, chance: float) -> dict[str, float]:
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


def stale_reasons(gaps: Mapping[str, float] | None, tolerance: float | None, misordered: bool) -> tuple[str, ...]:
    """Return why anchors are stale. `gaps` is None if they cannot be used at all."""
    if gaps is None:
        return ("no-anchors",)
    allowed = USUAL_TOLERANCE if tolerance is None else tolerance
    reasons = [reason for reason, gap in gaps.items() if gap > allowed + _SCORE_NOISE]
    if misordered:
        reasons.append("head-order")
    return tuple(reasons)


def keeps_matching_anchors(trainer: Trainer, current: Fit, tolerance: float | None) -> bool:
    """Tell whether anchors stay however much better a new fit scores.

    YOLOv5 trains a box on every anchor that matches it. In trials, a refit helped only where anchors lost boxes.
    """
    return trainer.autoanchor and tolerance is None and current.recall > ENOUGH_RECALL
