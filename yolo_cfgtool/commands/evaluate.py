"""`evaluate`: how good is a model, and is it better than another?"""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np

from ..anchors.bands import bands_of
from ..core import codes
from ..core.errors import OptionError, ResultsError
from ..core.head_order import scales_of
from ..core.options import ConfigOptions, EvaluateOptions, FitOptions, LabelOptions, Numbering, ProblemOptions
from ..core.placement import Placement
from ..core.problems import Problem
from ..core.types import PathArgument, Record, Resize, Size, SizeArgument
from ..core.values import path_of
from ..core.wording import option
from ..core.wrong_kind import refuse_other_kinds
from ..dataset.held_out import read_split
from ..dataset.load import Sources, dataset_sources
from ..dataset.model import Dataset
from ..dataset.paths import suffix_of
from ..evaluation.mistakes import Mistakes, classify, measure_costs
from ..evaluation.pairing import Pairing, pair_classes, pair_written
from ..evaluation.problems import find_problems
from ..evaluation.reading import read_mapping, read_results
from ..evaluation.resampling import find_interval
from ..evaluation.results import Results
from ..evaluation.scores import Scores
from ..evaluation.thresholds import Curve, find_class_threshold, find_common_threshold, trace_curves
from ..models import as_config
from ..models.model import Config
from ..models.source import AnchorFreeError

ResultsArgument = PathArgument | Mapping[Any, Any]
Verdict = Literal["better", "worse", "unclear"]

FEWEST_IMAGES = 10  # for a verdict. Resamples of fewer are too much alike

_NOISE = 1e-6
_IGNORABLE = {codes.FEW_IMAGES.name}


class ClassScore(NamedTuple):
    """How well one class is found. A score is None where there are no boxes.

    Attributes:
        name: The class.
        boxes: How many boxes the labels have.
        ap: Its AP over the IoU levels from 0.5 to 0.95.
        ap50: Its AP at IoU 0.5.
        threshold: The lowest score to keep, for the best F1 at IoU 0.5. It is None for a class with under 10 boxes,
            or if no box is ever found.
        precision: The share of the predictions that are right, at that threshold or else at the common one.
        recall: The share of the boxes that they find.
        threshold_range: The thresholds between which F1 is within 2% of its best.
    """

    name: str
    boxes: int
    ap: float | None
    ap50: float | None
    threshold: float | None
    precision: float | None
    recall: float | None
    threshold_range: tuple[float, float] | None


