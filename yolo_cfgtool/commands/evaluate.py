"""`evaluate`: how good is a model, and is it better than another?"""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from ..anchors.bands import bands_of
from ..core import codes
from ..core.errors import OptionError
from ..core.head_order import scales_of
from ..core.options import ConfigOptions, EvaluateOptions, FitOptions, LabelOptions, ProblemOptions
from ..core.problems import Problem
from ..core.types import PathArgument, Record, Resize, Size, SizeArgument
from ..core.values import path_of
from ..core.wording import format_size, option
from ..dataset.held_out import read_split
from ..dataset.load import Sources, dataset_sources
from ..dataset.model import Dataset
from ..dataset.paths import suffix_of
from ..evaluation.hand_over import problems_of
from ..evaluation.predictions import Results, paired
from ..evaluation.resampling import interval
from ..evaluation.results import read_results
from ..evaluation.scores import Scores
from ..models import as_config
from ..models.model import Config
from ..models.source import AnchorFreeError

FEWEST_IMAGES = 10  # for a verdict. Resamples of fewer are too much alike

_NOISE = 1e-6


class ClassScore(NamedTuple):
    """How well one class is found. A score is None where there are no boxes.

    Attributes:
        name: The class.
        boxes: How many boxes the labels have.
        ap: Its AP over the IoU levels from 0.5 to 0.95.
        ap50: Its AP at IoU 0.5.
        threshold: The lowest score to keep, for the best F1 at IoU 0.5. It is None if no box is ever found.
        precision: The share of the predictions at that threshold that are right.
        recall: The share of the boxes that they find.
    """

    name: str
    boxes: int
    ap: float | None
    ap50: float | None
    threshold: float | None
    precision: float | None
    recall: float | None


