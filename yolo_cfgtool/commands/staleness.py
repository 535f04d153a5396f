"""Do anchors still fit? `check` and `update` share this one decision, which depends only on its arguments."""

from collections.abc import Mapping

from ..core.model import Fit
from ..core.types import MetricName

ENOUGH_RECALL = 0.98  # YOLOv5's own bar

_SCORE_NOISE = 1e-7  # of single precision


def gaps(current: Fit, best: Fit, metric: MetricName, recall_worth: float, chance: float) -> dict[str, float]:
    """By how much the search wins, for each reason that the tolerance applies to.

    One more image can tip the search from one optimum to another that gives up score for recall, or the reverse.
    Each gap is therefore held to what the search itself gains, which is nothing at that point.
    """
    score, recall = best.score(metric) - current.score(metric), best.recall - current.recall
    gain = score + recall_worth * recall
    found = {"fit": min(score, gain) - chance}
    if current.recall < ENOUGH_RECALL:
        found["recall"] = min(recall, 2 * gain)
    return found


def stale_reasons(gaps: Mapping[str, float] | None, tolerance: float, misordered: bool) -> tuple[str, ...]:
    """There are no gaps without usable anchors."""
    if gaps is None:
        return ("no-anchors",)
    return (*(reason for reason, gap in gaps.items() if gap > tolerance + _SCORE_NOISE), *["head-order"] * misordered)
