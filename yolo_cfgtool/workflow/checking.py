"""`check`: the staleness decision alone."""

from __future__ import annotations

from ..arguments import SizeArgument
from ..labels import Labels
from ..model import Config
from .staleness import Criteria, Judge, Verdict


def check(
    config: Config,
    labels: Labels,
    *,
    resize: str | None = None,
    image_size: SizeArgument | None = None,
    metric: str | None = None,
    anchor_t: float = 4.0,
    assign: str = "stride",
    min_size: float = 2.0,
    decimals: int = 0,
    tolerance: float = 0.02,
) -> Verdict:
    """Do the config's anchors still fit? Whatever this calls stale, `update` mends."""
    judge = Judge(config, labels, Criteria(resize, image_size, metric, anchor_t, assign, min_size, decimals, tolerance))
    plan = judge.best_plan(judge.present)
    return judge.verdict(plan, plan, config)