class Difference(NamedTuple):
    """How a model differs from an older one, on the same images.

    Attributes:
        results: The older model's results.
        map: Its mAP50:95.
        map50: Its mAP50.
        difference: The new mAP50:95 minus the old one.
        interval: The 95% interval of that difference, over the choice of images.
        resamples: How many resamples of the images that interval rests on.
        verdict: "better", "worse", or "unclear" if the interval includes 0.
        classes: The difference in AP by class name.
    """

    results: str
    map: float
    map50: float
    difference: float
    interval: tuple[float, float]
    resamples: int
    verdict: Literal["better", "worse", "unclear"]
    classes: dict[str, float | None]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """What `evaluate` found. Scores run from 0 to 1.

    Attributes:
        results: The predictions or the model that was scored.
        split: The split that was scored, or "all".
        images: How many images it has.
        boxes: How many boxes its labels have, without crowds.
        predictions: How many predictions there are on those images.
        map: COCO's mAP, over the IoU levels from 0.5 to 0.95.
        map50: The mAP at IoU 0.5.
        threshold: The one lowest score that gives the best mean F1 over all classes.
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
    boxes: int
    predictions: int
    map: float
    map50: float
    threshold: float | None
    sizes: dict[str, float | None]
    classes: list[ClassScore]
    errors: dict[str, float]
    heads: list[Record] | None
    against: Difference | None
    problems: list[Problem]
    warnings: tuple[Problem, ...]
    scores: Scores = field(repr=False)
    how_run: list[str] = field(repr=False)  # for each model that was run here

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
        plain = "results", "split", "images", "boxes", "predictions", "map", "map50", "threshold", "sizes"
        return {key: getattr(self, key) for key in plain} | {
            "classes": [entry._asdict() for entry in self.classes],
            "errors": self.errors,
            "heads": self.heads,
            "against": against,
            "problems": [problem.to_dict() for problem in self.problems],
            "warnings": [warning.to_dict() for warning in self.warnings],
        }


def evaluate(
    results: PathArgument,
    labels: Sources,
    *,
    split: str | None = None,
    against: PathArgument | None = None,
    max_drop: float | None = None,
    config: Config | PathArgument | None = None,
    size: SizeArgument | None = None,
    resize: Resize | None = None,
    images: PathArgument | None = None,
    image_size: SizeArgument | None = None,
    skip_bad: bool = False,
    ignore: Iterable[str] = (),
) -> Evaluation:
    """Score a model as COCO does, and compare it with another.

    Args:
        results: What a trainer or device wrote, as a folder of txt files or a JSON file. Or an ONNX model to run.
        labels: One label source or several, each a path or a `Dataset`.
        split: "train", "val", "test" or "all". By default val, or all of a source without splits.
        against: The results of an older or reference model, on the same images.
        max_drop: Report an error if the mAP is lower than that model's by more than this.
        config: The model's config or checkpoint. It decodes raw heads, and gives the recall of each head.
        size: The network's input, for a model that runs at any size.
        resize: How an image is brought to that size. By default as the config's trainer does, or else letterboxed.
        images: The folder that holds the images, if they are not near the labels.
        image_size: The size of images that are not on disk.
        skip_bad: Leave out each image that has a bad label, instead of raising an error.
        ignore: The codes of findings about the labels to accept.

    Returns:
        The scores, the errors that cost most, and the difference from the other model.

    Raises:
        ResultsError: The results cannot be read or run, or are for other images.
        LabelError: The labels are bad or missing.
    """
    given = locals()
    options = EvaluateOptions(**given)
    paths = [path_of("results", results) or os.curdir]
    if against is not None:
        paths.append(path_of("against", against) or os.curdir)
    elif options.max_drop is not None:
        raise OptionError(f"{option('max_drop')} needs a model to compare with. Pass {option('against')} too.")
    model = _RunSettings(_with_anchors(config), ConfigOptions(size=size).size, FitOptions(**given).resize)
    sources = dataset_sources(labels, "labels")
    label_options = LabelOptions(**given)
    read_labels = partial(read_split, sources, options.split, ignored=ProblemOptions(**given).ignore)

    written = [None if suffix_of(path) == ".onnx" else read_results(path) for path in paths]
    split, dataset = read_labels(label_options)
    scored = [_scored(path, own, dataset, model) for path, own in zip(paths, written, strict=True)]
    new, *old = scored
    difference = _difference(new.scores, old[0].scores, paths[1]) if old else None
    problems = [problem for each in scored for problem in each.problems]
    problems += _drop(paths[0], difference, options.max_drop)
    return Evaluation(
        results=paths[0],
        split=split,
        images=len(dataset),
        boxes=int(new.scores.label_counts.sum()),
        predictions=len(new.scores.scores),
        map=new.scores.map,
        map50=new.scores.map50,
        threshold=new.scores.cuts[1],
        sizes=new.scores.by_size(),
        classes=list(_class_scores(new.scores)),
        errors=new.scores.errors(),
        heads=_head_recalls(new.scores, model._replace(size=new.size)),
        against=difference,
        problems=problems,
        warnings=dataset.warnings,
        scores=new.scores,
        how_run=[each.how_run for each in scored if each.how_run],
    )


class _RunSettings(NamedTuple):
    """What the caller says about the model."""

    config: Config | None
    size: Size | None
    resize: Resize | None


def _with_anchors(config: Config | PathArgument | None) -> Config | None:
    """Read the config, unless it is anchor-free. Such a model decodes itself, and has no bands."""
    with suppress(AnchorFreeError):
        return None if config is None else as_config(config)
    return None


class _Scored(NamedTuple):
    scores: Scores
    problems: list[Problem]
    size: Size | None  # of the input
    how_run: str


def _scored(path: str, written: Results | None, dataset: Dataset, model: _RunSettings) -> _Scored:
    size = model.size or (model.config.traced_size if model.config else None)
    how_run = ""
    if written is None:
        from ..evaluation.export import LOWEST_SCORE, NMS_IOU, Export

        export = Export(path, *model)
        predictions = export.run(dataset)
        size = export.size
        how_run = f"Ran {path} at {format_size(size)}, {export.resize}, with scores from {LOWEST_SCORE}"
        how_run += " and its own NMS." if export.has_nms else f" and NMS at {NMS_IOU}."
    else:
        predictions = paired(written, dataset)
    scores = Scores(dataset, predictions.boxes(dataset), predictions.scores)
    return _Scored(scores, problems_of(predictions, scores, size), size, how_run)


def _class_scores(scores: Scores) -> Iterator[ClassScore]:
    for class_id, name in enumerate(scores.dataset.class_names):
        boxes = int(scores.label_counts[class_id])
        never_found = (None, 0.0, 0.0) if boxes else (None, None, None)
        yield ClassScore(name, boxes, *scores.ap(class_id), *scores.cuts[0].get(class_id, never_found))


def _head_recalls(scores: Scores, model: _RunSettings) -> list[Record] | None:
    config = model.config
    dataset = scores.dataset
    if config is None or not (strides := scales_of(config.heads)):
        return None
    trainer = config.trainer_record
    placed = trainer.place_for_training(
        dataset.images.sizes, model.size or config.size, model.resize or config.resize
    ).inner
    sizes = dataset.boxes.xywh[:, 2:] * placed[dataset.boxes.image_index]
    is_found = scores.is_found()
    if np.isnan(sizes).any():
        raise OptionError(
            f"The recall of each head needs the images. Pass {option('images')} or {option('image_size')}."
        )
    records: list[Record] = []
    for band in bands_of(config.heads, "stride"):
        found = is_found[band.holds(sizes) & dataset.boxes.is_object]
        recall = float(found.mean()) if len(found) else None
        records.append({"stride": round(strides[band.heads[0]]), "boxes": len(found), "recall": recall})
    return records


def _difference(new: Scores, old: Scores, path: str) -> Difference:
    (low, high), resamples = interval(new, old)
    classes = {}
    for class_id, name in enumerate(new.dataset.class_names):
        after, before = new.ap(class_id)[0], old.ap(class_id)[0]
        classes[name] = None if after is None or before is None else after - before
    difference = new.map - old.map
    low, high = min(low, difference), max(high, difference)
    is_clear = np.count_nonzero(new.dataset.box_counts) >= FEWEST_IMAGES and (low > _NOISE or high < -_NOISE)
    verdict: Literal["better", "worse", "unclear"] = "unclear" if not is_clear else "better" if low > 0 else "worse"
    return Difference(path, old.map, old.map50, difference, (low, high), resamples, verdict, classes)


def _drop(path: str, found: Difference | None, allowed: float | None) -> Iterator[Problem]:
    if found and allowed is not None and -found.difference > allowed + _NOISE:
        what = f"mAP is {-found.difference:.4f} lower than that of {found.results}, and {allowed:g} is allowed."
        yield codes.MAP_DROP.at(path, None, what, "See which classes fell.")
