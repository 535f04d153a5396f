"""Do a config's anchors still fit the labels? `check` and `update` share this one decision."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..anchors.assign import ASSIGNMENTS, CELL_SEARCH_DECIMALS, Plan, Planner, present_anchors
from ..anchors.metrics import Metric
from ..anchors.scoring import score, score_masked
from ..anchors.search import Search
from ..arguments import SizeArgument, choice, number, size_or_none
from ..errors import ConfigError, LabelError
from ..head_rules import finest_first, misordered
from ..labels import Labels
from ..labels.scaling import Boxes, scale_to_input
from ..model import Config, Fit, Floats, Head, Notice
from .cautions import config_warnings, label_warnings, untrained_warning

ENOUGH_RECALL = 0.98  # YOLOv5's own bar

_SCORE_NOISE = 1e-7  # of single precision


class Criteria(NamedTuple):
    """The options that `check` and `update` share. None takes what the config implies."""

    resize: str | None
    image_size: SizeArgument | None
    metric: str | None
    anchor_t: float
    assign: str
    min_size: float
    decimals: int
    tolerance: float


@dataclass(frozen=True, eq=False)
class Verdict:
    """`current` and `reasons` speak of the config as it was read, `fitted` of the search."""

    config: Config = field(repr=False)
    boxes: Boxes
    resize: str
    metric: str
    tolerance: float
    current: Fit | None
    fitted: Fit
    reasons: tuple[str, ...]
    heads: tuple[Head, ...]
    warnings: tuple[Notice, ...]
    plan: Plan = field(repr=False)  # `fitted`, head by head
    rival: Fit = field(repr=False)  # what `current` was judged against: the `best` search, at the present count

    @property
    def stale(self) -> bool:
        return bool(self.reasons)


def gaps(current: Fit, fitted: Fit, metric: str) -> dict[str, float]:
    """By how much the search wins, for each reason that the tolerance applies to."""
    found = {"fit": fitted.score(metric) - current.score(metric)}
    if current.recall < ENOUGH_RECALL:
        found["recall"] = fitted.recall - current.recall
    return found


class Judge:
    """One config and its boxes, against the `best` search."""

    def __init__(self, config: Config, labels: Labels, criteria: Criteria) -> None:
        for head in config.heads:
            if head.unit is None:
                message = "[region] counts anchors in grid cells, but its stride cannot be traced"
                raise ConfigError(f"{message}; run `yolo-cfgtool lint` to see which layer", config.path, head.line)
        self.config, self.labels = config, labels
        self.resize = criteria.resize or config.resize
        self.assign = choice("--assign", criteria.assign, ASSIGNMENTS)
        self.tolerance = number("--tolerance", criteria.tolerance, 0)
        self.search = Search(Metric(criteria.metric or config.metric, criteria.anchor_t), criteria.decimals)
        if all(head.kind == "region" for head in config.heads):
            self.search = Search(self.search.metric, CELL_SEARCH_DECIMALS)
        image = size_or_none("--image-size", criteria.image_size)
        self.boxes = scale_to_input(labels, config.size, self.resize, image, criteria.min_size)
        self.planner = Planner(config.heads, self.boxes.sizes, self.assign)
        self.counts = [len(head.mask) for head in config.heads]
        self.present = present_anchors(config.heads)
        self._fits: dict[bytes, Fit] = {}
        self.current, self.untrained = None, 0
        if not any(head.fault for head in config.heads):
            self.current, self.untrained = score_masked(config.heads, self.boxes.sizes, criteria.anchor_t)

    def best_plan(self, present: Sequence[Floats | None]) -> Plan:
        """What the search makes of a config that holds `present`."""
        counts = [count if own is None else len(own) for own, count in zip(present, self.counts, strict=True)]
        return self.plan(self.search, counts, present)

    def plan(self, search: Search, counts: Sequence[int], present: Sequence[Floats | None]) -> Plan:
        try:
            return self.planner.plan(search, counts, present)
        except LabelError as error:
            raise LabelError(error.message, self.labels.sources[0]) from None

    def fit_of(self, plan: Plan) -> Fit:
        anchors = np.concatenate([plan.anchors[head] for head in finest_first(self.config.heads, plan.anchors)])
        if anchors.tobytes() not in self._fits:
            self._fits[anchors.tobytes()] = score(anchors, self.boxes.sizes, self.search.metric.anchor_t)
        return self._fits[anchors.tobytes()]

    def reasons(self, present: Sequence[Floats | None], current: Fit | None, rival: Plan) -> tuple[str, ...]:
        if current is None:
            return ("no-anchors",)
        found = gaps(current, self.fit_of(rival), self.search.metric.name)
        reasons = [reason for reason, gap in found.items() if gap > self.tolerance + _SCORE_NOISE]
        return (*reasons, "head-order") if misordered(self.config.heads, present) else tuple(reasons)

    def accepts(self, plan: Plan) -> bool:
        """Would `check` pass once this plan is written?"""
        return not self.reasons(plan.anchors, self.fit_of(plan), self.best_plan(plan.anchors))

    def verdict(self, plan: Plan, rival: Plan, after: Config) -> Verdict:
        """`plan` is reported as fitted, `rival` decides staleness, and `after` is the config as it will be."""
        anchors = sum(len(head.mask) for head in after.heads)
        warnings = [
            *label_warnings(self.labels, self.boxes, anchors),
            *self.labels.misread_warnings(after.format),
            *config_warnings(after, self.labels, self.assign),
        ]
        if self.untrained:
            masks_before, masks_after = ([(head.mask, head.listed) for head in c.heads] for c in (self.config, after))
            warnings.append(untrained_warning(self.untrained, mended=masks_before != masks_after))
        return Verdict(
            config=self.config,
            boxes=self.boxes,
            resize=self.resize,
            metric=self.search.metric.name,
            tolerance=self.tolerance,
            current=self.current,
            fitted=self.fit_of(plan),
            reasons=self.reasons(self.present, self.current, rival),
            heads=after.heads,
            warnings=tuple(warnings),
            plan=plan,
            rival=self.fit_of(rival),
        )
