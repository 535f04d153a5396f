"""`update`: decide on the anchors, put them into the config's text, and verify the result."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from ..anchors.assign import present_anchors, reordered_plan, spread
from ..anchors.metrics import Metric
from ..anchors.scoring import score, shares
from ..core import codes
from ..core.errors import ConfigError
from ..core.head_order import finest_first
from ..core.model import Fit, Head
from ..core.options import Assign, ConfigOptions, FitOptions, Method, SearchOptions, UpdateOptions, WeightsOptions
from ..core.problems import Problem
from ..core.types import MetricName, PathArgument, Record, Resize, SizeArgument
from ..core.values import AutoSize, auto_size
from ..core.wording import counted, option
from ..core.writing import FileChange
from ..dataset.labels import Labels, LabelsArgument, as_labels
from ..models import as_config
from ..models.model import Config, require_trainable
from ..rules.deep_layers import deep_layers
from .autoanchor import AutoAnchor, autoanchor_of, autoanchor_warnings
from .check import Verdict, judge, would_pass
from .fitting import Candidate, Fitter
from .heads import needed_strides, strides_of, with_heads
from .rewrite import Rewrite, rewritten
from .shaping import Shaping, choose_size, input_of, random_undoes, shape_advice, size_record, with_size
from .warnings import fit_warnings, needed_classes
from .weights import OldWeights, Weights, carry_over, read_weights

Action = Literal["kept", "mended", "fitted"]


@dataclass(frozen=True, eq=False)
class Change(Rewrite, Verdict):
    """What `update` decided. It is a `Verdict` on the config as it was, and a `Rewrite` of it.

    Attributes:
        action: "kept", "fitted", or "mended" if the same anchors were only put into the right masks and order.
        result: The fit of the anchors in `text`.
        weights: The weights for the new cfg, if old ones were given.
    """

    action: Action  # what became of the anchors
    asked: Candidate  # from the search that the options ask for
    result: Fit  # of the anchors in `text`
    weights: Weights | None = field(default=None, kw_only=True)
    shaping: Shaping | None = field(default=None, kw_only=True)

    def __repr__(self) -> str:
        return (
            f"<Change: anchors of {self.config.path} {self.action}, {self.metric} {self.result.score(self.metric):.4f}>"
        )

    @property
    def fitted(self) -> Fit:
        """The anchors that the chosen method found."""
        return self.asked.fit

    @property
    def heads(self) -> tuple[Head, ...]:
        """The heads as they will be, in file order."""
        return self.after.heads

    @property
    def autoanchor(self) -> AutoAnchor | None:
        """What AutoAnchor will do with the new anchors. It is None for a cfg."""
        return autoanchor_of(self.after, self.result, self.boxes, self.options.anchor_t)

    @property
    def shares(self) -> list[float]:
        """The share of the boxes that each head wins."""
        anchors = [np.array(head.anchors) for head in self.heads]
        return list(shares(anchors, self.boxes.sizes, Metric(self.metric, self.options.anchor_t)))

    @property
    def needed_strides(self) -> list[int] | None:
        """The strides of the heads that have boxes of their size, if the others could be removed."""
        return needed_strides(self.after, self.boxes.sizes)

    def _other_files(self, target: str) -> list[FileChange]:
        return [self.weights.beside(target)] if self.weights else []

    def to_dict(self) -> Record:
        """Return the record that `update --json` prints, with `written` false."""
        record = (
            Verdict.to_dict(self)
            | size_record(self.after.size, self.after.trainer_record, self.shaping)
            | {"cost": self.after.cost()._asdict()}
        )
        record["weights"] = self.weights and self.weights.to_dict()
        if unevolved := fit_before_evolution(self):
            record["before_evolution"] = unevolved.to_dict()
        return record


def update(
    config: Config | PathArgument,
    labels: LabelsArgument,
    *,
    size: SizeArgument | str | None = None,
    resize: Resize | None = None,
    image_size: SizeArgument | None = None,
    metric: MetricName | None = None,
    anchor_t: float = FitOptions.anchor_t,
    assign: Assign = FitOptions.assign,
    min_size: float = FitOptions.min_size,
    decimals: int = FitOptions.decimals,
    tolerance: float | None = None,
    method: Method = SearchOptions.method,
    seed: int = SearchOptions.seed,
    generations: int = SearchOptions.generations,
    tol: float = SearchOptions.tol,
    force: bool = False,
    num: int | None = None,
    classes: int | None = None,
    heads: Sequence[int] | None = None,
    weights: PathArgument | None = None,
    weights_names: PathArgument | None = None,
) -> Change:
    """Fit new anchors into a config's text, if the present ones are stale. Nothing is written until `Change.write`.

    Args:
        config: A darknet cfg or a model yaml, as a path or loaded.
        labels: One label source or several, as paths or loaded.
        size: The network's input. "auto" chooses its shape, and "auto:608" allows as many pixels as 608x608.
        resize: How training brings an image to the input size. By default as the trainer does.
        image_size: The size of images that are not on disk.
        metric: The score to maximise. By default fitness for a yaml, and IoU for a cfg.
        anchor_t: YOLOv5's hyperparameter of that name.
        assign: How anchors reach the heads: by each head's stride, or in the order of their area.
        min_size: Leave out boxes with both sides under this many pixels at the input.
        decimals: The decimals of anchors in pixels.
        tolerance: How much better the search must be before anchors are stale. By default that is 0.02, but the
            anchors of YOLOv5 and YOLOv7 stay while their recall is over 0.98.
        method: The search. Any but "best" refits anchors that are not stale.
        seed: The seed of a method that draws random numbers.
        generations: The generations of the genetic method.
        tol: The change below which a clustering method stops.
        force: Refit anchors that are not stale.
        num: Refit with this many anchors in all.
        classes: Set the number of classes, and the filters with it.
        heads: The strides that the heads should have. Heads are added and removed to match, and anchors are refitted.
        weights: Darknet weights for the cfg as it is. `Change.write` then writes weights for the new cfg too.
        weights_names: A file with their class names, so that classes are kept by name.

    Returns:
        The verdict on the config as it was, and its new text.

    Raises:
        ConfigError: The config cannot be read, or cannot be changed as asked.
        LabelError: The labels are malformed, missing or too few.
    """
    fit = FitOptions(
        resize=resize,
        image_size=image_size,
        metric=metric,
        anchor_t=anchor_t,
        assign=assign,
        min_size=min_size,
        decimals=decimals,
        tolerance=tolerance,
    )
    search = SearchOptions(method=method, seed=seed, generations=generations, tol=tol)
    options = UpdateOptions(force=force, num=num, classes=classes, heads=heads)
    auto = auto_size(size)
    config = require_trainable(as_config(config, None if auto else ConfigOptions(size=size).size))
    old_weights = read_weights(config, WeightsOptions(weights=weights, weights_names=weights_names))
    return update_config(Fitter(config, as_labels(labels), fit), search, options, auto, old_weights)


def update_config(
    fitter: Fitter, search: SearchOptions, options: UpdateOptions, auto: AutoSize | None, old_weights: OldWeights | None
) -> Change:
    """Change the heads and the input if the options ask for that, and then decide on the anchors."""
    before = require_trainable(fitter.config)
    labels = fitter.labels
    fit = fitter.options
    config, origins = with_heads(before, options.heads or strides_of(before))
    for problem in deep_layers(config):
        raise ConfigError(f"{problem.message} Nothing was written.", before.path)
    warnings = _class_count_warnings(before, labels, options.classes)
    if auto is None:
        warnings += shape_advice(config, labels, fit)
    else:
        size = choose_size(config, labels, fit, auto)
        if size != config.size or config.options.size:
            config = with_size(config, size)

    if config is before:
        change = _update_anchors(fitter, search, options)
    elif config.text == before.text:
        change = _update_anchors(Fitter(config, labels, fit), search, options)
    else:
        change = _update_anchors(Fitter(config, labels, fit), search, options.but(force=True))
        verdict, _ = judge(fitter)
        change = replace(change, config=before, current=verdict.current, gaps=verdict.gaps, best=verdict.best)
    if auto:
        inputs = input_of(before, fitter.boxes.sizes), input_of(change.after, change.boxes.sizes)
        change = replace(change, shaping=Shaping(*inputs, random_undoes(before, config.size)))
    if old_weights:
        change = replace(change, weights=carry_over(old_weights, change.after, origins, labels.names))
    return replace(change, warnings=(*change.warnings, *warnings))


def _class_count_warnings(config: Config, labels: Labels, asked: int | None) -> list[Problem]:
    """Refuse fewer classes than the labels have, and point at more. A yaml's own count is only a default."""
    if config.is_provisional and asked is None:
        return []
    classes = asked or min(head.class_count for head in config.heads)
    needed = labels.classes if asked else needed_classes(config, labels)
    right = max(needed, len(labels.names))
    setting = option("classes", right)
    if classes < needed:
        what = f"The labels have {counted(needed, 'class')}, and a config with {classes} cannot train on them."
        raise ConfigError(f"{what} Pass {setting}.", config.path)
    if classes <= right:
        return []
    what = f"The config has {counted(classes, 'class')}, but the labels have only {right}."
    return [codes.CLASSES.notice(what, f"If it is to learn no others, pass {setting}.")]


