"""One config's heads and boxes, ready to be searched and scored."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..anchors.assign import CELL_SEARCH_DECIMALS, Plan, Planner
from ..anchors.metrics import Metric
from ..anchors.recall import RECALL_WORTH
from ..anchors.scoring import score
from ..anchors.search import Search
from ..core.errors import ConfigError
from ..core.head_order import finest_first
from ..core.model import Fit
from ..core.options import FitOptions, SearchOptions
from ..core.types import Floats
from ..core.wording import option
from ..dataset.labels import Labels
from ..models.model import Config
from .scaling import scale_to_input
from .staleness import keeps_matching_anchors, measure_gaps


class Candidate(NamedTuple):
    """Anchors for each head, and how well they fit."""

    plan: Plan
    fit: Fit


class Fitter:
    """Holds a config's boxes at its input size, and searches and scores anchors for its heads."""

    def __init__(self, config: Config, labels: Labels, options: FitOptions) -> None:
        if refusal := config.why_unfittable():
            raise ConfigError(refusal, config.path, config.heads[0].line)
        for head in config.heads:
            if head.unit is None:
                message = f"[{head.kind}] counts anchors in grid cells, but its stride cannot be traced"
                raise ConfigError(f"{message}. Pass {option('strides')}.", config.path, head.line)
        self.config = config
        self.labels = labels
        self.options = options
        self.resize = options.resize or config.resize
        self.metric = Metric(options.metric or config.trainer_record.metric, options.anchor_t)
        self.boxes = scale_to_input(
            labels, config.size, self.resize, options.image_size, options.min_size, config.trainer_record
        )
        self._decimals = CELL_SEARCH_DECIMALS if all(head.in_cells for head in config.heads) else options.decimals
        self._recall_first = config.trainer_record.drops_unmatched and options.assign == "stride"
        self._planner = Planner(config.heads, self.boxes.sizes, options.assign, self._recall_first)
        self._fits: dict[bytes, Fit] = {}

    def search(
        self, present: Sequence[Floats | None], counts: Sequence[int] = (), options: SearchOptions | None = None
    ) -> Candidate:
        """Search anchors for a config that holds `present`. By default this is the best method, at the same counts."""
        heads = zip(present, self.config.heads, strict=True)
        counts = counts or [len(head.mask if head_anchors is None else head_anchors) for head_anchors, head in heads]
        search = Search(self.metric, self._decimals, options or SearchOptions())
        return self.scored(self._planner.plan(search, counts, present))

    def gaps(self, current: Fit, best: Fit) -> dict[str, float]:
        """Return by how much the best fit beats the current one, by reason."""
        if keeps_matching_anchors(self.config.trainer_record, current, self.options.tolerance):
            return {}
        chance = self._planner.chance_gain(current.anchors, best.anchors, self.metric)
        recall_worth = RECALL_WORTH if self._recall_first else 0
        return measure_gaps(current, best, self.metric.name, recall_worth, chance)

    def scored(self, plan: Plan) -> Candidate:
        """Score a plan on all boxes."""
        anchors = np.concatenate([plan.anchors[head] for head in finest_first(self.config.heads, plan.anchors)])
        if anchors.tobytes() not in self._fits:
            self._fits[anchors.tobytes()] = score(anchors, self.boxes.sizes, self.metric.anchor_t)
        return Candidate(plan, self._fits[anchors.tobytes()])
