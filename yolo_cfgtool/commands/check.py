"""`check`: the staleness decision alone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from ..anchors.assign import present_anchors
from ..anchors.scoring import score_masked
from ..core.head_order import misordered
from ..core.model import Fit, Head
from ..core.options import Assign, FitOptions
from ..core.problems import Problem
from ..core.types import MetricName, PathArgument, Record, Resize, SizeArgument
from ..dataset.labels import LabelsArgument, as_labels
from ..models import as_config
from ..models.model import Config
from .autoanchor import AutoAnchor, autoanchor_of, autoanchor_warnings
from .fitting import Candidate, Fitter
from .scaling import Boxes
from .staleness import USUAL_TOLERANCE, keeps_matching_anchors, stale_reasons
from .warnings import fit_warnings


@dataclass(frozen=True, eq=False)
class Verdict:
    """What `check` found.

    Attributes:
        resize: How images were taken to be brought to the input size.
        metric: The score that was compared.
        current: The fit of the config's anchors. It is None if they cannot be used.
        warnings: What the user should know.
    """

    config: Config
    boxes: Boxes
    resize: Resize
    metric: MetricName
    options: FitOptions
    current: Fit | None
    best: Candidate  # what `current` is judged against: the `best` search, at the present count
    gaps: Mapping[str, float] | None
    warnings: tuple[Problem, ...]

    def __repr__(self) -> str:
        state = f"stale ({', '.join(self.reasons)})" if self.stale else "not stale"
        now = f"{self.current.score(self.metric):.4f}" if self.current else "none"
        return f"<Verdict: {state}, {self.metric} {now} where the search reaches {self.fitted.score(self.metric):.4f}>"

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the anchors are stale, as codes. It is empty if they are not."""
        heads = self.config.heads
        return stale_reasons(self.gaps, self.options.tolerance, bool(misordered(heads, present_anchors(heads))))

    @property
    def stale(self) -> bool:
        """Whether the anchors should be refitted."""
        return bool(self.reasons)

    @property
    def fitted(self) -> Fit:
        """The best anchors that the search found."""
        return self.best.fit

    @property
    def heads(self) -> tuple[Head, ...]:
        """The config's heads, in file order."""
        return self.config.heads

    @property
    def keeps_despite_better_fit(self) -> bool:
        """Whether the anchors stay only because they match the boxes, though the search scores clearly more."""
        if self.stale or self.current is None:
            return False
        gain = self.fitted.score(self.metric) - self.current.score(self.metric)
        keeps = keeps_matching_anchors(self.config.trainer_record, self.current, self.options.tolerance)
        return keeps and gain > USUAL_TOLERANCE

    @property
    def autoanchor(self) -> AutoAnchor | None:
        """What AutoAnchor will do with these anchors. It is None for a cfg."""
        return autoanchor_of(self.config, self.current, self.boxes, self.options.anchor_t)

    def to_dict(self) -> Record:
        """Return the record that `check --json` prints."""
        record = unchecked_record(self.config, self.resize, self.metric, self.warnings) | {
            "labels": self.boxes.to_dict(),
            "current": self.current.to_dict() if self.current else None,
            "fitted": self.fitted.to_dict(),
            "stale": self.stale,
            "reasons": self.reasons,
            "heads": [head.to_dict() for head in self.heads],
        }
        if found := self.autoanchor:
            record["autoanchor"] = {"recall": found.recall and round(found.recall, 6), "keeps": found.keeps}
        return record


def unchecked_record(config: Config, resize: str | None, metric: str | None, warnings: Iterable[Problem]) -> Record:
    """Return a verdict's keys, with None for all that needs labels."""
    return {
        "config": config.path,
        "trainer": config.trainer,
        "size": config.size,
        "resize": resize or config.resize,
        "metric": metric or config.trainer_record.metric,
        **dict.fromkeys(("labels", "current", "fitted", "stale")),
        "reasons": [],
        "written": False,
        "heads": [head.to_dict() for head in config.heads],
        "warnings": [warning.to_dict() for warning in warnings],
        "size_assumed": config.is_size_assumed,
        **({"autoanchor": None} if config.trainer_record.autoanchor else {}),
    }


def check(
    config: Config | PathArgument,
    labels: LabelsArgument,
    *,
    size: SizeArgument | None = None,
    resize: Resize | None = None,
    image_size: SizeArgument | None = None,
    metric: MetricName | None = None,
    anchor_t: float = FitOptions.anchor_t,
    assign: Assign = FitOptions.assign,
    min_size: float = FitOptions.min_size,
    decimals: int = FitOptions.decimals,
    tolerance: float | None = None,
) -> Verdict:
    """Tell whether a config's anchors still fit the labels. Whatever this calls stale, `update` fixes.

    Args:
        config: A config, trained model or deployment file, as a path or loaded.
        labels: One label source or several, as paths or loaded.
        size: The network's input, as one number or (width, height). By default the config's, or 640 for a yaml.
        resize: How training brings an image to the input size. By default as the trainer does.
        image_size: The size of images that are not on disk.
        metric: The score to compare. By default fitness for a yaml, and IoU for a cfg.
        anchor_t: YOLOv5's hyperparameter of that name.
        assign: How anchors reach the heads: by each head's stride, or in the order of their area.
        min_size: Leave out boxes with both sides under this many pixels at the input.
        decimals: The decimals of anchors in pixels.
        tolerance: How much better the search must be before anchors are stale. By default that is 0.02, but the
            anchors of YOLOv5 and YOLOv7 stay while their recall is over 0.98.

    Returns:
        The verdict, with the present fit and the best that was found.

    Raises:
        ConfigError: The config cannot be read.
        LabelError: The labels are malformed, missing or too few.
    """
    options = FitOptions(
        resize=resize,
        image_size=image_size,
        metric=metric,
        anchor_t=anchor_t,
        assign=assign,
        min_size=min_size,
        decimals=decimals,
        tolerance=tolerance,
    )
    fitter = Fitter(as_config(config, size), as_labels(labels), options)
    verdict, untrained = judge(fitter)
    warnings = *fit_warnings(fitter, fitter.config, untrained), *autoanchor_warnings(verdict.autoanchor)
    return replace(verdict, warnings=warnings)


def judge(fitter: Fitter) -> tuple[Verdict, int]:
    """Return the verdict without its warnings, and the number of boxes that train nothing."""
    config = fitter.config
    metric = fitter.metric
    current = None
    untrained = 0
    if not any(head.fault for head in config.heads):
        current, untrained = score_masked(config.heads, fitter.boxes.sizes, metric.anchor_t)
    best = fitter.search(present_anchors(config.heads))
    found = fitter.gaps(current, best.fit) if current else None
    return Verdict(
        config, fitter.boxes, fitter.resize, metric.name, fitter.options, current, best, found, ()
    ), untrained


def would_pass(fitter: Fitter, candidate: Candidate) -> bool:
    """Tell whether `check` would pass if these anchors were written."""
    anchors = candidate.plan.anchors
    found = fitter.gaps(candidate.fit, fitter.search(anchors).fit)
    return not stale_reasons(found, fitter.options.tolerance, bool(misordered(fitter.config.heads, anchors)))
