"""`check`: the staleness decision alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from ..anchors.assign import present_anchors
from ..anchors.scoring import score_masked
from ..core.head_order import misordered
from ..core.model import Fit, Head
from ..core.options import Assign, FitOptions, size_or_none
from ..core.problems import Problem
from ..core.types import MetricName, PathArgument, Resize, SizeArgument
from ..dataset.labels import LabelsArgument, as_labels
from ..models import as_config
from ..models.model import Config
from .autoanchor import AutoAnchor, autoanchor_of, autoanchor_warnings
from .fitting import Candidate, Fitter
from .scaling import Boxes
from .staleness import stale_reasons
from .warnings import fit_warnings


@dataclass(frozen=True, eq=False)
class Verdict:
    """`current` and `reasons` speak of the config as it was read, `fitted` of the search."""

    config: Config = field(repr=False)
    boxes: Boxes
    resize: Resize
    metric: MetricName
    options: FitOptions = field(repr=False)
    current: Fit | None
    best: Candidate = field(repr=False)  # what `current` is judged against: the `best` search, at the present count
    gaps: Mapping[str, float] | None
    warnings: tuple[Problem, ...]

    @property
    def reasons(self) -> tuple[str, ...]:
        heads = self.config.heads
        return stale_reasons(self.gaps, self.options.tolerance, bool(misordered(heads, present_anchors(heads))))

    @property
    def stale(self) -> bool:
        return bool(self.reasons)

    @property
    def fitted(self) -> Fit:
        return self.best.fit

    @property
    def heads(self) -> tuple[Head, ...]:
        return self.config.heads

    @property
    def autoanchor(self) -> AutoAnchor | None:
        return autoanchor_of(self.config, self.current, self.boxes, self.options.anchor_t)


def check(
    config: Config | PathArgument,
    labels: LabelsArgument,
    *,
    resize: Resize | None = None,
    image_size: SizeArgument | None = None,
    metric: MetricName | None = None,
    anchor_t: float = FitOptions.anchor_t,
    assign: Assign = FitOptions.assign,
    min_size: float = FitOptions.min_size,
    decimals: int = FitOptions.decimals,
    tolerance: float = FitOptions.tolerance,
) -> Verdict:
    """Do the config's anchors still fit? Whatever this calls stale, `update` mends."""
    image = size_or_none("image_size", image_size)
    options = FitOptions(resize, image, metric, anchor_t, assign, min_size, decimals, tolerance)
    return check_config(Fitter(as_config(config), as_labels(labels), options))


def check_config(fitter: Fitter) -> Verdict:
    verdict, untrained = judge(fitter)
    return replace(
        verdict, warnings=(*fit_warnings(fitter, fitter.config, untrained), *autoanchor_warnings(verdict.autoanchor))
    )


def judge(fitter: Fitter) -> tuple[Verdict, int]:
    """The verdict, as yet without warnings, and the number of boxes that train nothing."""
    config, metric, current, untrained = fitter.config, fitter.metric, None, 0
    if not any(head.fault for head in config.heads):
        current, untrained = score_masked(config.heads, fitter.boxes.sizes, metric.anchor_t)
    best = fitter.search(present_anchors(config.heads))
    found = fitter.gaps(current, best.fit) if current else None
    return Verdict(
        config, fitter.boxes, fitter.resize, metric.name, fitter.options, current, best, found, ()
    ), untrained


def would_pass(fitter: Fitter, candidate: Candidate) -> bool:
    anchors = candidate.plan.anchors
    found = fitter.gaps(candidate.fit, fitter.search(anchors).fit)
    return not stale_reasons(found, fitter.options.tolerance, bool(misordered(fitter.config.heads, anchors)))