def _update_anchors(fitter: Fitter, search: SearchOptions, options: UpdateOptions) -> Change:
    config = fitter.config
    present = present_anchors(config.heads)
    counts: Sequence[int] = ()
    if options.num:
        counts = _counts(config, options.num)
    asked = fitter.search(present, counts, search)
    verdict, untrained = judge(fitter)
    action: Action = "fitted"
    chosen: Candidate | None = asked
    is_forced = options.force or options.num or search.method != "best"
    if not is_forced:
        action, chosen = _choose(verdict, asked, fitter)

    anchors = None
    result = verdict.current or asked.fit
    if chosen:
        anchors = chosen.plan.anchors
        result = chosen.fit
    after = rewritten(config, anchors, options.classes)
    warnings = list(fit_warnings(fitter, after, untrained))
    if search.method != "best" and not would_pass(fitter, asked):
        what = f"`check` compares with the best search, and will call these {search.method} anchors stale."
        hint = f"Give it a larger {option('tolerance')}, or leave out {option('method')}."
        warnings.append(codes.STILL_STALE.notice(what, hint))
    warnings += autoanchor_warnings(autoanchor_of(after, result, fitter.boxes, fitter.options.anchor_t))
    verdict = replace(verdict, warnings=tuple(warnings))
    return Change(**vars(verdict), after=after, action=action, asked=asked, result=result)