class Difference(NamedTuple):
    """How a model differs from an older one, on the same images.

    Attributes:
        results: The older model's results.
        map: Its mAP50:95.
        map50: Its mAP50.
        difference: The new mAP50:95 minus the old one.
        interval: The 95% interval of that difference, over the choice of images.
        resamples: How many resamples of the images that interval rests on.
        verdict: "better", "worse", or "unclear" if the interval includes 0 or either score has an error.
        classes: The difference in AP by class name.
    """

    results: str
    map: float
    map50: float
    difference: float
    interval: tuple[float, float]
    resamples: int
    verdict: Verdict
    classes: dict[str, float | None]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` found. Scores run from 0 to 1.

    Attributes:
        results: The predictions or the model that was scored.
        split: The split that was scored, or "all".
        images: How many images it has.
        covered: How many of those the results name.
        boxes: How many boxes its labels have, without crowds.
        predictions: How many predictions there are on those images.
        map: COCO's mAP, over the IoU levels from 0.5 to 0.95.
        map50: The mAP at IoU 0.5.
        threshold: The one lowest score that gives the best mean F1 over all classes.
        threshold_range: The thresholds between which that F1 is within 2% of its best.
        numbering: How the results count their classes, or None if they were matched by name.
        sizes: The mAP of "small", "medium" and "large" boxes.
        classes: The scores of each class.
        errors: How much `map50` would rise without each kind of error.
        heads: With a config, each head's "stride", the "boxes" of its size, and their "recall" at `threshold`.
        against: The difference from another model, if one was given.
        problems: What keeps the scores from being the model's own, and a drop that is too large.
        warnings: What the user should know about how the labels were read.
    """

    results: str
    split: str
    images: int
    covered: int
    boxes: int
    predictions: int
    map: float
    map50: float
    threshold: float | None
    threshold_range: tuple[float, float] | None
    numbering: Numbering | None
    sizes: dict[str, float | None]
    classes: list[ClassScore]
    errors: dict[str, float]
    heads: list[Record] | None
    against: Difference | None
    problems: list[Problem]
    warnings: tuple[Problem, ...]
    scores: Scores = field(repr=False)
    mistakes: Mistakes = field(repr=False)
    how: list[str] = field(repr=False)  # sentences on how the results were made and tied to the labels

    @property
    def passed(self) -> bool:
        """Whether there is no error, so that the scores are the model's own and have not fallen too far."""
        return not any(problem.severity == "error" for problem in self.problems)

    def to_dict(self) -> Record:
        """Return the record that `evaluate --json` prints."""
        against = None
        if self.against:
            classes = [{"name": name, "difference": value} for name, value in self.against.classes.items()]
            against = self.against._asdict() | {"classes": classes}
        return {
            "results": self.results,
            "split": self.split,
            "images": self.images,
            "covered": self.covered,
            "boxes": self.boxes,
            "predictions": self.predictions,
            "numbering": self.numbering,
            "map": self.map,
            "map50": self.map50,
            "threshold": self.threshold,
            "threshold_range": self.threshold_range,
            "sizes": self.sizes,
            "classes": [entry._asdict() for entry in self.classes],
            "errors": self.errors,
            "heads": self.heads,
            "against": against,
            "problems": [problem.to_dict() for problem in self.problems],
            "warnings": [warning.to_dict() for warning in self.warnings],
        }


def evaluate(
    results: ResultsArgument,
    labels: Sources,
    *,
    split: str | None = None,
    against: ResultsArgument | None = None,
    numbering: Numbering | None = None,
    max_drop: float | None = None,
    config: Config | PathArgument | None = None,
    size: SizeArgument | None = None,
    resize: Resize | None = None,
    images: PathArgument | None = None,
    image_size: SizeArgument | None = None,
    skip_bad: bool = False,
    skip_difficult: bool = False,
    ignore: Iterable[str] = (),
) -> Evaluation:
    """Score a model as COCO does, and compare it with another.

    Args:
        results: What a trainer or device wrote, as a folder of txt files or a JSON file. Or an ONNX model to run.
            Or a mapping from each image's path to rows of left, top, right, bottom, score and class, in pixels.
        labels: One label source or several, each a path or a `Dataset`.
        split: "train", "val", "test" or "all". By default val, or all of a source without splits.
        against: The results of an older or reference model, on the same images.
        numbering: How the results count their classes: "from-0", "from-1", "categories" or "coco-91". By default
            their boxes show it.
        max_drop: Report an error if the mAP is lower than that model's by more than this.
        config: The model's config or checkpoint. It decodes raw heads, and gives the recall of each head.
        size: The network's input, for a model that runs at any size.
        resize: How an image is brought to that size. By default as the config's trainer does, or else letterboxed.
        images: The folder that holds the images, if they are not near the labels.
        image_size: The size of images that are not on disk.
        skip_bad: Leave out each image that has a bad label, instead of raising an error.
        skip_difficult: Count Pascal VOC's difficult objects neither as missed nor as wrongly found.
        ignore: The codes of findings about the labels to accept, or "few-images".

    Returns:
        The scores, the errors that cost most, and the difference from the other model.

    Raises:
        ResultsError: The results cannot be read or run, or are for other images.
        LabelError: The labels are bad or missing.
    """
    options = EvaluateOptions(split=split, numbering=numbering, max_drop=max_drop)
    label_options = LabelOptions(images=images, image_size=image_size, skip_bad=skip_bad, skip_difficult=skip_difficult)
    ignored = ProblemOptions(ignore=ignore).ignore
    if against is None and max_drop is not None:
        raise OptionError(f"{option('max_drop')} needs a model to compare with. Pass {option('against')} too.")
    settings = _ModelSettings(
        config=_read_config_with_anchors(config),
        size=ConfigOptions(size=size).size,
        resize=FitOptions(resize=resize).resize,
    )
    sources = dataset_sources(labels, "labels")

    given = [_read("results", results)]
    if against is not None:
        given.append(_read("against", against))
    split, dataset = read_split(sources, options.split, label_options, ignored)
    scored = [_score(each, dataset, settings, options.numbering) for each in given]
    problems = [problem for each in scored for problem in each.problems if problem.code not in _IGNORABLE & ignored]

    new = scored[0]
    scores = new.scores
    difference = None
    if against is not None:
        is_sound = all(problem.severity != "error" for problem in problems)
        difference = _compare(scores, scored[1], is_sound)
        problems += _check_drop(new.paired.results.path, difference, options.max_drop)
    curves = trace_curves(scores)
    common = find_common_threshold(scores, curves)
    threshold = common.best if common else None
    mistakes = classify(scores)
    return Evaluation(
        results=new.paired.results.path,
        split=split,
        images=len(dataset),
        covered=int(new.paired.is_covered.sum()),
        boxes=int(scores.label_counts.sum()),
        predictions=len(new.paired.predictions.line),
        map=scores.map,
        map50=scores.map50,
        threshold=threshold,
        threshold_range=common.range if common else None,
        numbering=new.paired.numbering,
        sizes=scores.by_size(),
        classes=list(_score_classes(scores, curves, threshold or 0)),
        errors=measure_costs(scores, mistakes),
        heads=_measure_heads(new, threshold or 0),
        against=difference,
        problems=problems,
        warnings=dataset.warnings,
        scores=scores,
        mistakes=mistakes,
        how=_say_how(scored),
    )


class _ModelSettings(NamedTuple):
    """What the caller says about the model."""

    config: Config | None
    size: Size | None
    resize: Resize | None


class _Scored(NamedTuple):
    """One model's scores."""

    paired: Pairing
    scores: Scores
    problems: list[Problem]
    config: Config | None
    placement: Placement | None  # of each image in the model's input, if that is known


def _read_config_with_anchors(config: Config | PathArgument | None) -> Config | None:
    """Read the config, unless it is anchor-free. Such a model decodes itself, and has no bands."""
    if config is not None:
        with suppress(AnchorFreeError):
            return as_config(config)
    return None


def _read(name: str, results: ResultsArgument) -> Results | str:
    """Read predictions before any label, so that a wrong file is refused at once. A model stays a path."""
    if isinstance(results, Mapping):
        return read_mapping(results)
    path = path_of(name, results) or os.curdir
    refuse_other_kinds(path, "predictions or a model to run", ["onnx"], ResultsError)
    return path if suffix_of(path) == ".onnx" else read_results(path)


def _score(results: Results | str, dataset: Dataset, settings: _ModelSettings, numbering: Numbering | None) -> _Scored:
    config, size, resize = settings
    placement = None
    if isinstance(results, str):
        from ..evaluation.running import describe_run, run_model
        from ..inference.model import load_model

        model = load_model(results, config, size, resize)
        paired = pair_classes(run_model(model, dataset), dataset, numbering=None)
        paired = paired._replace(how=[describe_run(model), *paired.how])
        size = model.size
        placement = model.place(dataset.images.sizes)
    else:
        paired = pair_written(results, dataset, numbering)
        if config:
            size = size or config.size
            placement = config.trainer_record.place_for_inference(dataset.images.sizes, size, resize or config.resize)
    scores = Scores(dataset, paired.predictions)
    problems = list(find_problems(paired, scores, size))
    return _Scored(paired=paired, scores=scores, problems=problems, config=config, placement=placement)


def _say_how(scored: list[_Scored]) -> list[str]:
    new, *others = (" ".join(each.paired.how) for each in scored)
    return [new, *(f"For {scored[1].paired.results.path}: {old}" for old in others if old != new)]


def _score_classes(scores: Scores, curves: dict[int, Curve], common: float) -> Iterator[ClassScore]:
    for class_id, name in enumerate(scores.dataset.class_names):
        if class_id not in curves:
            yield ClassScore(name, 0, None, None, None, None, None, None)
            continue
        curve = curves[class_id]
        own = find_class_threshold(curve)
        precision, recall = curve.at(own.best if own else common)
        ap, ap50 = scores.ap(class_id)
        yield ClassScore(
            name=name,
            boxes=curve.wanted,
            ap=ap,
            ap50=ap50,
            threshold=own.best if own else None,
            precision=float(precision),
            recall=float(recall),
            threshold_range=own.range if own else None,
        )


def _measure_heads(scored: _Scored, threshold: float) -> list[Record] | None:
    """Return the recall of the boxes that have each head's size, where the model saw them."""
    config = scored.config
    strides = config and scales_of(config.heads)
    if not (config and strides and scored.placement):
        return None
    labels = scored.scores.dataset.boxes
    sizes = labels.xywh[:, 2:] * scored.placement.inner[labels.image_index]
    if np.isnan(sizes).any():
        hint = f"Pass {option('images')} or {option('image_size')}."
        raise OptionError(f"The recall of each head needs the images. {hint}")
    is_found = scored.scores.is_found(threshold)
    records: list[Record] = []
    for band in bands_of(config.heads, "stride"):
        found = is_found[band.holds(sizes) & labels.is_object]
        recall = float(found.mean()) if len(found) else None
        records.append({"stride": round(strides[band.heads[0]]), "boxes": len(found), "recall": recall})
    return records


def _compare(new: Scores, scored: _Scored, is_sound: bool) -> Difference:
    old = scored.scores
    (low, high), resamples = find_interval(new, old)
    classes: dict[str, float | None] = {}
    for class_id, name in enumerate(new.dataset.class_names):
        after = new.ap(class_id)[0]
        before = old.ap(class_id)[0]
        classes[name] = None if after is None or before is None else after - before
    verdict: Verdict = "unclear"
    if is_sound and np.count_nonzero(new.dataset.box_counts) >= FEWEST_IMAGES:
        if low > _NOISE:
            verdict = "better"
        elif high < -_NOISE:
            verdict = "worse"
    return Difference(
        results=scored.paired.results.path,
        map=old.map,
        map50=old.map50,
        difference=new.map - old.map,
        interval=(low, high),
        resamples=resamples,
        verdict=verdict,
        classes=classes,
    )


def _check_drop(path: str, found: Difference, allowed: float | None) -> Iterator[Problem]:
    if allowed is not None and -found.difference > allowed + _NOISE:
        what = f"mAP is {-found.difference:.4f} lower than that of {found.results}, and {allowed:g} is allowed."
        yield codes.MAP_DROP.at(path, None, what, "See which classes fell.")
