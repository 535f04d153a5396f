"""`check`: the staleness decision alone."""

from __future__ import annotations

from .. import defaults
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
    anchor_t: float = defaults.ANCHOR_T,
    assign: str = "stride",
    min_size: float = defaults.MIN_SIZE,
    decimals: int = 0,
    tolerance: float = defaults.TOLERANCE,
) -> Verdict:
    """Do the config's anchors still fit? Whatever this calls stale, `update` mends."""
    judge = Judge(config, labels, Criteria(resize, image_size, metric, anchor_t, assign, min_size, decimals, tolerance))
    plan = judge.best_plan(judge.present)
    return judge.verdict(plan, plan, config)