def _choose(verdict: Verdict, asked: Candidate, fitter: Fitter) -> tuple[Action, Candidate | None]:
    """Choose the smallest change after which `check` passes."""
    if not verdict.stale:
        return "kept", None
    if plan := reordered_plan(verdict.heads):
        reordered = fitter.scored(plan)
        if would_pass(fitter, reordered):
            return "mended", reordered
    if would_pass(fitter, asked):
        return "fitted", asked
    return "fitted", verdict.best


def fit_before_evolution(change: Change) -> Fit | None:
    """Return the fit that the genetic method started from, if that method was used."""
    searches = change.asked.plan.searches
    if all(found.unevolved is None for found in searches):
        return None
    starts = [found.anchors if found.unevolved is None else found.unevolved for found in searches]
    return score(np.concatenate(starts), change.boxes.sizes, change.options.anchor_t)


def _counts(config: Config, num: int) -> list[int]:
    heads = len(config.heads)
    asked = option("num", num)
    if num < heads:
        raise ConfigError(f"{asked} leaves some of its {heads} heads no anchor. Give {heads} or more.", config.path)
    if config.trainer_record.equal_heads and num % heads:
        what = f"YOLOv5 needs as many anchors on each of its {counted(heads, 'head')}"
        raise ConfigError(f"{what}, which {asked} cannot give. Use a multiple of {heads}.", config.path)
    return spread(num, finest_first(config.heads))
